//! The protocol's features, and how a connection shares the server with others.

use std::collections::BTreeSet;
use std::io::Write;
use std::net::Shutdown;
use std::process::Command;
use std::thread;
use std::time::Duration;

use crate::client::*;
use crate::node::{HELENUS, Node, eventually};

pub const FORMATS: [(u8, Option<&str>); 8] = [
    (3, None),
    (3, Some("lz4")),
    (3, Some("snappy")),
    (4, None),
    (4, Some("lz4")),
    (4, Some("snappy")),
    (5, None),
    (5, Some("lz4")),
];

/// Sends the statements in one write, numbering their streams from 0.
fn pipeline(client: &mut Client, statements: impl IntoIterator<Item: AsRef<str>>) {
    let request = |(id, text): (i16, &str)| envelope(client.version, 0, id, QUERY, &client.query_body(text));
    let requests: Vec<u8> = (0..).zip(statements).flat_map(|(id, text)| request((id, text.as_ref()))).collect();
    client.send_envelopes(&requests).unwrap();
}

/// Expects one successful answer on each stream below `count`, in any order.
fn receive_all(client: &mut Client, count: i16) {
    let replies = (0..count).map(|_| client.receive().unwrap()).inspect(|reply| assert_eq!(reply.error(), None));
    assert!(replies.map(|reply| reply.stream).collect::<BTreeSet<_>>() == (0..count).collect());
}

#[test]
fn every_version_works_with_every_compression() {
    let node = Node::ephemeral();
    let mut random = fastrand::Rng::with_seed(1);
    for (version, compression) in FORMATS {
        let mut client = Client::connect_with(node.address, version, compression).in_new_keyspace();
        assert_eq!(client.request(OPTIONS, &[]).opcode, SUPPORTED);
        client.run("CREATE TABLE t (k int PRIMARY KEY, v blob)");
        let insert = client.prepare("INSERT INTO t (k, v) VALUES (?, ?)");
        let select = client.prepare("SELECT v FROM t WHERE k = ?");
        for (size, variety) in [(1, 255), (1000, 1), (1000, 255), (300_000, 2), (300_000, 255)] {
            let value: Vec<u8> = (0..size).map(|_| random.u8(..variety)).collect();
            client.execute(&insert, &[&[0; 4], &value]).result();
            assert!(client.execute(&select, &[&[0; 4]]).page().rows == [format!("0x{}", hex::encode(value))]);
        }

        let batch = [
            &[1, 0, 2, 1][..],
            &insert[..18],
            &values(&[&1_i32.to_be_bytes(), b"a"]),
            &[0],
            &bytes("INSERT INTO t (k, v) VALUES (2, ?)"),
            &values(&[b"b"]),
            &client.parameters(0x20, &42_i64.to_be_bytes()),
        ];
        client.request(BATCH, &batch.concat()).result();
        assert_eq!(client.rows("SELECT v, writetime(v) FROM t WHERE k IN (1, 2)"), ["0x61 | 42", "0x62 | 42"]);
    }
}

#[test]
fn a_client_that_tries_higher_versions_first_is_told_to_come_down() {
    let node = Node::ephemeral();
    let mut client = Client::open(node.address, 0x42);
    for version in [0x42, 0x41, 7] {
        client.version = version;
        let reply = client.request(OPTIONS, &[]);
        let expected = format!(
            "Invalid or unsupported protocol version ({version}); supported versions are (3/v3, 4/v4, 5/v5, 6/v6-beta)"
        );
        assert_eq!(reply.error(), Some((PROTOCOL_ERROR, expected.as_str())));
    }
    client.version = 5;
    let supported = b"\0\x03\0\x11PROTOCOL_VERSIONS\0\x04\0\x043/v3\0\x044/v4\0\x045/v5\0\x096/v6-beta\
        \0\x0bCOMPRESSION\0\x02\0\x06snappy\0\x03lz4\0\x0bCQL_VERSION\0\x01\0\x053.4.7";
    assert_eq!(client.request(OPTIONS, &[]).body, supported);
}

#[test]
fn values_can_be_named_null_or_unset() {
    let node = Node::ephemeral();
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TABLE t (k int PRIMARY KEY, a int, b int)");
    client.run("INSERT INTO t (k, a, b) VALUES (0, 1, 2)");
    let named =
        [&[0, 3][..], &string("y"), &[0xFF; 4], &string("x"), &(-2_i32).to_be_bytes(), &string("k"), &bytes([0; 4])];
    let update = bytes("UPDATE t SET a = :x, b = :y WHERE k = :k");
    client.request(QUERY, &[update, client.parameters(0x41, &named.concat())].concat()).result();
    assert_eq!(client.rows("SELECT a, b FROM t"), ["1 | null"]);
}

