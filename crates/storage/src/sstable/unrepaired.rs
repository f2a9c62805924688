//! Which of a file's tombstones a repair has yet to compare.
//!
//! A tombstone's age does not tell: it may have come late, or from a clock that is behind. What tells is when it reached
//! this node. So a file notes the first round of repair that would find its tombstones, and hands that on when it is merged.

use std::collections::BTreeMap;

use model::schema::Repairs;
use serde::{Deserialize, Serialize};

use super::Census;

/// For each round, a second such that the tombstones which wait for it are none of them older.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Unrepaired(BTreeMap<u64, u32>);

impl Unrepaired {
    /// For data that reaches the files only now.
    pub fn arriving(repairs: Option<Repairs>) -> Self {
        Self(repairs.map(|repairs| (repairs.begun + 1, 0)).into_iter().collect())
    }

    /// For the merge of some files.
    pub fn of_all<'a>(files: impl Iterator<Item = &'a Self>, repairs: Repairs) -> Self {
        let mut all = BTreeMap::new();
        for (&round, &oldest) in files.flat_map(|file| file.0.range(repairs.finished + 1..)) {
            all.entry(round).and_modify(|known: &mut u32| *known = oldest.min(*known)).or_insert(oldest);
        }
        Self(all)
    }

    /// As it applies to a file that has turned out to hold this.
    #[must_use]
    pub fn within(mut self, census: &Census) -> Self {
        self.0.retain(|_, oldest| {
            *oldest = census.first_deletion.max(*oldest);
            census.mortal > 0
        });
        self
    }

    /// All that was deleted before this second has been compared.
    pub fn horizon(&self, repairs: Repairs) -> u32 {
        self.0.range(repairs.finished + 1..).map(|(_, &oldest)| oldest).fold(repairs.horizon, u32::min)
    }
}
