//! What a node has missed, worked out from the schema that it has and a later one.

use super::{Keyspace, Schema, SchemaCommand};

impl Schema {
    /// Commands with the same effect on `earlier` as those that led from it to this schema.
    pub fn commands_since(&self, earlier: &Self) -> Vec<SchemaCommand> {
        let mut commands = Vec::new();
        for old in earlier.keyspaces().filter(|old| self.keyspace(&old.name).is_none()) {
            let tables = old.tables.values().map(|table| table.id).collect();
            commands.push(SchemaCommand::DropKeyspace { name: old.name.clone(), tables });
        }
        for new in self.keyspaces() {
            let old = earlier.keyspace(&new.name);
            if old.is_none_or(|old| old.command() != new.command()) {
                commands.push(new.command());
            }
            let empty = Keyspace::new(new.name.clone(), new.replication.clone());
            new.add_commands_since(old.map_or(&empty, AsRef::as_ref), &mut commands);
        }
        commands
    }
}

impl Keyspace {
    fn add_commands_since(&self, earlier: &Self, commands: &mut Vec<SchemaCommand>) {
        let keyspace = || self.name.clone();
        for old in earlier.tables.values().filter(|old| self.table(&old.name).is_none_or(|new| new.uuid != old.uuid)) {
            commands.push(SchemaCommand::DropTable { keyspace: keyspace(), name: old.name.clone(), id: old.id });
        }
        for name in earlier.types.keys().filter(|name| self.user_type(name).is_none()) {
            commands.push(SchemaCommand::DropType { keyspace: keyspace(), name: name.clone() });
        }
        for new in self.types.values().filter(|&new| earlier.user_type(&new.name) != Some(new)) {
            commands.push(SchemaCommand::PutTypes { types: vec![new.clone()], tables: Vec::new() });
        }
        for new in self.tables.values().filter(|&new| earlier.table(&new.name) != Some(new)) {
            commands.push(match earlier.table(&new.name).filter(|old| old.uuid == new.uuid && old.id != new.id) {
                Some(old) => SchemaCommand::Truncate { old: vec![old.id], tables: vec![new.clone()] },
                None => SchemaCommand::put_table(new.clone()),
            });
        }
    }
}
