//! Runs CREATE, ALTER and DROP.

use std::collections::BTreeMap;

use cql::ddl;
use cql::syntax::ast::Ddl;
use model::CqlResult;
use model::request::ResultSink;
use model::schema::{Schema, SchemaEvent};

use crate::auth::{self, Caller};
use crate::database::Database;

/// Returns what changed, starting with what the statement named, once the change is durable and visible.
pub async fn execute(
    database: &Database,
    statement: &Ddl<'_>,
    caller: Caller<'_>,
    sink: &mut dyn ResultSink,
) -> CqlResult<Vec<SchemaEvent>> {
    let (coordinator, current) = (database.coordinator(), caller.keyspace);
    let (mut events, mut warnings, mut created) = (Vec::new(), Vec::new(), None);
    let guardrails = database.guardrails_for(caller.user);
    let stripped = guardrails.map(|it| it.check_properties(statement, &mut |text| sink.warn(text))).transpose()?;
    let statement = stripped.as_deref().unwrap_or(statement);
    let decide = |schema: &Schema| {
        let catalog = database.catalog(schema);
        // The schema may have changed since the session checked.
        database.authorize(caller.user, |rights| rights.check_ddl(statement, catalog, current))?;
        let mut data_centers = BTreeMap::new();
        coordinator.nodes().into_iter().for_each(|node| *data_centers.entry(node.member.data_center).or_default() += 1);
        let context = ddl::Context {
            catalog,
            current,
            partitioner: coordinator.local().partitioner,
            data_centers: &data_centers,
            table_uuid: uuid::Builder::from_random_bytes(coordinator.env().random.bytes()).into_uuid(),
            now_micros: coordinator.next_timestamp(),
        };
        warnings.clear();
        let command = ddl::plan(statement, &context, &mut warnings)?;
        if let Some(command) = &command {
            database.policy().check_schema(statement, command, schema)?;
            guardrails
                .map_or(Ok(()), |it| it.check_schema(statement, command, schema, &mut |text| warnings.push(text)))?;
        }
        events = command.iter().flat_map(|command| command.events(schema)).collect();
        created = command.clone().filter(|_| matches!(statement, Ddl::CreateKeyspace { .. } | Ddl::CreateTable(_)));
        Ok(command)
    };
    coordinator.alter_schema(decide).await?;
    if let Some(created) = &created {
        auth::grant_to_creator(database, caller.user, created).await?;
    }
    warnings.into_iter().for_each(|warning| sink.warn(warning));
    Ok(events)
}
