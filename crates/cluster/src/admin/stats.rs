//! Figures about this node's own data.

use std::ops::Bound;

use model::CqlResult;
use model::key::Token;
use model::schema::TableId;
use storage::{Activity, Budget, PartitionStats, TableStats};

use crate::Coordinator;
use crate::failure::of_node;

/// What a table has in one range of tokens, judged by its first partitions there.
pub struct Estimate {
    pub partitions: u64,
    /// All of them, if there are as many.
    pub sample: Vec<PartitionStats>,
}

impl Estimate {
    /// Whether the sample is all that there is.
    pub fn is_exact(&self) -> bool {
        self.sample.len() as u64 == self.partitions && self.sample.iter().all(|it| !it.is_cut)
    }
}

/// The tokens after the first, up to and with the second. `None` is that end of the ring.
pub type TokenRange = (Option<Token>, Option<Token>);

impl Coordinator {
    pub fn table_stats(&self, table: TableId) -> TableStats {
        self.store.table_stats(table)
    }

    pub fn storage_activity(&self) -> Activity {
        self.store.activity()
    }

    /// Why this node takes no writes, or soon will not.
    pub fn trouble(&self) -> Option<String> {
        self.store.trouble().map(|error| error.to_string())
    }

    /// Blocks.
    pub fn estimate(&self, table: TableId, (after, last): TokenRange, budget: Budget) -> CqlResult<Estimate> {
        let partitioner = self.local().partitioner;
        let Some(start) = after.map_or(Some(Vec::new()), |token| partitioner.end_of(token)) else {
            return Ok(Estimate { partitions: 0, sample: Vec::new() });
        };
        let end = last.and_then(|token| partitioner.end_of(token));
        let end = end.as_deref().map_or(Bound::Unbounded, Bound::Excluded);
        let survey = self.store.survey(table, &start, end, budget).map_err(of_node)?;

        let place = |token: Token| (token.0 >> 64) as u64;
        let (first, last, seen) =
            (after.map_or(0, place), last.map_or(u64::MAX, place), survey.partitions.len() as u64);
        let scaled = |next: u64| (seen as f64 * (last - first) as f64 / (next - first).max(1) as f64) as u64;
        let partitions = survey.stopped_at.map_or(seen, |next| scaled(next).max(seen + 1));
        Ok(Estimate { partitions, sample: survey.partitions })
    }
}
