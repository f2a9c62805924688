//! The definition of a secondary index.

use serde::{Deserialize, Serialize};

use super::{Column, ColumnId, OptionMap, Quoted, Table};
use crate::index::Analyzer;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Index {
    pub name: String,
    pub column: ColumnId,
    pub target: IndexTarget,
    pub kind: IndexKind,
    /// It applies to text, but not to that of a map's entries.
    pub analyzer: Analyzer,
    /// As `system_schema.indexes` gives them, but without the `target`.
    pub options: OptionMap,
}

impl Index {
    /// The option that names the class of any but a legacy index.
    pub const CLASS_OPTION: &str = "class_name";

    /// What stands between the parentheses of its CREATE INDEX.
    pub fn target_cql(&self, table: &Table) -> String {
        self.target.cql(table.columns.iter().find(|it| it.id == self.column).expect("an indexed column stays"))
    }
}

/// What of its column an index holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum IndexTarget {
    /// The value of a column that is one cell or a part of the key.
    Whole,
    /// The keys of a map that is not frozen.
    Keys,
    /// The elements of such a list or set, or the values of such a map.
    Values,
    Entries,
}

impl IndexTarget {
    /// As CREATE INDEX names it.
    pub fn cql(self, column: &Column) -> String {
        let name = Quoted(&column.name);
        match self {
            Self::Whole if column.ty.is_collection() => format!("full({name})"),
            Self::Whole => name.to_string(),
            Self::Keys => format!("keys({name})"),
            Self::Values => format!("values({name})"),
            Self::Entries => format!("entries({name})"),
        }
    }
}

/// One engine serves them all. They differ in what may be asked of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum IndexKind {
    Legacy,
    Sai,
    /// SAI on a vector of floats.
    Vector(Similarity),
    Sasi(SasiMode),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SasiMode {
    Prefix,
    Contains,
    Sparse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Similarity {
    Cosine,
    DotProduct,
    Euclidean,
}
