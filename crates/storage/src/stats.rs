//! What an operator can see of the store. Nothing here changes data.

use std::ops::Bound;

use model::read::{Flow, Pace, Slices};
use model::row::Deletion;
use model::schema::TableId;

use crate::error::{ReadError, Result, StorageError};
use crate::maintain::policy;
use crate::read::{self, EntrySink, Merged, Selection};
use crate::run::token;
use crate::store::Store;
use crate::table::Version;

#[derive(Clone, Copy, Debug, Default)]
pub struct TableStats {
    pub sstables: usize,
    pub disk_bytes: u64,
    pub largest_sstable_bytes: u64,
    pub memtable_bytes: u64,
    pub pending_flushes: usize,
    /// Whether its strategy has chosen SSTables to merge, and the compactor has not started on them.
    pub awaits_compaction: bool,
}

/// The background work since the start.
#[derive(Clone, Copy, Debug, Default)]
pub struct Activity {
    pub flushes: u64,
    /// With the one under way.
    pub pending_flushes: usize,
    pub compactions: u64,
    /// The size of their inputs on disk.
    pub compacted_bytes: u64,
    pub compaction: Option<Compaction>,
    pub cache_bytes: u64,
    pub cache_entries: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Compaction {
    pub table: TableId,
    pub started_at_micros: i64,
    pub sstables: usize,
    pub bytes: u64,
    /// The share of its inputs' tokens that it has passed.
    pub progress: f64,
}

/// The first partitions of a stretch of the ring. Tokens are hashes, so they are a fair sample of it.
#[derive(Default)]
pub struct Survey {
    pub partitions: Vec<PartitionStats>,
    /// How the token of the next starts, unless there is none.
    pub stopped_at: Option<u64>,
}

/// How much a survey may read.
#[derive(Clone, Copy)]
pub struct Budget {
    pub partitions: usize,
    /// Passed by at most one row. No partition is begun once half are spent, so only a large one is cut short.
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct PartitionStats {
    /// Merged and not compressed, tombstones included.
    pub bytes: u64,
    pub cells: u64,
    /// Dead ones too.
    pub rows: u64,
    /// Those whose filters let a read of it in.
    pub sstables: u64,
    /// Whether the budget ran out within it, so that it has more bytes and cells than these.
    pub is_cut: bool,
}

impl Store {
    pub fn table_stats(&self, id: TableId) -> TableStats {
        let (version, shared) = (self.version(id), &self.shared);
        let sizes = || version.sstables.iter().map(|part| part.descriptor().bytes);
        let strategy = &version.settings.compaction;
        let is_compacting = shared.activity.lock().compaction.is_some_and(|it| it.table == id);
        TableStats {
            sstables: version.sstables.len(),
            disk_bytes: sizes().sum(),
            largest_sstable_bytes: sizes().max().unwrap_or(0),
            memtable_bytes: version.memtables.iter().map(|memtable| memtable.charged_bytes() as u64).sum(),
            pending_flushes: match version.memtables[..] {
                [] => 0,
                _ => shared.memtables.lock().to_flush().filter(|&table| table == id).count(),
            },
            awaits_compaction: strategy.enabled
                && !is_compacting
                && !policy::choose(strategy, &version.sstables, &shared.limits).is_empty(),
        }
    }

    pub fn activity(&self) -> Activity {
        let pending_flushes = self.shared.memtables.lock().to_flush().count();
        let (cache_bytes, cache_entries) = self.shared.files.cache_size();
        Activity { pending_flushes, cache_bytes, cache_entries, ..*self.shared.activity.lock() }
    }

    /// Why the store takes no writes, or soon will not.
    pub fn trouble(&self) -> Option<StorageError> {
        self.shared.queue.refusal().or_else(|| self.shared.memtables.lock().flush_failure.clone())
    }

    /// Measures partitions from the key `start` on. Blocks.
    pub fn survey(&self, id: TableId, start: &[u8], end: Bound<&[u8]>, budget: Budget) -> Result<Survey> {
        let (version, slices) = (&self.version(id), Slices::all());
        let (selection, mut surveyor) =
            (Selection::of(&slices), Surveyor { version, budget, bytes: 0, token: 0, survey: Survey::default() });
        let merge = read::scan(version, start, &selection, Pace::Blocking);
        merge.and_then(|mut merge| merge.scan(end, &selection, &mut surveyor)).map_err(ReadError::into_storage)?;
        Ok(surveyor.survey)
    }
}

struct Surveyor<'a> {
    version: &'a Version,
    budget: Budget,
    bytes: u64,
    /// That of the last partition.
    token: u64,
    survey: Survey,
}

impl Surveyor<'_> {
    fn add(&mut self, position: &[u8], row: Option<&Merged>) -> Result<Flow, ReadError> {
        let (bytes, cells) = row.map_or((0, 0), |it| (it.body.len(), it.row.cells().count()));
        let (bytes, partition) = ((position.len() + bytes) as u64, self.survey.partitions.last_mut());
        partition.into_iter().for_each(|it| (it.bytes, it.cells) = (it.bytes + bytes, it.cells + cells as u64));
        self.bytes += bytes;
        Ok(Flow::Next)
    }

    /// Gives up the rest of the partition if the bytes are spent.
    fn cuts(&mut self) -> bool {
        let is_spent = self.bytes >= self.budget.bytes;
        self.survey.partitions.last_mut().into_iter().for_each(|it| it.is_cut = is_spent);
        is_spent
    }
}

impl EntrySink for Surveyor<'_> {
    fn partition(&mut self, key: &[u8], head: Option<&Merged>) -> Result<Flow, ReadError> {
        if self.survey.partitions.len() >= self.budget.partitions || self.bytes > self.budget.bytes / 2 {
            self.survey.stopped_at = Some(token(key));
            return Ok(Flow::Stop);
        }
        let mut sstables = 0;
        for part in self.version.sstables.iter().filter(|part| part.covers(token(key))) {
            sstables += u64::from(part.sstable.may_contain(key)?);
        }
        self.survey.partitions.push(PartitionStats { bytes: 0, cells: 0, rows: 0, sstables, is_cut: false });
        self.token = token(key);
        self.add(key, head)
    }

    fn row(&mut self, position: &[u8], row: &Merged, _range: Deletion) -> Result<Flow, ReadError> {
        if self.cuts() {
            return Ok(Flow::NextPartition);
        }
        self.survey.partitions.last_mut().into_iter().for_each(|it| it.rows += 1);
        self.add(position, Some(row))
    }

    fn marker(&mut self, bound: &[u8], _range: Deletion) -> Result<Flow, ReadError> {
        if self.cuts() {
            // There is no skipping to the next partition from here.
            self.survey.stopped_at = Some(self.token);
            return Ok(Flow::Stop);
        }
        self.add(bound, None)
    }

    fn end_partition(&mut self) -> Result<Flow, ReadError> {
        Ok(Flow::Next)
    }
}
