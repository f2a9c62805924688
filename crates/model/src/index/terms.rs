//! The terms that stand for values. Hashes have the top bit set and ordered terms do not, so no range meets a hash.

use serde::Serialize;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::CqlType;
use crate::key::sortable;
use crate::schema::{IndexKind, IndexTarget, Order, SasiMode};

pub type Term = u64;

const HASHED: Term = 1 << 63;
/// The one term of a text that is too long to be taken apart. Every lookup that might want it asks for this.
pub const LONG: Term = HASHED;

/// What a query asks of an indexed value.
#[derive(Clone, Copy, Debug)]
pub enum Wanted<'a> {
    /// The value, or for a collection the element or key.
    Equal(&'a [u8]),
    Entry {
        key: &'a [u8],
        value: &'a [u8],
    },
    /// Both ends are included.
    Between(Option<&'a [u8]>, Option<&'a [u8]>),
    StartsWith(&'a [u8]),
    /// Anywhere in the text.
    Contains(&'a [u8]),
}

/// Which terms a value has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Scheme {
    Hash,
    /// For types whose values nearly fit in a term.
    Order,
    HashAndOrder,
    /// The hash of a text, and the order of each of its suffixes.
    HashAndSuffixes,
}

fn is_text(ty: &CqlType) -> bool {
    matches!(ty, CqlType::Text | CqlType::Ascii)
}

fn is_narrow(ty: &CqlType) -> bool {
    use CqlType::*;
    matches!(ty, TinyInt | SmallInt | Int | BigInt | Float | Double | Date | Time | Timestamp)
}

fn encoded(ty: &CqlType, value: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(value.len() + 4);
    sortable::encode(ty, Order::Ascending, value, &mut out);
    out
}

fn hash(ty: &CqlType, value: &[u8]) -> Term {
    HASHED | if is_text(ty) { xxh3_64(value) } else { xxh3_64(&encoded(ty, value)) }
}

pub fn of_entry(path: &[u8], ty: &CqlType, value: &[u8]) -> Term {
    HASHED | xxh3_64_with_seed(path, hash(ty, value))
}

/// The first eight of some bytes, or all of them and then `padding`.
fn start(bytes: &[u8], padding: u8) -> Term {
    Term::from_be_bytes(std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(padding))) >> 1
}

fn order(ty: &CqlType, value: &[u8]) -> Term {
    match ty {
        _ if is_text(ty) => start(value, 0),
        // The first byte of these is the same for all values but the empty one, which is the least.
        _ if is_narrow(ty) => start(&encoded(ty, value)[1..], 0),
        _ => start(&encoded(ty, value), 0),
    }
}

impl Scheme {
    pub fn new(kind: IndexKind, target: IndexTarget, ty: &CqlType) -> Self {
        match kind {
            _ if target != IndexTarget::Whole || !ty.is_native() => Self::Hash,
            IndexKind::Legacy | IndexKind::Vector(_) => Self::Hash,
            IndexKind::Sai if is_text(ty) || matches!(ty, CqlType::Boolean | CqlType::Blob) => Self::Hash,
            IndexKind::Sasi(SasiMode::Contains) if is_text(ty) => Self::HashAndSuffixes,
            _ if is_narrow(ty) => Self::Order,
            _ => Self::HashAndOrder,
        }
    }

    pub fn terms(self, ty: &CqlType, value: &[u8], take: &mut impl FnMut(Term)) {
        if self != Self::Order {
            take(hash(ty, value));
        }
        if self != Self::Hash {
            take(order(ty, value));
        }
        if self == Self::HashAndSuffixes {
            (1..value.len()).for_each(|skipped| take(start(&value[skipped..], 0)));
        }
    }

    /// The first and last term that what is `wanted` may have, in a `column` of values of type `ty`.
    pub fn range(self, ty: &CqlType, column: &CqlType, wanted: Wanted) -> (Term, Term) {
        let only = |term| (term, term);
        match (wanted, self) {
            (Wanted::Equal(value), Self::Order) => only(order(ty, value)),
            (Wanted::Equal(value), _) => only(hash(ty, value)),
            (Wanted::Entry { key, value }, _) => {
                only(of_entry(&encoded(column.child(0).unwrap_or(column), key), ty, value))
            }
            (_, Self::Hash) => (HASHED, Term::MAX),
            (Wanted::Between(low, high), _) => {
                (low.map_or(0, |low| order(ty, low)), high.map_or(HASHED - 1, |high| order(ty, high)))
            }
            (Wanted::StartsWith(text), _) | (Wanted::Contains(text), Self::HashAndSuffixes) => {
                (start(text, 0), start(text, 0xFF))
            }
            (Wanted::Contains(_), _) => (0, HASHED - 1),
        }
    }
}
