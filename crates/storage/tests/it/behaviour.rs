//! What the model cannot see: visibility, resources and the layout on disk.

use std::collections::BTreeSet;

use env::{Clock, Disk};
use helenus_storage::Cause;
use model::row::Stamp;
use model::schema::{Codec, StorageSettings, TableId};

use crate::generate::row;
use crate::node::World;
use crate::reference::{Fact, Query, Write};
use crate::samples::{cell, key, put};

#[test]
fn a_write_is_not_visible_before_its_sync_and_a_failed_sync_stops_writes() {
    let world = World::new(0, 1 << 20);
    let node = world.start().unwrap();
    node.write(&put(1, 1, 1, 10)).unwrap();
    // The record's write succeeds, and its sync fails.
    world.disk.fail_from(Some(world.disk.operations() + 1));
    let commit = node.send(&put(1, 2, 1, 10)).unwrap();
    assert_eq!(node.dump().unwrap()[0].len(), 1);
    assert!(node.store.wait(&commit).is_err());
    world.disk.fail_from(None);
    assert!(node.write(&put(1, 3, 1, 10)).is_err());
    assert_eq!(node.dump().unwrap()[0].len(), 1);
}

#[test]
fn memtables_and_the_log_stay_bounded_and_an_idle_table_pins_nothing() {
    let world = World::new(0, 1 << 20);
    let node = world.start().unwrap();
    node.write(&put(2, 0, 1, 10)).unwrap();
    // First overwrites, which fill only the log; then new keys, which fill memory too.
    for count in 0..6000 {
        node.write(&put(1, if count < 3000 { 0 } else { count }, count as i64, 1000)).unwrap();
        let memory = &node.env.memory.memtables;
        assert!(memory.used() < memory.limit() * 5 / 4, "{} bytes of memtables", memory.used());
        assert!(world.files("commitlog").len() <= 14, "{:?}", world.files("commitlog"));
    }
    drop(node);
    let rows = world.start().unwrap().dump().unwrap();
    assert_eq!((rows[0].len(), rows[1].len()), (3001, 1));
}

#[test]
fn a_clean_stop_leaves_nothing_to_replay() {
    let world = World::new(0, 1 << 20);
    let node = world.start().unwrap();
    let commit = node.send(&put(1, 1, 1, 10)).unwrap();
    node.store.close().unwrap();
    assert!(matches!(commit.outcome(), Some(Ok(()))));
    assert!(matches!(node.write(&put(1, 2, 1, 10)).unwrap_err().cause(), Cause::Closed));
    drop(node);
    assert!(world.files("commitlog").is_empty());
    assert_eq!(world.start().unwrap().dump().unwrap()[0].len(), 1);
}

#[test]
fn a_folder_serves_one_store_at_a_time() {
    let world = World::new(0, 1 << 20);
    let _first = world.start().unwrap();
    assert!(matches!(world.start().err().unwrap().cause(), Cause::InUse));
}

#[test]
fn a_large_row_takes_small_changes_between_reads() {
    let world = World::new(0, 64 << 20);
    let node = world.start().unwrap();
    let mut expected = std::collections::BTreeMap::new();
    for timestamp in 1..3000 {
        let (path, stamp) = ((timestamp * 7 % 1009_i64).to_be_bytes().to_vec(), Stamp::write(timestamp, 0, 0));
        let element = Fact::Cell { row: row(0, 0), column: 1, path: path.clone(), stamp, value: vec![1] };
        node.write(&[Write { table: 1, key: key(1), facts: vec![element, cell(row(1, 0), timestamp, 5)] }]).unwrap();
        expected.insert(path, timestamp);
        if timestamp % 97 == 0 {
            let found = node.dump().unwrap().remove(0).remove(0).cells;
            assert!(found.into_iter().map(|(_, path, timestamp, _)| (path, timestamp)).eq(expected.clone()));
        }
    }
}

