//! Cassandra's guards on batches that span partitions, which a ring has to coordinate as many writes.

use std::collections::BTreeSet;

use cql::syntax::ast::Joined;
use foldhash::HashMap;
use model::mutation::{Change, Mutation, Mutations};
use model::request::{BatchKind, ResultSink};
use model::row::Row;
use model::schema::{ColumnId, Table, TableId};
use model::{CqlResult, invalid};

use super::Statement;
use crate::guardrails::Policy;

#[inline]
pub(super) fn check_batch(
    policy: &Policy,
    kind: BatchKind,
    statements: &[Statement],
    mutations: &Mutations,
    sink: &mut impl ResultSink,
) -> CqlResult<()> {
    let unguarded = |table: &Table| table.options.gc_grace_seconds == 0;
    if kind == BatchKind::Logged && statements.iter().any(|statement| unguarded(&statement.plan.table)) {
        let (s, tables) = tables(statements, unguarded);
        sink.warn(format!(
            "Executing a LOGGED BATCH on table{s} {tables}, configured with a gc_grace_seconds of 0. The \
             gc_grace_seconds is used to TTL batchlog entries, so setting gc_grace_seconds too low on tables involved \
             in an atomic batch might cause batchlog entries to expire before being replayed."
        ));
    }
    if mutations.iter().nth(1).is_none() {
        return Ok(());
    }
    let (warn_bytes, warn_partitions) = (policy.batch_warning_bytes, policy.unlogged_batch_warning_partitions);
    let at_most: usize = mutations.iter().flat_map(nominal_sizes).map(|(_, size)| size).sum();
    if at_most <= warn_bytes.min(policy.batch_max_bytes)
        && (kind == BatchKind::Logged || mutations.iter().count() <= warn_partitions)
    {
        return Ok(());
    }

    let size: usize = mutations.iter().flat_map(nominal_sizes).collect::<HashMap<_, _>>().into_values().sum();
    let partitions = mutations.iter().map(|mutation| mutation.key).collect::<BTreeSet<_>>().len();
    if partitions > 1 && size > policy.batch_max_bytes {
        return Err(invalid!("Batch too large"));
    } else if partitions > 1 && size > warn_bytes {
        let ((_, tables), over) = (tables(statements, |_| true), size - warn_bytes);
        sink.warn(format!(
            "Batch for {tables} is of size {size}, exceeding specified threshold of {warn_bytes} by {over}."
        ));
    }
    if kind != BatchKind::Logged && partitions > warn_partitions {
        let (s, tables) = tables(statements, |_| true);
        sink.warn(format!(
            "Unlogged batch covering {partitions} partitions detected against table{s} {tables}. You should use a \
             logged batch for atomicity, or asynchronous writes for performance."
        ));
    }
    Ok(())
}

/// A partition, a row of it, or a cell of that.
type Item<'a> = (TableId, &'a [u8], Option<(&'a [u8], Option<(ColumnId, &'a [u8])>)>);

/// About what Cassandra counts for a mutation, which is what the thresholds are of: its values, and a fixed amount for
/// each partition, row and cell. Ours is smaller. An item that a batch has twice counts once.
fn nominal_sizes(mutation: Mutation<'_>) -> impl Iterator<Item = (Item<'_>, usize)> {
    const PARTITION: usize = 33;
    const ROW: usize = 21;
    const CELL: usize = 16;
    // A position has at least two bytes besides its values.
    let clustering = |position: &[u8]| position.len().saturating_sub(2);
    let changes = mutation.changes().flat_map(move |change| {
        let (position, size, row) = match change {
            Change::DeleteRange { start, end, .. } => (start, CELL + clustering(start) + clustering(end), None),
            Change::Row(entry) => (entry.position, ROW + clustering(entry.position), Row::decode(entry.body)),
        };
        let cells = row.into_iter().flat_map(|row| row.cells());
        let cells = cells.map(|cell| (Some((cell.column, cell.path)), CELL + cell.path.len() + cell.value.len()));
        cells.chain([(None, size)]).map(move |(cell, size)| (Some((position, cell)), size))
    });
    changes.chain([(None, PARTITION)]).map(move |(place, size)| ((mutation.table, mutation.key, place), size))
}

/// The ending of "table" and the list of the `wanted` ones.
fn tables(statements: &[Statement], wanted: impl Fn(&Table) -> bool) -> (&'static str, String) {
    let tables = statements.iter().map(|statement| &*statement.plan.table).filter(|table| wanted(table));
    let names: BTreeSet<_> = tables.map(|table| (&table.keyspace, &table.name)).collect();
    let list = Joined(names.iter().map(|(keyspace, name)| format!("{keyspace}.{name}")));
    (if names.len() == 1 { "" } else { "s" }, format!("[{list}]"))
}
