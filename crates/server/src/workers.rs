//! The statements of one connection that could not be answered at once.
//!
//! Those that wait for other nodes are rerun as futures of the connection's task. Those that wait for a disk or take long
//! get a thread of their own.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use env::{Charge, Pool};
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use protocol::{Envelope, Header, Request, Scratch, Statement};
use query::Pace;
use query::monitor::{Recording, note};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::task::{JoinSet, spawn_blocking};

use crate::executor::{Executor, Progress, traced};

/// Each kind of work has threads of its own, so that scans never keep a read by key waiting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// It waits for a disk or a lock.
    Short,
    Long,
    /// It waits for other nodes, and needs no thread.
    Ring,
}

/// How many threads each lane has in all. They start on demand and end when idle.
const THREADS: [usize; 2] = [96, 32];
pub const MAX_THREADS: usize = THREADS[0] + THREADS[1];

/// How many of them one connection may occupy. It also bounds the pages computed for a client that has
/// stopped reading.
const MAX_RUNNING: [usize; 2] = [16, 8];

/// The same for statements on the ring. One more may run for each small answer, and a large one starts that afresh.
const ON_THE_RING: RangeInclusive<usize> = 16..=256;

/// How many statements may wait for their turn. Each has a session, so they cost more than their bytes.
const MAX_WAITING: usize = 1024;

/// A spare executor is not kept if its request or answer was longer than this: its buffers have grown.
const MAX_SPARE_BYTES: usize = 64 << 10;

/// The right to a thread, by lane, shared by all connections.
#[derive(Clone)]
pub struct Threads([Arc<Semaphore>; 2]);

impl Default for Threads {
    fn default() -> Self {
        Self(THREADS.map(|count| Arc::new(Semaphore::new(count))))
    }
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Box<Job>>,
    running: JoinSet<(Box<Job>, Progress)>,
}

pub struct Workers {
    threads: Threads,
    memory: Pool,
    lanes: [Queue; 2],
    for_the_ring: VecDeque<Box<Job>>,
    on_the_ring: FuturesUnordered<BoxFuture<'static, (Box<Job>, Progress)>>,
    most_on_the_ring: usize,
    /// Finished jobs, whose sessions and buffers are used again.
    #[expect(clippy::vec_box, reason = "a job is large, and keeps its box on the way to a thread and back")]
    spare: Vec<Box<Job>>,
    request_bytes: usize,
}

struct Job {
    executor: Executor,
    header: Header,
    body: Vec<u8>,
    arrived: Duration,
    /// Set if it is traced.
    recording: Option<Arc<Recording>>,
    answer: Vec<u8>,
    /// For its mutations, and then for the answer until the connection has it.
    charge: Charge,
}

impl Workers {
    pub fn new(threads: Threads, memory: Pool) -> Self {
        Self {
            threads,
            memory,
            lanes: Default::default(),
            for_the_ring: VecDeque::new(),
            on_the_ring: FuturesUnordered::new(),
            most_on_the_ring: *ON_THE_RING.start(),
            spare: Vec::new(),
            request_bytes: 0,
        }
    }

    /// Queues a statement, to run in the keyspace that `origin` has now.
    pub fn push(&mut self, lane: Lane, envelope: Envelope<'_>, origin: &Executor) {
        let (header, arrived) = (envelope.header, origin.env().clock.uptime());
        let mut job = self.spare.pop().unwrap_or_else(|| {
            let (executor, charge) = (origin.fork(), self.memory.charge());
            Box::new(Job { executor, header, body: Vec::new(), arrived, recording: None, answer: Vec::new(), charge })
        });
        job.executor.adopt_keyspace(origin);
        (job.header, job.arrived) = (header, arrived);
        job.recording = header.asks_for_tracing().then(|| Recording::start(&origin.env().clock));
        envelope.body.clone_into(&mut job.body);
        self.request_bytes += job.body.len();
        self.queue(lane, job);
    }

    fn queue(&mut self, lane: Lane, job: Box<Job>) {
        self.lanes.get_mut(lane as usize).map_or(&mut self.for_the_ring, |queue| &mut queue.waiting).push_back(job);
    }

    /// Starts waiting statements, as far as there are threads for them. If it started any it returns true,
    /// and [`Self::poll`] must follow for the task to hear of their end.
    pub fn start(&mut self) -> bool {
        let mut started = false;
        for (lane, Queue { waiting, running }) in self.lanes.iter_mut().enumerate() {
            while running.len() < if self.memory.is_full() { 1 } else { MAX_RUNNING[lane] }
                && let Some(job) = waiting.pop_front()
            {
                running.spawn(job.on_a_thread(lane, self.threads.0[lane].clone()));
                started = true;
            }
        }
        while !self.for_the_ring.is_empty()
            && self.on_the_ring.len() < if self.memory.is_full() { 1 } else { self.most_on_the_ring }
            && let Some(mut job) = self.for_the_ring.pop_front()
        {
            self.on_the_ring.push(Box::pin(async move {
                let progress = job.run(Pace::Awaiting).await;
                (job, progress)
            }));
            started = true;
        }
        started
    }

