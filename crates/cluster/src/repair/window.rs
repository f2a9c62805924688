//! A stretch of one replica's rows with a hash of each, and how another replica's differ from it.
//!
//! Replicas purge at different times. So a hash leaves out the tombstones that are old enough to go, or they would be sent
//! back and forth for ever. They are sent only for a partition that differs in something else, which is what they hide.

use std::collections::HashSet;
use std::ops::Bound;
use std::sync::Arc;

use foldhash::fast::FixedState;
use model::mutation::{Change, Mutation, Mutations, mutations};
use model::read::Pace;
use model::row::{Deletion, Purge, Shadow};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use storage::{Cut, Excerpt, ReadError};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64_with_seed};

use crate::Coordinator;
use crate::net::{Ask, Keys, Outcome, Reply};
use crate::read::clip;

pub type Hashes = HashSet<u64, FixedState>;

/// These bits of an entry's hash depend only on its partition. The others are zero if it is wholly such a tombstone.
const PARTITION_BITS: u64 = 0xFFFF << 48;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    /// Its time also seeds the hashes.
    pub ask: Ask,
    /// Where the caller's window ends.
    pub until: Option<Cut>,
    /// Tombstones from before this second are left out.
    pub horizon: u32,
    pub digest: u128,
    /// Those of the caller's window, unless it expects to hear that the digests are equal.
    pub hashes: Option<Vec<u64>>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Verdict {
    /// Set if the digests differ and no hashes were given. Nothing else here counts then.
    pub needs_hashes: bool,
    /// The caller's hashes that the replica has no entry for.
    pub lacks: Vec<u64>,
    /// The entries that the caller lacks.
    pub extra: ByteBuf,
    /// Where the replica's window ends, if it does before the caller's.
    pub cut: Option<Cut>,
    pub hides: bool,
}

pub struct Window {
    pub excerpt: Excerpt,
    /// One for each row or deleted range, in order.
    hashes: Vec<u64>,
    pub digest: u128,
    /// Whether any tombstone has been left out.
    pub hides: bool,
}

fn is_left_out(hash: u64) -> bool {
    hash & !PARTITION_BITS == 0
}

/// The entries of some encoded mutations.
pub fn entries(encoded: &[u8]) -> impl Iterator<Item = (Mutation<'_>, Change<'_>)> {
    mutations(encoded).flat_map(|mutation| mutation.changes().map(move |change| (mutation, change)))
}

/// The hash of each entry, and whether `purge` would change any.
pub fn hash_all(encoded: &[u8], purge: Purge) -> (Vec<u64>, bool) {
    let (mut hashes, mut hides, mut scratch) = (Vec::new(), false, Vec::new());
    let shadow = Shadow { deletion: Deletion::NONE, dropped: &[] };
    for mutation in mutations(encoded) {
        let of_key = xxh3_64_with_seed(mutation.key, purge.now.into());
        let hash = |parts: &[&[u8]]| parts.iter().fold(of_key, |seed, part| xxh3_64_with_seed(part, seed)) | 1;
        for change in mutation.changes() {
            let own = match change {
                Change::Row(entry) => {
                    let body = purge.row(entry.body, shadow, &mut scratch).unwrap_or(entry.body);
                    hides |= body.len() != entry.body.len();
                    if body.is_empty() { 0 } else { hash(&[entry.position, body]) }
                }
                Change::DeleteRange { deletion, .. } if purge.deletion(deletion).is_none() => 0,
                Change::DeleteRange { start, end, deletion } => {
                    hash(&[start, end, &deletion.timestamp.to_le_bytes(), &deletion.at.to_le_bytes()])
                }
            };
            hides |= own == 0;
            hashes.push(of_key & PARTITION_BITS | own & !PARTITION_BITS);
        }
    }
    (hashes, hides)
}

impl Window {
    /// As much of what `ask` finds as fits, but nothing from `until` on. Blocks.
    pub fn read(node: &Coordinator, mut ask: Ask, until: Option<&Cut>, horizon: u32) -> Result<Self, ReadError> {
        if let (Keys::Range(_, end), Some(until)) = (&mut ask.keys, until) {
            *end = Bound::Included(until.key.clone().into());
        }
        let mut excerpt = node.store.excerpt(&ask.command(), &[], Some(ask.rows), Pace::Blocking)?;
        if let Some(until) = until.filter(|until| until.position != model::key::position::LAST) {
            excerpt.mutations = clip(&excerpt.mutations, Some(until), false).into_bytes();
            excerpt.cut.take_if(|own| (&own.key, &own.position) >= (&until.key, &until.position));
        }
        let purge = Purge { now: ask.now, deleted_before: horizon, timestamps_below: i64::MAX };
        let ((hashes, hides), mut digest) = (hash_all(&excerpt.mutations, purge), Xxh3Default::new());
        hashes.iter().filter(|&&hash| !is_left_out(hash)).for_each(|hash| digest.update(&hash.to_le_bytes()));
        Ok(Self { excerpt, hashes, digest: digest.digest128(), hides })
    }

    pub fn hashes(&self) -> impl Iterator<Item = u64> {
        self.hashes.iter().copied().filter(|&hash| !is_left_out(hash))
    }

    /// What another replica needs: the entries that it `lacks`, and the old tombstones in the partitions of those that only
    /// it has.
    pub fn pick(&self, lacks: impl Fn(u64) -> bool, only_theirs: &[u64]) -> Mutations {
        let (partitions, mut out) =
            (Hashes::from_iter(only_theirs.iter().map(|it| it & PARTITION_BITS)), Mutations::default());
        for ((mutation, change), &hash) in entries(&self.excerpt.mutations).zip(&self.hashes) {
            if if is_left_out(hash) { partitions.contains(&hash) } else { lacks(hash) } {
                out.partition(mutation.table, mutation.key);
                out.change(change);
            }
        }
        out
    }
}

impl Coordinator {
    pub(crate) async fn compare_here(self: &Arc<Self>, comparison: Comparison) -> Outcome {
        self.require_table(comparison.ask.table)?;
        self.blocking(move |node| {
            let Comparison { ask, until, horizon, digest, hashes } = comparison;
            let own = Window::read(node, ask, until.as_ref(), horizon)?;
            let mut verdict = Verdict { cut: own.excerpt.cut.clone(), hides: own.hides, ..Verdict::default() };
            match hashes {
                _ if own.digest == digest => {}
                None => verdict.needs_hashes = true,
                Some(theirs) => {
                    let mut only_own = Hashes::from_iter(own.hashes());
                    verdict.lacks.extend(theirs.into_iter().filter(|hash| !only_own.remove(hash)));
                    verdict.extra = own.pick(|hash| only_own.contains(&hash), &verdict.lacks).into_bytes().into();
                }
            }
            Ok(Reply::Compared(verdict.into()))
        })
        .await
    }
}
