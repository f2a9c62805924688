//! Gives the tombstones of counters the timestamps at which they act as they do in Cassandra.
//!
//! There, such a tombstone wins over later increments too, so here it takes the table's last timestamp. But one that the
//! tombstone of its row, range or partition covers counts for nothing, and keeps its own. That one may be in any file.

use std::collections::BTreeMap;

use anyhow::Result;
use cql::import::{Bound, Item};
use model::key::{clustering, position};
use model::row::Deletion;
use model::schema::Table;
use model::types::composite;

use crate::progress::Progress;
use crate::sstable::{Sink, Sstable};
use crate::survey::Survey;

pub struct DeletedCounters<'a> {
    table: &'a Table,
    last_timestamp: i64,
    /// By key and position, each row or head that has one, with the latest tombstone that covers it.
    rows: BTreeMap<Vec<u8>, BTreeMap<Vec<u8>, Deletion>>,
}

impl<'a> DeletedCounters<'a> {
    /// If the table has any, this reads its files twice: for where they are, and for what covers them.
    pub fn read(table: &'a Table, files: &[Sstable], survey: &Survey, progress: &mut Progress) -> Result<Option<Self>> {
        let Some(last_timestamp) = survey.last_timestamp.filter(|_| table.counter && survey.has_deleted_cells) else {
            return Ok(None);
        };
        let mut found = Self { table, last_timestamp, rows: BTreeMap::new() };
        progress.extend(2 * survey.bytes);
        for knows_rows in [false, true] {
            let mut search = Search { found: &mut found, knows_rows, key: Vec::new(), row: None };
            files.iter().try_for_each(|file| file.read(table, &mut search, progress))?;
        }
        Ok(Some(found))
    }

    /// What becomes of the timestamp of a tombstone in the `row` with these clustering values, or else in the head.
    pub fn timestamp(&self, key: &[u8], row: Option<&[u8]>, own: i64) -> Result<i64> {
        let position = locate(self.table, row)?;
        let cover = self.rows.get(key).and_then(|rows| rows.get(&position));
        Ok(if cover.is_some_and(|cover| cover.covers(own)) { own } else { self.last_timestamp })
    }
}

struct Search<'a, 't> {
    found: &'a mut DeletedCounters<'t>,
    knows_rows: bool,
    key: Vec<u8>,
    row: Option<Vec<u8>>,
}

impl Sink for Search<'_, '_> {
    fn item(&mut self, item: Item) -> Result<()> {
        let (table, rows) = (self.found.table, &mut self.found.rows);
        match item {
            Item::Partition(key) => (self.key, self.row) = (key.into(), None),
            Item::Row { clustering, .. } => self.row = Some(clustering.into()),
            Item::Cell(cell) if cell.stamp.is_tombstone() && !self.knows_rows => {
                rows.entry(self.key.clone()).or_default().insert(locate(table, self.row.as_deref())?, Deletion::NONE);
            }
            _ => {}
        }
        let Some(rows) = rows.get_mut(&self.key).filter(|_| self.knows_rows) else { return Ok(()) };
        let bound = |it: Bound| place(table, it.prefix, if it.is_after { position::AFTER } else { position::BEFORE });
        let (start, end, deletion) = match item {
            Item::Head(deletion) => (position::HEAD.to_vec(), position::LAST.to_vec(), deletion),
            Item::Row { clustering, deletion, .. } if !deletion.is_none() => {
                let row = locate(table, Some(clustering))?;
                (row.clone(), row, deletion)
            }
            Item::Range { start, end, deletion } => (bound(start)?, bound(end)?, deletion),
            _ => return Ok(()),
        };
        let covered = rows.range_mut(start..).take_while(|(position, _)| **position <= end);
        covered.for_each(|(_, cover)| *cover = deletion.max(*cover));
        Ok(())
    }
}

fn locate(table: &Table, row: Option<&[u8]>) -> Result<Vec<u8>> {
    row.map_or_else(|| Ok(position::HEAD.into()), |values| place(table, values, position::ROW))
}

/// Bytes that sort as the rows and bounds do.
fn place(table: &Table, values: &[u8], closing: u8) -> Result<Vec<u8>> {
    let mut place = Vec::new();
    for (column, value) in table.clustering().iter().zip(composite::fields(values)) {
        match value {
            Some(value) => clustering::push(column, &column.ty.accept(value)?, &mut place),
            None => clustering::push_null(&mut place),
        }
    }
    place.push(closing);
    Ok(place)
}
