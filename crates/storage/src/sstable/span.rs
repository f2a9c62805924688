//! The stretch of positions in which an SSTable has entries, over all its partitions.
//!
//! Where rows arrive in clustering order, as those of time series do, each file has a stretch of its own, and a read
//! of a slice needs few of the files.

use model::key::{compare, position};
use serde::{Deserialize, Serialize};

/// A longer bound is not worth its room in the manifest.
const MAX_BOUND_BYTES: usize = 64;

/// Two bounds. No entry lies before the first or after the second.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Span(Vec<u8>, Vec<u8>);

impl Span {
    pub fn start(&self) -> &[u8] {
        &self.0
    }

    pub fn end(&self) -> &[u8] {
        &self.1
    }
}

/// The lowest and highest position so far.
pub struct SpanWriter {
    lowest: Vec<u8>,
    highest: Vec<u8>,
}

impl SpanWriter {
    pub fn new() -> Self {
        Self { lowest: position::LAST.to_vec(), highest: position::FIRST.to_vec() }
    }

    #[inline]
    pub fn include(&mut self, first: &[u8], last: &[u8]) {
        if compare(first, &self.lowest).is_lt() {
            first.clone_into(&mut self.lowest);
        }
        if compare(last, &self.highest).is_gt() {
            last.clone_into(&mut self.highest);
        }
    }

    /// `None` if the file has a partition's head, which every read needs.
    pub fn finish(&self) -> Option<Span> {
        let bound = |at: &[u8], side, otherwise: &[u8]| match at.split_last() {
            _ if at.len() > MAX_BOUND_BYTES => otherwise.to_vec(),
            Some((&position::ROW, values)) => [values, &[side]].concat(),
            _ => at.to_vec(),
        };
        let start = bound(&self.lowest, position::BEFORE, position::FIRST);
        (self.lowest != position::HEAD).then(|| Span(start, bound(&self.highest, position::AFTER, position::LAST)))
    }
}
