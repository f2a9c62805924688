//! Describes the cluster in the words and layout of nodetool, so that scripts which read those go on working.
//!
//! Lines about what Helenus does not have, such as a Java heap, are left out.

mod cluster;
mod ring;
mod view;

use std::collections::BTreeMap;

use ::cluster::{LocalNode, NodeStatus};
use cql::Catalog;
use cql::syntax::ast::{Admin, QualifiedName, Report};
use model::schema::{Keyspace, Schema};
use model::{CqlResult, invalid};
use uuid::Uuid;

use crate::database::Database;

const NO_OWNERSHIP: &str = "Note: Non-system keyspaces don't have the same replication settings, effective ownership information is meaningless";

/// All that a report is made from.
struct View<'a> {
    local: &'a LocalNode,
    schema: &'a Schema,
    nodes: Vec<NodeStatus>,
    loads: BTreeMap<Uuid, u64>,
    /// `None` if keyspaces differ in it and none was named.
    ownership: Option<BTreeMap<Uuid, f64>>,
    now: u32,
}

pub async fn report(
    database: &Database,
    catalog: &Catalog<'_>,
    report: &Report<'_>,
    names: &Admin<'_>,
) -> CqlResult<String> {
    let (coordinator, schema) = (database.coordinator(), catalog.user);
    if let Report::ViewBuildStatus = report {
        let (Some(keyspace), [view]) = (&names.keyspace, &names.tables[..]) else {
            return Err(invalid!("VIEWBUILDSTATUS needs a keyspace and one view"));
        };
        return Ok(view::build_status(coordinator, keyspace, view).await);
    }
    let keyspace =
        |name| schema.keyspace(name).map(AsRef::as_ref).ok_or_else(|| invalid!("keyspace {name} does not exist"));
    let named: Option<&Keyspace> = names.keyspace.as_deref().map(keyspace).transpose()?;
    let nodes = coordinator.nodes();
    if let Report::Endpoints(key) = report {
        let (Some(keyspace), [table]) = (named, &names.tables[..]) else {
            return Err(invalid!("GETENDPOINTS needs a keyspace and one table"));
        };
        let (_, table) = catalog.table(&QualifiedName { keyspace: None, name: table.clone() }, Some(&keyspace.name))?;
        let token = ring::token_of(key, table, coordinator.local().partitioner)?;
        let ranges = coordinator.ranges(&keyspace.replication);
        let (_, replicas) = ranges.iter().find(|(end, _)| *end >= token).unwrap_or(&ranges[0]);
        let replicas = replicas.iter().filter_map(|id| nodes.iter().find(|node| node.member.id == *id));
        return Ok(replicas.map(|node| format!("{}\n", node.member.address.ip())).collect());
    }

    let one_copy = model::schema::Replication::Simple { factor: 1 };
    let first =
        named.or(schema.keyspaces().next().map(AsRef::as_ref)).map_or(&one_copy, |keyspace| &keyspace.replication);
    let is_meaningful = named.is_some() || schema.keyspaces().all(|keyspace| keyspace.replication == *first);
    let (ownership, loads) = (is_meaningful.then(|| coordinator.ownership(first)), coordinator.loads().await);
    let view = View { local: coordinator.local(), schema, nodes, loads, ownership, now: database.clock().seconds() };
    Ok(match report {
        Report::Status => view.status(),
        Report::Ring => view.ring(),
        Report::Info => view.info(),
        Report::DescribeCluster => view.describe_cluster(),
        Report::GossipInfo | Report::Endpoints(_) | Report::ViewBuildStatus => view.gossip_info(),
    })
}

impl View<'_> {
    fn by_data_center(&self) -> BTreeMap<&str, Vec<&NodeStatus>> {
        let mut centers = BTreeMap::<_, Vec<_>>::new();
        self.nodes.iter().for_each(|node| centers.entry(&*node.member.data_center).or_default().push(node));
        centers
    }

    fn load(&self, node: &NodeStatus) -> String {
        let Some(&bytes) = self.loads.get(&node.member.id) else { return "?".into() };
        let power = (bytes.max(1).ilog2() / 10).min(4);
        let amount = format!("{:.2}", bytes as f64 / 1024_f64.powi(power as i32));
        let unit = ["bytes", "KiB", "MiB", "GiB", "TiB"][power as usize];
        format!("{} {unit}", amount.trim_end_matches('0').trim_end_matches('.'))
    }

    fn owns(&self, node: &NodeStatus, decimals: usize) -> String {
        let share = self.ownership.as_ref().and_then(|shares| shares.get(&node.member.id));
        share.map_or("?".into(), |share| format!("{:.decimals$}%", share * 100.0))
    }
}
