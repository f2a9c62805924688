//! The operators, and the functions of one number. The result has the type of the operands, so `log` of an
//! integer is an integer. Floats follow IEEE 754, and every other type fails where it has no answer.

use std::ops::{Add, Div, Mul, Rem, Sub};

use model::CqlType;
use num_bigint::{BigInt, Sign};

use super::decimal::Rounding;
use super::number::{Computed, Number, OVERFLOW};
use super::{Call, Output, time, transcendental};
use crate::syntax::ast::Arithmetic;
use crate::value::decimal::Decimal;

pub fn operate(operator: Arithmetic, call: &Call) -> Output {
    let (Some(left), Some(right)) = (call.value(0), call.value(1)) else { return Ok(None) };
    match call.returns() {
        CqlType::Ascii | CqlType::Text => Ok(Some([left, right].concat())),
        CqlType::Timestamp | CqlType::Date => time::shift(call, if operator == Arithmetic::Add { 1 } else { -1 }),
        ty => match Number::decode(call.parameter(0), left).zip(Number::decode(call.parameter(1), right)) {
            Some((left, right)) => call.finish(on_numbers(operator, ty, left, right).and_then(|n| n.encode(ty))),
            None => Ok(None),
        },
    }
}

fn on_numbers(operator: Arithmetic, ty: &CqlType, left: Number, right: Number) -> Computed<Number> {
    let divides = matches!(operator, Arithmetic::Divide | Arithmetic::Modulo);
    Ok(match ty {
        CqlType::Float => Number::Real(apply(operator, left.float(), right.float()).into()),
        CqlType::Double => Number::Real(apply(operator, left.double(), right.double())),
        CqlType::Decimal => Number::Decimal(left.decimal_operand()?.operate(operator, right.decimal_operand()?)?),
        CqlType::VarInt => match right.big()? {
            zero if divides && zero.sign() == Sign::NoSign => return Err(super::decimal::DIVIDE_BY_ZERO),
            right => Number::Big(apply(operator, left.big()?, right)),
        },
        _ => match right.integer()? {
            0 if divides => return Err("/ by zero"),
            right => {
                let wide = apply(operator, i128::from(left.integer()?), right.into());
                Number::Integer(wide.try_into().map_err(|_| OVERFLOW)?)
            }
        },
    })
}

fn apply<N>(operator: Arithmetic, left: N, right: N) -> N
where
    N: Add<Output = N> + Sub<Output = N> + Mul<Output = N> + Div<Output = N> + Rem<Output = N>,
{
    match operator {
        Arithmetic::Add => left + right,
        Arithmetic::Subtract => left - right,
        Arithmetic::Multiply => left * right,
        Arithmetic::Divide => left / right,
        Arithmetic::Modulo => left % right,
    }
}

fn unary(call: &Call, body: impl FnOnce(Number) -> Computed<Number>) -> Output {
    match call.bytes(0).and_then(|value| Number::decode(call.parameter(0), value)) {
        Some(number) => call.finish(body(number).and_then(|result| result.encode(call.returns()))),
        None => Ok(None),
    }
}

pub fn negate(call: &Call) -> Output {
    unary(call, |number| {
        Ok(match number {
            Number::Integer(value) => Number::Integer(value.checked_neg().ok_or(OVERFLOW)?),
            Number::Real(value) => Number::Real(-value),
            Number::Big(value) => Number::Big(-value),
            Number::Decimal(value) => Number::Decimal(Decimal { unscaled: -value.unscaled, ..value }),
        })
    })
}

pub fn abs(call: &Call) -> Output {
    let magnitude = |value: BigInt| BigInt::from(value.into_parts().1);
    unary(call, |number| {
        Ok(match number {
            Number::Integer(value) => Number::Integer(value.checked_abs().ok_or(OVERFLOW)?),
            Number::Real(value) => Number::Real(value.abs()),
            Number::Big(value) => Number::Big(magnitude(value)),
            Number::Decimal(value) => Number::Decimal(Decimal { unscaled: magnitude(value.unscaled), ..value }),
        })
    })
}

/// A half rounds up for floats, and away from zero for decimals.
pub fn round(call: &Call) -> Output {
    unary(call, |number| {
        Ok(match number {
            Number::Real(value) => Number::Real(value.floor() + f64::from(value - value.floor() >= 0.5)),
            Number::Decimal(value) => Number::Decimal(value.rescale(0, Rounding::HalfUp)?),
            whole => whole,
        })
    })
}

pub fn exp(call: &Call) -> Output {
    real_function(call, f64::exp, transcendental::exp)
}

pub fn log(call: &Call) -> Output {
    real_function(call, f64::ln, transcendental::log)
}

pub fn log10(call: &Call) -> Output {
    real_function(call, f64::log10, transcendental::log10)
}

fn real_function(call: &Call, on_double: fn(f64) -> f64, on_decimal: fn(&Decimal) -> Computed<Decimal>) -> Output {
    unary(call, |number| match number {
        Number::Integer(_) | Number::Real(_) => Ok(Number::Real(on_double(number.double()))),
        _ => on_decimal(&number.decimal()?).map(Number::Decimal),
    })
}
