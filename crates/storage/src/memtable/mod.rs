//! A table's recent writes, in memory.
//!
//! Partitions are spread over shards by token, each behind its own lock, so any core serves any key and a
//! mutation becomes visible whole. An overwrite is merged as it arrives. A reader holds a lock only to copy a
//! small partition out or to take a snapshot of a [`Wide`] one, never while it waits for a disk.

mod index;
mod leaf;
mod shard;
mod source;
mod wide;

use std::cmp::min_by;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use env::{Charge, Pool};
use model::entry::Entry;
use model::index::{IndexId, Indexer};
use model::key::{compare, position};
use model::mutation::{Change, Mutation};
use model::row::Row;
use parking_lot::{Mutex, RwLock};
pub use shard::Scratch;
use shard::Shard;
pub use source::MemorySource;
pub use wide::Wide;

use crate::index::Recent;
use crate::run::{fence, token};

/// The top bits of a token choose the shard.
const SHARD_BITS: u32 = 4;
/// Fewer partitions than this are not worth locking every shard for.
const MIN_PREFETCH: usize = 4;

pub struct Memtable {
    shards: [RwLock<Shard>; 1 << SHARD_BITS],
    min_timestamp: AtomicI64,
    charge: Option<Mutex<Charge>>,
    indexes: Box<[Recent]>,
    /// Whether its table has an index of vectors.
    pub has_vectors: bool,
}

impl Memtable {
    /// Its memory is charged to `pool`, if there is one.
    pub fn new(pool: Option<&Pool>, indexes: &[Indexer]) -> Arc<Self> {
        let has_vectors = indexes.iter().any(|it| it.similarity.is_some());
        let indexes = indexes.iter().filter(|it| it.similarity.is_none()).map(Recent::new).collect();
        let charge = pool.map(|pool| Mutex::new(pool.charge()));
        Arc::new(Self {
            shards: Default::default(),
            min_timestamp: AtomicI64::new(i64::MAX),
            charge,
            indexes,
            has_vectors,
        })
    }

    pub fn index(&self, id: IndexId) -> Option<&Recent> {
        self.indexes.iter().find(|it| it.indexer.id == id)
    }

    #[inline]
    fn shard_of(token: u64) -> usize {
        (token >> (u64::BITS - SHARD_BITS)) as usize
    }

    /// Prefetches the partitions that are about to be changed, so that their cache misses overlap.
    pub fn prefetch<'a>(&self, keys: impl Iterator<Item = &'a [u8]>, scratch: &mut Scratch) {
        scratch.tokens.clear();
        scratch.tokens.extend(keys.map(token));
        if scratch.tokens.len() >= MIN_PREFETCH {
            let shards = self.shards.each_ref().map(RwLock::read);
            scratch.tokens.iter().for_each(|&token| shards[Self::shard_of(token)].prefetch_slot(token));
            scratch.tokens.iter().for_each(|&token| shards[Self::shard_of(token)].prefetch_record(token));
        }
    }

    /// Merges a mutation in, and gives the bytes by which the memtable grew.
    #[inline]
    pub fn apply(&self, mutation: &Mutation, scratch: &mut Scratch) -> isize {
        let (mut oldest, mut lowest) = (i64::MAX, position::LAST);
        for change in mutation.changes() {
            let (first, timestamp) = match change {
                Change::Row(Entry { position, body }) => {
                    (position, Row::decode(body).and_then(|row| row.stamps().map(|it| it.timestamp).min()))
                }
                Change::DeleteRange { start, deletion, .. } => (start, Some(deletion.timestamp)),
            };
            (oldest, lowest) = (oldest.min(timestamp.unwrap_or(oldest)), min_by(lowest, first, |a, b| compare(a, b)));
        }
        if oldest < self.min_timestamp() {
            self.min_timestamp.fetch_min(oldest, Relaxed);
        }
        // A row can be found from the moment that it can be read.
        let indexed: usize = self.indexes.iter().map(|index| index.add(mutation, &mut scratch.place)).sum();
        let mut shard = self.shards[Self::shard_of(token(mutation.key))].write();
        shard.lowest_fence = Some(fence(lowest).min(shard.lowest_fence.unwrap_or(u128::MAX)));
        shard.apply(mutation, scratch) + indexed.cast_signed()
    }

    pub fn contains(&self, key: &[u8]) -> bool {
        self.shards[Self::shard_of(token(key))].read().get(key).is_some()
    }

    /// Charges `bytes` in all to the memory budget, for as long as anyone holds this memtable.
    pub fn charge(&self, bytes: usize) {
        self.charge.iter().for_each(|charge| charge.lock().resize(bytes));
    }

    pub fn charged_bytes(&self) -> usize {
        self.charge.as_ref().map_or(0, |charge| charge.lock().bytes())
    }

    /// No write timestamp in here is lower.
    #[inline]
    pub fn min_timestamp(&self) -> i64 {
        self.min_timestamp.load(Relaxed)
    }
}
