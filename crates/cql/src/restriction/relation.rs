//! Type-checks one relation at a time.

use std::ops::Range;

use model::schema::{Column, ColumnKind};
use model::{CqlError, CqlResult, CqlType, invalid};

use super::{Comparison, End, Interval, Operand, Operands, Part, Predicate, Refusal, Restriction, Test, Tokens};
use super::{collection_types, duration_holder};
use crate::plan::{PlanResult, Planner};
use crate::syntax::ast::{self, Joined, Name, Operator, Relation};

pub(super) enum Checked {
    Columns(Restriction),
    Token(Tokens),
    /// It restricts no column, and is refused later.
    Expression,
}

pub(super) fn check(planner: &mut Planner, relation: &Relation) -> PlanResult<Checked> {
    let operator = match relation {
        Relation::Column { test, .. } | Relation::Tuple { test, .. } => match test {
            ast::Test::Compare(operator, _) => Some(*operator),
            ast::Test::In(_) | ast::Test::InMarker(_) => None,
        },
        Relation::Element { operator, .. } | Relation::Token { operator, .. } => Some(*operator),
        Relation::Expression { .. } => None,
    };
    let column = || relation.columns()[0].to_string();
    match operator {
        Some(Operator::NotEq) => {
            return Err(Refusal::NotEqual { relation: relation.to_string(), column: column() }.into());
        }
        Some(Operator::IsNot) => {
            return Err(Refusal::NotNull { relation: relation.to_string(), column: column() }.into());
        }
        _ => {}
    }
    match relation {
        Relation::Column { column, test } => {
            let index = planner.column_index(column)?;
            let test = on_column(planner, index, test)?;
            Ok(Checked::Columns(Restriction { columns: index..index + 1, tuple: false, test }))
        }
        Relation::Element { column, key, operator, value } => {
            let index = planner.column_index(column)?;
            let test = Test::Contains(vec![on_entry(planner, index, key, *operator, value)?]);
            Ok(Checked::Columns(Restriction { columns: index..index + 1, tuple: false, test }))
        }
        Relation::Tuple { columns, test } => {
            let columns = tuple_columns(planner, columns, relation)?;
            let test = on_tuple(planner, &planner.table.columns[columns.clone()], test)?;
            Ok(Checked::Columns(Restriction { columns, tuple: true, test }))
        }
        Relation::Token { columns, operator, value } => {
            check_token_columns(planner, columns)?;
            let value = planner.term(value, "partition key token", &planner.scope.partitioner.token_type())?;
            Ok(Checked::Token(interval(*operator, value).map_or_else(Tokens::Equal, Tokens::Between)))
        }
        Relation::Expression { .. } => Ok(Checked::Expression),
    }
}

/// The interval that `operator` bounds, or `value` back if it bounds none.
fn interval<T>(operator: Operator, value: T) -> Result<Interval<T>, T> {
    match Comparison::of(operator) {
        Some(Comparison::Less { or_equal }) => {
            Ok(Interval { lower: None, upper: Some(End { value, inclusive: or_equal }) })
        }
        Some(Comparison::Greater { or_equal }) => {
            Ok(Interval { lower: Some(End { value, inclusive: or_equal }), upper: None })
        }
        _ => Err(value),
    }
}

fn compare(operator: Operator, operand: Operand) -> Test {
    interval(operator, operand).map_or_else(Test::Equal, Test::Between)
}

/// A list of one is an equality, for every rule.
fn one_of(operands: Vec<Operand>) -> Test {
    <[Operand; 1]>::try_from(operands).map_or_else(Test::In, |[only]| Test::Equal(only))
}

fn on_column(planner: &mut Planner, index: usize, test: &ast::Test) -> CqlResult<Test> {
    let column = &planner.table.columns[index];
    let Column { name, ty, .. } = column;
    match test {
        ast::Test::Compare(operator, value) => {
            let comparison = Comparison::of(*operator);
            if let Some(comparison) = comparison.filter(|comparison| comparison.is_containment()) {
                let operands = Operands::One(planner.contained(value, comparison, name, ty)?);
                return Ok(Test::Contains(vec![Predicate::new(index, Part::Whole, comparison, operands)]));
            }
            check_ordered(ty, *operator)?;
            check_whole(column, operator)?;
            let value = planner.term(value, name, ty)?;
            Ok(if *operator == Operator::Like { Test::Like(value) } else { compare(*operator, Operand::Single(value)) })
        }
        ast::Test::In(values) => {
            check_whole(column, "IN")?;
            let operands = values.iter().map(|value| planner.term(value, name, ty).map(Operand::Single));
            operands.collect::<CqlResult<_>>().map(one_of)
        }
        ast::Test::InMarker(marker) => {
            check_whole(column, "IN")?;
            Ok(Test::InMarker(planner.list_marker(marker, name, ty)))
        }
    }
}

