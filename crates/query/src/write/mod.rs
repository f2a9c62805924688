//! Runs INSERT, UPDATE, DELETE and BATCH. A single statement is a batch of one.
//!
//! `encode` walks each statement's keys and `cells` its changes, copying values from the request straight into one
//! buffer of mutations. That buffer goes to the coordinator whole, so a request is atomic, and one that fails on its
//! way there has changed nothing. With an IF clause the coordinator first reads the partition into a `snapshot`, and
//! `conditional` decides whether the buffer is filled at all.

mod cells;
mod conditional;
mod encode;
mod snapshot;
mod warnings;

use std::sync::Arc;

use cluster::{Proposer, Writer};
use cql::term::{Bindings, Term};
use cql::write::WritePlan;
use model::mutation::Mutations;
use model::read::{Flow, Interrupt, Partitions, ReadCommand, RowSink};
use model::request::{BatchKind, ResultSink};
use model::row::LiveRow;
use model::schema::Keyspace;
use model::{Consistency, CqlError, CqlResult, invalid};

use self::conditional::Conditions;
use self::encode::Encoder;
use self::snapshot::Snapshot;
use crate::bind::Integer;
use crate::context::Context;
use crate::session::Outcome;

/// A session's buffers are freed after a request whose mutations took more than this.
const KEPT_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub(crate) struct Statement<'a> {
    pub plan: &'a WritePlan,
    pub bindings: Bindings<'a>,
}

#[derive(Clone, Copy)]
pub(crate) struct Batch {
    pub kind: BatchKind,
    /// From its USING TIMESTAMP.
    pub timestamp: Option<i64>,
}

#[derive(Default)]
pub(crate) struct Buffers {
    mutations: Mutations,
    encoder: encode::Buffers,
}

/// There is at least one statement, and they have passed [`cql::write::check_batch`].
#[inline]
pub(crate) fn run(
    statements: &[Statement],
    batch: Option<Batch>,
    context: &Context,
    writer: &mut Writer,
    buffers: &mut Buffers,
    sink: &mut impl ResultSink,
) -> Result<Outcome, Interrupt> {
    buffers.mutations.clear();
    let outcome = if statements.iter().any(|statement| statement.plan.precondition.is_some()) {
        write_if(statements, batch.is_some(), context, writer, buffers, sink)
    } else {
        write(statements, batch, context, writer, buffers, sink)
    };
    if buffers.mutations.capacity() > KEPT_BYTES {
        *buffers = Buffers::default();
    }
    outcome
}

#[inline]
fn write(
    statements: &[Statement],
    batch: Option<Batch>,
    context: &Context,
    writer: &mut Writer,
    Buffers { mutations, encoder: buffers }: &mut Buffers,
    sink: &mut impl ResultSink,
) -> Result<Outcome, Interrupt> {
    let (coordinator, level, first) =
        (context.database.coordinator(), context.parameters.consistency, &statements[0].plan.table);
    if first.counter && level == Consistency::Any {
        return Err(invalid!("Consistency level ANY is not yet supported for counter table {}", first.name).into());
    } else if first.counter && level.is_serial() {
        return Err(invalid!("Counter operations are inherently non-serializable").into());
    }
    let timestamp = batch.and_then(|batch| batch.timestamp).or(context.parameters.timestamp_micros);
    // Increments and deletions of a counter take effect in the order in which they come, whatever clients' clocks say.
    let timestamp = timestamp.filter(|_| !first.counter).unwrap_or_else(|| coordinator.next_timestamp());

    for &statement in statements {
        let table = &statement.plan.table;
        let is_elsewhere = table.id != first.id && table.keyspace != first.keyspace;
        let other = if is_elsewhere { Some(other_keyspace(context, &table.keyspace)?) } else { None };
        let keyspace = other.as_deref().unwrap_or(context.keyspace);
        Encoder { context, keyspace, buffers, mutations, snapshot: None }.add(statement, timestamp)?;
    }
    if let Some(batch) = batch {
        warnings::check_batch(batch.kind, statements, mutations, sink)?;
    }
    if mutations.is_empty() && !level.is_serial() {
        return Ok(Outcome::Void);
    } else if first.counter {
        writer.add(context.keyspace, mutations, level, context.now, context.pace, context.tag)?;
    } else {
        writer.write(context.keyspace, mutations, level, context.tag)?;
    }
    Ok(Outcome::VoidWhenDone)
}

/// A further keyspace of a batch, which must be able to meet the consistency level too.
fn other_keyspace(context: &Context, name: &str) -> CqlResult<Arc<Keyspace>> {
    let coordinator = context.database.coordinator();
    let keyspace =
        coordinator.schema().keyspace(name).cloned().ok_or_else(|| invalid!("keyspace {name} does not exist"))?;
    coordinator.check_write(&keyspace, context.parameters.consistency)?;
    Ok(keyspace)
}

fn write_if(
    statements: &[Statement],
    in_batch: bool,
    context: &Context,
    writer: &mut Writer,
    buffers: &mut Buffers,
    sink: &mut impl ResultSink,
) -> Result<Outcome, Interrupt> {
    let (table, parameters) = (&statements[0].plan.table, context.parameters);
    let conditions = Conditions::bind(statements, in_batch, context, &mut buffers.encoder)?;
    let snapshot = conditions.snapshot();
    let (partitions, slices) = (Partitions::One(&conditions.key), &snapshot.slices());
    let command = ReadCommand { table: table.id, partitions, slices, reversed: false, resume: None, now: context.now };
    let mut attempt = Attempt { statements, conditions: &conditions, context, buffers, snapshot, applied: false };
    let (serial, commit) = (parameters.serial_consistency, parameters.consistency);
    writer.compare_and_set(context.keyspace, &command, serial, commit, context.pace, context.tag, &mut attempt)?;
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
}

impl Proposer for Attempt<'_> {
    fn propose(&mut self, timestamp: i64) -> CqlResult<Option<&Mutations>> {
        self.applied = self.conditions.hold(&self.snapshot);
        let (context, Buffers { mutations, encoder: buffers }) = (self.context, &mut *self.buffers);
        mutations.clear();
        for &statement in self.statements.iter().filter(|_| self.applied) {
            let mut encoder =
                Encoder { context, keyspace: context.keyspace, buffers, mutations, snapshot: Some(&self.snapshot) };
            encoder.add(statement, timestamp).map_err(|interrupt| match interrupt {
                Interrupt::Failed(error) => error,
                _ => unreachable!("each statement names one row, and reads only the snapshot"),
            })?;
        }
        Ok(self.applied.then_some(mutations))
    }
}

/// The value of a USING TIMESTAMP, unless it is absent or unset.
#[inline]
pub(crate) fn own_timestamp(term: Option<&Term>, bindings: &Bindings) -> CqlResult<Option<i64>> {
    match Integer::bind(term, bindings)? {
        Integer::Unset => Ok(None),
        Integer::Null => Err(CqlError::invalid("Invalid null value of timestamp")),
        Integer::Is(timestamp) => Ok(Some(timestamp)),
    }
}
