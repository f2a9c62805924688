//! Views that are built and written to during a storm of faults and movements. Afterwards each replica by itself must equal the base.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::ops::Bound::Unbounded;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use model::Consistency::{All, Any, One, Quorum};
use model::key::{Partitioner, clustering, position};
use model::mutation::Mutations;
use model::read::{Flow, Interrupt, Pace, Partitions, ReadCommand, RowSink, Slices};
use model::row::{self, Deletion, LiveRow, RowHeader, Stamp};
use model::schema::{Column, ColumnId, ColumnKind, Order, Schema, SchemaCommand, Table, View};
use model::types::number;
use model::{Consistency, CqlResult, CqlType};
use tokio::time::sleep;

use super::client::{Client, key};
use super::faults::CALM;
use super::network::now;
use super::operator::{Operator, Scope};
use super::reads::{on_a_ring, on_all_nodes};
use super::world::World;
use crate::view::queue_table;
use crate::write::Shelf;
use crate::{Conditional, Coordinator, Proposer};

/// The columns are `k`, `c`, `a` and `v`, all bigints. These are each table's, its key first, and its key's length.
const TABLES: [Definition; 4] =
    [("base", &[0, 1, 2, 3], 2), ("by_a", &[2, 0, 1, 3], 3), ("by_c", &[1, 0, 3], 2), ("by_v", &[3, 1, 0, 2], 3)];
const KEYS: u64 = 4;

/// Values by column id.
type Row = [Option<i64>; 4];

type Definition = (&'static str, &'static [u32], usize);

fn define(schema: &Schema, (name, ids, key_len): Definition) -> Table {
    let column = |(at, &id): (usize, &u32)| {
        let kind = match at {
            0 => ColumnKind::PartitionKey { position: 0 },
            _ if at < key_len => ColumnKind::Clustering { position: at - 1, order: Order::Ascending },
            _ => ColumnKind::Regular,
        };
        Column { id: ColumnId(id), name: id.to_string(), ty: CqlType::BigInt, kind }
    };
    let (where_clause, filter, includes_all_columns, descending, is_built) = Default::default();
    let view = View { base: "base".into(), includes_all_columns, where_clause, filter, descending, is_built };
    let columns = ids.iter().enumerate().map(column).collect();
    let table = Table::numbered(schema.next_table_id(), Default::default(), "ks".into(), name.into(), columns);
    Table { view: (name != "base").then_some(view), ..table }
}

/// Creates a table unless it is there, and says whether it then is.
async fn create(node: &Arc<Coordinator>, table: Definition) -> bool {
    let command = |schema: &Schema| schema.table("ks", table.0).is_none().then(|| define(schema, table));
    node.alter_schema(|schema| Ok(command(schema).map(SchemaCommand::put_table))).await.is_ok()
}

fn any_write(base: &Table, partitions: usize, random: &mut Rng) -> Mutations {
    let mut out = Mutations::default();
    for _ in 0..partitions {
        let (timestamp, mut at) = (now().as_millis() as i64 / 500 + random.i64(0..3), Vec::new());
        let (deletion, stamp) = (Deletion { timestamp, at: 1 }, Stamp::write(timestamp, 0, 0));
        clustering::push(&base.clustering()[0], &random.i64(0..4).to_be_bytes(), &mut at);
        let [row, bound] = [position::ROW, position::AFTER].map(|end| [&at[..], &[end]].concat());
        let (column, value) = (ColumnId(random.u32(2..4)), random.i64(0..4).to_be_bytes());
        out.partition(base.id, &key(random.u64(..KEYS)));
        match random.u8(..40) {
            0 => drop(out.row(position::HEAD, RowHeader { deletion, ..Default::default() }, None)),
            1 | 2 => out.delete_range(&bound, position::LAST, deletion),
            3..6 => drop(out.row(&row, RowHeader { deletion, ..Default::default() }, None)),
            6..10 => {
                let tombstone = row::Cell::whole(column, Stamp::tombstone(timestamp, 1), &[]);
                out.row(&row, RowHeader::default(), None).cell(tombstone);
            }
            choice => {
                let header = RowHeader { liveness: (choice < 14).then_some(stamp), ..Default::default() };
                out.row(&row, header, None).cell(row::Cell::whole(column, stamp, &value));
            }
        }
    }
    out
}

