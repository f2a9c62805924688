//! Asks the indexes of vectors on enough nodes to cover every range.

use std::sync::Arc;

use model::Consistency;
use model::read::{Interrupt, Nearest, Neighbour, Pace};
use model::schema::Keyspace;
use storage::ReadError;
use tokio::time::Instant;

use crate::failure::Shortfall;
use crate::net::{Call, Outcome, Reply, Round};
use crate::ring::{Peer, Replicas, Ring};
use crate::{Coordinator, failure};

impl Coordinator {
    /// The best first, and each row once. There are fewer than were asked for only if there are no more.
    pub async fn nearest(
        self: &Arc<Self>,
        keyspace: &Keyspace,
        nearest: &Nearest,
        level: Consistency,
        pace: Pace,
    ) -> Result<Vec<Neighbour>, Interrupt> {
        loop {
            let ring = self.ring.load_full();
            let found = self.nearest_on(&ring, keyspace, nearest, level, pace).await;
            if ring.epoch == self.ring.load().epoch {
                return found;
            }
        }
    }

    async fn nearest_on(
        self: &Arc<Self>,
        ring: &Ring,
        keyspace: &Keyspace,
        nearest: &Nearest,
        level: Consistency,
        pace: Pace,
    ) -> Result<Vec<Neighbour>, Interrupt> {
        let deadline = Instant::now() + self.timeouts.range;
        let mut sets = Vec::from_iter(ring.ranges(&keyspace.name));
        sets.sort_by_key(|set| Arc::as_ptr(set));
        sets.dedup_by_key(|set| Arc::as_ptr(set));
        if sets.iter().try_fold(true, |all, set| self.is_enough(set, level).map(|it| all && it))? {
            let found = self.search(nearest, level, pace);
            return found.map_err(|error| failure::of_read(error, self.local().address.ip(), level));
        } else if pace == Pace::Inline {
            return Err(Interrupt::WouldWait);
        }

        let (mut round, mut shortfall, mut found) = (Round::default(), Shortfall::default(), Vec::new());
        let (call, mut asked, mut answered) = (Call::Nearest(nearest.clone()), Vec::new(), Vec::new());
        let is_in = |peers: &[Arc<Peer>], peer: &Peer| peers.iter().any(|it| it.id == peer.id);
        let so_far = |set, answered: &[Arc<Peer>]| {
            self.quorum(set, level).with(Replicas::up(set).filter(|it| is_in(answered, it)))
        };
        loop {
            for set in ring.ranges(&keyspace.name) {
                let mut planned = so_far(set, &answered).with(round.waiting().filter(|it| is_in(&set.peers, it)));
                for peer in set.by_preference() {
                    if !is_in(&asked, peer) && planned.count(peer) {
                        asked.push(peer.clone());
                        round.send(self, peer, &call);
                    }
                }
            }
            match round.next(deadline).await {
                Some((peer, Ok(Reply::Neighbours(some)))) => {
                    answered.push(peer);
                    found.extend(some);
                }
                Some((peer, outcome)) => outcome.err().into_iter().for_each(|failure| shortfall.note(&peer, failure)),
                None => break,
            }
        }
        if let Some(unmet) = sets.iter().map(|set| so_far(set, &answered)).find(|quorum| !quorum.is_met()) {
            return Err(shortfall.of(&unmet).of_read(level, !found.is_empty()).into());
        }
        Neighbour::keep_best(&mut found, nearest.count as usize);
        Ok(found)
    }

    fn search(&self, nearest: &Nearest, level: Consistency, pace: Pace) -> Result<Vec<Neighbour>, ReadError> {
        let deadline = self.env().clock.uptime() + self.timeouts.range;
        self.store.nearest(nearest, pace, &|| match self.env().clock.uptime() < deadline {
            true => Ok(()),
            false => Err(Shortfall::silent().of_read(level, false).into()),
        })
    }

    pub(crate) async fn nearest_here(self: &Arc<Self>, nearest: Nearest) -> Outcome {
        self.require_table(nearest.table)?;
        let found = self.with_store(move |node, pace| node.search(&nearest, Consistency::One, pace));
        found.await.map(Reply::Neighbours)
    }
}
