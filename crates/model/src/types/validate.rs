//! Checking bytes from a client against a type, with Cassandra's error texts.

use std::borrow::Cow;

use super::composite::{self, take_i32, take_item, take_vector_element};
use super::{CqlType, Duration, UserType};
use crate::{CqlError, CqlResult, invalid};

impl CqlType {
    /// Checks that `value` is a value of this type.
    #[inline]
    pub fn validate(&self, value: &[u8]) -> CqlResult<()> {
        use CqlType::*;
        match (self, value.len()) {
            (Blob | VarInt, _)
            | (Boolean | TinyInt, 1)
            | (SmallInt, 2)
            | (Int | Float | Date, 4)
            | (BigInt | Counter | Double | Timestamp | Time, 8)
            | (Uuid, 16) => Ok(()),
            (Text | Ascii, _) if value.is_ascii() => Ok(()),
            _ => self.validate_fully(value),
        }
    }

    /// Validates a bound value, and puts its sets and maps in order. It is borrowed unless they were not.
    #[inline]
    pub fn accept<'a>(&self, value: &'a [u8]) -> CqlResult<Cow<'a, [u8]>> {
        self.validate(value)?;
        Ok(if self.is_collection() { self.normalize(value) } else { Cow::Borrowed(value) })
    }

    /// Sorts the sets and maps in a valid value and drops their duplicates. Like Cassandra, this looks into
    /// nested collections but leaves tuples, user types and vectors as the client wrote them.
    pub fn normalize<'a>(&self, value: &'a [u8]) -> Cow<'a, [u8]> {
        if self.is_normal(value) { Cow::Borrowed(value) } else { Cow::Owned(self.rebuild(value)) }
    }

    fn is_normal(&self, value: &[u8]) -> bool {
        let ascending = |ty: &Self, step| {
            composite::elements(value).step_by(step).is_sorted_by(|left, right| ty.compare(left, right).is_lt())
        };
        let sorted = match self {
            Self::List { .. } => true,
            Self::Set { element, .. } => ascending(element, 1),
            Self::Map { key, .. } => ascending(key, 2),
            _ => return true,
        };
        sorted
            && (!self.children().any(Self::is_collection)
                || composite::parts(self, value).all(|(ty, part)| ty.is_normal(part.unwrap_or_default())))
    }

    fn rebuild(&self, bytes: &[u8]) -> Vec<u8> {
        let elements = |ty: &Self| composite::elements(bytes).map(|element| ty.rebuild(element)).collect::<Vec<_>>();
        match self {
            Self::List { element, .. } => composite::build_list(elements(element)),
            Self::Set { element, .. } => composite::build_set(element, elements(element)),
            Self::Map { key, value, .. } => {
                composite::build_map(key, composite::entries(bytes).map(|(k, v)| (key.rebuild(k), value.rebuild(v))))
            }
            _ => bytes.to_vec(),
        }
    }

    fn validate_fully(&self, value: &[u8]) -> CqlResult<()> {
        match self {
            Self::List { .. } | Self::Set { .. } | Self::Map { .. } => self.validate_collection(value),
            Self::Tuple(fields) => validate_tuple(fields, value),
            Self::User { definition, .. } => validate_user(definition, value),
            Self::Vector { element, dimension } => self.validate_vector(element, *dimension as usize, value),
            _ => self.validate_native(value),
        }
    }

    fn validate_native(&self, value: &[u8]) -> CqlResult<()> {
        let size = value.len();
        let sized = |sizes: &[usize], expected: &str| match sizes.contains(&size) {
            true => Ok(()),
            false => Err(invalid!("{expected} ({size})")),
        };
        match self {
            Self::Ascii => match value.iter().find(|byte| !byte.is_ascii()) {
                Some(&byte) => Err(invalid!("Invalid byte for ascii: {}", byte as i8)),
                None => Ok(()),
            },
            Self::Text if str::from_utf8(value).is_err() => Err(invalid!("String didn't validate.")),
            Self::Boolean => sized(&[0, 1], "Expected 1 or 0 byte value"),
            Self::TinyInt => sized(&[1], "Expected 1 byte for a tinyint"),
            Self::SmallInt => sized(&[2], "Expected 2 bytes for a smallint"),
            Self::Int => sized(&[0, 4], "Expected 4 or 0 byte int"),
            Self::BigInt | Self::Counter => sized(&[0, 8], "Expected 8 or 0 byte long"),
            Self::Float => sized(&[0, 4], "Expected 4 or 0 byte value for a float"),
            Self::Double => sized(&[0, 8], "Expected 8 or 0 byte value for a double"),
            Self::Decimal if size < 4 => sized(&[0], "Expected 0 or at least 4 bytes"),
            Self::Date => sized(&[4], "Expected 4 byte long for date"),
            Self::Time => sized(&[8], "Expected 8 byte long for time"),
            Self::Timestamp => sized(&[0, 8], "Expected 8 or 0 byte long for date"),
            // Cassandra's message shows the first digit of the UUID, not its version.
            Self::TimeUuid if size == 16 && value[6] >> 4 != 1 => {
                Err(invalid!("Invalid version for TimeUUID type: 0x{:x}", value[0] >> 4))
            }
            Self::Uuid | Self::TimeUuid | Self::LexicalUuid => sized(&[0, 16], "UUID should be 16 or 0 bytes"),
            Self::Inet if !matches!(size, 0 | 4 | 16) => {
                Err(invalid!("Expected 4 or 16 byte inetaddress; got {}", hex::encode(value)))
            }
            Self::Duration => Duration::decode(value).map(drop),
            _ => Ok(()),
        }
    }

    fn validate_collection(&self, mut value: &[u8]) -> CqlResult<()> {
        let kind = self.keyword();
        let short = || invalid!("Not enough bytes to read a {kind}");
        let count = take_i32(&mut value).ok_or_else(short)?;
        if count < 0 {
            return Err(invalid!("The data cannot be deserialized as a {kind}"));
        }
        for _ in 0..count {
            for ty in self.children() {
                let item = take_item(&mut value).ok_or_else(short)?;
                ty.validate(item.ok_or_else(|| CqlError::invalid("Null value read when not allowed"))?)?;
            }
        }
        if value.is_empty() { Ok(()) } else { Err(invalid!("Unexpected extraneous bytes after {kind} value")) }
    }

    fn validate_vector(&self, element: &Self, dimension: usize, mut value: &[u8]) -> CqlResult<()> {
        if value.is_empty() {
            return Err(invalid!("Invalid empty vector value"));
        }
        let short = || invalid!("Not enough bytes to read a {self}");
        let stride = element.vector_stride();
        match stride {
            Some(stride) if value.len() < stride.saturating_mul(dimension) => return Err(short()),
            // Any bytes of the right size are one of these, which spares embeddings a pass.
            Some(stride) if !matches!(element, Self::TimeUuid | Self::Vector { .. }) => {
                value = &value[stride * dimension..];
            }
            _ => {
                for _ in 0..dimension {
                    element.validate(take_vector_element(stride, &mut value).ok_or_else(short)?)?;
                }
            }
        }
        match value.len() {
            0 => Ok(()),
            extra => Err(invalid!("Unexpected {extra} extraneous bytes after {self} value")),
        }
    }
}

