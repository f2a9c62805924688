//! Keeps the writes that a replica has missed, and hands them over once it is up.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::future::join_all;
use model::mutation::{Mutations, mutations};
use storage::StorageError;
use tokio::time::{Instant, sleep};

use super::shelf::{HINTS, Name, Shelf};
use crate::Coordinator;
use crate::coordinator::SCAN_TIMEOUT;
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
            if !ring.peers.iter().any(|peer| peer.has_hints.load(Relaxed))
                && std::mem::take(&mut has_litter)
                && self.store.bytes(HINTS) > 0
            {
                let _ = self.blocking(|node| node.store.flush(&[HINTS]).and_then(|()| node.store.compact(HINTS))).await;
            }
        }
    }

    async fn deliver_to(self: &Arc<Self>, peer: Arc<Peer>) -> (Arc<Peer>, Result<(), Failure>) {
        let shelf = Shelf(HINTS, peer.id);
        let deliver = async {
            let mut pages = shelf.pages(None);
            while let Some(hints) = pages.next(self).await? {
                let current =
                    hints.iter().flat_map(|(_, hint)| mutations(hint)).filter(|it| self.store.has_table(it.table));
                let (current, mut round) = (Mutations::from_iter(current).into_bytes(), Round::default());
                if !current.is_empty() {
                    round.send(self, &peer, &Call::Write(current.into()));
                    round.next(Instant::now() + SCAN_TIMEOUT).await.ok_or(Failure::Silent)?.1?;
                }
                if !hints.is_empty() {
                    shelf.remove(self, hints.iter().map(|&(name, _)| name))?.done().await?;
                }
            }
            Ok(())
        };
        let delivered = deliver.await;
        (peer, delivered)
    }
}
