//! The reports on a cluster, beside what nodetool printed for Cassandra 5.0.9 nodes with the same places and tokens.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::node::{HELENUS, Node};

pub fn recorded(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/nodetool/{name}.txt"))).unwrap()
}

/// What a command prints, which must succeed.
#[track_caller]
pub fn print(node: &Node, words: &str) -> String {
    let words = Vec::from_iter(words.split(' '));
    let output = node.command(words[0], &words[1..]);
    assert!(output.status.success(), "{words:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn print_json(node: &Node, words: &str) -> Value {
    serde_json::from_str(&print(node, &format!("{words} --json"))).unwrap()
}

#[track_caller]
pub fn refusal(node: &Node, words: &str) -> String {
    let words = Vec::from_iter(words.split(' '));
    let output = node.command(words[0], &words[1..]);
    assert!(!output.status.success(), "{words:?}: {output:?}");
    String::from_utf8(output.stderr).unwrap()
}

fn recorded_cluster() -> Vec<Node> {
    let (ring, mut nodes) = (recorded("ring"), Vec::<Node>::new());
    for (number, (center, rack)) in (61..).zip([(1, "a"), (1, "a"), (1, "b"), (1, "a"), (2, "a"), (2, "b")]) {
        let address = format!("127.0.0.{number}");
        let tokens =
            ring.lines().filter(|line| line.starts_with(&address)).filter_map(|it| it.split_whitespace().last());
        let mut command = Command::new(HELENUS);
        command.args(["serve", "--ephemeral", "--listen", &address, "--dc", &format!("dc{center}"), "--rack", rack]);
        command.arg(format!("--initial-token={}", Vec::from_iter(tokens).join(",")));
        nodes.push(Node::start(command.args(nodes.first().map(|first| format!("--seeds={}", first.seed())))));
    }
    nodes[0].await_up(6);
    let mut client = nodes[0].connect();
    client.run("CREATE KEYSPACE s3 WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 3}");
    client.run("CREATE KEYSPACE n21 WITH replication = {'class': 'NetworkTopologyStrategy', 'dc1': 2, 'dc2': 1}");
    client.run("CREATE TABLE n21.t (a int, b text, PRIMARY KEY ((a, b)))");
    nodes
}

#[test]
fn reports_are_nodetools() {
    let nodes = recorded_cluster();
    let print = |name, arguments: &[&str]| String::from_utf8(nodes[0].command(name, arguments).stdout).unwrap();
    assert_eq!(print("getendpoints", &["n21", "t", "1:x"]), recorded("getendpoints"));

    // Host ids are random, and nodetool lists nodes in no order.
    let table = |text: String| {
        let is_id = |word: &&str| word.len() == 36 && word.matches('-').count() == 4;
        let mask = |line: &str| line.split(' ').find(is_id).map_or(line.into(), |id| line.replace(id, "ID"));
        let mut lines = Vec::from_iter(text.trim_end_matches('\n').lines().map(mask));
        lines.chunk_by_mut(|a, b| a.starts_with("UN") && b.starts_with("UN")).for_each(<[_]>::sort);
        lines
    };
    for name in ["status", "ring"] {
        assert_eq!(table(print(name, &[])), table(recorded(name)));
        assert_eq!(table(print(name, &["n21"])), table(recorded(&format!("{name}-n21"))));
    }

    // These leave out what Helenus does not have, and have values of their own.
    for (name, lines) in [("info", 10), ("describecluster", 20), ("gossipinfo", 78)] {
        let (ours, theirs) = (print(name, &[]), recorded(name));
        let label = |line: &str| line.split(':').next().unwrap().to_owned();
        let known = |line: &&str| theirs.lines().any(|other| label(other) == label(line));
        let ours = Vec::from_iter(ours.lines().filter(|line| !line.is_empty() && !line.contains("[127.0.0.61, ")));
        assert!(ours.iter().all(known) && ours.len() >= lines - 3, "{ours:#?}");
    }
}

#[test]
fn a_link_named_nodetool_takes_options_before_the_verb() {
    let node = Node::ephemeral();
    let link = node.temporary.path().join("nodetool");
    std::os::unix::fs::symlink(HELENUS, &link).unwrap();
    let run = |program: &Path, words: &str| {
        let words = words.replace("PORT", &node.address.port().to_string());
        let output = Command::new(program).args(words.split(' ')).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    for program in [&link, Path::new(HELENUS)] {
        for words in ["-h localhost -p PORT version", "--port=PORT version -h 127.0.0.1", "version -p PORT"] {
            assert_eq!(run(program, words), recorded("version"), "{words}");
        }
        assert!(run(program, "--tls-any-name -p PORT cfstats").starts_with("Total number of tables: 0"));
        assert!(run(program, "-pp -p PORT status").contains(&format!("UN  {} ", node.seed())));
        assert!(run(program, "--json -p PORT version").contains(r#""release_version":"5.0.9""#));
    }
    assert!(run(&link, "help").contains("getendpoints") && run(&link, "serve").contains("unrecognized subcommand"));
    assert!(run(&link, "-p PORT status -r").contains("unexpected argument '-r'"));
}

#[test]
fn reports_come_as_json_and_as_statements() {
    let node = Node::ephemeral();
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TABLE t (k text PRIMARY KEY, v int)");
    client.run("CREATE INDEX by_v ON t (v)");
    let info = print_json(&node, "info");
    assert_eq!(client.rows("SELECT host_id FROM system.local"), [info["host_id"].as_str().unwrap()]);
    assert_eq!(print(&node, "info -T").matches("\nToken ").count(), 16);
    for verb in ["status", "ring", "gossipinfo"] {
        let nodes = print_json(&node, verb);
        assert_eq!(
            (&nodes[0]["up"], &nodes[0]["owns"], &nodes[0]["tokens"]),
            (&json!(true), &json!(1.0), &info["tokens"])
        );
    }
    assert_eq!(print_json(&node, "describecluster")["keyspaces"]["test"]["replication_factor"], "1");
    assert_eq!(print_json(&node, "getendpoints test t it's"), json!(["127.0.0.1"]));
    assert_eq!(print(&node, "getendpoints test t -7"), "127.0.0.1\n");
    assert_eq!(print_json(&node, "buildstatus")[0]["name"], "by_v");
    for words in ["flush", "compact -s test", "rebuild_index test t by_v"] {
        assert_eq!(print_json(&node, words), json!({}));
    }
    for words in ["verify -f", "scrub -s -j 1 test t", "listsnapshots -nt"] {
        assert_eq!(print_json(&node, words), json!([]));
    }

    assert_eq!(client.rows("ADMIN GETENDPOINTS TEST \"t\" 'x' -json"), [r#"'["127.0.0.1"]'"#]);
    assert!(client.rows("ADMIN HELP").concat().contains("clearsnapshot"));
    for statement in ["ADMIN", "ADMIN NOTHING", "ADMIN FLUSH -x", "ADMIN STATUS a b", "ADMIN FLUSH test.", "ADMIN -"] {
        assert!(client.query(statement).error().is_some(), "{statement}");
    }
}

#[test]
fn snapshots_take_nodetools_arguments() {
    let node = Node::ephemeral();
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE KEYSPACE shop WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
    for table in ["shop.orders", "test.a", "test.b"] {
        client.run(&format!("CREATE TABLE {table} (k int PRIMARY KEY)"));
        client.run(&format!("INSERT INTO {table} (k) VALUES (1)"));
    }
    assert_eq!(print(&node, "snapshot -t monday shop"), recorded("snapshot"));
    let (ours, theirs) = (print(&node, "listsnapshots"), recorded("listsnapshots"));
    let outline = |text: &str| Vec::from_iter(text.lines().map(|line| line.chars().take(47).collect::<String>()));
    assert_eq!(outline(&ours.replace("0 bytes  ", "1.12 KiB ")), outline(&theirs));
    client.run("TRUNCATE shop.orders");
    let saved = &print_json(&node, "listsnapshots")[0];
    assert!(saved["true_bytes"] == saved["bytes"] && saved["bytes"].as_u64() > Some(0), "{saved}");
    assert_eq!(print(&node, "clearsnapshot -t monday shop"), recorded("clearsnapshot"));

    assert_eq!(print_json(&node, "snapshot -t one -cf b test")["tables"], json!(["test.b"]));
    assert_eq!(print_json(&node, "snapshot -t two -kt test.a,shop.orders")["tables"], json!(["test.a", "shop.orders"]));
    assert!(refusal(&node, "snapshot --table a test shop").contains("only one keyspace"));
    assert!(refusal(&node, "clearsnapshot --all test").contains("also holds keyspace shop"));
    let left = |words| {
        print(&node, words);
        print_json(&node, "listsnapshots").as_array().unwrap().len()
    };
    assert_eq!(left("clearsnapshot --all --older-than 1d"), 3);
    assert_eq!(left("clearsnapshot --all --older-than-timestamp 2020-01-01T00:00:00Z"), 3);
    assert_eq!(left("clearsnapshot -t one test"), 2);
    assert_eq!(left("clearsnapshot --all --older-than 0s"), 0);
}
