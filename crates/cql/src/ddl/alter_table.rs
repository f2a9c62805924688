//! ALTER TABLE.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use model::schema::{Column, ColumnId, ColumnKind, DroppedColumn, Keyspace, Quoted, SchemaCommand, Table};
use model::{CqlResult, CqlType, invalid};

use super::create_table::STATIC_NEEDS_CLUSTERING;
use super::{Context, Planned, column_type, config, index, mask, options, view};
use crate::syntax::ast::{ColumnDefinition, Name, TableChange};

pub fn plan(
    keyspace: &Keyspace,
    old: &Table,
    change: &TableChange,
    context: &Context,
    warnings: &mut Vec<String>,
) -> Planned {
    if old.view.is_some() {
        return Err(invalid!("Cannot use ALTER TABLE on a materialized view; use ALTER MATERIALIZED VIEW instead"));
    }
    let has_views = keyspace.views_of(&old.name).next().is_some();
    let mut table = old.clone();
    match change {
        TableChange::Add { columns, if_not_exists } => add(&mut table, columns, *if_not_exists, context)?,
        TableChange::Drop { columns, if_exists, timestamp_micros } => {
            drop(&mut table, columns, *if_exists, has_views, timestamp_micros.unwrap_or(context.now_micros))?;
        }
        TableChange::Mask { column, if_exists, mask } => match old.column_index(column) {
            Some(column) => mask::set(&mut table, column, mask.as_ref(), context)?,
            None if *if_exists => {}
            None => return Err(invalid!("Column with name '{column}' doesn't exist on table '{}'", old.name)),
        },
        TableChange::Rename(renames) => rename(&mut table, old, renames)?,
        TableChange::Options(properties) => {
            options::alter(properties, &mut table.options, warnings)?;
            options::check_counter_ttl(old, &table.options)?;
            if has_views && table.options.gc_grace_seconds == 0 {
                let reason = view::GRACE;
                return Err(invalid!(
                    "Cannot alter gc_grace_seconds of the base table of a materialized view to 0, {reason}"
                ));
            }
        }
        TableChange::AlterColumnType => return Err(invalid!("Altering column types is no longer supported")),
        TableChange::DropCompactStorage => {
            return Err(invalid!("DROP COMPACT STORAGE is disabled. Enable in cassandra.yaml to use."));
        }
    }
    if table == *old {
        return Ok(None);
    }
    let views = view::following(&table, keyspace)?;
    Ok(Some(SchemaCommand::PutTables([Arc::new(table)].into_iter().chain(views).collect())))
}

fn add(table: &mut Table, definitions: &[ColumnDefinition], if_not_exists: bool, context: &Context) -> CqlResult<()> {
    let dropped: HashMap<_, _> = table.dropped.iter().map(|dropped| (&*dropped.column.name, &dropped.column)).collect();
    let ids = table.columns.iter().chain(dropped.values().copied()).map(|column| column.id.0);
    let mut last_id = ids.max().unwrap_or(0);
    let (mut added, mut taken) = (BTreeMap::new(), Vec::new());
    for definition @ ColumnDefinition { name, ty, is_static, .. } in definitions {
        let ty = column_type::resolve(ty, &table.keyspace, &context.catalog)?;
        if table.column(name).is_some() || added.contains_key(name) {
            if if_not_exists {
                continue;
            }
            return Err(invalid!("Column with name '{name}' already exists"));
        }
        let kind = if *is_static { ColumnKind::Static } else { ColumnKind::Regular };
        let mut column = Column { id: ColumnId(last_id + 1), name: name.to_string(), ty, kind };
        check_addition(table, &column)?;
        match dropped.get(&**name) {
            Some(earlier) => {
                check_return(table, &column, earlier)?;
                column.id = earlier.id;
            }
            None => last_id += 1,
        }
        added.insert(name, column);
        taken.push(definition);
    }
    if let Some(Column { name, .. }) = added.values().find(|column| (column.ty == CqlType::Counter) != table.counter) {
        let (column, kind) = if table.counter { ("non counter", "counter") } else { ("counter", "non counter") };
        let Table { keyspace, name: table, .. } = table;
        return Err(config!("{keyspace}.{table}: Cannot have a {column} column (\"{name}\") in a {kind} table"));
    }
    table.columns.extend(added.into_values());
    table.sort_columns();
    mask::set_all(table, taken, context)
}

