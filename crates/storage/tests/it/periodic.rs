//! With a sync period, a power cut may lose the last writes, but only those, and none in part.

use std::time::Duration;

use model::schema::{StorageSettings, TableId};

use crate::node::{Node, World};
use crate::samples::put;

const PERIOD: Duration = Duration::from_secs(10);

fn world(seed: u64, memory: usize) -> World {
    let mut world = World::new(seed, memory);
    (world.options.sync_period, world.options.commit_log) = (PERIOD, Some("/log".into()));
    world
}

/// One batch, with a row for each of two tables.
fn write(node: &Node, number: u64) {
    let ([first], [second]) = (put(1, number, 1, 300), put(2, number, 1, 300));
    node.write(&[first, second]).unwrap();
}

/// How many batches are there after a power cut. They must be the first ones.
fn survivors(world: &World, seed: u64) -> u64 {
    world.disk.lose_power(seed);
    let tables = world.start().unwrap().dump().unwrap();
    let mut first = Vec::from_iter((0..tables[0].len() as u64).map(crate::samples::key));
    first.sort();
    assert!(tables.iter().all(|rows| rows.iter().map(|row| &row.key).eq(&first)), "seed {seed}");
    first.len() as u64
}

#[test]
fn a_power_cut_keeps_whole_batches_in_order_and_all_that_was_flushed() {
    let mut lost = 0;
    for seed in crate::seeds(40) {
        let (world, count) = (world(seed, 192 << 10), 10 + seed * 7 % 200);
        let node = world.start().unwrap();
        (0..count - 5).for_each(|number| write(&node, number));
        node.store.flush(&[TableId(1)]).unwrap();
        (count - 5..count).for_each(|number| write(&node, number));
        drop(node);
        let kept = survivors(&world, seed);
        assert!(kept >= count - 5, "seed {seed}");
        assert_eq!(survivors(&world, seed + 1), kept, "seed {seed}");
        lost += count - kept;
    }
    assert!(lost > 0, "every write was synced");
}

#[test]
fn nothing_is_lost_once_the_period_is_over_or_a_table_that_always_syncs_is_written() {
    for seed in crate::seeds(20) {
        let mut world = world(seed, 16 << 20);
        world.tables.insert(TableId(3), StorageSettings { always_syncs: true, ..Default::default() });
        let node = world.start().unwrap();
        (0..20).for_each(|number| write(&node, number));
        if seed % 2 == 0 {
            world.sim.advance(PERIOD);
            (0..100).for_each(|_| world.sim.step());
        } else {
            node.write(&put(3, 0, 1, 10)).unwrap();
        }
        drop(node);
        assert_eq!(survivors(&world, seed), 20, "seed {seed}");
    }
}

/// Writes batches, and fails the sync at the end of the period or else the one before a flush.
fn fail_one_sync(world: &World, seed: u64) -> Node {
    let node = world.start().unwrap();
    (0..20).for_each(|number| write(&node, number));
    world.disk.fail_from(Some(0));
    if seed.is_multiple_of(2) {
        world.sim.advance(PERIOD);
        (0..100).for_each(|_| world.sim.step());
    } else {
        assert!(node.store.flush(&[TableId(1)]).is_err());
    }
    world.disk.fail_from(None);
    node
}

#[test]
fn no_table_is_flushed_beyond_a_sync_that_has_failed() {
    for seed in crate::seeds(20) {
        let world = world(seed, 16 << 20);
        let node = fail_one_sync(&world, seed);
        world.sim.advance(PERIOD);
        assert!(node.store.flush(&[TableId(1)]).is_err(), "seed {seed}");
        assert!(node.write(&put(1, 99, 1, 10)).is_err(), "seed {seed}");
        drop(node);
        survivors(&world, seed);
    }
}

#[test]
fn what_a_restart_shows_after_a_failed_sync_is_durable() {
    for seed in crate::seeds(20) {
        let world = world(seed, 16 << 20);
        drop(fail_one_sync(&world, seed));
        assert_eq!(world.start().unwrap().dump().unwrap()[0].len(), 20);
        assert_eq!(survivors(&world, seed), 20, "seed {seed}");
    }
}
