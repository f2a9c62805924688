//! Sends mutations to one set of replicas, and sees to it that each gets them or a hint.

use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use env::Charge;
use futures_util::future::{BoxFuture, join_all};
use model::mutation::{Mutation, Mutations, mutations};
use model::{Consistency, CqlResult};
use smallvec::SmallVec;
use tokio::time::{Instant, sleep};

use crate::Coordinator;
use crate::failure::Shortfall;
use crate::metadata::Standing;
use crate::net::{Call, Reply, Round};
use crate::ring::{Peer, Replicas};

pub struct Spread {
    node: Arc<Coordinator>,
    replicas: Arc<Replicas>,
    call: Call,
    round: Round,
    deadline: Instant,
    written: Vec<Arc<Peer>>,
    /// What replicas have answered that deletes some of a counter's shards.
    pub covering: Vec<u8>,
    /// Those that have taken its place, because the ring has changed under it.
    successors: Option<Vec<Spread>>,
    _held: (Charge, Arc<()>),
}

impl Spread {
    pub fn start(node: &Arc<Coordinator>, replicas: &Arc<Replicas>, mutations: Vec<u8>) -> Self {
        Self::of(node, replicas, Call::Write(mutations.into()), Vec::new())
    }

    /// For shards that this node has written.
    pub fn of_shards(node: &Arc<Coordinator>, replicas: &Arc<Replicas>, shards: Vec<u8>) -> Self {
        Self::of(node, replicas, Call::Shards(shards.into()), vec![node.me()])
    }

    fn of(node: &Arc<Coordinator>, replicas: &Arc<Replicas>, call: Call, written: Vec<Arc<Peer>>) -> Self {
        let (mut round, mut charge) = (Round::default(), node.env().memory.requests.charge());
        replicas.up().filter(|peer| !peer.is_me || written.is_empty()).for_each(|peer| round.send(node, peer, &call));
        charge.resize(call.weight());
        let _held = (charge, node.spreads.0.load_full());
        let timeout = if let Call::Shards(_) = call { node.timeouts.counter_write } else { node.timeouts.write };
        let (node, replicas, deadline) = (node.clone(), replicas.clone(), Instant::now() + timeout);
        Self { node, replicas, call, round, deadline, written, covering: Vec::new(), successors: None, _held }
    }

    /// Waits for as many replicas as `level` asks for, and leaves the rest to a task.
    pub async fn reach(mut self, level: Consistency) -> Result<(), Shortfall> {
        match self.until(level).await {
            Err(shortfall) if level == Consistency::Any => {
                (self.finish().await.copies > 0).then_some(()).ok_or(shortfall)
            }
            reached => {
                self.detach();
                reached
            }
        }
    }

    pub async fn until(&mut self, level: Consistency) -> Result<(), Shortfall> {
        let reached = self.until_met(level).await;
        if self.node.is_current(&self.replicas) { reached } else { self.until_moved(level).await }
    }

    fn until_moved(&mut self, level: Consistency) -> BoxFuture<'_, Result<(), Shortfall>> {
        Box::pin(async move {
            let mut successors = self.again();
            let reached = join_all(Vec::from_iter(successors.iter_mut().map(|spread| spread.until(level)))).await;
            successors.iter_mut().for_each(|spread| self.covering.append(&mut spread.covering));
            self.successors = Some(successors);
            reached.into_iter().collect()
        })
    }

    /// Sends the mutations to the replicas that they have now.
    fn again(&self) -> Vec<Self> {
        let call = if let Call::Shards(_) = self.call { Call::Shards } else { Call::Write };
        let parts = self.node.split(mutations(bytes_of(&self.call))).into_iter();
        parts.map(|(replicas, part)| Self::of(&self.node, &replicas, call(part.into()), Vec::new())).collect()
    }

    async fn until_met(&mut self, level: Consistency) -> Result<(), Shortfall> {
        let (node, replicas, mut shortfall) = (self.node.clone(), self.replicas.clone(), Shortfall::default());
        let quorum = node.quorum(&replicas, level);
        loop {
            let so_far = quorum.with(&self.written);
            if so_far.is_met() {
                return Ok(());
            } else if !self.hear(&mut shortfall).await {
                return Err(shortfall.of(&so_far));
            }
        }
    }

    /// Takes one outcome, and says whether there was one in time.
    async fn hear(&mut self, shortfall: &mut Shortfall) -> bool {
        let Some((peer, outcome)) = self.round.next(self.deadline).await else { return false };
        if let Ok(Reply::Covered(mutations)) = &outcome {
            self.covering.extend_from_slice(mutations);
        }
        match outcome {
            Ok(_) => self.written.push(peer),
            Err(failure) => shortfall.note(&peer, failure),
        }
        true
    }

    pub fn detach(self) {
        if self.written.len() < self.replicas.peers.len() || self.successors.is_some() {
            tokio::spawn(self.finish());
        }
    }

    pub async fn hear_all(&mut self) {
        while self.hear(&mut Shortfall::default()).await {}
        for successor in self.successors.iter_mut().flatten() {
            while successor.hear(&mut Shortfall::default()).await {}
            self.covering.append(&mut successor.covering);
        }
    }

    pub async fn finish(mut self) -> Finished {
        self.hear_all().await;
        if self.successors.is_some() || !self.node.is_current(&self.replicas) {
            return finish_all(self.successors.take().unwrap_or_else(|| self.again())).await;
        }
        let (node, replicas, written, bytes) = (&self.node, &self.replicas, &self.written, bytes_of(&self.call));
        let mut finished = Finished { copies: written.len(), is_settled: true };
        if written.len() < replicas.peers.len() {
            let missed = replicas.peers.iter().filter(|peer| !written.iter().any(|done| done.id == peer.id));
            for hinted in join_all(Vec::from_iter(missed.map(|peer| node.hint(peer, bytes)))).await {
                // A node that leaves may be out before it has handed a new hint over.
                let is_staying = node.metadata().standing(node.local().host_id) == Standing::Normal;
                let hinted = hinted.ok().filter(|&is_stored| is_staying || !is_stored);
                finished.is_settled &= hinted.is_some();
                finished.copies += usize::from(hinted.unwrap_or(false));
            }
        }
        finished.is_settled &= finished.copies > 0 || replicas.peers.iter().all(|peer| peer.is_gone());
        finished
    }
}

