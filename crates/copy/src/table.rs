//! What the server's schema tables say of a table.

use anyhow::{Context, Result, bail};
use model::schema::Quoted;
use scylla::client::session::Session;

/// In the order in which cqlsh lists columns. It puts static ones among the regular ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    PartitionKey,
    Clustering,
    Static,
    Regular,
}

#[derive(Debug)]
pub struct Column {
    pub name: String,
    pub role: Role,
    /// As CQL spells it.
    pub type_name: String,
}

impl Column {
    pub fn is_key(&self) -> bool {
        self.role < Role::Static
    }
}

pub struct Table {
    pub keyspace: String,
    pub name: String,
    /// The key, and then the rest by name.
    pub columns: Vec<Column>,
}

impl Table {
    pub async fn find(session: &Session, keyspace: Option<&str>, name: &str) -> Result<Self> {
        let keyspace = keyspace.context("Not in any keyspace. Run USE, or name the table as keyspace.table")?;
        let mut table = Self { keyspace: keyspace.into(), name: name.into(), columns: Vec::new() };
        let schema = if keyspace == "system_views" { "system_virtual_schema" } else { "system_schema" };
        let select = format!(
            "SELECT column_name, kind, position, type FROM {schema}.columns WHERE keyspace_name = ? AND table_name = ?"
        );
        let rows = session.query_unpaged(select, (keyspace, name)).await?.into_rows_result()?;
        let mut rows = rows.rows::<(String, &str, i32, String)>()?.collect::<Result<Vec<_>, _>>()?;
        if rows.is_empty() {
            bail!("There is no table {table}");
        }
        rows.retain(|(.., type_name)| type_name != "empty");
        if schema == "system_schema" && table.is_compact_with_no_clustering(session).await? {
            // Its own columns are listed as static, beside a hidden clustering column and a hidden value.
            rows.retain(|&(_, kind, ..)| matches!(role(kind), Role::PartitionKey | Role::Static));
        }
        rows.sort_by_key(|&(_, kind, position, _)| (role(kind).min(Role::Static), position));
        table.columns.extend(rows.into_iter().map(|(name, kind, _, type_name)| Column {
            name,
            role: role(kind),
            type_name,
        }));
        Ok(table)
    }

    async fn is_compact_with_no_clustering(&self, session: &Session) -> Result<bool> {
        let select = "SELECT flags FROM system_schema.tables WHERE keyspace_name = ? AND table_name = ?";
        let found = session.query_unpaged(select, (&self.keyspace, &self.name)).await?.into_rows_result()?;
        let flags = found.maybe_first_row::<(Vec<&str>,)>()?;
        Ok(flags.is_some_and(|(flags,)| !flags.contains(&"compound") && !flags.contains(&"dense")))
    }

    pub fn column(&self, name: &str) -> Result<&Column> {
        self.columns
            .iter()
            .find(|column| column.name == name)
            .with_context(|| format!("{self} has no column {}. It has {}", Quoted(name), list(&self.columns)))
    }
}

impl std::fmt::Display for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", Quoted(&self.keyspace), Quoted(&self.name))
    }
}

fn role(kind: &str) -> Role {
    match kind {
        "partition_key" => Role::PartitionKey,
        "clustering" => Role::Clustering,
        "static" => Role::Static,
        _ => Role::Regular,
    }
}

/// The names of columns, as a list in CQL.
pub fn list<'a>(columns: impl IntoIterator<Item = &'a Column>) -> String {
    columns.into_iter().map(|column| Quoted(&column.name).to_string()).collect::<Vec<_>>().join(", ")
}
