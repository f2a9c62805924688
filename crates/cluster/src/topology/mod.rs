//! Moves data when nodes come and go, or a keyspace's replication changes.
//!
//! The metadata records one movement and the step that it is at. From that alone each node works out its `chores`, by a
//! `plan` that is the same everywhere, and Raft's leader only has to `conduct`: it takes the next step once all report
//! that they are done. So any party can crash, and goes on from the metadata when it is back.
//!
//! While data is copied, every request needs its quorum both of a range's old replicas and of its new ones. A node that
//! gains the range copies all that the old ones had until then, by `stream`. So a movement may end, or be aborted, in one
//! step: a coordinator that has not heard of it still meets a quorum of whichever side remains. One that has not heard of
//! the copying cannot get a quorum without a source of it, which tells it.

mod chores;
mod conduct;
mod effort;
mod judge;
mod plan;
mod stream;

use std::sync::Arc;

pub use chores::{Chores, Progress};
pub use effort::{Effort, Tally};
pub use stream::Stream;

use crate::Coordinator;

pub fn start(node: &Arc<Coordinator>) {
    tokio::spawn(node.clone().do_chores());
    tokio::spawn(node.clone().conduct());
}
