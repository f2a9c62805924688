//! How many of something there are at the moment.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Default)]
pub struct Gauge(Arc<Counts>);

#[derive(Default)]
struct Counts {
    present: AtomicU64,
    gone: AtomicU64,
}

struct Presence(Arc<Counts>);

#[derive(Default)]
pub struct Threads {
    /// The statements that wait for one.
    pub waiting: Gauge,
    pub running: Gauge,
}

impl Gauge {
    /// Counts one more, until what this gives is dropped.
    pub fn enter(&self) -> impl Send + use<> {
        self.0.present.fetch_add(1, Relaxed);
        Presence(self.0.clone())
    }

    pub fn present(&self) -> u64 {
        self.0.present.load(Relaxed)
    }

    pub fn gone(&self) -> u64 {
        self.0.gone.load(Relaxed)
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        self.0.present.fetch_sub(1, Relaxed);
        self.0.gone.fetch_add(1, Relaxed);
    }
}
