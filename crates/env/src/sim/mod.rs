//! A world for tests, in which one seed gives one trace.

mod disk;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

pub use disk::SimDisk;
use parking_lot::Mutex;

use crate::{Clock, Descriptors, Env, Job, Memory, Priority, Random, Signal, Step, Workers};

/// The clock, randomness and scheduler of a simulation. Time stands still until it is advanced.
pub struct Sim {
    elapsed_micros: AtomicU64,
    random: Mutex<fastrand::Rng>,
    jobs: Mutex<Vec<Box<dyn Job>>>,
}

/// A fixed moment in 2023.
const START_MICROS: i64 = 1_700_000_000_000_000;

impl Sim {
    pub fn new(seed: u64) -> Arc<Self> {
        let random = Mutex::new(fastrand::Rng::with_seed(seed));
        Arc::new(Self { elapsed_micros: AtomicU64::new(0), random, jobs: Mutex::default() })
    }

    pub fn env(self: &Arc<Self>, disk: &SimDisk, memory_bytes: usize) -> Env {
        Env {
            disk: Arc::new(disk.clone()),
            clock: self.clone(),
            network: Arc::new(crate::net::Closed),
            random: self.clone(),
            workers: self.clone(),
            memory: Memory::new(memory_bytes),
            descriptors: Descriptors::new(1024),
        }
    }

    pub fn advance(&self, by: Duration) {
        self.elapsed_micros.fetch_add(by.as_micros() as u64, Relaxed);
    }

    /// Takes one step of a job chosen at random.
    pub fn step(&self) {
        let mut jobs = self.jobs.lock();
        if !jobs.is_empty() {
            let chosen = self.random.lock().usize(..jobs.len());
            if jobs[chosen].step() == Step::Done {
                jobs.remove(chosen);
            }
        }
    }

    /// Ends every job where it stands, as the death of their process does.
    pub fn kill_jobs(&self) {
        self.jobs.lock().clear();
    }
}

impl Clock for Sim {
    fn micros(&self) -> i64 {
        START_MICROS + self.elapsed_micros.load(Relaxed) as i64
    }

    fn uptime(&self) -> Duration {
        Duration::from_micros(self.elapsed_micros.load(Relaxed))
    }
}

impl Random for Sim {
    fn fill(&self, bytes: &mut [u8]) {
        self.random.lock().fill(bytes);
    }
}

impl Workers for Sim {
    fn start(&self, _name: &str, _priority: Priority, _signal: Arc<Signal>, job: Box<dyn Job>) -> io::Result<()> {
        self.jobs.lock().push(job);
        Ok(())
    }

    fn offload(&self, work: Box<dyn FnOnce() + Send>) {
        work();
    }

    fn wait_until(&self, _signal: &Signal, done: &mut dyn FnMut() -> bool) {
        for _ in 0..1_000_000 {
            if done() {
                return;
            }
            self.advance(Duration::from_micros(100));
            self.step();
        }
        panic!("no job brings about what is waited for");
    }
}
