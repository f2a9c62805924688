//! Sends mutations to one set of replicas, and sees to it that each gets them or a hint.

use std::sync::Arc;
use std::time::Duration;

use env::Charge;
use futures_util::future::join_all;
use model::mutation::{Mutation, Mutations};
use model::{Consistency, CqlResult};
use smallvec::SmallVec;
use tokio::time::{Instant, sleep};

use crate::Coordinator;
use crate::failure::Shortfall;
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
    _held: (Charge, UnderWay),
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
        let _held = (charge, node.spreads.clone());
        let timeout = if let Call::Shards(_) = call { node.timeouts.counter_write } else { node.timeouts.write };
        let (node, replicas, deadline) = (node.clone(), replicas.clone(), Instant::now() + timeout);
        Self { node, replicas, call, round, deadline, written, covering: Vec::new(), _held }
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
        if self.written.len() < self.replicas.peers.len() {
            tokio::spawn(self.finish());
        }
    }

    pub async fn hear_all(&mut self) {
        while self.hear(&mut Shortfall::default()).await {}
    }

    pub async fn finish(mut self) -> Finished {
        self.hear_all().await;
        let Self { node, replicas, call: Call::Write(bytes) | Call::Shards(bytes), written, .. } = &self else {
            unreachable!("only mutations are spread")
        };
        let mut finished = Finished { copies: written.len(), lacks_a_hint: false };
        if written.len() < replicas.peers.len() {
            let missed = replicas.peers.iter().filter(|peer| !written.iter().any(|done| done.id == peer.id));
            for hinted in join_all(Vec::from_iter(missed.map(|peer| node.hint(peer, bytes)))).await {
                finished.lacks_a_hint |= hinted.is_err();
                finished.copies += usize::from(hinted.unwrap_or(false));
            }
        }
        finished
    }
}

pub struct Finished {
    /// How many replicas have the mutations or a hint for them.
    pub copies: usize,
    /// Whether a hint that is due could not be stored.
    pub lacks_a_hint: bool,
}

/// Counts the spreads that are under way, by how often it is shared.
#[derive(Clone, Default)]
pub struct UnderWay(Arc<()>);

impl UnderWay {
    /// Waits until every write has reached its replicas or a hint, or should have.
    pub async fn end(&self, timeouts: crate::Timeouts) {
        let deadline = Instant::now() + timeouts.write.max(timeouts.counter_write) + timeouts.write;
        while Arc::strong_count(&self.0) > 1 && Instant::now() < deadline {
            sleep(Duration::from_millis(2)).await;
        }
    }
}

/// Encoded mutations for each set of replicas.
pub type Parts = SmallVec<(Arc<Replicas>, Vec<u8>), 1>;

impl Coordinator {
    /// Leaves out the mutations of tables that are gone.
    pub(super) fn split<'a>(&self, mutations: impl Iterator<Item = Mutation<'a>>) -> Parts {
        let (ring, metadata) = (self.ring.load(), self.metadata.load());
        let mut parts = SmallVec::<(&Arc<Replicas>, Mutations), 1>::new();
        for (mutation, keyspace) in mutations.filter_map(|it| Some((it, metadata.keyspace_of(it.table)?))) {
            let replicas = ring.replicas(&keyspace.replication, mutation.key);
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
