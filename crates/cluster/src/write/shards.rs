//! Turns the deltas of a counter update into new versions of one writer's shards.

use std::collections::BTreeMap;

use model::counter::Shard;
use model::key::position;
use model::mutation::{Change, Mutation, Mutations, mutations};
use model::read::Slices;
use model::row::{Cell, Row, RowHeader, Stamp};
use model::schema::{ColumnId, TableId};
use smallvec::SmallVec;

/// The counters that an update adds to in one partition: each row's spelling, and its deltas by column.
#[derive(Default)]
pub struct Increments<'a>(BTreeMap<&'a [u8], (&'a [u8], Deltas)>);

type Deltas = BTreeMap<ColumnId, (i64, Stamp)>;

/// Copies the deletions among `deltas` to `out`, and gives the increments by partition.
pub fn split<'a>(deltas: &'a [u8], out: &mut Mutations) -> BTreeMap<(TableId, &'a [u8]), Increments<'a>> {
    let mut partitions = BTreeMap::<_, Increments>::new();
    for mutation in mutations(deltas) {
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
                let rows = &mut partitions.entry((mutation.table, mutation.key)).or_default().0;
                let (_, columns) = rows.entry(entry.position).or_insert((row.header.spelling, BTreeMap::new()));
                let (sum, _) = columns.entry(cell.column).or_insert((0, cell.stamp));
                *sum = sum.wrapping_add(delta);
            }
        }
    }
    partitions
}

impl Increments<'_> {
    pub fn slices(&self) -> Slices {
        Slices::of_rows(self.0.keys().copied())
    }

    /// Adds the new shards to the current partition of `out`.
    pub fn write(&self, stored: &Stored, writer: &[u8], out: &mut Mutations) {
        for (position, (spelling, columns)) in &self.0 {
            let shards = columns.iter().map(|(&column, &(delta, stamp))| {
                let own = stored.cells(position, column).find(|cell| cell.path == writer);
                // A new shard must outlive every deletion so far, whatever the clocks say.
                let start =
                    || Stamp { timestamp: stamp.timestamp.max(stored.deleted_at(position, column) + 1), ..stamp };
                let (stamp, shard) = own
                    .and_then(|it| Some((it.stamp, Shard::decode(it.value)?)))
                    .unwrap_or_else(|| (start(), Shard::default()));
                (column, stamp, shard.plus(delta).encode())
            });
            let mut shards = shards.peekable();
            let usual = shards.peek().map(|&(_, stamp, _)| stamp);
            let mut row = out.row(position, RowHeader { spelling, ..RowHeader::default() }, usual);
            shards.for_each(|(column, stamp, shard)| {
                row.cell(Cell { path: writer, ..Cell::whole(column, stamp, &shard) })
            });
        }
    }
}

pub fn only_adds(mutation: &Mutation) -> bool {
    let adds = |row: Row| row.header.deletion.is_none() && row.cells().all(|cell| !cell.stamp.is_tombstone());
    mutation.changes().all(|change| matches!(change, Change::Row(entry) if Row::decode(entry.body).is_some_and(adds)))
}

/// The rows of a mutation that have live cells, and those cells.
pub fn live_cells<'a>(mutation: &Mutation<'a>) -> impl Iterator<Item = (&'a [u8], Row<'a>, Cell<'a>)> + use<'a> {
    let rows = mutation.changes().filter_map(|change| match change {
        Change::Row(entry) => Some((entry.position, Row::decode(entry.body)?)),
        Change::DeleteRange { .. } => None,
    });
    rows.flat_map(|(at, row)| row.cells().filter(|cell| !cell.stamp.is_tombstone()).map(move |cell| (at, row, cell)))
}

/// What is known of one partition.
#[derive(Default)]
pub struct Stored<'a> {
    /// In order of position.
    rows: SmallVec<(&'a [u8], Row<'a>), 2>,
    ranges: Vec<(&'a [u8], &'a [u8], i64)>,
}

impl<'a> Stored<'a> {
    pub fn new(mutations: impl Iterator<Item = Mutation<'a>>) -> Self {
        let mut stored = Self::default();
        for change in mutations.flat_map(|mutation| mutation.changes()) {
            match change {
                Change::Row(entry) => stored.rows.extend(Row::decode(entry.body).map(|row| (entry.position, row))),
                Change::DeleteRange { start, end, deletion } => stored.ranges.push((start, end, deletion.timestamp)),
            }
        }
        stored.rows.sort_by_key(|&(position, _)| position);
        stored
    }

    fn versions(&self, position: &[u8]) -> impl Iterator<Item = Row<'a>> {
        let first = self.rows.partition_point(|&(at, _)| at < position);
        self.rows[first..].iter().take_while(move |&&(at, _)| at == position).map(|&(_, row)| row)
    }

    fn cells(&self, position: &[u8], column: ColumnId) -> impl Iterator<Item = Cell<'a>> {
        self.versions(position).flat_map(|row| row.cells()).filter(move |cell| cell.column == column)
    }

    /// The timestamp of the latest tombstone over a counter.
    pub fn deleted_at(&self, position: &[u8], column: ColumnId) -> i64 {
        let rows =
            self.versions(position::HEAD).chain(self.versions(position)).map(|row| row.header.deletion.timestamp);
        let ranges =
            self.ranges.iter().filter(|&&(start, end, _)| start < position && position < end).map(|range| range.2);
        let cells =
            self.cells(position, column).filter(|cell| cell.stamp.is_tombstone()).map(|cell| cell.stamp.timestamp);
        rows.chain(ranges).chain(cells).max().unwrap_or(i64::MIN)
    }
}
