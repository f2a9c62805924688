//! Values as text, for the shell's tables and for CSV.
//!
//! In a table a value looks as it does in cqlsh. In CSV it differs only where cqlsh's text would not give the value
//! back, and cqlsh still reads it.

mod number;
#[cfg(test)]
mod tests;
mod time;
mod types;

use std::fmt::{self, Write};
use std::net::Ipv6Addr;

use cql::value::Text;
use jiff::tz::TimeZone;
use model::CqlType;
use model::types::composite;

pub use time::TimeFormat;
pub(crate) use time::{MILLIS_PER_DAY, is_plain_date};
pub use types::cql_type;

/// How values are spelled. Start from [`Style::table`] or [`Style::csv`].
#[derive(Clone, Debug)]
pub struct Style {
    pub medium: Medium,
    pub null: String,
    /// Digits after the point. `None` gives as many as it takes to read the same number back.
    pub float_precision: Option<u8>,
    /// As in cqlsh, this is only for a column of type `double`: one inside a collection counts as a float.
    pub double_precision: Option<u8>,
    /// For timestamps. `None` is cqlsh's `%Y-%m-%d %H:%M:%S.%f%z`.
    pub time_format: Option<TimeFormat>,
    /// `None` is UTC.
    pub time_zone: Option<TimeZone>,
    pub true_word: String,
    pub false_word: String,
    pub decimal_separator: char,
    pub thousands_separator: Option<char>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Medium {
    /// For a person: control characters are shown as escapes.
    Table,
    /// To be read back. The quoting of the field as a whole is left to the writer of the file.
    Csv,
}

/// The kinds of text to which cqlsh gives different colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ink {
    Text,
    Null,
    /// A blob, or the escape for a control character.
    Blob,
    /// Any other value that has no parts.
    Scalar,
    /// What surrounds and separates the parts of a value.
    Punctuation,
}

/// Where a value's text goes.
pub trait Sink: Write {
    /// What is written from now on is of this kind.
    fn ink(&mut self, _: Ink) {}
}

impl Sink for String {}

impl Style {
    pub fn table() -> Self {
        let precision = Some(5);
        let null = "null".into();
        Self { medium: Medium::Table, null, float_precision: precision, double_precision: precision, ..Self::csv() }
    }

    pub fn csv() -> Self {
        Self {
            medium: Medium::Csv,
            null: String::new(),
            float_precision: None,
            double_precision: None,
            time_format: None,
            time_zone: None,
            true_word: "True".into(),
            false_word: "False".into(),
            decimal_separator: '.',
            thousands_separator: None,
        }
    }

    /// The text of a value, given as the bytes that the protocol carries, or of null.
    pub fn format(&self, ty: &CqlType, value: Option<&[u8]>) -> String {
        let mut text = String::new();
        self.write(ty, value, &mut text).expect("a string takes any text");
        text
    }

    /// Like [`Style::format`]. It fails only if `out` does.
    pub fn write(&self, ty: &CqlType, value: Option<&[u8]>, out: &mut impl Sink) -> fmt::Result {
        let precision = if *ty == CqlType::Double { self.double_precision } else { self.float_precision };
        Printer { style: self, precision, out }.value(ty, value, false)
    }
}

struct Printer<'a, S> {
    style: &'a Style,
    precision: Option<u8>,
    out: &'a mut S,
}

