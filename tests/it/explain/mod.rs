//! EXPLAIN. `tests/python/test_explain.py` applies its remedies to the recorded and the generated statements.

mod plans;
mod refusals;
mod shell;
mod statement;

use crate::client::{Client, Reply};
use crate::node::Node;

const SCHEMA: [&str; 2] = [
    "CREATE TABLE t (k int, c int, d int, v int, w text, s set<int>, PRIMARY KEY (k, c, d))",
    "CREATE TABLE u (id int PRIMARY KEY, w text, city text)",
];

fn with_tables(node: &Node) -> Client {
    let mut client = node.connect().in_new_keyspace();
    SCHEMA.into_iter().for_each(|statement| client.run(statement));
    client
}

/// Each row as `item: detail`.
#[track_caller]
fn lines(reply: &Reply) -> Vec<String> {
    assert_eq!(reply.page().header, "item text | detail text");
    let line = |row: &String| {
        let (item, detail) = row.split_once(" | ").unwrap();
        format!("{}: {}", &item[1..item.len() - 1], &detail[1..detail.len() - 1])
    };
    reply.page().rows.iter().map(line).collect()
}

/// `expected` are some of its lines, in their order, with ` | ` between them.
#[track_caller]
fn assert_has(reply: &Reply, expected: &str) {
    let lines = lines(reply);
    let mut rest = lines.iter();
    for line in expected.split(" | ") {
        assert!(rest.any(|it| it == line), "no {line:?} in {lines:#?}");
    }
}

#[track_caller]
fn assert_explains(client: &mut Client, cases: &[(&str, &str)]) {
    for (statement, expected) in cases {
        assert_has(&client.query(&format!("EXPLAIN {statement}")), expected);
    }
}

/// Ten partitions of five rows.
fn fill(client: &mut Client) {
    for (k, c) in (0..50).map(|row| (row / 5, row % 5)) {
        client.run(&format!("INSERT INTO t (k, c, d, v) VALUES ({k}, {c}, 0, {c})"));
    }
}
