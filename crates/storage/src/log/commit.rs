//! Group commit.
//!
//! Writers add their mutations to a queue. One job takes all that has gathered, writes it as one record, syncs
//! it, applies it to the memtables and only then wakes the writers: once each, however many writes they had.
//! With a sync period, the job leaves the sync until that is over.

use std::mem;
use std::sync::{Arc, OnceLock};
use std::task::{Poll, Waker};
use std::time::Duration;

use env::{Job, Signal, Step};
use model::mutation::mutations;
use parking_lot::Mutex;

use super::Segments;
use super::file::RECORD_HEADER;
use crate::error::{Cause, Result, StorageError};
use crate::shared::Shared;

/// How long the log stays quiet before its last record is confirmed.
const CONFIRM_AFTER: Duration = Duration::from_millis(100);
const STALL_POLL: Duration = Duration::from_millis(10);
/// A record buffer larger than this is not kept for reuse.
const KEPT_BUFFER: usize = 1 << 20;

/// The fate of the writes that share one sync.
#[derive(Clone, Default)]
pub struct Commit(Arc<Group>);

#[derive(Default)]
struct Group {
    outcome: OnceLock<Result<()>>,
    wakers: Mutex<Vec<Waker>>,
}

impl Commit {
    /// `Ok` once the writes are durable and visible. After an error they may yet appear, whole, at a restart.
    #[inline]
    pub fn outcome(&self) -> Option<&Result<()>> {
        self.0.outcome.get()
    }

    pub fn poll(&self, waker: &Waker) -> Poll<&Result<()>> {
        if self.outcome().is_none() {
            let mut wakers = self.0.wakers.lock();
            if !wakers.last().is_some_and(|last| last.will_wake(waker)) {
                wakers.push(waker.clone());
            }
        }
        self.outcome().map_or(Poll::Pending, Poll::Ready)
    }

    pub async fn done(&self) -> Result<()> {
        std::future::poll_fn(|cx| self.poll(cx.waker()).map(Clone::clone)).await
    }

    /// Whether both share one sync.
    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    fn finish(&self, outcome: Result<()>) {
        self.0.outcome.get_or_init(|| outcome);
        mem::take(&mut *self.0.wakers.lock()).into_iter().for_each(Waker::wake);
    }
}

/// The writes that wait for the next sync.
#[derive(Default)]
pub struct Queue {
    next: Mutex<Next>,
    /// Wakes the committer.
    pub signal: Arc<Signal>,
}

#[derive(Default)]
struct Next {
    /// Empty, or room for a record's header and then mutations.
    record: Vec<u8>,
    commit: Commit,
    closed: Option<StorageError>,
    /// Why the disk failed the last commit.
    failure: Option<StorageError>,
}

impl Queue {
    /// Queues mutations, unless they were built on the writes of a commit that has failed.
    pub fn push<'a>(&self, mutations: &[u8], built_on: impl IntoIterator<Item = &'a Commit>) -> Result<Commit> {
        let mut next = self.next.lock();
        let failed = built_on.into_iter().find_map(|commit| commit.outcome()?.as_ref().err());
        if let Some(error) = failed.or(next.closed.as_ref()) {
            return Err(error.clone());
        }
        let first = next.record.is_empty();
        if first {
            next.record.resize(RECORD_HEADER, 0);
        }
        next.record.extend_from_slice(mutations);
        let commit = next.commit.clone();
        drop(next);
        if first {
            self.signal.raise();
        }
        Ok(commit)
    }

    /// Refuses further writes. Those already queued go ahead, and this gives a commit that follows them all.
    pub fn close(&self, refusal: StorageError) -> Commit {
        let mut next = self.next.lock();
        next.closed = Some(refusal);
        let length = next.record.len().max(RECORD_HEADER);
        next.record.resize(length, 0);
        self.signal.raise();
        next.commit.clone()
    }

    /// Why it takes no more writes, or did not take the last.
    pub fn refusal(&self) -> Option<StorageError> {
        let next = self.next.lock();
        next.closed.as_ref().or(next.failure.as_ref()).cloned()
    }

    fn take(&self, record: &mut Vec<u8>) -> Commit {
        let mut next = self.next.lock();
        mem::swap(&mut next.record, record);
        next.failure = None;
        mem::take(&mut next.commit)
    }

    /// Fails a commit, and with it the queued writes, which may have been built on its.
    fn fail(&self, commit: &Commit, error: StorageError) {
        let mut next = self.next.lock();
        next.record.clear();
        next.failure = Some(error.clone()).filter(|error| !matches!(error.cause(), Cause::Overloaded));
        for commit in [commit, &mem::take(&mut next.commit)] {
            commit.finish(Err(error.clone()));
        }
    }
}

