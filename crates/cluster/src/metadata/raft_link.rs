//! The calls about metadata, Raft's among them: making them and answering them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use model::schema::TableId;
use openraft::errors::{RPCError, ReplicationClosed, StreamingError, Unreachable};
use openraft::network::RPCOption;
use openraft::raft::{
    AppendEntriesRequest, AppendError, AppendResult, SnapshotResponse, TransferLeaderRequest, TransferLeaderResponse,
    VoteRequest, VoteResponse,
};
use openraft::type_config::alias::{LogIdOf, SnapshotMetaOf, SnapshotOf, VoteOf};
use openraft::{EmptyNode, RaftNetworkFactory, RaftNetworkV2, Snapshot};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use tokio::time::timeout;
use uuid::Uuid;

use super::join::Applicant;
use super::leader::Types;
use super::{Metadata, Proposal};
use crate::Coordinator;
use crate::net::{Call, Failure, from_json, json};

/// Long enough for a node to take a snapshot before it drops a table.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Serialize, Deserialize)]
pub enum Control {
    Append(AppendEntriesRequest<Types>),
    Vote(VoteRequest<Types>),
    PreVote(VoteRequest<Types>),
    TransferLeader(TransferLeaderRequest<Types>),
    Snapshot(VoteOf<Types>, SnapshotMetaOf<Types>, Arc<Metadata>),
    /// Has the leader commit a proposal, if there is one, and gives the latest epoch.
    Lead(Option<Proposal>),
    /// Gives the node's metadata.
    Image,
    /// Gives one of the traces that the node has, or all.
    Traces(Option<Uuid>),
    /// Makes a node a member, and gives the metadata, or else what it has to wait for.
    Join(Applicant),
    /// Gives the size of the node's SSTables.
    Load,
    /// Has the node flush tables that are about to be dropped, if it will take a snapshot of them.
    WillDrop(Vec<TableId>),
    /// Gives how far the node has come with its job.
    Progress,
    /// Has the node flush tables.
    Flush(Vec<TableId>),
    /// Has the node repair its share of some tables at once.
    Repair(Vec<TableId>),
    /// Gives how far the node has built a view.
    ViewProgress(TableId),
}

/// An [`AppendResult`], which openraft leaves to the transport to encode.
#[derive(Serialize, Deserialize)]
enum Appended {
    UpTo(Option<LogIdOf<Types>>),
    Conflict(LogIdOf<Types>),
    HigherVote(VoteOf<Types>),
}

impl From<AppendResult<Types>> for Appended {
    fn from(result: AppendResult<Types>) -> Self {
        match result {
            Ok(last) => Self::UpTo(last),
            Err(AppendError::Conflict { log_id, .. }) => Self::Conflict(log_id),
            Err(AppendError::HigherVote(vote)) => Self::HigherVote(vote),
        }
    }
}

impl From<Appended> for AppendResult<Types> {
    fn from(appended: Appended) -> Self {
        match appended {
            Appended::UpTo(last) => Ok(last),
            Appended::Conflict(log_id) => Err(AppendError::Conflict { log_id, hint: None }),
            Appended::HigherVote(vote) => Err(AppendError::HigherVote(vote)),
        }
    }
}

impl Coordinator {
    pub(crate) async fn ask<T: DeserializeOwned>(self: &Arc<Self>, id: Uuid, control: &Control) -> Result<T, Failure> {
        let reply = self.call(&self.peer(id).ok_or(Failure::Silent)?, &Call::Control(json(control)));
        from_json(timeout(PATIENCE, reply).await.ok().and_then(Result::ok).unwrap_or(Err(Failure::Silent)))
    }

    /// The answers of the other nodes that are up and prompt.
    pub(crate) async fn ask_others<T: DeserializeOwned>(self: &Arc<Self>, control: &Control) -> BTreeMap<Uuid, T> {
        let ask = async |id| Some((id, timeout(self.timeouts.write, self.ask(id, control)).await.ok()?.ok()?));
        let others = Vec::from_iter(self.ring.load().others().filter(|peer| peer.is_up()).map(|peer| peer.id));
        join_all(others.into_iter().map(ask)).await.into_iter().flatten().collect()
    }

