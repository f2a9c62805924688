//! Indexed reads over replicas that have each missed different writes, while indexes are built, flushed and compacted.

use std::ops::Bound::{Included, Unbounded};

use fastrand::Rng;
use model::Consistency::Quorum;
use model::CqlType;
use model::index::{Analyzer, Indexer, Wanted};
use model::key::position::{self, AFTER, BEFORE, ROW};
use model::key::{Partitioner, clustering};
use model::mutation::Mutations;
use model::read::{Flow, Interrupt, Partitions, ReadCommand, Resume, RowSink, Slices};
use model::row::{Cell, Deletion, LiveRow, RowHeader, Stamp};
use model::schema::{Column, ColumnId, ColumnKind, Index, IndexKind, IndexTarget, Order, SchemaCommand, Table};

use super::client::{Client, key};
use super::reads::{on_a_ring, write_to};
use crate::StaticRows;

/// The ids of the columns after the partition key: a clustering column, a static one and two regular ones.
const CLUSTERING: u32 = 1;
const STATIC: u32 = 2;
const VALUES: u32 = 3;

fn with_columns(old: &Table, indexed: impl Iterator<Item = u32>) -> Table {
    let kinds = [
        ColumnKind::Clustering { position: 0, order: Order::Ascending },
        ColumnKind::Static,
        ColumnKind::Regular,
        ColumnKind::Regular,
    ];
    let column = |(id, kind)| Column { id: ColumnId(id), name: format!("c{id}"), ty: CqlType::TinyInt, kind };
    let columns = old.partition_key().iter().cloned().chain((1..).zip(kinds).map(column)).collect();
    let index = |id: u32| {
        let (name, kind) = (id.to_string(), [IndexKind::Legacy, IndexKind::Sai][id as usize % 2]);
        Index {
            name,
            column: ColumnId(id),
            target: IndexTarget::Whole,
            kind,
            analyzer: Analyzer::default(),
            options: Default::default(),
        }
    };
    Table {
        indexes: indexed.map(index).collect(),
        ..Table::new(old.id, old.uuid, old.keyspace.clone(), old.name.clone(), columns)
    }
}

fn at(table: &Table, value: u8, ending: u8) -> Vec<u8> {
    let mut position = Vec::new();
    clustering::push(&table.clustering()[0], &[value], &mut position);
    [position, vec![ending]].concat()
}

/// One partition gets a third of them.
fn any_key(random: &mut Rng) -> Vec<u8> {
    key(random.u64(..30).min(20))
}

fn any_writes(table: &Table, timestamp: i64, random: &mut Rng) -> Mutations {
    let (mut out, deletion, header) = (Mutations::default(), Deletion { timestamp, at: 1 }, RowHeader::default());
    out.partition(table.id, &any_key(random));
    for _ in 0..random.u8(1..20) {
        let (number, value, stamp) = (random.u8(..120), [random.u8(..3)], Stamp::write(timestamp, 0, 0));
        let (row, column) = (at(table, number, ROW), ColumnId(VALUES + random.u32(..2)));
        match random.u32(..1000) {
            0 => drop(out.row(position::HEAD, RowHeader { deletion, ..header }, None)),
            1..10 => out.delete_range(&at(table, number, BEFORE), &at(table, number + 7, AFTER), deletion),
            10..50 => drop(out.row(&row, RowHeader { deletion, ..header }, None)),
            50..100 => out.row(&row, header, None).cell(Cell::whole(column, Stamp::tombstone(timestamp, 1), &[])),
            100..150 => out.row(position::HEAD, header, None).cell(Cell::whole(ColumnId(STATIC), stamp, &value)),
            _ => out.row(&row, header, None).cell(Cell::whole(column, stamp, &value)),
        }
    }
    out
}

/// Takes the rows whose columns lie between two values each, up to a limit.
#[derive(Clone, Debug, Default)]
struct Filter {
    tests: Vec<(u32, u8, u8)>,
    key: Vec<u8>,
    of_head: Option<u8>,
    limit: usize,
    found: Vec<(Vec<u8>, Vec<u8>, Vec<i64>)>,
}

impl RowSink for Filter {
    fn partition(&mut self, key: &[u8], statics: Option<&LiveRow>) -> Result<Flow, Interrupt> {
        assert!(*self.key < *key, "a partition comes once");
        (self.key, self.of_head) = (key.into(), statics.and_then(|it| it.cells().next()).map(|cell| cell.value[0]));
        Ok(Flow::Next)
    }

