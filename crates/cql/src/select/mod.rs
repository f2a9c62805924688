//! Plans a SELECT: which rows are read, how they are grouped and ordered, and what is computed from each.

mod layout;
mod order;

use std::sync::Arc;

pub use layout::{Layout, Source};
use model::request::ColumnSpec;
use model::schema::{Column, ColumnKind, Table};
use model::{CqlResult, CqlType, invalid};
pub use order::{Bucket, Grouping, Ranking};

use crate::masking::Sight;
use crate::plan::{PlanResult, Planner, Verb};
use crate::restriction::{Access, Clause, Predicate, Purpose, Refusal, Restriction, refuse_expressions};
use crate::selector::{AggregateCall, Selected, Selection, Typed};
use crate::syntax::ast;
use crate::term::Term;

#[derive(Debug)]
pub struct SelectPlan {
    pub table: Arc<Table>,
    pub access: Access,
    /// The columns of `access.partition_filter`, one input for each predicate.
    pub partition_filter_layout: Layout,
    /// The same for `access.row_filter`.
    pub row_filter_layout: Layout,
    /// Whether it says ALLOW FILTERING.
    pub allows_filtering: bool,
    pub reversed: bool,
    pub ranking: Option<Box<Ranking>>,
    /// Whether only the first row of each partition counts.
    pub distinct: bool,
    /// Whether a partition that has static cells and no row stands for one row.
    pub shows_bare_partitions: bool,
    /// Whether Cassandra goes on to check its tokens and paging even if no row can pass the clustering restrictions.
    pub checked_if_empty: bool,
    pub grouping: Option<Grouping>,
    /// If rows of several partitions must be merged into one order: how many clustering values decide it.
    pub sort_len: Option<usize>,
    /// The inputs of `outputs` and `aggregates`. In a group, `outputs` see those of its first row.
    pub layout: Layout,
    pub aggregates: Vec<AggregateCall>,
    pub outputs: Vec<Term>,
    /// [`Selection::subscripts`].
    pub subscripts: Vec<Term>,
    /// For SELECT JSON, the name and type of each output. They make up the one column of the result.
    pub json_fields: Option<Vec<ColumnSpec>>,
    pub columns: Vec<ColumnSpec>,
    pub limit: Option<Term>,
    pub per_partition_limit: Option<Term>,
    /// The places of the masked columns by which it chooses rows.
    pub tests_masked: Vec<usize>,
    pub warning: Option<&'static str>,
}

