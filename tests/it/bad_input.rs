//! Bad requests get an error, and the server and its other connections go on.
//!
//! The codes and texts are those of Cassandra 5.0.9. Where it answers ServerError or only hangs up, the
//! test says so, and Helenus gives the error that fits.

use std::io::{Read, Write};
use std::net::Shutdown;

use crate::client::*;
use crate::connections::FORMATS;
use crate::node::Node;

const SELECT: &str = "SELECT key FROM system.local";

#[track_caller]
fn assert_error(reply: &Reply, code: i32, start: &str) {
    assert!(reply.error().is_some_and(|error| error.0 == code && error.1.starts_with(start)), "{:?}", reply.error());
}

#[track_caller]
fn assert_usable(client: &mut Client) {
    assert_eq!(client.rows(SELECT), ["'local'"]);
}

#[test]
fn malformed_bodies_are_protocol_errors() {
    let node = Node::ephemeral();
    for (version, compression) in [(4, None), (4, Some("snappy")), (5, None)] {
        let mut client = Client::connect_with(node.address, version, compression);
        let select = |flags, fields: &[u8]| [bytes(SELECT), client.parameters(flags, fields)].concat();
        let cases = [
            (QUERY, vec![], "Not enough bytes to read an UTF8 serialized string preceded by its 4 bytes length"),
            (QUERY, vec![0xFF; 8], "Not enough bytes to read an UTF8 serialized string"),
            (QUERY, [bytes([0xFF, 0xFE]), client.parameters(0, &[])].concat(), "Cannot decode string as UTF8: 'fffe'"),
            (QUERY, [bytes(SELECT), vec![0, 99, 0, 0, 0, 0]].concat(), "Unknown code 99 for a consistency level"),
            (QUERY, select(0x01, b"\0\x01\xff\xff\xff\xfd"), "Invalid ByteBuf length -3"),
            (QUERY, select(0x01, b"\0\x01\0\0\x01\0"), "Cannot read value of length 256, only 0 bytes remaining"),
            (QUERY, select(0x04, &[0; 4]), "The page size cannot be 0"),
            (QUERY, select(0x20, &i64::MIN.to_be_bytes()), "Out of bound timestamp"),
            (EXECUTE, vec![0, 16, 1], "Not enough bytes to read a byte array preceded by its 2 bytes length"),
            (BATCH, [vec![7, 0, 0], client.parameters(0, &[])].concat(), "Invalid BATCH message type 7"),
            (BATCH, vec![0, 0, 1, 7], "Invalid query kind in BATCH messages. Must be 0 or 1 but got 7"),
            (REGISTER, [vec![0, 1], string("X")].concat(), "Invalid value 'X' for Type"),
            (STARTUP, vec![0, 0], "Unexpected message STARTUP, the connection is already initialized"),
            (99, vec![1, 2, 3], "Unknown opcode 99"),
            (READY, vec![], "Wrong protocol direction (expected RESPONSE, got REQUEST) for opcode 2 (READY)"),
            // Cassandra answers ServerError.
            (QUERY, bytes(SELECT), "Not enough bytes"),
        ];
        for (opcode, body, text) in cases {
            assert_error(&client.request(opcode, &body), PROTOCOL_ERROR, text);
            assert_usable(&mut client);
        }
        client.send_envelopes(&envelope(3, 0, 0, OPTIONS, &[])).unwrap();
        assert_error(&client.receive().unwrap(), PROTOCOL_ERROR, "Invalid message version. Got 3/v3");
    }
}

#[test]
fn a_bad_handshake_is_a_protocol_error() {
    let node = Node::ephemeral();
    let mut client = Client::open(node.address, 5);
    let cases: [(&[&str], &str); 5] = [
        (&[], "Missing value CQL_VERSION in STARTUP message"),
        (&["CQL_VERSION", "2.0.0"], "CQL version 2.0.0 is not supported by the binary protocol"),
        (&["CQL_VERSION", "x"], "Invalid version value: x"),
        (&["CQL_VERSION", "3.0.0", "COMPRESSION", "zip"], "Unknown compression algorithm: zip"),
        (&["cql_version", "4.0.0", "COMPRESSION", "snappy"], "Snappy compression is not supported in protocol V5"),
    ];
    for (options, text) in cases {
        let body: Vec<u8> =
            [0, options.len() as u8 / 2].into_iter().chain(options.iter().flat_map(|s| string(s))).collect();
        assert_error(&client.request(STARTUP, &body), PROTOCOL_ERROR, text);
    }
    assert_error(&client.query(SELECT), PROTOCOL_ERROR, "Unexpected message QUERY, expecting STARTUP or OPTIONS");
    assert!(client.is_closed());
}

