//! Stretches of the ring.

use std::ops::Bound;

use serde::{Deserialize, Serialize};

/// The partition keys from `start` on and before `end`. Both are tokens, or the start is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KeyRange {
    pub start: Vec<u8>,
    pub end: Option<Vec<u8>>,
}

impl KeyRange {
    pub fn end_bound(&self) -> Bound<&[u8]> {
        self.end.as_deref().map_or(Bound::Unbounded, Bound::Excluded)
    }

    pub fn ends_after(&self, key: &[u8]) -> bool {
        self.end.as_deref().is_none_or(|end| key < end)
    }

    /// Whether it has every key whose first eight bytes are from `first` to `last`.
    pub fn encloses(&self, (first, last): (u64, u64)) -> bool {
        *self.start <= first.to_be_bytes()[..] && self.ends_after(&[last.to_be_bytes(), [u8::MAX; 8]].concat())
    }

    /// Whether any of some ranges, which are in order and apart, has `key`.
    pub fn any_has(ranges: &[Self], key: &[u8]) -> bool {
        ranges[..ranges.partition_point(|range| *range.start <= *key)].last().is_some_and(|it| it.ends_after(key))
    }
}
