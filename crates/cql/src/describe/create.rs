//! CREATE statements, byte for byte as Cassandra prints them.

use std::collections::HashSet;

use model::schema::{
    Column, DroppedColumn, Index, Keyspace, OptionMap, Order, Quoted, Table, TableKind, TableOptions, View,
};
use model::types::UserType;

use super::double;
use crate::masking::Masker;
use crate::syntax::ast::Joined;

pub fn keyspace(keyspace: &Keyspace) -> String {
    let name = Quoted(&keyspace.name);
    if keyspace.is_virtual() {
        return format!(
            "/*\nWarning: Keyspace {name} is a virtual keyspace and cannot be recreated with CQL.\n\
             Structure, for reference:\nVIRTUAL KEYSPACE {name};\n*/"
        );
    }
    let mut options = keyspace.replication.to_options();
    let class = options.remove("class").unwrap_or_default();
    let class = format!("'class': {}", string(class.rsplit('.').next().unwrap_or_default()));
    let replication = [class].into_iter().chain(entries(&options)).collect::<Vec<_>>().join(", ");
    format!(
        "CREATE KEYSPACE {name} WITH replication = {{{replication}}}  AND durable_writes = {};",
        keyspace.durable_writes
    )
}

pub fn user_type(UserType { keyspace, name, fields }: &UserType) -> String {
    let fields: Vec<_> = fields.iter().map(|(field, ty)| format!("{} {ty}", Quoted(field))).collect();
    format!("CREATE TYPE {}.{} (\n    {}\n);", Quoted(keyspace), Quoted(name), fields.join(",\n    "))
}

pub fn table(table: &Table, internals: bool) -> String {
    let dropped = if internals { &table.dropped[..] } else { &[] };
    let mut statement = format!(
        "TABLE {table} (\n    {}\n) WITH {};",
        definitions(table, dropped).join(",\n    "),
        properties(table, internals).join("\n    AND ")
    );
    for DroppedColumn { column, dropped_at_micros } in dropped {
        statement +=
            &format!("\nALTER TABLE {table} DROP {} USING TIMESTAMP {dropped_at_micros};", Quoted(&column.name));
        if let Some(again) = table.column(&column.name).filter(|again| again.id == column.id) {
            statement += &format!("\nALTER TABLE {table} ADD {};", definition(again) + &mask(table, again));
        }
    }
    if table.compact {
        // It is printed inside a comment, which no name or text in it may end.
        statement = statement.replace("*/", "* /");
    }
    if table.kind == TableKind::Virtual {
        format!(
            "/*\nWarning: Table {table} is a virtual table and cannot be recreated with CQL.\n\
             Structure, for reference:\nVIRTUAL {statement}\n*/"
        )
    } else if table.compact {
        format!(
            "/*\nWarning: Table {table} omitted because it has constructs not compatible with CQL \
             (was created via legacy API).\nApproximate structure, for reference:\n\
             (this should not be used to reproduce this schema)\n\nCREATE {statement}\n*/"
        )
    } else {
        format!("CREATE {statement}")
    }
}

pub fn index(table: &Table, index: &Index) -> String {
    let (name, target, mut options) = (Quoted(&index.name), index.target_cql(table), index.options.clone());
    let Some(class) = options.remove(Index::CLASS_OPTION) else {
        return format!("CREATE INDEX {name} ON {table} ({target});");
    };
    let options = if options.is_empty() { String::new() } else { format!(" WITH OPTIONS = {}", text_map(&options)) };
    format!("CREATE CUSTOM INDEX {name} ON {table} ({target}) USING {}{options};", string(&class))
}

pub fn view(table: &Table, view: &View, internals: bool) -> String {
    format!(
        "CREATE MATERIALIZED VIEW {table} AS\n    SELECT {}\n    FROM {}.{}\n    WHERE {}\n    {}\n WITH {};",
        if view.includes_all_columns {
            "*".into()
        } else {
            Joined(table.columns.iter().map(|column| Quoted(&column.name))).to_string()
        },
        Quoted(&table.keyspace),
        Quoted(&view.base),
        view.where_clause,
        primary_key(table),
        properties(table, internals).join("\n    AND ")
    )
}

