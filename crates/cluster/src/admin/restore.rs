//! Works out what a schema needs before tables of a snapshot can be restored into it.

use std::sync::Arc;

use model::schema::{Column, Schema, SchemaCommand, Table, TableId, View};
use model::{CqlResult, invalid};

/// The tables of a snapshot's schema that are asked for. No view is among them: its rows are made from its base's.
pub fn choose<'a>(saved: &'a Schema, keyspace: Option<&str>, named: &[&str]) -> CqlResult<Vec<&'a Arc<Table>>> {
    let mut tables: Vec<_> = match keyspace {
        None => saved.tables().collect(),
        Some(name) => {
            let keyspace = saved.keyspace(name).ok_or_else(|| invalid!("The snapshot has no keyspace {name}"))?;
            let table =
                |table| keyspace.table(table).ok_or_else(|| invalid!("The snapshot has no table {name}.{table}"));
            match named {
                [] => keyspace.tables.values().collect(),
                _ => named.iter().copied().map(table).collect::<CqlResult<_>>()?,
            }
        }
    };
    for (table, View { base, .. }) in tables.iter().filter_map(|table| Some((table, table.view.as_ref()?))) {
        if !tables.iter().any(|other| (&other.keyspace, &other.name) == (&table.keyspace, base)) {
            return Err(invalid!("{table} is a materialized view. Restore its base table {base}, and it will follow."));
        }
    }
    tables.retain(|table| table.view.is_none());
    Ok(tables)
}

/// Whether `schema` can be given a table to take the rows of each of `tables`, which are of the `saved` one.
pub fn check(schema: &Schema, saved: &Schema, tables: &[&Arc<Table>]) -> CqlResult<()> {
    let mut schema = schema.clone();
    for table in tables {
        while let Some(command) = next_command(&schema, saved, table)? {
            schema = schema.apply(&command);
        }
    }
    Ok(())
}

/// The next step towards that for one table, if it needs any.
pub fn next_command(schema: &Schema, saved: &Schema, table: &Table) -> CqlResult<Option<SchemaCommand>> {
    let saved = saved.keyspace(&table.keyspace).expect("the table is in it");
    let Some(keyspace) = schema.keyspace(&saved.name) else { return Ok(Some(saved.command())) };
    if let Some(present) = keyspace.table(&table.name) {
        return match reads_rows_of(present, table) {
            _ if present.view.is_some() => {
                Err(invalid!("{table} is a materialized view now. Drop it, and restore again."))
            }
            true => Ok(None),
            false => Err(invalid!("{table} has other columns now than in the snapshot. Drop it, and restore again.")),
        };
    }
    let types = saved.types_in_dependency_order().into_iter();
    for ty in types.filter(|ty| table.columns.iter().any(|column| column.ty.references_user_type(&ty.name))) {
        match keyspace.user_type(&ty.name) {
            None => return Ok(Some(SchemaCommand::PutTypes { types: vec![Arc::new(ty.clone())], tables: Vec::new() })),
            Some(present) if **present == *ty => {}
            Some(_) => return Err(invalid!("{table} needs type {}, which differs now from the snapshot's", ty.name)),
        }
    }
    if let Some((other, index)) = table.indexes.iter().find_map(|index| keyspace.index(&index.name)) {
        return Err(invalid!("{table} needs index {}, but {other} has one of that name now", index.name));
    }
    if let Some(other) = saved.views_of(&table.name).find_map(|view| keyspace.table(&view.name)) {
        return Err(invalid!("{table} needs materialized view {other}, but that name is taken now"));
    }
    let views = saved.views_of(&table.name).map(Arc::as_ref);
    Ok(Some(SchemaCommand::PutTables(empty_copies(schema, [table].into_iter().chain(views)))))
}

/// Empties the views of `base` and has them built again, if it has any.
pub fn rebuild_views(schema: &Schema, base: &Table) -> Option<SchemaCommand> {
    let views = || schema.keyspace(&base.keyspace).into_iter().flat_map(|keyspace| keyspace.views_of(&base.name));
    let old = Vec::from_iter(views().map(|view| view.id));
    (!old.is_empty()).then(|| SchemaCommand::Truncate { old, tables: empty_copies(schema, views().map(Arc::as_ref)) })
}

fn empty_copies<'a>(schema: &Schema, tables: impl Iterator<Item = &'a Table>) -> Vec<Arc<Table>> {
    let copy = |(table, id): (&Table, u32)| Arc::new(Table { id: TableId(id), ..table.with_view_built(false) });
    tables.zip(schema.next_table_id().0..).map(copy).collect()
}

/// Whether rows that were stored for `saved` mean the same to `present`. However a table is altered, its own do.
fn reads_rows_of(present: &Table, saved: &Table) -> bool {
    // A client may give any table any uuid, so it shows only that the differences could be alterations.
    let may_be_altered = present.uuid == saved.uuid;
    let is_alike = |now: &Column, then: &Column| {
        (now.id, now.kind, now.ty.to_string()) == (then.id, then.kind, then.ty.to_string())
            && (now.is_primary_key() || now.name == then.name)
    };
    let was_dropped = |column: &Column| {
        present.dropped.iter().any(|dropped| (dropped.column.id, &dropped.column.name) == (column.id, &column.name))
    };
    let is_read = |column: &Column| {
        present.columns.contains(column)
            || may_be_altered && (was_dropped(column) || present.columns.iter().any(|now| is_alike(now, column)))
    };
    let shape = |table: &Table| (table.partition_key_len, table.clustering_len, table.compact);
    shape(present) == shape(saved)
        && saved.columns.iter().all(is_read)
        && saved.dropped.iter().all(|it| present.dropped.contains(it) || may_be_altered && was_dropped(&it.column))
}
