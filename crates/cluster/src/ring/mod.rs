//! Which nodes hold which keys.
//!
//! A request is routed by the ring of its moment, and two rules keep that safe when the ring changes under it:
//!
//! - An answer from a node with later metadata is held back until this one has that too. The coordinator then finds that
//!   its replicas are no longer [current](Coordinator::is_current), and asks the new ones.
//! - A request that needs no other node holds on to its ring until it has read, or is in the log. A node neither hands data
//!   over nor drops any before all its earlier rings have been [let go](Coordinator::outlast_old_rings).

mod allocation;
mod peer;
mod placement;
mod quorum;
mod replicas;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

pub use allocation::allocate;
use env::Env;
use model::key::{KeyRange, Partitioner, Token};
use model::schema::Replication;
pub use peer::Peer;
pub use placement::Layout;
pub use quorum::Quorum;
pub use replicas::Replicas;
use tokio::time::sleep;
use uuid::Uuid;

use crate::metadata::{Member, Metadata, Standing, Step};
use crate::{Coordinator, LocalNode};

/// The members as one node sees them. It is replaced when they or the keyspaces change.
pub struct Ring {
    /// That of the last change to who holds what.
    pub epoch: u64,
    partitioner: Partitioner,
    is_alone: bool,
    /// In order of id. This node is among them even once it has left.
    pub peers: Arc<[Arc<Peer>]>,
    /// The owners before a movement and after it, which are the same unless data is being copied, and the tokens of both.
    sides: [(Layout, Vec<Arc<Peer>>); 2],
    tokens: Vec<Token>,
    /// Those with the same replication share one. The other is for a request whose keyspace has been dropped.
    keyspaces: BTreeMap<String, Arc<Placement>>,
    elsewhere: Placement,
}

struct Placement {
    replications: [Replication; 2],
    ranges: OnceLock<Vec<Arc<Replicas>>>,
}

/// The rings that have been replaced and may still be in use, each with its epoch.
pub type OldRings = parking_lot::Mutex<Vec<(u64, Weak<Ring>)>>;

impl Ring {
    /// What is known of the peers of the `old` ring stays. If it `is_joint`, the ranges that move have both their sides.
    pub fn new(metadata: &Metadata, is_joint: bool, local: &LocalNode, env: &Env, old: Option<&Self>) -> Self {
        let known = |id| old?.peer(id).cloned();
        let is_new = |id| old.is_some() || metadata.standing(id) == Standing::Joining;
        let peer = |it: &Member| known(it.id).unwrap_or_else(|| Peer::new(it, local, env, is_new(it.id)));
        let peers = known(local.host_id).into_iter().chain(metadata.members.values().map(peer));
        let peers = BTreeMap::from_iter(peers.map(|peer| (peer.id, peer)));

        let before = Vec::from_iter(metadata.owners_before());
        let after = if is_joint { metadata.owners_after().collect() } else { before.clone() };
        let mut tokens = Vec::from_iter(before.iter().chain(&after).flat_map(|member| &member.tokens).copied());
        tokens.sort_unstable();
        tokens.dedup();
        let side = |owners: Vec<&Member>| {
            (Layout::new(owners.iter().copied()), owners.iter().map(|member| peers[&member.id].clone()).collect())
        };

        let (mut keyspaces, mut distinct) = (BTreeMap::new(), Vec::<Arc<Placement>>::new());
        for keyspace in metadata.schema.keyspaces() {
            let old = metadata.replication_before(keyspace);
            let replications = [old, if is_joint { &keyspace.replication } else { old }].map(Replication::clone);
            let same = distinct.iter().find(|placement| placement.replications == replications).cloned();
            let placement = same.unwrap_or_else(|| distinct.push_mut(Placement::new(replications).into()).clone());
            keyspaces.insert(keyspace.name.clone(), placement);
        }
        Self {
            epoch: metadata.placed,
            partitioner: local.partitioner,
            is_alone: metadata.is_solitary(),
            sides: [before, after].map(side),
            peers: peers.into_values().collect(),
            tokens,
            keyspaces,
            elsewhere: Placement::new([(); 2].map(|()| Replication::Simple { factor: 1 })),
        }
    }

    /// The ring by which requests are routed under `metadata`.
    pub fn in_force(metadata: &Metadata, local: &LocalNode, env: &Env, old: Option<&Self>) -> Self {
        let ring = Self::new(metadata, metadata.step() == Some(Step::Copy), local, env, old);
        ring.peers.iter().for_each(|peer| peer.set_gone(metadata.standing(peer.id) == Standing::Gone));
        ring
    }

    /// Whether this node has never had a peer.
    #[inline]
    pub fn is_alone(&self) -> bool {
        self.is_alone
    }

    pub fn peer(&self, id: Uuid) -> Option<&Arc<Peer>> {
        self.peers.binary_search_by_key(&id, |peer| peer.id).ok().map(|at| &self.peers[at])
    }

    /// The other members, but for those that are dead for good.
    pub fn others(&self) -> impl Iterator<Item = &Arc<Peer>> + Clone {
        self.peers.iter().filter(|peer| !peer.is_me && !peer.is_gone())
    }

