//! How many partitions a table has on this node and how large they are, from a sample of each range of tokens.
//!
//! All of this blocks.

use std::sync::Arc;
use std::time::Duration;

use cluster::{Coordinator, Estimate, PartitionStats, TokenRange};
use foldhash::HashMap;
use model::CqlResult;
use model::key::Token;
use model::schema::{Table, TableId};
use parking_lot::Mutex;
use uuid::Uuid;

/// About how many partitions are read for one table, and the least for one range.
const SAMPLE: (usize, usize) = (4_096, 32);
/// Cassandra's `size_recorder_interval`.
const KEPT_FOR: Duration = Duration::from_mins(5);

/// The ranges of the tokens that are `wanted`, with the one that wraps around cut in two. `ends` are in order.
fn ranges<T>(ends: &[(Token, T)], wanted: impl Fn(&T) -> bool) -> Vec<TokenRange> {
    let starts = [None].into_iter().chain(ends.iter().map(|&(token, _)| Some(token)));
    let ends = ends.iter().map(|(token, owner)| (Some(*token), owner)).chain(ends.first().map(|it| (None, &it.1)));
    starts.zip(ends).filter(|(_, (_, owner))| wanted(owner)).map(|(start, (end, _))| (start, end)).collect()
}

fn measure(coordinator: &Coordinator, table: &Table, ranges: &[TokenRange]) -> CqlResult<Vec<Estimate>> {
    let sample = (SAMPLE.0 / ranges.len().max(1)).max(SAMPLE.1);
    ranges.iter().map(|&range| coordinator.estimate(table.id, range, sample)).collect()
}

fn replicas(coordinator: &Coordinator, table: &Table) -> Vec<(Token, Vec<Uuid>)> {
    coordinator.schema().keyspace(&table.keyspace).map(|it| coordinator.ranges(&it.replication)).unwrap_or_default()
}

/// Of all the ranges that this node is a replica of.
pub fn of_table(coordinator: &Coordinator, table: &Table) -> CqlResult<Estimate> {
    let ranges = ranges(&replicas(coordinator, table), |replicas| replicas.contains(&coordinator.local().host_id));
    let parts = measure(coordinator, table, &ranges)?;
    let partitions = parts.iter().map(|part| part.partitions).sum();
    Ok(Estimate { partitions, sample: parts.into_iter().flat_map(|part| part.sample).collect() })
}

pub fn mean_bytes(sample: &[PartitionStats]) -> u64 {
    sample.iter().map(|partition| partition.bytes).sum::<u64>().checked_div(sample.len() as u64).unwrap_or(0)
}

/// A row of `system.table_estimates`.
pub struct RangeEstimate {
    /// Whether the node is the range's primary in its data center, as opposed to the whole ring.
    pub is_local: bool,
    pub range: TokenRange,
    pub partitions: u64,
    pub mean_bytes: u64,
}

/// Those of the tables with data that have been asked about.
#[derive(Default)]
pub struct Cache(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    since: Duration,
    tables: HashMap<TableId, Arc<[RangeEstimate]>>,
}

impl Cache {
    pub fn clear(&self) {
        self.0.lock().tables = HashMap::default();
    }

    pub fn get(&self, coordinator: &Coordinator, table: &Table) -> CqlResult<Arc<[RangeEstimate]>> {
        let (ranges, now) = (primary_ranges(coordinator, table), coordinator.env().clock.uptime());
        let mut cache = self.0.lock();
        if now >= cache.since + KEPT_FOR {
            *cache = Kept { since: now, tables: HashMap::default() };
        }
        let known = cache.tables.get(&table.id).cloned();
        drop(cache);
        if let Some(known) = known.filter(|known| known.iter().map(|it| it.range).eq(ranges.concat())) {
            return Ok(known);
        }
        let mut measured = Vec::new();
        for (is_local, ranges) in [false, true].into_iter().zip(ranges) {
            for (Estimate { partitions, sample }, range) in
                measure(coordinator, table, &ranges)?.into_iter().zip(ranges)
            {
                measured.push(RangeEstimate { is_local, range, partitions, mean_bytes: mean_bytes(&sample) });
            }
        }
        let measured = Arc::<[_]>::from(measured);
        if measured.iter().any(|range| range.partitions > 0) {
            self.0.lock().tables.insert(table.id, measured.clone());
        }
        Ok(measured)
    }
}

/// Those in the whole ring, and those in this data center.
fn primary_ranges(coordinator: &Coordinator, table: &Table) -> [Vec<TokenRange>; 2] {
    let (local, mut near) = (coordinator.local(), Vec::new());
    for node in coordinator.nodes().iter().filter(|node| node.member.data_center == local.data_center) {
        near.extend(node.member.tokens.iter().map(|&token| (token, node.is_me)));
    }
    near.sort_unstable();
    let primary = ranges(&replicas(coordinator, table), |replicas| replicas.first() == Some(&local.host_id));
    [primary, ranges(&near, |&is_me| is_me)]
}
