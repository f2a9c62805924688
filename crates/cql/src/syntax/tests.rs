//! What the grammar accepts is tested against Cassandra's answers in tests/cases. These tests cover what is ours alone:
//! the shape of the tree, the wording of errors and the limits.

use model::error::ErrorKind;

use super::ast::{Operation, Relation, Statement, Term, Test, WriteKind};
use super::{MAX_DEPTH, parse};

fn relations(clause: &str) -> Vec<String> {
    let text = format!("SELECT * FROM t WHERE {clause}");
    let Statement::Select(select) = parse(&text).unwrap().statement else { panic!("not a SELECT") };
    select.relations.iter().map(ToString::to_string).collect()
}

fn error(text: &str) -> String {
    parse(text).unwrap_err().message().to_owned()
}

#[test]
fn operators_bind_by_precedence_and_from_the_left() {
    assert_eq!(
        relations("K = 1 - 2 - 3 * -f(4)"),
        [r#"k = system."_substract"(system."_substract"(1, 2), system."_multiply"(3, system."_negate"(f(4))))"#]
    );
}

#[test]
fn parentheses_are_told_apart() {
    assert_eq!(
        relations(
            "((a = (int) 1)) AND (b) > (1) AND ((b, \"C\") IN ((1, 2))) AND d = (frozen<list<ks.u>>) [{f: ('x')}]"
        ),
        ["a = (int)1", "(b) > (1)", "(b, \"C\") IN ((1, 2))", "d = (frozen<list<frozen<ks.u>>>)[{f: ('x')}]"]
    );
}

#[test]
fn constants_get_their_kinds() {
    for (written, expected) in [
        ("-12", "INTEGER -12"),
        ("1.", "FLOAT 1."),
        ("1e-5", "FLOAT 1e-5"),
        ("-nan", "FLOAT NaN"),
        ("-INFINITY", "FLOAT -Infinity"),
        ("0x", "HEX 0x"),
        ("TRUE", "BOOLEAN TRUE"),
        ("-1h30m5µs", "DURATION -1h30m5µs"),
        ("P1Y2DT3M", "DURATION P1Y2DT3M"),
        ("-P0001-02-03T04:05:06", "DURATION -P0001-02-03T04:05:06"),
        ("1234567e-1234-1234-1234-123456789abc", "UUID 1234567e-1234-1234-1234-123456789abc"),
        ("'it''s'", "STRING it's"),
        ("$$it's$ /* here$$", "STRING it's$ /* here"),
    ] {
        let text = format!("SELECT * /* a */ FROM t -- b\nWHERE k = {written} // c");
        let Statement::Select(select) = parse(&text).unwrap().statement else { panic!("not a SELECT") };
        let [Relation::Column { test: Test::Compare(_, Term::Constant(constant)), .. }] = &select.relations[..] else {
            panic!("{written} is no constant")
        };
        assert_eq!(format!("{} {}", constant.kind, constant.text), expected);
    }
}

#[test]
fn assignments_are_told_apart_and_markers_counted() {
    let parsed = parse("UPDATE t USING TTL ? SET a = [1] + a, b = b -1, c = c - :x, d = 1 + f(?) WHERE k = ?").unwrap();
    assert_eq!(parsed.marker_count, 4);
    let Statement::Write(write) = parsed.statement else { panic!("not a write") };
    let WriteKind::Update { assignments, .. } = write.kind else { panic!("not an UPDATE") };
    let operations: Vec<_> = assignments.iter().map(|assignment| &assignment.operation).collect();
    assert!(matches!(
        operations[..],
        [Operation::Prepend(_), Operation::Add(_), Operation::Subtract(Term::Marker(marker)), Operation::Set(_)]
            if marker.index == 1
    ));
}

#[test]
fn errors_say_where_and_what() {
    assert_eq!(error("SELECT *\n  t"), "line 2:2 mismatched input 't' expecting FROM");
    assert_eq!(error("SELECT 'é', 'a"), "line 1:12 unterminated string");
    assert_eq!(error("USE é"), "line 1:4 no viable alternative at input 'é': expected a keyspace name");
    assert!(error("CREATE TABLE t (order int)").ends_with("a reserved word needs double quotes to be one"));
}

#[test]
fn errors_name_what_sql_has_and_cql_lacks() {
    for (text, feature) in [
        ("SELECT * FROM t WHERE (a = 1 OR a = 2)", "OR"),
        ("SELECT * FROM t WHERE a <> 1", "<> operator"),
        ("SELECT * FROM t LIMIT 1 OFFSET 1", "OFFSET"),
        ("SELECT * FROM t AS a LEFT OUTER JOIN u ON k = k", "JOIN"),
        ("SELECT * FROM t WHERE a IN (SELECT a FROM u)", "subqueries"),
        ("SELECT * FROM (SELECT a FROM u)", "subqueries"),
    ] {
        assert!(error(text).ends_with(&format!("(CQL has no {feature})")), "{}", error(text));
    }
}

#[test]
fn missing_features_are_refused_by_name() {
    for (text, feature) in [
        ("CREATE ROLE r WITH ACCESS FROM CIDRS {'office'}", "CIDR groups"),
        ("CREATE OR REPLACE FUNCTION f()", "user-defined functions and aggregates"),
        ("DROP TRIGGER g ON t", "triggers"),
    ] {
        assert_eq!(error(text), format!("Helenus does not support {feature}"));
    }
}

#[test]
fn depth_is_bounded_in_every_recursive_rule() {
    let shapes = [
        ("SELECT * FROM t WHERE k = ", "[", "1", "]", ""),
        ("SELECT * FROM t WHERE k = ", "{1: ", "1", "}", ""),
        ("SELECT * FROM t WHERE k = ", "{f: ", "1", "}", ""),
        ("SELECT * FROM t WHERE k = ", "f(", "1", ")", ""),
        ("SELECT * FROM t WHERE k = ", "(int)", "1", "", ""),
        ("SELECT * FROM t WHERE k = ", "cast(", "1", " AS int)", ""),
        ("SELECT * FROM t WHERE k = ", "", "1", " + 1", ""),
        ("SELECT ", "f(", "a", ")", " FROM t"),
        ("SELECT ", "{", "a", "}", " FROM t"),
        ("SELECT ", "- ", "a", "", " FROM t"),
        ("SELECT ", "", "a", " * a", " FROM t"),
        ("SELECT ", "", "a", ".f[1]", " FROM t"),
        ("ALTER TABLE t ADD v ", "frozen<list<", "int", ">>", ""),
    ];
    let check = move || {
        for (before, open, core, close, after) in shapes {
            let text = |depth: usize| [before, &open.repeat(depth), core, &close.repeat(depth), after].concat();
            let allowed = if close == ".f[1]" { MAX_DEPTH / 2 - 1 } else { MAX_DEPTH - 2 };
            assert_eq!(parse(&text(allowed)).err(), None, "{}", text(2));
            assert_eq!(parse(&text(10_000)).unwrap_err().kind(), &ErrorKind::Syntax, "{}", text(2));
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn chains_inside_chains_add_up() {
    let chain = " + 1".repeat(MAX_DEPTH * 2 / 3);
    assert!(parse(&format!("SELECT (1{chain}, 1{chain}) FROM t")).is_ok());
    assert!(error(&format!("SELECT (1{chain}){chain} FROM t")).ends_with("levels deep"));
}

#[test]
fn no_prefix_of_a_statement_panics() {
    let text =
        "BEGIN BATCH UPDATE \"é\".t SET m[-1.5e3] = {$$a$$: P1DT2H, 0xF: 3µs} /* c */ WHERE k IN (:a, 'é') APPLY BATCH";
    for (end, _) in text.char_indices() {
        assert!(parse(&text[..end]).is_err());
    }
    assert!(parse(text).is_ok());
}
