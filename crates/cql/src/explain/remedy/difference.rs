//! How the answer of a view or of a copied table can differ from that of its source.
//!
//! A remedy that is said to give the same rows must, whatever the data. So each doubt counts as a difference.

use model::CqlType;
use model::schema::{Column, Quoted};

use super::keyed::{grouped, ordered};
use super::{Case, is_analyzed};
use crate::select::SelectPlan;
use crate::syntax::ast::{Joined, Operator, Relation, Select, Selector, Test};

/// `plan` is that of the same query on the other table.
pub(super) fn differences(case: &Case, select: &Select, plan: &SelectPlan) -> Vec<String> {
    let (source, other) = (case.table, &*plan.table);
    let mut found = Vec::new();
    let mut note = |test: &dyn Fn(&Column) -> bool, before: &str, after: &str| {
        let names = Vec::from_iter(source.columns.iter().filter(|it| test(it)).map(|it| Quoted(&it.name)));
        found.extend((!names.is_empty()).then(|| format!("{before} {}{after}", Joined(&names))));
    };
    let is_in = |key: &[Column], column: &Column| key.iter().any(|it| it.name == column.name);
    let is_same_partition =
        source.partition_key().iter().map(|it| &it.name).eq(other.partition_key().iter().map(|it| &it.name));

    // No restriction admits a null, so only a column that is not restricted can lose rows that were asked for.
    let may_be_null = |it: &Column| {
        !it.is_primary_key() || (source.compact && is_in(&source.clustering()[1.min(source.clustering_len)..], it))
    };
    let is_lost = |it: &Column| is_in(other.primary_key(), it) && may_be_null(it) && !case.restricts(&it.name);
    note(&is_lost, "It lacks the rows that have no", ".");
    let is_whole_key = |it: &Column| other.partition_key_len == 1 && is_in(other.partition_key(), it);
    note(
        &|it| is_whole_key(it) && !is_same_partition && !case.restricts(&it.name),
        "A row whose",
        " is empty is left out.",
    );
    note(&|it| select.selection.is_empty() && other.column(&it.name).is_none(), "It does not have", ".");
    let is_analyzed = |it: &Column| case.restricts(&it.name) && is_analyzed(source, &it.name);
    note(&is_analyzed, "It compares", " exactly, where the index has an analyzer.");
    let has_spellings = |ty: &CqlType| matches!(ty, CqlType::Decimal | CqlType::Tuple(_) | CqlType::User { .. });
    let is_by_bytes =
        |it: &Column| is_in(other.partition_key(), it) && !is_same_partition && it.ty.contains(&has_spellings);
    note(&is_by_bytes, "A partition key compares", " by its bytes, so that 1.0 is not 1.00.");

    let is_of_partitions = |it: &Column| it.is_static() || is_in(source.partition_key(), it);
    let shows_bare_partitions = !source.static_columns().is_empty()
        && source.columns.iter().all(|it| is_of_partitions(it) || !case.restricts(&it.name));
    let is_fixed = |name: &str| {
        let fixes = |it: &Relation| matches!(it, Relation::Column { column, test: Test::Compare(Operator::Eq, _) } if column == name);
        case.relations.iter().any(fixes)
    };
    let sorted_by = if select.group_by.is_empty() { ordered(select) } else { Vec::new() };
    let has_one_order = source.primary_key().iter().all(|it| is_fixed(&it.name) || sorted_by.contains(&&*it.name));
    let is_one_row = plan.grouping.is_some() && select.group_by.is_empty();
    let groups = select.group_by.iter().zip(grouped(select)).filter(|(it, _)| matches!(it, Selector::Column(_)));
    let groups = Vec::from_iter(groups.map(|(_, name)| name));
    // The last digits of a sum, and which of two equal values is the least, depend on the order of the rows.
    let is_exact =
        |ty: &CqlType| !ty.contains(&|it| has_spellings(it) || matches!(it, CqlType::Float | CqlType::Double));
    let is_steady = |selector: &Selector| match selector {
        Selector::CountRows => true,
        Selector::Column(name) => groups.contains(&&**name) || is_fixed(name),
        Selector::Call { function, arguments } => match (&*function.name, &arguments[..]) {
            ("count", _) => true,
            ("min" | "max" | "sum" | "avg", [Selector::Column(name)]) => {
                source.column(name).is_some_and(|it| is_exact(&it.ty))
            }
            _ => false,
        },
        _ => false,
    };
    let is_steady = !select.selection.is_empty() && select.selection.iter().all(|it| is_steady(&it.selector));
    let lists_its_keys = select.relations.is_empty()
        && !select.selection.is_empty()
        && select.selection.iter().all(|it| matches!(it.selector, Selector::Column(_)));
    let reads_stamps = plan.layout.computed.iter().any(|input| input.metadata.is_some());
    let view_filter = other.view.as_ref().filter(|view| !view.filter.is_empty());
    found.extend(view_filter.map(|view| format!("It has only the rows where {}.", view.where_clause)));
    let others = [
        (shows_bare_partitions, "It lacks the partitions that have static values and no rows."),
        (
            select.limit.is_some() && !has_one_order && !is_one_row,
            "Rows come in another order, so LIMIT may keep other ones.",
        ),
        (
            select.per_partition_limit.is_some() || (select.distinct && !lists_its_keys),
            "Its partitions are other ones, or in another order.",
        ),
        (
            plan.grouping.is_some() && !is_steady,
            "Rows are folded in another order, which may change a group's first row or a sum's last digits.",
        ),
        (reads_stamps && other.view.is_none(), "Write times and TTLs are those of the copies."),
    ];
    found.extend(others.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.into()));
    found
}
