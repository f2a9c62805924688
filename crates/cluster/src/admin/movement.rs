//! What an operator asks of the cluster's membership.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use model::{CqlResult, invalid};
use tokio::time::sleep;
use uuid::Uuid;

use crate::metadata::{Change, Goal, Metadata, Standing, Step, Turn};
use crate::{Coordinator, Member, Progress};

pub struct MovementStatus {
    /// Such as "the join of 10.0.0.4".
    pub description: String,
    /// False while the nodes that gain ranges make ready for them.
    pub is_copying: bool,
    /// The nodes that it waits for, each with its progress unless it does not answer.
    pub workers: Vec<(Member, Option<Progress>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EndOfService {
    /// An operator wants it to serve no more, but to go on running.
    Drained,
    /// An operator wants its process to end.
    Stopped,
    /// It is no longer a member.
    Left,
    /// The others have been told that it is dead.
    Abandoned,
}

impl Coordinator {
    /// Hands this node's data to the others, and returns once it has left. `is_forced` lets keyspaces end with fewer replicas.
    pub async fn decommission(self: &Arc<Self>, is_forced: bool) -> CqlResult<()> {
        self.see_out(Goal::Leave(self.local().host_id), is_forced).await
    }

    /// The same for a node that is dead.
    pub async fn remove_node(self: &Arc<Self>, id: Uuid, is_forced: bool) -> CqlResult<()> {
        self.see_out(Goal::Remove(id), is_forced).await
    }

    /// Asking again for a movement that is under way only waits for it.
    async fn see_out(self: &Arc<Self>, goal: Goal, is_forced: bool) -> CqlResult<()> {
        let (id, begin) = (goal.leaver().expect("a node leaves"), Turn::Begin(goal.clone()));
        self.turn(|metadata| match metadata.goal() {
            Some(under_way) if *under_way == goal => Ok(None),
            _ => {
                require_member(metadata, id)?;
                self.permit(metadata, &Change::Turn(begin.clone()), is_forced).map(|()| Some(begin.clone()))
            }
        })
        .await?;
        let after = self.await_end(&goal).await;
        self.tell_others().await;
        match after.standing(id) {
            Standing::Left => Ok(()),
            _ => Err(invalid!("Aborted: {}", after.describe(&goal))),
        }
    }

    pub(crate) async fn await_end(&self, goal: &Goal) -> Arc<Metadata> {
        self.await_metadata(|metadata| metadata.goal() != Some(goal)).await
    }

    /// Undoes the movement that is under way, and says what that was.
    pub async fn abort_movement(self: &Arc<Self>) -> CqlResult<String> {
        let mut description = String::new();
        self.turn(|metadata| {
            description = metadata.describe(metadata.goal().ok_or_else(|| invalid!("No data is on the move"))?);
            Ok(Some(Turn::Abort))
        })
        .await?;
        Ok(description)
    }

    /// Declares members dead for good, so that nothing waits for them any more, and aborts any movement. They keep their tokens until they are
    /// removed or replaced. If it `recovers`, they were most of the voters.
    pub async fn abandon(self: &Arc<Self>, ids: BTreeSet<Uuid>, recovers: bool) -> CqlResult<()> {
        let check = |metadata: &Metadata| {
            ids.iter().try_for_each(|&id| match self.peer(id).is_some_and(|peer| peer.is_up()) {
                true => Err(invalid!("{} is up", metadata.name_of(id))),
                false => require_member(metadata, id),
            })
        };
        check(&self.metadata())?;
        if recovers {
            self.recover(&ids).await?;
        }
        self.turn(|metadata| check(metadata).map(|()| Some(Turn::Abandon(ids.clone())))).await
    }

    /// Waits until this node has dropped the data that it no longer owns, which it does by itself.
    pub async fn await_cleanup(&self) -> CqlResult<()> {
        while let metadata = self.metadata()
            && !self.is_tidy(&metadata)
        {
            if let Some(why) = metadata.clash().or(self.own_progress().problem) {
                return Err(invalid!("Not now: {why}"));
            }
            sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    }

    /// Waits until no data is on the move.
    pub async fn await_rest(&self) {
        self.await_metadata(|metadata| metadata.movement.is_none()).await;
    }

    /// Flushes, and then has the node stop serving.
    pub fn drain(&self) -> CqlResult<()> {
        self.flush_all()?;
        let _ = self.end.set(EndOfService::Drained);
        Ok(())
    }

    /// Flushes, which leaves little to do after the answer, and has the node stop even if that fails.
    pub fn ask_to_stop(&self) {
        let _ = self.flush_all();
        let _ = self.end.set(EndOfService::Stopped);
    }

    fn flush_all(&self) -> CqlResult<()> {
        self.flush(&Vec::from_iter(self.schema().tables().map(|table| table.id)))
    }

    /// Completes once this node should serve no more clients.
    pub async fn end_of_service(&self) -> EndOfService {
        let standing = |metadata: &Metadata| metadata.standing(self.local().host_id);
        tokio::select! {
            biased;
            last = self.await_metadata(|it| matches!(standing(it), Standing::Gone | Standing::Left)) => {
                if standing(&last) == Standing::Left { EndOfService::Left } else { EndOfService::Abandoned }
            }
            asked = self.end.wait() => *asked,
        }
    }

    pub async fn movement(self: &Arc<Self>) -> Option<MovementStatus> {
        let metadata = self.metadata();
        let (description, workers) = (metadata.describe(metadata.goal()?), self.workers(&metadata));
        let mut reports = self.progress_of(&workers).await;
        reports.retain(|_, progress| progress.job == metadata.job());
        let mut workers = Vec::from_iter(workers.iter().map(|id| (metadata.members[id].clone(), reports.remove(id))));
        workers.sort_by_key(|(member, _)| member.address);
        Some(MovementStatus { description, is_copying: metadata.step() == Some(Step::Copy), workers })
    }
}

fn require_member(metadata: &Metadata, id: Uuid) -> CqlResult<()> {
    metadata.members.contains_key(&id).then_some(()).ok_or_else(|| invalid!("Host ID not found: {id}"))
}
