//! A hash table that is also in token order.
//!
//! Tokens are hashes already, so a token's top bits give its home slot. Entries that collide are kept sorted in
//! the slots that follow, which leaves the whole array sorted. An entry that would lie far from home is refused,
//! as is a second one with the same token; the caller keeps those in a tree.

use super::SHARD_BITS;
use crate::prefetch::prefetch;

/// The furthest that an entry lies from its home, and the most entries that one insertion moves.
const REACH: usize = 48;

#[derive(Clone, Copy)]
pub struct Slot {
    pub token: u64,
    /// Where the partition is kept.
    pub place: u64,
}

impl Slot {
    const VACANT: Self = Self { token: u64::MAX, place: u64::MAX };

    #[inline]
    fn is_vacant(self) -> bool {
        self.place == u64::MAX
    }
}

#[derive(Default)]
pub struct TokenIndex {
    slots: Vec<Slot>,
    /// The slots that are some token's home. The rest take what spills over the end.
    homes: usize,
}

impl TokenIndex {
    pub fn with_homes(homes: usize) -> Self {
        Self { slots: vec![Slot::VACANT; homes + homes.min(REACH)], homes }
    }

    pub fn homes(&self) -> usize {
        self.homes
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.slots)
    }

    #[inline]
    fn home(&self, token: u64) -> usize {
        ((u128::from(token << SHARD_BITS) * self.homes as u128) >> u64::BITS) as usize
    }

    /// The slot that has `token`, or where it would go.
    #[inline]
    fn seek(&self, token: u64) -> usize {
        let home = self.home(token);
        home + self.slots[home..].iter().take_while(|slot| slot.token < token).count()
    }

    #[inline]
    pub fn get(&self, token: u64) -> Option<u64> {
        self.slots.get(self.seek(token)).filter(|slot| slot.token == token && !slot.is_vacant()).map(|slot| slot.place)
    }

    /// Brings a token's home, and the slots that it may spill into, into the processor's cache.
    #[inline]
    pub fn prefetch(&self, token: u64) {
        let slots = &self.slots[self.home(token)..];
        prefetch(&slots[..slots.len().min(3)]);
    }

    /// Changes the place of a token that is present.
    #[inline]
    pub fn replace(&mut self, token: u64, place: u64) {
        let at = self.seek(token);
        self.slots[at].place = place;
    }

    /// Adds an entry if there is room near its home, and says whether there was.
    #[inline]
    pub fn insert(&mut self, new: Slot) -> bool {
        let at = self.seek(new.token);
        if at - self.home(new.token) > REACH {
            return false;
        }
        for (index, &slot) in self.slots.iter().enumerate().skip(at).take(REACH) {
            if slot.is_vacant() {
                if index > at {
                    self.slots.copy_within(at..index, at + 1);
                }
                self.slots[at] = new;
                return true;
            }
            if slot.token == new.token || index - self.home(slot.token) >= REACH {
                break;
            }
        }
        false
    }

    /// The entries from `token` on, in order. `token` belongs to this shard.
    pub fn from(&self, token: u64) -> impl Iterator<Item = Slot> {
        self.slots[self.seek(token)..].iter().copied().filter(|slot| !slot.is_vacant())
    }
}
