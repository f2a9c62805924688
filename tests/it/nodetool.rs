//! The reports on a cluster, beside what nodetool printed for Cassandra 5.0.9 nodes with the same places and tokens.

use std::path::Path;
use std::process::Command;

use crate::node::{HELENUS, Node};

fn recorded(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/nodetool/{name}.txt"))).unwrap()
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
