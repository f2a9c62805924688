//! Counts replicas towards a consistency level.

use std::sync::Arc;

use model::error::ErrorKind;
use model::schema::Replication;
use model::{Consistency, CqlError, CqlResult};
use smallvec::SmallVec;

use super::{Peer, Replicas};

#[derive(Clone)]
pub struct Quorum<'a> {
    level: Consistency,
    needs: SmallVec<Need<'a>, 1>,
}

#[derive(Clone, Copy)]
struct Need<'a> {
    /// Replicas count only if they are in this one.
    data_center: Option<&'a str>,
    /// And among these, while a range moves.
    side: Option<&'a Replicas>,
    required: u32,
    found: u32,
}

impl<'a> Quorum<'a> {
    /// It goes by the replicas that a keyspace asks for, even if there are fewer nodes.
    #[inline]
    pub fn new(replication: &'a Replication, here: &'a str, level: Consistency) -> Self {
        use Consistency::*;
        let need = |data_center, required| Need { data_center, side: None, required, found: 0 };
        let majority = |replicas: u32| replicas / 2 + 1;
        let (total, local) = match replication {
            Replication::Local => (1, 1),
            Replication::Simple { factor } => (*factor, *factor),
            Replication::NetworkTopology { factors } if level == EachQuorum => {
                return Self {
                    level,
                    needs: factors.iter().map(|(name, &it)| need(Some(&**name), majority(it))).collect(),
                };
            }
            Replication::NetworkTopology { factors } => (
                factors.values().fold(0_u32, |sum, &it| sum.saturating_add(it)),
                factors.get(here).copied().unwrap_or(0),
            ),
        };
        let only = match level {
            Any | One => need(None, 1),
            Two => need(None, 2),
            Three => need(None, 3),
            Quorum | Serial | EachQuorum => need(None, majority(total)),
            All => need(None, total.max(1)),
            LocalOne => need(Some(here), 1),
            LocalQuorum | LocalSerial => need(Some(here), majority(local)),
        };
        Self { level, needs: [only].into() }
    }

    /// While a range moves, both its old replicas and its new ones must meet the level.
    #[inline]
    pub fn of(replicas: &'a Replicas, here: &'a str, level: Consistency) -> Self {
        match &replicas.sides {
            None => Self::new(&replicas.replication, here, level),
            Some(sides) => Self::joint(sides, here, level),
        }
    }

    #[cold]
    fn joint(sides: &'a [Replicas; 2], here: &'a str, level: Consistency) -> Self {
        let needs = |side: &'a Replicas| {
            Self::new(&side.replication, here, level).needs.into_iter().map(move |it| Need { side: Some(side), ..it })
        };
        Self { level, needs: sides.iter().flat_map(needs).collect() }
    }

    /// Whether a replica's answer could ever count.
    pub fn admits(&self, peer: &Peer) -> bool {
        self.needs.iter().any(|need| need.admits(peer))
    }

    /// Whether it would count now.
    pub fn wants(&self, peer: &Peer) -> bool {
        self.needs.iter().any(|need| need.found < need.required && need.admits(peer))
    }

    /// Counts a replica if it is wanted, and says whether it was.
    #[inline]
    pub fn count(&mut self, peer: &Peer) -> bool {
        let needs = self.needs.iter_mut().filter(|need| need.found < need.required && need.admits(peer));
        needs.map(|need| need.found += 1).count() > 0
    }

    #[inline]
    pub fn is_met(&self) -> bool {
        self.needs.iter().all(|need| need.found == need.required)
    }

    /// This one, as it would be after the answers of `peers`.
    #[inline]
    pub fn with<'p>(&self, peers: impl IntoIterator<Item = &'p Arc<Peer>>) -> Self {
        let mut quorum = self.clone();
        peers.into_iter().for_each(|peer| _ = quorum.count(peer));
        quorum
    }

    /// How many have been counted, and how many are required.
    pub fn tally(&self) -> (u32, u32) {
        self.needs.iter().fold((0, 0), |sum, need| (sum.0 + need.found, sum.1.saturating_add(need.required)))
    }

    /// Unavailable, unless it is met.
    #[inline]
    pub fn require(&self) -> CqlResult<()> {
        self.needs.iter().find(|need| need.found < need.required).map_or(Ok(()), |need| Err(self.unavailable(need)))
    }

    #[cold]
    fn unavailable(&self, need: &Need) -> CqlError {
        let consistency = match self.level {
            Consistency::Serial => Consistency::Quorum,
            Consistency::LocalSerial => Consistency::LocalQuorum,
            level => level,
        };
        let named = need.data_center.filter(|_| consistency == Consistency::EachQuorum);
        let place = named.map(|name| format!(" in DC {name}")).unwrap_or_default();
        let kind = ErrorKind::Unavailable { consistency, required: need.required, alive: need.found };
        CqlError::new(kind, format!("Cannot achieve consistency level {consistency}{place}"))
    }
}

impl Need<'_> {
    #[inline]
    fn admits(&self, peer: &Peer) -> bool {
        self.data_center.is_none_or(|name| name == peer.data_center) && self.side.is_none_or(|side| side.has(peer.id))
    }
}
