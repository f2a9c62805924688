//! The nodes that hold a range.

use std::sync::Arc;

use model::schema::Replication;
use smallvec::SmallVec;
use uuid::Uuid;

use super::Peer;

pub struct Replicas {
    pub replication: Replication,
    /// The nearest first.
    pub peers: Vec<Arc<Peer>>,
    /// While the range moves, its old replicas and its new ones. `peers` are then those of either.
    pub sides: Option<Box<[Replicas; 2]>>,
    /// That of the ring.
    pub epoch: u64,
}

impl Replicas {
    /// Among those equally near, each range prefers the first on the ring, which spreads the reads.
    pub(super) fn new(replication: &Replication, mut peers: Vec<Arc<Peer>>, epoch: u64) -> Self {
        peers.sort_by_key(|peer| peer.distance);
        Self { replication: replication.clone(), peers, sides: None, epoch }
    }

    /// Those that count on both sides are preferred.
    pub(super) fn joint(old: Self, new: Self) -> Self {
        let gained = Vec::from_iter(new.besides(&old).cloned());
        if gained.is_empty() && old.peers.len() == new.peers.len() && old.replication == new.replication {
            return new;
        }
        let mut peers = [&old.peers[..], &gained].concat();
        peers.sort_by_key(|it| (!it.is_in_this_data_center(), !(old.has(it.id) && new.has(it.id)), it.distance));
        Self { replication: new.replication.clone(), peers, epoch: new.epoch, sides: Some([old, new].into()) }
    }

    /// All of these that are not dead for good, as if there should be no more.
    pub fn survivors(&self) -> Self {
        let peers = Vec::from_iter(self.peers.iter().filter(|peer| !peer.is_gone()).cloned());
        Self::new(&Replication::Simple { factor: peers.len() as u32 }, peers, self.epoch)
    }

    pub fn has(&self, id: Uuid) -> bool {
        self.peers.iter().any(|peer| peer.id == id)
    }

    pub fn has_me(&self) -> bool {
        self.peers.iter().any(|peer| peer.is_me)
    }

    /// Whether this node is one of them, and is not still copying the earlier writes.
    pub fn is_known_here(&self) -> bool {
        self.sides.as_deref().map_or(self, |[old, _]| old).has_me()
    }

    pub fn besides<'a>(&'a self, others: &Self) -> impl Iterator<Item = &'a Arc<Peer>> {
        self.peers.iter().filter(|peer| !others.has(peer.id))
    }

    /// Those that are not among `others`, in an order that is the same on every node. Where both have as many in each data
    /// center, those at the same place in the two lists are in the same one.
    pub fn unshared<'a>(&'a self, others: &Self) -> SmallVec<&'a Arc<Peer>, 8> {
        let mut peers = SmallVec::from_iter(self.besides(others));
        peers.sort_by(|a, b| (&a.data_center, a.id).cmp(&(&b.data_center, b.id)));
        peers
    }

    pub fn up(&self) -> impl Iterator<Item = &Arc<Peer>> + Clone {
        self.peers.iter().filter(|peer| peer.is_up())
    }

    /// Those that are up, the most likely to answer soon first.
    pub fn by_preference(&self) -> impl Iterator<Item = &Arc<Peer>> {
        let (sound, broken): (SmallVec<_, 6>, SmallVec<_, 6>) = self.up().partition(|peer| !peer.link.is_broken());
        sound.into_iter().chain(broken)
    }

    #[inline]
    pub fn is_only_me(&self) -> bool {
        matches!(&self.peers[..], [only] if only.is_me)
    }
}
