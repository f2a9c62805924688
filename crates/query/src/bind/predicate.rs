//! Tries filters and conditions on values.

use std::borrow::Cow;

use cql::restriction::{Comparison, IndexUse, Operands, Part, Pattern, Predicate};
use cql::term::{Bindings, Value};
use model::schema::{Column, IndexKind, Table};
use model::types::{Bound, composite, number};
use model::{CqlResult, CqlType, invalid};

use super::text::TextTest;
use super::{Role, listed};
use crate::indexed::{ENTRY_OVERHEAD, MAX_LEGACY_BYTES};

pub(crate) struct BoundPredicate<'a> {
    pub(super) part: BoundPart<'a>,
    /// The type of that part.
    pub(super) ty: &'a CqlType,
    pub(super) comparison: Comparison,
    /// The operands that are not null. Several are in order.
    pub(super) operands: Vec<Cow<'a, [u8]>>,
    /// The one that finds the rows that may pass.
    pub(super) index: Option<&'a IndexUse>,
    /// If present, it is tried in place of a comparison.
    pub(super) text: Option<Box<TextTest<'a>>>,
    /// Whether it holds where there is no value.
    if_null: bool,
}

pub(super) enum BoundPart<'a> {
    Whole,
    Key(&'a CqlType, Cow<'a, [u8]>),
    Index(usize),
    Field(usize),
}

impl<'a> BoundPredicate<'a> {
    /// A test in a WHERE clause, which null never passes.
    pub(crate) fn filter(predicate: &'a Predicate, table: &'a Table, bindings: &Bindings<'a>) -> CqlResult<Self> {
        let column @ Column { name, .. } = &table.columns[predicate.column];
        let missing = |value: &Value| if matches!(value, Value::Unset) { "unset" } else { "null" };
        let mut bound = Self::new(predicate, column, bindings, |key| {
            invalid!("Unsupported {} map key for column {name}", missing(key))
        })?;
        let operands = bound
            .operands(predicate, bindings, |list| invalid!("Invalid {} value for column {name}", missing(list)))?;
        for operand in operands {
            match (operand, &predicate.operands, &predicate.part) {
                (Value::Bytes(bytes), ..) => bound.operands.push(bytes),
                (Value::Null, Operands::In(_) | Operands::InMarker(_), _) => {}
                (value, _, Part::Element(_)) => {
                    return Err(invalid!("Unsupported {} map value for column {name}", missing(&value)));
                }
                (value, ..) => return Err(listed::no_value(&value, column, Role::Filter)),
            }
        }
        bound.choose_index(predicate, name)?;
        Ok(bound.sorted())
    }

    fn choose_index(&mut self, predicate: &'a Predicate, column: &str) -> CqlResult<()> {
        self.index = predicate.indexes.first();
        let (Some(index), Operands::One(_), [operand]) = (self.index, &predicate.operands, &self.operands[..]) else {
            return Ok(());
        };
        let key_bytes = if let BoundPart::Key(_, key) = &self.part { key.len() + ENTRY_OVERHEAD } else { 0 };
        if self.comparison == Comparison::Like {
            let (text, index) = TextTest::like(column, operand, &predicate.indexes)?;
            (self.text, self.index) = (Some(Box::new(text)), Some(index));
        } else if !index.analyzer.is_plain() {
            self.text = Some(Box::new(TextTest::new(&index.analyzer, Pattern::Exact, operand)));
        } else if index.kind == IndexKind::Legacy && key_bytes + operand.len() > MAX_LEGACY_BYTES {
            return Err(invalid!("Index expression values may not be larger than 64K"));
        }
        Ok(())
    }

    /// A test in an IF clause, where null equals null and differs from every value.
    pub(crate) fn condition(predicate: &'a Predicate, table: &'a Table, bindings: &Bindings<'a>) -> CqlResult<Self> {
        let column = &table.columns[predicate.column];
        let unset = || invalid!("Invalid 'unset' value in condition");
        let mut bound = Self::new(predicate, column, bindings, |key| match key {
            Value::Unset => unset(),
            _ => invalid!("Invalid null value for {} element access", kind(&column.ty)),
        })?;
        let operands = bound.operands(predicate, bindings, |list| match list {
            Value::Unset => unset(),
            _ => invalid!("Invalid null list in IN condition"),
        })?;

        let (comparison, operator) = (predicate.comparison, predicate.comparison.operator());
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        // Such a collection is null when it is empty.
        let empty_is_null = bound.ty.is_collection() && bound.ty.is_multi_cell() && !comparison.is_containment();
        let mut has_null = false;
        for operand in operands {
            match operand {
                Value::Unset if matches!(predicate.operands, Operands::One(_)) => return Err(unset()),
                Value::Unset => {}
                Value::Bytes(bytes) if !empty_is_null || composite::count(&bytes) > 0 => bound.operands.push(bytes),
                _ if is_equality => has_null = true,
                Value::Null => return Err(invalid!("Invalid comparison with null for operator \"{operator}\"")),
                Value::Bytes(_) => {
                    return Err(invalid!(
                        "Invalid comparison with an empty {} for operator \"{operator}\"",
                        kind(bound.ty)
                    ));
                }
            }
        }
        bound.if_null = if comparison == Comparison::NotEqual { !has_null } else { has_null };
        Ok(bound.sorted())
    }

