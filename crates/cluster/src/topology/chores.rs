//! The one job that the metadata gives a node at a time: to drop what it no longer owns, to copy what it gains, or to
//! repair its share.

use std::collections::BTreeSet;
use std::num::NonZeroU64;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use super::effort::{Effort, Tally};
use super::stream::Exports;
use crate::metadata::{Marks, Metadata, Standing, Step};
use crate::net::Failure;
use crate::ring::Ring;
use crate::{Coordinator, NodeConfig, paxos};

/// The pause after a failure doubles from the one to the other.
const PAUSES: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(4));
/// How often a node that leaves hands over what has come to wait on it since.
const HAND_OVER_PERIOD: Duration = Duration::from_secs(1);
/// A crash costs about this much of a job's work.
const SAVE_PERIOD: Duration = Duration::from_secs(1);

pub struct Chores {
    stream_rate: Option<NonZeroU64>,
    repair_rate: Option<NonZeroU64>,
    job: Mutex<Job>,
    /// The last job for which this node has dropped what is not its own.
    tidied: AtomicU64,
    /// Held while foreign ranges are dropped, and while a restore still needs them.
    pub tidying: tokio::sync::Mutex<()>,
    pub(super) exports: Exports,
}

struct Job {
    marks: Marks,
    unsaved: BTreeSet<u64>,
    saved_at: Instant,
    effort: Arc<Effort>,
    is_done: bool,
    problem: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Progress {
    pub(crate) job: u64,
    pub is_done: bool,
    pub tally: Tally,
    /// Why the last try failed.
    pub problem: Option<String>,
    /// The node's time, in microseconds.
    pub(crate) clock: i64,
}

/// Stands for a part of a job.
pub fn mark(part: &impl Serialize) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&postcard::to_vec(part).expect("it is plain data"))
}

/// Waits between the tries of a job, and has its progress tell why.
#[derive(Default)]
pub struct Patience(Duration);

impl Patience {
    pub async fn wait(&mut self, node: &Coordinator, failure: Failure) {
        let (problem, was) = (failure.into_text(), self.0);
        self.0 = (2 * was).clamp(PAUSES.0, PAUSES.1);
        // Most failures pass at once, as when a table has just been dropped.
        if self.0 == PAUSES.1 && (was < PAUSES.1 || node.chores.job.lock().problem.as_ref() != Some(&problem)) {
            tracing::warn!("cannot go on with copying or repair for now: {problem}");
        }
        node.chores.job.lock().problem = Some(problem);
        sleep(self.0).await;
    }
}

impl Job {
    fn new(marks: Marks, effort: Effort) -> Self {
        let (unsaved, is_done, problem) = Default::default();
        Self { marks, unsaved, saved_at: Instant::now(), effort: effort.into(), is_done, problem }
    }
}

impl Chores {
    pub fn new(config: &NodeConfig, marks: Marks, tidied: u64) -> Self {
        let (stream_rate, repair_rate) = (config.stream_bytes_per_second, config.repair_bytes_per_second);
        let (job, exports) = (Job::new(marks, Effort::new(None)).into(), Exports::new(stream_rate));
        Self { stream_rate, repair_rate, job, tidied: tidied.into(), tidying: Default::default(), exports }
    }

    fn begin(&self, metadata: &Metadata) -> Arc<Effort> {
        let rate = match metadata.movement {
            Some(_) => self.stream_rate,
            None => self.repair_rate.filter(|_| !metadata.rounds.is_hurried),
        };
        let mut job = self.job.lock();
        let kept = Some(std::mem::take(&mut job.marks)).filter(|marks| marks.job == metadata.job());
        *job = Job::new(kept.unwrap_or(Marks { job: metadata.job(), parts: BTreeSet::new() }), Effort::new(rate));
        job.effort.clone()
    }
}

impl Coordinator {
    pub(super) async fn do_chores(self: Arc<Self>) {
        loop {
            let metadata = self.metadata();
            let (job, effort) = (metadata.job(), self.chores.begin(&metadata));
            self.chores.exports.keep_only(job);
            let work = async {
                let mut patience = Patience::default();
                while let Err(failure) = self.chore(job, &effort).await {
                    patience.wait(&self, failure).await;
                }
                self.note_done();
                while metadata.step() == Some(Step::Copy)
                    && metadata.standing(self.local().host_id) == Standing::Leaving
                {
                    sleep(HAND_OVER_PERIOD).await;
                    let is_done = self.hand_over().await.is_ok();
                    self.chores.job.lock().is_done = is_done;
                }
                std::future::pending().await
            };
            tokio::select! {
                biased;
                _ = self.await_metadata(|metadata| metadata.job() != job) => {}
                () = work => {}
            }
        }
    }

