//! The functions that have a fixed list of overloads, by name. Lists are made when asked for, never at start-up.
//!
//! Names with underscores came with Cassandra 5.0, and the older ones without them still work.

use model::CqlType::{self, *};
use model::invalid;
use uuid::Builder;

use super::aggregate::Kind;
use super::number::{self, NUMBERS};
use super::{Body, Call, Output, Signature, Surroundings, arithmetic, time};
use crate::syntax::ast::Arithmetic;
use crate::value;

pub fn overloads(name: &str) -> Vec<Signature> {
    let one = |parameters: &[CqlType], returns, body| vec![Signature::new(parameters.iter().cloned(), returns, body)];
    let now = |returns| one(&[], returns, Body::Volatile(time::now));
    let convert = |from: &[CqlType], to| unary(from.iter().cloned(), &to, Body::Monotonic(time::convert));
    let numeric = |body| NUMBERS.map(|ty| Signature::new([ty.clone()], ty, body)).into();
    match name {
        "now" | "current_timeuuid" | "currenttimeuuid" => now(TimeUuid),
        "current_timestamp" | "currenttimestamp" => now(Timestamp),
        "current_date" | "currentdate" => now(Date),
        "current_time" | "currenttime" => now(Time),
        "uuid" => one(&[], Uuid, Body::Volatile(random_uuid)),
        "min_timeuuid" | "mintimeuuid" => one(&[Timestamp], TimeUuid, Body::Pure(time::min_time_uuid)),
        "max_timeuuid" | "maxtimeuuid" => one(&[Timestamp], TimeUuid, Body::Pure(time::max_time_uuid)),
        "to_date" | "todate" => convert(&[Timestamp, TimeUuid], Date),
        "to_timestamp" | "totimestamp" => convert(&[TimeUuid, Date], Timestamp),
        "to_unix_timestamp" | "tounixtimestamp" => convert(&[TimeUuid, Date, Timestamp], BigInt),
        "floor" => floors(),
        "abs" => numeric(Body::Pure(arithmetic::abs)),
        "exp" => numeric(Body::Pure(arithmetic::exp)),
        "log" => numeric(Body::Pure(arithmetic::log)),
        "log10" => numeric(Body::Pure(arithmetic::log10)),
        "round" => numeric(Body::Pure(arithmetic::round)),
        "sum" => numeric(Body::Aggregate(Kind::Sum)),
        "avg" => numeric(Body::Aggregate(Kind::Average)),
        "count" => one(&[Blob], BigInt, Body::Aggregate(Kind::Count)),
        "count_rows" | "countRows" => one(&[], BigInt, Body::Aggregate(Kind::Count)),
        "_negate" => numeric(Body::Negate),
        _ => operations(name).or_else(|| casts(name)).or_else(|| blob_conversion(name)).unwrap_or_default(),
    }
}

fn unary(from: impl IntoIterator<Item = CqlType>, to: &CqlType, body: Body) -> Vec<Signature> {
    from.into_iter().map(|from| Signature::new([from], to.clone(), body)).collect()
}

fn floors() -> Vec<Signature> {
    let mut overloads = vec![Signature::new([Time, Duration], Time, Body::Monotonic(time::floor_time))];
    for (from, to) in [(Timestamp, Timestamp), (TimeUuid, Timestamp), (Date, Date)] {
        let parameters = [from, Duration, to.clone()];
        let overload = |count| Signature::new(parameters[..count].to_vec(), to.clone(), Body::Monotonic(time::floor));
        overloads.extend([overload(2), overload(3)]);
    }
    overloads
}

fn operations(name: &str) -> Option<Vec<Signature>> {
    use Arithmetic::*;
    let operator = [Add, Subtract, Multiply, Divide, Modulo].into_iter().find(|op| op.function_name() == name)?;
    let overload = |left, right, returns| Signature::new([left, right], returns, Body::Operator(operator));
    let mut overloads = Vec::with_capacity(NUMBERS.len() * (NUMBERS.len() + 1));
    for left in &NUMBERS {
        overloads.extend(NUMBERS.iter().map(|right| overload(left.clone(), right.clone(), number::wider(left, right))));
    }
    if matches!(operator, Add | Subtract) {
        overloads.extend([overload(Timestamp, Duration, Timestamp), overload(Date, Duration, Date)]);
    }
    if operator == Add {
        let strings = [(Text, Text, Text), (Ascii, Ascii, Ascii), (Ascii, Text, Text), (Text, Ascii, Text)];
        overloads.extend(strings.map(|(left, right, returns)| overload(left, right, returns)));
    }
    Some(overloads)
}

fn native_type(name: &str) -> Option<CqlType> {
    CqlType::NATIVE.into_iter().find(|ty| ty.keyword() == name)
}

fn casts(name: &str) -> Option<Vec<Signature>> {
    let to = match name.strip_prefix("castAs") {
        Some(capitalized) => native_type(&capitalized.to_ascii_lowercase())?,
        None => native_type(name.strip_prefix("cast_as_")?)?,
    };
    let converts = |from: &CqlType| match to {
        Ascii | Text => !matches!(from, Text | Blob | Duration),
        Date | Timestamp => matches!(from, TimeUuid | Timestamp | Date),
        Counter => false,
        _ => to.is_number() && from.is_number(),
    };
    Some(unary(CqlType::NATIVE.into_iter().filter(|from| *from != to && converts(from)), &to, Body::Cast))
}

pub fn cast(call: &Call) -> Output {
    let (from, Some(value)) = (call.parameter(0), call.value(0)) else { return Ok(None) };
    match call.returns() {
        Ascii | Text => Ok(Some(value::Text(from, value).to_string().into_bytes())),
        Date | Timestamp => time::convert(call),
        to => call.finish(number::cast(from, value, to)),
    }
}

fn blob_conversion(name: &str) -> Option<Vec<Signature>> {
    let other = |name| if name == "varchar" { Some(Text) } else { native_type(name).filter(|ty| *ty != Blob) };
    if let Some(to) = name.strip_prefix("blob_as_").or_else(|| name.strip_prefix("blobas")) {
        return Some(unary([Blob], &other(to)?, Body::Pure(from_blob)));
    }
    let from = other(name.strip_suffix("_as_blob").or_else(|| name.strip_suffix("asblob"))?)?;
    Some(unary([from], &Blob, Body::Pure(|call| Ok(call.bytes(0).map(Vec::from)))))
}

fn from_blob(call: &Call) -> Output {
    match call.bytes(0) {
        Some(bytes) if call.returns().validate(bytes).is_err() => {
            let name = &call.function.name;
            let ty = if name.ends_with("varchar") { "varchar" } else { call.returns().keyword() };
            Err(invalid!(
                "In call to function system.{name}, value 0x{} is not a valid binary representation for type {ty}",
                hex::encode(bytes)
            ))
        }
        bytes => Ok(bytes.map(Vec::from)),
    }
}

fn random_uuid(_: &Call, surroundings: &dyn Surroundings) -> Output {
    let bits = u128::from(surroundings.random()) << 64 | u128::from(surroundings.random());
    Ok(Some(Builder::from_random_bytes(bits.to_be_bytes()).into_uuid().into()))
}
