//! The partitions of one stretch of tokens.
//!
//! Most partitions are a row or a few. Those lie in an arena, as one record each: its capacity, its length, and
//! then its key and its run. The others are [`Wide`].

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use model::mutation::{Change, Mutation};
use model::varint;

use super::index::{Slot, TokenIndex};
use super::leaf::Leaf;
use super::wide::Wide;
use crate::prefetch::prefetch;
use crate::run::token;

/// The most bytes of key and run that an arena record holds.
const SMALL_BYTES: usize = 2048;
/// Arena chunks double in size up to this.
const CHUNK_BYTES: usize = 64 << 10;
const USUAL_BYTES: usize = 257;
const RECORD_HEADER: usize = 4;
/// Marks a place as an index into the wide partitions. Otherwise it is a chunk's index and an offset.
const WIDE: u64 = 1 << 63;
/// What an entry of `crowded` or `wide` costs besides its key.
const ENTRY_BYTES: usize = 96;

#[derive(Default)]
pub struct Shard {
    /// How the lowest position of any partition starts. In a time series, most reads of the past end before it.
    pub lowest_fence: Option<u128>,
    index: TokenIndex,
    /// The partitions that the index refused. Keys can be made to collide, and this stays logarithmic.
    crowded: BTreeMap<Box<[u8]>, u64>,
    partitions: usize,
    chunks: Vec<Vec<u8>>,
    wide: Vec<(Box<[u8]>, Arc<Wide>)>,
    bytes: usize,
}

