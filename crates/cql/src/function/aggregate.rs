//! `count`, `min`, `max`, `sum` and `avg`. Nulls are left out, and the sum or average of nothing is zero.

use std::cmp::Ordering;
use std::sync::Arc;

use model::types::number as bytes;
use model::{CqlResult, CqlType};
use num_bigint::BigInt;

use super::decimal::Rounding;
use super::number::{Computed, Number, OVERFLOW};
use super::{Body, Function};
use crate::value::decimal::Decimal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Count,
    Min,
    Max,
    Sum,
    Average,
}

/// An aggregate function with its types.
#[derive(Clone, Debug)]
pub struct Aggregate {
    kind: Kind,
    function: Arc<Function>,
}

impl Aggregate {
    /// `None` if `function` is a scalar one.
    pub(crate) fn new(function: &Function) -> Option<Self> {
        let Body::Aggregate(kind) = function.signature.body else { return None };
        Some(Self { kind, function: Arc::new(function.clone()) })
    }

    /// The function's name, without its keyspace.
    pub fn name(&self) -> &str {
        &self.function.name
    }

    /// Starts on a group of rows.
    pub fn start(&self) -> Accumulator {
        Accumulator { state: State::new(self.kind, &self.function.signature.returns), function: self.function.clone() }
    }
}

/// An aggregate of the values so far.
pub struct Accumulator {
    function: Arc<Function>,
    state: State,
}

impl Accumulator {
    #[inline]
    pub fn add(&mut self, value: Option<&[u8]>) -> CqlResult<()> {
        let Some(value) = value else { return Ok(()) };
        self.state.add(&self.function.signature.returns, value).map_err(|reason| self.function.fail(reason))
    }

    pub fn finish(&self) -> CqlResult<Option<Vec<u8>>> {
        self.state.finish(&self.function.signature.returns).map_err(|reason| self.function.fail(reason))
    }
}

pub(super) struct State {
    average: bool,
    count: i64,
    total: Total,
}

enum Total {
    Count,
    /// The value so far that is furthest in this direction.
    Extreme(Ordering, Vec<u8>),
    /// Too wide to overflow, so only the final sum has to fit its type.
    Integer(i128),
    Real(RealSum),
    /// The sum of varints or decimals.
    Exact(Decimal),
    /// Cassandra averages decimals by moving the mean with each one, rounding to their scale every time.
    RunningMean(Decimal),
}

impl State {
    pub fn new(kind: Kind, ty: &CqlType) -> Self {
        let total = match (kind, ty) {
            (Kind::Count, _) => Total::Count,
            (Kind::Min, _) => Total::Extreme(Ordering::Less, Vec::new()),
            (Kind::Max, _) => Total::Extreme(Ordering::Greater, Vec::new()),
            (_, CqlType::Float | CqlType::Double) => Total::Real(RealSum::default()),
            (Kind::Average, CqlType::Decimal) => Total::RunningMean(Decimal::default()),
            (_, CqlType::VarInt | CqlType::Decimal) => Total::Exact(Decimal::default()),
            _ => Total::Integer(0),
        };
        Self { average: kind == Kind::Average, count: 0, total }
    }

    #[inline]
    pub fn add(&mut self, ty: &CqlType, value: &[u8]) -> Computed<()> {
        match &mut self.total {
            Total::Count => {}
            Total::Extreme(direction, best) => {
                if self.count == 0 || ty.compare(value, best) == *direction {
                    value.clone_into(best);
                }
            }
            _ if value.is_empty() => return Ok(()),
            Total::Integer(sum) => *sum += i128::from(bytes::integer(value).unwrap_or(0)),
            Total::Real(sum) => sum.add(Number::decode(ty, value).map_or(0.0, |number| number.double()))?,
            Total::Exact(sum) => *sum = sum.plus(&exact(ty, value)?)?,
            Total::RunningMean(mean) => {
                let gap = exact(ty, value)?.plus(&mean.clone().negated())?;
                *mean = mean.plus(&divide(&gap, self.count + 1, Rounding::HalfEven)?)?;
            }
        }
        self.count += 1;
        Ok(())
    }

    pub fn finish(&self, ty: &CqlType) -> Computed<Option<Vec<u8>>> {
        let divisor = if self.average { self.count.max(1) } else { 1 };
        let number = match &self.total {
            Total::Count => Number::Integer(self.count),
            Total::Extreme(_, best) => return Ok((self.count > 0).then(|| best.clone())),
            Total::Integer(sum) => Number::Integer((sum / i128::from(divisor)).try_into().map_err(|_| OVERFLOW)?),
            Total::Real(RealSum { overflowed: Some(sum), .. }) if self.average => {
                Number::Decimal(divide(sum, divisor, Rounding::HalfEven)?)
            }
            Total::Real(sum) => Number::Real(sum.value() / divisor as f64),
            Total::Exact(sum) => Number::Decimal(divide(sum, divisor, Rounding::TowardZero)?),
            Total::RunningMean(mean) => Number::Decimal(mean.clone()),
        };
        number.encode(ty).map(Some)
    }
}

fn exact(ty: &CqlType, value: &[u8]) -> Computed<Decimal> {
    Number::decode(ty, value).map_or(Ok(Decimal::default()), Number::decimal)
}

/// Keeps the scale of `total`.
fn divide(total: &Decimal, count: i64, rounding: Rounding) -> Computed<Decimal> {
    total.divide(&BigInt::from(count).into(), total.scale, rounding)
}

/// Kahan's summation, which carries the rounding error of each addition into the next.
#[derive(Default)]
struct RealSum {
    sum: f64,
    error: f64,
    /// Without compensation, which turns an infinity into NaN.
    plain: f64,
    /// The sum, once finite values have made it too large for a double. Their average still fits one.
    overflowed: Option<Decimal>,
}

impl RealSum {
    #[inline]
    fn add(&mut self, value: f64) -> Computed<()> {
        let (before, corrected) = (self.sum, value - self.error);
        self.sum += corrected;
        self.error = (self.sum - before) - corrected;
        self.plain += value;
        if !self.sum.is_finite() {
            let so_far = self.overflowed.take().or_else(|| Decimal::from_double(before));
            self.overflowed =
                so_far.zip(Decimal::from_double(value)).map(|(sum, value)| sum.plus(&value)).transpose()?;
        }
        Ok(())
    }

    /// The last error is added where Kahan would subtract it, so that the last digit is Cassandra's.
    fn value(&self) -> f64 {
        let sum = self.sum + self.error;
        if sum.is_nan() && self.plain.is_infinite() { self.plain } else { sum }
    }
}
