//! One timed pass: operations start as fast as others finish, or else on a schedule.

use std::cell::{Cell, RefCell};
use std::io::{IsTerminal, stderr, stdin};
use std::num::NonZeroU32;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Error, Result, anyhow};
use futures_util::TryStreamExt;
use futures_util::stream::FuturesUnordered;
use hdrhistogram::Histogram;

use crate::client::Client;
use crate::raw::Raw;

const TICK: Duration = Duration::from_millis(250);
/// A pass fails when no operation has finished for this long.
const STALL_LIMIT: Duration = Duration::from_secs(300);
const CLEAR_LINE: &str = "\r\x1b[K";

pub struct Pass<'a> {
    pub label: &'a str,
    pub client: &'a Client,
    /// What sends the timed requests in place of the driver, if anything.
    pub raw: Option<Raw<'a>>,
    /// The size of the data, as given by `--rows`.
    pub rows: u64,
    /// How many writes the workload's table had before this pass.
    pub written: u64,
    /// The numbers of the operations to run.
    pub operations: Range<u64>,
    pub in_flight: usize,
    /// How many operations fall due each second.
    pub rate: Option<NonZeroU32>,
    /// Whether to wait for a line on standard input before the clock starts.
    pub wait: bool,
}

pub struct Measurement {
    pub elapsed: Duration,
    /// The work done, in the workload's unit.
    pub units: u64,
    pub latency_nanos: Histogram<u64>,
}

/// What the workers of a pass share: the numbers that are left, and what has been done.
pub struct Tally {
    started: Instant,
    numbers: RefCell<Range<u64>>,
    units: Cell<u64>,
    latency_nanos: RefCell<Histogram<u64>>,
}

impl Tally {
    pub fn next_number(&self) -> Option<u64> {
        self.numbers.borrow_mut().next()
    }

    pub fn record(&self, latency: Duration, units: u64) -> Result<()> {
        self.units.set(self.units.get() + units);
        Ok(self.latency_nanos.borrow_mut().record(latency.as_nanos() as u64)?)
    }
}

impl Pass<'_> {
    /// Calls `operation` with each number of the pass. It returns how many units of work it did.
    pub async fn drive(&self, operation: impl AsyncFn(u64) -> Result<u64>) -> Result<Measurement> {
        let worker = async |tally: &Tally| {
            let mut sent = Instant::now();
            while let Some(number) = tally.next_number() {
                if let Some(rate) = self.rate {
                    let due = Duration::from_secs(number - self.operations.start) / rate.get();
                    sent = start_at(tally.started + due).await;
                }
                let units = operation(number).await?;
                let answered = Instant::now();
                tally.record(answered - sent, units)?;
                sent = answered;
            }
            anyhow::Ok(())
        };
        self.time(async |tally| {
            let workers: FuturesUnordered<_> = (0..self.in_flight).map(|_| worker(tally)).collect();
            // Unconstrained, so that every answer in hand is followed by its next request before the driver writes.
            tokio::task::coop::unconstrained(workers.try_collect()).await
        })
        .await
    }

    /// Times `work`, which must run all the tally's numbers.
    pub async fn time(&self, work: impl AsyncFnOnce(&Tally) -> Result<()>) -> Result<Measurement> {
        if self.wait {
            println!("ready");
            stdin().read_line(&mut String::new())?;
        }
        let tally = Tally {
            numbers: self.operations.clone().into(),
            units: 0.into(),
            latency_nanos: Histogram::new(3)?.into(),
            started: Instant::now(),
        };
        let outcome = tokio::select! {
            outcome = work(&tally) => outcome,
            stall = self.watch(tally.started, || tally.latency_nanos.borrow().len()) => Err(stall),
        };
        let elapsed = tally.started.elapsed();
        show_progress("");
        outcome.map(|()| Measurement {
            elapsed,
            units: tally.units.get(),
            latency_nanos: tally.latency_nanos.into_inner(),
        })
    }

    pub fn operation_count(&self) -> u64 {
        self.operations.end - self.operations.start
    }

    /// Shows progress for as long as there is some.
    async fn watch(&self, started: Instant, finished: impl Fn() -> u64) -> Error {
        let (mut done, mut last_progress) = (0, started);
        while last_progress.elapsed() < STALL_LIMIT {
            tokio::time::sleep(TICK).await;
            if finished() > done {
                (done, last_progress) = (finished(), Instant::now());
            }
            let (total, rate) = (self.operation_count(), done as f64 / started.elapsed().as_secs_f64());
            show_progress(&format!("{}: {done} of {total} ({}%), {rate:.0}/s", self.label, done * 100 / total));
        }
        anyhow!("the server has not answered for {} seconds", STALL_LIMIT.as_secs())
    }
}

/// Waits until `due`, and gives the moment from which latency counts. A timer that fires late is not the server's
/// doing, but an operation that is already overdue is.
async fn start_at(due: Instant) -> Instant {
    if due <= Instant::now() {
        return due;
    }
    tokio::time::sleep_until(due.into()).await;
    Instant::now()
}

fn show_progress(line: &str) {
    if stderr().is_terminal() {
        eprint!("{CLEAR_LINE}{line}");
    }
}
