//! A catalog with no node holds what a node would.

use cql::describe::{Description, describe};
use cql::syntax::ast::DescribeTarget;
use helenus_query::Offline;

use crate::client::Client;

const SCHEMA: [&str; 5] = [
    "CREATE TYPE point (x int, y int)",
    "CREATE TABLE t (k int, c int, p point, v text, PRIMARY KEY (k, c)) WITH CLUSTERING ORDER BY (c DESC)",
    "CREATE INDEX ON t (v)",
    "ALTER TYPE point ADD z int",
    "CREATE MATERIALIZED VIEW by_c AS SELECT * FROM t WHERE k IS NOT NULL AND c IS NOT NULL PRIMARY KEY (c, k)",
];

#[test]
fn it_describes_its_schema_as_a_node_does() {
    let mut offline = Offline::default();
    let keyspace = "CREATE KEYSPACE dml WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}";
    [keyspace, "USE dml"].iter().chain(&SCHEMA).for_each(|statement| offline.apply(statement).unwrap());
    let catalog = offline.catalog();
    let Ok(Description::Statements(items)) = describe(&DescribeTarget::Schema { full: false }, &catalog, None) else {
        panic!("a schema is described by statements");
    };
    let ours = Vec::from_iter(items.iter().map(|item| Some(item.create_statement(false).into_bytes())));
    let nodes = Client::new(&SCHEMA).run("DESCRIBE SCHEMA").cells;
    assert_eq!(ours, Vec::from_iter(nodes.into_iter().skip(3).step_by(4)));
}

#[test]
fn it_has_the_system_tables_and_any_data_center_unless_told_which() {
    let mut offline = Offline::default();
    offline.apply("SELECT release_version FROM system.local WHERE key = ?").unwrap();
    assert!(offline.apply("SELECT nothing FROM system.local").unwrap_err().message().starts_with("Undefined column"));
    offline.apply("CREATE KEYSPACE a WITH replication = {'class': 'NetworkTopologyStrategy', 'east': 3}").unwrap();
    offline.data_centers.insert("west".into());
    let moved = offline.apply("ALTER KEYSPACE a WITH replication = {'class': 'NetworkTopologyStrategy', 'east': 2}");
    assert!(moved.unwrap_err().message().starts_with("Unrecognized strategy option {east}"));
}
