//! All that the sessions of a node have counted and timed.

use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use model::error::ErrorKind;
use model::read::ReadStats;
use model::schema::Schema;
use uuid::Uuid;

use super::Histogram;

/// Recent samples are those of the present period and of the one before.
const PERIOD: Duration = Duration::from_secs(150);
const SAMPLES_PER_SECOND: f64 = 2_000.0;
/// The stride is set anew after so long, or after so many samples.
const WINDOW: (Duration, u32) = (Duration::from_millis(250), 500);
const MAX_STRIDE: u32 = 1 << 12;
const SLOW_LINES_PER_SECOND: u32 = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Of partitions named by key.
    Read,
    Scan,
    Write,
    Conditional,
    /// Whatever neither reads nor writes a user's table.
    #[default]
    Other,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Read, Self::Scan, Self::Write, Self::Conditional, Self::Other];
    pub const READS: &[Self] = &[Self::Read, Self::Scan];
    pub const WRITES: &[Self] = &[Self::Write, Self::Conditional];

    pub fn name(self) -> &'static str {
        ["read", "scan", "write", "conditional", "other"][self as usize]
    }
}

pub type ByKind = [u64; Kind::ALL.len()];

pub const ERRORS: [&str; 6] = ["timeout", "unavailable", "overloaded", "failure", "unprepared", "refused"];

