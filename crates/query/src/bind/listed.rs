//! The values of a relation's operands.

use std::borrow::Cow;

use cql::restriction::{Operand, Restriction, Test};
use cql::syntax::ast::Joined;
use cql::term::{Bindings, Value};
use model::schema::{Column, Table};
use model::types::{Bound, composite};
use model::{CqlError, CqlResult, CqlType, invalid};
use smallvec::SmallVec;

use super::Role;

/// The values of one or more neighbouring key columns.
pub(super) type Tuple<'a> = SmallVec<Cow<'a, [u8]>, 4>;

/// Appends the values of a restriction that is an equality.
#[inline]
pub(super) fn equal<'a>(
    restriction: &Restriction,
    operand: &'a Operand,
    table: &Table,
    bindings: &Bindings<'a>,
    role: Role,
    out: &mut Tuple<'a>,
) -> CqlResult<()> {
    let columns = &table.columns[restriction.columns.clone()];
    let mut push = |column: &Column, value| match value {
        Value::Bytes(bytes) => {
            out.push(bytes);
            Ok(())
        }
        Value::Null if role == Role::Key && restriction.tuple => {
            Err(invalid!("Invalid null value for column {}", column.name))
        }
        missing => Err(no_value(&missing, column, role)),
    };
    if let Operand::Single(term) = operand {
        return push(&columns[0], term.bind(bindings)?);
    }
    let mut fields = fields(operand, columns, bindings)?.into_iter();
    columns.iter().try_for_each(|column| push(column, fields.next().unwrap_or(Value::Null)))
}

/// The choices of a restriction that is an `IN`, each once and in the order of their values, laid end to end.
pub(super) fn choices<'a>(
    restriction: &'a Restriction,
    table: &Table,
    bindings: &Bindings<'a>,
    role: Role,
) -> CqlResult<Vec<Cow<'a, [u8]>>> {
    let columns = &table.columns[restriction.columns.clone()];
    let mut values = Vec::new();
    let mut push = |fields: Fields<'a>| {
        let mut fields = fields.into_iter();
        columns.iter().try_for_each(|column| {
            match fields.next().unwrap_or(Value::Null) {
                Value::Bytes(bytes) => values.push(bytes),
                // A filter is on one column, and no value equals null.
                Value::Null if role == Role::Filter => {}
                Value::Null if restriction.tuple => {
                    let names = Joined(columns.iter().map(|column| &column.name));
                    return Err(invalid!("Invalid null value in condition for columns: [{names}]"));
                }
                missing => return Err(no_value(&missing, column, role)),
            }
            Ok(())
        })
    };
    match (&restriction.test, &columns[0]) {
        (Test::In(operands), _) => operands.iter().try_for_each(|it| push(fields(it, columns, bindings)?))?,
        (&Test::InMarker(marker), Column { name, ty, .. }) => match (bindings.values[marker], restriction.tuple) {
            (Bound::Null, true) => return Err(invalid!("Invalid null value for IN restriction")),
            (Bound::Null, false) => return Err(invalid!("Invalid null value for column {name}")),
            (Bound::Unset, true) => return Err(invalid!("Invalid unset value for in({})", names(columns))),
            (Bound::Unset, false) => return Err(invalid!("Invalid unset value for column {name}")),
            (Bound::Bytes(list), true) => {
                list_items(list)?.try_for_each(|tuple| push(tuple_fields(tuple.unwrap_or_default(), columns)?))?;
            }
            (Bound::Bytes(list), false) => {
                list_items(list)?.try_for_each(|item| push(Fields::from([accept(ty, item)?])))?;
            }
        },
        _ => unreachable!("only IN has choices"),
    }

    let mut sorted: Vec<_> = values.chunks(columns.len()).collect();
    sorted.sort_by(|a, b| compare(columns, a, b));
    sorted.dedup_by(|a, b| compare(columns, a, b).is_eq());
    Ok(sorted.concat())
}

/// Orders two tuples by their values, whatever the clustering order.
pub(super) fn compare(columns: &[Column], a: &[impl AsRef<[u8]>], b: &[impl AsRef<[u8]>]) -> std::cmp::Ordering {
    let mut orders = columns.iter().zip(a).zip(b).map(|((column, a), b)| column.ty.compare(a.as_ref(), b.as_ref()));
    orders.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
}

pub(super) type Fields<'a> = SmallVec<Value<'a>, 1>;

/// The values in `operand`, which may be fewer than `columns`.
#[inline]
pub(super) fn fields<'a>(operand: &'a Operand, columns: &[Column], bindings: &Bindings<'a>) -> CqlResult<Fields<'a>> {
    match operand {
        Operand::Single(term) => Ok(Fields::from([term.bind(bindings)?])),
        Operand::Tuple(terms) => (terms.iter().enumerate())
            .map(|(index, term)| match term.bind(bindings)? {
                Value::Unset => Err(invalid!("Invalid unset value for tuple field number {index}")),
                value => Ok(value),
            })
            .collect(),
        Operand::TupleMarker(marker) => match bindings.values[*marker] {
            Bound::Null => Ok(Fields::from([Value::Null])),
            Bound::Unset => Err(invalid!("Invalid unset value for tuple ({})", names(columns))),
            Bound::Bytes(tuple) => tuple_fields(tuple, columns),
        },
    }
}

fn tuple_fields<'a>(tuple: &'a [u8], columns: &[Column]) -> CqlResult<Fields<'a>> {
    let count = count_items(tuple).ok_or_else(|| invalid!("Not enough bytes to read a tuple"))?;
    if count > columns.len() {
        return Err(invalid!("Tuple value contained too many fields (expected {}, got {count})", columns.len()));
    }
    composite::fields(tuple).zip(columns).map(|(field, column)| accept(&column.ty, field)).collect()
}

/// The items of a list that was bound to `IN ?`. Unlike those of a column's list, they may be null.
pub(super) fn list_items(list: &[u8]) -> CqlResult<impl Iterator<Item = Option<&[u8]>>> {
    match list.get(4..).and_then(count_items).map(|count| count.cmp(&composite::count(list))) {
        Some(std::cmp::Ordering::Equal) => Ok(composite::items(list)),
        Some(std::cmp::Ordering::Greater) => Err(invalid!("Unexpected extraneous bytes after list value")),
        _ => Err(invalid!("Not enough bytes to read a list")),
    }
}

/// `None` if the last item is cut short.
fn count_items(mut bytes: &[u8]) -> Option<usize> {
    let mut count = 0;
    while !bytes.is_empty() {
        composite::take_item(&mut bytes)?;
        count += 1;
    }
    Some(count)
}

pub(super) fn accept<'a>(ty: &CqlType, value: Option<&'a [u8]>) -> CqlResult<Value<'a>> {
    value.map_or(Ok(Value::Null), |value| ty.accept(value).map(Value::Bytes))
}

/// The refusal of a value that is null or unset.
#[cold]
pub(crate) fn no_value(value: &Value, Column { name, .. }: &Column, role: Role) -> CqlError {
    match (role, matches!(value, Value::Unset)) {
        (Role::Key, false) => invalid!("Invalid null value in condition for column {name}"),
        (Role::Key, true) => invalid!("Invalid unset value for column {name}"),
        (Role::Filter, false) => invalid!("Unsupported null value for column {name}"),
        (Role::Filter, true) => invalid!("Unsupported unset value for column {name}"),
    }
}

fn names(columns: &[Column]) -> String {
    columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join(",")
}
