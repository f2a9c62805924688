//! Where things lie in a data folder, and the version of their formats.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use env::Disk;
use model::schema::TableId;

use crate::Options;
use crate::error::{At, Cause, Result, StorageError};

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
    apart: Option<(TableId, PathBuf)>,
}

impl Layout {
    pub fn new(root: &Path, options: &Options) -> Self {
        let [commit_log, sstables, snapshots] = ["commitlog", "sstables", "snapshots"].map(|name| root.join(name));
        let commit_log = options.commit_log.clone().unwrap_or(commit_log);
        Self { root: root.to_owned(), commit_log, sstables, snapshots, apart: options.apart.clone() }
    }

    /// Those that hold segments or SSTables.
    pub fn folders(&self) -> BTreeSet<&PathBuf> {
        [&self.commit_log, &self.sstables].into_iter().chain(self.apart.iter().map(|(_, folder)| folder)).collect()
    }

    /// The segments and SSTables that are there. A folder may hold other things too, such as Cassandra's log.
    pub fn files(&self, disk: &dyn Disk) -> Result<Vec<PathBuf>> {
        let place = |name: &str| match name.strip_suffix(".sst").and_then(|stem| stem.split_once('-')) {
            Some((table, number)) => Some(self.sstable(TableId(table.parse().ok()?), number.parse().ok()?)),
            None => Some(self.segment(segment_number(name)?)),
        };
        let mut files = Vec::new();
        for folder in self.folders() {
            let names = disk.list(folder).at(folder)?;
            files.extend(names.iter().filter_map(|name| place(name).filter(|path| *path == folder.join(name))));
        }
        Ok(files)
    }

    pub fn manifest(&self) -> PathBuf {
        self.root.join("manifest")
    }

    pub fn segment(&self, number: u64) -> PathBuf {
        self.commit_log.join(format!("{number:010}.log"))
    }

    pub fn sstable(&self, table: TableId, number: u64) -> PathBuf {
        let apart = self.apart.as_ref().filter(|(id, _)| *id == table);
        apart.map_or(&self.sstables, |(_, folder)| folder).join(sstable_name(table, number))
    }
}

pub fn segment_number(name: &str) -> Option<u64> {
    name.strip_suffix(".log")?.parse().ok()
}

pub fn sstable_name(table: TableId, number: u64) -> String {
    format!("{}-{number:010}.sst", table.0)
}
