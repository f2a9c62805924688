//! How many partitions a table has on this node and how large they are, from a sample of each range of tokens.
//!
//! All of this blocks. Any role may ask, so one table is measured at a time, and within a budget.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use cluster::{Budget, Coordinator, Estimate, PartitionStats, TokenRange};
use foldhash::HashMap;
use model::CqlResult;
use model::key::Token;
use model::schema::{Table, TableId};
use parking_lot::Mutex;
use uuid::Uuid;

/// About how many partitions are read for one table, and the least for one range.
const SAMPLE: (usize, usize) = (4_096, 32);
/// About how much is read for one table. Its ranges get equal shares.
const SAMPLE_BYTES: u64 = 64 << 20;
/// Cassandra's `size_recorder_interval`.
const KEPT_FOR: Duration = Duration::from_mins(5);

/// The ranges of the tokens that are `wanted`, with the one that wraps around cut in two. `ends` are in order.
fn ranges<T>(ends: &[(Token, T)], wanted: impl Fn(&T) -> bool) -> Vec<TokenRange> {
    let starts = [None].into_iter().chain(ends.iter().map(|&(token, _)| Some(token)));
    let ends = ends.iter().map(|(token, owner)| (Some(*token), owner)).chain(ends.first().map(|it| (None, &it.1)));
    starts.zip(ends).filter(|(_, (_, owner))| wanted(owner)).map(|(start, (end, _))| (start, end)).collect()
}

fn width(ranges: &[TokenRange]) -> f64 {
    ranges.iter().map(|(start, end)| (end.map_or(u128::MAX, |it| it.0) - start.map_or(0, |it| it.0)) as f64).sum()
}

fn measure(coordinator: &Coordinator, table: &Table, ranges: &[TokenRange]) -> CqlResult<Vec<Estimate>> {
    let count = ranges.len().max(1);
    let budget = Budget { partitions: (SAMPLE.0 / count).max(SAMPLE.1), bytes: SAMPLE_BYTES / count as u64 };
    let parts = ranges.iter().map(|&range| coordinator.estimate(table.id, range, budget));
    let mut parts = parts.collect::<CqlResult<Vec<_>>>()?;

    // One that was too large to read counts as no smaller than the mean of what is stored.
    let partitions = parts.iter().map(|part| part.partitions).sum::<u64>();
    let mean = LazyCell::new(|| {
        let stats = coordinator.table_stats(table.id);
        let share = (width(ranges) / width(&held_ranges(coordinator, table))).min(1.0);
        (stats.disk_bytes + stats.memtable_bytes) as f64 * share / partitions as f64
    });
    for cut in parts.iter_mut().flat_map(|part| &mut part.sample).filter(|it| it.is_cut) {
        let factor = (*mean / cut.bytes as f64).max(1.0);
        [cut.bytes, cut.cells, cut.rows] = [cut.bytes, cut.cells, cut.rows].map(|read| (read as f64 * factor) as u64);
    }
    Ok(parts)
}

fn replicas(coordinator: &Coordinator, table: &Table) -> Vec<(Token, Vec<Uuid>)> {
    coordinator.schema().keyspace(&table.keyspace).map(|it| coordinator.ranges(&it.replication)).unwrap_or_default()
}

fn held_ranges(coordinator: &Coordinator, table: &Table) -> Vec<TokenRange> {
    ranges(&replicas(coordinator, table), |replicas| replicas.contains(&coordinator.local().host_id))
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

/// A table in the whole cluster.
pub struct Census {
    pub partitions: f64,
    pub rows_per_partition: f64,
}

#[derive(Default)]
pub struct Estimator {
    /// Held while a table is measured.
    turn: Mutex<()>,
    kept: Mutex<Kept>,
}

/// The rows of the tables with data that have been asked about.
#[derive(Default)]
struct Kept {
    since: Duration,
    tables: HashMap<TableId, Arc<[RangeEstimate]>>,
}

impl Estimator {
    pub fn clear(&self) {
        self.kept.lock().tables = HashMap::default();
    }

    /// Of all the ranges that this node is a replica of, as they are now.
    pub fn of_table(&self, coordinator: &Coordinator, table: &Table) -> CqlResult<Estimate> {
        let _turn = self.turn.lock();
        let parts = measure(coordinator, table, &held_ranges(coordinator, table))?;
        let partitions = parts.iter().map(|part| part.partitions).sum();
        Ok(Estimate { partitions, sample: parts.into_iter().flat_map(|part| part.sample).collect() })
    }

    /// It takes the other ranges to be like those of this node. `None` if that has none.
    pub fn of_cluster(&self, coordinator: &Coordinator, table: &Table) -> CqlResult<Option<Census>> {
        let Estimate { partitions, sample } = self.of_table(coordinator, table)?;
        let share = width(&held_ranges(coordinator, table)) / width(&[(None, None)]);
        let rows_per_partition = sample.iter().map(|it| it.rows).sum::<u64>() as f64 / sample.len().max(1) as f64;
        Ok((share > 0.0).then(|| Census { partitions: partitions as f64 / share, rows_per_partition }))
    }

    /// Of its primary ranges, as they were within [`KEPT_FOR`].
    pub fn of_ranges(&self, coordinator: &Coordinator, table: &Table) -> CqlResult<Arc<[RangeEstimate]>> {
        let ranges = primary_ranges(coordinator, table);
        let known = || {
            let (mut kept, now) = (self.kept.lock(), coordinator.env().clock.uptime());
            if now >= kept.since + KEPT_FOR {
                *kept = Kept { since: now, tables: HashMap::default() };
            }
            kept.tables.get(&table.id).filter(|known| known.iter().map(|it| it.range).eq(ranges.concat())).cloned()
        };
        if let Some(known) = known() {
            return Ok(known);
        }
        let _turn = self.turn.lock();
        if let Some(known) = known() {
            return Ok(known);
        }

        // With one data center the two lists are the same.
        let distinct = Vec::from_iter(BTreeSet::from_iter(ranges.concat()));
        let parts = BTreeMap::from_iter(distinct.iter().zip(measure(coordinator, table, &distinct)?));
        let mut rows = Vec::new();
        for (is_local, ranges) in [false, true].into_iter().zip(&ranges) {
            rows.extend(ranges.iter().map(|&range| {
                let Estimate { partitions, sample } = &parts[&range];
                RangeEstimate { is_local, range, partitions: *partitions, mean_bytes: mean_bytes(sample) }
            }));
        }
        let rows = Arc::<[_]>::from(rows);
        if rows.iter().any(|range| range.partitions > 0) {
            self.kept.lock().tables.insert(table.id, rows.clone());
        }
        Ok(rows)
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
