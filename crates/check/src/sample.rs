//! Ordinary values, to stand for those that an application would bind.

use model::CqlType;
use model::types::composite::{build_list, build_map, build_set, build_tuple, build_vector};

/// No sample is made of a type whose values are larger.
const MAX_BYTES: usize = 1 << 20;

/// The two differ for every type.
#[derive(Clone, Copy)]
pub enum Sample {
    First,
    Second,
}

pub fn sample(ty: &CqlType, which: Sample) -> Option<Vec<u8>> {
    use CqlType::*;
    let part = |ty: &CqlType| sample(ty, which);
    let parsed = |texts: [&str; 2]| cql::value::parse(ty, texts[which as usize]).ok();
    let value = match ty {
        Ascii | Text => parsed(["1", "ab"]),
        Blob => parsed(["01", "0203"]),
        Boolean => parsed(["true", "false"]),
        Date | Timestamp => parsed(["2020-01-01", "2021-02-03"]),
        Time => parsed(["01:00:00", "02:00:00"]),
        Duration => parsed(["1h", "2h"]),
        Inet => parsed(["127.0.0.1", "::1"]),
        Uuid | TimeUuid | LexicalUuid => {
            parsed(["00000001-0000-11ef-8000-000000000001", "00000002-0000-11ef-8000-000000000002"])
        }
        TinyInt | SmallInt | Int | BigInt | VarInt | Counter | Float | Double | Decimal => parsed(["1", "2"]),
        List { element, .. } => Some(build_list([part(element)?])),
        Set { element, .. } => Some(build_set(element, [part(element)?])),
        Map { key, value, .. } => Some(build_map(key, [(part(key)?, part(value)?)])),
        Tuple(_) | User { .. } => {
            let fields = ty.children().map(|field| part(field).map(Some));
            Some(build_tuple(fields.collect::<Option<Vec<_>>>()?))
        }
        Vector { element, dimension } => {
            let (value, count) = (part(element)?, *dimension as usize);
            (value.len() * count <= MAX_BYTES).then(|| build_vector(element, std::iter::repeat_n(&value, count)))
        }
    };
    value.filter(|value| value.len() <= MAX_BYTES)
}