    pub(crate) async fn control(self: &Arc<Self>, request: &[u8]) -> Result<ByteBuf, Failure> {
        fn reply(done: Result<impl Serialize, impl Sized>) -> Result<ByteBuf, Failure> {
            done.map(|value| json(&value)).map_err(|_| Failure::Silent)
        }
        match serde_json::from_slice(request).map_err(|error| Failure::Failed(error.to_string()))? {
            Control::Append(request) => {
                reply(self.with_raft(async |raft| raft.append_entries(request).await).await?.map(Appended::from))
            }
            Control::Vote(request) => reply(self.with_raft(async |raft| raft.vote(request).await).await?),
            Control::PreVote(request) => reply(self.with_raft(async |raft| raft.pre_vote(request).await).await?),
            Control::TransferLeader(request) => {
                reply(self.with_raft(async |raft| raft.handle_transfer_leader(request).await).await?)
            }
            Control::Snapshot(vote, meta, snapshot) => reply(
                self.with_raft(async |raft| raft.install_full_snapshot(vote, Snapshot { meta, snapshot }).await)
                    .await?,
            ),
            Control::Lead(proposal) => Ok(json(&self.lead(proposal).await?)),
            Control::Image => Ok(json(&self.metadata())),
            Control::Traces(id) => Ok(json(&self.own_traces(id))),
            Control::Join(applicant) => Ok(json(&self.admit(applicant).await?)),
            Control::Progress => Ok(json(&self.own_progress())),
            Control::Flush(tables) => reply(self.blocking(move |node| node.flush(&tables)).await),
            Control::Repair(tables) => Ok(json(&self.repair_now(&tables).await?)),
            Control::Load => Ok(json(&self.load())),
            Control::ViewProgress(view) => Ok(json(&self.own_view_progress(view))),
            Control::WillDrop(tables) => reply(self.flush_for_snapshot(tables).await),
        }
    }
}

pub struct RaftLinks(pub Arc<Coordinator>);

pub struct RaftLink {
    node: Arc<Coordinator>,
    to: Uuid,
}

impl RaftNetworkFactory<Types> for RaftLinks {
    type Network = RaftLink;

    async fn new_client(&mut self, to: Uuid, _node: &EmptyNode) -> RaftLink {
        RaftLink { node: self.0.clone(), to }
    }
}

impl RaftLink {
    async fn ask<T: DeserializeOwned>(&self, control: Control) -> Result<T, Unreachable<Types>> {
        self.node.ask(self.to, &control).await.map_err(|failure| Unreachable::from_string(format!("{failure:?}")))
    }
}

impl RaftNetworkV2<Types> for RaftLink {
    type SnapshotData = Arc<Metadata>;

    async fn append_entries(
        &mut self,
        request: AppendEntriesRequest<Types>,
        _: RPCOption,
    ) -> Result<AppendResult<Types>, RPCError<Types>> {
        Ok(self.ask::<Appended>(Control::Append(request)).await?.into())
    }

    async fn vote(
        &mut self,
        request: VoteRequest<Types>,
        _: RPCOption,
    ) -> Result<VoteResponse<Types>, RPCError<Types>> {
        Ok(self.ask(Control::Vote(request)).await?)
    }

    async fn pre_vote(
        &mut self,
        request: VoteRequest<Types>,
        _: RPCOption,
    ) -> Result<VoteResponse<Types>, RPCError<Types>> {
        Ok(self.ask(Control::PreVote(request)).await?)
    }

    async fn transfer_leader(
        &mut self,
        request: TransferLeaderRequest<Types>,
        _: RPCOption,
    ) -> Result<TransferLeaderResponse<Types>, RPCError<Types>> {
        Ok(self.ask(Control::TransferLeader(request)).await?)
    }

    async fn full_snapshot(
        &mut self,
        vote: VoteOf<Types>,
        image: SnapshotOf<Types, Arc<Metadata>>,
        _cancel: impl Future<Output = ReplicationClosed> + Send + 'static,
        _: RPCOption,
    ) -> Result<SnapshotResponse<Types>, StreamingError<Types>> {
        Ok(self.ask(Control::Snapshot(vote, image.meta, image.snapshot)).await?)
    }
}
