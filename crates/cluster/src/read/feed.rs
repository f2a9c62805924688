//! Gives a sink the live rows of one excerpt after another.

use model::mutation::{Change, Mutation, mutations};
use model::read::{Flow, Interrupt, ReadStats, RowSink};
use model::row::{Deletion, LiveRow, Row, Shadow};

pub struct Feed {
    now: u32,
    /// The last partition that the sink has begun, and whether it has yet to end.
    key: Vec<u8>,
    is_open: bool,
    has_stopped: bool,
    pub stats: ReadStats,
}

impl Feed {
    pub fn new(now: u32) -> Self {
        Self { now, key: Vec::new(), is_open: false, has_stopped: false, stats: ReadStats::default() }
    }

    pub fn has_stopped(&self) -> bool {
        self.has_stopped
    }

    /// Whether the sink wants no more of this partition.
    pub fn is_done_with(&self, key: &[u8]) -> bool {
        self.key == key && !self.is_open
    }

    /// The last partition stays open, since the next excerpt may go on with it.
    pub fn give(&mut self, excerpt: &[u8], sink: &mut impl RowSink) -> Result<(), Interrupt> {
        for mutation in mutations(excerpt) {
            if self.key != mutation.key {
                self.end(sink)?;
                self.begin(&mutation, sink)?;
            }
            for change in mutation.changes() {
                match change {
                    _ if !self.is_open => break,
                    Change::Row(entry) if entry.position.is_empty() => {}
                    Change::Row(entry) if let Some(row) = self.live(Row::decode(entry.body)) => {
                        self.stats.live_rows += 1;
                        let flow = sink.row(entry.position, &row)?;
                        self.follow(&flow, sink)?;
                    }
                    Change::Row(_) => self.stats.tombstones += 1,
                    Change::DeleteRange { .. } => self.stats.tombstones += 2,
                }
            }
            if self.has_stopped {
                break;
            }
        }
        Ok(())
    }

    /// Nothing in an excerpt is hidden by a tombstone outside its own row.
    fn live<'a>(&self, row: Option<Row<'a>>) -> Option<LiveRow<'a>> {
        LiveRow::new(row?, Shadow { deletion: Deletion::NONE, dropped: &[] }, self.now)
    }

    fn begin(&mut self, mutation: &Mutation, sink: &mut impl RowSink) -> Result<(), Interrupt> {
        if self.has_stopped {
            return Ok(());
        }
        let head = match mutation.changes().next() {
            Some(Change::Row(entry)) if entry.position.is_empty() => Row::decode(entry.body),
            _ => None,
        };
        self.stats.tombstones += u64::from(head.is_some_and(|head| !head.header.deletion.is_none()));
        mutation.key.clone_into(&mut self.key);
        self.is_open = true;
        let flow = sink.partition(mutation.key, self.live(head).as_ref())?;
        self.follow(&flow, sink)
    }

    fn follow(&mut self, flow: &Flow, sink: &mut impl RowSink) -> Result<(), Interrupt> {
        match flow {
            // The sink turns down by itself the rows that it would have skipped.
            Flow::Next | Flow::SkipTo(_) => {}
            Flow::NextPartition => self.end(sink)?,
            Flow::Stop => (self.is_open, self.has_stopped) = (false, true),
        }
        Ok(())
    }

    /// Ends the open partition, if there is one.
    pub fn end(&mut self, sink: &mut impl RowSink) -> Result<(), Interrupt> {
        if std::mem::take(&mut self.is_open) {
            self.has_stopped = sink.end_partition()? == Flow::Stop;
        }
        Ok(())
    }
}
