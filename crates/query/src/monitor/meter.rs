//! Counts and times the requests of one session.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use model::CqlError;
use model::read::{Interrupt, ReadStats};
use model::request::StatementRef;
use model::schema::Table;
use uuid::Uuid;

use super::tally::{ByKind, Counts, Kind, Work, add, error_class};
use super::{Client, Monitor};
use crate::request::Outcome;
use crate::session::Session;

pub struct Meter {
    monitor: Arc<Monitor>,
    pub(crate) client: Option<Arc<Client>>,
    random: fastrand::Rng,
    /// That of the request under way.
    work: Work,
    /// What has not been handed over. The table that was last used is kept apart, which spares hashing.
    counts: Counts,
    table: (Uuid, ByKind),
    pub(crate) has_counts: bool,
}

/// A request that is being timed.
pub struct Timer {
    started: Duration,
    /// How many requests it stands for. None, if it is timed only in case it is slow.
    weight: u32,
    work: Work,
}

impl Meter {
    pub(crate) fn new(monitor: Arc<Monitor>, client: Option<Arc<Client>>) -> Self {
        let random = fastrand::Rng::with_seed(monitor.sessions.fetch_add(1, Relaxed));
        Self {
            monitor,
            client,
            random,
            work: Work::default(),
            counts: Counts::default(),
            table: Default::default(),
            has_counts: false,
        }
    }

    /// Only a request that `arrived` earlier and has had to wait can be slow, so each of those is timed.
    #[inline]
    pub fn begin(&mut self, arrived: Option<Duration>) -> Option<Timer> {
        self.work = Work::default();
        let stride = self.monitor.stride.load(Relaxed);
        let weight = if self.random.u32(..) & (stride - 1) == 0 { stride } else { 0 };
        let started = arrived.or_else(|| (weight > 0).then(|| self.monitor.uptime()))?;
        Some(Timer { started, weight, work: Work::default() })
    }

    /// Says what the request is about to do.
    #[inline]
    pub(crate) fn aim(&mut self, table: &Table, kind: Kind) {
        if !table.is_system() {
            self.work = Work { kind, table: Some(table.uuid), read: None };
        }
    }

    #[inline]
    pub(crate) fn count_read(&mut self, table: &Table, stats: ReadStats) {
        if !table.is_system() {
            self.work.read = Some(stats);
            self.count_statement(table);
        }
    }

    #[inline]
    pub(crate) fn count_statement(&mut self, table: &Table) {
        if self.table.0 != table.uuid {
            self.switch_table(table.uuid);
        }
        self.table.1[self.work.kind as usize] += 1;
    }

    fn switch_table(&mut self, next: Uuid) {
        let (table, counts) = std::mem::replace(&mut self.table, (next, ByKind::default()));
        if counts != ByKind::default() {
            add(self.counts.tables.entry(table).or_default(), &counts);
        }
    }

    #[cold]
    pub fn count_error(&mut self, error: &CqlError) {
        self.counts.errors[error_class(error.kind())] += 1;
        self.has_counts = true;
    }

    /// Gives how long the request took.
    pub fn stop(&mut self, timer: &Timer) -> Duration {
        let now = self.monitor.uptime();
        if timer.weight > 0 {
            self.hand_over_with(now, Some(timer));
        }
        now - timer.started
    }

    pub fn hand_over(&mut self) {
        if self.has_counts {
            self.hand_over_with(self.monitor.uptime(), None);
        }
    }

    fn hand_over_with(&mut self, now: Duration, sample: Option<&Timer>) {
        self.switch_table(self.table.0);
        self.has_counts = false;
        if let Some(client) = &self.client {
            client.requests.fetch_add(self.counts.requests.iter().sum(), Relaxed);
        }
        self.monitor.with_tally(now, |tally| {
            tally.take(&mut self.counts);
            sample.into_iter().for_each(|it| tally.sample(it.work, now - it.started, it.weight.into()));
        });
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.hand_over();
    }
}

impl Session {
    /// Ends what [`Meter::begin`] began. If the answer waits for a write, this gives back any timer, to be
    /// [stopped](Meter::stop) then. A batch has no one `statement`.
    #[inline]
    pub fn count(
        &mut self,
        timer: Option<Timer>,
        outcome: &Result<Outcome, Interrupt>,
        statement: Option<StatementRef>,
    ) -> Option<Box<Timer>> {
        let meter = self.meter();
        match outcome {
            Ok(_) => {}
            Err(Interrupt::Failed(error)) => meter.count_error(error),
            Err(_) => return None,
        }
        meter.counts.requests[meter.work.kind as usize] += 1;
        meter.has_counts = true;
        let timer = Timer { work: meter.work, ..timer? };
        if let Ok(Outcome::VoidWhenDone | Outcome::RowsWhenDone) = outcome {
            return (timer.weight > 0).then(|| Box::new(timer));
        }
        let (took, slow) = (meter.stop(&timer), meter.monitor.slow_query());
        if let Some(statement) =
            statement.filter(|_| took >= slow && !slow.is_zero() && Kind::READS.contains(&timer.work.kind))
        {
            self.log_slow_read(statement, timer.work, took);
        }
        None
    }

    #[cold]
    fn log_slow_read(&self, statement: StatementRef, work: Work, took: Duration) {
        let monitor = self.database().monitor();
        if monitor.with_tally(monitor.uptime(), |tally| tally.slow_query()) {
            let schema = monitor.coordinator.schema();
            let table = schema.tables().find(|table| Some(table.uuid) == work.table).map(|table| table.to_string());
            tracing::warn!(
                millis = took.as_millis() as u64,
                table,
                rows = work.read.map(|read| read.live_rows),
                tombstones = work.read.map(|read| read.tombstones),
                failed = work.read.is_none().then_some(true),
                statement = self.redacted(statement),
                "slow query"
            );
        }
    }
}
