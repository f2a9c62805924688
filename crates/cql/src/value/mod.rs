//! Values as text: reading CQL's literals and JSON into protocol bytes, and printing bytes again.
//!
//! What is accepted, what is printed and the words of each refusal are Cassandra's, and through it mostly Java's.

pub(crate) mod calendar;
pub(crate) mod decimal;
mod duration;
pub mod json;
mod literal;
mod parse;
mod temporal;
mod text;
mod zone;

use std::borrow::Cow;

pub(crate) use duration::{DurationText, is_duration_error};
pub use literal::Literal;
pub use parse::parse;
pub(crate) use parse::parse_hex;
pub use text::Text;

/// What a term comes to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value<'a> {
    Null,
    /// "Leave this as it is": writes nothing, not even a tombstone.
    Unset,
    /// Valid for the type that the term was prepared for.
    Bytes(Cow<'a, [u8]>),
}

impl<'a> Value<'a> {
    /// The bytes, unless this is null or unset.
    #[inline]
    pub fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Bytes(bytes) => Some(bytes),
            Self::Null | Self::Unset => None,
        }
    }

    #[inline]
    pub fn into_bytes(self) -> Option<Cow<'a, [u8]>> {
        match self {
            Self::Bytes(bytes) => Some(bytes),
            Self::Null | Self::Unset => None,
        }
    }
}

impl<'a, B: Into<Cow<'a, [u8]>>> From<Option<B>> for Value<'a> {
    #[inline]
    fn from(bytes: Option<B>) -> Self {
        bytes.map_or(Self::Null, |bytes| Self::Bytes(bytes.into()))
    }
}
