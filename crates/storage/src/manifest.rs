//! The record of which files hold the data.
//!
//! A flush, compaction or truncation happens at the moment its edit is synced here. Files that the manifest
//! does not name are leftovers of work that a crash cut short.

use std::collections::BTreeMap;
use std::ops::Range;

use env::Env;
use model::schema::TableId;
use serde::{Deserialize, Serialize};

use crate::error::{At, Cause, Result, StorageError};
use crate::layout::Layout;
use crate::log::{Journal, LogPosition};
use crate::sstable::Descriptor;

/// The journal is rewritten once it is this much longer than twice its size after the last rewrite.
const SLACK_BYTES: u64 = 16 << 10;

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
        add: Option<Descriptor>,
        remove: Vec<u64>,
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
            Edit::Table { id, flushed, add, remove } => {
                let table = self.tables.entry(id).or_default();
                table.flushed = table.flushed.max(flushed);
                table.sstables.retain(|sstable| !remove.contains(&sstable.number));
                table.sstables.extend(add);
            }
            Edit::Forget(ids) => ids.iter().for_each(|id| _ = self.tables.remove(id)),
        }
    }
}

pub struct Manifest {
    journal: Journal<Edit>,
    contents: Contents,
    rewrite_at: u64,
}

impl Manifest {
    pub fn open(env: &Env, layout: &Layout) -> Result<Self> {
        let (path, mut contents) = (&layout.manifest(), Contents::default());
        let journal = match Journal::open(env, path, |edit| contents.apply(edit)) {
            Err(error) if matches!(error.cause(), Cause::Missing) => {
                for folder in [&layout.commit_log, &layout.sstables] {
                    if !env.disk.list(folder).at(folder)?.is_empty() {
                        return Err(StorageError::new(path, Cause::Missing));
                    }
                }
                Journal::create(env, path, &Edit::Snapshot(Contents::default()))?
            }
            opened => opened?,
        };
        Ok(Self { journal, contents, rewrite_at: SLACK_BYTES })
    }

    pub fn contents(&self) -> &Contents {
        &self.contents
    }

    /// Fails if an edit has, in such a way that a restart may find it made.
    pub fn check(&self) -> Result<()> {
        self.journal.check()
    }

    pub fn record(&mut self, edit: Edit) -> Result<()> {
        if self.journal.bytes() > self.rewrite_at {
            self.journal.rewrite(&Edit::Snapshot(self.contents.clone()))?;
            self.rewrite_at = 2 * self.journal.bytes() + SLACK_BYTES;
        }
        self.journal.append(&edit)?;
        self.contents.apply(edit);
        Ok(())
    }
}
