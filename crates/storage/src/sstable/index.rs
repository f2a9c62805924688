//! A sorted list of frames by where they start: a page lists blocks, and the summary lists pages.

use model::key::compare;
use model::varint::{self, take, take_bytes};

use super::bloom;
use crate::run::token;

/// How far from its guess a search looks first.
const NEAR: usize = 7;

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
    /// Each frame, and where its start lies in `bytes`.
    frames: Vec<(Extent, u32)>,
    bytes: Vec<u8>,
    filter_at: usize,
}

impl Index {
    pub fn decode(bytes: Vec<u8>) -> Option<Self> {
        let mut filter = &bytes[..];
        let input = &mut take_bytes(&mut filter)?;
        let filter_at = bytes.len() - filter.len();
        let (mut tokens, mut frames, mut end) = (Vec::new(), Vec::new(), 0u64);
        while !input.is_empty() {
            let extent = Extent { offset: end.checked_add(take(input)?)?, length: take(input)?.try_into().ok()? };
            end = extent.offset.checked_add(u64::from(extent.length))?;
            frames.push((extent, (filter_at - input.len()) as u32));
            tokens.push(token(take_bytes(input)?));
            take_bytes(input)?;
        }
        let (&first, &last) = tokens.first().zip(tokens.last()).filter(|_| tokens.is_sorted())?;
        let spread = (first, ((last - first) / tokens.len() as u64).max(1));
        Some(Self { tokens, spread, frames, bytes, filter_at })
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        self.bytes.capacity() + 32 * self.tokens.capacity() + size_of::<Self>()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.frames.len()
    }

    #[inline]
    pub fn extent(&self, index: usize) -> Extent {
        self.frames[index].0
    }

    /// The first and last token that a frame may have, if none has more than `last`.
    pub fn tokens(&self, index: usize, last: u64) -> (u64, u64) {
        (self.tokens[index], self.tokens.get(index + 1).copied().unwrap_or(last))
    }

    /// The last frame that starts at or before `place`, or else the first.
    #[inline]
    pub fn find(&self, place: Start) -> usize {
        let wanted = token(place.0);
        let mut after = self.tokens_below(wanted);
        if self.tokens.get(after) == Some(&wanted) {
            let tied = self.tokens[after..].partition_point(|&token| token == wanted);
            after += self.frames[after..][..tied].partition_point(|&(_, at)| {
                let input = &mut &self.bytes[at as usize..];
                let (key, position) = take_bytes(input).zip(take_bytes(input)).unwrap_or_default();
                compare(key, place.0).then_with(|| compare(position, place.1)).is_le()
            });
        }
        after.saturating_sub(1)
    }

    /// Tokens are spread evenly unless keys were chosen to collide, so the answer is most likely near a guess.
    #[inline]
    fn tokens_below(&self, wanted: u64) -> usize {
        let (tokens, (first, spacing)) = (&self.tokens[..], self.spread);
        let guess = (wanted.saturating_sub(first) / spacing).min(tokens.len() as u64 - 1) as usize;
        let (low, high) = (guess.saturating_sub(NEAR), (guess + NEAR).min(tokens.len() - 1));
        let (low, high) = if tokens[low] < wanted && wanted <= tokens[high] { (low, high) } else { (0, tokens.len()) };
        low + tokens[low..high].partition_point(|&token| token < wanted)
    }

    #[inline]
    pub fn may_contain(&self, key: &[u8]) -> bool {
        bloom::may_contain(&self.bytes[self.filter_at..], token(key))
    }
}
