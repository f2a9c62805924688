//! Several processes as one cluster.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::thread;

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::client::{Body, Client, QUORUM, READY, REGISTER, string};
use crate::node::{HELENUS, Node, eventually, ring};

const ANY: u8 = 0;
const ONE: u8 = 1;
const TWO: u8 = 2;
const THREE: u8 = 3;
const ALL: u8 = 5;
const LOCAL_QUORUM: u8 = 6;
const EACH_QUORUM: u8 = 7;
const SERIAL: u8 = 8;
const LOCAL_SERIAL: u8 = 9;
const LOCAL_ONE: u8 = 10;

const UNAVAILABLE: i32 = 0x1000;
const WRITE_TIMEOUT: i32 = 0x1100;
const READ_TIMEOUT: i32 = 0x1200;
const ALREADY_EXISTS: i32 = 0x2400;

const INSERT: &str = "INSERT INTO ks.t (k, v) VALUES (1, 1)";
const SELECT: &str = "SELECT v FROM ks.t WHERE k = 1";

fn plain_ring(count: usize) -> Vec<Node> {
    ring(count, |_| Vec::new())
}

/// A client of `node`, which has made the table `ks.t` with this replication.
fn with_table(node: &Node, replication: &str) -> Client {
    let mut client = node.connect();
    client.run(&format!("CREATE KEYSPACE ks WITH replication = {{'class': 'NetworkTopologyStrategy', {replication}}}"));
    client.run("CREATE TABLE ks.t (k int PRIMARY KEY, v int)");
    client
}

/// The code of the error, if there is one, and the level and the two counts that follow its text.
fn refusal(client: &mut Client, level: u8, statement: &str) -> Option<(i32, u8, i32, i32)> {
    client.level = level;
    let reply = client.query(statement);
    reply.error()?;
    let mut body = Body(&reply.body);
    let (code, _) = (body.int(), body.string());
    Some((code, body.short() as u8, body.int(), body.int()))
}

fn serve(flags: &[&str]) -> Result<Node, String> {
    Node::try_start(Command::new(HELENUS).args(["serve", "--ephemeral"]).args(flags))
}

#[test]
fn each_level_needs_its_number_of_replicas() {
    let mut nodes = ring(4, |at| vec![format!("--dc={}", if at < 3 { "near" } else { "far" })]);
    let mut client = with_table(&nodes[0], "'near': 3, 'far': 1");
    let mut check = |refused: &[(u8, i32, i32)]| {
        for level in [ANY, ONE, TWO, THREE, QUORUM, ALL, LOCAL_QUORUM, EACH_QUORUM, SERIAL, LOCAL_SERIAL, LOCAL_ONE] {
            let expected = refused.iter().find(|it| it.0 == level).map(|&(_, required, alive)| {
                (UNAVAILABLE, if level == SERIAL { QUORUM } else { level }, required, alive)
            });
            if level != ANY {
                assert_eq!(refusal(&mut client, level, SELECT), expected);
            }
            if level != SERIAL && level != LOCAL_SERIAL {
                assert_eq!(refusal(&mut client, level, INSERT), expected);
            }
        }
    };
    let mut stop_last = || {
        nodes.pop().unwrap().stop();
        nodes[0].await_up(nodes.len());
    };
    check(&[]);
    stop_last();
    check(&[(ALL, 4, 3), (EACH_QUORUM, 1, 0)]);
    stop_last();
    check(&[(THREE, 3, 2), (QUORUM, 3, 2), (SERIAL, 3, 2), (ALL, 4, 2), (EACH_QUORUM, 1, 0)]);
}

#[test]
fn replicas_that_do_not_answer_are_a_timeout() {
    let nodes = plain_ring(3);
    with_table(&nodes[0], "'datacenter1': 3");
    let ask = |level, statement| {
        let mut client = nodes[0].connect();
        move || refusal(&mut client, level, statement)
    };
    let requests = [ask(ALL, INSERT), ask(ALL, SELECT), ask(QUORUM, INSERT), ask(QUORUM, SELECT)];
    nodes[1].signal(Signal::STOP);
    let answers = requests.map(thread::spawn).map(|thread| thread.join().unwrap());
    assert_eq!(answers, [Some((WRITE_TIMEOUT, ALL, 2, 3)), Some((READ_TIMEOUT, ALL, 2, 3)), None, None]);
}

#[test]
fn a_hint_that_is_the_only_copy_outlives_its_keeper() {
    let folders = [(); 2].map(|()| TempDir::new().unwrap());
    // Of two nodes with these tokens, the second owns nearly every key.
    let first = Node::durable(folders[0].path(), &["--initial-token=-9223372036854775807"]);
    let seed = first.seed();
    let start_second = || {
        Node::durable(
            folders[1].path(),
            &["--listen=127.0.0.2", "--initial-token=9223372036854775807", "--seeds", &seed],
        )
    };
    let second = start_second();
    let mut client = with_table(&first, "'datacenter1': 1");
    second.stop();
    first.await_up(1);
    assert_eq!(refusal(&mut client, ONE, INSERT), Some((UNAVAILABLE, ONE, 1, 0)));
    assert_eq!(refusal(&mut client, ANY, INSERT), None);
    drop(first);

    let _first = Node::durable(folders[0].path(), &["--storage-port", seed.rsplit(':').next().unwrap()]);
    let second = start_second();
    let mut client = second.connect();
    eventually("the hint has come", || (client.rows(SELECT) == ["1"]).then_some(()));
}