/// Its place in [`ERRORS`].
pub fn error_class(error: &ErrorKind) -> usize {
    use ErrorKind as E;
    match error {
        E::ReadTimeout { .. } | E::WriteTimeout { .. } | E::CasWriteUnknown { .. } => 0,
        E::Unavailable { .. } | E::IsBootstrapping => 1,
        E::Overloaded => 2,
        E::Server | E::ReadFailure { .. } | E::WriteFailure { .. } | E::Truncate => 3,
        E::Unprepared { .. } => 4,
        _ => 5,
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Measure {
    Nanos,
    Rows,
    Tombstones,
}

/// What one request did. A table is named by its UUID, which a truncation does not change.
#[derive(Clone, Copy, Default)]
pub struct Work {
    pub kind: Kind,
    pub table: Option<Uuid>,
    pub read: Option<ReadStats>,
}

#[derive(Clone, Default)]
pub struct Counts {
    pub requests: ByKind,
    pub errors: [u64; ERRORS.len()],
    /// Statements, of which a batch has several. Only tables that have had any are here.
    pub tables: HashMap<Uuid, ByKind>,
}

pub fn add<const N: usize>(sums: &mut [u64; N], more: &[u64; N]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

/// Those with no table are of the whole node.
type Samples = HashMap<(Option<Uuid>, Kind, Measure), Histogram>;

#[derive(Clone, Default)]
pub struct Figures {
    pub counts: Counts,
    pub slow_queries: u64,
    /// The latencies since the start, by kind.
    pub nanos: [Histogram; Kind::ALL.len()],
    /// The older period and the present one, each with its start.
    recent: [(Duration, Samples); 2],
    now: Duration,
}

impl Figures {
    /// Of a table, or else of the node.
    pub fn count(&self, table: Option<Uuid>, kinds: &[Kind]) -> u64 {
        let counts = table.map_or(Some(&self.counts.requests), |table| self.counts.tables.get(&table));
        counts.map_or(0, |counts| kinds.iter().map(|&kind| counts[kind as usize]).sum())
    }

    pub fn recent(&self, table: Option<Uuid>, kinds: &[Kind], measure: Measure) -> Histogram {
        let mut all = Histogram::default();
        for (_, samples) in &self.recent {
            kinds.iter().filter_map(|&kind| samples.get(&(table, kind, measure))).for_each(|some| all.add(some));
        }
        all
    }

    pub fn per_second(&self, recent: &Histogram) -> f64 {
        recent.count as f64 / (self.now - self.recent[0].0).as_secs_f64().max(1.0)
    }
}

pub struct Tally {
    figures: Figures,
    /// When the stride was set, and the samples and requests since.
    window: (Duration, u32, u64),
    /// A second of uptime, and how many slow queries were logged in it.
    slow_lines: (u64, u32),
}

impl Tally {
    pub fn new(now: Duration) -> Self {
        let figures = Figures { recent: [(); 2].map(|()| (now, Samples::default())), now, ..Figures::default() };
        Self { figures, window: (now, 0, 0), slow_lines: (0, 0) }
    }

    pub fn figures(&self) -> Figures {
        self.figures.clone()
    }

    /// Forgets old samples, and tables that have been dropped.
    pub fn age(&mut self, now: Duration, schema: impl FnOnce() -> Arc<Schema>) {
        let Figures { counts, recent, now: latest, .. } = &mut self.figures;
        *latest = now.max(*latest);
        let age = *latest - recent[1].0;
        if age >= PERIOD {
            let last = std::mem::replace(&mut recent[1], (*latest, Samples::default()));
            recent[0] = if age < 2 * PERIOD { last } else { (*latest - PERIOD, Samples::default()) };
            let present = HashSet::from_iter(schema().tables().map(|table| table.uuid));
            counts.tables.retain(|table, _| present.contains(table));
        }
    }

    /// Leaves `counts` empty.
    pub fn take(&mut self, counts: &mut Counts) {
        let all = &mut self.figures.counts;
        self.window.2 += counts.requests.iter().sum::<u64>();
        add(&mut all.requests, &std::mem::take(&mut counts.requests));
        add(&mut all.errors, &std::mem::take(&mut counts.errors));
        counts.tables.drain().for_each(|(table, more)| add(all.tables.entry(table).or_default(), &more));
    }

    pub fn sample(&mut self, work: Work, took: Duration, weight: u64) {
        let (Figures { nanos, recent: [_, (_, samples)], .. }, took) = (&mut self.figures, took.as_nanos() as u64);
        let mut record =
            |table, measure, value| samples.entry((table, work.kind, measure)).or_default().record(value, weight);
        self.window.1 += 1;
        nanos[work.kind as usize].record(took, weight);
        record(None, Measure::Nanos, took);
        if work.table.is_some() {
            record(work.table, Measure::Nanos, took);
        }
        if let (Some(_), Some(read)) = (work.table, work.read) {
            record(work.table, Measure::Rows, read.live_rows);
            record(work.table, Measure::Tombstones, read.tombstones);
        }
    }

    /// Counts a slow query, and says whether the log has room for it.
    pub fn slow_query(&mut self) -> bool {
        let second = self.figures.now.as_secs();
        self.figures.slow_queries += 1;
        self.slow_lines = (second, if self.slow_lines.0 == second { self.slow_lines.1 + 1 } else { 1 });
        self.slow_lines.1 <= SLOW_LINES_PER_SECOND
    }

    /// One in how many requests to time from now on, if it is time to decide that.
    pub fn next_stride(&mut self) -> Option<u32> {
        let ((since, samples, requests), now) = (self.window, self.figures.now);
        (now - since >= WINDOW.0 || samples >= WINDOW.1).then(|| {
            self.window = (now, 0, 0);
            let per_sample = requests as f64 / (now - since).as_secs_f64() / SAMPLES_PER_SECOND;
            (per_sample.ceil() as u32).min(MAX_STRIDE).next_power_of_two()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(tally: &mut Tally, now: Duration) -> &mut Tally {
        tally.age(now, || Arc::new(Schema::fixed([])));
        tally
    }

    #[test]
    fn a_busy_node_times_few_requests_and_a_quiet_one_all() {
        let mut tally = Tally::new(Duration::ZERO);
        let strides = [(1, 1_000_000), (2, 1_500), (3, 0), (4, u64::from(u32::MAX))].map(|(second, requests)| {
            tally.take(&mut Counts { requests: [requests, 0, 0, 0, 0], ..Counts::default() });
            at(&mut tally, Duration::from_secs(second)).next_stride()
        });
        assert_eq!(strides, [512, 1, 1, MAX_STRIDE].map(Some));
        assert_eq!(tally.next_stride(), None);
    }

    #[test]
    fn nothing_is_kept_of_a_table_that_has_gone_quiet_and_been_dropped() {
        let (mut tally, table) = (Tally::new(Duration::ZERO), Uuid::max());
        tally.take(&mut Counts { tables: HashMap::from_iter([(table, [1; _])]), ..Counts::default() });
        tally.sample(Work { kind: Kind::Read, table: Some(table), read: None }, Duration::from_micros(5), 8);
        let left = [0, 1, 2].map(|periods| {
            let figures = at(&mut tally, periods * PERIOD).figures();
            (figures.recent(Some(table), Kind::READS, Measure::Nanos).count, figures.counts.tables.len())
        });
        assert_eq!(left, [(8, 1), (8, 0), (0, 0)]);
    }

    #[test]
    fn slow_queries_are_all_counted_but_cannot_flood_the_log() {
        let mut tally = Tally::new(Duration::ZERO);
        let logged =
            [0, 1].map(|second| (0..50).filter(|_| at(&mut tally, Duration::from_secs(second)).slow_query()).count());
        assert_eq!((logged, tally.figures().slow_queries), ([10, 10], 100));
    }
}