#[test]
fn a_wrong_checksum_ends_only_its_own_connection() {
    let node = Node::ephemeral();
    let mut bystander = node.connect();
    for at in [0, 4, 8, 16] {
        let mut client = Client::connect_with(node.address, 5, None);
        let mut segment = client.pack(&envelope(5, 0, 0, OPTIONS, &[]));
        segment[at] ^= 1;
        client.socket.get_mut().write_all(&segment).unwrap();
        assert_eq!(client.receive().unwrap().error_code(), Some(PROTOCOL_ERROR));
        assert!(client.is_closed());
        assert_usable(&mut bystander);
    }
}

#[test]
fn a_negative_length_ends_a_v5_connection() {
    let node = Node::ephemeral();
    let mut client = Client::connect_with(node.address, 5, None);
    client.send_envelopes(b"\x05\0\0\x07\x07\xff\xff\xff\xff").unwrap();
    let reply = client.receive().unwrap();
    assert_error(&reply, PROTOCOL_ERROR, "Invalid value for envelope header body length field: -1");
    assert_eq!(reply.stream, 7);
    assert!(client.is_closed());
}

/// Cassandra hangs up.
#[test]
fn a_body_that_does_not_decompress_is_a_protocol_error() {
    let node = Node::ephemeral();
    for compression in ["lz4", "snappy"] {
        let mut client = Client::connect_with(node.address, 4, Some(compression));
        for body in [&b""[..], b"\x00\x00\x00\x10abc", b"\x10abc", b"\xff\xff\xff\xff\x0f"] {
            client.send_envelopes(&envelope(4, 0x01, 0, QUERY, body)).unwrap();
            assert_eq!(client.receive().unwrap().error_code(), Some(PROTOCOL_ERROR));
        }
        assert_usable(&mut client);
    }
}

#[test]
fn an_oversized_request_is_invalid() {
    let node = Node::ephemeral();
    let cases = [
        (4, "Request is too big: length 17825801 exceeds maximum allowed length 16777216."),
        (5, "CQL Message of size 17825792 bytes exceeds allowed maximum of 16777216 bytes"),
    ];
    for (version, text) in cases {
        let mut client = Client::connect_with(node.address, version, None);
        assert_error(&client.request(QUERY, &vec![0; 17 << 20]), INVALID, text);
        assert_usable(&mut client);
    }
}

#[test]
fn values_of_the_wrong_shape_are_invalid() {
    let node = Node::ephemeral();
    let mut client = node.connect().in_new_keyspace();
    let cases: [(&str, &[u8]); 12] = [
        ("int", &[0; 3]),
        ("bigint", &[0; 9]),
        ("double", &[0; 4]),
        ("uuid", &[0; 15]),
        ("timeuuid", &[0; 16]),
        ("inet", &[0; 5]),
        ("decimal", &[0; 3]),
        ("text", &[0xC3, 0x28]),
        ("ascii", &[0x80]),
        ("list<int>", &[0, 0, 0, 1, 0, 0, 0, 1, 0]),
        ("set<int>", &[0x7F, 0xFF, 0xFF, 0xFF]),
        ("tuple<int>", &[0, 0, 0, 9, 0]),
    ];
    let columns: String = (0..).zip(cases).map(|(n, (ty, _))| format!(", c{n} {ty}")).collect();
    client.run(&format!("CREATE TABLE t (k int PRIMARY KEY{columns})"));
    for (n, (ty, value)) in (0..).zip(cases) {
        let insert = client.prepare(&format!("INSERT INTO t (k, c{n}) VALUES (0, ?)"));
        assert_eq!(client.execute(&insert, &[value]).error_code(), Some(INVALID), "{ty}");
        assert_eq!(client.execute(&insert, &[]).error_code(), Some(INVALID), "no value for {ty}");
    }
    assert_eq!(client.rows("SELECT count(*) FROM t"), ["0"]);
}

