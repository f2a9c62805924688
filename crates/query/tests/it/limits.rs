use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use env::Clock;
use model::error::ErrorKind;
use model::request::{BatchEntry, BatchKind, StatementRef};
use model::types::Bound::Bytes;

use crate::client::{Client, int_list, refusal};

const SCHEMA: &[&str] = &["CREATE TABLE u (k int, c int, v blob, PRIMARY KEY (k, c))"];

/// Each look at it takes a second.
#[derive(Default)]
struct SlowClock(AtomicU64);

impl Clock for SlowClock {
    fn micros(&self) -> i64 {
        1 << 50
    }

    fn uptime(&self) -> Duration {
        Duration::from_secs(self.0.fetch_add(1, Ordering::Relaxed))
    }
}

#[test]
fn a_long_list_of_keys_is_read_in_order_and_once_each() {
    let mut client = Client::new(SCHEMA);
    client.bind("UPDATE u SET v = 0x WHERE k IN ? AND c = 0", &[Bytes(&int_list((0..70).map(|k| k * 1_000)))]).unwrap();
    let keys = int_list((0..70_000).rev().chain(0..5));
    let pages = client.pages("SELECT k FROM u WHERE k IN ?", &[Bytes(&keys)], 50);
    assert!(pages.iter().flat_map(|page| page.integers()).eq((0..70).map(|k| k * 1_000)));
}

#[test]
fn a_billion_keys_are_never_listed() {
    let columns = "a, b, c, d, e, f, g, h, i";
    let declared = format!("{} int, k int, v int", columns.replace(',', " int,"));
    let tables = [
        format!("CREATE TABLE keys ({declared}, PRIMARY KEY (({columns})))"),
        format!("CREATE TABLE rows ({declared}, PRIMARY KEY (k, {columns}))"),
    ];
    let mut client = Client::in_env(&[&tables[0], &tables[1]], |env| env.clock = Arc::new(SlowClock::default()));
    let product = format!("{columns},").replace(',', " IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9) AND");
    let product = product.trim_end_matches("AND");

    let timeout = refusal(client.bind(&format!("SELECT v FROM keys WHERE {product}"), &[]));
    assert!(matches!(timeout.kind(), ErrorKind::ReadTimeout { .. }));

    client.run(&format!("INSERT INTO rows (k, {columns}, v) VALUES (1, 9, 8, 7, 6, 5, 4, 3, 2, 1, 42)"));
    client.run(&format!("INSERT INTO rows (k, {columns}, v) VALUES (1, 9, 8, 7, 6, 5, 4, 3, 2, 10, 43)"));
    assert_eq!(client.run(&format!("SELECT v FROM rows WHERE k = 1 AND {product}")).integers(), [42]);
}

#[test]
fn a_product_too_large_to_write_writes_nothing() {
    let mut client = Client::new(SCHEMA);
    let (list, value) = (int_list(0..10_000), [0; 10_000]);
    let values = [Bytes(&value), Bytes(&list), Bytes(&list)];
    let error = refusal(client.bind("UPDATE u SET v = ? WHERE k IN ? AND c IN ?", &values));
    assert!(error.message().starts_with("Rejected an oversized mutation"));
    assert_eq!(client.run("SELECT * FROM u").rows, 0);
}

#[test]
fn a_page_of_large_rows_ends_early() {
    let mut client = Client::new(SCHEMA);
    client.bind("UPDATE u SET v = ? WHERE k = 1 AND c IN (1, 2, 3, 4, 5)", &[Bytes(&vec![7; 3 << 20])]).unwrap();
    assert!(client.pages("SELECT v FROM u", &[], 100).iter().map(|page| page.rows).eq([2, 2, 1]));
}

#[test]
fn an_unpaged_answer_too_large_for_memory_is_an_error() {
    let mut client = Client::new(SCHEMA);
    client.bind("UPDATE u SET v = ? WHERE k = 1 AND c IN (1, 2, 3, 4, 5)", &[Bytes(&vec![7; 2 << 20])]).unwrap();
    assert_eq!(client.run("SELECT v FROM u").rows, 5);
    assert!(
        refusal(client.bind("SELECT v, v, v, v, v FROM u", &[])).message().starts_with("The result is larger than")
    );
}

#[test]
fn passing_many_tombstones_warns() {
    let mut client = Client::new(SCHEMA);
    client.bind("DELETE FROM u WHERE k = 7 AND c IN ?", &[Bytes(&int_list(0..1_500))]).unwrap();
    assert!(client.run("SELECT c FROM u WHERE k = 7 AND c < 1000").warnings.is_empty());
    assert!(
        client.run("SELECT c FROM u WHERE k = 7").warnings[0].starts_with("Read 0 live rows and 1500 tombstone cells")
    );
}

