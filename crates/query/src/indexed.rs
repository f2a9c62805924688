//! The values that an index refuses: vectors that cannot be scored, and what is too long for Cassandra's legacy index.

use cql::value::Text;
use model::index::Indexer;
use model::key::{position, sortable};
use model::mutation::{Change, Mutation, Mutations};
use model::row::{Cell, Row};
use model::schema::{Column, Index, IndexKind, IndexTarget, Similarity, Table};
use model::{CqlResult, CqlType, invalid};

/// A legacy index can be asked for a value of this size, and takes only smaller ones.
pub(crate) const MAX_LEGACY_BYTES: usize = u16::MAX as usize;
/// What Cassandra spends on joining a map's key and value into one term.
pub(crate) const ENTRY_OVERHEAD: usize = 6;
/// The squares of larger components could overflow when summed.
const MAX_COMPONENT: f32 = 1e17;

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

/// Checks the `mutations` of these `tables`, each of which comes with an indexer for each of its indexes.
#[inline]
pub(crate) fn check_writes<'a>(
    tables: impl Iterator<Item = (&'a Table, &'a [Indexer])> + Clone,
    mutations: &Mutations,
) -> CqlResult<()> {
    let may_refuse = |indexer: &Indexer| indexer.similarity.is_some() || mutations.len() > MAX_LEGACY_BYTES / 2;
    if !tables.clone().any(|(_, indexers)| indexers.iter().any(may_refuse)) {
        return Ok(());
    }
    mutations.iter().try_for_each(|mutation| {
        let found = tables.clone().find(|(table, _)| table.id == mutation.table);
        found.map_or(Ok(()), |(table, indexers)| check_mutation(mutation, table, indexers))
    })
}

fn check_mutation(mutation: Mutation, table: &Table, indexers: &[Indexer]) -> CqlResult<()> {
    let mut checked = Ok(());
    for (index, indexer) in table.indexes.iter().zip(indexers) {
        let column = table.columns.iter().find(|column| column.id == index.column).expect("an indexed column stays");
        for change in mutation.changes() {
            let Change::Row(entry) = change else { continue };
            if entry.position == position::HEAD && !indexer.is_of_partitions() {
                continue;
            }
            let Some(row) = Row::decode(entry.body) else { continue };
            indexer.cells((mutation.key, entry.position, row.header.spelling), row.cells(), |cell| {
                if checked.is_ok() {
                    checked = check_cell(cell, table, column, index);
                }
            });
        }
    }
    checked
}

fn check_cell(cell: Cell, table: &Table, Column { name, ty, .. }: &Column, index: &Index) -> CqlResult<()> {
    let key_size = || sortable::element(ty.child(0).unwrap_or(ty), cell.path, cell.spelling, &mut Vec::new()).len();
    let size = match (index.kind, index.target, ty) {
        (IndexKind::Vector(similarity), ..) if !cell.value.is_empty() => return check_vector(cell.value, similarity),
        (IndexKind::Legacy, IndexTarget::Keys, _) | (IndexKind::Legacy, _, CqlType::Set { frozen: false, .. }) => {
            key_size()
        }
        (IndexKind::Legacy, IndexTarget::Entries, _) => key_size() + cell.value.len() + ENTRY_OVERHEAD,
        (IndexKind::Legacy, ..) => cell.value.len(),
        _ => return Ok(()),
    };
    if size >= MAX_LEGACY_BYTES {
        let index = &index.name;
        return Err(invalid!(
            "Cannot index value of size {size} for index {index} on {table}({name}) \
             (maximum allowed size={MAX_LEGACY_BYTES})"
        ));
    }
    Ok(())
}