    #[inline]
    pub fn replicas(&self, keyspace: &str, key: &[u8]) -> &Arc<Replicas> {
        self.among(self.ranges(keyspace), key)
    }

    /// The same, given the keyspace's [`ranges`](Self::ranges).
    #[inline]
    pub fn among<'a>(&self, ranges: &'a [Arc<Replicas>], key: &[u8]) -> &'a Arc<Replicas> {
        &ranges[if self.is_alone { 0 } else { self.range_of(key) % ranges.len() }]
    }

    /// The place of the first token that is not before the key's, or else one past the last.
    #[inline]
    fn range_of(&self, key: &[u8]) -> usize {
        let token = self.partitioner.token_of(key);
        self.tokens.partition_point(|&end| end < token)
    }

    /// The replicas of the keys from `start` on, and the bound before the first key that has others.
    pub fn stretch(&self, keyspace: &str, start: &[u8]) -> (&Arc<Replicas>, Option<Vec<u8>>) {
        // The keys after the last token belong to the first.
        let ranges = self.ranges(keyspace);
        let (first, at) = (self.range_of(start), |at| &ranges[at % ranges.len()]);
        let last = (first..ranges.len()).find(|&range| !Arc::ptr_eq(at(range + 1), at(first)));
        (at(first), last.and_then(|last| self.partitioner.end_of(self.tokens[last])))
    }

    /// All keys in order, as the longest stretches that have the same replicas.
    pub fn stretches(&self, keyspace: &str) -> Vec<(KeyRange, &Arc<Replicas>)> {
        tile(|start| self.stretch(keyspace, start))
    }

    /// The same, cut at every token.
    pub fn slots(&self, keyspace: &str) -> Vec<(KeyRange, &Arc<Replicas>)> {
        let end = |start: &[u8]| self.partitioner.end_of(*self.tokens.get(self.range_of(start))?);
        tile(|start| (self.replicas(keyspace, start), end(start)))
    }

    /// For each token, the replicas of the range that ends there. Equal sets are one.
    #[inline]
    pub fn ranges(&self, keyspace: &str) -> &[Arc<Replicas>] {
        let placement = self.keyspaces.get(keyspace).map_or(&self.elsewhere, AsRef::as_ref);
        placement.ranges.get_or_init(|| self.place(&placement.replications))
    }

    #[cold]
    fn place(&self, replications: &[Replication; 2]) -> Vec<Arc<Replicas>> {
        let (placed, mut sets) = ([0, 1].map(|side| self.sides[side].0.place(&replications[side])), BTreeMap::new());
        let ranges = self.tokens.iter().map(|&token| {
            let [old, new] = [0, 1].map(|side| {
                let ((layout, peers), placed) = (&self.sides[side], &placed[side]);
                let nodes = &placed[layout.range_of(token) % placed.len()];
                Replicas::new(&replications[side], nodes.iter().map(|&node| peers[node].clone()).collect(), self.epoch)
            });
            let ids = [&old, &new].map(|side| std::collections::BTreeSet::from_iter(side.peers.iter().map(|it| it.id)));
            sets.entry(ids).or_insert_with(|| Arc::new(Replicas::joint(old, new))).clone()
        });
        ranges.collect()
    }
}

impl Placement {
    fn new(replications: [Replication; 2]) -> Self {
        Self { replications, ranges: OnceLock::new() }
    }
}

/// Covers the ring with ranges, each of which ends where `next` says for its start.
fn tile<T>(next: impl Fn(&[u8]) -> (T, Option<Vec<u8>>)) -> Vec<(KeyRange, T)> {
    let from = |start: Vec<u8>| {
        let (found, end) = next(&start);
        (KeyRange { start, end }, found)
    };
    std::iter::successors(Some(from(Vec::new())), |(last, _)| last.end.clone().map(from)).collect()
}

impl Coordinator {
    /// Whether requests are still routed to these.
    #[inline]
    pub(crate) fn is_current(&self, replicas: &Replicas) -> bool {
        replicas.epoch == self.ring.load().epoch
    }

    /// For work that takes long, and so must not hold on to the ring.
    pub(crate) fn peers(&self) -> Arc<[Arc<Peer>]> {
        self.ring.load().peers.clone()
    }

    pub(crate) fn others(&self) -> Vec<Arc<Peer>> {
        self.ring.load().others().cloned().collect()
    }

    pub(crate) fn renew_ring(&self, metadata: &Metadata) {
        let ring = Ring::in_force(metadata, self.local(), self.env(), Some(&self.ring.load()));
        let mut old_rings = self.old_rings.lock();
        let old = self.ring.swap(ring.into());
        old_rings.retain(|(_, ring)| ring.strong_count() > 0);
        old_rings.push((old.epoch, Arc::downgrade(&old)));
    }

    /// Waits until nothing here goes by an earlier placement than the present one.
    pub(crate) async fn outlast_old_rings(&self) {
        let present = self.ring.load().epoch;
        while self.old_rings.lock().iter().any(|(epoch, ring)| *epoch < present && ring.strong_count() > 0) {
            sleep(Duration::from_millis(2)).await;
        }
    }
}
