//! The IMPORT statement, with items that no sound file gives.

use std::collections::BTreeSet;

use cql::import::{Bound, Cell, Item};
use model::row::{Deletion, Life, Stamp};
use model::types::composite::build_tuple;

use crate::client::{Client, INVALID, Reply};
use crate::node::Node;

const ONE: &[u8] = &[0, 0, 0, 1];
const KEY: Item = Item::Partition(ONE);
const HEAD: Item = Item::Head(Deletion::NONE);
const DELETION: Deletion = Deletion { timestamp: 1, at: 1 };
const LIVE: Stamp = Stamp { timestamp: 5, life: Life::Forever };

fn encode(items: &[Item]) -> Vec<u8> {
    let mut bytes = Vec::new();
    items.iter().for_each(|item| item.put(&mut bytes));
    bytes
}

fn send(client: &mut Client, into: &str, items: &[Item]) -> Reply {
    let statement = client.prepare(&format!("IMPORT INTO {into} VALUES ?"));
    client.execute(&statement, &[&encode(items)])
}

fn row(clustering: &[u8]) -> Item<'_> {
    Item::Row { clustering, liveness: None, deletion: Deletion::NONE }
}

fn cell<'a>(column: usize, path: Option<&'a [u8]>, value: &'a [u8]) -> Item<'a> {
    Item::Cell(Cell { column, path, stamp: LIVE, value })
}

fn range<'a>(start: &'a [u8], end: &'a [u8]) -> Item<'a> {
    let (start, end) = (Bound { prefix: start, is_after: false }, Bound { prefix: end, is_after: true });
    Item::Range { start, end, deletion: DELETION }
}

fn with_tables(node: &Node) -> Client {
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TYPE p (x int)");
    client.run("CREATE TABLE t (k int, c int, v text, l list<int>, e set<int>, p p, s int STATIC, PRIMARY KEY (k, c))");
    client.run("CREATE INDEX ON t (e)");
    client.run("CREATE TABLE u (k int, c int, v text, l list<int>, e set<int>, p p, PRIMARY KEY (k, c))");
    client
        .run("CREATE MATERIALIZED VIEW w AS SELECT * FROM u WHERE k IS NOT NULL AND c IS NOT NULL PRIMARY KEY (c, k)");
    client.run("CREATE TABLE n (k int PRIMARY KEY, n counter)");
    client
}

#[test]
fn items_that_do_not_fit_the_table_are_refused_whole() {
    let node = Node::ephemeral();
    let mut client = with_tables(&node);
    let [one, two, long, null] =
        [&[Some(ONE)][..], &[Some(&[0, 0, 0, 2])], &[Some(ONE); 2], &[None]].map(|it| build_tuple(it.iter().copied()));
    let (at, stamped) = (row(&one), |stamp| Item::Cell(Cell { column: 0, path: None, stamp, value: b"x" }));
    let good = [KEY, at, cell(0, None, b"x")];
    for bad in [
        &[Item::Partition(b"")][..],
        &[Item::Partition(b"abc")],
        &[KEY, cell(0, None, b"x")],
        &[row(&[])],
        &[row(&long)],
        &[row(&null)],
        &[row(&one[..6])],
        &[Item::Row { clustering: &one, liveness: DELETION.stamp(), deletion: Deletion::NONE }],
        &[range(&two, &one)],
        &[range(&one, &long)],
        &[HEAD, cell(0, None, b"x")],
        &[cell(4, None, ONE)],
        &[cell(5, None, ONE)],
        &[cell(0, None, b"\xFF")],
        &[cell(0, Some(ONE), b"x")],
        &[cell(1, None, &[0; 4])],
        &[cell(1, Some(&[0; 16]), ONE)],
        &[cell(2, Some(b"abc"), &[])],
        &[cell(2, Some(ONE), ONE)],
        &[cell(3, Some(&[0, 1]), ONE)],
        &[stamped(Stamp { timestamp: i64::MIN, ..LIVE })],
        &[stamped(Stamp { life: Life::Expires { at: 1, ttl: u32::MAX }, ..LIVE })],
        &[stamped(Stamp::tombstone(1, 1))],
    ] {
        let reply = send(&mut client, "t (v, l, e, p, s)", &[&good, bad].concat());
        assert_eq!(reply.error_code(), Some(INVALID), "{bad:?}");
    }
    for (into, items) in [("t (v)", &good[1..]), ("t (c)", &good), ("t (x)", &good), ("w (v)", &good), ("n ()", &good)]
    {
        assert_eq!(send(&mut client, into, items).error_code(), Some(INVALID), "{into}");
    }
    assert!(send(&mut client, "system.local ()", &[]).error().is_some());
    assert_eq!(client.query("IMPORT INTO t () VALUES ?").error_code(), Some(INVALID));
    assert!(client.rows("SELECT * FROM t").is_empty());
    assert_eq!(send(&mut client, "t (v)", &good).error(), None);
    assert_eq!(client.rows("SELECT k, c, v, writetime(v) FROM t"), ["1 | 1 | 'x' | 5"]);
}

