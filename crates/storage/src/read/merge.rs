//! Joins the versions of a partition that several sources hold.
//!
//! The cursor whose entry comes first gives entries straight from its block until it reaches another cursor's.
//! Only where two hold the same position are rows merged, into a buffer.

use std::cmp::Ordering;
use std::mem;
use std::ops::Bound;

use model::entry::Entry;
use model::key::compare;
use model::read::{Flow, Pace};
use model::row::{self, Deletion, Row};

use super::cursor::{Cursor, Source, precedes};
use super::deferred::Deferred;
use super::selection::Selection;
use crate::error::ReadError;
use crate::run::token;
use crate::sstable::FileSource;
use crate::table::Part;

type Result<T> = std::result::Result<T, ReadError>;

/// A row, both as bytes and decoded.
pub struct Merged<'a> {
    pub body: &'a [u8],
    pub row: Row<'a>,
}

/// Takes merged entries, dead or alive.
pub trait EntrySink {
    fn partition(&mut self, key: &[u8], head: Option<&Merged>) -> Result<Flow>;

    /// `range` is the range tombstone in force over the row.
    fn row(&mut self, position: &[u8], row: &Merged, range: Deletion) -> Result<Flow>;

    /// `range` is in force from `bound` on, in the direction of travel. A slice starts with none unless told.
    /// The answer is to go on or to stop.
    fn marker(&mut self, bound: &[u8], range: Deletion) -> Result<Flow>;

    fn end_partition(&mut self) -> Result<Flow>;

    /// So many more SSTables have been opened for it.
    fn count_files(&mut self, _files: u32) {}
}

#[derive(Default)]
pub struct Merge {
    /// During a scan, in order of their current keys.
    cursors: Vec<Cursor>,
    /// The files that a scan has not reached, the nearest last.
    later: Vec<(Part, Pace)>,
    /// How many files have been added.
    pub(super) files: u32,
    buffers: Buffers,
}

/// Holds the merge of the versions of one row.
#[derive(Default)]
struct Buffers {
    merged: Vec<u8>,
    spare: Vec<u8>,
    position: Vec<u8>,
}

impl Buffers {
    /// Merges in one more version. False if it does not decode.
    fn add(&mut self, body: &[u8]) -> bool {
        let Some(row) = Row::decode(body) else { return false };
        match Row::decode(&self.merged) {
            Some(so_far) => {
                self.spare.clear();
                row::merge(&so_far, &row, &mut self.spare);
                mem::swap(&mut self.merged, &mut self.spare);
            }
            None => self.merged.extend_from_slice(body),
        }
        true
    }

    /// The result, if any version was added.
    #[inline]
    fn row(&self) -> Option<Merged<'_>> {
        Row::decode(&self.merged).map(|row| Merged { body: &self.merged, row })
    }
}

impl Merge {
    #[inline]
    pub(super) fn add(&mut self, source: Source) {
        self.files += u32::from(matches!(source, Source::File(_)));
        self.cursors.push(Cursor::new(source));
    }

    /// Adds a file to a scan, to be opened at its first token.
    pub(super) fn add_later(&mut self, part: Part, pace: Pace) {
        self.later.insert(self.later.partition_point(|(other, _)| other.tokens.0 > part.tokens.0), (part, pace));
    }

    /// No partition that a scan has yet to give has a lower token. `None` if there is none.
    pub fn next_token(&self) -> Option<u64> {
        let later = self.later.last().map(|(part, _)| part.tokens.0);
        self.cursors.iter().map(|cursor| token(cursor.source.key())).chain(later).min()
    }

    /// Opens the files that may have the next partition up to the token `last`.
    #[inline]
    fn open_reached(&mut self, last: u64) -> Result<()> {
        let reached = |cursors: &[Cursor]| cursors.first().map_or(last, |first| token(first.source.key()).min(last));
        while let Some((part, pace)) = self.later.pop_if(|(part, _)| part.tokens.0 <= reached(&self.cursors)) {
            if let Some(source) = FileSource::scan(part.sstable, &part.tokens.0.to_be_bytes(), pace)? {
                self.add(Source::File(source));
                self.cursors.sort_by(order);
            }
        }
        Ok(())
    }

    /// Reads the one partition that all sources stand on, and says whether the sink would take another.
    #[inline]
    pub(super) fn one(
        &mut self,
        key: &[u8],
        deferred: &mut [Deferred],
        selection: &Selection,
        sink: &mut impl EntrySink,
    ) -> Result<bool> {
        deferred.sort_by(|a, b| if selection.reversed { compare(b.from, a.from) } else { compare(a.from, b.from) });
        deferred.iter().for_each(|_| self.cursors.push(Cursor::empty()));
        if self.cursors.is_empty() {
            return Ok(true);
        }
        let partition =
            Partition { cursors: &mut self.cursors, deferred, deleted: Deletion::NONE, buffers: &mut self.buffers };
        Ok(partition.read(Some(key), selection, sink)?.is_some_and(|flow| flow != Flow::Stop))
    }

