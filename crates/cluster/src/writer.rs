//! The writes of one connection.
//!
//! Plain writes gather here while the connection works through what it has received, and go to the log together.
//! Every write has a tag, which comes back once, when the write is durable and visible or has failed.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::{Context, Poll};

use model::error::WriteKind;
use model::mutation::Mutations;
use model::read::{Interrupt, Pace, Partitions, ReadCommand, RowSink, Slices};
use model::schema::{Keyspace, Replication};
use model::{Consistency, CqlResult, invalid};
use smallvec::SmallVec;
use storage::{Commit, StorageError};

use crate::key_locks::Locked;
use crate::{Coordinator, counter, failure};

/// A buffer larger than this is not kept for reuse.
const KEPT_BUFFER: usize = 128 << 10;

/// Sees the current rows of a conditional write, and then decides.
pub trait Proposer: RowSink {
    /// What to write at `timestamp`, all of it in the partition that was read; or `None` if a condition fails.
    fn propose(&mut self, timestamp: i64) -> CqlResult<Option<&Mutations>>;
}

pub struct Writer {
    coordinator: Arc<Coordinator>,
    /// Encoded mutations that the log does not have yet, and how many writes they are.
    gathered: Vec<u8>,
    gathered_writes: usize,
    /// Every unreported write, oldest first. The gathered ones are last.
    writes: VecDeque<Write>,
    /// What the others wait for.
    waits: VecDeque<Wait>,
    pending_bytes: usize,
}

struct Write {
    tag: u64,
    consistency: Consistency,
    kind: WriteKind,
}

struct Wait {
    /// `None` if there is nothing to wait for.
    commit: Result<Option<Commit>, StorageError>,
    writes: usize,
    bytes: usize,
}

/// The commits whose writes a read saw before they were durable.
type BuiltOn = SmallVec<Commit, 2>;

impl Writer {
    pub fn new(coordinator: Arc<Coordinator>) -> Self {
        let (writes, waits) = Default::default();
        Self { coordinator, gathered: Vec::new(), gathered_writes: 0, writes, waits, pending_bytes: 0 }
    }

