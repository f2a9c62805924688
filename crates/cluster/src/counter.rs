//! Turns the deltas of a counter update into new versions of this node's shards.

use std::collections::BTreeMap;

use model::counter::Shard;
use model::key::position;
use model::mutation::{Change, Mutations};
use model::read::{Flow, Interrupt, Partitions, ReadCommand, RowSink, Slices};
use model::row::{Cell, LiveRow, Row, RowHeader, Stamp};
use model::schema::{ColumnId, TableId};

/// The counters that an update adds to in one partition, by row and column.
#[derive(Default)]
pub struct Increments<'a> {
    /// The path of this node's shards.
    writer: &'a [u8],
    rows: BTreeMap<&'a [u8], Counters<'a>>,
}

/// A row's spelling, and its counters.
type Counters<'a> = (&'a [u8], BTreeMap<ColumnId, Increment>);

struct Increment {
    delta: i64,
    /// The shard to add to. A new one takes the stamp of the update, and so outlives earlier deletions.
    shard: (Stamp, Shard),
}

/// Copies the deletions among `deltas` to `out`, and gives the increments by partition.
pub fn split<'a>(
    deltas: &'a Mutations,
    writer: &'a [u8],
    out: &mut Mutations,
) -> BTreeMap<(TableId, &'a [u8]), Increments<'a>> {
    let mut partitions = BTreeMap::<_, Increments>::new();
    for mutation in deltas.iter() {
        for change in mutation.changes() {
            let Change::Row(entry) = change else {
                out.partition(mutation.table, mutation.key);
                out.change(change);
                continue;
            };
            let row = Row::decode(entry.body).expect("mutations hold rows");
            let tombstones = row.cells().filter(|cell| cell.stamp.is_tombstone());
            if !row.header.deletion.is_none() || tombstones.clone().next().is_some() {
                out.partition(mutation.table, mutation.key);
                let mut deleted = out.row(entry.position, row.header, None);
                tombstones.for_each(|cell| deleted.cell(cell));
            }
            for cell in row.cells().filter(|cell| !cell.stamp.is_tombstone()) {
                let delta = i64::from_be_bytes(cell.value.try_into().expect("a delta is a bigint"));
                let partition = partitions.entry((mutation.table, mutation.key)).or_default();
                partition.writer = writer;
                let (_, columns) =
                    partition.rows.entry(entry.position).or_insert((row.header.spelling, BTreeMap::new()));
                let sum =
                    columns.entry(cell.column).or_insert(Increment { delta: 0, shard: (cell.stamp, Shard::default()) });
                sum.delta = sum.delta.wrapping_add(delta);
            }
        }
    }
    partitions
}

impl Increments<'_> {
    /// The read that finds the current shards. Run it with this as its sink.
    pub fn command<'a>(&self, table: TableId, key: &'a [u8], now: u32, slices: &'a mut Slices) -> ReadCommand<'a> {
        slices.clear();
        let bounds = &mut Vec::new();
        for row in self.rows.keys().filter(|&&row| row != position::HEAD) {
            bounds.clear();
            position::beside(row, position::BEFORE, bounds);
            position::beside(row, position::AFTER, bounds);
            slices.push(&bounds[..row.len()], &bounds[row.len()..]);
        }
        ReadCommand { table, partitions: Partitions::One(key), slices, reversed: false, resume: None, now }
    }

    /// Adds the new shards to the current partition of `out`.
    pub fn write(&self, out: &mut Mutations) {
        for (position, (spelling, columns)) in &self.rows {
            let usual = columns.values().next().map(|increment| increment.shard.0);
            let mut row = out.row(position, RowHeader { spelling, ..RowHeader::default() }, usual);
            for (&column, &Increment { delta, shard: (stamp, shard) }) in columns {
                row.cell(Cell { path: self.writer, ..Cell::whole(column, stamp, &shard.plus(delta).encode()) });
            }
        }
    }
}

impl RowSink for Increments<'_> {
    fn partition(&mut self, _key: &[u8], statics: Option<&LiveRow>) -> Result<Flow, Interrupt> {
        statics.map_or(Ok(Flow::Next), |statics| self.row(position::HEAD, statics))
    }

    fn row(&mut self, position: &[u8], row: &LiveRow) -> Result<Flow, Interrupt> {
        if let Some((_, columns)) = self.rows.get_mut(position) {
            for cell in row.cells().filter(|cell| cell.path == self.writer) {
                if let Some((increment, shard)) = columns.get_mut(&cell.column).zip(Shard::decode(cell.value)) {
                    increment.shard = (cell.stamp, shard);
                }
            }
        }
        Ok(Flow::Next)
    }
}
