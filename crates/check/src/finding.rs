//! What the check finds, and where.

use std::fmt;
use std::ops::Range;

use clap::ValueEnum;
use cql::explain::Remedy;
use cql::syntax::script::words;

pub struct Source {
    pub name: String,
    pub text: String,
}

/// A statement, or a part of one.
#[derive(Clone)]
pub struct Place<'a> {
    pub source: &'a Source,
    pub bytes: Range<usize>,
    /// The statement's lines and the comments above it, which may allow warnings.
    pub surroundings: &'a str,
    /// How many statements came before it.
    pub number: usize,
}

impl<'a> Place<'a> {
    pub fn text(&self) -> &'a str {
        &self.source.text[self.bytes.clone()]
    }

    /// `bytes` count from its own start.
    pub fn part(&self, bytes: Range<usize>) -> Self {
        Self { bytes: self.bytes.start + bytes.start..self.bytes.start + bytes.end, ..self.clone() }
    }

    /// Where it last has this name, or else all of it.
    pub fn last_mention(&self, name: &str) -> Self {
        let is_name = |word: &str| word.eq_ignore_ascii_case(name) || word.strip_circumfix('"', '"') == Some(name);
        let found = words(self.text()).filter(|word| is_name(&self.text()[word.clone()])).last();
        found.map_or_else(|| self.clone(), |word| self.part(word))
    }

    /// Whether it has a comment such as `allow(full-scan, indexed-boolean)`.
    pub fn allows(&self, warning: Warning) -> bool {
        let lists = self.surroundings.split("allow(").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        lists.flat_map(|list| list.split(',')).any(|name| Warning::from_str(name.trim(), true) == Ok(warning))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Warning {
    FullScan,
    UnboundedPartition,
    IndexedUnique,
    IndexedBoolean,
    IndexedUpdated,
    MultiPartitionBatch,
    MixedConditional,
    /// One that the server sends with its answer
    Server,
    /// A command of the shell, which is not checked
    ShellCommand,
}

#[derive(Clone, Copy)]
pub enum Kind {
    /// With the name of the rule.
    Refusal(&'static str),
    Warning(Warning),
}

impl Kind {
    pub fn severity(self) -> &'static str {
        if matches!(self, Self::Refusal(_)) { "error" } else { "warning" }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refusal(rule) => f.write_str(rule),
            Self::Warning(warning) => f.write_str(warning.to_possible_value().expect("none is skipped").get_name()),
        }
    }
}

pub struct Finding<'a> {
    pub kind: Kind,
    /// That of a refusal is the server's.
    pub message: String,
    pub place: Place<'a>,
    /// Why it matters, or which rule it breaks.
    pub note: Option<String>,
    pub help: Option<String>,
    /// Another statement that has a part in it, and which part.
    pub related: Option<(Place<'a>, &'static str)>,
    pub remedies: Vec<Remedy>,
}

impl<'a> Finding<'a> {
    pub fn new(kind: Kind, place: &Place<'a>, message: impl Into<String>) -> Self {
        let (message, place) = (message.into(), place.clone());
        Self { kind, message, place, note: None, help: None, related: None, remedies: Vec::new() }
    }

    pub fn trap(warning: Warning, place: &Place<'a>, message: String, note: &str, help: impl Into<String>) -> Self {
        Self { note: Some(note.into()), help: Some(help.into()), ..Self::new(Kind::Warning(warning), place, message) }
    }
}

pub struct Report<'a> {
    pub statements: usize,
    /// In the order of the statements.
    pub findings: Vec<Finding<'a>>,
}

impl Report<'_> {
    /// How many errors it has, and how many warnings.
    pub fn counts(&self) -> (usize, usize) {
        let errors = self.findings.iter().filter(|finding| matches!(finding.kind, Kind::Refusal(_))).count();
        (errors, self.findings.len() - errors)
    }
}
