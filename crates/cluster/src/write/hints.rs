//! Keeps the writes that a replica has missed, and hands them over once it is up, with the view updates that wait for it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::future::join_all;
use model::mutation::{Mutations, mutations};
use model::schema::TableId;
use storage::StorageError;
use tokio::time::{Instant, sleep};

use super::shelf::{HINTS, Name, Shelf};
use crate::Coordinator;
use crate::net::{Call, Failure, Round};
use crate::ring::Peer;

/// Cassandra's `max_hint_window`: a node that has been down for longer gets no more hints.
const WINDOW: Duration = Duration::from_hours(3);
/// Nor does any node, once the hints here take this much disk.
const MAX_BYTES: u64 = 10 << 30;
const PERIOD: Duration = Duration::from_millis(500);

impl Coordinator {
    /// Says whether the peer still gets hints. If it does, this one is durable.
    pub(super) async fn hint(&self, peer: &Peer, mutations: &[u8]) -> Result<bool, StorageError> {
        let is_wanted = peer.down_for(self.env().clock.uptime()) < WINDOW && self.store.bytes(HINTS) < MAX_BYTES;
        if is_wanted {
            Shelf(HINTS, peer.id).put(self, Name::new(self), mutations).await?;
            peer.has_hints.store(true, Relaxed);
        }
        Ok(is_wanted)
    }

    pub(super) async fn deliver_hints(self: Arc<Self>) {
        let mut has_litter = false;
        loop {
            sleep(PERIOD).await;
            let ring = self.ring.load_full();
            let due = ring.peers.iter().filter(|peer| peer.is_up() && peer.has_hints.swap(false, Relaxed));
            for (peer, delivered) in join_all(due.map(|peer| self.deliver_to(peer.clone()))).await {
                peer.has_hints.fetch_or(delivered.is_err(), Relaxed);
                has_litter = true;
            }
            // Hints in SSTables and their tombstones are of such different sizes that no tier would merge them.
            if !ring.peers.iter().any(|peer| peer.has_hints.load(Relaxed)) && std::mem::take(&mut has_litter) {
                for id in self.outboxes().filter(|&id| self.store.bytes(id) > 0) {
                    let _ =
                        self.blocking(move |node| node.store.flush(&[id]).and_then(|()| node.store.compact(id))).await;
                }
            }
        }
    }

    /// The tables whose items are for other nodes.
    fn outboxes(&self) -> impl Iterator<Item = TableId> + use<> {
        [HINTS].into_iter().chain(self.views.queues())
    }

    async fn deliver_to(self: &Arc<Self>, peer: Arc<Peer>) -> (Arc<Peer>, Result<(), Failure>) {
        let mut delivered = Ok(());
        for table in self.outboxes() {
            delivered = delivered.and(self.deliver(Shelf(table, peer.id), &peer).await);
        }
        (peer, delivered)
    }

    /// Hands over and removes all items of a shelf, which are mutations for `peer`.
    pub(crate) async fn deliver(self: &Arc<Self>, shelf: Shelf, peer: &Arc<Peer>) -> Result<(), Failure> {
        let mut pages = shelf.pages(None);
        while let Some(items) = pages.next(self).await? {
            let current =
                items.iter().flat_map(|(_, item)| mutations(item)).filter(|it| self.store.has_table(it.table));
            let (current, mut round) = (Mutations::from_iter(current).into_bytes(), Round::default());
            if !current.is_empty() {
                round.send(self, peer, &Call::Write(current.into()));
                round.next(Instant::now() + self.timeouts.range).await.ok_or(Failure::Silent)?.1?;
            }
            if !items.is_empty() {
                shelf.remove(self, items.iter().map(|&(name, _)| name))?.done().await?;
            }
        }
        Ok(())
    }
}
