//! The key rules: every reason for which a well-typed statement is refused because of how its table is keyed
//! and indexed.
//!
//! Each variant names a rule and the columns that broke it, and displays as Cassandra's message.

use crate::plan::Verb;
use crate::syntax::ast::{Joined, Operator};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error(
        "Cannot execute this query as it might involve data filtering and thus may have unpredictable performance. \
         If you want to execute this query despite the performance unpredictability, use ALLOW FILTERING"
    )]
    NeedsFiltering { cause: FilteringCause, column: String },

    #[error("PRIMARY KEY column \"{column}\" cannot be restricted as preceding column \"{skipped}\" is not restricted")]
    SkippedClustering { column: String, skipped: String },

    /// Cassandra's first words depend on which of the two relations was written first.
    #[error(
        "{} column \"{column}\" cannot be restricted (preceding column \"{range}\" is restricted by a non-EQ relation)",
        if *.range_came_first { "Clustering" } else { "PRIMARY KEY" }
    )]
    PastRange { column: String, range: String, range_came_first: bool },

    #[error("Clustering columns can only be restricted with CONTAINS with a secondary index or filtering")]
    ContainsOnClustering { column: String },

    #[error("LIKE restriction is only supported on properly indexed columns. {relation} is not valid.")]
    LikeWithoutIndex { relation: String, column: String },

    #[error("Unsupported \"!=\" relation: {relation}")]
    NotEqual { relation: String, column: String },

    #[error("Unsupported restriction: {relation}")]
    NotNull { relation: String, column: String },

    #[error("Select on indexed columns and with IN clause for the PRIMARY KEY are not supported")]
    IndexOfManyKeys { column: String },

    #[error("Vector indexes only support ANN queries")]
    FilterByIndexedVector { column: String },

    #[error("ANN ordering is only supported on float vector indexes")]
    RankByOtherType { column: String },

    #[error("ANN ordering by vector requires the column to be indexed")]
    RankWithoutIndex { column: String },

    #[error("ANN ordering by vector requires all restricted column(s) to be indexed")]
    RankWithFiltering { column: String },

    #[error("Multi-column slice restrictions cannot be used for filtering.")]
    FilterByTupleRange { first_column: String },

    #[error("Multicolumn IN filters are not supported")]
    FilterByTupleIn { first_column: String },

    #[error("Cannot restrict clustering columns when selecting only static columns")]
    ClusteringOfStaticRead { column: String },

    #[error("Invalid restrictions on clustering columns since the {verb} statement modifies only static columns")]
    ClusteringOfStaticWrite { verb: Verb, column: String },

    #[error("Some partition key parts are missing: {}", Joined(.columns))]
    MissingPartitionKey { columns: Vec<String> },

    #[error("Some clustering keys are missing: {}", Joined(.columns))]
    MissingClustering { columns: Vec<String> },

    #[error("The token function cannot be used in WHERE clauses for {verb} statements")]
    WriteByToken { verb: Verb },

    #[error(
        "Only EQ and IN relation are supported on the partition key (unless you use the token() function) \
         for {verb} statements"
    )]
    WriteByPartitionRange { verb: Verb, column: String },

    #[error("Slice restrictions are not supported on the clustering columns in {verb} statements")]
    WriteByClusteringRange { verb: Verb, column: String },

    #[error("Cannot use {verb} with {operator}")]
    WriteByContains { verb: Verb, operator: Operator, column: String },

    #[error("Non PRIMARY KEY columns found in where clause: {} ", Joined(.columns))]
    WriteByValue { columns: Vec<String> },

    #[error("PRIMARY KEY part {column} found in SET part")]
    SetKey { column: String },

    #[error("Invalid identifier {column} for deletion (should not be a PRIMARY KEY part)")]
    DeleteKey { column: String },

    #[error("Range deletions are not supported for specific columns")]
    DeleteColumnOfRange { column: String },

    #[error("ORDER BY is only supported when the partition key is restricted by an EQ or an IN.")]
    OrderAcrossScan,

    #[error("ORDER BY with 2ndary indexes is not supported, except for ANN queries.")]
    OrderWithIndex,

    #[error("Order by is currently only supported on the clustered columns of the PRIMARY KEY, got {column}")]
    OrderByValue { column: String },

    #[error(
        "Order by currently only supports the ordering of columns following their declared order in the PRIMARY KEY"
    )]
    OrderOutOfSequence { column: String },

    /// Rows can be read only in their stored order or its exact reverse.
    #[error("Unsupported order by relation")]
    OrderInMixedDirections { column: String },

    /// Known only once the request's page size is.
    #[error(
        "Cannot page queries with both ORDER BY and a IN restriction on the partition key; you must either remove \
         the ORDER BY or the IN and sort client side, or disable paging for this query"
    )]
    OrderAcrossPages,

    #[error("SELECT DISTINCT with WHERE clause only supports restriction by partition key and/or static columns.")]
    DistinctOfSomeRows,

    #[error("SELECT DISTINCT queries must only request partition key columns and/or static columns (not {column})")]
    DistinctOfRows { column: String },

    #[error("SELECT DISTINCT queries must request all the partition key columns (missing {missing})")]
    DistinctOfPartOfKey { missing: String },

    #[error("Group by is currently only supported on the columns of the PRIMARY KEY, got {column}")]
    GroupByValue { column: String },

    #[error("Group by currently only support groups of columns following their declared order in the PRIMARY KEY")]
    GroupOutOfSequence { column: String },

    #[error("Group by is not supported on only a part of the partition key")]
    GroupByPartOfKey { missing: String },
}

/// Why a SELECT would have to read rows that it does not return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilteringCause {
    /// The column is in the partition key, and neither `=` nor `IN` fixes it.
    OpenPartitionKey,
    /// The column is a clustering column, and no partition is named.
    ClusteringOfScan,
    /// The column is not in the primary key.
    OutsideKey,
    /// An index answers another restriction, and neither it nor any that works with it answers that on the column.
    BesideIndex,
}
