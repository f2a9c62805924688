//! What all SSTables share: a bounded number of open files, and the cache of their blocks and index pages.

use std::hash::BuildHasher;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use env::{Charge, Disk, Env, File, Pool};
use foldhash::fast::FixedState;
use model::read::Pace;
use parking_lot::Mutex;
use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{OptionsBuilder, UnitWeighter, Weighter};

use super::SsTable;
use super::block::{BLOCK_BYTES, Block};
use super::index::Index;
use super::large::LargeBlocks;
use crate::error::{At, ReadError, StorageError};

/// What the cache spends on keeping an item.
const ITEM_BYTES: usize = 96;
const ADMIT_ONE_IN: u64 = 16;

#[derive(Clone)]
pub enum Cached {
    Block(Arc<Block>),
    Page(Arc<Index>),
}

#[derive(Clone)]
struct ByBytes;

/// An SSTable's number and a frame's offset.
type FrameId = (u64, u64);

impl Weighter<FrameId, Cached> for ByBytes {
    fn weight(&self, _: &FrameId, cached: &Cached) -> u64 {
        let bytes = match cached {
            Cached::Block(block) => block.bytes(),
            Cached::Page(page) => page.bytes(),
        };
        (bytes + ITEM_BYTES) as u64
    }
}

pub struct Files {
    pub(super) disk: Arc<dyn Disk>,
    open: Cache<u64, Arc<dyn File>, UnitWeighter, FixedState>,
    frames: Cache<FrameId, Cached, ByBytes, FixedState>,
    /// For the index pages that stay in memory.
    pages: Pool,
    /// How many bytes of blocks the cache holds, and how many it has been offered.
    capacity: u64,
    offered: AtomicU64,
    pub(super) large: Arc<LargeBlocks>,
    /// Held while a graph is read that may find no room, so that only one such is in memory.
    pub passing_graph: Mutex<()>,
    failed_sync: OnceLock<StorageError>,
}

impl Files {
    pub fn new(env: &Env) -> Arc<Self> {
        let cache_bytes = env.memory.cache.limit();
        let options = |items: usize, weight: usize, shards| {
            let mut options = OptionsBuilder::new();
            options.estimated_items_capacity(items).weight_capacity(weight as u64).shards(shards);
            options.build().expect("the options are complete")
        };
        let open = options(env.descriptors.sstables, env.descriptors.sstables, 4);
        let frames = options(cache_bytes / BLOCK_BYTES, cache_bytes, (cache_bytes >> 23).clamp(1, 256));
        Arc::new(Self {
            disk: env.disk.clone(),
            pages: env.memory.pages.clone(),
            capacity: cache_bytes as u64,
            offered: AtomicU64::new(0),
            large: LargeBlocks::new(&env.memory),
            passing_graph: Mutex::default(),
            failed_sync: OnceLock::new(),
            open: Cache::with_options(open, UnitWeighter, FixedState::default(), DefaultLifecycle::default()),
            frames: Cache::with_options(frames, ByBytes, FixedState::default(), DefaultLifecycle::default()),
        })
    }

    /// The bytes and the entries in the cache.
    pub fn cache_size(&self) -> (u64, usize) {
        (self.frames.weight(), self.frames.len())
    }

    pub(super) fn read(&self, sstable: &SsTable, buffer: &mut [u8], offset: u64, pace: Pace) -> Result<(), ReadError> {
        let (number, path) = (sstable.descriptor.number, &sstable.path);
        if pace != Pace::Blocking {
            let done = self.open.get(&number).is_some_and(|file| file.read_cached_at(buffer, offset));
            return if done { Ok(()) } else { Err(ReadError::WOULD_BLOCK) };
        }
        let file = self.open.get_or_insert_with(&number, || self.disk.open(path).map(Arc::from)).at(path)?;
        match file.read_at(buffer, offset) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                Err(sstable.damaged(offset, "the file is cut short"))
            }
            result => Ok(result.at(path)?),
        }
    }

    #[inline]
    pub(super) fn cached(&self, sstable: &SsTable, offset: u64) -> Option<Cached> {
        self.frames.get(&(sstable.descriptor.number, offset))
    }

    pub(super) fn cache(&self, sstable: &SsTable, offset: u64, frame: Cached) {
        self.frames.insert((sstable.descriptor.number, offset), frame);
    }

    /// Accounts for an index that stays in memory.
    pub(super) fn charge(&self, bytes: usize) -> Charge {
        let mut charge = self.pages.charge();
        charge.resize(bytes);
        charge
    }

    /// The same, if there is room for it.
    pub fn reserve(&self, bytes: usize) -> Option<Charge> {
        let charge = self.charge(bytes);
        (!self.pages.is_full()).then_some(charge)
    }

    /// Whether to cache a block that a read has missed. Evicting one costs as much as reading one, so once the cache
    /// has filled it takes only a sample. A block that is read often is soon in that.
    #[inline]
    pub(super) fn admits(&self, block: &Block) -> bool {
        let offered = self.offered.fetch_add(block.bytes() as u64, Relaxed);
        // Hashed, so that no pattern of reads keeps a block out.
        offered < self.capacity || FixedState::default().hash_one(offered).is_multiple_of(ADMIT_ONE_IN)
    }

    /// Makes the new names in a folder of the store durable. After one failure no later success would prove that.
    pub fn sync_folder(&self, folder: &Path) -> Result<(), StorageError> {
        if let Some(error) = self.failed_sync.get() {
            return Err(error.clone());
        }
        self.disk.sync_folder(folder).at(folder).inspect_err(|error| _ = self.failed_sync.set(error.clone()))
    }

    /// Closes an SSTable's file, so that removing it frees its space. Its frames age out of the cache.
    pub fn forget(&self, number: u64) {
        self.open.remove(&number);
    }

    /// Removes a file that nothing needs. If that fails, the next start tries again.
    pub fn remove(&self, path: &Path) {
        if let Err(error) = self.disk.remove(path).at(path) {
            tracing::warn!("could not remove {error}");
        }
    }
}
