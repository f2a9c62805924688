//! The tables that drivers read to learn of the node and its schema.
//!
//! Nothing of them is stored. A read builds the rows that it can touch as mutations, and goes on through the same
//! reader as any other, so projection, filtering, paging and preparing need no code here. Rows about the schema
//! are kept until it changes, but for those of a single table, which a driver asks for once after each change to it.

mod auth;
mod definitions;
mod estimates;
mod node;
mod row;
mod schema;
pub mod traces;
mod views;

use std::collections::HashMap;
use std::sync::Arc;

use cluster::StaticRows;
use cql::Catalog;
use model::error::ErrorKind;
use model::key::clustering;
use model::read::{Interrupt, Pace, Partitions, ReadCommand};
use model::schema::{Keyspace, Schema, Table, TableId, TableKind};
use model::{CqlError, invalid};
use parking_lot::Mutex;

pub use node::RELEASE_VERSION;
use row::Rows;

use crate::database::Database;

/// Describing more tables than this takes too long for a connection's task.
const MAX_INLINE_TABLES: usize = 100;

pub struct SystemTables {
    schema: Schema,
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    epoch: u64,
    /// By table, and by the keyspace that the rows describe if it is only one.
    rows: HashMap<(TableId, Option<String>), Arc<StaticRows>>,
}

impl SystemTables {
    pub fn new() -> Self {
        Self { schema: definitions::schema(), cache: Mutex::default() }
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Rows of `table` that include all those that `command` reads.
    pub fn rows(
        &self,
        database: &Database,
        table: &Table,
        command: &ReadCommand,
        pace: Pace,
    ) -> Result<Arc<StaticRows>, Interrupt> {
        let coordinator = database.coordinator();
        let (user, node) = (coordinator.schema(), coordinator.local());
        let catalog = Catalog::new(&user, &self.schema);
        let mut rows = Rows::new(table, node.partitioner);
        if table.keyspace == "system_views" || table.name.ends_with("_estimates") {
            match pace {
                Pace::Blocking if table.keyspace == "system" => estimates::put_rows(&mut rows, database, command)?,
                Pace::Blocking => views::put_rows(&mut rows, database)?,
                _ => return Err(Interrupt::WouldRunLong),
            }
            return Ok(rows.finish());
        }
        if table.keyspace == "system" {
            node::put_rows(&mut rows, coordinator)?;
            return Ok(rows.finish());
        }
        if table.keyspace == "system_auth" {
            return self.cached(user.epoch, (table.id, None), || {
                if pace != Pace::Blocking {
                    return Err(Interrupt::WouldRunLong);
                }
                auth::put_rows(&mut rows, &coordinator.roles())?;
                Ok(rows.finish())
            });
        }
        let (keyspaces, only): (Vec<&Keyspace>, _) = match command.partitions {
            Partitions::Range { .. } => (catalog.keyspaces().into_iter().map(Arc::as_ref).collect(), None),
            Partitions::One(key) => {
                let name = str::from_utf8(node.partitioner.raw(key)).unwrap_or_default();
                let Some(keyspace) = catalog.keyspace(name) else { return Ok(rows.finish()) };
                if let Some(names) = named_objects(table, command) {
                    schema::put_rows(&mut rows, keyspace, Some(&names))?;
                    return Ok(rows.finish());
                }
                (vec![keyspace], Some(name.to_owned()))
            }
        };
        self.cached(user.epoch, (table.id, only), || {
            let size: usize = keyspaces.iter().map(|keyspace| keyspace.tables.size() + keyspace.types.size()).sum();
            if pace != Pace::Blocking && size > MAX_INLINE_TABLES {
                return Err(Interrupt::WouldRunLong);
            }
            keyspaces.iter().try_for_each(|keyspace| schema::put_rows(&mut rows, keyspace, None))?;
            Ok(rows.finish())
        })
    }

    /// `build` runs without the lock, so that a large schema holds up nobody else.
    fn cached(
        &self,
        epoch: u64,
        key: (TableId, Option<String>),
        build: impl FnOnce() -> Result<Arc<StaticRows>, Interrupt>,
    ) -> Result<Arc<StaticRows>, Interrupt> {
        let found = Some(self.cache.lock())
            .filter(|cache| cache.epoch == epoch)
            .and_then(|cache| cache.rows.get(&key).cloned());
        if let Some(rows) = found {
            return Ok(rows);
        }
        let rows = build()?;
        let mut cache = self.cache.lock();
        if cache.epoch < epoch {
            *cache = Cache { epoch, rows: HashMap::new() };
        }
        if cache.epoch == epoch {
            cache.rows.insert(key, rows.clone());
        }
        Ok(rows)
    }
}

/// The tables or types that `command` asks about, if it names them all by its first clustering column.
fn named_objects(table: &Table, command: &ReadCommand) -> Option<Vec<String>> {
    let first_column = table.clustering().get(..1)?;
    let mut values = clustering::Values::default();
    let mut name_at = |bound: &[u8]| {
        values.decode(first_column, bound, &[]);
        String::from_utf8(values.get(0)?.into()).ok()
    };
    let names =
        command.slices.iter().map(|(start, end)| name_at(start).filter(|name| Some(name) == name_at(end).as_ref()));
    let mut names: Vec<_> = names.collect::<Option<_>>()?;
    names.dedup();
    // With no slices, as under DISTINCT, the read still has to find the partition.
    Some(names).filter(|names| !names.is_empty())
}

/// The refusal of a `change` to a system table: its "Modification" or "Truncation".
pub fn refuse(change: &str, table: &Table) -> CqlError {
    match table.kind {
        TableKind::Virtual => invalid!("{change} is not supported by table {table}"),
        _ => CqlError::new(ErrorKind::Unauthorized, format!("{} keyspace is not user-modifiable.", table.keyspace)),
    }
}
