//! Copies out what a read finds, tombstones and all, so that it can be compared and merged with another replica's.

use model::entry::Entry;
use model::index::{Indexer, Lookup};
use model::key::position::{self, AFTER, BEFORE};
use model::mutation::{Change, Mutations};
use model::read::{Flow, Interrupt, Pace, ReadCommand};
use model::row::{Deletion, LiveRow, Purge, Row, Shadow};
use model::schema::ColumnId;
use serde::{Deserialize, Serialize};

use super::live::STRETCH_ENTRIES;
use super::merge::{EntrySink, Merged};
use crate::error::ReadError;

type Result<T> = std::result::Result<T, ReadError>;

/// An excerpt of some rows also ends at this size, or after looking at this many entries.
const MAX_BYTES: usize = 1 << 20;
const MAX_ENTRIES: usize = 100_000;

/// The start of what a read finds. Nothing in it is hidden by anything else in it, so replicas that have the same
/// data nearly always give the same bytes, whatever their files are like.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Excerpt {
    /// An encoding with one mutation for each partition: its head, and then its rows in the order of the read.
    #[serde(with = "serde_bytes")]
    pub mutations: Vec<u8>,
    /// Where it stops, if there may be more.
    pub cut: Option<Cut>,
    /// How many SSTables were opened for it. Replicas that agree may differ in this.
    pub files: u32,
}

/// A bound in a partition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cut {
    #[serde(with = "serde_bytes")]
    pub key: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub position: Vec<u8>,
}

pub struct Copier<'a> {
    command: &'a ReadCommand<'a>,
    dropped: &'a [(ColumnId, i64)],
    pace: Pace,
    /// With a lookup, it has just the rows or partitions that now have a term of it. Those are the same on replicas that
    /// have the same data, whatever their indexes still hold.
    pub only: Option<(&'a Indexer, &'a Lookup)>,
    /// The head of the current partition, while it waits for such a row.
    head: Vec<u8>,
    /// `None` if there is no limit of any kind.
    rows_left: Option<u32>,
    entries: usize,
    out: Mutations,
    cut: Option<Cut>,
    /// The current partition, and its tombstone.
    key: Vec<u8>,
    partition: Deletion,
    /// The deleted range that the read is in, and where it came in.
    open: Option<(Vec<u8>, Deletion)>,
    scratch: Vec<u8>,
    files: u32,
}

impl<'a> Copier<'a> {
    pub fn new(command: &'a ReadCommand, dropped: &'a [(ColumnId, i64)], rows: Option<u32>, pace: Pace) -> Self {
        let (only, head, entries, out, cut, key, partition, open, scratch, files) = Default::default();
        Self {
            command,
            dropped,
            pace,
            only,
            head,
            rows_left: rows,
            entries,
            out,
            cut,
            key,
            partition,
            open,
            scratch,
            files,
        }
    }

    pub fn finish(self) -> Excerpt {
        Excerpt { mutations: self.out.into_bytes(), cut: self.cut, files: self.files }
    }

    /// Counts an entry, and says whether the excerpt should end before it.
    fn is_full(&mut self) -> Result<bool> {
        self.entries += 1;
        if self.entries > STRETCH_ENTRIES && self.pace != Pace::Blocking {
            return Err(Interrupt::WouldRunLong.into());
        }
        Ok(self.rows_left.is_some_and(|rows| rows == 0 || self.out.len() >= MAX_BYTES || self.entries > MAX_ENTRIES))
    }

    /// Ends the excerpt at a bound of the current partition, unless the next would then start where this one did.
    fn cut_at(&mut self, bound: Vec<u8>) -> bool {
        if self.command.resume.is_some_and(|resume| resume.key == self.key && resume.position == bound) {
            return false;
        }
        self.close(&bound);
        self.cut = Some(Cut { key: self.key.clone(), position: bound });
        true
    }

    /// The bound on the near or the far side of a row.
    fn beside(&self, row: &[u8], is_far: bool) -> Vec<u8> {
        let mut bound = Vec::new();
        position::beside(row, if is_far != self.command.reversed { AFTER } else { BEFORE }, &mut bound);
        bound
    }

