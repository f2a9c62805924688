//! The text of a field into the bytes of a value.
//!
//! The parsers are those of CQL. What stands here is how CSV differs: its options, cqlsh's spellings, and refusing
//! text that CQL would take for something that the file's author cannot have meant.

mod composite;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::net::IpAddr;

use jiff::civil::DateTime;
use model::CqlType;
use model::types::number;

use crate::csv::Field;
use crate::format::{MILLIS_PER_DAY, Style, is_plain_date};

/// The value, or null, or why it is neither.
pub fn field<'a>(ty: &CqlType, field: Field<'a>, style: &Style) -> Result<Option<Cow<'a, [u8]>>, String> {
    let is_text = matches!(ty, CqlType::Text | CqlType::Ascii);
    let text = if is_text { field.text } else { field.text.trim() };
    let is_marker = text == style.null || field.text == style.null;
    match ty {
        _ if is_marker && !field.is_quoted || text.is_empty() && !is_text => Ok(None),
        CqlType::Text => Ok(Some(text.as_bytes().into())),
        // Some programs quote every field, null included.
        _ => parse(ty, text, style).map(|value| Some(value.into())).or_else(|why| is_marker.then_some(None).ok_or(why)),
    }
}

fn parse(ty: &CqlType, text: &str, style: &Style) -> Result<Vec<u8>, String> {
    let cql = |text: &str| cql::value::parse(ty, text).ok();
    let value = match ty {
        CqlType::Text | CqlType::Ascii => cql(text),
        _ if text.is_empty() => None,
        _ if !ty.is_native() => return composite::parse(ty, text, style),
        CqlType::Blob => text.strip_prefix("0x").or(text.strip_prefix("0X")).and_then(cql),
        CqlType::Boolean => boolean(text, style).map(|value| vec![value.into()]).or_else(|| cql(text)),
        CqlType::Inet => text.parse::<IpAddr>().ok().map(number::address),
        CqlType::Uuid | CqlType::TimeUuid => cql(text).or_else(|| cql(&uuid::Uuid::try_parse(text).ok()?.to_string())),
        CqlType::Timestamp => timestamp(text, style),
        CqlType::Date => date(text, style),
        CqlType::Float | CqlType::Double => without_separators(text, style).and_then(|text| float(ty, &text)),
        _ if ty.is_number() => without_separators(text, style).and_then(|text| cql(&text)),
        _ => cql(text),
    };
    value.ok_or_else(|| format!("'{text:.100}' is not a valid {}{}", ty.keyword(), hint(ty, text, style)))
}

fn hint(ty: &CqlType, text: &str, style: &Style) -> String {
    let is_separator = |it| matches!(it, ',' | '\'' | '’' | ' ' | '\u{a0}' | '\u{202f}');
    match ty {
        _ if ["null", "none", "n/a", "na", r"\n"].contains(&&*text.to_lowercase()) => {
            format!(". If it stands for null, use NULL = '{text}'")
        }
        CqlType::Blob => ", which is 0x and pairs of hexadecimal digits".into(),
        CqlType::Boolean => format!(". BOOLSTYLE is '{},{}'", style.true_word, style.false_word),
        CqlType::Timestamp | CqlType::Date => ". Write it as in ISO 8601, or give its DATETIMEFORMAT".into(),
        _ if ty.is_number()
            && (text.contains(is_separator) || text.contains('.') && style.decimal_separator != '.') =>
        {
            ". Check DECIMALSEP and THOUSANDSSEP".into()
        }
        _ => String::new(),
    }
}

fn boolean(text: &str, style: &Style) -> Option<bool> {
    let is = |word: &str| text.chars().flat_map(char::to_lowercase).eq(word.chars().flat_map(char::to_lowercase));
    if is(&style.true_word) { Some(true) } else { is(&style.false_word).then_some(false) }
}

