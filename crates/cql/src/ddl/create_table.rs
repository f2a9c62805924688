//! CREATE TABLE.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use model::schema::{
    Column, ColumnId, ColumnKind, Keyspace, Order, Quoted, Schema, SchemaCommand, Table, TableId, TableOptions,
};
use model::{CqlResult, CqlType, invalid};
use uuid::Uuid;

use super::{Context, Planned, already_exists, column_type, config, is_word, mask, options, unless};
use crate::Catalog;
use crate::syntax::ast::{CreateTable, Joined, Properties};

/// Cassandra's limit, which comes from the length of its folder names.
const MAX_TABLE_NAME_LEN: usize = 222;

pub const STATIC_NEEDS_CLUSTERING: &str =
    "Static columns are only useful (and thus allowed) if the table has at least one clustering column";

pub fn plan(statement: &CreateTable, keyspace: &Keyspace, context: &Context, warnings: &mut Vec<String>) -> Planned {
    let name = &*statement.name.name;
    if statement.partition_key.is_empty() {
        return Err(invalid!("No PRIMARY KEY specifed for table '{}' (exactly one required)", statement.name));
    }
    if keyspace.table(name).is_some() {
        return unless(statement.if_not_exists, already_exists(&keyspace.name, name));
    }
    let options = options::for_new_table(&statement.properties, warnings)?;
    let mut columns = columns(statement, &keyspace.name, &context.catalog)?;
    mark_primary_key(statement, &keyspace.name, &mut columns)?;
    check_clustering_order(statement)?;

    let (id, uuid) = (context.catalog.user.next_table_id(), context.table_uuid);
    let mut table = Table::new(id, uuid, keyspace.name.clone(), name.into(), columns.into_values().collect());
    mask::set_all(&mut table, &statement.columns, context)?;
    table.compact = statement.compact_storage;
    if table.compact {
        check_compact(&table)?;
    } else if table.clustering().is_empty() && !table.static_columns().is_empty() {
        return Err(invalid!("{STATIC_NEEDS_CLUSTERING}"));
    }
    check_counters(&table, &options)?;
    check_identity(&mut table, &statement.properties, context)?;
    table.options = options;
    Ok(Some(SchemaCommand::put_table(Arc::new(table))))
}

/// The table that `statement` defines, for a keyspace that is built in. The caller gives it its ids and options.
pub fn built_in_table(statement: &CreateTable, keyspace: &str) -> CqlResult<Table> {
    let empty = Schema::default();
    let mut columns = columns(statement, keyspace, &Catalog::new(&empty, &empty))?;
    mark_primary_key(statement, keyspace, &mut columns)?;
    let (name, columns) = (statement.name.name.to_string(), columns.into_values().collect());
    Ok(Table::new(TableId(0), Uuid::nil(), keyspace.into(), name, columns))
}

/// The declared columns by name, none of them yet in the key.
fn columns<'s>(statement: &'s CreateTable, keyspace: &str, catalog: &Catalog) -> CqlResult<BTreeMap<&'s str, Column>> {
    let mut columns = BTreeMap::new();
    for definition in &statement.columns {
        let ty = column_type::resolve(&definition.ty, keyspace, catalog)?;
        if column_type::has_multi_cell_fields(&ty) {
            return Err(invalid!("Non-frozen UDTs with nested non-frozen collections are not supported"));
        }
        let kind = if definition.is_static { ColumnKind::Static } else { ColumnKind::Regular };
        columns.insert(&*definition.name, Column { id: ColumnId(0), name: definition.name.to_string(), ty, kind });
    }
    Ok(columns)
}

