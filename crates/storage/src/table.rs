//! Where one table's data is at each moment.

use std::sync::Arc;

use arc_swap::ArcSwap;
use model::schema::{StorageSettings, TableId};

use crate::error::ReadError;
use crate::manifest::keep_from;
use crate::memtable::Memtable;
use crate::run::token;
use crate::sstable::{Descriptor, SsTable};

pub struct TableStore {
    pub id: TableId,
    pub version: ArcSwap<Version>,
}

/// A complete set of a table's data. A read takes one, and so sees a flush or compaction wholly or not at all.
#[derive(Clone, Default)]
pub struct Version {
    pub settings: Arc<StorageSettings>,
    pub memtables: Vec<Arc<Memtable>>,
    pub sstables: Vec<Part>,
}

/// An SSTable, and the tokens for which it counts.
#[derive(Clone)]
pub struct Part {
    /// The first and the last.
    pub tokens: (u64, u64),
    pub sstable: Arc<SsTable>,
}

impl Part {
    pub fn new(sstable: Arc<SsTable>) -> Self {
        Self { tokens: sstable.descriptor.tokens, sstable }
    }

    #[inline]
    pub fn covers(&self, token: u64) -> bool {
        (self.tokens.0..=self.tokens.1).contains(&token)
    }

    pub fn overlaps(&self, (first, last): (u64, u64)) -> bool {
        self.tokens.0 <= last && first <= self.tokens.1
    }

    pub fn descriptor(&self) -> &Descriptor {
        &self.sstable.descriptor
    }

    pub fn is_among(&self, parts: &[Self]) -> bool {
        parts.iter().any(|part| Arc::ptr_eq(&part.sstable, &self.sstable))
    }
}

impl TableStore {
    pub fn new(id: TableId, settings: StorageSettings, sstables: Vec<Part>) -> Arc<Self> {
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

    /// Lets go of all data, and takes `sstables` instead. The manifest must have done so first.
    pub fn reset(&self, sstables: &[Part]) {
        let old = self.update(|version| (version.memtables, version.sstables) = (Vec::new(), sstables.to_vec()));
        old.sstables.iter().for_each(|part| part.sstable.retire());
    }
}

impl Version {
    pub fn is_empty(&self) -> bool {
        self.memtables.is_empty() && self.sstables.is_empty()
    }

    /// A file that lacks one of the table's indexes, or has one that it no longer does.
    pub fn misindexed(&self) -> Option<&Part> {
        let wanted = || self.settings.indexes.iter().map(|index| index.id);
        self.sstables
            .iter()
            .find(|it| !it.sstable.is_damaged() && it.descriptor().indexes.iter().map(|it| it.id).ne(wanted()))
    }

    /// Whether everything in `some` is also in here.
    pub fn contains(&self, some: &Self) -> bool {
        let has = |part: &Part| {
            self.sstables.iter().any(|it| Arc::ptr_eq(&it.sstable, &part.sstable) && it.tokens == part.tokens)
        };
        some.memtables.iter().all(|it| self.holds(it)) && some.sstables.iter().all(has)
    }

    fn holds(&self, memtable: &Arc<Memtable>) -> bool {
        self.memtables.iter().any(|it| Arc::ptr_eq(it, memtable))
    }

    /// Lets go of what `some` has before the token `end`, or of all of it.
    pub fn remove(&mut self, some: &Self, end: Option<u64>) {
        self.memtables.retain(|it| end.is_some() || !some.holds(it));
        self.sstables.retain_mut(|part| !part.is_among(&some.sstables) || keep_from(end, &mut part.tokens));
    }

    /// No write timestamp of partition `key` is lower, leaving aside the SSTables of `except`. Blocks.
    pub fn min_timestamp(&self, key: &[u8], except: &Self) -> Result<i64, ReadError> {
        let memtables = self.memtables.iter().filter(|memtable| memtable.contains(key));
        let mut lowest = memtables.map(|memtable| memtable.min_timestamp()).min().unwrap_or(i64::MAX);
        for part in self.sstables.iter().filter(|part| part.covers(token(key))) {
            let oldest = part.descriptor().census.min_timestamp;
            if oldest < lowest && !part.is_among(&except.sstables) && part.sstable.may_contain(key)? {
                lowest = oldest;
            }
        }
        Ok(lowest)
    }
}
