//! A materialized view equals its query over the base. `HELENUS_SEED_COUNT=N` runs more seeds than the few that CI does.

use std::time::Duration;

use fastrand::Rng;
use model::error::ErrorKind;
use model::types::Bound;

use crate::client::{Client, refusal};

const TABLE: &str = "CREATE TABLE t (k int, c int, d int, s int STATIC, a int, x decimal, v int, u int, z set<int>, \
                     l list<int>, pad blob, PRIMARY KEY (k, c, d)) WITH CLUSTERING ORDER BY (c DESC, d ASC)";
const GRACE: Duration = Duration::from_secs(1000);

struct View {
    name: &'static str,
    /// Those besides the base's key. The first is in the view's key, if that has one more.
    columns: &'static [&'static str],
    key: &'static str,
    filter: &'static str,
}

const ANY_KEY: &str = "k IS NOT NULL AND c IS NOT NULL AND d IS NOT NULL";
const VIEWS: [View; 8] = [
    View { name: "by_a", columns: &["a", "v", "z"], key: "a, k, c, d", filter: ANY_KEY },
    View { name: "in_a", columns: &["a", "u", "l"], key: "k, a, d, c", filter: ANY_KEY },
    View { name: "by_x", columns: &["x", "a"], key: "(x, d), k, c", filter: ANY_KEY },
    View { name: "in_x", columns: &["x"], key: "d, x, k, c", filter: ANY_KEY },
    View { name: "by_c", columns: &["v", "z"], key: "c, k, d", filter: ANY_KEY },
    View { name: "only_keys", columns: &[], key: "(d, c), k", filter: ANY_KEY },
    View { name: "some", columns: &["u"], key: "d, c, k", filter: "k IN (0, 1) AND (c, d) > (0, 0)" },
    View { name: "few", columns: &["v", "u"], key: "v, k, c, d", filter: "k = 1 AND c = 1 AND d <= 1" },
];

impl View {
    fn anchor(&self) -> Option<&str> {
        self.columns.first().copied().filter(|column| self.key.contains(column))
    }

    fn create(&self) -> String {
        let Self { name, key, filter, .. } = self;
        let columns = [&["k", "c", "d"], self.columns].concat().join(", ");
        let anchor = self.anchor().map_or_else(String::new, |column| format!("AND {column} IS NOT NULL"));
        let grace = GRACE.as_secs();
        format!(
            "CREATE MATERIALIZED VIEW {name} AS SELECT {columns} FROM t WHERE {filter} {anchor} PRIMARY KEY ({key}) \
             WITH gc_grace_seconds = {grace}"
        )
    }

    /// Gives how many rows both have.
    fn check(&self, client: &mut Client) -> Result<usize, String> {
        let stamps = self.columns.iter().filter(|&&column| Some(column) != self.anchor());
        let stamps = stamps.map(|column| format!(", writetime({column}), ttl({column})")).collect::<String>();
        let selection = [&["k", "c", "d"], self.columns].concat().join(", ") + &stamps;
        let filter = if self.filter == ANY_KEY { "c >= 0" } else { self.filter };
        let anchor = self.anchor().map_or_else(String::new, |column| format!("AND {column} >= 0"));
        let [found, expected] = [self.name.into(), format!("t WHERE {filter} {anchor} ALLOW FILTERING")].map(|from| {
            let cells = client.run(&format!("SELECT JSON {selection} FROM {from}")).cells;
            let mut rows = Vec::from_iter(cells.into_iter().map(|json| String::from_utf8(json.unwrap()).unwrap()));
            rows.sort();
            rows
        });
        match found == expected {
            true => Ok(found.len()),
            false => Err(format!("{} has\n{}\nand not\n{}", self.name, found.join("\n"), expected.join("\n"))),
        }
    }
}

/// Makes statements over so few keys, values and timestamps that ties and overlaps are the rule.
struct Writes {
    random: Rng,
    /// Timestamps lie around this second.
    second: i64,
    /// If so, all writes within a second have one timestamp, and a partition has one row.
    all_tie: bool,
}

