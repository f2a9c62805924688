//! Cuts tokens out of a statement. It keeps no state: a token is a function of the text and a position.
//!
//! As in Cassandra the longest match wins, so `a-1` is `a` and `-1`, and `1d` is a duration.

use super::ast::ConstantKind;
use super::keyword::Keyword;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Keyword(Keyword),
    Identifier,
    QuotedName,
    /// `""`, which can name a column of a compact table and nothing else.
    EmptyName,
    Constant(ConstantKind),
    /// `NaN` or `Infinity`, perhaps negative.
    SpecialFloat,
    /// One character of punctuation.
    Symbol(u8),
    LtEq,
    GtEq,
    NotEq,
    /// `<>`, which is a token only so that the error can say that CQL has none.
    SqlNotEq,
    PlusEq,
    MinusEq,
    /// `..`
    Range,
    /// A string, quoted name or comment that the text ends in.
    Unterminated,
    /// A character that starts no token.
    Unknown,
    End,
}

/// The first token at or after `at`.
pub fn token_at(text: &[u8], mut at: usize) -> Token {
    loop {
        let rest = &text[at..];
        at += match rest {
            [b' ' | b'\t' | b'\n' | b'\r', ..] => 1,
            [b'-', b'-', ..] | [b'/', b'/', ..] => run(rest, |byte| !matches!(byte, b'\n' | b'\r')),
            [b'/', b'*', ..] => match closed_by(rest, b"*/") {
                Some(len) => len,
                None => return Token { kind: Kind::Unterminated, start: at, end: text.len() },
            },
            _ => {
                let (kind, len) = token(rest);
                return Token { kind, start: at, end: at + len };
            }
        };
    }
}

#[inline]
fn token(text: &[u8]) -> (Kind, usize) {
    let delimited = |kind, len: Option<usize>| len.map_or((Kind::Unterminated, text.len()), |len| (kind, len));
    match text {
        [] => (Kind::End, 0),
        _ if is_uuid(text) => (Kind::Constant(ConstantKind::Uuid), UUID.len()),
        [b'a'..=b'z' | b'A'..=b'Z', ..] => word(text),
        [b'0', b'x' | b'X', digits @ ..] => {
            (Kind::Constant(ConstantKind::Hex), 2 + run(digits, |byte| byte.is_ascii_hexdigit()))
        }
        [b'0'..=b'9', ..] => number(text),
        [b'-', rest @ ..] => minus(rest),
        [b'\'', ..] => delimited(Kind::Constant(ConstantKind::String), quoted(text)),
        [b'$', b'$', ..] => delimited(Kind::Constant(ConstantKind::String), closed_by(text, b"$$")),
        [b'"', ..] => match quoted(text) {
            Some(2) => (Kind::EmptyName, 2),
            len => delimited(Kind::QuotedName, len),
        },
        [b'<', b'=', ..] => (Kind::LtEq, 2),
        [b'>', b'=', ..] => (Kind::GtEq, 2),
        [b'!', b'=', ..] => (Kind::NotEq, 2),
        [b'<', b'>', ..] => (Kind::SqlNotEq, 2),
        [b'+', b'=', ..] => (Kind::PlusEq, 2),
        [b'.', b'.', ..] => (Kind::Range, 2),
        [symbol, ..] if symbol.is_ascii_punctuation() => (Kind::Symbol(*symbol), 1),
        [_, rest @ ..] => (Kind::Unknown, 1 + run(rest, |byte| byte & 0xC0 == 0x80)),
    }
}

/// The length of the longest prefix whose bytes all pass.
#[inline]
fn run(text: &[u8], passes: impl Fn(u8) -> bool) -> usize {
    text.iter().position(|&byte| !passes(byte)).unwrap_or(text.len())
}

#[inline]
fn digits(text: &[u8]) -> usize {
    run(text, |byte| byte.is_ascii_digit())
}

/// The length of something that opens with two bytes and ends with `close`.
fn closed_by(text: &[u8], close: &[u8; 2]) -> Option<usize> {
    memchr::memmem::find(&text[2..], close).map(|at| at + 4)
}

/// The length of something between two of its first byte, in which that byte is escaped by doubling.
fn quoted(text: &[u8]) -> Option<usize> {
    let (quote, mut len) = (text[0], 1);
    loop {
        len += memchr::memchr(quote, &text[len..])? + 1;
        if text.get(len) != Some(&quote) {
            return Some(len);
        }
        len += 1;
    }
}

const UUID: &[u8] = b"xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

#[inline]
fn is_uuid(text: &[u8]) -> bool {
    text.get(8) == Some(&b'-') && starts_like(text, UUID)
}

