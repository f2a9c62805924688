//! The reports on the nodes themselves: `info`, `describecluster` and `gossipinfo`.

use std::collections::BTreeMap;

use cluster::NodeStatus;
use model::schema::Schema;
use serde_json::{Value, json};

use super::{Report, View, movement};
use crate::system::RELEASE_VERSION;

fn list(items: impl Iterator<Item: ToString>) -> String {
    Vec::from_iter(items.map(|item| item.to_string())).join(", ")
}

impl View<'_> {
    pub fn info(&self, all_tokens: bool) -> Report {
        let Some(me) = self.nodes.iter().find(|node| node.is_me) else { return Report::done() };
        let uptime = self.now.saturating_sub(self.local.started_at);
        let tokens = match &me.member.tokens[..] {
            all @ [_, _, ..] if !all_tokens => {
                vec![format!("(invoke with -T/--tokens to see all {} tokens)", all.len())]
            }
            all => all.iter().map(|&token| self.local.partitioner.token_text(token)).collect(),
        };
        let facts = [
            ("ID", me.member.id.to_string()),
            ("Gossip active", "true".into()),
            ("Native Transport active", "true".into()),
            ("Load", self.load(me)),
            ("Generation No", me.generation.to_string()),
            ("Uptime (seconds)", uptime.to_string()),
            ("Data Center", me.member.data_center.clone()),
            ("Rack", me.member.rack.clone()),
        ];
        let facts = facts.into_iter().chain(tokens.into_iter().map(|token| ("Token", token)));
        let lines = facts.chain([("Bootstrap state", "COMPLETED".into())]);
        let mut json = self.node_json(me);
        json["uptime_seconds"] = uptime.into();
        Report::new(String::from_iter(lines.map(|(name, value)| format!("{name:23}: {value}\n"))), json)
    }

    pub fn describe_cluster(&self) -> Report {
        let (name, partitioner) = (&self.local.cluster_name, self.local.partitioner.class_name());
        let mut out =
            format!("Cluster Information:\n\tName: {name}\n\tPartitioner: {partitioner}\n\tSchema versions:\n");
        let mut versions = BTreeMap::<_, Vec<_>>::new();
        for node in &self.nodes {
            let version = if node.is_up { Schema::version_at(node.epoch).to_string() } else { "UNREACHABLE".into() };
            versions.entry(version).or_default().push(self.style.address(node));
        }
        out.extend(versions.iter().map(|(version, nodes)| format!("\t\t{version}: [{}]\n\n", list(nodes.iter()))));
        let down = |nodes: &[&NodeStatus]| nodes.iter().filter(|node| !node.is_up).count();
        let unreachable = down(&Vec::from_iter(&self.nodes));
        let live = self.nodes.len() - unreachable;
        let [joining, leaving] = ["Joining", "Leaving"].map(|state| movement::count(&self.nodes, state));
        out +=
            &format!("Stats for all nodes:\n\tLive: {live}\n\tJoining: {joining}\n\tMoving: 0\n\tLeaving: {leaving}\n");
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
        let keyspaces =
            Value::from_iter(self.schema.keyspaces().map(|it| (&it.name, json!(it.replication.to_options()))));
        let json = json!({
            "name": name, "partitioner": partitioner, "schema_versions": versions,
            "live": live, "unreachable": unreachable, "keyspaces": keyspaces,
        });
        Report::new(out, json)
    }

    /// Where nodetool has the version of each fact, this has the node's epoch.
    pub fn gossip_info(&self) -> Report {
        let mut out = String::new();
        for node @ NodeStatus { member, is_up, epoch, generation, .. } in &self.nodes {
            let state = movement::state(node.standing).replace("Joining", "Boot").to_uppercase();
            let status = format!("{state},{}", self.local.partitioner.token_text(member.tokens[0]));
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
            out += &format!("/{}\n  generation:{generation}\n", self.style.address(node));
            out.extend(load.into_iter().chain(facts).map(|(name, value)| format!("  {name}:{epoch}:{value}\n")));
        }
        Report::new(out, self.nodes_json())
    }
}