#[test]
fn a_forged_paging_state_is_a_protocol_error() {
    let node = Node::ephemeral();
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TABLE t (k int, c text, PRIMARY KEY (k, c))");
    for n in 0..6 {
        client.run(&format!("INSERT INTO t (k, c) VALUES ({}, '{n}')", n % 2));
    }
    for select in
        ["SELECT * FROM t", "SELECT * FROM t WHERE k = 0 ORDER BY c DESC", "SELECT count(*) FROM t GROUP BY k"]
    {
        for garbage in [&b"garbage"[..], &[0xFF; 40]] {
            assert_error(
                &client.query_page(select, 1, Some(garbage)),
                PROTOCOL_ERROR,
                "Invalid value for the paging state",
            );
        }
        // A state that was tampered with may still be a place to resume from, but can do no other harm.
        let state = client.query_page(select, 1, None).page().paging_state.unwrap();
        for at in 0..state.len() {
            for forged in [state[..at].to_vec(), [&state[..at], &[!state[at]], &state[at + 1..]].concat()] {
                let reply = client.query_page(select, 1, Some(&forged));
                assert!(reply.error_code() == Some(PROTOCOL_ERROR) || reply.page().rows.len() <= 1);
            }
        }
    }
}

#[test]
fn nesting_128_deep_works() {
    let node = Node::ephemeral();
    let mut client = node.connect().in_new_keyspace();
    let nest = |open: &str, middle: &str, close: &str| [&open.repeat(128), middle, &close.repeat(128)].concat();
    client.run(&format!("CREATE TABLE t (k int PRIMARY KEY, v frozen<{}>)", nest("list<", "int", ">")));
    let list = nest("[", "7", "]");
    client.run(&format!("INSERT INTO t (k, v) VALUES ({}, {list})", nest("abs(", "1", ")")));
    client.run(&format!(r#"INSERT INTO t JSON '{{"k": 2, "v": {list}}}'"#));
    assert_eq!(client.rows("SELECT toJson(v) FROM t"), [format!("'{list}'"), format!("'{list}'")]);
}

#[test]
fn a_value_of_15_mib_is_stored_and_read_on_each_version() {
    let (node, value) = (Node::ephemeral(), "x".repeat(15 << 20));
    node.connect().in_new_keyspace().run("CREATE TABLE t (k int PRIMARY KEY, v text)");
    for version in [4, 5] {
        let mut client = Client::connect_with(node.address, version, None);
        let insert = client.prepare(&format!("INSERT INTO test.t (k, v) VALUES ({version}, ?)"));
        client.execute(&insert, &[value.as_bytes()]).result();
        client.run("ADMIN FLUSH");
        assert!(client.rows(&format!("SELECT v FROM test.t WHERE k = {version}")) == [format!("'{value}'")]);
    }
}

/// The limit on depth is Helenus's own, so either kind of refusal will do.
#[test]
fn deep_nesting_is_refused() {
    let node = Node::ephemeral();
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TABLE t (k int PRIMARY KEY, v int)");
    let nest = |open: &str, middle: &str, close: &str| [&open.repeat(10_000), middle, &close.repeat(10_000)].concat();
    let mut statements = vec![format!("CREATE TABLE u (k int PRIMARY KEY, v {})", nest("frozen<list<", "int", ">>"))];
    for (open, close) in [("(", ")"), ("[", "]"), ("{", "}"), ("{1: ", "}"), ("abs(", ")"), ("(int) ", ""), ("- ", "")]
    {
        statements.push(format!("INSERT INTO t (k, v) VALUES (1, {})", nest(open, "1", close)));
        statements.push(format!("SELECT {} FROM t", nest(open, "v", close)));
    }
    statements.push(format!(r#"INSERT INTO t JSON '{{"k": 1, "v": {}}}'"#, nest("[", "1", "]")));
    for statement in statements {
        assert!(matches!(client.query(&statement).error_code(), Some(SYNTAX_ERROR | INVALID)), "{statement:.60}");
    }
    assert_usable(&mut client);
}

#[test]
fn an_error_that_quotes_a_huge_name_is_still_a_whole_message() {
    let node = Node::ephemeral();
    let mut client = node.connect();
    let reply = client.query(&format!("SELECT \"{}\" FROM system.local", "é".repeat(50_000)));
    assert_error(&reply, INVALID, "Undefined column name");
    assert_eq!(reply.body.len(), 6 + reply.error().unwrap().1.len());
    assert_usable(&mut client);
}

fn mutate(bytes: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..bytes.len().max(1));
        let length = random.usize(..5).min(bytes.len() - at);
        let replacement = match random.u8(..6) {
            0 => vec![random.u8(..)],
            1 => bytes[at..at + length].repeat(2),
            2 => vec![random.choice([0x00, 0x7F, 0x80, 0xFF]).unwrap(); length],
            _ => bytes[at..at + length].iter().map(|byte| byte ^ 1 << random.u8(..8)).collect(),
        };
        bytes.splice(at..at + length, replacement);
    }
    bytes
}

fn valid_requests(client: &mut Client) -> Vec<(u8, Vec<u8>)> {
    let insert = client.prepare("INSERT INTO t (k, c, d, m, u) VALUES (?, ?, ?, ?, ?) USING TTL ?");
    let select = client.prepare("SELECT toJson(m), d, u FROM t WHERE k IN ? AND c > ? LIMIT ?");
    let one = 1_i32.to_be_bytes();
    let map = [&one[..], &bytes("key"), &bytes([&one[..], &bytes(one)].concat())].concat();
    let row: [&[u8]; 6] =
        [&one, b"text", &[0, 0, 0, 2, 1, 0], &map, &[bytes(one), bytes([2, 4, 6])].concat(), &[0, 0, 9, 0]];
    client.execute(&insert, &row).result();
    client.run("INSERT INTO t (k, c) VALUES (1, 'z')");
    let state = client.query_page("SELECT * FROM t", 1, None).page().paging_state.unwrap();
    vec![
        (EXECUTE, client.execute_body(&insert, &row)),
        (EXECUTE, client.execute_body(&select, &[&[&one[..], &bytes(one)].concat(), b"a", &[0, 0, 0, 5]])),
        (QUERY, client.query_body("UPDATE t SET m['a'] = [1, 2], d = 1.5 WHERE k = 2 AND c = 'c' IF d != 3")),
        (QUERY, [bytes("SELECT * FROM t"), client.parameters(0x0C, &[&one[..], &bytes(state)].concat())].concat()),
        (BATCH, [&[0, 0, 1, 1][..], &insert[..18], &values(&row), &client.parameters(0x20, &[1; 8])].concat()),
        (PREPARE, [bytes("DELETE m[?] FROM t WHERE k = ? AND c = :c"), vec![0; 4]].concat()),
        (REGISTER, [vec![0, 1], string("STATUS_CHANGE")].concat()),
    ]
}

#[test]
fn mutated_requests_never_harm_the_server() {
    let node = Node::ephemeral();
    let mut bystander = node.connect().in_new_keyspace();
    bystander.run(
        "CREATE TABLE t (k int, c text, d decimal, m map<text, frozen<list<int>>>, u tuple<int, duration>, \
         PRIMARY KEY (k, c))",
    );
    for (seed, (version, compression)) in (0..).zip(FORMATS) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut client = Client::connect_with(node.address, version, compression);
        client.run("USE test");
        let requests = valid_requests(&mut client);
        for (opcode, body) in &requests {
            assert_eq!(client.request(*opcode, body).error(), None);
        }

        // A damaged body in a sound envelope is always answered, and never with ServerError.
        for (opcode, body) in requests.iter().cycle().take(1500) {
            let body = mutate(body, &mut random);
            client.send(0, *opcode, &body).unwrap();
            let answer = client.receive().map(|reply| reply.error_code());
            assert!(matches!(answer, Ok(None | Some(1..))), "seed {seed}: {answer:?} for {}", body.escape_ascii());
        }

        // After damage anywhere else, the server at least hangs up once the client has.
        for (opcode, body) in requests.iter().cycle().take(50) {
            let mut client = Client::connect_with(node.address, version, compression);
            let mut request = envelope(version, 0, 0, *opcode, body);
            request.splice(..9, mutate(&request[..9], &mut random));
            let packed = client.pack(&request);
            let packed = if random.bool() { mutate(&packed, &mut random) } else { packed };
            client.socket.get_mut().write_all(&packed).unwrap();
            let _ = client.socket.get_mut().shutdown(Shutdown::Write);
            client.socket.read_to_end(&mut Vec::new()).unwrap();
        }
        assert_usable(&mut bystander);
    }
}
