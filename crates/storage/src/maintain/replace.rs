//! The one step by which a table's data moves: in the manifest, and then for readers.

use std::sync::Arc;

use crate::error::Result;
use crate::log::LogPosition;
use crate::manifest::Edit;
use crate::shared::Shared;
use crate::sstable::SsTable;
use crate::table::{Part, TableStore, Version};

/// Puts `sstables` in the place of `inputs`: of all they have, or of their tokens `before` one.
/// False, and nothing changes, if they are no longer the table's.
pub fn replace(
    shared: &Shared,
    table: &TableStore,
    inputs: &Version,
    before: Option<u64>,
    sstables: impl IntoIterator<Item = Arc<SsTable>>,
    flushed: LogPosition,
) -> Result<bool> {
    let sstables = Vec::from_iter(sstables);
    let discard = || sstables.iter().for_each(|sstable| sstable.retire());
    let mut manifest = shared.manifest.lock();
    if !table.version.load().contains(inputs) {
        discard();
        return Ok(false);
    }
    let add = sstables.iter().map(|sstable| sstable.descriptor.clone()).collect();
    let remove = inputs.sstables.iter().map(|input| input.descriptor().number).collect();
    let was_broken = manifest.check().is_err();
    if let Err(error) = manifest.record(Edit::Table { id: table.id, flushed, add, remove, before }) {
        // If this edit broke the manifest, a restart may find it made, and must find the file too.
        if was_broken || manifest.check().is_ok() {
            discard();
        }
        return Err(error);
    }
    table.update(|version| {
        version.remove(inputs, before);
        version.sstables.extend(sstables.iter().cloned().map(Part::new));
    });
    let now = table.version.load();
    inputs.sstables.iter().filter(|input| !input.is_among(&now.sstables)).for_each(|input| input.sstable.retire());
    Ok(true)
}
