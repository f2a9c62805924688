//! Flushes, compactions, restarts and page sizes must not change an answer.

use std::time::Duration;

use model::key::position::{AFTER, BEFORE, ROW};
use model::row::Stamp;
use model::schema::{Codec, TableId};

use crate::generate::{Generator, TABLES};
use crate::node::{Node, World};
use crate::reference::{Fact, Query, Reference, Write};

#[test]
fn the_engine_agrees_with_the_model() {
    let rows: usize = crate::seeds(24).map(run).sum();
    assert!(rows > 10_000, "the queries found only {rows} rows");
}

/// Gives the number of rows compared.
fn run(seed: u64) -> usize {
    let (mut generator, mut reference) = (Generator::new(seed), Reference::default());
    let mut world = World::new(seed, [256 << 10, 1 << 20, 16 << 20][generator.random.usize(..3)]);
    let codecs = [Codec::Lz4, Codec::None, Codec::Snappy, Codec::Lz4, Codec::Zstd { level: 3 }, Codec::Deflate];
    world.tables.get_mut(&TableId(1)).unwrap().codec = codecs[seed as usize % codecs.len()];
    let (mut node, mut compared) = (world.start().unwrap(), 0);

    for step in 0..900 {
        let table = generator.random.u32(1..=TABLES);
        match generator.random.u32(..1000) {
            0..650 => {
                let writes = generator.writes(world.now());
                node.write(&writes).unwrap();
                reference.write(&writes);
            }
            650..850 => {
                let (query, page) = (generator.query(), [1, 7, usize::MAX][generator.random.usize(..3)]);
                let read = if page > 1 && step % 2 == 0 { Node::read_excerpts } else { Node::read };
                let (found, expected) = (read(&node, &query, page).unwrap(), reference.read(&query, world.now()));
                let differ = (0..found.len().max(expected.len())).find(|&at| found.get(at) != expected.get(at));
                let difference = differ.map(|at| (found.get(at), expected.get(at)));
                assert_eq!(difference, None, "found and expected, at seed {seed}, step {step}, page {page}, {query:?}");
                compared += found.len();
            }
            850..930 => (0..generator.random.u32(..30)).for_each(|_| world.sim.step()),
            930..973 => world.sim.advance(Duration::from_secs(1)),
            973..975 => world.sim.advance(Duration::from_secs(60)),
            975..988 => node.store.flush(&[TableId(table)]).unwrap(),
            988..994 => node.store.compact(TableId(table)).unwrap(),
            994 => {
                node.store.truncate(TableId(table)).unwrap();
                reference.truncate(table);
            }
            _ => {
                if generator.random.bool() {
                    node.store.close().unwrap();
                }
                drop(node);
                world.disk.lose_power(step);
                node = world.start().unwrap();
            }
        }
    }
    compared
}

#[test]
fn a_deleted_range_ends_where_another_file_begins() {
    let at = |last| vec![0x10, 2, 0x10, 2, last];
    for (reversed, start, end) in [(false, vec![0], at(BEFORE)), (true, at(AFTER), vec![0xFF])] {
        let (node, key) = (World::new(0, 1 << 20).start().unwrap(), vec![1; 9]);
        for fact in [
            Fact::Exists { row: at(ROW), stamp: Stamp::write(1, 0, 0) },
            Fact::DeleteRange { start, end, stamp: Stamp::tombstone(2, u32::MAX) },
        ] {
            node.write(&[Write { table: 1, key: key.clone(), facts: vec![fact] }]).unwrap();
            node.store.flush(&[TableId(1)]).unwrap();
        }
        let query = Query { one: Some(key), reversed, ..Query::everything(1) };
        assert_eq!(node.read_excerpts(&query, usize::MAX).unwrap().len(), 1);
    }
}
