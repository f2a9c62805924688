//! A place among the entries of one source, moving in one direction.

use model::entry::Entry;
use model::key::{compare, position};
use model::row::Deletion;

use crate::error::ReadError;
use crate::memtable::MemorySource;
use crate::prefetch::prefetch;
use crate::run::{first_position, open_at_start};
use crate::sstable::FileSource;

type Result<T> = std::result::Result<T, ReadError>;

/// Partitions in key order, each one or more runs of entries.
pub enum Source {
    Memory(MemorySource),
    File(FileSource),
}

impl Source {
    #[inline(always)]
    pub fn key(&self) -> &[u8] {
        match self {
            Self::Memory(source) => source.key(),
            Self::File(source) => source.key(),
        }
    }

    #[inline(always)]
    pub fn run(&self) -> &[u8] {
        match self {
            Self::Memory(source) => source.run(),
            Self::File(source) => source.run(),
        }
    }

    #[inline]
    pub fn next_partition(&mut self) -> Result<bool> {
        match self {
            Self::Memory(source) => Ok(source.next_partition()),
            Self::File(source) => source.next_partition(),
        }
    }

    /// True only if `deletion` covers all that it has.
    #[inline]
    pub fn is_under(&self, deletion: Deletion) -> bool {
        matches!(self, Self::File(source) if deletion.covers(source.max_timestamp()))
    }

    #[inline]
    fn may_have_head(&self) -> bool {
        match self {
            Self::Memory(source) => source.may_have_head(),
            Self::File(source) => source.has_head(),
        }
    }

    #[inline]
    fn seek_run(&mut self, position: &[u8]) -> Result<bool> {
        match self {
            Self::Memory(source) => Ok(source.seek_run(position)),
            Self::File(source) => source.seek_run(position),
        }
    }

    #[inline]
    fn step_run(&mut self, reversed: bool) -> Result<bool> {
        match self {
            Self::Memory(source) => Ok(source.step_run(reversed)),
            Self::File(source) => source.step_run(reversed),
        }
    }

    /// The error for bytes of this source that do not decode.
    #[cold]
    pub fn damaged(&self) -> ReadError {
        match self {
            Self::Memory(_) => unreachable!("memtables hold only what was encoded here"),
            Self::File(source) => source.damaged(),
        }
    }
}

pub struct Cursor {
    pub source: Source,
    /// Going forward, the offset of the next entry. In reverse, how many of `offsets` are still to come.
    pub at: usize,
    /// In reverse, the offsets of the run's entries up to where the cursor came in.
    offsets: Vec<u32>,
    /// The range tombstone in force between the last entry and the next.
    pub open: Deletion,
    /// Whether the cursor has been placed in the current partition.
    placed: bool,
}

impl Cursor {
    #[inline]
    pub fn new(source: Source) -> Self {
        Self { source, at: 0, offsets: Vec::new(), open: Deletion::NONE, placed: false }
    }

    pub fn empty() -> Self {
        Self::new(Source::Memory(MemorySource::default()))
    }

    /// Begins the current partition, and gives its head if it has one.
    #[inline]
    pub fn begin(&mut self) -> Result<Option<&[u8]>> {
        self.placed = false;
        if !self.source.may_have_head() {
            return Ok(None);
        }
        self.source.seek_run(position::HEAD)?;
        let first = Entry::take(&mut self.source.run());
        Ok(first.filter(|entry| entry.position.is_empty()).map(|head| head.body))
    }

    /// The entry of `run` at `at`, and the `at` that follows it. `None` at the end of the run.
    #[inline(always)]
    pub fn entry<'a, const REVERSED: bool>(&self, run: &'a [u8], at: usize) -> Option<(Entry<'a>, usize)> {
        let offset = if REVERSED { *self.offsets.get(at.checked_sub(1)?)? as usize } else { at };
        let mut rest = run.get(offset..)?;
        let entry = Entry::take(&mut rest)?;
        Some((entry, if REVERSED { at - 1 } else { run.len() - rest.len() }))
    }

    #[inline(always)]
    pub fn peek<const REVERSED: bool>(&self) -> Option<(Entry<'_>, usize)> {
        self.entry::<REVERSED>(self.source.run(), self.at)
    }

    /// If the run is used up, goes on into the next, so that [`peek`](Self::peek) fails only at the partition's end.
    #[inline(always)]
    pub fn settle<const REVERSED: bool>(&mut self) -> Result<()> {
        if self.at == if REVERSED { 0 } else { self.source.run().len() } {
            if self.source.step_run(REVERSED)? {
                self.at = 0;
                if REVERSED {
                    self.index_before(&[position::AFTER; 2])?;
                }
            }
        } else if !REVERSED && self.peek::<REVERSED>().is_none() {
            return Err(self.source.damaged());
        }
        Ok(())
    }

    /// Moves to the first entry past `bound`. Within a partition, bounds come in the direction of travel.
    #[inline]
    pub fn seek<const REVERSED: bool>(&mut self, bound: &[u8]) -> Result<()> {
        if self.placed && self.peek::<REVERSED>().is_some_and(|(entry, _)| precedes::<REVERSED>(bound, entry.position))
        {
            return Ok(());
        }
        let moved = self.source.seek_run(bound)?;
        let from_start = !std::mem::replace(&mut self.placed, true) || moved;
        if REVERSED {
            self.open = self.index_before(bound)?;
            return Ok(());
        }
        let run = self.source.run();
        if from_start {
            prefetch_if_before(run, bound);
            (self.at, self.open) = (0, open_at_start(run));
        }
        while let Some((entry, next)) = self.entry::<false>(run, self.at)
            && !precedes::<false>(bound, entry.position)
        {
            self.open = entry.marker().map_or(self.open, |marker| marker.after);
            self.at = next;
        }
        Ok(())
    }

    /// Lists the run's entries before `bound`, and gives the range tombstone in force just before it.
    fn index_before(&mut self, bound: &[u8]) -> Result<Deletion> {
        let run = self.source.run();
        let (mut rest, mut open) = (run, open_at_start(run));
        prefetch_if_before(run, bound);
        self.offsets.clear();
        self.offsets.reserve(run.len().min(4096) / 32);
        while !rest.is_empty() {
            let offset = (run.len() - rest.len()) as u32;
            let entry = Entry::take(&mut rest).ok_or_else(|| self.source.damaged())?;
            if !precedes::<false>(entry.position, bound) {
                break;
            }
            self.offsets.push(offset);
            open = entry.marker().map_or(open, |marker| marker.after);
        }
        self.at = self.offsets.len();
        Ok(open)
    }
}

/// Prefetches a run that has to be searched for `bound`.
#[inline]
fn prefetch_if_before(run: &[u8], bound: &[u8]) {
    if precedes::<false>(first_position(run), bound) {
        prefetch(run);
    }
}

/// Whether `a` comes before `b` in the direction of travel.
#[inline(always)]
pub fn precedes<const REVERSED: bool>(a: &[u8], b: &[u8]) -> bool {
    if REVERSED { compare(b, a) } else { compare(a, b) }.is_lt()
}
