//! Syntax errors: where, what was found, what was expected, and what SQL habit may be behind it.
//!
//! They open with Cassandra's phrases, and like it count lines from one and columns from zero.

use std::fmt::Display;

use model::CqlError;

use super::{Class, Keyword, Kind, MAX_DEPTH, Parser};

/// How many characters of the offending token an error quotes.
const QUOTED_CHARS: usize = 40;

impl Parser<'_> {
    /// Only `wanted` could have come here.
    #[cold]
    pub(super) fn mismatch(&self, wanted: Kind) -> CqlError {
        let wanted = match wanted {
            Kind::Keyword(keyword) => format!("{keyword:?}").to_uppercase(),
            Kind::Symbol(symbol) => format!("'{}'", char::from(symbol)),
            _ => "the end of the statement".into(),
        };
        self.unexpected(format_args!("mismatched input '{}' expecting {wanted}", self.found()))
    }

    #[cold]
    pub(super) fn expected(&self, what: impl Display) -> CqlError {
        self.unexpected(format_args!("no viable alternative at input '{}': expected {what}", self.found()))
    }

    #[cold]
    pub(super) fn expected_name(&self, what: &str) -> CqlError {
        match self.token.kind {
            Kind::Keyword(keyword) if keyword.class() == Class::Reserved && self.missing_feature().is_none() => {
                self.expected(format_args!("{what}; a reserved word needs double quotes to be one"))
            }
            _ => self.expected(what),
        }
    }

    #[cold]
    pub(super) fn too_deep(&self) -> CqlError {
        self.located(format_args!("expression or type is more than {MAX_DEPTH} levels deep"))
    }

    fn unexpected(&self, complaint: impl Display) -> CqlError {
        if self.at(Kind::Unterminated) {
            return self.located(match self.text.as_bytes()[self.token.start] {
                b'/' => "unterminated comment",
                b'"' => "unterminated quoted name",
                _ => "unterminated string",
            });
        }
        match self.missing_feature() {
            Some(feature) => self.located(format_args!("{complaint} (CQL has no {feature})")),
            None => self.located(complaint),
        }
    }

    fn located(&self, complaint: impl Display) -> CqlError {
        let before = &self.text[..self.token.start];
        let line = before.split('\n').count();
        let column = before.chars().rev().take_while(|&c| c != '\n').count();
        CqlError::syntax(format!("line {line}:{column} {complaint}"))
    }

    fn found(&self) -> String {
        match self.token.kind {
            Kind::End => "<EOF>".into(),
            _ if self.may_be_secret => "*******".into(),
            _ => self.spelling(self.token).chars().take(QUOTED_CHARS).collect(),
        }
    }

    /// The SQL construct that starts at the current token, if one does.
    fn missing_feature(&self) -> Option<&'static str> {
        // `t AS a LEFT OUTER JOIN` goes wrong four tokens before its JOIN.
        let mut words = std::iter::successors(Some(self.token), |&token| Some(self.after(token))).take(5);
        let before = self.text[..self.token.start].trim_end();
        match self.token.kind {
            Kind::Keyword(Keyword::Or) => Some("OR"),
            Kind::SqlNotEq => Some("<> operator"),
            Kind::Keyword(Keyword::Select) if before.ends_with('(') => Some("subqueries"),
            Kind::Symbol(b'(') if self.next_is(Keyword::Select) => Some("subqueries"),
            _ if self.spelling(self.token).eq_ignore_ascii_case("offset") => Some("OFFSET"),
            _ => words.any(|token| self.spelling(token).eq_ignore_ascii_case("join")).then_some("JOIN"),
        }
    }
}
