//! Building indexes and views, by the commands that operators use.

use tempfile::TempDir;

use crate::client::Client;
use crate::node::{Node, eventually};

const VIEW: &str =
    "CREATE MATERIALIZED VIEW by_v AS SELECT * FROM t WHERE v IS NOT NULL AND k IS NOT NULL PRIMARY KEY (v, k)";

/// A command's exit status, and all that it prints.
fn command(node: &Node, name: &str, arguments: &[&str]) -> (i32, String) {
    let output = node.command(name, arguments);
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn with_rows(node: &Node) -> Client {
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TABLE t (k int PRIMARY KEY, v int)");
    client.run("UPDATE t SET v = 7 WHERE k IN (1, 2)");
    client.run("ADMIN FLUSH");
    client.run("UPDATE t SET v = 8 WHERE k = 2");
    client
}

#[test]
fn builds_are_reported_and_an_index_can_be_made_again() {
    let folder = TempDir::new().unwrap();
    let node = Node::durable(folder.path(), &[]);
    let mut client = with_rows(&node);
    client.run("CREATE INDEX \"Values\" ON t (v)");
    client.run(VIEW);
    let built = "name    kind   table   state\nValues  index  test.t  built\nby_v    view   test.t  built\n";
    eventually("both are built", || (command(&node, "buildstatus", &["test", "t"]).1 == built).then_some(()));
    for arguments in [&["test", "by_v"][..], &["test.by_v"]] {
        assert_eq!(command(&node, "viewbuildstatus", arguments), (0, "test.by_v has finished building\n".into()));
    }

    let files = || Vec::from_iter(folder.path().join("sstables").read_dir().unwrap().map(|it| it.unwrap().path()));
    let before = files();
    assert_eq!(command(&node, "rebuild_index", &["test", "t", "Values", "t.Values"]), (0, String::new()));
    assert_ne!(files(), before);
    assert_eq!(client.rows("SELECT k FROM t WHERE v = 7"), ["1"]);

    for (name, arguments, complaint) in [
        ("rebuild_index", &["test", "t", "values"][..], "Table test.t has no index values"),
        ("rebuild_index", &["test", "u", "Values"], "table u does not exist"),
        ("rebuild_index", &["test", "t"], "rebuild_index requires ks, cf and idx args"),
        ("viewbuildstatus", &["test"], "viewbuildstatus requires keyspace and view name arguments"),
        ("viewbuildstatus", &["test.t"], "below.\n\nHost       Info   \n/127.0.0.1 UNKNOWN\n"),
    ] {
        let (status, printed) = command(&node, name, arguments);
        assert!(status == 1 && printed.contains(complaint), "{name} {arguments:?}: {status}, {printed}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_view_is_not_built_while_a_node_is_away() {
    let mut nodes = crate::node::ring(3, |_| Vec::new());
    let mut client = with_rows(&nodes[0]);
    nodes.pop().unwrap().stop();
    eventually("the others can change the schema", || client.query(VIEW).error().is_none().then_some(()));
    let (status, printed) = command(&nodes[0], "viewbuildstatus", &["test", "by_v"]);
    assert!(status == 1 && printed.starts_with("test.by_v has not finished building"), "{printed}");
    assert!(printed.contains("\n/127.0.0.3 UNKNOWN\n") && !printed.contains(".1 UNKNOWN"), "{printed}");
    eventually("it has done its part", || {
        command(&nodes[0], "buildstatus", &[]).1.contains("waiting for other nodes").then_some(())
    });
    assert_eq!(client.rows("SELECT view_name FROM system.built_views"), [""; 0]);
}
