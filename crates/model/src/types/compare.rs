//! The order of each type's values. [`crate::key::sortable`] gives the same order to `memcmp`.

use std::cmp::Ordering;

use super::{CqlType, composite, number};

impl CqlType {
    /// Orders two valid values as Cassandra does. Different bytes can be equal: `1.0` and `1.00` are.
    #[inline]
    pub fn compare(&self, left: &[u8], right: &[u8]) -> Ordering {
        use CqlType::*;
        match self {
            // A date is unsigned. Durations have no real order, and only their equality is used.
            Ascii | Text | Blob | Inet | Date | Time | Duration => left.cmp(right),
            TinyInt | SmallInt | Int | BigInt | Counter | Timestamp => {
                number::integer(left).cmp(&number::integer(right))
            }
            _ => self.compare_structured(left, right),
        }
    }

    fn compare_structured(&self, left: &[u8], right: &[u8]) -> Ordering {
        if left.is_empty() || right.is_empty() {
            return left.len().cmp(&right.len());
        }
        match self {
            Self::Boolean => (left[0] != 0).cmp(&(right[0] != 0)),
            Self::Float => compare_floats(number::float(left).map(f64::from), number::float(right).map(f64::from)),
            Self::Double => compare_floats(number::double(left), number::double(right)),
            Self::VarInt => compare_varints(number::trim_varint(left), number::trim_varint(right)),
            Self::Decimal if left.get(..4) == right.get(..4) && left.len().min(right.len()) > 4 => {
                Self::VarInt.compare_structured(&left[4..], &right[4..])
            }
            Self::Decimal => number::decimal(left).cmp(&number::decimal(right)),
            Self::Uuid | Self::TimeUuid | Self::LexicalUuid => match (left.try_into(), right.try_into()) {
                (Ok(left), Ok(right)) => self.compare_uuids(left, right),
                _ => left.cmp(right),
            },
            _ => self.compare_parts(left, right),
        }
    }

    /// By version, then by time for version 1. What is left compares as signed bytes in a `timeuuid`.
    fn compare_uuids(&self, left: [u8; 16], right: [u8; 16]) -> Ordering {
        let key = |uuid: [u8; 16]| {
            if matches!(self, Self::LexicalUuid) {
                return (0, (u128::from_be_bytes(uuid) ^ (1 << 127 | 1 << 63)).to_be_bytes());
            }
            let version = uuid[6] >> 4;
            let mut bytes = if version == 1 { time_first(uuid) } else { uuid };
            if matches!(self, Self::TimeUuid) {
                bytes[8..].iter_mut().for_each(|byte| *byte ^= 0x80);
            }
            (version, bytes)
        };
        key(left).cmp(&key(right))
    }

    /// Part by part. A null field sorts first, and is the same as one that the value stops short of.
    fn compare_parts(&self, left: &[u8], right: &[u8]) -> Ordering {
        let (mut left, mut right) = (composite::parts(self, left), composite::parts(self, right));
        loop {
            let order = match (left.next(), right.next()) {
                (None, None) => return Ordering::Equal,
                (Some((ty, Some(left))), Some((_, Some(right)))) => ty.compare(left, right),
                (left, right) => matches!(left, Some((_, Some(_)))).cmp(&matches!(right, Some((_, Some(_))))),
            };
            if order.is_ne() {
                return order;
            }
        }
    }
}

/// Moves the three pieces of a version 1 UUID's time into order of significance.
#[inline]
pub(crate) fn time_first(uuid: [u8; 16]) -> [u8; 16] {
    [6, 7, 4, 5, 0, 1, 2, 3, 8, 9, 10, 11, 12, 13, 14, 15].map(|at| uuid[at])
}

/// -0.0 is less than 0.0, and all NaNs are one value, greater than infinity.
fn compare_floats(left: Option<f64>, right: Option<f64>) -> Ordering {
    match (left, right) {
        (Some(left), Some(right)) if !left.is_nan() && !right.is_nan() => left.total_cmp(&right),
        _ => left.map(f64::is_nan).cmp(&right.map(f64::is_nan)),
    }
}

/// Both are trimmed and not empty.
fn compare_varints(left: &[u8], right: &[u8]) -> Ordering {
    let signed_length = |bytes: &[u8]| if bytes[0] < 0x80 { bytes.len() as isize } else { -(bytes.len() as isize) };
    signed_length(left).cmp(&signed_length(right)).then_with(|| left.cmp(right))
}
