//! Whole clusters in turmoil's simulation. `HELENUS_SEED_COUNT=N` runs more seeds than the few that CI does, from
//! `HELENUS_FIRST_SEED` on, and `HELENUS_SEED=N` only that one, with the nodes' logs.

mod checks;
mod client;
mod faults;
mod lookups;
mod network;
mod operator;
mod placement;
mod purging;
mod reads;
mod repair;
mod views;
mod world;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::prelude::*;

use crate::paxos::{BROKEN, Rule};

fn seeds(usual: u64) -> Range<u64> {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect("it is a number"));
    let first = number("HELENUS_FIRST_SEED").unwrap_or(0);
    if number("HELENUS_SEED").is_some() {
        let timer: fn(&mut Writer) -> std::fmt::Result = |out| write!(out, "{:.3?}", network::now());
        let log = tracing_subscriber::fmt().with_timer(timer).with_target(false).with_ansi(false).finish();
        let _ =
            log.with(Targets::new().with_target("helenus", Level::INFO).with_target("turmoil", Level::INFO)).try_init();
    }
    number("HELENUS_SEED").map_or(first..first + number("HELENUS_SEED_COUNT").unwrap_or(usual), |seed| seed..seed + 1)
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
    assert_eq!(search(seeds(8), |seed| checks::all(&faults::run(seed)?.history)), None);
}

#[test]
#[ignore = "it takes minutes unless it is optimised"]
fn nor_on_a_hundred_nodes_in_three_data_centers() {
    let run = |seed| {
        let story = faults::run_on(seed, 100, &["east", "north", "west"], 3, true)?;
        println!("seed {seed}: {} requests during {:?}", story.history.len(), story.orders);
        checks::all(&story.history)
    };
    assert_eq!(search(seeds(1), run), None);
}

#[test]
fn the_faults_include_every_kind_of_movement() {
    let mut missing = BTreeSet::from(["Join", "Leave", "Remove", "Replace", "Replicate"]);
    let is_complete = (0..200).any(|seed| {
        let orders = format!("{:?}", faults::run(seed).unwrap().orders);
        missing.retain(|kind| !orders.contains(kind));
        missing.is_empty()
    });
    assert!(is_complete, "no seed has finished any of {missing:?}");
}

#[test]
fn one_seed_gives_one_trace() {
    let [first, again, other] = [1, 1, 2].map(|seed| format!("{:?}", faults::run(seed).unwrap()));
    assert!(first == again && first != other);
}

#[test]
fn a_broken_rule_of_paxos_is_caught() {
    use Rule::*;
    // Each search starts at a seed that has noticed, which saves minutes. The test prints the present ones.
    let rules = [
        (ErrorsAreTimeouts, 4),
        (StateNeverExpires, 2),
        (ReadsAreProposed, 1),
        (AcceptancesAreSynced, 71),
        (PromisesAreSynced, 69),
    ];
    for (rule, first) in rules {
        let found = search(first..first + 1000, |seed| {
            BROKEN.set(Some(rule));
            checks::conditions(&faults::run_on(seed, 3, &["datacenter1"], 3, false).unwrap().history)
        });
        println!("{rule:?} is noticed by {found:?}");
        assert!(found.is_some(), "no seed notices if {rule:?} is broken");
    }
}