#[test]
fn whatever_is_taken_of_garbled_items_can_be_stored_and_read() {
    let node = Node::ephemeral();
    let (mut client, mut rng, one) = (with_tables(&node), fastrand::Rng::with_seed(1), build_tuple([Some(ONE)]));
    let cells =
        [cell(0, None, b"x"), cell(1, Some(&[0x11; 16]), ONE), cell(2, Some(ONE), &[]), cell(3, Some(&[0; 2]), ONE)];
    let items = encode(&[&[KEY, Item::Head(DELETION), range(&[], &one), row(&one)], &cells[..]].concat());
    for table in ["t", "u"] {
        let statement = client.prepare(&format!("IMPORT INTO {table} (v, l, e, p) VALUES ?"));
        let outcomes = Vec::from_iter((0..400).map(|_| {
            let mut garbled = items.clone();
            garbled[rng.usize(..items.len())] ^= 1 << rng.u8(..8);
            client.execute(&statement, &[&garbled]).error_code()
        }));
        assert!(outcomes.contains(&None) && outcomes.iter().flatten().all(|&code| code == INVALID));
    }
    client.run("ADMIN FLUSH");
    client.run("ADMIN COMPACT");
    let [view, base] =
        ["w", "u"].map(|it| BTreeSet::from_iter(client.rows(&format!("SELECT k, c, v, l, e, p FROM {it}"))));
    assert_eq!(view, base);
    let by_index = client.rows("SELECT * FROM t WHERE e CONTAINS 1");
    client.run("DROP INDEX t_e_idx");
    assert_eq!(client.rows("SELECT * FROM t WHERE e CONTAINS 1 ALLOW FILTERING"), by_index);
}

/// A replica that has missed an increment holds the old shard under the timestamp of a later one by another node.
#[test]
fn of_two_versions_of_a_shard_the_higher_clock_wins_whatever_their_timestamps() {
    let node = Node::ephemeral();
    let mut client = with_tables(&node);
    let (stale, fresh) = ([(b'x', 200, 1, 10), (b'y', 200, 1, 100)], [(b'x', 100, 2, 11)]);
    for order in [[&stale[..], &fresh, &stale], [&fresh, &stale, &fresh]] {
        client.run("TRUNCATE n");
        for &(id, timestamp, clock, count) in order.into_iter().flatten() {
            let (id, value, stamp) = ([id; 16], [clock, count].map(u64::to_be_bytes), Stamp { timestamp, ..LIVE });
            let shard = Item::Cell(Cell { column: 0, path: Some(&id), stamp, value: value.as_flattened() });
            assert_eq!(send(&mut client, "n (n)", &[KEY, row(&[]), shard]).error(), None);
        }
        assert_eq!(client.rows("SELECT n, writetime(n) FROM n"), ["111 | 200"]);
    }
    for bad in [cell(0, None, &[0; 8]), cell(0, Some(&[1; 16]), &[0; 8]), cell(0, Some(&[1; 16]), &[0xFF; 16])] {
        assert_eq!(send(&mut client, "n (n)", &[KEY, row(&[]), bad]).error_code(), Some(INVALID));
    }
}

#[test]
fn it_refuses_what_any_other_write_does() {
    let node = Node::ephemeral();
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TABLE t (k int, a text, b text, v text, PRIMARY KEY (k, a, b)) WITH COMPACT STORAGE");
    client.run("CREATE TABLE s (k int, a text, v text, PRIMARY KEY (k, a)) WITH COMPACT STORAGE");
    client.run("CREATE TABLE i (k int PRIMARY KEY, v text)");
    client.run("CREATE INDEX ON i (v)");
    let (x, half, long) = (Some(&b"x"[..]), [b'x'; 40_000], vec![b'x'; 70_000]);
    let mut answer = |table: &str, clustering: &[Option<&[u8]>], value: &[u8]| {
        let clustering = build_tuple(clustering.iter().copied());
        let reply = send(&mut client, &format!("{table} (v)"), &[KEY, row(&clustering), cell(0, None, value)]);
        reply.error().map_or("taken", |(_, text)| text).to_owned()
    };
    for (table, clustering, value, expected) in [
        ("t", &[x, None][..], &b"x"[..], "taken"),
        ("t", &[None, x], b"x", "malformed clustering"),
        ("t", &[None, None], b"x", "malformed clustering"),
        ("t", &[Some(&half[..]); 2], b"x", "Key length of 80000"),
        ("s", &[Some(&[][..])], b"x", "Invalid empty or null value for column a"),
        ("i", &[], &long, "Cannot index value of size 70000"),
    ] {
        let answer = answer(table, clustering, value);
        assert!(answer.contains(expected), "{expected} is not in {answer}");
    }
}
