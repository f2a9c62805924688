//! What the status page draws.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::tally::ERRORS;
use super::{Figures, Kind, Measure};
use crate::database::Database;
use crate::nodetool::verb::Style;
use crate::nodetool::{View, activity, movement};

const MAX_TABLES: usize = 25;

/// It takes locks that a disk can hold up.
pub async fn overview(database: &Database) -> Value {
    let (coordinator, figures) = (database.coordinator(), database.monitor().figures());
    let (schema, local) = (coordinator.schema(), coordinator.local());
    let view = View::new(database, &schema, None, Style::default()).await;
    let mut netstats = movement::netstats(coordinator, false, Style::default()).await.json;
    let mut ring = Vec::new();
    for node in coordinator.nodes() {
        ring.extend(node.member.tokens.iter().map(|token| (token.0 as f64 / u128::MAX as f64, node.member.id)));
    }
    ring.sort_by(|a, b| a.0.total_cmp(&b.0));
    let latency = |kind: Kind| {
        let nanos = figures.recent(None, &[kind], Measure::Nanos);
        json!({
            "kind": kind.name(),
            "count": figures.count(None, &[kind]),
            "p50": nanos.quantile(0.5), "p99": nanos.quantile(0.99), "max": nanos.quantile(1.0),
            "buckets": Vec::from_iter(nanos.buckets),
        })
    };
    json!({
        "cluster": local.cluster_name,
        "host_id": local.host_id,
        "address": local.address,
        "version": env!("CARGO_PKG_VERSION"),
        "uptime_seconds": database.clock().seconds().saturating_sub(local.started_at),
        "trouble": coordinator.trouble(),
        "connections": database.monitor().connections(),
        "nodes": view.map(|view| view.nodes_json()).unwrap_or_default(),
        "ring": ring,
        "latencies": Kind::ALL.map(latency),
        "errors": Value::from_iter(ERRORS.into_iter().zip(figures.counts.errors)),
        "slow_queries": figures.slow_queries,
        "compaction": activity::compaction_stats(database, false, false).json,
        "repair": netstats["repair"].take(),
        "movement": netstats["movement"].take(),
        "tables": tables(database, &figures),
    })
}

/// The busiest, and then the largest.
fn tables(database: &Database, figures: &Figures) -> Value {
    let (coordinator, schema) = (database.coordinator(), database.coordinator().schema());
    let mut tables = Vec::from_iter(schema.tables().map(|table| (table, coordinator.table_stats(table.id))));
    tables
        .sort_by_cached_key(|(table, stats)| Reverse((figures.count(Some(table.uuid), &Kind::ALL), stats.disk_bytes)));
    let shown = tables.iter().take(MAX_TABLES).map(|(table, stats)| {
        let p99 = |kinds| figures.recent(Some(table.uuid), kinds, Measure::Nanos).quantile(0.99);
        json!({
            "name": table.to_string(),
            "comment": table.options.comment.chars().take(200).collect::<String>(),
            "reads": figures.count(Some(table.uuid), Kind::READS), "read_p99": p99(Kind::READS),
            "writes": figures.count(Some(table.uuid), Kind::WRITES), "write_p99": p99(Kind::WRITES),
            "sstables": stats.sstables, "disk_bytes": stats.disk_bytes, "memtable_bytes": stats.memtable_bytes,
        })
    });
    json!({"count": tables.len(), "busiest": Value::from_iter(shown)})
}