#[test]
fn v5_takes_a_keyspace_and_a_time_and_tells_of_changed_columns() {
    let node = Node::ephemeral();
    let mut client = Client::connect_with(node.address, 5, None).in_new_keyspace();
    client.run("CREATE TABLE t (k int PRIMARY KEY)");
    let mut other = Client::connect_with(node.address, 5, None);
    let mut at = |seconds: i32, text: &str| {
        other.request(
            QUERY,
            &[&bytes(text)[..], &[0, 1, 0, 0, 1, 0x80], &string("test"), &seconds.to_be_bytes()].concat(),
        )
    };
    at(1000, "INSERT INTO t (k) VALUES (1) USING TTL 10").result();
    assert_eq!(at(1009, "SELECT k FROM t").page().rows, ["1"]);
    assert!(at(1010, "SELECT k FROM t").page().rows.is_empty());

    let stale = client.prepare("SELECT * FROM t");
    client.run("ALTER TABLE t ADD v int");
    let fresh = client.prepare("SELECT * FROM t");
    let mut skipping_metadata = |ids: &[u8]| client.request(EXECUTE, &[ids, &client.parameters(0x02, &[])].concat());
    assert_eq!(skipping_metadata(&fresh).result().1.int(), 0x05, "no metadata");
    let changed = skipping_metadata(&stale);
    assert_eq!(changed.result().1.take(26), [&[0, 0, 0, 0x09, 0, 0, 0, 2], &fresh[18..]].concat());
    assert_eq!(changed.page().header, "k int | v int");
}

#[test]
fn a_custom_payload_is_passed_over_in_a_traced_request() {
    let node = Node::ephemeral();
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TABLE t (k int PRIMARY KEY)");
    for text in
        ["SELECT * FROM t", "INSERT INTO t (k) VALUES (1)", "INSERT INTO t (k) VALUES (2) IF NOT EXISTS", "TRUNCATE t"]
    {
        let body = [&[0, 1][..], &string("key"), &bytes("value"), &client.query_body(text)].concat();
        client.send_envelopes(&envelope(4, 0x02 | 0x04, 0, QUERY, &body)).unwrap();
        let reply = client.receive().unwrap();
        assert_eq!(reply.error(), None);
        assert!(reply.trace.is_some() && reply.warnings.is_empty(), "{text}: {reply:?}");
    }
}

#[test]
fn schema_changes_reach_the_clients_that_registered() {
    let node = Node::ephemeral();
    let registered = |version, compression, event| {
        let mut client = Client::connect_with(node.address, version, compression);
        assert_eq!(client.request(REGISTER, &[vec![0, 1], string(event)].concat()).opcode, READY);
        client
    };
    let listeners = FORMATS.map(|(version, compression)| registered(version, compression, "SCHEMA_CHANGE"));
    let mut bystander = registered(4, None, "STATUS_CHANGE");

    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TYPE u (a int)");
    client.run("CREATE TABLE t (k int PRIMARY KEY)");
    client.run("CREATE TABLE IF NOT EXISTS t (k int PRIMARY KEY)");
    client.run("ALTER TABLE t ADD v int");
    client.run("DROP TABLE t");

    let changes = [
        "CREATED KEYSPACE test",
        "CREATED TYPE test u",
        "CREATED TABLE test t",
        "UPDATED TABLE test t",
        "DROPPED TABLE test t",
    ];
    for mut listener in listeners {
        for change in changes {
            let event = listener.receive().unwrap();
            let body = format!("SCHEMA_CHANGE {change}").split(' ').flat_map(string).collect();
            assert_eq!((event.stream, event.opcode, event.body), (-1, EVENT, body));
        }
    }
    assert_eq!(bystander.request(OPTIONS, &[]).opcode, SUPPORTED);
}

#[test]
fn a_request_that_waits_holds_up_no_other() {
    let node = Node::ephemeral();
    let mut client = node.connect().in_new_keyspace();
    pipeline(&mut client, ["CREATE TABLE t (k int PRIMARY KEY)", "SELECT key FROM system.local WHERE key = 'local'"]);
    assert_eq!([(); 2].map(|()| client.receive().unwrap().stream), [1, 0]);
}

