//! Matches text as an index does: by its tokens, and with the patterns of LIKE.

use std::borrow::Cow;

use cql::restriction::{IndexUse, Pattern};
use model::index::{Analyzer, Wanted};
use model::{CqlResult, invalid};
use smallvec::SmallVec;

/// It holds if each of its tokens matches one of the text's.
pub(super) struct TextTest<'a> {
    analyzer: &'a Analyzer,
    pattern: Pattern,
    tokens: Vec<String>,
}

impl<'a> TextTest<'a> {
    pub(super) fn new(analyzer: &'a Analyzer, pattern: Pattern, operand: &[u8]) -> Self {
        let mut tokens = Vec::new();
        analyzer.tokens(&String::from_utf8_lossy(operand), |token| tokens.push(token.into_owned()));
        // The longest is likely to be the rarest.
        tokens.sort_by(|a, b| (b.len(), a).cmp(&(a.len(), b)));
        tokens.dedup();
        Self { analyzer, pattern, tokens }
    }

    /// The test of `column LIKE operand`, and the first of the column's `indexes` that answers it.
    pub(super) fn like(column: &str, operand: &[u8], indexes: &'a [IndexUse]) -> CqlResult<(Self, &'a IndexUse)> {
        let (pattern, form, text) = match operand {
            [b'%', text @ .., b'%'] => (Pattern::Contains, "%<term>%", text),
            [text @ .., b'%'] => (Pattern::Prefix, "<term>%", text),
            [b'%', text @ ..] => (Pattern::Suffix, "%<term>", text),
            text => (Pattern::Exact, "<term>", text),
        };
        if text.is_empty() {
            return Err(invalid!("LIKE value can't be empty."));
        }
        let index = indexes.iter().find(|index| index.finds(pattern)).ok_or_else(|| {
            let text = String::from_utf8_lossy(text);
            invalid!("{column} LIKE '{form}' {text} is only supported on properly indexed columns")
        })?;
        Ok((Self::new(&index.analyzer, pattern, text), index))
    }

    /// An operand that has no tokens, such as a stop word, matches nothing.
    pub(super) fn holds(&self, text: &[u8]) -> bool {
        let (text, mut found) = (String::from_utf8_lossy(text), SmallVec::<Cow<str>, 8>::new());
        self.analyzer.tokens(&text, |token| found.push(token));
        let is_found = |wanted: &str| {
            found.iter().any(|token| match self.pattern {
                Pattern::Exact => token == wanted,
                Pattern::Prefix => token.starts_with(wanted),
                Pattern::Suffix => token.ends_with(wanted),
                Pattern::Contains => token.contains(wanted),
            })
        };
        !self.tokens.is_empty() && self.tokens.iter().all(|wanted| is_found(wanted))
    }

    /// A text that passes has all of these.
    pub(super) fn wanted(&self) -> impl Iterator<Item = Wanted<'_>> {
        self.tokens.iter().map(|token| match self.pattern {
            Pattern::Exact => Wanted::Equal(token.as_bytes()),
            Pattern::Prefix => Wanted::StartsWith(token.as_bytes()),
            Pattern::Suffix | Pattern::Contains => Wanted::Contains(token.as_bytes()),
        })
    }
}
