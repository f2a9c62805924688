//! Joins imported shards with their stored versions.
//!
//! Cassandra stamps a counter as a whole, and of two versions of a shard takes the one with the higher clock. A replica that
//! has missed an increment can thus hold an old shard under a new timestamp, which our merge rule would prefer. So a shard
//! is written with the later timestamp and the higher clock of the two. That holds if versions are imported one at a time.

use model::mutation::{Change, Mutation, Mutations};
use model::read::{Interrupt, ReadCommand};
use model::row::{Cell, Row, Stamp};
use model::schema::Table;

use crate::context::Context;
use crate::write::snapshot::{Sample, Snapshot};

pub(super) async fn joined(imported: &Mutations, table: &Table, context: &Context<'_>) -> Result<Mutations, Interrupt> {
    context.check_read_level()?;
    let mut out = Mutations::default();
    for mutation in imported.iter() {
        let rows = mutation.changes().filter_map(|change| match change {
            Change::Row(entry) => Some(entry.position.to_vec()),
            Change::DeleteRange { .. } => None,
        });
        let mut stored = Snapshot::new(rows.collect(), Sample::None, context.now);
        let slices = stored.slices();
        let read = ReadCommand::of(table.id, mutation.key, &slices, context.now);
        context.read(context.keyspace, table, &read, &mut stored).await?;
        join(mutation, &stored, &mut out);
    }
    Ok(out)
}

fn join(mutation: Mutation, stored: &Snapshot, out: &mut Mutations) {
    out.partition(mutation.table, mutation.key);
    for change in mutation.changes() {
        let Change::Row(entry) = change else {
            out.change(change);
            continue;
        };
        let row = Row::decode(entry.body).expect("the row was just encoded");
        let present = Vec::from_iter(stored.get(entry.position).iter().flat_map(|row| row.cells()));
        let mut joined = out.row(entry.position, row.header, None);
        for cell in row.cells() {
            let found = present.binary_search_by_key(&(cell.column, cell.path), |it| (it.column, it.path));
            joined.cell(found.map_or(cell, |at| {
                let timestamp = cell.stamp.timestamp.max(present[at].stamp.timestamp);
                Cell { stamp: Stamp { timestamp, ..cell.stamp }, value: cell.value.max(present[at].value), ..cell }
            }));
        }
    }
}
