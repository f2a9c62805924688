//! Each key rule in plain words.

use model::schema::{Quoted, Table};

use super::draft::Outline;
use super::words::Word;
use super::{Breach, Rule, habits};
use crate::describe::primary_key;
use crate::restriction::{FilteringCause, Refusal};

pub(super) fn breach(refusal: &Refusal, table: &Table, outline: &Outline) -> Breach {
    let (name, column, text) = word(refusal, table);
    let clause: Vec<&Word> = match name {
        "order-by" | "vector-index" => outline.order_by.iter().collect(),
        "group-by" => outline.group_by.iter().collect(),
        "key-is-fixed" | "distinct" => outline.head.iter().chain(outline.body).collect(),
        _ => outline.relations.iter().copied().flatten().collect(),
    };
    let named = clause.iter().find(|word| column.is_some() && word.name().as_deref() == column);
    let span = named.or(clause.first()).map(|word| word.span());
    Breach { rule: Rule { name, text }, column: column.map(Into::into), span }
}

/// The rule's name, the column that breaks it, and the reason.
fn word<'a>(refusal: &'a Refusal, table: &Table) -> (&'static str, Option<&'a str>, String) {
    use Refusal::*;
    let key = primary_key(table);
    let about =
        |name, column: &'a str, predicate: &str| (name, Some(column), format!("{} {predicate}", Quoted(column)));
    let first = |columns: &'a [String]| columns.first().map_or("", String::as_str);
    match refusal {
        NeedsFiltering { cause, column } => about(
            "filtering",
            column,
            &match cause {
                FilteringCause::OpenPartitionKey => {
                    format!("has no = or IN, and only the whole partition key of {key} finds a partition.")
                }
                FilteringCause::ClusteringOfScan => {
                    format!("orders rows only within a partition of {key}, and none is named.")
                }
                FilteringCause::OutsideKey => format!("is not in {key}, and no index answers it."),
                FilteringCause::BesideIndex => {
                    "is not answered by the index that the query uses. Only SAI indexes work together.".into()
                }
            },
        ),
        SkippedClustering { column, skipped } => about(
            "clustering-prefix",
            column,
            &format!(
                "comes after {} in {key}, which is not restricted, so the rows do not lie together.",
                Quoted(skipped)
            ),
        ),
        PastRange { column, range, .. } => about(
            "clustering-prefix",
            column,
            &format!("comes after {} in {key}, which has a range, so the rows do not lie together.", Quoted(range)),
        ),
        ContainsOnClustering { column } => {
            about("filtering", column, "is sorted as a whole, so rows with one element do not lie together.")
        }
        NotEqual { column, relation } if relation.to_ascii_lowercase().ends_with("!= null") => {
            (habits::NULL_TEST.0, Some(column), habits::NULL_TEST.1.into())
        }
        NotEqual { column, .. } => (habits::NOT_EQUAL.0, Some(column), habits::NOT_EQUAL.1.into()),
        NotNull { column, .. } => (habits::NULL_TEST.0, Some(column), habits::NULL_TEST.1.into()),
        LikeWithoutIndex { column, .. } => about("like", column, "needs a SASI index for LIKE, and must be text."),
        IndexOfManyKeys { column } => {
            about("index-with-in", column, "has an IN, but an index is asked for one partition or for all.")
        }
        FilterByIndexedVector { column } => {
            about("indexed-vector", column, "is an indexed vector, which can only order rows, by ANN OF.")
        }
        RankByOtherType { column } => about("vector-index", column, "is not a vector of floats, as ANN OF needs."),
        RankWithoutIndex { column } => about("vector-index", column, "needs a SAI index for ANN OF."),
        RankWithFiltering { column } => {
            about("vector-filter", column, "has no index, and a vector search cannot filter without one.")
        }
        FilterByTupleRange { first_column } | FilterByTupleIn { first_column } => about(
            "tuple-filter",
            first_column,
            &format!("starts a tuple, which can seek in the order of {key} but cannot filter."),
        ),
        ClusteringOfStaticRead { column } | ClusteringOfStaticWrite { column, .. } => about(
            "static-only",
            column,
            "chooses rows, but the statement has only static columns, which belong to the whole partition.",
        ),
        MissingPartitionKey { columns } | MissingClustering { columns } => {
            about("write-by-key", first(columns), &format!("is missing. A write names its rows by {key}."))
        }
        WriteByToken { .. } => ("write-by-key", None, format!("A write names its rows by {key}, not by token.")),
        WriteByPartitionRange { column, .. }
        | WriteByClusteringRange { column, .. }
        | WriteByContains { column, .. } => {
            about("write-by-key", column, "needs = or IN, since a write does not search for its rows.")
        }
        WriteByValue { columns } => about(
            "write-by-key",
            first(columns),
            &format!("is not in {key}, and a write does not search for its rows."),
        ),
        DeleteColumnOfRange { column } => {
            about("write-by-key", column, "can be deleted only from rows that are named.")
        }
        SetKey { column } | DeleteKey { column } => about(
            "key-is-fixed",
            column,
            &format!("is in {key}, which says where a row is. Delete the row, and insert another."),
        ),
        OrderAcrossScan => {
            ("order-by", None, format!("Rows are sorted only within a partition of {key}, and none is named."))
        }
        OrderAcrossPages => {
            ("order-by", None, "The rows of several partitions are sorted in memory, so paging must be off.".into())
        }
        DistinctOfSomeRows => {
            ("distinct", None, format!("DISTINCT lists whole partitions of {key}, and tests no row."))
        }
        DistinctOfRows { column } => {
            about("distinct", column, &format!("differs within a partition of {key}, and DISTINCT lists partitions."))
        }
        DistinctOfPartOfKey { missing } => {
            about("distinct", missing, &format!("is missing, and DISTINCT lists the partitions of {key}."))
        }
        OrderWithIndex => ("order-by", None, "An index gives rows only in their stored order.".into()),
        OrderByValue { column } => {
            about("order-by", column, &format!("is no clustering column of {key}, and only those sort rows."))
        }
        OrderOutOfSequence { column } => about(
            "order-by",
            column,
            &format!("sorts rows only after the columns before it in {key}, which must be fixed by = or come first."),
        ),
        OrderInMixedDirections { column } => about(
            "order-by",
            column,
            "goes against the others. Rows are read in their stored order or its exact reverse.",
        ),
        GroupByValue { column } => {
            about("group-by", column, &format!("is not in {key}, so the rows of a group do not lie together."))
        }
        GroupOutOfSequence { column } => about(
            "group-by",
            column,
            &format!("groups rows only after the columns before it in {key}, which must be fixed by = or come first."),
        ),
        GroupByPartOfKey { missing } => {
            about("group-by", missing, &format!("is missing, and no group can span partitions of {key}."))
        }
    }
}
