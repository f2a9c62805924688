//! When data was written, and when it stops being true.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::varint::take_array;

/// The version of a cell, or of a row's liveness. Times called `at` are seconds since the Unix epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// The write timestamp, by convention in microseconds. Never `i64::MIN`.
    pub timestamp: i64,
    pub life: Life,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Life {
    Forever,
    Expires {
        at: u32,
        ttl: u32,
    },
    /// Storage has seen it expire and dropped its value, so it is dead even to a reader whose clock is behind.
    Expired {
        at: u32,
        ttl: u32,
    },
    Deleted {
        at: u32,
    },
}

/// Set in a stored TTL that has run out. The longest TTL needs 30 bits.
const EXPIRED: u32 = 1 << 31;

impl Stamp {
    /// The stamp of a value written at second `now`. A `ttl` of zero means none.
    #[inline]
    pub fn write(timestamp: i64, ttl: u32, now: u32) -> Self {
        let life = if ttl == 0 { Life::Forever } else { Life::Expires { at: now.saturating_add(ttl), ttl } };
        Self { timestamp, life }
    }

    #[inline]
    pub fn tombstone(timestamp: i64, now: u32) -> Self {
        Self { timestamp, life: Life::Deleted { at: now } }
    }

    #[inline]
    pub fn is_live(self, now: u32) -> bool {
        match self.life {
            Life::Forever => true,
            Life::Expires { at, .. } => now < at,
            Life::Expired { .. } | Life::Deleted { .. } => false,
        }
    }

    /// This stamp, dead for good if it has expired by second `now`.
    #[inline]
    pub(super) fn aged(self, now: u32) -> Self {
        match self.life {
            Life::Expires { at, ttl } if at <= now => Self { life: Life::Expired { at, ttl }, ..self },
            _ => self,
        }
    }

    /// The second from which `gc_grace_seconds` counts, if it dies. Expired data is a tombstone made when it was written.
    #[inline]
    pub fn deleted_at(self) -> Option<u32> {
        match self.life {
            Life::Forever => None,
            Life::Expires { at, ttl } | Life::Expired { at, ttl } => Some(at.saturating_sub(ttl)),
            Life::Deleted { at } => Some(at),
        }
    }

    #[inline]
    pub fn is_tombstone(self) -> bool {
        matches!(self.life, Life::Deleted { .. })
    }

    /// The seconds left to live, for a stamp that expires.
    #[inline]
    pub fn ttl_left(self, now: u32) -> Option<u32> {
        match self.life {
            Life::Expires { at, .. } => Some(at.saturating_sub(now)),
            Life::Forever | Life::Expired { .. } | Life::Deleted { .. } => None,
        }
    }

    /// Of two versions the one with the greater rank wins: the newer; then the tombstone, the expiring one,
    /// the later expiry, the lower TTL. No part depends on arrival order, so replicas agree.
    #[inline]
    pub(super) fn rank(self) -> impl Ord {
        match self.life {
            Life::Forever => (self.timestamp, 0, 0, Reverse(0), false),
            Life::Expires { at, ttl } => (self.timestamp, 1, at, Reverse(ttl), false),
            Life::Expired { at, ttl } => (self.timestamp, 1, at, Reverse(ttl), true),
            Life::Deleted { at } => (self.timestamp, 2, at, Reverse(0), false),
        }
    }

    /// The two flag bits that announce this stamp. Zero announces none.
    #[inline]
    pub(super) fn kind(self) -> u8 {
        match self.life {
            Life::Forever => 1,
            Life::Expires { .. } | Life::Expired { .. } => 2,
            Life::Deleted { .. } => 3,
        }
    }

    #[inline]
    pub(super) fn put(self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.timestamp.to_le_bytes());
        match self.life {
            Life::Forever => {}
            Life::Expires { at, ttl } => out.extend_from_slice([at, ttl].map(u32::to_le_bytes).as_flattened()),
            Life::Expired { at, ttl } => {
                out.extend_from_slice([at, ttl | EXPIRED].map(u32::to_le_bytes).as_flattened())
            }
            Life::Deleted { at } => out.extend_from_slice(&at.to_le_bytes()),
        }
    }

    #[inline(always)]
    pub(super) fn take(kind: u8, input: &mut &[u8]) -> Option<Self> {
        let timestamp = i64::from_le_bytes(take_array(input)?);
        let mut seconds = || take_array(input).map(u32::from_le_bytes);
        let life = match kind {
            1 => Life::Forever,
            2 => match (seconds()?, seconds()?) {
                (at, ttl @ ..EXPIRED) => Life::Expires { at, ttl },
                (at, ttl) => Life::Expired { at, ttl: ttl ^ EXPIRED },
            },
            _ => Life::Deleted { at: seconds()? },
        };
        Some(Self { timestamp, life })
    }
}

/// The tombstone of a row, a range or a partition. Of two, the greater wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Deletion {
    /// Everything with a write timestamp up to this one is deleted.
    pub timestamp: i64,
    /// The second at which it was deleted, from which `gc_grace_seconds` counts.
    pub at: u32,
}

impl Deletion {
    /// Deletes nothing.
    pub const NONE: Self = Self { timestamp: i64::MIN, at: 0 };

    #[inline]
    pub fn is_none(self) -> bool {
        self.timestamp == i64::MIN
    }

    #[inline]
    pub fn stamp(self) -> Option<Stamp> {
        (!self.is_none()).then(|| Stamp::tombstone(self.timestamp, self.at))
    }

    #[inline]
    pub fn covers(self, timestamp: i64) -> bool {
        timestamp <= self.timestamp
    }

    #[inline]
    pub(crate) fn put(self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.timestamp.to_le_bytes());
        out.extend_from_slice(&self.at.to_le_bytes());
    }

    #[inline]
    pub(crate) fn take(input: &mut &[u8]) -> Option<Self> {
        Some(Self { timestamp: i64::from_le_bytes(take_array(input)?), at: u32::from_le_bytes(take_array(input)?) })
    }
}

impl Default for Deletion {
    fn default() -> Self {
        Self::NONE
    }
}
