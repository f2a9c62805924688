use std::sync::Arc;

use cql::value::Literal;
use model::CqlType as T;
use model::types::UserType;

use super::*;
use crate::format::TimeFormat;

/// The value as a literal of CQL, or the reason.
fn read(ty: &CqlType, text: &str, style: &Style) -> String {
    let value = field(ty, Field { text, is_quoted: false }, style);
    value.map_or_else(|reason| reason, |value| Literal(ty, value.as_deref()).to_string())
}

fn point() -> CqlType {
    let fields = vec![("x".into(), T::Int), ("Name".into(), T::Text)];
    T::User { definition: Arc::new(UserType { keyspace: "k".into(), name: "p".into(), fields }), frozen: true }
}

#[test]
fn reads_the_spellings_of_cqlsh_and_of_other_programs() {
    for (ty, text, expected) in [
        (T::Int, " +7 ", "7"),
        (T::Text, " a ", "' a '"),
        (T::Double, "-inf", "-Infinity"),
        (T::Boolean, "TRUE", "true"),
        (T::Date, "-719163", "'0000-12-31'"),
        (T::Date, "2932897", "'+10000-01-01'"),
        (T::Date, "-2147483648", "'-5877641-06-23'"),
        (T::Timestamp, "1706659200000", "'2024-01-31T00:00:00.000Z'"),
        (T::Timestamp, "0", "'1970-01-01T00:00:00.000Z'"),
        (T::Uuid, "{00000000-0000-0000-0000-00000000000A}", "00000000-0000-0000-0000-00000000000a"),
        (T::list(T::Text), r#"['a'', [', it's, "b\",", '']"#, r#"['a'', [', 'it''s', 'b",', '']"#),
        (T::set(T::Int), "[2,1,2]", "{1, 2}"),
        (T::map(T::Time, T::Time), "{01:02:03: 04:05:06}", "{'01:02:03.000000000': '04:05:06.000000000'}"),
        (T::Tuple([T::Int, T::Int, T::Text].into()), "(None, 1, )", "(null, 1, null)"),
        (T::list(point()), "[{Name: 'a: b', x: }, {X:1}]", r#"[{x: null, "Name": 'a: b'}, {x: 1, "Name": null}]"#),
    ] {
        assert_eq!(read(&ty, text, &Style::csv()), expected);
    }
}

#[test]
fn refuses_what_would_be_misread() {
    for (ty, text, reason) in [
        (T::Boolean, "yes", "BOOLSTYLE is 'True,False'"),
        (T::Blob, "cafe", "which is 0x and"),
        (T::Float, "1e39", "not a valid float"),
        (T::Double, "5d", "not a valid double"),
        (T::Double, "1,5", "Check DECIMALSEP"),
        (T::Int, "NULL", "use NULL = 'NULL'"),
        (T::Inet, "1", "not a valid inet"),
        (T::Date, "20240131", "DATETIMEFORMAT"),
        (T::Date, "45322", "DATETIMEFORMAT"),
        (T::Date, "1706659200", "DATETIMEFORMAT"),
        (T::Date, "-31536000", "DATETIMEFORMAT"),
        (T::Date, "24-01-31", "DATETIMEFORMAT"),
        (T::Timestamp, "20240131", "DATETIMEFORMAT"),
        (T::Timestamp, "1706659200", "DATETIMEFORMAT"),
        (T::Timestamp, "202401311200", "DATETIMEFORMAT"),
        (T::Timestamp, "20240131120000", "DATETIMEFORMAT"),
        (T::Timestamp, "31-01-24 10:00", "DATETIMEFORMAT"),
        (T::list(T::Int), "[1,,2]", "cannot hold null"),
        (T::list(T::Int), "['']", "not a valid int"),
        (T::list(T::Text), "['a]", "not closed"),
        (T::list(T::Text), "['a'b]", "follows the closing quote"),
        (T::Tuple([T::Int].into()), "(1, 2)", "too many fields"),
        (point(), "{y: 1}", "no field y"),
        (point(), "{x: 1, x: 2}", "x twice"),
    ] {
        let found = read(&ty, text, &Style::csv());
        assert!(found.contains(reason), "{text}: {found}");
    }
}

#[test]
fn follows_the_options() {
    let time_format = Some(TimeFormat::new("%d/%m/%Y").unwrap());
    let style = Style { decimal_separator: ',', thousands_separator: Some('.'), time_format, ..Style::csv() };
    assert_eq!(read(&T::Decimal, "-1.234.567,80", &style), "-1234567.80");
    assert_eq!(read(&T::list(T::Double), "['1,5', 2]", &style), "[1.5, 2.0]");
    assert!(read(&T::Double, "1.5", &style).contains("THOUSANDSSEP"));
    for ty in [T::Date, T::Timestamp] {
        assert!(read(&ty, "31/01/24", &style).contains("DATETIMEFORMAT"));
        assert!(read(&ty, "31/01/0024", &style).starts_with("'0024-01-31"));
    }
    assert_eq!(read(&T::Date, "01/02/1969", &style), "'1969-02-01'");
    assert_eq!(read(&T::Timestamp, "01/02/2024", &style), "'2024-02-01T00:00:00.000Z'");
}

#[test]
fn a_number_is_read_as_its_format_says() {
    for (pattern, text) in [("%s", "1706659200"), ("%Y%m%d", "20240131")] {
        let style = Style { time_format: Some(TimeFormat::new(pattern).unwrap()), ..Style::csv() };
        assert_eq!(read(&T::Timestamp, text, &style), "'2024-01-31T00:00:00.000Z'");
        assert_eq!(read(&T::Date, text, &style), "'2024-01-31'");
    }
}
