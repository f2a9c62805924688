//! A query by an index equals the same query by filtering, whatever has happened to the data's files.

use fastrand::Rng;

use crate::client::Client;

const COLUMNS: &str = "(a int, b int, c int, d text, s int STATIC, n bigint, x decimal, t text, l list<int>, z set<text>, \
                       m map<int, text>, f frozen<list<int>>, PRIMARY KEY ((a, b), c, d)) WITH CLUSTERING ORDER BY (c DESC, d ASC)";
const TARGETS: [&str; 13] =
    ["a", "c", "d", "s", "n", "x", "t", "l", "z", "keys(m)", "values(m)", "entries(m)", "full(f)"];

/// With so little memory a file's indexes have several segments.
fn small_node(schema: &[&str]) -> Client {
    Client::in_env(schema, |env| env.memory = env::Memory::new(1 << 20))
}

fn text(random: &mut Rng) -> &'static str {
    ["''", "'a'", "'a long text, which starts alike'", "'a long text, which starts otherwise'"][random.usize(..4)]
}

fn number(random: &mut Rng) -> i32 {
    random.i32(-2..3)
}

fn decimal(random: &mut Rng) -> &'static str {
    ["-1", "1.0", "1.00", "1.000000000000000000001", "7e9"][random.usize(..5)]
}

/// A write to the table called `$`.
fn any_write(random: &mut Rng, step: i64) -> String {
    let partition = format!("a = {} AND b = {}", number(random), random.u8(..6).min(3));
    let (c, timestamp) = (random.u8(..40), step - random.i64(..40));
    let row = format!("{partition} AND c = {c} AND d = {}", text(random));
    let change = match random.u8(..9) {
        0 => format!("n = {}, t = {}", number(random), text(random)),
        1 => format!("n = {}, x = {}", number(random), decimal(random)),
        2 => format!("t = {}, s = {}", text(random), number(random)),
        3 => format!("l = l + [{}], f = [{}]", number(random), number(random)),
        4 => format!("z = z + {{{}}}, m[{}] = {}", text(random), number(random), text(random)),
        5 => format!("z = z - {{{}}}, m[{}] = null", text(random), number(random)),
        6 => format!("m = {{{}: {}}}, l = [{}]", number(random), text(random), number(random)),
        7 => "n = null, t = null".into(),
        _ => format!("n = {}", number(random)),
    };
    let delete = |rows: &str| format!("DELETE FROM $ USING TIMESTAMP {timestamp} WHERE {rows}");
    match random.u32(..400) {
        0 => delete(&partition),
        1..4 => delete(&format!("{partition} AND c >= {c} AND c < {}", c + 5)),
        4..20 => delete(&row),
        _ => format!("UPDATE $ USING TIMESTAMP {timestamp} SET {change} WHERE {row}"),
    }
}

fn any_query(random: &mut Rng) -> String {
    let operator = |random: &mut Rng| ["=", "=", "<", "<=", ">", ">="][random.usize(..6)];
    let mut relations = vec![
        format!("a = {}", number(random)),
        format!("c {} {}", operator(random), random.u8(..40)),
        format!("d = {}", text(random)),
        format!("s {} {}", operator(random), number(random)),
        format!("n {} {}", operator(random), number(random)),
        format!("x {} {}", operator(random), decimal(random)),
        format!("t = {}", text(random)),
        format!("l CONTAINS {}", number(random)),
        format!("z CONTAINS {}", text(random)),
        format!("m CONTAINS KEY {}", number(random)),
        format!("m CONTAINS {}", text(random)),
        format!("m[{}] = {}", number(random), text(random)),
        format!("f = [{}]", number(random)),
    ];
    let partition = (random.u8(..4) == 0).then(|| relations.remove(0) + " AND b = 3");
    random.shuffle(&mut relations);
    relations.truncate(random.usize(1..4));
    relations.extend(partition);
    let limit = ["", "", "LIMIT 70", "PER PARTITION LIMIT 2"][random.usize(..4)];
    format!("SELECT * FROM $ WHERE {} {limit} ALLOW FILTERING", relations.join(" AND "))
}

/// Gives the number of rows compared.
fn run(seed: u64) -> u32 {
    let (random, mut compared) = (&mut Rng::with_seed(seed), 0);
    let mut client =
        small_node(&[&format!("CREATE TABLE indexed {COLUMNS}"), &format!("CREATE TABLE plain {COLUMNS}")]);
    for step in 0..2500 {
        let (at, syntax) = (random.usize(..TARGETS.len()), ["", "USING 'sai'", "USING 'sai'"][random.usize(..3)]);
        match random.u32(..1000) {
            0..20 => _ = client.run(&format!("CREATE INDEX IF NOT EXISTS i{at} ON indexed ({}) {syntax}", TARGETS[at])),
            20..22 => _ = client.run(&format!("DROP INDEX IF EXISTS i{at}")),
            22..28 => _ = client.run("ADMIN FLUSH"),
            28 => _ = client.run("ADMIN COMPACT"),
            29 => client = client.restart(seed),
            30..90 => {
                let (query, size) = (any_query(random), [7, 100, 5000][random.usize(..3)]);
                let [found, expected] =
                    ["indexed", "plain"].map(|table| client.pages(&query.replace('$', table), &[], size));
                compared += found.iter().map(|page| page.rows).sum::<u32>();
                let [found, expected] =
                    [found, expected].map(|pages| Vec::from_iter(pages.into_iter().flat_map(|it| it.cells)));
                assert!(found == expected, "seed {seed}, step {step}, pages of {size}: {query}");
            }
            _ => {
                let write = any_write(random, step);
                ["indexed", "plain"].into_iter().for_each(|table| _ = client.run(&write.replace('$', table)));
            }
        }
    }
    compared
}

