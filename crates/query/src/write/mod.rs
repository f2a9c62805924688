//! Runs INSERT, UPDATE, DELETE and BATCH. A single statement is a batch of one.
//!
//! `encode` walks each statement's keys and `cells` its changes, copying values from the request straight into one
//! buffer of mutations. That buffer goes to the coordinator whole, so a request is atomic, and one that fails on its
//! way there has changed nothing. With an IF clause an `attempt` first reads the partition into a `snapshot`, and
//! `conditional` decides whether the buffer is filled at all.

mod attempt;
mod cells;
mod conditional;
mod encode;
pub(crate) mod import;
mod snapshot;
mod warnings;

use std::borrow::Cow;
use std::collections::BTreeSet;

use cluster::{Writer, trace};
use cql::term::{Bindings, Term};
use cql::write::WritePlan;
use model::error::WriteKind;
use model::index::Indexer;
use model::mutation::Mutations;
use model::read::{Interrupt, Pace, ReadCommand};
use model::request::{BatchKind, ResultSink};
use model::schema::{Keyspace, Table};
use model::{Consistency, CqlError, CqlResult, invalid};

use self::attempt::write_if;
use self::conditional::Conditions;
pub(crate) use self::encode::with_values;
use self::encode::{Encoder, Fetched, Known};
use self::snapshot::{Sample, Snapshot};
use crate::bind::Integer;
use crate::context::Context;
use crate::indexed::check_writes;
use crate::monitor::{Kind, Meter};
use crate::request::Outcome;

/// A session's buffers are freed after a request whose mutations took more than this.
const KEPT_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub(crate) struct Statement<'a> {
    pub plan: &'a WritePlan,
    pub bindings: Bindings<'a>,
}

