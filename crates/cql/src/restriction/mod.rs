//! From a WHERE clause to a way of reaching its rows, or to the rule that forbids it.
//!
//! `relation` type-checks each relation into a [`Restriction`]. `clause` gathers them, joining those that meet on a
//! column. `keys` says how much of the key they name, and has the rules for a write. `access` applies those for a read,
//! in Cassandra's order, and sorts what is left into the partitions to visit, the rows to seek in each, and the
//! [`Predicate`]s that are tried on rows once they are read. `indexes` knows which of these an index can help with.

mod access;
mod clause;
mod indexes;
mod keys;
mod predicate;
mod refusal;
mod relation;

use std::ops::Range;

pub use access::{Access, Partitions};
pub(crate) use clause::{Clause, Purpose};
pub use indexes::{IndexUse, Pattern};
pub(crate) use indexes::{refuse_expressions, vector_index};
pub(crate) use predicate::duration_holder;
pub use predicate::{Comparison, Operands, Part, Predicate, collection_types};
pub use refusal::{FilteringCause, Refusal};

use crate::term::Term;

/// All that a WHERE clause asks of one column, or of a tuple of neighbouring clustering columns.
#[derive(Debug)]
pub struct Restriction {
    /// Places in the table's `columns`.
    pub columns: Range<usize>,
    /// Whether it was written as a tuple, if only of one column. This changes nothing but error texts.
    pub tuple: bool,
    pub test: Test,
}

#[derive(Debug)]
pub enum Test {
    Equal(Operand),
    In(Vec<Operand>),
    /// `IN ?`: the index of a marker that is bound to a list.
    InMarker(usize),
    Between(Interval<Operand>),
    /// Tests on the contents of a collection, which no key order helps with.
    Contains(Vec<Predicate>),
    Like(Term),
}

/// The right-hand side of a relation.
#[derive(Clone, Debug)]
pub enum Operand {
    Single(Term),
    /// `(a, b)`
    Tuple(Vec<Term>),
    /// The index of a marker that is bound to a whole tuple.
    TupleMarker(usize),
}

/// A range of values, in their own order whatever the clustering order.
#[derive(Clone, Debug)]
pub struct Interval<T> {
    pub lower: Option<End<T>>,
    pub upper: Option<End<T>>,
}

#[derive(Clone, Debug)]
pub struct End<T> {
    pub value: T,
    pub inclusive: bool,
}

/// What a WHERE clause asks of the partition key's token.
#[derive(Debug)]
pub enum Tokens {
    Equal(Term),
    Between(Interval<Term>),
}

impl Restriction {
    pub fn is_in(&self) -> bool {
        matches!(self.test, Test::In(_) | Test::InMarker(_))
    }

    pub fn is_range(&self) -> bool {
        matches!(self.test, Test::Between(_))
    }

    /// Whether the values that it admits lie together in their order, in one run or a few.
    pub(super) fn follows_order(&self) -> bool {
        !matches!(self.test, Test::Contains(_) | Test::Like(_))
    }

    /// The values that `=` or `IN (…)` lists for a single column.
    pub(crate) fn listed_terms(&self) -> impl Iterator<Item = &Term> {
        let operands = match &self.test {
            Test::Equal(operand) => std::slice::from_ref(operand),
            Test::In(operands) => operands,
            _ => &[],
        };
        operands.iter().filter_map(|operand| if let Operand::Single(term) = operand { Some(term) } else { None })
    }

    /// Whether it lists the values that it admits, with `=` or `IN`.
    pub fn lists_values(&self) -> bool {
        matches!(self.test, Test::Equal(_)) || self.is_in()
    }
}
