//! What a table's `compaction` option asks of storage.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CompactionPolicy {
    /// Whether compaction runs unasked.
    pub enabled: bool,
    pub strategy: Strategy,
    /// The most runs that one automatic compaction merges.
    pub max_runs: usize,
    /// A compaction cuts its output into files of about this size, or larger ones if they would be many.
    pub file_bytes: u64,
    /// A file is rewritten by itself once more than this share of it can be purged, if it is so many seconds old.
    pub tombstone_threshold: f64,
    pub tombstone_interval: u32,
}

/// Which runs to merge. A run is the output of one flush or compaction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    SizeTiered(Tiers),
    /// Runs belong to levels by their size. Level 0 ends at its fanout times `base_bytes`, or else times the size of
    /// a flush. The last of `levels` also stands for all above it.
    Levels {
        levels: Vec<Level>,
        base_bytes: Option<u64>,
    },
    /// Runs belong to windows, so many write timestamps wide, by their newest write.
    TimeWindow {
        window: i64,
        newest: Tiers,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tiers {
    /// The fewest runs of a tier that are merged.
    pub min_runs: usize,
    /// Runs below this size are all of one tier.
    pub small_bytes: u64,
    /// Other runs join a tier if they are within these multiples of its mean size.
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level {
    /// How many times larger the level's largest run is than its smallest.
    pub fanout: u32,
    /// The fewest runs that are merged.
    pub min_runs: usize,
}

impl Default for Tiers {
    fn default() -> Self {
        Self { min_runs: 4, small_bytes: 50 << 20, low: 0.5, high: 1.5 }
    }
}

impl Default for CompactionPolicy {
    fn default() -> Self {
        Self {
            enabled: true,
            strategy: Strategy::SizeTiered(Tiers::default()),
            max_runs: 32,
            file_bytes: 160 << 20,
            tombstone_threshold: 0.2,
            tombstone_interval: 86_400,
        }
    }
}
