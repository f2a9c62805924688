//! Traces, the log and the HTTP port.

use std::fs;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use uuid::Uuid;

use crate::client::{Client, EXECUTE, PREPARE, QUERY, QUORUM, Reply, bytes, envelope};
use crate::node::{HELENUS, Node, eventually, ring};
use crate::statistics::list;

fn node_with(flags: &[&str]) -> Node {
    Node::start(Command::new(HELENUS).args(["serve", "--ephemeral"]).args(flags))
}

fn traced(client: &mut Client, opcode: u8, body: &[u8]) -> Reply {
    client.send_envelopes(&envelope(client.version, 0x02, 0, opcode, body)).unwrap();
    client.receive().unwrap()
}

fn trace(client: &mut Client, text: &str) -> Uuid {
    traced(client, QUERY, &client.query_body(text)).trace.unwrap()
}

fn steps(client: &mut Client, id: Uuid) -> String {
    client.rows(&format!("SELECT activity FROM system_traces.events WHERE session_id = {id}")).join("\n")
}

#[test]
fn a_trace_names_the_replicas_and_can_be_read_through_any_node() {
    let nodes = ring(3, |_| Vec::new());
    let (mut client, mut elsewhere) = (nodes[0].connect(), nodes[2].connect());
    client.run("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 3}");
    client.run("CREATE TABLE ks.t (k int PRIMARY KEY, v int)");
    client.level = QUORUM;
    for (statement, expected) in [
        ("INSERT INTO ks.t (k, v) VALUES (1, 1)", format!("Sending a mutation to {}", nodes[1].seed())),
        ("SELECT * FROM ks.t WHERE k = 1", "Sending a digest request to 127.0.0.".into()),
        ("SELECT * FROM ks.t", "Read 1 live rows and 0 tombstone cells".into()),
        ("UPDATE ks.t SET v = 2 WHERE k = 1 IF v = 1", "Sending a Paxos proposal".into()),
    ] {
        let id = trace(&mut client, statement);
        let steps = steps(&mut elsewhere, id);
        assert!(
            steps.contains(&expected) && steps.contains("Response from") && steps.ends_with("'Answering'"),
            "{steps}"
        );
        let session = format!("SELECT request FROM system_traces.sessions WHERE session_id = {id}");
        assert_eq!(elsewhere.rows(&session), ["'Execute CQL3 query'"]);
    }
    trace(&mut elsewhere, "USE ks");
    assert_eq!(elsewhere.rows("SELECT count(*) FROM t"), ["1"]);
    assert_eq!(nodes[1].connect().rows("SELECT count(*) FROM system_traces.sessions"), ["5"]);
    assert_eq!(steps(&mut client, Uuid::max()), "");
}

#[test]
fn a_trace_holds_no_value() {
    let node = Node::ephemeral();
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TABLE t (k text PRIMARY KEY, v int)");
    let text = "SELECT v FROM t WHERE k IN (?, 'secret') /* secret */";
    assert!(traced(&mut client, PREPARE, &bytes(text)).trace.is_some());
    let prepared = client.prepare(text);
    let body = client.execute_body(&prepared, &[b"secret"]);
    assert_eq!(traced(&mut client, EXECUTE, &body).error(), None);
    for statement in [
        "INSERT INTO t (k, v) VALUES ($$secret$$, 1)",
        "INSERT INTO t (k, v) VALUES ('a', 'secret')",
        "CREATE ROLE r WITH PASSWORD = 'secret'",
        "CREATE ROLE r WITH PASSWORD = secret",
        "ALTER USER r WITH PASSWORD 'it's secret'",
    ] {
        trace(&mut client, statement);
    }
    let all = ["sessions", "events"].map(|table| client.rows(&format!("SELECT JSON * FROM system_traces.{table}")));
    assert_eq!(all[0].len(), 7);
    let all = all.concat().concat() + &node.log();
    assert!(!all.contains("secret") && all.matches("SELECT v FROM t WHERE k IN (?, ?)").count() == 2, "{all}");
    assert!(all.contains("Answering with an error"));
}

