//! What a client sees when the node loses power between two of its requests, or during one.

use model::request::Parameters;

use crate::client::Client;

#[test]
fn every_kind_of_query_resumes_on_a_restarted_node() {
    let mut client = Client::new(&[
        "CREATE TABLE t (k int, c int, d int, s int STATIC, v int, z set<int>, PRIMARY KEY (k, c, d)) \
         WITH CLUSTERING ORDER BY (c DESC, d ASC)",
        "UPDATE t SET v = 1, z = {1} WHERE k IN (1, 2, 3) AND c IN (1, 2) AND d IN (1, 2)",
        "ADMIN FLUSH",
        "UPDATE t SET v = 2, z = z + {2} WHERE k IN (2, 3) AND c IN (2, 3) AND d = 2",
        "UPDATE t SET s = 7 WHERE k IN (3, 4)",
        "DELETE FROM t WHERE k = 1 AND c = 2 AND d > 1",
    ]);
    for text in [
        "SELECT * FROM t",
        "SELECT JSON k, c + d, z FROM t WHERE k IN (3, 1, 4) LIMIT 8",
        "SELECT DISTINCT k, s FROM t",
        "SELECT k, c, sum(v) FROM t GROUP BY k, c",
        "SELECT k, c, count(*) FROM t GROUP BY k, c PER PARTITION LIMIT 2 LIMIT 5",
        "SELECT * FROM t PER PARTITION LIMIT 3",
        "SELECT * FROM t WHERE k = 2 ORDER BY c ASC, d DESC",
        "SELECT * FROM t WHERE d = 2 AND z CONTAINS 2 ALLOW FILTERING",
        "SELECT * FROM t WHERE token(k) > token(1)",
        "DESCRIBE KEYSPACE system",
    ] {
        let whole = client.run(text);
        assert!(whole.rows > 3, "{text}");
        for size in 1..=3 {
            let (mut cells, mut state) = (Vec::new(), None::<Vec<u8>>);
            for page in 0.. {
                let paging_state = state.as_deref();
                let parameters = Parameters { page_size: Some(size), paging_state, ..Parameters::default() };
                let answer = client.query(text, &parameters).unwrap();
                cells.extend(answer.cells);
                state = answer.paging_state;
                if state.is_none() {
                    break;
                }
                client = client.restart(page);
            }
            assert_eq!(cells, whole.cells, "{text}, in pages of {size}");
        }
    }
}

#[test]
fn a_crash_keeps_all_of_a_batch_or_none() {
    let padding = "ab".repeat(700);
    let set = |table, k| format!("UPDATE {table} SET v = 1, padding = 0x{padding} WHERE k = {k};");
    let add = |table, k| format!("UPDATE {table} SET v = v + 1 WHERE k = {k};");
    let plain = [set("a", 1), set("a", 2), set("b", 3)].concat();
    for (kind, columns, writes) in [
        ("", "v int, padding blob", plain.clone()),
        ("UNLOGGED", "v int, padding blob", plain),
        ("COUNTER", "v counter", [add("a", 1), add("a", 2), add("b", 3)].concat()),
    ] {
        let tables = ["a", "b"].map(|name| format!("CREATE TABLE {name} (k int PRIMARY KEY, {columns})"));
        let mut outcomes = [0, 0];
        for seed in 0..60 {
            let mut client = Client::new(&[&tables[0], &tables[1]]);
            client.run("DELETE FROM a WHERE k = 0");
            client.disk.fail_from(Some(client.disk.operations() + seed % 4));
            let acknowledged = client.bind(&format!("BEGIN {kind} BATCH {writes} APPLY BATCH"), &[]).is_ok();
            client = client.restart(seed);
            let found = [client.run("SELECT v FROM a").integers(), client.run("SELECT v FROM b").integers()].concat();
            assert!(found == [1, 1, 1] || (found.is_empty() && !acknowledged), "{kind} batch, seed {seed}: {found:?}");
            outcomes[usize::from(found.is_empty())] += 1;
        }
        assert!(!outcomes.contains(&0), "the crashes fell both before and after the {kind} batch: {outcomes:?}");
    }
}

#[test]
fn a_full_disk_fails_a_schema_change_until_there_is_room() {
    let mut client = Client::new(&["CREATE TABLE t (k int PRIMARY KEY)", "INSERT INTO t (k) VALUES (1)"]);
    client.disk.limit_growth(Some(0));
    for statement in ["CREATE TABLE u (k int PRIMARY KEY)", "DROP TABLE t"] {
        let error = client.bind(statement, &[]).unwrap_err();
        assert!(error.message().contains("no storage space"), "{error}");
    }
    client = client.restart(0);
    assert_eq!(client.run("SELECT k FROM t").integers(), [1]);
    client.disk.limit_growth(None);
    client.run("CREATE TABLE u (k int PRIMARY KEY)");
    assert_eq!(client.restart(0).run("SELECT k FROM u").rows, 0);
}
