//! The guardrails by name, and what clients are told of each.

use std::fmt::Display;

use super::Severity::{self, Fail, Warn};

/// A quantity that has a threshold for warnings and one for failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    Keyspaces,
    Tables,
    Columns,
    Indexes,
    Views,
    Fields,
    Dimensions,
    FewestReplicas,
    MostReplicas,
    PageSize,
    KeysInSelect,
    Product,
    Items,
    ValueBytes,
    CollectionBytes,
    EarliestTimestamp,
    LatestTimestamp,
}

impl Limit {
    /// Each with the start of its two keys in cassandra.yaml.
    pub const ALL: [(Self, &str); 17] = [
        (Self::Keyspaces, "keyspaces"),
        (Self::Tables, "tables"),
        (Self::Columns, "columns_per_table"),
        (Self::Indexes, "secondary_indexes_per_table"),
        (Self::Views, "materialized_views_per_table"),
        (Self::Fields, "fields_per_udt"),
        (Self::Dimensions, "vector_dimensions"),
        (Self::FewestReplicas, "minimum_replication_factor"),
        (Self::MostReplicas, "maximum_replication_factor"),
        (Self::PageSize, "page_size"),
        (Self::KeysInSelect, "partition_keys_in_select"),
        (Self::Product, "in_select_cartesian_product"),
        (Self::Items, "items_per_collection"),
        (Self::ValueBytes, "column_value_size"),
        (Self::CollectionBytes, "collection_size"),
        (Self::EarliestTimestamp, "minimum_timestamp"),
        (Self::LatestTimestamp, "maximum_timestamp"),
    ];

    pub(super) fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub(super) fn is_minimum(self) -> bool {
        matches!(self, Self::FewestReplicas | Self::EarliestTimestamp)
    }

    pub(super) fn text(self, severity: Severity, what: &dyn Display, value: i64, limit: i64) -> String {
        let kind = if severity == Warn { "warning" } else { "failure" };
        let exceeds = format!("this exceeds the {kind} threshold of {limit}.");
        let creating = |one: &str, many: &str| {
            format!("Creating {one} {what}, current number of {many} {value} exceeds warning threshold of {limit}.")
        };
        let aborting = |start: &str, many: &str, one: &str| {
            format!("{start} have more than {limit} {many}, aborting the creation of {one} {what}")
        };
        let replicas = |side| {
            format!("The keyspace {what} has a replication factor of {value}, {side} the {kind} threshold of {limit}.")
        };
        let timestamp = |side, reason| {
            format!(
                "The modification to table {what} has a timestamp {value} {side} allowable {kind} threshold {limit}. \
                 Timestamps too far in the {reason}"
            )
        };
        match (self, severity) {
            (Self::Keyspaces, Warn) => creating("keyspace", "keyspaces"),
            (Self::Keyspaces, Fail) => aborting("Cannot", "keyspaces", "keyspace"),
            (Self::Tables, Warn) => creating("table", "tables"),
            (Self::Tables, Fail) => aborting("Cannot", "tables", "table"),
            (Self::Indexes, Warn) => creating("secondary index", "indexes"),
            (Self::Indexes, Fail) => aborting("Tables cannot", "secondary indexes", "secondary index"),
            (Self::Views, Warn) => creating("materialized view", "views"),
            (Self::Views, Fail) => aborting("Tables cannot", "materialized views", "materialized view"),
            (Self::Columns, Warn) => format!("The table {what} has {value} columns, {exceeds}"),
            (Self::Columns, Fail) => {
                format!("Tables cannot have more than {limit} columns, but {value} provided for table {what}")
            }
            (Self::Fields, Warn) => format!("The user type {what} has {value} columns, {exceeds}"),
            (Self::Fields, Fail) => {
                format!("User types cannot have more than {limit} columns, but {value} provided for user type {what}.")
            }
            (Self::Dimensions, _) => format!("{what} has a vector of {value} dimensions, {exceeds}"),
            (Self::FewestReplicas, _) => replicas("below"),
            (Self::MostReplicas, _) => replicas("above"),
            (Self::PageSize, Warn) => {
                format!("Query for table {what} with page size {value} exceeds warning threshold of {limit}.")
            }
            (Self::PageSize, Fail) => {
                format!("Aborting query for table {what}, page size {value} exceeds fail threshold of {limit}.")
            }
            (Self::KeysInSelect, Warn) => format!(
                "Query with partition keys in IN clause on table {what}, with number of partition keys {value} exceeds \
                 warning threshold of {limit}."
            ),
            (Self::KeysInSelect, Fail) => format!(
                "Aborting query with partition keys in IN clause on table {what}, number of partition keys {value} \
                 exceeds fail threshold of {limit}."
            ),
            (Self::Product, Warn) => format!(
                "The cartesian product of the IN restrictions on {what} produces {value} values, this exceeds warning \
                 threshold of {limit}."
            ),
            (Self::Product, Fail) => format!(
                "Aborting query because the cartesian product of the IN restrictions on {what} produces {value} \
                 values, this exceeds fail threshold of {limit}."
            ),
            (Self::Items, _) => format!("Detected collection {what} with {value} items, {exceeds}"),
            (Self::ValueBytes, _) => format!("Value of column '{what}' has size {value}, {exceeds}"),
            (Self::CollectionBytes, _) => format!("Detected collection {what} of size {value}, {exceeds}"),
            (Self::EarliestTimestamp, _) => {
                timestamp("before the minimum", "past can cause writes can be unexpectedly lost")
            }
            (Self::LatestTimestamp, _) => {
                timestamp("after the maximum", "future can lead to data that can't be easily overwritten")
            }
        }
    }
}

