//! The shell's own commands. Anything else is CQL, and the server's to judge.

use std::path::PathBuf;

use anyhow::{Context, Result};
use cql::syntax::script::{COMMANDS, ends_with_line, words};
use scylla::statement::{Consistency, SerialConsistency};
use uuid::Uuid;

use crate::settings::expand_home;

/// A setting that is `None` is being asked for.
#[derive(Debug, PartialEq)]
pub enum Command {
    Cql,
    Copy,
    Describe,
    Capture(Option<PathBuf>),
    CaptureOff,
    Clear,
    Consistency(Option<Consistency>),
    SerialConsistency(Option<SerialConsistency>),
    Exit,
    Expand(Option<bool>),
    Help(Vec<String>),
    History(Option<usize>),
    Login { role: String, password: Option<String> },
    Paging(Option<bool>),
    PageSize(i32),
    ShowHost,
    ShowReplicas { token: i64, keyspace: Option<String> },
    ShowSession(Uuid),
    ShowVersion,
    Source(PathBuf),
    Tracing(Option<bool>),
}

const LEVELS: [(&str, Consistency); 11] = [
    ("ANY", Consistency::Any),
    ("ONE", Consistency::One),
    ("TWO", Consistency::Two),
    ("THREE", Consistency::Three),
    ("QUORUM", Consistency::Quorum),
    ("ALL", Consistency::All),
    ("LOCAL_ONE", Consistency::LocalOne),
    ("LOCAL_QUORUM", Consistency::LocalQuorum),
    ("EACH_QUORUM", Consistency::EachQuorum),
    ("SERIAL", Consistency::Serial),
    ("LOCAL_SERIAL", Consistency::LocalSerial),
];

pub fn level_names() -> impl Iterator<Item = &'static str> {
    LEVELS.iter().map(|(name, _)| *name)
}

pub fn level_name(level: Consistency) -> &'static str {
    LEVELS.iter().find(|(_, it)| *it == level).expect("every level is listed").0
}

/// The first word of each command.
pub fn names() -> impl Iterator<Item = &'static str> {
    COMMANDS.into_iter().filter(|name| *name != "?").chain(["desc", "describe"])
}

pub fn is_command(word: &str) -> bool {
    word == "?" || names().any(|name| name.eq_ignore_ascii_case(word))
}

/// The tokens of a statement, less its semicolons.
pub fn tokens(text: &str) -> impl Iterator<Item = &str> {
    words(text).map(|range| &text[range]).filter(|word| *word != ";")
}

pub fn first_word(text: &str) -> String {
    tokens(text).next().unwrap_or_default().to_lowercase()
}

impl Command {
    pub fn parse(text: &str) -> Result<Self> {
        match tokens(text).next() {
            Some(first) if first.eq_ignore_ascii_case("copy") => Ok(Self::Copy),
            Some(first) if ends_with_line(first) => {
                Self::of_tokens(&Vec::from_iter(tokens(text))).with_context(|| improper(text))
            }
            _ => Ok(Self::Cql),
        }
    }

    fn of_tokens(given: &[&str]) -> Option<Self> {
        let upper = Vec::from_iter(given.iter().map(|word| word.to_uppercase()));
        let switch = |words: &[&str]| match words {
            [] => Some(None),
            ["ON"] => Some(Some(true)),
            ["OFF"] => Some(Some(false)),
            _ => None,
        };
        Some(match &Vec::from_iter(upper.iter().map(String::as_str))[..] {
            ["DESC" | "DESCRIBE", ..] => Self::Describe,
            ["CAPTURE"] => Self::Capture(None),
            ["CAPTURE", "OFF"] => Self::CaptureOff,
            ["CAPTURE", _] => Self::Capture(Some(expand_home(string(given[1])?))),
            ["CLEAR" | "CLS"] => Self::Clear,
            ["CONSISTENCY"] => Self::Consistency(None),
            ["CONSISTENCY", level] => Self::Consistency(Some(LEVELS.iter().find(|(name, _)| name == level)?.1)),
            ["SERIAL", "CONSISTENCY"] => Self::SerialConsistency(None),
            ["SERIAL", "CONSISTENCY", "SERIAL"] => Self::SerialConsistency(Some(SerialConsistency::Serial)),
            ["SERIAL", "CONSISTENCY", "LOCAL_SERIAL"] => Self::SerialConsistency(Some(SerialConsistency::LocalSerial)),
            ["EXIT" | "QUIT"] => Self::Exit,
            ["EXPAND", rest @ ..] => Self::Expand(switch(rest)?),
            ["HELP" | "?", ..] => Self::Help(upper[1..].to_vec()),
            ["HISTORY"] => Self::History(None),
            ["HISTORY", count] => Self::History(Some(count.parse().ok()?)),
            ["LOGIN", _] => Self::Login { role: role(given[1]), password: None },
            ["LOGIN", _, _] => Self::Login { role: role(given[1]), password: Some(string(given[2])?) },
            ["PAGING", size] if let Ok(size @ 0..) = size.parse() => Self::PageSize(size),
            ["PAGING", rest @ ..] => Self::Paging(switch(rest)?),
            ["SHOW", "HOST"] => Self::ShowHost,
            ["SHOW", "REPLICAS", token] | ["SHOW", "REPLICAS", token, _] => {
                Self::ShowReplicas { token: token.parse().ok()?, keyspace: given.get(3).copied().map(name) }
            }
            ["SHOW", "SESSION", id] => Self::ShowSession(id.parse().ok()?),
            ["SHOW", "VERSION"] => Self::ShowVersion,
            ["SOURCE", _] => Self::Source(expand_home(string(given[1])?)),
            ["TRACING", rest @ ..] => Self::Tracing(switch(rest)?),
            _ => return None,
        })
    }
}

pub fn improper(text: &str) -> String {
    format!("Improper {} command.", tokens(text).next().unwrap_or_default())
}

fn unquote(token: &str, quote: &str) -> Option<String> {
    Some(token.strip_prefix(quote)?.strip_suffix(quote)?.replace(&quote.repeat(2), quote))
}

fn string(token: &str) -> Option<String> {
    unquote(token, "'").or_else(|| Some(token.strip_prefix("$$")?.strip_suffix("$$")?.into()))
}

/// What an identifier names.
pub fn name(token: &str) -> String {
    unquote(token, "\"").unwrap_or_else(|| token.to_lowercase())
}

/// Like `-u`, a bare word keeps its case.
fn role(token: &str) -> String {
    string(token).or_else(|| unquote(token, "\"")).unwrap_or_else(|| token.into())
}
