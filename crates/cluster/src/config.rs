//! What a node is told when it starts, and what it then is.

use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use model::auth::{Auth, Secret};
use model::key::{Partitioner, Token};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

#[derive(Clone, Debug)]
pub struct NodeConfig {
    pub data: PathBuf,
    /// Folders outside `data`, for the commit log and for the SSTables of hints.
    pub commit_log: Option<PathBuf>,
    pub hints: Option<PathBuf>,
    /// How long a write that has been acknowledged may wait for its sync. With zero, writes are synced first.
    pub sync_period: Duration,
    /// Where clients connect.
    pub address: SocketAddr,
    /// The port for other nodes. Zero picks a free one.
    pub storage_port: u16,
    /// The address for other nodes, unless it is the same as for clients.
    pub storage_ip: Option<IpAddr>,
    /// Set if the network is closed, so that a node which has peers cannot run.
    pub must_be_alone: bool,
    /// Where a new node asks to join. The first founds the cluster if no other has, and so does a node with none.
    pub seeds: Vec<SocketAddr>,
    pub cluster_name: String,
    pub data_center: String,
    pub rack: String,
    pub partitioner: Partitioner,
    pub timeouts: Timeouts,
    /// The dead member whose place a new node takes.
    pub replace: Option<IpAddr>,
    /// A node that has been down for longer gets no more hints.
    pub hint_window: Duration,
    /// How fast a node sends data that moves, and how fast it takes it. `None` is no limit.
    pub stream_bytes_per_second: Option<NonZeroU64>,
    /// How fast it goes through its share of a round of repair that nobody waits for.
    pub repair_bytes_per_second: Option<NonZeroU64>,
    /// `None` stands for those that the node has, or else the usual number.
    pub tokens: Option<Tokens>,
    /// Whether a table is kept in a snapshot before it is dropped, truncated or replaced.
    pub auto_snapshot: bool,
    pub auth: Auth,
    /// For the role `cassandra`, which is made if clients must log in and the cluster has no roles.
    pub superuser_password: Option<Secret>,
}

impl NodeConfig {
    pub(crate) fn store_options(&self) -> storage::Options {
        storage::Options {
            commit_log: self.commit_log.clone(),
            apart: self.hints.clone().map(|folder| (crate::write::HINTS, folder)),
            sync_period: self.sync_period,
            max_stall: self.timeouts.write,
        }
    }

    /// A node by itself, with Cassandra's defaults.
    pub fn new(data: PathBuf, address: SocketAddr) -> Self {
        Self {
            data,
            commit_log: None,
            hints: None,
            sync_period: Duration::ZERO,
            address,
            storage_port: 7000,
            storage_ip: None,
            must_be_alone: false,
            seeds: Vec::new(),
            cluster_name: "Test Cluster".into(),
            data_center: "datacenter1".into(),
            rack: "rack1".into(),
            partitioner: Partitioner::default(),
            timeouts: Timeouts::default(),
            replace: None,
            hint_window: Duration::from_hours(3),
            stream_bytes_per_second: NonZeroU64::new(200 << 20),
            repair_bytes_per_second: NonZeroU64::new(4 << 20),
            tokens: None,
            auto_snapshot: true,
            auth: Auth::Open,
            superuser_password: None,
        }
    }
}

/// How long a request may take. These are Cassandra's `read_request_timeout` and its kin.
#[derive(Clone, Copy, Debug)]
pub struct Timeouts {
    pub read: Duration,
    pub range: Duration,
    pub write: Duration,
    pub counter_write: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        let [read, range, write, counter_write] = [5, 10, 2, 5].map(Duration::from_secs);
        Self { read, range, write, counter_write }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Tokens {
    /// So many, chosen to make ownership even.
    Count(u16),
    Given(Vec<Token>),
}

impl Default for Tokens {
    fn default() -> Self {
        Self::Count(16)
    }
}

/// This node.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LocalNode {
    pub host_id: Uuid,
    pub address: SocketAddr,
    pub storage_address: SocketAddr,
    pub cluster_name: String,
    pub data_center: String,
    pub rack: String,
    pub partitioner: Partitioner,
    /// In seconds since the Unix epoch.
    pub started_at: u32,
}
