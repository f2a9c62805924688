//! The settings of folders, timeouts, limits and hints.

use std::fs;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::{Setup, error, seeds};
use crate::client::{Client, OPTIONS, SUPPORTED};
use crate::command_line::{refusal, sstables};
use crate::node::{Node, PATIENCE, eventually};

const ALL: u8 = 5;

#[test]
fn a_first_start_that_fails_can_be_tried_again_but_a_log_without_its_metadata_is_refused() {
    let setup = Setup::new("data_file_directories: [rows]\ncommitlog_directory: rows/commitlog");
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    refusal(setup.serve().arg(format!("--storage-port={}", taken.local_addr().unwrap().port())));
    assert_eq!(setup.files("rows/commitlog"), ["owner"]);
    let node = setup.start();
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TABLE t (k int PRIMARY KEY)");
    client.run("INSERT INTO t (k) VALUES (1)");
    drop(node);

    let rows = setup.0.path().join("rows");
    ["metadata", "manifest"].iter().for_each(|name| fs::remove_file(rows.join(name)).unwrap());
    fs::remove_dir_all(rows.join("sstables")).unwrap();
    assert!(refusal(&mut setup.serve()).contains("metadata"));
}

#[test]
fn the_folders_and_tokens_are_used_and_a_kill_loses_nothing_under_periodic_sync() {
    let setup = Setup::new(
        "cluster_name: 007\nnum_tokens: 2\ninitial_token: -5, 7\ndata_file_directories:\n  - rows\ncommitlog_directory: log\n\
         commitlog_sync: periodic\ncommitlog_sync_period: 1h\nauto_snapshot: false\nconcurrent_reads: 32\nrow_cache_size: 0MiB\n\
         drop_truncate_table_enabled: false",
    );
    fs::create_dir(setup.0.path().join("log")).unwrap();
    let setup = setup.with("log/CommitLog-7-1.log", "Cassandra's");
    let node = setup.start();
    node.await_log(
        "these settings have no effect in Helenus: concurrent_reads, row_cache_size, drop_truncate_table_enabled\n",
    );
    let mut client = node.connect().in_new_keyspace();
    assert_eq!(client.rows("SELECT cluster_name, tokens FROM system.local"), ["'007' | ['-5', '7']"]);
    client.run("CREATE TABLE t (k int PRIMARY KEY)");
    client.run("INSERT INTO t (k) VALUES (1)");
    assert!(fs::read(setup.0.path().join("log/0000000000.log")).unwrap().starts_with(b"HLNS-LAX"));
    drop(node);

    let log = Node::try_start(setup.serve().arg("--data=other")).err().unwrap();
    assert!(log.contains("belongs to the node with its data in"), "{log}");
    let node = setup.start();
    assert_eq!(node.connect().rows("SELECT k FROM test.t"), ["1"]);
    node.connect().run("DROP TABLE test.t");
    assert!(setup.files("rows").contains(&"manifest".into()) && setup.files("rows/snapshots").is_empty());
    assert!(setup.files("log").contains(&"CommitLog-7-1.log".into()));
}

/// Two nodes that both hold the tables `ks.t` and `ks.c`. The second finds the first by name, and is behind a NAT of sorts.
fn pair(first: &Setup) -> (Node, Node, Client, Setup) {
    let node = first.start();
    let yaml = "listen_address: 127.0.0.2\nbroadcast_address: 127.0.0.3\nlisten_on_broadcast_address: true\nrpc_address: 127.0.0.4\n";
    let second = Setup::new(&(seeds(&node.seed().replace("127.0.0.1", "localhost")) + yaml));
    let other = second.start();
    node.await_up(2);
    let mut client = node.connect();
    assert_eq!(client.rows("SELECT peer, rpc_address FROM system.peers"), ["127.0.0.3 | 127.0.0.4"]);
    client.run("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 2}");
    client.run("CREATE TABLE ks.t (k int PRIMARY KEY)");
    client.run("CREATE TABLE ks.c (k int PRIMARY KEY, n counter)");
    (node, other, client, second)
}

#[test]
fn the_timeouts_take_effect() {
    let names = ["read", "range", "write", "counter_write"];
    let setup = Setup::new(&names.map(|name| format!("{name}_request_timeout: 150ms\n")).concat());
    let (_node, other, mut client, _folder) = pair(&setup);
    other.signal(Signal::STOP);
    client.level = ALL;
    eventually("the other node has stopped", || client.query("SELECT k FROM ks.t WHERE k = 1").error_code());
    for statement in [
        "SELECT k FROM ks.t WHERE k = 1",
        "SELECT k FROM ks.t",
        "INSERT INTO ks.t (k) VALUES (1)",
        "UPDATE ks.c SET n = n + 1 WHERE k = 1",
    ] {
        let start = Instant::now();
        assert!(error(&mut client, statement).starts_with("Operation timed out"), "{statement}");
        // The shortest default is two seconds.
        assert!((Duration::from_millis(150)..Duration::from_millis(1900)).contains(&start.elapsed()), "{statement}");
    }
}

#[test]
fn the_threshold_of_slow_queries_takes_effect() {
    let node = Setup::new("slow_query_log_timeout_in_ms: 75").start();
    let setting = "SELECT value FROM system_views.settings WHERE name = 'slow_query_log_timeout'";
    assert_eq!(node.connect().rows(setting), ["'75ms'"]);
}

#[test]
fn clients_beyond_the_limit_wait() {
    let setup = Setup::new("native_transport_max_concurrent_connections: 1");
    let node = setup.start();
    let (first, mut second) = (node.connect(), Client::open(node.address, 4));
    second.send(0, OPTIONS, &[]).unwrap();
    second.socket.get_ref().set_read_timeout(Some(Duration::from_millis(200))).unwrap();
    assert!(second.receive().is_err());
    drop(first);
    second.socket.get_ref().set_read_timeout(Some(PATIENCE)).unwrap();
    assert_eq!(second.receive().unwrap().opcode, SUPPORTED);
}

#[test]
fn hints_wait_in_their_folder() {
    let setup = Setup::new("hints_directory: hints");
    let (node, other, mut client, second) = pair(&setup);
    other.stop();
    node.await_up(1);
    client.run("INSERT INTO ks.t (k) VALUES (1)");
    node.stop();
    assert_eq!(sstables(&setup.0.path().join("hints")).len(), 1);

    let node = setup.start();
    let other = Node::start(second.serve().args(["--seeds", &node.seed()]));
    eventually("the hint arrives", || (other.connect().rows("SELECT k FROM ks.t") == ["1"]).then_some(()));
}

#[test]
fn no_hint_is_kept_beyond_the_window() {
    for yaml in ["max_hint_window: 1ms", "hinted_handoff_enabled: false"] {
        let setup = Setup::new(&format!("hints_directory: hints\n{yaml}"));
        let (node, other, mut client, _folder) = pair(&setup);
        other.stop();
        node.await_up(1);
        std::thread::sleep(Duration::from_millis(5));
        client.run("INSERT INTO ks.t (k) VALUES (1)");
        node.stop();
        assert_eq!(setup.files("hints"), ["owner"], "{yaml}");
    }
}
