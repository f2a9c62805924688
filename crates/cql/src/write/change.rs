//! What a write does to one column.

use std::fmt::Display;

use model::schema::Column;
use model::{CqlError, CqlResult, CqlType, invalid};

use crate::plan::Planner;
use crate::restriction::collection_types;
use crate::syntax::ast::{self, Operation};
use crate::term::{self, Markers, Term};

#[derive(Debug)]
pub struct Change {
    /// A place in the table's `columns`.
    pub column: usize,
    pub action: Action,
}

/// An unset value changes nothing, and a null deletes what it is assigned to.
#[derive(Debug)]
pub enum Action {
    /// Sets a column that is one cell.
    Set(Term),
    /// Sets a column that has a cell for each element or field.
    Replace(Term),
    Delete,
    /// Adds to a set or a map, or appends to a list.
    Extend(Term),
    Prepend(Term),
    /// Removes a set of elements from a set, or of keys from a map.
    RemoveKeys(Term),
    /// Removes from a list every element that equals one of a list.
    RemoveValues(Term),
    /// Sets a map's entry. With no value, deletes that or a set's element.
    AtKey {
        key: Term,
        value: Option<Term>,
    },
    /// Sets a list's element. With no value, deletes it.
    AtIndex {
        index: Term,
        value: Option<Term>,
    },
    /// Sets a user type's field. With no value, deletes it.
    AtField {
        field: usize,
        value: Option<Term>,
    },
    /// Moves a counter.
    Count {
        amount: Term,
        negate: bool,
    },
    /// Adds to a number or appends to a string, which only a conditional write can do safely. The markers of `sum` are not
    /// the client's: they are for the present value and the operand.
    Add {
        operand: Term,
        sum: Term,
    },
}

impl Change {
    /// Whether it depends on the column's present value.
    pub fn reads(&self) -> bool {
        matches!(self.action, Action::RemoveValues(_) | Action::AtIndex { .. } | Action::Add { .. })
    }
}

pub(super) fn set(column: &Column, value: Term) -> CqlResult<Action> {
    match &column.ty {
        CqlType::Counter => Err(invalid!(
            "Cannot set the value of counter column {} (counters can only be incremented/decremented, not set)",
            column.name
        )),
        ty if ty.is_multi_cell() => Ok(Action::Replace(value)),
        _ => Ok(Action::Set(value)),
    }
}

pub(super) fn assignment(
    planner: &mut Planner,
    column: &Column,
    operation: &Operation,
    conditional: bool,
) -> CqlResult<Action> {
    let Column { name, ty, .. } = column;
    let refuse = |what: &str| Err(invalid!("Invalid operation ({}) for {what} {name}", describe(name, operation)));
    let collection = collection_types(ty);
    let on_elements = matches!(operation, Operation::SetElement { .. } | Operation::Add(_) | Operation::Subtract(_));
    if on_elements && ty.is_collection() && !ty.is_multi_cell() {
        return refuse("frozen collection column");
    }
    match operation {
        Operation::Set(value) => set(column, planner.term(value, name, ty)?),
        Operation::SetElement { key, value } => match collection {
            None => refuse("non collection column"),
            Some(("set", _)) => refuse("set column"),
            Some((_, element)) => {
                let key = planner.subscript(key, column)?;
                Ok(at_element(column, key, Some(planner.term(value, &format!("value({name})"), element)?)))
            }
        },
        Operation::SetField { field, value } => match ty {
            CqlType::User { definition, frozen: false } => {
                let (position, ty) = definition.field(field).ok_or_else(|| no_field(name, field))?;
                let value = planner.term(value, &format!("{name}.{field}"), ty)?;
                Ok(Action::AtField { field: position, value: Some(value) })
            }
            CqlType::User { .. } => refuse("frozen UDT column"),
            _ => refuse("non-UDT column"),
        },
        Operation::Add(value) => match ty {
            CqlType::List { .. } | CqlType::Set { .. } => planner.term(value, name, ty).map(Action::Extend),
            CqlType::Map { .. } => (planner.term(value, name, ty).map(Action::Extend))
                .map_err(|_| invalid!("Value for a map addition has to be a map, but was: '{value}'")),
            CqlType::Counter => Ok(Action::Count { amount: planner.term(value, name, ty)?, negate: false }),
            CqlType::Tuple(_) | CqlType::User { .. } => refuse("tuple column"),
            _ if !conditional => refuse("non counter column"),
            _ if ty.is_number() || matches!(ty, CqlType::Text | CqlType::Ascii) => {
                Ok(Action::Add { operand: planner.term(value, name, ty)?, sum: sum_of_two(planner, column)? })
            }
            _ => refuse("non-numeric and non-text type"),
        },
        Operation::Subtract(value) => match ty {
            CqlType::List { .. } => planner.term(value, name, ty).map(Action::RemoveValues),
            CqlType::Set { .. } => planner.term(value, name, ty).map(Action::RemoveKeys),
            CqlType::Map { key, .. } => {
                let keys = CqlType::Set { element: key.clone(), frozen: true };
                (planner.term(value, name, &keys).map(Action::RemoveKeys))
                    .map_err(|_| invalid!("Value for a map substraction has to be a set, but was: '{value}'"))
            }
            CqlType::Counter => Ok(Action::Count { amount: planner.term(value, name, ty)?, negate: true }),
            _ => refuse("non counter column"),
        },
        Operation::Prepend(value) => match (planner.term(value, name, ty)?, ty) {
            (elements, CqlType::List { frozen: false, .. }) => Ok(Action::Prepend(elements)),
            (_, CqlType::List { .. }) => refuse("frozen list column"),
            _ => refuse("non list column"),
        },
    }
}