/// The columns and the primary key. A column among `dropped` is defined as it was when it was dropped.
fn definitions(table: &Table, dropped: &[DroppedColumn]) -> Vec<String> {
    let dropped_ids: HashSet<_> = dropped.iter().map(|dropped| dropped.column.id).collect();
    let mut columns: Vec<_> = table.columns.iter().filter(|column| !dropped_ids.contains(&column.id)).collect();
    // Unlike in `SELECT *`, the columns of one cell come before those of many.
    columns[table.primary_key().len()..].sort_by_key(|column| (!column.is_static(), column.ty.is_multi_cell()));
    let present = columns.into_iter().map(|column| definition(column) + &mask(table, column));
    let mut lines: Vec<_> = present.chain(dropped.iter().map(|dropped| definition(&dropped.column))).collect();
    match table.primary_key() {
        [_] if !table.compact => lines[0] += " PRIMARY KEY",
        _ => lines.push(primary_key(table)),
    }
    lines
}

pub fn primary_key(table: &Table) -> String {
    let [partition, clustering] =
        [table.partition_key(), table.clustering()].map(|columns| Vec::from_iter(columns.iter().map(|it| &*it.name)));
    key_of(&partition, &clustering)
}

/// The PRIMARY KEY clause for columns of these names.
pub fn key_of(partition: &[&str], clustering: &[&str]) -> String {
    let partition = match partition {
        [only] => Quoted(only).to_string(),
        all => format!("({})", Joined(all.iter().map(|name| Quoted(name)))),
    };
    let clustering = String::from_iter(clustering.iter().map(|name| format!(", {}", Quoted(name))));
    format!("PRIMARY KEY ({partition}{clustering})")
}

pub fn clustering_order(columns: &[(&Column, Order)]) -> String {
    let orders = columns.iter().map(|(column, order)| {
        format!("{} {}", Quoted(&column.name), if *order == Order::Ascending { "ASC" } else { "DESC" })
    });
    format!("CLUSTERING ORDER BY ({})", Joined(orders))
}

fn definition(column: &Column) -> String {
    format!("{} {}{}", Quoted(&column.name), column.ty, if column.is_static() { " static" } else { "" })
}

pub fn mask(table: &Table, column: &Column) -> String {
    Masker::of(table, column).map(|masker| format!(" MASKED WITH {masker}")).unwrap_or_default()
}

fn properties(table: &Table, internals: bool) -> Vec<String> {
    let mut properties = Vec::new();
    if table.compact {
        properties.push("COMPACT STORAGE".into());
    }
    if internals {
        properties.push(format!("ID = {}", table.uuid));
    }
    let stored = table.thrift_columns();
    let clustering = stored.iter().filter(|column| column.is_primary_key()).skip(table.partition_key_len);
    let orders = Vec::from_iter(clustering.map(|column| (column, column.order())));
    if !orders.is_empty() {
        properties.push(clustering_order(&orders));
    }
    let printed = |name: &str| match table.kind {
        TableKind::Virtual => name == "comment",
        _ => table.view.is_none() || name != "default_time_to_live",
    };
    let options = options(&table.options).into_iter().filter(|(name, _)| printed(name));
    properties.extend(options.map(|(name, value)| format!("{name} = {value}")));
    properties
}

fn options(options: &TableOptions) -> [(&'static str, String); 19] {
    [
        ("additional_write_policy", string(&options.additional_write_policy)),
        ("allow_auto_snapshot", options.allow_auto_snapshot.to_string()),
        ("bloom_filter_fp_chance", double(options.bloom_filter_fp_chance)),
        ("caching", text_map(&options.caching)),
        ("cdc", "false".into()),
        ("comment", string(&options.comment)),
        ("compaction", text_map(&options.compaction.options)),
        ("compression", text_map(&options.compression.options)),
        ("memtable", string(&options.memtable)),
        ("crc_check_chance", double(options.crc_check_chance)),
        ("default_time_to_live", options.default_time_to_live.to_string()),
        ("extensions", "{}".into()),
        ("gc_grace_seconds", options.gc_grace_seconds.to_string()),
        ("incremental_backups", options.incremental_backups.to_string()),
        ("max_index_interval", options.max_index_interval.to_string()),
        ("memtable_flush_period_in_ms", options.memtable_flush_period_in_ms.to_string()),
        ("min_index_interval", options.min_index_interval.to_string()),
        ("read_repair", string(&options.read_repair)),
        ("speculative_retry", string(&options.speculative_retry)),
    ]
}

pub(crate) fn text_map(map: &OptionMap) -> String {
    format!("{{{}}}", Joined(entries(map)))
}

fn entries(map: &OptionMap) -> impl Iterator<Item = String> + Clone {
    map.iter().map(|(name, value)| format!("{}: {}", string(name), string(value)))
}

fn string(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
