//! Random writes and queries, over few enough keys and timestamps that they meet.

use std::ops::Bound;

use fastrand::Rng;
use model::key::position::{AFTER, BEFORE, ROW};
use model::row::Stamp;

use crate::reference::{Bytes, Fact, Query, Write};

pub const TABLES: u32 = 2;
/// A write's timestamp is up to this many seconds old. `gc_grace_seconds` is longer, so that purging is safe.
pub const LATENESS: i64 = 3;
const COLLECTION: u32 = 70;

pub struct Generator {
    pub random: Rng,
    keys: Vec<Bytes>,
    /// How many values the first clustering column takes.
    width: u8,
    longest_value: usize,
    /// One in this many facts is a deletion of rows.
    deletion_odds: u32,
}

pub fn row(a: u8, b: u8) -> Bytes {
    vec![0x10, a, 0x10, b, ROW]
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let (count, crowded) = ([3, 12, 400][random.usize(..3)], random.u64(..));
        let key = |_| {
            // Some tokens collide, some are neighbours, and some lie at the ends of the ring.
            let token = match random.u8(..8) {
                0 => crowded,
                1..=3 => crowded ^ random.u64(..1024),
                4 => [0, u64::MAX][random.usize(..2)],
                _ => random.u64(..),
            };
            let name = (0..[1, 2, 200][random.usize(..3)]).map(|_| random.u8(..));
            token.to_be_bytes().into_iter().chain(name).collect()
        };
        let keys = (0..count).map(key).collect();
        let (width, longest_value) = ([2, 12, 60][random.usize(..3)], [3, 100, 900][random.usize(..3)]);
        Self { keys, width, longest_value, deletion_odds: [4, 30, 300][random.usize(..3)], random }
    }

    fn key(&mut self) -> Bytes {
        // The first keys are chosen more often, and so grow wide.
        let among = self.random.usize(1..=self.keys.len());
        let among = if self.random.bool() { among.min(2) } else { among };
        self.keys[self.random.usize(..among)].clone()
    }

    fn bound(&mut self, near: u8) -> Bytes {
        let mut bound = row(near, self.random.u8(..4));
        bound.truncate([0, 2, 2, 2, 2, 2, 4, 4, 4, 4, 4, 4][self.random.usize(..12)]);
        bound.push([BEFORE, AFTER][self.random.usize(..2)]);
        bound
    }

    fn fact(&mut self, row: &Bytes, now: u32) -> Fact {
        let random = &mut self.random;
        let timestamp = (i64::from(now) - random.i64(0..=LATENESS)) * 10 + random.i64(0..2);
        let (live, dead) =
            (Stamp::write(timestamp, [0, 0, 0, 2, 9][random.usize(..5)], now), Stamp::tombstone(timestamp, now));
        let row = row.clone();
        if random.u32(..self.deletion_odds) == 0 {
            if random.u8(..3) == 0 {
                return Fact::DeleteRow { row, stamp: dead };
            }
            let (first, span) = (random.u8(..self.width), [0, 1, 9][random.usize(..3)]);
            return Fact::DeleteRange { start: self.bound(first), end: self.bound(first + span), stamp: dead };
        }
        let length = random.usize(..=self.longest_value);
        let value = (0..length).map(|at| if at % 16 < 4 { random.u8(..) } else { 0 }).collect();
        let (column, element) = (random.u32(..3), vec![random.u8(1..4)]);
        match random.u8(..12) {
            0 | 1 if !row.is_empty() => Fact::Exists { row, stamp: live },
            2 => Fact::Cell { row, column, path: vec![], stamp: dead, value: vec![] },
            3 => Fact::Cell { row, column: COLLECTION, path: vec![], stamp: dead, value: vec![] },
            4 => Fact::Cell { row, column: COLLECTION, path: element, stamp: dead, value: vec![] },
            5 | 6 => Fact::Cell { row, column: COLLECTION, path: element, stamp: live, value },
            _ => Fact::Cell { row, column, path: vec![], stamp: live, value },
        }
    }

    /// Mutations that are written as one.
    pub fn writes(&mut self, now: u32) -> Vec<Write> {
        let write = |this: &mut Self| {
            let mut facts = Vec::new();
            for _ in 0..[1, 1, 2, 12][this.random.usize(..4)] {
                let (a, b) = (this.random.u8(..this.width), this.random.u8(..4));
                let row = if this.random.u8(..20) == 0 { vec![] } else { row(a, b) };
                (0..this.random.usize(1..4)).for_each(|_| facts.push(this.fact(&row, now)));
            }
            Write { table: this.random.u32(1..=TABLES), key: this.key(), facts }
        };
        (0..self.random.usize(1..4)).map(|_| write(self)).collect()
    }

    pub fn query(&mut self) -> Query {
        let mut query = Query::everything(self.random.u32(1..=TABLES));
        query.reversed = self.random.bool();
        query.skip_below = [0, 0, 2][self.random.usize(..3)];
        if self.random.u8(..4) > 0 {
            query.one = Some(self.key());
        } else {
            let mut end = || match (self.random.u8(..4), self.key()) {
                (0, key) => Bound::Included(key),
                (1, key) => Bound::Excluded(key),
                (2, key) => Bound::Included(key[..8].to_vec()),
                _ => Bound::Unbounded,
            };
            query.range = (end(), end());
        }
        if self.random.u8(..3) > 0 {
            let nears: Vec<u8> = (0..2 * self.random.usize(..4)).map(|_| self.random.u8(..self.width)).collect();
            let mut bounds: Vec<_> = nears.into_iter().map(|near| self.bound(near)).collect();
            bounds.sort();
            query.slices = bounds.chunks(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect();
        }
        query
    }
}