#[test]
fn batches_across_partitions_warn_and_fail_as_cassandras_do() {
    let mut client = Client::new(SCHEMA);
    let insert = client.prepare("INSERT INTO u (k, c, v) VALUES (?, 1, ?)");
    let mut run = |kind, keys: &[i32], size| {
        let (keys, value): (Vec<_>, _) = (keys.iter().map(|key| key.to_be_bytes()).collect(), vec![0; size]);
        let values: Vec<_> = keys.iter().flat_map(|key| [Bytes(key), Bytes(&value)]).collect();
        let entry = |at| BatchEntry { statement: StatementRef::Prepared(&insert.id), values: 2 * at..2 * at + 2 };
        match client.batch(kind, &(0..keys.len()).map(entry).collect::<Vec<_>>(), &values) {
            Ok(answer) => answer.warnings.concat(),
            Err(error) => error.message().to_owned(),
        }
    };
    let eleven: Vec<_> = (0..11).collect();
    assert!(
        run(BatchKind::Unlogged, &eleven, 1)
            .starts_with("Unlogged batch covering 11 partitions detected against table [dml.u].")
    );
    assert_eq!(run(BatchKind::Logged, &eleven, 1), "");
    assert_eq!(
        run(BatchKind::Logged, &[1, 2], 3_000),
        "Batch for [dml.u] is of size 6148, exceeding specified threshold of 5120 by 1028."
    );
    assert_eq!(run(BatchKind::Logged, &[1, 2], 30_000), "Batch too large");
    assert_eq!(run(BatchKind::Logged, &[1, 1], 500_000), "");
}

#[test]
fn a_partition_counts_once_in_a_batch_however_its_statements_are_spread() {
    let mut client = Client::new(SCHEMA);
    let mut batch = |count| {
        let inserts = (0..count).map(|c| format!("INSERT INTO u (k, c, v) VALUES ({}, {c}, 0x00000000);", c % 2));
        client.bind(&format!("BEGIN BATCH {} APPLY BATCH", String::from_iter(inserts)), &[]).is_ok()
    };
    // Cassandra's limit is at about 920.
    assert!(batch(900) && !batch(1500));
}

#[test]
fn a_limit_that_fits_one_page_is_answered_in_one() {
    let mut client = Client::new(SCHEMA);
    client.bind("UPDATE u SET v = ? WHERE k = 1 AND c IN (1, 2, 3, 4, 5)", &[Bytes(&vec![7; 2 << 20])]).unwrap();
    assert!(client.pages("SELECT v FROM u LIMIT 5", &[], 100).iter().map(|page| page.rows).eq([5]));
}

#[test]
fn a_long_key_value_is_not_copied_for_each_choice_of_the_next() {
    let mut client = Client::new(&["CREATE TABLE w (k int, a blob, b int, PRIMARY KEY (k, a, b))"]);
    let (long, choices) = (vec![7; 60_000], int_list((0..3000).step_by(2)));
    (0..9).for_each(|b| {
        drop(client.bind(&format!("INSERT INTO w (k, a, b) VALUES (1, ?, {b})"), &[Bytes(&long)]).unwrap())
    });
    let allocated = allocation_counter::measure(|| {
        let answer = client.bind("SELECT b FROM w WHERE k = 1 AND a = ? AND b IN ?", &[Bytes(&long), Bytes(&choices)]);
        assert_eq!(answer.unwrap().rows, 5);
    });
    assert!(allocated.bytes_max < 4 << 20, "{allocated:?}");
}

#[test]
fn rows_under_one_tombstone_bring_no_warning() {
    let mut client = Client::new(SCHEMA);
    client.bind("UPDATE u SET v = 0x WHERE k = 7 AND c IN ?", &[Bytes(&int_list(0..1_500))]).unwrap();
    client.run("ADMIN FLUSH");
    for delete in ["DELETE FROM u WHERE k = 7 AND c >= 0", "DELETE FROM u WHERE k = 7"] {
        client.run(delete);
        let answer = client.run("SELECT c FROM u WHERE k = 7");
        assert_eq!((answer.rows, answer.warnings.len()), (0, 0));
    }
}

#[test]
fn while_memory_for_requests_is_short_pages_shrink_and_large_work_is_turned_away() {
    let mut client = Client::new(&["CREATE TABLE t (k int, c int, v blob, PRIMARY KEY (k, c))"]);
    let (write, rows) = ("UPDATE t SET v = ? WHERE k = 1 AND c IN ?", int_list(0..200));
    let values = [Bytes(&[7; 10_000]), Bytes(&rows)];
    client.bind(write, &values).unwrap();
    assert_eq!(client.pages("SELECT * FROM t", &[], 1000).len(), 1);

    let pool = client.session.env().memory.requests.clone();
    let mut others = pool.charge();
    others.resize(pool.limit());
    let pages = client.pages("SELECT * FROM t", &[], 1000);
    assert!(pages.len() > 20 && pages.iter().map(|page| page.rows).sum::<u32>() == 200);
    assert_eq!(*refusal(client.bind("SELECT * FROM t", &[])).kind(), ErrorKind::Overloaded);
    assert_eq!(*refusal(client.bind(write, &values)).kind(), ErrorKind::Overloaded);
}
