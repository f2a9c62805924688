//! A script of several statements, as in a .cql file: from bytes to text, and from text to statements.
//!
//! It is cut by the parser's own lexer, so the two agree on where each string, quoted name and comment ends.

use std::ops::Range;

use encoding_rs::UTF_8;
use model::CqlError;
use model::error::ErrorKind;

use super::keyword::Keyword;
use super::lexer::{Kind, token_at};

/// Why a file's bytes are no script.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotText {
    #[error("line {line} is not valid {encoding}; save the file as UTF-8")]
    Malformed { line: usize, encoding: &'static str },
    #[error("line {line} has a zero byte, as UTF-16 and binary files do; save the file as UTF-8")]
    ZeroByte { line: usize },
}

/// Reads UTF-8, or what a byte-order mark names. Lines then end in `\n`, within strings too.
pub fn decode(bytes: &[u8]) -> Result<String, NotText> {
    let (text, encoding, is_malformed) = UTF_8.decode(bytes);
    // A carriage return by itself may be data, unless it is how this file ends its lines.
    let text = text.replace(if text.contains('\n') { "\r\n" } else { "\r" }, "\n");
    let line_of = |wanted| text.find(wanted).map(|at| Position::of(&text, at).line);
    if let Some(line) = line_of('\0') {
        return Err(NotText::ZeroByte { line });
    }
    if is_malformed && let Some(line) = line_of(char::REPLACEMENT_CHARACTER) {
        return Err(NotText::Malformed { line, encoding: encoding.name() });
    }
    Ok(text)
}

/// One statement of a script. It need not be valid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece<'a> {
    /// From its first token to its semicolon, with any comments between them.
    pub text: &'a str,
    /// Where that is in the script, in bytes.
    pub range: Range<usize>,
    /// False if the script ends before its semicolon, or within a string, a comment or a batch.
    pub is_finished: bool,
}

impl Piece<'_> {
    fn cut_at_line(self) -> Self {
        let text = self.text;
        if !ends_with_line(text) {
            return self;
        }
        let mut end = 0;
        for (kind, token) in tokens(text, 0) {
            if text[end..token.start].contains('\n') {
                break;
            } else if kind == Kind::Unterminated {
                return self;
            }
            end = token.end;
        }
        Self { text: &text[..end], range: self.range.start..self.range.start + end, is_finished: true }
    }

    /// The byte of the script that a refusal of this statement is about, and its text. A syntax error loses the place
    /// that it starts with, which counts from the start of the statement.
    pub fn locate<'e>(&self, error: &'e CqlError) -> (usize, &'e str) {
        let placed = || {
            let (place, message) = error.message().strip_prefix("line ")?.split_once(' ')?;
            let (line, column) = place.split_once(':')?;
            let earlier = self.text.split_inclusive('\n').take(line.parse::<usize>().ok()?.checked_sub(1)?);
            let start: usize = earlier.map(str::len).sum();
            let within: usize = self.text[start..].chars().take(column.parse().ok()?).map(char::len_utf8).sum();
            Some((self.range.start + start + within, message))
        };
        placed().filter(|_| *error.kind() == ErrorKind::Syntax).unwrap_or((self.range.start, error.message()))
    }
}

/// Cuts one statement at a time, and passes over empty ones. Only the last can be unfinished.
pub fn statements(script: &str) -> impl Iterator<Item = Piece<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || next_statement(script, at).inspect(|piece| at = piece.range.end))
}

/// The same for a script of the shell, in which DESCRIBE and any [command](is_command) but COPY also end with their line.
pub fn statements_and_commands(script: &str) -> impl Iterator<Item = Piece<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || next_statement(script, at).map(Piece::cut_at_line).inspect(|piece| at = piece.range.end))
}

/// The first words of the shell's commands, of which a server knows nothing.
pub const COMMANDS: [&str; 17] = [
    "?",
    "capture",
    "clear",
    "cls",
    "consistency",
    "copy",
    "exit",
    "expand",
    "help",
    "history",
    "login",
    "paging",
    "quit",
    "serial",
    "show",
    "source",
    "tracing",
];

pub fn is_command(statement: &str) -> bool {
    starts_with(statement, &COMMANDS)
}

/// Whether the shell takes it without a semicolon.
pub fn ends_with_line(statement: &str) -> bool {
    (is_command(statement) || starts_with(statement, &["desc", "describe"])) && !starts_with(statement, &["copy"])
}

fn starts_with(statement: &str, any: &[&str]) -> bool {
    words(statement).next().is_some_and(|first| any.iter().any(|it| it.eq_ignore_ascii_case(&statement[first.clone()])))
}

