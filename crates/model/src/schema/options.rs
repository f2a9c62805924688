//! A table's options, validated and spelled as clients read them back. docs/table-options.md says what each one does.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Codec, CompactionPolicy};

pub type OptionMap = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableOptions {
    pub additional_write_policy: String,
    pub allow_auto_snapshot: bool,
    pub bloom_filter_fp_chance: f64,
    pub caching: OptionMap,
    pub comment: String,
    pub compaction: Compaction,
    pub compression: Compression,
    pub crc_check_chance: f64,
    /// In seconds; zero is forever.
    pub default_time_to_live: u32,
    pub gc_grace_seconds: u32,
    pub incremental_backups: bool,
    pub max_index_interval: u32,
    pub memtable: String,
    pub memtable_flush_period_in_ms: u32,
    pub min_index_interval: u32,
    pub read_repair: String,
    pub speculative_retry: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compaction {
    pub options: OptionMap,
    pub policy: CompactionPolicy,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compression {
    pub options: OptionMap,
    pub codec: Codec,
}

fn option_map<const N: usize>(pairs: [(&str, &str); N]) -> OptionMap {
    pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
}

impl Default for TableOptions {
    fn default() -> Self {
        Self {
            additional_write_policy: "99p".into(),
            allow_auto_snapshot: true,
            bloom_filter_fp_chance: 0.01,
            caching: option_map([("keys", "ALL"), ("rows_per_partition", "NONE")]),
            comment: String::new(),
            compaction: Compaction {
                options: option_map([
                    ("class", "org.apache.cassandra.db.compaction.SizeTieredCompactionStrategy"),
                    ("max_threshold", "32"),
                    ("min_threshold", "4"),
                ]),
                policy: CompactionPolicy::default(),
            },
            compression: Compression {
                options: option_map([
                    ("chunk_length_in_kb", "16"),
                    ("class", "org.apache.cassandra.io.compress.LZ4Compressor"),
                ]),
                codec: Codec::Lz4,
            },
            crc_check_chance: 1.0,
            default_time_to_live: 0,
            gc_grace_seconds: 864_000,
            incremental_backups: true,
            max_index_interval: 2048,
            memtable: "default".into(),
            memtable_flush_period_in_ms: 0,
            min_index_interval: 128,
            read_repair: "BLOCKING".into(),
            speculative_retry: "99p".into(),
        }
    }
}
