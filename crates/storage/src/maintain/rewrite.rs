//! Turns some of a table's memtables or SSTables into one SSTable: the work of both flush and compaction.

use std::ops::Bound;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use model::entry::Entry;
use model::key::position;
use model::read::{Flow, Pace, Slices};
use model::row::{Deletion, Purge, Row, Shadow};

use crate::error::{ReadError, Result};
use crate::log::LogPosition;
use crate::manifest::Edit;
use crate::read::{self, EntrySink, Merge, Merged, Selection};
use crate::shared::Shared;
use crate::sstable::SsTableWriter;
use crate::table::{TableStore, Version};

pub struct Rewrite {
    merge: Merge,
    output: Output,
}

impl Rewrite {
    pub fn start(shared: &Arc<Shared>, table: Arc<TableStore>, inputs: Version) -> Result<Self> {
        let now = shared.env.clock.seconds();
        let deleted_before = now.saturating_sub(inputs.settings.gc_grace_seconds);
        let number = shared.next_sstable.fetch_add(1, Relaxed);
        let (path, salt) = (shared.layout.sstable(table.id, number), shared.env.random.u64() as u32);
        let writer = SsTableWriter::create(shared.files.clone(), path, number, salt, &inputs.settings)?;
        let merge = read::scan(&inputs, &[], &Selection::of(&Slices::all()), Pace::Blocking)
            .map_err(ReadError::into_storage)?;
        let output = Output {
            shared: shared.clone(),
            table,
            inputs,
            writer,
            purge: Purge { now, deleted_before, ..Purge::NOTHING },
            knows_horizon: false,
            partition: Deletion::NONE,
            scratch: Vec::new(),
            step_bytes: 0,
        };
        Ok(Self { merge, output })
    }

    /// Rewrites some partitions, and says whether that was all.
    pub fn step(&mut self) -> Result<bool> {
        self.output.step_bytes = 0;
        self.merge
            .scan(Bound::Unbounded, &Selection::of(&Slices::all()), &mut self.output)
            .map_err(ReadError::into_storage)
    }

    /// Whether the inputs are still the table's, which a truncation or drop changes.
    pub fn is_wanted(&self) -> bool {
        self.output.table.version.load().contains(&self.output.inputs)
    }

    /// Puts the new SSTable in the place of the inputs. It holds the table's writes up to `flushed`.
    pub fn finish(self, flushed: LogPosition) -> Result<()> {
        let Output { shared, table, inputs, writer, .. } = self.output;
        let sstable = writer.finish()?;
        let discard = || sstable.iter().for_each(|sstable| sstable.retire());

        let mut manifest = shared.manifest.lock();
        if !table.version.load().contains(&inputs) {
            discard();
            return Ok(());
        }
        let add = sstable.as_ref().map(|sstable| sstable.descriptor.clone());
        let remove = inputs.sstables.iter().map(|input| input.descriptor.number).collect();
        let was_broken = manifest.check().is_err();
        if let Err(error) = manifest.record(Edit::Table { id: table.id, flushed, add, remove }) {
            // If this edit broke the manifest, a restart may find it made, and must find the file too.
            if was_broken || manifest.check().is_ok() {
                discard();
            }
            return Err(error);
        }
        table.update(|version| {
            version.remove(&inputs);
            version.sstables.extend(sstable.clone());
        });
        drop(manifest);
        inputs.sstables.iter().for_each(|input| input.retire());
        shared.backlog.consider(table.id);
        Ok(())
    }
}

/// Writes what must still be stored.
struct Output {
    shared: Arc<Shared>,
    table: Arc<TableStore>,
    inputs: Version,
    writer: SsTableWriter,
    purge: Purge,
    /// Whether `purge` has been set for the current partition.
    knows_horizon: bool,
    /// The tombstone of the current partition.
    partition: Deletion,
    scratch: Vec<u8>,
    step_bytes: usize,
}

impl Output {
    /// What may go in the current partition: a tombstone only if no data outside the inputs can hide under it.
    fn purge(&mut self) -> Result<Purge, ReadError> {
        // A flush purges nothing: during replay, what a tombstone hides may be still to come.
        if !std::mem::replace(&mut self.knows_horizon, true) && self.inputs.memtables.is_empty() {
            self.purge.timestamps_below = self.table.version.load().min_timestamp(self.writer.key(), &self.inputs)?;
        }
        Ok(self.purge)
    }

    #[inline(always)]
    fn write(&mut self, position: &[u8], merged: &Merged, deletion: Deletion) -> Result<Flow, ReadError> {
        // A step ends only between partitions, and one may be too long for a shutdown to wait for.
        if self.shared.is_stopping() {
            return Err(self.shared.closed().into());
        }
        self.step_bytes += merged.body.len();
        if deletion.is_none()
            && self.inputs.settings.dropped.is_empty()
            && let Some(min_timestamp) = merged.row.lasting_since()
        {
            self.writer.row(Entry { position, body: merged.body }, min_timestamp)?;
            return Ok(Flow::Next);
        }
        let (purge, shadow) = (self.purge()?, Shadow { deletion, dropped: &self.inputs.settings.dropped });
        let body = purge.row(merged.body, shadow, &mut self.scratch).unwrap_or_default();
        if let Some(row) = Row::decode(body) {
            self.writer.row(Entry { position, body }, row.min_timestamp())?;
        }
        Ok(Flow::Next)
    }
}

impl EntrySink for Output {
    #[inline]
    fn partition(&mut self, key: &[u8], head: Option<&Merged>) -> Result<Flow, ReadError> {
        self.writer.partition(key);
        self.step_bytes += key.len();
        self.knows_horizon = false;
        self.partition = head.map_or(Deletion::NONE, |head| head.row.header.deletion);
        head.map_or(Ok(Flow::Next), |head| self.write(position::HEAD, head, Deletion::NONE))
    }

    #[inline(always)]
    fn row(&mut self, position: &[u8], row: &Merged, range: Deletion) -> Result<Flow, ReadError> {
        self.write(position, row, range.max(self.partition))
    }

    fn marker(&mut self, bound: &[u8], range: Deletion) -> Result<(), ReadError> {
        let kept = if range > self.partition { self.purge()?.deletion(range) } else { Deletion::NONE };
        Ok(self.writer.delete_from(bound, kept)?)
    }

    #[inline]
    fn end_partition(&mut self) -> Result<Flow, ReadError> {
        self.writer.delete_from(position::LAST, Deletion::NONE)?;
        self.writer.end_partition()?;
        Ok(if self.step_bytes >= self.shared.limits.flush_bytes / 64 { Flow::Stop } else { Flow::Next })
    }
}
