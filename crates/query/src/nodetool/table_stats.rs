//! `tablestats`.

use std::collections::BTreeMap;
use std::sync::Arc;

use cql::Catalog;
use model::schema::Table;
use model::{CqlResult, invalid};
use serde_json::{Value, json};

use super::report::{Report, size};
use super::verb::{TableStats, Tables};
use crate::database::Database;
use crate::monitor::{Figures, Histogram, Kind, Measure, estimates};

const RULE: &str = "----------------\n";

/// How nodetool prints a figure. In its JSON, all but a count or a mean are strings.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Count,
    Mean,
    Bytes,
    /// A number in JSON.
    PartitionBytes,
    /// The same, and always with its unit in the text.
    FileBytes,
    Millis,
    Ratio,
}

/// Each figure's label, its key in JSON and for sorting, and its unit.
const LINES: [(&str, &str, Unit); 19] = [
    ("SSTable count", "sstable_count", Unit::Count),
    ("Max SSTable size", "max_sstable_size", Unit::FileBytes),
    ("Space used (live)", "space_used_live", Unit::Bytes),
    ("Space used by snapshots (total)", "space_used_by_snapshots_total", Unit::Bytes),
    ("Number of partitions (estimate)", "number_of_partitions_estimate", Unit::Count),
    ("Memtable data size", "memtable_data_size", Unit::Bytes),
    ("Local read count", "local_read_count", Unit::Count),
    ("Local read latency", "local_read_latency_ms", Unit::Millis),
    ("Local write count", "local_write_count", Unit::Count),
    ("Local write latency", "local_write_latency_ms", Unit::Millis),
    ("Local read/write ratio", "local_read_write_ratio", Unit::Ratio),
    ("Pending flushes", "pending_flushes", Unit::Count),
    ("Compacted partition minimum bytes", "compacted_partition_minimum_bytes", Unit::PartitionBytes),
    ("Compacted partition maximum bytes", "compacted_partition_maximum_bytes", Unit::PartitionBytes),
    ("Compacted partition mean bytes", "compacted_partition_mean_bytes", Unit::PartitionBytes),
    ("Average live cells per slice (last five minutes)", "average_live_cells_per_slice_last_five_minutes", Unit::Mean),
    ("Maximum live cells per slice (last five minutes)", "maximum_live_cells_per_slice_last_five_minutes", Unit::Count),
    ("Average tombstones per slice (last five minutes)", "average_tombstones_per_slice_last_five_minutes", Unit::Mean),
    ("Maximum tombstones per slice (last five minutes)", "maximum_tombstones_per_slice_last_five_minutes", Unit::Count),
];

/// In the order of [`LINES`]. One that is not known is left out.
type Values = [Option<f64>; LINES.len()];

fn measure(database: &Database, figures: &Figures, table: &Table, snapshot_bytes: u64) -> CqlResult<Values> {
    let coordinator = database.coordinator();
    let (stats, estimate) =
        (coordinator.table_stats(table.id), database.monitor().estimates.of_table(coordinator, table)?);
    let recent = |kinds, measure| figures.recent(Some(table.uuid), kinds, measure);
    let [reads, writes] = [Kind::READS, Kind::WRITES].map(|kinds| figures.count(Some(table.uuid), kinds) as f64);
    let (rows, tombstones) = (recent(Kind::READS, Measure::Rows), recent(Kind::READS, Measure::Tombstones));
    // A sample says nothing of the extremes.
    let sizes = estimate.is_exact().then(|| estimate.sample.iter().map(|it| it.bytes));
    Ok([
        Some(stats.sstables as f64),
        Some(stats.largest_sstable_bytes as f64),
        Some(stats.disk_bytes as f64),
        Some(snapshot_bytes as f64),
        Some(estimate.partitions as f64),
        Some(stats.memtable_bytes as f64),
        Some(reads),
        Some(recent(Kind::READS, Measure::Nanos).mean() / 1e6),
        Some(writes),
        Some(recent(Kind::WRITES, Measure::Nanos).mean() / 1e6),
        Some(if writes > 0.0 { reads / writes } else { 0.0 }),
        Some(stats.pending_flushes as f64),
        sizes.clone().map(|sizes| sizes.min().unwrap_or(0) as f64),
        sizes.map(|sizes| sizes.max().unwrap_or(0) as f64),
        Some(estimates::mean_bytes(&estimate.sample) as f64),
        Some(rows.mean()),
        Some(rows.quantile(1.0).max(0.0)),
        Some(tombstones.mean()),
        Some(tombstones.quantile(1.0).max(0.0)),
    ])
}

