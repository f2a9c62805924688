//! A table's definition.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Index, Quoted, StorageSettings, TableOptions, View, flat_type};
use crate::CqlType;
use crate::index::Indexer;
use crate::key::Partitioner;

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
    #[serde(with = "flat_type")]
    pub ty: CqlType,
    pub kind: ColumnKind,
}

impl Column {
    #[inline]
    pub fn is_primary_key(&self) -> bool {
        matches!(self.kind, ColumnKind::PartitionKey { .. } | ColumnKind::Clustering { .. })
    }

    #[inline]
    pub fn is_static(&self) -> bool {
        self.kind == ColumnKind::Static
    }

    /// Ascending for any but a descending clustering column.
    #[inline]
    pub fn order(&self) -> Order {
        match self.kind {
            ColumnKind::Clustering { order, .. } => order,
            _ => Order::Ascending,
        }
    }

    /// Sorts columns as `SELECT *` returns them.
    fn rank(&self) -> (u8, usize, &str) {
        match self.kind {
            ColumnKind::PartitionKey { position } => (0, position, ""),
            ColumnKind::Clustering { position, .. } => (1, position, ""),
            ColumnKind::Static => (2, 0, &self.name),
            ColumnKind::Regular => (3, 0, &self.name),
        }
    }
}

/// A column that was dropped. Adding its name again brings back its id, with older cells still hidden.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DroppedColumn {
    pub column: Column,
    /// Cells with a write timestamp up to this one are gone.
    pub dropped_at_micros: i64,
}

/// What a role without UNMASK sees of a column: a `mask_*` function of its value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mask {
    pub column: ColumnId,
    pub function: String,
    /// Those that follow the value.
    pub arguments: Vec<Option<Vec<u8>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TableKind {
    User,
    /// Read-only, with rows made from the node's state. `system_schema` lists it.
    System,
    /// The same, but `system_virtual_schema` lists it.
    Virtual,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub id: TableId,
    /// The id that clients see.
    pub uuid: Uuid,
    pub keyspace: String,
    pub name: String,
    pub kind: TableKind,
    /// In the order of `SELECT *`: partition key, clustering, and then static and regular, each by name.
    pub columns: Vec<Column>,
    pub partition_key_len: usize,
    pub clustering_len: usize,
    /// Every column that was ever dropped, even if it has been added again since.
    pub dropped: Vec<DroppedColumn>,
    /// COMPACT STORAGE. The columns that Cassandra hides in such a table are not among `columns`.
    pub compact: bool,
    /// Whether the columns outside the key are counters.
    pub counter: bool,
    pub options: TableOptions,
    /// In order of name.
    pub indexes: Vec<Index>,
    /// In order of column id.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub masks: Vec<Mask>,
    pub view: Option<View>,
}

impl Table {
    /// A user table with default options. The columns may come in any order, and are numbered anew in the order of
    /// `columns`, so that rows written in that order need no sorting.
    pub fn new(id: TableId, uuid: Uuid, keyspace: String, name: String, columns: Vec<Column>) -> Self {
        let mut table = Self::numbered(id, uuid, keyspace, name, columns);
        (0..).zip(&mut table.columns).for_each(|(id, column)| column.id = ColumnId(id));
        table
    }

    /// The same, but the columns keep their ids.
    pub fn numbered(id: TableId, uuid: Uuid, keyspace: String, name: String, columns: Vec<Column>) -> Self {
        let count = |kind: fn(&ColumnKind) -> bool| columns.iter().filter(|column| kind(&column.kind)).count();
        let mut table = Self {
            id,
            uuid,
            keyspace,
            name,
            kind: TableKind::User,
            partition_key_len: count(|kind| matches!(kind, ColumnKind::PartitionKey { .. })),
            clustering_len: count(|kind| matches!(kind, ColumnKind::Clustering { .. })),
            counter: columns.iter().any(|column| column.ty == CqlType::Counter),
            columns,
            dropped: Vec::new(),
            compact: false,
            options: TableOptions::default(),
            indexes: Vec::new(),
            masks: Vec::new(),
            view: None,
        };
        table.sort_columns();
        table
    }

    /// Restores the order of `columns` after some were added.
    pub fn sort_columns(&mut self) {
        self.columns.sort_by(|a, b| a.rank().cmp(&b.rank()));
    }

    #[inline]
    pub fn is_system(&self) -> bool {
        self.kind != TableKind::User
    }

