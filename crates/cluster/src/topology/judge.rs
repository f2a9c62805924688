//! Whether a movement may begin.

use std::sync::Arc;

use model::{CqlResult, invalid};
use uuid::Uuid;

use super::plan::{moves, transfers, workers};
use crate::Coordinator;
use crate::metadata::{Change, Goal, Metadata, Standing};
use crate::ring::Peer;

impl Metadata {
    /// A member's address, for an operator.
    pub fn name_of(&self, id: Uuid) -> String {
        self.members.get(&id).map_or_else(|| id.to_string(), |member| member.address.ip().to_string())
    }

    pub fn describe(&self, goal: &Goal) -> String {
        match goal {
            Goal::Join(new) => format!("the join of {}", new.address.ip()),
            Goal::Leave(old) => format!("the decommission of {}", self.name_of(*old)),
            Goal::Remove(old) => format!("the removal of {}", self.name_of(*old)),
            Goal::Replace(old, new) => format!("the replacement of {} by {}", self.name_of(*old), new.address.ip()),
            Goal::Replicate { keyspace, .. } => format!("the change to the replication of {keyspace}"),
        }
    }

    /// Why nothing else can begin, if there is a movement.
    pub fn clash(&self) -> Option<String> {
        self.goal()
            .map(|goal| format!("{} is under way; wait for it, or stop it with `helenus abort`", self.describe(goal)))
    }
}

impl Coordinator {
    /// Fails if a change that begins a movement may not be made now.
    pub(crate) fn permit(&self, current: &Metadata, change: &Change, is_forced: bool) -> CqlResult<()> {
        self.obstacle(current, change, is_forced)?.map_or(Ok(()), |why| Err(invalid!("Not now: {why}")))
    }

    /// Fails if such a change would do harm, and else gives what it has to wait for, if anything.
    pub(crate) fn obstacle(&self, current: &Metadata, change: &Change, is_forced: bool) -> CqlResult<Option<String>> {
        let next = &current.with(change);
        let Some(goal) = next.goal().filter(|_| current.movement.is_none()) else { return Ok(current.clash()) };
        let (subject, dead) = (next.describe(goal), goal.leaver().filter(|&id| next.standing(id) == Standing::Gone));
        if next.owners_after().all(|member| next.standing(member.id) == Standing::Gone) {
            return Err(invalid!("Refused: {subject} would leave no node"));
        } else if let Some(alive) = dead.filter(|&id| self.peer(id).is_some_and(|peer| peer.is_up())) {
            return Ok(Some(format!(
                "{} is up; a node that is alive leaves by `helenus decommission`",
                next.name_of(alive)
            )));
        }
        let joint = &self.joint_ring(next);
        for (keyspace, _, [old, new]) in moves(next, joint) {
            let (name, had, left) = (&keyspace.name, old.peers.len(), new.peers.len());
            let is_lost = |peer: &Arc<Peer>| next.standing(peer.id) == Standing::Gone;
            if left == 0 && had > 0 && !keyspace.tables.is_empty() {
                return Err(invalid!("Refused: {subject} would leave keyspace {name} with no replica"));
            } else if let Some(lost) = new.besides(old).chain(&new.peers).find(|peer| is_lost(peer))
                && !keyspace.tables.is_empty()
                && old.besides(new).any(|leaver| !is_lost(leaver))
                && (dead.is_none() && !old.has(lost.id) || new.peers.iter().all(is_lost))
            {
                let name = next.name_of(lost.id);
                return Err(invalid!(
                    "Refused: {subject} would leave data to {name}, which is lost. Remove or replace that first"
                ));
            } else if left < had && goal.leaver().is_some() && !is_forced {
                return Err(invalid!(
                    "Refused: {subject} would leave keyspace {name} with {left} of its {had} replicas. Lower its \
                     replication or add a node first, or pass --force"
                ));
            } else if let Some(id) = dead.filter(|id| !next.departed.contains(id) && !keyspace.tables.is_empty())
                && had > 0
                && old.peers.iter().all(is_lost)
            {
                return Err(invalid!(
                    "Refused: {} has the only replica of part of keyspace {name}. To give that data up, run `helenus \
                     abandon {id}` first",
                    next.name_of(id)
                ));
            }
        }
        let transfers = transfers(next, joint);
        let sources = transfers.iter().flat_map(|it| it.sources().map(|peer| peer.id));
        let mut needed = workers(next, &transfers).into_iter().chain(sources);
        let down = needed.find(|&id| self.peer(id).is_some_and(|peer| !peer.is_up()));
        Ok(down.map(|id| {
            let name = next.name_of(id);
            format!("{subject} needs {name}, which is down. Start it, or if it is lost run `helenus abandon {id}`")
        }))
    }
}
