//! Counters, as cells under the ordinary merge rule.
//!
//! A counter has one cell per node that has written it: a *shard*, whose path is the writer's id. A shard keeps
//! the timestamp at which it started, so a deletion removes it whole. Its value is a rising sequence number
//! and then its subtotal, so of two versions the later has the greater bytes and wins.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shard {
    sequence: u64,
    /// The counter's value is the wrapping sum of the subtotals of its live shards.
    pub subtotal: i64,
}

impl Shard {
    #[inline]
    pub fn decode(value: &[u8]) -> Option<Self> {
        let both = u128::from_be_bytes(value.try_into().ok()?);
        Some(Self { sequence: (both >> 64) as u64, subtotal: both as i64 })
    }

    #[inline]
    pub fn encode(self) -> [u8; 16] {
        (u128::from(self.sequence) << 64 | u128::from(self.subtotal as u64)).to_be_bytes()
    }

    /// The next version of this shard. It wraps, as in Cassandra: no writer sees the whole sum to check it.
    #[inline]
    pub fn plus(self, delta: i64) -> Self {
        Self { sequence: self.sequence + 1, subtotal: self.subtotal.wrapping_add(delta) }
    }
}
