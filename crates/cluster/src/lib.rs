//! The coordinator, through which every request reaches the data, and the replica that it reaches there.
//!
//! ```text
//! metadata   the schema and the members, changed through Raft; each change is one epoch
//! ring       which members hold a key, and how many of them a consistency level needs
//! gossip     which members are up
//! net        calls between nodes
//! read       asks replicas for excerpts, and compares, merges and repairs them
//! write      spreads mutations to replicas; hints, the batch log and counters
//! paxos      conditional writes and serial reads
//! view       keeps materialized views true to their bases, and builds them
//! topology   moves data when nodes come and go
//! repair     makes replicas equal, and says when tombstones may go
//! replica    answers all those calls, whether they come from this node or another
//! ```
//!
//! One node is a ring of one. Where it is the only replica needed, a read goes straight to the store and a write
//! straight to the log.

mod admin;
mod config;
mod coordinator;
mod failure;
mod gossip;
mod key_locks;
mod metadata;
mod net;
mod paxos;
mod read;
mod repair;
mod replica;
mod ring;
#[cfg(test)]
mod tests;
mod topology;
pub mod trace;
mod view;
mod write;

pub use admin::{EndOfService, Estimate, MovementStatus, NodeStatus, Reach, RepairStatus, SavedTable, TokenRange};
pub use config::{LocalNode, NodeConfig, Timeouts, Tokens};
pub use coordinator::Coordinator;
pub use failure::OpenError;
pub use metadata::{Member, Standing};
use model::mutation::Mutations;
use model::read::{Interrupt, ReadCommand, ReadStats, RowSink};
pub use paxos::Proposer;
pub use storage::Damage;
use storage::ReadError;
pub use storage::{Activity, Budget, Compaction, PartitionStats, TableStats};
pub use topology::{Progress, Tally};
pub use view::ViewProgress;
pub use write::{Conditional, Writer};

/// Rows that are computed, not stored, and are read like those of any table.
pub struct StaticRows(storage::StaticRows);

impl StaticRows {
    pub fn new(rows: &Mutations) -> Self {
        Self(storage::StaticRows::new(rows.iter()))
    }

    /// The command's table id plays no part.
    pub fn read(&self, command: &ReadCommand, sink: &mut impl RowSink) -> Result<ReadStats, Interrupt> {
        self.0.read(command, sink).map_err(|error| match error {
            ReadError::Interrupted(interrupt) => interrupt,
            ReadError::Storage(error) => failure::of_node(error).into(),
        })
    }
}
