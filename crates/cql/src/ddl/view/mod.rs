//! CREATE and ALTER MATERIALIZED VIEW, and how views follow a change of their base.

mod filter;
mod where_clause;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use model::schema::{Column, ColumnKind, Keyspace, Quoted, SchemaCommand, Table, View};
use model::{CqlResult, invalid};

use super::{Context, Planned, already_exists, create_table, mask, options, unless};
use crate::syntax::ast::{CreateTable, CreateView, Joined, Properties, Selected, in_hash_order};

pub fn create(statement: &CreateView, keyspace: &Keyspace, context: &Context, warnings: &mut Vec<String>) -> Planned {
    let CreateView { table: definition, base, selection, relations } = statement;
    let name = &*definition.name.name;
    let base = (keyspace.table(&base.name).filter(|base| base.view.is_none()))
        .ok_or_else(|| invalid!("Base table '{}' doesn't exist", base.name))?;
    match keyspace.table(name).map(|other| &other.view) {
        Some(Some(_)) => return unless(definition.if_not_exists, already_exists(&keyspace.name, name)),
        Some(None) => {
            return Err(invalid!(
                "Cannot create materialized view '{name}' - a table with the same name already exists"
            ));
        }
        None => check_base(base, name)?,
    }
    let mut columns = selected(selection, base, name)?;
    mark_primary_key(definition, &mut columns)?;
    let uuid = context.table_uuid;
    let columns = columns.into_values().collect();
    let mut table =
        Table::numbered(context.catalog.user.next_table_id(), uuid, keyspace.name.clone(), name.into(), columns);
    check_primary_key(&table, base)?;
    table.view = Some(View {
        base: base.name.clone(),
        includes_all_columns: selection.is_empty(),
        filter: filter::plan(relations, &table, base, context)?,
        where_clause: where_clause::print(relations.clone()),
        descending: (base
            .clustering()
            .iter()
            .filter(|it| it.order() == model::schema::Order::Descending)
            .map(|it| it.id))
        .filter(|&id| table.partition_key().iter().any(|key| key.id == id))
        .collect(),
        is_built: false,
    });
    // A cell that is too old for a column that was dropped and added again is hidden in both.
    table.dropped.clone_from(&base.dropped);
    mask::inherit(&mut table, base);

    table.options = options::for_new_table(&definition.properties, warnings)?;
    if table.options.default_time_to_live > 0 {
        return Err(invalid!("Cannot set default_time_to_live for a materialized view. {EXPIRY}."));
    }
    create_table::check_identity(&mut table, &definition.properties, context)?;
    warnings.push("Materialized views are experimental and are not recommended for production use.".into());
    Ok(Some(SchemaCommand::put_table(table)))
}

const EXPIRY: &str =
    "Data in a materialized view always expire at the same time than the corresponding data in the parent table";

/// Why `gc_grace_seconds` may not be zero in Cassandra.
pub const GRACE: &str = "since this value is used to TTL undelivered updates. \
    Setting gc_grace_seconds too low might cause undelivered updates to expire before being replayed.";

pub fn alter(old: &Table, properties: &Properties, warnings: &mut Vec<String>) -> Planned {
    let mut table = old.clone();
    options::alter(properties, &mut table.options, warnings)?;
    if table.options.gc_grace_seconds == 0 {
        return Err(invalid!("Cannot alter gc_grace_seconds of a materialized view to 0, {GRACE}"));
    }
    if table.options.default_time_to_live > 0 {
        return Err(invalid!(
            "Forbidden default_time_to_live detected for a materialized view. {EXPIRY}. \
             default_time_to_live must be set to zero, see CASSANDRA-12868 for more information"
        ));
    }
    Ok((table != *old).then(|| SchemaCommand::put_table(table)))
}

/// The views that change when columns are added to their base, or renamed or masked in it.
pub fn following(base: &Table, keyspace: &Keyspace) -> CqlResult<Vec<Arc<Table>>> {
    let names: HashMap<_, _> = base.columns.iter().map(|column| (column.id, &column.name)).collect();
    let mut changed = Vec::new();
    for old in keyspace.views_of(&base.name) {
        let (mut table, mut renames) = (Table::clone(old), HashMap::new());
        for column in &mut table.columns {
            if let Some(&name) = names.get(&column.id).filter(|&&name| *name != column.name) {
                renames.insert(std::mem::replace(&mut column.name, name.clone()), name.as_str());
            }
        }
        let Some(view) = &mut table.view else { continue };
        if !renames.is_empty() {
            view.where_clause = where_clause::renamed(&view.where_clause, &renames)?;
        }
        if view.includes_all_columns {
            table.columns.extend(base.regular_columns().iter().filter(|new| old.column(&new.name).is_none()).cloned());
            table.sort_columns();
        }
        mask::inherit(&mut table, base);
        if table != **old {
            changed.push(Arc::new(table));
        }
    }
    Ok(changed)
}

