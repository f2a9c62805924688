//! Keyspaces, tables and types.
//!
//! A [`Schema`] never changes. DDL is checked against one and turned into a [`SchemaCommand`], plain data that goes
//! on the schema log; [`Schema::apply`] then gives the next schema, the same on every node and after every restart.
//! Successive schemas share all that did not change, so a change costs the logarithm of the number of tables.

mod command;
mod compaction;
mod difference;
mod flat_type;
mod image;
mod index;
mod keyspace;
mod name;
mod options;
mod settings;
mod table;
mod view;

use std::sync::Arc;

use rpds::RedBlackTreeMapSync;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

pub use command::{Change, SchemaCommand, SchemaEvent, SchemaObject};
pub use compaction::{CompactionPolicy, Level, Strategy, Tiers};
pub use image::SchemaImage;
pub use index::{Index, IndexKind, IndexTarget, SasiMode, Similarity};
pub use keyspace::{Keyspace, Replication};
pub use name::Quoted;
pub use options::{Compaction, Compression, OptionMap, TableOptions};
pub use settings::{Codec, Repairs, StorageSettings};
pub use table::{Column, ColumnId, ColumnKind, DroppedColumn, Mask, Order, Table, TableId, TableKind};
pub use view::{View, ViewTest};

/// Things by their names, in order, in a map that is cheap to clone.
pub type ByName<T> = RedBlackTreeMapSync<String, Arc<T>>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "SchemaImage", into = "SchemaImage")]
pub struct Schema {
    /// How many changes the cluster's metadata has had, of which the schema is a part.
    pub epoch: u64,
    keyspaces: ByName<Keyspace>,
    /// The highest table id given out so far.
    last_table_id: u32,
}

impl Schema {
    /// A schema that is built in, and has no log.
    pub fn fixed(keyspaces: impl IntoIterator<Item = Keyspace>) -> Self {
        let keyspaces = keyspaces.into_iter().map(|keyspace| (keyspace.name.clone(), Arc::new(keyspace))).collect();
        Self { keyspaces, ..Self::default() }
    }

    /// What drivers compare to learn that nodes agree. All nodes apply one log, so the epoch says it all.
    pub fn version(&self) -> Uuid {
        Self::version_at(self.epoch)
    }

    pub fn version_at(epoch: u64) -> Uuid {
        let bits = u128::from(u64::from_be_bytes(*b"helenus\0")) << 64 | u128::from(epoch);
        uuid::Builder::from_md5_bytes(bits.to_be_bytes()).into_uuid()
    }

    pub fn keyspace(&self, name: &str) -> Option<&Arc<Keyspace>> {
        self.keyspaces.get(name)
    }

    /// In order of name.
    pub fn keyspaces(&self) -> impl Iterator<Item = &Arc<Keyspace>> {
        self.keyspaces.values()
    }

    pub fn table(&self, keyspace: &str, name: &str) -> Option<&Arc<Table>> {
        self.keyspace(keyspace)?.table(name)
    }

    /// In order of keyspace and name.
    pub fn tables(&self) -> impl Iterator<Item = &Arc<Table>> {
        self.keyspaces().flat_map(|keyspace| keyspace.tables.values())
    }

    /// The id for the next table to be created.
    pub fn next_table_id(&self) -> TableId {
        TableId(self.last_table_id + 1)
    }

    /// The schema after `command`, which must have been made from this one.
    #[must_use]
    pub fn apply(&self, command: &SchemaCommand) -> Self {
        let mut next = self.clone();
        next.epoch += 1;
        match command {
            SchemaCommand::PutKeyspace { name, replication, durable_writes } => {
                let empty = || Keyspace::new(name.clone(), replication.clone());
                let mut keyspace = self.keyspace(name).map_or_else(empty, |old| Keyspace::clone(old));
                (keyspace.replication, keyspace.durable_writes) = (replication.clone(), *durable_writes);
                next.keyspaces.insert_mut(name.clone(), Arc::new(keyspace));
            }
            SchemaCommand::DropKeyspace { name, .. } => {
                next.keyspaces.remove_mut(name);
            }
            SchemaCommand::PutTables(_) | SchemaCommand::Truncate { .. } => {}
            SchemaCommand::DropTable { keyspace, name, .. } => {
                next.edit(keyspace, |keyspace| keyspace.remove_table(name))
            }
            SchemaCommand::PutTypes { types, .. } => {
                for ty in types {
                    next.edit(&ty.keyspace, |keyspace| keyspace.types.insert_mut(ty.name.clone(), ty.clone()));
                }
            }
            SchemaCommand::DropType { keyspace, name } => next.edit(keyspace, |keyspace| {
                keyspace.types.remove_mut(name);
            }),
        }
        for table in command.changed_tables() {
            next.last_table_id = next.last_table_id.max(table.id.0);
            next.edit(&table.keyspace, |keyspace| keyspace.put_table(table.clone()));
        }
        next
    }

    fn edit(&mut self, keyspace: &str, change: impl FnOnce(&mut Keyspace)) {
        if let Some(keyspace) = self.keyspaces.get_mut(keyspace) {
            change(Arc::make_mut(keyspace));
        }
    }
}
