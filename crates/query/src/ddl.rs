//! Runs CREATE, ALTER and DROP.

use std::collections::BTreeMap;
use std::sync::Arc;

use cluster::Coordinator;
use cql::syntax::ast::Ddl;
use cql::{Catalog, ddl};
use model::CqlResult;
use model::request::ResultSink;
use model::schema::{Schema, SchemaEvent};

/// Returns what changed, starting with what the statement named, once the change is durable and visible.
pub async fn execute(
    coordinator: &Arc<Coordinator>,
    system: &Schema,
    statement: &Ddl<'_>,
    current: Option<&str>,
    sink: &mut dyn ResultSink,
) -> CqlResult<Vec<SchemaEvent>> {
    let (mut events, mut warnings) = (Vec::new(), Vec::new());
    let decide = |schema: &Schema| {
        let mut data_centers = BTreeMap::new();
        coordinator.nodes().into_iter().for_each(|node| *data_centers.entry(node.member.data_center).or_default() += 1);
        let context = ddl::Context {
            catalog: Catalog::new(schema, system),
            current,
            partitioner: coordinator.local().partitioner,
            data_centers: &data_centers,
            table_uuid: uuid::Builder::from_random_bytes(coordinator.env().random.bytes()).into_uuid(),
            now_micros: coordinator.next_timestamp(),
        };
        warnings.clear();
        let command = ddl::plan(statement, &context, &mut warnings)?;
        events = command.iter().flat_map(|command| command.events(schema)).collect();
        Ok(command)
    };
    coordinator.alter_schema(decide).await?;
    warnings.into_iter().for_each(|warning| sink.warn(warning));
    Ok(events)
}
