//! Conditional writes and serial reads, by Paxos on each partition.
//!
//! The replicas keep one register, which a `proposer` changes in two steps. It gets a quorum of `acceptor`s to promise
//! its ballot, and each tells it the last [`Value`] that it accepted and the rows that it has. From the latest of those
//! values it makes the next, and once a quorum has accepted that, it is decided. An ordinary write then commits it.
//!
//! A value holds only the updates that may be missing from a quorum's rows. So the partition's state is the rows of any
//! quorum together with the latest value, and an update left by a proposer that failed is finished by the next.
//!
//! - Promises and acceptances are synced before they are answered, and never expire.
//! - A read, or a condition that fails, has a value accepted too. An update that it did not see is then out for good.
//! - Once an update has been sent it may take effect, so any error is a timeout.

mod acceptor;
mod proposer;

use std::collections::BTreeMap;

use model::mutation::Mutations;
use model::schema::TableId;
pub use proposer::{Proposer, Turns};
use serde::{Deserialize, Serialize};

/// Microseconds since the Unix epoch, and the timestamp of the update made under it. An acceptor promises each only
/// once, so no two proposers get a quorum for the same.
pub type Ballot = i64;

/// How many updates a value remembers the ballots of.
const LINEAGE: usize = 16;

/// The table that holds the acceptors' state for another.
pub fn state_table(table: TableId) -> TableId {
    TableId(table.0 | 1 << 31)
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Value {
    /// Mutations that are decided. An acceptor adds them to its rows as it accepts.
    #[serde(with = "serde_bytes")]
    settled: Vec<u8>,
    /// Mutations that are decided if this value is.
    #[serde(with = "serde_bytes")]
    pending: Vec<u8>,
    /// The ballots of the last updates that led to it, oldest first. By these a proposer that was interrupted finds out
    /// whether another has finished its update.
    lineage: Vec<Ballot>,
}

impl Value {
    pub fn bytes(&self) -> usize {
        self.settled.len() + self.pending.len()
    }

    /// What follows a value that is known to be decided. The quorum that accepted it has what it had settled.
    fn after_decision(self) -> Self {
        Self { settled: self.pending, pending: Vec::new(), lineage: self.lineage }
    }

    /// Gives the update's encoding.
    fn add(&mut self, ballot: Ballot, update: &Mutations) -> &[u8] {
        self.lineage.push(ballot);
        self.lineage.drain(..self.lineage.len().saturating_sub(LINEAGE));
        let start = self.pending.len();
        update.put(&mut self.pending);
        &self.pending[start..]
    }

    /// Whether the lineage shows if any of the `sent` updates has led to it.
    fn can_tell_of(&self, sent: &BTreeMap<Ballot, Vec<u8>>) -> bool {
        let reaches_back = self.lineage.len() < LINEAGE || sent.keys().all(|&ballot| ballot >= self.lineage[0]);
        reaches_back || self.lineage.iter().any(|ballot| sent.contains_key(ballot))
    }
}

/// A rule of this module, which a simulation breaks to show that it would notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    PromisesAreSynced,
    AcceptancesAreSynced,
    StateNeverExpires,
    ReadsAreProposed,
    ErrorsAreTimeouts,
}

#[cfg(test)]
thread_local!(pub static BROKEN: std::cell::Cell<Option<Rule>> = const { std::cell::Cell::new(None) });

impl Rule {
    #[inline(always)]
    fn holds(self) -> bool {
        cfg_select! {
            test => BROKEN.get() != Some(self),
            _ => true,
        }
    }
}
