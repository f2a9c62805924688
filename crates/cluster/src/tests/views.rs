//! Views that are built and written to during a storm of faults. Afterwards each replica by itself must equal the base.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ops::Bound::Unbounded;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use model::Consistency::{All, Any, One, Quorum};
use model::CqlType;
use model::key::{Partitioner, clustering, position};
use model::mutation::Mutations;
use model::read::{Flow, Interrupt, Pace, Partitions, ReadCommand, RowSink, Slices};
use model::row::{self, Deletion, LiveRow, RowHeader, Stamp};
use model::schema::{Column, ColumnId, ColumnKind, Order, Replication, Schema, SchemaCommand, Table, View};
use model::types::number;
use tokio::time::sleep;

use super::client::{Client, key};
use super::faults::{CALM, Phase, storm};
use super::network::now;
use super::world::{TICK, World, create_schema};
use crate::Coordinator;
use crate::view::queue_table;

/// The columns are `k`, `c`, `a` and `v`, all bigints. These are each table's, its key first, and its key's length.
const TABLES: [(&str, &[u32], usize); 4] =
    [("base", &[0, 1, 2, 3], 2), ("by_a", &[2, 0, 1, 3], 3), ("by_c", &[1, 0, 3], 2), ("by_v", &[3, 1, 0, 2], 3)];
const KEYS: u64 = 4;

/// Values by column id.
type Row = [Option<i64>; 4];

/// Creates one of the `TABLES` unless it is there, and says whether it then is.
async fn create(node: &Arc<Coordinator>, (name, ids, key_len): (&str, &[u32], usize)) -> bool {
    let column = |(at, &id): (usize, &u32)| {
        let kind = match at {
            0 => ColumnKind::PartitionKey { position: 0 },
            _ if at < key_len => ColumnKind::Clustering { position: at - 1, order: Order::Ascending },
            _ => ColumnKind::Regular,
        };
        Column { id: ColumnId(id), name: id.to_string(), ty: CqlType::BigInt, kind }
    };
    let (where_clause, filter, includes_all_columns, is_built) = Default::default();
    let view = View { base: "base".into(), includes_all_columns, where_clause, filter, is_built };
    let command = |schema: &Schema| {
        let columns = ids.iter().enumerate().map(column).collect();
        let table = Table::numbered(schema.next_table_id(), Default::default(), "ks".into(), name.into(), columns);
        let table = Table { view: (name != "base").then(|| view.clone()), ..table };
        Ok(schema.table("ks", name).is_none().then(|| SchemaCommand::put_table(table)))
    };
    node.alter_schema(command).await.is_ok()
}

fn any_write(base: &Table, random: &mut Rng) -> Mutations {
    let mut out = Mutations::default();
    for _ in 0..random.usize(1..3) {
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
async fn scan(client: &Client<'_>, level: Option<model::Consistency>) -> Option<BTreeSet<Row>> {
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
            let replicas = key.map(|values| ring.replicas(&view.keyspace.replication, &self::key(values[0] as u64)));
            replicas.is_some_and(|replicas| replicas.peers[0].is_me)
        };
        let shown = |row: Row| std::array::from_fn(|id| row[id].filter(|_| ids.contains(&(id as u32))));
        let expected = BTreeSet::from_iter(base.iter().copied().filter(is_here).map(shown));
        let found = scan(&view, None).await.unwrap_or_default();
        if view.table.is_unbuilt_view() || found != expected {
            return Err(format!("{name} is not built, or has {found:?} and not {expected:?}"));
        }
        for peer in ring.others() {
            let mut pages = crate::write::Shelf(queue_table(view.table.id), peer.id).pages(None);
            if pages.next(node).await.unwrap().is_some_and(|items| !items.is_empty()) {
                return Err(format!("the queue of {name} is not empty"));
            }
        }
    }
    Ok(())
}

#[derive(Default)]
struct Shared {
    phase: Cell<Phase>,
    ready: Cell<usize>,
    verdicts: RefCell<Vec<Result<(), String>>>,
}

impl Shared {
    async fn serve(&self, node: &Arc<Coordinator>, nodes: usize, replication: &Replication) {
        if self.phase.get() == Phase::Forming {
            create_schema(node, nodes, replication, &[]).await;
            while !(create(node, TABLES[0]).await && create(node, TABLES[1]).await) {}
            self.ready.update(|count| count + 1);
        }
        while self.phase.get() == Phase::Forming {
            sleep(TICK).await;
        }
        futures_util::future::join_all((0..2).map(|_| self.make_requests(node))).await;
        while !(create(node, TABLES[2]).await && create(node, TABLES[3]).await) {}
        // Long enough for the batch log to have been replayed.
        sleep(Duration::from_secs(7)).await;
        let (deadline, mut verdict) = (now() + CALM, check(node).await);
        while verdict.is_err() && now() < deadline {
            sleep(Duration::from_secs(1)).await;
            verdict = check(node).await;
        }
        self.verdicts.borrow_mut().push(verdict);
    }

    async fn make_requests(&self, node: &Arc<Coordinator>) {
        let (mut random, base) = (Rng::with_seed(node.env().random.u64()), Client::new(node, "base"));
        while self.phase.get() == Phase::Storm {
            sleep(Duration::from_millis(random.u64(..200))).await;
            let (table, level) = (TABLES[random.usize(..TABLES.len())], [Any, One, Quorum][random.usize(..3)]);
            match random.u8(..20) {
                // Reads repair both the base and its views.
                0..4 if node.schema().table("ks", table.0).is_some() => {
                    scan(&Client::new(node, table.0), Some(Quorum)).await;
                }
                0 => _ = create(node, table).await,
                _ => _ = base.send(&any_write(&base.table, &mut random), level).await,
            }
        }
    }
}

fn run(seed: u64) -> Result<(), String> {
    let (random, shared) = (&mut Rng::with_seed(seed), Rc::new(Shared::default()));
    let two_centers = Replication::NetworkTopology { factors: [("east".into(), 2), ("west".into(), 1)].into() };
    let (nodes, replication) = match seed % 4 {
        0 => (3, Replication::Simple { factor: 3 }),
        1 => (5, two_centers),
        2 => (4, Replication::Simple { factor: 3 }),
        _ => (3, Replication::Simple { factor: random.u32(1..3) }),
    };
    let mut world = World::new(seed, Duration::from_millis([2, 20, 100][random.usize(..3)]));
    for at in 0..nodes {
        let (shared, replication) = (shared.clone(), replication.clone());
        world.add(seed, ["east", "west"][at % 2], async move |node| shared.serve(&node, nodes, &replication).await);
    }
    world.run_until("the cluster is formed", CALM, |_| shared.ready.get() == nodes)?;
    shared.phase.set(Phase::Storm);
    storm(&mut world, random)?;
    shared.phase.set(Phase::Calm);
    world.run_until("every node has been checked", 4 * CALM, |_| shared.verdicts.borrow().len() == nodes)?;
    shared.verdicts.take().into_iter().collect()
}

#[test]
fn every_replica_of_a_view_ends_up_equal_to_the_base() {
    assert_eq!(super::search(super::seeds(8), run), None);
}
