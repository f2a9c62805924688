//! The system tables' columns, which are Cassandra 5.0's.

use std::sync::Arc;

use cql::syntax::ast::{Ddl, Statement};
use md5::{Digest, Md5};
use model::schema::{Keyspace, Quoted, Replication, Schema, Table, TableId, TableKind};

/// A table's name, its comment, and what stands between the parentheses of its CREATE TABLE.
pub type Definition = (&'static str, &'static str, &'static [&'static str]);

const PEER: &str = "peer inet, data_center text, host_id uuid, preferred_ip inet, rack text, release_version text, \
    schema_version uuid, tokens set<text>";

const SYSTEM: &[Definition] = &[
    (
        "IndexInfo",
        "built column indexes",
        &["table_name text, index_name text, value blob, PRIMARY KEY (table_name, index_name)"],
    ),
    (
        "built_views",
        "built views",
        &["keyspace_name text, view_name text, status_replicated boolean, PRIMARY KEY (keyspace_name, view_name)"],
    ),
    (
        "local",
        "information about the local node",
        &["key text PRIMARY KEY, bootstrapped text, broadcast_address inet, broadcast_port int, cluster_name text, \
           cql_version text, data_center text, gossip_generation int, host_id uuid, listen_address inet, \
           listen_port int, native_protocol_version text, partitioner text, rack text, release_version text, \
           rpc_address inet, rpc_port int, schema_version uuid, tokens set<text>, truncated_at map<uuid, blob>"],
    ),
    ("peers", "information about known peers in the cluster", &[PEER, "rpc_address inet, PRIMARY KEY (peer)"]),
    (
        "peers_v2",
        "information about known peers in the cluster",
        &[
            PEER,
            "peer_port int, native_address inet, native_port int, preferred_port int, PRIMARY KEY (peer, peer_port)",
        ],
    ),
    (
        "size_estimates",
        "per-table primary range size estimates, table is deprecated in favor of table_estimates",
        &["keyspace_name text, table_name text, range_start text, range_end text, mean_partition_size bigint, \
           partitions_count bigint, PRIMARY KEY (keyspace_name, table_name, range_start, range_end)"],
    ),
    (
        "table_estimates",
        "per-table range size estimates",
        &["keyspace_name text, table_name text, range_type text, range_start text, range_end text, \
           mean_partition_size bigint, partitions_count bigint, \
           PRIMARY KEY (keyspace_name, table_name, range_type, range_start, range_end)"],
    ),
];

const OPTIONS: &str = "additional_write_policy text, allow_auto_snapshot boolean, bloom_filter_fp_chance double, \
    caching frozen<map<text, text>>, cdc boolean, comment text, compaction frozen<map<text, text>>, \
    compression frozen<map<text, text>>, crc_check_chance double, dclocal_read_repair_chance double, \
    default_time_to_live int, extensions frozen<map<text, blob>>, gc_grace_seconds int, id uuid, \
    incremental_backups boolean, max_index_interval int, memtable text, memtable_flush_period_in_ms int, \
    min_index_interval int, read_repair text, read_repair_chance double, speculative_retry text";
const PER_TABLE: &str = "keyspace_name text, table_name text, PRIMARY KEY (keyspace_name, table_name)";
const PER_COLUMN: &str =
    "keyspace_name text, table_name text, column_name text, PRIMARY KEY (keyspace_name, table_name, column_name)";
const COLUMN: &str = "clustering_order text, column_name_bytes blob, kind text, position int, type text";

