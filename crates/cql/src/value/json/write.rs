//! Values into JSON, spaced as Cassandra spaces it.

use std::fmt::Arguments;
use std::io::Write;

use model::types::{composite, number};
use model::{CqlResult, CqlType, invalid};

use crate::value::{Text, temporal};

/// The longest text that is quoted. JSON inside a JSON string doubles its backslashes, so map keys within map
/// keys, or `to_json` of `to_json`, grow exponentially. No request can carry a string this long.
const MAX_QUOTED_BYTES: usize = 32 << 20;

/// Appends the JSON for a valid `value`.
pub fn write(ty: &CqlType, value: &[u8], out: &mut Vec<u8>) -> CqlResult<()> {
    use CqlType as T;
    let text = Text(ty, value);
    match ty {
        T::Ascii | T::Text => write_bounded_string(value, out)?,
        T::Blob => append(format_args!("\"0x{text}\""), out),
        T::List { .. } | T::Set { .. } | T::Vector { .. } | T::Tuple(_) => write_parts(ty, value, *b"[]", out)?,
        T::Map { .. } | T::User { .. } => write_parts(ty, value, *b"{}", out)?,
        _ if value.is_empty() => out.extend_from_slice(b"\"\""),
        T::Float if !number::float(value).is_some_and(f32::is_finite) => out.extend_from_slice(b"null"),
        T::Double if !number::double(value).is_some_and(f64::is_finite) => out.extend_from_slice(b"null"),
        T::Timestamp => {
            let millis = number::integer(value).unwrap_or_default();
            append(format_args!("\"{}\"", temporal::timestamp_text(millis, ' ')), out);
        }
        T::Date | T::Time | T::Duration | T::Inet | T::Uuid | T::TimeUuid | T::LexicalUuid => {
            append(format_args!("\"{text}\""), out)
        }
        _ => append(format_args!("{text}"), out),
    }
    Ok(())
}

/// Appends the name of a column or field as a key. One with capitals is quoted twice, so that it reads back.
pub fn write_name(name: &str, out: &mut Vec<u8>) {
    match name.chars().any(char::is_uppercase) {
        true => write_string(format!("\"{name}\"").as_bytes(), out),
        false => write_string(name.as_bytes(), out),
    }
}

fn write_parts(ty: &CqlType, value: &[u8], [open, close]: [u8; 2], out: &mut Vec<u8>) -> CqlResult<()> {
    // Fields that the value stops short of are shown as null.
    let fields = matches!(ty, CqlType::Tuple(_) | CqlType::User { .. });
    let missing = ty.children().skip(if fields { composite::fields(value).count() } else { usize::MAX });
    out.push(open);
    for (index, (part_ty, part)) in composite::parts(ty, value).chain(missing.map(|ty| (ty, None))).enumerate() {
        let is_key = matches!(ty, CqlType::Map { .. }).then_some(index % 2 == 0);
        if index > 0 {
            out.extend_from_slice(if is_key == Some(false) { b": " } else { b", " });
        }
        if let CqlType::User { definition, .. } = ty {
            write_name(&definition.fields[index].0, out);
            out.extend_from_slice(b": ");
        }
        let start = out.len();
        match part {
            Some(part) => write(part_ty, part, out)?,
            None => out.extend_from_slice(b"null"),
        }
        if is_key == Some(true) && out.get(start) != Some(&b'"') {
            let key = out.split_off(start);
            write_bounded_string(&key, out)?;
        }
    }
    out.push(close);
    Ok(())
}

fn write_bounded_string(text: &[u8], out: &mut Vec<u8>) -> CqlResult<()> {
    if text.len() > MAX_QUOTED_BYTES {
        return Err(invalid!("A string of more than {MAX_QUOTED_BYTES} bytes cannot be written as JSON"));
    }
    write_string(text, out);
    Ok(())
}

/// Escapes as Cassandra does, with capitals in `\u001F`, since clients compare the text.
fn write_string(mut text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    while let Some(at) = text.iter().position(|byte| matches!(byte, ..b' ' | b'"' | b'\\')) {
        out.extend_from_slice(&text[..at]);
        match b"\"\\\x08\t\n\x0C\r".iter().position(|&short| short == text[at]) {
            Some(short) => out.extend_from_slice(&[b'\\', b"\"\\btnfr"[short]]),
            None => append(format_args!("\\u{:04X}", text[at]), out),
        }
        text = &text[at + 1..];
    }
    out.extend_from_slice(text);
    out.push(b'"');
}

fn append(text: Arguments<'_>, out: &mut Vec<u8>) {
    // Writing to a vector cannot fail.
    _ = out.write_fmt(text);
}
