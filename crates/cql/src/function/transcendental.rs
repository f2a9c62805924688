//! `exp`, `log` and `log10` of decimals, to as many digits as the argument has, and at least 32.
//!
//! Powers of ten are split off, which leaves a number below ten for a series in fixed point.

use num_bigint::{BigInt, Sign};

use super::decimal::{MAX_PRECISION, MIN_PRECISION, Rounding, shift};
use super::number::{Computed, OVERFLOW};
use crate::value::decimal::Decimal;

/// Digits beyond the result's that absorb the errors of the steps.
const GUARD_DIGITS: i64 = 40;
/// How often an argument is halved, or has its root taken, to make a series converge faster.
const REDUCTIONS: u32 = 16;
/// An `exp` with more digits than this before the point has a result that no scale can hold.
const MAX_EXPONENT_DIGITS: i64 = 10;

pub fn exp(x: &Decimal) -> Computed<Decimal> {
    if x.is_zero() {
        return Ok(BigInt::from(1).into());
    }
    if x.magnitude() > MAX_EXPONENT_DIGITS {
        return Err(OVERFLOW);
    }
    let fixed = FixedPoint::new(precision(x) + GUARD_DIGITS)?;
    let (value, log_ten) = (x.rescale(fixed.scale, Rounding::TowardZero)?.unscaled, fixed.log_ten());
    let tens = i64::try_from(&value / &log_ten).map_err(|_| OVERFLOW)?;
    Decimal { unscaled: fixed.exp(value % log_ten), scale: fixed.scale - tens }.round(precision(x), Rounding::HalfEven)
}

pub fn log(x: &Decimal) -> Computed<Decimal> {
    natural_log(x, precision(x), "Natural log of number zero or less")
}

/// The quotient of two logarithms that have two more digits each, which decides where Cassandra's has zeros.
pub fn log10(x: &Decimal) -> Computed<Decimal> {
    let digits = precision(x) + 2;
    let log = |x| natural_log(x, digits, "Log10 of number zero or less");
    let ten = BigInt::from(10).into();
    let (log_x, log_ten) = (log(x)?, log(&ten)?);
    if log_x.is_zero() {
        return Ok(Decimal { scale: -log_ten.scale, ..log_x });
    }
    let scale = digits - log_x.magnitude() + GUARD_DIGITS;
    let quotient = log_x.divide(&log_ten, scale, Rounding::HalfEven)?.strip_zeros(log_x.scale - log_ten.scale);
    quotient.round(precision(x), Rounding::HalfEven)
}

fn precision(x: &Decimal) -> i64 {
    x.precision().clamp(MIN_PRECISION, MAX_PRECISION)
}

fn natural_log(x: &Decimal, precision: i64, not_positive: &'static str) -> Computed<Decimal> {
    if x.unscaled.sign() != Sign::Plus {
        return Err(not_positive);
    }
    // Near one, the result has as many zeros after the point as the argument has digits.
    let fixed = FixedPoint::new(2 * precision + GUARD_DIGITS)?;
    let tens = x.magnitude() - 1;
    let leading = Decimal { unscaled: x.unscaled.clone(), scale: x.scale + tens };
    let unscaled = fixed.log(leading.rescale(fixed.scale, Rounding::TowardZero)?.unscaled) + fixed.log_ten() * tens;
    let result = Decimal { unscaled, scale: fixed.scale };
    if result.is_zero() { Ok(Decimal::default()) } else { result.round(precision, Rounding::HalfEven) }
}

/// Numbers as multiples of `10^-scale`.
struct FixedPoint {
    scale: i64,
    one: BigInt,
}

impl FixedPoint {
    fn new(scale: i64) -> Computed<Self> {
        Ok(Self { scale, one: shift(&1.into(), scale)? })
    }

    fn exp(&self, x: BigInt) -> BigInt {
        let x = x / (1_u32 << REDUCTIONS);
        let (mut sum, mut term, mut index) = (BigInt::ZERO, self.one.clone(), 0_u32);
        while term.sign() != Sign::NoSign {
            sum += &term;
            index += 1;
            term = term * &x / &self.one / index;
        }
        (0..REDUCTIONS).fold(sum, |root, _| &root * &root / &self.one)
    }

    /// From `log x = 2 atanh((x - 1) / (x + 1))`, for `x` of at least one.
    fn log(&self, x: BigInt) -> BigInt {
        let root = (0..REDUCTIONS).fold(x, |x, _| (x * &self.one).sqrt());
        let mut power = (&root - &self.one) * &self.one / (&root + &self.one);
        let square = &power * &power / &self.one;
        let (mut sum, mut index) = (BigInt::ZERO, 1_u32);
        while power.sign() != Sign::NoSign {
            sum += &power / index;
            index += 2;
            power = power * &square / &self.one;
        }
        sum << (REDUCTIONS + 1)
    }

    fn log_ten(&self) -> BigInt {
        self.log(&self.one * 10)
    }
}
