//! The changes of who holds what, and the rounds of repair, as the metadata records them.

use std::collections::BTreeSet;
use std::sync::Arc;

use model::schema::{Keyspace, Repairs, Replication, SchemaCommand};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Member, Metadata};
use crate::paxos::Ballot;

/// There is at most one at a time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Movement {
    pub goal: Goal,
    pub step: Step,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Goal {
    Join(Member),
    /// A node hands its data over.
    Leave(Uuid),
    /// A dead node's data is made up from the other replicas.
    Remove(Uuid),
    Replace(Uuid, Member),
    /// The schema has the keyspace's new replication already.
    Replicate {
        keyspace: String,
        from: Replication,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    /// The nodes that gain ranges drop what they may still have of them. Requests go as before.
    Clear,
    /// They copy the data. A request needs its quorum both of the old replicas and of the new.
    Copy,
}

/// A node's place in the cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Normal,
    Joining,
    Leaving,
    /// It still has tokens, but has been declared dead, and no node listens to it.
    Gone,
    /// It is no member.
    Left,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rounds {
    pub begun: u64,
    pub finished: u64,
    /// The epoch from which the latest has had its course, the second at which it began, and whether someone waits for it.
    pub epoch: u64,
    pub begun_at: u32,
    pub is_hurried: bool,
    /// No ballot up to this one is promised or accepted any more.
    pub floor: Ballot,
    /// The floor of the last finished round. All that was decided up to it is in every replica's rows.
    pub forgotten: Ballot,
    /// That of the round before, which every node is known to have heard of.
    pub erased: Ballot,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Turn {
    Begin(Goal),
    Copy {
        floor: Ballot,
    },
    End,
    Abort,
    /// Declares members dead for good. It aborts any movement, which may have counted on them.
    Abandon(BTreeSet<Uuid>),
    BeginRound {
        floor: Ballot,
        at: u32,
        is_hurried: bool,
    },
    EndRound,
}

impl Goal {
    pub fn joiner(&self) -> Option<&Member> {
        match self {
            Self::Join(new) | Self::Replace(_, new) => Some(new),
            _ => None,
        }
    }

    pub fn leaver(&self) -> Option<Uuid> {
        match *self {
            Self::Leave(old) | Self::Remove(old) | Self::Replace(old, _) => Some(old),
            _ => None,
        }
    }
}

impl Rounds {
    pub fn is_under_way(&self) -> bool {
        self.begun > self.finished
    }

    /// Every replica has had the chance of all that was deleted before this second.
    pub fn horizon(&self) -> u32 {
        (self.forgotten / 1_000_000) as u32
    }
}

impl Metadata {
    pub fn goal(&self) -> Option<&Goal> {
        self.movement.as_ref().map(|movement| &movement.goal)
    }

    pub fn step(&self) -> Option<Step> {
        self.movement.as_ref().map(|movement| movement.step)
    }

    /// Whether the founder has never had a peer. It then needs neither Paxos nor repair.
    pub fn is_solitary(&self) -> bool {
        self.members.len() == 1 && self.departed.is_empty()
    }

    pub fn standing(&self, id: Uuid) -> Standing {
        match self.goal() {
            _ if !self.members.contains_key(&id) => Standing::Left,
            _ if self.departed.contains(&id) => Standing::Gone,
            Some(&Goal::Leave(old)) if old == id => Standing::Leaving,
            Some(goal) if goal.leaver() == Some(id) => Standing::Gone,
            Some(goal) if goal.joiner().is_some_and(|new| new.id == id) => Standing::Joining,
            _ => Standing::Normal,
        }
    }

    /// The members that have tokens without the movement.
    pub fn owners_before(&self) -> impl Iterator<Item = &Member> + Clone {
        let joiner = self.goal().and_then(Goal::joiner).map(|new| new.id);
        self.members.values().filter(move |member| Some(member.id) != joiner)
    }

    /// Those that have once it has ended.
    pub fn owners_after(&self) -> impl Iterator<Item = &Member> + Clone {
        let leaver = self.goal().and_then(Goal::leaver);
        self.members.values().filter(move |member| Some(member.id) != leaver)
    }

    pub fn replication_before<'a>(&'a self, keyspace: &'a Keyspace) -> &'a Replication {
        match self.goal() {
            Some(Goal::Replicate { keyspace: name, from }) if *name == keyspace.name => from,
            _ => &keyspace.replication,
        }
    }

    /// Names the work that the nodes have in hand. It changes whenever that must start afresh.
    pub fn job(&self) -> u64 {
        self.placed.max(self.rounds.epoch)
    }

    /// No tombstone goes during a movement, since no round has compared the new replicas.
    pub(super) fn repairs(&self) -> Option<Repairs> {
        let Rounds { begun, finished, .. } = self.rounds;
        let horizon = if self.movement.is_some() { 0 } else { self.rounds.horizon() };
        (!self.is_solitary()).then_some(Repairs { begun, finished, horizon })
    }

    /// The turn that must go with a change of the schema.
    pub fn turn_for(&self, command: &SchemaCommand) -> Option<Turn> {
        match command {
            SchemaCommand::PutKeyspace { name, replication, .. } => {
                let old = self.schema.keyspace(name).filter(|old| old.replication != *replication)?;
                Some(Turn::Begin(Goal::Replicate { keyspace: name.clone(), from: old.replication.clone() }))
            }
            SchemaCommand::DropKeyspace { name, .. } => {
                matches!(self.goal(), Some(Goal::Replicate { keyspace, .. }) if keyspace == name).then_some(Turn::End)
            }
            _ => None,
        }
    }

    /// Takes a turn that makes `epoch`.
    pub(super) fn take(&mut self, turn: &Turn, epoch: u64) {
        let rounds = &mut self.rounds;
        match *turn {
            Turn::BeginRound { floor, at, is_hurried } => {
                let (begun, floor) = (rounds.begun + 1, floor.max(rounds.floor));
                return *rounds = Rounds { begun, epoch, begun_at: at, is_hurried, floor, ..*rounds };
            }
            Turn::EndRound => {
                let Rounds { begun, floor, forgotten, .. } = *rounds;
                let epoch = rounds.epoch.max(self.placed);
                return *rounds = Rounds { finished: begun, epoch, forgotten: floor, erased: forgotten, ..*rounds };
            }
            Turn::Begin(ref goal) => self.begin(goal),
            Turn::Copy { floor } => {
                rounds.floor = floor.max(rounds.floor);
                self.movement.iter_mut().for_each(|movement| movement.step = Step::Copy);
            }
            Turn::End => self.close(|goal| goal.leaver()),
            Turn::Abort => self.abort(),
            Turn::Abandon(ref ids) => {
                self.abort();
                Arc::make_mut(&mut self.departed).extend(ids);
            }
        }
        (self.placed, self.rounds.is_hurried) = (epoch, false);
    }

    fn abort(&mut self) {
        if let Some(Goal::Replicate { keyspace, from }) = self.goal()
            && let Some(now) = self.schema.keyspace(keyspace)
        {
            let (name, replication, durable_writes) = (keyspace.clone(), from.clone(), now.durable_writes);
            self.schema = self.schema.apply(&SchemaCommand::PutKeyspace { name, replication, durable_writes }).into();
        }
        self.close(|goal| goal.joiner().map(|new| new.id));
    }

    /// Where there is plainly nothing to move, that is the end of it.
    fn begin(&mut self, goal: &Goal) {
        Arc::make_mut(&mut self.members).extend(goal.joiner().map(|new| (new.id, new.clone())));
        let is_done = match goal {
            Goal::Join(_) => self.schema.tables().next().is_none(),
            Goal::Replicate { keyspace, .. } => {
                self.members.len() == 1 || self.schema.keyspace(keyspace).is_none_or(|it| it.tables.is_empty())
            }
            _ => false,
        };
        if !is_done {
            self.movement = Some(Movement { goal: goal.clone(), step: Step::Clear });
        }
    }

    fn close(&mut self, departs: impl FnOnce(&Goal) -> Option<Uuid>) {
        if let Some(id) = self.movement.take().and_then(|movement| departs(&movement.goal)) {
            Arc::make_mut(&mut self.members).remove(&id);
            Arc::make_mut(&mut self.departed).insert(id);
        }
    }
}
