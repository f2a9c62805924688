//! The job that writes frozen memtables out, oldest first.

use std::sync::Arc;
use std::time::Duration;

use env::{Job, Step};
use model::schema::StorageSettings;

use super::rewrite::Rewrite;
use crate::error::Result;
use crate::log::LogPosition;
use crate::memtable::Memtable;
use crate::shared::Shared;
use crate::table::Version;

/// How long to wait after a failure. The memtable and its part of the commit log stay meanwhile.
const RETRY_AFTER: Duration = Duration::from_secs(1);

pub struct Flusher {
    shared: Arc<Shared>,
    current: Option<(Rewrite, Arc<Memtable>, LogPosition)>,
}

impl Flusher {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self { shared, current: None }
    }

    fn work(&mut self) -> Result<Step> {
        let shared = &self.shared;
        let Some((mut rewrite, memtable, through)) = self.current.take() else {
            let Some((frozen, through)) = shared.memtables.lock().next_to_flush() else { return Ok(Step::Idle) };
            crate::log::sync_through(shared, through)?;
            let settings = without_graphs(&frozen.table.version.load().settings);
            let inputs = Version { settings, memtables: vec![frozen.memtable.clone()], sstables: Vec::new() };
            self.current = Some((Rewrite::start(shared, frozen.table, inputs, None)?, frozen.memtable, through));
            return Ok(Step::Busy);
        };
        if rewrite.is_wanted() {
            if !rewrite.step()? {
                shared.memtables.lock().flushing(shared, rewrite.next_token());
                self.current = Some((rewrite, memtable, through));
                return Ok(Step::Busy);
            }
            rewrite.finish(through)?;
        }
        shared.memtables.lock().flushed(shared, &memtable);
        Ok(Step::Busy)
    }
}

/// A graph takes too long for anyone to wait on. The compactor adds it.
pub fn without_graphs(settings: &Arc<StorageSettings>) -> Arc<StorageSettings> {
    let mut settings = settings.clone();
    if settings.indexes.iter().any(|index| index.similarity.is_some()) {
        Arc::make_mut(&mut settings).indexes.retain(|index| index.similarity.is_none());
    }
    settings
}

impl Job for Flusher {
    fn step(&mut self) -> Step {
        if self.shared.is_stopping() {
            return Step::Done;
        }
        self.work().unwrap_or_else(|error| {
            tracing::error!("a flush failed and will be tried again: {error}");
            self.shared.memtables.lock().flush_failed(&self.shared, error);
            Step::IdleFor(RETRY_AFTER)
        })
    }
}
