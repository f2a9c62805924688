//! The engine on a simulated disk, against a model. `HELENUS_SEED_COUNT=N` runs more seeds than the few that CI does.

mod behaviour;
mod compaction;
mod compare;
mod crash;
mod damage;
mod generate;
mod node;
mod periodic;
mod reference;
mod samples;

fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("HELENUS_SEED_COUNT").map_or(usual, |count| count.parse().expect("HELENUS_SEED_COUNT is a number"))
}
