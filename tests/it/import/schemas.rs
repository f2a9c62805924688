//! What an import makes of schema.cql, and of tables that are there already.

use std::fs;

use super::{Snapshot, failure, import, success};
use crate::client::Client;
use crate::node::Node;

#[test]
fn a_later_snapshot_drops_what_cassandra_has_dropped() {
    let (snapshot, node) = (Snapshot::of("4.1-nb"), Node::ephemeral());
    let (mut client, folder) = (node.connect(), snapshot.table("redone"));
    client.run("CREATE KEYSPACE imported WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
    let schema = fs::read_to_string(folder.join("schema.cql")).unwrap();
    // Each drop is earlier than the old values.
    let earlier = schema.replace("USING TIMESTAMP 17", "USING TIMESTAMP 16");
    let by_hand = "CREATE TABLE imported.redone (k int PRIMARY KEY, back text, retyped blob, items list<int>);";
    let make = |client: &mut Client, script: &str| {
        client.run("DROP TABLE IF EXISTS imported.redone");
        script.trim().split_terminator(';').for_each(|statement| client.run(statement));
        client.run("UPDATE imported.redone USING TIMESTAMP 1700000000000000 SET back = 'old', items = [1] WHERE k = 1");
    };
    for script in [&earlier, by_hand] {
        make(&mut client, script);
        success(import(&node, &folder, &[]));
        snapshot.compare_table(&node, "redone");
    }
    make(&mut client, by_hand);
    client.run("CREATE INDEX in_the_way ON imported.redone (back)");
    let error = failure(import(&node, &folder, &[]));
    assert!(error.contains("DROP back") && error.contains("in_the_way"), "{error}");
}

#[test]
fn words_in_a_string_do_not_open_or_close_a_comment() {
    let (snapshot, node) = (Snapshot::of("4.1-nb"), Node::ephemeral());
    let text = "/*\nWarning: Table t (this should not be used to reproduce this schema)\n    \
                AND CLUSTERING ORDER BY (c ASC)\n*/ kept";
    for table in ["hasty", "flat"] {
        let path = snapshot.table(table).join("schema.cql");
        let schema = fs::read_to_string(&path).unwrap();
        fs::write(&path, schema.replace("comment = ''", &format!("comment = '{text}'"))).unwrap();
        success(import(&node, &snapshot.table(table), &[]));
        let found = format!(
            "SELECT table_name FROM system_schema.tables \
             WHERE keyspace_name = 'imported' AND table_name = '{table}' AND comment = '{text}' ALLOW FILTERING"
        );
        assert_eq!(node.connect().rows(&found), [format!("'{table}'")]);
        snapshot.compare_table(&node, table);
    }
}

#[test]
fn a_table_that_is_there_must_fit_and_is_left_as_it_is() {
    let (snapshot, node) = (Snapshot::of("4.1-nb"), Node::ephemeral());
    let (mut client, folder) = (node.connect(), snapshot.table("altered"));
    client.run("CREATE KEYSPACE imported WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
    let mut import_into = |rest: &str| {
        client.run("DROP TABLE IF EXISTS imported.altered");
        client.run(&format!("CREATE TABLE imported.altered (k int, renamed int, {rest}"));
        import(&node, &folder, &[])
    };
    for (rest, expected) in [
        ("back int, PRIMARY KEY (k, renamed))", "it has no column retyped"),
        ("back int, retyped float, PRIMARY KEY (k, renamed))", "retyped is not of the same type int"),
        ("back int, retyped int, PRIMARY KEY ((k, renamed)))", "another primary key"),
        ("back int, retyped int, PRIMARY KEY (renamed, k))", "another role or order"),
        ("back int, retyped int, PRIMARY KEY (k, renamed)) WITH CLUSTERING ORDER BY (renamed DESC)", "role or order"),
    ] {
        let error = failure(import_into(rest));
        assert!(error.contains(expected) && error.contains("schema.cql"), "{error}");
    }
    let report = success(import_into("back int, retyped int, PRIMARY KEY (k, renamed))"));
    assert!(report.contains("7 cells of dropped columns left out"), "{report}");
    snapshot.compare_table(&node, "altered");
}

#[test]
fn a_schema_that_was_cut_short_is_finished() {
    let (snapshot, node) = (Snapshot::of("4.1-nb"), Node::ephemeral());
    let (mut client, folder) = (node.connect(), snapshot.table("redone"));
    success(import(&node, &folder, &[]));
    let describe = "DESCRIBE TABLE imported.redone WITH INTERNALS";
    let (whole, schema) = (client.rows(describe), fs::read_to_string(folder.join("schema.cql")).unwrap());
    let statements = Vec::from_iter(schema.trim().split_terminator(';'));
    for done in 1..statements.len() {
        client.run("DROP TABLE imported.redone");
        statements[..done].iter().for_each(|statement| client.run(statement));
        success(import(&node, &folder, &[]));
        assert_eq!(client.rows(describe), whole, "after {done} statements");
    }
}
