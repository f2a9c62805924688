//! Repair of replicas that have each missed different writes, and the choice of voters.

use std::ops::Bound::Unbounded;
use std::sync::Arc;

use fastrand::Rng;
use model::key::position::{self, ROW};
use model::mutation::{Mutations, mutations};
use model::read::{Pace, Partitions, ReadCommand, Slices};
use model::row::{Cell, Deletion, RowHeader, Stamp};
use model::schema::{ColumnId, Keyspace, Replication, TableId};
use storage::StaticRows;

use super::client::{Client, key};
use super::placement::member;
use super::reads::{any_write, on_all_nodes, write_to};
use crate::Coordinator;
use crate::metadata::voters::{Candidate, choose};
use crate::paxos::state_table;

fn everything(table: TableId, slices: &Slices) -> ReadCommand<'_> {
    let partitions = Partitions::Range { start: Unbounded, end: Unbounded };
    ReadCommand { partitions, ..ReadCommand::of(table, &[], slices, 0) }
}

/// Each entry that an excerpt has, whatever its encoding.
fn meaning(excerpt: &[u8]) -> Vec<String> {
    let entries = mutations(excerpt).flat_map(|it| it.changes().map(move |change| (it.key, change)));
    Vec::from_iter(entries.map(|(key, change)| match change {
        model::mutation::Change::Row(entry) => {
            let row = model::row::Row::decode(entry.body).unwrap();
            let cells = Vec::from_iter(row.cells().map(|cell| (cell.column, cell.stamp, cell.value.len())));
            format!("{key:?} {:?} {:?} {cells:?}", entry.position, row.header)
        }
        range => format!("{key:?} {range:?}"),
    }))
}

fn stored(node: &Coordinator, table: TableId) -> Vec<String> {
    meaning(&node.store.excerpt(&everything(table, &Slices::all()), &[], None, Pace::Blocking).unwrap().mutations)
}

fn row(table: TableId, partition: u64, number: u16, bytes: usize) -> Mutations {
    let (mut out, [high, low]) = (Mutations::default(), number.to_be_bytes());
    out.partition(table, &key(partition));
    let value = vec![low; bytes];
    out.row(&[0x10, high, low, ROW], RowHeader::default(), None).cell(Cell::whole(
        ColumnId(1),
        Stamp::write(1, 0, 0),
        &value,
    ));
    out
}

async fn repair(node: &Arc<Coordinator>, table: TableId) -> u64 {
    node.repair(Some(vec![table])).await.unwrap().mended
}

#[test]
fn every_replica_ends_with_all_that_any_had() {
    for seed in super::seeds(4) {
        on_all_nodes(seed, 3, async move |node, nodes| {
            let (client, random, mut all) = (Client::new(node, "t"), &mut Rng::with_seed(seed), Mutations::default());
            let now = node.env().clock.seconds();
            for timestamp in 1..200 {
                let (write, replicas) = (any_write(client.table.id, timestamp, now, random), random.u8(1..8));
                write_to(&client, &write, |at| replicas & 1 << at != 0).await;
                write.iter().for_each(|mutation| all.push(mutation));
            }
            assert!(repair(node, client.table.id).await > 0);
            let merged = StaticRows::new(all.iter()).excerpt(&everything(client.table.id, &Slices::all()), &[]);
            nodes
                .iter()
                .for_each(|node| assert_eq!(stored(node, client.table.id), meaning(&merged.mutations), "{seed}"));
            // A row may still be encoded in two ways, until both have been merged.
            repair(node, client.table.id).await;
            assert_eq!(repair(node, client.table.id).await, 0, "seed {seed}");
        });
    }
}

#[test]
fn only_the_rows_that_differ_are_sent_however_wide_the_partition() {
    for partitions in [1, 300] {
        on_all_nodes(0, 3, async move |node, nodes| {
            let (client, mut missed) = (Client::new(node, "t"), 0);
            // The first round, which begins by itself, could meet a write on its way.
            node.repair(None).await.unwrap();
            for number in 0..300_u16 {
                let write = row(client.table.id, u64::from(number) % partitions, number, 10_000);
                let skipped = number.is_multiple_of(29).then_some(usize::from(number) % 3);
                missed += u64::from(skipped.is_some());
                write_to(&client, &write, |at| Some(at) != skipped).await;
            }
            assert_eq!(repair(node, client.table.id).await, missed);
            nodes.iter().for_each(|node| assert_eq!(stored(node, client.table.id).len(), 300));
        });
    }
}

