//! The node's figures in Prometheus's text format.

use std::fmt::{Display, Write};
use std::sync::Arc;

use cluster::Coordinator;

use super::tally::ERRORS;
use super::{Figures, Kind};
use crate::database::Database;
use crate::system::RELEASE_VERSION;

/// The upper bounds of the latency buckets, in microseconds.
const BOUNDS: [u64; 19] = [
    5, 10, 25, 50, 100, 250, 500, 1_000, 2_500, 5_000, 10_000, 25_000, 50_000, 100_000, 250_000, 500_000, 1_000_000,
    2_500_000, 10_000_000,
];

#[derive(Default)]
struct Exposition {
    text: String,
    family: &'static str,
}

impl Exposition {
    /// Starts a metric, whose name tells its type.
    fn family(&mut self, name: &'static str, help: &str) -> &mut Self {
        let kind = match name {
            _ if name.ends_with("_total") => "counter",
            _ if name.ends_with("_duration_seconds") => "histogram",
            _ => "gauge",
        };
        self.family = name;
        let _ = writeln!(self.text, "# HELP helenus_{name} {help}\n# TYPE helenus_{name} {kind}");
        self
    }

    fn put(&mut self, labels: &[(&str, &str)], value: impl Display) {
        self.put_part("", labels, value);
    }

    fn put_part(&mut self, suffix: &str, labels: &[(&str, &str)], value: impl Display) {
        let escape = |text: &str| text.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n");
        let labels = Vec::from_iter(labels.iter().map(|(name, text)| format!("{name}=\"{}\"", escape(text))));
        let labels = if labels.is_empty() { String::new() } else { format!("{{{}}}", labels.join(",")) };
        let _ = writeln!(self.text, "helenus_{}{suffix}{labels} {value}", self.family);
    }
}

/// It takes locks that a disk can hold up.
pub async fn prometheus(database: &Database) -> String {
    let (mut out, figures) = (Exposition::default(), database.monitor().figures());
    node(&mut out, database);
    requests(&mut out, database, &figures);
    storage(&mut out, database, &figures);
    upkeep(&mut out, database.coordinator()).await;
    out.text
}

fn node(out: &mut Exposition, database: &Database) {
    let (coordinator, local) = (database.coordinator(), database.coordinator().local());
    let about = [
        ("version", env!("CARGO_PKG_VERSION")),
        ("release_version", RELEASE_VERSION),
        ("cluster", &local.cluster_name),
        ("data_center", &local.data_center),
        ("rack", &local.rack),
        ("host_id", &local.host_id.to_string()),
    ];
    out.family("info", "Which node this is.").put(&about, 1);
    out.family("start_time_seconds", "When the node started.").put(&[], local.started_at);
    out.family("healthy", "Whether the health check passes.").put(&[], u8::from(coordinator.trouble().is_none()));
    out.family("epoch", "The number of the latest change of schema or members.").put(&[], coordinator.epoch());
    out.family("node_up", "Whether each member is up, as this node sees it.");
    for node in coordinator.nodes() {
        let (address, member) = (node.member.storage_address.to_string(), &node.member);
        let labels = [("node", &*address), ("data_center", &member.data_center), ("rack", &member.rack)];
        out.put(&labels, u8::from(node.is_up));
    }

    let (memory, cached) = (&database.env().memory, coordinator.storage_activity().cache_bytes as usize);
    let pools = [
        ("memtables", memory.memtables.used(), &memory.memtables),
        ("index_pages", memory.pages.used(), &memory.pages),
        ("cache", cached, &memory.cache),
        ("requests", memory.requests.used(), &memory.requests),
    ];
    out.family("memory_used_bytes", "The memory in use, by share of the budget.");
    pools.iter().for_each(|&(name, used, _)| out.put(&[("pool", name)], used));
    out.family("memory_limit_bytes", "The size of each share.");
    pools.iter().for_each(|&(name, _, pool)| out.put(&[("pool", name)], pool.limit()));
}