#[test]
fn old_traces_make_room_for_new_ones() {
    let node = Node::ephemeral();
    let mut client = node.connect();
    let statement = format!("SELECT key AS \"{}\" FROM system.local", "k".repeat(3_000));
    let ids = Vec::from_iter((0..1_000).map(|_| trace(&mut client, &statement)));
    let kept: usize = client.rows("SELECT count(*) FROM system_traces.sessions")[0].parse().unwrap();
    assert!((500..900).contains(&kept), "{kept}");
    assert!(steps(&mut client, ids[0]).is_empty() && !steps(&mut client, ids[999]).is_empty());
}

#[test]
fn a_slow_read_is_one_line_of_the_log_without_its_values() {
    const COLUMN: &str = "\"a\n\"\"}<b>\u{1b}\"";
    for format in ["text", "json"] {
        let node = node_with(&["--slow-query-ms", "1", "--log-format", format]);
        let mut client = node.connect().in_new_keyspace();
        client.run(&format!("CREATE TABLE t (k int PRIMARY KEY, {COLUMN} text)"));
        client.run(&format!("UPDATE t SET {COLUMN} = 'x' WHERE k IN ({})", list(0..30_000)));
        let statement = |value| format!("SELECT k FROM t WHERE {COLUMN} = {value} ALLOW FILTERING");
        let prepared = client.prepare(&statement("?"));
        client.run(&statement("'secret'"));
        assert_eq!(client.execute(&prepared, &[b"secret"]).error(), None);

        let log =
            eventually("both are logged", || Some(node.log()).filter(|log| log.matches("slow query").count() == 2));
        assert!(!log.contains("secret") && !log.contains('\u{1b}'), "{log}");
        if format == "text" {
            assert!(log.lines().all(|line| line.contains("Z  INFO ") || line.contains("Z  WARN ")), "{log}");
            assert!(
                log.contains(r#"table="test.t" rows=30000 tombstones=0 statement="SELECT k FROM t WHERE"#),
                "{log}"
            );
        } else {
            let events = Vec::from_iter(log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
            let last = events.last().unwrap();
            assert_eq!([&last["level"], &last["message"], &last["statement"]], ["WARN", "slow query", &statement("?")]);
            assert!(last["millis"].as_u64() >= Some(1) && last["timestamp"].is_string(), "{last}");
        }
    }
}

#[test]
fn a_path_with_a_line_break_stays_on_its_line_of_the_log() {
    let folder = TempDir::new().unwrap();
    let data = folder.path().join("a\nforged line");
    let node = Node::durable(&data, &["--metrics", "0"]);
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TABLE t (k int PRIMARY KEY)");
    client.run("INSERT INTO t (k) VALUES (1)");
    fs::remove_dir(data.join("sstables")).unwrap();
    assert!(client.query("ADMIN FLUSH").error().is_some());
    node.await_log("a\\nforged line");
    assert!(!node.log().contains("\nforged"));
}

fn http_address(node: &Node) -> SocketAddr {
    node.log().split_once("http://").unwrap().1.split('/').next().unwrap().parse().unwrap()
}

/// The status code, or 0 if there is no answer, and the body.
fn ask(node: &Node, request: &str) -> (u16, String) {
    let (mut socket, mut answer) = (TcpStream::connect(http_address(node)).unwrap(), String::new());
    let _ = socket.write_all(request.as_bytes()).and_then(|()| socket.read_to_string(&mut answer));
    let (head, body) = answer.split_once("\r\n\r\n").unwrap_or_default();
    (head.split(' ').nth(1).map_or(0, |code| code.parse().unwrap()), body.into())
}

fn get(node: &Node, path: &str) -> (u16, String) {
    ask(node, &format!("GET {path} HTTP/1.1\r\nHost: localhost:1\r\n\r\n"))
}

fn metric(node: &Node, series: &str) -> Option<f64> {
    get(node, "/metrics")
        .1
        .lines()
        .find_map(|line| line.strip_prefix("helenus_")?.strip_prefix(series)?.trim().parse().ok())
}

#[test]
fn the_http_port_is_off_unless_asked_for_and_only_reads() {
    assert!(!Node::ephemeral().log().contains("http://"));
    let first = node_with(&["--metrics", "0"]);
    let port = http_address(&first).port().to_string();
    let second = node_with(&["--metrics", &port, "--listen", "127.0.0.2"]);
    assert_eq!(http_address(&second).to_string(), format!("127.0.0.2:{port}"));
    let taken = Node::try_start(Command::new(HELENUS).args(["serve", "--ephemeral", "--metrics", &port]));
    assert!(taken.err().unwrap().contains("cannot listen for metrics"));

    let _idle = TcpStream::connect(http_address(&first)).unwrap();
    let long = format!("GET /{} HTTP/1.1\r\n\r\n", "a".repeat(1 << 20));
    assert!(matches!(ask(&first, &long).0, 0 | 414 | 431));
    for (request, code) in [
        ("POST /health HTTP/1.1\r\nContent-Length: 0\r\n\r\n", 405),
        ("GET /../manifest HTTP/1.1\r\n\r\n", 404),
        ("GET /status.json HTTP/1.1\r\nHost: rebound.example\r\n\r\n", 403),
        ("\0\0\r\n\r\n", 400),
        ("HEAD / HTTP/1.1\r\nHost: [::1]:80\r\n\r\n", 200),
        ("GET /health?full HTTP/1.0\r\n\r\n", 200),
    ] {
        assert_eq!(ask(&first, request).0, code, "{request}");
    }
}

#[test]
fn the_health_check_fails_while_flushes_do() {
    let folder = TempDir::new().unwrap();
    let node = Node::durable(folder.path(), &["--metrics", "0"]);
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TABLE t (k int PRIMARY KEY)");
    client.run("INSERT INTO t (k) VALUES (1)");
    assert_eq!(get(&node, "/health"), (200, "ok\n".into()));
    fs::remove_dir(folder.path().join("sstables")).unwrap();
    assert!(client.query("ADMIN FLUSH").error().is_some());
    let (code, why) = get(&node, "/health");
    assert!(code == 503 && why.contains("sstables") && metric(&node, "healthy") == Some(0.0), "{code} {why}");
    fs::create_dir(folder.path().join("sstables")).unwrap();
    eventually("it is well again", || (get(&node, "/health").0 == 200).then_some(()));
}

#[test]
fn every_request_is_counted_although_few_are_timed() {
    const ROUNDS: usize = 100;
    const AT_ONCE: usize = 200;
    let node = node_with(&["--metrics", "0"]);
    let mut client = node.connect().in_new_keyspace();
    ["a", "b", "idle"].iter().for_each(|name| client.run(&format!("CREATE TABLE {name} (k int PRIMARY KEY)")));
    let bodies = ["INSERT INTO a (k) VALUES (1)", "SELECT * FROM b WHERE k = 1"].map(|text| {
        let prepared = client.prepare(text);
        client.execute_body(&prepared, &[])
    });
    let burst =
        Vec::from_iter((0..AT_ONCE).flat_map(|at| envelope(client.version, 0, at as i16, EXECUTE, &bodies[at % 2])));
    for _ in 0..ROUNDS {
        client.send_envelopes(&burst).unwrap();
        (0..AT_ONCE).for_each(|_| assert_eq!(client.receive().unwrap().error(), None));
    }
    assert!(client.query("SELECT nothing FROM a").error().is_some());

    // The connection stays open and says no more.
    let each = (ROUNDS * AT_ONCE / 2) as f64;
    eventually("all are counted", || metric(&node, r#"request_errors_total{error="refused"}"#).filter(|&it| it == 1.0));
    for (table, kind) in [("a", "write"), ("b", "read")] {
        assert_eq!(metric(&node, &format!(r#"requests_total{{kind="{kind}"}}"#)), Some(each));
        let series = format!(r#"table_statements_total{{keyspace="test",table="{table}",kind="{kind}"}}"#);
        assert_eq!(metric(&node, &series), Some(each));
        let weighed = metric(&node, &format!(r#"request_duration_seconds_count{{kind="{kind}"}}"#)).unwrap();
        assert!((0.5..2.0).contains(&(weighed / each)), "{weighed}");
    }
    assert!(metric(&node, "connections") == Some(1.0) && !get(&node, "/metrics").1.contains("idle"));
}
