//! Gives Raft a fresh start on one node, when most of its voters are lost.

use std::collections::BTreeSet;
use std::sync::Arc;

use model::{CqlResult, invalid};
use tokio::sync::oneshot;
use uuid::Uuid;

use super::log::Record;
use super::voters::voter_sets;
use crate::Coordinator;
use crate::failure::of_node;

/// How far the new term and index lie beyond this node's. No survivor can be that far ahead, so each takes the new log
/// for the later one.
const LEAP: u64 = 1_000_000;

impl Coordinator {
    /// Makes this node the only voter, with the latest metadata that any survivor has.
    pub(crate) async fn recover(self: &Arc<Self>, lost: &BTreeSet<Uuid>) -> CqlResult<()> {
        let sets = self.consensus.raft.borrow().as_ref().map(voter_sets).unwrap_or_default();
        if sets.iter().all(|voters| 2 * voters.difference(lost).count() > voters.len()) {
            return Err(invalid!("Most voters are not among these nodes, so there is nothing to recover"));
        }
        self.tell_others().await;
        self.catch_up_with_peers().await;
        for peer in self.peers().iter().filter(|peer| !peer.is_me && !peer.is_gone() && !lost.contains(&peer.id)) {
            if !peer.is_up() || peer.epoch() != self.epoch() {
                let (address, id) = (peer.link.address().ip(), peer.id);
                return Err(invalid!(
                    "{address} may have later metadata, and does not answer. Start it, or name {id} too"
                ));
            }
        }
        let (sender, receiver) = oneshot::channel();
        *self.consensus.pause.lock() = Some(sender);
        self.consensus.arrivals.notify_one();
        let _paused = receiver.await;
        let refounded = self.blocking(|node| {
            let stored = node.consensus.log.lock().stored.clone();
            let term = stored.vote.map_or(0, |vote| vote.leader_id().term);
            let index = stored.entries.back().map(|it| it.log_id).or(stored.purged).map_or(0, |last| last.index);
            node.record(Record::Start(stored.led_by(node.local().host_id, term + LEAP, index + LEAP).into()))
        });
        refounded.await.map_err(of_node)
    }
}
