//! The IF clause of a write.

use std::borrow::Cow;

use model::schema::{Column, Table};
use model::{CqlResult, CqlType, invalid};

use crate::plan::Planner;
use crate::restriction::{Comparison, Operands, Part, Predicate, collection_types, duration_holder};
use crate::syntax::ast;

#[derive(Debug)]
pub enum Precondition {
    NotExists,
    Exists,
    /// Those on regular columns come first, which is their order in the answer.
    Conditions(Vec<Predicate>),
}

impl Precondition {
    pub(super) fn plan(planner: &mut Planner, precondition: &ast::Precondition) -> CqlResult<Self> {
        Ok(match precondition {
            ast::Precondition::NotExists => Self::NotExists,
            ast::Precondition::Exists => Self::Exists,
            ast::Precondition::Conditions(conditions) => {
                let mut predicates =
                    conditions.iter().map(|it| condition(planner, it)).collect::<CqlResult<Vec<_>>>()?;
                predicates.sort_by_key(|predicate| planner.table.columns[predicate.column].is_static());
                Self::Conditions(predicates)
            }
        })
    }

    pub fn predicates(&self) -> &[Predicate] {
        match self {
            Self::NotExists | Self::Exists => &[],
            Self::Conditions(predicates) => predicates,
        }
    }

    /// Whether it tests a static column, or else a regular one.
    pub(super) fn tests(&self, table: &Table, is_static: bool) -> bool {
        self.predicates().iter().any(|predicate| table.columns[predicate.column].is_static() == is_static)
    }
}

fn condition(planner: &mut Planner, ast::Condition { target, test }: &ast::Condition) -> CqlResult<Predicate> {
    let index = planner.column_index(&target.column)?;
    let column = &planner.table.columns[index];
    if column.ty == CqlType::Counter {
        return Err(invalid!("Conditions on counters are not supported"));
    }
    let (part, name, ty) = subject(planner, column, &target.part)?;
    let (comparison, operands) = match test {
        ast::Test::Compare(operator, value) => {
            let comparison = Comparison::of(*operator).ok_or_else(|| invalid!("Unsupported condition: {operator}"))?;
            let operand = match duration_holder(ty).filter(|_| comparison.is_range()) {
                Some(Some(holder)) => {
                    Err(invalid!("Slice conditions are not supported on {holder} containing durations"))
                }
                Some(None) => Err(invalid!("Slice conditions ( {operator} ) are not supported on durations")),
                None if comparison.is_containment() => planner.contained(value, comparison, &name, ty),
                None => planner.term(value, &name, ty),
            };
            (comparison, Operands::One(operand?))
        }
        ast::Test::In(values) => {
            let terms = values.iter().map(|value| planner.term(value, &name, ty));
            (Comparison::Equal, Operands::In(terms.collect::<CqlResult<_>>()?))
        }
        ast::Test::InMarker(marker) => (Comparison::Equal, Operands::InMarker(planner.list_marker(marker, &name, ty))),
    };
    if column.is_primary_key() {
        return Err(invalid!("PRIMARY KEY column '{}' cannot have IF conditions", column.name));
    }
    Ok(Predicate::new(index, part, comparison, operands))
}

/// The tested part of `column`, with its name and type.
fn subject<'a>(
    planner: &mut Planner,
    column: &'a Column,
    part: &ast::Part,
) -> CqlResult<(Part, Cow<'a, str>, &'a CqlType)> {
    let Column { name, ty, .. } = column;
    match part {
        ast::Part::Whole => Ok((Part::Whole, name.into(), ty)),
        ast::Part::Element(key) => match collection_types(ty) {
            None => Err(invalid!("Invalid element access syntax for non-collection column {name}")),
            Some(("set", _)) => Err(invalid!("Invalid element access syntax for set column {name}")),
            Some((_, element)) => {
                Ok((Part::Element(planner.subscript(key, column)?), format!("value({name})").into(), element))
            }
        },
        ast::Part::Field(field) => {
            let found = if let CqlType::User { definition, .. } = ty { definition.field(field) } else { None };
            let (position, ty) = found.ok_or_else(|| invalid!("Unknown field {field} for column {name}"))?;
            Ok((Part::Field(position), format!("{name}.{field}").into(), ty))
        }
    }
}
