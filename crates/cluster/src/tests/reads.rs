//! Reads over replicas that have each missed different writes, and counters over one that has missed a deletion.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use model::Consistency::{All, One, Quorum};
use model::key::position::{self, AFTER, BEFORE, ROW};
use model::mutation::Mutations;
use model::read::{Flow, Interrupt, Pace, Partitions, ReadCommand, Resume, RowSink, Slices};
use model::row::{self, Deletion, LiveRow, RowHeader, Stamp};
use model::schema::{ColumnId, Replication, TableId};

use super::client::{Client, key};
use super::world::{TICK, World, create_schema};
use crate::net::{Call, Round};
use crate::{Coordinator, StaticRows};

/// Runs `test` on the first of some nodes that have three replicas of table `t`.
pub fn on_a_ring(seed: u64, nodes: usize, test: impl AsyncFn(&Arc<Coordinator>) + 'static) {
    on_all_nodes(seed, nodes, async move |node, _| test(node).await);
}

/// The same for a test that also looks into the other nodes.
pub fn on_all_nodes(seed: u64, nodes: usize, test: impl AsyncFn(&Arc<Coordinator>, &[Arc<Coordinator>]) + 'static) {
    let all = Rc::new(RefCell::new(Vec::new()));
    let (mut world, is_done, test) = (World::new(seed, Duration::ZERO), Rc::new(Cell::new(false)), Rc::new(test));
    for at in 0..nodes {
        let (is_done, test, all) = (is_done.clone(), test.clone(), all.clone());
        world.add("datacenter1", async move |node| {
            all.borrow_mut().push(node.clone());
            create_schema(&node, nodes, &Replication::Simple { factor: 3 }, &["t"]).await;
            if at == 0 {
                while all.borrow().len() < nodes {
                    tokio::time::sleep(TICK).await;
                }
                test(&node, &all.take()).await;
                is_done.set(true);
            }
        });
    }
    world.run_until("the test is over", Duration::from_secs(600), |_| is_done.get()).unwrap();
}

/// Writes to only those of a partition's replicas that are `chosen`, by their place in the list.
pub async fn write_to(client: &Client<'_>, mutations: &Mutations, chosen: impl Fn(usize) -> bool) {
    let (ring, mut round) = (client.node.ring.load_full(), Round::default());
    let replicas = ring.replicas("ks", mutations.only().unwrap().key);
    for (_, peer) in replicas.peers.iter().enumerate().filter(|&(at, _)| chosen(at)) {
        round.send(client.node, peer, &Call::Write(mutations.clone().into_bytes().into()));
    }
    while let Some((_, outcome)) = round.next(tokio::time::Instant::now() + Duration::from_secs(9)).await {
        outcome.unwrap();
    }
}

fn bound(random: &mut Rng) -> Vec<u8> {
    vec![0x10, random.u8(..30), [BEFORE, AFTER][random.usize(..2)]]
}

pub fn any_write(table: TableId, timestamp: i64, at: u32, random: &mut Rng) -> Mutations {
    let (mut out, deletion) = (Mutations::default(), Deletion { timestamp, at });
    let tombstone = Stamp::tombstone(timestamp, at);
    let (at, header) =
        (if random.u8(..20) == 0 { Vec::new() } else { vec![0x10, random.u8(..30), ROW] }, RowHeader::default());
    let cell = |stamp| row::Cell::whole(ColumnId(timestamp as u32 % 2), stamp, &[]);
    out.partition(table, &key(random.u64(..8)));
    match random.u8(..20) {
        0 => out.delete_range(&bound(random), &bound(random), deletion),
        1..4 => drop(out.row(&at, RowHeader { deletion, ..header }, None)),
        4..6 => out.row(&at, header, None).cell(cell(tombstone)),
        _ => out.row(&at, header, None).cell(cell(Stamp::write(timestamp, 0, 0))),
    }
    out
}

/// Takes rows up to a limit in all and in each partition, but asks for very few at a time.
#[derive(Clone, Debug, Default, PartialEq)]
struct Rows {
    found: BTreeMap<(Vec<u8>, Vec<u8>), Vec<i64>>,
    key: Vec<u8>,
    left: u32,
    per_partition: (u32, u32),
}

impl Rows {
    fn take(&mut self, position: &[u8], row: &LiveRow) {
        let timestamps = row.cells().map(|cell| cell.stamp.timestamp).collect();
        assert!(self.found.insert((self.key.clone(), position.into()), timestamps).is_none(), "a row came twice");
    }
}

impl RowSink for Rows {
    fn partition(&mut self, key: &[u8], statics: Option<&LiveRow>) -> Result<Flow, Interrupt> {
        (self.key, self.per_partition.0) = (key.into(), 0);
        statics.into_iter().for_each(|statics| self.take(position::HEAD, statics));
        Ok(Flow::Next)
    }

    fn row(&mut self, position: &[u8], row: &LiveRow) -> Result<Flow, Interrupt> {
        self.take(position, row);
        (self.left, self.per_partition.0) = (self.left - 1, self.per_partition.0 + 1);
        let in_partition = if self.per_partition.0 == self.per_partition.1 { Flow::NextPartition } else { Flow::Next };
        Ok(if self.left == 0 { Flow::Stop } else { in_partition })
    }

    fn rows_wanted(&self) -> u32 {
        self.left.min(2)
    }
}

