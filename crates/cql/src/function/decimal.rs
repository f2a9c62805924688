//! Arithmetic on decimals, with the scales and rounding of Cassandra's results.
//!
//! A few bytes can spell `1e2000000000`, so nothing here writes out more than [`MAX_SHIFT`] zeros.

use num_bigint::{BigInt, Sign};

use super::number::Computed;
use crate::syntax::ast::Arithmetic;
use crate::value::decimal::Decimal;

/// The significant digits that `+`, `-` and `*` keep.
pub const MAX_PRECISION: i64 = 10_000;
/// The fewest significant digits of a result that cannot be exact.
pub const MIN_PRECISION: i64 = 32;
const MAX_QUOTIENT_SCALE: i64 = 1_000;
const MAX_SHIFT: i64 = 200_000;

pub const DIVIDE_BY_ZERO: &str = "BigInteger divide by zero";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    TowardZero,
    /// To the nearest, and a half away from zero.
    HalfUp,
    HalfEven,
}

impl Decimal {
    pub(super) fn operate(self, operator: Arithmetic, right: Self) -> Computed<Self> {
        let exact = match operator {
            Arithmetic::Add => self.sum_for_rounding(right)?,
            Arithmetic::Subtract => self.sum_for_rounding(right.negated())?,
            Arithmetic::Multiply => Self { unscaled: self.unscaled * right.unscaled, scale: self.scale + right.scale },
            Arithmetic::Divide => {
                let significant = MIN_PRECISION - (self.magnitude() - right.magnitude());
                let scale = significant.max(self.scale).max(right.scale).clamp(MIN_PRECISION, MAX_QUOTIENT_SCALE);
                let quotient = self.divide(&right, scale, Rounding::HalfUp)?;
                return Ok(if quotient.is_zero() { Self::default() } else { quotient.strip_zeros(i64::MIN) });
            }
            Arithmetic::Modulo => return self.remainder(&right),
        };
        exact.round(MAX_PRECISION, Rounding::HalfUp)
    }

    pub(super) fn is_zero(&self) -> bool {
        self.unscaled.sign() == Sign::NoSign
    }

    pub(super) fn negated(self) -> Self {
        Self { unscaled: -self.unscaled, ..self }
    }

    /// The number of digits in the unscaled value.
    pub(super) fn precision(&self) -> i64 {
        match u128::try_from(self.unscaled.magnitude()) {
            Ok(small) => i64::from(small.max(1).ilog10()) + 1,
            Err(_) => self.unscaled.magnitude().to_string().len() as i64,
        }
    }

    /// The number of digits before the point, which is negative for zeros after it.
    pub(super) fn magnitude(&self) -> i64 {
        self.precision() - self.scale
    }

    /// The exact sum.
    pub(super) fn plus(&self, other: &Self) -> Computed<Self> {
        let scale = self.scale.max(other.scale);
        let unscaled = shift(&self.unscaled, scale - self.scale)? + shift(&other.unscaled, scale - other.scale)?;
        Ok(Self { unscaled, scale })
    }

    /// A number that rounds to [`MAX_PRECISION`] as the sum does. Of an operand too small to show, only the sign
    /// is kept, so the operands can be any distance apart.
    fn sum_for_rounding(self, other: Self) -> Computed<Self> {
        let rank = |value: &Self| (!value.is_zero()).then(|| value.magnitude());
        let (large, mut small) = if rank(&self) >= rank(&other) { (self, other) } else { (other, self) };
        let beyond = large.scale.max(MAX_PRECISION - large.magnitude()) + 3;
        if !large.is_zero() && small.magnitude() < -beyond {
            small = Self { unscaled: BigInt::from_biguint(small.unscaled.sign(), 1_u8.into()), scale: beyond };
        }
        large.plus(&small)
    }

    pub(super) fn divide(&self, divisor: &Self, scale: i64, rounding: Rounding) -> Computed<Self> {
        if divisor.is_zero() {
            return Err(DIVIDE_BY_ZERO);
        }
        let unscaled = match scale - self.scale + divisor.scale {
            up @ 0.. => rounded_quotient(&shift(&self.unscaled, up)?, &divisor.unscaled, rounding),
            down if -down > self.precision() => BigInt::ZERO,
            down => rounded_quotient(&self.unscaled, &shift(&divisor.unscaled, -down)?, rounding),
        };
        Ok(Self { unscaled, scale })
    }

    fn remainder(&self, divisor: &Self) -> Computed<Self> {
        if divisor.is_zero() {
            return Err(if self.is_zero() { "Division undefined" } else { "Division by zero" });
        }
        // The whole quotient takes the difference of the scales where it can, and passes that on to the result.
        let scale = self.scale - divisor.scale;
        let whole = self.divide(divisor, 0, Rounding::TowardZero)?;
        let whole = if scale > 0 { whole.rescale(scale, Rounding::TowardZero)? } else { whole.strip_zeros(scale) };
        self.plus(&Self { unscaled: -whole.unscaled * &divisor.unscaled, scale: whole.scale + divisor.scale })
    }

    pub(super) fn rescale(&self, scale: i64, rounding: Rounding) -> Computed<Self> {
        self.divide(&BigInt::from(1).into(), scale, rounding)
    }

    pub(super) fn truncate(&self) -> Computed<BigInt> {
        self.rescale(0, Rounding::TowardZero).map(|whole| whole.unscaled)
    }

    /// Keeps at most `precision` significant digits.
    pub(super) fn round(self, precision: i64, rounding: Rounding) -> Computed<Self> {
        match self.precision() - precision {
            // Rounding 999 up makes it a digit longer again.
            extra @ 1.. => self.rescale(self.scale - extra, rounding)?.round(precision, rounding),
            _ => Ok(self),
        }
    }

    /// Drops trailing zeros, as long as the scale stays at least `min_scale`.
    pub(super) fn strip_zeros(mut self, min_scale: i64) -> Self {
        if self.is_zero() {
            return Self { scale: min_scale, ..self };
        }
        for digits in [18, 1] {
            let unit = 10_u64.pow(digits);
            while self.scale - i64::from(digits) >= min_scale && (&self.unscaled % unit).sign() == Sign::NoSign {
                self = Self { unscaled: self.unscaled / unit, scale: self.scale - i64::from(digits) };
            }
        }
        self
    }
}

/// `value × 10^digits`.
pub fn shift(value: &BigInt, digits: i64) -> Computed<BigInt> {
    match digits {
        _ if value.sign() == Sign::NoSign => Ok(BigInt::ZERO),
        0..=19 => Ok(value * 10_u64.pow(digits as u32)),
        20..=MAX_SHIFT => Ok(value * BigInt::from(10).pow(digits as u32)),
        _ => Err("the result has too many digits"),
    }
}

fn rounded_quotient(dividend: &BigInt, divisor: &BigInt, rounding: Rounding) -> BigInt {
    let quotient = dividend / divisor;
    let twice_left = (dividend - &quotient * divisor).magnitude() << 1_u8;
    let away = match rounding {
        Rounding::TowardZero => false,
        Rounding::HalfEven if twice_left == *divisor.magnitude() => quotient.bit(0),
        Rounding::HalfUp | Rounding::HalfEven => twice_left >= *divisor.magnitude(),
    };
    quotient + BigInt::from_biguint(dividend.sign() * divisor.sign(), u8::from(away).into())
}
