//! What an operator asks of one node.

mod restore;
mod snapshot;
mod status;

use std::sync::Arc;

use model::CqlResult;
use model::index::IndexId;
use model::schema::{Table, TableId};
pub use snapshot::SavedTable;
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
    pub fn scrub(self: &Arc<Self>, table: &Arc<Table>) -> CqlResult<Vec<Damage>> {
        if self.verify(table.id)?.is_empty() {
            return Ok(Vec::new());
        }
        self.take_snapshot(&self.tag("pre-scrub", table), std::slice::from_ref(table))?;
        self.with_no_write_under_way(|| self.renew_writer_id()).map_err(of_node)?;
        self.store.scrub(table.id).map_err(of_node)
    }

    /// For work that replaces rows: a counter or conditional write that has read the old ones must not land after it.
    fn with_no_write_under_way<T>(&self, work: impl FnOnce() -> T) -> T {
        let locked = self.key_locks.lock_all();
        locked.commits().for_each(|commit| _ = self.store.wait(commit));
        work()
    }
}
