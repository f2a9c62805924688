//! The reports on who owns what: `status`, `ring` and `getendpoints`.

use cluster::NodeStatus;
use model::key::{Partitioner, Token};
use model::schema::Table;
use model::{CqlResult, invalid};

use super::{NO_OWNERSHIP, View};

impl View<'_> {
    pub(super) fn status(&self) -> String {
        let owns = if self.ownership.is_some() { "Owns (effective)" } else { "Owns" };
        let heads = ["--", "Address", "Load", "Tokens", owns, "Host ID", "Rack"].map(String::from);
        let cells = |node: &NodeStatus| {
            let (member, state) = (&node.member, if node.is_up { "UN" } else { "DN" });
            let (address, tokens) = (member.address.ip().to_string(), member.tokens.len().to_string());
            [
                state.into(),
                address,
                self.load(node),
                tokens,
                self.owns(node, 1),
                member.id.to_string(),
                member.rack.clone(),
            ]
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
        out + if self.ownership.is_some() { "" } else { NO_OWNERSHIP }
    }

    pub(super) fn ring(&self) -> String {
        let width = self.nodes.iter().map(|node| node.member.address.ip().to_string().len() + 7).max().unwrap_or(0);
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
                let (address, status) = (node.member.address.ip().to_string(), if node.is_up { "Up" } else { "Down" });
                out += &line([
                    &address,
                    &node.member.rack,
                    status,
                    "Normal",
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
        out + "  " + if self.ownership.is_some() { "" } else { NO_OWNERSHIP }
    }
}

/// The values of a key of several columns have colons between them.
pub(super) fn token_of(text: &str, table: &Table, partitioner: Partitioner) -> CqlResult<Token> {
    let (columns, mut key) = (table.partition_key(), Vec::new());
    let texts = Vec::from_iter(text.splitn(columns.len(), ':'));
    if texts.len() != columns.len() {
        return Err(invalid!("A key of {table} is {} values with colons between them", columns.len()));
    }
    let values = columns.iter().zip(texts).map(|(column, text)| cql::value::parse(&column.ty, text));
    partitioner.encode(values.collect::<CqlResult<Vec<_>>>()?, &mut key)?;
    Ok(partitioner.token_of(&key))
}
