//! The memory budget of a node, divided among its uses.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// One budget. The shares leave a tenth over for code, stacks, the schema and the allocator.
#[derive(Clone)]
pub struct Memory {
    /// Memtables, both those taking writes and those being flushed.
    pub memtables: Pool,
    /// Index pages that stay in memory as long as their SSTables exist.
    pub pages: Pool,
    /// Blocks of SSTables, and the other index pages.
    pub cache: Pool,
    /// Requests and responses in flight.
    pub requests: Pool,
    /// Has the allocator give back what it keeps for the calling thread. That adds up over many threads.
    pub release: fn(),
}

impl Memory {
    pub fn new(total_bytes: usize) -> Self {
        let share = |percent| Pool(Arc::new(Share { limit: total_bytes / 100 * percent, used: AtomicUsize::new(0) }));
        Self { memtables: share(35), pages: share(12), cache: share(28), requests: share(15), release: || {} }
    }
}

/// A share of the budget. Charging never fails: the users of a pool check it, and wait or shed load.
#[derive(Clone)]
pub struct Pool(Arc<Share>);

struct Share {
    limit: usize,
    used: AtomicUsize,
}

impl Pool {
    pub fn limit(&self) -> usize {
        self.0.limit
    }

    pub fn used(&self) -> usize {
        self.0.used.load(Relaxed)
    }

    pub fn is_full(&self) -> bool {
        self.used() >= self.limit()
    }

    /// An empty charge, to be resized along with the buffers that it stands for.
    pub fn charge(&self) -> Charge {
        Charge { pool: self.clone(), bytes: 0 }
    }
}

/// Bytes in use, given back to the pool when this is dropped.
pub struct Charge {
    pool: Pool,
    bytes: usize,
}

impl Charge {
    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    #[inline]
    pub fn resize(&mut self, bytes: usize) {
        if bytes != self.bytes {
            self.pool.0.used.fetch_add(bytes.wrapping_sub(self.bytes), Relaxed);
            self.bytes = bytes;
        }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.resize(0);
    }
}
