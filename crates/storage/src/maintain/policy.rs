//! Chooses the runs to merge next, by a table's compaction strategy.

use std::collections::BTreeMap;

use model::schema::{CompactionPolicy, Level, Strategy, Tiers};

use crate::shared::Limits;
use crate::table::Part;

/// The files that one flush or compaction wrote.
#[derive(Clone, Copy, Debug)]
struct Run {
    id: u64,
    bytes: u64,
    max_timestamp: i64,
}

/// The files to merge, or none. Damaged ones are left for `scrub`.
pub fn choose(policy: &CompactionPolicy, parts: &[Part], limits: &Limits) -> Vec<Part> {
    let sound = || parts.iter().filter(|part| !part.sstable.is_damaged());
    let (mut runs, mut largest_block) = (BTreeMap::new(), 1);
    for file in sound().map(Part::descriptor) {
        let run = runs.entry(file.run).or_insert(Run { id: file.run, bytes: 0, max_timestamp: i64::MIN });
        (run.bytes, run.max_timestamp) = (run.bytes + file.bytes, run.max_timestamp.max(file.census.max_timestamp));
        largest_block = largest_block.max(file.largest_block as usize);
    }
    // A flushed file is usually half the size of its memtable.
    let mut chosen = choose_runs(policy, runs.into_values().collect(), limits.flush_bytes as u64 / 2);
    // A merge holds one block of each run.
    chosen.truncate((limits.flush_bytes / largest_block).max(2));
    sound().filter(|part| chosen.contains(&part.descriptor().run)).cloned().collect()
}

fn choose_runs(policy: &CompactionPolicy, mut runs: Vec<Run>, flush_bytes: u64) -> Vec<u64> {
    runs.sort_by_key(|run| run.bytes);
    let group = match &policy.strategy {
        Strategy::SizeTiered(tiers) => fullest_tier(tiers, &runs),
        Strategy::Levels { levels, base_bytes } => fullest_level(levels, base_bytes.unwrap_or(flush_bytes), &runs),
        Strategy::TimeWindow { window, newest } => {
            let window_of = |run: &Run| run.max_timestamp.div_euclid(*window);
            runs.sort_by_key(window_of);
            let mut windows = runs.chunk_by(|a, b| window_of(a) == window_of(b)).rev();
            windows.next().and_then(|runs| fullest_tier(newest, runs)).or_else(|| windows.find(|runs| runs.len() > 1))
        }
    };
    group.unwrap_or_default().iter().take(policy.max_runs.max(2)).map(|run| run.id).collect()
}

/// `runs` are in order of size, here and below.
fn fullest_tier<'a>(tiers: &Tiers, mut runs: &'a [Run]) -> Option<&'a [Run]> {
    let groups = std::iter::from_fn(|| {
        let (mut count, mut total) = (1, runs.first()?.bytes);
        let joins = |run: &&Run, mean: f64| {
            run.bytes < tiers.small_bytes || (mean * tiers.low..mean * tiers.high).contains(&(run.bytes as f64))
        };
        while let Some(run) = runs.get(count).filter(|run| joins(run, total as f64 / count as f64)) {
            (count, total) = (count + 1, total + run.bytes);
        }
        runs.split_off(..count).zip(Some(tiers.min_runs))
    });
    fullest(groups)
}

fn fullest_level<'a>(levels: &[Level], mut limit: u64, mut runs: &'a [Run]) -> Option<&'a [Run]> {
    let levels = levels.iter().chain(levels.last().into_iter().cycle());
    fullest(levels.map_while(|level| {
        limit = limit.max(1).saturating_mul(level.fanout.into());
        runs.first()?;
        runs.split_off(..runs.partition_point(|run| run.bytes < limit)).zip(Some(level.min_runs))
    }))
}

/// Of the groups that have as many runs as they need, the first of the largest.
fn fullest<'a>(groups: impl Iterator<Item = (&'a [Run], usize)>) -> Option<&'a [Run]> {
    let due = groups.filter(|&(runs, needed)| runs.len() >= needed.max(2)).map(|(runs, _)| runs);
    due.min_by_key(|runs| std::cmp::Reverse(runs.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each run is a size in MiB, which is also its id, and a newest timestamp. A flush is 10 MiB.
    fn pick(strategy: &Strategy, runs: &[(u64, i64)]) -> Vec<u64> {
        let runs = runs.iter().map(|&(id, max_timestamp)| Run { id, bytes: id << 20, max_timestamp });
        let policy = CompactionPolicy { strategy: strategy.clone(), max_runs: 5, ..CompactionPolicy::default() };
        choose_runs(&policy, runs.collect(), 10 << 20)
    }

    fn by_size(strategy: &Strategy, sizes: &[u64]) -> Vec<u64> {
        pick(strategy, &Vec::from_iter(sizes.iter().map(|&size| (size, 0))))
    }

    #[test]
    fn enough_runs_of_like_size_are_merged() {
        let tiered = &Strategy::SizeTiered(Tiers::default());
        assert!(by_size(tiered, &[60, 61, 62, 160, 170, 640]).is_empty());
        assert_eq!(by_size(tiered, &[160, 63, 61, 62, 60, 640]), [60, 61, 62, 63]);
        assert_eq!(by_size(tiered, &[1, 49, 7, 20, 300]), [1, 7, 20, 49]);
        assert_eq!(by_size(tiered, &[66, 65, 64, 63, 62, 61]), [61, 62, 63, 64, 65]);
    }

    #[test]
    fn each_level_has_its_own_fanout_and_threshold() {
        // T4 up to 40 MiB, and then L10 up to 400, 4,000 and so on.
        let levels = vec![Level { fanout: 4, min_runs: 4 }, Level { fanout: 10, min_runs: 2 }];
        let unified = &Strategy::Levels { levels, base_bytes: None };
        assert!(by_size(unified, &[10, 11, 39, 399, 400, 4000]).is_empty());
        assert_eq!(by_size(unified, &[10, 11, 12, 39, 40, 399]), [10, 11, 12, 39]);
        assert_eq!(by_size(unified, &[10, 40, 4000, 39_000]), [4000, 39_000]);
    }

    #[test]
    fn windows_are_never_mixed_and_an_old_one_becomes_one_run() {
        let windows = &Strategy::TimeWindow { window: 100, newest: Tiers::default() };
        assert!(pick(windows, &[(1, 99), (2, 100), (3, 200), (4, 201), (5, 202)]).is_empty());
        assert_eq!(pick(windows, &[(1, 99), (2, 200), (3, 201), (4, 202), (5, 203)]), [2, 3, 4, 5]);
        assert_eq!(pick(windows, &[(900, 100), (1, 199), (2, 200), (3, 201)]), [1, 900]);
    }
}
