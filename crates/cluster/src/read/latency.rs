//! How long a read waits before it asks one more replica.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

/// The counts are halved whenever one reaches this, so that old reads fade.
const MAX_COUNT: u32 = 1 << 14;
/// What a percentile stands for before there has been any read.
const AT_FIRST: Duration = Duration::from_millis(50);

/// How many recent reads took up to each power of two of microseconds.
#[derive(Default)]
pub struct Latencies([AtomicU32; 24]);

impl Latencies {
    pub fn record(&self, latency: Duration) {
        let bucket = (latency.as_micros().max(1).ilog2() as usize + 1).min(self.0.len() - 1);
        if self.0[bucket].fetch_add(1, Relaxed) == MAX_COUNT {
            self.0.iter().for_each(|count| count.store(count.load(Relaxed) / 2, Relaxed));
        }
    }

    /// The wait that a table's `speculative_retry` asks for, in its usual spelling. `None` is forever.
    pub fn patience(&self, policy: &str) -> Option<Duration> {
        let both = |arguments: &str| {
            let (first, second) = arguments.strip_suffix(')')?.split_once(',')?;
            self.patience(first).zip(self.patience(second))
        };
        match policy.split_at_checked(4) {
            _ if let Some(percent) = policy.strip_suffix('p') => Some(self.percentile(percent.parse().ok()?)),
            _ if let Some(millis) = policy.strip_suffix("ms") => Some(Duration::from_millis(millis.parse().ok()?)),
            Some(("MIN(", arguments)) => both(arguments).map(|(a, b)| a.min(b)),
            Some(("MAX(", arguments)) => both(arguments).map(|(a, b)| a.max(b)),
            _ => (policy == "ALWAYS").then_some(Duration::ZERO),
        }
    }

    fn percentile(&self, percent: f32) -> Duration {
        let counts = self.0.each_ref().map(|count| count.load(Relaxed));
        let mut left = counts.iter().sum::<u32>() as f32 * percent / 100.0;
        let bucket = counts.iter().position(|&count| {
            left -= count as f32;
            count > 0 && left <= 0.0
        });
        bucket.map_or(AT_FIRST, |bucket| Duration::from_micros(1 << bucket))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_policy_gives_its_wait() {
        let latencies = Latencies::default();
        (0..100).for_each(|read| latencies.record(Duration::from_micros(if read < 95 { 900 } else { 30_000 })));
        let policies = ["90p", "99.5p", "7ms", "MIN(99p,7ms)", "MAX(99p,7ms)", "ALWAYS", "NEVER"];
        let micros = policies.map(|policy| latencies.patience(policy).map(|wait| wait.as_micros()));
        assert_eq!(micros, [Some(1024), Some(32_768), Some(7000), Some(7000), Some(32_768), Some(0), None]);
    }
}
