//! Turns some of a table's memtables or SSTables into one SSTable: the work of both flush and compaction.

use std::ops::Bound;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use model::entry::Entry;
use model::key::position;
use model::read::{Flow, Pace, Slices};
use model::row::{Deletion, Purge, Row, Shadow};
use model::schema::StorageSettings;

use crate::error::{Cause, ReadError, Result, StorageError};
use crate::log::LogPosition;
use crate::manifest::Edit;
use crate::read::{self, EntrySink, Merge, Merged, Selection};
use crate::shared::Shared;
use crate::sstable::SsTableWriter;
use crate::table::{TableStore, Version};

pub struct Rewrite {
    pub table: Arc<TableStore>,
    pub inputs: Version,
    merge: Merge,
    output: Output,
}

impl Rewrite {
    pub fn start(shared: &Arc<Shared>, table: Arc<TableStore>, inputs: Version) -> Result<Self> {
        // A tombstone may go only if no data outside the inputs is old enough to hide under it.
        let mut outside = Version::clone(&table.version.load());
        outside.remove(&inputs);
        let (now, settings) = (shared.env.clock.seconds(), inputs.settings.clone());
        let deleted_before = now.saturating_sub(settings.gc_grace_seconds);
        // A flush purges nothing: during replay, what a tombstone hides may be still to come.
        let timestamps_below = if inputs.memtables.is_empty() { outside.min_timestamp() } else { i64::MIN };
        let purge = Purge { now, deleted_before, timestamps_below };

        let number = shared.next_sstable.fetch_add(1, Relaxed);
        let (path, salt) = (shared.layout.sstable(table.id, number), shared.env.random.u64() as u32);
        let writer = SsTableWriter::create(shared.files.clone(), path, number, salt, &settings)?;
        let merge = read::scan(&inputs, &[], Pace::Blocking).map_err(ReadError::into_storage)?;
        let (shared, partition) = (shared.clone(), Deletion::NONE);
        let output = Output { shared, writer, settings, purge, partition, scratch: Vec::new(), step_bytes: 0 };
        Ok(Self { table, inputs, merge, output })
    }

    /// Rewrites some partitions, and says whether that was all.
    pub fn step(&mut self) -> Result<bool> {
        self.output.step_bytes = 0;
        let everything = Selection { slices: &Slices::all(), reversed: false, resume: None };
        self.merge.scan(Bound::Unbounded, &everything, &mut self.output).map_err(ReadError::into_storage)
    }

    /// Whether the inputs are still the table's, which a truncation or drop changes.
    pub fn is_wanted(&self) -> bool {
        self.table.version.load().contains(&self.inputs)
    }

    /// Puts the new SSTable in the place of the inputs. It holds the table's writes up to `flushed`.
    pub fn finish(self, flushed: LogPosition) -> Result<()> {
        let Self { table, inputs, output: Output { shared, writer, .. }, .. } = self;
        let sstable = writer.finish()?;
        let discard = || sstable.iter().for_each(|sstable| sstable.retire());

        let mut manifest = shared.manifest.lock();
        if !table.version.load().contains(&inputs) {
            discard();
            return Ok(());
        }
        let add = sstable.as_ref().map(|sstable| sstable.descriptor.clone());
        let remove = inputs.sstables.iter().map(|input| input.descriptor.number).collect();
        let was_broken = manifest.is_broken();
        if let Err(error) = manifest.record(Edit::Table { id: table.id, flushed, add, remove }) {
            // If this edit broke the manifest, a restart may find it made, and must find the file too.
            if was_broken || !manifest.is_broken() {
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
    writer: SsTableWriter,
    settings: Arc<StorageSettings>,
    purge: Purge,
    /// The tombstone of the current partition.
    partition: Deletion,
    scratch: Vec<u8>,
    step_bytes: usize,
}

impl Output {
    #[inline(always)]
    fn write(&mut self, position: &[u8], merged: &Merged, deletion: Deletion) -> Result<Flow, ReadError> {
        // A step ends only between partitions, and one may be too long for a shutdown to wait for.
        if self.shared.is_stopping() {
            return Err(StorageError::new(&self.shared.layout.root, Cause::Closed).into());
        }
        self.step_bytes += merged.body.len();
        let shadow = Shadow { deletion, dropped: &self.settings.dropped };
        let body = self.purge.row(merged.body, shadow, &mut self.scratch).unwrap_or_default();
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
        self.partition = head.map_or(Deletion::NONE, |head| head.row.header.deletion);
        head.map_or(Ok(Flow::Next), |head| self.write(position::HEAD, head, Deletion::NONE))
    }

    #[inline(always)]
    fn row(&mut self, position: &[u8], row: &Merged, range: Deletion) -> Result<Flow, ReadError> {
        self.write(position, row, range.max(self.partition))
    }

    fn marker(&mut self, bound: &[u8], range: Deletion) -> Result<(), ReadError> {
        let kept = if range > self.partition { self.purge.deletion(range) } else { Deletion::NONE };
        Ok(self.writer.delete_from(bound, kept)?)
    }

    #[inline]
    fn end_partition(&mut self) -> Result<Flow, ReadError> {
        self.writer.delete_from(position::LAST, Deletion::NONE)?;
        self.writer.end_partition()?;
        Ok(if self.step_bytes >= self.shared.limits.flush_bytes / 64 { Flow::Stop } else { Flow::Next })
    }
}
