//! Finds the partitions that are used most, in bounded memory. While nobody asks, it costs a request one load.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use model::mutation::Mutations;
use model::read::ReadStats;
use model::schema::TableId;
use model::{CqlResult, invalid};
use parking_lot::Mutex;
use slab::Slab;

/// One runs its course even if its asker has hung up, so there is room for several.
const MAX_SAMPLINGS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Sampler {
    Reads,
    Writes,
    ReadRowCount,
    ReadTombstoneCount,
    WriteSize,
}

#[derive(Default)]
pub struct Hot {
    is_on: AtomicBool,
    samplings: Mutex<Slab<Sampling>>,
}

type Partition = (TableId, Vec<u8>);

pub struct Sampling {
    tables: HashSet<TableId>,
    capacity: usize,
    /// By sampler: each partition's figure, and how much too high that may be.
    tops: [HashMap<Partition, (u64, u64)>; 5],
}

impl Hot {
    #[inline]
    pub fn read(&self, table: TableId, key: &[u8], stats: ReadStats) {
        if self.is_on.load(Relaxed) {
            let figures = [
                (Sampler::Reads, 1),
                (Sampler::ReadRowCount, stats.live_rows),
                (Sampler::ReadTombstoneCount, stats.tombstones),
            ];
            self.add(table, key, &figures);
        }
    }

    #[inline]
    pub fn write(&self, mutations: &Mutations) {
        if self.is_on.load(Relaxed) {
            for it in mutations.iter() {
                self.add(it.table, it.key, &[(Sampler::Writes, 1), (Sampler::WriteSize, it.size() as u64)]);
            }
        }
    }

    #[cold]
    fn add(&self, table: TableId, key: &[u8], figures: &[(Sampler, u64)]) {
        for (_, sampling) in self.samplings.lock().iter_mut().filter(|(_, it)| it.tables.contains(&table)) {
            figures.iter().for_each(|&(sampler, figure)| sampling.add(sampler, (table, key.to_vec()), figure));
        }
    }

    /// Keeps up to `capacity` partitions for each sampler. It must be awaited to its end.
    pub async fn sample(&self, tables: HashSet<TableId>, capacity: usize, duration: Duration) -> CqlResult<Sampling> {
        let key = match &mut *self.samplings.lock() {
            all if all.len() == MAX_SAMPLINGS => return Err(invalid!("{MAX_SAMPLINGS} samplings are running already")),
            all => all.insert(Sampling { tables, capacity, tops: Default::default() }),
        };
        self.is_on.store(true, Relaxed);
        tokio::time::sleep(duration).await;
        let mut all = self.samplings.lock();
        self.is_on.store(all.len() > 1, Relaxed);
        Ok(all.remove(key))
    }
}

impl Sampler {
    /// Whether its figures add up. Of the others the greatest counts.
    pub fn is_frequency(self) -> bool {
        matches!(self, Self::Reads | Self::Writes)
    }
}

impl Sampling {
    /// Frequencies are by Metwally's Space-Saving: a newcomer takes over the place and the count of the rarest.
    fn add(&mut self, sampler: Sampler, partition: Partition, figure: u64) {
        let top = &mut self.tops[sampler as usize];
        let mut inherited = 0;
        if figure == 0 {
            return;
        } else if top.len() >= self.capacity
            && !top.contains_key(&partition)
            && let Some((rarest, &(least, _))) = top.iter().min_by_key(|(_, figures)| figures.0)
        {
            if sampler.is_frequency() {
                inherited = least;
            } else if figure <= least {
                return;
            }
            top.remove(&rarest.clone());
        }
        let (known, _) = top.entry(partition).or_insert((inherited, inherited));
        *known = if sampler.is_frequency() { *known + figure } else { figure.max(*known) };
    }

    /// Each partition's table and key, its figure and the error of that, the highest first.
    pub fn top(&self, sampler: Sampler) -> Vec<(TableId, &[u8], u64, u64)> {
        let all = self.tops[sampler as usize].iter();
        let mut all = Vec::from_iter(all.map(|((table, key), &(figure, error))| (*table, &key[..], figure, error)));
        all.sort_by_key(|&(table, key, figure, _)| (std::cmp::Reverse(figure), table, key));
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hot_key_stands_out_from_more_keys_than_there_is_room_for() {
        let mut sampling = Sampling { tables: HashSet::default(), capacity: 16, tops: Default::default() };
        for n in 0..10_000_u32 {
            let key = if n >= 5_000 && n % 2 == 0 { vec![] } else { n.to_be_bytes().to_vec() };
            sampling.add(Sampler::Reads, (TableId(1), key.clone()), 1);
            sampling.add(Sampler::WriteSize, (TableId(1), key), u64::from(n % 7_002));
        }
        let (reads, sizes) = (sampling.top(Sampler::Reads), sampling.top(Sampler::WriteSize));
        assert_eq!((reads.len(), reads[0].1, reads[0].2 - reads[0].3), (16, &[][..], 2_500));
        assert_eq!((sizes.len(), sizes[0].1, sizes[0].2), (16, &7_001_u32.to_be_bytes()[..], 7_001));
    }
}
