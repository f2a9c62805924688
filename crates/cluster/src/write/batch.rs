//! The batch log. A logged batch is synced on two nodes before any of it is sent, and stays there until every replica
//! has its part or a hint for it. If its coordinator does not get that far, a keeper does it again.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use model::error::{ErrorKind, WriteKind};
use model::mutation::mutations;
use model::schema::Replication;
use model::{Consistency, CqlError, CqlResult};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};
use uuid::Uuid;

use super::shelf::{BATCHES, Name, Shelf};
use super::spread::{Parts, Spread, finish_all};
use crate::Coordinator;
use crate::failure::Shortfall;
use crate::metadata::Standing;
use crate::net::{Call, Failure, Round};
use crate::ring::{Peer, Quorum};

pub const SHELF: Shelf = Shelf(BATCHES, Uuid::nil());
/// How long a batch's coordinator has, and then how often a keeper tries.
const REPLAY_AFTER: Duration = Duration::from_secs(5);

/// The batches kept here, each with when it is due to be replayed.
#[derive(Default)]
pub struct Batches(Mutex<BTreeMap<Name, Instant>>);

impl Coordinator {
    /// This node, and one more of its data center, in another rack if it can be.
    pub(super) fn batch_keepers(&self, level: Consistency) -> CqlResult<Vec<Arc<Peer>>> {
        let (ring, metadata) = (self.ring.load(), self.metadata.load());
        let is_near = |it: &&Arc<Peer>| it.is_in_this_data_center() && metadata.standing(it.id) == Standing::Normal;
        let near = Vec::from_iter(ring.others().filter(is_near));
        let rank = |peer: &Peer| (peer.is_up(), !peer.link.is_broken(), peer.distance);
        let best = near.iter().map(|peer| rank(peer)).max();
        let fit = Vec::from_iter(near.iter().filter(|peer| Some(rank(peer)) == best && peer.is_up()));
        if fit.is_empty() && !near.is_empty() && level != Consistency::Any {
            let kind = ErrorKind::Unavailable { consistency: Consistency::One, required: 1, alive: 0 };
            return Err(CqlError::new(kind, "Cannot achieve consistency level ONE"));
        }
        let other = fit.get(self.env().random.u64() as usize % fit.len().max(1)).map(|&&peer| peer.clone());
        Ok([self.me()].into_iter().chain(other).collect())
    }

    pub(super) async fn write_logged(
        self: Arc<Self>,
        parts: Parts,
        keepers: Vec<Arc<Peer>>,
        level: Consistency,
    ) -> CqlResult<()> {
        let name = Name::new(&self);
        self.log_batch(name, &parts, &keepers).await?;
        let mut spreads =
            Vec::from_iter(parts.into_iter().map(|(replicas, part)| Spread::start(&self, &replicas, part)));
        let reached = join_all(Vec::from_iter(spreads.iter_mut().map(|spread| spread.until(level)))).await;
        tokio::spawn(async move {
            if finish_all(spreads).await.is_settled {
                let mut round = Round::default();
                keepers.iter().for_each(|keeper| round.send(&self, keeper, &Call::ForgetBatch(name)));
                round.next(Instant::now()).await;
            }
        });
        // The log is as good as a hint.
        let failed = reached.into_iter().find_map(Result::err).filter(|_| level != Consistency::Any);
        failed.map_or(Ok(()), |shortfall| Err(shortfall.of_write(level, WriteKind::Batch)))
    }

    async fn log_batch(self: &Arc<Self>, name: Name, parts: &Parts, keepers: &[Arc<Peer>]) -> CqlResult<()> {
        let call = Call::KeepBatch(name, Vec::from_iter(parts.iter().map(|(_, part)| &part[..])).concat().into());
        let (mut round, mut shortfall, deadline) =
            (Round::default(), Shortfall::default(), Instant::now() + self.timeouts.write);
        keepers.iter().for_each(|keeper| round.send(self, keeper, &call));
        let level = if keepers.len() == 1 { Consistency::One } else { Consistency::Two };
        let mut quorum = Quorum::new(&Replication::Local, "", level);
        while let Some((keeper, outcome)) = round.next(deadline).await {
            outcome.map_or_else(|failure| shortfall.note(&keeper, failure), |_| _ = quorum.count(&keeper));
        }
        if quorum.is_met() { Ok(()) } else { Err(shortfall.of(&quorum).of_write(level, WriteKind::BatchLog)) }
    }

    pub(crate) async fn keep_batch(&self, name: Name, batch: &[u8]) -> Result<(), Failure> {
        self.batches.0.lock().insert(name, Instant::now() + REPLAY_AFTER);
        Ok(SHELF.put(self, name, batch).await?)
    }

    /// If this is lost the batch is only written once more.
    pub(crate) fn forget_batch(&self, name: Name) {
        self.batches.0.lock().remove(&name);
        let _ = SHELF.remove(self, [name].into_iter());
    }

    pub(super) async fn replay_batches(self: Arc<Self>) {
        while self.replay(None).await.is_err() {
            sleep(REPLAY_AFTER).await;
        }
        loop {
            sleep(REPLAY_AFTER / 5).await;
            let due = Vec::from_iter(self.batches.0.lock().extract_if(.., |_, due| *due <= Instant::now()));
            for some in due.chunks(64) {
                join_all(Vec::from_iter(some.iter().map(|&(name, _)| self.replay_or_postpone(name)))).await;
            }
        }
    }

    async fn replay_or_postpone(self: &Arc<Self>, name: Name) {
        if self.replay(Some(name)).await.is_err() {
            self.batches.0.lock().insert(name, Instant::now() + REPLAY_AFTER);
        }
    }

    /// Writes the one batch again, or else all, and says whether that has settled them.
    pub(super) async fn replay(self: &Arc<Self>, only: Option<Name>) -> Result<bool, Failure> {
        let (mut pages, mut are_all_settled) = (SHELF.pages(only), true);
        while let Some(batches) = pages.next(self).await? {
            let parts = self.split(batches.iter().flat_map(|(_, batch)| mutations(batch)));
            let spreads = parts.into_iter().map(|(to, part)| Spread::start(self, &to, part));
            let is_settled = finish_all(spreads.collect()).await.is_settled;
            for (name, _) in batches {
                match is_settled {
                    true => self.forget_batch(name),
                    false => _ = self.batches.0.lock().insert(name, Instant::now() + REPLAY_AFTER),
                }
            }
            are_all_settled &= is_settled;
        }
        Ok(are_all_settled)
    }
}
