//! Makes the replicas of every range equal, and views equal to their bases.
//!
//! It goes in *rounds*, which the metadata numbers. Each range has one replica that takes charge of it. That one has Paxos
//! finish what it has begun there, and then goes through the range one `window` of rows at a time to `level` the replicas.
//! Each node also delivers the writes that wait on it. When all nodes have done so the round is over, and only then may the
//! tombstones go that their replicas had when it began.

mod level;
mod window;

use std::collections::BTreeSet;
use std::sync::Arc;

use model::key::KeyRange;
use model::schema::{Table, TableId};
pub use window::{Comparison, Verdict};

use crate::Coordinator;
use crate::metadata::Metadata;
use crate::net::{Call, Failure};
use crate::ring::{Replicas, Ring};
use crate::topology::{Effort, Tally};

/// One range of one table.
struct Part<'a> {
    table: &'a Table,
    range: KeyRange,
    replicas: Arc<Replicas>,
}

/// The parts that this node has charge of. Views come after their bases.
fn share<'a>(metadata: &'a Metadata, ring: &Ring) -> Vec<Part<'a>> {
    let mut parts = Vec::new();
    for keyspace in metadata.schema.keyspaces() {
        for (number, (range, replicas)) in ring.slots(&keyspace.name).into_iter().enumerate() {
            let replicas = Arc::new(replicas.survivors());
            let mut turns = Vec::from_iter(&replicas.peers);
            turns.sort_by_key(|peer| peer.id);
            if turns.get(number % turns.len().max(1)).is_some_and(|peer| peer.is_me) {
                let tables = keyspace.tables.values();
                parts.extend(tables.map(|table| Part { table, range: range.clone(), replicas: replicas.clone() }));
            }
        }
    }
    parts.sort_by_key(|part| part.table.view.is_some());
    parts
}

impl Coordinator {
    /// This node's work in a round. A replica that is down holds up only its own ranges.
    pub(crate) async fn do_round(
        self: &Arc<Self>,
        metadata: &Metadata,
        ring: &Ring,
        effort: &Effort,
    ) -> Result<(), Failure> {
        let (parts, mut settled, mut outcome) = (share(metadata, ring), BTreeSet::new(), Ok(()));
        effort.expect(parts.len());
        for part @ Part { table, range, replicas } in &parts {
            let work = async {
                if let Some(down) = replicas.peers.iter().find(|peer| !peer.is_up()) {
                    return Err(Failure::Silent.at(down.link.address().ip()));
                }
                let unsettled = replicas.peers.iter().filter(|peer| !settled.contains(&peer.id));
                self.request_all(&Vec::from_iter(unsettled.cloned()), &Call::Settle).await?;
                settled.extend(replicas.peers.iter().map(|peer| peer.id));
                let before = effort.tally.lock().clone();
                self.settle_paxos((table, range), replicas, effort).await?;
                self.mend(ring, part, effort).await?;
                // What has been compared must not be lost again with a periodic sync.
                if *effort.tally.lock() != before {
                    self.request_all(&replicas.peers, &Call::Settle).await?;
                }
                Ok(())
            };
            match self.once(&(table.id, range), work).await {
                Ok(()) => effort.tally.lock().parts_done += 1,
                Err(failure) => outcome = outcome.and(Err(failure)),
            }
        }
        outcome?;
        self.deliver_everything().await
    }

    /// Repairs this node's share of some tables at full speed. That is no round, and lets no tombstone go.
    pub(crate) async fn repair_now(self: &Arc<Self>, tables: &[TableId]) -> Result<Tally, Failure> {
        let (metadata, ring, effort) = (self.metadata(), self.ring.load_full(), Effort::new(None));
        let work = async {
            for part in share(&metadata, &ring).iter().filter(|part| tables.contains(&part.table.id)) {
                self.mend(&ring, part, &effort).await?;
            }
            Ok(effort.tally.lock().clone())
        };
        tokio::select! {
            biased;
            now = self.await_metadata(|now| now.movement.is_some() || now.placed != metadata.placed) => {
                Err(now.clash().map_or(Failure::Silent, Failure::Failed))
            }
            tally = work => tally,
        }
    }

    async fn mend(self: &Arc<Self>, ring: &Ring, part: &Part<'_>, effort: &Effort) -> Result<(), Failure> {
        let Part { table, range, replicas } = part;
        let others = Vec::from_iter(replicas.peers.iter().filter(|peer| !peer.is_me).cloned());
        self.level((table, range), &others, effort).await?;
        match table.view.as_ref().is_some_and(|view| view.is_built) {
            true => self.audit_view(ring, (table.id, range), effort).await,
            false => Ok(()),
        }
    }
}
