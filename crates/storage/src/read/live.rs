//! Passes on what is alive, and counts what is not.

use model::read::{Flow, Interrupt, Pace, ReadStats, RowSink};
use model::row::{Deletion, LiveRow, Shadow};
use model::schema::ColumnId;

use super::merge::{EntrySink, Merged};
use crate::error::ReadError;

type Result<T> = std::result::Result<T, ReadError>;

/// How many entries an inline read may look at. A longer one would hold up the connection's other requests.
pub const STRETCH_ENTRIES: usize = 2048;
/// A row counts as one more entry for each so many bytes.
const ENTRY_BYTES: usize = 1024;
/// After this many stretches, a scan pauses at the next partition.
const STRETCHES_PER_PAUSE: u32 = 64;

pub struct Live<'a, S> {
    sink: &'a mut S,
    dropped: &'a [(ColumnId, i64)],
    now: u32,
    pace: Pace,
    /// The tombstone of the current partition.
    partition: Deletion,
    entries: usize,
    stretches: u32,
    stats: &'a mut ReadStats,
    /// The key of the first partition that was not read, if the scan has paused.
    pub paused_at: Option<Vec<u8>>,
}

impl<'a, S: RowSink> Live<'a, S> {
    #[inline]
    pub fn new(
        sink: &'a mut S,
        dropped: &'a [(ColumnId, i64)],
        now: u32,
        pace: Pace,
        stats: &'a mut ReadStats,
    ) -> Self {
        Self { sink, dropped, now, pace, partition: Deletion::NONE, entries: 0, stretches: 0, stats, paused_at: None }
    }

    #[inline(always)]
    fn count_entry(&mut self, bytes: usize) -> Result<()> {
        self.entries += 1 + bytes / ENTRY_BYTES;
        if self.entries >= STRETCH_ENTRIES {
            (self.entries, self.stretches) = (0, self.stretches + 1);
            match self.pace {
                Pace::Blocking => self.sink.progress()?,
                _ => return Err(Interrupt::WouldRunLong.into()),
            }
        }
        Ok(())
    }
}

impl<S: RowSink> EntrySink for Live<'_, S> {
    #[inline]
    fn partition(&mut self, key: &[u8], head: Option<&Merged>) -> Result<Flow> {
        if self.stretches >= STRETCHES_PER_PAUSE {
            self.paused_at = Some(key.to_vec());
            return Ok(Flow::Stop);
        }
        self.count_entry(head.map_or(0, |head| head.body.len()))?;
        self.partition = head.map_or(Deletion::NONE, |head| head.row.header.deletion);
        self.stats.tombstones += u64::from(!self.partition.is_none());
        let shadow = Shadow { deletion: Deletion::NONE, dropped: self.dropped };
        let statics = head.and_then(|head| LiveRow::new(head.row, shadow, self.now));
        Ok(self.sink.partition(key, statics.as_ref())?)
    }

    #[inline(always)]
    fn row(&mut self, position: &[u8], merged: &Merged, range: Deletion) -> Result<Flow> {
        self.count_entry(merged.body.len())?;
        let deletion = if range.timestamp > self.partition.timestamp { range } else { self.partition };
        let Some(row) = LiveRow::new(merged.row, Shadow { deletion, dropped: self.dropped }, self.now) else {
            // A row under a range or partition tombstone is none itself.
            self.stats.tombstones += u64::from(!merged.row.stamps().all(|stamp| deletion.covers(stamp.timestamp)));
            return Ok(Flow::Next);
        };
        self.stats.live_rows += 1;
        Ok(self.sink.row(position, &row)?)
    }

    fn marker(&mut self, _bound: &[u8], _range: Deletion) -> Result<Flow> {
        self.stats.tombstones += 1;
        self.count_entry(0).map(|()| Flow::Next)
    }

    #[inline]
    fn end_partition(&mut self) -> Result<Flow> {
        Ok(self.sink.end_partition()?)
    }

    #[inline]
    fn count_files(&mut self, files: u32) {
        self.stats.files += u64::from(files);
    }
}
