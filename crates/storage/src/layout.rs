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
}

impl Layout {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), commit_log: root.join("commitlog"), sstables: root.join("sstables") }
    }

    pub fn manifest(&self) -> PathBuf {
        self.root.join("manifest")
    }

    pub fn segment(&self, number: u64) -> PathBuf {
        self.commit_log.join(format!("{number:010}.log"))
    }

    pub fn sstable(&self, table: TableId, number: u64) -> PathBuf {
        self.sstables.join(format!("{}-{number:010}.sst", table.0))
    }
}
