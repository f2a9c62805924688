//! Who gets which data from whom in a movement.
//!
//! What a majority of a range's old replicas had must end on a majority of its new ones. Where one node takes the place of
//! another it is enough that it copies that one. Otherwise it merges all the old replicas that survive, and if some of those
//! leave with none in their place, so do the ones that stay.

use std::collections::BTreeSet;
use std::sync::Arc;

use model::key::KeyRange;
use model::schema::{Keyspace, Replication};
use uuid::Uuid;

use crate::Coordinator;
use crate::metadata::{Goal, Metadata, Standing};
use crate::ring::{Peer, Replicas, Ring};

/// One range of one keyspace on its way to one node.
pub struct Transfer<'a> {
    pub keyspace: &'a Keyspace,
    pub range: KeyRange,
    pub to: Arc<Peer>,
    /// Its files are taken as they are.
    pub copy: Option<Arc<Peer>>,
    /// Then these give the rows that still differ.
    pub merge: Vec<Arc<Peer>>,
}

impl Transfer<'_> {
    pub fn sources(&self) -> impl Iterator<Item = &Arc<Peer>> {
        self.copy.iter().chain(&self.merge)
    }
}

/// A range that moves, with its old replicas and its new.
pub type Move<'a> = (&'a Keyspace, KeyRange, &'a [Replicas; 2]);

pub fn moves<'a>(metadata: &'a Metadata, joint: &'a Ring) -> impl Iterator<Item = Move<'a>> {
    metadata.schema.keyspaces().flat_map(|keyspace| {
        let stretches = joint.stretches(&keyspace.name).into_iter();
        stretches.filter_map(move |(range, replicas)| Some((&**keyspace, range, replicas.sides.as_deref()?)))
    })
}

pub fn transfers<'a>(metadata: &'a Metadata, joint: &'a Ring) -> Vec<Transfer<'a>> {
    let (is_alive, mut all) = (|peer: &&Arc<Peer>| metadata.standing(peer.id) != Standing::Gone, Vec::new());
    for (keyspace, range, [old, new]) in moves(metadata, joint).filter(|(keyspace, ..)| !keyspace.tables.is_empty()) {
        let (leavers, joiners) = (old.unshared(new), new.unshared(old));
        let is_simple = |side: &Replicas| matches!(side.replication, Replication::Simple { .. });
        let are_neighbours = |(a, b): (&&Arc<Peer>, &&Arc<Peer>)| a.data_center == b.data_center;
        let is_swap = leavers.len() == joiners.len()
            && ((is_simple(old) && is_simple(new)) || leavers.iter().zip(&joiners).all(are_neighbours));
        for to in new.peers.iter().filter(is_alive) {
            let mut merge = Vec::from_iter(old.peers.iter().filter(is_alive).filter(|it| it.id != to.id).cloned());
            let copy = match joiners.iter().position(|joiner| joiner.id == to.id) {
                Some(at) if is_swap && is_alive(&leavers[at]) => {
                    merge.clear();
                    Some(leavers[at].clone())
                }
                Some(_) => {
                    // Different ranges prefer different sources.
                    let cost = |it: &Peer| (it.data_center != to.data_center, super::chores::mark(&(it.id, &range)));
                    (0..merge.len()).min_by_key(|&at| cost(&merge[at])).map(|at| merge.remove(at))
                }
                None if is_swap || leavers.is_empty() => continue,
                None => None,
            };
            merge.sort_by_key(|peer| peer.id);
            all.push(Transfer { keyspace, range: range.clone(), to: to.clone(), copy, merge });
        }
    }
    all
}

/// The nodes that must report each step of the movement done.
pub fn workers(metadata: &Metadata, transfers: &[Transfer]) -> BTreeSet<Uuid> {
    let party = metadata.goal().into_iter().flat_map(|goal| [goal.joiner().map(|new| new.id), Goal::leaver(goal)]);
    let targets = transfers.iter().map(|transfer| transfer.to.id);
    targets.chain(party.flatten()).filter(|&id| metadata.standing(id) != Standing::Gone).collect()
}

impl Coordinator {
    /// The ring as it is while the movement of `metadata` copies.
    pub(crate) fn joint_ring(&self, metadata: &Metadata) -> Ring {
        Ring::new(metadata, true, self.local(), self.env(), Some(&self.ring.load()))
    }

    pub(crate) fn workers(&self, metadata: &Metadata) -> BTreeSet<Uuid> {
        workers(metadata, &transfers(metadata, &self.joint_ring(metadata)))
    }
}