fn check_base(base: &Table, view: &str) -> CqlResult<()> {
    if base.counter {
        Err(invalid!("Materialized views are not supported on counter tables"))
    } else if base.options.gc_grace_seconds == 0 {
        let base = &base.name;
        Err(invalid!(
            "Cannot create materialized view '{view}' for base table '{base}' with gc_grace_seconds of 0, {GRACE}"
        ))
    } else {
        Ok(())
    }
}

/// The base's columns that the view shows, by name, still with the kinds that they have in the base.
fn selected(selection: &[Selected], base: &Table, view: &str) -> CqlResult<BTreeMap<String, Column>> {
    let named = selection.iter().map(|selected| match selected {
        Selected::Column(name) => {
            base.column(name).ok_or_else(|| invalid!("Undefined column name {} in table {base}", Quoted(name)))
        }
        Selected::Aliased(text) => Err(invalid!("Cannot use aliases when defining a materialized view (got {text})")),
        Selected::Expression(text) => {
            Err(invalid!("Can only select columns by name when defining a materialized view (got {text})"))
        }
    });
    let columns =
        if selection.is_empty() { base.columns.iter().collect() } else { named.collect::<CqlResult<Vec<_>>>()? };
    let stored = base.thrift_columns();
    let statics: HashSet<_> = stored.iter().filter(|column| column.is_static()).map(|column| column.id).collect();
    let statics = columns.iter().filter(|column| statics.contains(&column.id)).collect();
    if let Some(Column { name, .. }) = in_hash_order(statics, |column| &column.name).first() {
        return Err(invalid!("Cannot include static column '{name}' in materialized view '{view}'"));
    }
    Ok(columns.into_iter().map(|column| (column.name.clone(), column.clone())).collect())
}

/// A column keeps the order that it has in the base, unless the statement gives it one.
fn mark_primary_key(definition: &CreateTable, columns: &mut BTreeMap<String, Column>) -> CqlResult<()> {
    let CreateTable { name: view, partition_key, clustering, clustering_order, .. } = definition;
    let (view, mut seen) = (&view.name, HashSet::new());
    for (place, name) in partition_key.iter().chain(clustering).enumerate() {
        let column = (columns.get_mut(&**name)).ok_or_else(|| {
            invalid!("Unknown column '{name}' referenced in PRIMARY KEY for materialized view '{view}'")
        })?;
        if !seen.insert(name) {
            return Err(invalid!("Duplicate column '{name}' in PRIMARY KEY clause for materialized view '{view}'"));
        }
        if column.ty.is_multi_cell() {
            let kind = if column.ty.is_collection() { "collection" } else { "user-defined" };
            let class = column.ty.marshal_class();
            return Err(invalid!("Invalid non-frozen {kind} type '{class}' for PRIMARY KEY column '{name}'"));
        }
        if column.ty.references_duration() {
            return Err(invalid!("duration type is not supported for PRIMARY KEY column '{name}'"));
        }
        column.kind = match place.checked_sub(partition_key.len()) {
            None => ColumnKind::PartitionKey { position: place },
            Some(position) => {
                let order = clustering_order.get(position).map_or(column.order(), |&(_, order)| order);
                ColumnKind::Clustering { position, order }
            }
        };
    }
    if !clustering_order.is_empty() && !clustering_order.iter().map(|(name, _)| name).eq(clustering) {
        return Err(invalid!("Clustering key columns must exactly match columns in CLUSTERING ORDER BY directive"));
    }
    let others = columns.values_mut().filter(|column| !seen.contains(&std::borrow::Cow::from(&*column.name)));
    others.for_each(|column| column.kind = ColumnKind::Regular);
    Ok(())
}

/// A row of the view must come from one row of the base, and live and die by one cell at most.
fn check_primary_key(view: &Table, base: &Table) -> CqlResult<()> {
    fn keyed_only_in<'a>(columns: &'a [Column], other: &Table) -> Vec<&'a str> {
        let names = columns.iter().filter(|column| column.is_primary_key()).map(|column| column.name.as_str());
        names.filter(|name| !other.column(name).is_some_and(Column::is_primary_key)).collect()
    }
    match (&keyed_only_in(&base.thrift_columns(), view)[..], &keyed_only_in(&view.columns, base)[..]) {
        ([], [] | [_]) => Ok(()),
        ([], extra) => Err(invalid!(
            "Cannot include more than one non-primary key column in materialized view primary key (got {})",
            Joined(in_hash_order(extra.to_vec(), |name| name))
        )),
        (missing, _) => Err(invalid!(
            "Cannot create materialized view '{}' without primary key columns {} from base table '{}'",
            view.name,
            Joined(missing),
            base.name
        )),
    }
}
