//! The coordinator, through which every request reaches the data.
//!
//! A node is a ring of one. The [`Coordinator`] checks that a request's consistency level can be met and calls
//! the local replica directly. It also keeps the metadata log, which holds the node's identity and every schema
//! command. A connection writes through its [`Writer`], which tells it when each write is durable.
//!
//! There is no membership and no replication: a keyspace's other replicas count as down.

mod availability;
mod coordinator;
mod counter;
mod failure;
mod key_locks;
mod metadata;
mod restore;
mod snapshot;
mod writer;

pub use coordinator::Coordinator;
pub use failure::OpenError;
pub use metadata::{LocalNode, NodeConfig};
use model::mutation::Mutations;
use model::read::{Interrupt, ReadCommand, ReadStats, RowSink};
pub use snapshot::SavedTable;
pub use storage::Damage;
use storage::ReadError;
pub use writer::{Proposer, Writer};

/// Rows that are computed, not stored, and are read like those of any table.
pub struct StaticRows(storage::StaticRows);

impl StaticRows {
    pub fn new(rows: &Mutations) -> Self {
        Self(storage::StaticRows::new(rows))
    }

    /// The command's table id plays no part.
    pub fn read(&self, command: &ReadCommand, sink: &mut impl RowSink) -> Result<ReadStats, Interrupt> {
        self.0.read(command, sink).map_err(|error| match error {
            ReadError::Interrupted(interrupt) => interrupt,
            ReadError::Storage(error) => failure::of_node(error).into(),
        })
    }
}