#[test]
fn a_request_runs_in_the_keyspace_that_it_was_sent_in() {
    let node = Node::ephemeral();
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE KEYSPACE other WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
    let create = |name| format!("CREATE TABLE {name} (k int PRIMARY KEY)");
    pipeline(&mut client, [create("a"), "USE other".into(), create("b")]);
    receive_all(&mut client, 3);
    pipeline(&mut client, [create("c"), create("d")]);
    receive_all(&mut client, 2);
    assert_eq!(client.rows("SELECT table_name FROM system_schema.tables WHERE keyspace_name = 'test'"), ["'a'"]);

    client.run(&format!("USE /*{}*/ test", " ".repeat(1 << 20)));
    assert_eq!(client.rows("SELECT count(*) FROM a"), ["0"]);
}

#[test]
fn every_stream_can_be_in_flight_and_is_answered_after_the_client_stops_sending() {
    let node = Node::ephemeral();
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TABLE t (k int PRIMARY KEY)");
    let insert = client.prepare("INSERT INTO t (k) VALUES (?)");
    let request = |id: i16| match id % 16 {
        0 => envelope(4, 0, id, QUERY, &client.query_body("ADMIN FLUSH system")),
        _ => envelope(4, 0, id, EXECUTE, &client.execute_body(&insert, &[&i32::from(id).to_be_bytes()])),
    };
    let requests: Vec<u8> = (0..i16::MAX).flat_map(request).collect();
    let mut socket = client.socket.get_ref().try_clone().unwrap();
    thread::spawn(move || socket.write_all(&requests).and_then(|()| socket.shutdown(Shutdown::Write)));
    receive_all(&mut client, i16::MAX);
    assert!(client.is_closed());
    assert_eq!(node.connect().rows("SELECT count(*) FROM test.t"), ["30719"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_client_that_stops_reading_costs_little_memory_and_loses_nothing() {
    const REQUESTS: i16 = 2000;
    let node = Node::ephemeral();
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TABLE t (k int PRIMARY KEY, v blob)");
    let insert = client.prepare("INSERT INTO t (k, v) VALUES (0, ?)");
    client.execute(&insert, &[&[7; 200_000]]).result();

    let before = node.resident_bytes();
    pipeline(&mut client, ["SELECT v FROM t WHERE k = 0"; REQUESTS as usize]);
    thread::sleep(Duration::from_secs(1));
    assert_eq!(node.connect().rows("SELECT k FROM test.t"), ["0"]);
    let grown = node.resident_bytes().saturating_sub(before);
    assert!(grown < 40 << 20, "400 MB of unread answers took {grown} bytes");
    receive_all(&mut client, REQUESTS);
}

#[test]
fn large_requests_are_turned_away_while_others_hold_the_memory() {
    let node = Node::start(Command::new(HELENUS).args(["serve", "--ephemeral", "--memory", "16MiB"]));
    let mut client = node.connect();
    let large = client.query_body(&format!("SELECT key FROM system.local /*{}*/", " ".repeat(1 << 20)));
    assert_eq!(client.request(QUERY, &large).error(), None);

    // The server may yet be holding the first client's buffers, and so turn this one away: try again then.
    let hog = eventually("memory is short", || {
        let mut hog = node.connect();
        hog.send_envelopes(&envelope(4, 0, 0, QUERY, &vec![0; 15 << 20])[..14 << 20]).unwrap();
        (node.connect().request(QUERY, &large).error_code() == Some(OVERLOADED)).then_some(hog)
    });
    assert_eq!(client.rows("SELECT key FROM system.local"), ["'local'"]);
    drop(hog);
    eventually("the memory is given back", || client.request(QUERY, &large).error().is_none().then_some(()));
}

#[test]
fn running_out_of_file_descriptors_only_delays_new_clients() {
    let node = Node::start(Command::new("sh").args([
        "-c",
        r#"ulimit -n 64 && exec "$0" "$@""#,
        HELENUS,
        "serve",
        "--ephemeral",
    ]));
    let mut early = node.connect().in_new_keyspace();
    let crowd: Vec<_> = (0..100).map(|_| Client::open(node.address, 4)).collect();
    let mut late = Client::open(node.address, 4);
    late.send(0, OPTIONS, &[]).unwrap();
    thread::sleep(Duration::from_millis(100));
    for statement in ["CREATE TABLE t (k int PRIMARY KEY)", "INSERT INTO t (k) VALUES (1)", "ADMIN FLUSH"] {
        early.run(statement);
    }
    assert_eq!(early.rows("SELECT k FROM t"), ["1"]);
    drop(crowd);
    assert_eq!(late.receive().unwrap().opcode, SUPPORTED);
}
