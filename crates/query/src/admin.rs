//! Runs ADMIN FLUSH and ADMIN COMPACT, which stand in for nodetool.

use cluster::Coordinator;
use cql::Catalog;
use cql::syntax::ast::{Admin, AdminVerb, QualifiedName};
use model::schema::TableId;
use model::{CqlResult, invalid};

/// Returns once the work is done.
pub fn execute(coordinator: &Coordinator, catalog: &Catalog, statement: &Admin) -> CqlResult<()> {
    let tables = stored_tables(catalog, statement)?;
    match statement.verb {
        AdminVerb::Flush => coordinator.flush(&tables),
        AdminVerb::Compact => coordinator.compact(&tables),
    }
}

/// System tables may be named, but have nothing on disk.
fn stored_tables(catalog: &Catalog, statement: &Admin) -> CqlResult<Vec<TableId>> {
    let tables: Vec<_> = match (statement.keyspace.as_deref(), &statement.tables[..]) {
        (None, _) => catalog.user.tables().collect(),
        (Some(name), []) => {
            catalog.keyspace(name).ok_or_else(|| invalid!("keyspace {name} does not exist"))?.tables.values().collect()
        }
        (keyspace, names) => (names.iter())
            .map(|name| Ok(catalog.table(&QualifiedName { keyspace: None, name: name.clone() }, keyspace)?.1))
            .collect::<CqlResult<_>>()?,
    };
    Ok(tables.into_iter().filter(|table| !table.is_system()).map(|table| table.id).collect())
}
