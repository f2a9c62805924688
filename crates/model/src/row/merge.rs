//! The one rule that joins two versions of a row, in memtables, reads, compaction and between replicas.
//!
//! It is commutative, associative and idempotent, so neither the order in which writes arrive nor how often
//! they do can change an answer.

use std::cmp::Ordering;
use std::iter;

use super::{Cell, Row, RowHeader, RowWriter};
use crate::key::compare;

/// Appends the row that results from writing both `a` and `b`.
pub fn merge(a: &Row, b: &Row, out: &mut Vec<u8>) {
    let header = RowHeader {
        liveness: a.header.liveness.into_iter().chain(b.header.liveness).max_by_key(|stamp| stamp.rank()),
        deletion: a.header.deletion.max(b.header.deletion),
        spelling: std::cmp::max_by(a.header.spelling, b.header.spelling, |a, b| compare(a, b)),
        is_anchored: a.header.is_anchored || b.header.is_anchored,
    };
    if header.is_anchored && a.header.liveness != b.header.liveness {
        let winner = if header.liveness == a.header.liveness { a } else { b };
        return write(RowHeader { spelling: winner.header.spelling, ..header }, winner.cells(), out);
    }
    let (mut rest_a, mut rest_b) = (a.cells(), b.cells());
    let (mut next_a, mut next_b) = (rest_a.next(), rest_b.next());
    let cells = iter::from_fn(|| {
        let order = match (&next_a, &next_b) {
            (Some(a), Some(b)) => by_place(a, b),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        let mut from_a = || std::mem::replace(&mut next_a, rest_a.next());
        let mut from_b = || std::mem::replace(&mut next_b, rest_b.next());
        match order {
            Ordering::Less => from_a(),
            Ordering::Greater => from_b(),
            Ordering::Equal => Some(std::cmp::max_by(from_a()?, from_b()?, by_version)),
        }
    });
    write(header, cells, out);
}

/// Appends `unsorted` with its cells in order and only the winner of each.
#[cold]
pub(super) fn normalise(unsorted: &[u8], out: &mut Vec<u8>) {
    let row = Row::decode(unsorted).expect("the row was just encoded");
    let mut cells: Vec<Cell> = row.cells().collect();
    cells.sort_unstable_by(|a, b| by_place(a, b).then_with(|| by_version(b, a)));
    cells.dedup_by(|a, b| by_place(a, b).is_eq());
    write(row.header, cells.into_iter(), out);
}

/// Appends a row of sorted, distinct cells, without what its own tombstones delete.
#[inline]
pub(super) fn write<'a>(mut header: RowHeader, cells: impl Iterator<Item = Cell<'a>>, out: &mut Vec<u8>) {
    let deletion = header.deletion;
    header.liveness = header.liveness.filter(|stamp| !deletion.covers(stamp.timestamp));
    let mut deleted_column = None;
    let mut cells = cells.filter(|cell| {
        let timestamp = cell.stamp.timestamp;
        if cell.path.is_empty() {
            deleted_column = cell.stamp.is_tombstone().then_some((cell.column, timestamp));
        } else if deleted_column.is_some_and(|(column, deleted)| column == cell.column && timestamp <= deleted) {
            return false;
        }
        !deletion.covers(timestamp)
    });
    let first = cells.next();
    let mut row = RowWriter::new(out, header, first.map(|cell| cell.stamp));
    first.into_iter().chain(cells).for_each(|cell| row.cell(cell));
}

#[inline]
fn by_place(a: &Cell, b: &Cell) -> Ordering {
    a.column.cmp(&b.column).then_with(|| compare(a.path, b.path))
}

#[inline]
fn by_version(a: &Cell, b: &Cell) -> Ordering {
    a.stamp.rank().cmp(&b.stamp.rank()).then_with(|| compare(a.value, b.value).then(compare(a.spelling, b.spelling)))
}
