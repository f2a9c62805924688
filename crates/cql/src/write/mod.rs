//! Plans INSERT, UPDATE, DELETE and BATCH.
//!
//! The three single statements are one kind of plan: keys, named by `=` and `IN`, and what happens at each. An INSERT
//! is an UPDATE whose key values stand among the others, and which also marks its row as existing.

mod batch;
mod change;
mod condition;

use std::sync::Arc;

pub use batch::{BatchPlan, check_batch};
pub use change::{Action, Change};
pub use condition::Precondition;
use model::index::Indexer;
use model::schema::Table;
use model::{CqlResult, CqlType, invalid};

use crate::masking::Sight;
use crate::plan::{PlanResult, Planner, Verb};
use crate::restriction::{Clause, Operand, Purpose, Refusal, Restriction, Test, Tokens};
use crate::syntax::ast::{self, Name, WriteKind};
use crate::term::{Markers, Term};

#[derive(Debug)]
pub struct WritePlan {
    pub table: Arc<Table>,
    pub verb: Verb,
    /// One restriction for each partition key column, and then those on a prefix of the clustering columns.
    key: Vec<Restriction>,
    /// Partitions whose token fails this are left alone.
    pub tokens: Option<Tokens>,
    pub target: Target,
    /// In order of column id, as are `statics`. Changes to one column keep the statement's order.
    pub regular: Vec<Change>,
    pub statics: Vec<Change>,
    /// Whether any change [reads](Change::reads).
    pub reads: bool,
    pub timestamp: Option<Term>,
    pub ttl: Option<Term>,
    pub precondition: Option<Precondition>,
    /// Of the rows that are shown if that fails.
    pub sight: Sight,
    /// If present, the terms of the key and the changes are markers, numbered by column, for this document's values.
    pub json: Option<JsonRow>,
    /// One for each of the table's indexes, which limit what may be written.
    pub indexers: Vec<Indexer>,
}

/// What a write does in each partition, besides changing static columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Nothing,
    /// Makes the `regular` changes to each named row, and keeps it in being even if all its cells go.
    InsertRows,
    /// Makes the `regular` changes to each named row.
    ChangeRows,
    /// An INSERT that leaves out a compact table's value. It can be prepared, and fails when it comes to write.
    RowsWithoutValue,
    /// A DELETE of columns that names no whole row, which fails in the same way.
    ColumnsOfRange,
    DeleteRows,
    DeleteRanges,
    DeletePartition,
}

#[derive(Debug)]
pub struct JsonRow {
    pub document: Term,
    /// Whether omitted columns are left alone, not deleted.
    pub default_unset: bool,
}

impl WritePlan {
    #[inline]
    pub fn partition_key(&self) -> &[Restriction] {
        &self.key[..self.table.partition_key_len]
    }

    /// All list their values, but the last may be a range in a DELETE that names no whole row.
    #[inline]
    pub fn clustering(&self) -> &[Restriction] {
        &self.key[self.table.partition_key_len..]
    }

    /// The partition key, if its markers are the client's.
    pub(crate) fn routing_key(&self) -> &[Restriction] {
        if self.json.is_some() { &[] } else { self.partition_key() }
    }
}

/// The part of a statement that differs by verb.
struct Body<'a> {
    verb: Verb,
    changes: Vec<Change>,
    clause: Clause<'a>,
    json: Option<JsonRow>,
}