#[test]
fn changes_of_the_schema_on_all_nodes_at_once_agree() {
    let nodes = plain_ring(3);
    with_table(&nodes[0], "'datacenter1': 3");
    let created: usize = thread::scope(|scope| {
        let changes = |(at, node): (usize, &Node)| {
            let mut client = node.connect();
            scope.spawn(move || {
                let mut created = 0;
                for round in 0..10 {
                    client.run(&format!("ALTER TABLE ks.t ADD c{at}_{round} int"));
                    let code =
                        client.query(&format!("CREATE TABLE ks.t{round} (k int PRIMARY KEY, c{at} int)")).error_code();
                    assert!(matches!(code, None | Some(ALREADY_EXISTS)));
                    created += usize::from(code.is_none());
                }
                created
            })
        };
        Vec::from_iter(nodes.iter().enumerate().map(changes)).into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    assert_eq!(created, 10);
    let view = |node: &Node| {
        let queries = ["DESCRIBE KEYSPACE ks WITH INTERNALS", "SELECT schema_version FROM system.local"];
        queries.map(|query| node.connect().rows(query))
    };
    assert!(nodes.iter().all(|node| view(node) == view(&nodes[0])));
    let columns = "SELECT count(*) FROM system_schema.columns WHERE keyspace_name = 'ks' AND table_name = 't'";
    assert_eq!(nodes[1].connect().rows(columns), ["32"]);
}

#[test]
fn a_minority_serves_data_but_keeps_the_schema() {
    let mut nodes = plain_ring(3);
    let mut client = with_table(&nodes[0], "'datacenter1': 3");
    nodes.pop().unwrap().stop();
    client.run("ALTER TABLE ks.t ADD w int");
    nodes[0].await_up(2);
    assert_eq!(refusal(&mut client, ONE, "TRUNCATE ks.t"), Some((UNAVAILABLE, ALL, 3, 2)));
    nodes.pop().unwrap().stop();
    assert_eq!(refusal(&mut client, ONE, "DROP TABLE ks.t"), Some((UNAVAILABLE, QUORUM, 2, 1)));
    client.run(INSERT);
    assert_eq!(client.rows(SELECT), ["1"]);
}

#[test]
fn clients_hear_of_other_nodes() {
    let first = Node::ephemeral();
    let mut listener = first.connect();
    let kinds = [vec![0, 3], string("TOPOLOGY_CHANGE"), string("STATUS_CHANGE"), string("SCHEMA_CHANGE")];
    assert_eq!(listener.request(REGISTER, &kinds.concat()).opcode, READY);
    let second = serve(&["--listen=127.0.0.2", "--seeds", &first.seed()]).unwrap();
    let address = [&[4, 127, 0, 0, 2][..], &i32::from(second.address.port()).to_be_bytes()].concat();
    let mut expect = |kind, change, rest: &[u8]| {
        assert_eq!(listener.receive().unwrap().body, [&string(kind), &string(change), rest].concat())
    };
    expect("TOPOLOGY_CHANGE", "NEW_NODE", &address);
    expect("STATUS_CHANGE", "UP", &address);
    second.connect().in_new_keyspace();
    expect("SCHEMA_CHANGE", "CREATED", &[string("KEYSPACE"), string("test")].concat());
    drop(second);
    expect("STATUS_CHANGE", "DOWN", &address);
}

#[test]
fn a_stranger_is_refused_and_both_logs_say_why() {
    let mut nodes = plain_ring(2);
    let (seed, wiped) = (nodes[0].seed(), nodes[1].seed());
    nodes.pop();
    let (_, port) = wiped.split_once(':').unwrap();
    let attempts = [
        (["--listen=127.0.0.3", "--cluster-name=Other"], "its cluster's name is 'Other'"),
        (
            ["--listen=127.0.0.3", "--partitioner=RandomPartitioner"],
            "the cluster uses org.apache.cassandra.dht.Murmur3",
        ),
        (["--listen=127.0.0.2", &format!("--storage-port={port}")], "whose data it does not have"),
    ];
    for (flags, why) in &attempts {
        let log = serve(&[&flags[..], &["--seeds", &seed]].concat()).err().unwrap();
        assert!(log.contains(why), "{log}");
    }

    // Without seeds it founds a cluster of the same name, on an address that the first still calls.
    let other = serve(&attempts[2].0).unwrap();
    other.await_log("is of cluster");
    nodes[0].await_log("is of cluster");
    attempts.iter().for_each(|(_, why)| nodes[0].await_log(why));
    nodes[0].await_up(1);
}

#[test]
fn a_corrupt_message_ends_only_its_connection() {
    let nodes = plain_ring(2);
    let message = |payload: &[u8], checksum: u32| {
        let length = (payload.len() as u32).to_le_bytes();
        [&length[..], &crc32fast::hash(&length).to_le_bytes(), &checksum.to_le_bytes(), payload].concat()
    };
    let newer = b"HLNS-NET\x02";
    for (bytes, why) in [
        (b"GET / HTTP/1.1\r\n\r\n".to_vec(), "corrupt message: bad header"),
        (message(newer, 0), "corrupt message: checksum mismatch"),
        (message(newer, crc32fast::hash(newer)), "the caller speaks version 2"),
    ] {
        let mut socket = TcpStream::connect(nodes[0].seed()).unwrap();
        socket.write_all(&bytes).unwrap();
        socket.read_to_end(&mut Vec::new()).unwrap();
        nodes[0].await_log(why);
    }
    assert_eq!(refusal(&mut with_table(&nodes[1], "'datacenter1': 2"), ALL, INSERT), None);
}

#[test]
fn one_command_runs_a_cluster() {
    // The ports are the usual ones, so the addresses are this process's own.
    let [.., high, low] = std::process::id().to_be_bytes();
    let mut command = Command::new(HELENUS);
    command.args(["cluster", "3", "--listen", &format!("127.{high}.{low}.201")]);
    let mut cluster = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(cluster.stderr.take().unwrap()).lines().map(Result::unwrap);
    let is_ready = log.any(|line| line.starts_with("3 nodes are ready"));
    let last = format!("127.{high}.{low}.203");
    let status = Command::new(HELENUS).args(["status", "-h", &last]).output().unwrap();
    kill_process(Pid::from_child(&cluster), Signal::TERM).unwrap();
    assert!(cluster.wait().unwrap().success() && is_ready);
    assert_eq!(String::from_utf8(status.stdout).unwrap().matches("\nUN ").count(), 3);
    assert!(TcpStream::connect((last, 9042)).is_err());
}

#[test]
fn paxos_brings_back_no_dropped_column_deleted_row_or_what_a_restore_replaced() {
    let nodes = plain_ring(3);
    let mut client = with_table(&nodes[0], "'datacenter1': 3");
    let on_all = |statement| nodes.iter().for_each(|node| node.connect().run(statement));
    let read_serially = |client: &mut Client| {
        client.level = SERIAL;
        let rows = client.rows(SELECT);
        client.level = ALL;
        rows
    };
    client.level = ALL;
    client.run("UPDATE ks.t SET v = 7 WHERE k = 1 IF v = null");
    client.run("ALTER TABLE ks.t DROP v");
    client.run("ALTER TABLE ks.t ADD v int");
    assert_eq!(read_serially(&mut client), [""; 0]);

    client.run("CREATE INDEX ON ks.t (v)");
    client.run("INSERT INTO ks.t (k, v) VALUES (2, 5) IF NOT EXISTS");
    client.run("DELETE FROM ks.t WHERE k = 2");
    client.level = SERIAL;
    assert_eq!(client.rows("SELECT v FROM ks.t WHERE k = 2 AND v = 5"), [""; 0]);
    client.level = ALL;

    client.run(INSERT);
    on_all("ADMIN SNAPSHOT -t before ks");
    client.run("UPDATE ks.t SET v = 2 WHERE k = 1 IF v = 1");
    on_all("ADMIN RESTORE -t before ks");
    assert_eq!(read_serially(&mut client), ["1"]);
}

#[test]
fn nodes_that_have_all_moved_find_each_other_by_a_seed() {
    let folders = [(); 3].map(|()| TempDir::new().unwrap());
    for first in [1, 4] {
        let mut nodes = Vec::<Node>::new();
        for (number, folder) in (first..).zip(&folders) {
            let flags = [format!("--listen=127.0.0.{number}")]
                .into_iter()
                .chain(nodes.first().map(|it| format!("--seeds={}", it.seed())));
            nodes.push(Node::start(Command::new(HELENUS).args(["serve", "--data"]).arg(folder.path()).args(flags)));
        }
        nodes.iter().for_each(|node| node.await_up(3));
    }
}

#[test]
fn a_node_that_stops_keeps_hints_for_a_replica_that_has_not_answered() {
    let folders = [(); 2].map(|()| TempDir::new().unwrap());
    let start = |at: usize, flags: &[&str]| Node::durable(folders[at].path(), flags);
    let first = start(0, &[]);
    let second = start(1, &["--listen=127.0.0.2", "--seeds", &first.seed()]);
    let mut client = with_table(&first, "'datacenter1': 2");
    second.signal(Signal::STOP);
    client.run(INSERT);
    first.stop();
    drop(second);

    let first = start(0, &[]);
    let second = start(1, &["--listen=127.0.0.2", "--seeds", &first.seed()]);
    eventually("the hint has come", || (second.connect().rows(SELECT) == ["1"]).then_some(()));
}
