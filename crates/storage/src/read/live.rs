//! Passes on what is alive, and counts what is not.

use model::read::{Flow, Pace, ReadStats, RowSink};
use model::row::{Deletion, LiveRow, Shadow};
use model::schema::ColumnId;

use super::merge::{EntrySink, Merged};
use crate::error::ReadError;

type Result<T> = std::result::Result<T, ReadError>;

/// How many entries an inline read may look at. A longer one would hold up the connection's other requests.
const INLINE_ENTRIES: u32 = 2048;

pub struct Live<'a, S> {
    sink: &'a mut S,
    dropped: &'a [(ColumnId, i64)],
    now: u32,
    pace: Pace,
    /// The tombstone of the current partition.
    partition: Deletion,
    entries: u32,
    pub stats: ReadStats,
}

impl<'a, S: RowSink> Live<'a, S> {
    #[inline]
    pub fn new(sink: &'a mut S, dropped: &'a [(ColumnId, i64)], now: u32, pace: Pace) -> Self {
        Self { sink, dropped, now, pace, partition: Deletion::NONE, entries: 0, stats: ReadStats::default() }
    }

    #[inline(always)]
    fn count_entry(&mut self) -> Result<()> {
        self.entries += 1;
        if self.entries == INLINE_ENTRIES {
            self.entries = 0;
            match self.pace {
                Pace::Inline => return Err(ReadError::WOULD_BLOCK),
                Pace::Blocking => self.sink.progress()?,
            }
        }
        Ok(())
    }
}

impl<S: RowSink> EntrySink for Live<'_, S> {
    #[inline]
    fn partition(&mut self, key: &[u8], head: Option<&Merged>) -> Result<Flow> {
        self.count_entry()?;
        self.partition = head.map_or(Deletion::NONE, |head| head.row.header.deletion);
        self.stats.tombstones += u64::from(!self.partition.is_none());
        let shadow = Shadow { deletion: Deletion::NONE, dropped: self.dropped };
        let statics = head.and_then(|head| LiveRow::new(head.row, shadow, self.now));
        Ok(self.sink.partition(key, statics.as_ref())?)
    }

    #[inline(always)]
    fn row(&mut self, position: &[u8], merged: &Merged, range: Deletion) -> Result<Flow> {
        self.count_entry()?;
        let deletion = if range.timestamp > self.partition.timestamp { range } else { self.partition };
        let Some(row) = LiveRow::new(merged.row, Shadow { deletion, dropped: self.dropped }, self.now) else {
            // A row under a range or partition tombstone is none itself.
            self.stats.tombstones += u64::from(!merged.row.stamps().all(|stamp| deletion.covers(stamp.timestamp)));
            return Ok(Flow::Next);
        };
        self.stats.live_rows += 1;
        Ok(self.sink.row(position, &row)?)
    }

    fn marker(&mut self, _bound: &[u8], _range: Deletion) -> Result<()> {
        self.stats.tombstones += 1;
        self.count_entry()
    }

    #[inline]
    fn end_partition(&mut self) -> Result<Flow> {
        Ok(self.sink.end_partition()?)
    }
}
