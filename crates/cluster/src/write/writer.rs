//! The writes of one connection.
//!
//! Plain writes gather here while the connection works through what it has received, and then go together to the log or
//! to each set of replicas. Every write has a tag, which comes back once, when the write has met its consistency level
//! or has failed.

use std::collections::VecDeque;
use std::net::IpAddr;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::future::{BoxFuture, join_all};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use model::error::WriteKind;
use model::mutation::{Mutation, Mutations};
use model::read::{Interrupt, Pace, Partitions, ReadCommand};
use model::schema::{Keyspace, Replication, Table, TableId};
use model::{Consistency, CqlResult, invalid};
use storage::{Commit, ReadError, StorageError};

use super::shards::only_adds;
use super::spread::{Parts, Spread};
use crate::failure::Shortfall;
use crate::read::Fetch;
use crate::ring::{Replicas, Ring};
use crate::{Coordinator, Proposer, failure};

/// A buffer larger than this is not kept for reuse.
const KEPT_BUFFER: usize = 128 << 10;
/// All the counters of a lane stay locked while each is read, perhaps from the disk.
const ADDS_IN_A_LANE: usize = 16;

pub struct Writer {
    coordinator: Arc<Coordinator>,
    /// Encoded mutations for this node alone that the log does not have yet, and how many writes they are.
    gathered: Vec<u8>,
    gathered_writes: usize,
    /// The ring by which the first of them was routed.
    gathered_by: Option<Arc<Ring>>,
    /// Every such write that is unreported, oldest first. The gathered ones are last.
    writes: VecDeque<Write>,
    /// What the others wait for.
    waits: VecDeque<Wait>,
    /// Writes that involve other nodes or threads: those still to be sent, and those under way.
    lanes: Vec<Lane>,
    sent: FuturesUnordered<BoxFuture<'static, Sent>>,
    /// The size of all but `gathered`.
    pending_bytes: usize,
}

#[derive(Clone, Copy)]
struct Write {
    tag: u64,
    level: Consistency,
    kind: WriteKind,
}

impl Write {
    #[inline]
    fn outcome(self, stored: Result<(), &StorageError>, address: IpAddr) -> CqlResult<()> {
        stored.map_err(|error| failure::of_write(error, address, self.level, self.kind))
    }
}

struct Wait {
    /// `None` if there is nothing to wait for.
    commit: Result<Option<Commit>, StorageError>,
    writes: usize,
    bytes: usize,
}

/// Writes with the same replicas and level. They are of one table, since all fail if that has just been dropped.
struct Lane {
    table: TableId,
    replicas: Arc<Replicas>,
    level: Consistency,
    /// Whether the mutations are increments of counters.
    adds: bool,
    mutations: Vec<u8>,
    writes: Vec<Write>,
}

/// The outcome of some writes, by their tags, and their size.
type Sent = (Vec<(u64, CqlResult<()>)>, usize);

/// A write that depends on what is read of one partition.
#[derive(Clone, Copy)]
pub struct Conditional<'a> {
    pub keyspace: &'a Keyspace,
    pub table: &'a Table,
    pub read: &'a ReadCommand<'a>,
    pub serial: Consistency,
    pub commit: Consistency,
}

impl Writer {
    pub fn new(coordinator: Arc<Coordinator>) -> Self {
        let (gathered, gathered_writes, gathered_by, writes, waits, lanes, sent, pending_bytes) = Default::default();
        Self { coordinator, gathered, gathered_writes, gathered_by, writes, waits, lanes, sent, pending_bytes }
    }