    /// Appends the answers that are ready. The task is woken when more are.
    pub fn poll(&mut self, cx: &mut Context<'_>, origin: &mut Executor, out: &mut Vec<u8>) {
        while let Some((mut job, progress)) = self.next_finished(cx) {
            match progress {
                Progress::Deferred(lane) => {
                    self.queue(lane, job);
                    continue;
                }
                // USE comes here only if its text is very long.
                Progress::SetKeyspace => origin.adopt_keyspace(&job.executor),
                Progress::Taken => {}
            }
            out.extend_from_slice(&job.answer);
            self.request_bytes -= job.body.len();
            if job.is_small() {
                job.answer.clear();
                job.charge.resize(0);
                self.spare.push(job);
                self.most_on_the_ring = (self.most_on_the_ring + 1).min(*ON_THE_RING.end());
            } else {
                self.most_on_the_ring = *ON_THE_RING.start();
            }
        }
    }

    fn next_finished(&mut self, cx: &mut Context<'_>) -> Option<(Box<Job>, Progress)> {
        if !self.on_the_ring.is_empty()
            && let Poll::Ready(finished) = self.on_the_ring.poll_next_unpin(cx)
        {
            return finished;
        }
        self.lanes.iter_mut().find_map(|lane| match lane.running.poll_join_next(cx) {
            Poll::Ready(finished) => Some(finished?.expect("a job is never cancelled while its connection lives")),
            Poll::Pending => None,
        })
    }

    pub fn is_idle(&self) -> bool {
        self.for_the_ring.is_empty()
            && self.on_the_ring.is_empty()
            && self.lanes.iter().all(|lane| lane.waiting.is_empty() && lane.running.is_empty())
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.for_the_ring.len() >= MAX_WAITING || self.lanes.iter().any(|lane| lane.waiting.len() >= MAX_WAITING)
    }

    /// The size of the statements that are not yet answered.
    #[inline]
    pub fn request_bytes(&self) -> usize {
        self.request_bytes
    }

    pub fn has_spares(&self) -> bool {
        !self.spare.is_empty()
    }

    pub fn trim(&mut self) {
        self.spare = Vec::new();
        self.for_the_ring.shrink_to_fit();
        self.lanes.iter_mut().for_each(|lane| lane.waiting.shrink_to_fit());
    }
}

impl Job {
    fn is_small(&self) -> bool {
        self.body.capacity().max(self.answer.capacity()) <= MAX_SPARE_BYTES
    }

    async fn on_a_thread(mut self: Box<Self>, lane: usize, threads: Arc<Semaphore>) -> (Box<Self>, Progress) {
        let waiting = self.executor.monitor().threads[lane].waiting.enter();
        let permit = (threads.acquire_owned().await, self.executor.monitor().threads[lane].running.enter());
        drop(waiting);
        let run = move || {
            let progress = Handle::current().block_on(self.run(Pace::Blocking));
            if !self.is_small() {
                (self.executor.env().memory.release)();
            }
            drop(permit);
            (self, progress)
        };
        spawn_blocking(run).await.expect("a thread runs its job to the end")
    }

    async fn run(&mut self, pace: Pace) -> Progress {
        match self.recording.clone() {
            None => self.answer(pace).await,
            Some(recording) => Box::pin(recording.during(self.answer_traced(pace, &recording))).await,
        }
    }

    async fn answer_traced(&mut self, pace: Pace, recording: &Recording) -> Progress {
        let progress = self.answer(pace).await;
        match progress {
            Progress::Deferred(Lane::Short) => {
                note(|| "Must wait for a disk or a lock: starting again on a thread".into())
            }
            Progress::Deferred(_) => note(|| "May take long: starting again on a thread".into()),
            _ => {
                let mut scratch = Scratch::default();
                let statement = decode(Envelope { header: self.header, body: &self.body }, &mut scratch);
                self.executor.keep_trace(recording, traced(&statement), &mut self.answer, 0);
            }
        }
        progress
    }

    async fn answer(&mut self, pace: Pace) -> Progress {
        let envelope = Envelope { header: self.header, body: &self.body };
        let mut scratch = Scratch::default();
        let statement = decode(envelope, &mut scratch);
        let progress = self.executor.run(envelope, &statement, (pace, Some(self.arrived)), &mut self.answer).await;
        if self.executor.held() > 0 {
            self.charge.resize(self.executor.held_bytes());
            poll_fn(|cx| self.executor.poll_held(cx, &mut self.answer)).await;
        }
        self.charge.resize(self.answer.capacity());
        progress
    }
}

fn decode<'a: 's, 's>(envelope: Envelope<'a>, scratch: &'s mut Scratch<'a>) -> Statement<'s> {
    match Request::decode(envelope, scratch) {
        Ok(Request::Run(statement)) => statement,
        _ => unreachable!("these bytes were decoded as a statement before"),
    }
}
