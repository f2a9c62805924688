//! The part of a table's definition that storage goes by.

use serde::{Deserialize, Serialize};

use super::{ColumnId, CompactionPolicy};
use crate::index::Indexer;

/// How SSTable blocks are compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Codec {
    None,
    Lz4,
    Snappy,
    Deflate,
    Zstd { level: i32 },
}

/// All that storage knows of a table's definition.
#[derive(Clone, Debug, PartialEq)]
pub struct StorageSettings {
    pub codec: Codec,
    /// Whether its writes are synced first even if others are not: a node that forgot them would mislead its peers.
    pub always_syncs: bool,
    pub bloom_filter_fp_chance: f64,
    pub gc_grace_seconds: u32,
    /// `None` if the data is nowhere else, so that age alone lets a tombstone go.
    pub repairs: Option<Repairs>,
    pub compaction: CompactionPolicy,
    /// For each column that was ever dropped, the write timestamp up to which its cells are gone.
    pub dropped: Vec<(ColumnId, i64)>,
    /// In order of id.
    pub indexes: Vec<Indexer>,
}

/// The rounds of repair, which are numbered from one. Each compares all that the replicas had when it began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Repairs {
    pub begun: u64,
    pub finished: u64,
    /// Whatever they have compared, only what was deleted before this second may be purged.
    pub horizon: u32,
}

impl Default for StorageSettings {
    fn default() -> Self {
        Self {
            codec: Codec::Lz4,
            always_syncs: false,
            bloom_filter_fp_chance: 0.01,
            gc_grace_seconds: 864_000,
            repairs: None,
            compaction: CompactionPolicy::default(),
            dropped: Vec::new(),
            indexes: Vec::new(),
        }
    }
}
