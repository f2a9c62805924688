//! Conditional writes on a node that has never had a peer, which needs only a lock.
//!
//! Each must have a later timestamp than the last, even if the clock has been set back across a restart. So its record also
//! has a cell with that timestamp, in a table of the node's own.

use std::sync::Arc;

use model::Consistency;
use model::key::{KeyRange, position};
use model::mutation::mutations;
use model::read::{Interrupt, Pace, ReadCommand};
use model::row::{Cell, RowHeader, Stamp};
use storage::{Commit, ReadError, StorageError, Store};

use super::upkeep::cells;
use super::{PROMISED, Proposer};
use crate::key_locks::stripe_of;
use crate::net::Ask;
use crate::write::CLOCK;
use crate::{Coordinator, failure};

/// What the answer to a conditional write must wait for, and the size of what it has written.
type Decided = (Result<Option<Commit>, StorageError>, usize);

/// That of the last such write. Blocks.
pub fn last_timestamp(store: &Store) -> i64 {
    let all = Ask::of_range(CLOCK, &KeyRange::default(), 0, 0);
    let found = store.excerpt(&all.command(), &[], None, Pace::Blocking);
    let found = found.inspect_err(|_| tracing::warn!("cannot read the time of the last conditional write"));
    let stamps = found.iter().flat_map(|found| mutations(&found.mutations)).flat_map(|it| cells(&it));
    stamps.map(|cell| cell.stamp.timestamp).max().unwrap_or(0)
}

impl Coordinator {
    /// `None` if the node has just got a peer.
    pub(crate) fn decide_alone(
        self: &Arc<Self>,
        read: &ReadCommand,
        key: &[u8],
        serial: Consistency,
        pace: Pace,
        proposer: &mut impl Proposer,
    ) -> Result<Option<Decided>, Interrupt> {
        let mut locked = self.key_locks.lock([key].into_iter(), pace)?;
        if !self.ring.load().is_alone() {
            return Ok(None);
        }
        let rows = self.store.read(read, &locked.overlays(read.table, key), pace, proposer);
        rows.map_err(|error| failure::of_read(error, self.local().address.ip(), serial))?;
        let stamp = Stamp::write(self.next_timestamp(), 0, 0);
        let Some(update) = proposer.propose(stamp.timestamp)? else { return Ok(Some((Ok(locked.last_seen()), 0))) };
        let mut record = update.clone();
        // This key is under the same lock.
        record.partition(CLOCK, &[stripe_of(key) as u8; 8]);
        record.row(position::HEAD, RowHeader::default(), Some(stamp)).cell(Cell::whole(PROMISED, stamp, &[]));
        match self.log_locked(locked, &record.into_joined_bytes(), pace) {
            Ok(logged) => Ok(Some((Ok(Some(logged.commit)), update.len()))),
            Err(ReadError::Storage(error)) => Ok(Some((Err(error), 0))),
            Err(ReadError::Interrupted(interrupt)) => Err(interrupt),
        }
    }
}