    fn row(&mut self, position: &[u8], row: &LiveRow) -> Result<Flow, Interrupt> {
        let value = |column| match column {
            CLUSTERING => Some(position[1] ^ 0x80),
            STATIC => self.of_head,
            _ => row.cells().find(|cell| cell.column.0 == column).map(|cell| cell.value[0]),
        };
        if self.tests.iter().all(|&(column, low, high)| value(column).is_some_and(|it| low <= it && it <= high)) {
            self.found.push((self.key.clone(), position.into(), row.cells().map(|it| it.stamp.timestamp).collect()));
        }
        Ok(if self.found.len() == self.limit { Flow::Stop } else { Flow::Next })
    }

    fn rows_wanted(&self) -> u32 {
        (self.limit - self.found.len()).min(40) as u32
    }
}

#[test]
fn an_indexed_read_of_stale_replicas_equals_a_filter_of_all_the_writes() {
    for seed in super::seeds(2) {
        on_a_ring(seed, 3 + seed as usize % 2, async move |node| {
            let (random, mut all, mut compared) = (&mut Rng::with_seed(seed), Mutations::default(), 0);
            let mut spared = 0;
            for timestamp in 0..500 {
                if timestamp % 200 == 0 {
                    let table =
                        with_columns(&Client::new(node, "t").table, (1..=4).filter(|_| timestamp > 0 || random.bool()));
                    node.alter_schema(|_| Ok(Some(SchemaCommand::put_table(table.clone())))).await.unwrap();
                }
                let client = Client::new(node, "t");
                let (table, id) = (&*client.table, client.table.id);
                let (write, missed) = (any_writes(table, timestamp, random), random.usize(..6));
                write_to(&client, &write, |replica| replica != missed).await;
                write.iter().for_each(|mutation| all.push(mutation));
                match random.u8(..100) {
                    0..5 => node.blocking(move |node| node.flush(&[id])).await.unwrap(),
                    5 => node.blocking(move |node| node.compact(&[id])).await.unwrap(),
                    _ if timestamp % 5 > 0 || table.indexes.is_empty() => continue,
                    _ => {}
                }

                let (mut tests, mut lookups) = (Vec::new(), Vec::new());
                for index in table.indexes.iter().cycle().skip(random.usize(..4)).take(random.usize(1..4)) {
                    let (low, width) = if index.column.0 == CLUSTERING {
                        (random.u8(..60), random.u8(..60))
                    } else {
                        (random.u8(..3), 1)
                    };
                    let (low, high) =
                        ([low], [low + if index.kind == IndexKind::Sai && random.bool() { width } else { 0 }]);
                    let wanted =
                        if low == high { Wanted::Equal(&low) } else { Wanted::Between(Some(&low), Some(&high)) };
                    lookups.push(Indexer::new(table, index, Partitioner::Murmur3).lookup([wanted]));
                    tests.push((index.column.0, low[0], high[0]));
                }
                let (one, position, mut slices) =
                    (any_key(random), at(table, random.u8(..120), ROW), Slices::default());
                [random.u8(..20), random.u8(70..80)]
                    .into_iter()
                    .for_each(|it| slices.push(&at(table, it, BEFORE), &at(table, it + 45, AFTER)));
                let resume = random.bool().then_some(Resume { key: &one, position: &position });
                let range =
                    Partitions::Range { start: resume.map_or(Unbounded, |it| Included(it.key)), end: Unbounded };
                let plain = ReadCommand {
                    partitions: if random.u8(..3) == 0 { Partitions::One(&one) } else { range },
                    slices: &if random.bool() { slices } else { Slices::all() },
                    resume,
                    table: id,
                    reversed: false,
                    now: 0,
                    lookups: &[],
                };
                let mut expected = Filter { tests, limit: [3, 50, 999][random.usize(..3)], ..Filter::default() };
                let (mut found, mut own, mut own_plain) = (expected.clone(), expected.clone(), expected.clone());
                let indexed = ReadCommand { lookups: &lookups, ..plain };
                StaticRows::new(&all).read(&plain, &mut expected).unwrap();
                let passed =
                    |command, sink| node.store.read(command, &[], model::read::Pace::Blocking, sink).unwrap().live_rows;
                spared += passed(&plain, &mut own_plain) - passed(&indexed, &mut own);
                assert!(own.found == own_plain.found, "seed {seed}, at {timestamp}, on one replica: {indexed:?}");
                client.run(&indexed, Quorum, &mut found).await.unwrap();
                assert!(found.found == expected.found, "seed {seed}, at {timestamp}: {indexed:?}");
                compared += found.found.len();
            }
            assert!(compared > 500 && spared > 5000, "{compared} rows were found, and indexes spared reading {spared}");
        });
    }
}