    /// Whether it is a materialized view that may still lack rows.
    #[inline]
    pub fn is_unbuilt_view(&self) -> bool {
        self.view.as_ref().is_some_and(|view| !view.is_built)
    }

    /// The same table, but if it is a view then one that is built or not.
    #[must_use]
    pub fn with_view_built(&self, is_built: bool) -> Self {
        Self { view: self.view.clone().map(|view| View { is_built, ..view }), ..self.clone() }
    }

    #[inline]
    pub fn partition_key(&self) -> &[Column] {
        &self.columns[..self.partition_key_len]
    }

    #[inline]
    pub fn clustering(&self) -> &[Column] {
        &self.columns[self.partition_key_len..][..self.clustering_len]
    }

    #[inline]
    pub fn primary_key(&self) -> &[Column] {
        &self.columns[..self.partition_key_len + self.clustering_len]
    }

    #[inline]
    pub fn static_columns(&self) -> &[Column] {
        self.static_and_regular().0
    }

    #[inline]
    pub fn regular_columns(&self) -> &[Column] {
        self.static_and_regular().1
    }

    fn static_and_regular(&self) -> (&[Column], &[Column]) {
        let rest = &self.columns[self.primary_key().len()..];
        rest.split_at(rest.partition_point(Column::is_static))
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.column_index(name).map(|index| &self.columns[index])
    }

    pub fn mask(&self, column: ColumnId) -> Option<&Mask> {
        self.masks.binary_search_by_key(&column, |mask| mask.column).ok().map(|at| &self.masks[at])
    }

    /// The place in `columns` of the column called `name`.
    pub fn column_index(&self, name: &str) -> Option<usize> {
        let key = self.primary_key();
        key.iter().position(|column| column.name == name).or_else(|| {
            let (statics, regulars) = self.static_and_regular();
            let search = |columns: &[Column]| columns.binary_search_by(|column| column.name.as_str().cmp(name)).ok();
            Some(key.len() + search(regulars).map(|index| statics.len() + index).or_else(|| search(statics))?)
        })
    }

    /// The columns as Cassandra's schema has them. It keeps a compact table without clustering as static columns
    /// beside a hidden clustering column and value, a remnant of Thrift that drivers expect to find.
    pub fn thrift_columns(&self) -> Cow<'_, [Column]> {
        if !self.compact || self.clustering_len > 0 {
            return Cow::Borrowed(&self.columns);
        }
        let mut columns = self.columns.clone();
        columns[self.partition_key_len..].iter_mut().for_each(|column| column.kind = ColumnKind::Static);
        let clustering = ColumnKind::Clustering { position: 0, order: Order::Ascending };
        let value = if self.counter { CqlType::Counter } else { CqlType::Blob };
        for (stem, ty, kind) in [("column", CqlType::Text, clustering), ("value", value, ColumnKind::Regular)] {
            columns.push(Column { id: ColumnId(u32::MAX), name: self.hidden_column_name(stem), ty, kind });
        }
        Cow::Owned(columns)
    }

    /// The first free name of `column1`, `column2`, … or of `value`, `value1`, ….
    pub fn hidden_column_name(&self, stem: &str) -> String {
        let name = |number: usize| if number == 0 { stem.into() } else { format!("{stem}{number}") };
        (usize::from(stem == "column")..).map(name).find(|name| self.column(name).is_none()).unwrap_or_default()
    }

    pub fn storage_settings(&self, partitioner: Partitioner) -> StorageSettings {
        let options = &self.options;
        let mut indexes = Vec::from_iter(self.indexes.iter().map(|index| Indexer::new(self, index, partitioner)));
        indexes.sort_by_key(|index| index.id);
        indexes.dedup_by_key(|index| index.id);
        StorageSettings {
            indexes,
            codec: options.compression.codec,
            always_syncs: self.counter,
            bloom_filter_fp_chance: options.bloom_filter_fp_chance,
            gc_grace_seconds: options.gc_grace_seconds,
            repairs: None,
            compaction: options.compaction.policy.clone(),
            dropped: self.drop_times(),
        }
    }

    /// When each dropped column was.
    pub fn drop_times(&self) -> Vec<(ColumnId, i64)> {
        self.dropped.iter().map(|dropped| (dropped.column.id, dropped.dropped_at_micros)).collect()
    }
}

/// Its qualified name, quoted where CQL needs it.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", Quoted(&self.keyspace), Quoted(&self.name))
    }
}
