//! What makes a table a materialized view of another.

use std::ops::Bound;

use serde::{Deserialize, Serialize};

use super::ColumnId;

/// Each column of a view has the id of the base's column that it shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct View {
    /// The name of a table in the same keyspace.
    pub base: String,
    /// Whether it is of `SELECT *`, and so gets the columns that are added to the base.
    pub includes_all_columns: bool,
    /// As `system_schema.views` gives it.
    pub where_clause: String,
    /// All that the clause asks besides `IS NOT NULL`. A row of the base must pass each.
    pub filter: Vec<ViewTest>,
    /// The columns of its partition key that descend in the base. Cassandra then takes the values of an `IN` in that order.
    pub descending: Vec<ColumnId>,
    /// Set once every node has made the rows for the data that it had when the view was created.
    pub is_built: bool,
}

/// A test of one column of the view's key, or of a tuple of several.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ViewTest {
    /// The values lie in one of the intervals. An end may be shorter than `columns`, and is then compared with the first values.
    Within { columns: Vec<ColumnId>, intervals: Vec<(Bound<Tuple>, Bound<Tuple>)> },
    /// A frozen collection has this element or value, or if it `is_key` this key.
    Contains { column: ColumnId, element: Vec<u8>, is_key: bool },
}

type Tuple = Vec<Vec<u8>>;