/// Proposes its mutations whatever it reads.
struct Blind(Mutations);

impl RowSink for Blind {
    fn partition(&mut self, _key: &[u8], _statics: Option<&LiveRow>) -> Result<Flow, Interrupt> {
        Ok(Flow::Stop)
    }

    fn row(&mut self, _position: &[u8], _row: &LiveRow) -> Result<Flow, Interrupt> {
        Ok(Flow::Stop)
    }
}

impl Proposer for Blind {
    fn begin(&mut self) {}

    fn propose(&mut self, _timestamp: i64) -> CqlResult<Option<&Mutations>> {
        Ok(Some(&self.0))
    }

    fn has_applied(&mut self) {}
}

async fn through_paxos(client: &Client<'_>, update: Mutations, commit: Consistency) -> CqlResult<()> {
    let (key, slices, mut proposer) = (update.only().unwrap().key.to_vec(), Slices::default(), Blind(update));
    let (keyspace, table, read) =
        (&*client.keyspace, &*client.table, &ReadCommand::of(client.table.id, &key, &slices, 0));
    let conditional = Conditional { keyspace, table, read, serial: Consistency::Serial, commit };
    client.written(async |writer| writer.compare_and_set(conditional, Pace::Blocking, 0, &mut proposer).await).await
}

struct Rows<'a> {
    table: &'a Table,
    key: Option<i64>,
    found: BTreeSet<Row>,
}

impl RowSink for Rows<'_> {
    fn partition(&mut self, key: &[u8], _statics: Option<&LiveRow>) -> Result<Flow, Interrupt> {
        self.key = number::integer(Partitioner::Murmur3.raw(key));
        Ok(Flow::Next)
    }

    fn row(&mut self, position: &[u8], row: &LiveRow) -> Result<Flow, Interrupt> {
        let (mut values, mut clustering) = (Row::default(), clustering::Values::default());
        clustering.decode(self.table.clustering(), position, &[]);
        let rest = (0..self.table.clustering_len).map(|at| number::integer(clustering.get(at)?));
        let key = self.table.primary_key().iter().map(|column| column.id).zip([self.key].into_iter().chain(rest));
        for (id, value) in key.chain(row.cells().map(|cell| (cell.column, number::integer(cell.value)))) {
            values[id.0 as usize] = value;
        }
        self.found.insert(values);
        Ok(Flow::Next)
    }

    fn rows_wanted(&self) -> u32 {
        100
    }
}

/// What a scan finds at a level, or else on this node alone.
async fn scan(client: &Client<'_>, level: Option<Consistency>) -> Option<BTreeSet<Row>> {
    let (slices, mut rows) = (Slices::all(), Rows { table: &client.table, key: None, found: BTreeSet::new() });
    let partitions = Partitions::Range { start: Unbounded, end: Unbounded };
    let command = ReadCommand { partitions, ..ReadCommand::of(client.table.id, &[], &slices, 0) };
    match level {
        Some(level) => client.run(&command, level, &mut rows).await.ok()?,
        None => drop(client.node.store.read(&command, &[], Pace::Blocking, &mut rows).unwrap()),
    }
    Some(rows.found)
}