#[derive(Clone, Copy)]
pub enum Partition<'a> {
    Small(&'a [u8]),
    Wide(&'a Arc<Wide>),
}

/// Buffers that one writer reuses.
#[derive(Default)]
pub struct Scratch {
    pub(super) place: Vec<u8>,
    leaf: Leaf,
    row: Vec<u8>,
    pub(super) tokens: Vec<u64>,
}

impl Shard {
    #[inline]
    fn at(&self, place: u64) -> (&[u8], Partition<'_>) {
        if place & WIDE != 0 {
            let (key, wide) = &self.wide[(place ^ WIDE) as usize];
            return (key, Partition::Wide(wide));
        }
        let record = &self.chunks[(place >> 32) as usize][place as u32 as usize..];
        let length = usize::from(u16::from_le_bytes([record[2], record[3]]));
        let mut run = &record[RECORD_HEADER..][..length];
        (varint::take_bytes(&mut run).unwrap_or_default(), Partition::Small(run))
    }

    /// Prefetches as much of a record as most have.
    #[inline]
    fn prefetch(&self, place: u64) {
        if place & WIDE == 0 {
            let record = &self.chunks[(place >> 32) as usize][place as u32 as usize..];
            prefetch(&record[..record.len().min(USUAL_BYTES)]);
        }
    }

    /// Prefetches the first `count` partitions from `start` on.
    pub fn prefetch_from(&self, start: &[u8], count: usize) {
        self.index.from(token(start)).take(count).for_each(|slot| self.prefetch(slot.place));
    }

    #[inline]
    pub fn prefetch_slot(&self, token: u64) {
        self.index.prefetch(token);
    }

    #[inline]
    pub fn prefetch_record(&self, token: u64) {
        match self.index.get(token) {
            Some(place) if place & WIDE != 0 => {
                let (key, wide) = &self.wide[(place ^ WIDE) as usize];
                prefetch(key);
                wide.prefetch_end();
            }
            place => place.into_iter().for_each(|place| self.prefetch(place)),
        }
    }

    #[inline]
    fn place_of(&self, key: &[u8]) -> Option<u64> {
        let indexed = self.index.get(token(key)).inspect(|&place| self.prefetch(place));
        let indexed = indexed.filter(|&place| self.at(place).0 == key);
        indexed.or_else(|| self.crowded.get(key).copied())
    }

    #[inline]
    pub fn get(&self, key: &[u8]) -> Option<Partition<'_>> {
        self.place_of(key).map(|place| self.at(place).1)
    }

    /// The partitions from `start` on, in key order. `start` belongs to this shard.
    pub fn from<'a>(&'a self, start: &'a [u8]) -> impl Iterator<Item = (&'a [u8], Partition<'a>)> {
        let mut indexed = self
            .index
            .from(token(start))
            .map(|slot| self.at(slot.place))
            .skip_while(move |(key, _)| *key < start)
            .peekable();
        let mut crowded = self.crowded.range::<[u8], _>((Bound::Included(start), Bound::Unbounded)).peekable();
        std::iter::from_fn(move || match (indexed.peek(), crowded.peek()) {
            (Some((key, _)), Some((other, _))) if *key < &other[..] => indexed.next(),
            (_, Some(_)) => crowded.next().map(|(_, &place)| self.at(place)),
            (_, None) => indexed.next(),
        })
    }

    /// Merges a mutation in, and gives the bytes by which the shard grew.
    #[inline]
    pub fn apply(&mut self, mutation: &Mutation, scratch: &mut Scratch) -> isize {
        let (key, before) = (mutation.key, self.bytes);
        let old = self.place_of(key);
        let new = match (old, mutation.as_single_row()) {
            (None, Some(run)) => self.store(None, key, run),
            (Some(place), _) if place & WIDE != 0 => self.change_wide(place, mutation.changes(), scratch),
            _ => self.change_small(old, mutation, scratch),
        };
        match old {
            None => self.insert(key, new),
            Some(old) if old == new => {}
            Some(old) if self.index.get(token(key)) == Some(old) => self.index.replace(token(key), new),
            Some(_) => *self.crowded.get_mut(key).expect("it is not in the index") = new,
        }
        self.bytes as isize - before as isize
    }

    fn change_small(&mut self, old: Option<u64>, mutation: &Mutation, scratch: &mut Scratch) -> u64 {
        match old.map(|place| self.at(place).1) {
            Some(Partition::Small(run)) => scratch.leaf.load(run),
            _ => scratch.leaf.load(&[]),
        }
        let mut changes = mutation.changes();
        while let Some(change) = changes.next() {
            match change {
                Change::Row(entry) if scratch.leaf.run().len() <= SMALL_BYTES && entry.body.len() <= SMALL_BYTES => {
                    scratch.leaf.put_row(entry, &mut scratch.row);
                }
                _ => {
                    let place = self.widen(mutation.key, scratch.leaf.run());
                    return self.change_wide(place, std::iter::once(change).chain(changes), scratch);
                }
            }
        }
        self.store(old, mutation.key, scratch.leaf.run())
    }

    fn change_wide<'a>(&mut self, place: u64, changes: impl Iterator<Item = Change<'a>>, scratch: &mut Scratch) -> u64 {
        let wide = Arc::make_mut(&mut self.wide[(place ^ WIDE) as usize].1);
        self.bytes -= wide.bytes();
        changes.for_each(|change| wide.apply(change, &mut scratch.row));
        self.bytes += wide.bytes();
        place
    }

    fn widen(&mut self, key: &[u8], run: &[u8]) -> u64 {
        let wide = Wide::new(run);
        self.bytes += wide.bytes() + key.len() + 2 * ENTRY_BYTES;
        self.wide.push((key.into(), Arc::new(wide)));
        (self.wide.len() - 1) as u64 | WIDE
    }

    /// Keeps a partition's run: over its `old` record if it fits there, or else in a new place.
    #[inline]
    fn store(&mut self, old: Option<u64>, key: &[u8], run: &[u8]) -> u64 {
        let length = 1 + usize::from(key.len() >= 0x80) + key.len() + run.len();
        if length > SMALL_BYTES {
            return self.widen(key, run);
        }
        let mut capacity = length;
        if let Some(place) = old {
            let record = &mut self.chunks[(place >> 32) as usize][place as u32 as usize..];
            let old_capacity = usize::from(u16::from_le_bytes([record[0], record[1]]));
            if length <= old_capacity {
                record[2..RECORD_HEADER].copy_from_slice(&(length as u16).to_le_bytes());
                record[RECORD_HEADER + length - run.len()..][..run.len()].copy_from_slice(run);
                return place;
            }
            // Room to grow, so that the records which a partition leaves behind add up to little.
            capacity = (length + length / 2).min(SMALL_BYTES);
        }

        let needed = RECORD_HEADER + capacity;
        if self.chunks.last().is_none_or(|chunk| chunk.capacity() - chunk.len() < needed) {
            let size = self.chunks.last().map_or(0, |chunk| 2 * chunk.capacity()).clamp(needed, CHUNK_BYTES);
            self.chunks.push(Vec::with_capacity(size));
            self.bytes += size + size_of::<Vec<u8>>();
        }
        let index = self.chunks.len() - 1;
        let chunk = &mut self.chunks[index];
        let offset = chunk.len();
        chunk.extend_from_slice([capacity as u16, length as u16].map(u16::to_le_bytes).as_flattened());
        varint::put_bytes(chunk, key);
        chunk.extend_from_slice(run);
        chunk.resize(offset + needed, 0);
        (index as u64) << 32 | offset as u64
    }

    #[inline]
    fn insert(&mut self, key: &[u8], place: u64) {
        self.partitions += 1;
        if self.partitions * 8 > self.index.homes() * 5 {
            self.grow();
        }
        self.file(Slot { token: token(key), place });
    }

    #[inline]
    fn file(&mut self, slot: Slot) {
        if !self.index.insert(slot) {
            let key: Box<[u8]> = self.at(slot.place).0.into();
            self.bytes += key.len() + ENTRY_BYTES;
            self.crowded.insert(key, slot.place);
        }
    }

    #[cold]
    fn grow(&mut self) {
        let larger = TokenIndex::with_homes((self.index.homes() * 2).max(2));
        self.bytes += larger.bytes() - self.index.bytes();
        let (index, crowded) = (std::mem::replace(&mut self.index, larger), std::mem::take(&mut self.crowded));
        index.from(0).for_each(|slot| self.file(slot));
        for (key, place) in crowded {
            self.bytes -= key.len() + ENTRY_BYTES;
            self.file(Slot { token: token(&key), place });
        }
    }
}