#[test]
fn a_dropped_tables_files_go_at_once_or_at_the_next_start() {
    let mut world = World::new(0, 1 << 20);
    let node = world.start().unwrap();
    (1..=2).for_each(|table| node.write(&put(table, 1, 1, 10)).unwrap());
    node.store.flush(&[TableId(1), TableId(2)]).unwrap();
    node.write(&put(2, 2, 1, 10)).unwrap();
    node.store.drop_tables(&[TableId(1)]);
    assert_eq!(world.files("sstables").len(), 1);
    drop(node);
    world.tables.clear();
    world.start().unwrap().store.close().unwrap();
    assert!(world.files("sstables").is_empty());
}

#[test]
fn a_partition_over_many_index_pages_reads_both_ways_from_anywhere() {
    let world = World::new(0, 64 << 20);
    let node = world.start().unwrap();
    let facts = (0..250).flat_map(|a| (0..4).map(move |b| cell(row(a, b), b.into(), 3000))).chain([cell(vec![], 1, 5)]);
    node.write(&[Write { table: 1, key: key(1), facts: facts.collect() }]).unwrap();
    (2..30).for_each(|number| node.write(&put(1, number, 1, 10)).unwrap());
    let queries = [false, true].into_iter().flat_map(|reversed| {
        let query = Query { reversed, ..Query::everything(1) };
        let slices = vec![(vec![0x10, 3, 0], vec![0x10, 4, 0]), (vec![0x10, 120, 0], vec![0x10, 200, 0])];
        [Query { one: Some(key(1)), slices, ..query.clone() }, query]
    });
    let answers = || queries.clone().map(|query| node.read(&query, 100).unwrap()).collect::<Vec<_>>();
    let from_memory = answers();
    assert_eq!(from_memory.iter().map(Vec::len).collect::<Vec<_>>(), [325, 1029, 325, 1029]);
    node.store.flush(&[TableId(1)]).unwrap();
    assert!(world.disk.open(&world.files("sstables")[0]).unwrap().size().unwrap() > 2 << 20);
    assert!(answers() == from_memory);
}

#[test]
fn files_that_hold_different_stretches_of_a_partition_read_as_one() {
    for seed in 0..40 {
        let (mut world, mut random) = (World::new(seed, 8 << 20), fastrand::Rng::with_seed(seed));
        world.tables.values_mut().for_each(|settings| settings.compaction.enabled = false);
        let (node, bound) =
            (world.start().unwrap(), |a: u8| vec![0x10, a, [0, 0xFF][usize::from(a.is_multiple_of(3))]]);
        // Table 2 takes the same writes, and is never flushed.
        for timestamp in 0..8 {
            let (first, span) = (random.u8(..40), random.u8(1..8));
            let mut facts = Vec::from_iter((first..first + span).map(|a| cell(row(a, 0), timestamp, 600)));
            if random.u8(..3) == 0 {
                let (stamp, start) = (Stamp::tombstone(timestamp, world.now()), random.u8(..40));
                facts.push(Fact::DeleteRange { start: bound(start), end: bound(start + span), stamp });
            }
            node.write(&[1, 2].map(|table| Write { table, key: key(1), facts: facts.clone() })).unwrap();
            node.store.flush(&[TableId(1)]).unwrap();
        }
        for _ in 0..50 {
            let mut ends = [(); 4].map(|()| random.u8(..50));
            ends.sort_unstable();
            let slices = Vec::from_iter(ends.map(bound).chunks(2).map(|pair| (pair[0].clone(), pair[1].clone())));
            let (one, reversed, page) = (random.bool().then(|| key(1)), random.bool(), random.usize(1..20));
            let query =
                |table| Query { one: one.clone(), slices: slices.clone(), reversed, ..Query::everything(table) };
            assert!(node.read(&query(1), page).unwrap() == node.read(&query(2), page).unwrap(), "seed {seed}");
        }
    }
}

