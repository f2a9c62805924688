//! What it says of a statement that is accepted.

use super::{SCHEMA, assert_explains, assert_has, fill, with_tables};
use crate::client::*;
use crate::node::{Node, ring};

#[test]
fn a_plan_says_how_rows_are_reached() {
    let node = Node::ephemeral();
    let mut client = with_tables(&node);
    fill(&mut client);
    client.run("CREATE INDEX by_s ON t (s) USING 'sai'");
    assert_explains(
        &mut client,
        &[
            (
                "SELECT * FROM t WHERE k = 1 AND c = 2 AND d IN (3, 4)",
                "path: one partition | estimate: at most 2 rows read",
            ),
            (
                "SELECT * FROM t WHERE k IN (1, 2, 1)",
                "path: 2 partitions | filter: none | estimate: about 10 rows read",
            ),
            (
                "SELECT * FROM t WHERE k IN ?",
                "path: several partitions | estimate: about 5 rows read of each partition",
            ),
            (
                "SELECT * FROM t",
                "path: full scan | order: partitions by token, then c ASC, d ASC (as stored) | estimate: about 50 rows read",
            ),
            ("SELECT * FROM t LIMIT 3", "estimate: at most 3 rows read"),
            ("SELECT * FROM t WHERE v = 1 LIMIT 3 ALLOW FILTERING", "filter: v = 1 | estimate: about 50 rows read"),
            (
                "SELECT * FROM t WHERE token(k) > 0",
                "path: token range | partitions: token(k) > 0 | estimate: about 25 rows read",
            ),
            (
                "select * from T /* why */ where k=1 and (c, d) > (1, 2) order by c desc;",
                "slices: (c, d) > (1, 2) | order: c DESC, d DESC (the reverse of the stored order)",
            ),
            ("SELECT * FROM t WHERE k = 1 AND c > 1 AND d = 2 ALLOW FILTERING", "slices: c > 1 | filter: d = 2"),
            (
                "SELECT * FROM t WHERE s CONTAINS 1 AND v = 2 ALLOW FILTERING",
                "path: index | index: by_s: s CONTAINS 1 | filter: v = 2",
            ),
            ("SELECT * FROM system.local", "replicas: none: the coordinator computes this table"),
            (
                "DELETE FROM t WHERE k = 1 AND c > 2",
                "slices: c > 2 | note: It leaves one tombstone for each range of rows.",
            ),
            ("INSERT INTO t (v, c, d, k) VALUES (1, 2, 3, 4)", "partitions: k = 4 | slices: c = 2 AND d = 3"),
            ("INSERT INTO u JSON '{\"id\": 1}'", "replicas: all of each partition, waiting for 1 at ONE: 127.0.0.1"),
            (
                "BEGIN UNLOGGED BATCH DELETE FROM u WHERE id = 1 DELETE FROM t WHERE k IN (1, 2) APPLY BATCH",
                "accepted: DELETE on test.u | accepted: DELETE on test.t | path: 2 partitions",
            ),
        ],
    );
}

#[test]
fn analyze_counts_what_is_read() {
    let node = Node::ephemeral();
    let mut client = with_tables(&node);
    fill(&mut client);
    let one = "ANALYZE SELECT * FROM t WHERE k = 1 AND v > 2 ALLOW FILTERING";
    assert_explains(&mut client, &[(one, "rows returned: 2 | rows read: 5 | tombstones read: 0 | files touched: 0")]);
    client.run("ADMIN FLUSH");
    client.run("DELETE FROM t WHERE k = 1 AND c = 4 AND d = 0");
    client.run("ADMIN FLUSH");
    assert_explains(
        &mut client,
        &[
            (one, "rows returned: 1 | rows read: 4 | tombstones read: 1 | files touched: 2"),
            ("ANALYZE SELECT * FROM t WHERE k = 2", "rows returned: 5 | files touched: 1"),
            (
                "ANALYZE SELECT count(*) FROM t",
                "rows returned: 1 | rows read: 49 | tombstones read: 1 | files touched: 2",
            ),
        ],
    );
    assert_has(&client.query_page("EXPLAIN ANALYZE SELECT * FROM t", 20, None), "rows returned: 49 | pages: 3");
}

#[cfg(target_os = "linux")]
#[test]
fn replicas_and_counts_hold_on_a_ring() {
    let nodes = ring(3, |_| Vec::new());
    let mut client = nodes[0].connect();
    client.run("CREATE KEYSPACE test WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 2}");
    client.run("USE test");
    client.run(SCHEMA[0]);
    client.level = QUORUM;
    fill(&mut client);
    client.run("DELETE FROM t WHERE c = 4 AND d = 0 AND k IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9)");
    nodes.iter().for_each(|node| node.connect().run("ADMIN FLUSH"));
    for k in 0..10 {
        let mut owners = client.rows(&format!("ADMIN getendpoints test t '{k}'"));
        owners.sort();
        let replicas = format!("replicas: 2 of each partition at QUORUM: {}", owners.join(", ").replace('\'', ""));
        let expected = format!("{replicas} | rows read: 4 | tombstones read: 1 | files touched: 1");
        assert_explains(&mut client, &[(&format!("ANALYZE SELECT * FROM t WHERE k = {k}"), &expected)]);
    }
    let all = "replicas: 2 of each partition at QUORUM: 127.0.0.1, 127.0.0.2, 127.0.0.3 | rows read: 40 | tombstones read: 10";
    assert_explains(&mut client, &[("ANALYZE SELECT * FROM t", all)]);
}