/// In `pattern`, `x` stands for a hexadecimal digit and `9` for a decimal one.
fn starts_like(text: &[u8], pattern: &[u8]) -> bool {
    text.len() >= pattern.len()
        && text.iter().zip(pattern).all(|(byte, wanted)| match wanted {
            b'x' => byte.is_ascii_hexdigit(),
            b'9' => byte.is_ascii_digit(),
            _ => byte == wanted,
        })
}

fn word(text: &[u8]) -> (Kind, usize) {
    let len = run(text, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if text[0] == b'P' {
        let duration = iso_duration(text);
        if duration >= len && duration > 1 {
            return (Kind::Constant(ConstantKind::Duration), duration);
        }
    }
    let mut buffer = [0; Keyword::MAX_LEN];
    let Some(lowercase) = buffer.get_mut(..len) else { return (Kind::Identifier, len) };
    for (lower, byte) in lowercase.iter_mut().zip(text) {
        *lower = byte.to_ascii_lowercase();
    }
    let kind = match &*lowercase {
        b"true" | b"false" => Kind::Constant(ConstantKind::Boolean),
        b"nan" | b"infinity" => Kind::SpecialFloat,
        word => Keyword::from_lowercase(word).map_or(Kind::Identifier, Kind::Keyword),
    };
    (kind, len)
}

/// A minus sign, and as much of `rest` as belongs with it.
fn minus(rest: &[u8]) -> (Kind, usize) {
    let (kind, len) = match rest {
        [b'=', ..] => (Kind::MinusEq, 1),
        [b'0'..=b'9', ..] => number(rest),
        [b'P' | b'N' | b'n' | b'I' | b'i', ..] => match word(rest) {
            signed @ (Kind::SpecialFloat | Kind::Constant(ConstantKind::Duration), _) => signed,
            _ => (Kind::Symbol(b'-'), 0),
        },
        _ => (Kind::Symbol(b'-'), 0),
    };
    (kind, 1 + len)
}

fn number(text: &[u8]) -> (Kind, usize) {
    let whole = digits(text);
    let mut len = whole;
    match &text[whole..] {
        // In a slice, `1..2` starts at 1 and `1...2` at `1.`.
        [b'.', b'.', b'.', ..] => return (Kind::Constant(ConstantKind::Float), whole + 1),
        [b'.', b'.', ..] => return (Kind::Constant(ConstantKind::Integer), whole),
        [b'.', fraction @ ..] => len += 1 + digits(fraction),
        rest if duration_unit(rest) > 0 => return (Kind::Constant(ConstantKind::Duration), duration(text)),
        _ => {}
    }
    if let [b'e' | b'E', exponent @ ..] = &text[len..] {
        let sign = usize::from(matches!(exponent, [b'+' | b'-', ..]));
        if let count @ 1.. = digits(&exponent[sign..]) {
            len += 1 + sign + count;
        }
    }
    (Kind::Constant(if len == whole { ConstantKind::Integer } else { ConstantKind::Float }), len)
}

#[inline]
fn duration_unit(text: &[u8]) -> usize {
    match text {
        [0xC2, 0xB5, b's' | b'S', ..] => 3, // µs
        [b'm' | b'M', b'o' | b'O', ..] | [b'm' | b'M' | b'u' | b'U' | b'n' | b'N', b's' | b'S', ..] => 2,
        [unit, ..] => usize::from(matches!(unit.to_ascii_lowercase(), b'y' | b'w' | b'd' | b'h' | b'm' | b's')),
        [] => 0,
    }
}

/// The length of a duration such as `1h30m`.
fn duration(text: &[u8]) -> usize {
    let mut len = 0;
    loop {
        let count = digits(&text[len..]);
        let unit = duration_unit(&text[len + count..]);
        if count == 0 || unit == 0 {
            return len;
        }
        len += count + unit;
    }
}

/// The length of an ISO 8601 duration, or 1 if the leading `P` starts none.
fn iso_duration(text: &[u8]) -> usize {
    const ALTERNATIVE: &[u8] = b"P9999-99-99T99:99:99";
    if starts_like(text, ALTERNATIVE) {
        return ALTERNATIVE.len();
    }
    // Where a run of amounts ends that starts at `at`, with some of `units` in their order.
    let amounts = |at: usize, units: &[u8]| {
        units.iter().fold(at, |at, unit| match digits(&text[at..]) {
            count @ 1.. if text.get(at + count) == Some(unit) => at + count + 1,
            _ => at,
        })
    };
    if let weeks @ 2.. = amounts(1, b"W") {
        return weeks;
    }
    let date = amounts(1, b"YMD");
    match text.get(date) {
        Some(b'T') if amounts(date + 1, b"HMS") > date + 1 => amounts(date + 1, b"HMS"),
        _ => date,
    }
}