    /// One with no operands yet. `no_key` words the refusal of a subscript that is null or unset.
    fn new(
        predicate: &'a Predicate,
        column: &'a Column,
        bindings: &Bindings<'a>,
        no_key: impl Fn(&Value) -> model::CqlError,
    ) -> CqlResult<Self> {
        let (part, ty) = match (&predicate.part, &column.ty) {
            (Part::Whole, ty) => (BoundPart::Whole, ty),
            (&Part::Field(field), ty) => (BoundPart::Field(field), ty.child(field).unwrap_or(ty)),
            (Part::Element(subscript), ty) => match (subscript.bind(bindings)?, ty) {
                (Value::Bytes(wanted), CqlType::Map { key, value, .. }) => (BoundPart::Key(key, wanted), &**value),
                (Value::Bytes(index), _) => {
                    let index = number::integer(&index).ok_or_else(|| no_key(&Value::Null))?;
                    let index = usize::try_from(index).map_err(|_| invalid!("Invalid negative list index {index}"))?;
                    (BoundPart::Index(index), ty.child(0).unwrap_or(ty))
                }
                (missing, _) => return Err(no_key(&missing)),
            },
        };
        Ok(Self {
            part,
            ty,
            comparison: predicate.comparison,
            operands: Vec::new(),
            index: None,
            text: None,
            if_null: false,
        })
    }

    /// `no_list` words the refusal of an `IN ?` that is null or unset.
    fn operands(
        &self,
        predicate: &'a Predicate,
        bindings: &Bindings<'a>,
        no_list: impl Fn(&Value) -> model::CqlError,
    ) -> CqlResult<Vec<Value<'a>>> {
        match &predicate.operands {
            Operands::One(term) => Ok(vec![term.bind(bindings)?]),
            Operands::In(terms) => terms.iter().map(|term| term.bind(bindings)).collect(),
            Operands::InMarker(marker) => match bindings.values[*marker] {
                Bound::Null => Err(no_list(&Value::Null)),
                Bound::Unset => Err(no_list(&Value::Unset)),
                Bound::Bytes(list) => listed::list_items(list)?.map(|item| listed::accept(self.ty, item)).collect(),
            },
        }
    }

    fn sorted(mut self) -> Self {
        self.operands.sort_by(|a, b| self.ty.compare(a, b));
        self
    }

    /// Whether it holds for this value of its column.
    #[inline]
    pub(crate) fn holds(&self, column: Option<&[u8]>) -> bool {
        let Some(value) = column.and_then(|column| self.part_of(column)) else { return self.if_null };
        match (self.comparison, &self.operands[..]) {
            (Comparison::Contains | Comparison::ContainsKey, [wanted]) => self.contains(value, wanted),
            (_, [operand]) => self.accepts(self.ty, value, operand),
            (comparison, []) => comparison == Comparison::NotEqual,
            (_, operands) => operands.binary_search_by(|operand| self.ty.compare(operand, value)).is_ok(),
        }
    }

    #[inline]
    fn accepts(&self, ty: &CqlType, value: &[u8], operand: &[u8]) -> bool {
        match &self.text {
            Some(text) => text.holds(value),
            None => self.comparison.accepts(ty.compare(value, operand)),
        }
    }

    #[inline]
    fn part_of<'v>(&self, column: &'v [u8]) -> Option<&'v [u8]> {
        match &self.part {
            BoundPart::Whole => Some(column),
            BoundPart::Key(ty, wanted) => {
                composite::entries(column).find(|(key, _)| ty.compare(key, wanted).is_eq()).map(|(_, value)| value)
            }
            BoundPart::Index(index) => composite::elements(column).nth(*index),
            BoundPart::Field(index) => composite::field(column, *index),
        }
    }

    fn contains(&self, collection: &[u8], wanted: &[u8]) -> bool {
        let (skip, step) = match self.ty {
            CqlType::Map { .. } => (usize::from(self.comparison == Comparison::Contains), 2),
            _ => (0, 1),
        };
        let mut candidates = composite::parts(self.ty, collection).skip(skip).step_by(step);
        candidates.any(|(ty, candidate)| candidate.is_some_and(|candidate| self.accepts(ty, candidate, wanted)))
    }
}

fn kind(collection: &CqlType) -> &'static str {
    cql::restriction::collection_types(collection).map_or("", |(kind, _)| kind)
}