impl<S: Sink> Printer<'_, S> {
    fn put(&mut self, ink: Ink, text: impl fmt::Display) -> fmt::Result {
        self.out.ink(ink);
        write!(self.out, "{text}")
    }

    fn value(&mut self, ty: &CqlType, value: Option<&[u8]>, nested: bool) -> fmt::Result {
        let Some(bytes) = value else { return self.put(Ink::Null, &self.style.null) };
        match ty {
            CqlType::Ascii | CqlType::Text => self.text(&String::from_utf8_lossy(bytes), nested),
            CqlType::Blob => self.put(Ink::Blob, format_args!("0x{}", Text(ty, bytes))),
            _ if bytes.is_empty() => Ok(()),
            _ if !ty.is_native() => self.composite(ty, bytes),
            _ => {
                let text = self.scalar(ty, bytes);
                let quoted = nested
                    && match ty {
                        CqlType::Timestamp | CqlType::Inet => true,
                        // cqlsh does not quote a time, and then cannot read it as a map's key or value.
                        _ => self.style.medium == Medium::Csv && self.is_ambiguous(&text),
                    };
                match quoted {
                    true => self.put(Ink::Scalar, format_args!("'{}'", text.replace('\'', "''"))),
                    false => self.put(Ink::Scalar, text),
                }
            }
        }
    }

    /// Whether this text, as a part of a value, would need quotes to be read back.
    fn is_ambiguous(&self, text: &str) -> bool {
        text.contains([',', ':', '\'', '"', '(', ')', '[', ']', '{', '}'])
            || text == self.style.null
            || text.trim() != text
    }

    fn scalar(&self, ty: &CqlType, bytes: &[u8]) -> String {
        let style = self.style;
        match ty {
            CqlType::Boolean => if bytes == [0] { &style.false_word } else { &style.true_word }.clone(),
            CqlType::Timestamp => time::timestamp(bytes, style),
            CqlType::Date => time::date(bytes, style.medium),
            CqlType::Duration if style.medium == Medium::Csv && bytes == [0; 3] => "0s".into(),
            CqlType::Inet => address(bytes),
            _ if ty.is_number() => number::text(ty, bytes, self.precision, style),
            _ => Text(ty, bytes).to_string(),
        }
    }

    fn text(&mut self, text: &str, quoted: bool) -> fmt::Result {
        if quoted {
            return self.text(&format!("'{}'", text.replace('\'', "''")), false);
        }
        self.out.ink(Ink::Text);
        if self.style.medium == Medium::Csv {
            return self.out.write_str(text);
        }
        for character in text.chars() {
            match character {
                '\\' => self.put(Ink::Text, r"\\")?,
                '\t' | '\n' | '\r' => self.put(Ink::Blob, character.escape_default())?,
                ..' ' | '\x7f'..='\u{a0}' => self.put(Ink::Blob, format_args!("\\x{:02x}", u32::from(character)))?,
                _ => self.put(Ink::Text, character)?,
            }
        }
        Ok(())
    }

    fn composite(&mut self, ty: &CqlType, bytes: &[u8]) -> fmt::Result {
        let mut parts: Vec<_> = composite::parts(ty, bytes).collect();
        let [open, close] = match ty {
            CqlType::List { .. } | CqlType::Vector { .. } => ['[', ']'],
            CqlType::Tuple(_) => ['(', ')'],
            _ => ['{', '}'],
        };
        match ty {
            CqlType::Tuple(_) | CqlType::User { .. } => {
                parts.extend(ty.children().skip(parts.len()).map(|ty| (ty, None)))
            }
            CqlType::Set { .. } => sort_as_python::<1>(&mut parts),
            CqlType::Map { .. } => sort_as_python::<2>(&mut parts),
            _ => {}
        }
        self.put(Ink::Punctuation, open)?;
        for (index, (part_type, part)) in parts.into_iter().enumerate() {
            if index > 0 {
                self.put(
                    Ink::Punctuation,
                    if matches!(ty, CqlType::Map { .. }) && index % 2 == 1 { ": " } else { ", " },
                )?;
            }
            if let CqlType::User { definition, .. } = ty {
                let name = &definition.fields[index].0;
                self.text(name, self.style.medium == Medium::Csv && self.is_ambiguous(name))?;
                self.put(Ink::Punctuation, ": ")?;
            }
            self.value(part_type, part, true)?;
        }
        self.put(Ink::Punctuation, close)
    }
}

/// cqlsh sorts entries, of `N` parts each, by their first. Its order is not the server's for UUIDs and addresses.
fn sort_as_python<const N: usize>(parts: &mut [(&CqlType, Option<&[u8]>)]) {
    let (entries, _) = parts.as_chunks_mut::<N>();
    match entries.first().map(|entry| entry[0].0) {
        Some(CqlType::Uuid | CqlType::TimeUuid) => entries.sort_by_key(|entry| entry[0].1),
        Some(CqlType::Inet) => entries.sort_by_cached_key(|entry| entry[0].1.map(address)),
        _ => {}
    }
}

/// As `inet_ntop` prints it.
fn address(bytes: &[u8]) -> String {
    match <[u8; 16]>::try_from(bytes).map(Ipv6Addr::from) {
        Ok(address) if (1 << 16..1 << 32).contains(&address.to_bits()) => {
            format!("::{}", Text(&CqlType::Inet, &bytes[12..]))
        }
        Ok(address) => address.to_string(),
        Err(_) => Text(&CqlType::Inet, bytes).to_string(),
    }
}
