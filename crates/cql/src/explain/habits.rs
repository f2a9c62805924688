//! Finds what SQL has and CQL lacks in a statement that does not parse.

use super::draft::Outline;
use super::words::Word;
use super::{Breach, Rule};
use crate::syntax::keyword::Keyword as K;
use crate::syntax::lexer::Kind;

/// A rule's name and text.
type Habit = (&'static str, &'static str);

const OR: Habit =
    ("no-or", "CQL has no OR. IN lists the values of one column, and anything else takes several queries.");
pub(super) const NOT_EQUAL: Habit =
    ("no-not-equal", "WHERE has no != or NOT, since no key or index finds all rows but some.");
pub(super) const NULL_TEST: Habit = ("no-null-test", "WHERE cannot test for null, which is not stored.");
const BETWEEN: Habit = ("no-between", "CQL has no BETWEEN. A range is written with >= and <=.");
const OFFSET: Habit =
    ("no-offset", "CQL has no OFFSET, which would read all that it skips. Drivers page through results.");
const JOIN: Habit = ("no-join", "CQL has no joins, since the rows of two tables lie on different nodes.");
const SUBQUERY: Habit = ("no-subquery", "CQL has no subqueries. A statement reads one table, once.");

/// Whether it stands between two tables after a FROM.
pub(super) fn joins(word: &Word) -> bool {
    word.says("join") || word.is(b',')
}

/// The first in the text.
pub(super) fn find(outline: &Outline) -> Option<Breach> {
    let breach = |(name, text): Habit, word: &Word, column| Breach {
        rule: Rule { name, text: text.into() },
        column,
        span: Some(word.span()),
    };
    let mut before_where = outline.head[1..].iter().chain(outline.table).chain(outline.body);
    if let Some(word) = before_where.find(|word| word.is(K::Select) && word.depth > 0) {
        return Some(breach(SUBQUERY, word, None));
    } else if let Some(word) = outline.body.iter().find(|word| outline.head[0].is(K::Select) && joins(word)) {
        return Some(breach(JOIN, word, None));
    }
    let in_relation = outline.relations.iter().find_map(|words| {
        let habit = |(at, word): (usize, &Word)| match word.kind {
            Kind::Keyword(K::Or) => Some((OR, at)),
            Kind::Keyword(K::Select) if at > 0 && words[at - 1].is(b'(') => Some((SUBQUERY, at)),
            Kind::Keyword(K::Is) if words.get(at + 1).is_some_and(|next| next.is(K::Null)) => Some((NULL_TEST, at)),
            Kind::Keyword(K::Not) if !words[..at].last().is_some_and(|it| it.is(K::Is)) => Some((NOT_EQUAL, at)),
            Kind::SqlNotEq if words.get(at + 1).is_some_and(|next| next.is(K::Null)) => Some((NULL_TEST, at)),
            Kind::SqlNotEq => Some((NOT_EQUAL, at)),
            _ => (at > 0 && words[at - 1].kind.is_name() && word.says("between")).then_some((BETWEEN, at)),
        };
        let (habit, at) = words.iter().enumerate().find_map(habit)?;
        let start = words[..at].iter().rposition(|word| word.is(K::And) || word.is(K::Or)).map_or(0, |it| it + 1);
        let mut subject = words[start..].iter().skip_while(|word| word.is(b'(') || word.is(K::Not));
        let column = subject.next().and_then(Word::name);
        // Otherwise it is a function or a table.
        let column = column.filter(|_| !subject.next().is_some_and(|next| next.is(b'(') || next.is(b'.')));
        Some(breach(habit, &words[at], column.filter(|_| habit != OR)))
    });
    in_relation.or_else(|| outline.offset.first().map(|word| breach(OFFSET, word, None)))
}