impl Writes {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn change(&mut self) -> String {
        let n = self.random.u8(..3);
        match self.random.u8(..14) {
            0..4 => format!("a = {n}"),
            4 | 5 => format!("x = {}", self.pick(&["1.0", "1.00", "2"])),
            6 | 7 => format!("{} = {n}", self.pick(&["v", "u"])),
            8 | 9 => format!("{} = null", self.pick(&["a", "a", "x", "v", "u", "z"])),
            10 => format!("z = z {} {{{n}}}", self.pick(&["+", "-"])),
            11 => format!("z = {{{n}}}"),
            12 => format!("l = l + [{n}]"),
            _ => format!("a = {n}, v = {n}, s = {n}"),
        }
    }

    /// Without a timestamp of its own if it is for a conditional batch.
    fn statement(&mut self, k: u8, is_conditional: bool) -> String {
        let [c, d, n] = [3, 2, 3].map(|count| self.random.u8(..count));
        let offset = self.pick(&[-1, 0, 0, 0, 1]) * 1_000_000 + self.random.i64(0..4);
        let (c, d, offset) = if self.all_tie { (1, 0, 0) } else { (c, d, offset) };
        let timestamp = self.second * 1_000_000 + offset;
        let at = if is_conditional { String::new() } else { format!("USING TIMESTAMP {timestamp}") };
        let using =
            format!("{at} {} TTL {}", if is_conditional { "USING" } else { "AND" }, self.pick(&[0, 0, 0, 1, 3]));
        let row = format!("WHERE k = {k} AND c = {c} AND d = {d}");
        match self.random.u8(..40) {
            0..8 => format!("INSERT INTO t (k, c, d, a, v) VALUES ({k}, {c}, {d}, {n}, {n}) {using}"),
            8 => format!("INSERT INTO t (k, c, d) VALUES ({k}, {c}, {d}) {using}"),
            9 => format!("UPDATE t {using} SET s = {n} WHERE k = {k}"),
            10 | 11 => format!("DELETE FROM t {at} {row}"),
            12 => format!("DELETE FROM t {at} WHERE k = {k} AND c {} {c}", self.pick(&["=", ">", "<="])),
            13 => format!("DELETE FROM t {at} WHERE k = {k} AND (c, d) {} ({c}, {d})", self.pick(&[">=", "<"])),
            14 => format!("DELETE FROM t {at} WHERE k = {k}"),
            _ => format!("UPDATE t {using} SET {} {row}", self.change()),
        }
    }

    fn request(&mut self) -> String {
        let (k, kind) = (self.random.u8(..3), self.random.u8(..20));
        let mut statements = Vec::from_iter((0..self.random.usize(1..5)).map(|_| {
            let key = if kind == 1 { self.random.u8(..3) } else { k };
            self.statement(key, kind == 0) + "; "
        }));
        match kind {
            0 => {
                statements.push(format!("UPDATE t SET {} WHERE k = {k} AND c = 0 AND d = 0 IF a != 1;", self.change()))
            }
            1..5 => {}
            _ => return statements.remove(0),
        }
        format!("BEGIN BATCH {} APPLY BATCH", statements.concat())
    }
}

