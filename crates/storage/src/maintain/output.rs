//! Of the entries that a flush or compaction has merged, writes what must still be stored.

use std::sync::Arc;

use model::entry::Entry;
use model::key::{KeyRange, position};
use model::read::Flow;
use model::row::{Deletion, Purge, Row, Shadow};

use crate::error::ReadError;
use crate::read::{EntrySink, Merged};
use crate::shared::Shared;
use crate::sstable::{Census, SsTableWriter};
use crate::table::{TableStore, Version};

pub struct Output {
    pub shared: Arc<Shared>,
    pub table: Arc<TableStore>,
    pub inputs: Version,
    pub writer: SsTableWriter,
    /// In order.
    pub unwanted: Vec<KeyRange>,
    purge: Purge,
    /// Whether `purge` has been set for the current partition.
    knows_horizon: bool,
    /// The tombstone of the current partition.
    partition: Deletion,
    scratch: Vec<u8>,
    /// How much more may be read before the merge is asked to stop.
    allowed_bytes: usize,
}

impl Output {
    pub fn new(shared: Arc<Shared>, table: Arc<TableStore>, inputs: Version, writer: SsTableWriter) -> Self {
        let now = shared.env.clock.seconds();
        let purge = Purge { now, deleted_before: inputs.purge_horizon(&inputs.unrepaired(), now), ..Purge::NOTHING };
        let (unwanted, knows_horizon, partition, scratch, allowed_bytes) = Default::default();
        Self { shared, table, inputs, writer, unwanted, purge, knows_horizon, partition, scratch, allowed_bytes }
    }

    pub fn allow_bytes(&mut self, bytes: usize) {
        self.allowed_bytes = bytes;
    }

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
        self.allowed_bytes = self.allowed_bytes.saturating_sub(position.len() + merged.body.len());
        let census = Census::of(merged.row.stamps());
        if census.mortal == 0 && census.lasting > 0 && deletion.is_none() && self.inputs.settings.dropped.is_empty() {
            self.writer.row(Entry { position, body: merged.body }, census)?;
            return Ok(Flow::Next);
        }
        let (purge, shadow) = (self.purge()?, Shadow { deletion, dropped: &self.inputs.settings.dropped });
        let body = purge.row(merged.body, shadow, &mut self.scratch).unwrap_or_default();
        if let Some(row) = Row::decode(body) {
            self.writer.row(Entry { position, body }, Census::of(row.stamps()))?;
        }
        Ok(Flow::Next)
    }
}

impl EntrySink for Output {
    #[inline]
    fn partition(&mut self, key: &[u8], head: Option<&Merged>) -> Result<Flow, ReadError> {
        self.writer.partition(key);
        self.allowed_bytes = self.allowed_bytes.saturating_sub(key.len());
        if KeyRange::any_has(&self.unwanted, key) {
            return Ok(Flow::NextPartition);
        }
        self.knows_horizon = false;
        self.partition = head.map_or(Deletion::NONE, |head| head.row.header.deletion);
        head.map_or(Ok(Flow::Next), |head| self.write(position::HEAD, head, Deletion::NONE))
    }

    #[inline(always)]
    fn row(&mut self, position: &[u8], row: &Merged, range: Deletion) -> Result<Flow, ReadError> {
        self.write(position, row, range.max(self.partition))
    }

    fn marker(&mut self, bound: &[u8], range: Deletion) -> Result<Flow, ReadError> {
        let kept = if range > self.partition { self.purge()?.deletion(range) } else { Deletion::NONE };
        self.writer.delete_from(bound, kept)?;
        Ok(Flow::Next)
    }

    #[inline]
    fn end_partition(&mut self) -> Result<Flow, ReadError> {
        self.writer.delete_from(position::LAST, Deletion::NONE)?;
        self.writer.end_partition()?;
        Ok(if self.allowed_bytes == 0 { Flow::Stop } else { Flow::Next })
    }
}
