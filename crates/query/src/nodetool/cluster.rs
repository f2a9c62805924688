//! The reports on the nodes themselves: `info`, `describecluster` and `gossipinfo`.

use std::collections::BTreeMap;

use cluster::NodeStatus;
use model::schema::Schema;

use super::View;
use crate::system::RELEASE_VERSION;

fn list(items: impl Iterator<Item: ToString>) -> String {
    Vec::from_iter(items.map(|item| item.to_string())).join(", ")
}

impl View<'_> {
    pub(super) fn info(&self) -> String {
        let lines = |me: &NodeStatus| {
            let token = match me.member.tokens[..] {
                [only] => self.local.partitioner.token_text(only),
                ref all => format!("({} tokens, which `helenus ring` lists)", all.len()),
            };
            [
                ("ID", me.member.id.to_string()),
                ("Gossip active", "true".into()),
                ("Native Transport active", "true".into()),
                ("Load", self.load(me)),
                ("Generation No", me.generation.to_string()),
                ("Uptime (seconds)", self.now.saturating_sub(self.local.started_at).to_string()),
                ("Data Center", me.member.data_center.clone()),
                ("Rack", me.member.rack.clone()),
                ("Token", token),
                ("Bootstrap state", "COMPLETED".into()),
            ]
        };
        self.nodes
            .iter()
            .filter(|node| node.is_me)
            .flat_map(lines)
            .map(|(name, value)| format!("{name:23}: {value}\n"))
            .collect()
    }

    pub(super) fn describe_cluster(&self) -> String {
        let (name, partitioner) = (&self.local.cluster_name, self.local.partitioner.class_name());
        let mut out =
            format!("Cluster Information:\n\tName: {name}\n\tPartitioner: {partitioner}\n\tSchema versions:\n");
        let mut versions = BTreeMap::<_, Vec<_>>::new();
        for node in &self.nodes {
            let version = if node.is_up { Schema::version_at(node.epoch).to_string() } else { "UNREACHABLE".into() };
            versions.entry(version).or_default().push(node.member.address.ip());
        }
        out.extend(versions.iter().map(|(version, nodes)| format!("\t\t{version}: [{}]\n\n", list(nodes.iter()))));
        let down = |nodes: &[&NodeStatus]| nodes.iter().filter(|node| !node.is_up).count();
        let unreachable = down(&Vec::from_iter(&self.nodes));
        let live = self.nodes.len() - unreachable;
        out += &format!("Stats for all nodes:\n\tLive: {live}\n\tJoining: 0\n\tMoving: 0\n\tLeaving: 0\n");
        out += &format!("\tUnreachable: {unreachable}\n\nData Centers: \n");
        for (name, nodes) in self.by_data_center() {
            out += &format!("\t{name} #Nodes: {} #Down: {}\n", nodes.len(), down(&nodes));
        }
        let addresses = list(self.nodes.iter().map(|node| node.member.storage_address));
        out += &format!("\nDatabase versions:\n\t{RELEASE_VERSION}: [{addresses}]\n\nKeyspaces:\n");
        for keyspace in self.schema.keyspaces() {
            let mut options = keyspace.replication.to_options();
            let class = options.remove("class").unwrap_or_default();
            let options = list(options.iter().map(|(name, value)| format!("{name}={value}")));
            let class = class.rsplit('.').next().unwrap_or_default();
            out += &format!("\t{} -> Replication class: {class} {{{options}}}\n", keyspace.name);
        }
        out
    }

    /// Where nodetool has the version of each fact, this has the node's epoch.
    pub(super) fn gossip_info(&self) -> String {
        let mut out = String::new();
        for NodeStatus { member, is_up, epoch, generation, .. } in &self.nodes {
            let status = format!("NORMAL,{}", self.local.partitioner.token_text(member.tokens[0]));
            let load = self.loads.get(&member.id).map(|bytes| ("LOAD", format!("{bytes}.0")));
            let facts = [
                ("SCHEMA", Schema::version_at(*epoch).to_string()),
                ("DC", member.data_center.clone()),
                ("RACK", member.rack.clone()),
                ("RELEASE_VERSION", RELEASE_VERSION.into()),
                ("HOST_ID", member.id.to_string()),
                ("RPC_READY", is_up.to_string()),
                ("INTERNAL_ADDRESS_AND_PORT", member.storage_address.to_string()),
                ("NATIVE_ADDRESS_AND_PORT", member.address.to_string()),
                ("STATUS_WITH_PORT", status),
                ("TOKENS", "<hidden>".into()),
            ];
            out += &format!("/{}\n  generation:{generation}\n", member.address.ip());
            out.extend(load.into_iter().chain(facts).map(|(name, value)| format!("  {name}:{epoch}:{value}\n")));
        }
        out
    }
}
