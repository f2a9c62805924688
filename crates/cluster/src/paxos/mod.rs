//! Conditional writes and serial reads, by Paxos on each partition.
//!
//! The replicas keep one register, which a `proposer` changes in two steps. It gets a quorum of `acceptor`s to promise
//! its ballot, and each tells it the last [`Value`] that it accepted and the rows that it has. From the latest of those
//! values it makes the next, and once a quorum has accepted that, it is decided. An ordinary write then commits it.
//!
//! A value holds only the updates that may be missing from a quorum's rows. So the partition's state is the rows of any
//! quorum together with the latest value, and an update left by a proposer that failed is finished by the next.
//!
//! - Promises and acceptances are synced before they are answered, and never expire. Only a round of repair lets them go,
//!   once it has put their updates in every replica's rows: see `upkeep`.
//! - A read, or a condition that fails, has a value accepted too. An update that it did not see is then out for good.
//! - Once an update has been sent it may take effect, so any error is a timeout.

mod acceptor;
mod alone;
mod contest;
mod proposer;
mod upkeep;

use std::collections::BTreeMap;

pub use alone::last_timestamp;
pub use contest::Turns;
use model::mutation::Mutations;
use model::schema::{ColumnId, StorageSettings, TableId};
pub use proposer::Proposer;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::net::Failure;

/// Microseconds since the Unix epoch, and the timestamp of the update made under it. An acceptor promises each only
/// once, so no two proposers get a quorum for the same.
pub type Ballot = i64;

/// An acceptor's state for a partition is these two cells, whose timestamps are the ballots.
const PROMISED: ColumnId = ColumnId(0);
const ACCEPTED: ColumnId = ColumnId(1);

/// How many updates a value remembers the ballots of.
const LINEAGE: usize = 16;

/// The table that holds the acceptors' state for another.
pub fn state_table(table: TableId) -> TableId {
    TableId(table.0 | 1 << 31)
}

/// That of a state table, whose cells up to the ballot `erased` are gone.
pub fn settings(erased: Ballot) -> StorageSettings {
    let dropped = [PROMISED, ACCEPTED].map(|column| (column, erased));
    StorageSettings { dropped: dropped.into(), always_syncs: true, ..StorageSettings::default() }
}

/// Encoded mutations, and the ballot under which they were first proposed.
type Update = (Ballot, ByteBuf);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Value {
    /// Updates that are decided. An acceptor adds them to its rows as it accepts.
    settled: Vec<Update>,
    /// Updates that are decided if this value is.
    pending: Vec<Update>,
    /// The ballots of the last updates that led to it, oldest first. By these a proposer that was interrupted finds out
    /// whether another has finished its update.
    lineage: Vec<Ballot>,
    /// Whether a majority of one data center decides it.
    is_local: bool,
    /// False if the acceptor has only copied it from another, which is no vote for it. It comes last, so that of two
    /// cells with the same ballot the merge keeps the vote.
    is_vote: bool,
}

fn joined<'a>(updates: impl IntoIterator<Item = &'a Update>) -> Vec<u8> {
    Vec::from_iter(updates.into_iter().map(|(_, mutations)| &mutations[..])).concat()
}

impl Value {
    fn updates(&self) -> impl Iterator<Item = &Update> {
        self.settled.iter().chain(&self.pending)
    }

    pub fn bytes(&self) -> usize {
        self.updates().map(|(_, mutations)| mutations.len()).sum()
    }

    fn decode(bytes: &[u8]) -> Result<Self, Failure> {
        postcard::from_bytes(bytes).map_err(|error| Failure::Failed(error.to_string()))
    }

    fn encode(&self) -> Vec<u8> {
        postcard::to_vec(self).expect("a value is plain data")
    }

    /// What follows a value that is known to be decided. The quorum that accepted it has what it had settled.
    fn after_decision(self) -> Self {
        Self { settled: self.pending, pending: Vec::new(), ..self }
    }

    /// Drops the updates that every replica has. The tombstones over them may be gone.
    fn forget(&mut self, forgotten: Ballot) {
        [&mut self.settled, &mut self.pending].into_iter().for_each(|all| all.retain(|update| update.0 > forgotten));
    }

    /// Gives the update's encoding.
    fn add(&mut self, ballot: Ballot, update: &Mutations) -> &[u8] {
        self.lineage.push(ballot);
        self.lineage.drain(..self.lineage.len().saturating_sub(LINEAGE));
        &self.pending.push_mut((ballot, update.clone().into_joined_bytes().into())).1
    }

    /// Whether the lineage shows if any of the `sent` updates has led to it.
    fn can_tell_of(&self, sent: &BTreeMap<Ballot, Vec<u8>>, forgotten: Ballot) -> bool {
        let oldest = if self.lineage.len() < LINEAGE { Ballot::MIN } else { self.lineage[0] };
        let reaches_back = sent.keys().all(|&ballot| ballot >= oldest && ballot > forgotten);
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
