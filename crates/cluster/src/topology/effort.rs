//! Paces background work, and counts it.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep_until};
use uuid::Uuid;

/// Work that has been idle may catch up on this much time, so that its own duration does not add to its waits.
const CREDIT: Duration = Duration::from_millis(100);

pub struct Throttle {
    /// `None` for no limit.
    bytes_per_second: Option<NonZeroU64>,
    paid_until: Mutex<Instant>,
}

impl Throttle {
    pub fn new(bytes_per_second: Option<NonZeroU64>) -> Self {
        Self { bytes_per_second, paid_until: Instant::now().into() }
    }

    pub async fn spend(&self, bytes: usize) {
        let Some(rate) = self.bytes_per_second else { return };
        let (now, cost) = (Instant::now(), Duration::from_secs_f64(bytes as f64 / rate.get() as f64));
        let due = {
            let mut paid_until = self.paid_until.lock();
            *paid_until = now.checked_sub(CREDIT).unwrap_or(now).max(*paid_until) + cost;
            *paid_until
        };
        if due > now {
            sleep_until(due).await;
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// A part is one range of one table.
    pub parts: u64,
    pub parts_done: u64,
    /// Those that have been copied or compared.
    pub bytes: u64,
    /// How many rows or tombstones a replica has been given, counting each replica.
    pub mended: u64,
    /// The files and bytes that have come from each node.
    pub received: BTreeMap<Uuid, (u64, u64)>,
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, it| Self {
            parts: sum.parts + it.parts,
            parts_done: sum.parts_done + it.parts_done,
            bytes: sum.bytes + it.bytes,
            mended: sum.mended + it.mended,
            ..sum
        })
    }
}

pub struct Effort {
    throttle: Throttle,
    pub tally: Mutex<Tally>,
}

impl Effort {
    pub fn new(bytes_per_second: Option<NonZeroU64>) -> Self {
        Self { throttle: Throttle::new(bytes_per_second), tally: Mutex::default() }
    }

    /// Each step of work costs something, however little data it has met.
    pub async fn spend(&self, bytes: usize) {
        self.tally.lock().bytes += bytes as u64;
        self.throttle.spend(bytes.max(512)).await;
    }

    pub fn expect(&self, parts: usize) {
        let mut tally = self.tally.lock();
        (tally.parts, tally.parts_done) = (parts as u64, 0);
    }

    pub fn note_mended(&self, rows: usize) {
        self.tally.lock().mended += rows as u64;
    }
}
