//! Turns some of a table's memtables or SSTables into one run of SSTables: the work of both flush and compaction.
//!
//! A compaction goes in token order, and each file that it finishes at once takes the place of what the inputs had of
//! those tokens. An input is removed as soon as it has been passed, so little spare disk is needed.

use std::ops::Bound;
use std::sync::Arc;

use model::key::KeyRange;
use model::read::{Pace, Slices};

use super::output::Output;
use super::replace::replace;
use crate::error::{ReadError, Result};
use crate::log::LogPosition;
use crate::read::{self, Merge, Selection};
use crate::run::token;
use crate::shared::Shared;
use crate::sstable::SsTableWriter;
use crate::stats::Compaction;
use crate::table::{TableStore, Version};

/// Files are made larger than a table asks for rather than cut a run into more than this many.
const MAX_FILES: u64 = 32;

pub struct Rewrite {
    merge: Merge,
    output: Output,
    file_bytes: u64,
    /// As it started, and the first and last token of its inputs.
    compaction: (Compaction, u64, u64),
}

impl Rewrite {
    /// The output joins `run`, or else is a new one.
    pub fn start(shared: &Arc<Shared>, table: Arc<TableStore>, inputs: Version, run: Option<u64>) -> Result<Self> {
        let writer = SsTableWriter::create(shared, table.id, run, &inputs)?;
        let merge = read::scan(&inputs, &[], &Selection::of(&Slices::all()), Pace::Blocking);
        let input_bytes: u64 = inputs.sstables.iter().map(|part| part.descriptor().bytes).sum();
        let file_bytes = match inputs.memtables[..] {
            [] => inputs.settings.compaction.file_bytes.max(input_bytes / MAX_FILES),
            _ => u64::MAX,
        };
        let merge = merge.map_err(ReadError::into_storage)?;
        let (started_at_micros, sstables) = (shared.env.clock.micros(), inputs.sstables.len());
        let (first, last) = (inputs.sstables.iter())
            .fold((u64::MAX, 0), |(first, last), part| (first.min(part.tokens.0), last.max(part.tokens.1)));
        let compaction = (
            Compaction { table: table.id, started_at_micros, sstables, bytes: input_bytes, progress: 0.0 },
            first,
            last,
        );
        Ok(Self { merge, output: Output::new(shared.clone(), table, inputs, writer), file_bytes, compaction })
    }

    /// Leaves out the partitions in some ranges, which are in order.
    #[must_use]
    pub fn without(mut self, ranges: Vec<KeyRange>) -> Self {
        self.output.unwanted = ranges;
        self
    }

    /// Rewrites some partitions, and says whether that was all.
    pub fn step(&mut self) -> Result<bool> {
        let Self { merge, output, file_bytes, .. } = self;
        if output.writer.bytes() >= *file_bytes
            && let Some(next) = merge.next_token().filter(|&next| next > token(output.writer.key()))
        {
            let Output { shared, table, inputs, writer, .. } = output;
            let another = SsTableWriter::create(shared, table.id, Some(writer.run()), inputs)?;
            let sstable = std::mem::replace(writer, another).finish()?;
            if replace(shared, table, inputs, Some(next), sstable, LogPosition::default())? {
                inputs.remove(&inputs.clone(), Some(next));
            }
            return Ok(false);
        }
        output.allow_bytes(
            (output.shared.limits.flush_bytes / 64).min(usize::try_from(*file_bytes / 4).unwrap_or(usize::MAX)),
        );
        merge.scan(Bound::Unbounded, &Selection::of(&Slices::all()), output).map_err(ReadError::into_storage)
    }

    /// How far it has come.
    pub fn next_token(&self) -> u64 {
        self.merge.next_token().unwrap_or(u64::MAX)
    }

    pub fn as_compaction(&self) -> Compaction {
        let (compaction, first, last) = self.compaction;
        let passed = self.next_token().min(last).saturating_sub(first);
        Compaction { progress: passed as f64 / last.saturating_sub(first).max(1) as f64, ..compaction }
    }

    /// Whether the inputs are still the table's, which a truncation or drop changes.
    pub fn is_wanted(&self) -> bool {
        self.output.table.version.load().contains(&self.output.inputs)
    }

    /// Puts the last SSTable in the place of the inputs. It holds the table's writes up to `flushed`.
    pub fn finish(self, flushed: LogPosition) -> Result<()> {
        let Output { shared, table, inputs, writer, .. } = self.output;
        replace(&shared, &table, &inputs, None, writer.finish()?, flushed)?;
        shared.backlog.consider(table.id);
        let mut activity = shared.activity.lock();
        *if inputs.memtables.is_empty() { &mut activity.compactions } else { &mut activity.flushes } += 1;
        activity.compacted_bytes += self.compaction.0.bytes;
        Ok(())
    }
}
