//! The records of the schema log, and the events that tell clients of them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Replication, Schema, Table, TableId, flat_type};
use crate::types::UserType;

/// One change, already validated. It carries whole new definitions, so applying it takes no decision and cannot fail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SchemaCommand {
    /// Creates a keyspace or replaces its options.
    PutKeyspace {
        name: String,
        replication: Replication,
        durable_writes: bool,
    },
    DropKeyspace {
        name: String,
        tables: Vec<TableId>,
    },
    /// Creates a table or replaces its definition, and then those of the views that change with it.
    PutTables(Vec<Arc<Table>>),
    DropTable {
        keyspace: String,
        name: String,
        id: TableId,
    },
    /// Empties a table and its views by giving them new ids. What is on its way to the `old` ones, as a hint or otherwise, goes nowhere.
    Truncate {
        old: Vec<TableId>,
        tables: Vec<Arc<Table>>,
    },
    /// Creates or replaces the first of `types`. The other types, and the tables, are those that contain it.
    PutTypes {
        #[serde(with = "flat_type::definitions")]
        types: Vec<Arc<UserType>>,
        tables: Vec<Arc<Table>>,
    },
    DropType {
        keyspace: String,
        name: String,
    },
}

impl SchemaCommand {
    pub fn put_table(table: impl Into<Arc<Table>>) -> Self {
        Self::PutTables(vec![table.into()])
    }

    /// What clients are told when this is applied to `before`. The first event is about what the statement named.
    pub fn events(&self, before: &Schema) -> Vec<SchemaEvent> {
        let event = |change, keyspace: &str, object| SchemaEvent { change, keyspace: keyspace.into(), object };
        let put = |existed: bool| if existed { Change::Updated } else { Change::Created };
        let mut events = match self {
            Self::PutKeyspace { name, .. } => {
                vec![event(put(before.keyspace(name).is_some()), name, SchemaObject::Keyspace)]
            }
            Self::DropKeyspace { name, .. } => {
                let contents = before.keyspace(name).into_iter().flat_map(|keyspace| {
                    let tables = keyspace.tables.keys().cloned().map(SchemaObject::Table);
                    tables.chain(keyspace.types.keys().cloned().map(SchemaObject::Type))
                });
                let objects = [SchemaObject::Keyspace].into_iter().chain(contents);
                objects.map(|object| event(Change::Dropped, name, object)).collect()
            }
            Self::PutTables(_) => Vec::new(),
            Self::Truncate { .. } => return Vec::new(),
            Self::DropTable { keyspace, name, .. } => {
                vec![event(Change::Dropped, keyspace, SchemaObject::Table(name.clone()))]
            }
            Self::PutTypes { types, .. } => (types.iter())
                .map(|ty| {
                    let old = before.keyspace(&ty.keyspace).and_then(|keyspace| keyspace.user_type(&ty.name));
                    event(put(old.is_some()), &ty.keyspace, SchemaObject::Type(ty.name.clone()))
                })
                .collect(),
            Self::DropType { keyspace, name } => {
                vec![event(Change::Dropped, keyspace, SchemaObject::Type(name.clone()))]
            }
        };
        events.extend(self.changed_tables().iter().map(|table| {
            let existed = before.table(&table.keyspace, &table.name).is_some();
            event(put(existed), &table.keyspace, SchemaObject::Table(table.name.clone()))
        }));
        events
    }

    /// The tables that this creates or redefines.
    pub fn changed_tables(&self) -> &[Arc<Table>] {
        match self {
            Self::PutTables(tables) | Self::Truncate { tables, .. } | Self::PutTypes { tables, .. } => tables,
            _ => &[],
        }
    }

    pub fn dropped_tables(&self) -> &[TableId] {
        match self {
            Self::DropKeyspace { tables, .. } | Self::Truncate { old: tables, .. } => tables,
            Self::DropTable { id, .. } => std::slice::from_ref(id),
            _ => &[],
        }
    }
}

/// The body of a SCHEMA_CHANGE event, and of the result of DDL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaEvent {
    pub change: Change,
    pub keyspace: String,
    pub object: SchemaObject,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Created,
    Updated,
    Dropped,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SchemaObject {
    Keyspace,
    Table(String),
    Type(String),
}
