//! A histogram that takes memory only for the buckets in use, so that every busy table can have several.

use std::collections::BTreeMap;

/// The buckets' upper bounds within each power of ten. Prometheus's usual ones are among them.
const LADDER: [u64; 11] = [10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100];

#[derive(Clone, Default)]
pub struct Histogram {
    /// By upper bound.
    pub buckets: BTreeMap<u64, u64>,
    pub count: u64,
    pub sum: f64,
    extremes: Option<(u64, u64)>,
}

fn upper_bound(value: u64) -> u64 {
    let Some(scale) = value.checked_ilog10().and_then(|digits| digits.checked_sub(1)) else { return value };
    let bounds = LADDER.iter().map(|step| step.saturating_mul(10_u64.pow(scale)));
    bounds.into_iter().find(|&bound| bound >= value).unwrap_or(u64::MAX)
}

impl Histogram {
    /// `weight` is how many the value stands for.
    pub fn record(&mut self, value: u64, weight: u64) {
        *self.buckets.entry(upper_bound(value)).or_default() += weight;
        self.include(weight, value as f64 * weight as f64, (value, value));
    }

    pub fn add(&mut self, other: &Self) {
        other.buckets.iter().for_each(|(&bound, count)| *self.buckets.entry(bound).or_default() += count);
        other.extremes.into_iter().for_each(|extremes| self.include(other.count, other.sum, extremes));
    }

    fn include(&mut self, count: u64, sum: f64, (least, most): (u64, u64)) {
        (self.count, self.sum) = (self.count + count, self.sum + sum);
        self.extremes = Some(self.extremes.map_or((least, most), |old| (old.0.min(least), old.1.max(most))));
    }

    /// NaN if it is empty, here and below.
    pub fn mean(&self) -> f64 {
        self.sum / self.count as f64
    }

    /// At most a third too high, and exact at 0 and 1.
    pub fn quantile(&self, share: f64) -> f64 {
        let Some((least, most)) = self.extremes else { return f64::NAN };
        let mut left = self.count as f64 * share;
        let found = self.buckets.iter().find(|&(_, &count)| {
            left -= count as f64;
            left <= 0.0
        });
        (if share == 0.0 { least } else { found.map_or(most, |(&bound, _)| bound.min(most)) }) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_follow_the_weights() {
        let (mut fast, mut slow) = (Histogram::default(), Histogram::default());
        assert!(fast.quantile(0.5).is_nan() && fast.mean().is_nan());
        fast.record(1_100, 98);
        [7, 41_000].into_iter().for_each(|value| slow.record(value, 1));
        fast.add(&slow);
        assert_eq!([0.0, 0.01, 0.5, 0.99, 1.0].map(|share| fast.quantile(share)), [7.0, 7.0, 1200.0, 1200.0, 41e3]);
        assert_eq!((fast.count, fast.mean()), (100, 1488.07));
        assert_eq!([0, 9, 10, 99, 2_500, 2_501, u64::MAX].map(upper_bound), [0, 9, 10, 100, 2_500, 3_000, u64::MAX]);
    }
}
