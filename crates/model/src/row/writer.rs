//! Encodes a row.

use super::merge::normalise;
use super::{CELL_PATH, Cell, ROW_ANCHORED, ROW_DELETION, ROW_LIVENESS, RowHeader, SPELLING, Stamp};
use crate::key::compare;
use crate::schema::ColumnId;
use crate::varint;

/// Appends one row to a buffer. The row is complete when this is dropped.
///
/// Cells may come in any order and may repeat; the merge rule then picks among them. In order of column id
/// and path they are written with no further work.
pub struct RowWriter<'a> {
    out: &'a mut Vec<u8>,
    start: usize,
    /// Whether the row's length goes before it.
    framed: bool,
    shared: Option<Stamp>,
    last_column: Option<ColumnId>,
    /// Where the last cell's path lies in `out`.
    last_path: (usize, usize),
    /// The timestamp of a tombstone on the whole of the last column.
    column_deleted: i64,
    in_order: bool,
}

impl<'a> RowWriter<'a> {
    /// Cells whose stamp is the row's liveness, or else `usual`, are stored without one.
    #[inline]
    pub fn new(out: &'a mut Vec<u8>, header: RowHeader, usual: Option<Stamp>) -> Self {
        let (start, shared) = (out.len(), header.liveness.or(usual));
        out.push(
            shared.map_or(0, Stamp::kind)
                | flag(header.liveness.is_some(), ROW_LIVENESS)
                | flag(!header.deletion.is_none(), ROW_DELETION)
                | flag(header.is_anchored, ROW_ANCHORED)
                | flag(!header.spelling.is_empty(), SPELLING),
        );
        if let Some(stamp) = shared {
            stamp.put(out);
        }
        if !header.deletion.is_none() {
            header.deletion.put(out);
        }
        if !header.spelling.is_empty() {
            varint::put_bytes(out, header.spelling);
        }
        let (last_column, last_path) = (None, (0, 0));
        Self { out, start, framed: false, shared, last_column, last_path, column_deleted: i64::MIN, in_order: true }
    }

    /// Like [`new`](Self::new), for a row that is preceded by its length.
    #[inline]
    pub(crate) fn framed(out: &'a mut Vec<u8>, header: RowHeader, usual: Option<Stamp>) -> Self {
        varint::open(out);
        let mut writer = Self::new(out, header, usual);
        writer.framed = true;
        writer
    }

    #[inline(always)]
    pub fn cell(&mut self, cell: Cell) {
        let last_column = self.last_column.replace(cell.column);
        if Some(cell.column) > last_column {
            self.last_path = (0, 0);
            let deletes_column = cell.path.is_empty() && cell.stamp.is_tombstone();
            self.column_deleted = if deletes_column { cell.stamp.timestamp } else { i64::MIN };
        } else {
            self.in_order &= Some(cell.column) == last_column
                && compare(cell.path, &self.out[self.last_path.0..self.last_path.1]).is_gt()
                && cell.stamp.timestamp > self.column_deleted;
        }

        let own_stamp = self.shared != Some(cell.stamp);
        let plain = !own_stamp && cell.path.is_empty() && cell.spelling.is_empty();
        // Steps repeat where ids do not, and so compress.
        let step = cell.column.0.wrapping_sub(last_column.map_or(0, |last| last.0));
        varint::put(self.out, u64::from(step) << 1 | u64::from(!plain));
        if !plain {
            self.details(&cell, own_stamp);
        }
        varint::put_bytes(self.out, cell.value);
    }

    fn details(&mut self, cell: &Cell, own_stamp: bool) {
        self.out.push(
            flag(own_stamp, cell.stamp.kind())
                | flag(!cell.path.is_empty(), CELL_PATH)
                | flag(!cell.spelling.is_empty(), SPELLING),
        );
        if own_stamp {
            cell.stamp.put(self.out);
        }
        if !cell.path.is_empty() {
            varint::put_bytes(self.out, cell.path);
            self.last_path = (self.out.len() - cell.path.len(), self.out.len());
        }
        if !cell.spelling.is_empty() {
            varint::put_bytes(self.out, cell.spelling);
        }
    }
}

impl Drop for RowWriter<'_> {
    #[inline]
    fn drop(&mut self) {
        if !self.in_order {
            let unsorted = self.out.split_off(self.start);
            normalise(&unsorted, self.out);
        }
        if self.framed {
            varint::close(self.out, self.start);
        }
    }
}

#[inline]
fn flag(set: bool, bits: u8) -> u8 {
    if set { bits } else { 0 }
}
