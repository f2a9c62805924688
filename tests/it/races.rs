//! Clients that work on one partition at once, while it is flushed and compacted.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use rustix::process::Signal;
use tempfile::TempDir;

use crate::client::{Client, QUERY, Reply, bytes, envelope};
use crate::node::Node;

const CLIENTS: usize = 4;
const ROUNDS: usize = 60;
const IN_FLIGHT: i16 = 16;

/// Runs `work` on several connections, and gives what each returned.
fn race<T: Send>(node: &Node, work: impl Fn(usize, &mut Client) -> T + Sync) -> Vec<T> {
    let (work, done, mut admin) = (&work, &AtomicBool::new(false), node.connect());
    thread::scope(|scope| {
        scope.spawn(move || {
            while !done.load(Relaxed) {
                ["ADMIN FLUSH", "ADMIN FLUSH", "ADMIN COMPACT"].into_iter().for_each(|verb| admin.run(verb));
            }
        });
        let start = |number| {
            let mut client = node.connect();
            scope.spawn(move || work(number, &mut client))
        };
        let threads: Vec<_> = (0..CLIENTS).map(start).collect();
        let results: Vec<_> = threads.into_iter().map(|thread| thread.join()).collect();
        done.store(true, Relaxed);
        results.into_iter().map(Result::unwrap).collect()
    })
}

/// Sends a statement for each stream before reading any answer.
fn pipeline(client: &mut Client, statement: impl Fn(i16) -> String) -> Vec<Reply> {
    let request = |stream| envelope(4, 0, stream, QUERY, &client.query_body(&statement(stream)));
    client.send_envelopes(&(0..IN_FLIGHT).flat_map(request).collect::<Vec<_>>()).unwrap();
    (0..IN_FLIGHT).map(|_| client.receive().unwrap()).inspect(|reply| assert_eq!(reply.error(), None)).collect()
}

#[test]
fn no_increment_is_lost_or_counted_twice() {
    let folder = TempDir::new().unwrap();
    let mut node = Node::durable(folder.path(), &[]);
    node.connect().in_new_keyspace().run("CREATE TABLE t (k int PRIMARY KEY, n counter)");
    let add = |_| "UPDATE test.t SET n = n + 1 WHERE k = 0".to_owned();
    race(&node, |_, client| (0..ROUNDS).for_each(|_| drop(pipeline(client, add))));
    // These are only in the commit log when the server dies.
    pipeline(&mut node.connect(), add);
    node.signal(Signal::KILL);
    node.wait();

    let node = Node::durable(folder.path(), &[]);
    pipeline(&mut node.connect(), add);
    let total = (CLIENTS * ROUNDS + 2) * IN_FLIGHT as usize;
    assert_eq!(node.connect().rows("SELECT n FROM test.t"), [total.to_string()]);
}

#[test]
fn each_condition_is_met_by_exactly_one_contender() {
    let folder = TempDir::new().unwrap();
    let node = Node::durable(folder.path(), &[]);
    node.connect().in_new_keyspace().run("CREATE TABLE t (k int, c int, v int, PRIMARY KEY (k, c))");
    let winners = race(&node, |number, client| {
        let value = |stream: i16| number * 100 + stream as usize;
        let mut won = Vec::new();
        for round in 0..ROUNDS {
            let insert =
                |stream| format!("INSERT INTO test.t (k, c, v) VALUES (0, {round}, {}) IF NOT EXISTS", value(stream));
            let applied = pipeline(client, insert).into_iter().filter(|reply| reply.page().rows == ["true"]);
            won.extend(applied.map(|reply| (round, value(reply.stream))));
        }
        won
    });
    let mut winners = winners.concat();
    winners.sort_unstable();
    let winners: Vec<_> = winners.iter().map(|(round, value)| format!("{round} | {value}")).collect();
    assert_eq!(winners.len(), ROUNDS);
    assert_eq!(node.connect().rows("SELECT c, v FROM test.t"), winners);
}

#[test]
fn a_batch_is_seen_whole_and_a_write_is_seen_once_acknowledged() {
    let folder = TempDir::new().unwrap();
    let node = Node::durable(folder.path(), &[]);
    node.connect().in_new_keyspace().run("CREATE TABLE t (k int, c int, v int, pad text, PRIMARY KEY (k, c))");
    // Wide enough to span several leaves and blocks.
    let (rows, pad) = (40, "x".repeat(400));
    race(&node, |number, client| {
        for version in (0..ROUNDS).map(|round| round * CLIENTS + number) {
            let update = |c| format!("UPDATE test.t SET v = {version}, pad = '{pad}' WHERE k = 0 AND c = {c};");
            client.run(&format!(
                "BEGIN BATCH USING TIMESTAMP {version} {} APPLY BATCH",
                String::from_iter((0..rows).map(update))
            ));
            let order = ["ASC", "DESC"][number % 2];
            let seen = client.rows(&format!("SELECT v FROM test.t WHERE k = 0 ORDER BY c {order}"));
            assert_eq!(seen, vec![seen[0].clone(); rows]);
            assert!(seen[0].parse::<usize>().unwrap() >= version);
        }
    });
}

#[test]
fn truncation_resets_a_counter_that_is_being_added_to() {
    let folder = TempDir::new().unwrap();
    let node = Node::durable(folder.path(), &[]);
    let mut admin = node.connect().in_new_keyspace();
    admin.run("CREATE TABLE t (k int PRIMARY KEY, n counter)");
    let (mut adder, done) = (node.connect(), AtomicBool::new(false));
    let left = thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Relaxed) {
                pipeline(&mut adder, |_| "UPDATE test.t SET n = n + 1 WHERE k = 0".to_owned());
            }
        });
        let round = |_| {
            admin.run("UPDATE t SET n = n + 1000000000 WHERE k = 0");
            admin.run("TRUNCATE t");
            admin.run("UPDATE t SET n = n + 1 WHERE k = 0");
            admin.rows("SELECT n FROM t")[0].parse::<i64>().unwrap()
        };
        let left = (0..ROUNDS).map(round).max();
        done.store(true, Relaxed);
        left
    });
    assert!(left < Some(1_000_000_000), "{left:?}");
}

#[test]
fn a_counter_ignores_its_clients_clocks() {
    let node = Node::ephemeral();
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TABLE t (k int PRIMARY KEY, n counter)");
    let (add, delete) = ("UPDATE t SET n = n + 5 WHERE k = 0", "DELETE FROM t WHERE k = 0");
    for (statement, timestamp, expected) in [(add, 900_i64, &["5"][..]), (delete, 800, &[]), (add, 700, &["5"])] {
        const WITH_TIMESTAMP: u8 = 0x20;
        let body = [bytes(statement), client.parameters(WITH_TIMESTAMP, &timestamp.to_be_bytes())].concat();
        assert_eq!(client.request(QUERY, &body).error(), None);
        assert_eq!(client.rows("SELECT n FROM t"), expected);
    }
}