/// Whether this node's part of each view is built, right and delivered.
async fn check(node: &Arc<Coordinator>) -> Result<(), String> {
    let base = scan(&Client::new(node, "base"), Some(All)).await.ok_or("the base cannot be read")?;
    for (name, ids, key_len) in &TABLES[1..] {
        let (view, ring) = (Client::new(node, name), node.ring.load_full());
        let is_here = |row: &Row| {
            let key = Option::<Vec<_>>::from_iter(ids[..*key_len].iter().map(|&id| row[id as usize]));
            let replicas = key.map(|values| ring.replicas("ks", &self::key(values[0] as u64)));
            replicas.is_some_and(|replicas| replicas.peers[0].is_me)
        };
        let shown = |row: Row| std::array::from_fn(|id| row[id].filter(|_| ids.contains(&(id as u32))));
        let expected = BTreeSet::from_iter(base.iter().copied().filter(is_here).map(shown));
        // A write that comes late to a former replica stays there until the next round.
        let mut found = scan(&view, None).await.unwrap_or_default();
        found.retain(is_here);
        if view.table.is_unbuilt_view() || found != expected {
            return Err(format!("{name} is not built, or has {found:?} and not {expected:?}"));
        }
        for peer in ring.others() {
            let mut pages = Shelf(queue_table(view.table.id), peer.id).pages(None);
            if pages.next(node).await.unwrap().is_some_and(|items| !items.is_empty()) {
                return Err(format!("the queue of {name} is not empty"));
            }
        }
    }
    Ok(())
}

struct Shared {
    operator: Rc<Operator>,
    verdicts: RefCell<BTreeMap<IpAddr, Result<(), String>>>,
}

impl Shared {
    async fn serve(&self, node: &Arc<Coordinator>) {
        let first_tables = async { while !(create(node, TABLES[0]).await && create(node, TABLES[1]).await) {} };
        self.operator.prepare(node, &[], first_tables).await;
        futures_util::future::join_all((0..2).map(|_| self.make_requests(node))).await;
        while !(create(node, TABLES[2]).await && create(node, TABLES[3]).await) {}
        // Long enough for the batch log to have been replayed.
        sleep(Duration::from_secs(7)).await;
        let (deadline, mut verdict) = (now() + CALM, check(node).await);
        while verdict.is_err() && now() < deadline {
            sleep(Duration::from_secs(1)).await;
            verdict = check(node).await;
        }
        self.verdicts.borrow_mut().insert(node.local().address.ip(), verdict);
    }

    async fn make_requests(&self, node: &Arc<Coordinator>) {
        let (mut random, base) = (Rng::with_seed(node.env().random.u64()), Client::new(node, "base"));
        while self.operator.is_stormy() {
            sleep(Duration::from_millis(random.u64(..200))).await;
            let (table, level) = (TABLES[random.usize(..TABLES.len())], [Any, One, Quorum][random.usize(..3)]);
            match random.u8(..20) {
                // Reads repair both the base and its views.
                0..4 if node.schema().table("ks", table.0).is_some() => {
                    scan(&Client::new(node, table.0), Some(Quorum)).await;
                }
                0 => _ = create(node, table).await,
                4..7 => _ = through_paxos(&base, any_write(&base.table, 1, &mut random), level).await,
                _ => _ = base.send(&any_write(&base.table, random.usize(1..3), &mut random), level).await,
            }
        }
    }
}

fn run(seed: u64) -> Result<(), String> {
    let random = &mut Rng::with_seed(seed);
    let (nodes, centers, factor): (_, &[_], _) = match seed % 4 {
        0 => (3, &["east"], 3),
        1 => (5, &["east", "west"], 2),
        2 => (4, &["east"], 3),
        _ => (3, &["east"], random.u32(1..3)),
    };
    let operator = Operator::new(nodes, centers, factor, Scope::Moves);
    let shared = Rc::new(Shared { operator, verdicts: RefCell::default() });
    let mut world = World::new(seed, Duration::from_millis([2, 20, 100][random.usize(..3)]));
    let own = shared.clone();
    shared.operator.run((&mut world, random), 4 * CALM, async move |node, _| own.serve(node).await)?;
    shared.verdicts.take().into_values().collect()
}

#[test]
fn every_replica_of_a_view_ends_up_equal_to_the_base() {
    assert_eq!(super::search(super::seeds(8), run), None);
}