    fn note_done(&self) {
        let mut job = self.chores.job.lock();
        (job.is_done, job.problem) = (true, None);
    }

    async fn chore(self: &Arc<Self>, job: u64, effort: &Effort) -> Result<(), Failure> {
        // The ring is no older than the metadata, and so has all its keyspaces.
        let (metadata, ring) = (self.metadata(), self.ring.load_full());
        let standing = metadata.standing(self.local().host_id);
        if metadata.job() != job || ring.epoch != metadata.placed {
            return Err(Failure::Silent);
        } else if metadata.is_solitary() || matches!(standing, Standing::Gone | Standing::Left) {
            return Ok(());
        }
        match metadata.step() {
            Some(Step::Clear) if self.workers(&metadata).contains(&self.local().host_id) => {
                self.tidy(&metadata, &ring).await?;
                Ok(self.blocking(|node| node.with_no_write_under_way(|| node.renew_writer_id())).await?)
            }
            // A new keyspace may yet make it a worker, but has neither old data nor counters.
            Some(Step::Clear) => Ok(()),
            Some(Step::Copy) => {
                self.copy_ranges(&metadata, &ring, effort).await?;
                if standing == Standing::Leaving { self.hand_over().await } else { Ok(()) }
            }
            None => {
                self.tidy(&metadata, &ring).await?;
                if metadata.rounds.is_under_way() { self.do_round(&metadata, &ring, effort).await } else { Ok(()) }
            }
        }
    }

    /// Drops the ranges that other nodes have and this one does not. Each round does so again, for writes that came late.
    async fn tidy(self: &Arc<Self>, metadata: &Metadata, ring: &Arc<Ring>) -> Result<(), Failure> {
        if self.is_tidy(metadata) {
            return Ok(());
        }
        let _turn = self.chores.tidying.lock().await;
        self.outlast_old_rings().await;
        for keyspace in metadata.schema.keyspaces() {
            let stretches = ring.stretches(&keyspace.name).into_iter();
            let foreign = stretches.filter(|(_, replicas)| !replicas.has_me() && !replicas.peers.is_empty());
            let foreign: Arc<[_]> = foreign.map(|(range, _)| range).collect();
            let tables = keyspace.tables.values().flat_map(|table| [table.id, paxos::state_table(table.id)]);
            for table in Vec::from_iter(tables.filter(|&table| !foreign.is_empty() && self.store.has_data(table))) {
                // The work goes on if this job is given up. Its ring keeps the next from copying ranges back meanwhile.
                let (foreign, ring) = (foreign.clone(), ring.clone());
                self.blocking(move |node| (node.store.discard(table, &foreign), ring).0).await?;
            }
        }
        let job = metadata.job();
        self.blocking(move |node| node.record_tidied(job)).await?;
        self.chores.tidied.store(job, Relaxed);
        Ok(())
    }

    pub(crate) fn is_tidy(&self, metadata: &Metadata) -> bool {
        metadata.is_solitary() || self.chores.tidied.load(Relaxed) == metadata.job()
    }

    /// Does a part of the present job unless that has been done, even if it was before a restart.
    pub(crate) async fn once(
        self: &Arc<Self>,
        part: &(impl Serialize + Sync),
        work: impl Future<Output = Result<(), Failure>>,
    ) -> Result<(), Failure> {
        let part = mark(part);
        if self.chores.job.lock().marks.parts.contains(&part) {
            return Ok(());
        }
        work.await?;
        let due = {
            let job = &mut *self.chores.job.lock();
            job.marks.parts.insert(part);
            job.problem.take_if(|_| self.metadata.load().movement.is_some());
            job.unsaved.insert(part);
            (job.saved_at.elapsed() >= SAVE_PERIOD).then(|| {
                job.saved_at = Instant::now();
                Marks { job: job.marks.job, parts: std::mem::take(&mut job.unsaved) }
            })
        };
        let Some(marks) = due else { return Ok(()) };
        Ok(self.blocking(|node| node.record_marks(marks)).await?)
    }

    pub(crate) fn own_progress(&self) -> Progress {
        let (job, clock) = (self.chores.job.lock(), self.env().clock.micros());
        let tally = job.effort.tally.lock().clone();
        Progress { job: job.marks.job, is_done: job.is_done, tally, problem: job.problem.clone(), clock }
    }
}
