//! `tablehistograms`.

use cql::Catalog;
use model::{CqlResult, invalid};
use serde_json::json;

use super::report::Report;
use super::verb::Tables;
use crate::database::Database;
use crate::monitor::{Histogram, Kind, Measure};

const ROWS: [(&str, f64); 7] =
    [("50%", 0.5), ("75%", 0.75), ("95%", 0.95), ("98%", 0.98), ("99%", 0.99), ("Min", 0.0), ("Max", 1.0)];
const KEYS: [&str; 5] = ["read_latency_micros", "write_latency_micros", "sstables", "partition_bytes", "cells"];
const HEADS: &str = "\
Percentile      Read Latency     Write Latency          SSTables    Partition Size        Cell Count
                    (micros)          (micros)                             (bytes)                  \n";

pub fn table_histograms(database: &Database, catalog: &Catalog, names: &[String]) -> CqlResult<Report> {
    let named = match Vec::from_iter(names.iter().flat_map(|name| name.split('.')))[..] {
        [] => Tables::default(),
        [keyspace, table] => Tables { keyspace: Some(keyspace.into()), tables: vec![table.into()] },
        _ => return Err(invalid!("tablehistograms requires <keyspace> <table> or <keyspace.table> format argument.")),
    };
    let (figures, mut out, mut json) = (database.monitor().figures(), String::new(), json!({}));
    for table in named.stored(catalog)? {
        let [reads, writes] =
            [Kind::READS, Kind::WRITES].map(|kinds| figures.recent(Some(table.uuid), kinds, Measure::Nanos));
        let (estimate, mut sizes) =
            (database.monitor().estimates.of_table(database.coordinator(), &table)?, <[Histogram; 3]>::default());
        for it in &estimate.sample {
            sizes.iter_mut().zip([it.sstables, it.bytes, it.cells]).for_each(|(sizes, size)| sizes.record(size, 1));
        }
        // A sample says nothing of the extremes.
        let is_known = |share: f64| share.fract() != 0.0 || estimate.is_exact();
        out += &format!("{}/{} histograms\n{HEADS}", table.keyspace, table.name);
        for (name, share) in ROWS {
            let [read, write] = [&reads, &writes].map(|nanos| nanos.quantile(share) / 1e3);
            let [sstables, bytes, cells] =
                sizes.each_ref().map(|it| if is_known(share) { it.quantile(share) } else { f64::NAN });
            out += &format!("{name:10}{read:18.2}{write:18.2}{sstables:18.2}{bytes:18.0}{cells:18.0}\n");
            for (key, value) in KEYS.iter().zip([read, write, sstables, bytes, cells]) {
                json[format!("{}.{}", table.keyspace, table.name)][key][name] = json!(value);
            }
        }
        out += "\n";
    }
    Ok(Report::new(out, json))
}