fn check_ordered(ty: &CqlType, operator: Operator) -> CqlResult<()> {
    match duration_holder(ty).filter(|_| Comparison::of(operator).is_some_and(Comparison::is_range)) {
        Some(Some(holder)) => Err(invalid!("Slice restrictions are not supported on {holder} containing durations")),
        Some(None) => Err(invalid!("Slice restrictions are not supported on duration columns")),
        None => Ok(()),
    }
}

/// Only what is stored as one cell can be compared as a whole.
fn check_whole(Column { name, ty, .. }: &Column, operator: impl std::fmt::Display) -> CqlResult<()> {
    match collection_types(ty) {
        _ if !ty.is_multi_cell() => Ok(()),
        Some(_) => Err(invalid!("Collection column '{name}' ({ty}) cannot be restricted by a '{operator}' relation")),
        None => Err(invalid!("Non-frozen UDT column '{name}' ({ty}) cannot be restricted by any relation")),
    }
}

fn on_entry(
    planner: &mut Planner,
    index: usize,
    key: &ast::Term,
    operator: Operator,
    value: &ast::Term,
) -> CqlResult<Predicate> {
    let column = &planner.table.columns[index];
    let Column { name, ty, .. } = column;
    check_ordered(ty, operator)?;
    match ty {
        CqlType::List { .. } => {
            Err(invalid!("Indexes on list entries ({name}[index] = value) are not currently supported."))
        }
        CqlType::Map { frozen: true, .. } => {
            Err(invalid!("Map-entry equality predicates on frozen map column {name} are not supported"))
        }
        CqlType::Map { .. } if operator != Operator::Eq => {
            Err(invalid!("Only EQ relations are supported on map entries"))
        }
        CqlType::Map { .. } => {
            let key = Part::Element(planner.subscript(key, column)?);
            let value = Operands::One(planner.contained(value, Comparison::Contains, name, ty)?);
            Ok(Predicate::new(index, key, Comparison::Equal, value))
        }
        _ => Err(invalid!("Column {name} cannot be used as a map")),
    }
}

fn tuple_columns(planner: &Planner, names: &[Name], relation: &Relation) -> CqlResult<Range<usize>> {
    let mut columns = 0..0;
    for name in names {
        let index = planner.column_index(name)?;
        if !matches!(planner.table.columns[index].kind, ColumnKind::Clustering { .. }) {
            return Err(invalid!(
                "Multi-column relations can only be applied to clustering columns but was applied to: {name}"
            ));
        } else if columns.is_empty() {
            columns = index..index;
        } else if columns.contains(&index) {
            return Err(invalid!("Column \"{name}\" appeared twice in a relation: {relation}"));
        } else if index != columns.end {
            return Err(invalid!(
                "Clustering columns must appear in the PRIMARY KEY order in multi-column relations: {relation}"
            ));
        }
        columns.end += 1;
    }
    Ok(columns)
}

fn on_tuple(planner: &mut Planner, columns: &[Column], test: &ast::Test) -> CqlResult<Test> {
    let names = || columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join(",");
    let ty = || CqlType::Tuple(columns.iter().map(|column| column.ty.clone()).collect());
    let mut operand = |value: &ast::Term| match value {
        ast::Term::Tuple(fields) if fields.len() != columns.len() => {
            Err(invalid!("Expected {} elements in value tuple, but got {}: {value}", columns.len(), fields.len()))
        }
        ast::Term::Tuple(fields) => {
            let terms = fields.iter().zip(columns).map(|(field, column)| planner.term(field, &column.name, &column.ty));
            terms.collect::<CqlResult<_>>().map(Operand::Tuple)
        }
        ast::Term::Marker(marker) => Ok(Operand::TupleMarker(planner.marker(marker, &format!("({})", names()), &ty()))),
        other => Err(invalid!("Expected a tuple or a marker, but got {other}")),
    };
    match test {
        ast::Test::Compare(operator, value) => Ok(compare(*operator, operand(value)?)),
        ast::Test::In(values) => values.iter().map(operand).collect::<CqlResult<_>>().map(one_of),
        ast::Test::InMarker(marker) => Ok(Test::InMarker(planner.list_marker(marker, &names(), &ty()))),
    }
}

fn check_token_columns(planner: &Planner, names: &[Name]) -> CqlResult<()> {
    let key = planner.table.partition_key();
    let mut given = names.iter().map(|name| planner.column_index(name)).collect::<CqlResult<Vec<_>>>()?;
    if given.iter().copied().eq(0..key.len()) {
        return Ok(());
    }
    given.sort_unstable();
    given.dedup();
    let fault = |text: &str| Err(CqlError::invalid(format!("The token() function {text}")));
    if !given.iter().copied().take(key.len()).eq(0..key.len()) {
        fault("must be applied to all partition key components or none of them")
    } else if given.len() < names.len() {
        fault("contains duplicate partition key components")
    } else if given.len() > key.len() {
        fault("must contains only partition key components")
    } else {
        let order = Joined(key.iter().map(|column| &column.name));
        Err(invalid!("The token function arguments must be in the partition key order: {order}"))
    }
}
