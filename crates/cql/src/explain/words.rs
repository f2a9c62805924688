//! A statement as a flat list of tokens, for text that need not parse.

use std::ops::Range;

use crate::syntax::keyword::Keyword as K;
use crate::syntax::lexer::{Kind, token_at};
use crate::syntax::parse_name;

#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    /// How many brackets are open around it. A bracket is outside itself.
    pub depth: usize,
    /// Whether it is a `?`, or the colon of a `:name`.
    pub is_marker: bool,
}

impl Word<'_> {
    pub fn is(&self, kind: impl Into<Kind>) -> bool {
        self.kind == kind.into()
    }

    /// For the words of SQL that are plain names in CQL.
    pub fn says(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    /// As the schema would spell it, if it can be a name.
    pub fn name(&self) -> Option<String> {
        parse_name(self.text).map(Into::into)
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// The tokens of `text`, but for the semicolons that end it.
pub(super) fn words(text: &str) -> Vec<Word<'_>> {
    let (mut words, mut open, mut at) = (Vec::<Word>::new(), Vec::new(), 0);
    while let token = token_at(text.as_bytes(), at)
        && token.kind != Kind::End
    {
        if let Kind::Symbol(b')' | b']' | b'}') = token.kind {
            open.pop();
        }
        // In braces, a colon after a key comes before its value.
        let follows_key = open.last() == Some(&b'{')
            && !words.last().is_some_and(|last| matches!(last.kind, Kind::Symbol(it) if !b")]}?".contains(&it)));
        let is_marker = token.kind == Kind::Symbol(b'?') || (token.kind == Kind::Symbol(b':') && !follows_key);
        let (kind, start) = (token.kind, token.start);
        words.push(Word { kind, text: &text[start..token.end], start, depth: open.len(), is_marker });
        if let Kind::Symbol(bracket @ (b'(' | b'[' | b'{')) = token.kind {
            open.push(bracket);
        }
        at = token.end;
    }
    while words.pop_if(|last| last.is(b';')).is_some() {}
    words
}

/// As they were written, but on one line and without comments.
pub(super) fn spell(words: &[Word]) -> String {
    let mut text = String::new();
    for (at, word) in words.iter().enumerate() {
        if at > 0 && words[at - 1].span().end < word.start {
            text.push(' ');
        }
        text += word.text;
    }
    text
}

/// The place of the first word that passes, outside any brackets.
pub(super) fn find(words: &[Word], test: impl Fn(&Word) -> bool) -> Option<usize> {
    words.iter().position(|word| word.depth == words[0].depth && test(word))
}

/// What lies between the words that pass, outside any brackets.
pub(super) fn split<'w, 'a>(words: &'w [Word<'a>], mut test: impl FnMut(&Word) -> bool) -> Vec<&'w [Word<'a>]> {
    words.split(|word| word.depth == words[0].depth && test(word)).collect()
}

/// What an AND joins. That of a BETWEEN joins nothing, and an OR outside brackets makes the whole one.
pub(super) fn conjuncts<'w, 'a>(words: &'w [Word<'a>]) -> Vec<&'w [Word<'a>]> {
    if find(words, |word| word.is(K::Or)).is_some() {
        return vec![words];
    }
    let (mut in_between, mut follows_subject) = (false, false);
    split(words, |word| {
        in_between |= follows_subject && word.says("between");
        follows_subject = word.kind.is_name() || word.is(b')') || word.is(b']') || (follows_subject && word.is(K::Not));
        word.is(K::And) && !std::mem::take(&mut in_between)
    })
}

/// What is inside one pair of parentheses that holds all the rest.
pub(super) fn inside<'w, 'a>(words: &'w [Word<'a>]) -> Option<&'w [Word<'a>]> {
    let [first, inner @ .., last] = words else { return None };
    (first.is(b'(') && last.is(b')') && inner.iter().all(|word| word.depth > first.depth)).then_some(inner)
}

/// Without any of the pairs of parentheses that hold all the rest.
pub(super) fn unwrapped<'w, 'a>(words: &'w [Word<'a>]) -> &'w [Word<'a>] {
    let pairs =
        words.iter().zip(words.iter().rev()).take_while(|(open, close)| open.is(b'(') && close.is(b')')).count();
    let middle = &words[pairs..words.len() - pairs];
    let pairs = middle.iter().map(|word| word.depth.saturating_sub(words[0].depth)).fold(pairs, usize::min);
    &words[pairs..words.len() - pairs]
}

/// The writes of a batch, or else the one statement.
pub(super) fn statements<'w, 'a>(words: &'w [Word<'a>]) -> Vec<&'w [Word<'a>]> {
    if !words.first().is_some_and(|first| first.is(K::Begin)) {
        return vec![words];
    }
    let starts = |word: &Word| matches!(word.kind, Kind::Keyword(K::Insert | K::Update | K::Delete));
    let parts = words.chunk_by(|_, next| !starts(next) && !next.is(K::Apply) && !next.is(b';'));
    parts.filter(|part| starts(&part[0])).collect()
}