    /// Whether every tag has been reported.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.writes.is_empty() && self.lanes.is_empty() && self.sent.is_empty()
    }

    /// The size of the unreported writes.
    #[inline]
    pub fn pending_bytes(&self) -> usize {
        self.pending_bytes + self.gathered.len()
    }

    /// Writes `mutations`, the first of which is in `keyspace`. Each replica keeps all of its part or none. If the `kind`
    /// is a logged batch, all parts get written if any does.
    #[inline]
    pub fn write(
        &mut self,
        keyspace: &Keyspace,
        mutations: &Mutations,
        level: Consistency,
        kind: WriteKind,
        tag: u64,
    ) -> CqlResult<()> {
        if level.is_serial() {
            return Err(invalid!("You must use conditional updates for serializable writes"));
        }
        let Some(Mutation { table, key, .. }) = mutations.only() else {
            return self.write_several(mutations, Write { tag, level, kind });
        };
        let (write, ring) = (Write { tag, level, kind: kind.on_one_key() }, self.coordinator.ring.load());
        let replicas = ring.replicas(&keyspace.name, key);
        self.coordinator.check_write(replicas, level)?;
        if replicas.is_only_me() {
            self.gather(&ring, mutations, write);
            return Ok(());
        }
        self.join_lane(table, replicas, mutations, write);
        Ok(())
    }

    fn join_lane(&mut self, table: TableId, replicas: &Arc<Replicas>, mutations: &Mutations, write: Write) {
        let (level, adds) = (write.level, write.kind == WriteKind::Counter);
        let at = self.lanes.iter().rposition(|lane| {
            Arc::ptr_eq(&lane.replicas, replicas) && (lane.table, lane.level, lane.adds) == (table, level, adds)
        });
        let lane = match at.filter(|&at| !adds || self.lanes[at].writes.len() < ADDS_IN_A_LANE) {
            Some(at) => &mut self.lanes[at],
            None => self.lanes.push_mut(Lane {
                table,
                replicas: replicas.clone(),
                level,
                adds,
                mutations: Vec::new(),
                writes: Vec::new(),
            }),
        };
        mutations.put(&mut lane.mutations);
        lane.writes.push(write);
        self.pending_bytes += mutations.len();
    }

    #[inline]
    fn gather(&mut self, ring: &Arc<Ring>, mutations: &Mutations, write: Write) {
        if self.gathered_by.is_none() {
            self.gathered_by = Some(ring.clone());
        }
        mutations.put(&mut self.gathered);
        self.gathered_writes += 1;
        self.writes.push_back(write);
    }

    /// The mutations by their replicas, or `None` if all are this node's alone. Fails if too few are up.
    fn route(&self, mutations: &Mutations, level: Consistency) -> CqlResult<Option<Parts>> {
        let parts = self.coordinator.split(mutations.iter());
        parts.iter().try_for_each(|(replicas, _)| self.coordinator.check_write(replicas, level))?;
        Ok(Some(parts).filter(|parts| !parts.iter().all(|(replicas, _)| replicas.is_only_me())))
    }

    fn write_several(&mut self, mutations: &Mutations, write: Write) -> CqlResult<()> {
        let ring = self.coordinator.ring.load();
        let Some(parts) = self.route(mutations, write.level)? else {
            self.gather(&ring, mutations, write);
            return Ok(());
        };
        let (node, level) = (self.coordinator.clone(), write.level);
        let spans_keys =
            mutations.iter().map(|it| it.key).zip(mutations.iter().skip(1)).any(|(key, next)| key != next.key);
        let write =
            if parts.len() > 1 || spans_keys { write } else { Write { kind: write.kind.on_one_key(), ..write } };
        if write.kind == WriteKind::Batch {
            let keepers = node.batch_keepers(level)?;
            self.send(write, mutations.len(), node.write_logged(parts, keepers, level));
        } else {
            let spreads = parts.into_iter().map(|(replicas, part)| Spread::start(&node, &replicas, part).reach(level));
            self.send(write, mutations.len(), all(spreads.collect(), write));
        }
        Ok(())
    }

    fn send(&mut self, write: Write, bytes: usize, work: impl Future<Output = CqlResult<()>> + Send + 'static) {
        self.pending_bytes += bytes;
        self.sent.push(work.map(move |outcome| (vec![(write.tag, outcome)], bytes)).boxed());
    }

    /// Updates counters. A live cell of `deltas` is a whole column holding a bigint to add; deletions may be mixed in.
    pub fn add(&mut self, deltas: &Mutations, level: Consistency, pace: Pace, tag: u64) -> Result<(), Interrupt> {
        let (write, node) = (Write { tag, level, kind: WriteKind::Counter }, self.coordinator.clone());
        let _ring = node.ring.load();
        let parts = node.split(deltas.iter());
        parts.iter().try_for_each(|(replicas, _)| node.check_write(replicas, level))?;
        if !parts.iter().all(|(replicas, _)| replicas.is_only_me()) {
            // Increments that share a lane are summed, so a deletion ends the lanes and follows them.
            if let Some(only) = deltas.only().filter(only_adds) {
                self.join_lane(only.table, &parts[0].0, deltas, write);
                return Ok(());
            }
            self.send_lanes();
            let adds = parts.into_iter().map(|(replicas, part)| node.clone().add(replicas, part, level));
            self.send(write, deltas.len(), all(adds.collect(), write));
            return Ok(());
        }
        let own = parts.into_iter().map(|(_, part)| part).reduce(|all, part| [all, part].concat()).unwrap_or_default();
        let commit = match node.add_here(&own, pace) {
            Err(ReadError::Interrupted(interrupt)) => return Err(interrupt),
            Err(ReadError::Storage(error)) => Err(error),
            Ok((_, commit)) => Ok(Some(commit)),
        };
        self.wait_for(commit, write, deltas.len());
        Ok(())
    }

    /// Shows `proposer` the rows that are read, and writes what it then proposes, with no other conditional write in
    /// between. The tag is reported when both what it saw and what it wrote are durable.
    pub async fn compare_and_set(
        &mut self,
        conditional: Conditional<'_>,
        pace: Pace,
        tag: u64,
        proposer: &mut impl Proposer,
    ) -> Result<(), Interrupt> {
        let Conditional { keyspace, table, read, serial, commit } = conditional;
        check_conditional(keyspace, serial, commit)?;
        let Partitions::One(key) = read.partitions else { unreachable!("a write depends on one partition") };
        let (node, write) = (self.coordinator.clone(), Write { tag, level: serial, kind: WriteKind::Cas });
        let (replicas, is_alone) = {
            let ring = node.ring.load();
            let replicas = ring.replicas(&keyspace.name, key);
            [serial, commit].into_iter().try_for_each(|level| node.check_write(replicas, level))?;
            (&replicas.clone(), ring.is_alone())
        };
        if is_alone && let Some((commit, bytes)) = node.decide_alone(read, key, serial, pace, proposer)? {
            self.wait_for(commit, write, bytes);
        } else if pace == Pace::Inline {
            return Err(Interrupt::WouldWait);
        } else {
            Box::pin(node.decide(Fetch { node: &node, table, replicas, level: serial }, read, commit, proposer))
                .await?;
            self.wait_for(Ok(None), write, 0);
        }
        Ok(())
    }

    fn wait_for(&mut self, commit: Result<Option<Commit>, StorageError>, write: Write, bytes: usize) {
        self.submit();
        self.writes.push_back(write);
        self.waits.push_back(Wait { commit, writes: 1, bytes });
        self.pending_bytes += bytes;
    }

    /// Hands the gathered writes to the log.
    fn submit(&mut self) {
        let Some(ring) = self.gathered_by.take() else { return };
        let (writes, bytes) = (std::mem::take(&mut self.gathered_writes), self.gathered.len());
        match self.coordinator.log(&self.gathered, Pace::Awaiting) {
            Ok(logged) if logged.is_local() => {
                self.waits.push_back(Wait { commit: Ok(Some(logged.commit)), writes, bytes });
            }
            Ok(logged) => self.wait_apart(writes, logged.done()),
            Err(ReadError::Storage(error)) => self.waits.push_back(Wait { commit: Err(error), writes, bytes }),
            Err(ReadError::Interrupted(_)) => {
                let (node, gathered) = (self.coordinator.clone(), self.gathered.clone());
                self.wait_apart(writes, async move {
                    let logged = node.log_on_worker(gathered).await;
                    drop(ring);
                    logged?.done().await
                });
            }
        }
        self.pending_bytes += bytes;
        self.gathered.clear();
        self.gathered.shrink_to(KEPT_BUFFER);
    }

    /// For the gathered writes, if their view updates need more than a sync. Later writes need not wait for that.
    fn wait_apart(&mut self, count: usize, work: impl Future<Output = Result<(), StorageError>> + Send + 'static) {
        let (writes, bytes) = (self.writes.split_off(self.writes.len() - count), self.gathered.len());
        let address = self.coordinator.local().address.ip();
        let outcomes = work.map(move |outcome| {
            (writes.iter().map(|write| (write.tag, write.outcome(outcome.as_ref().copied(), address))).collect(), bytes)
        });
        self.sent.push(outcomes.boxed());
    }

    #[inline]
    fn send_lanes(&mut self) {
        for Lane { replicas, level, adds, mutations, writes, .. } in self.lanes.drain(..) {
            let bytes = mutations.len();
            let reached = match adds {
                true => self.coordinator.clone().add(replicas, mutations, level).boxed(),
                false => Spread::start(&self.coordinator, &replicas, mutations).reach(level).boxed(),
            };
            let reached = reached.map(move |reached| {
                let outcome = |write: &Write| reached.as_ref().copied().map_err(|it| it.of_write(level, write.kind));
                (writes.iter().map(|write| (write.tag, outcome(write))).collect(), bytes)
            });
            self.sent.push(reached.boxed());
        }
    }

    /// Sends new writes on their way and reports those that are over. The task is woken when the next is. Ready once
    /// there is none left.
    pub fn poll_done(&mut self, cx: &mut Context, mut report: impl FnMut(u64, CqlResult<()>)) -> Poll<()> {
        self.submit();
        self.send_lanes();
        while !self.sent.is_empty()
            && let Poll::Ready(Some((outcomes, bytes))) = self.sent.poll_next_unpin(cx)
        {
            self.pending_bytes -= bytes;
            outcomes.into_iter().for_each(|(tag, outcome)| report(tag, outcome));
        }
        while let Some(wait) = self.waits.front() {
            let outcome = match &wait.commit {
                Ok(Some(commit)) => std::task::ready!(commit.poll(cx.waker())).as_ref().copied(),
                Ok(None) => Ok(()),
                Err(error) => Err(error),
            };
            let address = self.coordinator.local().address.ip();
            self.writes.drain(..wait.writes).for_each(|write| report(write.tag, write.outcome(outcome, address)));
            self.pending_bytes -= wait.bytes;
            self.waits.pop_front();
        }
        if self.is_idle() { Poll::Ready(()) } else { Poll::Pending }
    }
}

/// What has been sent is seen through even if the client has gone, so that every replica gets it or a hint.
impl Drop for Writer {
    fn drop(&mut self) {
        if !self.sent.is_empty()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(std::mem::take(&mut self.sent).count());
        }
    }
}

async fn all(parts: Vec<impl Future<Output = Result<(), Shortfall>>>, write: Write) -> CqlResult<()> {
    let outcome: Result<(), _> = join_all(parts).await.into_iter().collect();
    outcome.map_err(|shortfall| shortfall.of_write(write.level, write.kind))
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