pub(super) fn deletion(planner: &mut Planner, column: &Column, part: &ast::Part) -> CqlResult<Action> {
    let Column { name, ty, .. } = column;
    match (part, ty) {
        (ast::Part::Whole, _) => Ok(Action::Delete),
        (ast::Part::Element(_), _) if !ty.is_collection() => {
            Err(invalid!("Invalid deletion operation for non collection column {name}"))
        }
        (ast::Part::Element(_), _) if !ty.is_multi_cell() => {
            Err(invalid!("Invalid deletion operation for frozen collection column {name}"))
        }
        (ast::Part::Element(key), _) => Ok(at_element(column, planner.subscript(key, column)?, None)),
        (ast::Part::Field(field), CqlType::User { definition, frozen: false }) => {
            let (position, _) = definition.field(field).ok_or_else(|| no_field(name, field))?;
            Ok(Action::AtField { field: position, value: None })
        }
        (ast::Part::Field(_), CqlType::User { .. }) => {
            Err(invalid!("Frozen UDT column {name} does not support field deletions"))
        }
        (ast::Part::Field(_), _) => Err(invalid!("Invalid field deletion operation for non-UDT column {name}")),
    }
}

fn sum_of_two(planner: &Planner, column: &Column) -> CqlResult<Term> {
    let [left, right] = [0, 1].map(|index| {
        let marker = ast::Term::Marker(ast::Marker { index, name: None });
        Box::new(ast::Term::TypeHint { ty: Box::new(ast::TypeName::Native(column.ty.clone())), term: Box::new(marker) })
    });
    let sum = ast::Term::Arithmetic { operator: ast::Arithmetic::Add, left, right };
    term::prepare(&sum, column.into(), &planner.scope, &mut Markers::new(2))
}

fn at_element(column: &Column, subscript: Term, value: Option<Term>) -> Action {
    match column.ty {
        CqlType::List { .. } => Action::AtIndex { index: subscript, value },
        _ => Action::AtKey { key: subscript, value },
    }
}

fn no_field(column: &str, field: &str) -> CqlError {
    invalid!("UDT column {column} does not have a field named {field}")
}

fn describe(name: &str, operation: &Operation) -> impl Display {
    std::fmt::from_fn(move |f| match operation {
        Operation::Set(value) => write!(f, "{name} = {value}"),
        Operation::SetElement { key, value } => write!(f, "{name}[{key}] = {value}"),
        Operation::SetField { field, value } => write!(f, "{name}.{field} = {value}"),
        Operation::Add(value) => write!(f, "{name} = {name} + {value}"),
        Operation::Subtract(value) => write!(f, "{name} = {name} - {value}"),
        // The sign is Cassandra's slip.
        Operation::Prepend(value) => write!(f, "{name} = {value} - {name}"),
    })
}
