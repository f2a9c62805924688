//! What is left after the server stops, is killed, or has a file damaged.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{fs, thread};

use rustix::process::Signal;
use tempfile::TempDir;

use crate::client::{Client, EXECUTE, QUERY, envelope};
use crate::command_line::sstables;
use crate::node::{HELENUS, Node, eventually};

const IN_FLIGHT: i16 = 64;
const VALUE_BYTES: usize = 2000;

fn value(key: i64) -> Vec<u8> {
    key.to_be_bytes().repeat(VALUE_BYTES / 8)
}

/// Writes keys from `first` on until the connection ends, and returns those that were acknowledged.
fn write_until_cut_off(mut client: Client, insert: &[u8], first: i64, progress: &AtomicUsize) -> Vec<i64> {
    let mut acknowledged = Vec::new();
    for base in (first..first + 100_000).step_by(IN_FLIGHT as usize) {
        let key = |stream: i16| base + i64::from(stream);
        let requests = (0..IN_FLIGHT).map(|stream| {
            let body = client.execute_body(insert, &[&key(stream).to_be_bytes(), &value(key(stream))]);
            envelope(4, 0, stream, EXECUTE, &body)
        });
        if client.send_envelopes(&requests.collect::<Vec<_>>().concat()).is_err() {
            break;
        }
        for _ in 0..IN_FLIGHT {
            let Ok(reply) = client.receive() else { return acknowledged };
            assert_eq!(reply.error(), None);
            acknowledged.push(key(reply.stream));
            progress.fetch_add(1, Relaxed);
        }
    }
    acknowledged
}

/// Every key in the table, each checked to have its value.
fn stored_keys(client: &mut Client) -> BTreeSet<i64> {
    let (mut keys, mut state) = (BTreeSet::new(), None);
    loop {
        let page = client.query_page("SELECT k, v FROM test.t", 1000, state.as_deref()).page();
        for row in page.rows {
            let (key, stored) = row.split_once(" | 0x").unwrap();
            let key: i64 = key.parse().unwrap();
            assert!(stored == hex::encode(key.to_be_bytes()).repeat(VALUE_BYTES / 8), "{key} has a wrong value");
            keys.insert(key);
        }
        state = page.paging_state;
        if state.is_none() {
            return keys;
        }
    }
}

#[test]
fn no_acknowledged_write_is_lost_however_the_server_ends() {
    let folder = TempDir::new().unwrap();
    let start = || Node::durable(folder.path(), &["--memory", "16MiB"]);
    let mut node = start();
    node.connect().in_new_keyspace().run("CREATE TABLE t (k bigint PRIMARY KEY, v blob)");

    let mut acknowledged = BTreeSet::new();
    let rounds =
        [(Signal::KILL, 300), (Signal::KILL, 4000), (Signal::TERM, 1000), (Signal::KILL, 2500), (Signal::KILL, 1)];
    for (round, (signal, writes)) in (0..).zip(rounds) {
        let insert = &node.connect().prepare("INSERT INTO test.t (k, v) VALUES (?, ?)");
        let progress = &AtomicUsize::new(0);
        thread::scope(|scope| {
            let writers = [0, 1, 2].map(|writer| {
                let client = node.connect();
                scope.spawn(move || write_until_cut_off(client, insert, (round * 3 + writer) << 32, progress))
            });
            eventually("enough is written", || (progress.load(Relaxed) >= writes).then_some(()));
            node.signal(signal);
            acknowledged.extend(writers.into_iter().flat_map(|writer| writer.join().unwrap()));
        });
        assert_eq!(node.wait().success(), signal == Signal::TERM);

        node = start();
        let stored = stored_keys(&mut node.connect());
        assert_eq!(acknowledged.difference(&stored).count(), 0, "writes were lost in round {round}");
    }
    assert!(!sstables(folder.path()).is_empty(), "the load caused no flush");
}

