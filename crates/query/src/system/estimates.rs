//! The rows of `system.size_estimates` and `system.table_estimates`, by which Spark and Trino split their scans.

use model::CqlResult;
use model::key::Partitioner;
use model::read::{Partitions, ReadCommand};

use super::named_objects;
use super::row::Rows;
use crate::database::Database;

/// Only the tables that `command` can touch are measured. Blocks.
pub fn put_rows(rows: &mut Rows, database: &Database, command: &ReadCommand) -> CqlResult<()> {
    let (coordinator, names) = (database.coordinator(), named_objects(rows.table, command));
    let (schema, partitioner) = (coordinator.schema(), coordinator.local().partitioner);
    let tables = schema.tables().filter(|table| {
        let is_elsewhere =
            matches!(command.partitions, Partitions::One(key) if partitioner.raw(key) != table.keyspace.as_bytes());
        !is_elsewhere && names.as_ref().is_none_or(|names| names.contains(&table.name))
    });
    // The least token stands for both ends of the ring.
    let least = match partitioner {
        Partitioner::Murmur3 => i64::MIN,
        Partitioner::Random => -1,
    };
    for table in tables {
        for estimate in database.monitor().estimates.of_ranges(coordinator, table)?.iter() {
            let [start, end] =
                <[_; 2]>::from(estimate.range).map(|it| it.map_or(least.to_string(), |it| partitioner.token_text(it)));
            let cells: [(_, &[u8]); _] = [
                ("mean_partition_size", &estimate.mean_bytes.to_be_bytes()),
                ("partitions_count", &estimate.partitions.to_be_bytes()),
            ];
            let kind = if estimate.is_local { "local_primary" } else { "primary" };
            match &*rows.table.name {
                "table_estimates" => rows.put(&[&*table.keyspace, &table.name, kind, &start, &end], cells)?,
                _ if estimate.is_local => {}
                _ => rows.put(&[&table.keyspace, &table.name, &start, &end], cells)?,
            }
        }
    }
    Ok(())
}
