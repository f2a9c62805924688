//! Takes a conditional request through the coordinator, which may read its partition and ask for its changes many times.

use cluster::{Conditional, Proposer, Writer};
use model::CqlResult;
use model::mutation::Mutations;
use model::read::{Flow, Interrupt, ReadCommand, RowSink};
use model::request::ResultSink;
use model::row::LiveRow;

use super::conditional::{self, Conditions};
use super::encode::{Encoder, Known};
use super::snapshot::Snapshot;
use super::{Buffers, Statement};
use crate::context::Context;
use crate::indexed::check_writes;
use crate::request::Outcome;

pub(super) async fn write_if(
    statements: &[Statement<'_>],
    in_batch: bool,
    context: &Context<'_>,
    writer: &mut Writer,
    buffers: &mut Buffers,
    sink: &mut impl ResultSink,
) -> Result<Outcome, Interrupt> {
    let (table, parameters) = (&statements[0].plan.table, context.parameters);
    let conditions = Conditions::bind(statements, in_batch, context, &mut buffers.encoder)?;
    let snapshot = conditions.snapshot();
    let slices = snapshot.slices();
    let read = &ReadCommand::of(table.id, &conditions.key, &slices, context.now);
    let mut attempt = Attempt { statements, conditions: &conditions, context, buffers, snapshot, applied: false };
    let (serial, commit) = (parameters.serial_consistency, parameters.consistency);
    let conditional = Conditional { keyspace: context.keyspace, table, read, serial, commit };
    writer.compare_and_set(conditional, context.pace, context.tag, &mut attempt).await?;
    if attempt.applied {
        conditional::answer_plainly(table, true, sink);
    } else {
        conditions.refuse(&attempt.snapshot, in_batch, sink);
    }
    Ok(Outcome::RowsWhenDone)
}

/// A conditional request, as the coordinator sees it.
struct Attempt<'a> {
    statements: &'a [Statement<'a>],
    conditions: &'a Conditions<'a>,
    context: &'a Context<'a>,
    buffers: &'a mut Buffers,
    snapshot: Snapshot,
    applied: bool,
}

impl RowSink for Attempt<'_> {
    fn partition(&mut self, key: &[u8], statics: Option<&LiveRow>) -> Result<Flow, Interrupt> {
        self.snapshot.partition(key, statics)
    }

    fn row(&mut self, position: &[u8], row: &LiveRow) -> Result<Flow, Interrupt> {
        self.snapshot.row(position, row)
    }

    fn rows_wanted(&self) -> u32 {
        self.snapshot.rows_wanted()
    }
}

impl Proposer for Attempt<'_> {
    fn begin(&mut self) {
        self.snapshot.clear();
    }

    fn has_applied(&mut self) {
        self.applied = true;
    }

    fn propose(&mut self, timestamp: i64) -> CqlResult<Option<&Mutations>> {
        self.applied = self.conditions.hold(&self.snapshot);
        let (context, Buffers { mutations, encoder: buffers }) = (self.context, &mut *self.buffers);
        mutations.clear();
        for &statement in self.statements.iter().filter(|_| self.applied) {
            let mut encoder = Encoder { context, buffers, mutations, known: Known::Snapshot(&self.snapshot) };
            encoder.add(statement, timestamp).map_err(|interrupt| match interrupt {
                Interrupt::Failed(error) => error,
                _ => unreachable!("each statement names one row, and reads only the snapshot"),
            })?;
        }
        check_writes(self.statements.iter().map(Statement::indexed), mutations)?;
        // This may run several times, so it gives no warnings.
        context.guardrails.map_or(Ok(()), |it| it.check_values(self.statements, mutations, &mut drop))?;
        Ok(self.applied.then_some(mutations))
    }
}
