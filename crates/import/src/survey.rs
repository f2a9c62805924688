//! What a first reading of a table's files finds.

use std::fmt;

use anyhow::Result;
use bytesize::ByteSize;
use cql::import::Item;
use model::schema::Table;
use model::text::counted;

use crate::progress::Progress;
use crate::sstable::{Sink, Sstable};

/// What lies in several files is counted in each.
#[derive(Default)]
pub struct Survey {
    files: u64,
    pub bytes: u64,
    partitions: u64,
    rows: u64,
    tombstones: u64,
    dropped_cells: u64,
    pub has_deleted_cells: bool,
    /// Of any cell.
    pub last_timestamp: Option<i64>,
}

impl Survey {
    pub fn add(&mut self, sstable: &Sstable, table: &Table, progress: &mut Progress) -> Result<()> {
        self.files += 1;
        self.bytes += sstable.size()?;
        sstable.read(table, self, progress)
    }
}

impl Sink for Survey {
    fn item(&mut self, item: Item) -> Result<()> {
        self.partitions += u64::from(matches!(item, Item::Partition(_)));
        self.rows += u64::from(matches!(item, Item::Row { .. }));
        self.tombstones += u64::from(match item {
            Item::Partition(_) => false,
            Item::Head(deletion) | Item::Row { deletion, .. } | Item::Range { deletion, .. } => !deletion.is_none(),
            Item::Cell(cell) => {
                self.last_timestamp = self.last_timestamp.max(Some(cell.stamp.timestamp));
                self.has_deleted_cells |= cell.stamp.is_tombstone();
                cell.stamp.is_tombstone()
            }
        });
        Ok(())
    }

    fn dropped(&mut self) {
        self.dropped_cells += 1;
    }
}

impl fmt::Display for Survey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (files, partitions) = (counted(self.files, "SSTable"), counted(self.partitions, "partition"));
        let (rows, tombstones) = (counted(self.rows, "row"), counted(self.tombstones, "tombstone"));
        write!(f, "{files} of {} with {partitions}, {rows} and {tombstones}", ByteSize(self.bytes))?;
        if self.dropped_cells > 0 {
            write!(f, "; {} of dropped columns left out", counted(self.dropped_cells, "cell"))?;
        }
        Ok(())
    }
}
