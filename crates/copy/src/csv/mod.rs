//! CSV as cqlsh writes it and as spreadsheets do.
//!
//! The `csv` crate will not do. cqlsh escapes characters outside quotes too, which that crate does not read, and it
//! does not tell whether a field was quoted, which is what sets an empty string apart from null.
//!
//! cqlsh cannot load a row that takes two lines, and itself exports a line break as `\\n`, just as it would the text
//! `\n`. So one is written here as `\\\n`. cqlsh reads that as it does its own, and no text is spelled that way.

mod reader;
#[cfg(test)]
mod tests;

pub use reader::{Field, Reader, Record};

/// The lines that end the rows on standard input. cqlsh's help names the first, and its prompt the second.
pub const END_MARKS: [&[u8]; 2] = [br"\.", b"."];
pub const BYTE_ORDER_MARK: &str = "\u{feff}";
/// As in cqlsh and RFC 4180.
pub const END_OF_RECORD: &str = "\r\n";

/// All three characters are ASCII, and differ.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub delimiter: u8,
    pub quote: u8,
    /// With none, a quote is escaped by doubling it.
    pub escape: Option<u8>,
}

impl Dialect {
    pub const USUAL: Self = Self { delimiter: b',', quote: b'"', escape: Some(b'\\') };

    pub fn needs_quotes(self, text: &str) -> bool {
        let is_special = |byte| matches!(byte, b'\r' | b'\n') || byte == self.quote;
        text.bytes().any(|byte| byte == self.delimiter || self.escape.is_none() && is_special(byte))
    }

    /// Appends a field that is read back as this text, and not as `null` or as a blank line.
    pub fn write_value(self, text: &str, null: &str, out: &mut String) {
        let is_mistakable = text == null
            || text.trim().is_empty()
            || text.starts_with(BYTE_ORDER_MARK)
            || END_MARKS.contains(&text.as_bytes());
        let quote = (is_mistakable || self.needs_quotes(text)).then_some(char::from(self.quote));
        out.extend(quote);
        self.write_bare(text, out);
        out.extend(quote);
    }

    /// Appends text with its escapes, but with no quotes around it.
    pub fn write_bare(self, text: &str, out: &mut String) {
        let (quote, escape) = (char::from(self.quote), char::from(self.escape.unwrap_or(self.quote)));
        for character in text.chars() {
            match character {
                '\n' if escape != quote => out.extend([escape, escape, escape, 'n']),
                '\r' if escape != quote => out.extend([escape, escape, escape, 'r']),
                _ if character == quote || character == escape => out.extend([escape, character]),
                _ => out.push(character),
            }
        }
    }
}
