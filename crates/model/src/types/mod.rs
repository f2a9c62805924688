//! CQL types. A value is always the bytes that the native protocol carries for its type.
//!
//! There is no value object. Bytes from a client pass [`CqlType::validate`] or [`CqlType::accept`] once, and
//! are then ordered by [`CqlType::compare`], taken apart by [`composite`] and read as numbers by [`number`].
//! None of those panics on bytes that were never validated: they stop at the damage.
//!
//! Most types also have an *empty* value of zero bytes, which is not null and sorts first.

#[cfg(test)]
pub(crate) mod arbitrary;
mod compare;
pub mod composite;
mod display;
mod duration;
pub mod number;
mod validate;
pub mod vint;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use compare::time_first;
pub use duration::Duration;

/// What a client bound to a marker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound<'a> {
    Null,
    /// "Leave this as it is": writes nothing, not even a tombstone.
    Unset,
    Bytes(&'a [u8]),
}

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
    List {
        element: Arc<CqlType>,
        frozen: bool,
    },
    Set {
        element: Arc<CqlType>,
        frozen: bool,
    },
    Map {
        key: Arc<CqlType>,
        value: Arc<CqlType>,
        frozen: bool,
    },
    Tuple(Arc<[CqlType]>),
    User {
        definition: Arc<UserType>,
        frozen: bool,
    },
    Vector {
        element: Arc<CqlType>,
        dimension: u32,
    },
    /// A UUID that sorts as two signed numbers. Only its Java class names it.
    LexicalUuid,
}

/// A user-defined type. Fields are only ever added or renamed, so a field's position identifies it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct UserType {
    pub keyspace: String,
    pub name: String,
    pub fields: Vec<(String, CqlType)>,
}

impl UserType {
    /// The position and type of the field called `name`.
    pub fn field(&self, name: &str) -> Option<(usize, &CqlType)> {
        self.fields.iter().position(|(field, _)| field == name).map(|at| (at, &self.fields[at].1))
    }
}

impl CqlType {
    /// The types that have a keyword and no parameters.
    pub const NATIVE: [Self; 20] = [
        Self::Ascii,
        Self::BigInt,
        Self::Blob,
        Self::Boolean,
        Self::Counter,
        Self::Date,
        Self::Decimal,
        Self::Double,
        Self::Duration,
        Self::Float,
        Self::Inet,
        Self::Int,
        Self::SmallInt,
        Self::Text,
        Self::Time,
        Self::Timestamp,
        Self::TimeUuid,
        Self::TinyInt,
        Self::Uuid,
        Self::VarInt,
    ];

    /// A list that is not frozen.
    pub fn list(element: Self) -> Self {
        Self::List { element: Arc::new(element), frozen: false }
    }

    /// A set that is not frozen.
    pub fn set(element: Self) -> Self {
        Self::Set { element: Arc::new(element), frozen: false }
    }

    /// A map that is not frozen.
    pub fn map(key: Self, value: Self) -> Self {
        Self::Map { key: Arc::new(key), value: Arc::new(value), frozen: false }
    }

    /// This type stored as one cell. The fields of a user type keep the spelling of their definition.
    pub fn freeze(&self) -> Self {
        let freeze = |inner: &Arc<Self>| if inner.is_multi_cell() { Arc::new(inner.freeze()) } else { inner.clone() };
        match self {
            Self::List { element, .. } => Self::List { element: freeze(element), frozen: true },
            Self::Set { element, .. } => Self::Set { element: freeze(element), frozen: true },
            Self::Map { key, value, .. } => Self::Map { key: freeze(key), value: freeze(value), frozen: true },
            Self::User { definition, .. } => Self::User { definition: definition.clone(), frozen: true },
            other => other.clone(),
        }
    }

    /// Whether this is a list, set or map, frozen or not.
    #[inline]
    pub fn is_collection(&self) -> bool {
        matches!(self, Self::List { .. } | Self::Set { .. } | Self::Map { .. })
    }

    /// Whether this type has no parameters.
    #[inline]
    pub fn is_native(&self) -> bool {
        !self.is_collection() && !matches!(self, Self::Tuple(_) | Self::User { .. } | Self::Vector { .. })
    }

    /// Whether arithmetic applies to this type.
    pub fn is_number(&self) -> bool {
        use CqlType::*;
        matches!(self, TinyInt | SmallInt | Int | BigInt | Counter | VarInt | Float | Double | Decimal)
    }

    /// Whether zero bytes are an ordinary value of this type, as `''` is, and not a stand-in for none.
    pub fn has_meaningful_empty(&self) -> bool {
        matches!(self, Self::Ascii | Self::Text | Self::Blob)
    }

    /// The type parameter or field at `index`: a map has its key and then its value.
    pub fn child(&self, index: usize) -> Option<&Self> {
        match (self, index) {
            (Self::List { element, .. } | Self::Set { element, .. } | Self::Vector { element, .. }, 0) => Some(element),
            (Self::Map { key, .. }, 0) => Some(key),
            (Self::Map { value, .. }, 1) => Some(value),
            (Self::Tuple(fields), _) => fields.get(index),
            (Self::User { definition, .. }, _) => definition.fields.get(index).map(|(_, ty)| ty),
            _ => None,
        }
    }

    /// The type parameters or fields, in order.
    pub fn children(&self) -> impl Iterator<Item = &Self> + Clone {
        (0..).map_while(|index| self.child(index))
    }

    /// Whether this type, or one inside it at any depth, passes `test`.
    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        // User types share their definitions, so a walk that did not remember them could be exponential.
        let mut seen = std::collections::HashSet::new();
        let mut pending = vec![self];
        while let Some(ty) = pending.pop() {
            if test(ty) {
                return true;
            }
            if !matches!(ty, Self::User { definition, .. } if !seen.insert(Arc::as_ptr(definition))) {
                pending.extend(ty.children());
            }
        }
        false
    }

    /// Durations have no order, so a type that holds one cannot be a key or be sliced.
    pub fn references_duration(&self) -> bool {
        self.contains(&|ty| matches!(ty, Self::Duration))
    }

    /// Whether this type is or holds the user type `name`, which can only be of the same keyspace.
    pub fn references_user_type(&self, name: &str) -> bool {
        self.contains(&|ty| matches!(ty, Self::User { definition, .. } if definition.name == name))
    }

    /// The size of this type as an element of a vector, if elements are laid out with no length before them.
    /// Cassandra leaves `tinyint`, `smallint`, `date` and `time` out, and drivers follow it.
    pub fn vector_stride(&self) -> Option<usize> {
        match self {
            Self::Boolean => Some(1),
            Self::Int | Self::Float => Some(4),
            Self::BigInt | Self::Double | Self::Timestamp => Some(8),
            Self::Uuid | Self::TimeUuid | Self::LexicalUuid => Some(16),
            Self::Vector { element, dimension } => Some(element.vector_stride()?.saturating_mul(*dimension as usize)),
            _ => None,
        }
    }

    /// Whether a column of this type is stored as one cell per element or field.
    #[inline]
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
