//! Keeping data, bringing it back, and saving it from damaged files, by the commands that operators use.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::client::Client;
use crate::node::{Node, eventually};

/// What a command prints, if it succeeds.
fn command(node: &Node, name: &str, arguments: &[&str]) -> Result<String, String> {
    let output = node.command(name, arguments);
    let [printed, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if output.status.success() { Ok(printed) } else { Err(printed + &errors) }
}

fn tags(node: &Node) -> Vec<String> {
    let listing = command(node, "listsnapshots", &[]).unwrap();
    let rows = listing.lines().skip(2).take_while(|line| !line.is_empty());
    rows.map(|line| line.split(' ').next().unwrap().to_owned()).collect()
}

fn shop(folder: &Path) -> (Node, Client) {
    let node = Node::durable(folder, &[]);
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TYPE size (width int)");
    client.run("CREATE TYPE item (name text, size frozen<size>)");
    client.run("CREATE TABLE t (k int PRIMARY KEY, old text, item frozen<item>)");
    client.run("INSERT INTO t (k, old, item) VALUES (1, 'hidden', {name: 'a', size: {width: 3}})");
    client.run("ALTER TABLE t DROP old");
    client.run("ALTER TABLE t ADD (old text, added int)");
    client.run("INSERT INTO t (k, added) VALUES (2, 7)");
    (node, client)
}

const ALL: &str = "SELECT JSON * FROM test.t";

#[test]
fn a_restore_undoes_later_writes_and_can_itself_be_undone() {
    let folder = TempDir::new().unwrap();
    let (node, mut client) = shop(folder.path());
    let before = client.rows(ALL);
    command(&node, "snapshot", &["-t", "monday", "test"]).unwrap();
    assert!(command(&node, "snapshot", &["-t", "monday"]).unwrap_err().contains("already exists"));
    client.run("DELETE FROM t WHERE k = 1");
    client.run("ADMIN FLUSH");
    client.run("ADMIN COMPACT");
    client.run("INSERT INTO t (k) VALUES (3)");
    let after = client.rows(ALL);

    command(&node, "restore", &["-t", "monday"]).unwrap();
    assert_eq!(client.rows(ALL), before);
    drop(node);
    let node = Node::durable(folder.path(), &[]);
    assert_eq!(node.connect().rows(ALL), before);
    command(&node, "restore", &["-t", &tags(&node)[1], "test", "t"]).unwrap();
    assert_eq!(node.connect().rows(ALL), after);

    command(&node, "clearsnapshot", &["-t", "monday"]).unwrap();
    assert!(command(&node, "restore", &["-t", "monday"]).unwrap_err().contains("no snapshot 'monday'"));
    assert_eq!(tags(&node).len(), 2);
    command(&node, "clearsnapshot", &["--all"]).unwrap();
    assert_eq!(fs::read_dir(folder.path().join("snapshots")).unwrap().count(), 0);
    assert_eq!(node.connect().rows(ALL), after);
}

#[test]
fn what_was_truncated_or_dropped_comes_back_here_or_on_another_node() {
    let folder = TempDir::new().unwrap();
    let (node, mut client) = shop(folder.path());
    let before = client.rows(ALL);
    for (statement, reason) in
        [("TRUNCATE t", "truncated-"), ("DROP TABLE t", "dropped-"), ("DROP KEYSPACE test", "dropped-")]
    {
        command(&node, "clearsnapshot", &["--all"]).unwrap();
        client.run(statement);
        let [tag] = &tags(&node)[..] else { panic!("{statement} takes one snapshot") };
        assert!(tag.starts_with(reason));
        command(&node, "restore", &["-t", tag]).unwrap();
        assert_eq!(client.rows(ALL), before, "{statement}");
    }

    let (elsewhere, tag) = (TempDir::new().unwrap(), &tags(&node)[0]);
    let other = Node::durable(elsewhere.path(), &[]);
    fs::rename(folder.path().join("snapshots"), elsewhere.path().join("snapshots")).unwrap();
    other.connect().in_new_keyspace().run("CREATE TABLE t (k int PRIMARY KEY, item int)");
    assert!(command(&other, "restore", &["-t", tag]).unwrap_err().contains("other columns"));
    other.connect().run("DROP TABLE test.t");
    command(&other, "restore", &["-t", tag]).unwrap();
    assert_eq!(other.connect().rows(ALL), before);
}

#[test]
fn indexes_and_views_follow_a_restored_table() {
    let folder = TempDir::new().unwrap();
    let (node, mut client) = shop(folder.path());
    let view = |name| {
        format!(
            "CREATE MATERIALIZED VIEW {name} AS SELECT k, added FROM t WHERE added IS NOT NULL AND k IS NOT NULL \
             PRIMARY KEY (added, k)"
        )
    };
    let check = |client: &mut Client, views: &[&str]| {
        for view in views {
            assert_eq!(client.rows(&format!("SELECT k FROM test.{view}")), ["2"], "{view}");
        }
        let indexes = "SELECT index_name FROM system.\"IndexInfo\"";
        eventually("the index is built", || (client.rows(indexes) == ["'i'"]).then_some(()));
        assert_eq!(client.rows("SELECT k FROM test.t WHERE added = 7"), ["2"]);
    };
    client.run(&view("early"));
    command(&node, "snapshot", &["-t", "monday"]).unwrap();
    client.run(&view("late"));
    client.run("CREATE INDEX i ON t (added)");
    client.run("UPDATE t SET added = 8 WHERE k IN (2, 3)");
    assert!(command(&node, "restore", &["-t", "monday", "test", "early"]).unwrap_err().contains("its base table t"));
    command(&node, "restore", &["-t", "monday", "test", "t"]).unwrap();
    check(&mut client, &["early", "late"]);

    command(&node, "clearsnapshot", &["--all"]).unwrap();
    client.run("DROP KEYSPACE test");
    let [tag] = &tags(&node)[..] else { panic!("only the base is kept") };
    client = node.connect().in_new_keyspace();
    for (statement, complaint) in [
        ("CREATE TABLE late (k int PRIMARY KEY, v int)", "needs materialized view test.late"),
        ("CREATE INDEX i ON late (v)", "needs index i"),
    ] {
        client.run(statement);
        assert!(command(&node, "restore", &["-t", tag]).unwrap_err().contains(complaint));
    }
    client.run("DROP TABLE late");
    command(&node, "restore", &["-t", tag]).unwrap();
    check(&mut client, &["early", "late"]);
}

#[test]
fn automatic_snapshots_can_be_switched_off_and_a_tag_is_only_a_name() {
    for (flags, option) in [(&["--no-auto-snapshot"][..], true), (&[], false)] {
        let folder = TempDir::new().unwrap();
        let node = Node::durable(folder.path(), flags);
        let mut client = node.connect().in_new_keyspace();
        client.run(&format!("CREATE TABLE t (k int PRIMARY KEY) WITH allow_auto_snapshot = {option}"));
        client.run("INSERT INTO t (k) VALUES (1)");
        client.run("DROP TABLE t");
        for (verb, tag) in [("snapshot", "../x"), ("snapshot", ".."), ("snapshot", "it's"), ("clearsnapshot", "..")] {
            command(&node, verb, &["-t", tag]).unwrap_err();
        }
        assert_eq!(tags(&node), [""; 0]);
    }
}

#[test]
fn verify_finds_damage_and_scrub_loses_only_the_tokens_that_it_names() {
    let folder = TempDir::new().unwrap();
    let node = Node::durable(folder.path(), &[]);
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TABLE t (k int PRIMARY KEY, v text)");
    let keys = Vec::from_iter((0..2000).map(|k| k.to_string())).join(", ");
    client.run(&format!("UPDATE t SET v = 'some text' WHERE k IN ({keys})"));
    client.run("ADMIN FLUSH");
    let tokens = |client: &mut Client| {
        Vec::from_iter(client.rows("SELECT token(k) FROM t").iter().map(|it| it.parse::<i64>().unwrap()))
    };
    let before = tokens(&mut client);
    assert_eq!(command(&node, "verify", &[]).unwrap(), "no damage found\n");

    let file = fs::read_dir(folder.path().join("sstables")).unwrap().next().unwrap().unwrap().path();
    let mut bytes = fs::read(&file).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fs::write(&file, bytes).unwrap();
    assert!(command(&node, "verify", &[]).unwrap_err().contains(file.to_str().unwrap()));

    let report = command(&node, "scrub", &["test", "t"]).unwrap();
    let named =
        Vec::from_iter(report.lines().nth(1).unwrap().split_whitespace().filter_map(|word| word.parse::<i64>().ok()));
    let after = tokens(&mut client);
    let lost = Vec::from_iter(before.iter().filter(|token| !after.contains(token)));
    assert!(
        (1..200).contains(&lost.len()) && lost.iter().all(|token| (named[0]..=named[1]).contains(token)),
        "{report}"
    );
    command(&node, "verify", &[]).unwrap();
    assert!(command(&node, "restore", &["-t", &tags(&node)[0]]).unwrap_err().contains("damaged"));
    assert_eq!(tokens(&mut client), after);
}

#[test]
fn a_table_with_the_same_id_but_columns_stored_otherwise_is_not_restored_into() {
    let folder = TempDir::new().unwrap();
    let node = Node::durable(folder.path(), &[]);
    let (mut client, id) = (node.connect().in_new_keyspace(), "WITH ID = 5a1c395e-b41f-11e5-9f22-ba0be0483c18");
    client.run(&format!("CREATE TABLE t (k int PRIMARY KEY, z text) {id}"));
    for statement in ["ALTER TABLE t ADD a text", "INSERT INTO t (k, a) VALUES (1, 'a')", "ADMIN SNAPSHOT -t old"] {
        client.run(statement);
    }
    client.run("DROP TABLE t");
    client.run(&format!("CREATE TABLE t (k int PRIMARY KEY, a text, z text) {id}"));
    assert!(command(&node, "restore", &["-t", "old"]).unwrap_err().contains("has other columns now"));
}
