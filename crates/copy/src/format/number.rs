//! Numbers: their precision and their separators.

use std::fmt::{Display, LowerExp};

use cql::value::Text;
use model::CqlType;
use model::types::number;

use super::Style;

pub fn text(ty: &CqlType, bytes: &[u8], precision: Option<u8>, style: &Style) -> String {
    let plain = match ty {
        CqlType::Float => number::float(bytes).map(|value| float(value, precision, style)),
        CqlType::Double => number::double(bytes).map(|value| float(value, precision, style)),
        _ => None,
    };
    separate(plain.unwrap_or_else(|| Text(ty, bytes).to_string()), style)
}

fn float<F: Copy + Into<f64> + Display + LowerExp>(value: F, precision: Option<u8>, style: &Style) -> String {
    let wide: f64 = value.into();
    match precision.map(usize::from) {
        _ if !wide.is_finite() => wide.to_string().replace("inf", "Infinity"),
        None if wide == 0.0 || (1e-4..1e16).contains(&wide.abs()) => value.to_string(),
        None => format!("{value:e}"),
        Some(digits) if style.thousands_separator.is_some() => trim_fraction(&format!("{wide:.digits$}")).into(),
        Some(digits) => rounded(wide, digits as i32),
    }
}

/// cqlsh keeps `precision` digits after the point of a number of ordinary size, and that many in all of any other.
fn rounded(value: f64, precision: i32) -> String {
    let magnitude = if value.abs() > f64::EPSILON { value.abs().log10() as i32 } else { i32::MIN };
    let digits = if (-4..precision).contains(&magnitude) { precision + magnitude + 1 } else { precision };
    general(value, digits.max(1))
}

/// C's `%g`.
fn general(value: f64, digits: i32) -> String {
    let scientific = format!("{value:.*e}", digits as usize - 1);
    let (mantissa, exponent) = scientific.split_once('e').expect("a finite number has an exponent");
    let exponent: i32 = exponent.parse().expect("an exponent is an integer");
    if (-4..digits).contains(&exponent) {
        trim_fraction(&format!("{value:.*}", (digits - 1 - exponent) as usize)).into()
    } else {
        format!("{}e{exponent:+03}", trim_fraction(mantissa))
    }
}

fn trim_fraction(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}

/// Puts the style's separators into a number's text, whose digits all stay.
fn separate(plain: String, style: &Style) -> String {
    if style.decimal_separator == '.' && style.thousands_separator.is_none() {
        return plain;
    }
    let start = usize::from(plain.starts_with('-'));
    let end = start + plain[start..].bytes().take_while(u8::is_ascii_digit).count();
    let mut text = String::new();
    for (at, character) in plain.char_indices() {
        if start < at && at < end && (end - at).is_multiple_of(3) {
            text.extend(style.thousands_separator);
        }
        text.push(if character == '.' { style.decimal_separator } else { character });
    }
    text
}