pub struct Committer {
    shared: Arc<Shared>,
    segments: Segments,
    record: Vec<u8>,
    /// When to confirm the last record, if nothing follows it; or with a sync period, when that ends.
    confirm_at: Option<Duration>,
    /// When to give up on the queued writes, if they are waiting for memory.
    refuse_at: Option<Duration>,
}

impl Committer {
    pub fn new(shared: Arc<Shared>, segments: Segments) -> Self {
        Self { shared, segments, record: Vec::new(), confirm_at: None, refuse_at: None }
    }

    fn commit(&mut self) -> Result<()> {
        if self.record.len() > RECORD_HEADER {
            let (shared, period) = (&self.shared, self.shared.options.sync_period);
            let syncs = period.is_zero() || self.needs_sync();
            let end = self.segments.append(shared, &mut self.record, syncs)?;
            shared.memtables.lock().apply(shared, end, &self.record[RECORD_HEADER..], |_| true);
            let now = shared.env.clock.uptime();
            if period.is_zero() {
                self.confirm_at = Some(now + CONFIRM_AFTER);
            } else if *self.confirm_at.get_or_insert(now + period) <= now {
                self.segments.confirm(&self.shared);
                self.confirm_at = None;
            }
        }
        Ok(())
    }

    fn needs_sync(&self) -> bool {
        let (tables, mut last) = (self.shared.tables.load(), None);
        let mut ids = mutations(&self.record[RECORD_HEADER..]).map(|it| it.table);
        ids.any(|id| {
            last.replace(id) != Some(id) && tables.get(&id).is_some_and(|it| it.version.load().settings.always_syncs)
        })
    }

    fn rest(&mut self) -> Step {
        if self.shared.is_stopping() {
            if let Err(error) = self.segments.close(&self.shared) {
                tracing::warn!("the commit log will be replayed at the next start: {error}");
            }
            return Step::Done;
        }
        let Some(confirm_at) = self.confirm_at else { return Step::Idle };
        let left = confirm_at.saturating_sub(self.shared.env.clock.uptime());
        if !left.is_zero() {
            return Step::IdleFor(left);
        }
        self.segments.confirm(&self.shared);
        (self.confirm_at, self.record) = (None, Vec::new());
        Step::Idle
    }
}

impl Job for Committer {
    fn step(&mut self) -> Step {
        if self.shared.queue.next.lock().record.is_empty() {
            return self.rest();
        }
        let room = self.shared.memtables.lock().room(&self.shared);
        let room = match room {
            Some(room) => room,
            None if self.shared.is_stopping() => Err(self.shared.closed()),
            None => {
                // The flusher raises our signal as it goes, but a read that lets go of a memtable does not.
                let now = self.shared.env.clock.uptime();
                match self.refuse_at.get_or_insert(now + self.shared.options.max_stall).checked_sub(now) {
                    Some(left) => return Step::IdleFor(left.min(STALL_POLL)),
                    None => Err(StorageError::new(&self.shared.layout.root, Cause::Overloaded)),
                }
            }
        };
        self.refuse_at = None;
        let commit = self.shared.queue.take(&mut self.record);
        match room.and_then(|()| self.commit()) {
            Ok(()) => commit.finish(Ok(())),
            Err(error) => {
                tracing::error!("writes failed: {error}");
                self.shared.queue.fail(&commit, error);
            }
        }
        self.shared.progress.raise();
        self.record.clear();
        self.record.shrink_to(KEPT_BUFFER);
        Step::Busy
    }
}
