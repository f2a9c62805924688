//! Runs EXPLAIN.
//!
//! [`cql::explain`] has all that follows from the schema. To that, `forecast` adds what only a node knows, and
//! `analyze` runs a SELECT and keeps none of its rows. Nothing else is run: a statement is only rehearsed.

mod analyze;
mod forecast;

use cql::explain::{Explainer, Explanation, Row};
use cql::plan::{Plan, Work};
use cql::syntax::{self, ast};
use cql::term::Bindings;
use model::error::ErrorKind;
use model::read::Interrupt;
use model::request::{ColumnSpec, Parameters, ResultSink};
use model::schema::{Keyspace, Schema};
use model::{CqlResult, CqlType};

use crate::auth::Caller;
use crate::context::Context;
use crate::database::{Database, check_writable};
use crate::guardrails::Guard;
use crate::request::{Request, by_name, check_bound};

pub(crate) fn columns() -> Vec<ColumnSpec> {
    let column = |name: &str| ColumnSpec {
        keyspace: "system".into(),
        table: "explain".into(),
        name: name.into(),
        ty: CqlType::Text,
    };
    vec![column("item"), column("detail")]
}

impl Database {
    /// One that rehearses nothing.
    pub(crate) fn explainer<'a>(&'a self, schema: &'a Schema, keyspace: Option<&'a str>) -> Explainer<'a> {
        let partitioner = self.coordinator().local().partitioner;
        Explainer { catalog: self.catalog(schema), keyspace, partitioner, rehearse: &|plan, _| check_writable(plan) }
    }
}

/// The answer is one page, whatever size was asked for. Blocks.
pub(crate) async fn execute(
    database: &Database,
    explain: &ast::Explain<'_>,
    (caller, guard): (Caller<'_>, &Guard),
    request: Request<'_>,
    sink: &mut dyn ResultSink,
) -> Result<(), Interrupt> {
    let schema = database.coordinator().schema();
    let plan = permitted_plan(database, explain.statement, caller, &schema)?;
    let markers = database.explainer(&schema, caller.keyspace).markers(explain.statement);
    let named = by_name(&markers, request.parameters);
    let values = named.as_deref().unwrap_or(request.parameters.values);
    // Without its values a statement can still be explained, but not run.
    if !values.is_empty() || (explain.analyzes && plan.is_some()) {
        check_bound(markers.len(), values)?;
    }
    let parameters = &Parameters { values, paging_state: None, ..*request.parameters };
    let explanation = {
        let rehearse = |plan: &Plan, keyspace: &Keyspace| {
            check_writable(plan)?;
            let has_same_markers =
                plan.markers.iter().map(|it| (&it.name, &it.ty)).eq(markers.iter().map(|it| (&it.name, &it.ty)));
            match !values.is_empty() && has_same_markers {
                true => database.rehearse(guard, plan, keyspace, parameters).map(drop),
                false => database.rehearse_unbound(guard, plan, keyspace, parameters).map(drop),
            }
        };
        Explainer { rehearse: &rehearse, ..database.explainer(&schema, caller.keyspace) }.explain(explain.statement)
    };
    let explanation = explanation.expect("the parser lets in only statements about rows");
    let mut rows = Vec::new();
    match (&explanation, &plan) {
        (Explanation::Accepted(all), Some(plan)) => {
            let bindings = (values.len() == markers.len()).then_some(Bindings { values, surroundings: database });
            let forecast = forecast::Forecast { database, parameters, bindings };
            let mut more = match &plan.work {
                Work::Select(select) => vec![forecast.of_select(select, &all[0])?],
                _ => plan.writes().iter().map(|write| forecast.of_write(write)).collect::<CqlResult<_>>()?,
            };
            rows = explanation.rows_with(|at| std::mem::take(&mut more[at]));
            if let (true, Work::Select(select), Some(bindings)) = (explain.analyzes, &plan.work, bindings)
                && let Some(keyspace) = database.catalog(&schema).keyspace(&select.table.keyspace)
            {
                let context = Context::new(database, keyspace, guard, Request { parameters, ..request });
                rows.extend(analyze::run(select, &context, bindings).await?);
            }
        }
        _ => rows.extend(explanation.rows()),
    }
    answer(&rows, sink);
    Ok(())
}

/// Fails if the caller may not run the statement. One that is refused has no plan, and still needs the right to its tables.
fn permitted_plan(database: &Database, text: &str, caller: Caller, schema: &Schema) -> CqlResult<Option<Plan>> {
    match syntax::parse(text).and_then(|parsed| database.plan_for(caller, &parsed, schema)) {
        Err(error) if *error.kind() != ErrorKind::Unauthorized => database.authorize(caller.user, |rights| {
            let tables = database.explainer(schema, caller.keyspace).tables(text);
            tables.into_iter().try_for_each(|(table, reads)| rights.check_table(table, reads)).map(|()| None)
        }),
        planned => planned,
    }
}

fn answer(rows: &[Row], sink: &mut dyn ResultSink) {
    sink.begin(&columns(), None);
    rows.iter().flat_map(|(item, detail)| [item.as_bytes(), detail.as_bytes()]).for_each(|cell| sink.cell(Some(cell)));
    sink.finish(rows.len() as u32, None);
}
