//! What Raft's leader does to keep a movement or a round of repair going, and to begin the rounds.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use model::CqlResult;
use tokio::time::{Instant, timeout};
use uuid::Uuid;

use super::Progress;
use crate::Coordinator;
use crate::metadata::{Change, Control, Metadata, Standing, Step, Turn};

/// Nodes are asked more seldom the longer a job takes, within these.
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// The time from one round's start to the next's, unless hints or tombstones are kept for less.
const ROUND_PERIOD: Duration = Duration::from_hours(1);
const SHORTEST_FOR_HINTS: Duration = Duration::from_secs(5);
const SHORTEST_FOR_TOMBSTONES: Duration = Duration::from_mins(1);

impl Metadata {
    /// Those that take part in a round.
    pub fn living(&self) -> BTreeSet<Uuid> {
        self.members.keys().copied().filter(|&id| self.standing(id) != Standing::Gone).collect()
    }
}

/// The nodes that have a part in the present job. Planning a movement is too dear to do for every poll.
#[derive(Default)]
struct Workers {
    epoch: u64,
    ids: BTreeSet<Uuid>,
}

impl Workers {
    fn of(&mut self, node: &Coordinator, metadata: &Metadata) -> &BTreeSet<Uuid> {
        if std::mem::replace(&mut self.epoch, metadata.epoch()) != metadata.epoch() {
            self.ids = if metadata.movement.is_some() { node.workers(metadata) } else { metadata.living() };
        }
        &self.ids
    }
}

impl Coordinator {
    pub(super) async fn conduct(self: Arc<Self>) {
        let (mut epochs, mut job, mut since) = (self.epochs(), 0, Instant::now());
        let mut workers = Workers::default();
        loop {
            let metadata = self.metadata();
            if std::mem::replace(&mut job, metadata.job()) != job {
                since = Instant::now();
            }
            if !metadata.is_solitary()
                && self.is_leader()
                && let Some(turn) = self.next_turn(&metadata, workers.of(&self, &metadata)).await
            {
                // A keyspace that has been created meanwhile has had all its writes on both sides.
                let is_same = |now: &Metadata| (now.job(), now.rounds) == (job, metadata.rounds);
                let _ = self.change(|now| Ok(is_same(now).then(|| Change::Turn(turn.clone())))).await;
            }
            let is_busy = metadata.movement.is_some() || metadata.rounds.is_under_way();
            let pause = if is_busy { since.elapsed() / 16 } else { LONGEST_PAUSE };
            let _ = timeout(pause.clamp(SHORTEST_PAUSE, LONGEST_PAUSE), epochs.changed()).await;
        }
    }

    async fn next_turn(self: &Arc<Self>, metadata: &Metadata, workers: &BTreeSet<Uuid>) -> Option<Turn> {
        let turn = match metadata.step() {
            // The founder's conditional writes have had its clock's timestamps, and those of ballots must be later.
            Some(Step::Clear) if metadata.members.len() == 2 => Turn::Copy { floor: self.next_timestamp() },
            Some(Step::Clear) => Turn::Copy { floor: 0 },
            Some(Step::Copy)
                if let Some(leaver) = metadata.goal()?.leaver()
                    && (self.voters().contains(&leaver) || !self.are_votes_settled()) =>
            {
                return None;
            }
            Some(Step::Copy) => Turn::End,
            None if metadata.rounds.is_under_way() => Turn::EndRound,
            None if self.is_round_due(metadata) => return Some(self.new_round(false).await),
            None => return None,
        };
        workers.iter().all(|&id| self.peer(id).is_some_and(|peer| peer.is_up())).then_some(())?;
        let reports = self.progress_of(workers).await;
        let is_done = |id| reports.get(id).is_some_and(|it: &Progress| it.job == metadata.job() && it.is_done);
        workers.iter().all(is_done).then_some(turn)
    }

    fn is_round_due(&self, metadata: &Metadata) -> bool {
        let Some(grace) = metadata.schema.tables().map(|table| table.options.gc_grace_seconds).min() else {
            return false;
        };
        let for_tombstones = Duration::from_secs((grace / 2).into()).max(SHORTEST_FOR_TOMBSTONES);
        let period = ROUND_PERIOD.min(self.hint_window.max(SHORTEST_FOR_HINTS)).min(for_tombstones);
        let rounds = metadata.rounds;
        rounds.epoch < metadata.placed
            || u64::from(self.env().clock.seconds().abs_diff(rounds.begun_at)) >= period.as_secs()
    }

    /// Its floor is the slowest clock's time, so that it pushes no node's ballots into the future.
    pub(crate) async fn new_round(self: &Arc<Self>, is_hurried: bool) -> Turn {
        let clocks = self.progress_of(&self.metadata().living()).await.into_values().map(|progress| progress.clock);
        Turn::BeginRound { floor: clocks.min().unwrap_or(0), at: self.env().clock.seconds(), is_hurried }
    }

    /// That of those nodes that answer.
    pub(crate) async fn progress_of(self: &Arc<Self>, nodes: &BTreeSet<Uuid>) -> BTreeMap<Uuid, Progress> {
        let ask = async |id| match self.peer(id).filter(|peer| peer.is_up())? {
            peer if peer.is_me => Some((id, self.own_progress())),
            _ => Some((id, timeout(self.timeouts.write, self.ask(id, &Control::Progress)).await.ok()?.ok()?)),
        };
        join_all(Vec::from_iter(nodes.iter().copied().map(ask))).await.into_iter().flatten().collect()
    }

    /// Proposes a turn that `decide` works out from the latest metadata, and has the other nodes hear of it.
    pub(crate) async fn turn(
        self: &Arc<Self>,
        mut decide: impl FnMut(&Metadata) -> CqlResult<Option<Turn>>,
    ) -> CqlResult<()> {
        self.change(|metadata| Ok(decide(metadata)?.map(Change::Turn))).await?;
        self.tell_others().await;
        Ok(())
    }
}
