//! What a node is doing, in figures.
//!
//! A session's `meter` counts its requests in plain fields, and times a random few. Only then, or after a second, does
//! it take the lock of the node's `tally` to hand over. The busier the node, the fewer are timed, so that this happens
//! some two thousand times a second at most. All else is worked out when somebody asks.
//!
//! ```text
//! clients      who is connected
//! hot          the busiest partitions, while `toppartitions` runs
//! estimates    how many partitions a table has, and how large they are
//! tracing      turns a recorded request into a trace
//! prometheus   the figures for a scraper
//! overview     the figures for the status page
//! ```

mod clients;
pub(crate) mod estimates;
mod gauges;
mod histogram;
pub(crate) mod hot;
mod meter;
mod overview;
mod prometheus;
mod tally;
mod tracing;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

pub(crate) use clients::Client;
pub use clients::{About, Listed};
use cluster::Coordinator;
pub use cluster::trace::{Recording, note};
pub use gauges::{Gauge, Threads};
pub(crate) use histogram::Histogram;
pub use meter::{Meter, Timer};
pub use overview::overview;
use parking_lot::Mutex;
pub use prometheus::prometheus;
use slab::Slab;
use tally::Tally;
pub(crate) use tally::{Figures, Kind, Measure};
pub use tracing::Traced;
pub(crate) use tracing::time_uuid;

/// Cassandra's `slow_query_log_timeout`.
pub const SLOW_QUERY: Duration = Duration::from_millis(500);

pub struct Monitor {
    coordinator: Arc<Coordinator>,
    tally: Mutex<Tally>,
    /// One request in so many is timed. It is a power of two.
    stride: AtomicU32,
    slow_nanos: AtomicU64,
    /// Seeds the meters.
    sessions: AtomicU64,
    pub(crate) hot: hot::Hot,
    pub(crate) estimates: estimates::Estimator,
    clients: Mutex<Slab<Arc<Client>>>,
    /// Those for statements that wait for a disk or a lock, and those for statements that take long.
    pub threads: [Threads; 2],
}

impl Monitor {
    pub(crate) fn new(coordinator: Arc<Coordinator>) -> Arc<Self> {
        Arc::new(Self {
            tally: Mutex::new(Tally::new(coordinator.env().clock.uptime())),
            coordinator,
            stride: AtomicU32::new(1),
            slow_nanos: AtomicU64::new(SLOW_QUERY.as_nanos() as u64),
            sessions: AtomicU64::new(0),
            hot: Default::default(),
            estimates: Default::default(),
            clients: Mutex::default(),
            threads: Default::default(),
        })
    }

    /// A read that takes this long is logged. With zero none is.
    pub fn set_slow_query(&self, threshold: Duration) {
        self.slow_nanos.store(threshold.as_nanos().try_into().unwrap_or(u64::MAX), Relaxed);
    }

    pub(crate) fn slow_query(&self) -> Duration {
        Duration::from_nanos(self.slow_nanos.load(Relaxed))
    }

    pub(crate) fn figures(&self) -> Figures {
        self.with_tally(self.uptime(), |tally| tally.figures())
    }

    #[inline]
    fn uptime(&self) -> Duration {
        self.coordinator.env().clock.uptime()
    }

    fn with_tally<T>(&self, now: Duration, work: impl FnOnce(&mut Tally) -> T) -> T {
        let mut tally = self.tally.lock();
        tally.age(now, || self.coordinator.schema());
        let done = work(&mut tally);
        // Every request reads the stride, so its cache line is left alone unless it changes.
        if let Some(stride) = tally.next_stride().filter(|&stride| stride != self.stride.load(Relaxed)) {
            self.stride.store(stride, Relaxed);
        }
        done
    }
}
