//! The state that the store's callers and its background jobs share.
//!
//! Whoever needs both locks takes `memtables` before `manifest`.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};

use arc_swap::ArcSwap;
use env::{Env, Job, Lock, Priority, Signal, Step};
use foldhash::fast::FixedState;
use model::schema::TableId;
use parking_lot::Mutex;

use crate::Options;
use crate::error::{At, Cause, Result, StorageError};
use crate::layout::Layout;
use crate::log::{Queue, Syncs};
use crate::maintain::{Backlog, Memtables};
use crate::manifest::Manifest;
use crate::sstable::Files;
use crate::stats::Activity;
use crate::table::TableStore;

pub type Tables = HashMap<TableId, Arc<TableStore>, FixedState>;

pub struct Shared {
    pub env: Env,
    pub layout: Layout,
    pub limits: Limits,
    pub options: Options,
    pub files: Arc<Files>,
    pub tables: ArcSwap<Tables>,
    pub queue: Queue,
    pub log_syncs: Syncs,
    pub memtables: Mutex<Memtables>,
    pub manifest: Mutex<Manifest>,
    pub backlog: Backlog,
    pub activity: Mutex<Activity>,
    pub next_sstable: AtomicU64,
    /// Wakes the flusher.
    pub flush: Arc<Signal>,
    /// Raised whenever a commit, flush, compaction or job ends.
    pub progress: Signal,
    pub stopping: AtomicBool,
    pub running_jobs: AtomicUsize,
    /// Keeps other processes out of the folder until the last job has ended.
    pub _lock: Lock,
}

/// The thresholds that follow from the memory budget.
pub struct Limits {
    /// Past this in memtables that take writes, the largest is flushed.
    pub flush_bytes: usize,
    /// Past this in all memtables, writes wait.
    pub stall_bytes: usize,
    /// How much of the indexes of a new SSTable is gathered before it is written.
    pub index_bytes: usize,
    pub segment_bytes: u64,
    /// Tables with writes in segments older than this many are flushed.
    pub log_segments: u64,
}

impl Limits {
    pub fn new(env: &Env) -> Self {
        let memory = env.memory.memtables.limit();
        let segment_bytes = (memory as u64 / 8).min(16 << 20);
        Self {
            flush_bytes: memory / 2,
            stall_bytes: memory,
            index_bytes: (memory / 12).min(256 << 20),
            segment_bytes,
            log_segments: memory as u64 / segment_bytes,
        }
    }
}

impl Shared {
    pub fn table(&self, id: TableId) -> Option<Arc<TableStore>> {
        self.tables.load().get(&id).cloned()
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping.load(SeqCst)
    }

    /// The error for work that meets a store which is stopping.
    pub fn closed(&self) -> StorageError {
        StorageError::new(&self.layout.root, Cause::Closed)
    }

    /// Blocks until `ready` gives something. It is asked again whenever background work makes progress.
    pub fn wait_for<T>(&self, mut ready: impl FnMut() -> Option<T>) -> T {
        let mut result = None;
        self.env.workers.wait_until(&self.progress, &mut || {
            result = ready();
            result.is_some()
        });
        result.expect("the wait is over")
    }

    pub fn start(
        self: &Arc<Self>,
        name: &str,
        priority: Priority,
        signal: &Arc<Signal>,
        job: impl Job + 'static,
    ) -> Result<()> {
        self.running_jobs.fetch_add(1, SeqCst);
        let job = Box::new(Counted { job, _count: Count(self.clone()) });
        self.env.workers.start(name, priority, signal.clone(), job).at(&self.layout.root)
    }

    /// Ends the background jobs, abandoning any flush or compaction under way.
    pub fn stop(&self) {
        self.ask_to_stop();
        self.wait_for(|| (self.running_jobs.load(SeqCst) == 0).then_some(()));
    }

    pub fn ask_to_stop(&self) {
        self.stopping.store(true, SeqCst);
        [&self.queue.signal, &self.flush, &self.backlog.signal].into_iter().for_each(|signal| signal.raise());
    }
}

/// A job that counts as running until it, and so any unfinished file of its, is gone.
struct Counted<J> {
    job: J,
    _count: Count,
}

struct Count(Arc<Shared>);

impl<J: Job> Job for Counted<J> {
    fn step(&mut self) -> Step {
        self.job.step()
    }
}

impl Drop for Count {
    fn drop(&mut self) {
        self.0.running_jobs.fetch_sub(1, SeqCst);
        self.0.progress.raise();
    }
}