/// Such a tombstone is left out of the hashes.
#[test]
fn a_tombstone_older_than_its_grace_reaches_the_replicas_that_need_it_and_no_others() {
    on_all_nodes(0, 3, async |node, nodes| {
        let client = Client::new(node, "t");
        let (table, deletion) = (client.table.id, Deletion { timestamp: 2, at: 1 });
        let tombstone = |partition| {
            let mut out = Mutations::default();
            out.partition(table, &key(partition));
            out.row(position::HEAD, RowHeader { deletion, ..RowHeader::default() }, None);
            out
        };
        node.repair(None).await.unwrap();
        write_to(&client, &tombstone(99), |at| at == 0).await;
        assert_eq!(repair(node, table).await, 0);
        for partition in 0..18 {
            let (has_row, has_tombstone) = (partition as usize % 3, (partition as usize / 3) % 3);
            write_to(&client, &row(table, partition, 0, 1), |at| at == has_row).await;
            write_to(&client, &tombstone(partition), |at| at == has_tombstone).await;
        }
        assert!(repair(node, table).await > 0);
        let has_cells = |node: &Arc<Coordinator>| stored(node, table).iter().any(|entry| !entry.ends_with("[]"));
        assert!(!nodes.iter().any(has_cells));
        assert_eq!(repair(node, table).await, 0);
    });
}

/// Decides an update of some keys, and then takes it from every replica's rows, as if its commit had been lost.
async fn leave_to_paxos(node: &Arc<Coordinator>, nodes: &[Arc<Coordinator>]) -> TableId {
    let client = Client::new(node, "t");
    node.repair(None).await.unwrap();
    for number in 0..12 {
        client.swap(number, 0, 7).await.unwrap();
    }
    node.spreads.end(node.timeouts).await;
    nodes.iter().for_each(|node| node.store.truncate(client.table.id).unwrap());
    client.table.id
}

#[test]
fn a_round_puts_what_paxos_has_decided_into_the_rows_before_the_state_goes() {
    on_all_nodes(0, 3, async |node, nodes| {
        let table = leave_to_paxos(node, nodes).await;
        for _ in 0..2 {
            node.repair(None).await.unwrap();
        }
        for node in nodes {
            assert_eq!([table, state_table(table)].map(|id| stored(node, id).len()), [12, 0]);
        }
    });
}

#[test]
fn the_state_of_paxos_follows_its_range() {
    on_all_nodes(0, 3, async |node, nodes| {
        let replicate = async |factor| {
            let command = Keyspace::new("ks".into(), Replication::Simple { factor }).command();
            node.alter_schema(|_| Ok(Some(command.clone()))).await.unwrap();
        };
        replicate(1).await;
        let table = leave_to_paxos(node, nodes).await;
        let counts = || nodes.iter().map(|node| stored(node, state_table(table)).len());
        assert_eq!(counts().sum::<usize>(), 12);
        let has_ended = async {
            node.await_metadata(|it| it.movement.is_some()).await;
            node.await_rest().await;
            // The round that follows would spread the state too.
            assert!(counts().all(|count| count == 12));
        };
        futures_util::future::join(has_ended, replicate(3)).await;
    });
}

#[test]
fn votes_go_to_sound_nodes_across_racks_and_otherwise_stay() {
    let members = Vec::from_iter((0..9).map(|at| member(at, "east", ["a", "b", "c"][at as usize / 3])));
    let chosen = |count: usize, voters: &[usize], down: &[usize]| {
        let candidates = members[..count].iter().enumerate().map(|(at, member)| Candidate {
            member,
            is_sound: !down.contains(&at),
            is_voter: voters.contains(&at),
            is_leader: at == 0,
        });
        Vec::from_iter(choose(candidates.collect()).iter().map(|id| id.as_u128() as usize))
    };
    assert_eq!(chosen(2, &[0], &[]), [0]);
    assert_eq!(chosen(3, &[0, 1, 2], &[1]), [0, 1, 2]);
    assert_eq!(chosen(4, &[0, 1, 2], &[]), [0, 2, 3]);
    assert_eq!(chosen(9, &[0, 1, 3, 4, 6], &[]), [0, 1, 3, 4, 6]);
    assert_eq!(chosen(9, &[0, 1, 3, 4, 6], &[6]), [0, 1, 3, 4, 8]);
    assert_eq!(chosen(9, &[0, 1, 2, 3, 4], &[]), [0, 2, 3, 4, 8]);
}