const SYSTEM_SCHEMA: &[Definition] = &[
    (
        "aggregates",
        "user defined aggregate definitions",
        &[
            "keyspace_name text, aggregate_name text, argument_types frozen<list<text>>, final_func text, initcond text, \
           return_type text, state_func text, state_type text, PRIMARY KEY (keyspace_name, aggregate_name, argument_types)",
        ],
    ),
    (
        "column_masks",
        "column dynamic data masks",
        &[
            PER_COLUMN,
            "function_argument_nulls frozen<list<boolean>>, function_argument_types frozen<list<text>>, \
             function_argument_values frozen<list<text>>, function_keyspace text, function_name text",
        ],
    ),
    ("columns", "column definitions", &[PER_COLUMN, COLUMN]),
    ("dropped_columns", "dropped column registry", &[PER_COLUMN, "dropped_time timestamp, kind text, type text"]),
    (
        "functions",
        "user defined function definitions",
        &[
            "keyspace_name text, function_name text, argument_types frozen<list<text>>, argument_names frozen<list<text>>, \
           body text, called_on_null_input boolean, language text, return_type text, \
           PRIMARY KEY (keyspace_name, function_name, argument_types)",
        ],
    ),
    (
        "indexes",
        "secondary index definitions",
        &["keyspace_name text, table_name text, index_name text, kind text, options frozen<map<text, text>>, \
           PRIMARY KEY (keyspace_name, table_name, index_name)"],
    ),
    (
        "keyspaces",
        "keyspace definitions",
        &["keyspace_name text PRIMARY KEY, durable_writes boolean, replication frozen<map<text, text>>"],
    ),
    ("tables", "table definitions", &[PER_TABLE, OPTIONS, "flags frozen<set<text>>"]),
    (
        "triggers",
        "trigger definitions",
        &["keyspace_name text, table_name text, trigger_name text, options frozen<map<text, text>>, \
           PRIMARY KEY (keyspace_name, table_name, trigger_name)"],
    ),
    (
        "types",
        "user defined type definitions",
        &["keyspace_name text, type_name text, field_names frozen<list<text>>, field_types frozen<list<text>>, \
           PRIMARY KEY (keyspace_name, type_name)"],
    ),
    (
        "views",
        "view definitions",
        &[
            OPTIONS,
            "keyspace_name text, view_name text, base_table_id uuid, base_table_name text, include_all_columns boolean, \
             where_clause text, PRIMARY KEY (keyspace_name, view_name)",
        ],
    ),
];

const SYSTEM_VIRTUAL_SCHEMA: &[Definition] = &[
    ("columns", "virtual column definitions", &[PER_COLUMN, COLUMN]),
    ("keyspaces", "virtual keyspace definitions", &["keyspace_name text PRIMARY KEY"]),
    ("tables", "virtual table definitions", &[PER_TABLE, "comment text"]),
];

pub fn schema() -> Schema {
    // Ids count down from the top, out of the way of users' tables.
    let mut ids = (0..=u32::MAX).rev().map(TableId);
    let keyspaces = [
        ("system", SYSTEM, TableKind::System, 0),
        ("system_auth", super::auth::DEFINITIONS, TableKind::System, 90 * 24 * 60 * 60),
        ("system_schema", SYSTEM_SCHEMA, TableKind::System, 7 * 24 * 60 * 60),
        ("system_traces", super::traces::DEFINITIONS, TableKind::System, 0),
        ("system_views", super::views::DEFINITIONS, TableKind::Virtual, 0),
        ("system_virtual_schema", SYSTEM_VIRTUAL_SCHEMA, TableKind::Virtual, 0),
    ];
    Schema::fixed(keyspaces.map(|(name, definitions, kind, gc_grace_seconds)| {
        let mut keyspace = Keyspace::new(name.into(), Replication::Local);
        for (definition, id) in definitions.iter().zip(&mut ids) {
            let mut table = Table { id, kind, ..table(name, definition) };
            table.options.gc_grace_seconds = gc_grace_seconds;
            keyspace.put_table(Arc::new(table));
        }
        keyspace
    }))
}

fn table(keyspace: &str, (name, comment, columns): &Definition) -> Table {
    let text = format!("CREATE TABLE {} ({})", Quoted(name), columns.join(", "));
    let mut table = match cql::syntax::parse(&text).map(|parsed| parsed.statement) {
        Ok(Statement::Ddl(Ddl::CreateTable(statement))) => cql::ddl::built_in_table(&statement, keyspace).ok(),
        _ => None,
    }
    .expect("the definitions above are valid");
    let digest = Md5::new().chain_update(keyspace).chain_update(name).finalize();
    table.uuid = uuid::Builder::from_md5_bytes(digest.into()).into_uuid();
    table.options.comment = (*comment).into();
    table.options.memtable_flush_period_in_ms = 60 * 60 * 1000;
    table
}
