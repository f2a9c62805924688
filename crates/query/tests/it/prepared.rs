use model::error::ErrorKind;
use model::request::{BatchEntry, BatchKind, StatementRef};

use crate::client::{Client, ONE, TWO, refusal};

const SCHEMA: &[&str] = &[
    "CREATE TYPE pt (x int)",
    "CREATE TABLE t (a int, b int, c int, d int, v int, l list<int>, m map<int, int>, z set<int>, p pt, \
     PRIMARY KEY ((a, b), c, d))",
    "CREATE TABLE u (k int PRIMARY KEY, v int, p frozen<pt>)",
];

#[test]
fn ids_marker_names_and_routing_are_cassandras() {
    let mut client = Client::new(SCHEMA);
    for (text, id, markers, routing) in [
        (
            "SELECT v FROM t WHERE b = ? AND a = :first AND (c, d) > ? PER PARTITION LIMIT ? LIMIT ?",
            0x09d988caee32635d238f04b46b790311,
            "b|first|(c,d)|[per_partition_limit]|[limit]",
            &[1, 0][..],
        ),
        (
            "SELECT v FROM dml.t WHERE a IN ? AND b = ? AND (c, d) IN ?",
            0xd428d95bd12d76db73a79636fb25cc34,
            "in(a)|b|in(c,d)",
            &[],
        ),
        (
            "SELECT v FROM t WHERE a IN (?, ?) AND b = ? AND (c, d) IN (?, ?)",
            0x79a6414fc4e7ab3ff7429d6d56caf92f,
            "a|a|b|(c,d)|(c,d)",
            &[1, 2],
        ),
        (
            "SELECT v FROM t WHERE token(a, b) > ? AND m[?] = ? AND z CONTAINS ? ALLOW FILTERING",
            0x40b6145e7f51999180ad01d51d7f7545,
            "partition key token|key(m)|value(m)|value(z)",
            &[],
        ),
        (
            "UPDATE t USING TTL ? AND TIMESTAMP ? SET l[?] = ?, m[?] = ?, m = m - ?, p.x = ? \
             WHERE a = ? AND b = 1 AND c = ? AND d IN ?",
            0x11c8d306ff6e0d36705dffbb9b968c47,
            "[ttl]|[timestamp]|idx(l)|value(l)|key(m)|value(m)|m|p.x|a|c|in(d)",
            &[],
        ),
        (
            "DELETE z[?] FROM t WHERE a = ? AND b = ? AND (c, d) = (?, ?) IF l[?] IN ? AND p.x = ? AND v IN ?",
            0xd7c38f998bdb7f50af18f128ca2536b0,
            "value(z)|a|b|c|d|idx(l)|in(value(l))|p.x|in(v)",
            &[1, 2],
        ),
        ("SELECT v FROM t WHERE a > ? AND b = ? ALLOW FILTERING", 0x413d2b6b3bfbbb978cc7aa5f63b53b12, "a|b", &[0, 1]),
        ("INSERT INTO t JSON ?", 0xdb2bd7dcaa898b851e6ae14b82fd41fe, "[json]", &[]),
        ("TRUNCATE dml.t", 0x219d2e39cf8edb28089b787e1cffc044, "", &[]),
        ("DROP TABLE dml.q", 0xc02b8bedf58433378d6d0acf7731cb5d, "", &[]),
    ] {
        let signature = client.prepare(text);
        let names: Vec<_> = signature.markers.iter().map(|marker| marker.name.as_str()).collect();
        assert_eq!(u128::from_be_bytes(signature.id), id, "{text}");
        assert_eq!((&*names.join("|"), &signature.partition_key_markers[..]), (markers, routing), "{text}");
    }
}

#[test]
fn only_a_change_that_a_client_could_notice_evicts() {
    let mut client = Client::new(SCHEMA);
    for (change, evicts, changes_columns) in [
        ("ALTER TABLE u WITH comment = 'x'", false, false),
        ("ALTER TABLE t ADD w int", false, false),
        ("ALTER TABLE u WITH default_time_to_live = 5", true, false),
        ("CREATE INDEX i ON u (v)", true, false),
        ("DROP INDEX i", true, false),
        ("CREATE MATERIALIZED VIEW w AS SELECT k FROM u WHERE k IS NOT NULL PRIMARY KEY (k)", false, false),
        ("ALTER TABLE u ADD w int", true, true),
        ("ALTER TYPE pt ADD y int", true, true),
    ] {
        let before = client.prepare("SELECT * FROM u");
        client.execute(&before.id, &[]).unwrap();
        client.run(change);
        let error = client.execute(&before.id, &[]).err().map(|error| error.kind().clone());
        assert_eq!(error, evicts.then(|| ErrorKind::Unprepared { id: before.id.to_vec() }), "{change}");

        let after = client.prepare("SELECT * FROM u");
        assert_eq!((after.id, after.result_metadata_id != before.result_metadata_id), (before.id, changes_columns));
    }
}

#[test]
fn a_statement_does_not_reach_the_successor_of_its_table() {
    let mut client = Client::new(SCHEMA);
    let insert = client.prepare("INSERT INTO u (k) VALUES (?)");
    client.run("DROP TABLE u");
    client.run(SCHEMA[2]);
    assert!(matches!(refusal(client.execute(&insert.id, &[ONE])).kind(), ErrorKind::Unprepared { .. }));
}

#[test]
fn a_flood_of_statements_evicts_some() {
    let mut client = Client::new(SCHEMA);
    let padding = " ".repeat(1 << 20);
    let ids: Vec<_> = (0..40).map(|k| client.prepare(&format!("SELECT v FROM u WHERE k = {k}{padding}")).id).collect();
    let known = ids.iter().filter(|id| client.execute(*id, &[]).is_ok()).count();
    assert!((1..=10).contains(&known), "{known}");
}

#[test]
fn a_batch_message_mixes_texts_and_ids_and_is_all_or_nothing() {
    let mut client = Client::new(SCHEMA);
    let (insert, select) = (client.prepare("INSERT INTO u (k, v) VALUES (?, ?)"), client.prepare("SELECT * FROM u"));
    let text = BatchEntry { statement: StatementRef::Text("UPDATE u SET v = 7 WHERE k = ?"), values: 0..1 };
    let mut run = |id: &[u8], values| {
        let entries = [text.clone(), BatchEntry { statement: StatementRef::Prepared(id), values }];
        let result = client.batch(BatchKind::Logged, &entries, &[ONE, TWO, ONE]);
        (result.err(), client.run("SELECT k, v FROM u").integers())
    };

    let (error, rows) = run(&[9; 16], 1..3);
    assert_eq!((error.unwrap().kind(), rows), (&ErrorKind::Unprepared { id: vec![9; 16] }, vec![]));
    assert_eq!(run(&insert.id, 1..2).0.unwrap().message(), "There were 2 markers(?) in CQL but 1 bound variables");
    assert!(run(&select.id, 1..1).0.unwrap().message().starts_with("Invalid statement in batch"));
    assert_eq!(run(&insert.id, 1..3), (None, vec![1, 7, 2, 1]));
}
