//! Time.

use std::time::{Duration, Instant, SystemTime};

pub trait Clock: Send + Sync {
    /// Microseconds since the Unix epoch. It can jump either way.
    fn micros(&self) -> i64;

    /// Whole seconds since the Unix epoch.
    fn seconds(&self) -> u32 {
        u32::try_from(self.micros().max(0) / 1_000_000).unwrap_or(u32::MAX)
    }

    /// Time since some fixed moment, for deadlines. It never goes back.
    fn uptime(&self) -> Duration;
}

pub struct SystemClock {
    started: Instant,
}

impl Default for SystemClock {
    fn default() -> Self {
        Self { started: Instant::now() }
    }
}

impl Clock for SystemClock {
    fn micros(&self) -> i64 {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        now.as_secs() as i64 * 1_000_000 + i64::from(now.subsec_micros())
    }

    fn uptime(&self) -> Duration {
        self.started.elapsed()
    }
}