fn requests(out: &mut Exposition, database: &Database, figures: &Figures) {
    let monitor = database.monitor();
    out.family("connections", "Open connections of clients.").put(&[], monitor.connections());
    out.family("requests_total", "Statements and batches that this node has coordinated.");
    Kind::ALL.iter().for_each(|&kind| out.put(&[("kind", kind.name())], figures.count(None, &[kind])));
    out.family("request_errors_total", "Those that were answered with an error.");
    ERRORS.iter().zip(figures.counts.errors).for_each(|(name, count)| out.put(&[("error", name)], count));
    out.family("slow_queries_total", "Reads that passed the slow-query threshold.").put(&[], figures.slow_queries);

    out.family("request_duration_seconds", "Latency at the coordinator, from a weighted sample.");
    for (kind, nanos) in Kind::ALL.iter().zip(&figures.nanos) {
        let kind = ("kind", kind.name());
        for micros in BOUNDS {
            let count: u64 = nanos.buckets.range(..=1_000 * micros).map(|(_, count)| count).sum();
            out.put_part("_bucket", &[kind, ("le", &(micros as f64 / 1e6).to_string())], count);
        }
        out.put_part("_bucket", &[kind, ("le", "+Inf")], nanos.count);
        out.put_part("_sum", &[kind], nanos.sum / 1e9);
        out.put_part("_count", &[kind], nanos.count);
    }

    let lanes = || ["blocking", "long"].into_iter().zip(&monitor.threads);
    out.family("threads_running", "Statements that are on a thread of their own.");
    lanes().for_each(|(name, threads)| out.put(&[("pool", name)], threads.running.present()));
    out.family("threads_waiting", "Statements that wait for one.");
    lanes().for_each(|(name, threads)| out.put(&[("pool", name)], threads.waiting.present()));
}

/// A table has no series until it has data or requests.
fn storage(out: &mut Exposition, database: &Database, figures: &Figures) {
    let coordinator = database.coordinator();
    let (schema, activity) = (coordinator.schema(), coordinator.storage_activity());
    let tables =
        schema.tables().map(|it| ([("keyspace", &*it.keyspace), ("table", &it.name)], coordinator.table_stats(it.id)));
    let tables = Vec::from_iter(tables.filter(|(_, stats)| stats.disk_bytes + stats.memtable_bytes > 0));

    out.family("flushes_total", "Memtables written to SSTables.").put(&[], activity.flushes);
    out.family("flushes_pending", "Memtables that wait for that.").put(&[], activity.pending_flushes);
    out.family("compactions_total", "Finished compactions.").put(&[], activity.compactions);
    out.family("compacted_bytes_total", "The size of their inputs.").put(&[], activity.compacted_bytes);
    let pending = tables.iter().filter(|(_, stats)| stats.awaits_compaction).count();
    out.family("compactions_pending", "Tables that wait for a compaction.").put(&[], pending);
    let left = activity.compaction.map_or(0, |it| (it.bytes as f64 * (1.0 - it.progress)) as u64);
    out.family("compaction_remaining_bytes", "What the running compaction has yet to read.").put(&[], left);

    out.family("table_sstables", "A table's SSTables.");
    tables.iter().for_each(|(labels, stats)| out.put(labels, stats.sstables));
    out.family("table_disk_bytes", "Their size.");
    tables.iter().for_each(|(labels, stats)| out.put(labels, stats.disk_bytes));
    out.family("table_memtable_bytes", "The size of a table's memtables.");
    tables.iter().for_each(|(labels, stats)| out.put(labels, stats.memtable_bytes));
    out.family("table_statements_total", "Statements on a table that this node has coordinated.");
    for table in schema.tables() {
        let counts = Kind::ALL.iter().zip(figures.counts.tables.get(&table.uuid).into_iter().flatten());
        for (kind, count) in counts.filter(|&(_, &count)| count > 0) {
            out.put(&[("keyspace", &table.keyspace), ("table", &table.name), ("kind", kind.name())], count);
        }
    }
}

/// These are about the whole cluster, so all nodes give much the same.
async fn upkeep(out: &mut Exposition, coordinator: &Arc<Coordinator>) {
    let movement = coordinator.movement().await;
    out.family("movement_active", "Whether a node joins or leaves, or replication changes.")
        .put(&[], u8::from(movement.is_some()));
    let workers = movement.iter().flat_map(|movement| &movement.workers);
    let copied: cluster::Tally = workers.filter_map(|(_, progress)| Some(progress.as_ref()?.tally.clone())).sum();
    out.family("movement_ranges", "The ranges of tables that its present step copies.").put(&[], copied.parts);
    out.family("movement_ranges_done", "Those that it has.").put(&[], copied.parts_done);

    let Some(repair) = coordinator.repair_status().await else { return };
    out.family("repair_rounds_total", "Finished rounds of repair.").put(&[], repair.rounds);
    out.family("repair_held_back", "Whether something keeps rounds from ending.")
        .put(&[], u8::from(!repair.held_back.is_empty()));
    if let Some(second) = repair.repaired_before {
        out.family("repaired_before_time_seconds", "Deletions before this have been repaired.").put(&[], second);
    }
    let round = repair.under_way.unwrap_or_default();
    out.family("repair_ranges", "The ranges of tables in the round under way.").put(&[], round.parts);
    out.family("repair_ranges_done", "Those that it has compared.").put(&[], round.parts_done);
    out.family("repair_mended_rows", "The rows that it has given to replicas.").put(&[], round.mended);
}
