//! The cluster as this node sees it, for the system tables and for operators.

use std::collections::BTreeMap;
use std::sync::Arc;

use model::key::Token;
use model::schema::Replication;
use uuid::Uuid;

use crate::metadata::{Control, Standing};
use crate::ring::Layout;
use crate::{Coordinator, Member};

pub struct NodeStatus {
    pub member: Member,
    pub is_me: bool,
    pub is_up: bool,
    pub standing: Standing,
    /// That of its metadata, when it was last heard from.
    pub epoch: u64,
    /// About when it started, in seconds since the Unix epoch.
    pub generation: u64,
}

impl Coordinator {
    /// In order of address.
    pub fn nodes(&self) -> Vec<NodeStatus> {
        let (metadata, local) = (self.metadata(), self.local());
        let status = |member: &Member| {
            let (peer, mut member) = (self.peer(member.id)?, member.clone());
            if peer.is_me {
                (member.address, member.storage_address) = (local.address, local.storage_address);
            }
            let epoch = if peer.is_me { metadata.epoch() } else { peer.epoch() };
            Some(NodeStatus {
                standing: metadata.standing(member.id),
                member,
                is_me: peer.is_me,
                is_up: peer.is_up(),
                epoch,
                generation: peer.generation() / 1_000_000,
            })
        };
        let mut nodes = Vec::from_iter(metadata.members.values().filter_map(status));
        nodes.sort_by_key(|node| node.member.storage_address);
        nodes
    }

    /// Each token in order, with the replicas of the range that ends there, the first on the ring first.
    pub fn ranges(&self, replication: &Replication) -> Vec<(Token, Vec<Uuid>)> {
        let (ids, layout) = self.layout();
        let replicas =
            layout.place(replication).into_iter().map(|nodes| nodes.into_iter().map(|node| ids[node]).collect());
        layout.tokens().iter().map(|&(token, _)| token).zip(replicas).collect()
    }

    /// The share of the ring that each node has a replica of.
    pub fn ownership(&self, replication: &Replication) -> BTreeMap<Uuid, f64> {
        let (ids, layout) = self.layout();
        ids.into_iter().zip(layout.ownership(replication)).collect()
    }

    /// As it is without any movement that is under way.
    fn layout(&self) -> (Vec<Uuid>, Layout) {
        let metadata = self.metadata();
        (metadata.owners_before().map(|member| member.id).collect(), Layout::new(metadata.owners_before()))
    }

    /// The size of the SSTables of users' tables here.
    pub(crate) fn load(&self) -> u64 {
        self.schema().tables().map(|table| self.store.bytes(table.id)).sum()
    }

    /// The same for each node that answers.
    pub async fn loads(self: &Arc<Self>) -> BTreeMap<Uuid, u64> {
        let mut all = self.ask_others(&Control::Load).await;
        all.insert(self.local().host_id, self.load());
        all
    }
}
