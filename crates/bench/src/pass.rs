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

const TICK: Duration = Duration::from_millis(250);
/// A pass fails when no operation has finished for this long.
const STALL_LIMIT: Duration = Duration::from_secs(300);
const CLEAR_LINE: &str = "\r\x1b[K";

pub struct Pass<'a> {
    pub label: &'a str,
    pub client: &'a Client,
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

impl Pass<'_> {
    /// Calls `operation` with each number of the pass. It returns how many units of work it did.
    pub async fn drive(&self, operation: impl AsyncFn(u64) -> Result<u64>) -> Result<Measurement> {
        if self.wait {
            println!("ready");
            stdin().read_line(&mut String::new())?;
        }
        let numbers = RefCell::new(self.operations.clone());
        let take_number = || numbers.borrow_mut().next();
        let units = Cell::new(0);
        let latency_nanos = RefCell::new(Histogram::new(3)?);
        let started = Instant::now();
        let worker = async || {
            let mut sent = Instant::now();
            while let Some(number) = take_number() {
                if let Some(rate) = self.rate {
                    sent = start_at(started + Duration::from_secs(number - self.operations.start) / rate.get()).await;
                }
                let done = operation(number).await?;
                let answered = Instant::now();
                units.set(units.get() + done);
                latency_nanos.borrow_mut().record((answered - sent).as_nanos() as u64)?;
                sent = answered;
            }
            anyhow::Ok(())
        };

        let workers: FuturesUnordered<_> = (0..self.in_flight).map(|_| worker()).collect();
        // Unconstrained, so that every answer in hand is followed by its next request before the driver writes.
        let outcome = tokio::select! {
            outcome = tokio::task::coop::unconstrained(workers.try_collect::<()>()) => outcome,
            stall = self.watch(started, || latency_nanos.borrow().len()) => Err(stall),
        };
        let elapsed = started.elapsed();
        show_progress("");
        outcome.map(|()| Measurement { elapsed, units: units.get(), latency_nanos: latency_nanos.into_inner() })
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
