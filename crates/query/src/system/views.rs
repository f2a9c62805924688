//! The tables of `system_views`, which are about this node alone. A column that nothing measures is null.

use std::sync::atomic::Ordering::Relaxed;

use model::auth::Auth;
use model::schema::Table;
use model::types::composite::build_map;
use model::types::number::address;
use model::{CqlResult, CqlType};

use super::definitions::Definition;
use super::row::Rows;
use crate::database::Database;
use crate::monitor::{About, Client, Figures, Kind, Measure};
use crate::nodetool::activity;

const PER_TABLE: &str = "keyspace_name text, table_name text, PRIMARY KEY ((keyspace_name, table_name))";
const LATENCY: &[&str] =
    &[PER_TABLE, "count bigint, max_ms double, p50th_ms double, p99th_ms double, per_second double"];
const PER_READ: &[&str] = &[PER_TABLE, "count bigint, max double, p50th double, p99th double"];
const SIZE: &[&str] = &[PER_TABLE, "mebibytes bigint"];

pub const DEFINITIONS: &[Definition] = &[
    (
        "caches",
        "system caches",
        &["name text PRIMARY KEY, capacity_bytes bigint, entry_count int, hit_count bigint, hit_ratio double, \
           recent_hit_rate_per_second bigint, recent_request_rate_per_second bigint, request_count bigint, size_bytes bigint"],
    ),
    (
        "clients",
        "currently connected clients",
        &["address inet, port int, client_options frozen<map<text, text>>, connection_stage text, driver_name text, \
           driver_version text, hostname text, keyspace_name text, protocol_version int, request_count bigint, \
           ssl_cipher_suite text, ssl_enabled boolean, ssl_protocol text, username text, PRIMARY KEY (address, port)"],
    ),
    ("coordinator_read_latency", "", LATENCY),
    ("coordinator_scan_latency", "", LATENCY),
    ("coordinator_write_latency", "", LATENCY),
    ("disk_usage", "", SIZE),
    ("max_sstable_size", "", SIZE),
    ("rows_per_read", "", PER_READ),
    ("settings", "current settings", &["name text PRIMARY KEY, value text"]),
    (
        "snapshots",
        "available snapshots",
        &["name text, keyspace_name text, table_name text, created_at timestamp, ephemeral boolean, \
           expires_at timestamp, size_on_disk bigint, true_size bigint, PRIMARY KEY (name, keyspace_name, table_name)"],
    ),
    (
        "sstable_tasks",
        "current sstable tasks",
        &[
            "keyspace_name text, table_name text, task_id timeuuid, completion_ratio double, kind text, progress bigint, \
           sstables int, target_directory text, total bigint, total_compressed bigint, unit text, \
           PRIMARY KEY (keyspace_name, table_name, task_id)",
        ],
    ),
    (
        "thread_pools",
        "",
        &["name text PRIMARY KEY, active_tasks int, active_tasks_limit int, blocked_tasks bigint, \
           blocked_tasks_all_time bigint, completed_tasks bigint, pending_tasks int"],
    ),
    ("tombstones_per_read", "", PER_READ),
];

