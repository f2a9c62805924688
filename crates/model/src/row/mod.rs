//! Rows: their bytes, how two versions merge, and what of one is alive.
//!
//! A row is a header and its cells, sorted by column id and then by path. A simple column has one cell
//! with an empty path. A collection, a user type or a counter has one cell per element, field or shard,
//! and a tombstone with an empty path deletes those too. Columns that were never written take no space,
//! and a row decodes without its schema.

mod live;
mod merge;
mod stamp;
#[cfg(test)]
mod tests;
mod writer;

pub use live::{LiveRow, Purge, Shadow};
pub use merge::merge;
pub use stamp::{Deletion, Life, Stamp};
pub use writer::RowWriter;

use crate::schema::ColumnId;
use crate::varint::{take, take_array, take_bytes};

// Flags of a row and of a cell. The low two bits are the kind of the stamp that follows.
const STAMP: u8 = 0b11;
const SPELLING: u8 = 1 << 2;
const ROW_LIVENESS: u8 = 1 << 3;
const ROW_DELETION: u8 = 1 << 4;
const ROW_ANCHORED: u8 = 1 << 5;
const CELL_PATH: u8 = 1 << 3;

/// What a row holds besides cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RowHeader<'a> {
    /// Set by INSERT: the row exists even if it has no live cell.
    pub liveness: Option<Stamp>,
    /// The row's tombstone. In a partition's head, the partition's.
    pub deletion: Deletion,
    /// The client's bytes of clustering values that the position does not give back exactly.
    pub spelling: &'a [u8],
    /// Set in a view whose key has a regular column of its base. The liveness stands for that cell, and may be dead. The
    /// row exists only while it is alive, and a version with a later one replaces all cells.
    pub is_anchored: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell<'a> {
    pub column: ColumnId,
    /// Which element of the column this is, or empty for the whole column.
    pub path: &'a [u8],
    /// The client's bytes of a set element or map key that the path does not give back exactly.
    pub spelling: &'a [u8],
    pub stamp: Stamp,
    pub value: &'a [u8],
}

impl<'a> Cell<'a> {
    /// A cell for a whole column. With a tombstone's stamp it deletes the column, elements and all.
    #[inline]
    pub fn whole(column: ColumnId, stamp: Stamp, value: &'a [u8]) -> Self {
        Self { column, path: &[], spelling: &[], stamp, value }
    }
}

/// One version of a row, borrowed from its bytes.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    pub header: RowHeader<'a>,
    cells: Cells<'a>,
}

impl<'a> Row<'a> {
    #[inline(always)]
    pub fn decode(mut bytes: &'a [u8]) -> Option<Self> {
        let input = &mut bytes;
        let [flags] = take_array(input)?;
        let shared = match flags & STAMP {
            0 => Stamp::tombstone(i64::MIN, 0),
            kind => Stamp::take(kind, input)?,
        };
        let header = RowHeader {
            liveness: (flags & ROW_LIVENESS != 0).then_some(shared),
            deletion: if flags & ROW_DELETION != 0 { Deletion::take(input)? } else { Deletion::NONE },
            spelling: if flags & SPELLING != 0 { take_bytes(input)? } else { &[] },
            is_anchored: flags & ROW_ANCHORED != 0,
        };
        Some(Self { header, cells: Cells { shared, column: 0, rest: bytes } })
    }

    /// Every cell, dead or alive.
    #[inline]
    pub fn cells(&self) -> Cells<'a> {
        self.cells
    }

    /// The stamp of everything in the row, tombstones included.
    #[inline]
    pub fn stamps(&self) -> impl Iterator<Item = Stamp> + use<'a> {
        let own = self.header.liveness.into_iter().chain(self.header.deletion.stamp());
        own.chain(self.cells().map(|cell| cell.stamp))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Cells<'a> {
    /// The stamp of every cell that has none of its own.
    shared: Stamp,
    /// The id of the last cell's column, from which the next counts.
    column: u32,
    rest: &'a [u8],
}

impl<'a> Iterator for Cells<'a> {
    type Item = Cell<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Cell<'a>> {
        let input = &mut self.rest;
        if input.is_empty() {
            return None;
        }
        let tag = take(input)?;
        self.column = self.column.wrapping_add((tag >> 1) as u32);
        let mut cell = Cell::whole(ColumnId(self.column), self.shared, &[]);
        if tag & 1 != 0 {
            let [flags] = take_array(input)?;
            if flags & STAMP != 0 {
                cell.stamp = Stamp::take(flags & STAMP, input)?;
            }
            if flags & CELL_PATH != 0 {
                cell.path = take_bytes(input)?;
            }
            if flags & SPELLING != 0 {
                cell.spelling = take_bytes(input)?;
            }
        }
        cell.value = take_bytes(input)?;
        Some(cell)
    }
}