    /// Whether every tag has been reported.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.writes.is_empty()
    }

    /// The size of the unreported writes.
    #[inline]
    pub fn pending_bytes(&self) -> usize {
        self.pending_bytes + self.gathered.len()
    }

    /// Writes `mutations`. A crash keeps all of them or none.
    #[inline]
    pub fn write(
        &mut self,
        keyspace: &Keyspace,
        mutations: &Mutations,
        consistency: Consistency,
        tag: u64,
    ) -> CqlResult<()> {
        self.coordinator.check_write(keyspace, consistency)?;
        mutations.put(&mut self.gathered);
        self.gathered_writes += 1;
        self.writes.push_back(Write { tag, consistency, kind: WriteKind::Simple });
        Ok(())
    }

    /// Updates counters. A live cell of `deltas` is a whole column holding a bigint to add; deletions may be mixed in.
    pub fn add(
        &mut self,
        keyspace: &Keyspace,
        deltas: &Mutations,
        consistency: Consistency,
        now: u32,
        pace: Pace,
        tag: u64,
    ) -> Result<(), Interrupt> {
        let coordinator = self.coordinator.clone();
        coordinator.check_write(keyspace, consistency)?;
        let (mut shards, mut built_on, slices) = (Mutations::default(), BuiltOn::new(), &mut Slices::default());
        let partitions = counter::split(deltas, coordinator.local().host_id.as_bytes(), &mut shards);
        let locked = coordinator.key_locks.lock(deltas.iter().map(|mutation| mutation.key), pace)?;
        for ((table, key), mut increments) in partitions {
            let command = increments.command(table, key, now, slices);
            self.read_locked(&locked, &command, consistency, pace, &mut increments, &mut built_on)?;
            shards.partition(table, key);
            increments.write(&mut shards);
        }
        self.write_locked(locked, Some(&shards), built_on, Write { tag, consistency, kind: WriteKind::Counter });
        Ok(())
    }

    /// Shows `proposer` the rows that `read` finds in one partition, and writes what it then proposes, with no
    /// other conditional write in between. Its tag is reported when both what it saw and what it wrote are durable.
    #[expect(clippy::too_many_arguments, reason = "a request's parameters")]
    pub fn compare_and_set(
        &mut self,
        keyspace: &Keyspace,
        read: &ReadCommand,
        serial: Consistency,
        commit: Consistency,
        pace: Pace,
        tag: u64,
        proposer: &mut impl Proposer,
    ) -> Result<(), Interrupt> {
        check_conditional(keyspace, serial, commit)?;
        let coordinator = self.coordinator.clone();
        coordinator.check_available(keyspace, serial)?;
        coordinator.check_available(keyspace, commit)?;
        let locked = coordinator.key_locks.lock([key_of(read)].into_iter(), pace)?;
        let mut built_on = BuiltOn::new();
        self.read_locked(&locked, read, serial, pace, proposer, &mut built_on)?;
        let proposal = proposer.propose(coordinator.next_timestamp())?;
        self.write_locked(locked, proposal, built_on, Write { tag, consistency: serial, kind: WriteKind::Cas });
        Ok(())
    }

    fn read_locked(
        &self,
        locked: &Locked,
        command: &ReadCommand,
        consistency: Consistency,
        pace: Pace,
        sink: &mut impl RowSink,
        built_on: &mut BuiltOn,
    ) -> Result<(), Interrupt> {
        let mut overlays = SmallVec::<_, 2>::new();
        for (commit, overlay) in locked.pending(command.table, key_of(command)) {
            built_on.push(commit.clone());
            overlays.push(overlay.clone());
        }
        self.coordinator.read_local(command, &overlays, consistency, pace, sink).map(drop)
    }

    fn write_locked(&mut self, mut locked: Locked, mutations: Option<&Mutations>, mut built_on: BuiltOn, write: Write) {
        let Some(mutations) = mutations else {
            self.submit(&[]);
            self.writes.push_back(write);
            // A commit that fails takes the next with it, so the last one speaks for all.
            return self.waits.push_back(Wait { commit: Ok(built_on.pop()), writes: 1, bytes: 0 });
        };
        mutations.put(&mut self.gathered);
        self.gathered_writes += 1;
        self.writes.push_back(write);
        if let Some(commit) = self.submit(&built_on) {
            mutations.iter().for_each(|mutation| locked.remember(commit, &mutation));
        }
    }

    /// Hands the gathered writes to the log, and gives their commit if it took them.
    fn submit(&mut self, built_on: &[Commit]) -> Option<&Commit> {
        if self.gathered_writes == 0 {
            return None;
        }
        let commit = self.coordinator.store.write(&self.gathered, built_on).map(Some);
        let (writes, bytes) = (std::mem::take(&mut self.gathered_writes), self.gathered.len());
        self.pending_bytes += bytes;
        self.gathered.clear();
        self.gathered.shrink_to(KEPT_BUFFER);
        self.waits.push_back(Wait { commit, writes, bytes });
        self.waits.back()?.commit.as_ref().ok()?.as_ref()
    }

    /// Hands new writes to the log and reports those that are over. Ready if it reported any. The task is woken
    /// when the next is over.
    pub fn poll_done(&mut self, cx: &mut Context, report: impl FnMut(u64, CqlResult<()>)) -> Poll<()> {
        let before = self.writes.len();
        self.report(|commit| commit.poll(cx.waker()).map(Clone::clone), report);
        if self.writes.len() < before { Poll::Ready(()) } else { Poll::Pending }
    }

    /// Blocks until every write has been reported.
    pub fn wait(&mut self, report: impl FnMut(u64, CqlResult<()>)) {
        let coordinator = self.coordinator.clone();
        self.report(|commit| Poll::Ready(coordinator.store.wait(commit)), report);
    }

    fn report(
        &mut self,
        mut outcome_of: impl FnMut(&Commit) -> Poll<Result<(), StorageError>>,
        mut report: impl FnMut(u64, CqlResult<()>),
    ) {
        self.submit(&[]);
        while let Some(wait) = self.waits.front() {
            let outcome = match &wait.commit {
                Ok(Some(commit)) => outcome_of(commit),
                Ok(None) => Poll::Ready(Ok(())),
                Err(error) => Poll::Ready(Err(error.clone())),
            };
            let Poll::Ready(outcome) = outcome else { return };
            let address = self.coordinator.local().address.ip();
            for Write { tag, consistency, kind } in self.writes.drain(..wait.writes) {
                report(
                    tag,
                    outcome.as_ref().copied().map_err(|error| failure::of_write(error, address, consistency, kind)),
                );
            }
            self.pending_bytes -= wait.bytes;
            self.waits.pop_front();
        }
    }
}

fn key_of<'a>(command: &ReadCommand<'a>) -> &'a [u8] {
    match command.partitions {
        Partitions::One(key) => key,
        Partitions::Range { .. } => unreachable!("a write depends on one partition"),
    }
}

fn check_conditional(keyspace: &Keyspace, serial: Consistency, commit: Consistency) -> CqlResult<()> {
    if !serial.is_serial() {
        return Err(invalid!("Invalid consistency for conditional update. Must be one of SERIAL or LOCAL_SERIAL"));
    }
    if commit.is_serial() {
        return Err(invalid!(
            "{commit} is not supported as conditional update commit consistency. Use ANY if you mean \"make sure it is \
             accepted but I don't care how many replicas commit it for non-SERIAL reads\""
        ));
    }
    if commit == Consistency::EachQuorum && !matches!(keyspace.replication, Replication::NetworkTopology { .. }) {
        let class = &keyspace.replication.to_options()["class"];
        return Err(invalid!("consistency level {commit} not compatible with replication strategy ({class})"));
    }
    Ok(())
}
