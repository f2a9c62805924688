//! Where one table's data is at each moment.

use std::sync::Arc;

use arc_swap::ArcSwap;
use model::key::KeyRange;
use model::read::Pace;
use model::schema::{StorageSettings, TableId};

use crate::error::ReadError;
use crate::manifest::keep_from;
use crate::memtable::Memtable;
use crate::run::token;
use crate::sstable::{Descriptor, FileSource, SsTable, Unrepaired};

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

    /// Whether it has any partition in `range`. Blocks.
    pub fn has_any_in(&self, range: &KeyRange) -> Result<bool, ReadError> {
        let first = self.tokens.0.to_be_bytes();
        let start = (&first[..]).max(&range.start);
        if token(start) > self.tokens.1 || !range.ends_after(start) {
            return Ok(false);
        }
        Ok(FileSource::scan(self.sstable.clone(), start, Pace::Blocking)?.is_some_and(|it| range.ends_after(it.key())))
    }

    /// As it would have to be described for another manifest.
    pub fn narrowed(&self) -> Descriptor {
        Descriptor { tokens: self.tokens, ..self.descriptor().clone() }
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

    /// What a file that is made of all this starts with.
    pub fn unrepaired(&self) -> Unrepaired {
        match self.settings.repairs {
            Some(repairs) if self.memtables.is_empty() => {
                Unrepaired::of_all(self.sstables.iter().map(|part| &part.descriptor().unrepaired), repairs)
            }
            repairs => Unrepaired::arriving(repairs),
        }
    }

    /// Of data with this much that is `unrepaired`, what was deleted before this second has done its work.
    pub fn purge_horizon(&self, unrepaired: &Unrepaired, now: u32) -> u32 {
        let by_age = now.saturating_sub(self.settings.gc_grace_seconds);
        self.settings.repairs.map_or(by_age, |repairs| unrepaired.horizon(repairs).min(by_age))
    }

    /// The same data, with no more of it than `sstables`.
    pub fn with_only(&self, sstables: Vec<Part>) -> Self {
        Self { settings: self.settings.clone(), memtables: Vec::new(), sstables }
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
