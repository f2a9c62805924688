//! ORDER BY and GROUP BY. Both can only follow the order in which rows are stored.

use model::schema::{ColumnKind, Quoted};
use model::{CqlError, CqlResult, CqlType, invalid};

use super::Layout;
use crate::plan::{PlanResult, Planner};
use crate::restriction::{Clause, Refusal};
use crate::selector::Selection;
use crate::syntax::ast::{self, Selector};
use crate::term::Term;

/// Which rows are folded into one.
#[derive(Debug)]
pub enum Grouping {
    /// There is one row in the answer, even if none is read.
    Everything,
    /// Neighbours in a partition that agree in their first `clustering_len` values, and then in the bucket.
    ByKey { clustering_len: usize, bucket: Option<Box<Bucket>> },
}

/// A function of the next clustering column that keeps its order, such as `floor(time, 1h)`.
#[derive(Debug)]
pub struct Bucket {
    pub function: Term,
    pub layout: Layout,
}

/// The places of the ORDER BY columns.
pub(super) fn order_columns(planner: &Planner, order_by: &[ast::Ordering]) -> CqlResult<Vec<usize>> {
    order_by.iter().map(|ordering| planner.column_index(&ordering.column)).collect()
}

/// No index exists that could order by nearness.
pub(super) fn refuse_ann(planner: &mut Planner, order_by: &[ast::Ordering]) -> CqlResult<()> {
    let mut by_nearness = order_by.iter().filter_map(|ordering| Some((ordering, ordering.ann_of.as_ref()?)));
    let Some((ordering, vector)) = by_nearness.next() else { return Ok(()) };
    let column = &planner.table.columns[planner.column_index(&ordering.column)?];
    planner.term(vector, &column.name, &column.ty)?;
    Err(CqlError::invalid(match &column.ty {
        _ if by_nearness.next().is_some() => "Cannot specify more than one ANN ordering",
        _ if order_by.len() > 1 => "ANN ordering does not support any other ordering",
        _ if ordering.order == model::schema::Order::Descending => "Descending ANN ordering is not supported",
        CqlType::Vector { element, .. } if **element == CqlType::Float => {
            "ANN ordering by vector requires the column to be indexed"
        }
        _ => "ANN ordering is only supported on float vector indexes",
    }))
}

/// Whether a non-empty ORDER BY asks for the reverse of the stored order.
pub(super) fn is_reversed(
    planner: &Planner,
    clause: &Clause,
    order_by: &[ast::Ordering],
    columns: &[usize],
) -> Result<bool, Refusal> {
    if !clause.names_partitions() {
        return Err(Refusal::OrderAcrossScan);
    }
    let mut next = planner.table.partition_key_len;
    let mut directions = Vec::with_capacity(columns.len());
    for (ordering, &index) in order_by.iter().zip(columns) {
        let column = || ordering.column.to_string();
        let ColumnKind::Clustering { order, .. } = planner.table.columns[index].kind else {
            return Err(Refusal::OrderByValue { column: column() });
        };
        // Of a column that is named twice, the first place and the last direction count.
        if let Some((_, reversed)) = directions.iter_mut().find(|(earlier, _)| *earlier == index) {
            *reversed = ordering.order != order;
            continue;
        }
        if index < next || !(next..index).all(|skipped| clause.fixes(skipped)) {
            return Err(Refusal::OrderOutOfSequence { column: column() });
        }
        next = index + 1;
        directions.push((index, ordering.order != order));
    }
    match directions.iter().find(|(_, reversed)| *reversed != directions[0].1) {
        Some(&(index, _)) => Err(Refusal::OrderInMixedDirections { column: planner.table.columns[index].name.clone() }),
        None => Ok(directions[0].1),
    }
}

pub(super) fn group_by(planner: &mut Planner, clause: &Clause, selectors: &[Selector]) -> PlanResult<Grouping> {
    let table = planner.table;
    let (mut next, mut last_bucket) = (0, None);
    for selector in selectors {
        let index = match selector {
            Selector::Column(name) => {
                let index = planner.column_index(name)?;
                if !table.columns[index].is_primary_key() {
                    return Err(Refusal::GroupByValue { column: name.to_string() }.into());
                } else if last_bucket.is_some() {
                    return Err(
                        invalid!("Functions are only supported on the last element of the GROUP BY clause").into()
                    );
                }
                index
            }
            function => {
                let (index, bucket) = bucket(planner, function)?;
                last_bucket = Some(Box::new(bucket));
                index
            }
        };
        if index < next || !(next..index).all(|skipped| clause.fixes(skipped)) {
            return Err(Refusal::GroupOutOfSequence { column: table.columns[index].name.clone() }.into());
        }
        next = index + 1;
    }
    if let Some(missing) = table.partition_key().get(next) {
        return Err(Refusal::GroupByPartOfKey { missing: missing.name.clone() }.into());
    }
    let clustering_len = next - table.partition_key_len - usize::from(last_bucket.is_some());
    Ok(Grouping::ByKey { clustering_len, bucket: last_bucket })
}

/// A function in GROUP BY, and the place of the column that it is of.
fn bucket(planner: &mut Planner, selector: &Selector) -> CqlResult<(usize, Bucket)> {
    let mut selection = Selection::default();
    let selected = selection.add(selector, &planner.scope, planner.markers)?;
    if let Some(aggregate) = selection.aggregates.last() {
        let function = aggregate.function.name();
        return Err(invalid!(
            "Aggregate functions are not supported within the GROUP BY clause, got: system.{function}"
        ));
    }
    let column = |index: usize| &planner.table.columns[selection.inputs[index].column];
    match selection.inputs.len() {
        0 => Err(invalid!("GROUP BY functions must have one clustering column name as parameter")),
        1 if matches!(column(0).kind, ColumnKind::Clustering { .. }) => {
            selected.term.check_monotonic()?;
            let layout = Layout::new(planner.table, &selection.inputs);
            Ok((selection.inputs[0].column, Bucket { function: selected.term, layout }))
        }
        1 => Err(invalid!("Group by functions are only supported on clustering columns, got {}", column(0).name)),
        count => {
            let names: Vec<_> = (0..count).map(|index| Quoted(&column(index).name).to_string()).collect();
            Err(invalid!("GROUP BY functions accept only one clustering column as parameter, got: {}", names.join(",")))
        }
    }
}
