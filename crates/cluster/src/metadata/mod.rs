//! What all nodes agree on: the schema and the members.
//!
//! A change is worked out from the metadata of one epoch, and takes effect only if it is the first in Raft's log to
//! claim the next. Applying one therefore takes no decision, and applying one twice does nothing. So a node that is
//! behind may also take a later epoch whole from any other node, with no Raft quorum in reach.
//!
//! `log` keeps it all on disk, `raft_store` and `raft_link` connect that and the network to openraft, `leader` runs
//! Raft, `change` proposes, `publish` puts a new epoch to use, and `join` brings a node in.

mod change;
mod join;
mod leader;
mod log;
mod publish;
mod raft_link;
mod raft_store;
mod roles;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fmt;
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

pub use join::enter;
pub use leader::{Consensus, start};
pub use log::MetadataLog;
use model::auth::{RoleEdit, Roles};
use model::key::Token;
use model::schema::{Keyspace, Schema, SchemaCommand, Table, TableId};
pub use raft_link::Control;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// A proposer finds out by its proposal's id whether that took effect, unless more changes than this came meanwhile.
const RECENT: usize = 256;

#[derive(Debug, Serialize, Deserialize)]
pub struct Metadata {
    /// Chosen by the node that founded the cluster.
    pub cluster: Uuid,
    #[serde(default)]
    roles: Roles,
    pub schema: Arc<Schema>,
    pub members: Arc<Members>,
    /// The ids of the proposals that made the latest epochs.
    recent: VecDeque<u64>,
    #[serde(skip)]
    keyspaces: OnceLock<HashMap<TableId, Arc<Keyspace>>>,
}

pub type Members = BTreeMap<Uuid, Member>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    /// Random, and so never reused.
    pub id: Uuid,
    /// Where it serves clients, and other nodes.
    pub address: SocketAddr,
    pub storage_address: SocketAddr,
    pub data_center: String,
    pub rack: String,
    pub tokens: Vec<Token>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proposal {
    id: u64,
    /// The one that it would make.
    epoch: u64,
    change: Change,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Change {
    Roles(Vec<RoleEdit>),
    Schema(SchemaCommand),
    /// Adds a member, or gives one other addresses.
    Member(Member),
    /// Lets a view be read. Clients are not told.
    ViewBuilt(TableId),
}

impl fmt::Display for Proposal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "proposal {} for epoch {}", self.id, self.epoch)
    }
}

impl Metadata {
    fn new(cluster: Uuid, founder: Member) -> Self {
        let (roles, schema, recent, keyspaces) = Default::default();
        Self { cluster, roles, schema, members: Arc::new([(founder.id, founder)].into()), recent, keyspaces }
    }

    pub fn epoch(&self) -> u64 {
        self.schema.epoch
    }

    /// `None` if another proposal has taken its epoch.
    fn after(&self, proposal: &Proposal) -> Option<Self> {
        if proposal.epoch != self.epoch() + 1 {
            return None;
        }
        let mut members = self.members.clone();
        let mut schema = match &proposal.change {
            Change::Roles(_) => Schema::clone(&self.schema),
            Change::Schema(command) => self.schema.apply(command),
            Change::Member(member) => {
                Arc::make_mut(&mut members).insert(member.id, member.clone());
                Schema::clone(&self.schema)
            }
            Change::ViewBuilt(id) => {
                let built = self.unbuilt_view(*id).map(|table| Arc::new(table.with_view_built(true)));
                self.schema.apply(&SchemaCommand::PutTables(built.into_iter().collect()))
            }
        };
        schema.epoch = proposal.epoch;
        let recent = [proposal.id].into_iter().chain(self.recent.iter().copied()).take(RECENT).collect();
        let roles = roles::after(&self.roles, &proposal.change);
        Some(Self { cluster: self.cluster, roles, schema: schema.into(), members, recent, keyspaces: OnceLock::new() })
    }

    pub fn unbuilt_view(&self, id: TableId) -> Option<&Arc<Table>> {
        self.keyspace_of(id)?.tables.values().find(|table| table.id == id && table.is_unbuilt_view())
    }

    /// `None` if the table has been dropped or truncated.
    pub fn keyspace_of(&self, table: TableId) -> Option<&Arc<Keyspace>> {
        let all = || {
            let tables = self.schema.keyspaces().flat_map(|it| it.tables.values().map(|table| (table.id, it.clone())));
            tables.collect()
        };
        self.keyspaces.get_or_init(all).get(&table)
    }
}
