//! Saves what can be read of damaged SSTables.

use std::sync::Arc;

use model::entry::entries;
use model::key::position;
use model::row::{Deletion, Row};

use super::replace::replace;
use crate::error::Result;
use crate::log::LogPosition;
use crate::run::token;
use crate::shared::Shared;
use crate::sstable::{Census, Damage, Found, SsTable, SsTableWriter};
use crate::table::{Part, TableStore, Version};

/// Gives what was lost.
pub fn scrub(shared: &Shared, table: &TableStore) -> Result<Vec<Damage>> {
    let mut lost = Vec::new();
    // Nothing merges a damaged file away, but a compaction may take over its first tokens meanwhile.
    let parts = table.version.load().sstables.clone();
    for file in parts.iter().map(|part| &part.sstable) {
        let damage = file.verify()?;
        while let Some(inputs) = only(&table.version.load(), file).filter(|_| !damage.is_empty()) {
            let part = &inputs.sstables[0];
            let writer = SsTableWriter::create(shared, table.id, Some(part.descriptor().run), &inputs)?;
            replace(shared, table, &inputs, None, salvage(part, writer)?, LogPosition::default())?;
        }
        lost.extend(damage);
    }
    shared.backlog.consider(table.id);
    Ok(lost)
}

/// `version` with nothing but `file`, if it has that.
fn only(version: &Version, file: &Arc<SsTable>) -> Option<Version> {
    let part = version.sstables.iter().find(|part| Arc::ptr_eq(&part.sstable, file))?;
    Some(version.with_only(vec![part.clone()]))
}

fn salvage(part: &Part, mut writer: SsTableWriter) -> Result<Option<Arc<SsTable>>> {
    // The least bound after the last entry that was copied.
    let mut after = Vec::new();
    part.sstable.walk(&mut |found| match found {
        // Where a deleted range ended is lost, so it deletes no more than is certain.
        Found::Damage(_) => writer.delete_from(&after, Deletion::NONE),
        Found::Piece { key, .. } if !part.covers(token(key)) => Ok(()),
        Found::Piece { key, run } => {
            if key != writer.key() {
                writer.end_partition()?;
                writer.partition(key);
            }
            for entry in entries(run) {
                match (entry.marker(), Row::decode(entry.body)) {
                    (Some(marker), _) => writer.delete_from(entry.position, marker.after)?,
                    (None, row) => writer.row(entry, Census::of(row.iter().flat_map(Row::stamps)))?,
                }
                entry.position.clone_into(&mut after);
                after.push(position::BEFORE);
            }
            Ok(())
        }
    })?;
    writer.end_partition()?;
    writer.finish()
}
