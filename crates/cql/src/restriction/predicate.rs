//! Tests on the value of a column: the filters of a SELECT, and the conditions of a write.

use std::cmp::Ordering;

use model::schema::Column;
use model::{CqlResult, CqlType, invalid};

use super::IndexUse;
use crate::plan::Planner;
use crate::syntax::ast::{self, Operator};
use crate::term::Term;

#[derive(Debug)]
pub struct Predicate {
    /// A place in the table's `columns`.
    pub column: usize,
    pub part: Part,
    pub comparison: Comparison,
    pub operands: Operands,
    /// Those that can find the rows that may pass, the best first.
    pub indexes: Vec<IndexUse>,
}

/// The part of a column that is tested.
#[derive(Debug)]
pub enum Part {
    Whole,
    /// By a map's key or a list's index.
    Element(Term),
    /// By its position in the user type.
    Field(usize),
}

/// The predicate holds if its comparison does with any of these.
#[derive(Debug)]
pub enum Operands {
    One(Term),
    In(Vec<Term>),
    /// `IN ?`: the index of a marker that is bound to a list.
    InMarker(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less {
        or_equal: bool,
    },
    Greater {
        or_equal: bool,
    },
    Contains,
    ContainsKey,
    /// Its operand has a [`Pattern`](super::Pattern).
    Like,
}

impl Predicate {
    pub(crate) fn new(column: usize, part: Part, comparison: Comparison, operands: Operands) -> Self {
        Self { column, part, comparison, operands, indexes: Vec::new() }
    }

    /// The values that the whole column is compared with, one by one.
    pub(crate) fn compared_terms(&self) -> &[Term] {
        match (&self.part, &self.operands) {
            (Part::Whole, Operands::One(term)) if !self.comparison.is_containment() => std::slice::from_ref(term),
            (Part::Whole, Operands::In(terms)) => terms,
            _ => &[],
        }
    }
}

impl Comparison {
    pub(crate) fn of(operator: Operator) -> Option<Self> {
        Some(match operator {
            Operator::Eq => Self::Equal,
            Operator::NotEq => Self::NotEqual,
            Operator::Lt | Operator::LtEq => Self::Less { or_equal: operator == Operator::LtEq },
            Operator::Gt | Operator::GtEq => Self::Greater { or_equal: operator == Operator::GtEq },
            Operator::Contains => Self::Contains,
            Operator::ContainsKey => Self::ContainsKey,
            Operator::Like => Self::Like,
            Operator::IsNot => return None,
        })
    }

    pub fn operator(self) -> Operator {
        match self {
            Self::Equal => Operator::Eq,
            Self::NotEqual => Operator::NotEq,
            Self::Less { or_equal: false } => Operator::Lt,
            Self::Less { or_equal: true } => Operator::LtEq,
            Self::Greater { or_equal: false } => Operator::Gt,
            Self::Greater { or_equal: true } => Operator::GtEq,
            Self::Contains => Operator::Contains,
            Self::ContainsKey => Operator::ContainsKey,
            Self::Like => Operator::Like,
        }
    }

    pub fn is_range(self) -> bool {
        matches!(self, Self::Less { .. } | Self::Greater { .. })
    }

    pub fn is_containment(self) -> bool {
        matches!(self, Self::Contains | Self::ContainsKey)
    }

    /// Whether a value that stands in `order` to the operand passes. A containment compares elements for equality.
    #[inline]
    pub fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Equal | Self::Contains | Self::ContainsKey | Self::Like => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less { or_equal } => order.is_lt() || (or_equal && order.is_eq()),
            Self::Greater { or_equal } => order.is_gt() || (or_equal && order.is_eq()),
        }
    }
}

impl Planner<'_> {
    /// The operand of `CONTAINS` or `CONTAINS KEY` on something called `name`.
    pub(crate) fn contained(
        &mut self,
        value: &ast::Term,
        comparison: Comparison,
        name: &str,
        ty: &CqlType,
    ) -> CqlResult<Term> {
        match (comparison, ty, collection_types(ty)) {
            (Comparison::ContainsKey, CqlType::Map { key, .. }, _) => self.term(value, &format!("key({name})"), key),
            (Comparison::ContainsKey, ..) => Err(invalid!("Cannot use CONTAINS KEY on non-map column {name}")),
            (_, _, Some((_, element))) => self.term(value, &format!("value({name})"), element),
            _ => Err(invalid!("Cannot use CONTAINS on non-collection column {name}")),
        }
    }

    /// What stands between the brackets of `column[…]`, where the column is a collection.
    pub(crate) fn subscript(&mut self, subscript: &ast::Term, column: &Column) -> CqlResult<Term> {
        let (role, ty) = match &column.ty {
            CqlType::Map { key, .. } => ("key", &**key),
            CqlType::Set { element, .. } => ("value", &**element),
            _ => ("idx", &CqlType::Int),
        };
        self.term(subscript, &format!("{role}({})", column.name), ty)
    }
}

/// For a collection, what CQL calls its kind and the type of its values.
pub fn collection_types(ty: &CqlType) -> Option<(&'static str, &CqlType)> {
    match ty {
        CqlType::List { element, .. } => Some(("list", element)),
        CqlType::Set { element, .. } => Some(("set", element)),
        CqlType::Map { value, .. } => Some(("map", value)),
        _ => None,
    }
}

/// Durations have no order. If `ty` holds any, how Cassandra's refusal of a range describes it, or `Some(None)` for
/// the types that it does not describe.
pub(crate) fn duration_holder(ty: &CqlType) -> Option<Option<&'static str>> {
    ty.references_duration().then_some(match ty {
        CqlType::List { .. } | CqlType::Set { .. } | CqlType::Map { .. } => Some("collections"),
        CqlType::Tuple(_) => Some("tuples"),
        CqlType::User { .. } => Some("UDTs"),
        _ => None,
    })
}