/// Takes the next field, if there is one. The error is the part of it that is cut short.
fn take_field<'a>(value: &mut &'a [u8]) -> Result<Option<&'a [u8]>, &'static str> {
    match value.len() {
        0 => Ok(None),
        1..4 => Err("size of "),
        _ => take_item(value).ok_or(""),
    }
}

fn validate_tuple(fields: &[CqlType], mut value: &[u8]) -> CqlResult<()> {
    for (index, ty) in fields.iter().enumerate() {
        let short = |part| invalid!("Not enough bytes to read {part}{index}th component");
        if let Some(field) = take_field(&mut value).map_err(short)? {
            ty.validate(field)?;
        }
    }
    if value.is_empty() { Ok(()) } else { Err(invalid!("Invalid remaining data after end of tuple value")) }
}

fn validate_user(definition: &UserType, mut value: &[u8]) -> CqlResult<()> {
    for (index, (name, ty)) in definition.fields.iter().enumerate() {
        let short = |part| invalid!("Not enough bytes to read {part}{index}th field {name}");
        if let Some(field) = take_field(&mut value).map_err(short)? {
            ty.validate(field).map_err(|error| invalid!("Failure validating the {index}th field {name}; {error}"))?;
        }
    }
    if value.is_empty() { Ok(()) } else { Err(invalid!("Invalid remaining data after end of UDT value")) }
}

#[cfg(test)]
mod tests {
    use super::super::arbitrary;
    use super::composite::{build_list, build_set};
    use super::*;

    #[test]
    fn bound_sets_are_sorted_at_every_level() {
        let ty = CqlType::list(CqlType::set(CqlType::TinyInt)).freeze();
        let unsorted = build_list([build_list([[1], [0xFF], [1]])]);
        let sorted = build_list([build_list([[0xFF], [1]])]);
        assert_eq!(ty.accept(&unsorted).unwrap(), sorted);
        assert!(matches!(ty.accept(&sorted), Ok(Cow::Borrowed(_))));
    }

    #[test]
    fn a_huge_count_is_refused_without_work() {
        let mut set = build_set(&CqlType::Blob, [b"a"]);
        set[..4].copy_from_slice(&i32::MAX.to_be_bytes());
        assert_eq!(CqlType::set(CqlType::Blob).validate(&set).unwrap_err().message(), "Not enough bytes to read a set");
    }

    #[test]
    fn valid_values_pass_and_damaged_ones_never_panic() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5_000 {
            let ty = arbitrary::ty(&mut rng, 3);
            let good = arbitrary::value(&mut rng, &ty);
            assert_eq!(ty.accept(&good).as_deref(), Ok(&good[..]), "{ty}");

            let mut bad = good.clone();
            bad.truncate(rng.usize(..=good.len() * 2));
            if !bad.is_empty() {
                let at = rng.usize(..bad.len());
                bad[at] = rng.u8(..);
            }
            assert_eq!(ty.compare(&good, &bad), ty.compare(&bad, &good).reverse(), "{ty}");
            if let Ok(accepted) = ty.accept(&bad) {
                assert!(ty.is_normal(&accepted), "{ty}");
            }
        }
    }
}
