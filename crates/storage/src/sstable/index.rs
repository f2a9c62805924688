//! A sorted list of frames by where they start: a page lists blocks, and the summary lists pages.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use model::key::compare;
use model::varint::{self, take, take_bytes};

use super::bloom::Filter;
use crate::prefetch::prefetch;
use crate::run::{fence, token};

/// How far from its guess a search looks first.
const NEAR: usize = 5;

/// Where a frame lies in its file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    pub offset: u64,
    pub length: u32,
}

/// The place at which a frame starts: a partition's key, and a position that is empty unless the partition
/// began in an earlier frame. A key may be cut short, so long as it stays past all in the frame before.
pub type Start<'a> = (&'a [u8], &'a [u8]);

#[derive(Default)]
pub struct IndexWriter {
    entries: Vec<u8>,
    count: usize,
    end: u64,
}

impl IndexWriter {
    pub fn push(&mut self, (key, position): Start, extent: Extent) {
        varint::put(&mut self.entries, extent.offset - self.end);
        varint::put(&mut self.entries, u64::from(extent.length));
        varint::put_bytes(&mut self.entries, key);
        varint::put_bytes(&mut self.entries, position);
        (self.count, self.end) = (self.count + 1, extent.offset + u64::from(extent.length));
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn bytes(&self) -> usize {
        self.entries.len()
    }

    pub fn first(&self) -> Option<Start<'_>> {
        let input = &mut &self.entries[..];
        take(input).and(take(input))?;
        take_bytes(input).zip(take_bytes(input))
    }

    /// The encoded entries, to which a filter may be appended.
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        varint::put_bytes(&mut bytes, &self.entries);
        bytes
    }
}

/// Never empty.
pub struct Index {
    /// The token of each entry. Searches seldom look further.
    tokens: Box<[u64]>,
    /// The first token, and the mean distance to the next.
    spread: (u64, u64),
    /// How each entry's position starts, unless all are empty.
    fences: Box<[u128]>,
    frames: Box<[Frame]>,
    entries: Box<[u8]>,
    pub filter: Filter,
}

struct Frame {
    offset: u64,
    length: u32,
    /// Where its start lies in `entries`.
    start_at: u32,
    may_be_cached: AtomicBool,
}

impl Index {
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut filter = bytes;
        let entries = take_bytes(&mut filter)?;
        let (mut tokens, mut fences, mut frames) = (Vec::new(), Vec::new(), Vec::new());
        let (input, mut end) = (&mut { entries }, 0u64);
        while !input.is_empty() {
            let (offset, length) = (end.checked_add(take(input)?)?, take(input)?.try_into().ok()?);
            end = offset.checked_add(u64::from(length))?;
            frames.push(Frame {
                offset,
                length,
                start_at: (entries.len() - input.len()) as u32,
                may_be_cached: false.into(),
            });
            tokens.push(token(take_bytes(input)?));
            fences.push(fence(take_bytes(input)?));
        }
        if fences.iter().all(|&fence| fence == 0) {
            fences = Vec::new();
        }
        let (&first, &last) = tokens.first().zip(tokens.last()).filter(|_| tokens.is_sorted())?;
        let spread = (first, ((last - first) / tokens.len() as u64).max(1));
        let (tokens, fences, frames) = (tokens.into(), fences.into(), frames.into());
        Some(Self { tokens, spread, fences, frames, entries: entries.into(), filter: Filter::decode(filter) })
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        let lists = size_of_val(&*self.tokens) + size_of_val(&*self.frames) + size_of_val(&*self.fences);
        lists + self.entries.len() + self.filter.bytes() + size_of::<Self>()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.frames.len()
    }

    #[inline]
    pub fn extent(&self, index: usize) -> Extent {
        Extent { offset: self.frames[index].offset, length: self.frames[index].length }
    }

    /// A note on a frame that spares most of the lookups in the cache that would fail.
    #[inline]
    pub fn may_be_cached(&self, index: usize) -> &AtomicBool {
        &self.frames[index].may_be_cached
    }

    /// The first and last token that a frame may have, if none has more than `last`.
    pub fn tokens(&self, index: usize, last: u64) -> (u64, u64) {
        (self.tokens[index], self.tokens.get(index + 1).copied().unwrap_or(last))
    }

    /// The last frame that starts at or before `place`, or else the first.
    #[inline]
    pub fn find(&self, place: Start) -> usize {
        let guess = self.guess(place);
        let is_right =
            (guess == 0 || self.starts_by(guess - 1, place)) && (guess == self.len() || !self.starts_by(guess, place));
        if is_right { guess } else { count_leading(0..self.len(), |at| self.starts_by(at, place)) }.saturating_sub(1)
    }

    /// Whether `place` lies between the start of a frame and that of the next one in this index.
    #[inline]
    pub fn holds(&self, index: usize, place: Start) -> bool {
        index + 1 < self.len() && self.starts_by(index, place) && !self.starts_by(index + 1, place)
    }

    #[inline(always)]
    fn starts_by(&self, index: usize, place: Start) -> bool {
        let exactly = || {
            let input = &mut &self.entries[self.frames[index].start_at as usize..];
            let (key, position) = take_bytes(input).zip(take_bytes(input)).unwrap_or_default();
            compare(key, place.0).then_with(|| compare(position, place.1))
        };
        self.tokens[index].cmp(&token(place.0)).then_with(exactly).is_le()
    }

    /// How many frames start at or before `place`, going by tokens and fences alone.
    #[inline]
    pub fn guess(&self, (key, position): Start) -> usize {
        let (wanted, tokens) = (token(key), &self.tokens[..]);
        if !self.fences.is_empty() {
            let wanted = (wanted, fence(position));
            return count_leading(0..tokens.len(), |at| (tokens[at], self.fences[at]) <= wanted);
        }
        let near = self.near(wanted);
        let is_near = tokens[near.start] <= wanted && wanted < tokens[near.end - 1];
        let range = if is_near { near } else { 0..tokens.len() };
        range.start + tokens[range].partition_point(|&token| token <= wanted)
    }

    /// The frames among which a token lies if tokens are spread evenly, as they are unless keys were chosen to collide.
    #[inline]
    fn near(&self, token: u64) -> Range<usize> {
        let likely = (token.saturating_sub(self.spread.0) / self.spread.1).min(self.len() as u64 - 1) as usize;
        likely.saturating_sub(NEAR)..(likely + NEAR + 1).min(self.len())
    }

    /// Prefetches what a lookup of a token most likely needs.
    #[inline]
    pub fn prefetch(&self, token: u64) {
        self.filter.prefetch(token);
        if self.fences.is_empty() {
            let near = self.near(token);
            prefetch(&self.tokens[near.clone()]);
            prefetch(&self.frames[near]);
        }
    }
}

/// Where in `range` the indexes that pass end. It tries eight at a time, so that their cache misses overlap.
#[inline]
fn count_leading(mut range: Range<usize>, passes: impl Fn(usize) -> bool) -> usize {
    while !range.is_empty() {
        let step = range.len().div_ceil(8);
        range.start += step * range.clone().skip(step - 1).step_by(step).filter(|&at| passes(at)).count();
        range.end = range.end.min(range.start + step - 1);
    }
    range.start
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_wide_search_finds_every_boundary() {
        for length in 0..300 {
            (0..=length).for_each(|end| assert_eq!(super::count_leading(0..length, |at| at < end), end));
        }
    }
}
