//! Keeps the writes that a replica has missed, and hands them over once it is up, with the view updates that wait for it.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use model::mutation::mutations;
use model::schema::TableId;
use storage::StorageError;
use tokio::time::{sleep, timeout};
use uuid::Uuid;

use super::batch;
use super::shelf::{HINTS, Name, Shelf};
use super::spread::{Spread, finish_all};
use crate::Coordinator;
use crate::metadata::Standing;
use crate::net::{Call, Failure};
use crate::ring::Peer;

/// No node gets hints once those here take this much disk.
const MAX_BYTES: u64 = 10 << 30;
const PERIOD: Duration = Duration::from_millis(500);

impl Coordinator {
    /// Says whether the peer still gets hints. If it does, this one is durable.
    pub(super) async fn hint(&self, peer: &Peer, mutations: &[u8]) -> Result<bool, StorageError> {
        let is_due = !peer.is_gone() && peer.down_for(self.env().clock.uptime()) < self.hint_window;
        let is_wanted = is_due && self.store.bytes(HINTS) < MAX_BYTES;
        if is_wanted {
            Shelf(HINTS, peer.id).put(self, Name::new(self), mutations).await?;
            peer.has_hints.store(true, Relaxed);
        }
        Ok(is_wanted)
    }

    pub(super) async fn deliver_hints(self: Arc<Self>) {
        let (mut has_litter, mut forwarded) = (false, BTreeSet::new());
        loop {
            sleep(PERIOD).await;
            let peers = self.peers();
            let due = peers.iter().filter(|it| (it.is_up() || it.is_gone()) && it.has_hints.swap(false, Relaxed));
            let deliveries = Vec::from_iter(due.map(|peer| self.deliver_to(peer.id).map(move |done| (peer, done))));
            for (peer, delivered) in join_all(deliveries).await {
                peer.has_hints.fetch_or(delivered.is_err(), Relaxed);
                has_litter = true;
            }
            for &id in self.metadata().departed.iter() {
                if !forwarded.contains(&id) && self.deliver_to(id).await.is_ok() {
                    has_litter = forwarded.insert(id);
                }
            }
            // Hints in SSTables and their tombstones are of such different sizes that no tier would merge them.
            if !peers.iter().any(|peer| peer.has_hints.load(Relaxed)) && std::mem::take(&mut has_litter) {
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

    /// All nodes that there may be items for.
    fn recipients(&self) -> BTreeSet<Uuid> {
        let metadata = self.metadata();
        metadata.members.keys().chain(metadata.departed.iter()).copied().collect()
    }

    async fn deliver_to(self: &Arc<Self>, id: Uuid) -> Result<(), Failure> {
        let mut delivered = Ok(());
        for table in self.outboxes() {
            delivered = delivered.and(self.deliver(Shelf(table, id)).await.map(drop));
        }
        delivered
    }

    /// Delivers all that a table has for any node, and says whether there was anything.
    pub(crate) async fn deliver_all(self: &Arc<Self>, table: TableId) -> Result<bool, Failure> {
        let mut had_any = false;
        for id in self.recipients() {
            had_any |= self.deliver(Shelf(table, id)).await?;
        }
        Ok(had_any)
    }

    /// Hands over and removes all items of a shelf, which are mutations for the node that it is named after. Those of
    /// ranges that move or have moved go to all their replicas.
    async fn deliver(self: &Arc<Self>, shelf @ Shelf(_, id): Shelf) -> Result<bool, Failure> {
        let (mut pages, mut had_any) = (shelf.pages(None), false);
        while let Some(items) = pages.next(self).await? {
            let (peer, mut direct, mut spreads) = (self.peer(id).filter(|it| !it.is_gone()), Vec::new(), Vec::new());
            let placed = self.ring.load().epoch;
            for (replicas, mut part) in self.split(items.iter().flat_map(|(_, item)| mutations(item))) {
                match peer.is_some() && replicas.has(id) && replicas.sides.is_none() {
                    true => direct.append(&mut part),
                    false => spreads.push(Spread::start(self, &replicas, part)),
                }
            }
            if let Some(peer) = peer.filter(|_| !direct.is_empty()) {
                let sent = timeout(self.timeouts.range, self.request(&peer, &Call::Write(direct.into()))).await;
                sent.unwrap_or(Err(Failure::Silent))?;
            }
            if !finish_all(spreads).await.is_settled || placed != self.ring.load().epoch {
                return Err(Failure::Silent);
            } else if !items.is_empty() {
                shelf.remove(self, items.iter().map(|&(name, _)| name))?.done().await?;
                had_any = true;
            }
        }
        Ok(had_any)
    }

    /// Sees every write that waits here at this moment through to all its replicas. No tombstone may go before that, or
    /// the write could bring back what it had deleted.
    pub(crate) async fn deliver_everything(self: &Arc<Self>) -> Result<(), Failure> {
        self.spreads.end(self.timeouts).await;
        self.replay(None).await?.then_some(()).ok_or(Failure::Silent)?;
        for queue in self.views.queues() {
            self.deliver_all(queue).await?;
        }
        // Any of those may have left hints, and so may hints.
        while self.deliver_all(HINTS).await? {}
        Ok(())
    }

    /// For a node that leaves. Another takes what waits here into its batch log, from which it reaches all replicas.
    pub(crate) async fn hand_over(self: &Arc<Self>) -> Result<(), Failure> {
        let (metadata, mut heirs) = (self.metadata(), self.others());
        heirs.retain(|peer| peer.is_up() && metadata.standing(peer.id) == Standing::Normal);
        let heir = heirs.iter().min_by_key(|peer| peer.distance).ok_or(Failure::Silent)?;
        let shelves = self.outboxes().flat_map(|table| self.recipients().into_iter().map(move |id| Shelf(table, id)));
        for shelf in Vec::from_iter(shelves.chain([batch::SHELF])) {
            let mut pages = shelf.pages(None);
            while let Some(items) = pages.next(self).await? {
                if !items.is_empty() {
                    let all = Vec::from_iter(items.iter().map(|(_, item)| &item[..])).concat();
                    self.request(heir, &Call::KeepBatch(Name::new(self), all.into())).await?;
                    shelf.remove(self, items.iter().map(|&(name, _)| name))?;
                }
            }
        }
        Ok(())
    }
}
