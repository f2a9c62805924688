//! Reads.
//!
//! Where the local replica is enough, its rows go straight to the sink. Otherwise the read goes in chunks. `fetch` asks
//! a quorum for an excerpt or its digest, `reconcile` merges excerpts that differ, and `feed` gives the sink the result.
//! An excerpt counts only as far as every replica's reaches, and limits and filters apply only after the merge, so no
//! stale replica can fool them.

mod feed;
mod fetch;
mod latency;
mod nearest;
mod reconcile;

use std::ops::Bound;
use std::sync::Arc;

pub use fetch::{Answers, Fetch, Promised};
pub use latency::Latencies;
use model::read::{Interrupt, Pace, Partitions, ReadCommand, ReadStats, RowSink};
use model::schema::{Keyspace, Table};
use model::{Consistency, CqlResult, invalid};
pub use reconcile::{clip, first_cut};

use crate::net::reaches;
use crate::ring::{Quorum, Replicas};
use crate::{Coordinator, failure};

impl Coordinator {
    /// Runs a read that needs no other node. Any other ends in [`Interrupt::WouldWait`] before the sink has had
    /// anything, and is for [`read_from_ring`](Self::read_from_ring).
    #[inline]
    pub fn read(
        &self,
        keyspace: &Keyspace,
        command: &ReadCommand,
        level: Consistency,
        pace: Pace,
        sink: &mut impl RowSink,
    ) -> Result<ReadStats, Interrupt> {
        let ring = self.ring.load();
        let key = match command.partitions {
            Partitions::One(key) if ring.is_alone() || !level.is_serial() => key,
            Partitions::Range { .. } if ring.is_alone() => &[],
            _ => return Err(Interrupt::WouldWait),
        };
        if !self.is_enough(ring.replicas(&keyspace.name, key), level)? {
            return Err(Interrupt::WouldWait);
        }
        self.read_from_store(command, level, pace, sink)
    }

    pub async fn read_from_ring(
        self: &Arc<Self>,
        (keyspace, table): (&Keyspace, &Table),
        command: &ReadCommand<'_>,
        level: Consistency,
        pace: Pace,
        sink: &mut impl RowSink,
    ) -> Result<ReadStats, Interrupt> {
        let (start, end) = match command.partitions {
            Partitions::One(key) => {
                let replicas = &self.ring.load().replicas(&keyspace.name, key).clone();
                let fetch = Fetch { node: self, table, replicas, level };
                return match level.is_serial() {
                    true => Box::pin(self.read_serially(fetch, command, sink)).await,
                    false => fetch.run(command, &mut Promised::default(), sink).await,
                };
            }
            Partitions::Range { start, end } => (start, end),
        };
        let (mut start, mut stats) = (start.map(<[u8]>::to_vec), ReadStats::default());
        loop {
            let from = if let Bound::Included(key) | Bound::Excluded(key) = &start { &key[..] } else { &[] };
            let ring = self.ring.load_full();
            let (replicas, limit) = ring.stretch(&keyspace.name, from);
            let limit = limit.filter(|limit| reaches(end, limit));
            let (from, to) = (start.as_ref().map(Vec::as_slice), limit.as_deref().map_or(end, Bound::Excluded));
            let stretch = ReadCommand { partitions: Partitions::Range { start: from, end: to }, ..*command };
            stats += match self.is_enough(replicas, level)? {
                true => self.read_from_store(&stretch, level, pace, sink)?,
                false => {
                    let replicas = &replicas.clone();
                    drop(ring);
                    Fetch { node: self, table, replicas, level }.run(&stretch, &mut Promised::default(), sink).await?
                }
            };
            match limit {
                Some(limit) if sink.rows_wanted() > 0 => start = Bound::Included(limit),
                _ => return Ok(stats),
            }
            sink.progress()?;
        }
    }

    /// Whether this node's own data will do for a read. Fails if the replicas that are up will not.
    #[inline]
    fn is_enough(&self, replicas: &Replicas, level: Consistency) -> CqlResult<bool> {
        if level == Consistency::Any {
            return Err(invalid!("ANY ConsistencyLevel is only supported for writes"));
        }
        let mut quorum = self.quorum(replicas, level);
        let mut up = replicas.up().peekable();
        if up.next_if(|peer| peer.is_me).is_some_and(|me| quorum.count(me)) && quorum.is_met() {
            return Ok(true);
        }
        quorum.with(up).require().map(|()| false)
    }

    #[inline]
    pub(crate) fn quorum<'a>(&'a self, replicas: &'a Replicas, level: Consistency) -> Quorum<'a> {
        Quorum::of(replicas, &self.local().data_center, level)
    }

    #[inline]
    fn read_from_store(
        &self,
        command: &ReadCommand,
        level: Consistency,
        pace: Pace,
        sink: &mut impl RowSink,
    ) -> Result<ReadStats, Interrupt> {
        self.store
            .read(command, &[], pace, sink)
            .map_err(|error| failure::of_read(error, self.local().address.ip(), level))
    }
}
