//! Random types and valid values for tests. Values come from few, awkward bytes, so that ties are common.

use std::sync::Arc;

use fastrand::Rng;

use super::{CqlType, UserType, composite};

pub fn ty(rng: &mut Rng, depth: usize) -> CqlType {
    if depth == 0 || rng.bool() {
        return CqlType::NATIVE.get(rng.usize(..=CqlType::NATIVE.len())).cloned().unwrap_or(CqlType::LexicalUuid);
    }
    let (first, second) = (ty(rng, depth - 1), ty(rng, depth - 1));
    match rng.u8(..6) {
        0 => CqlType::list(first).freeze(),
        1 => CqlType::set(first).freeze(),
        2 => CqlType::map(first, second).freeze(),
        3 => CqlType::Tuple([first, second, CqlType::Boolean].into()),
        4 => CqlType::Vector { element: first.into(), dimension: rng.u32(1..3) },
        _ => {
            let fields = vec![("a".into(), first), ("b".into(), second)];
            CqlType::User {
                definition: Arc::new(UserType { keyspace: "k".into(), name: "u".into(), fields }),
                frozen: true,
            }
        }
    }
}

pub fn value(rng: &mut Rng, ty: &CqlType) -> Vec<u8> {
    if rng.u8(..10) == 0 && ty.validate(&[]).is_ok() { Vec::new() } else { filled(rng, ty) }
}

fn filled(rng: &mut Rng, ty: &CqlType) -> Vec<u8> {
    use CqlType::*;
    let few = rng.usize(..4);
    match ty {
        Ascii | Text => (0..few).map(|_| rng.u8(..4)).collect(),
        Blob => bytes(rng, few),
        VarInt if rng.u8(..8) == 0 => bytes(rng, 125 + few),
        VarInt => bytes(rng, few + 1),
        Decimal => {
            let unscaled = [0, 1, 10, 100, 11, 110, 9, 255][rng.usize(..8)] * [1_i16, -1][few % 2];
            [&rng.i32(-2..3).to_be_bytes()[..], &unscaled.to_be_bytes()].concat()
        }
        Boolean | TinyInt => bytes(rng, 1),
        SmallInt => bytes(rng, 2),
        Int | Float | Date => bytes(rng, 4),
        BigInt | Counter | Double | Time | Timestamp => bytes(rng, 8),
        Inet => bytes(rng, [4, 16][few % 2]),
        Uuid | TimeUuid | LexicalUuid => {
            let mut uuid = vec![0; 16];
            uuid[rng.usize(..16)] = rng.u8(..);
            uuid[6] = uuid[6] & 0x0F | if *ty == TimeUuid { 0x10 } else { [0x00, 0x10, 0x40, 0xF0][few] };
            uuid
        }
        Duration => super::Duration { months: rng.i32(0..2), days: rng.i32(0..2), nanos: rng.i64(0..300) }.encode(),
        List { element, .. } => composite::build_list((0..few).map(|_| value(rng, element))),
        Set { element, .. } => composite::build_set(element, (0..few).map(|_| value(rng, element))),
        Map { key, value: ty, .. } => composite::build_map(key, (0..few).map(|_| (value(rng, key), value(rng, ty)))),
        Vector { element, dimension } => {
            composite::build_vector(element, (0..*dimension).map(|_| filled(rng, element)))
        }
        Tuple(_) | User { .. } => {
            composite::build_tuple(ty.children().take(few + 1).map(|ty| rng.bool().then(|| value(rng, ty))))
        }
    }
}

fn bytes(rng: &mut Rng, count: usize) -> Vec<u8> {
    (0..count).map(|_| [0x00, 0x00, 0x01, 0x02, 0x7F, 0x80, 0xFE, 0xFF, 0xFF][rng.usize(..9)]).collect()
}
