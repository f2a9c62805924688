//! Plain writes, by number.

use model::row::Stamp;

use crate::generate::row;
use crate::node::World;
use crate::reference::{Fact, Write};

pub fn key(number: u64) -> Vec<u8> {
    number.wrapping_mul(0x9E37_79B9_7F4A_7C15).to_be_bytes().repeat(2)
}

pub fn cell(position: Vec<u8>, timestamp: i64, length: usize) -> Fact {
    let mut random = fastrand::Rng::with_seed(timestamp as u64);
    let value = (0..length).map(|_| random.u8(..)).collect();
    Fact::Cell { row: position, column: 0, path: vec![], stamp: Stamp::write(timestamp, 0, 0), value }
}

pub fn put(table: u32, number: u64, timestamp: i64, length: usize) -> [Write; 1] {
    [Write { table, key: key(number), facts: vec![cell(row(0, 0), timestamp, length)] }]
}

pub fn delete(world: &World, number: u64, timestamp: i64) -> [Write; 1] {
    let stamp = Stamp::tombstone(timestamp, world.now());
    [Write { table: 1, key: key(number), facts: vec![Fact::DeleteRow { row: vec![], stamp }] }]
}