#[test]
fn the_manifest_does_not_grow_with_its_history() {
    let world = World::new(0, 1 << 20);
    let node = world.start().unwrap();
    for number in 0..600 {
        node.write(&put(1, number, 1, 10)).unwrap();
        node.store.truncate(TableId(1)).unwrap();
    }
    node.write(&put(1, 0, 1, 10)).unwrap();
    drop(node);
    world.disk.lose_power(0);
    assert!(world.disk.open("/data/manifest".as_ref()).unwrap().size().unwrap() < 20 << 10);
    assert_eq!(world.start().unwrap().dump().unwrap()[0].len(), 1);
}

#[test]
fn a_failed_sync_of_a_folder_is_never_tried_again() {
    let world = World::new(0, 1 << 20);
    let node = world.start().unwrap();
    node.write(&put(1, 1, 1, 10)).unwrap();
    world.disk.fail_sync_of(Some("/sstables"));
    assert!(node.store.flush(&[TableId(1)]).is_err());
    world.disk.fail_sync_of(None);
    assert!(node.store.flush(&[TableId(1)]).is_err());
    drop(node);
    assert_eq!(world.start().unwrap().dump().unwrap()[0].len(), 1);
}

#[test]
fn writes_wait_for_memory_that_reads_hold_and_are_then_turned_away() {
    let world = World::new(0, 1 << 20);
    let node = world.start().unwrap();
    let mut held = node.env.memory.memtables.charge();
    held.resize(2 * node.env.memory.memtables.limit());
    let started = world.sim.uptime();
    assert!(matches!(node.write(&put(1, 1, 1, 10)).unwrap_err().cause(), Cause::Overloaded));
    assert_eq!((world.sim.uptime() - started).as_secs(), 2);
    drop(held);
    node.write(&put(1, 2, 1, 10)).unwrap();
    assert_eq!(node.dump().unwrap()[0].len(), 1);
}

#[test]
fn a_scan_that_pauses_gives_each_partition_once() {
    let world = World::new(0, 256 << 20);
    let node = world.start().unwrap();
    let rows = || (0..250).flat_map(|a| (0..200).map(move |b| cell(row(a, b), 1, 1))).collect();
    node.write(&[1, 2, 3, 4].map(|number| Write { table: 1, key: key(number), facts: rows() })).unwrap();
    assert_eq!(node.dump().unwrap()[0].len(), 200_000);
}

#[test]
fn the_codec_and_the_filters_chance_take_effect() {
    let size = |codec, bloom_filter_fp_chance| {
        let mut world = World::new(0, 8 << 20);
        world.tables.insert(TableId(1), StorageSettings { codec, bloom_filter_fp_chance, ..Default::default() });
        let node = world.start().unwrap();
        let text = |number| Fact::Cell {
            row: row(0, 0),
            column: 0,
            path: vec![],
            stamp: Stamp::write(1, 0, 0),
            value: format!("{number:>99}").into(),
        };
        node.write(&Vec::from_iter((0..1000).map(|it| Write { table: 1, key: key(it), facts: vec![text(it)] })))
            .unwrap();
        node.store.flush(&[TableId(1)]).unwrap();
        assert_eq!(node.dump().unwrap()[0].len(), 1000);
        world.disk.open(&world.files("sstables")[0]).unwrap().size().unwrap()
    };
    let plain = size(Codec::None, 1.0);
    let packed = [Codec::Lz4, Codec::Snappy, Codec::Deflate, Codec::Zstd { level: 3 }].map(|codec| size(codec, 1.0));
    assert!(packed.iter().all(|&size| size < plain / 3) && BTreeSet::from(packed).len() == 4, "{packed:?} of {plain}");
    // The textbook's bits for each key, and a little more.
    for (chance, bits) in [(0.1, 4..6), (0.0001, 19..24)] {
        assert!(bits.contains(&((size(Codec::None, chance) - plain) * 8 / 1000)), "{chance}");
    }
}
