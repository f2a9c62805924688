//! Bounds the memory of blocks that hold a very large row, by making their readers take turns.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use env::Memory;
use parking_lot::{Condvar, Mutex};

/// A block larger than this, as stored or as read, is not read inline and not cached.
pub const LARGE_BYTES: usize = 256 << 10;
/// This many threads always get their blocks: a compaction, which may keep some for long, and one read.
const ALWAYS_ADMITTED: usize = 2;

pub struct LargeBlocks {
    limit: usize,
    release: fn(),
    /// How many bytes each thread holds.
    held: Mutex<HashMap<ThreadId, usize>>,
    released: Condvar,
}

/// The room for one block.
pub struct Hold {
    all: Arc<LargeBlocks>,
    thread: ThreadId,
    bytes: usize,
}

impl LargeBlocks {
    pub fn new(memory: &Memory) -> Arc<Self> {
        Arc::new(Self {
            limit: memory.requests.limit() / 2,
            release: memory.release,
            held: Mutex::default(),
            released: Condvar::new(),
        })
    }

    /// Blocks until there is room. A thread that holds some never waits for more, so nobody waits in a circle.
    pub fn hold(self: &Arc<Self>, bytes: usize) -> Hold {
        let (thread, mut held) = (thread::current().id(), self.held.lock());
        self.released.wait_while(&mut held, |held| {
            let is_short = held.values().sum::<usize>() + bytes > self.limit;
            is_short && held.len() >= ALWAYS_ADMITTED && !held.contains_key(&thread)
        });
        *held.entry(thread).or_default() += bytes;
        Hold { all: self.clone(), thread, bytes }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let mut held = self.all.held.lock();
        held.entry(self.thread).and_modify(|bytes| *bytes -= self.bytes);
        held.retain(|_, bytes| *bytes > 0);
        self.all.released.notify_all();
        if !held.contains_key(&self.thread) {
            drop(held);
            (self.all.release)();
        }
    }
}
