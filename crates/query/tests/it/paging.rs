use std::cmp::Ordering;

use model::error::ErrorKind;
use model::request::Parameters;

use crate::client::{Answer, Client, refusal};

#[test]
fn a_full_last_page_is_followed_by_an_empty_one_unless_the_limit_ends_it() {
    let mut client = Client::new(&["CREATE TABLE u (k int, c int, v int, PRIMARY KEY (k, c))"]);
    client.run("UPDATE u SET v = 0 WHERE k IN (1, 2) AND c IN (1, 2)");
    for (text, sizes) in [
        ("SELECT * FROM u", &[2, 2, 0][..]),
        ("SELECT * FROM u LIMIT 4", &[2, 2]),
        ("SELECT * FROM u WHERE k IN (1, 2)", &[2, 2, 0]),
        ("SELECT * FROM u PER PARTITION LIMIT 1", &[2, 0]),
        ("SELECT DISTINCT k FROM u", &[2, 0]),
        ("SELECT count(*) FROM u GROUP BY k", &[2, 0]),
        ("SELECT count(*) FROM u WHERE k = 1 GROUP BY c", &[2, 0]),
        ("SELECT count(*) FROM u WHERE k IN (1, 2)", &[1]),
    ] {
        assert_eq!(client.pages(text, &[], 2).iter().map(|page| page.rows).collect::<Vec<_>>(), sizes, "{text}");
    }

    let forged = Parameters { page_size: Some(2), paging_state: Some(b"forged"), ..Parameters::default() };
    assert_eq!(*refusal(client.query("SELECT * FROM u", &forged)).kind(), ErrorKind::Protocol);
}

#[test]
fn partitions_are_merged_in_order_only_without_paging() {
    let mut client = Client::new(&["CREATE TABLE u (k int, c int, v int, PRIMARY KEY (k, c))"]);
    client.run("UPDATE u SET v = 0 WHERE k = 1 AND c IN (1, 3, 4)");
    client.run("UPDATE u SET v = 0 WHERE k = 2 AND c IN (2, 3)");
    let mut read = |order| client.run(&format!("SELECT k, c FROM u WHERE k IN (2, 1) ORDER BY c {order}")).integers();
    assert_eq!(read("ASC"), [1, 1, 2, 2, 1, 3, 2, 3, 1, 4]);
    assert_eq!(read("DESC LIMIT 3"), [1, 4, 1, 3, 2, 3]);
}

/// Two partition key values, and then three clustering values.
type Row = [i64; 5];
type Test = Box<dyn Fn(&Row) -> bool>;
const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];

/// Whatever is sought, skipped and resumed, the answer is what trying every row gives.
#[test]
fn random_queries_agree_with_trying_every_row() {
    for seed in 0..8 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let descending = [false, false, seed & 1 != 0, seed & 2 != 0, seed & 4 != 0];
        let order = [2, 3, 4].map(|at| format!("{} {}", NAMES[at], if descending[at] { "DESC" } else { "ASC" }));
        let mut client = Client::new(&[&format!(
            "CREATE TABLE t (a int, b int, c int, d int, e int, PRIMARY KEY ((a, b), c, d, e)) \
             WITH CLUSTERING ORDER BY ({})",
            order.join(", ")
        )]);
        let all = (0..4 * 216).map(|n| [n / 432, n / 216 % 2, n / 36 % 6, n / 6 % 6, n % 6]);
        let mut rows: Vec<Row> = all.filter(|_| rng.bool()).collect();
        for (index, row) in rows.iter().enumerate() {
            client.run(&format!("INSERT INTO t (a, b, c, d, e) VALUES ({})", list(row)));
            if index == rows.len() * 2 / 3 {
                client.run("ADMIN FLUSH");
            }
        }

        for _ in 0..60 {
            let (relations, tests): (Vec<_>, Vec<_>) = clustering_relations(rng).into_iter().unzip();
            let (reversed, per_partition, limit) = (rng.bool(), rng.usize(1..60), rng.usize(1..150));
            // Only one partition can be read backwards in pages.
            let (key, order_by) = match reversed {
                true => ("a = 1 AND b = 1", if descending[2] { "ORDER BY c ASC" } else { "ORDER BY c DESC" }),
                false => ("a IN (7, 1, 0) AND b IN (1, -1, 0)", ""),
            };
            let relations: String = relations.iter().map(|relation| format!(" AND {relation}")).collect();
            let text = format!(
                "SELECT * FROM t WHERE {key}{relations} {order_by} PER PARTITION LIMIT {per_partition} LIMIT {limit} \
                 ALLOW FILTERING"
            );

            rows.sort_by_key(|row| {
                [0, 1, 2, 3, 4].map(|at| if at > 1 && descending[at] != reversed { -row[at] } else { row[at] })
            });
            let partitions = rows.chunk_by(|a, b| a[..2] == b[..2]).filter(|rows| !reversed || rows[0][..2] == [1, 1]);
            let passes = |row: &&Row| tests.iter().all(|test| test(row));
            let expected = partitions.flat_map(|rows| rows.iter().filter(passes).take(per_partition)).take(limit);
            let answered = client.pages(&text, &[], rng.u32(1..20));
            let answered: Vec<_> = answered.iter().flat_map(Answer::integers).collect();
            assert_eq!(answered, expected.flatten().copied().collect::<Vec<_>>(), "seed {seed}: {text}");
        }
    }
}

fn clustering_relations(rng: &mut fastrand::Rng) -> Vec<(String, Test)> {
    let mut relations: Vec<(String, Test)> = Vec::new();
    let (mut column, mut in_prefix) = (2, true);
    while column < 5 {
        // Only a prefix of the key can be compared as a tuple.
        let width = if in_prefix { rng.usize(1..=5 - column) } else { 1 };
        let tuple = |rng: &mut fastrand::Rng, width| (0..width).map(|_| rng.i64(0..6)).collect::<Vec<_>>();
        let is_tuple = in_prefix;
        let wrap = |text: String| if is_tuple { format!("({text})") } else { text };
        let names = |width| wrap(NAMES[column..column + width].join(", "));
        match rng.u8(0..3) {
            0 => in_prefix = false,
            1 => {
                let choices: Vec<_> = (0..rng.usize(1..4) * width * width).map(|_| tuple(rng, width)).collect();
                let texts: Vec<_> = choices.iter().map(|choice| wrap(list(choice))).collect();
                let test = move |row: &Row| choices.iter().any(|choice| row[column..].starts_with(choice));
                relations.push((format!("{} IN ({})", names(width), texts.join(", ")), Box::new(test)));
            }
            _ => {
                for (operator, wanted) in [(">", Ordering::Greater), ("<", Ordering::Less)] {
                    let (width, or_equal) = (rng.usize(0..=width), rng.bool());
                    let bound = tuple(rng, width);
                    let text = format!(
                        "{} {operator}{} {}",
                        names(width),
                        if or_equal { "=" } else { "" },
                        wrap(list(&bound))
                    );
                    let test = move |row: &Row| match row[column..column + width].cmp(&bound) {
                        Ordering::Equal => or_equal,
                        order => order == wanted,
                    };
                    if width > 0 {
                        relations.push((text, Box::new(test)));
                    }
                }
                in_prefix = false;
            }
        }
        column += width;
    }
    relations
}

fn list(values: &[i64]) -> String {
    values.iter().map(i64::to_string).collect::<Vec<_>>().join(", ")
}
