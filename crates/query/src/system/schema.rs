//! The rows of `system_schema` and `system_virtual_schema`, each of which lists only its own kind of keyspace.

use cql::masking::Masker;
use cql::value::Text;
use model::schema::{
    ByName, Column, ColumnKind, DroppedColumn, IndexKind, Keyspace, OptionMap, Order, Table, TableKind,
};
use model::types::UserType;
use model::types::composite::{build_list, build_map, build_set};
use model::{CqlResult, CqlType};

use super::row::Rows;

/// Adds the rows about `keyspace`: about all of its tables or types, or only those with these `names`.
pub fn put_rows(rows: &mut Rows, keyspace: &Keyspace, names: Option<&[String]>) -> CqlResult<()> {
    let is_virtual = rows.table.kind == TableKind::Virtual;
    if keyspace.is_virtual() != is_virtual {
        return Ok(());
    }
    let put_table: &dyn Fn(&mut Rows, &Table) -> CqlResult<()> = match &*rows.table.name {
        "keyspaces" if is_virtual => return rows.put(&[&keyspace.name], []),
        "keyspaces" => return put_keyspace(rows, keyspace),
        "types" => return chosen(&keyspace.types, names).into_iter().try_for_each(|ty| put_type(rows, ty)),
        "tables" if is_virtual => {
            &|rows, table| rows.put(&[&table.keyspace, &table.name], [("comment", table.options.comment.as_bytes())])
        }
        "tables" => &put_table,
        "views" => &|rows, table| put_view(rows, keyspace, table),
        "indexes" => &put_indexes,
        "columns" => &put_columns,
        "column_masks" => &put_masks,
        "dropped_columns" => &put_dropped_columns,
        // The others list things that Helenus does not have.
        _ => return Ok(()),
    };
    chosen(&keyspace.tables, names).into_iter().try_for_each(|table| put_table(rows, table))
}

fn chosen<'a, T>(all: &'a ByName<T>, names: Option<&[String]>) -> Vec<&'a T> {
    match names {
        Some(names) => names.iter().filter_map(|name| all.get(name)).map(|item| &**item).collect(),
        None => all.values().map(|item| &**item).collect(),
    }
}

fn put_keyspace(rows: &mut Rows, keyspace: &Keyspace) -> CqlResult<()> {
    let cells: [(_, &[u8]); _] = [
        ("durable_writes", &[keyspace.durable_writes.into()]),
        ("replication", &map(&keyspace.replication.to_options())),
    ];
    rows.put(&[&keyspace.name], cells)
}

fn put_type(rows: &mut Rows, UserType { keyspace, name, fields }: &UserType) -> CqlResult<()> {
    let names = build_list(fields.iter().map(|(name, _)| name));
    let types = build_list(fields.iter().map(|(_, ty)| ty.to_string()));
    rows.put(&[keyspace, name], [("field_names", &names[..]), ("field_types", &types)])
}

fn put_table(rows: &mut Rows, table: &Table) -> CqlResult<()> {
    if table.view.is_some() {
        return Ok(());
    }
    let flags = [
        ("compound", !table.compact || table.clustering_len > 1),
        ("counter", table.counter),
        ("dense", table.compact && table.clustering_len > 0),
    ];
    let flags = build_set(&CqlType::Text, flags.into_iter().filter_map(|(flag, is_set)| is_set.then_some(flag)));
    put_options(rows, table, &[("flags", &flags)])
}

fn put_view(rows: &mut Rows, keyspace: &Keyspace, table: &Table) -> CqlResult<()> {
    let Some((view, base)) = table.view.as_ref().and_then(|view| Some((view, keyspace.table(&view.base)?))) else {
        return Ok(());
    };
    let cells: [(_, &[u8]); _] = [
        ("base_table_id", base.uuid.as_bytes()),
        ("base_table_name", base.name.as_bytes()),
        ("include_all_columns", &[view.includes_all_columns.into()]),
        ("where_clause", view.where_clause.as_bytes()),
    ];
    put_options(rows, table, &cells)
}

