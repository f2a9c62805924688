//! Constants. One has no type of its own, only a kind that several types take and one type that it prefers.

use model::{CqlResult, CqlType, invalid};

use super::{Receiver, Term};
use crate::function::{Fit, Function};
use crate::syntax::ast::{Constant, ConstantKind};
use crate::value::{self, decimal};

pub fn prepare(constant: &Constant, receiver: Receiver) -> CqlResult<Term> {
    let (Constant { kind, text }, Receiver { name, ty }) = (constant, receiver);
    let value = match kind {
        _ if !takes(ty, *kind) => return Err(invalid!("Invalid {kind} constant ({text}) for \"{name}\" of type {ty}")),
        ConstantKind::Hex => value::parse_hex(ty, text.get(2..).unwrap_or_default()),
        ConstantKind::String if *ty == CqlType::Timestamp && text.eq_ignore_ascii_case("now") => {
            return Ok(Term::call(Function::current_timestamp(), Vec::new()));
        }
        _ => value::parse(ty, text),
    };
    value.map(|value| Term::constant(Some(value)))
}

pub fn fit(constant: &Constant, ty: &CqlType) -> Fit {
    match takes(ty, constant.kind) {
        true if preferred_type(constant) == *ty => Fit::Exact,
        taken => Fit::weak_if(taken),
    }
}

pub fn preferred_type(constant: &Constant) -> CqlType {
    let text = &*constant.text;
    match constant.kind {
        ConstantKind::String if text.is_ascii() => CqlType::Ascii,
        ConstantKind::String => CqlType::Text,
        ConstantKind::Integer if text.parse::<i32>().is_ok() => CqlType::Int,
        ConstantKind::Integer if text.parse::<i64>().is_ok() => CqlType::BigInt,
        ConstantKind::Integer => CqlType::VarInt,
        ConstantKind::Float if text.ends_with(['N', 'y']) || decimal::Decimal::fits_double(text) => CqlType::Double,
        ConstantKind::Float => CqlType::Decimal,
        ConstantKind::Uuid if text.get(14..15) == Some("1") => CqlType::TimeUuid,
        ConstantKind::Uuid => CqlType::Uuid,
        ConstantKind::Boolean => CqlType::Boolean,
        ConstantKind::Duration => CqlType::Duration,
        ConstantKind::Hex => CqlType::Blob,
    }
}

fn takes(ty: &CqlType, kind: ConstantKind) -> bool {
    use CqlType::*;
    matches!(ty, Tuple(_) | LexicalUuid)
        || match kind {
            ConstantKind::String => matches!(ty, Ascii | Text | Inet | Date | Time | Timestamp),
            ConstantKind::Integer => ty.is_number() || matches!(ty, Date | Time | Timestamp | Duration),
            ConstantKind::Float => matches!(ty, Float | Double | Decimal),
            ConstantKind::Uuid => matches!(ty, Uuid | TimeUuid),
            ConstantKind::Boolean => matches!(ty, Boolean),
            ConstantKind::Duration => matches!(ty, Duration),
            // Cassandra takes one byte in hexadecimal for a tinyint, though for no other number.
            ConstantKind::Hex => matches!(ty, Blob | TinyInt),
        }
}
