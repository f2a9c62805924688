//! The nine number types, and conversions between them that fail where the number does not fit.

use std::str::FromStr;

use model::CqlType;
use model::types::number as bytes;
use num_bigint::BigInt;

use crate::value::Text;
use crate::value::decimal::Decimal;

/// A result, or the reason why there is none.
pub type Computed<T> = Result<T, &'static str>;

pub const OVERFLOW: &str = "the result is out of range for its type";
/// In the order in which overloads that fit equally well are preferred.
pub const NUMBERS: [CqlType; 9] = {
    use CqlType::*;
    [Int, BigInt, VarInt, Double, Decimal, Float, SmallInt, TinyInt, Counter]
};

/// Every integer up to this size is also a double.
const MAX_EXACT_DOUBLE: u64 = 1 << f64::MANTISSA_DIGITS;

pub enum Number {
    Integer(i64),
    /// A `double`, or a `float` widened.
    Real(f64),
    Big(BigInt),
    Decimal(Decimal),
}

impl Number {
    /// `None` for the empty value.
    #[inline]
    pub fn decode(ty: &CqlType, value: &[u8]) -> Option<Self> {
        match ty {
            CqlType::Float => bytes::float(value).map(|value| Self::Real(value.into())),
            CqlType::Double => bytes::double(value).map(Self::Real),
            CqlType::VarInt => bytes::varint(value).map(Self::Big),
            CqlType::Decimal => Decimal::decode(value).map(Self::Decimal),
            _ => bytes::integer(value).map(Self::Integer),
        }
    }

    /// This number as a value of type `ty`. An integer type drops its fraction.
    pub fn encode(self, ty: &CqlType) -> Computed<Vec<u8>> {
        Ok(match ty {
            CqlType::Float => self.float().to_be_bytes().into(),
            CqlType::Double => self.double().to_be_bytes().into(),
            CqlType::VarInt => self.big()?.to_signed_bytes_be(),
            CqlType::Decimal => self.decimal()?.encode().ok_or(OVERFLOW)?,
            _ => {
                let (value, size) = (self.integer()?, size(ty).unwrap_or(8));
                let narrowed = &value.to_be_bytes()[8 - size..];
                (bytes::integer(narrowed) == Some(value)).then(|| narrowed.to_vec()).ok_or(OVERFLOW)?
            }
        })
    }

    pub fn float(&self) -> f32 {
        match *self {
            Self::Integer(value) => value as f32,
            Self::Real(value) => value as f32,
            _ => self.nearest(),
        }
    }

    pub fn double(&self) -> f64 {
        match *self {
            Self::Integer(value) => value as f64,
            Self::Real(value) => value,
            _ => self.nearest(),
        }
    }

    /// The float nearest to a number of any size.
    fn nearest<F: FromStr + Default>(&self) -> F {
        let text = match self {
            Self::Integer(value) => value.to_string(),
            Self::Real(value) => value.to_string(),
            Self::Big(value) => value.to_string(),
            Self::Decimal(value) => value.to_string(),
        };
        text.parse().unwrap_or_default()
    }

    pub fn integer(self) -> Computed<i64> {
        match self {
            Self::Integer(value) => Ok(value),
            Self::Real(value) if value.abs() < MAX_EXACT_DOUBLE as f64 => Ok(value as i64),
            _ => self.big()?.try_into().map_err(|_| OVERFLOW),
        }
    }

    pub fn big(self) -> Computed<BigInt> {
        match self {
            Self::Integer(value) => Ok(value.into()),
            Self::Real(value) => {
                format!("{:.0}", value.trunc()).parse().map_err(|_| "the result is not a finite number")
            }
            Self::Big(value) => Ok(value),
            Self::Decimal(value) => value.truncate(),
        }
    }

    pub fn decimal(self) -> Computed<Decimal> {
        match self {
            Self::Real(value) if value.is_nan() => Err("A NaN cannot be converted into a decimal"),
            Self::Real(value) => {
                Decimal::from_double(value).ok_or("An infinite number cannot be converted into a decimal")
            }
            Self::Decimal(value) => Ok(value),
            whole => whole.big().map(Decimal::from),
        }
    }

    /// This number in an operation on decimals. Cassandra passes an integer through a double there, so 4 is 4.0
    /// and gives the result that scale. We do too, except where it would lose digits.
    pub fn decimal_operand(self) -> Computed<Decimal> {
        match self {
            Self::Integer(value) if value.unsigned_abs() <= MAX_EXACT_DOUBLE => Self::Real(value as f64).decimal(),
            _ => self.decimal(),
        }
    }
}

/// Converts a value that is not empty.
pub fn cast(from: &CqlType, value: &[u8], to: &CqlType) -> Computed<Vec<u8>> {
    // A float becomes the decimal that it prints as, not the longer one of the double that it widens to.
    let printed = (*from == CqlType::Float && *to == CqlType::Decimal).then(|| Text(from, value).to_string());
    let number = printed.as_deref().and_then(Decimal::parse).map(Number::Decimal);
    number.or_else(|| Number::decode(from, value)).ok_or("the value is not a number")?.encode(to)
}

/// The type of an operation between two numbers: the larger size, and a fraction if either can have one.
pub fn wider(left: &CqlType, right: &CqlType) -> CqlType {
    use CqlType::*;
    let fraction = [left, right].iter().any(|ty| matches!(ty, Float | Double | Decimal));
    match (size(left).zip(size(right)).map(|(left, right)| left.max(right)), fraction) {
        (None, true) => Decimal,
        (None, false) => VarInt,
        (Some(8), true) => Double,
        (Some(_), true) => Float,
        (Some(1), false) => TinyInt,
        (Some(2), false) => SmallInt,
        (Some(4), false) => Int,
        (Some(_), false) => BigInt,
    }
}

/// In bytes, if it is fixed.
fn size(ty: &CqlType) -> Option<usize> {
    match ty {
        CqlType::TinyInt => Some(1),
        CqlType::SmallInt => Some(2),
        CqlType::Int | CqlType::Float => Some(4),
        CqlType::VarInt | CqlType::Decimal => None,
        _ => Some(8),
    }
}
