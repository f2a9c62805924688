//! When an identifier needs double quotes.

use std::fmt::{self, Display, Formatter};

/// Displays an identifier so that it parses back to itself: bare if it can be, and otherwise in double quotes.
#[derive(Clone, Copy, Debug)]
pub struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = self.0;
        let is_plain = name.starts_with(|first: char| first.is_ascii_lowercase())
            && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
        if is_plain && !is_reserved_word(name) {
            f.write_str(name)
        } else {
            write!(f, "\"{}\"", name.replace('"', "\"\""))
        }
    }
}

/// Whether a lower-case word cannot be a bare identifier.
fn is_reserved_word(word: &str) -> bool {
    const RESERVED: &str = "add allow alter and apply asc authorize batch begin by columnfamily create delete desc \
        describe drop entries execute from full grant if in index infinity insert into is keyspace limit materialized \
        modify nan norecursive not null of on or order primary rename revoke schema select set table to token truncate \
        unlogged update use using view where with";
    // Cassandra prints these two bare, though it then reads them as constants.
    RESERVED.split(' ').chain(["true", "false"]).any(|reserved| reserved == word)
}
