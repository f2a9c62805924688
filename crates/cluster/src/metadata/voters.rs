//! Chooses the members that vote, and has Raft follow the choice.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::time::Duration;

use openraft::async_runtime::WatchReceiver;
use openraft::{ChangeMembers, EmptyNode};
use tokio::time::{sleep, timeout};
use uuid::Uuid;

use super::leader::Raft;
use super::{Member, Standing};
use crate::Coordinator;

/// The other members only follow the log.
const MAX_VOTERS: usize = 5;
/// A voter that has been down for this long loses its vote, if a node is up to take it.
const GRACE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub member: &'a Member,
    /// It is up, or is a voter that may be about to come back.
    pub is_sound: bool,
    pub is_voter: bool,
    pub is_leader: bool,
}

/// The greatest odd number of them, up to a limit, spread over data centers and then racks. Where it makes no difference
/// votes stay where they are.
pub fn choose(mut candidates: Vec<Candidate>) -> BTreeSet<Uuid> {
    let (seats, mut seated) = (candidates.len().min(MAX_VOTERS).saturating_sub(1) | 1, Vec::<&Member>::new());
    while seated.len() < seats {
        let merit = |&at: &usize| {
            let Candidate { member, is_sound, is_voter, is_leader } = candidates[at];
            let near = || seated.iter().filter(|other| other.data_center == member.data_center);
            let crowding = (near().count(), near().filter(|other| other.rack == member.rack).count());
            (is_sound, Reverse(crowding), is_voter, is_leader, member.id)
        };
        let Some(best) = (0..candidates.len()).max_by_key(merit) else { break };
        seated.push(candidates.remove(best).member);
    }
    seated.iter().map(|member| member.id).collect()
}

/// One set of voters, or two while they change.
pub fn voter_sets(raft: &Raft) -> Vec<BTreeSet<Uuid>> {
    raft.metrics().borrow_watched().membership_config.get_joint_config().clone()
}

impl Coordinator {
    pub fn voters(&self) -> BTreeSet<Uuid> {
        self.consensus.raft.borrow().iter().flat_map(Raft::voter_ids).collect()
    }

    /// Whether there is one set of voters, which this node knows to be committed.
    pub(crate) fn are_votes_settled(&self) -> bool {
        self.consensus.raft.borrow().as_ref().is_some_and(|raft| {
            let metrics = raft.metrics().borrow_watched().clone();
            metrics.membership_config.get_joint_config().len() == 1
                && *metrics.membership_config.log_id() <= metrics.last_applied
        })
    }

    /// Waits a little for the votes to be shared out, so that a cluster that is ready can lose its founder.
    pub(crate) async fn await_voters(&self) {
        let members = self.metadata().owners_before().count().min(MAX_VOTERS);
        let seated = async {
            while members > 2 && !(self.voters().len() + 2 > members && self.are_votes_settled()) {
                sleep(Duration::from_millis(2)).await;
            }
        };
        let _ = timeout(Duration::from_secs(1), seated).await;
    }

    /// As the leader, has every member follow the log and the chosen ones vote.
    pub(super) async fn seat_members(&self, raft: &Raft) -> Option<()> {
        let voters = BTreeSet::from_iter(raft.is_leader().then(|| raft.voter_ids())?);
        let (metadata, learners) = (self.metadata(), BTreeSet::from_iter(raft.learner_ids()));
        let is_in = |&id: &Uuid| !matches!(metadata.standing(id), Standing::Gone | Standing::Left);
        for &new in metadata.members.keys().filter(|id| is_in(id) && !voters.contains(id) && !learners.contains(id)) {
            raft.add_learner(new, EmptyNode {}, false).await.ok()?;
        }
        let candidates = metadata.members.values().filter_map(|member| {
            let (peer, is_voter) = (self.peer(member.id)?, voters.contains(&member.id));
            let is_sound = peer.is_up() || (is_voter && peer.down_for(self.env().clock.uptime()) < GRACE);
            let may_vote = metadata.standing(member.id) == Standing::Normal && (is_sound || is_voter);
            may_vote.then_some(Candidate { member, is_sound, is_voter, is_leader: peer.is_me })
        });
        let (chosen, me) = (choose(candidates.collect()), self.local().host_id);
        // This also finishes a change that an earlier leader began.
        if !chosen.is_empty() && voter_sets(raft) != [chosen.clone()] {
            raft.change_membership(ChangeMembers::ReplaceAllVoters(chosen), true).await.ok()?;
        }
        if raft.voter_ids().all(|id| id != me) {
            let heirs = Vec::from_iter(raft.voter_ids().filter(|&id| self.peer(id).is_some_and(|it| it.is_up())));
            return raft.trigger().transfer_leader(*heirs.first()?).await.ok();
        }
        let gone = BTreeSet::from_iter(raft.learner_ids().filter(|id| !is_in(id)));
        (!gone.is_empty()).then_some(())?;
        raft.change_membership(ChangeMembers::RemoveNodes(gone), true).await.ok().map(drop)
    }
}
