//! Runs IMPORT. Its items come from a client, so `encode` checks every one as it turns them into mutations. Those then go
//! the way of any unlogged batch, which keeps replicas, indexes and views right.

mod counters;
mod encode;

use cluster::Writer;
use cql::syntax::ast::{Name, QualifiedName};
use model::error::WriteKind;
use model::index::Indexer;
use model::read::Interrupt;
use model::request::ColumnSpec;
use model::schema::{Quoted, Table};
use model::types::Bound;
use model::{CqlResult, CqlType, invalid};

use crate::context::Context;
use crate::indexed::check_writes;
use crate::monitor::{Kind, Meter};
use crate::request::Outcome;
use crate::system;

/// Describes the statement's one marker.
pub(crate) fn marker(table: &QualifiedName, current: Option<&str>) -> ColumnSpec {
    let keyspace = table.keyspace_or(current).unwrap_or_default().into();
    ColumnSpec { keyspace, table: table.name.as_ref().into(), name: "[items]".into(), ty: CqlType::Blob }
}

pub(crate) async fn run(
    table: &Table,
    columns: &[Name<'_>],
    items: Bound<'_>,
    context: &Context<'_>,
    (writer, meter): (&mut Writer, &mut Meter),
) -> Result<Outcome, Interrupt> {
    if table.is_system() {
        return Err(system::refuse("Modification", table).into());
    } else if table.view.is_some() {
        return Err(invalid!("Cannot directly modify a materialized view").into());
    }
    let Bound::Bytes(items) = items else { return Err(invalid!("Invalid null value of IMPORT data").into()) };
    let column = |name: &Name| {
        let found = table.column(name).filter(|column| !column.is_primary_key());
        found.ok_or_else(|| invalid!("Table {table} has no column {} outside its primary key", Quoted(name)))
    };
    let columns = columns.iter().map(column).collect::<CqlResult<Vec<_>>>()?;

    meter.aim(table, Kind::Write);
    let mut mutations = encode::mutations(table, &columns, context, items)?;
    let indexers = Vec::from_iter(table.indexes.iter().map(|index| Indexer::new(table, index, context.partitioner())));
    check_writes([(table, &indexers[..])].into_iter(), &mutations)?;
    if table.counter {
        mutations = counters::joined(&mutations, table, context).await?;
    }
    if mutations.is_empty() {
        return Ok(Outcome::Void);
    }
    let level = context.parameters.consistency;
    writer.write(context.keyspace, &mutations, level, WriteKind::UnloggedBatch, context.tag)?;
    meter.count_statement(table);
    Ok(Outcome::VoidWhenDone)
}
