//! The guardrails that a file sets.

use super::{Setup, error};
use crate::client::Client;

const ALL: u8 = 5;
const LOCAL_ONE: u8 = 10;

/// tests/cases/guardrails.cql compares most refusals with Cassandra's. These are the rest, and the warnings.
#[test]
fn guardrails_warn_and_refuse() {
    let setup = Setup::new(
        "alter_table_enabled: false\ndrop_keyspace_enabled: false\nsimplestrategy_enabled: false\nvector_type_enabled: false\n\
         secondary_indexes_enabled: false\nenable_materialized_views: false\nmaximum_timestamp_fail_threshold: 1h\n\
         minimum_timestamp_warn_threshold: 1d\ncollection_size_fail_threshold: 10B\ntables_warn_threshold: 1\n\
         write_consistency_levels_disallowed: [ALL]\nread_consistency_levels_warned: [local_one]\n\
         batch_size_fail_threshold_in_kb: 1\ntombstone_warn_threshold: 0\nauthenticator: PasswordAuthenticator",
    );
    let node = setup.start();
    node.connect().run("CREATE ROLE app WITH LOGIN = true AND PASSWORD = 'app'");
    let client = &mut Client::connect_as(node.address, "app");
    client.run("CREATE KEYSPACE ks WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 1}");
    client.run("USE ks");
    client.run("CREATE TABLE t (k int PRIMARY KEY, v text, s set<int>)");
    let insert = |k| format!("INSERT INTO t (k, v) VALUES ({k}, '{}');", "v".repeat(600));
    for (statement, complaint) in [
        ("ALTER TABLE t ADD w int", "Guardrail alter_table violated: ALTER TABLE changing columns is not allowed"),
        ("DROP KEYSPACE ks", "DROP KEYSPACE functionality is not allowed"),
        (
            "ALTER KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
            "SimpleStrategy is",
        ),
        ("CREATE TYPE u (v vector<float, 2>)", "Guardrail vector_type_enabled violated"),
        ("CREATE INDEX ON t (v)", "Creating secondary indexes is not allowed"),
        ("CREATE MATERIALIZED VIEW m AS SELECT * FROM t WHERE k IS NOT NULL PRIMARY KEY (k)", "views are disabled"),
        ("INSERT INTO t (k) VALUES (1) USING TIMESTAMP 9000000000000000", "after the maximum allowable failure"),
        ("INSERT INTO t (k, s) VALUES (1, {1, 2, 3})", "Detected collection s of size 12"),
        (&format!("BEGIN BATCH {} {} APPLY BATCH", insert(1), insert(2)), "Batch too large"),
    ] {
        let text = error(client, statement);
        assert!(text.contains(complaint), "{statement}: {text}");
    }
    client.level = LOCAL_ONE;
    for (statement, warning) in [
        (
            "CREATE TABLE u (k int, c int, PRIMARY KEY (k, c))",
            "current number of tables 2 exceeds warning threshold of 1.",
        ),
        ("DELETE FROM u USING TIMESTAMP 5 WHERE k = 1 AND c = 1", "has a timestamp 5 before the minimum allowable"),
        ("SELECT k FROM u", "Provided values [LOCAL_ONE] are not recommended for read consistency levels"),
        ("SELECT c FROM u WHERE k = 1", "see tombstone_warn_threshold"),
    ] {
        let reply = client.query(statement);
        let count = reply.warnings.iter().filter(|text| text.contains(warning)).count();
        assert!(reply.error().is_none() && count == 1, "{statement}: {reply:?}");
    }
    client.level = ALL;
    assert!(error(client, "DELETE FROM t WHERE k = 1").contains("[ALL] are not allowed for write consistency levels"));
    node.connect().run("ALTER ROLE app WITH SUPERUSER = true");
    client.run("DELETE FROM t WHERE k = 1");
}
