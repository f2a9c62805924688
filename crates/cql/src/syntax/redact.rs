//! A statement as it may stand in a log or a trace.

use super::ast::Statement;
use super::lexer::{Kind, token_at};
use super::parse;

/// A longer statement is not looked at.
const MAX_BYTES: usize = 64 << 10;
const SHOWN_BYTES: usize = 2 << 10;

/// `text` with a `?` for each constant, and without its comments. Of text that does not parse nothing is given, since
/// a stray quote would make a password look like a name.
pub fn redact(text: &str) -> String {
    if text.len() > MAX_BYTES || !parses(text) {
        return format!("({} bytes of text)", text.len());
    }
    let (mut out, mut at) = (String::new(), 0);
    while let token = token_at(text.as_bytes(), at)
        && token.kind != Kind::End
    {
        if token.start > at && !out.is_empty() {
            out.push(' ');
        }
        out += if matches!(token.kind, Kind::Constant(_) | Kind::SpecialFloat) {
            "?"
        } else {
            &text[token.start..token.end]
        };
        if out.len() > SHOWN_BYTES {
            return format!("{}…", &out[..out.floor_char_boundary(SHOWN_BYTES)]);
        }
        at = token.end;
    }
    out
}

fn parses(text: &str) -> bool {
    parse(text).is_ok_and(|parsed| !matches!(parsed.statement, Statement::Explain(it) if !parses(it.statement)))
}

#[cfg(test)]
mod tests {
    use super::redact;

    #[test]
    fn no_constant_or_comment_is_left() {
        for (text, expected) in [
            (
                " SELECT a /* secret */\n FROM t WHERE k='it''s' AND c>-1.5 -- secret",
                "SELECT a FROM t WHERE k=? AND c>?",
            ),
            (
                "UPDATE t SET m = {$$a$$: [0xff, true, NaN, 1h]} WHERE k = :k",
                "UPDATE t SET m = {?: [?, ?, ?, ?]} WHERE k = :k",
            ),
            ("INSERT INTO t (k) VALUES ('a'secret')", "(37 bytes of text)"),
            ("EXPLAIN INSERT INTO t (k) VALUES ('a'secret')", "(45 bytes of text)"),
            ("EXPLAIN DELETE FROM t WHERE k = 1", "EXPLAIN DELETE FROM t WHERE k = ?"),
        ] {
            assert_eq!(redact(text), expected);
        }
        assert!(redact(&format!("SELECT \"{}\" FROM t", "é".repeat(5_000))).ends_with("é…"));
    }
}