    /// Ends the open range at `bound`, or with its slice: nothing is known between slices.
    fn close(&mut self, bound: &[u8]) {
        if let Some((start, deletion)) = self.open.take() {
            let end = self.command.slices.end_after(&start, self.command.reversed).unwrap_or(bound);
            let (low, high) = if self.command.reversed { (end.max(bound), &*start) } else { (&*start, end.min(bound)) };
            self.out.partition(self.command.table, &self.key);
            self.out.delete_range(low, high, deletion);
        }
    }

    fn is_wanted(&self, position: &[u8], merged: Option<&Merged>, deletion: Deletion) -> bool {
        let Some((indexer, lookup)) = self.only.filter(|(indexer, _)| indexer.covers(position)) else { return true };
        let row =
            merged.and_then(|it| LiveRow::new(it.row, Shadow { deletion, dropped: self.dropped }, self.command.now));
        let mut is_wanted = false;
        let place = (&self.key[..], position, row.as_ref().map_or(&[][..], LiveRow::spelling));
        indexer.terms(place, row.iter().flat_map(LiveRow::cells), |term| is_wanted |= lookup.admits(term));
        is_wanted && (row.is_some() || position == position::HEAD)
    }

    fn picks_rows(&self) -> bool {
        self.only.is_some_and(|(indexer, _)| !indexer.is_of_partitions())
    }

    fn copy(&mut self, position: &[u8], merged: &Merged, deletion: Deletion) {
        let shadow = Shadow { deletion, dropped: self.dropped };
        if let Some(body @ [_, ..]) = Purge::NOTHING.row(merged.body, shadow, &mut self.scratch) {
            self.out.partition(self.command.table, &self.key);
            self.out.change(Change::Row(Entry { position, body }));
        }
        // Static cells count too, or a scan could not tell when it has enough partitions that have no rows.
        let counts = position != position::HEAD || self.entries > 1;
        if counts && LiveRow::new(merged.row, shadow, self.command.now).is_some() {
            self.rows_left = self.rows_left.map(|rows| rows.saturating_sub(1));
        }
    }
}

impl EntrySink for Copier<'_> {
    fn partition(&mut self, key: &[u8], head: Option<&Merged>) -> Result<Flow> {
        if self.is_full()? && self.entries > 1 && self.cut_at(position::end(self.command.reversed).to_vec()) {
            return Ok(Flow::Stop);
        }
        key.clone_into(&mut self.key);
        self.partition = head.map_or(Deletion::NONE, |head| head.row.header.deletion);
        self.head.clear();
        match head {
            _ if !self.is_wanted(position::HEAD, head, Deletion::NONE) => return Ok(Flow::NextPartition),
            Some(head) if self.picks_rows() => self.head.extend_from_slice(head.body),
            Some(head) => self.copy(position::HEAD, head, Deletion::NONE),
            None => {}
        }
        Ok(Flow::Next)
    }

    fn row(&mut self, position: &[u8], row: &Merged, range: Deletion) -> Result<Flow> {
        if self.is_full()? && self.cut_at(self.beside(position, false)) {
            return Ok(Flow::Stop);
        }
        let deletion = range.max(self.partition);
        if self.is_wanted(position, Some(row), deletion) {
            let body = &std::mem::take(&mut self.head)[..];
            Row::decode(body)
                .into_iter()
                .for_each(|row| self.copy(position::HEAD, &Merged { body, row }, Deletion::NONE));
            self.copy(position, row, deletion);
        }
        Ok(Flow::Next)
    }

    fn marker(&mut self, bound: &[u8], range: Deletion) -> Result<Flow> {
        // A read that resumes inside a deleted range names the last row that it had.
        let bound = if position::is_bound(bound) { bound.to_vec() } else { self.beside(bound, true) };
        let is_full = self.is_full()?;
        let slice_end = |bound| self.command.slices.end_after(bound, self.command.reversed);
        // Where markers repeat a deletion depends on how the data is stored.
        if self.open.as_ref().is_some_and(|(start, open)| *open == range && slice_end(start) == slice_end(&bound)) {
            return Ok(Flow::Next);
        } else if is_full && self.cut_at(bound.clone()) {
            return Ok(Flow::Stop);
        }
        self.close(&bound);
        self.open = (range > self.partition && !self.picks_rows()).then_some((bound, range));
        Ok(Flow::Next)
    }

    fn end_partition(&mut self) -> Result<Flow> {
        self.close(position::end(self.command.reversed));
        Ok(Flow::Next)
    }

    fn count_files(&mut self, files: u32) {
        self.files = self.files.saturating_add(files);
    }
}
