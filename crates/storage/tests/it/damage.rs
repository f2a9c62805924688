//! A damaged file gives an error that names it, or else the right answer. Never a wrong or an empty one.

use std::path::{Path, PathBuf};
use std::time::Duration;

use env::Disk;
use model::row::Stamp;
use model::schema::TableId;

use crate::generate::{Generator, row};
use crate::node::World;
use crate::reference::{Fact, FoundRow, Write};
use crate::samples::{cell, key};

/// A killed node's folder, with data in SSTables and in the commit log.
fn populated() -> (World, Vec<Vec<FoundRow>>, Vec<PathBuf>) {
    let (world, generator) = (World::new(0, 256 << 10), &mut Generator::new(5));
    let node = world.start().unwrap();
    for round in 0..3 {
        (0..12).for_each(|_| node.write(&generator.writes(world.now())).unwrap());
        if round < 2 {
            node.store.flush(&[TableId(1), TableId(2)]).unwrap();
        }
    }
    world.sim.advance(Duration::from_millis(200));
    (0..200).for_each(|_| world.sim.step());
    let rows = node.dump().unwrap();
    drop(node);
    // A start removes spare segments, whose bytes mean nothing.
    drop(world.start().unwrap());
    let files = [world.files("sstables"), world.files("commitlog"), vec!["/data/manifest".into()]].concat();
    assert!(rows.iter().all(|rows| !rows.is_empty()) && files.len() >= 4);
    (world, rows, files)
}

fn contents(world: &World, path: &Path) -> Vec<u8> {
    let file = world.disk.open(path).unwrap();
    let mut bytes = vec![0; file.size().unwrap() as usize];
    file.read_at(&mut bytes, 0).unwrap();
    bytes
}

fn replace(world: &World, path: &Path, bytes: &[u8]) {
    world.disk.create(path).unwrap().write_at(bytes, 0).unwrap();
}

/// Whether starting and reading everything fails. If not, the rows are right.
fn is_refused(world: &World, path: &Path, rows: &[Vec<FoundRow>]) -> bool {
    match world.start().and_then(|node| node.dump()) {
        Ok(found) => assert!(found == rows, "{} gave a wrong answer", path.display()),
        Err(error) => {
            assert_eq!(error.path(), path, "{error}");
            return true;
        }
    }
    false
}

/// Only a segment has bytes that mean nothing: those after its last record.
fn all_of_it_matters(path: &Path) -> bool {
    path.extension().is_none_or(|extension| extension != "log")
}

#[test]
fn a_flipped_bit_is_found() {
    let (world, rows, files) = populated();
    for path in &files {
        let mut bytes = contents(&world, path);
        let length = bytes.len();
        for at in (0..length).filter(|at| *at < 48 || length - at < 48 || at % (length / 40) == 0) {
            bytes[at] ^= 1 << (at % 8);
            replace(&world, path, &bytes);
            let refused = is_refused(&world, path, &rows);
            assert!(refused || (at >= 48 && !all_of_it_matters(path)), "byte {at} of {}", path.display());
            bytes[at] ^= 1 << (at % 8);
        }
        replace(&world, path, &bytes);
    }
}

#[test]
fn a_file_that_is_cut_short_missing_or_another_is_found() {
    let (world, rows, files) = populated();
    for (index, path) in files.iter().enumerate() {
        let bytes = contents(&world, path);
        for length in [0, 20, 40, 60, bytes.len() / 2, bytes.len() - 1] {
            replace(&world, path, &bytes[..length]);
            let refused = is_refused(&world, path, &rows);
            assert!(refused || (length > 60 && !all_of_it_matters(path)), "{length} bytes of {}", path.display());
        }
        replace(&world, path, &contents(&world, &files[(index + 1) % files.len()]));
        assert!(is_refused(&world, path, &rows), "{} replaced", path.display());
        world.disk.remove(path).unwrap();
        assert!(is_refused(&world, path, &rows), "{} removed", path.display());
        replace(&world, path, &bytes);
    }
    assert!(!is_refused(&world, Path::new(""), &rows));
}

#[test]
fn damage_in_the_log_is_found_even_straight_after_a_kill() {
    let (world, generator) = (World::new(0, 16 << 20), &mut Generator::new(5));
    let node = world.start().unwrap();
    (0..2).for_each(|_| node.write(&generator.writes(world.now())).unwrap());
    drop(node);
    let path = &world.files("commitlog")[0];
    let mut bytes = contents(&world, path);
    bytes[60] ^= 1;
    replace(&world, path, &bytes);
    assert!(is_refused(&world, path, &[]));
}

#[test]
fn scrubbing_keeps_the_rest_of_a_wide_partition_and_deletes_nothing_more() {
    for place in 1..20 {
        let world = World::new(0, 16 << 20);
        let node = world.start().unwrap();
        let write = |facts| node.write(&[Write { table: 1, key: key(1), facts }]).unwrap();
        let (start, end) = (vec![0x10, 20, 0], vec![0x10, 60, 0]);
        write((0..100).map(|a| cell(row(a, 0), 1, 10)).collect());
        node.store.flush(&[TableId(1)]).unwrap();
        // The damaged file deletes some of those rows, and has rows of its own inside that range and outside it.
        let deletion = Fact::DeleteRange { start, end, stamp: Stamp::tombstone(2, world.now()) };
        write((0..100).map(|a| cell(row(a, 1), 3 + i64::from(a), 500)).chain([deletion]).collect());
        node.store.flush(&[TableId(1)]).unwrap();
        let (before, path) = (node.dump().unwrap().remove(0), &world.files("sstables")[1]);
        let mut bytes = contents(&world, path);
        let at = bytes.len() * place / 20;
        bytes[at] ^= 1;
        world.disk.open(path).unwrap().write_at(&bytes, 0).unwrap();

        assert_eq!(node.store.scrub(TableId(1)).unwrap().len(), 1);
        let after = node.dump().unwrap().remove(0);
        let lost = Vec::from_iter(before.iter().filter(|row| !after.contains(row)));
        assert!((1..10).contains(&lost.len()) && lost.iter().all(|row| row.position[3] == 1), "at {at}");
        assert!(after.len() < before.len() + 10 && node.store.verify(TableId(1)).unwrap().is_empty());
    }
}
