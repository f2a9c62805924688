//! CQL types. A value is always the bytes that the native protocol carries for its type.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CqlType {
    Ascii,
    BigInt,
    Blob,
    Boolean,
    Counter,
    Date,
    Decimal,
    Double,
    Duration,
    Float,
    Inet,
    Int,
    SmallInt,
    Text,
    Time,
    Timestamp,
    TimeUuid,
    TinyInt,
    Uuid,
    VarInt,
    List { element: Arc<CqlType>, frozen: bool },
    Set { element: Arc<CqlType>, frozen: bool },
    Map { key: Arc<CqlType>, value: Arc<CqlType>, frozen: bool },
    Tuple(Arc<[CqlType]>),
    User { definition: Arc<UserType>, frozen: bool },
    Vector { element: Arc<CqlType>, dimension: u32 },
}

/// A user-defined type. Fields are only ever added or renamed, so a field's position identifies it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct UserType {
    pub keyspace: String,
    pub name: String,
    pub fields: Vec<(String, CqlType)>,
}

impl CqlType {
    /// Whether a column of this type is stored as one cell per element or field.
    pub fn is_multi_cell(&self) -> bool {
        matches!(
            self,
            Self::List { frozen: false, .. }
                | Self::Set { frozen: false, .. }
                | Self::Map { frozen: false, .. }
                | Self::User { frozen: false, .. }
        )
    }
}