fn print(name: &str, values: &Values, indent: &str, human_readable: bool) -> (String, Value) {
    let (mut out, mut object) = (format!("{indent}Table: {name}\n"), json!({}));
    for (&(label, key, unit), value) in LINES.iter().zip(values) {
        let Some(value) = *value else { continue };
        let text = match unit {
            Unit::Bytes | Unit::PartitionBytes if human_readable => size(value as u64),
            Unit::FileBytes => size(value as u64).replace(" bytes", "B").replace(' ', ""),
            Unit::Count | Unit::Bytes | Unit::PartitionBytes => format!("{value:.0}"),
            Unit::Mean => format!("{value:?}"),
            Unit::Millis => format!("{value:.3}"),
            Unit::Ratio => format!("{value:.5}"),
        };
        out += &format!("{indent}{label}: {text}{}\n", if unit == Unit::Millis { " ms" } else { "" });
        object[key] = match unit {
            Unit::Count | Unit::PartitionBytes | Unit::FileBytes => json!(value as u64),
            Unit::Mean => json!(value),
            _ => json!(text),
        };
    }
    (out + "\n", object)
}

/// The place in [`LINES`] of what to sort by, or `None` for a name.
fn sort_line(key: &str) -> CqlResult<Option<usize>> {
    let key = match key {
        "full_name" | "table_name" => return Ok(None),
        "reads" => "local_read_count",
        "writes" => "local_write_count",
        "read_latency" => "local_read_latency_ms",
        "write_latency" => "local_write_latency_ms",
        key => key,
    };
    let keys = LINES.map(|(_, key, _)| key);
    let all = || invalid!("argument for sort must be one of: full_name, table_name, {}", keys.join(", "));
    keys.iter().position(|&it| it == key).map(Some).ok_or_else(all)
}

pub fn table_stats(database: &Database, catalog: &Catalog, wanted: &TableStats) -> CqlResult<Report> {
    let (coordinator, figures) = (database.coordinator(), database.monitor().figures());
    let sort = wanted.sort.as_deref().map(sort_line).transpose()?;
    let named = wanted.names.iter().map(|name| Tables::dotted(name).stored(catalog)).collect::<CqlResult<Vec<_>>>()?;
    let is_wanted =
        |table: &&Arc<Table>| named.is_empty() || named.iter().flatten().any(|it| it.id == table.id) != wanted.ignore;
    let mut saved = BTreeMap::<_, u64>::new();
    coordinator.saved_tables()?.iter().for_each(|it| *saved.entry(it.table.uuid).or_default() += it.own_bytes);
    let mut tables = Vec::new();
    for table in catalog.user.tables().filter(is_wanted) {
        tables.push((&**table, measure(database, &figures, table, saved.get(&table.uuid).copied().unwrap_or(0))?));
    }

    let count = tables.len();
    let (mut out, mut json) =
        (format!("Total number of tables: {count}\n{RULE}"), json!({"total_number_of_tables": count}));
    tables.sort_by_key(|(table, _)| (&table.keyspace, &table.name));
    if let Some(line) = sort {
        let known = |values: &Values, line: usize| values[line].filter(|it| !it.is_nan()).unwrap_or(-1.0);
        match line {
            Some(line) => tables.sort_by(|a, b| known(&b.1, line).total_cmp(&known(&a.1, line))),
            None if wanted.sort.as_deref() == Some("table_name") => tables.sort_by_key(|(table, _)| &table.name),
            None => {}
        }
        for (table, values) in tables.iter().take(wanted.top.filter(|&top| top > 0).unwrap_or(usize::MAX)) {
            let name = format!("{}.{}", table.keyspace, table.name);
            let (text, object) = print(&name, values, "\t", wanted.human_readable);
            (out, json[name]) = (out + &text, object);
        }
        return Ok(Report::new(out + RULE, json));
    }
    for tables in tables.chunk_by(|a, b| a.0.keyspace == b.0.keyspace) {
        let [(reads, read_millis), (writes, write_millis)] = [Kind::READS, Kind::WRITES].map(|kinds| {
            let mut nanos = Histogram::default();
            tables.iter().for_each(|(table, _)| nanos.add(&figures.recent(Some(table.uuid), kinds, Measure::Nanos)));
            (tables.iter().map(|(table, _)| figures.count(Some(table.uuid), kinds)).sum::<u64>(), nanos.mean() / 1e6)
        });
        let flushes: usize = tables.iter().map(|(table, _)| coordinator.table_stats(table.id).pending_flushes).sum();
        let keyspace = &tables[0].0.keyspace;
        out += &format!("Keyspace: {keyspace}\n\tRead Count: {reads}\n\tRead Latency: {read_millis:.3} ms\n");
        out +=
            &format!("\tWrite Count: {writes}\n\tWrite Latency: {write_millis:.3} ms\n\tPending Flushes: {flushes}\n");
        json[keyspace] = json!({
            "read_count": reads, "read_latency_ms": read_millis,
            "write_count": writes, "write_latency_ms": write_millis, "pending_flushes": flushes,
        });
        for (table, values) in tables {
            let (text, object) = print(&table.name, values, "\t\t", wanted.human_readable);
            (out, json[keyspace]["tables"][&table.name]) = (out + &text, object);
        }
        out += RULE;
    }
    Ok(Report::new(out, json))
}
