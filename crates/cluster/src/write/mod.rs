//! Writes.
//!
//! A connection's `writer` gathers those for each set of replicas, and `spread` sends them as one. A replica that does
//! not answer gets `hints` later. A logged `batch` is first kept on two nodes. Both wait on a `shelf`, which is a table of
//! the node's own. A `counter` is added to by one replica, which spreads its `shards`.

mod batch;
mod counter;
mod hints;
mod shards;
mod shelf;
mod spread;
mod writer;

use std::sync::Arc;

pub use batch::Batches;
pub use shelf::{CLOCK, HINTS, Name, Shelf, shelf_settings, shelves};
pub use spread::{Spread, UnderWay};
pub use writer::{Conditional, Writer};

use crate::Coordinator;

pub fn start(node: &Arc<Coordinator>) {
    tokio::spawn(node.clone().deliver_hints());
    tokio::spawn(node.clone().replay_batches());
}
