//! Where one table's data is at each moment.

use std::sync::Arc;

use arc_swap::ArcSwap;
use model::schema::{StorageSettings, TableId};

use crate::error::ReadError;
use crate::memtable::Memtable;
use crate::sstable::SsTable;

pub struct TableStore {
    pub id: TableId,
    pub version: ArcSwap<Version>,
}

/// A complete set of a table's data. A read takes one, and so sees a flush or compaction wholly or not at all.
#[derive(Clone, Default)]
pub struct Version {
    pub settings: Arc<StorageSettings>,
    pub memtables: Vec<Arc<Memtable>>,
    pub sstables: Vec<Arc<SsTable>>,
}

impl TableStore {
    pub fn new(id: TableId, settings: StorageSettings, sstables: Vec<Arc<SsTable>>) -> Arc<Self> {
        let version = Version { settings: Arc::new(settings), memtables: Vec::new(), sstables };
        Arc::new(Self { id, version: ArcSwap::from_pointee(version) })
    }

    /// Publishes a changed version, and gives the old one. `change` runs again if another change comes between.
    pub fn update(&self, change: impl Fn(&mut Version)) -> Arc<Version> {
        self.version.rcu(|old| {
            let mut new = Version::clone(old);
            change(&mut new);
            new
        })
    }

    /// Lets go of all data. The manifest must have done so first.
    pub fn empty(&self) {
        let old = self.update(|version| (version.memtables, version.sstables) = Default::default());
        old.sstables.iter().for_each(|sstable| sstable.retire());
    }
}

impl Version {
    /// Whether everything in `part` is also in here.
    pub fn contains(&self, part: &Self) -> bool {
        part.memtables.iter().all(|it| holds(&self.memtables, it))
            && part.sstables.iter().all(|it| holds(&self.sstables, it))
    }

    pub fn remove(&mut self, part: &Self) {
        self.memtables.retain(|it| !holds(&part.memtables, it));
        self.sstables.retain(|it| !holds(&part.sstables, it));
    }

    /// No write timestamp of partition `key` is lower, leaving aside the SSTables of `except`. Blocks.
    pub fn min_timestamp(&self, key: &[u8], except: &Self) -> Result<i64, ReadError> {
        let memtables = self.memtables.iter().filter(|memtable| memtable.contains(key));
        let mut lowest = memtables.map(|memtable| memtable.min_timestamp()).min().unwrap_or(i64::MAX);
        for sstable in &self.sstables {
            let oldest = sstable.descriptor.min_timestamp;
            if oldest < lowest && !holds(&except.sstables, sstable) && sstable.may_contain(key)? {
                lowest = oldest;
            }
        }
        Ok(lowest)
    }
}

fn holds<T>(all: &[Arc<T>], one: &Arc<T>) -> bool {
    all.iter().any(|it| Arc::ptr_eq(it, one))
}
