//! What is expected in tables is what cqlsh 6.2 prints.

use cql::value::parse;
use model::types::composite::{build_list, build_map, build_tuple};

use super::*;

fn shown(style: &Style, ty: &CqlType, text: &str) -> String {
    style.format(ty, Some(&parse(ty, text).unwrap()))
}

#[test]
fn tables_look_like_those_of_cqlsh() {
    use CqlType as T;
    for (ty, text, expected) in [
        (T::Double, "-0.0", "-0"),
        (T::Double, "0.3333333333", "0.333333"),
        (T::Double, "0.01234567", "0.012346"),
        (T::Double, "0.00001234567", "1.2e-05"),
        (T::Double, "12345.678901", "12345.6789"),
        (T::Double, "99999.999999", "100000"),
        (T::Double, "123456.789", "1.2346e+05"),
        (T::Double, "-2.5e-300", "-2.5e-300"),
        (T::Float, "-Infinity", "-Infinity"),
        (T::Text, "a\\b\n\0\u{a0}é'", r"a\\b\n\x00\xa0é'"),
        (T::Timestamp, "1001", "1970-01-01 00:00:01.001000+0000"),
        (T::Timestamp, "253402300800000", "253402300800000"),
        (T::Date, "0", "-2147483648"),
        (T::Inet, "2001:db8:0:0:0:0:0:1", "2001:db8::1"),
        (T::Int, "", ""),
    ] {
        assert_eq!(shown(&Style::table(), &ty, text), expected);
    }
}

#[test]
fn parts_are_quoted() {
    let ty = CqlType::map(CqlType::Text, CqlType::list(CqlType::Time));
    let map = build_map(&CqlType::Text, [("it's\n", build_list([1_i64.to_be_bytes()]))]);
    assert_eq!(Style::table().format(&ty, Some(&map)), r"{'it''s\n': [00:00:00.000000001]}");
    assert_eq!(Style::csv().format(&ty, Some(&map)), "{'it''s\n': ['00:00:00.000000001']}");

    let pair = CqlType::Tuple([CqlType::Boolean, CqlType::Int].into());
    assert_eq!(Style::table().format(&pair, Some(&build_tuple([Some([1])]))), "(True, null)");
}

#[test]
fn csv_keeps_every_digit() {
    let style = Style { decimal_separator: ',', thousands_separator: Some('.'), ..Style::csv() };
    assert_eq!(shown(&style, &CqlType::BigInt, "-9223372036854775807"), "-9.223.372.036.854.775.807");
    assert_eq!(shown(&style, &CqlType::Double, "1234.5678901234567"), "1.234,5678901234567");
    assert_eq!(shown(&style, &CqlType::Decimal, "100.000000010"), "100,000000010");
}

#[test]
fn a_time_format_is_read_as_python_reads_it() {
    let format = TimeFormat::new("%d/%m/%Y %H.%M.%S,%f %%f").unwrap();
    let style = Style { time_format: Some(format.clone()), ..Style::table() };
    let text = shown(&style, &CqlType::Timestamp, "86400050");
    assert_eq!(text, "02/01/1970 00.00.00,050000 %f");
    assert_eq!(format.parse(&text), Some(86_400_050));
}