    /// Reads partitions up to `end`. If the sink stops at the end of one, another call goes on with the next.
    /// Says whether there are no more.
    pub fn scan(&mut self, end: Bound<&[u8]>, selection: &Selection, sink: &mut impl EntrySink) -> Result<bool> {
        let last = match end {
            Bound::Included(end) | Bound::Excluded(end) => token(end),
            Bound::Unbounded => u64::MAX,
        };
        self.cursors.sort_by(order);
        loop {
            self.open_reached(last)?;
            let Some(first) = self.cursors.first() else { break };
            match end {
                Bound::Included(end) if precedes::<false>(end, first.source.key()) => break,
                Bound::Excluded(end) if !precedes::<false>(first.source.key(), end) => break,
                _ => {}
            }
            let holders = 1 + self.cursors[1..].iter().take_while(|other| order(first, other).is_eq()).count();
            let partition = Partition {
                cursors: &mut self.cursors[..holders],
                deferred: &[],
                deleted: Deletion::NONE,
                buffers: &mut self.buffers,
            };
            let Some(flow) = partition.read(None, selection, sink)? else { return Ok(false) };
            for mut index in (0..holders).rev() {
                if !self.cursors[index].source.next_partition()? {
                    self.cursors.remove(index);
                    continue;
                }
                while self.cursors.get(index + 1).is_some_and(|next| order(next, &self.cursors[index]).is_lt()) {
                    self.cursors.swap(index, index + 1);
                    index += 1;
                }
            }
            if flow == Flow::Stop {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

#[inline]
fn order(a: &Cursor, b: &Cursor) -> Ordering {
    let (a, b) = (a.source.key(), b.source.key());
    token(a).cmp(&token(b)).then_with(|| a.cmp(b))
}

/// The cursors that stand on one partition.
struct Partition<'a> {
    cursors: &'a mut [Cursor],
    /// In the order in which they are needed. The last cursors are empty, and keep their places.
    deferred: &'a [Deferred<'a>],
    /// The partition's tombstone. A read of one partition passes over the files that lie wholly under it.
    deleted: Deletion,
    buffers: &'a mut Buffers,
}

impl Partition<'_> {
    /// Gives what the sink said at the partition's end, or `None` if it stopped before then.
    #[inline]
    fn read(mut self, key: Option<&[u8]>, selection: &Selection, sink: &mut impl EntrySink) -> Result<Option<Flow>> {
        self.buffers.merged.clear();
        for cursor in &mut *self.cursors {
            if cursor.begin()?.is_some_and(|head| !self.buffers.add(head)) {
                return Err(cursor.source.damaged());
            }
        }
        self.deleted = self.buffers.row().map_or(Deletion::NONE, |head| head.row.header.deletion);
        if key.is_some() && !self.deleted.is_none() {
            self.cursors.iter_mut().filter(|it| it.source.is_under(self.deleted)).for_each(|it| *it = Cursor::empty());
        }
        let key = key.unwrap_or_else(|| self.cursors[0].source.key());
        let resume = selection.resume_in(key);
        let mut flow = sink.partition(key, self.buffers.row().as_ref())?;
        if matches!(flow, Flow::Next | Flow::SkipTo(_)) {
            let slices = selection.slices.iter();
            flow = match selection.reversed {
                false => self.slices::<false>(slices, resume, flow, sink)?,
                true => self.slices::<true>(slices.rev().map(|(start, end)| (end, start)), resume, flow, sink)?,
            };
        }
        if flow == Flow::Stop { Ok(None) } else { sink.end_partition().map(Some) }
    }

    /// Reads from one bound to the other of each slice, but nothing up to `resume` or what `flow` skips.
    #[inline]
    fn slices<'s, const REVERSED: bool>(
        &mut self,
        slices: impl Iterator<Item = (&'s [u8], &'s [u8])>,
        resume: Option<&[u8]>,
        mut flow: Flow,
        sink: &mut impl EntrySink,
    ) -> Result<Flow> {
        fn further<'a, const REVERSED: bool>(a: &'a [u8], b: &'a [u8]) -> &'a [u8] {
            if precedes::<REVERSED>(a, b) { b } else { a }
        }
        for (from, to) in slices {
            let mut reached = resume.map_or(from, |resume| further::<REVERSED>(from, resume));
            // The last that the sink was told of. A seek may pass the marker that ends it.
            let mut told = Deletion::NONE;
            loop {
                let from = if let Flow::SkipTo(bound) = &flow { further::<REVERSED>(reached, bound) } else { reached };
                if !precedes::<REVERSED>(from, to) {
                    break;
                }
                self.open_deferred::<REVERSED>(from, sink)?;
                let pause = self.deferred.first().map(|next| next.from).filter(|at| precedes::<REVERSED>(at, to));
                self.cursors.iter_mut().try_for_each(|cursor| cursor.seek::<REVERSED>(from))?;
                let range = self.range();
                if range != told && sink.marker(from, range)? == Flow::Stop {
                    return Ok(Flow::Stop);
                }
                flow = self.entries::<REVERSED>(pause.unwrap_or(to), sink)?;
                match (&flow, pause) {
                    (Flow::Next, None) => break,
                    (Flow::Next, Some(pause)) => reached = pause,
                    (Flow::SkipTo(_), _) => {}
                    (Flow::NextPartition | Flow::Stop, _) => return Ok(flow),
                }
                told = self.range();
            }
        }
        Ok(Flow::Next)
    }

