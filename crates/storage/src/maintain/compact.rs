//! The job that merges SSTables, by itself or when asked, and rewrites those whose indexes are not the table's.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use env::{Job, Signal, Step};
use model::key::KeyRange;
use model::schema::TableId;
use parking_lot::Mutex;

use super::replace::replace;
use super::rewrite::Rewrite;
use super::{policy, purgeable};
use crate::error::Result;
use crate::log::LogPosition;
use crate::shared::Shared;

/// How often every table is looked at for data that time alone has made purgeable.
const ROUND: Duration = Duration::from_secs(60);

/// Where whoever asked for a compaction finds how it ended.
pub type Outcome = Arc<OnceLock<Result<()>>>;

pub enum Request {
    /// All of a table's SSTables become one run.
    Merge,
    /// One run loses the partitions in some ranges, which are in order.
    Discard(u64, Vec<KeyRange>),
}

/// The work that waits for the compactor.
#[derive(Default)]
pub struct Backlog {
    /// Tables whose files or settings have changed since they were last looked at.
    changed: Mutex<BTreeSet<TableId>>,
    asked: Mutex<VecDeque<(TableId, Request, Outcome)>>,
    pub signal: Arc<Signal>,
}

impl Backlog {
    pub fn consider(&self, table: TableId) {
        self.changed.lock().insert(table);
        self.signal.raise();
    }

    pub fn ask(&self, table: TableId, request: Request) -> Outcome {
        let outcome = Outcome::default();
        self.asked.lock().push_back((table, request, outcome.clone()));
        self.signal.raise();
        outcome
    }
}

pub struct Compactor {
    shared: Arc<Shared>,
    current: Option<Rewrite>,
    /// Set while the current compaction is one that was asked for.
    asker: Option<Outcome>,
    /// The tables still to be looked at in this round, and when the next begins.
    round: BTreeSet<TableId>,
    next_round: Duration,
    /// The table that was last looked at unasked. Tables take turns, so that a busy one starves no other.
    last: TableId,
}

impl Compactor {
    pub fn new(shared: Arc<Shared>) -> Self {
        let next_round = shared.env.clock.uptime() + ROUND;
        Self { shared, current: None, asker: None, round: BTreeSet::new(), next_round, last: TableId(0) }
    }

    /// Starts on a table, if it has anything to do.
    fn start(&mut self, id: TableId, request: Option<Request>) -> Result<()> {
        // Rewriting a file by itself may purge nothing, so that is tried only once in a round.
        let is_its_turn = self.round.remove(&id);
        let Some(table) = self.shared.table(id) else { return Ok(()) };
        let (shared, version) = (&self.shared, table.version.load_full());
        let (policy, now) = (&version.settings.compaction, shared.env.clock.seconds());
        let inputs = |sstables| version.with_only(sstables);
        let is_enabled = policy.enabled || self.asker.is_some();
        let expired = if is_enabled { purgeable::wholly(&version, now) } else { Vec::new() };
        if !expired.is_empty() {
            replace(shared, &table, &inputs(expired), None, None, LogPosition::default())?;
        }

        let version = table.version.load();
        let (mut chosen, mut run, unwanted) = match request {
            Some(Request::Merge) => (version.sstables.clone(), None, Vec::new()),
            Some(Request::Discard(run, ranges)) => {
                (version.sstables.iter().filter(|it| it.descriptor().run == run).cloned().collect(), Some(run), ranges)
            }
            None if is_enabled => (policy::choose(policy, &version.sstables, &shared.limits), None, Vec::new()),
            None => Default::default(),
        };
        if chosen.is_empty() {
            let partly_dead = || purgeable::partly(&version, now);
            chosen.extend(version.misindexed().cloned().or_else(|| (is_enabled && is_its_turn).then(partly_dead)?));
            run = chosen.first().map(|part| part.descriptor().run);
        }
        if !chosen.is_empty() {
            self.current = Some(Rewrite::start(shared, table.clone(), inputs(chosen), run)?.without(unwanted));
        }
        Ok(())
    }

    fn advance(&mut self, mut rewrite: Rewrite) -> Result<()> {
        if rewrite.is_wanted() {
            match rewrite.step()? {
                true => rewrite.finish(LogPosition::default())?,
                false => self.current = Some(rewrite),
            }
        }
        Ok(())
    }

    fn next_table(&mut self) -> Option<(TableId, Option<Request>)> {
        let backlog = &self.shared.backlog;
        let (asked, asker) =
            backlog.asked.lock().pop_front().map(|(id, request, asker)| ((id, Some(request)), asker)).unzip();
        self.asker = asker;
        let now = self.shared.env.clock.uptime();
        if now >= self.next_round {
            (self.round, self.next_round) = (self.shared.tables.load().keys().copied().collect(), now + ROUND);
        }
        asked.or_else(|| {
            let mut changed = backlog.changed.lock();
            let due = [&*changed, &self.round];
            let later = due.iter().filter_map(|due| due.range((Excluded(self.last), Unbounded)).next()).min();
            self.last = *later.or(due.iter().filter_map(|due| due.first()).min())?;
            changed.remove(&self.last);
            Some((self.last, None))
        })
    }
}

impl Job for Compactor {
    fn step(&mut self) -> Step {
        if self.shared.is_stopping() {
            return Step::Done;
        }
        let result = match self.current.take() {
            Some(rewrite) => self.advance(rewrite),
            None => match self.next_table() {
                Some((table, request)) => self.start(table, request),
                None => return Step::IdleFor(self.next_round.saturating_sub(self.shared.env.clock.uptime())),
            },
        };
        self.shared.activity.lock().compaction = self.current.as_ref().map(Rewrite::as_compaction);
        if let Err(error) = &result
            && !self.shared.is_stopping()
        {
            // Nothing is lost, and the next round brings another try.
            tracing::error!("a compaction failed: {error}");
        }
        if self.current.is_none()
            && let Some(asker) = self.asker.take()
        {
            asker.get_or_init(|| result);
            self.shared.progress.raise();
        }
        Step::Busy
    }
}