fn check_addition(table: &Table, column: &Column) -> CqlResult<()> {
    if table.compact {
        Err(invalid!("Cannot add new column to a COMPACT STORAGE table"))
    } else if column.is_static() && table.clustering().is_empty() {
        Err(invalid!("{STATIC_NEEDS_CLUSTERING}"))
    } else if column_type::has_multi_cell_fields(&column.ty) {
        Err(invalid!("Non-frozen UDTs with nested non-frozen collections are not supported for column {}", column.name))
    } else {
        Ok(())
    }
}

/// Cells of the `earlier` column that were stamped after its drop will be read as cells of the new one.
fn check_return(table: &Table, Column { name, ty, kind, .. }: &Column, earlier: &Column) -> CqlResult<()> {
    if !column_type::can_replace(ty, &earlier.ty) {
        Err(invalid!(
            "Cannot add a column '{name}' of type {ty}, incompatible with previously dropped column '{name}' of type {}",
            earlier.ty
        ))
    } else if *kind != earlier.kind {
        let (now, then) = if earlier.is_static() { ("REGULAR", "STATIC") } else { ("STATIC", "REGULAR") };
        Err(invalid!(
            "Cannot re-add previously dropped column '{name}' of kind {now}, incompatible with previous kind {then}"
        ))
    } else if table.counter {
        Err(invalid!("Cannot re-add previously dropped counter column {name}"))
    } else {
        Ok(())
    }
}

fn drop(table: &mut Table, names: &[Name], if_exists: bool, has_views: bool, at_micros: i64) -> CqlResult<()> {
    let mut dropped: BTreeMap<_, _> = table.dropped.drain(..).map(|dropped| (dropped.column.id, dropped)).collect();
    let mut ids = HashSet::new();
    for name in names {
        let column = match table.column(name) {
            Some(column) => column,
            None if if_exists => continue,
            None => return Err(invalid!("Column {name} was not found in table '{table}'")),
        };
        if column.is_primary_key() {
            return Err(invalid!("Cannot drop PRIMARY KEY column {name}"));
        }
        if let CqlType::User { frozen: false, .. } = column.ty {
            return Err(invalid!("Cannot drop non-frozen column {name} of user type {}", column.ty));
        }
        index::check_unindexed(table, column, "Cannot drop")?;
        if has_views {
            return Err(invalid!("Cannot drop column {name} on base table {} with materialized views", table.name));
        }
        if table.compact && !table.clustering().is_empty() {
            return Err(invalid!("Cannot drop the only value column {name} of a COMPACT STORAGE table"));
        }
        // A drop time never goes back, since compaction may already have acted on it.
        let dropped_at_micros = dropped.get(&column.id).map_or(at_micros, |old| old.dropped_at_micros.max(at_micros));
        let column = Column { ty: column_type::without_user_types(&column.ty), ..column.clone() };
        ids.insert(column.id);
        dropped.insert(column.id, DroppedColumn { column, dropped_at_micros });
    }
    table.columns.retain(|column| !ids.contains(&column.id));
    table.masks.retain(|mask| !ids.contains(&mask.column));
    table.dropped = dropped.into_values().collect();
    Ok(())
}

fn rename(table: &mut Table, old: &Table, renames: &[(Name, Name)]) -> CqlResult<()> {
    for (from, to) in renames {
        let index =
            old.column_index(from).ok_or_else(|| invalid!("Undefined column name {} in table {old}", Quoted(from)))?;
        if !old.columns[index].is_primary_key() {
            return Err(invalid!("Cannot rename non PRIMARY KEY column {from}"));
        }
        if old.column(to).is_some() || table.column(to).is_some() {
            return Err(invalid!(
                "Cannot rename column {from} to {to} in table '{old}'; another column with that name already exists"
            ));
        }
        index::check_unindexed(old, &old.columns[index], "Can't rename")?;
        table.columns[index].name = to.to_string();
    }
    Ok(())
}