fn mark_primary_key(statement: &CreateTable, keyspace: &str, columns: &mut BTreeMap<&str, Column>) -> CqlResult<()> {
    let table = &statement.name.name;
    let orders: BTreeMap<_, _> = statement.clustering_order.iter().cloned().collect();
    let partition_key = statement
        .partition_key
        .iter()
        .enumerate()
        .map(|(position, name)| (name, ColumnKind::PartitionKey { position }));
    let clustering = statement.clustering.iter().enumerate().map(|(position, name)| {
        (name, ColumnKind::Clustering { position, order: orders.get(name).copied().unwrap_or(Order::Ascending) })
    });
    for (name, kind) in partition_key.chain(clustering) {
        let column = (columns.get_mut(&**name))
            .ok_or_else(|| invalid!("Unknown column '{name}' referenced in PRIMARY KEY for table '{table}'"))?;
        return Err(match &column.ty {
            _ if column.is_primary_key() => {
                invalid!("Duplicate column '{name}' in PRIMARY KEY clause for table '{table}'")
            }
            CqlType::User { definition, frozen: false } => invalid!(
                "Invalid non-frozen user-defined type {} for PRIMARY KEY column '{name}'",
                Quoted(&format!("{keyspace}.{}", definition.name))
            ),
            ty if ty.is_multi_cell() => {
                invalid!("Invalid non-frozen collection type {ty} for PRIMARY KEY column '{name}'")
            }
            CqlType::Counter => invalid!("counter type is not supported for PRIMARY KEY column '{name}'"),
            ty if ty.references_duration() => {
                invalid!("duration type is not supported for PRIMARY KEY column '{name}'")
            }
            _ if column.is_static() => invalid!("Static column '{name}' cannot be part of the PRIMARY KEY"),
            _ => {
                column.kind = kind;
                continue;
            }
        });
    }
    Ok(())
}

/// CLUSTERING ORDER must name the first few clustering columns, in order.
fn check_clustering_order(statement: &CreateTable) -> CqlResult<()> {
    let ordered = statement.clustering_order.iter().map(|(name, _)| name);
    let clustering: HashSet<_> = statement.clustering.iter().collect();
    let strangers: Vec<_> = ordered.clone().filter(|name| !clustering.contains(name)).collect();
    if !strangers.is_empty() {
        return Err(invalid!(
            "Only clustering key columns can be defined in CLUSTERING ORDER directive: [{}] are not clustering columns",
            Joined(&strangers)
        ));
    }
    match ordered.clone().zip(&statement.clustering).find(|(named, due)| named != due) {
        None => Ok(()),
        Some((named, due)) if ordered.clone().any(|name| name == due) => Err(invalid!(
            "The order of columns in the CLUSTERING ORDER directive must match that of the clustering columns \
             ({due} must appear before {named})"
        )),
        Some((_, due)) => Err(invalid!("Missing CLUSTERING ORDER for column {due}")),
    }
}

fn check_compact(table: &Table) -> CqlResult<()> {
    if table.columns.iter().any(|column| column.ty.is_multi_cell()) {
        return Err(invalid!("Non-frozen collections and UDTs are not supported with COMPACT STORAGE"));
    }
    if !table.static_columns().is_empty() {
        return Err(invalid!("Static columns are not supported in COMPACT STORAGE tables"));
    }
    match (table.clustering(), table.regular_columns()) {
        ([], []) => Err(invalid!("No definition found that is not part of the PRIMARY KEY")),
        ([_, ..], columns @ [_, _, ..]) => Err(invalid!(
            "COMPACT STORAGE with composite PRIMARY KEY allows no more than one column not part of the PRIMARY KEY \
             (got: {})",
            Joined(columns.iter().map(|column| &column.name))
        )),
        _ => Ok(()),
    }
}

fn check_counters(table: &Table, options: &TableOptions) -> CqlResult<()> {
    if table.counter && table.columns.iter().any(|column| !column.is_primary_key() && column.ty != CqlType::Counter) {
        return Err(invalid!("Cannot mix counter and non counter columns in the same table"));
    }
    options::check_counter_ttl(table, options)
}

/// Checks the name of a new table or view, and gives it the id that its `properties` choose.
pub fn check_identity(table: &mut Table, properties: &Properties, context: &Context) -> CqlResult<()> {
    let chosen = options::table_id(properties)?;
    check_name(table)?;
    if let Some(holder) = chosen.and_then(|uuid| context.catalog.user.tables().find(|other| other.uuid == uuid)) {
        return Err(already_exists(&holder.keyspace, &holder.name));
    }
    table.uuid = chosen.unwrap_or(table.uuid);
    Ok(())
}

fn check_name(Table { keyspace, name, .. }: &Table) -> CqlResult<()> {
    let complaint = match name.len() {
        _ if !is_word(name) => {
            format!("must not be empty or not contain non-alphanumeric-underscore characters (got \"{name}\")")
        }
        ..=MAX_TABLE_NAME_LEN => return Ok(()),
        len => {
            format!("must not be more than {MAX_TABLE_NAME_LEN} characters long (got {len} characters for \"{name}\")")
        }
    };
    Err(config!("{keyspace}.{name}: Table name {complaint}"))
}
