//! `toppartitions`.

use std::time::Duration;

use clap::ValueEnum;
use cql::Catalog;
use cql::value::Text;
use model::{CqlResult, invalid};
use serde_json::json;

use super::report::{Report, columns, printable};
use super::verb::{Tables, TopPartitions};
use crate::database::Database;
use crate::monitor::hot::Sampler;

const DEFAULT_MILLIS: &str = "10000";
const MAX_MILLIS: u64 = 3_600_000;

pub async fn top_partitions(database: &Database, catalog: &Catalog<'_>, wanted: &TopPartitions) -> CqlResult<Report> {
    let (keyspace, table, millis) = match &wanted.arguments[..] {
        [] => ("*", "*", DEFAULT_MILLIS),
        [millis] => ("*", "*", &**millis),
        [keyspace, table, rest @ ..] => (&**keyspace, &**table, rest.first().map_or(DEFAULT_MILLIS, |it| it)),
    };
    let Ok(millis @ 1..=MAX_MILLIS) = millis.parse() else {
        return Err(invalid!("Duration: {millis} must be from 1 to {MAX_MILLIS} milliseconds"));
    };
    if wanted.top >= wanted.capacity {
        return Err(invalid!("TopK count (-k) option must be smaller than the summary capacity (-s)"));
    }
    let named = |name: &str| (name != "*").then(|| name.to_owned());
    let tables = Tables { keyspace: named(keyspace), tables: Vec::from_iter(named(table)) }.stored(catalog)?;
    let (ids, duration) = (tables.iter().map(|table| table.id).collect(), Duration::from_millis(millis));
    let sampling = database.monitor().hot.sample(ids, wanted.capacity.into(), duration).await?;

    let (partitioner, mut out, mut json) = (database.coordinator().local().partitioner, String::new(), json!({}));
    for &sampler in
        Sampler::value_variants().iter().filter(|it| wanted.samplers.is_empty() || wanted.samplers.contains(it))
    {
        let (title, key, heads) = match sampler {
            Sampler::Reads => ("Frequency of reads by partition", "reads", &["Count", "+/-"][..]),
            Sampler::Writes => ("Frequency of writes by partition", "writes", &["Count", "+/-"][..]),
            Sampler::ReadRowCount => ("Partitions read with the most rows", "read_row_count", &["Rows"][..]),
            Sampler::ReadTombstoneCount => {
                ("Partitions read with the most tombstones", "read_tombstone_count", &["Tombstones"][..])
            }
            Sampler::WriteSize => ("Max mutation size by partition", "write_size", &["Bytes"][..]),
        };
        let mut rows = vec![Vec::from_iter(["Table", "Partition"].iter().chain(heads).map(|&head| head.to_owned()))];
        let mut objects = Vec::new();
        for (id, key, figure, error) in sampling.top(sampler).into_iter().take(wanted.top.into()) {
            let Some(table) = tables.iter().find(|table| table.id == id) else { continue };
            let values = table.partition_key().iter().zip(partitioner.components(key, table.partition_key_len));
            let partition = Vec::from_iter(values.map(|(column, value)| Text(&column.ty, value).to_string())).join(":");
            let name = format!("{}.{}", table.keyspace, table.name);
            objects.push(json!({"table": name, "partition": partition, "value": figure, "error": error}));
            let cells = [name, printable(&partition), figure.to_string(), error.to_string()];
            rows.push(cells[..2 + heads.len()].to_vec());
        }
        let body =
            if objects.is_empty() { "Nothing recorded during sampling period...".into() } else { columns(&rows, " ") };
        out += &format!("{title}:\n{}\n", String::from_iter(body.lines().map(|line| format!("   {line}\n"))));
        json[key] = objects.into();
    }
    Ok(Report::new(out, json))
}
