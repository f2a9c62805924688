//! Where things lie in a data folder, and the version of their formats.

use std::path::{Path, PathBuf};

use model::schema::TableId;

use crate::error::{Cause, Result, StorageError};

/// The version that every file is written in.
pub const FORMAT: u32 = 1;

pub fn check_format(path: &Path, found: u32) -> Result<()> {
    if found == FORMAT { Ok(()) } else { Err(StorageError::new(path, Cause::NewerFormat { found, supported: FORMAT })) }
}

#[derive(Clone)]
pub struct Layout {
    pub root: PathBuf,
    pub commit_log: PathBuf,
    pub sstables: PathBuf,
    pub snapshots: PathBuf,
}

impl Layout {
    pub fn new(root: &Path) -> Self {
        let [commit_log, sstables, snapshots] = ["commitlog", "sstables", "snapshots"].map(|name| root.join(name));
        Self { root: root.to_owned(), commit_log, sstables, snapshots }
    }

    pub fn manifest(&self) -> PathBuf {
        self.root.join("manifest")
    }

    pub fn segment(&self, number: u64) -> PathBuf {
        self.commit_log.join(format!("{number:010}.log"))
    }

    pub fn sstable(&self, table: TableId, number: u64) -> PathBuf {
        self.sstables.join(sstable_name(table, number))
    }
}

pub fn sstable_name(table: TableId, number: u64) -> String {
    format!("{}-{number:010}.sst", table.0)
}
