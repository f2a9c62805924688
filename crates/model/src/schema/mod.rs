//! Keyspaces, tables and types.

mod table;

pub use table::{Codec, Column, ColumnId, ColumnKind, DroppedColumn, Order, StorageSettings, Table, TableId};
