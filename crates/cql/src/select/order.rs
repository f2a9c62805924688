//! ORDER BY and GROUP BY. Both can only follow the order in which rows are stored, unless a vector ranks them.

use model::index::{IndexId, Indexer};
use model::schema::{ColumnKind, Order, Quoted, Similarity};
use model::{CqlError, CqlResult, invalid};

use super::Layout;
use crate::plan::{PlanResult, Planner};
use crate::restriction::{Clause, Refusal, vector_index};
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

/// `ORDER BY column ANN OF vector`
#[derive(Debug)]
pub struct Ranking {
    /// A place in the table's `columns`, and the one input of `layout`.
    pub column: usize,
    pub layout: Layout,
    pub vector: Term,
    pub index: IndexId,
    pub similarity: Similarity,
    /// Whether the rows of a partition all have the same vector.
    pub is_of_partitions: bool,
}

impl Ranking {
    /// `None` unless the column has an index of vectors.
    pub(super) fn new(planner: &Planner, column: usize, vector: Term) -> Option<Self> {
        let table = planner.table;
        let indexer = Indexer::new(table, vector_index(table, column)?, planner.scope.partitioner);
        let layout = Layout::of_columns(table, [column].into_iter());
        Some(Self {
            column,
            layout,
            vector,
            index: indexer.id,
            similarity: indexer.similarity?,
            is_of_partitions: indexer.is_of_partitions(),
        })
    }
}

/// The places of the ORDER BY columns, and the vector of each `ANN OF` among them.
pub(super) fn order_columns(planner: &mut Planner, order_by: &[ast::Ordering]) -> CqlResult<(Vec<usize>, Vec<Term>)> {
    let (mut places, mut vectors) = (Vec::new(), Vec::new());
    for ordering in order_by {
        let place = planner.column_index(&ordering.column)?;
        let column = &planner.table.columns[place];
        vectors.extend(planner.optional_term(&ordering.ann_of, &column.name, &column.ty)?);
        places.push(place);
    }
    Ok((places, vectors))
}

/// The one of `vectors` that ranks the rows, if there are any.
pub(super) fn only_vector(order_by: &[ast::Ordering], mut vectors: Vec<Term>) -> CqlResult<Option<Term>> {
    let Some(vector) = vectors.pop() else { return Ok(None) };
    Err(CqlError::invalid(match order_by {
        _ if !vectors.is_empty() => "Cannot specify more than one ANN ordering",
        [only] if only.order == Order::Ascending => return Ok(Some(vector)),
        [_] => "Descending ANN ordering is not supported",
        _ => "ANN ordering does not support any other ordering",
    }))
}

/// Whether a non-empty ORDER BY asks for the reverse of the stored order.
pub(super) fn is_reversed(
    planner: &Planner,
    clause: &Clause,
    order_by: &[ast::Ordering],
    columns: &[usize],
) -> Result<bool, Refusal> {
    if clause.takes_index() {
        return Err(Refusal::OrderWithIndex);
    } else if !clause.names_partitions() {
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
