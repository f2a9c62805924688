//! Runs CREATE, ALTER and DROP.

use cluster::Coordinator;
use cql::syntax::ast::Ddl;
use cql::{Catalog, ddl};
use model::CqlResult;
use model::request::ResultSink;
use model::schema::{Schema, SchemaEvent};

/// Returns what changed, starting with what the statement named, once the change is durable and visible.
pub fn execute(
    coordinator: &Coordinator,
    system: &Schema,
    statement: &Ddl,
    current: Option<&str>,
    sink: &mut dyn ResultSink,
) -> CqlResult<Vec<SchemaEvent>> {
    let mut random = [0; 16];
    coordinator.env().random.fill(&mut random);
    let (mut events, mut warnings) = (Vec::new(), Vec::new());
    coordinator.alter_schema(|schema| {
        let context = ddl::Context {
            catalog: Catalog::new(schema, system),
            current,
            data_centers: &[(coordinator.local().data_center.clone(), 1)].into(),
            table_uuid: uuid::Builder::from_random_bytes(random).into_uuid(),
            now_micros: coordinator.next_timestamp(),
        };
        let command = ddl::plan(statement, &context, &mut warnings)?;
        events.extend(command.iter().flat_map(|command| command.events(schema)));
        Ok(command)
    })?;
    warnings.into_iter().for_each(|warning| sink.warn(warning));
    Ok(events)
}
