//! What compaction removes, what it keeps, and the room that it needs.

use std::time::Duration;

use env::Disk;
use model::row::Stamp;
use model::schema::TableId;

use crate::generate::row;
use crate::node::{Node, World};
use crate::reference::{Fact, Write};
use crate::samples::{delete, key, put};

fn expiring(world: &World, number: u64, timestamp: i64) -> [Write; 1] {
    let stamp = Stamp::write(timestamp, 10, world.now());
    let cell = Fact::Cell { row: row(0, 0), column: 0, path: vec![], stamp, value: vec![7; 100] };
    [Write { table: 1, key: key(number), facts: vec![cell] }]
}

fn flush(node: &Node, writes: impl IntoIterator<Item = [Write; 1]>) {
    node.write(&Vec::from_iter(writes.into_iter().flatten())).unwrap();
    node.store.flush(&[TableId(1)]).unwrap();
}

fn let_two_minutes_pass(world: &World) {
    world.sim.advance(Duration::from_secs(120));
    (0..500).for_each(|_| world.sim.step());
}

fn bytes_on_disk(world: &World) -> u64 {
    world.files("sstables").iter().map(|path| world.disk.open(path).unwrap().size().unwrap()).sum()
}

#[test]
fn compaction_keeps_the_files_few() {
    let world = World::new(0, 1 << 20);
    let node = world.start().unwrap();
    for number in 0..40 {
        node.write(&put(1, number, 1, 10)).unwrap();
        node.store.flush(&[TableId(1)]).unwrap();
    }
    (0..500).for_each(|_| world.sim.step());
    assert!(world.files("sstables").len() < 3);
    assert_eq!(node.dump().unwrap()[0].len(), 40);
}

#[test]
fn purged_data_stays_gone_after_a_replay() {
    let world = World::new(0, 1 << 20);
    let node = world.start().unwrap();
    node.write(&delete(&world, 1, 9)).unwrap();
    node.write(&put(1, 1, 5, 10)).unwrap();
    node.store.flush(&[TableId(1)]).unwrap();
    node.store.compact(TableId(1)).unwrap();
    assert_eq!(world.files("sstables").len(), 1, "the tombstone is kept for gc_grace_seconds");
    world.sim.advance(Duration::from_secs(60));
    node.store.compact(TableId(1)).unwrap();
    assert!(world.files("sstables").is_empty());
    drop(node);
    let node = world.start().unwrap();
    node.store.flush(&[TableId(1)]).unwrap();
    assert!(world.files("sstables").is_empty(), "the log was replayed");
}

#[test]
fn a_tombstone_stays_while_older_data_lies_elsewhere() {
    let world = World::new(0, 1 << 20);
    let node = world.start().unwrap();
    node.write(&delete(&world, 1, 9)).unwrap();
    node.store.flush(&[TableId(1)]).unwrap();
    node.write(&put(1, 1, 5, 10)).unwrap();
    world.sim.advance(Duration::from_secs(60));
    node.store.compact(TableId(1)).unwrap();
    assert_eq!(node.dump().unwrap()[0], []);
}

#[test]
fn older_data_of_another_partition_does_not_keep_a_tombstone() {
    let world = World::new(0, 1 << 20);
    let node = world.start().unwrap();
    node.write(&delete(&world, 1, 9)).unwrap();
    node.store.flush(&[TableId(1)]).unwrap();
    node.write(&put(1, 2, 5, 10)).unwrap();
    world.sim.advance(Duration::from_secs(60));
    node.store.compact(TableId(1)).unwrap();
    assert!(world.files("sstables").is_empty());
}

#[test]
fn a_wholly_expired_file_goes_without_being_read() {
    let world = World::new(0, 1 << 20);
    let node = world.start().unwrap();
    flush(&node, (0..20).map(|number| expiring(&world, number, 5)));
    flush(&node, (0..20).map(|number| put(1, number, 9, 10)));
    let [expired, lasting] = &world.files("sstables")[..] else { panic!("each flush makes a file") };
    // Reading it would fail.
    world.disk.open(expired).unwrap().truncate(0).unwrap();
    let_two_minutes_pass(&world);
    assert_eq!(world.files("sstables"), std::slice::from_ref(lasting));
    assert_eq!(node.dump().unwrap()[0].len(), 20);
}

#[test]
fn an_expired_file_stays_while_it_hides_older_data() {
    let world = World::new(0, 1 << 20);
    let node = world.start().unwrap();
    flush(&node, [put(1, 1, 5, 10)]);
    flush(&node, [expiring(&world, 1, 9)]);
    let_two_minutes_pass(&world);
    assert_eq!(node.dump().unwrap()[0], []);
}

#[test]
fn a_file_that_is_mostly_tombstones_is_rewritten_by_itself() {
    let world = World::new(0, 1 << 20);
    let node = world.start().unwrap();
    flush(&node, (1..200).map(|number| delete(&world, number, 5)).chain([put(1, 0, 5, 10)]));
    let before = bytes_on_disk(&world);
    let_two_minutes_pass(&world);
    assert!(bytes_on_disk(&world) < before / 5, "{} of {before} bytes are left", bytes_on_disk(&world));
    assert_eq!(node.dump().unwrap()[0].len(), 1);
}

#[test]
fn merging_large_runs_needs_little_spare_disk() {
    let world = World::new(0, 1 << 20);
    let node = world.start().unwrap();
    let (mut total, mut most_spare) = (0, 0.0_f64);
    for batch in 0..90 {
        let numbers = batch * 100..(batch + 1) * 100;
        flush(&node, numbers.map(|number| put(1, number, number as i64, 500)));
        total += 100 * 550;
        // By then, whatever compactions the flush brought about are over.
        for _ in 0..1500 {
            world.sim.step();
            if batch >= 40 {
                most_spare = most_spare.max(bytes_on_disk(&world) as f64 / f64::from(total) - 1.0);
            }
        }
    }
    assert!(most_spare < 0.2, "{most_spare}");
    assert_eq!(node.dump().unwrap()[0].len(), 9000);
}

#[test]
fn a_damaged_file_keeps_no_other_from_being_merged() {
    let world = World::new(0, 1 << 20);
    let node = world.start().unwrap();
    flush(&node, [put(1, 0, 1, 10)]);
    world.disk.open(&world.files("sstables")[0]).unwrap().write_at(b"damage", 0).unwrap();
    (1..20).for_each(|number| flush(&node, [put(1, number, 1, 10)]));
    let_two_minutes_pass(&world);
    assert!(world.files("sstables").len() <= 3, "{:?}", world.files("sstables"));
}