/// A number as CQL spells it. Separators that are not where the style puts them make it no number.
fn without_separators<'a>(text: &'a str, style: &Style) -> Option<Cow<'a, str>> {
    if style.decimal_separator == '.' && style.thousands_separator.is_none() {
        return Some(text.into());
    }
    let (whole, fraction) = text.split_once(style.decimal_separator).map_or((text, None), |(a, b)| (a, Some(b)));
    let groups: Vec<_> = whole.split(|it| Some(it) == style.thousands_separator).collect();
    let digits = |group: &str| group.bytes().take_while(u8::is_ascii_digit).count();
    // Groups between the first and the last have two digits in India.
    if let [_, middle @ .., last] = &groups[..]
        && (digits(last) != 3 || middle.iter().any(|group| !(2..=3).contains(&group.len())))
    {
        return None;
    }
    let whole = Some(groups.concat()).filter(|whole| !whole.contains('.'))?;
    Some(fraction.map_or_else(|| whole.clone(), |fraction| format!("{whole}.{fraction}")).into())
}

/// CQL would read `5d` as 5, and a number that is too large as infinity.
fn float(ty: &CqlType, text: &str) -> Option<Vec<u8>> {
    if text.ends_with(|last: char| last.is_ascii_digit() || last == '.') {
        let is_finite =
            |bytes: &Vec<u8>| number::double(bytes).or(number::float(bytes).map(f64::from)).is_some_and(f64::is_finite);
        return cql::value::parse(ty, text).ok().filter(is_finite);
    }
    let word = match text.to_lowercase().trim_start_matches('+') {
        "nan" => "NaN",
        "inf" | "infinity" => "Infinity",
        "-inf" | "-infinity" => "-Infinity",
        _ => return None,
    };
    cql::value::parse(ty, word).ok()
}

fn timestamp(text: &str, style: &Style) -> Option<Vec<u8>> {
    if let Some(millis) = style.time_format.as_ref().and_then(|format| format.parse(text)) {
        return Some(millis.to_be_bytes().into());
    }
    let is_misread = has_short_year(text) || text.parse().is_ok_and(is_other_than_millis);
    cql::value::parse(&CqlType::Timestamp, text).ok().filter(|_| !is_misread)
}

/// CQL would read `24-01-31 10:00` as a time in the year 24.
fn has_short_year(text: &str) -> bool {
    text.bytes().take(4).skip(1).any(|byte| byte == b'-')
}

/// Seconds, `20240131` and a spreadsheet's day would all fall within four months of the start of 1970. Exports have
/// numbers only outside the years 1 to 9999.
fn is_other_than_millis(number: i64) -> bool {
    let spells =
        |pattern| DateTime::strptime(pattern, number.to_string()).is_ok_and(|it| (1900..2100).contains(&it.year()));
    match number.unsigned_abs().checked_ilog10().map(|log| log + 1) {
        Some(..=10) => true,
        Some(12) => spells("%Y%m%d%H%M"),
        Some(14) => spells("%Y%m%d%H%M%S"),
        _ => false,
    }
}

/// cqlsh writes a date that Python lacks as days from 1970. Other numbers are such as `20240131`, or are seconds.
fn is_day_number(number: i64) -> bool {
    match number {
        10_000_000.. => number == i64::from(i32::MAX),
        _ => !is_plain_date(number) && number % (MILLIS_PER_DAY / 1000) != 0,
    }
}

fn date(text: &str, style: &Style) -> Option<Vec<u8>> {
    let formatted = style.time_format.as_ref().and_then(|format| format.parse(text));
    let days = match (formatted.filter(|millis| millis % MILLIS_PER_DAY == 0), text.parse::<i64>()) {
        (Some(millis), _) => millis / MILLIS_PER_DAY,
        (None, Err(_)) => return cql::value::parse(&CqlType::Date, text).ok().filter(|_| !has_short_year(text)),
        (None, Ok(days)) => Some(days).filter(|&days| is_day_number(days))?,
    };
    u32::try_from(days.checked_add(1 << 31)?).ok().map(|days| days.to_be_bytes().into())
}