fn next_statement(script: &str, at: usize) -> Option<Piece<'_>> {
    const SEMICOLON: Kind = Kind::Symbol(b';');

    let mut tokens = tokens(script, at);
    // Files that have been joined have a byte-order mark at each seam.
    let (first, mut range) = tokens.find(|(kind, range)| *kind != SEMICOLON && &script[range.clone()] != "\u{FEFF}")?;
    let (mut is_in_batch, mut is_finished) = (false, false);
    let mut last = first;
    for (index, (kind, token)) in tokens.enumerate() {
        let is_batch_word = matches!(kind, Kind::Keyword(Keyword::Batch | Keyword::Unlogged | Keyword::Counter));
        // BEGIN may follow EXPLAIN or EXPLAIN ANALYZE.
        is_in_batch |= index < 3 && last == Kind::Keyword(Keyword::Begin) && is_batch_word;
        is_in_batch &= kind != Kind::Keyword(Keyword::Apply);
        (range.end, last) = (token.end, kind);
        if kind == SEMICOLON && !is_in_batch {
            is_finished = true;
            break;
        }
    }
    Some(Piece { text: &script[range.clone()], range, is_finished })
}

/// The kind and the bytes of each token from `at` on.
pub fn tokens(text: &str, mut at: usize) -> impl Iterator<Item = (Kind, Range<usize>)> {
    std::iter::from_fn(move || {
        let token = token_at(text.as_bytes(), at);
        at = token.end;
        (token.kind != Kind::End).then_some((token.kind, token.start..token.end))
    })
}

/// The bytes of each token: a word, a constant, a quoted name or a symbol. Between them is only space and comments.
pub fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    tokens(text, 0).map(|(_, range)| range)
}

/// A place in a text as editors give it: both count from one, and the column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    pub fn of(text: &str, byte: usize) -> Self {
        let before = &text[..byte];
        let line = 1 + memchr::memchr_iter(b'\n', before.as_bytes()).count();
        Self { line, column: 1 + before.chars().rev().take_while(|&c| c != '\n').count() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(script: &str) -> Vec<(&str, bool)> {
        let pieces = statements(script).inspect(|piece| assert_eq!(&script[piece.range.clone()], piece.text));
        pieces.map(|piece| (piece.text, piece.is_finished)).collect()
    }

    #[test]
    fn only_a_bare_semicolon_ends_a_statement() {
        let whole = [
            "SELECT 'a;''b;', \"c;\", $$;'$$ FROM t;",
            "SELECT a -- b;\n// c;\n/* d; */ FROM t;",
            "begin unlogged batch DELETE FROM t WHERE k = 'APPLY BATCH;'; DELETE FROM t WHERE k = 1; Apply Batch ;",
            "EXPLAIN BEGIN BATCH DELETE FROM t WHERE k = 1; APPLY BATCH;",
            "BEGIN;",
        ];
        let script = format!("-- it's; a title\n{} /* the end; */", whole.join(";\n\u{FEFF} "));
        assert_eq!(cut(&script), whole.map(|text| (text, true)));
    }

    #[test]
    fn the_last_statement_may_be_unfinished() {
        for last in ["USE b", "SELECT 'a;", "SELECT $$;", "/* a;", "BEGIN BATCH DELETE FROM t WHERE k = 1;"] {
            assert_eq!(cut(&format!("USE a; {last}")), [("USE a;", true), (last, false)]);
        }
        assert_eq!(cut("USE a -- a;"), [("USE a", false)]);
    }

    #[test]
    fn a_command_of_the_shell_ends_with_its_line() {
        let whole = ["consistency ONE", "DESC t", "SOURCE 'a\nb';", "COPY t\nTO 'a';", "SELECT show\nFROM t;"];
        let script = whole.join(" -- a comment\n");
        assert_eq!(Vec::from_iter(statements_and_commands(&script).map(|piece| piece.text)), whole);
        assert_eq!(whole.map(is_command), [true, false, true, true, false]);
    }

    #[test]
    fn a_syntax_error_is_placed_in_the_script() {
        let script = "USE a; SELECT 'é'\n  FROM \"é\" WHERE OR;";
        let piece = statements(script).nth(1).unwrap();
        let error = crate::syntax::parse(piece.text).unwrap_err();
        let (byte, message) = piece.locate(&error);
        assert_eq!((&script[byte..], Position::of(script, byte)), ("OR;", Position { line: 2, column: 18 }));
        assert!(message.starts_with("no viable alternative"), "{message}");
    }

    #[test]
    fn files_read_alike_however_they_were_saved() {
        let clean = "USE é;\nSELECT 'a\nb';\n";
        let utf_16: Vec<_> = format!("\u{FEFF}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let others = [format!("\u{FEFF}{clean}"), clean.replace('\n', "\r\n"), clean.replace('\n', "\r")];
        for bytes in others.iter().map(String::as_bytes).chain([&utf_16[..]]) {
            assert_eq!(decode(bytes).unwrap(), clean);
        }
        assert_eq!(decode(&utf_16[2..]), Err(NotText::ZeroByte { line: 1 }));
        assert_eq!(decode(b"USE a;\r\nUSE \xE9;"), Err(NotText::Malformed { line: 2, encoding: "UTF-8" }));
    }
}
