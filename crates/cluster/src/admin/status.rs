//! The cluster as this node sees it, for the system tables and for operators.

use std::collections::BTreeMap;
use std::sync::Arc;

use model::key::Token;
use model::schema::Replication;
use uuid::Uuid;

use crate::metadata::Control;
use crate::ring::Layout;
use crate::{Coordinator, Member};

pub struct NodeStatus {
    pub member: Member,
    pub is_me: bool,
    pub is_up: bool,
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
        self.ring.load().owners(replication).collect()
    }

    /// The share of the ring that each node has a replica of.
    pub fn ownership(&self, replication: &Replication) -> BTreeMap<Uuid, f64> {
        let members = &self.metadata().members;
        members.keys().copied().zip(Layout::new(members.values()).ownership(replication)).collect()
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
