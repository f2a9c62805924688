//! Cutting a partition into runs.
//!
//! A long partition is stored as several runs of entries: the leaves of a memtable, or pieces of SSTable
//! blocks. A reader may start in any of them, so a run that starts inside a deleted range starts with a marker.

use model::entry::{Entry, Marker};
use model::key::position;
use model::row::Deletion;

/// Writes a partition's entries, in order, into one run after another.
#[derive(Default)]
pub struct RunWriter {
    pub run: Vec<u8>,
    /// The range tombstone in force.
    open: Deletion,
    after_marker: bool,
    /// Where the last entry starts.
    last: usize,
}

impl RunWriter {
    /// Starts in the middle of a partition, where `open` is in force.
    pub fn inside(open: Deletion) -> Self {
        Self { open, ..Self::default() }
    }

    /// Whether the run may end before the next row. Straight after a marker it may not, because the marker that
    /// would start the next run could take the same position.
    #[inline]
    pub fn may_end(&self) -> bool {
        !self.after_marker || self.open.is_none()
    }

    #[inline]
    pub fn row(&mut self, entry: Entry) {
        if self.run.is_empty() && !self.open.is_none() {
            let mut bound = Vec::new();
            position::beside(entry.position, position::BEFORE, &mut bound);
            Marker { before: self.open, after: self.open }.put(&bound, &mut self.run);
        }
        self.last = self.run.len();
        entry.put(&mut self.run);
        self.after_marker = false;
    }

    #[inline]
    pub fn open(&self) -> Deletion {
        self.open
    }

    /// The position of the last entry of a run that is not empty.
    #[inline]
    pub fn last_position(&self) -> &[u8] {
        first_position(&self.run[self.last..])
    }

    /// Puts `deletion` in force from `bound` on.
    pub fn delete_from(&mut self, bound: &[u8], deletion: Deletion) {
        if deletion != self.open {
            self.last = self.run.len();
            Marker { before: self.open, after: deletion }.put(bound, &mut self.run);
            (self.open, self.after_marker) = (deletion, true);
        }
    }
}

/// The range tombstone in force at the start of `run`.
#[inline]
pub fn open_at_start(mut run: &[u8]) -> Deletion {
    Entry::take(&mut run).and_then(|first| first.marker()).map_or(Deletion::NONE, |marker| marker.before)
}

/// The position of the first entry of `run`.
#[inline]
pub fn first_position(mut run: &[u8]) -> &[u8] {
    model::varint::take_bytes(&mut run).unwrap_or_default()
}

/// The first eight bytes of a partition key, which are a hash of the rest. Comparing them agrees with
/// comparing the keys, where they differ.
#[inline(always)]
pub fn token(key: &[u8]) -> u64 {
    match key.first_chunk() {
        Some(&bytes) => u64::from_be_bytes(bytes),
        None => key.iter().zip((0..8).rev()).map(|(&byte, place)| u64::from(byte) << (8 * place)).sum(),
    }
}

/// The first 16 bytes of a position. Comparing them agrees with comparing positions, where they differ.
#[inline]
pub fn fence(position: &[u8]) -> u128 {
    let (mut bytes, length) = ([0; 16], position.len().min(16));
    bytes[..length].copy_from_slice(&position[..length]);
    u128::from_be_bytes(bytes)
}
