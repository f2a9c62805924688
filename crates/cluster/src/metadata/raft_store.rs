//! The journal as openraft's log and state machine. All of it is durable before a call returns.

use std::fmt::Debug;
use std::io;
use std::ops::RangeBounds;
use std::sync::Arc;

use futures_util::{Stream, TryStreamExt};
use openraft::storage::{EntryResponder, IOFlushed, RaftLogStorage, RaftStateMachine};
use openraft::type_config::alias::{EntryOf, LogIdOf, SnapshotMetaOf, SnapshotOf, StoredMembershipOf, VoteOf};
use openraft::{LogState, RaftLogReader, RaftSnapshotBuilder, Snapshot};

use super::Metadata;
use super::leader::Types;
use super::log::{Record, Stored};
use crate::Coordinator;

#[derive(Clone)]
pub struct RaftStore(pub Arc<Coordinator>);

type Image = SnapshotOf<Types, Arc<Metadata>>;

impl RaftStore {
    async fn look<T: Send + 'static>(&self, at: impl FnOnce(&Stored) -> T + Send + 'static) -> io::Result<T> {
        if let Some(log) = self.0.consensus.log.try_lock() {
            return Ok(at(&log.stored));
        }
        Ok(self.0.blocking(|node| at(&node.consensus.log.lock().stored)).await)
    }

    async fn record(&self, record: Record) -> io::Result<()> {
        self.0.blocking(|node| node.record(record)).await.map_err(|error| {
            self.0.consensus.failure.send_replace(Some(error.to_string()));
            io::Error::other(error)
        })
    }

    async fn image(&self) -> io::Result<Image> {
        let (meta, metadata) = self.look(|stored| (stored.applied.clone(), stored.metadata.clone())).await?;
        Ok(Snapshot { meta, snapshot: metadata.expect("a node that runs is a member") })
    }
}

impl RaftLogReader<Types> for RaftStore {
    async fn try_get_log_entries<R>(&mut self, range: R) -> io::Result<Vec<EntryOf<Types>>>
    where
        R: RangeBounds<u64> + Clone + Debug + Send,
    {
        let range = (range.start_bound().cloned(), range.end_bound().cloned());
        self.look(move |it| it.entries.iter().filter(|entry| range.contains(&entry.log_id.index)).cloned().collect())
            .await
    }

    async fn read_vote(&mut self) -> io::Result<Option<VoteOf<Types>>> {
        self.look(|stored| stored.vote).await
    }
}

impl RaftLogStorage<Types> for RaftStore {
    type LogReader = Self;

    async fn get_log_state(&mut self) -> io::Result<LogState<Types>> {
        let last = |stored: &Stored| stored.entries.back().map(|entry| entry.log_id).or(stored.purged);
        self.look(move |stored| LogState { last_purged_log_id: stored.purged, last_log_id: last(stored) }).await
    }

    async fn get_log_reader(&mut self) -> Self {
        self.clone()
    }

    async fn save_vote(&mut self, vote: &VoteOf<Types>) -> io::Result<()> {
        self.record(Record::Vote(*vote)).await
    }

    async fn append<I>(&mut self, entries: I, callback: IOFlushed<Types>) -> io::Result<()>
    where
        I: IntoIterator<Item = EntryOf<Types>, IntoIter: Send> + Send,
    {
        self.record(Record::Entries(entries.into_iter().collect())).await?;
        callback.io_completed(Ok(()));
        Ok(())
    }

    async fn truncate_after(&mut self, last: Option<LogIdOf<Types>>) -> io::Result<()> {
        self.record(Record::TruncateAfter(last)).await
    }

    async fn purge(&mut self, last: LogIdOf<Types>) -> io::Result<()> {
        self.record(Record::Purge(last)).await
    }
}

impl RaftSnapshotBuilder<Types> for RaftStore {
    type SnapshotData = Arc<Metadata>;

    async fn build_snapshot(&mut self) -> io::Result<Image> {
        self.image().await
    }
}

impl RaftStateMachine<Types> for RaftStore {
    type SnapshotData = Arc<Metadata>;
    type SnapshotBuilder = Self;

    async fn applied_state(&mut self) -> io::Result<(Option<LogIdOf<Types>>, StoredMembershipOf<Types>)> {
        self.look(|stored| (stored.applied.last_log_id, stored.applied.last_membership.clone())).await
    }

    async fn apply<S>(&mut self, mut entries: S) -> io::Result<()>
    where
        S: Stream<Item = io::Result<EntryResponder<Types>>> + Unpin + Send,
    {
        while let Some((entry, responder)) = entries.try_next().await? {
            self.record(Record::Applied(entry)).await?;
            responder.into_iter().for_each(|responder| responder.send(()));
        }
        Ok(())
    }

    async fn get_snapshot_builder(&mut self) -> Self {
        self.clone()
    }

    async fn install_snapshot(&mut self, meta: &SnapshotMetaOf<Types>, image: Arc<Metadata>) -> io::Result<()> {
        self.record(Record::Image(image, Some(meta.clone()))).await
    }

    async fn get_current_snapshot(&mut self) -> io::Result<Option<Image>> {
        Ok(Some(self.image().await?).filter(|image| image.meta.last_log_id.is_some()))
    }
}