/// Adds the row of a table or view, which has its `own` cells besides.
fn put_options(rows: &mut Rows, table: &Table, own: &[(&str, &[u8])]) -> CqlResult<()> {
    let options = &table.options;
    let cells: [(_, &[u8]); _] = [
        ("additional_write_policy", options.additional_write_policy.as_bytes()),
        ("bloom_filter_fp_chance", &options.bloom_filter_fp_chance.to_be_bytes()),
        ("caching", &map(&options.caching)),
        ("comment", options.comment.as_bytes()),
        ("compaction", &map(&options.compaction.options)),
        ("compression", &map(&options.compression.options)),
        ("crc_check_chance", &options.crc_check_chance.to_be_bytes()),
        ("dclocal_read_repair_chance", &0.0_f64.to_be_bytes()),
        ("default_time_to_live", &options.default_time_to_live.to_be_bytes()),
        ("extensions", &map(&OptionMap::new())),
        ("gc_grace_seconds", &options.gc_grace_seconds.to_be_bytes()),
        ("id", table.uuid.as_bytes()),
        ("max_index_interval", &options.max_index_interval.to_be_bytes()),
        ("memtable_flush_period_in_ms", &options.memtable_flush_period_in_ms.to_be_bytes()),
        ("min_index_interval", &options.min_index_interval.to_be_bytes()),
        ("read_repair", options.read_repair.as_bytes()),
        ("read_repair_chance", &0.0_f64.to_be_bytes()),
        ("speculative_retry", options.speculative_retry.as_bytes()),
    ];
    // These are null while they have their defaults.
    let chosen = [
        (!options.allow_auto_snapshot).then_some(("allow_auto_snapshot", &[0][..])),
        (!options.incremental_backups).then_some(("incremental_backups", &[0][..])),
        (options.memtable != "default").then_some(("memtable", options.memtable.as_bytes())),
    ];
    rows.put(
        &[&table.keyspace, &table.name],
        cells.into_iter().chain(chosen.into_iter().flatten()).chain(own.iter().copied()),
    )
}

fn put_indexes(rows: &mut Rows, table: &Table) -> CqlResult<()> {
    table.indexes.iter().try_for_each(|index| {
        let mut options = index.options.clone();
        options.insert("target".into(), index.target_cql(table));
        let kind = if index.kind == IndexKind::Legacy { "COMPOSITES" } else { "CUSTOM" };
        rows.put(&[&table.keyspace, &table.name, &index.name], [("kind", kind.as_bytes()), ("options", &map(&options))])
    })
}

fn put_columns(rows: &mut Rows, table: &Table) -> CqlResult<()> {
    let mut put = |name: &str, kind: ColumnKind, ty: &str| {
        let (order, position) = match kind {
            ColumnKind::PartitionKey { position } => ("none", position as i32),
            ColumnKind::Clustering { position, order: Order::Ascending } => ("asc", position as i32),
            ColumnKind::Clustering { position, order: Order::Descending } => ("desc", position as i32),
            ColumnKind::Static | ColumnKind::Regular => ("none", -1),
        };
        let cells = [
            ("clustering_order", order.as_bytes()),
            ("column_name_bytes", name.as_bytes()),
            ("kind", kind_name(kind)),
            ("position", &position.to_be_bytes()),
            ("type", ty.as_bytes()),
        ];
        rows.put(&[&table.keyspace, &table.name, name], cells)
    };
    for Column { name, kind, ty, .. } in table.thrift_columns().iter() {
        put(name, *kind, &ty.to_string())?;
    }
    // A compact table that is all key has a hidden value of a type that CQL cannot name.
    if table.compact && table.clustering_len > 0 && table.regular_columns().is_empty() {
        put(&table.hidden_column_name("value"), ColumnKind::Regular, "empty")?;
    }
    Ok(())
}

fn put_masks(rows: &mut Rows, table: &Table) -> CqlResult<()> {
    let mut masked = table.columns.iter().filter_map(|column| Some((column, Masker::of(table, column)?)));
    masked.try_for_each(|(column, masker)| {
        let values = masker.arguments().map(|(ty, value)| value.map(|it| Text(ty, it).to_string()).unwrap_or_default());
        let cells: [(_, &[u8]); _] = [
            ("function_argument_nulls", &build_list(masker.arguments().map(|(_, value)| [value.is_none().into()]))),
            ("function_argument_types", &build_list(masker.arguments().map(|(ty, _)| ty.to_string()))),
            ("function_argument_values", &build_list(values)),
            ("function_keyspace", b"system"),
            ("function_name", masker.function_name().as_bytes()),
        ];
        rows.put(&[&table.keyspace, &table.name, &column.name], cells)
    })
}

fn put_dropped_columns(rows: &mut Rows, table: &Table) -> CqlResult<()> {
    // Those of a view are its base's.
    table.dropped.iter().filter(|_| table.view.is_none()).try_for_each(|DroppedColumn { column, dropped_at_micros }| {
        let (millis, ty) = ((dropped_at_micros / 1000).to_be_bytes(), column.ty.to_string());
        let kind = kind_name(if table.compact { ColumnKind::Static } else { column.kind });
        let cells = [("dropped_time", &millis[..]), ("kind", kind), ("type", ty.as_bytes())];
        rows.put(&[&table.keyspace, &table.name, &column.name], cells)
    })
}

fn kind_name(kind: ColumnKind) -> &'static [u8] {
    match kind {
        ColumnKind::PartitionKey { .. } => b"partition_key",
        ColumnKind::Clustering { .. } => b"clustering",
        ColumnKind::Static => b"static",
        ColumnKind::Regular => b"regular",
    }
}

fn map(options: &OptionMap) -> Vec<u8> {
    build_map(&CqlType::Text, options)
}
