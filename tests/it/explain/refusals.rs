//! The rule that a statement breaks, and its remedies.

use super::{SCHEMA, assert_explains, lines, with_tables};
use crate::client::*;
use crate::login::create_user;
use crate::node::{Node, ring};
use crate::render::markers;

#[test]
fn a_refusal_has_its_rule_and_remedies() {
    let node = Node::ephemeral();
    let mut client = with_tables(&node);
    assert_explains(
        &mut client,
        &[
            (
                "SELECT v FROM t WHERE k = 1 AND d = 2",
                "column: d | query: SELECT v FROM t WHERE k = 1 AND d = 2 AND c = :c;",
            ),
            (
                "SELECT v FROM t WHERE (k = 1 OR k IN (2, ?)) AND c = 1",
                "query: SELECT v FROM t WHERE k IN (1, 2, ?) AND c = 1;",
            ),
            (
                "SELECT v FROM t WHERE k = 1 AND c = 1 OR k = 2",
                "query: SELECT v FROM t WHERE k = 1 AND c = 1; | query: SELECT v FROM t WHERE k = 2; | differs: A row that meets several sides of an OR is found once for each.",
            ),
            (
                "SELECT v FROM t WHERE k = 1 AND c != 2",
                "column: c | query: SELECT v FROM t WHERE k = 1 AND c < 2; | query: SELECT v FROM t WHERE k = 1 AND c > 2;",
            ),
            (
                "SELECT count(*) FROM t WHERE k = 1 AND c <> 2",
                "differs: Each query is ordered, limited and aggregated on its own.",
            ),
            (
                "SELECT v FROM t WHERE c BETWEEN 1 AND 2 AND k = 1",
                "query: SELECT v FROM t WHERE c >= 1 AND c <= 2 AND k = 1;",
            ),
            (
                "SELECT v FROM t WHERE k = 1 AND v IS NULL",
                "column: v | remedy: client: Do the rest in the application | query: SELECT * FROM t WHERE k = 1;",
            ),
            (
                "SELECT v FROM t WHERE k = 1 LIMIT 10 OFFSET 20",
                "remedy: client: Page through the rows | query: SELECT v FROM t WHERE k = 1 LIMIT 30;",
            ),
            (
                "SELECT v FROM t WHERE k IN (SELECT id FROM u)",
                "query: SELECT id FROM u; | query: SELECT v FROM t WHERE k IN :k;",
            ),
            (
                "SELECT t.w, x.w FROM t JOIN u x ON x.id = t.v WHERE k = 1",
                "setup: CREATE TABLE t_u_by_k (k int, c int, d int, city text, s set<int>, u_w text, v int, w text, PRIMARY KEY (k, c, d)); | query: SELECT w, u_w FROM t_u_by_k WHERE k = 1; | query: SELECT * FROM t WHERE k = 1; | query: SELECT * FROM u WHERE id = :v;",
            ),
            (
                "SELECT * FROM t WHERE k = 1 ORDER BY v",
                "remedy: view: Create a view sorted by v | differs: It lacks the rows that have no v.",
            ),
            ("SELECT DISTINCT city FROM u", "column: city | query: SELECT DISTINCT city FROM u_by_city;"),
            ("UPDATE u SET w = ? WHERE id = 1 AND city = ?", "query: UPDATE u SET w = ? WHERE id = 1 IF city = ?;"),
            (
                "BEGIN BATCH DELETE FROM u WHERE id = 1; INSERT INTO t (k, c) VALUES (1, 2) APPLY BATCH",
                "column: d | query: BEGIN BATCH DELETE FROM u WHERE id = 1; INSERT INTO t (k, c, d) VALUES (1, 2, :d); APPLY BATCH;",
            ),
            ("SELECT * FROM t LIMIT 0", "refused: LIMIT must be strictly positive"),
        ],
    );
    client.run("CREATE MATERIALIZED VIEW mine AS SELECT * FROM u WHERE city IS NOT NULL AND id IS NOT NULL PRIMARY KEY (city, id)");
    assert_explains(&mut client, &[("SELECT w FROM u WHERE city = ?", "remedy: view: Ask the view mine")]);
}

#[test]
fn a_write_is_not_applied_twice_unless_its_remedy_says_so() {
    let node = Node::ephemeral();
    let mut client = with_tables(&node);
    let conditional = "remedy: rewrite: Test the values with IF | query: UPDATE u SET w = 'b' WHERE id = 1 IF w != 'a'; \
        | differs: IF w != 'a' also holds for a null, and so for a row that does not exist. \
        | remedy: client: Run one statement for each side of the value, and read the keys, then write to each \
        | differs: A row may be written once for each side of the value. A row may change between the read and its write.";
    assert_explains(
        &mut client,
        &[
            ("UPDATE u SET w = 'b' WHERE id = 1 AND w != 'a'", conditional),
            ("UPDATE u SET w = 'b' WHERE id = 1 AND w <> 'a'", conditional),
            ("DELETE FROM u WHERE id = 1 AND w != null", "query: DELETE FROM u WHERE id = 1 IF w != null;"),
            (
                "UPDATE u SET w = 'b' WHERE id = 1 AND (w = 'a' OR city = 'a')",
                "differs: A row may be written once for each side of the OR.",
            ),
        ],
    );
}

