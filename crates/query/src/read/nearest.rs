//! Answers `ORDER BY … ANN OF` with the rows whose present vectors are most like the given one.
//!
//! If few rows pass the restrictions, they are all read and scored. Otherwise the index names likely rows, and more of
//! them each time, until no row that it has yet to name could be among the best. Either way a row is read as in any
//! other query, so what the index remembers of deleted rows and replaced vectors never shows.

use cql::select::{Ranking, SelectPlan};
use foldhash::HashSet;
use model::key::position;
use model::read::{Flow, Interrupt, Nearest, Neighbour, Partitions, ReadCommand, ReadStats, RowSink, Slices};
use model::request::ResultSink;
use model::row::LiveRow;
use model::{CqlError, CqlResult, invalid};

use super::page::Operands;
use super::reader::{Limits, Reader};
use super::{KEYS_AT_A_STRETCH, Source};
use crate::bind::{KeyRange, Product, Role, no_value};
use crate::context::Context;
use crate::indexed::check_vector;
use crate::inputs::{Held, Loader, Values};

/// Cassandra's `max_top_k`.
const MAX_LIMIT: u64 = 1_000;
/// Once this many rows have passed the restrictions, the index is likely to be quicker than reading the rest.
const MAX_SCORED: usize = 2_000;
/// Each time, the index is asked for this many times as many rows.
const GROWTH: u32 = 4;
/// Rather than ask it for more than this, all rows that pass are scored.
const MAX_NEIGHBOURS: u32 = 16_384;

/// Cassandra's rules for the rest of the request.
pub(super) fn check(
    plan: &SelectPlan,
    limits: &Limits,
    context: &Context,
    sink: &mut impl ResultSink,
) -> CqlResult<()> {
    let (level, limit) = (context.parameters.consistency, limits.left);
    let is_limit = |limit: u64| limit < i32::MAX as u64;
    Err(CqlError::invalid(match limits.page {
        _ if plan.grouping.is_some() => "Top-K queries can not be run with aggregation",
        _ if level.is_serial() => {
            return Err(invalid!(
                "Top-K queries can only be run with consistency level ONE/LOCAL_ONE. Consistency level {level} was used."
            ));
        }
        _ if plan.distinct || is_limit(limits.per_partition) => "Top-K queries do not support per-partition limits",
        _ if !is_limit(limit) => {
            "Top-K queries must have a limit specified and the limit must be less than the query page size"
        }
        Some(page) if u64::from(page) < limit => {
            sink.warn(format!(
                "Top-K queries do not support paging and the page size is set to {page}, which is less than LIMIT \
                 {limit}. The page size has been set to {limit} to match the LIMIT."
            ));
            return Ok(());
        }
        _ => return Ok(()),
    }))
}

/// Adds the best rows to the reader's page. `keys` has one at most, and without a `ring` no row can pass.
pub(super) async fn read<S: Source>(
    ranking: &Ranking,
    command: ReadCommand<'_>,
    keys: &Product<'_>,
    ring: Option<&KeyRange>,
    reader: &mut Reader<'_, impl ResultSink>,
) -> Result<ReadStats, Interrupt> {
    let (plan, limit, bindings) = (reader.plan, reader.limits.left, reader.bindings);
    let bound = ranking.vector.bind(&bindings)?;
    let vector = bound.bytes().ok_or_else(|| no_value(&bound, &plan.table.columns[ranking.column], Role::Filter))?;
    let Some(ring) = ring else { return Ok(ReadStats::default()) };
    if limit > MAX_LIMIT {
        return Err(invalid!(
            "Use of ANN OF in an ORDER BY clause requires a LIMIT that is not greater than {MAX_LIMIT}. LIMIT was {limit}"
        )
        .into());
    }
    check_vector(vector, ranking.similarity)?;

    let mut key = Vec::new();
    let partitions = if plan.access.partitions.keys().is_some() {
        reader.shape.partitioner.encode(keys.current(), &mut key)?;
        Partitions::One(&key)
    } else {
        Partitions::Range { start: ring.start(), end: ring.end() }
    };
    let (limit, best, loader) = (limit as usize, Vec::new(), Loader::default());
    let mut search = Search { reader, ranking, vector, limit, best, bytes: 0, loader, key: Vec::new(), left: 0 };
    let stats = search.run::<S>(ReadCommand { partitions, ..command }, ring).await?;
    for Ranked { position, inputs, .. } in &search.best {
        search.reader.page.add(position, &Operands::of_row(&inputs.iter().collect::<Values>()))?;
    }
    Ok(stats)
}

struct Ranked {
    score: f32,
    key: Vec<u8>,
    position: Vec<u8>,
    inputs: Held,
}

struct Search<'s, 'a, S> {
    reader: &'s mut Reader<'a, S>,
    ranking: &'s Ranking,
    vector: &'s [u8],
    limit: usize,
    /// By falling score, and then in stored order.
    best: Vec<Ranked>,
    /// The size of their inputs.
    bytes: usize,
    /// For the ranked column.
    loader: Loader,
    /// That of the partition being read.
    key: Vec<u8>,
    /// How many more rows may pass before the read under way is given up.
    left: usize,
}

