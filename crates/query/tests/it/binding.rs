use model::Consistency;
use model::error::ErrorKind;
use model::request::Parameters;
use model::types::Bound::{Bytes, Null, Unset};
use model::types::composite;

use crate::client::{Client, ONE, TWO, int_list, refusal};

const SCHEMA: &[&str] = &["CREATE TABLE t (k int, c int, d int, v int, l list<int>, PRIMARY KEY (k, c, d))"];

#[test]
fn null_deletes_and_unset_leaves_alone() {
    let mut client = Client::new(SCHEMA);
    let insert = "INSERT INTO t (k, c, d, v) VALUES (1, 1, 1, ?) USING TTL ? AND TIMESTAMP ?";
    for (value, expected) in [(TWO, 2), (Unset, 2), (Null, -1)] {
        client.bind(insert, &[value, Unset, Unset]).unwrap();
        assert_eq!(client.bind("SELECT v, ttl(v) FROM t LIMIT ?", &[Unset]).unwrap().integers(), [expected, -1]);
    }
}

#[test]
fn a_missing_value_is_refused_in_cassandras_words() {
    let mut client = Client::new(SCHEMA);
    for (text, value, message) in [
        ("SELECT v FROM t WHERE k = 1 AND c = ?", Unset, "Invalid unset value for column c"),
        ("SELECT v FROM t WHERE k = 1 AND c > ?", Unset, "Invalid unset value for column c"),
        ("SELECT v FROM t WHERE k = 1 AND c IN ?", Unset, "Invalid unset value for column c"),
        ("SELECT v FROM t WHERE k = 1 AND c IN ?", Null, "Invalid null value for column c"),
        ("SELECT v FROM t WHERE k = 1 AND (c, d) > ?", Unset, "Invalid unset value for tuple (c,d)"),
        ("SELECT v FROM t WHERE k = 1 AND (c, d) = (1, ?)", Unset, "Invalid unset value for tuple field number 1"),
        ("SELECT v FROM t WHERE v = ? ALLOW FILTERING", Unset, "Unsupported unset value for column v"),
        ("SELECT v FROM t WHERE v IN ? ALLOW FILTERING", Null, "Invalid null value for column v"),
        ("SELECT v FROM t LIMIT ?", Null, "Invalid null value of limit"),
        ("DELETE FROM t USING TIMESTAMP ? WHERE k = 1", Null, "Invalid null value of timestamp"),
        ("DELETE FROM t WHERE k = 1 AND c = 1 AND d = 1 IF v = ?", Unset, "Invalid 'unset' value in condition"),
        ("DELETE FROM t WHERE k = 1 AND c = 1 AND d = 1 IF v IN ?", Null, "Invalid null list in IN condition"),
        ("INSERT INTO t JSON ?", Null, "Got null for INSERT JSON values"),
    ] {
        assert_eq!(refusal(client.bind(text, &[value])).message(), message, "{text}");
    }
}

#[test]
fn lists_and_tuples_that_are_cut_short_are_invalid() {
    let mut client = Client::new(SCHEMA);
    client.run("INSERT INTO t (k, c, d, v) VALUES (1, 1, 2, 3)");
    let tuple = composite::build_tuple([1, 2].map(|field: i32| Some(field.to_be_bytes())));
    for (test, value) in
        [("c IN ?", int_list([5, 1])), ("(c, d) IN ?", composite::build_list([&tuple])), ("(c, d) = ?", tuple)]
    {
        let text = format!("SELECT v FROM t WHERE k = 1 AND {test}");
        assert_eq!(client.bind(&text, &[Bytes(&value)]).unwrap().integers(), [3]);
        for length in 0..value.len() {
            assert_eq!(*refusal(client.bind(&text, &[Bytes(&value[..length])])).kind(), ErrorKind::Invalid);
        }
    }
}

#[test]
fn named_values_find_their_markers() {
    let mut client = Client::new(SCHEMA);
    let insert = "INSERT INTO t (k, c, d, v) VALUES (:x, :y, :x, ?)";
    let named = |names| Parameters { values: &[ONE, ONE, TWO], names, ..Parameters::default() };
    assert_eq!(refusal(client.query(insert, &named(&["v", "y", "z"]))).message(), "Invalid amount of bind variables");
    client.query(insert, &named(&["v", "y", "x"])).unwrap();
    assert_eq!(client.run("SELECT k, c, d, v FROM t").integers(), [2, 1, 2, 1]);
}

#[test]
fn the_clients_clock_counts() {
    let mut client = Client::new(SCHEMA);
    let at = |now| Parameters { timestamp_micros: Some(42), now_in_seconds: Some(now), ..Parameters::default() };
    client.query("INSERT INTO t (k, c, d, v) VALUES (1, 1, 1, 1) USING TTL 10", &at(1_000)).unwrap();
    let mut read = |now| client.query("SELECT writetime(v), ttl(v) FROM t", &at(now)).unwrap().integers();
    assert_eq!((read(1_009), read(1_010)), (vec![42, 1], vec![]));
}

#[test]
fn later_writes_win_while_the_clock_stands_still() {
    let mut client = Client::new(SCHEMA);
    for value in [3, 2, 1] {
        client.run(&format!("UPDATE t SET v = {value}, l = l + [{value}] WHERE k = 1 AND c = 1 AND d = 1"));
    }
    assert_eq!(client.run("SELECT v, l FROM t").cells, [Some(vec![0, 0, 0, 1]), Some(int_list([3, 2, 1]))]);
}

#[test]
fn a_level_that_does_not_suit_is_refused_even_if_nothing_is_named() {
    let mut client = Client::new(SCHEMA);
    for (text, consistency, message) in [
        ("SELECT * FROM t WHERE k IN ()", Consistency::Any, "ANY ConsistencyLevel is only supported for writes"),
        (
            "DELETE FROM t WHERE k IN ()",
            Consistency::Serial,
            "You must use conditional updates for serializable writes",
        ),
        (
            "UPDATE t SET l[0] = 1 WHERE k = 1 AND c = 1 AND d = 1",
            Consistency::Any,
            "Write operation require a read but consistency ANY is not supported on reads",
        ),
    ] {
        assert_eq!(
            refusal(client.query(text, &Parameters { consistency, ..Parameters::default() })).message(),
            message
        );
    }
}
