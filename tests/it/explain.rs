//! EXPLAIN. `tests/python/test_explain.py` applies its remedies to the recorded and the generated statements.

use std::process::Command;
use std::{fs, io};

use crate::client::*;
use crate::login::{create_user, guarded};
use crate::node::{HELENUS, Node, ring};
use crate::render::markers;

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

/// Runs each `$ helenus shell` of a page, which must print the lines below it. Only the time may differ.
#[test]
fn the_examples_in_the_docs_are_real_output() {
    for page in ["README.md", "docs/explain.md"] {
        let (node, text) =
            (Node::ephemeral(), fs::read_to_string(format!("{}/{page}", env!("CARGO_MANIFEST_DIR"))).unwrap());
        let blocks = text.split("```console\n").skip(1).map(|block| block.split("```").next().unwrap());
        let examples = Vec::from_iter(blocks.flat_map(|block| block.split("$ helenus shell -e \"").skip(1)));
        assert!(!examples.is_empty());
        for (statements, expected) in examples.into_iter().map(|example| example.split_once("\"\n").unwrap()) {
            let (reader, writer) = io::pipe().unwrap();
            let (ip, port) = (node.address.ip().to_string(), node.address.port().to_string());
            let mut shell = Command::new(HELENUS)
                .args(["shell", &ip, &port, "-e", statements])
                .env("HOME", node.temporary.path())
                .stdout(writer.try_clone().unwrap())
                .stderr(writer)
                .spawn()
                .unwrap();
            let printed = io::read_to_string(reader).unwrap();
            shell.wait().unwrap();
            let steady = |text: &str| {
                let lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
                Vec::from_iter(lines.map(|line| line.split_inclusive(" time |").next().unwrap().to_owned())).join("\n")
            };
            assert!(steady(&printed) == steady(expected), "{page} should have:\n{printed}");
        }
    }
}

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
fn the_shell_goes_by_its_page_size() {
    let node = Node::ephemeral();
    with_tables(&node);
    let printed = |statements: &str| {
        let (ip, port) = (node.address.ip().to_string(), node.address.port().to_string());
        let mut shell = Command::new(HELENUS);
        shell.args(["shell", &ip, &port, "-e", statements]).env("HOME", node.temporary.path());
        String::from_utf8(shell.output().unwrap().stderr).unwrap()
    };
    assert!(printed("SELECT * FROM test.t WHERE k IN (1, 2) ORDER BY c").contains("so paging must be off"));
    let query = "SELECT * FROM test.t WHERE k IN (1, 2) AND v = 1 ORDER BY c";
    let remedy = format!("{query} ALLOW FILTERING;");
    let [paged, unpaged] = ["", "PAGING OFF; "].map(|first| printed(&format!("{first}{query}")));
    assert!(paged.contains("Cost:") && !paged.contains(&remedy), "{paged}");
    assert!(unpaged.contains(&remedy), "{unpaged}");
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
