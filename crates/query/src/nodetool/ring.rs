//! The reports on who owns what: `status`, `ring` and `getendpoints`.

use cluster::{Coordinator, NodeStatus, RepairStatus};
use cql::Catalog;
use model::key::{Partitioner, Token};
use model::schema::Table;
use model::{CqlResult, invalid};

use super::movement::{purging, state};
use super::verb::Style;
use super::{NO_OWNERSHIP, Report, View};

impl View<'_> {
    pub fn status(&self, repair: Option<&RepairStatus>) -> Report {
        let owns = if self.ownership.is_some() { "Owns (effective)" } else { "Owns" };
        let heads = ["--", "Address", "Load", "Tokens", owns, "Host ID", "Rack"].map(String::from);
        let cells = |node: &NodeStatus| {
            let (member, state) =
                (&node.member, [if node.is_up { "U" } else { "D" }, &state(node.standing)[..1]].concat());
            let (address, tokens) = (self.style.address(node), member.tokens.len().to_string());
            [state, address, self.load(node), tokens, self.owns(node, 1), member.id.to_string(), member.rack.clone()]
        };
        let width = |column: usize| {
            self.nodes.iter().map(|node| cells(node)[column].len()).fold(heads[column].len(), usize::max)
        };
        let widths: [_; 7] = std::array::from_fn(width);
        let line = |cells: &[String; 7]| {
            Vec::from_iter(cells.iter().zip(widths).map(|(text, width)| format!("{text:width$}"))).join("  ") + "\n"
        };
        let mut out = String::new();
        for (name, nodes) in self.by_data_center() {
            let title = format!("Datacenter: {name}");
            out += &format!(
                "{title}\n{}\nStatus=Up/Down\n|/ State=Normal/Leaving/Joining/Moving\n",
                "=".repeat(title.len())
            );
            out.extend([line(&heads)].into_iter().chain(nodes.into_iter().map(|node| line(&cells(node)))));
            out += "\n";
        }
        out.extend(repair.map(purging));
        Report::new(out + if self.ownership.is_some() { "" } else { NO_OWNERSHIP }, self.nodes_json())
    }

    pub fn ring(&self) -> Report {
        let width = self.nodes.iter().map(|node| self.style.address(node).len() + 7).max().unwrap_or(0);
        let line = |[address, rack, status, state, load, owns, token]: [&str; 7]| {
            format!("{address:width$}{rack:12}{status:7}{state:8}{load:16}{owns:20}{token:44}\n")
        };
        let mut out = String::from("\n");
        for (name, nodes) in self.by_data_center() {
            let mut tokens =
                Vec::from_iter(nodes.iter().flat_map(|node| node.member.tokens.iter().map(move |&it| (it, node))));
            tokens.sort_by_key(|&(token, _)| token);
            let text = |token| self.local.partitioner.token_text(token);
            out += &format!("Datacenter: {name}\n==========\n");
            out += &line(["Address", "Rack", "Status", "State", "Load", "Owns", "Token"]);
            out += &match tokens[..] {
                [_, .., (last, _)] => line(["", "", "", "", "", "", &text(last)]),
                _ => "\n".into(),
            };
            for (token, node) in tokens {
                let (address, status) = (self.style.address(node), if node.is_up { "Up" } else { "Down" });
                out += &line([
                    &address,
                    &node.member.rack,
                    status,
                    state(node.standing),
                    &self.load(node),
                    &self.owns(node, 2),
                    &text(token),
                ]);
            }
            out += "\n";
        }
        if self.nodes.iter().any(|node| node.member.tokens.len() > 1) {
            out += "  Warning: \"nodetool ring\" is used to output all the tokens of a node.\n";
            out += "  To view status related info of a node use \"nodetool status\" instead.\n\n\n";
        }
        Report::new(out + "  " + if self.ownership.is_some() { "" } else { NO_OWNERSHIP }, self.nodes_json())
    }
}

pub fn endpoints(
    coordinator: &Coordinator,
    catalog: &Catalog,
    table: &Table,
    key: &str,
    style: Style,
) -> CqlResult<Report> {
    let keyspace = catalog.user.keyspace(&table.keyspace).ok_or_else(|| invalid!("Each node has its own {table}"))?;
    let token = token_of(key, table, coordinator.local().partitioner)?;
    let (ranges, nodes) = (coordinator.ranges(&keyspace.replication), coordinator.nodes());
    let (_, replicas) = ranges.iter().find(|(end, _)| *end >= token).unwrap_or(&ranges[0]);
    let replicas = replicas.iter().filter_map(|id| nodes.iter().find(|node| node.member.id == *id));
    let addresses = Vec::from_iter(replicas.map(|node| style.address(node)));
    Ok(Report::new(addresses.join("\n"), addresses.into()))
}

/// The values of a key of several columns have colons between them.
fn token_of(text: &str, table: &Table, partitioner: Partitioner) -> CqlResult<Token> {
    let (columns, mut key) = (table.partition_key(), Vec::new());
    let texts = Vec::from_iter(text.splitn(columns.len(), ':'));
    if texts.len() != columns.len() {
        return Err(invalid!("A key of {table} is {} values with colons between them", columns.len()));
    }
    let values = columns.iter().zip(texts).map(|(column, text)| cql::value::parse(&column.ty, text));
    partitioner.encode(values.collect::<CqlResult<Vec<_>>>()?, &mut key)?;
    Ok(partitioner.token_of(&key))
}
