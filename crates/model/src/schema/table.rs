//! A table's definition.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::CqlType;

/// Names a table in stored data. Never reused, so data of a dropped table cannot reach its successor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TableId(pub u32);

/// Names a column in stored data. Small and dense within its table, and never given to another name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ColumnId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    Ascending,
    Descending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ColumnKind {
    PartitionKey { position: usize },
    Clustering { position: usize, order: Order },
    Static,
    Regular,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub id: ColumnId,
    pub name: String,
    pub ty: CqlType,
    pub kind: ColumnKind,
}

/// A column that was dropped. Adding its name again brings back its id, with older cells still hidden.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DroppedColumn {
    pub column: Column,
    /// Cells with a write timestamp up to this one are gone.
    pub dropped_at_micros: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub id: TableId,
    /// The id that clients see.
    pub uuid: Uuid,
    pub keyspace: String,
    pub name: String,
    /// In the order of `SELECT *`: partition key, clustering, static, regular.
    pub columns: Vec<Column>,
    pub partition_key_len: usize,
    pub clustering_len: usize,
    pub dropped: Vec<DroppedColumn>,
}

impl Table {
    #[inline]
    pub fn partition_key(&self) -> &[Column] {
        &self.columns[..self.partition_key_len]
    }

    #[inline]
    pub fn clustering(&self) -> &[Column] {
        &self.columns[self.partition_key_len..][..self.clustering_len]
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }
}

/// How SSTable blocks are compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    pub bloom_filter_fp_chance: f64,
    pub gc_grace_seconds: u32,
    /// Whether compaction runs unasked.
    pub auto_compaction: bool,
    /// The fewest and the most SSTables that one automatic compaction merges.
    pub min_threshold: usize,
    pub max_threshold: usize,
    /// For each column that was ever dropped, the write timestamp up to which its cells are gone.
    pub dropped: Vec<(ColumnId, i64)>,
}

impl Default for StorageSettings {
    fn default() -> Self {
        Self {
            codec: Codec::Lz4,
            bloom_filter_fp_chance: 0.01,
            gc_grace_seconds: 864_000,
            auto_compaction: true,
            min_threshold: 4,
            max_threshold: 32,
            dropped: Vec::new(),
        }
    }
}