pub(crate) fn plan(planner: &mut Planner, write: &ast::Write, sight: Sight) -> PlanResult<WritePlan> {
    let table = planner.table;
    let timestamp = planner.optional_term(&write.using.timestamp, "[timestamp]", &CqlType::BigInt)?;
    let ttl = planner.optional_term(&write.using.ttl, "[ttl]", &CqlType::Int)?;
    let timestamped_condition = || invalid!("Cannot provide custom timestamp for conditional updates").into();
    if timestamp.is_some() && matches!(write.precondition, Some(ast::Precondition::Conditions(_))) {
        return Err(timestamped_condition());
    }
    let precondition = write.precondition.as_ref().map(|it| Precondition::plan(planner, it)).transpose()?;

    let Body { verb, mut changes, clause, json } = body(planner, &write.kind, precondition.as_ref())?;
    clause.check_write()?;
    changes.sort_by_key(|change| table.columns[change.column].id);
    let reads = changes.iter().any(Change::reads);
    let statics: Vec<_> = changes.extract_if(.., |change| table.columns[change.column].is_static()).collect();
    let regular = changes;

    if let Some(precondition) = &precondition {
        if table.counter {
            return Err(invalid!("Conditional updates are not supported on counter tables").into());
        } else if timestamp.is_some() {
            return Err(timestamped_condition());
        } else if verb == Verb::Delete && !clause.names_rows() {
            let rule = "DELETE statements must restrict all PRIMARY KEY columns with equality relations in order to";
            if !regular.is_empty() || statics.is_empty() {
                return Err(invalid!("{rule} delete non static columns").into());
            } else if precondition.tests(table, false) {
                return Err(invalid!("{rule} use IF condition on non static columns").into());
            }
        }
    }
    if table.counter && (timestamp.is_some() || ttl.is_some()) {
        let what = if timestamp.is_some() { "timestamp" } else { "TTL" };
        return Err(invalid!("Cannot provide custom {what} for counter updates").into());
    }

    if table.view.is_some() {
        return Err(invalid!("Cannot directly modify a materialized view").into());
    }

    let target = target(table, verb, &clause, &regular, &statics)?;
    // It deletes nothing even if its range is empty, and so does not fail.
    let statics = if target == Target::ColumnsOfRange { Vec::new() } else { statics };
    let (key, tokens) = clause.into_key();
    let indexers = table.indexes.iter().map(|index| Indexer::new(table, index, planner.scope.partitioner)).collect();
    let table = table.clone();
    Ok(WritePlan {
        table,
        verb,
        key,
        tokens,
        target,
        regular,
        statics,
        reads,
        timestamp,
        ttl,
        precondition,
        sight,
        json,
        indexers,
    })
}

fn target(table: &Table, verb: Verb, clause: &Clause, regular: &[Change], statics: &[Change]) -> PlanResult<Target> {
    let names_no_row = clause.on_clustering().is_empty();
    Ok(match (verb, regular.first()) {
        (Verb::Delete, None) if statics.is_empty() => match names_no_row {
            true => Target::DeletePartition,
            false if clause.names_rows() => Target::DeleteRows,
            false => Target::DeleteRanges,
        },
        (Verb::Delete, Some(_)) if !clause.names_rows() => Target::ColumnsOfRange,
        // A compact table has no mark of a row's existence but its values, if it has any column for them.
        (Verb::Insert, None) if table.compact && table.clustering_len == 0 => {
            return Err(Refusal::MissingClustering { columns: vec!["column1".into()] }.into());
        }
        (Verb::Insert, first) if table.compact && !table.regular_columns().is_empty() => {
            first.map_or(Target::RowsWithoutValue, |_| Target::ChangeRows)
        }
        (Verb::Insert, _) if !names_no_row || table.clustering_len == 0 => Target::InsertRows,
        (_, Some(_)) => Target::ChangeRows,
        (_, None) => Target::Nothing,
    })
}

