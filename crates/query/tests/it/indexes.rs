//! Long values in indexed columns, and searches among more vectors than are scored one by one.

use model::request::Parameters;
use model::types::Bound::Bytes;
use model::{Consistency, CqlResult};

use crate::client::{Answer, Client, int_list, refusal};

fn outcome(result: CqlResult<Answer>) -> String {
    result.map_or_else(|error| error.message().into(), |answer| answer.warnings.join("\n"))
}

fn vector(components: [f32; 2]) -> Vec<u8> {
    components.into_iter().flat_map(f32::to_be_bytes).collect()
}

#[test]
fn only_a_legacy_index_refuses_long_values() {
    let mut client = Client::new(&[
        "CREATE TABLE t (k int PRIMARY KEY, old text, m map<int, text>, new text, free text)",
        "CREATE INDEX old ON t (old)",
        "CREATE INDEX m ON t (entries(m))",
        "CREATE INDEX ON t (new) USING 'sai'",
    ]);
    let legacy = |name| {
        format!("Cannot index value of size 65535 for index {name} on dml.t({name}) (maximum allowed size=65535)")
    };
    for (text, size, expected) in [
        ("UPDATE t SET old = ? WHERE k = 1", 65_534, String::new()),
        ("UPDATE t SET old = ? WHERE k = 1", 65_535, legacy("old")),
        ("UPDATE t SET m[1] = ? WHERE k = 1", 65_525, legacy("m")),
        ("UPDATE t SET free = ? WHERE k = 1", 70_000, String::new()),
        ("SELECT k FROM t WHERE old = ?", 65_535, String::new()),
        ("SELECT k FROM t WHERE old = ?", 65_536, "Index expression values may not be larger than 64K".into()),
        ("SELECT k FROM t WHERE new = ?", 65_536, String::new()),
        ("UPDATE t SET old = ? WHERE k = 1 IF EXISTS", 65_535, legacy("old")),
        ("UPDATE t SET old = ? WHERE k = 2 IF EXISTS", 65_535, String::new()),
        ("UPDATE t SET new = ? WHERE k = 1", 70_000, String::new()),
    ] {
        assert_eq!(outcome(client.bind(text, &[Bytes(&vec![b'x'; size])])), expected, "{text} with {size} bytes");
    }
    assert_eq!(client.bind("SELECT k FROM t WHERE old = ?", &[Bytes(&[b'x'; 65_534])]).unwrap().integers(), [1]);
    // Cassandra stores so long a value, and leaves it out of the index.
    assert_eq!(client.bind("SELECT k FROM t WHERE new = ?", &[Bytes(&[b'x'; 70_000])]).unwrap().integers(), [1]);
}

fn with_vectors() -> Client {
    Client::new(&[
        "CREATE TABLE t (k int, c int, v vector<float, 2>, tag int, PRIMARY KEY (k, c))",
        "CREATE INDEX ON t (v) USING 'sai' WITH OPTIONS = {'similarity_function': 'euclidean'}",
        "CREATE INDEX ON t (tag) USING 'sai'",
    ])
}

#[test]
fn a_search_takes_one_page_and_no_serial_level() {
    let mut client = with_vectors();
    client.run("UPDATE t SET v = [1, 2] WHERE k = 1 AND c IN (1, 2, 3, 4)");
    let text = "SELECT c FROM t ORDER BY v ANN OF [0, 0] LIMIT 3";
    let [page] = &client.pages(text, &[], 2)[..] else { panic!("more than one page") };
    let warning = "Top-K queries do not support paging and the page size is set to 2, which is less than LIMIT 3. \
                   The page size has been set to 3 to match the LIMIT.";
    assert_eq!((page.rows, &page.warnings[..]), (3, &[warning.to_owned()][..]));
    assert_eq!(
        refusal(client.query(text, &Parameters { consistency: Consistency::Serial, ..Parameters::default() }))
            .message(),
        "Top-K queries can only be run with consistency level ONE/LOCAL_ONE. Consistency level SERIAL was used."
    );
}

/// Partition `k` lies at distance `k` from the origin. Each restriction admits over 2,000 rows, and not the nearest.
#[test]
fn the_index_is_asked_until_enough_rows_pass() {
    let mut client = with_vectors();
    let mut write = |k: i32, rows: i32, tag: i32| {
        let (vector, rows) = (vector([k as f32, 0.0]), int_list(0..rows));
        let values = [Bytes(&vector), Bytes(&tag.to_be_bytes()), Bytes(&k.to_be_bytes()), Bytes(&rows)];
        client.bind("UPDATE t SET v = ?, tag = ? WHERE k = ? AND c IN ?", &values).unwrap();
    };
    (0..100).for_each(|k| write(k, 1, 0));
    (100..110).for_each(|k| write(k, 1, 1));
    write(200, 2_100, 1);
    // These lie beyond all that the index is ever asked for.
    write(300, 16_000, 0);
    write(400, 2_100, 2);
    for change in [
        "UPDATE t SET v = [500, 0] WHERE k = 100 AND c = 0",
        "DELETE FROM t WHERE k = 101",
        "UPDATE t SET v = [150, 0] WHERE k = 200 AND c IN (0, 2050)",
        "UPDATE t SET v = [151, 0] WHERE k = 200 AND c = 2060",
        "UPDATE t SET v = [399, 0] WHERE k = 400 AND c = 2099",
    ] {
        client.run(change);
    }
    for (restrictions, limit, expected) in [
        ("", 2, &[0, 0, 1, 0][..]),
        ("WHERE tag = 1", 3, &[102, 0, 103, 0, 104, 0]),
        ("WHERE k = 200 AND c > 0", 2, &[200, 2050, 200, 2060]),
        ("WHERE tag = 2", 2, &[400, 2099, 400, 0]),
    ] {
        let text = format!("SELECT k, c FROM t {restrictions} ORDER BY v ANN OF [0, 0] LIMIT {limit}");
        assert_eq!(client.run(&text).integers(), expected, "{text}");
    }
}
