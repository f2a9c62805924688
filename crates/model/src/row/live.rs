//! What of a merged row is still true, and what of it must still be stored.

use super::{Cell, Cells, Deletion, Row, RowHeader, Stamp, merge};
use crate::schema::ColumnId;

/// Everything outside a row that can hide its cells.
#[derive(Clone, Copy, Debug)]
pub struct Shadow<'a> {
    /// The newest partition or range tombstone over the row.
    pub deletion: Deletion,
    /// For each dropped column, the write timestamp up to which its cells are gone.
    pub dropped: &'a [(ColumnId, i64)],
}

impl Shadow<'_> {
    #[inline(always)]
    fn hides(&self, cell: &Cell) -> bool {
        let timestamp = cell.stamp.timestamp;
        self.deletion.covers(timestamp)
            || self.dropped.iter().any(|&(column, dropped)| column == cell.column && timestamp <= dropped)
    }
}

/// A row that exists at some moment, showing only the cells that are alive then.
#[derive(Clone, Copy, Debug)]
pub struct LiveRow<'a> {
    row: Row<'a>,
    shadow: Shadow<'a>,
    now: u32,
}

impl<'a> LiveRow<'a> {
    /// `row` as a reader sees it at second `now`, or `None` if nothing of it is alive.
    #[inline(always)]
    pub fn new(row: Row<'a>, mut shadow: Shadow<'a>, now: u32) -> Option<Self> {
        shadow.deletion.timestamp = shadow.deletion.timestamp.max(row.header.deletion.timestamp);
        let live = Self { row, shadow, now };
        (live.liveness().is_some() || (!row.header.is_anchored && live.cells().next().is_some())).then_some(live)
    }

    /// The stamp of the INSERT that keeps the row in being, if one does.
    #[inline(always)]
    pub fn liveness(&self) -> Option<Stamp> {
        self.row
            .header
            .liveness
            .filter(|stamp| stamp.is_live(self.now) && !self.shadow.deletion.covers(stamp.timestamp))
    }

    #[inline]
    pub fn spelling(&self) -> &'a [u8] {
        self.row.header.spelling
    }

    /// The live cells, by column id and then by path.
    #[inline(always)]
    pub fn cells(&self) -> impl Iterator<Item = Cell<'a>> + Clone + use<'a> {
        LiveCells { cells: self.row.cells(), shadow: self.shadow, now: self.now }
    }
}

/// A filter of its own, because the standard one is not inlined, and a call for each cell shows in every read.
#[derive(Clone)]
struct LiveCells<'a> {
    cells: Cells<'a>,
    shadow: Shadow<'a>,
    now: u32,
}

impl<'a> Iterator for LiveCells<'a> {
    type Item = Cell<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Cell<'a>> {
        loop {
            let cell = self.cells.next()?;
            if cell.stamp.is_live(self.now) && !self.shadow.hides(&cell) {
                return Some(cell);
            }
        }
    }
}

/// Which tombstones have done their work.
#[derive(Clone, Copy, Debug)]
pub struct Purge {
    pub now: u32,
    /// Only what was deleted before this second may go.
    pub deleted_before: u32,
    /// Only what has a lower write timestamp than this may go: data elsewhere may hide under the rest.
    pub timestamps_below: i64,
}

impl Purge {
    pub const NOTHING: Self = Self { now: 0, deleted_before: 0, timestamps_below: i64::MIN };

    /// `deletion`, or none if it may go.
    #[inline]
    pub fn deletion(&self, deletion: Deletion) -> Deletion {
        let goes = deletion.at < self.deleted_before && deletion.timestamp < self.timestamps_below;
        if goes { Deletion::NONE } else { deletion }
    }

    #[inline]
    fn removes(&self, stamp: Stamp) -> bool {
        let goes = |at| self.deletion(Deletion { timestamp: stamp.timestamp, at }).is_none();
        !stamp.is_live(self.now) && stamp.deleted_at().is_some_and(goes)
    }

    /// The bytes to store for the row in `bytes`: those, or a smaller row written to `scratch`. They are
    /// empty if nothing is left, and `None` if `bytes` is no row.
    #[inline]
    pub fn row<'a>(&self, bytes: &'a [u8], mut shadow: Shadow, scratch: &'a mut Vec<u8>) -> Option<&'a [u8]> {
        let row = Row::decode(bytes)?;
        let outer = shadow.deletion;
        shadow.deletion = outer.max(row.header.deletion);
        let liveness = row.header.liveness.filter(|&it| !shadow.deletion.covers(it.timestamp) && !self.removes(it));
        let header = RowHeader {
            liveness: liveness.map(|stamp| stamp.aged(self.now)),
            deletion: if row.header.deletion > outer { self.deletion(row.header.deletion) } else { Deletion::NONE },
            ..row.header
        };
        let is_void = header.is_anchored && !liveness.is_some_and(|stamp| stamp.is_live(self.now));
        let stays = |cell: &Cell| !is_void && !shadow.hides(cell) && !self.removes(cell.stamp);
        // An expired cell goes on hiding older versions, for which it needs no value.
        let aged = |cell: Cell<'a>| match cell.stamp.aged(self.now) {
            stamp if stamp == cell.stamp => cell,
            stamp => Cell { stamp, value: &[], ..cell },
        };

        if header.liveness.is_none() && header.deletion.is_none() && !row.cells().any(|cell| stays(&cell)) {
            return Some(&[]);
        }
        let same_header = header.liveness == row.header.liveness && header.deletion == row.header.deletion;
        if same_header && row.cells().all(|cell| stays(&cell) && aged(cell).stamp == cell.stamp) {
            return Some(bytes);
        }
        scratch.clear();
        merge::write(header, row.cells().filter(stays).map(aged), scratch);
        Some(scratch)
    }
}
