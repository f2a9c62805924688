//! SHOW HOST, VERSION and REPLICAS.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use model::key::Partitioner;
use scylla::cluster::metadata::Strategy;
use scylla::frame::response::result::TableSpec;
use scylla::routing::Token;

use crate::connection::{Connection, Node};
use crate::shell::Shell;

impl Shell {
    pub fn show_host(&mut self) -> Result<()> {
        let Connection { node, target, .. } = &self.connection;
        self.console.say(&format!("Connected to {} at {}:{}", node.cluster_name, target.host, target.port))
    }

    pub fn show_version(&mut self) -> Result<()> {
        let Node { release_version, cql_version, .. } = &self.connection.node;
        let own = env!("CARGO_PKG_VERSION");
        self.console.say(&format!(
            "[helenus {own} | Cassandra {release_version} | CQL spec {cql_version} | Native protocol v4]"
        ))
    }

    pub async fn show_replicas(&mut self, token: i64, keyspace: Option<String>) -> Result<()> {
        let Connection { node, target, session, .. } = &self.connection;
        ensure!(node.partitioner == Partitioner::Murmur3.class_name(), "SHOW REPLICAS knows only Murmur3Partitioner.");
        let keyspace = keyspace.or(target.keyspace.clone()).context("Not in any keyspace.")?;
        let select = "SELECT replication FROM system_schema.keyspaces WHERE keyspace_name = ?";
        let found = self.connection.select(select, (&keyspace,)).await?.pop();
        let (replication,) = found.with_context(|| format!("Keyspace '{keyspace}' not found."))?;
        let strategy = strategy(replication)?;
        session.refresh_metadata().await?;
        let (cluster, table) = (session.get_cluster_state(), TableSpec::borrowed(&keyspace, ""));
        let replicas = cluster.replica_locator().replicas_for_token(Token::new(token), &strategy, None, &table);
        let addresses =
            replicas.into_replicas_ordered().into_iter().map(|(node, _)| format!("'{}'", node.address.ip()));
        self.console.say(&format!("[{}]", Vec::from_iter(addresses).join(", ")))
    }
}

fn strategy(mut replication: HashMap<String, String>) -> Result<Strategy> {
    let name = replication.remove("class").unwrap_or_default();
    let factors = replication.iter().map(|(key, factor)| Ok((key.clone(), factor.parse()?)));
    let factors: HashMap<String, usize> = factors.collect::<Result<_>>()?;
    Ok(match factors.get("replication_factor") {
        _ if name.ends_with("NetworkTopologyStrategy") => {
            Strategy::NetworkTopologyStrategy { datacenter_repfactors: factors }
        }
        Some(&replication_factor) => Strategy::SimpleStrategy { replication_factor },
        None => bail!("{name} places no data by token."),
    })
}