/// Gives how many rows were compared.
fn run(seed: u64) -> Result<usize, String> {
    let (mut client, mut random) = (Client::new(&[TABLE]), Rng::with_seed(seed));
    let mut writes = Writes { random: random.fork(), second: client.second(), all_tie: seed % 4 == 1 };
    let mut exists = [false; VIEWS.len()];
    let (base_purges, has_large_rows, mut compared) = (!seed.is_multiple_of(3), seed % 8 == 7, 0);
    if base_purges {
        client.run(&format!("ALTER TABLE t WITH gc_grace_seconds = {}", GRACE.as_secs()));
    }
    for step in 0..if has_large_rows { 20 } else { 60 } {
        let (at, choice) = (random.usize(..VIEWS.len()), random.u8(..40));
        if choice < 4 {
            client.disk.fail_from(Some(client.disk.operations() + random.u64(..6)));
        }
        if has_large_rows && random.bool() {
            let (k, c, timestamp) = (random.u8(..2), random.u8(..3), writes.second * 1_000_000);
            let text = format!("UPDATE t USING TIMESTAMP {timestamp} SET pad = ? WHERE k = {k} AND c = {c} AND d = 0");
            client.send(&text, &[Bound::Bytes(&vec![0; 550_000])]);
        }
        // Writes share records of the log, and build on others that are not yet durable.
        for _ in 0..random.usize(1..8) {
            client.send(&writes.request(), &[]);
            if random.bool() {
                client.step(random.usize(..3));
            }
        }
        if choice < 4 {
            client.step(random.usize(..9));
            client = client.restart(seed);
        }
        client.written().map_err(|error| error.to_string())?;
        match choice {
            4..8 => drop(client.run("ADMIN FLUSH")),
            8 | 9 => drop(client.run(&format!("ADMIN FLUSH dml {}", if exists[at] { VIEWS[at].name } else { "t" }))),
            10 | 11 => drop(client.run("ADMIN COMPACT")),
            12..20 => {
                client.sim.advance(Duration::from_secs(1));
                writes.second += 1;
            }
            // A base that has purged a tombstone shows a late write under it, which a view that has not hides.
            20 | 21 => {
                client.sim.advance(2 * GRACE);
                client.run("ADMIN FLUSH");
                let only = if random.bool() {
                    ""
                } else if exists[at] {
                    VIEWS[at].name
                } else {
                    "t"
                };
                client.run(&format!("ADMIN COMPACT dml {only}"));
                if (base_purges && !only.is_empty()) || random.bool() {
                    writes.second = client.second();
                }
            }
            22 if exists[at] => {
                client.run(&format!("DROP MATERIALIZED VIEW {}", VIEWS[at].name));
                exists[at] = false;
            }
            23 if random.u8(..4) == 0 => drop(client.run("TRUNCATE t")),
            _ => {}
        }
        if (step < 8 || choice > 30) && !std::mem::replace(&mut exists[at], true) {
            client.run(&VIEWS[at].create());
        }
        // A new view is at times left to be built while writes go on.
        for (view, _) in VIEWS.iter().zip(exists).filter(|&(_, exists)| exists && random.bool()) {
            compared += view.check(&mut client).map_err(|fault| format!("after step {step}, {fault}"))?;
        }
    }
    Ok(compared)
}

#[test]
fn a_view_equals_its_query_over_the_base() {
    let seeds = std::env::var("HELENUS_SEED_COUNT").map_or(16, |count| count.parse().unwrap());
    let compared: usize = (0..seeds).map(|seed| run(seed).unwrap_or_else(|fault| panic!("seed {seed}: {fault}"))).sum();
    assert!(compared as u64 > 100 * seeds, "the views were nearly empty: {compared}");
}

const WIDE: &str = "CREATE TABLE w (k int, c int, v int, PRIMARY KEY (k, c))";
const BY_V: &str = "CREATE MATERIALIZED VIEW by_v AS SELECT * FROM w \
                    WHERE k IS NOT NULL AND c IS NOT NULL AND v IS NOT NULL PRIMARY KEY (v, k, c)";

fn fill(client: &mut Client, partitions: usize, rows: usize) {
    let list = |count| Vec::from_iter((0..count).map(|number: usize| number.to_string())).join(", ");
    client.run(&format!("UPDATE w SET v = 1 WHERE k IN ({}) AND c IN ({})", list(partitions), list(rows)));
}

fn counts(client: &mut Client) -> [i64; 2] {
    ["by_v", "w"].map(|table| client.run(&format!("SELECT count(*) FROM {table}")).integers()[0])
}

#[test]
fn a_build_is_never_read_in_part_and_resumes_after_a_crash() {
    let start = |operations: Option<u64>| {
        let mut client = Client::new(&[WIDE]);
        fill(&mut client, 40, 250);
        let before = client.disk.operations();
        client.disk.fail_from(operations.map(|count| before + count));
        client.run(BY_V);
        let read = client.bind("SELECT count(*) FROM by_v", &[]);
        (client.disk.operations() - before, read, client)
    };
    let whole = start(None).0;
    let [early, late] = [whole / 3, whole * 2 / 3].map(|operations| {
        let (_, read, mut client) = start(Some(operations));
        let error = refusal(read);
        assert!(matches!(error.kind(), ErrorKind::ReadTimeout { .. }), "{error}");
        assert_eq!(error.message(), "Materialized view dml.by_v is still being built, and cannot be read until it is");
        let before = client.disk.operations();
        client = client.restart(operations);
        let count = client.prepare("SELECT count(*) FROM by_v");
        (0..2).for_each(|_| assert_eq!(client.execute(&count.id, &[]).unwrap().integers(), [10_000]));
        client.disk.operations() - before
    });
    assert!(late + whole / 5 < early, "a whole build takes {whole} operations, and the rest {early} and {late}");
}

