//! DESCRIBE, where it differs from Cassandra's. `tests/cases` has the rest.

use crate::node::Node;

#[test]
fn names_that_look_like_booleans_are_described_in_statements_that_run() {
    let node = Node::ephemeral();
    let mut client = node.connect().in_new_keyspace();
    for statement in [
        r#"CREATE TYPE "true" ("false" int)"#,
        r#"CREATE TABLE "false" (k int, "true" int, "false" int, v "true", PRIMARY KEY (k, "true"))"#,
        r#"CREATE INDEX i ON "false" ("false")"#,
        r#"CREATE MATERIALIZED VIEW m AS SELECT k, "true" FROM "false"
            WHERE k IS NOT NULL AND "true" > 0 PRIMARY KEY ("true", k)"#,
    ] {
        client.run(statement);
    }
    let described = client.rows("DESCRIBE KEYSPACE test");
    assert_eq!(described.len(), 5);
    client.run("DROP KEYSPACE test");
    for row in &described {
        let spelled = row.rsplit_once(" | ").unwrap().1;
        client.run(&spelled[1..spelled.len() - 1].replace("\\n", "\n").replace("\\'", "'"));
    }
    assert_eq!(client.rows("DESCRIBE KEYSPACE test"), described);
}