#[test]
fn a_write_waits_for_those_that_knew_of_no_view() {
    on_a_ring(0, 1, async |node| {
        create(node, TABLES[0]).await;
        let (base, view) = (Client::new(node, "base").table, define(&node.schema(), TABLES[1]));
        let log = |timestamp: i64, pace| {
            let (mut out, mut at) = (Mutations::default(), Vec::new());
            clustering::push(&base.clustering()[0], &[0; 8], &mut at);
            at.push(position::ROW);
            out.partition(base.id, &key(0));
            let (stamp, value) = (Stamp::write(timestamp, 0, 0), timestamp.to_be_bytes());
            out.row(&at, RowHeader::default(), None).cell(row::Cell::whole(ColumnId(2), stamp, &value));
            node.log(&out.into_bytes(), pace)
        };
        let unaware = log(2, Pace::Awaiting).unwrap();
        node.store.put_table(view.id, view.storage_settings(Partitioner::Murmur3));
        let schema = node.schema().apply(&SchemaCommand::put_table(view.clone()));
        node.views.follow(&schema, Partitioner::Murmur3, &node.store);
        assert!(unaware.commit.outcome().is_none() && log(1, Pace::Awaiting).is_err());
        log(1, Pace::Blocking).unwrap().done().await.unwrap();
        assert!(!node.store.has_data(view.id), "the view has a row for the value that lost");
    });
}

#[test]
fn a_views_queue_goes_with_it() {
    on_a_ring(0, 3, async |node| {
        assert!(create(node, TABLES[0]).await && create(node, TABLES[1]).await);
        let id = || Client::new(node, "by_a").table.id;
        let is_stored = |id| [id, queue_table(id)].map(|id| node.store.has_table(id));
        let first = id();
        node.truncate(&Client::new(node, "base").table).await.unwrap();
        let second = id();
        assert_eq!([first, second].map(is_stored), [[false; 2], [true; 2]]);
        let command = SchemaCommand::DropTable { keyspace: "ks".into(), name: "by_a".into(), id: second };
        node.alter_schema(|_| Ok(Some(command.clone()))).await.unwrap();
        assert_eq!((is_stored(second), node.views.queues()), ([false; 2], Vec::new()));
    });
}

#[test]
fn repair_ends_a_views_ghosts_and_adds_what_it_lacks() {
    for (seed, nodes) in [(0, 3), (1, 4), (2, 5)] {
        on_all_nodes(seed, nodes, async move |node, nodes| {
            for table in TABLES {
                assert!(create(node, table).await);
            }
            while node.schema().tables().any(|table| table.is_unbuilt_view()) {
                sleep(Duration::from_millis(100)).await;
            }
            let (base, random) = (Client::new(node, "base"), &mut Rng::with_seed(seed));
            let mut write_some = async |first_key| {
                for number in 0..200_u64 {
                    let (mut out, mut at) = (Mutations::default(), Vec::new());
                    clustering::push(&base.table.clustering()[0], &(number / 20).to_be_bytes(), &mut at);
                    at.push(position::ROW);
                    out.partition(base.table.id, &key(first_key + number % 20));
                    let (stamp, value) = (Stamp::write(1, 0, 0), random.i64(0..9).to_be_bytes());
                    let mut row = out.row(&at, RowHeader::default(), None);
                    [2, 3].into_iter().for_each(|id| row.cell(row::Cell::whole(ColumnId(id), stamp, &value)));
                    drop(row);
                    base.send(&out, All).await.unwrap();
                }
            };
            // The base loses some rows, and then gets others that the views do not hear of.
            write_some(100).await;
            for each in nodes {
                each.store.truncate(base.table.id).unwrap();
                each.views.follow(&Schema::default(), Partitioner::Murmur3, &each.store);
            }
            write_some(0).await;
            nodes.iter().for_each(|it| it.views.follow(&it.schema(), Partitioner::Murmur3, &it.store));
            assert!(check(node).await.is_err());

            assert!(node.repair(None).await.unwrap().mended >= 2 * 3 * 200);
            assert_eq!(check(node).await, Ok(()));
            assert_eq!(node.repair(None).await.unwrap().mended, 0);
        });
    }
}