#[test]
fn a_refusal_says_only_what_is_true_of_the_statement_as_written() {
    let node = Node::ephemeral();
    let mut client = with_tables(&node);
    let null_test = "rule: no-null-test: WHERE cannot test for null, which is not stored. | column: v \
        | query: SELECT * FROM t WHERE k = 1;";
    let not_equal = "rule: no-not-equal: WHERE has no != or NOT, since no key or index finds all rows but some.";
    let no_or =
        "rule: no-or: CQL has no OR. IN lists the values of one column, and anything else takes several queries.";
    for (relations, expected) in [
        ("v != null", null_test),
        ("v <> NULL", null_test),
        ("c NOT BETWEEN 1 AND 2", "differs: It gives whole rows, and the application applies c NOT BETWEEN 1 AND 2."),
        ("c != 1 AND c != 2", &format!("{not_equal} | query: SELECT * FROM t WHERE k = 1;")),
        ("c = 1 AND c != 2", not_equal),
        ("s != {1}", not_equal),
        ("c != 1 AND zz = 2", &format!("{not_equal} It has a second fault: Undefined column name zz in table test.t")),
        ("zz != 2", &format!("{not_equal} It has a second fault: Undefined column name zz in table test.t")),
        ("c = 1 OR", &format!("{no_or} The rest of the statement does not parse either.")),
        ("NOT c = 1 OR c = 2", "column: c"),
    ] {
        assert_explains(&mut client, &[(&format!("SELECT * FROM t WHERE k = 1 AND {relations}"), expected)]);
    }
    client.run(r#"CREATE TABLE b ("true" int PRIMARY KEY, "false" int)"#);
    let quoted = r#"column: "false" | setup: CREATE INDEX ON b ("false") USING \'sai\'; | remedy: view: Create a view keyed by "false" | remedy: table: Create a table keyed by "false""#;
    assert_explains(
        &mut client,
        &[
            (r#"SELECT * FROM b WHERE "false" = 1"#, quoted),
            ("SELECT * FROM t WHERE k = ? LIMIT 0", "refused: LIMIT must be strictly positive"),
            ("INSERT INTO t JSON ? USING TTL -1", "refused: A TTL must be greater or equal to 0, but was -1"),
        ],
    );
}

#[test]
fn a_large_statement_gets_a_bounded_search() {
    let node = Node::ephemeral();
    let mut client = with_tables(&node);
    let columns = String::from_iter((0..40).map(|at| format!(", c{at} int")));
    client.run(&format!("CREATE TABLE wide (k int PRIMARY KEY{columns})"));
    let relations = Vec::from_iter((0..32).map(|at| format!("c{at} {} 1", if at < 4 { "!=" } else { "=" })));
    let wide = lines(&client.query(&format!("EXPLAIN SELECT * FROM wide WHERE {}", relations.join(" AND "))));
    assert!(wide[1].ends_with("too large to try every remedy."), "{wide:#?}");
    assert!(wide.iter().any(|line| line.starts_with("remedy: filtering")), "{wide:#?}");

    let deep = format!("SELECT * FROM t WHERE k = 1 AND {}c = 1 OR c = 2{}", "(".repeat(2000), ")".repeat(2000));
    assert_explains(&mut client, &[(&deep, "query: SELECT * FROM t WHERE k = 1 AND c IN (1, 2);")]);

    for (count, expected) in [(32, "v int"), (1000, "[unknown] blob")] {
        let text =
            format!("EXPLAIN SELECT * FROM t {}WHERE {}", "x ".repeat(count), vec!["q.v = ?"; count].join(" AND "));
        let prepared = client.request(PREPARE, &bytes(text));
        let (_, mut body) = prepared.result();
        body.short_bytes();
        assert_eq!(markers(body), format!("markers: {}; partition key at []", vec![expected; count].join(" | ")));
    }
}

#[test]
fn no_remedy_is_offered_that_a_guardrail_forbids() {
    let config = format!("--config={}/tests/cases/guardrails.yaml", env!("CARGO_MANIFEST_DIR"));
    let node = ring(1, |_| vec![config.clone(), "--auth".into()]).remove(0);
    let mut client = node.connect().in_new_keyspace();
    client.run(SCHEMA[1]);
    let mut app = create_user(&node, "app");
    client.run("GRANT SELECT ON u TO app");
    let lines = lines(&app.query("EXPLAIN SELECT w FROM test.u WHERE city = 'Oslo'")).join("\n");
    assert!(lines.contains("remedy: table") && !lines.contains("remedy: filtering"), "{lines}");
}

#[test]
fn text_that_is_cut_short_or_garbled_is_still_answered() {
    let node = Node::ephemeral();
    let mut client = with_tables(&node);
    let deep = format!("SELECT * FROM t WHERE {}k = ? OR k = 2{}", "(".repeat(500), ")".repeat(500));
    let wide = format!("SELECT * FROM t WHERE {}k = 1", "(v != 1 OR c = ?) AND ".repeat(30));
    let mut texts = vec![deep, wide];
    for statement in [
        "SELECT x . w FROM t LEFT JOIN test . u AS x ON x . id = v WHERE ( k = ? OR NOT c IN ( SELECT id FROM u ) ) LIMIT 1 OFFSET :é",
        "SELECT * FROM u WHERE id BETWEEN 1 AND ? AND w <> { 'é' : :x } GROUP BY w ORDER BY w PER PARTITION LIMIT 1",
        "BEGIN BATCH INSERT INTO t ( k , c ) VALUES ( 1 , ? ) ; UPDATE u SET w = ? WHERE city = ? OR id = 1 IF w = ? APPLY BATCH",
    ] {
        let words = Vec::from_iter(statement.split(' '));
        for at in 1..words.len() {
            texts.extend([words[..at].join(" "), [&words[..at], &words[at + 1..]].concat().join(" ")]);
        }
    }
    for text in texts {
        let reply = client.query(&format!("EXPLAIN {text}"));
        assert_eq!(reply.error(), None, "{text}");
    }
}
