//! View updates on their way to the views' replicas.
//!
//! Each replica of a base's row has one replica of the view's row as its partner, which is itself if it can be. A row that
//! is alive goes only to that one. A row that has died goes to all, because read repair may have given it to a replica
//! whose own partner never had it. While either range moves all rows go to all, and a node that has only part of the base
//! leaves the updates to the others. Repair mends what slips through, in the round that follows every movement.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use model::mutation::Mutations;
use model::schema::TableId;
use storage::Commit;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout};

use super::{Logged, queue_table};
use crate::Coordinator;
use crate::net::{Call, Round};
use crate::ring::{Peer, Replicas, Ring};
use crate::write::{Name, Shelf};

/// How long the answer to a write waits for its view updates to reach other nodes of its data center.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct Updates<'a> {
    node: &'a Arc<Coordinator>,
    ring: &'a Ring,
    /// The replicas of the base's partition and of all its keyspace's ranges. With none, all updates are this node's own.
    base: Option<(&'a Replicas, &'a [Arc<Replicas>])>,
    own: Mutations,
    others: Vec<(TableId, &'a Arc<Peer>, Mutations)>,
    now: Option<u32>,
}

/// The updates of one view for another node, which stay in the view's queue until that has them.
struct Parcel {
    peer: Arc<Peer>,
    shelf: Shelf,
    name: Name,
    call: Call,
    /// That of the ring by which it was addressed.
    epoch: u64,
}

/// The parcels of one record.
pub struct Parcels(Vec<Parcel>);

impl<'a> Updates<'a> {
    pub fn new(node: &'a Arc<Coordinator>, ring: &'a Ring) -> Self {
        Self { node, ring, base: None, own: Mutations::default(), others: Vec::new(), now: None }
    }

    /// The updates that follow come from this partition of a base.
    pub fn set_base(&mut self, keyspace: &str, key: &[u8]) {
        let ranges = (!self.ring.is_alone()).then(|| self.ring.ranges(keyspace));
        self.base = ranges.map(|ranges| (&**self.ring.among(ranges, key), ranges));
    }

    pub fn now(&mut self) -> u32 {
        *self.now.get_or_insert_with(|| self.node.env().clock.seconds())
    }

    /// Has `write` add a row to a partition of a view, once for each node that is to get it.
    #[inline]
    pub fn add(&mut self, view: TableId, key: &[u8], is_alive: bool, write: impl Fn(&mut Mutations)) {
        let write = |out: &mut Mutations| {
            out.partition(view, key);
            write(out);
        };
        let Some((base, ranges)) = self.base else { return write(&mut self.own) };
        if !base.is_known_here() {
            return;
        }
        let replicas = self.ring.among(ranges, key);
        let partner = is_alive.then(|| partner(base, replicas)).flatten();
        for peer in replicas.peers.iter().filter(|peer| partner.is_none_or(|partner| partner.id == peer.id)) {
            let known = self.others.iter().position(|(table, to, _)| (*table, to.id) == (view, peer.id));
            write(match known {
                _ if peer.is_me => &mut self.own,
                Some(at) => &mut self.others[at].2,
                None => &mut self.others.push_mut((view, peer, Mutations::default())).2,
            });
        }
    }

    /// Appends to a `record` for the log this node's own updates, and the others' as items of the queues.
    pub fn finish(self, record: &mut Vec<u8>) -> Parcels {
        self.own.put(record);
        let parcel = |(view, peer, updates): (TableId, &Arc<Peer>, Mutations)| {
            let (shelf, name) = (Shelf(queue_table(view), peer.id), Name::new(self.node));
            let updates = updates.into_joined_bytes();
            shelf.item(name, &updates).put(record);
            Parcel { peer: peer.clone(), shelf, name, call: Call::Write(updates.into()), epoch: self.ring.epoch }
        };
        Parcels(self.others.into_iter().map(parcel).collect())
    }
}

/// This node's partner among the replicas of a `view`'s row, unless they or those of the `base`'s move.
fn partner<'a>(base: &'a Replicas, view: &'a Replicas) -> Option<&'a Arc<Peer>> {
    (base.sides.is_none() && view.sides.is_none()).then_some(())?;
    view.peers.iter().find(|peer| peer.is_me).or_else(|| {
        let mut pairs = base.unshared(view).into_iter().zip(view.unshared(base));
        pairs.find(|(from, _)| from.is_me).map(|(_, to)| to)
    })
}

impl Parcels {
    /// Sends them once `commit` has made them durable. Those that do not arrive go later, with the hints.
    pub fn send(self, node: &Arc<Coordinator>, commit: Commit) -> Logged {
        let mut receipts = Vec::new();
        for parcel in self.0 {
            let ((sender, receiver), peer) = (oneshot::channel::<()>(), &parcel.peer);
            if peer.is_up() && peer.is_in_this_data_center() && !peer.is_slow_with_views.load(Relaxed) {
                receipts.push(receiver);
            }
            tokio::spawn(parcel.deliver(node.clone(), commit.clone(), sender));
        }
        Logged { commit, receipts }
    }
}

impl Parcel {
    /// Drops the `receipt` when nobody need wait any longer.
    async fn deliver(self, node: Arc<Coordinator>, commit: Commit, receipt: oneshot::Sender<()>) {
        let (Self { peer, shelf, name, call, epoch }, mut round) = (self, Round::default());
        if commit.done().await.is_ok() && peer.is_up() {
            round.send(&node, &peer, &call);
        }
        let deadline = Instant::now() + node.timeouts.write;
        let prompt = timeout(PATIENCE, round.next(deadline)).await;
        peer.is_slow_with_views.store(prompt.is_err(), Relaxed);
        drop((receipt, call));
        let outcome = match prompt {
            Ok(outcome) => outcome,
            Err(_) => round.next(deadline).await,
        };
        let has_arrived = matches!(outcome, Some((_, Ok(_)))) && epoch == node.ring.load().epoch;
        if !has_arrived || shelf.remove(&node, [name].into_iter()).is_err() {
            peer.has_hints.store(true, Relaxed);
        }
    }
}