fn body<'a>(planner: &mut Planner<'a>, kind: &WriteKind, precondition: Option<&Precondition>) -> PlanResult<Body<'a>> {
    let table = planner.table;
    let (verb, changes, relations) = match kind {
        WriteKind::Insert { .. } | WriteKind::InsertJson { .. } if table.counter => {
            return Err(invalid!("INSERT statements are not allowed on counter tables, use UPDATE instead").into());
        }
        WriteKind::Insert { columns, values } => {
            check_insert_lists(columns, values)?;
            let (changes, clause) = insert(planner, columns, values)?;
            return Ok(Body { verb: Verb::Insert, changes, clause, json: None });
        }
        WriteKind::InsertJson { json, default_unset } => return insert_json(planner, json, *default_unset),
        WriteKind::Update { assignments, relations } => {
            let changes = assignments.iter().map(|assignment| {
                let column = value_column(planner, &assignment.column, |column| Refusal::SetKey { column })?;
                let conditional = precondition.is_some();
                let action = change::assignment(planner, &table.columns[column], &assignment.operation, conditional)?;
                Ok(Change { column, action })
            });
            (Verb::Update, changes.collect::<PlanResult<Vec<_>>>()?, relations)
        }
        WriteKind::Delete { targets, relations } => {
            let changes = targets.iter().map(|target| {
                let column = value_column(planner, &target.column, |column| Refusal::DeleteKey { column })?;
                Ok(Change { column, action: change::deletion(planner, &table.columns[column], &target.part)? })
            });
            (Verb::Delete, changes.collect::<PlanResult<Vec<_>>>()?, relations)
        }
    };
    let only_statics = all_static(table, &changes) && !precondition.is_some_and(|it| it.tests(table, false));
    let clause = Clause::new(planner, relations, Purpose { verb, allow_filtering: false, only_statics })?;
    Ok(Body { verb, changes, clause, json: None })
}

/// The place of the column `name`, which must be outside the primary key.
fn value_column(planner: &Planner, name: &str, refusal: fn(String) -> Refusal) -> PlanResult<usize> {
    let index = planner.column_index(name)?;
    if planner.table.columns[index].is_primary_key() { Err(refusal(name.to_owned()).into()) } else { Ok(index) }
}

fn all_static(table: &Table, changes: &[Change]) -> bool {
    !changes.is_empty() && changes.iter().all(|change| table.columns[change.column].is_static())
}

fn check_insert_lists(columns: &[Name], values: &[ast::Term]) -> CqlResult<()> {
    if columns.len() != values.len() {
        return Err(invalid!("Unmatched column names/values"));
    }
    let mut sorted: Vec<_> = columns.iter().collect();
    sorted.sort_unstable();
    if sorted.windows(2).any(|pair| pair[0] == pair[1]) {
        return Err(invalid!("The column names contains duplicates"));
    }
    Ok(())
}

fn insert<'a>(
    planner: &mut Planner<'a>,
    names: &[Name],
    values: &[ast::Term],
) -> PlanResult<(Vec<Change>, Clause<'a>)> {
    let table = planner.table;
    let (mut key, mut changes) = (Vec::new(), Vec::with_capacity(names.len()));
    for (name, value) in names.iter().zip(values) {
        let index = planner.column_index(name)?;
        let column = &table.columns[index];
        if column.is_primary_key() {
            key.push((index, value));
        } else {
            changes
                .push(Change { column: index, action: change::set(column, planner.term(value, name, &column.ty)?)? });
        }
    }
    let only_statics = all_static(table, &changes) && key.iter().all(|&(index, _)| index < table.partition_key_len);
    let mut clause = Clause::new(planner, &[], Purpose { verb: Verb::Insert, allow_filtering: false, only_statics })?;
    for (index, value) in key {
        let column = &table.columns[index];
        let test = Test::Equal(Operand::Single(planner.term(value, &column.name, &column.ty)?));
        clause.add(Restriction { columns: index..index + 1, tuple: false, test })?;
    }
    Ok((changes, clause))
}

/// Plans an INSERT of every column from markers that the client never sees.
fn insert_json<'a>(planner: &mut Planner<'a>, json: &ast::Term, default_unset: bool) -> PlanResult<Body<'a>> {
    let json = JsonRow { document: planner.term(json, "[json]", &CqlType::Text)?, default_unset };
    let names: Vec<Name> = planner.table.columns.iter().map(|column| column.name.as_str().into()).collect();
    let values: Vec<_> = (0..names.len()).map(|index| ast::Term::Marker(ast::Marker { index, name: None })).collect();
    let clients = std::mem::replace(planner.markers, Markers::new(names.len()));
    let (changes, clause) = insert(planner, &names, &values)?;
    *planner.markers = clients;
    Ok(Body { verb: Verb::Insert, changes, clause, json: Some(json) })
}