pub(crate) fn plan(planner: &mut Planner, select: &ast::Select, sight: Sight) -> PlanResult<SelectPlan> {
    // The steps are in Cassandra's order, which decides the error of a statement that has two.
    let (table, scope) = (planner.table, planner.scope);
    let typed = select.selection.iter().map(|it| Typed::new(&it.selector, &scope)).collect::<CqlResult<Vec<_>>>()?;
    let (order_columns, vectors) = order::order_columns(planner, &select.order_by)?;

    let reads = |test: &dyn Fn(&Column) -> bool| typed.iter().any(|selector| selector.reads(test));
    let only_statics = table.columns.iter().any(Column::is_static) && reads(&Column::is_static) && !reads(&is_of_rows);
    let purpose = Purpose { verb: Verb::Select, allow_filtering: select.allow_filtering, only_statics };
    let mut clause = Clause::new(planner, &select.relations, purpose)?;
    let vector = order::only_vector(&select.order_by, vectors)?;
    if let Some(vector) = &vector {
        clause.rank_by(order_columns[0], vector)?;
    }
    refuse_expressions(table, &select.relations)?;
    clause.check_read()?;
    let ranking = vector.and_then(|vector| Ranking::new(planner, order_columns[0], vector)).map(Box::new);
    let mut selection = Selection { sight, ..Selection::default() };
    let selected = select_all(planner, select, &typed, &mut selection)?;
    let many_keys = clause.on_partition_key().iter().any(Restriction::is_in) && ranking.is_none();
    if select.distinct {
        // The columns by which partitions are merged count as selected.
        let sorted_by = order_columns.iter().copied().filter(|_| many_keys);
        let columns: Vec<_> = selection.inputs.iter().map(|input| input.column).chain(sorted_by).collect();
        check_distinct(table, select, &columns, &clause)?;
    }

    let grouping = if !select.group_by.is_empty() {
        Some(order::group_by(planner, &clause, &select.group_by)?)
    } else {
        (!selection.aggregates.is_empty()).then_some(Grouping::Everything)
    };
    match &grouping {
        Some(Grouping::ByKey { clustering_len, bucket })
            if select.distinct && (*clustering_len > 0 || bucket.is_some()) =>
        {
            return Err(invalid!("Grouping on clustering columns is not allowed for SELECT DISTINCT queries").into());
        }
        Some(Grouping::Everything) if select.per_partition_limit.is_some() => {
            return Err(invalid!("PER PARTITION LIMIT is not allowed with aggregate queries.").into());
        }
        _ => {}
    }
    let reversed = !order_columns.is_empty()
        && ranking.is_none()
        && order::is_reversed(planner, &clause, &select.order_by, &order_columns)?;

    let names_no_key = clause.on_partition_key().is_empty();
    let shows_bare_partitions = clause.takes_whole_partitions();
    let checked_if_empty = selection.inputs.iter().any(|input| table.columns[input.column].is_static())
        && (!clause.names_partitions() || clause.names_rows());
    let tests_masked = clause.tested().filter(|&it| table.mask(table.columns[it].id).is_some()).collect();
    let access = clause.into_access(scope.partitioner)?;
    let warning = match grouping {
        Some(_) if names_no_key && access.tokens.is_none() => Some("Aggregation query used without partition key"),
        Some(_) if many_keys => Some("Aggregation query used on multiple partition keys (IN restriction)"),
        _ => None,
    };

    let (keyspace, name): (Arc<str>, Arc<str>) = (table.keyspace.as_str().into(), table.name.as_str().into());
    let spec = |column, ty| ColumnSpec { keyspace: keyspace.clone(), table: name.clone(), name: column, ty };
    let (outputs, mut columns): (Vec<_>, Vec<_>) =
        selected.into_iter().map(|it| (it.term, spec(it.name, it.ty))).unzip();
    let json_fields = select.json.then(|| std::mem::replace(&mut columns, vec![spec("[json]".into(), CqlType::Text)]));
    let filter_layout = |filter: &[Predicate]| Layout::of_columns(table, filter.iter().map(|it| it.column));

    Ok(SelectPlan {
        table: table.clone(),
        partition_filter_layout: filter_layout(&access.partition_filter),
        row_filter_layout: filter_layout(&access.row_filter),
        access,
        reversed,
        ranking,
        distinct: select.distinct,
        shows_bare_partitions,
        checked_if_empty,
        grouping,
        sort_len: order_columns.iter().max().filter(|_| many_keys).map(|last| last + 1 - table.partition_key_len),
        layout: Layout::new(table, &selection.inputs),
        aggregates: selection.aggregates,
        outputs,
        subscripts: selection.subscripts,
        json_fields,
        columns,
        limit: planner.optional_term(&select.limit, "[limit]", &CqlType::Int)?,
        per_partition_limit: planner.optional_term(
            &select.per_partition_limit,
            "[per_partition_limit]",
            &CqlType::Int,
        )?,
        tests_masked,
        allows_filtering: select.allow_filtering,
        warning,
    })
}

fn select_all(
    planner: &mut Planner,
    select: &ast::Select,
    typed: &[Typed],
    selection: &mut Selection,
) -> CqlResult<Vec<Selected>> {
    let table = planner.table;
    if select.selection.is_empty() {
        return Ok((0..table.columns.len()).map(|column| selection.add_column(column, table)).collect());
    }
    let aliased = select.selection.iter().zip(typed).map(|(ast::Selection { alias, .. }, typed)| {
        let selected = selection.add_typed(typed, &planner.scope, planner.markers)?;
        Ok(Selected { name: alias.as_ref().map_or(selected.name, ToString::to_string), ..selected })
    });
    aliased.collect()
}

/// Whether it can differ between the rows of a partition.
fn is_of_rows(column: &Column) -> bool {
    !matches!(column.kind, ColumnKind::PartitionKey { .. } | ColumnKind::Static)
}

fn check_distinct(table: &Table, select: &ast::Select, columns: &[usize], clause: &Clause) -> PlanResult<()> {
    if select.per_partition_limit.is_some() {
        return Err(invalid!("PER PARTITION LIMIT is not allowed with SELECT DISTINCT queries").into());
    }
    // Cassandra keeps the values of a compact table that has no clustering column in static cells.
    if !(table.compact && table.clustering_len == 0) {
        if !clause.takes_whole_partitions() {
            return Err(Refusal::DistinctOfSomeRows.into());
        } else if let Some(column) = columns.iter().map(|&it| &table.columns[it]).find(|it| is_of_rows(it)) {
            return Err(Refusal::DistinctOfRows { column: column.name.clone() }.into());
        }
    }
    match (0..table.partition_key_len).find(|key| !columns.contains(key)).filter(|_| !clause.names_partitions()) {
        Some(key) => Err(Refusal::DistinctOfPartOfKey { missing: table.columns[key].name.clone() }.into()),
        None => Ok(()),
    }
}
