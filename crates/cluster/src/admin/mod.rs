//! What an operator asks of a node.

mod movement;
mod reach;
mod repair;
mod restore;
mod snapshot;
mod stats;
mod status;

use std::sync::Arc;

use model::index::IndexId;
use model::schema::{Table, TableId};
use model::{CqlResult, invalid};
pub use movement::{EndOfService, MovementStatus};
pub use reach::Reach;
pub use repair::RepairStatus;
pub use snapshot::SavedTable;
pub use stats::{Estimate, TokenRange};
pub use status::NodeStatus;
use storage::Damage;

use crate::Coordinator;
use crate::failure::of_node;

/// All of these block.
impl Coordinator {
    /// Writes the tables' memtables to SSTables.
    pub fn flush(&self, tables: &[TableId]) -> CqlResult<()> {
        self.store.flush(tables).map_err(of_node)
    }

    /// Merges each table's SSTables into one run.
    pub fn compact(&self, tables: &[TableId]) -> CqlResult<()> {
        tables.iter().try_for_each(|&table| self.store.compact(table)).map_err(of_node)
    }

    /// Makes all indexes of a table anew, by rewriting its data.
    pub fn rebuild_indexes(&self, table: TableId) -> CqlResult<()> {
        self.flush(&[table]).and_then(|()| self.compact(&[table]))
    }

    /// How many bytes of a table's data have an index, and how many there are.
    pub fn index_progress(&self, table: TableId, index: IndexId) -> (u64, u64) {
        self.store.index_progress(table, index)
    }

    /// Checks every checksum of a table's SSTables.
    pub fn verify(&self, table: TableId) -> CqlResult<Vec<Damage>> {
        self.store.verify(table).map_err(of_node)
    }

    /// Drops what is damaged in a table's SSTables, and gives that. They are first kept in a snapshot.
    /// If it is a view or has any, those of its base are built anew.
    pub async fn scrub(self: &Arc<Self>, table: &Arc<Table>) -> CqlResult<Vec<Damage>> {
        if self.verify(table.id)?.is_empty() {
            return Ok(Vec::new());
        }
        self.take_snapshot(&self.tag("pre-scrub", table), std::slice::from_ref(table))?;
        self.with_no_write_under_way(|| self.renew_writer_id()).map_err(of_node)?;
        let dropped = self.store.scrub(table.id).map_err(of_node)?;
        let base = table.view.as_ref().and_then(|view| self.schema().table(&table.keyspace, &view.base).cloned());
        let base = base.as_ref().unwrap_or(table);
        let rebuilt = self.rebuild_views(base).await;
        rebuilt.map_err(|error| invalid!("{table} is scrubbed, but the views of {base} may be wrong now. {error}"))?;
        Ok(dropped)
    }

    /// For when a node has lost or replaced rows, which makes no view updates.
    async fn rebuild_views(self: &Arc<Self>, base: &Table) -> CqlResult<()> {
        match restore::rebuild_views(&self.schema(), base) {
            Some(_) => self.alter_schema(|schema| Ok(restore::rebuild_views(schema, base))).await,
            None => Ok(()),
        }
    }

    /// For work that replaces rows: a counter or conditional write that has read the old ones must not land after it.
    pub(crate) fn with_no_write_under_way<T>(&self, work: impl FnOnce() -> T) -> T {
        let locked = self.key_locks.lock_all();
        locked.commits().for_each(|commit| _ = self.store.wait(commit));
        work()
    }
}
