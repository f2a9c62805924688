//! Reads partitions out of a memtable.

use std::sync::Arc;

use model::varint;

use super::shard::Partition;
use super::{Memtable, SHARD_BITS, Wide};
use crate::run::{fence, token};

/// A scan copies partitions out in batches, which double in length up to this.
const MAX_BATCH: usize = 64;

#[derive(Default)]
pub struct MemorySource {
    /// Keys and the runs of small partitions, each after its length. A wide partition has an empty run here.
    copied: Vec<u8>,
    /// Where the current partition's key and run lie in `copied`.
    key: (usize, usize),
    run: (usize, usize),
    /// The current partition, if it is wide, and the current leaf of it.
    wide: Option<(Arc<Wide>, usize)>,
    scan: Option<Box<Scan>>,
}

struct Scan {
    memtable: Arc<Memtable>,
    /// The wide partitions still to come in this batch, last first.
    wide: Vec<Arc<Wide>>,
    /// The lowest key of the next batch, or `None` after the last shard.
    next_key: Option<Vec<u8>>,
    batch: usize,
}

impl MemorySource {
    /// One partition, unless `memtable` has nothing of it up to the position `end`.
    #[inline]
    pub fn one(memtable: &Memtable, key: &[u8], end: &[u8]) -> Option<Self> {
        let shard = memtable.shards[Memtable::shard_of(token(key))].read();
        shard.lowest_fence.filter(|&lowest| lowest <= fence(end))?;
        Some(match shard.get(key)? {
            Partition::Small(run) => Self { copied: run.to_vec(), run: (0, run.len()), ..Self::default() },
            Partition::Wide(wide) => Self::of(wide.clone()),
        })
    }

    pub fn of(wide: Arc<Wide>) -> Self {
        Self { wide: Some((wide, 0)), ..Self::default() }
    }

    /// The partitions from `start` on, if there are any.
    pub fn scan(memtable: Arc<Memtable>, start: &[u8]) -> Option<Self> {
        let scan = Scan { memtable, wide: Vec::new(), next_key: Some(start.to_vec()), batch: 2 };
        let mut source = Self { scan: Some(Box::new(scan)), ..Self::default() };
        source.next_partition().then_some(source)
    }

    /// The key of the current partition of a scan.
    #[inline]
    pub fn key(&self) -> &[u8] {
        &self.copied[self.key.0..self.key.1]
    }

    /// Moves a scan on, and says whether there was another partition.
    pub fn next_partition(&mut self) -> bool {
        let Some(scan) = &mut self.scan else { return false };
        while self.run.1 == self.copied.len() {
            self.copied.clear();
            self.run = (0, 0);
            if !scan.copy_batch(&mut self.copied) {
                return false;
            }
        }
        let mut rest = &self.copied[self.run.1..];
        let mut span = || {
            let length = varint::take_bytes(&mut rest).map_or(0, <[u8]>::len);
            let end = self.copied.len() - rest.len();
            (end - length, end)
        };
        (self.key, self.run) = (span(), span());
        self.wide = if self.run.0 == self.run.1 { scan.wide.pop().map(|wide| (wide, 0)) } else { None };
        true
    }

    #[inline]
    pub fn run(&self) -> &[u8] {
        match &self.wide {
            Some((wide, leaf)) => wide.run(*leaf).unwrap_or_default(),
            None => &self.copied[self.run.0..self.run.1],
        }
    }

    #[inline]
    pub fn may_have_head(&self) -> bool {
        self.wide.as_ref().is_none_or(|(wide, _)| wide.may_have_head())
    }

    /// Moves to the run in which `position` belongs, and says whether that is another.
    #[inline]
    pub fn seek_run(&mut self, position: &[u8]) -> bool {
        let Some((wide, leaf)) = &mut self.wide else { return false };
        let wanted = wide.leaf_for(position);
        std::mem::replace(leaf, wanted) != wanted
    }

    /// Moves to the partition's next or previous run, and says whether there was one.
    #[inline]
    pub fn step_run(&mut self, reversed: bool) -> bool {
        let Some((wide, leaf)) = &mut self.wide else { return false };
        let wanted = if reversed { leaf.wrapping_sub(1) } else { *leaf + 1 };
        wide.run(wanted).inspect(|_| *leaf = wanted).is_some()
    }
}

impl Scan {
    /// Copies the next partitions of one shard, which may be none. False if all shards are done.
    fn copy_batch(&mut self, copied: &mut Vec<u8>) -> bool {
        let Some(start) = self.next_key.take() else { return false };
        let number = Memtable::shard_of(token(&start));
        let shard = self.memtable.shards[number].read();
        shard.prefetch_from(&start, self.batch + 1);
        let mut partitions: Vec<_> = shard.from(&start).take(self.batch + 1).collect();
        self.next_key = match partitions.len() > self.batch {
            true => partitions.pop().map(|(key, _)| key.to_vec()),
            false => (number + 1 < 1 << SHARD_BITS).then(|| vec![((number + 1) << (8 - SHARD_BITS)) as u8]),
        };
        for (key, partition) in partitions {
            let run = match partition {
                Partition::Small([]) => continue,
                Partition::Small(run) => run,
                Partition::Wide(wide) => {
                    self.wide.push(wide.clone());
                    &[]
                }
            };
            varint::put_bytes(copied, key);
            varint::put_bytes(copied, run);
        }
        self.wide.reverse();
        self.batch = (self.batch * 2).min(MAX_BATCH);
        true
    }
}