impl<R: ResultSink> Search<'_, '_, R> {
    /// `all` reads every row that may pass.
    async fn run<S: Source>(&mut self, all: ReadCommand<'_>, ring: &KeyRange) -> Result<ReadStats, Interrupt> {
        let (context, plan, mut stats) = (self.reader.context, self.reader.plan, ReadStats::default());
        let leeway = self.ranking.similarity.leeway(self.vector);
        let mut count = self.limit as u32 * if leeway > 0.0 { 2 } else { 1 };
        if matches!(all.partitions, Partitions::One(key) if !ring.contains(key)) {
            return Ok(stats);
        } else if plan.access.is_restricted() {
            stats += self.score::<S>(&all, MAX_SCORED).await?;
            if self.left > 0 {
                return Ok(stats);
            }
            count *= GROWTH;
        }

        let mut nearest = Nearest { table: all.table, index: self.ranking.index, vector: self.vector.to_vec(), count };
        let mut seen = HashSet::default();
        while nearest.count <= MAX_NEIGHBOURS {
            let neighbours = S::nearest(context, &nearest).await?;
            let (is_last, mut least) = (neighbours.len() < nearest.count as usize, f32::INFINITY);
            for Neighbour { key, position, score } in neighbours {
                least = score;
                if self.worst().is_some_and(|worst| worst > score + leeway) {
                    break;
                } else if !ring.contains(&key)
                    || !may_read(&all, &key, &position)
                    || !seen.insert((key.clone(), position.clone()))
                {
                    continue;
                }
                let row = Slices::of_rows([&*position]);
                let slices = if position == position::HEAD { all.slices } else { &row };
                stats += self.score::<S>(&ReadCommand::of(all.table, &key, slices, all.now), usize::MAX).await?;
                if (seen.len() as u64).is_multiple_of(KEYS_AT_A_STRETCH) {
                    context.may_block()?;
                    self.progress()?;
                }
            }
            if is_last || self.worst().is_some_and(|worst| worst >= least) {
                return Ok(stats);
            }
            self.progress()?;
            nearest.count *= GROWTH;
        }
        stats += self.score::<S>(&all, usize::MAX).await?;
        Ok(stats)
    }

    /// Scores the rows of `command` that pass, or the first `most` of them.
    async fn score<S: Source>(&mut self, command: &ReadCommand<'_>, most: usize) -> Result<ReadStats, Interrupt> {
        let (context, table) = (self.reader.context, self.reader.shape.table);
        self.left = most;
        S::read(context, table, command, self).await
    }

    /// The score to beat, once there are enough rows.
    fn worst(&self) -> Option<f32> {
        self.best.get(self.limit - 1).map(|last| last.score)
    }

    /// `None` if the row has no vector, or one that was written before the index and that it cannot hold.
    fn score_of(&mut self, position: &[u8], row: &LiveRow) -> Option<f32> {
        let mut values = Values::new();
        self.loader.load(&self.ranking.layout, self.reader.shape, position, Some(row), &mut values);
        let stored = values[0].filter(|stored| stored.len() == self.vector.len())?;
        Some(self.ranking.similarity.score(stored, self.vector)).filter(|score| score.is_finite())
    }

    /// Returns whether the row is now among the best.
    fn keep(&mut self, score: f32, position: &[u8], row: &LiveRow) -> Result<bool, Interrupt> {
        let place_of = |other: &Ranked| (&other.key[..], &other.position[..]).cmp(&(&self.key, position));
        let rank =
            self.best.partition_point(|other| score.total_cmp(&other.score).then_with(|| place_of(other)).is_lt());
        if rank == self.limit || self.best.iter().any(|other| place_of(other).is_eq()) {
            return Ok(rank < self.limit);
        }
        let (reader, mut values, mut inputs) = (&mut *self.reader, Values::new(), Held::default());
        reader.buffers.outputs.load(&reader.plan.layout, reader.shape, position, Some(row), &mut values);
        values.iter().for_each(|value| inputs.push(*value));
        self.bytes += inputs.size();
        self.best.insert(rank, Ranked { score, key: self.key.clone(), position: position.to_vec(), inputs });
        self.bytes -= self.best.drain(self.limit.min(self.best.len())..).map(|it| it.inputs.size()).sum::<usize>();
        reader.progress.room.hold(self.bytes, self.best.len() as u32, reader.context).map(|()| true)
    }
}

impl<S: ResultSink> RowSink for Search<'_, '_, S> {
    fn partition(&mut self, key: &[u8], statics: Option<&LiveRow>) -> Result<Flow, Interrupt> {
        let reader = &mut *self.reader;
        if !reader.partition_passes(key, statics) {
            return Ok(Flow::NextPartition);
        }
        key.clone_into(&mut self.key);
        self.loader.enter(&self.ranking.layout, reader.shape, key, statics);
        reader.buffers.outputs.enter(&reader.plan.layout, reader.shape, key, statics);
        Ok(Flow::Next)
    }

    fn row(&mut self, position: &[u8], row: &LiveRow) -> Result<Flow, Interrupt> {
        if let Some(flow) = self.reader.seeker.reject(position) {
            return Ok(flow);
        } else if !self.reader.row_passes(position, row) {
            return Ok(Flow::Next);
        }
        let is_kept = match self.score_of(position, row) {
            Some(score) => self.keep(score, position, row)?,
            None => false,
        };
        self.left -= 1;
        Ok(match self.left {
            0 => Flow::Stop,
            // The rows that follow have the same vector, and lose a tie.
            _ if !is_kept && self.ranking.is_of_partitions => Flow::NextPartition,
            _ => Flow::Next,
        })
    }

    fn rows_wanted(&self) -> u32 {
        u32::try_from(self.left).unwrap_or(u32::MAX)
    }

    fn progress(&mut self) -> Result<(), Interrupt> {
        self.reader.progress()
    }
}

/// Whether a row, or with the head's position a partition, is among those of `command`, given that its token is.
fn may_read(command: &ReadCommand, key: &[u8], position: &[u8]) -> bool {
    !matches!(command.partitions, Partitions::One(only) if only != key)
        && (position == position::HEAD || command.slices.iter().any(|(start, end)| start < position && position < end))
}
