//! The `decimal` type, whose scale is part of its value: `1.0` and `1.00` are equal but print differently.

use std::fmt::{self, Display, Formatter};

use model::types::number;
use num_bigint::{BigInt, Sign};

/// Worth `unscaled × 10^-scale`. The scale is wider than a stored one, so that working out scales cannot overflow.
#[derive(Clone, Debug, Default)]
pub struct Decimal {
    pub unscaled: BigInt,
    pub scale: i64,
}

impl Decimal {
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        number::decimal_parts(bytes).map(|(unscaled, scale)| Self { unscaled, scale: scale.into() })
    }

    /// `None` if the scale is too large to store.
    pub fn encode(&self) -> Option<Vec<u8>> {
        Some(number::encode_decimal(&self.unscaled, self.scale.try_into().ok()?))
    }

    /// Reads `[sign]digits[.digits][e[sign]digits]`, keeping the scale as written.
    pub fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        if fraction.starts_with(['+', '-']) {
            return None;
        }
        let scale = fraction.len() as i64 - i64::from(exponent.parse::<i32>().ok()?);
        Some(Self { unscaled: parse_integer(&[whole, fraction].concat())?, scale })
    }

    /// The decimal that `value` prints as, unless it is NaN or infinite.
    pub fn from_double(value: f64) -> Option<Self> {
        Self::parse(&super::text::double_text(value))
    }

    /// Whether the double nearest to the number in `text` prints as that same number.
    pub fn fits_double(text: &str) -> bool {
        let written = Self::parse(text).and_then(|written| written.encode());
        let printed = text.parse().ok().and_then(Self::from_double).and_then(|printed| printed.encode());
        written
            .zip(printed)
            .is_some_and(|(written, printed)| model::CqlType::Decimal.compare(&written, &printed).is_eq())
    }
}

/// Reads `[sign]digits`.
pub fn parse_integer(text: &str) -> Option<BigInt> {
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

impl From<BigInt> for Decimal {
    fn from(unscaled: BigInt) -> Self {
        Self { unscaled, scale: 0 }
    }
}

/// Plain, unless the scale is negative or the number is below 0.000001.
impl Display for Decimal {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.unscaled.sign() == Sign::Minus {
            f.write_str("-")?;
        }
        let digits = self.unscaled.magnitude().to_string();
        let whole_digits = digits.len() as i64 - self.scale;
        match whole_digits {
            _ if self.scale == 0 => f.write_str(&digits),
            1.. if self.scale > 0 => {
                let (whole, fraction) = digits.split_at(whole_digits as usize);
                write!(f, "{whole}.{fraction}")
            }
            -5..=0 => write!(f, "0.{}{digits}", "0".repeat(-whole_digits as usize)),
            _ => {
                let (first, rest) = digits.split_at(1);
                write!(f, "{first}{}{rest}E{:+}", if rest.is_empty() { "" } else { "." }, whole_digits - 1)
            }
        }
    }
}