impl Statement<'_> {
    #[inline]
    fn indexed(&self) -> (&Table, &[Indexer]) {
        (&self.plan.table, &self.plan.indexers)
    }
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
pub(crate) async fn run(
    statements: &[Statement<'_>],
    batch: Option<Batch>,
    context: &Context<'_>,
    (writer, meter): (&mut Writer, &mut Meter),
    buffers: &mut Buffers,
    sink: &mut impl ResultSink,
) -> Result<Outcome, Interrupt> {
    if let Some(guardrails) = context.guardrails {
        guardrails.check_writes(statements, context, &mut |text| sink.warn(text))?;
    }
    buffers.mutations.clear();
    let is_conditional = statements.iter().any(|statement| statement.plan.precondition.is_some());
    meter.aim(&statements[0].plan.table, if is_conditional { Kind::Conditional } else { Kind::Write });
    let outcome = if is_conditional {
        Box::pin(write_if(statements, batch.is_some(), context, writer, buffers, sink)).await
    } else if statements.iter().any(|statement| statement.plan.reads) {
        match Box::pin(read_first(statements, context, buffers)).await {
            Ok(fetched) => write(statements, batch, Known::Fetched(&fetched), context, writer, buffers, sink),
            Err(interrupt) => Err(interrupt),
        }
    } else {
        write(statements, batch, Known::Nothing, context, writer, buffers, sink)
    };
    if outcome.is_ok() {
        let (mutations, table) = (&buffers.mutations, &statements[0].plan.table);
        statements.iter().for_each(|statement| meter.count_statement(&statement.plan.table));
        context.database.monitor().hot.write(mutations);
        if context.pace != Pace::Inline {
            trace::note(|| {
                format!("Writing {} bytes to {} partitions of {table}", mutations.len(), mutations.iter().count())
            });
        }
    }
    if buffers.mutations.capacity() > KEPT_BYTES {
        *buffers = Buffers::default();
    }
    outcome
}

#[inline]
fn write(
    statements: &[Statement],
    batch: Option<Batch>,
    known: Known,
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

    encode_all(statements, batch, timestamp, Encoder { context, buffers, mutations, known }, sink)?;
    if mutations.is_empty() && !level.is_serial() {
        return Ok(Outcome::Void);
    } else if first.counter {
        writer.add(mutations, level, context.pace, context.tag)?;
    } else {
        let kind = match batch {
            None => WriteKind::Simple,
            Some(Batch { kind: BatchKind::Logged, .. }) => WriteKind::Batch,
            Some(_) => WriteKind::UnloggedBatch,
        };
        let written = mutations.iter().next().map(|mutation| mutation.table);
        let table = statements.iter().map(|it| &it.plan.table).find(|table| Some(table.id) == written).unwrap_or(first);
        writer.write(&*keyspace_of(context, table)?, mutations, level, kind, context.tag)?;
    }
    Ok(Outcome::VoidWhenDone)
}

/// Fills the encoder's mutations, and checks them as a whole.
#[inline]
fn encode_all(
    statements: &[Statement],
    batch: Option<Batch>,
    timestamp: i64,
    mut encoder: Encoder,
    sink: &mut impl ResultSink,
) -> Result<(), Interrupt> {
    statements.iter().try_for_each(|&statement| encoder.add(statement, timestamp))?;
    let Encoder { context, mutations, .. } = encoder;
    check_writes(statements.iter().map(Statement::indexed), mutations)?;
    if let Some(guardrails) = context.guardrails {
        guardrails.check_values(statements, mutations, &mut |text| sink.warn(text))?;
    }
    if let Some(batch) = batch {
        warnings::check_batch(context.database.policy(), batch.kind, statements, mutations, sink)?;
    }
    Ok(())
}

/// Makes the checks of [`run`] that need no rows, and writes nothing.
pub(crate) fn rehearse(
    statements: &[Statement],
    batch: Option<Batch>,
    context: &Context,
    sink: &mut impl ResultSink,
) -> Result<(), Interrupt> {
    let Buffers { mutations, encoder: buffers } = &mut Buffers::default();
    let is_conditional = statements.iter().any(|statement| statement.plan.precondition.is_some());
    if is_conditional {
        Conditions::bind(statements, batch.is_some(), context, buffers)?;
    }
    let timestamp = batch.and_then(|batch| batch.timestamp).unwrap_or_default();
    let encoder = Encoder { context, buffers, mutations, known: Known::Nothing };
    encode_all(statements, batch.filter(|_| !is_conditional), timestamp, encoder, sink)
}

/// A batch may span keyspaces.
#[inline]
fn keyspace_of<'a>(context: &Context<'a>, table: &Table) -> CqlResult<Cow<'a, Keyspace>> {
    if table.keyspace == context.keyspace.name {
        return Ok(Cow::Borrowed(context.keyspace));
    }
    let other = context.database.coordinator().schema().keyspace(&table.keyspace).map(|it| Keyspace::clone(it));
    other.map(Cow::Owned).ok_or_else(|| invalid!("keyspace {} does not exist", table.keyspace))
}

/// Reads the rows whose present values some change depends on, as that of a list by index does.
async fn read_first(
    statements: &[Statement<'_>],
    context: &Context<'_>,
    buffers: &mut Buffers,
) -> Result<Fetched, Interrupt> {
    let (mut fetched, level) = (Fetched::new(), context.parameters.consistency);
    for &statement in statements.iter().filter(|statement| statement.plan.reads) {
        let (table, mut wanted) = (&*statement.plan.table, BTreeSet::new());
        let Buffers { mutations, encoder: buffers } = &mut *buffers;
        Encoder { context, buffers, mutations, known: Known::Wanted(&mut wanted) }.add(statement, 0)?;
        mutations.clear();
        for (key, position) in wanted {
            let unreadable =
                |_| invalid!("Write operation require a read but consistency {level} is not supported on reads");
            context.check_read_level().map_err(unreadable)?;
            let mut snapshot = Snapshot::new([position.clone()].into(), Sample::None, context.now);
            let slices = snapshot.slices();
            context
                .read(
                    &*keyspace_of(context, table)?,
                    table,
                    &ReadCommand::of(table.id, &key, &slices, context.now),
                    &mut snapshot,
                )
                .await?;
            let present = cells::present(snapshot.get(&position));
            fetched.insert((table.id, key, position), present);
        }
    }
    Ok(fetched)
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
