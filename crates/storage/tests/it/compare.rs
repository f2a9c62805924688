//! Flushes, compactions, restarts and page sizes must not change an answer.

use std::time::Duration;

use model::schema::{Codec, TableId};

use crate::generate::{Generator, TABLES};
use crate::node::World;
use crate::reference::Reference;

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
                let (found, expected) = (node.read(&query, page).unwrap(), reference.read(&query, world.now()));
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