/// Something that can be turned off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    Indexes,
    Timestamps,
    GroupBy,
    AlterTable,
    DropTable,
    DropKeyspace,
    Uncompressed,
    CompactTables,
    ZeroTtlInWindows,
    ListReads,
    Filtering,
    SimpleStrategy,
    Vectors,
    IndexScans,
}

impl Feature {
    /// Each with its name, which is its key in cassandra.yaml once it ends in `_enabled`.
    pub const ALL: [(Self, &str); 14] = [
        (Self::Indexes, "secondary_indexes"),
        (Self::Timestamps, "user_timestamps"),
        (Self::GroupBy, "group_by"),
        (Self::AlterTable, "alter_table"),
        (Self::DropTable, "drop_truncate_table_enabled"),
        (Self::DropKeyspace, "drop_keyspace_enabled"),
        (Self::Uncompressed, "uncompressed_tables_enabled"),
        (Self::CompactTables, "compact_tables"),
        (Self::ZeroTtlInWindows, "zero_ttl_on_twcs"),
        (Self::ListReads, "read_before_write_list_operations"),
        (Self::Filtering, "allow_filtering"),
        (Self::SimpleStrategy, "simplestrategy"),
        (Self::Vectors, "vector_type_enabled"),
        (Self::IndexScans, "non_partition_restricted_index_query_enabled"),
    ];

    pub(super) fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub(super) fn text(self, severity: Severity, what: &str) -> String {
        let reason = match self {
            Self::Filtering => {
                ". ALLOW FILTERING can potentially visit all the data in the table and have unpredictable performance."
            }
            Self::IndexScans => {
                ". Executing a query on secondary indexes without partition key restriction might degrade performance"
            }
            Self::ZeroTtlInWindows => {
                ". It is suspicious to use default_time_to_live set to 0 with such compaction strategy. Please keep in \
                 mind that data will not start to automatically expire after they are older than a respective \
                 compaction window unit of a certain size. Please set TTL for your INSERT or UPDATE statements if you \
                 expect data to be expired as table settings will not do it. "
            }
            _ => "",
        };
        format!("{what} is not {}{reason}", if severity == Warn { "recommended" } else { "allowed" })
    }
}