    /// The range tombstone in force where the cursors stand.
    #[inline]
    fn range(&self) -> Deletion {
        self.cursors.iter().fold(Deletion::NONE, |range, cursor| range.max(cursor.open))
    }

    /// Opens the files that are needed from `position` on.
    #[inline]
    fn open_deferred<const REVERSED: bool>(&mut self, position: &[u8], sink: &mut impl EntrySink) -> Result<()> {
        while let [next, rest @ ..] = self.deferred
            && !precedes::<REVERSED>(position, next.from)
        {
            let opened = next.open(position)?;
            sink.count_files(opened.is_some().into());
            if let Some(source) = opened.filter(|source| !source.is_under(self.deleted)) {
                self.cursors[self.cursors.len() - self.deferred.len()] = Cursor::new(source);
            }
            self.deferred = rest;
        }
        Ok(())
    }

    /// Gives the sink the entries before `end`, until it asks for anything but the next.
    #[inline]
    fn entries<const REVERSED: bool>(&mut self, end: &[u8], sink: &mut impl EntrySink) -> Result<Flow> {
        loop {
            self.cursors.iter_mut().try_for_each(Cursor::settle::<REVERSED>)?;
            // The cursor whose entry comes first, that entry's position, and the nearest one of any other.
            let (mut leader, mut first, mut second) = (None, end, end);
            for (index, cursor) in self.cursors.iter().enumerate() {
                let Some((Entry { position, .. }, _)) = cursor.peek::<REVERSED>() else { continue };
                if precedes::<REVERSED>(position, first) {
                    (leader, first, second) = (Some(index), position, first);
                } else if precedes::<REVERSED>(position, second) {
                    second = position;
                }
            }
            let Some(leader) = leader else { return Ok(Flow::Next) };
            let flow = if precedes::<REVERSED>(first, second) {
                let others = self.cursors.iter().enumerate().filter(|(index, _)| *index != leader);
                let others = others.fold(Deletion::NONE, |open, (_, cursor)| open.max(cursor.open));
                let (at, open, flow) = drain::<REVERSED>(&self.cursors[leader], second, others, sink)?;
                (self.cursors[leader].at, self.cursors[leader].open) = (at, open);
                flow
            } else {
                first.clone_into(&mut self.buffers.position);
                self.tie::<REVERSED>(sink)?
            };
            if !matches!(flow, Flow::Next) {
                return Ok(flow);
            }
        }
    }

    /// Takes the entry at `buffers.position` from every cursor that has one.
    fn tie<const REVERSED: bool>(&mut self, sink: &mut impl EntrySink) -> Result<Flow> {
        self.buffers.merged.clear();
        let mut range = Deletion::NONE;
        for cursor in &mut *self.cursors {
            if let Some((entry, next)) = cursor.peek::<REVERSED>()
                && entry.position == self.buffers.position
            {
                if entry.is_marker() {
                    cursor.open = beyond::<REVERSED>(entry).ok_or_else(|| cursor.source.damaged())?;
                } else if !self.buffers.add(entry.body) {
                    return Err(cursor.source.damaged());
                }
                cursor.at = next;
            }
            range = range.max(cursor.open);
        }
        match self.buffers.row() {
            Some(row) => sink.row(&self.buffers.position, &row, range),
            None => sink.marker(&self.buffers.position, range),
        }
    }
}

/// Gives the sink the entries of one cursor's run before `limit`, under the range tombstone of the `others`.
/// Returns the cursor's new place and range tombstone.
#[inline(always)]
fn drain<const REVERSED: bool>(
    cursor: &Cursor,
    limit: &[u8],
    others: Deletion,
    sink: &mut impl EntrySink,
) -> Result<(usize, Deletion, Flow)> {
    let (run, mut at, mut open) = (cursor.source.run(), cursor.at, cursor.open);
    let mut range = open.max(others);
    while let Some((entry, next)) = cursor.entry::<REVERSED>(run, at)
        && precedes::<REVERSED>(entry.position, limit)
    {
        at = next;
        if entry.is_marker() {
            open = beyond::<REVERSED>(entry).ok_or_else(|| cursor.source.damaged())?;
            range = open.max(others);
            if sink.marker(entry.position, range)? == Flow::Stop {
                return Ok((at, open, Flow::Stop));
            }
            continue;
        }
        let row = Row::decode(entry.body).ok_or_else(|| cursor.source.damaged())?;
        match sink.row(entry.position, &Merged { body: entry.body, row }, range)? {
            Flow::Next => {}
            flow => return Ok((at, open, flow)),
        }
    }
    Ok((at, open, Flow::Next))
}

/// The range tombstone in force on the far side of a marker.
#[inline]
fn beyond<const REVERSED: bool>(entry: Entry) -> Option<Deletion> {
    entry.marker().map(|marker| if REVERSED { marker.before } else { marker.after })
}
