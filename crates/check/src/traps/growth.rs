//! A partition that grows without bound. A schema does not say how many rows there will be, so this goes by the shapes
//! that nearly always mean it.

use model::CqlType;
use model::schema::{Column, Table};

use super::{is_among, partition_key, words_of};
use crate::finding::{Finding, Place, Warning};

/// The last words of the names of numbers that stand for times.
const TIMES: [&str; 6] = ["time", "timestamp", "ts", "at", "millis", "micros"];
/// Parts of the names of columns that cut a series into pieces.
const BUCKETS: [&str; 12] =
    ["bucket", "partition", "shard", "period", "window", "date", "yyyy", "year", "month", "week", "day", "hour"];

const NOTE: &str =
    "a partition lies whole on each of its replicas, and past about 100 MB it slows reads, compaction and repair";

/// For a table whose rows do not expire.
pub fn trap<'a>(table: &Table, created: &Place<'a>) -> Option<Finding<'a>> {
    let (first, key) = (table.clustering().first()?, partition_key(table));
    let warn = |column: &Column, why: String, help: &str| {
        let message = format!("the partitions of {table} grow without bound: {why}");
        Finding::trap(Warning::UnboundedPartition, &created.last_mention(&column.name), message, NOTE, help)
    };
    if table.partition_key().iter().all(|column| column.ty == CqlType::Boolean) {
        let help = format!("add a column with many values to the partition key, such as {}", first.name);
        return Some(warn(&table.partition_key()[0], format!("all rows share the few values of {key}"), &help));
    }
    let time = table.clustering().iter().find(|column| is_time(column))?;
    let help = "add a bucket such as the day or the month to the partition key, or set default_time_to_live";
    let why = format!("each {key} gains a row for every new {}", time.name);
    (!table.partition_key().iter().any(is_bucket)).then(|| warn(time, why, help))
}

fn is_time(column: &Column) -> bool {
    match column.ty {
        CqlType::Timestamp | CqlType::TimeUuid | CqlType::Date => true,
        CqlType::BigInt => is_among(words_of(&column.name).last(), &TIMES),
        _ => false,
    }
}

fn is_bucket(column: &Column) -> bool {
    let name = column.name.to_lowercase();
    // A timeuuid in a partition key names a thing, not a stretch of time.
    BUCKETS.iter().any(|part| name.contains(part)) || is_time(column) && column.ty != CqlType::TimeUuid
}
