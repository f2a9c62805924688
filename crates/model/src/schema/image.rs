//! A schema, or a part of one, as data that needs no history.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Keyspace, Schema, SchemaCommand, Table};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SchemaImage {
    epoch: u64,
    last_table_id: u32,
    /// They make it out of nothing.
    commands: Vec<SchemaCommand>,
}

impl From<Schema> for SchemaImage {
    fn from(schema: Schema) -> Self {
        Self::of_parts(&schema, schema.keyspaces(), schema.tables())
    }
}

impl From<SchemaImage> for Schema {
    fn from(image: SchemaImage) -> Self {
        image.schema()
    }
}

impl SchemaImage {
    /// Some tables, with their views, their keyspaces and the types of those.
    pub fn of_tables(schema: &Schema, tables: &[Arc<Table>]) -> Self {
        let keyspaces =
            schema.keyspaces().filter(|keyspace| tables.iter().any(|table| table.keyspace == keyspace.name));
        let views = tables.iter().filter_map(|table| Some(schema.keyspace(&table.keyspace)?.views_of(&table.name)));
        Self::of_parts(schema, keyspaces, views.flatten().chain(tables))
    }

    fn of_parts<'a>(
        schema: &Schema,
        keyspaces: impl Iterator<Item = &'a Arc<Keyspace>>,
        tables: impl Iterator<Item = &'a Arc<Table>>,
    ) -> Self {
        let keyspaces = keyspaces.flat_map(|keyspace| {
            let types =
                SchemaCommand::PutTypes { types: keyspace.types.values().cloned().collect(), tables: Vec::new() };
            [keyspace.command(), types]
        });
        let commands = keyspaces.chain(tables.cloned().map(SchemaCommand::put_table)).collect();
        Self { epoch: schema.epoch, last_table_id: schema.last_table_id, commands }
    }

    pub fn schema(&self) -> Schema {
        let schema = self.commands.iter().fold(Schema::default(), |schema, command| schema.apply(command));
        Schema { epoch: self.epoch, last_table_id: self.last_table_id, ..schema }
    }
}
