//! Adds to counters. One replica writes its own shard, syncs it, and only then spreads it, so that no other can have a
//! version that it has lost.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures_util::future::{BoxFuture, join_all};
use model::Consistency;
use model::mutation::{Mutations, mutations};
use model::read::{Pace, ReadCommand, Slices};
use model::row::RowHeader;
use storage::{Commit, ReadError};
use tokio::time::Instant;

use super::shards::{self, Stored, live_cells};
use super::spread::Spread;
use crate::Coordinator;
use crate::failure::Shortfall;
use crate::net::{Call, Failure, Outcome, Reply, Round};
use crate::ring::Replicas;

impl Coordinator {
    /// Logs the shards and deletions that `deltas` come to, and gives them. A live cell of `deltas` is a whole column
    /// holding a bigint to add.
    pub(super) fn add_here(&self, deltas: &[u8], pace: Pace) -> Result<(Vec<u8>, Commit), ReadError> {
        let mut out = Mutations::default();
        let partitions = shards::split(deltas, &mut out);
        let mut locked = self.key_locks.lock(mutations(deltas).map(|mutation| mutation.key), pace)?;
        let writer = *self.writer_id.read();
        for ((table, key), increments) in partitions {
            let (slices, overlays) = (increments.slices(), locked.overlays(table, key));
            let stored = self.store.excerpt(&ReadCommand::of(table, key, &slices, 0), &overlays, None, pace)?;
            out.partition(table, key);
            increments.write(&Stored::new(mutations(&stored.mutations)), writer.as_bytes(), &mut out);
        }
        let shards = out.into_joined_bytes();
        let commit = locked.write(&self.store, &shards, mutations(&shards))?;
        Ok((shards, commit))
    }

    /// Has the nearest replica add `deltas`, which are all for one set of replicas.
    pub(super) async fn add(
        self: Arc<Self>,
        replicas: Arc<Replicas>,
        deltas: Vec<u8>,
        level: Consistency,
    ) -> Result<(), Shortfall> {
        let (mut round, mut shortfall) = (Round::default(), Shortfall::default());
        let quorum = self.quorum(&replicas, level);
        match replicas.by_preference().find(|peer| quorum.admits(peer)) {
            Some(nearest) if nearest.is_me => return self.count_on(&replicas, deltas, level).await,
            Some(nearest) => round.send(&self, nearest, &Call::Count { deltas: deltas.into(), level }),
            None => {}
        }
        match round.next(Instant::now() + self.timeouts.counter_write).await {
            Some((_, Ok(Reply::Counted(outcome)))) => return outcome,
            Some((peer, Err(failure))) => shortfall.note(&peer, failure),
            _ => {}
        }
        Err(shortfall.of(&quorum))
    }