type Cell = (&'static str, Vec<u8>);

fn bigint(name: &'static str, value: u64) -> Cell {
    (name, value.to_be_bytes().into())
}

fn int(name: &'static str, value: u64) -> Cell {
    (name, i32::try_from(value).unwrap_or(i32::MAX).to_be_bytes().into())
}

fn double(name: &'static str, value: f64) -> Cell {
    (name, value.to_be_bytes().into())
}

fn put(rows: &mut Rows, key: &[impl AsRef<[u8]>], cells: &[Cell]) -> CqlResult<()> {
    rows.put(key, cells.iter().map(|(name, value)| (*name, &value[..])))
}

/// Blocks.
pub fn put_rows(rows: &mut Rows, database: &Database) -> CqlResult<()> {
    let coordinator = database.coordinator();
    match &*rows.table.name {
        "caches" => {
            let (blocks, limit) = (coordinator.storage_activity(), database.env().memory.cache.limit() as u64);
            let caches = [
                ("chunks", (limit, blocks.cache_bytes, blocks.cache_entries)),
                ("prepared_statements", database.prepared().size()),
            ];
            caches.into_iter().try_for_each(|(name, (capacity, bytes, entries))| {
                put(
                    rows,
                    &[name],
                    &[
                        bigint("capacity_bytes", capacity),
                        int("entry_count", entries as u64),
                        bigint("size_bytes", bytes),
                    ],
                )
            })
        }
        "clients" => {
            database.monitor().clients().iter().try_for_each(|client| put_client(rows, client, database.auth()))
        }
        "settings" => {
            settings(database).into_iter().try_for_each(|(name, value)| put(rows, &[name], &[("value", value.into())]))
        }
        "snapshots" => coordinator.saved_tables()?.iter().try_for_each(|saved| {
            let cells = [
                bigint("created_at", saved.taken_at_micros.unsigned_abs() / 1_000),
                ("ephemeral", vec![0]),
                bigint("size_on_disk", saved.bytes),
                bigint("true_size", saved.own_bytes),
            ];
            put(rows, &[&saved.tag, &saved.table.keyspace, &saved.table.name], &cells)
        }),
        "sstable_tasks" => activity::compaction(database).into_iter().try_for_each(|(task, table, id)| {
            let cells = [
                double("completion_ratio", task.progress),
                ("kind", "compaction".into()),
                bigint("progress", (task.bytes as f64 * task.progress) as u64),
                int("sstables", task.sstables as u64),
                bigint("total", task.bytes),
                bigint("total_compressed", task.bytes),
                ("unit", "bytes".into()),
            ];
            put(rows, &[table.keyspace.as_bytes(), table.name.as_bytes(), id.as_bytes()], &cells)
        }),
        "thread_pools" => activity::pools(database).into_iter().try_for_each(|pool| {
            let mut cells = vec![
                bigint("blocked_tasks", 0),
                bigint("blocked_tasks_all_time", 0),
                bigint("completed_tasks", pool.completed),
            ];
            cells.extend(pool.tasks.into_iter().flat_map(|it| [int("active_tasks", it.0), int("pending_tasks", it.1)]));
            put(rows, &[pool.name], &cells)
        }),
        view => {
            let figures = database.monitor().figures();
            let cells = |table| of_table(view, database, &figures, table);
            let schema = coordinator.schema();
            schema.tables().try_for_each(|table| put(rows, &[&table.keyspace, &table.name], &cells(table)))
        }
    }
}

fn put_client(rows: &mut Rows, client: &Client, auth: Auth) -> CqlResult<()> {
    let About { protocol_version, options, role, keyspace } = client.about.lock().clone();
    let role = role.or((auth == Auth::Open).then(|| "anonymous".into()));
    let stage = protocol_version.map_or("established", |_| if role.is_some() { "ready" } else { "authenticating" });
    let option = |wanted| options.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.clone());
    let texts = [
        ("connection_stage", Some(stage.into())),
        ("driver_name", option("DRIVER_NAME")),
        ("driver_version", option("DRIVER_VERSION")),
        ("keyspace_name", keyspace),
        ("username", role),
    ];
    let mut cells = Vec::from_iter(texts.into_iter().filter_map(|(name, text)| Some((name, text?.into_bytes()))));
    cells.push(("client_options", build_map(&CqlType::Text, options)));
    cells.push(bigint("request_count", client.requests.load(Relaxed)));
    cells.extend(protocol_version.map(|version| int("protocol_version", version.into())));
    put(rows, &[address(client.address.ip()), i32::from(client.address.port()).to_be_bytes().into()], &cells)
}

/// Where there are no samples the figures are zero, as in Cassandra.
fn of_table(view: &str, database: &Database, figures: &Figures, table: &Table) -> Vec<Cell> {
    let size = |bytes: u64| vec![bigint("mebibytes", bytes.div_ceil(1 << 20))];
    let (kinds, measure) = match view {
        "disk_usage" => return size(database.coordinator().table_stats(table.id).disk_bytes),
        "max_sstable_size" => return size(database.coordinator().table_stats(table.id).largest_sstable_bytes),
        "coordinator_read_latency" => (&[Kind::Read][..], Measure::Nanos),
        "coordinator_scan_latency" => (&[Kind::Scan][..], Measure::Nanos),
        "coordinator_write_latency" => (Kind::WRITES, Measure::Nanos),
        "rows_per_read" => (Kind::READS, Measure::Rows),
        _ => (Kind::READS, Measure::Tombstones),
    };
    let (recent, is_latency) = (figures.recent(Some(table.uuid), kinds, measure), measure == Measure::Nanos);
    let (names, unit) =
        if is_latency { (["max_ms", "p50th_ms", "p99th_ms"], 1e6) } else { (["max", "p50th", "p99th"], 1.0) };
    let mut cells = vec![bigint("count", figures.count(Some(table.uuid), kinds))];
    cells.extend(
        names
            .into_iter()
            .zip([1.0, 0.5, 0.99])
            .map(|(name, share)| double(name, recent.quantile(share).max(0.0) / unit)),
    );
    cells.extend(is_latency.then(|| double("per_second", figures.per_second(&recent))));
    cells
}

/// By their names in cassandra.yaml.
fn settings(database: &Database) -> Vec<(&'static str, String)> {
    let (local, timeouts) = (database.coordinator().local(), &database.coordinator().timeouts);
    let millis = |time: std::time::Duration| format!("{}ms", time.as_millis());
    vec![
        ("broadcast_address", local.storage_address.ip().to_string()),
        ("broadcast_rpc_address", local.address.ip().to_string()),
        ("cluster_name", local.cluster_name.clone()),
        ("counter_write_request_timeout", millis(timeouts.counter_write)),
        ("native_transport_port", local.address.port().to_string()),
        ("partitioner", local.partitioner.class_name().into()),
        ("range_request_timeout", millis(timeouts.range)),
        ("read_request_timeout", millis(timeouts.read)),
        ("slow_query_log_timeout", millis(database.monitor().slow_query())),
        ("storage_port", local.storage_address.port().to_string()),
        ("write_request_timeout", millis(timeouts.write)),
    ]
}