#[test]
fn an_indexed_query_equals_the_same_query_by_filtering() {
    let seeds = std::env::var("HELENUS_SEED_COUNT").map_or(2, |count| count.parse().unwrap());
    assert!((0..seeds).map(run).sum::<u32>() > 2000);
}

#[test]
fn a_search_by_graphs_finds_nearly_all_of_the_nearest_current_vectors() {
    for (similarity, dimensions) in [("cosine", 4), ("cosine", 64), ("euclidean", 4), ("dot_product", 4)] {
        let index =
            format!("CREATE INDEX ON t (v) USING 'sai' WITH OPTIONS = {{'similarity_function': '{similarity}'}}");
        let (mut client, random) = (
            Client::new(&[&format!("CREATE TABLE t (k int PRIMARY KEY, v vector<float, {dimensions}>)")]),
            &mut Rng::with_seed(1),
        );
        let vector = |random: &mut Rng| {
            let own = [(); 4].map(|()| random.f32() - 0.5);
            let parts = Vec::from_iter((0..dimensions).map(|at| own[at % 4] + (at / 4) as f32 * own[at % 3] / 9.0));
            let length = parts.iter().map(|it| it * it).sum::<f32>().sqrt();
            format!("{:?}", Vec::from_iter(parts.iter().map(|part| part / length)))
        };
        let (mut found, mut searches) = (0, 0);
        for step in 0..3000 {
            match (step, random.u32(..1200)) {
                (600, _) => client.run(&index),
                (500 | 1500 | 2500, _) => client.run("ADMIN FLUSH"),
                (_, k) if step % 5 == 0 => client.run(&format!("DELETE FROM t WHERE k = {k}")),
                (_, k) => client.run(&format!("INSERT INTO t (k, v) VALUES ({k}, {})", vector(random))),
            };
            if step >= 600 && step % 200 == 0 {
                let query = vector(random);
                let scores = client.run(&format!("SELECT k, similarity_{similarity}(v, {query}) FROM t"));
                // The bits of floats that are not negative are in their order.
                let mut all = Vec::from_iter(scores.integers().chunks(2).map(|row| (-row[1], row[0])));
                all.sort_unstable();
                let keys = client.run(&format!("SELECT k FROM t ORDER BY v ANN OF {query} LIMIT 10")).integers();
                let ranks =
                    Vec::from_iter(keys.iter().map(|&key| all.iter().position(|row| row.1 == key).expect("it exists")));
                assert!(ranks.len() == 10 && ranks.is_sorted_by(|a, b| a < b), "{similarity}, step {step}: {ranks:?}");
                (found, searches) = (found + ranks.iter().filter(|&&rank| rank < 10).count(), searches + 1);
            }
        }
        assert!(found * 100 >= 95 * 10 * searches, "{similarity}: {found} in {searches} searches");
    }
}

#[test]
fn many_partitions_with_one_static_value_come_once_each() {
    let mut client =
        Client::new(&["CREATE TABLE t (k int, c int, s int STATIC, PRIMARY KEY (k, c))", "CREATE INDEX ON t (s)"]);
    let keys = Vec::from_iter((0..9000).map(|key| key.to_string())).join(", ");
    client.run(&format!("UPDATE t SET s = 1 WHERE k IN ({keys})"));
    assert_eq!(client.run("SELECT count(*) FROM t WHERE s = 1").integers(), [9000]);
}

#[test]
fn a_field_that_is_added_to_a_type_counts_at_once() {
    let schema = ["CREATE TYPE u (a int)", "CREATE TABLE t (k int PRIMARY KEY, v frozen<u>)", "CREATE INDEX ON t (v)"];
    let mut client = Client::new(&schema);
    client.run("INSERT INTO t (k, v) VALUES (1, {a: 1})");
    client.run("ALTER TYPE u ADD b int");
    client.run("INSERT INTO t (k, v) VALUES (2, {a: 1, b: 2})");
    for _ in 0..2 {
        assert_eq!(client.run("SELECT k FROM t WHERE v = {a: 1}").integers(), [1]);
        assert_eq!(client.run("SELECT k FROM t WHERE v = {a: 1, b: 2}").integers(), [2]);
        client.run("ADMIN FLUSH");
    }
}

#[test]
fn a_text_too_long_to_be_taken_apart_is_still_found() {
    let index = "CREATE CUSTOM INDEX ON t (v) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH OPTIONS = {'mode': 'CONTAINS'}";
    let mut client = Client::new(&["CREATE TABLE t (k int PRIMARY KEY, v text)", index]);
    for (key, word) in [(1, "needle"), (2, "thread")] {
        client.run(&format!("INSERT INTO t (k, v) VALUES ({key}, '{0}{word}{0}')", "hay ".repeat(9000)));
    }
    assert_eq!(client.run("SELECT k FROM t WHERE v LIKE '%needle%'").integers(), [1]);
}
