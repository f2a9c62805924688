//! Checks a view's WHERE clause, and works out the values that it compares with.

use std::collections::HashSet;
use std::ops::Bound;
use std::sync::Arc;

use model::schema::{Column, Table, ViewTest};
use model::{CqlError, CqlResult, invalid};

use crate::ddl::Context;
use crate::plan::{Planner, Verb};
use crate::restriction::{Clause, Comparison, End, Operand, Operands, Predicate, Purpose, Restriction, Test};
use crate::syntax::ast::{self, Joined, Operator, Relation, in_hash_order};
use crate::term::{Markers, Term};

pub fn plan(relations: &[Relation], view: &Table, base: &Arc<Table>, context: &Context) -> CqlResult<Vec<ViewTest>> {
    if relations.iter().any(|relation| matches!(relation, Relation::Token { .. })) {
        return Err(invalid!("Cannot use token relation when defining a materialized view"));
    }
    if relations.iter().any(Relation::is_expression) {
        let name = &view.name;
        return Err(invalid!("WHERE clause for materialized view '{name}' cannot contain custom index expressions"));
    }
    let markers = &mut Markers::new(0);
    let mut planner = Planner::new(base, context.catalog, context.partitioner, markers);
    let (mut restricted, mut tests) = (HashSet::new(), Vec::new());
    for relation in relations {
        match relation {
            Relation::Column { column, test: ast::Test::Compare(Operator::IsNot, _) } => {
                restricted.insert(base.columns[planner.column_index(column)?].id);
            }
            _ => tests.push(relation.clone()),
        }
    }
    let purpose = Purpose { verb: Verb::Select, allow_filtering: true, only_statics: false };
    let clause = Clause::new(&mut planner, &tests, purpose)?;
    let columns = |restriction: &Restriction| &base.columns[restriction.columns.clone()];
    let on_key = clause.on_partition_key().iter().chain(clause.on_clustering());
    restricted.extend(on_key.clone().chain(clause.on_values()).flat_map(columns).map(|column| column.id));

    let open = view.primary_key().iter().filter(|column| !restricted.contains(&column.id));
    let open = in_hash_order(open.collect(), |column| &column.name);
    if !open.is_empty() {
        let names = Joined(open.iter().map(|column| &column.name));
        return Err(invalid!("Primary key columns {names} must be restricted with 'IS NOT NULL' or otherwise"));
    }
    let illegal: Vec<_> = clause.on_values().iter().flat_map(columns).map(|column| column.name.as_str()).collect();
    if !illegal.is_empty() {
        return Err(invalid!(
            "Non-primary key columns can only be restricted with 'IS NOT NULL' (got: {} restricted illegally)",
            illegal.join(",")
        ));
    }
    let filter = on_key.map(|restriction| view_tests(&restriction.test, columns(restriction)));
    Ok(filter.collect::<CqlResult<Vec<_>>>()?.concat())
}

fn view_tests(test: &Test, columns: &[Column]) -> CqlResult<Vec<ViewTest>> {
    let point =
        |operand| values(operand, columns).map(|values| (Bound::Included(values.clone()), Bound::Included(values)));
    let bound = |end: &Option<End<Operand>>| match end {
        None => Ok(Bound::Unbounded),
        Some(End { value, inclusive: true }) => values(value, columns).map(Bound::Included),
        Some(End { value, inclusive: false }) => values(value, columns).map(Bound::Excluded),
    };
    let intervals = match test {
        Test::Equal(operand) => vec![point(operand)?],
        Test::In(operands) => operands.iter().map(point).collect::<CqlResult<_>>()?,
        Test::Between(interval) => vec![(bound(&interval.lower)?, bound(&interval.upper)?)],
        Test::Contains(predicates) => return predicates.iter().map(|it| containment(it, &columns[0])).collect(),
        _ => return Err(like()),
    };
    Ok(vec![ViewTest::Within { columns: columns.iter().map(|column| column.id).collect(), intervals }])
}

fn containment(Predicate { comparison, operands, .. }: &Predicate, column: &Column) -> CqlResult<ViewTest> {
    let (true, Operands::One(term)) = (comparison.is_containment(), operands) else { return Err(like()) };
    let is_key = *comparison == Comparison::ContainsKey;
    Ok(ViewTest::Contains { column: column.id, element: value(term, column)?, is_key })
}

fn like() -> CqlError {
    CqlError::unsupported("LIKE in the definition of a materialized view")
}

fn values(operand: &Operand, columns: &[Column]) -> CqlResult<Vec<Vec<u8>>> {
    let terms = match operand {
        Operand::Single(term) => std::slice::from_ref(term),
        Operand::Tuple(terms) => terms,
        Operand::TupleMarker(_) => unreachable!("the parser has refused markers"),
    };
    terms.iter().zip(columns).map(|(term, column)| value(term, column)).collect()
}

fn value(term: &Term, Column { name, .. }: &Column) -> CqlResult<Vec<u8>> {
    match term.as_constant() {
        Some(Some(value)) => Ok(value.to_vec()),
        Some(None) => Err(invalid!("Invalid null value in condition for column {name}")),
        // Which rows the view has would depend on when each was last written.
        None => {
            Err(CqlError::unsupported(format!("a materialized view that compares {name} with what is not constant")))
        }
    }
}
