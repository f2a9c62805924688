//! Where a plan meets the values of one request: keys, stretches of rows, and tests on values.
//!
//! A key value may be neither null nor unset. Cassandra words that differently for each form of relation, and
//! `listed` and `spans` keep its words.

mod keys;
mod listed;
mod lookups;
mod predicate;
mod spans;
mod text;
mod tokens;

pub(crate) use keys::Product;
pub(crate) use listed::no_value;
pub(crate) use lookups::Lookups;
pub(crate) use predicate::BoundPredicate;
pub(crate) use spans::Spans;
pub(crate) use tokens::KeyRange;

use cql::term::{Bindings, Term, Value};
use model::CqlResult;
use model::types::number;

/// What a restriction is used as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Key,
    /// It needed ALLOW FILTERING.
    Filter,
}

/// The value of a LIMIT, TTL, TIMESTAMP, list index or counter step.
pub(crate) enum Integer {
    /// Also an empty value.
    Null,
    /// Also a clause that is absent.
    Unset,
    Is(i64),
}

impl Integer {
    #[inline]
    pub(crate) fn bind(term: Option<&Term>, bindings: &Bindings) -> CqlResult<Self> {
        let Some(term) = term else { return Ok(Self::Unset) };
        Ok(match term.bind(bindings)? {
            Value::Null => Self::Null,
            Value::Unset => Self::Unset,
            Value::Bytes(bytes) => number::integer(&bytes).map_or(Self::Null, Self::Is),
        })
    }
}
