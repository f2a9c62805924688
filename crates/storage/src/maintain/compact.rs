//! The job that merges SSTables, by itself or when asked.

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, OnceLock};

use env::{Job, Signal, Step};
use model::schema::TableId;
use parking_lot::Mutex;

use super::policy;
use super::rewrite::Rewrite;
use crate::error::Result;
use crate::log::LogPosition;
use crate::shared::Shared;
use crate::table::Version;

/// Where whoever asked for a compaction finds how it ended.
pub type Outcome = Arc<OnceLock<Result<()>>>;

/// The work that waits for the compactor.
#[derive(Default)]
pub struct Backlog {
    /// Tables whose files or settings have changed since they were last looked at.
    changed: Mutex<BTreeSet<TableId>>,
    asked: Mutex<VecDeque<(TableId, Outcome)>>,
    pub signal: Arc<Signal>,
}

impl Backlog {
    pub fn consider(&self, table: TableId) {
        self.changed.lock().insert(table);
        self.signal.raise();
    }

    /// Asks for all of a table's SSTables to be merged into one.
    pub fn ask(&self, table: TableId) -> Outcome {
        let outcome = Outcome::default();
        self.asked.lock().push_back((table, outcome.clone()));
        self.signal.raise();
        outcome
    }
}

pub struct Compactor {
    shared: Arc<Shared>,
    current: Option<Rewrite>,
    /// Set while the current compaction is one that was asked for.
    asker: Option<Outcome>,
}

impl Compactor {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self { shared, current: None, asker: None }
    }

    /// Starts on a table, if it has anything to merge.
    fn start(&mut self, id: TableId) -> Result<()> {
        let Some(table) = self.shared.table(id) else { return Ok(()) };
        let Version { settings, mut sstables, .. } = Version::clone(&table.version.load());
        if self.asker.is_none() {
            let sizes: Vec<u64> = sstables.iter().map(|sstable| sstable.descriptor.bytes).collect();
            let chosen = policy::size_tiered(&sizes, settings.min_threshold..=settings.max_threshold);
            let chosen = chosen.filter(|_| settings.auto_compaction).unwrap_or_default();
            sstables = chosen.into_iter().map(|index| sstables[index].clone()).collect();
        }
        if !sstables.is_empty() {
            let inputs = Version { settings, memtables: Vec::new(), sstables };
            self.current = Some(Rewrite::start(&self.shared, table, inputs)?);
        }
        Ok(())
    }

    fn advance(&mut self, mut rewrite: Rewrite) -> Result<()> {
        if rewrite.is_wanted() {
            match rewrite.step()? {
                true => rewrite.finish(LogPosition::default())?,
                false => self.current = Some(rewrite),
            }
        }
        Ok(())
    }

    fn next_table(&mut self) -> Option<TableId> {
        let backlog = &self.shared.backlog;
        let (asked, asker) = backlog.asked.lock().pop_front().unzip();
        self.asker = asker;
        asked.or_else(|| backlog.changed.lock().pop_first())
    }
}

impl Job for Compactor {
    fn step(&mut self) -> Step {
        if self.shared.is_stopping() {
            return Step::Done;
        }
        let result = match self.current.take() {
            Some(rewrite) => self.advance(rewrite),
            None => match self.next_table() {
                Some(table) => self.start(table),
                None => return Step::Idle,
            },
        };
        if let Err(error) = &result
            && !self.shared.is_stopping()
        {
            // Nothing has changed, and the table's next flush brings another try.
            tracing::error!("a compaction failed: {error}");
        }
        if self.current.is_none()
            && let Some(asker) = self.asker.take()
        {
            asker.get_or_init(|| result);
            self.shared.progress.raise();
        }
        Step::Busy
    }
}
