//! Orders the writes that depend on a read: counters, conditions, Paxos and those that views follow.
//!
//! Such a write holds its partition's lock from its read until it is in the log's queue, and not through the
//! sync. The next one must still see it, so until it is visible it stays here as an overlay.

use std::collections::VecDeque;
use std::time::Duration;

use model::mutation::{Mutation, Mutations};
use model::read::{Interrupt, Pace};
use model::schema::TableId;
use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;
use storage::{Commit, Overlay, StorageError, Store};

const STRIPES: usize = 64;
/// How long an inline request waits for a lock, whose holder may be waiting for a disk.
const INLINE_WAIT: Duration = Duration::from_micros(100);

pub struct KeyLocks([Mutex<Stripe>; STRIPES]);

/// What one commit writes to one partition. Few are ever built on, so the first mutation becomes an overlay only then.
struct Written {
    /// The key's first bytes, which tell it from nearly all others.
    start: Option<[u8; 8]>,
    first: Mutations,
    overlay: Option<Overlay>,
}

type Writes = SmallVec<Written, 1>;

/// The overlay of a partition, if `writes` has any of it.
fn overlay_in<'a>(writes: &'a mut Writes, table: TableId, key: &[u8]) -> Option<&'a mut Overlay> {
    let is_it = |it: &&mut Written| {
        it.start.as_ref() == key.first_chunk() && it.first.iter().all(|it| (it.table, it.key) == (table, key))
    };
    let Written { first, overlay, .. } = writes.iter_mut().find(is_it)?;
    Some(overlay.get_or_insert_with(|| {
        let mut overlay = Overlay::default();
        first.iter().for_each(|mutation| overlay.add(&mutation));
        overlay
    }))
}

/// The writes of some keys, by the commit that they are part of, oldest first.
#[derive(Default)]
struct Stripe(VecDeque<(Commit, Writes)>);

impl Stripe {
    fn forget_finished(&mut self) {
        self.0.retain(|(commit, _)| commit.outcome().is_none());
    }
}

impl Default for KeyLocks {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Mutex::default()))
    }
}

/// Keys start with a hash of themselves.
pub fn stripe_of(key: &[u8]) -> usize {
    key.get(1).map_or(0, |&byte| usize::from(byte) % STRIPES)
}

impl KeyLocks {
    pub fn lock<'k>(&self, keys: impl Iterator<Item = &'k [u8]>, pace: Pace) -> Result<Locked<'_>, Interrupt> {
        // Everyone locks in one order, so nobody waits in a circle.
        let mut numbers: SmallVec<usize, 8> = keys.map(stripe_of).collect();
        numbers.sort_unstable();
        numbers.dedup();
        let lock = |number: usize| {
            let mut stripe = match pace {
                Pace::Blocking => self.0[number].lock(),
                _ => self.0[number].try_lock_for(INLINE_WAIT).ok_or(Interrupt::WouldBlock)?,
            };
            stripe.forget_finished();
            Ok((number, stripe))
        };
        numbers.into_iter().map(lock).collect::<Result<_, _>>().map(|stripes| Locked(stripes, SmallVec::new()))
    }

    /// Locks every key. Blocks.
    pub fn lock_all(&self) -> Locked<'_> {
        Locked(self.0.iter().map(Mutex::lock).enumerate().collect(), SmallVec::new())
    }
}

/// Some stripes, and the commits whose writes have been read under them before they were durable.
pub struct Locked<'a>(SmallVec<(usize, MutexGuard<'a, Stripe>), 1>, SmallVec<Commit, 2>);

impl Locked<'_> {
    fn index_of(&self, key: &[u8]) -> usize {
        self.0.binary_search_by_key(&stripe_of(key), |&(number, _)| number).expect("the key is locked")
    }

    /// The writes to a locked partition that were not yet visible when it was locked, oldest first.
    pub fn overlays(&mut self, table: TableId, key: &[u8]) -> SmallVec<Overlay, 2> {
        let (mut overlays, index) = (SmallVec::new(), self.index_of(key));
        for (commit, writes) in &mut self.0[index].1.0 {
            if let Some(overlay) = overlay_in(writes, table, key) {
                self.1.push(commit.clone());
                overlays.push(overlay.clone());
            }
        }
        overlays
    }

    /// A commit that fails takes the next with it, so the last one whose overlays were taken speaks for all.
    pub fn last_seen(mut self) -> Option<Commit> {
        self.1.pop()
    }

    /// Logs encoded mutations, which fail if any that they were built on does. Those that are `kept` for others to build
    /// on are of locked partitions.
    pub fn write<'m>(
        &mut self,
        store: &Store,
        encoded: &[u8],
        kept: impl Iterator<Item = Mutation<'m>>,
    ) -> Result<Commit, StorageError> {
        let commit = store.write(encoded, &std::mem::take(&mut self.1)[..])?;
        kept.for_each(|mutation| self.remember(&commit, &mutation));
        Ok(commit)
    }

    /// Lets others have the locks during `work`. Blocks.
    pub fn release_during<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let held = Vec::from_iter(self.0.drain(..).map(|(number, stripe)| (number, MutexGuard::mutex(&stripe))));
        let done = work();
        self.0.extend(held.into_iter().map(|(number, stripe)| (number, stripe.lock())));
        self.0.iter_mut().for_each(|(_, stripe)| stripe.forget_finished());
        done
    }

    /// The commits that the locked partitions' writes may still be waiting for.
    pub fn commits(&self) -> impl Iterator<Item = &Commit> {
        self.0.iter().flat_map(|(_, stripe)| &stripe.0).map(|(commit, _)| commit)
    }

    /// Keeps a write to a locked partition for those who come before `commit` is over.
    fn remember(&mut self, commit: &Commit, mutation: &Mutation) {
        let index = self.index_of(mutation.key);
        let commits = &mut self.0[index].1.0;
        if !commits.back().is_some_and(|(last, _)| last.is(commit)) {
            commits.push_back((commit.clone(), Writes::new()));
        }
        let (writes, start) = (&mut commits.back_mut().expect("there is one").1, mutation.key.first_chunk().copied());
        match overlay_in(writes, mutation.table, mutation.key) {
            Some(overlay) => overlay.add(mutation),
            None => writes.push(Written { start, first: Mutations::from_iter([*mutation]), overlay: None }),
        }
    }
}