    /// The same for any `deltas`. Their replicas may have changed since they were sent here.
    pub(crate) fn count(
        self: &Arc<Self>,
        deltas: &[u8],
        level: Consistency,
    ) -> BoxFuture<'static, Result<(), Shortfall>> {
        let parts = self.split(mutations(deltas)).into_iter();
        let adds = Vec::from_iter(parts.map(|(replicas, part)| self.clone().add(replicas, part, level)));
        Box::pin(async move {
            (!adds.is_empty()).then_some(()).ok_or_else(Shortfall::silent)?;
            join_all(adds).await.into_iter().collect()
        })
    }

    async fn count_on(
        self: &Arc<Self>,
        replicas: &Arc<Replicas>,
        deltas: Vec<u8>,
        level: Consistency,
    ) -> Result<(), Shortfall> {
        let failed = |failure| {
            let mut shortfall = Shortfall::default();
            shortfall.note(&self.me(), failure);
            shortfall.of(&self.quorum(replicas, level))
        };
        let mut deltas: Arc<[u8]> = deltas.into();
        while !deltas.is_empty() {
            // A node that is no longer a replica may have dropped its shards.
            let (own, epoch) = (deltas.clone(), replicas.epoch);
            let added = self.with_store(move |node, pace| {
                let ring = node.ring.load();
                (ring.epoch == epoch).then(|| node.add_here(&own, pace)).transpose()
            });
            let Some((shards, commit)) = added.await.map_err(failed)? else { return self.count(&deltas, level).await };
            commit.done().await.map_err(|error| failed(error.into()))?;
            let mut spread = Spread::of_shards(self, replicas, shards.clone());
            let reached = spread.until(level).await;
            if spread.covering.is_empty() {
                tokio::spawn(self.clone().finish_count(replicas.clone(), spread, deltas, shards));
                return reached;
            }
            let covering = self.take_covering(spread).await.map_err(failed)?;
            reached?;
            deltas = lost(&deltas, &shards, &covering, |_, _| true).into();
        }
        Ok(())
    }

    /// After the client has been answered, a replica may tell of a deletion that hides the shards. It may also have come
    /// after the increments, so only those with a later timestamp are made again.
    fn finish_count(
        self: Arc<Self>,
        replicas: Arc<Replicas>,
        spread: Spread,
        deltas: Arc<[u8]>,
        shards: Vec<u8>,
    ) -> BoxFuture<'static, ()> {
        Box::pin(async move {
            if let Ok(covering @ [_, ..]) = self.take_covering(spread).await.as_deref() {
                let again = lost(&deltas, &shards, covering, |made_at, deleted_at| made_at > deleted_at);
                let _ = Box::pin(self.count_on(&replicas, again, Consistency::One)).await;
            }
        })
    }

    /// Stores the deletions that any replica tells of, so that the next shard outlives them.
    async fn take_covering(self: &Arc<Self>, mut spread: Spread) -> Result<Vec<u8>, Failure> {
        spread.hear_all().await;
        let covering = std::mem::take(&mut spread.covering);
        spread.detach();
        if !covering.is_empty() {
            self.write_here(&covering).await?;
        }
        Ok(covering)
    }

    /// Writes another node's shards. If it has missed a deletion that hides any, it is told.
    pub(crate) async fn take_shards(self: &Arc<Self>, shards: Vec<u8>) -> Outcome {
        let shards: Arc<[u8]> = shards.into();
        let own = shards.clone();
        let covering = self.with_store(move |node, pace| node.covering(&own, pace)).await?;
        self.write_here(&shards).await?;
        Ok::<_, Failure>(if covering.is_empty() { Reply::Done } else { Reply::Covered(covering.into()) })
    }

    fn covering(&self, shards: &[u8], pace: Pace) -> Result<Vec<u8>, ReadError> {
        let mut covering = Vec::new();
        for mutation in mutations(shards) {
            let slices = Slices::of_rows(BTreeSet::from_iter(live_cells(&mutation).map(|(position, ..)| position)));
            let found =
                self.store.excerpt(&ReadCommand::of(mutation.table, mutation.key, &slices, 0), &[], None, pace)?;
            let stored = Stored::new(mutations(&found.mutations));
            if live_cells(&mutation).any(|(at, _, cell)| cell.stamp.timestamp <= stored.deleted_at(at, cell.column)) {
                covering.extend_from_slice(&found.mutations);
            }
        }
        Ok(covering)
    }
}

/// The `deltas` that went into those of the `shards` which `covering` deletes, if they `count` by their timestamp and the
/// deletion's.
fn lost(deltas: &[u8], shards: &[u8], covering: &[u8], count: impl Fn(i64, i64) -> bool) -> Vec<u8> {
    let mut hidden = BTreeMap::new();
    for shard in mutations(shards) {
        let stored = Stored::new(mutations(covering).filter(|it| (it.table, it.key) == (shard.table, shard.key)));
        for (at, _, cell) in live_cells(&shard) {
            let deleted_at = Some(stored.deleted_at(at, cell.column)).filter(|&it| it >= cell.stamp.timestamp);
            hidden.extend(deleted_at.map(|it| ((shard.table, shard.key, at, cell.column), it)));
        }
    }
    let mut out = Mutations::default();
    for delta in mutations(deltas) {
        let deleted_at = |at, column| hidden.get(&(delta.table, delta.key, at, column));
        for (at, row, cell) in live_cells(&delta)
            .filter(|&(at, _, it)| deleted_at(at, it.column).is_some_and(|&then| count(it.stamp.timestamp, then)))
        {
            out.partition(delta.table, delta.key);
            out.row(at, RowHeader { spelling: row.header.spelling, ..RowHeader::default() }, None).cell(cell);
        }
    }
    out.into_bytes()
}