#[test]
fn a_stopping_server_answers_what_it_has_received_and_restarts_as_it_was() {
    let folder = TempDir::new().unwrap();
    let mut node = Node::durable(folder.path(), &[]);
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TABLE t (k int PRIMARY KEY)");
    let identity = "SELECT host_id, tokens, schema_version FROM system.local";
    let before = client.rows(identity);

    // These are few enough to arrive in one read, so the first answer shows that all were received.
    let statements = (0..20).map(|k| format!("INSERT INTO t (k) VALUES ({k})"));
    let statements = statements.chain(["ADMIN FLUSH".into(), "SELECT key FROM system.local".into()]);
    let requests: Vec<_> =
        (0..).zip(statements).map(|(id, text)| envelope(4, 0, id, QUERY, &client.query_body(&text))).collect();
    client.send_envelopes(&requests.concat()).unwrap();
    assert_eq!(client.receive().unwrap().error(), None);
    node.signal(Signal::TERM);
    for _ in 1..requests.len() {
        assert_eq!(client.receive().unwrap().error(), None);
    }
    assert!(client.is_closed());
    assert!(node.wait().success());

    let node = Node::durable(folder.path(), &[]);
    assert_eq!(node.connect().rows("SELECT count(*) FROM test.t"), ["20"]);
    assert_eq!(node.connect().rows(identity), before);
}

#[test]
fn a_damaged_sstable_is_an_error_that_names_it() {
    let folder = TempDir::new().unwrap();
    let node = Node::durable(folder.path(), &[]);
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TABLE t (k bigint PRIMARY KEY, v blob)");
    let insert = client.prepare("INSERT INTO t (k, v) VALUES (?, ?)");
    for key in 0..50_i64 {
        client.execute(&insert, &[&key.to_be_bytes(), &value(key)]).result();
    }
    client.run("ADMIN FLUSH");
    drop(client);
    node.stop();

    let [file] = &sstables(folder.path())[..] else { panic!("one flush makes one file") };
    let intact = fs::read(file).unwrap();
    let flipped = |at: usize| [&intact[..at], &[!intact[at]], &intact[at + 1..]].concat();
    for damaged in [flipped(20), flipped(intact.len() / 3), flipped(intact.len() - 1), intact[..100].to_vec(), vec![]] {
        fs::write(file, damaged).unwrap();
        // Depending on the place, the damage is met at the start or by the read.
        let message = match Node::try_start(Command::new(HELENUS).args(["serve", "--data"]).arg(folder.path())) {
            Ok(node) => node.connect().query("SELECT * FROM test.t").error().expect("the read succeeded").1.to_owned(),
            Err(log) => log,
        };
        assert!(message.contains(file.file_name().unwrap().to_str().unwrap()), "{message}");
    }
}

#[test]
fn the_schema_log_does_not_grow_with_its_history_and_no_id_is_used_again() {
    let folder = TempDir::new().unwrap();
    let node = Node::durable(folder.path(), &[]);
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TYPE point (x int)");
    client.run("CREATE TABLE t (k int PRIMARY KEY, p point)");
    client.run("CREATE TABLE gone (k int PRIMARY KEY)");
    client.run("INSERT INTO gone (k) VALUES (1)");
    client.run("DROP TABLE gone");
    (0..600).for_each(|round| client.run(&format!("ALTER TABLE t WITH comment = '{round}'")));
    let schema = client.rows("DESCRIBE KEYSPACE test WITH INTERNALS");
    drop(node);
    assert!(std::fs::metadata(folder.path().join("metadata")).unwrap().len() < 150_000);

    let node = Node::durable(folder.path(), &[]);
    assert_eq!(node.connect().rows("DESCRIBE KEYSPACE test WITH INTERNALS"), schema);
    node.connect().run("CREATE TABLE test.new (k int PRIMARY KEY)");
    drop(node);
    assert_eq!(Node::durable(folder.path(), &[]).connect().rows("SELECT k FROM test.new"), [""; 0]);
}