#[test]
fn a_quorum_of_stale_replicas_reads_as_one_node_with_all_the_writes() {
    for seed in super::seeds(6) {
        on_a_ring(seed, 3 + seed as usize % 3, async move |node| {
            let (client, random, mut all) = (Client::new(node, "t"), &mut Rng::with_seed(seed), Mutations::default());
            for timestamp in 1..600 {
                let (write, missed) = (any_write(client.table.id, timestamp, 1, random), random.usize(..3));
                write_to(&client, &write, |replica| replica != missed).await;
                write.iter().for_each(|mutation| all.push(mutation));
                if seed % 2 == 1 && random.u8(..4) == 0 {
                    let table = client.table.id;
                    node.blocking(move |node| node.store.flush(&[table])).await.unwrap();
                }
                if timestamp % 6 > 0 {
                    continue;
                }
                let (mut ends, mut slices) = ([(); 4].map(|()| bound(random)), Slices::default());
                ends.sort();
                ends.chunks(2).for_each(|pair| slices.push(&pair[0], &pair[1]));
                let (one, position) = (key(random.u64(..8)), [0x10, random.u8(..30), ROW]);
                let resume = random.bool().then_some(Resume { key: &one, position: &position });
                let start = resume.map_or(Unbounded, |resume| Included(resume.key));
                let command = ReadCommand {
                    partitions: if random.bool() {
                        Partitions::One(&one)
                    } else {
                        Partitions::Range { start, end: Unbounded }
                    },
                    slices: &if random.bool() { slices } else { Slices::all() },
                    reversed: random.bool(),
                    resume,
                    table: client.table.id,
                    now: 0,
                    lookups: &[],
                };
                let mut expected =
                    Rows { left: random.u32(1..60), per_partition: (0, random.u32(1..20)), ..Rows::default() };
                let mut found = expected.clone();
                StaticRows::new(&all).read(&command, &mut expected).unwrap();
                client.run(&command, Quorum, &mut found).await.unwrap();
                assert!(found.found == expected.found, "seed {seed}: {command:?}");
            }

            // After a read of all replicas, this one has everything that it holds by itself.
            for one in (0..8).map(key) {
                let slices = Slices::all();
                let command = ReadCommand::of(client.table.id, &one, &slices, 0);
                let [mut merged, mut own] = [(); 2].map(|()| Rows { left: 99, ..Rows::default() });
                client.run(&command, All, &mut merged).await.unwrap();
                node.store.read(&command, &[], Pace::Blocking, &mut own).unwrap();
                let holds_it = node.ring.load().replicas("ks", &one).peers[0].is_me;
                assert!(own.found == merged.found || !holds_it, "seed {seed}");
            }
        });
    }
}

#[test]
fn an_increment_outlives_a_deletion_that_its_writer_has_missed() {
    on_a_ring(0, 3, async |node| {
        let client = Client::new(node, "t");
        client.add(1, 1, All).await.unwrap();
        let deletion = |number, timestamp| {
            let mut out = Mutations::default();
            out.partition(client.table.id, &key(number));
            out.row(
                position::HEAD,
                RowHeader { deletion: Deletion { timestamp, at: 1 }, ..RowHeader::default() },
                None,
            );
            out
        };
        write_to(&client, &deletion(1, node.next_timestamp() + 5_000_000), |replica| replica > 0).await;
        client.add(1, 5, Quorum).await.unwrap();
        assert_eq!(client.read(1, All).await, Ok(5));

        // At ONE the writer hears of the deletion only after it has answered.
        client.add(3, 1, All).await.unwrap();
        write_to(&client, &deletion(3, node.next_timestamp()), |replica| replica > 0).await;
        client.add(3, 5, One).await.unwrap();
        tokio::time::sleep(Duration::from_secs(1)).await;
        assert_eq!(client.read(3, All).await, Ok(5));

        client.add(2, 1, Quorum).await.unwrap();
        client.pipeline(2, &[None], Quorum).await.unwrap();
        client.add(2, 7, Quorum).await.unwrap();
        assert_eq!(client.read(2, Quorum).await, Ok(7));

        client.pipeline(4, &[Some(1), Some(2), None, Some(5), Some(6)], All).await.unwrap();
        assert_eq!(client.read(4, All).await, Ok(11));
        client.pipeline(4, &[Some(1); 40], All).await.unwrap();
        assert_eq!(client.read(4, All).await, Ok(51));
    });
}

#[test]
fn a_conditional_write_counts_after_a_restart_with_the_clock_set_back() {
    let (mut world, found) = (World::new(0, Duration::ZERO), Rc::new(RefCell::new(Vec::new())));
    let shared = found.clone();
    world.add("datacenter1", async move |node| {
        create_schema(&node, 1, &Replication::Simple { factor: 1 }, &["t"]).await;
        let (client, starts) = (Client::new(&node, "t"), shared.borrow().len() as i64);
        client.swap(0, starts, starts + 1).await.unwrap();
        let value = client.read(0, One).await.unwrap();
        shared.borrow_mut().push(value);
    });
    for starts in 1..=2 {
        world.run_until("it has written", Duration::from_secs(60), |_| found.borrow().len() == starts).unwrap();
        world.crash(0);
        world.machines[0].skew_micros.store(-3_600_000_000, std::sync::atomic::Ordering::Relaxed);
        world.restart(0);
    }
    assert_eq!(found.take(), [1, 2]);
}
