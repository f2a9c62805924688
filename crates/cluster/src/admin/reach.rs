//! Which nodes a request would go to, for EXPLAIN.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::ops::Bound;

use model::Consistency;
use model::read::Partitions;

use crate::Coordinator;
use crate::net::reaches;

/// Nodes are given by their storage addresses.
#[derive(Default)]
pub struct Reach {
    /// All that hold any of the partitions, which is where a write goes.
    pub replicas: BTreeSet<SocketAddr>,
    /// Those that a read asks, as long as none fails or is slow.
    pub readers: BTreeSet<SocketAddr>,
    /// How many replicas of each partition must answer.
    pub required: u32,
    /// Whether too few are up for some partition.
    pub is_unavailable: bool,
}

impl Coordinator {
    /// Adds what a request for `partitions` would reach now.
    pub fn reach(&self, keyspace: &str, partitions: Partitions, level: Consistency, reach: &mut Reach) {
        let (mut from, end) = match partitions {
            Partitions::One(key) => (Some(key.to_vec()), Bound::Included(key)),
            Partitions::Range { start: Bound::Unbounded, end } => (Some(Vec::new()), end),
            Partitions::Range { start: Bound::Included(key) | Bound::Excluded(key), end } => (Some(key.to_vec()), end),
        };
        let ring = self.ring.load();
        while let Some(start) = from {
            let (replicas, limit) = ring.stretch(keyspace, &start);
            let mut quorum = self.quorum(replicas, level);
            reach.replicas.extend(replicas.peers.iter().map(|peer| peer.link.address()));
            reach.readers.extend(replicas.by_preference().filter(|it| quorum.count(it)).map(|it| it.link.address()));
            reach.required = reach.required.max(quorum.tally().1);
            reach.is_unavailable |= !quorum.is_met();
            from = limit.filter(|limit| reaches(end, limit));
        }
    }
}
