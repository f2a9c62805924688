//! The record of which files hold the data.
//!
//! A flush, compaction or truncation happens at the moment its edit is synced here. Files that the manifest
//! does not name are leftovers of work that a crash cut short.

use std::collections::BTreeMap;
use std::ops::Range;

use env::Env;
use model::schema::TableId;
use serde::{Deserialize, Serialize};

use crate::error::{Cause, Result, StorageError};
use crate::layout::Layout;
use crate::log::{Journal, LogPosition};
use crate::sstable::Descriptor;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    /// Replaces everything before it.
    Snapshot(Contents),
    /// The segments of the commit log that a restart replays.
    Log(Range<u64>),
    Table {
        id: TableId,
        flushed: LogPosition,
        add: Vec<Descriptor>,
        /// The SSTables that no longer count: at all, or for the tokens `before` one.
        remove: Vec<u64>,
        before: Option<u64>,
    },
    Forget(Vec<TableId>),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Contents {
    pub log: Range<u64>,
    pub tables: BTreeMap<TableId, TableFiles>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TableFiles {
    /// Replay skips the table's writes up to here. This outlives the SSTables that they went to: otherwise
    /// replay would bring back what compaction purged or a truncation removed.
    pub flushed: LogPosition,
    pub sstables: Vec<Descriptor>,
}

impl Contents {
    fn apply(&mut self, edit: Edit) {
        match edit {
            Edit::Snapshot(contents) => *self = contents,
            Edit::Log(live) => self.log = live,
            Edit::Table { id, flushed, add, remove, before } => {
                let table = self.tables.entry(id).or_default();
                table.flushed = table.flushed.max(flushed);
                table.sstables.retain_mut(|it| !remove.contains(&it.number) || keep_from(before, &mut it.tokens));
                table.sstables.extend(add);
            }
            Edit::Forget(ids) => ids.iter().for_each(|id| _ = self.tables.remove(id)),
        }
    }
}

/// Narrows a first and a last token to those from `start` on, and says whether any is left. With no start, none is.
pub fn keep_from(start: Option<u64>, (first, last): &mut (u64, u64)) -> bool {
    start.is_some_and(|start| {
        *first = start.max(*first);
        first <= last
    })
}

pub struct Manifest {
    journal: Journal<Edit>,
    contents: Contents,
}

impl Manifest {
    pub fn open(env: &Env, layout: &Layout) -> Result<Self> {
        let (path, mut contents) = (&layout.manifest(), Contents::default());
        let journal = match Journal::open(env, path, |edit| contents.apply(edit)) {
            Err(error) if matches!(error.cause(), Cause::Missing) => {
                if !layout.files(&*env.disk)?.is_empty() {
                    return Err(StorageError::new(path, Cause::Missing));
                }
                Journal::create(env, path, &Edit::Snapshot(Contents::default()))?
            }
            opened => opened?,
        };
        Ok(Self { journal, contents })
    }

    pub fn contents(&self) -> &Contents {
        &self.contents
    }

    /// Forgets dropped tables. That need not be durable, since every start does it, and so takes no room on the disk.
    pub fn keep_only(&mut self, exists: impl Fn(TableId) -> bool) {
        self.contents.tables.retain(|&id, _| exists(id));
    }

    /// Fails if an edit has, in such a way that a restart may find it made.
    pub fn check(&self) -> Result<()> {
        self.journal.check()
    }

    pub fn record(&mut self, edit: Edit) -> Result<()> {
        self.journal.append(&edit, || Edit::Snapshot(self.contents.clone()))?;
        self.contents.apply(edit);
        Ok(())
    }
}