pub struct Finished {
    /// How many replicas have the mutations or a hint for them.
    pub copies: usize,
    /// Whether nothing more can be done for them. A replica that gets no more hints does not count, once another has the
    /// mutations, and nor does one that is lost.
    pub is_settled: bool,
}

/// How the worst of them ends.
pub fn finish_all(spreads: Vec<Spread>) -> BoxFuture<'static, Finished> {
    Box::pin(async move {
        let all = join_all(Vec::from_iter(spreads.into_iter().map(Spread::finish))).await;
        let copies = all.iter().map(|it| it.copies).min().unwrap_or(usize::MAX);
        Finished { copies, is_settled: all.iter().all(|it| it.is_settled) }
    })
}

fn bytes_of(call: &Call) -> &[u8] {
    let (Call::Write(bytes) | Call::Shards(bytes)) = call else { unreachable!("only mutations are spread") };
    bytes
}

/// Counts the spreads that are under way, by how often it is shared.
#[derive(Default)]
pub struct UnderWay(ArcSwap<()>);

impl UnderWay {
    /// Waits until every write so far has reached its replicas or a hint, or should have.
    pub async fn end(&self, timeouts: crate::Timeouts) {
        let deadline = Instant::now() + timeouts.write.max(timeouts.counter_write) + timeouts.write;
        let so_far = self.0.swap(Arc::new(()));
        while Arc::strong_count(&so_far) > 1 && Instant::now() < deadline {
            sleep(Duration::from_millis(2)).await;
        }
    }
}

/// Encoded mutations for each set of replicas.
pub type Parts = SmallVec<(Arc<Replicas>, Vec<u8>), 1>;

impl Coordinator {
    /// Leaves out the mutations of tables that are gone.
    pub(crate) fn split<'a>(&self, mutations: impl Iterator<Item = Mutation<'a>>) -> Parts {
        let (metadata, ring) = (self.metadata.load(), self.ring.load());
        let mut parts = SmallVec::<(&Arc<Replicas>, Mutations), 1>::new();
        for (mutation, keyspace) in mutations.filter_map(|it| Some((it, metadata.keyspace_of(it.table)?))) {
            let replicas = ring.replicas(&keyspace.name, mutation.key);
            let at = parts.iter().position(|(known, _)| Arc::ptr_eq(known, replicas)).unwrap_or(parts.len());
            parts.resize_with(parts.len().max(at + 1), || (replicas, Mutations::default()));
            parts[at].1.push(mutation);
        }
        parts.into_iter().map(|(replicas, part)| (replicas.clone(), part.into_joined_bytes())).collect()
    }

    /// Whether enough of the replicas are up for a write. Under ANY a hint will do, if there is a replica to have it.
    #[inline]
    pub(crate) fn check_write(&self, replicas: &Replicas, level: Consistency) -> CqlResult<()> {
        let counted = replicas.peers.iter().filter(|peer| peer.is_up() || level == Consistency::Any);
        self.quorum(replicas, level).with(counted).require()
    }
}
