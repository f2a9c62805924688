//! Runs a plan up to the point where it would touch rows, for the refusals that come only when values are bound.
//!
//! One that is `unbound` takes a `sample` for each marker, and a `standalone` one needs no server.

mod sample;
mod standalone;
mod unbound;

use cql::plan::{Plan, Work};
use cql::term::Bindings;
use futures_util::FutureExt;
use model::CqlResult;
use model::read::{Interrupt, Nearest, Neighbour, Pace, ReadCommand, ReadStats, RowSink};
use model::request::{ColumnSpec, Parameters, ResultSink};
use model::schema::{Keyspace, Table};

pub use self::standalone::Rehearsal;
use crate::context::Context;
use crate::database::Database;
use crate::guardrails::Guard;
use crate::read;
use crate::request::{Request, failure};
use crate::write::{self, Batch, Statement};

/// Keeps the warnings of a result, and nothing else.
#[derive(Default)]
pub struct Warnings(pub Vec<String>);

impl ResultSink for Warnings {
    fn begin(&mut self, _columns: &[ColumnSpec], _prepared_id: Option<&[u8; 16]>) {}

    fn cell(&mut self, _value: Option<&[u8]>) {}

    fn finish(&mut self, _rows: u32, _paging_state: Option<&[u8]>) {}

    fn warn(&mut self, warning: String) {
        self.0.push(warning);
    }
}

/// Finds nothing, and asks nobody.
struct NoRows;

impl read::Source for NoRows {
    // An aggregate of no rows may fail where that of some would not.
    const IS_ANSWERED: bool = false;

    async fn read(
        _: &Context<'_>,
        _: &Table,
        _: &ReadCommand<'_>,
        _: &mut impl RowSink,
    ) -> Result<ReadStats, Interrupt> {
        Ok(ReadStats::default())
    }

    async fn nearest(_: &Context<'_>, _: &Nearest) -> Result<Vec<Neighbour>, Interrupt> {
        Ok(Vec::new())
    }
}

impl Database {
    /// Refuses what a session would whatever the rows, and reads and writes none. The plan may be made from any schema,
    /// and `keyspace` is that of its first table. A conditional write is taken to apply. Gives the warnings.
    pub(crate) fn rehearse(
        &self,
        guard: &Guard,
        plan: &Plan,
        keyspace: &Keyspace,
        parameters: &Parameters<'_>,
    ) -> CqlResult<Vec<String>> {
        let mut warnings = Warnings::default();
        let sink = &mut warnings;
        let request = Request { parameters, pace: Pace::Blocking, tag: 0, arrived: None };
        let context = &Context::new(self, keyspace, guard, request);
        let bindings = Bindings { values: parameters.values, surroundings: self };
        let writes = Vec::from_iter(plan.writes().iter().map(|plan| Statement { plan, bindings }));
        let outcome = match &plan.work {
            Work::Select(plan) => {
                let buffers = &mut Default::default();
                let select = read::select::<NoRows>(plan, None, context, bindings, buffers, sink);
                select.now_or_never().expect("it asks nobody").map(drop)
            }
            Work::Write(_) => write::rehearse(&writes, None, context, sink),
            Work::Batch(plan) => {
                let timestamp = write::own_timestamp(plan.timestamp.as_ref(), &bindings)?;
                write::rehearse(&writes, Some(Batch { kind: plan.kind, timestamp }), context, sink)
            }
        };
        outcome.map_err(failure).map(|()| warnings.0)
    }
}
