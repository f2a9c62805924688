//! A refusal as a finding: its place, its rule and its remedies.

use cql::explain::Explanation;
use cql::syntax::script::{Piece, words};
use model::CqlError;
use model::error::ErrorKind;
use query::{Offline, Rehearsal};

use crate::finding::{Finding, Kind, Place};

const FIRST_WORDS: [&str; 9] = ["select", "insert", "update", "delete", "create", "alter", "drop", "use", "truncate"];

pub fn finding<'a>(
    error: &CqlError,
    piece: &Piece,
    place: &Place<'a>,
    offline: &Offline,
    rehearsal: &Rehearsal,
) -> Finding<'a> {
    let (byte, message) = piece.locate(error);
    let is_syntax = *error.kind() == ErrorKind::Syntax;
    let mut finding = Finding::new(Kind::Refusal(if is_syntax { "syntax" } else { "invalid" }), place, message);
    if message != error.message() {
        let at = byte - piece.range.start;
        let token = words(piece.text).find(|word| word.start == at);
        finding.place = place.part(token.unwrap_or(at..at));
        finding.help = slip(&piece.text[..at], finding.place.text());
    } else if error.message().starts_with("No keyspace has been specified") {
        finding.help = Some("if the driver chooses the keyspace, name it with --keyspace".into());
    }
    if let Some(Explanation::Refused(refused)) = rehearsal.explain(piece.text, offline.catalog(), offline.keyspace())
        && refused.error == *error
    {
        finding.place = refused.span.map_or(finding.place, |span| place.part(span));
        if !matches!(refused.rule.name, "syntax" | "invalid") {
            (finding.kind, finding.note) = (Kind::Refusal(refused.rule.name), Some(refused.rule.text));
        }
        finding.remedies = refused.remedies;
    }
    finding
}

/// What may have happened to a file, in which a syntax error is at `token`.
fn slip(before: &str, token: &str) -> Option<String> {
    let starts_line = before.trim_end_matches([' ', '\t']).ends_with('\n');
    match token.chars().next()? {
        first if !first.is_ascii() => Some(format!(
            "U+{:04X} can stand only within quotes; word processors put such characters for plain spaces, quotes and dashes",
            u32::from(first)
        )),
        _ if starts_line && FIRST_WORDS.contains(&&*token.to_ascii_lowercase()) => {
            Some("the statement before this line may lack its semicolon".into())
        }
        _ => None,
    }
}
