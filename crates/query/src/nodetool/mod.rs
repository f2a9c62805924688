//! Describes the cluster in the words and layout of nodetool, so that scripts which read those go on working.
//!
//! Lines about what Helenus does not have, such as a Java heap, are left out.

pub mod activity;
mod cluster;
mod histograms;
pub mod movement;
mod report;
mod ring;
pub mod snapshots;
mod table_stats;
mod top_partitions;
pub mod verb;
mod view;

use std::collections::BTreeMap;

use ::cluster::{LocalNode, NodeStatus};
pub use histograms::table_histograms;
use model::schema::{Keyspace, Replication, Schema};
use model::{CqlResult, invalid};
pub use report::{Report, printable};
pub use ring::endpoints;
use serde_json::{Value, json};
pub use table_stats::table_stats;
pub use top_partitions::top_partitions;
use uuid::Uuid;
use verb::Style;
pub use view::view_build_status;

use crate::database::Database;

const NO_OWNERSHIP: &str = "Note: Non-system keyspaces don't have the same replication settings, effective ownership information is meaningless";

/// All that a report is made from.
pub struct View<'a> {
    local: &'a LocalNode,
    schema: &'a Schema,
    nodes: Vec<NodeStatus>,
    loads: BTreeMap<Uuid, u64>,
    /// `None` if keyspaces differ in it and none was named.
    ownership: Option<BTreeMap<Uuid, f64>>,
    now: u32,
    style: Style,
}

impl Style {
    fn address(self, node: &NodeStatus) -> String {
        if self.print_port {
            node.member.storage_address.to_string()
        } else {
            node.member.storage_address.ip().to_string()
        }
    }
}

impl<'a> View<'a> {
    /// Ownership is under the replication of `keyspace`.
    pub async fn new(
        database: &'a Database,
        schema: &'a Schema,
        keyspace: Option<&str>,
        style: Style,
    ) -> CqlResult<Self> {
        let coordinator = database.coordinator();
        let find =
            |name| schema.keyspace(name).map(AsRef::as_ref).ok_or_else(|| invalid!("keyspace {name} does not exist"));
        let named: Option<&Keyspace> = keyspace.map(find).transpose()?;
        let one_copy = Replication::Simple { factor: 1 };
        let first =
            named.or(schema.keyspaces().next().map(AsRef::as_ref)).map_or(&one_copy, |keyspace| &keyspace.replication);
        let is_meaningful = named.is_some() || schema.keyspaces().all(|keyspace| keyspace.replication == *first);
        let (ownership, loads) = (is_meaningful.then(|| coordinator.ownership(first)), coordinator.loads().await);
        let (local, nodes, now) = (coordinator.local(), coordinator.nodes(), database.clock().seconds());
        Ok(Self { local, schema, nodes, loads, ownership, now, style })
    }

    /// Tokens are strings, since JSON's numbers cannot be trusted with them.
    fn node_json(&self, node: &NodeStatus) -> Value {
        let member = &node.member;
        json!({
            "host_id": member.id,
            "address": member.storage_address.ip(),
            "native_address": member.address.ip(),
            "native_port": member.address.port(),
            "storage_port": member.storage_address.port(),
            "data_center": member.data_center,
            "rack": member.rack,
            "up": node.is_up,
            "state": movement::state(node.standing).to_lowercase(),
            "generation": node.generation,
            "schema_version": Schema::version_at(node.epoch),
            "load_bytes": self.loads.get(&member.id),
            "owns": self.ownership.as_ref().and_then(|shares| shares.get(&member.id)),
            "tokens": Vec::from_iter(member.tokens.iter().map(|&token| self.local.partitioner.token_text(token))),
        })
    }

    pub fn nodes_json(&self) -> Value {
        self.nodes.iter().map(|node| self.node_json(node)).collect()
    }

    fn by_data_center(&self) -> BTreeMap<&str, Vec<&NodeStatus>> {
        let mut centers = BTreeMap::<_, Vec<_>>::new();
        self.nodes.iter().for_each(|node| centers.entry(&*node.member.data_center).or_default().push(node));
        centers
    }

    fn load(&self, node: &NodeStatus) -> String {
        self.loads.get(&node.member.id).map_or("?".into(), |&bytes| report::size(bytes))
    }

    fn owns(&self, node: &NodeStatus, decimals: usize) -> String {
        let share = self.ownership.as_ref().and_then(|shares| shares.get(&node.member.id));
        share.map_or("?".into(), |share| format!("{:.decimals$}%", share * 100.0))
    }
}
