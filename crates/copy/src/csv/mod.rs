//! CSV as cqlsh writes it and as spreadsheets do.
//!
//! The `csv` crate will not do. cqlsh escapes characters outside quotes too, which that crate does not read, and it
//! does not tell whether a field was quoted, which is what sets an empty string apart from null.

mod reader;
#[cfg(test)]
mod tests;

pub use reader::{Field, Reader, Record, skip_input};

/// The line that ends the rows on standard input.
const END_OF_INPUT: &str = r"\.";
const BYTE_ORDER_MARK: &str = "\u{feff}";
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
    pub fn needs_quotes(self, text: &str) -> bool {
        let is_special = |byte| matches!(byte, b'\r' | b'\n') || byte == self.delimiter;
        text.bytes().any(|byte| is_special(byte) || byte == self.quote && self.escape.is_none())
    }

    /// Appends a field that is read back as this text, and not as `null` or as a blank line.
    pub fn write_value(self, text: &str, null: &str, out: &mut String) {
        let is_mistakable = text == null
            || text.trim().is_empty()
            || text.starts_with(BYTE_ORDER_MARK)
            || text == END_OF_INPUT && self.escape != Some(b'\\');
        let quote = (is_mistakable || self.needs_quotes(text)).then_some(char::from(self.quote));
        out.extend(quote);
        self.write_bare(text, out);
        out.extend(quote);
    }

    /// Appends text with its escapes, but with no quotes around it.
    pub fn write_bare(self, text: &str, out: &mut String) {
        let escape = self.escape.unwrap_or(self.quote);
        let mut written = 0;
        for at in memchr::memchr2_iter(self.quote, escape, text.as_bytes()) {
            out.push_str(&text[written..at]);
            out.push(escape.into());
            written = at;
        }
        out.push_str(&text[written..]);
    }
}
