//! The statements of one connection that wait for a disk or take long, each rerun on a thread of its own.

use std::collections::VecDeque;
use std::task::{Context, Poll};

use env::{Charge, Pool};
use protocol::{Envelope, Header, Request, Scratch};
use query::Pace;
use tokio::task::JoinSet;

use crate::executor::{Executor, Progress};

/// How many threads one connection may occupy. It also bounds the pages computed for a client that has
/// stopped reading.
const MAX_RUNNING: usize = 16;

/// How many statements may wait for a thread. Each has a session, so they cost more than their bytes.
const MAX_WAITING: usize = 1024;

/// A spare executor is not kept if its request or answer was longer than this: its buffers have grown.
const MAX_SPARE_BYTES: usize = 64 << 10;

pub struct Workers {
    memory: Pool,
    waiting: VecDeque<Box<Job>>,
    running: JoinSet<Box<Job>>,
    /// Finished jobs, whose sessions and buffers are used again.
    #[expect(clippy::vec_box, reason = "a job is large, and keeps its box on the way to a thread and back")]
    spare: Vec<Box<Job>>,
    request_bytes: usize,
}

struct Job {
    executor: Executor,
    header: Header,
    body: Vec<u8>,
    answer: Vec<u8>,
    /// For the answer, until the connection has it.
    charge: Charge,
    /// Whether it was USE, which comes here only if its text is very long.
    set_keyspace: bool,
}

impl Workers {
    pub fn new(memory: Pool) -> Self {
        Self { memory, waiting: VecDeque::new(), running: JoinSet::new(), spare: Vec::new(), request_bytes: 0 }
    }

    /// Queues a statement, to run in the keyspace that `origin` has now.
    pub fn push(&mut self, envelope: Envelope<'_>, origin: &Executor) {
        let header = envelope.header;
        let mut job = self.spare.pop().unwrap_or_else(|| {
            let (executor, charge) = (origin.fork(), self.memory.charge());
            Box::new(Job { executor, header, body: Vec::new(), answer: Vec::new(), charge, set_keyspace: false })
        });
        job.executor.adopt_keyspace(origin);
        job.header = header;
        envelope.body.clone_into(&mut job.body);
        self.request_bytes += job.body.len();
        self.waiting.push_back(job);
    }

    /// Starts waiting statements, as far as there are threads for them. If it started any it returns true,
    /// and [`Self::poll`] must follow for the task to hear of their end.
    pub fn start(&mut self) -> bool {
        let before = self.running.len();
        let most = if self.memory.is_full() { 1 } else { MAX_RUNNING };
        while self.running.len() < most
            && let Some(mut job) = self.waiting.pop_front()
        {
            self.running.spawn_blocking(move || {
                job.run();
                job
            });
        }
        self.running.len() > before
    }

    /// Appends the answers that are ready. The task is woken when more are.
    pub fn poll(&mut self, cx: &mut Context<'_>, origin: &mut Executor, out: &mut Vec<u8>) {
        while let Poll::Ready(Some(finished)) = self.running.poll_join_next(cx) {
            let mut job = finished.expect("a job is never cancelled while its connection lives");
            out.extend_from_slice(&job.answer);
            self.request_bytes -= job.body.len();
            if job.set_keyspace {
                origin.adopt_keyspace(&job.executor);
            }
            if job.body.len().max(job.answer.len()) <= MAX_SPARE_BYTES {
                job.answer.clear();
                job.charge.resize(0);
                self.spare.push(job);
            }
        }
    }

    pub fn is_idle(&self) -> bool {
        self.waiting.is_empty() && self.running.is_empty()
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.waiting.len() >= MAX_WAITING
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
        self.waiting.shrink_to_fit();
    }
}

impl Job {
    fn run(&mut self) {
        let envelope = Envelope { header: self.header, body: &self.body };
        let mut scratch = Scratch::default();
        let Ok(Request::Run(statement)) = Request::decode(envelope, &mut scratch) else {
            unreachable!("these bytes were decoded as a statement before");
        };
        let progress = self.executor.run(envelope, &statement, Pace::Blocking, &mut self.answer);
        assert_ne!(progress, Progress::WouldBlock, "a worker may block");
        self.set_keyspace = progress == Progress::SetKeyspace;
        self.executor.wait_for_held(&mut self.answer);
        self.charge.resize(self.answer.capacity());
    }
}