#[test]
fn a_crash_does_not_leave_a_huge_deletion_half_done() {
    let mut was_in_part = false;
    for (seed, which) in (0..).zip(["", "AND c >= 0", "", "AND c >= 0"]) {
        let mut client = Client::new(&[WIDE, BY_V]);
        fill(&mut client, 1, 9000);
        assert_eq!(counts(&mut client), [9000; 2]);
        client.disk.fail_from(Some(client.disk.operations() + 2 * seed + 2));
        let is_acknowledged = client.bind(&format!("DELETE FROM w WHERE k = 0 {which}"), &[]).is_ok();
        client = client.restart(seed);
        let [in_view, in_base] = counts(&mut client);
        assert!(in_view == in_base && in_base < 9000 && (in_base == 0 || !is_acknowledged), "{in_view} {in_base}");
        was_in_part |= in_base > 0;
        client.idle(Duration::from_secs(2));
        assert_eq!(counts(&mut client), [0; 2]);
    }
    assert!(was_in_part);
}

#[test]
fn a_row_moves_when_its_clustering_value_is_spelled_otherwise() {
    let mut client = Client::new(&[
        "CREATE TABLE b (k int, c decimal, v int, PRIMARY KEY (k, c))",
        "CREATE MATERIALIZED VIEW by_c AS SELECT * FROM b WHERE k IS NOT NULL AND c IS NOT NULL PRIMARY KEY (c, k)",
        "CREATE MATERIALIZED VIEW by_v AS SELECT * FROM b WHERE k IS NOT NULL AND c IS NOT NULL AND v IS NOT NULL \
         PRIMARY KEY ((c, v), k)",
    ]);
    for write in [
        "INSERT INTO b (k, c, v) VALUES (1, 1.0, 1)",
        "INSERT INTO b (k, c) VALUES (1, 1.00)",
        "INSERT INTO b (k, c, v) VALUES (1, 1.0, 2)",
        "DELETE FROM b WHERE k = 1 AND c = 1.000",
    ] {
        client.run(write);
        let [base, views @ ..] = ["b", "by_c", "by_v"].map(|it| client.run(&format!("SELECT k, c, v FROM {it}")).cells);
        assert_eq!(views, [base.clone(), base], "{write}");
    }
}

#[test]
fn a_scan_finds_rows_whose_keys_no_client_could_name() {
    let mut client = Client::new(&[
        "CREATE TABLE b (k int PRIMARY KEY, v blob)",
        "CREATE MATERIALIZED VIEW by_v AS SELECT * FROM b WHERE k IS NOT NULL AND v IS NOT NULL PRIMARY KEY (v, k)",
        "CREATE MATERIALIZED VIEW in_v AS SELECT * FROM b WHERE k IS NOT NULL AND v IS NOT NULL PRIMARY KEY (k, v)",
    ]);
    let lengths = [0, 0, 1, 70_000];
    for (k, length) in lengths.into_iter().enumerate() {
        client.bind(&format!("UPDATE b SET v = ? WHERE k = {k}"), &[Bound::Bytes(&vec![7; length])]).unwrap();
    }
    for view in ["by_v", "in_v", "by_v", "in_v"] {
        let pages = client.pages(&format!("SELECT v FROM {view}"), &[], 1).into_iter();
        let mut found = Vec::from_iter(pages.flat_map(|page| page.cells).map(|value| value.unwrap().len()));
        found.sort_unstable();
        assert_eq!(found, lengths, "{view}");
        client.run(&format!("ADMIN FLUSH dml {view}"));
    }
    client.run("UPDATE b SET v = null WHERE k IN (0, 3)");
    assert_eq!(client.run("SELECT k FROM by_v").integers(), [1, 2]);
}
