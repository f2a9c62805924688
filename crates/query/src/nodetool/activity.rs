//! The reports on work in the background: `compactionstats` and `tpstats`.

use std::sync::Arc;

use cluster::Compaction;
use model::schema::Table;
use serde_json::{Value, json};
use uuid::Uuid;

use super::report::{Report, columns, size};
use crate::database::Database;
use crate::monitor::{Kind, time_uuid};

/// The compaction that is running, with its table and an id. Those of hidden tables are not shown.
pub fn compaction(database: &Database) -> Option<(Compaction, Arc<Table>, Uuid)> {
    let compaction = database.coordinator().storage_activity().compaction?;
    let table = database.coordinator().schema().tables().find(|table| table.id == compaction.table)?.clone();
    Some((compaction, table, time_uuid(compaction.started_at_micros, 0, compaction.table.0.into())))
}

fn awaiting_compaction(database: &Database) -> Vec<Arc<Table>> {
    let (coordinator, schema) = (database.coordinator(), database.coordinator().schema());
    schema.tables().filter(|table| coordinator.table_stats(table.id).awaits_compaction).cloned().collect()
}

fn cells<const N: usize>(cells: [&dyn ToString; N]) -> Vec<String> {
    cells.iter().map(|cell| cell.to_string()).collect()
}

pub fn compaction_stats(database: &Database, human_readable: bool, as_virtual_table: bool) -> Report {
    let (activity, pending) = (database.coordinator().storage_activity(), awaiting_compaction(database));
    let bytes = |bytes: u64| if human_readable { size(bytes) } else { bytes.to_string() };
    let mut rows = vec![cells([&"concurrent compactors", &1]), cells([&"pending tasks", &pending.len()])];
    rows.extend(pending.iter().map(|table| cells([&table.keyspace, &table.name, &1])));
    rows.push(cells([&"compactions completed", &activity.compactions]));
    rows.push(cells([&"compressed data compacted", &bytes(activity.compacted_bytes)]));
    rows.push(cells([&"compaction throughput (MiB/s)", &"throttling disabled (0)"]));
    let mut running = Vec::new();
    if let Some((Compaction { sstables, bytes: total, progress, .. }, table, id)) = compaction(database) {
        let (keyspace, name, done) = (&table.keyspace, &table.name, (total as f64 * progress) as u64);
        running.push(json!({
            "id": id, "keyspace": keyspace, "table": name, "sstables": sstables,
            "completed_bytes": done, "total_bytes": total,
        }));
        let (percent, done, total) = (format!("{:.2}%", progress * 100.0), bytes(done), bytes(total));
        let (heads, row) = match as_virtual_table {
            true => (
                "keyspace,table,task id,completion ratio,kind,progress,sstables,total,total compressed,unit",
                cells([keyspace, name, &id, &percent, &"Compaction", &done, &sstables, &total, &total, &"bytes"]),
            ),
            false => (
                "id,compaction type,keyspace,table,completed,total,unit,progress",
                cells([&id, &"Compaction", keyspace, name, &done, &total, &"bytes", &percent]),
            ),
        };
        rows.extend([heads.split(',').map(String::from).collect(), row]);
    }
    let json = json!({
        "running": running,
        "pending": Vec::from_iter(pending.iter().map(|table| table.to_string())),
        "completed": activity.compactions,
        "compacted_bytes": activity.compacted_bytes,
        "flushes": activity.flushes,
        "pending_flushes": activity.pending_flushes,
    });
    Report::new(columns(&rows, " "), json)
}

pub struct Pool {
    pub name: &'static str,
    /// Active and pending tasks. Requests that run on their connections' tasks are counted only as they end.
    pub tasks: Option<(u64, u64)>,
    pub completed: u64,
}

/// A pool has Cassandra's name if it does the same work.
pub fn pools(database: &Database) -> [Pool; 7] {
    let (monitor, activity) = (database.monitor(), database.coordinator().storage_activity());
    let figures = monitor.figures();
    let requests = |name, kinds| Pool { name, tasks: None, completed: figures.count(None, kinds) };
    let threads = |name, lane: usize| {
        let (waiting, running) = (&monitor.threads[lane].waiting, &monitor.threads[lane].running);
        Pool { name, tasks: Some((running.present(), waiting.present())), completed: running.gone() }
    };
    let (flushes, compactions) = (activity.pending_flushes as u64, awaiting_compaction(database).len() as u64);
    [
        requests("Native-Transport-Requests", &Kind::ALL),
        requests("ReadStage", Kind::READS),
        requests("MutationStage", Kind::WRITES),
        threads("BlockingRequests", 0),
        threads("LongRequests", 1),
        Pool {
            name: "MemtableFlushWriter",
            tasks: Some((flushes.min(1), flushes.saturating_sub(1))),
            completed: activity.flushes,
        },
        Pool {
            name: "CompactionExecutor",
            tasks: Some((activity.compaction.is_some().into(), compactions)),
            completed: activity.compactions,
        },
    ]
}

/// No pool makes its callers block.
pub fn pool_stats(database: &Database) -> Report {
    let mut rows = vec![cells([&"Pool Name", &"Active", &"Pending", &"Completed", &"Blocked", &"All time blocked"])];
    let mut objects = Vec::new();
    for Pool { name, tasks, completed } in pools(database) {
        let ((active, pending), text) =
            (tasks.unzip(), |count: Option<u64>| count.map_or("N/A".into(), |it| it.to_string()));
        rows.push(cells([&name, &text(active), &text(pending), &completed, &0, &0]));
        let object = json!({
            "ActiveTasks": active, "PendingTasks": pending, "CompletedTasks": completed,
            "CurrentlyBlockedTasks": 0, "TotalBlockedTasks": 0,
        });
        objects.push((name, object));
    }
    Report::new(columns(&rows, " "), json!({"ThreadPools": Value::from_iter(objects)}))
}
