//! The statements that have no plan, and run from their syntax trees.

use std::sync::Arc;

use cql::Catalog;
use cql::syntax::ast;
use model::request::{Parameters, ResultSink};
use model::schema::{Schema, Table};
use model::{CqlResult, invalid};

use crate::auth::{self, Caller};
use crate::database::Database;
use crate::request::Outcome;
use crate::{admin, ddl, describe, system};

/// It may take long.
pub(crate) async fn run(
    statement: &ast::Statement<'_>,
    database: &Database,
    schema: &Schema,
    caller: Caller<'_>,
    parameters: &Parameters<'_>,
    sink: &mut dyn ResultSink,
) -> CqlResult<Outcome> {
    let (coordinator, catalog, current) = (database.coordinator(), database.catalog(schema), caller.keyspace);
    match statement {
        ast::Statement::Truncate(name) => {
            let table = truncated(catalog, name, current)?;
            database.guardrails_for(caller.user).map_or(Ok(()), |it| it.check_removal(&mut |text| sink.warn(text)))?;
            coordinator.truncate(table).await.map(|()| Outcome::Void)
        }
        ast::Statement::Ddl(statement) => {
            let events = ddl::execute(database, statement, caller, sink).await?;
            Ok(events.into_iter().next().map_or(Outcome::Void, Outcome::SchemaChange))
        }
        ast::Statement::Roles(statement) => {
            auth::change(database, statement, caller, sink).await.map(|()| Outcome::Void)
        }
        ast::Statement::List(statement) => auth::list(database, catalog, statement, caller, sink),
        ast::Statement::Describe(statement) => {
            describe::execute(coordinator, &catalog, statement, current, parameters, sink).map(|()| Outcome::Rows)
        }
        ast::Statement::Admin(statement) => admin::execute(database, &catalog, statement, sink).await,
        _ => unreachable!("any other statement has a plan, or is USE"),
    }
}

pub(crate) fn check_use(catalog: Catalog, keyspace: &str) -> CqlResult<()> {
    catalog.keyspace(keyspace).map(drop).ok_or_else(|| invalid!("Keyspace '{keyspace}' does not exist"))
}

/// The table that a TRUNCATE names, if it may be emptied.
pub(crate) fn truncated<'a>(
    catalog: Catalog<'a>,
    name: &ast::QualifiedName,
    current: Option<&str>,
) -> CqlResult<&'a Arc<Table>> {
    match catalog.table(name, current)?.1 {
        table if table.is_system() => Err(system::refuse("Truncation", table)),
        table if table.view.is_some() => {
            Err(invalid!("Cannot TRUNCATE materialized view directly; must truncate base table instead"))
        }
        table => Ok(table),
    }
}
