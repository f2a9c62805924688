//! How well an expression suits a type. There are no conversions: a value fits only where its bytes are valid.

use std::fmt::Display;

use model::{CqlResult, CqlType};

/// Ordered from worst to best, so that several parts together fit as the least of them does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    Weak,
    Exact,
}

/// A term or selector, as overload resolution sees it. It displays as errors show it.
pub trait Argument: Display {
    fn fit(&self, ty: &CqlType) -> CqlResult<Fit>;
    /// The type that it has where nothing asks for one.
    fn natural_type(&self) -> Option<CqlType>;
    fn shape(&self) -> Shape;
}

/// The forms of argument that resolution treats specially.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Marker,
    /// `[…]` in a selection, with its length.
    Brackets(usize),
    Other,
}

impl Fit {
    pub fn is_assignable(self) -> bool {
        self != Self::No
    }

    pub fn weak_if(assignable: bool) -> Self {
        if assignable { Self::Weak } else { Self::No }
    }

    /// The fit of all `parts` together.
    pub fn all(parts: impl IntoIterator<Item = CqlResult<Self>>) -> CqlResult<Self> {
        let mut least = Self::Exact;
        for part in parts {
            least = least.min(part?);
            if least == Self::No {
                break;
            }
        }
        Ok(least)
    }

    /// The fit of something declared to be of type `from`, where being frozen or not matters.
    pub fn declared(from: &CqlType, to: &CqlType) -> Self {
        if from == to { Self::Exact } else { Self::weak_if(reads_as(from, to)) }
    }

    /// The fit of a value of type `from`. A frozen one also goes where one that is not frozen is wanted.
    pub fn value(from: &CqlType, to: &CqlType) -> Self {
        if from.is_frozen() { Self::declared(from, &to.freeze()) } else { Self::declared(from, to) }
    }

    /// The fit of a result of type `from`, which is frozen if it has to be.
    pub fn result(from: &CqlType, to: &CqlType) -> Self {
        if to.is_frozen() { Self::declared(&from.freeze(), to) } else { Self::declared(from, to) }
    }
}

/// The one of `types` that all of them fit.
pub fn common_type(types: impl Iterator<Item = CqlType>) -> Option<CqlType> {
    let mut distinct = Vec::new();
    for ty in types {
        if !distinct.contains(&ty) {
            distinct.push(ty);
        }
    }
    distinct.iter().find(|to| distinct.iter().all(|from| Fit::value(from, to).is_assignable())).cloned()
}

/// Whether the bytes of a `from` are also a `to`.
fn reads_as(from: &CqlType, to: &CqlType) -> bool {
    use CqlType::*;
    match (from, to) {
        (_, Blob)
        | (Int | BigInt | Timestamp, VarInt)
        | (Timestamp, BigInt)
        | (BigInt, Timestamp | Time)
        | (Int, Date)
        | (TimeUuid, Uuid) => true,
        (List { element: from, frozen: true }, List { element: to, frozen: true }) => reads_as(from, to),
        (Map { key: from_key, value: from, frozen: true }, Map { key: to_key, value: to, frozen: true }) => {
            sorts_as(from_key, to_key) && reads_as(from, to)
        }
        (Tuple(_), Tuple(_)) => all_children(from, to, reads_as),
        _ => sorts_as(from, to),
    }
}

/// Whether the bytes of a `from` are also a `to`, and keep their order.
fn sorts_as(from: &CqlType, to: &CqlType) -> bool {
    use CqlType::*;
    match (from, to) {
        _ if from == to => true,
        (Ascii, Text | Blob) | (Text, Blob) => true,
        (List { .. }, List { .. })
        | (Set { .. }, Set { .. })
        | (Map { .. }, Map { .. })
        | (Tuple(_), Tuple(_))
        | (User { .. }, User { .. }) => from.is_multi_cell() == to.is_multi_cell() && all_children(from, to, sorts_as),
        _ => false,
    }
}

/// Whether each child of `from` has one in `to`, and passes `test` with it.
fn all_children(from: &CqlType, to: &CqlType, test: fn(&CqlType, &CqlType) -> bool) -> bool {
    from.children().enumerate().all(|(index, from)| to.child(index).is_some_and(|to| test(from, to)))
}
