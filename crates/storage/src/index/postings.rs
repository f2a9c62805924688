//! Finds the first places that a lookup asks for, in all of a table's memtables and SSTables.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use model::entry::entries;
use model::index::{Lookup, Term};
use model::key::position;
use model::read::{Interrupt, Pace};

use super::posting::{self, Place};
use crate::error::ReadError;
use crate::run::token;
use crate::sstable::{FileSource, SsTable};
use crate::table::Version;

/// How many postings may be looked at where no thread may be held up.
const INLINE_POSTINGS: usize = 8192;

/// What is wanted of any lookup.
pub struct Search<'a> {
    pub version: &'a Version,
    /// Places from the first up to but not including the second.
    pub between: (&'a [u8], &'a [u8]),
    pub count: usize,
    /// After looking at this many postings, a scan would be cheaper.
    pub patience: usize,
    pub pace: Pace,
}

/// The first places in order.
pub struct Postings {
    pub places: Vec<Place>,
    /// If there may be more: the first that is not known. All before it are.
    pub horizon: Option<Place>,
    pub is_of_partitions: bool,
    looked_at: usize,
}

/// Why a search ends early: an error, or else that it is not worth it.
type Stop = Option<ReadError>;

fn or_stop<T>(result: Result<T, ReadError>) -> ControlFlow<Stop, T> {
    result.map_or_else(|error| Break(Some(error)), Continue)
}

impl Search<'_> {
    /// `None` if some data lacks the index, or the lookup asks for too much.
    pub fn run(&self, lookup: &Lookup) -> Result<Option<Postings>, ReadError> {
        let mut found =
            Postings { places: Vec::new(), horizon: None, is_of_partitions: lookup.is_of_partitions, looked_at: 0 };
        match self.gather(lookup, &mut found) {
            Continue(()) => {
                found.trim(self.count);
                Ok(Some(found))
            }
            Break(stop) => stop.map_or(Ok(None), Err),
        }
    }

    fn gather(&self, lookup: &Lookup, found: &mut Postings) -> ControlFlow<Stop> {
        // A read that goes on inside a partition still needs that partition's posting.
        let start = match posting::split(self.between.0) {
            (partition, position) if lookup.is_of_partitions && position != position::LAST => partition,
            _ => self.between.0,
        };
        for memtable in &self.version.memtables {
            let recent = memtable.index(lookup.index).map_or(Break(None), Continue)?;
            for &range in &lookup.ranges {
                recent.visit(range, start, |place| self.offer(place, start, found))?;
            }
        }
        for part in &self.version.sstables {
            for segment in part.sstable.segments(lookup.index).map_or(Break(None), Continue)? {
                let (first, last) = segment.descriptor.tokens;
                for &range in lookup.ranges.iter().filter(|range| range.0 <= last && first <= range.1) {
                    self.read_segment(segment, range, start, found)?;
                }
            }
        }
        Continue(())
    }

    fn read_segment(
        &self,
        segment: &Arc<SsTable>,
        (first, last): (Term, Term),
        start: &[u8],
        found: &mut Postings,
    ) -> ControlFlow<Stop> {
        let source = match first == last {
            true => FileSource::one(segment, &first.to_be_bytes(), start, self.pace),
            false => FileSource::scan(segment.clone(), &first.to_be_bytes(), self.pace),
        };
        let Some(mut source) = or_stop(source)? else { return Continue(()) };
        while token(source.key()) <= last {
            or_stop(source.seek_run(start))?;
            'term: loop {
                for entry in entries(source.run()) {
                    let place = if found.is_of_partitions { posting::split(entry.position).0 } else { entry.position };
                    if !self.offer(place, start, found)? {
                        break 'term;
                    }
                }
                if !or_stop(source.step_run(false))? {
                    break;
                }
            }
            if token(source.key()) == last || !or_stop(source.next_partition())? {
                break;
            }
        }
        Continue(())
    }

    /// Says whether a later place could still be wanted.
    #[inline]
    fn offer(&self, place: &[u8], start: &[u8], found: &mut Postings) -> ControlFlow<Stop, bool> {
        found.looked_at += 1;
        if found.looked_at > self.patience {
            return Break(None);
        } else if found.looked_at > INLINE_POSTINGS && self.pace != Pace::Blocking {
            return Break(Some(Interrupt::WouldRunLong.into()));
        } else if place >= found.horizon.as_deref().unwrap_or(self.between.1) {
            return Continue(false);
        } else if place >= start {
            found.places.push(place.into());
            if found.places.len() > 2 * self.count {
                found.trim(self.count);
            }
        }
        Continue(true)
    }
}

impl Postings {
    fn trim(&mut self, count: usize) {
        self.places.sort_unstable();
        self.places.dedup();
        if self.places.len() > count {
            self.horizon = self.places.drain(count..).next();
        }
    }

    /// False only if it is certain that no row at or in `place` is asked for.
    pub fn may_have(&self, place: &[u8]) -> bool {
        let (partition, position) = posting::split(place);
        let wanted = if self.is_of_partitions || position == position::HEAD { partition } else { place };
        let next = self.places.get(self.places.partition_point(|it| it[..] < *wanted)).or(self.horizon.as_ref());
        next.is_some_and(|next| next[..] < *wanted || next.starts_with(wanted))
    }
}
