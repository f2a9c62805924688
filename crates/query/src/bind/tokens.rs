//! The keys whose tokens a statement admits.

use std::ops::Bound;

use cql::restriction::{End, Tokens};
use cql::term::{Bindings, Term};
use model::key::Partitioner;
use model::{CqlResult, invalid};

/// A stretch of the ring, which does not wrap. No key equals either end.
#[derive(Default)]
pub(crate) struct KeyRange {
    start: Option<Vec<u8>>,
    end: Option<Vec<u8>>,
}

impl KeyRange {
    /// `None` if no key can lie in it.
    #[inline]
    pub(crate) fn bind(
        tokens: Option<&Tokens>,
        partitioner: Partitioner,
        bindings: &Bindings,
    ) -> CqlResult<Option<Self>> {
        fn end(end: &Option<End<Term>>) -> Option<(&Term, bool)> {
            end.as_ref().map(|end| (&end.value, end.inclusive))
        }
        match tokens {
            None => Ok(Some(Self::default())),
            Some(Tokens::Equal(token)) => {
                Self::between(Some((token, true)), Some((token, true)), partitioner, bindings)
            }
            Some(Tokens::Between(it)) => Self::between(end(&it.lower), end(&it.upper), partitioner, bindings),
        }
    }

    /// Each end is a token, and whether it is included.
    fn between(
        lower: Option<(&Term, bool)>,
        upper: Option<(&Term, bool)>,
        partitioner: Partitioner,
        bindings: &Bindings,
    ) -> CqlResult<Option<Self>> {
        let token = |term: &Term| match term.bind(bindings)?.bytes() {
            Some(token) if !token.is_empty() => Ok(token.to_vec()),
            _ => Err(invalid!("Invalid null token value")),
        };
        let beside = |token: &[u8], before| {
            if before { partitioner.bound_before(token) } else { partitioner.bound_after(token) }
        };
        let start = lower.map(|(term, inclusive)| token(term).map(|token| beside(&token, inclusive))).transpose()?;
        let upper = upper.map(|(term, inclusive)| token(term).map(|token| (token, inclusive))).transpose()?;
        let end = upper.filter(|(token, _)| !partitioner.is_minimum(token));
        let end = end.and_then(|(token, inclusive)| beside(&token, !inclusive));
        Ok(match start {
            Some(None) => None,
            Some(start) if end.is_some() && start >= end => None,
            start => Some(Self { start: start.flatten(), end }),
        })
    }

    #[inline]
    pub(crate) fn contains(&self, key: &[u8]) -> bool {
        !self.is_after(key) && self.end.as_deref().is_none_or(|end| key < end)
    }

    #[inline]
    pub(crate) fn is_after(&self, key: &[u8]) -> bool {
        self.start.as_deref().is_some_and(|start| key < start)
    }

    pub(crate) fn start(&self) -> Bound<&[u8]> {
        self.start.as_deref().map_or(Bound::Unbounded, Bound::Included)
    }

    pub(crate) fn end(&self) -> Bound<&[u8]> {
        self.end.as_deref().map_or(Bound::Unbounded, Bound::Excluded)
    }
}
