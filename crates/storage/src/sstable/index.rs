//! A sorted list of frames by where they start: a page lists blocks, and the summary lists pages.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use model::key::compare;
use model::varint::{self, take, take_bytes};

use super::bloom::Filter;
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
/// began in an earlier frame.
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
    tokens: Vec<u64>,
    /// The first token, and the mean distance to the next.
    spread: (u64, u64),
    /// How each entry's position starts, unless all are empty.
    fences: Vec<u128>,
    frames: Vec<Frame>,
    entries: Vec<u8>,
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
        Some(Self { tokens, spread, fences, frames, entries: entries.to_vec(), filter: Filter::decode(filter) })
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        let lists = (size_of::<u64>() + size_of::<Frame>()) * self.tokens.capacity()
            + size_of::<u128>() * self.fences.capacity();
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
        let starts_by = |frame: &Frame| {
            let input = &mut &self.entries[frame.start_at as usize..];
            let (key, position) = take_bytes(input).zip(take_bytes(input)).unwrap_or_default();
            compare(key, place.0).then_with(|| compare(position, place.1)).is_le()
        };
        let wanted = token(place.0);
        let passes = |at: usize| self.tokens[at] < wanted || (self.tokens[at] == wanted && starts_by(&self.frames[at]));
        let guess = self.guess(place);
        let is_right = (guess == 0 || passes(guess - 1)) && (guess == self.len() || !passes(guess));
        if is_right { guess } else { self.frames.partition_point(starts_by) }.saturating_sub(1)
    }

    /// How many frames start at or before `place`, going by tokens and fences alone.
    #[inline]
    pub fn guess(&self, (key, position): Start) -> usize {
        let (wanted, tokens) = (token(key), &self.tokens[..]);
        if !self.fences.is_empty() {
            let wanted = (wanted, fence(position));
            return count_leading(0..tokens.len(), |at| (tokens[at], self.fences[at]) <= wanted);
        }
        let likely = self.likely(wanted);
        let (low, high) = (likely.saturating_sub(NEAR), (likely + NEAR).min(tokens.len() - 1));
        let (low, high) = if tokens[low] <= wanted && wanted < tokens[high] { (low, high) } else { (0, tokens.len()) };
        low + tokens[low..high].partition_point(|&token| token <= wanted)
    }

    /// The frame that has a token if tokens are spread evenly, as they are unless keys were chosen to collide.
    #[inline]
    fn likely(&self, token: u64) -> usize {
        (token.saturating_sub(self.spread.0) / self.spread.1).min(self.len() as u64 - 1) as usize
    }

    /// Prefetches the frames among which a token most likely lies, so that this overlaps the search for it.
    #[inline]
    pub fn prefetch(&self, token: u64) {
        let likely = self.likely(token);
        let length = |at: usize| self.frames.get(at).map_or(0, |frame| frame.length);
        std::hint::black_box(length(likely.wrapping_sub(2)) ^ length(likely) ^ length(likely + 2));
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
