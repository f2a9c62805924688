//! Background work, written as steps that never wait for one another.
//!
//! In production each job has a thread. In a simulation one thread takes the steps of all jobs in a seeded
//! order, so one seed gives one trace.

use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use parking_lot::{Condvar, Mutex};

pub trait Job: Send {
    /// Does a bounded amount of work, and says when to be called again.
    fn step(&mut self) -> Step;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// At once.
    Busy,
    /// When the job's signal is raised.
    Idle,
    /// When the signal is raised, or after this long.
    IdleFor(Duration),
    /// Never.
    Done,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// Clients wait for this work.
    Foreground,
    /// This work gives way to clients' requests.
    Background,
}

pub trait Workers: Send + Sync {
    fn start(&self, name: &str, priority: Priority, signal: Arc<Signal>, job: Box<dyn Job>) -> io::Result<()>;

    /// Runs work that blocks, away from the tasks of the caller's tokio runtime.
    fn offload(&self, work: Box<dyn FnOnce() + Send>);

    /// Blocks until `done` holds. Whoever makes it hold must then raise `signal`.
    fn wait_until(&self, signal: &Signal, done: &mut dyn FnMut() -> bool);
}

/// Tells sleepers that something has changed. A raise between their look and their sleep is not lost.
#[derive(Default)]
pub struct Signal {
    raises: Mutex<u64>,
    raised: Condvar,
}

impl Signal {
    pub fn raise(&self) {
        *self.raises.lock() += 1;
        self.raised.notify_all();
    }

    fn raises(&self) -> u64 {
        *self.raises.lock()
    }

    fn sleep(&self, seen: u64, limit: Option<Duration>) {
        let mut raises = self.raises.lock();
        match limit {
            _ if *raises != seen => {}
            Some(limit) => _ = self.raised.wait_for(&mut raises, limit),
            None => self.raised.wait(&mut raises),
        }
    }
}

/// A thread per job.
pub struct SystemWorkers;

impl Workers for SystemWorkers {
    fn start(&self, name: &str, priority: Priority, signal: Arc<Signal>, mut job: Box<dyn Job>) -> io::Result<()> {
        let run = move || {
            if priority == Priority::Background {
                // Only on Linux is niceness a thread's own. Where it is refused the job merely competes.
                #[cfg(target_os = "linux")]
                let _ = rustix::process::nice(5);
            }
            loop {
                let seen = signal.raises();
                match job.step() {
                    Step::Busy => {}
                    Step::Idle => signal.sleep(seen, None),
                    Step::IdleFor(limit) => signal.sleep(seen, Some(limit)),
                    Step::Done => return,
                }
            }
        };
        thread::Builder::new().name(name.to_owned()).spawn(run).map(drop)
    }

    fn offload(&self, work: Box<dyn FnOnce() + Send>) {
        tokio::task::spawn_blocking(work);
    }

    fn wait_until(&self, signal: &Signal, done: &mut dyn FnMut() -> bool) {
        loop {
            let seen = signal.raises();
            if done() {
                return;
            }
            signal.sleep(seen, None);
        }
    }
}
