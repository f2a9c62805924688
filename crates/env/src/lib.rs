//! Everything outside the program: disk, clock, network, randomness, threads and memory.
//!
//! Other crates reach these only through values that are passed in. The real ones are built in `main`;
//! tests use those of [`sim`].

mod clock;
mod descriptors;
mod direct;
mod disk;
mod memory;
pub mod net;
mod random;
pub mod sim;
mod text;
mod workers;

use std::sync::Arc;

pub use clock::Clock;
pub use descriptors::Descriptors;
pub use disk::{Disk, File, Lock};
pub use memory::{Charge, Memory, Pool};
pub use random::Random;
pub use text::read_text;
pub use workers::{Job, Priority, Signal, Step, Workers};

/// The surroundings of one node.
#[derive(Clone)]
pub struct Env {
    pub disk: Arc<dyn Disk>,
    pub clock: Arc<dyn Clock>,
    pub network: Arc<dyn net::Network>,
    pub random: Arc<dyn Random>,
    pub workers: Arc<dyn Workers>,
    pub memory: Memory,
    pub descriptors: Descriptors,
}

/// Whether syncs reach the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    Synced,
    /// For data that need not outlive the process.
    Ephemeral,
}

impl Env {
    /// The real machine.
    pub fn system(durability: Durability, memory_bytes: usize) -> Self {
        Self {
            disk: Arc::new(disk::SystemDisk { syncs: durability == Durability::Synced }),
            clock: Arc::new(clock::SystemClock::default()),
            network: Arc::new(net::Tcp),
            random: Arc::new(random::SystemRandom),
            workers: Arc::new(workers::SystemWorkers),
            memory: Memory::new(memory_bytes),
            descriptors: Descriptors::system(),
        }
    }
}
