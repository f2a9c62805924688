//! The rows of a base that a mutation affects, before and after it.

use std::cmp::Ordering;

use model::entry::Entry;
use model::key::compare;
use model::key::position::{self, AFTER, BEFORE, HEAD};
use model::mutation::{Change, Mutation, Mutations};
use model::read::{ReadCommand, Slices};
use model::row::{self, Cell, Deletion, Row, Stamp};
use model::schema::ColumnId;
use smallvec::SmallVec;
use storage::StaticRows;

/// A row of a base at one moment, with what hides parts of it.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub row: Row<'a>,
    /// The strongest tombstone of the row, a range or the partition.
    pub deletion: Deletion,
    dropped: &'a [(ColumnId, i64)],
}

impl<'a> Version<'a> {
    fn new(row: Row<'a>, outer: Deletion, dropped: &'a [(ColumnId, i64)]) -> Self {
        Self { row, deletion: outer.max(row.header.deletion), dropped }
    }

    pub fn liveness(&self) -> Option<Stamp> {
        self.row.header.liveness.filter(|stamp| !self.deletion.covers(stamp.timestamp))
    }

    /// Those that nothing hides, dead or alive.
    #[inline]
    pub fn cells(self) -> impl Iterator<Item = Cell<'a>> {
        self.row.cells().filter(move |cell| {
            let timestamp = cell.stamp.timestamp;
            let is_dropped = |&(column, dropped): &(ColumnId, i64)| column == cell.column && timestamp <= dropped;
            !self.deletion.covers(timestamp) && !self.dropped.iter().any(is_dropped)
        })
    }
}

/// A mutation or a partition of an excerpt, without its static cells.
#[derive(Default)]
pub struct Changes<'a> {
    partition: Deletion,
    /// Each ascending and disjoint.
    rows: SmallVec<Entry<'a>, 1>,
    ranges: Vec<(&'a [u8], &'a [u8], Deletion)>,
}

impl<'a> Changes<'a> {
    /// Of a mutation whose changes are in order, as an excerpt's are.
    pub fn of_sorted(mutation: Option<Mutation<'a>>) -> Self {
        let mut all = Self::default();
        for change in mutation.iter().flat_map(Mutation::changes) {
            match change {
                Change::Row(Entry { position: [], body }) => all.partition = all.partition.max(deletion_of(body)),
                Change::Row(entry) => all.rows.push(entry),
                Change::DeleteRange { start, end, deletion } => all.ranges.push((start, end, deletion)),
            }
        }
        all
    }

    /// Of any mutation, which is sorted into `scratch` if need be.
    pub fn new(mutation: Mutation<'a>, scratch: &'a mut Vec<u8>) -> Self {
        let all = Self::of_sorted(Some(mutation));
        if all.rows.is_sorted_by(|a, b| a.position < b.position) && all.ranges.is_sorted_by(|a, b| a.1 <= b.0) {
            return all;
        }
        let rows = StaticRows::new([mutation].into_iter());
        *scratch = rows.excerpt(&ReadCommand::of(mutation.table, mutation.key, &Slices::all(), 0), &[]).mutations;
        Self::of_sorted(model::mutation::mutations(scratch).next())
    }

    pub fn positions(&self) -> impl Iterator<Item = &'a [u8]> {
        self.rows.iter().map(|row| row.position)
    }

    /// Makes `slices` those of the rows that are affected.
    pub fn slices(&self, slices: &mut Slices, bounds: &mut Vec<u8>) {
        slices.clear();
        if !self.partition.is_none() {
            return slices.push(position::FIRST, position::LAST);
        }
        let mut ranges = self.ranges.iter().peekable();
        for row in self.positions().filter(|row| self.deletion_at(row).is_none()) {
            while let Some((start, end, _)) = ranges.next_if(|range| range.0 < row) {
                slices.push(start, end);
            }
            bounds.clear();
            [BEFORE, AFTER].into_iter().for_each(|side| position::beside(row, side, bounds));
            slices.push(&bounds[..row.len()], &bounds[row.len()..]);
        }
        ranges.for_each(|(start, end, _)| slices.push(start, end));
    }

    /// The tombstone of the partition or a range that is over a row.
    fn deletion_at(&self, row: &[u8]) -> Deletion {
        let range = self.ranges.get(self.ranges.partition_point(|range| range.1 < row)).filter(|range| range.0 < row);
        range.map_or(self.partition, |range| range.2.max(self.partition))
    }

    /// Gives `take` each row before the bound `end` that this stored data has or that is `incoming`: its position, what
    /// it is, and what it becomes.
    pub fn apply(
        &self,
        incoming: &Changes,
        (end, dropped): (&[u8], &[(ColumnId, i64)]),
        merged: &mut Vec<u8>,
        mut take: impl FnMut(&[u8], Option<Version>, Version),
    ) {
        let mut stored_rows = self.rows.iter().peekable();
        let mut new_rows = incoming.rows.iter().take_while(|row| row.position < end).peekable();
        loop {
            let order = match (stored_rows.peek(), new_rows.peek()) {
                (Some(stored), Some(new)) => compare(stored.position, new.position),
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            let (stored, new) = (stored_rows.next_if(|_| order.is_le()), new_rows.next_if(|_| order.is_ge()));
            let Some(&Entry { position, .. }) = stored.or(new) else { return };
            let [stored, new] = [stored, new].map(|entry| Row::decode(entry?.body));
            let row = match stored.zip(new) {
                Some((stored, new)) => {
                    merged.clear();
                    row::merge(&stored, &new, merged);
                    Row::decode(merged)
                }
                None => stored.or(new),
            };
            let (Some(row), outer) = (row, self.deletion_at(position)) else { continue };
            let before = stored.map(|stored| Version::new(stored, outer, dropped));
            take(position, before, Version::new(row, outer.max(incoming.deletion_at(position)), dropped));
        }
    }
}

fn deletion_of(head: &[u8]) -> Deletion {
    Row::decode(head).map_or(Deletion::NONE, |head| head.header.deletion)
}

/// Adds the changes of `mutation` to those `before` and `after` a bound, where its partition's tombstone becomes one of a
/// range. Its head as it stands goes to `heads`.
pub fn split(mutation: Mutation, bound: &[u8], [before, after, heads]: [&mut Mutations; 3]) {
    fn to<'m>(out: &'m mut Mutations, mutation: Mutation) -> &'m mut Mutations {
        out.partition(mutation.table, mutation.key);
        out
    }
    for change in mutation.changes() {
        let (start, end, deletion) = match change {
            Change::Row(entry) if entry.position == HEAD => {
                to(heads, mutation).change(change);
                (position::FIRST, position::LAST, deletion_of(entry.body))
            }
            Change::Row(entry) => {
                to(if entry.position < bound { &mut *before } else { &mut *after }, mutation).change(change);
                continue;
            }
            Change::DeleteRange { start, end, deletion } => (start, end, deletion),
        };
        for (out, start, end) in [(&mut *before, start, end.min(bound)), (&mut *after, start.max(bound), end)] {
            if start < end && !deletion.is_none() {
                to(out, mutation).delete_range(start, end, deletion);
            }
        }
    }
}
