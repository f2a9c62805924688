//! When the data of a row or a file was written, and how much of it will die.

use model::row::{Life, Stamp};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Census {
    pub min_timestamp: i64,
    pub max_timestamp: i64,
    /// How many stamps live forever, and how many expire or are tombstones.
    pub lasting: u64,
    pub mortal: u64,
    /// The second by which all of the mortal ones are dead.
    pub last_death: u32,
    /// The earliest second from which `gc_grace_seconds` counts for any of them.
    pub first_deletion: u32,
}

impl Census {
    pub const EMPTY: Self = Self {
        min_timestamp: i64::MAX,
        max_timestamp: i64::MIN,
        lasting: 0,
        mortal: 0,
        last_death: 0,
        first_deletion: u32::MAX,
    };

    #[inline(always)]
    pub fn of(stamps: impl IntoIterator<Item = Stamp>) -> Self {
        stamps.into_iter().fold(Self::EMPTY, |census, stamp @ Stamp { timestamp, life }| {
            let (mortal, last_death) = match life {
                Life::Forever => (0, 0),
                Life::Expires { at, .. } | Life::Expired { at, .. } | Life::Deleted { at } => (1, at),
            };
            census.and(Self {
                min_timestamp: timestamp,
                max_timestamp: timestamp,
                lasting: 1 - mortal,
                mortal,
                last_death,
                first_deletion: stamp.deleted_at().unwrap_or(u32::MAX),
            })
        })
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self {
            min_timestamp: self.min_timestamp.min(other.min_timestamp),
            max_timestamp: self.max_timestamp.max(other.max_timestamp),
            lasting: self.lasting + other.lasting,
            mortal: self.mortal + other.mortal,
            last_death: self.last_death.max(other.last_death),
            first_deletion: self.first_deletion.min(other.first_deletion),
        }
    }

    /// The share that is known to have died before a second.
    pub fn dead_share(&self, before: u32) -> f64 {
        if self.last_death < before { self.mortal as f64 / (self.mortal + self.lasting) as f64 } else { 0.0 }
    }
}
