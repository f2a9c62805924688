//! The values that Cassandra's indexes refuse, or warn of. Ours could hold those that are only long.

use cql::value::Text;
use cql::write::WritePlan;
use model::index::Indexer;
use model::key::{position, sortable};
use model::mutation::{Change, Mutation, Mutations};
use model::row::{Cell, Row};
use model::schema::{Column, ColumnKind, Index, IndexKind, IndexTarget, Similarity, Table};
use model::{CqlError, CqlResult, CqlType, invalid};

/// A legacy index can be asked for a value of this size, and takes only smaller ones.
pub(crate) const MAX_LEGACY_BYTES: usize = u16::MAX as usize;
/// What Cassandra spends on joining a map's key and value into one term.
pub(crate) const ENTRY_OVERHEAD: usize = 6;
/// The squares of larger components could overflow when summed.
const MAX_COMPONENT: f32 = 1e17;

/// One of Cassandra's limits on the terms of a storage-attached index.
struct Guardrail {
    name: &'static str,
    warn_bytes: usize,
    fail_bytes: usize,
}

const STRING: Guardrail = Guardrail { name: "sai_string_term_size", warn_bytes: 1 << 10, fail_bytes: 8 << 10 };
const FROZEN: Guardrail = Guardrail { name: "sai_frozen_term_size", ..STRING };
const VECTOR: Guardrail = Guardrail { name: "sai_vector_term_size", warn_bytes: 16 << 10, fail_bytes: 32 << 10 };

/// For a vector that is to be indexed or searched for.
pub(crate) fn check_vector(vector: &[u8], similarity: Similarity) -> CqlResult<()> {
    let mut components = vector.as_chunks().0.iter().map(|&bytes| f32::from_be_bytes(bytes));
    if let Some((at, value)) = components.clone().enumerate().find(|(_, it)| it.is_nan() || it.abs() > MAX_COMPONENT) {
        let fault = if value.is_finite() { "Out-of-bounds" } else { "non-finite" };
        Err(invalid!("{fault} value at vector[{at}]={}", Text(&CqlType::Float, &value.to_be_bytes())))
    } else if similarity == Similarity::Cosine && components.all(|value| value == 0.0) {
        Err(invalid!("Zero vectors cannot be indexed or queried with cosine similarity"))
    } else {
        Ok(())
    }
}

/// Checks the `mutations` that `plans` have made.
#[inline]
pub(crate) fn check_writes<'a>(
    plans: impl Iterator<Item = &'a WritePlan> + Clone,
    mutations: &Mutations,
    warn: &mut dyn FnMut(String),
) -> CqlResult<()> {
    let may_fail = |indexer: &Indexer| mutations.len() > STRING.warn_bytes / 2 || indexer.similarity.is_some();
    if !plans.clone().any(|plan| plan.indexers.iter().any(may_fail)) {
        return Ok(());
    }
    for mutation in mutations.iter() {
        let Some(plan) = plans.clone().find(|plan| plan.table.id == mutation.table) else { continue };
        for (index, indexer) in plan.table.indexes.iter().zip(&plan.indexers) {
            check_mutation(mutation, &plan.table, (index, indexer), warn)?;
        }
    }
    Ok(())
}

fn check_mutation(
    mutation: Mutation,
    table: &Table,
    (index, indexer): (&Index, &Indexer),
    warn: &mut dyn FnMut(String),
) -> CqlResult<()> {
    let column = table.columns.iter().find(|column| column.id == index.column).expect("an indexed column stays");
    let mut checked = Ok(());
    for change in mutation.changes() {
        let Change::Row(entry) = change else { continue };
        if entry.position == position::HEAD && matches!(column.kind, ColumnKind::Clustering { .. }) {
            continue;
        }
        let cells = Row::decode(entry.body).into_iter().flat_map(|row| row.cells());
        indexer.cells((mutation.key, entry.position), cells, |cell| {
            if checked.is_ok() {
                checked = check_cell(cell, table, column, index, warn);
            }
        });
    }
    checked
}

fn check_cell(
    cell: Cell,
    table: &Table,
    column: &Column,
    index: &Index,
    warn: &mut dyn FnMut(String),
) -> CqlResult<()> {
    let (name, scratch) = (&column.name, &mut Vec::new());
    let first = column.ty.child(0).unwrap_or(&column.ty);
    let (ty, value, more) = match (index.target, &column.ty) {
        (IndexTarget::Whole, ty) => (ty, cell.value, 0),
        (IndexTarget::Keys, _) | (_, CqlType::Set { .. }) => {
            (first, sortable::element(first, cell.path, cell.spelling, scratch), 0)
        }
        (IndexTarget::Values, ty) => (ty.children().last().unwrap_or(ty), cell.value, 0),
        (IndexTarget::Entries, _) => {
            let key = sortable::element(first, cell.path, cell.spelling, scratch);
            (&CqlType::Blob, cell.value, key.len() + ENTRY_OVERHEAD)
        }
    };
    let mut size = value.len() + more;
    let guardrail = match index.kind {
        IndexKind::Legacy if size >= MAX_LEGACY_BYTES => {
            let index = &index.name;
            return Err(invalid!(
                "Cannot index value of size {size} for index {index} on {table}({name}) \
                 (maximum allowed size={MAX_LEGACY_BYTES})"
            ));
        }
        IndexKind::Legacy | IndexKind::Sasi(_) => return Ok(()),
        IndexKind::Vector(_) if value.is_empty() => return Ok(()),
        IndexKind::Vector(similarity) => check_vector(value, similarity).map(|()| VECTOR)?,
        IndexKind::Sai if ty.is_native() => STRING,
        IndexKind::Sai => FROZEN,
    };
    if size > guardrail.warn_bytes && !index.analyzer.is_plain() {
        index.analyzer.tokens(&String::from_utf8_lossy(value), |token| size = token.len());
    }
    let violation = |kind, threshold| {
        format!(
            "Guardrail {} violated: Value of column '{name}' has size {size}, this exceeds the {kind} threshold of \
             {threshold}.",
            guardrail.name
        )
    };
    if size > guardrail.fail_bytes {
        return Err(CqlError::invalid(violation("failure", guardrail.fail_bytes)));
    } else if size > guardrail.warn_bytes {
        warn(violation("warning", guardrail.warn_bytes));
    }
    Ok(())
}
