//! Whole clusters in turmoil's simulation. `HELENUS_SEEDS=N` runs more seeds than the few that CI does, and
//! `HELENUS_SEED=N` only that one.

mod checks;
mod client;
mod faults;
mod lookups;
mod network;
mod placement;
mod reads;
mod views;
mod world;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::paxos::{BROKEN, Rule};

fn seeds(usual: u64) -> Range<u64> {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect("it is a number"));
    number("HELENUS_SEED").map_or(0..number("HELENUS_SEEDS").unwrap_or(usual), |seed| seed..seed + 1)
}

/// The first fault that any of the seeds shows, on all cores.
fn search(seeds: Range<u64>, run: impl Fn(u64) -> Result<(), String> + Sync) -> Option<String> {
    let next = AtomicU64::new(seeds.start);
    let work = || {
        let mut own = std::iter::from_fn(|| Some(next.fetch_add(1, Relaxed))).take_while(|seed| seeds.contains(seed));
        own.find_map(|seed| run(seed).err().map(|fault| format!("seed {seed}: {fault}")))
            .inspect(|_| next.store(seeds.end, Relaxed))
    };
    std::thread::scope(|scope| {
        let threads =
            Vec::from_iter((0..std::thread::available_parallelism().unwrap().get()).map(|_| scope.spawn(work)));
        threads.into_iter().filter_map(|thread| thread.join().unwrap()).min()
    })
}

#[test]
fn no_fault_breaks_a_promise_to_a_client() {
    assert_eq!(search(seeds(8), |seed| checks::all(&faults::run(seed)?)), None);
}

#[test]
fn one_seed_gives_one_trace() {
    let [first, again, other] = [1, 1, 2].map(|seed| format!("{:?}", faults::run(seed).unwrap()));
    assert!(first == again && first != other);
}

#[test]
fn a_broken_rule_of_paxos_is_caught() {
    use Rule::*;
    for rule in [ErrorsAreTimeouts, StateNeverExpires, ReadsAreProposed, AcceptancesAreSynced, PromisesAreSynced] {
        let found = search(0..1000, |seed| {
            BROKEN.set(Some(rule));
            checks::conditions(&faults::run(seed).unwrap())
        });
        assert!(found.is_some(), "no seed notices if {rule:?} is broken");
    }
}
