//! EXPLAIN as a statement: it changes nothing, needs rights, and takes values.

use super::{assert_has, fill, lines, with_tables};
use crate::client::*;
use crate::login::{create_user, guarded};
use crate::node::Node;
use crate::render::markers;

#[test]
fn it_never_writes() {
    let node = Node::ephemeral();
    let mut client = with_tables(&node);
    client.run("INSERT INTO u (id, w) VALUES (1, 'a')");
    let state = |client: &mut Client| [client.rows("SELECT * FROM u"), client.rows("DESCRIBE KEYSPACE test")];
    let before = state(&mut client);
    for write in [
        "INSERT INTO u (id) VALUES (2) IF NOT EXISTS",
        "UPDATE u SET w = 'b' WHERE id = 1",
        "DELETE FROM u WHERE w = 'a'",
        "BEGIN BATCH DELETE FROM u WHERE id = 1 APPLY BATCH",
    ] {
        assert!(!lines(&client.query(&format!("EXPLAIN {write}"))).is_empty());
        assert_eq!(client.query(&format!("EXPLAIN ANALYZE {write}")).error_code(), Some(SYNTAX_ERROR));
    }
    for other in ["DROP TABLE u", "TRUNCATE u", "EXPLAIN SELECT * FROM u", ""] {
        assert_eq!(client.query(&format!("EXPLAIN {other}")).error_code(), Some(SYNTAX_ERROR));
    }
    assert_eq!(state(&mut client), before);
}

#[test]
fn it_needs_the_rights_of_its_statement_and_shows_no_masked_value() {
    let node = guarded();
    let (mut root, mut app) = (with_tables(&node), create_user(&node, "app"));
    root.run("ALTER TABLE u ALTER w MASKED WITH DEFAULT");
    root.run("INSERT INTO u (id, w) VALUES (1, 'secret')");
    app.run("USE test");
    let (read, refused) = ("EXPLAIN ANALYZE SELECT * FROM u", "EXPLAIN SELECT * FROM u WHERE city = 'a' OR city = 'b'");
    let (write, guess) = (
        "EXPLAIN DELETE FROM u WHERE city = 'a'",
        "EXPLAIN ANALYZE SELECT id FROM u WHERE w = 'secret' ALLOW FILTERING",
    );
    let prepared = app.prepare(read);
    let denied =
        |app: &mut Client| [read, refused, write, guess].map(|it| app.query(it).error_code() == Some(UNAUTHORIZED));
    assert_eq!((denied(&mut app), app.execute(&prepared, &[]).error_code()), ([true; 4], Some(UNAUTHORIZED)));
    root.run("GRANT SELECT ON u TO app");
    assert_eq!(denied(&mut app), [false, false, true, true]);
    assert_has(&app.execute(&prepared, &[]), "rows returned: 1");

    // An error quotes the value that a function fails on.
    let failing = "EXPLAIN ANALYZE SELECT blob_as_int(text_as_blob(w)) FROM u";
    let secret = hex::encode("secret");
    assert!(root.query(failing).error().unwrap().1.contains(&secret));
    assert!(!app.query(failing).error().is_some_and(|(_, text)| text.contains(&secret)));
    assert!(lines(&app.query(refused)).iter().any(|line| line.contains("w text MASKED WITH system.mask_default()")));
    root.run("GRANT MODIFY, SELECT_MASKED ON u TO app");
    assert_eq!(denied(&mut app), [false; 4]);
}

#[test]
fn it_takes_the_values_of_its_statement() {
    let node = Node::ephemeral();
    let mut client = with_tables(&node);
    fill(&mut client);
    for (statement, expected) in [
        ("SELECT * FROM t WHERE k = :key AND c IN ? LIMIT ?", "key int | in(c) list<int> | [limit] int"),
        ("SELECT * FROM t WHERE w = ? ORDER BY v LIMIT ?", "w text | [limit] int"),
        (
            "SELECT * FROM t WHERE (k = ? OR w != ?) AND c BETWEEN ? AND 2 OFFSET ?",
            "k int | w text | c int | [limit] int",
        ),
        ("SELECT * FROM t WHERE c NOT BETWEEN ? AND ?", "c int | c int"),
        ("SELECT * FROM t JOIN u x ON x.id = v WHERE x.city = ? AND k = ?", "city text | k int"),
        ("SELECT * FROM t WHERE k IN (SELECT id FROM u WHERE city = ?)", "city text"),
        (
            "UPDATE t USING TTL ? SET s = {:one} WHERE k = ? OR c = ? IF w = ?",
            "[ttl] int | one int | k int | c int | w text",
        ),
    ] {
        let prepared = client.request(PREPARE, &bytes(format!("EXPLAIN {statement}")));
        let (_, mut body) = prepared.result();
        body.short_bytes();
        assert_eq!(markers(body), format!("markers: {expected}; partition key at []"));
    }
    for version in [3, 4, 5] {
        let mut client = Client::connect_with(node.address, version, None);
        let id = client.prepare("EXPLAIN ANALYZE SELECT * FROM test.t WHERE k = ? AND c >= ?");
        assert_has(&client.execute(&id, &[&[0; 4], &3_i32.to_be_bytes()]), "slices: c >= ? | rows returned: 2");
        assert_eq!(client.execute(&id, &[]).error_code(), Some(INVALID));
    }
    // One that was prepared follows the schema.
    let id = client.prepare("EXPLAIN SELECT * FROM t WHERE w = ?");
    assert_has(&client.execute(&id, &[b"a"]), "column: w");
    client.run("CREATE INDEX by_w ON t (w)");
    assert_has(&client.execute(&id, &[b"a"]), "index: by_w: w = ?");
}
