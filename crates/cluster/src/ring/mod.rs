//! Which nodes hold which keys.

mod allocation;
mod peer;
mod placement;
mod quorum;

use std::sync::{Arc, OnceLock};

pub use allocation::allocate;
use env::Env;
use model::key::{Partitioner, Token};
use model::schema::Replication;
pub use peer::Peer;
pub use placement::Layout;
pub use quorum::Quorum;
use uuid::Uuid;

use crate::LocalNode;
use crate::metadata::Members;

/// The members as one node sees them. It is replaced when they change.
pub struct Ring {
    partitioner: Partitioner,
    layout: Layout,
    /// In the order of the members.
    pub peers: Vec<Arc<Peer>>,
    placements: Placements,
}

/// Those that have been asked for, as a list that only grows. A cluster has very few.
type Placements = OnceLock<Box<Placement>>;

struct Placement {
    replication: Replication,
    /// For each token, the replicas of the range that ends there. Equal sets are one.
    ranges: Vec<Arc<Replicas>>,
    next: Placements,
}

pub struct Replicas {
    pub replication: Replication,
    /// The nearest first.
    pub peers: Vec<Arc<Peer>>,
}

impl Replicas {
    pub fn up(&self) -> impl Iterator<Item = &Arc<Peer>> + Clone {
        self.peers.iter().filter(|peer| peer.is_up())
    }

    /// Those that are up, the most likely to answer soon first.
    pub fn by_preference(&self) -> impl Iterator<Item = &Arc<Peer>> {
        let (sound, broken): (smallvec::SmallVec<_, 6>, smallvec::SmallVec<_, 6>) =
            self.up().partition(|peer| !peer.link.is_broken());
        sound.into_iter().chain(broken)
    }

    #[inline]
    pub fn is_only_me(&self) -> bool {
        matches!(&self.peers[..], [only] if only.is_me)
    }
}

impl Ring {
    /// What is known of the peers of the `old` ring stays.
    pub fn new(members: &Members, local: &LocalNode, env: &Env, old: Option<&Self>) -> Self {
        let known = |id| old?.peer(id).cloned();
        let peers = members.values().map(|it| known(it.id).unwrap_or_else(|| Peer::new(it, local, env, old.is_some())));
        let (partitioner, layout) = (local.partitioner, Layout::new(members.values()));
        Self { partitioner, layout, peers: peers.collect(), placements: OnceLock::new() }
    }

    #[inline]
    pub fn is_alone(&self) -> bool {
        self.peers.len() == 1
    }

    pub fn peer(&self, id: Uuid) -> Option<&Arc<Peer>> {
        self.peers.binary_search_by_key(&id, |peer| peer.id).ok().map(|at| &self.peers[at])
    }

    pub fn others(&self) -> impl Iterator<Item = &Arc<Peer>> + Clone {
        self.peers.iter().filter(|peer| !peer.is_me)
    }

    #[inline]
    pub fn replicas(&self, replication: &Replication, key: &[u8]) -> &Arc<Replicas> {
        let ranges = self.ranges(replication);
        &ranges[if self.is_alone() { 0 } else { self.layout.range_of(self.partitioner.token_of(key)) % ranges.len() }]
    }

    /// The replicas of the keys from `start` on, and the bound before the first key that has others.
    pub fn stretch(&self, replication: &Replication, start: &[u8]) -> (&Arc<Replicas>, Option<Vec<u8>>) {
        let (ranges, tokens) = (self.ranges(replication), self.layout.tokens());
        // The keys after the last token belong to the first.
        let (first, at) = (self.layout.range_of(self.partitioner.token_of(start)), |at| &ranges[at % ranges.len()]);
        let last = (first..ranges.len()).find(|&range| !Arc::ptr_eq(at(range + 1), at(first)));
        (at(first), last.and_then(|last| self.partitioner.end_of(tokens[last].0)))
    }

    /// Each token, and the replicas of the range that ends there in the order of the ring.
    pub fn owners(&self, replication: &Replication) -> impl Iterator<Item = (Token, Vec<Uuid>)> {
        let ids = |nodes: Vec<usize>| nodes.into_iter().map(|node| self.peers[node].id).collect();
        self.layout.tokens().iter().map(|&(token, _)| token).zip(self.layout.place(replication).into_iter().map(ids))
    }

    /// For each token, the replicas of the range that ends there.
    #[inline]
    pub fn ranges(&self, replication: &Replication) -> &[Arc<Replicas>] {
        let mut placements = &self.placements;
        loop {
            let placement = placements.get_or_init(|| self.place(replication));
            if placement.replication == *replication {
                return &placement.ranges;
            }
            placements = &placement.next;
        }
    }

    #[cold]
    fn place(&self, replication: &Replication) -> Box<Placement> {
        let mut sets = std::collections::BTreeMap::new();
        let ranges = self.layout.place(replication).into_iter().map(|mut nodes| {
            // Among those equally near, each range prefers its own, which spreads the reads.
            let mut peers = Vec::from_iter(nodes.iter().map(|&node| self.peers[node].clone()));
            peers.sort_by_key(|peer| peer.distance);
            nodes.sort_unstable();
            sets.entry(nodes).or_insert_with(|| Arc::new(Replicas { replication: replication.clone(), peers })).clone()
        });
        Box::new(Placement { replication: replication.clone(), ranges: ranges.collect(), next: OnceLock::new() })
    }
}
