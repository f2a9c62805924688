//! An encoding of values in which `memcmp` gives the order of [`CqlType::compare`].
//!
//! No encoding is a prefix of another, so they can be strung together, and equal values encode equally. The first
//! byte tells how the rest is laid out, so one can be skipped without knowing its type:
//!
//! | First byte | Then |
//! |---|---|
//! | `02` | Nothing: null, first in both orders. Only a field, or a compact table's clustering value, can be |
//! | `10` | Nothing: the empty value |
//! | `20` | Bytes with `00` written `01 01` and `01` written `01 02`, and a closing `00` |
//! | `40 + n` | `n` bytes |
//!
//! Descending order inverts every byte. Making equal values encode equally loses the client's bytes for some
//! (`1.0` and `1.00`). Those are kept beside the encoding as its [`spelling`].

use std::borrow::Cow;

use num_bigint::Sign;

use crate::CqlType;
use crate::schema::Order;
use crate::types::{composite, number, time_first};

const END: u8 = 0x00;
const ESCAPE: u8 = 0x01;
/// The whole encoding of null.
pub const NULL: u8 = 0x02;
const EMPTY: u8 = 0x10;
const ESCAPED: u8 = 0x20;
const FIXED: u8 = 0x40;

/// Appends the encoding of a valid `value`.
#[inline]
pub fn encode(ty: &CqlType, order: Order, value: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    if ty.is_native() || value.is_empty() {
        encode_part(ty, value, out);
    } else {
        // Escaping the whole once, and not at each level, keeps the size linear in the nesting depth.
        let mut parts = Vec::with_capacity(value.len());
        encode_parts(ty, value, &mut parts);
        push_escaped(&parts, out);
    }
    if order == Order::Descending {
        invert(&mut out[start..]);
    }
}

/// What must be stored beside the encoding of `value` to get its bytes back: itself, or nothing.
#[inline]
pub fn spelling<'a>(ty: &CqlType, value: &'a [u8]) -> &'a [u8] {
    let decodes = match ty {
        CqlType::Boolean => matches!(value, [0 | 1]),
        CqlType::Float => !number::float(value).is_some_and(f32::is_nan),
        CqlType::Double => !number::double(value).is_some_and(f64::is_nan),
        _ => is_exact(ty),
    };
    if decodes { &[] } else { value }
}

/// Whether no value of this type needs a [`spelling`].
#[inline]
pub fn is_exact(ty: &CqlType) -> bool {
    use CqlType::*;
    ty.is_native() && !matches!(ty, Boolean | Float | Double | VarInt | Decimal)
}

/// The length of the encoding at the start of `encoded`, or `None` if there is no whole one.
#[inline]
pub fn skip(encoded: &[u8]) -> Option<usize> {
    let (&first, rest) = encoded.split_first()?;
    let mask = mask(first);
    match first ^ mask {
        NULL | EMPTY => Some(1),
        ESCAPED => memchr::memchr(END ^ mask, rest).map(|end| end + 2),
        header => {
            let size = usize::from(header.checked_sub(FIXED)?);
            (size <= rest.len().min(17)).then_some(size + 1)
        }
    }
}

/// Appends the value whose encoding, in either order, starts `encoded`, and returns the length of that encoding.
/// The value is only right if its [`spelling`] is empty.
#[inline(always)]
pub fn decode(ty: &CqlType, encoded: &[u8], out: &mut Vec<u8>) -> Option<usize> {
    use CqlType::*;
    let length = skip(encoded)?;
    let (mask, body) = (mask(encoded[0]), &encoded[1..length]);
    let wide = i64::from(mask as i8);
    match (ty, body) {
        (_, []) => {}
        (Int, &[a, b, c, d]) => {
            out.extend_from_slice(&(i32::from_be_bytes([a, b, c, d]) ^ wide as i32 ^ i32::MIN).to_be_bytes())
        }
        (BigInt | Timestamp, _) => {
            out.extend_from_slice(&(i64::from_be_bytes(body.try_into().ok()?) ^ wide ^ i64::MIN).to_be_bytes())
        }
        (Ascii | Text | Blob | Inet | Duration, [escaped @ .., _]) => unescape(escaped, mask, out),
        _ => decode_fixed(ty, body, mask, out)?,
    }
    Some(length)
}

/// The set element or map key of the cell with this `path` and `spelling`. It may be decoded into `scratch`.
#[inline]
pub fn element<'a>(ty: &CqlType, path: &'a [u8], spelling: &'a [u8], scratch: &'a mut Vec<u8>) -> &'a [u8] {
    match path {
        _ if !spelling.is_empty() => spelling,
        [ESCAPED, plain @ .., END] if !plain.contains(&ESCAPE) => plain,
        _ => {
            scratch.clear();
            decode(ty, path, scratch);
            scratch
        }
    }
}

/// All ones if the encoding that starts with `first` is descending.
#[inline]
fn mask(first: u8) -> u8 {
    (first as i8 >> 7) as u8
}

#[inline]
fn invert(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = !*byte);
}

/// Encodes a value in ascending order. One that has parts is not escaped, so cannot be skipped.
#[inline]
fn encode_part(ty: &CqlType, value: &[u8], out: &mut Vec<u8>) {
    use CqlType::*;
    match (ty, value) {
        (_, []) => out.push(EMPTY),
        (Int, &[a, b, c, d]) => out.extend_from_slice(&[FIXED + 4, a ^ 0x80, b, c, d]),
        (BigInt | Timestamp, &[a, b, c, d, e, f, g, h]) => {
            out.extend_from_slice(&[FIXED + 8, a ^ 0x80, b, c, d, e, f, g, h]);
        }
        (Ascii | Text | Blob | Inet | Duration, _) => push_escaped(value, out),
        _ => encode_other(ty, value, out),
    }
}

fn encode_other(ty: &CqlType, value: &[u8], out: &mut Vec<u8>) {
    match ty {
        CqlType::VarInt => push_escaped(&varint_key(value), out),
        CqlType::Decimal => push_escaped(&decimal_key(value), out),
        native if native.is_native() => encode_fixed(ty, value, out),
        _ => {
            out.push(ESCAPED);
            encode_parts(ty, value, out);
            out.push(END);
        }
    }
}

/// Trailing nulls are left out, so a value keeps its encoding when its user type gains a field.
fn encode_parts(ty: &CqlType, value: &[u8], out: &mut Vec<u8>) {
    let mut end = out.len();
    for (ty, part) in composite::parts(ty, value) {
        match part {
            None => out.push(NULL),
            Some(part) => {
                encode_part(ty, part, out);
                end = out.len();
            }
        }
    }
    out.truncate(end);
}

fn encode_fixed(ty: &CqlType, value: &[u8], out: &mut Vec<u8>) {
    use CqlType::*;
    let value = match ty {
        Boolean => Cow::Borrowed(if value[0] == 0 { &[0][..] } else { &[1] }),
        Float if number::float(value).is_some_and(f32::is_nan) => Cow::Owned(i32::MAX.to_be_bytes().to_vec()),
        Double if number::double(value).is_some_and(f64::is_nan) => Cow::Owned(i64::MAX.to_be_bytes().to_vec()),
        _ => Cow::Borrowed(&value[..value.len().min(16)]),
    };
    if let (Uuid | TimeUuid, Ok(uuid)) = (ty, <[u8; 16]>::try_from(&*value)) {
        let version = uuid[6] >> 4;
        let mut bytes = if version == 1 { time_first(uuid) } else { uuid };
        if matches!(ty, TimeUuid) {
            flip_node(&mut bytes);
            out.push(FIXED + 16);
        } else {
            out.extend_from_slice(&[FIXED + 17, version]);
        }
        return out.extend_from_slice(&bytes);
    }
    out.push(FIXED + value.len() as u8);
    let start = out.len();
    out.extend_from_slice(&value);
    match ty {
        Float | Double if value[0] >= 0x80 => invert(&mut out[start..]),
        Boolean | Date | Time => {}
        LexicalUuid => out[start..].iter_mut().step_by(8).for_each(|sign| *sign ^= 0x80),
        _ => out[start] ^= 0x80,
    }
}

#[inline(never)]
fn decode_fixed(ty: &CqlType, body: &[u8], mask: u8, out: &mut Vec<u8>) -> Option<()> {
    use CqlType::*;
    if let Uuid | TimeUuid = ty {
        let mut bytes = body.last_chunk::<16>()?.map(|byte| byte ^ mask);
        if matches!(ty, TimeUuid) {
            flip_node(&mut bytes);
        }
        if matches!(ty, TimeUuid) || body[0] ^ mask == 1 {
            bytes = [4, 5, 6, 7, 2, 3, 0, 1, 8, 9, 10, 11, 12, 13, 14, 15].map(|at| bytes[at]);
        }
        out.extend_from_slice(&bytes);
        return Some(());
    }
    let start = out.len();
    out.extend(body.iter().map(|byte| byte ^ mask));
    match ty {
        Float | Double if out[start] < 0x80 => invert(&mut out[start..]),
        Boolean | Date | Time => {}
        LexicalUuid => out[start..].iter_mut().step_by(8).for_each(|sign| *sign ^= 0x80),
        _ => out[start] ^= 0x80,
    }
    Some(())
}

/// The second half of a `timeuuid` sorts as signed bytes.
fn flip_node(uuid: &mut [u8; 16]) {
    uuid[8..].iter_mut().for_each(|byte| *byte ^= 0x80);
}

/// The length, which orders integers of different sizes and signs, and then the two's complement bytes.
fn varint_key(value: &[u8]) -> Vec<u8> {
    let value = number::trim_varint(value);
    let mut key = match u8::try_from(value.len()) {
        Ok(short @ ..0x7F) => vec![0x80 + short],
        _ => [&[0xFF][..], &(value.len() as u32).to_be_bytes()].concat(),
    };
    if value[0] >= 0x80 {
        invert(&mut key);
    }
    key.extend_from_slice(value);
    key
}

/// The sign, then the exponent and digits of `0.digits × 10^exponent`, inverted if it is negative.
fn decimal_key(value: &[u8]) -> Vec<u8> {
    let (unscaled, scale) = number::decimal_parts(value).unwrap_or_default();
    if unscaled.sign() == Sign::NoSign {
        return vec![0x80];
    }
    let digits = unscaled.magnitude().to_string();
    let exponent = digits.len() as i64 - i64::from(scale);
    let mut key = vec![0xC0];
    key.extend(varint_key(&exponent.to_be_bytes()));
    key.extend(digits.trim_end_matches('0').bytes());
    key.push(b'0' - 1);
    if unscaled.sign() == Sign::Minus {
        invert(&mut key);
    }
    key
}

#[inline]
fn push_escaped(bytes: &[u8], out: &mut Vec<u8>) {
    out.reserve(bytes.len() + 2);
    out.push(ESCAPED);
    if bytes.iter().copied().min() > Some(ESCAPE) {
        out.extend_from_slice(bytes);
    } else {
        for &byte in bytes {
            match byte {
                END | ESCAPE => out.extend_from_slice(&[ESCAPE, byte + 1]),
                _ => out.push(byte),
            }
        }
    }
    out.push(END);
}

#[inline(never)]
fn unescape(escaped: &[u8], mask: u8, out: &mut Vec<u8>) {
    let mut bytes = escaped.iter().map(|byte| byte ^ mask);
    if !escaped.contains(&(ESCAPE ^ mask)) {
        return out.extend(bytes);
    }
    while let Some(byte) = bytes.next() {
        out.push(if byte == ESCAPE { bytes.next().unwrap_or(1).wrapping_sub(1) } else { byte });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::key::position;
    use crate::types::arbitrary;

    fn encoded(ty: &CqlType, order: Order, value: &[u8]) -> Vec<u8> {
        let mut out = Vec::new();
        encode(ty, order, value, &mut out);
        out
    }

    #[test]
    fn encodings_sort_like_values_and_none_is_a_prefix_of_another() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..40_000 {
            let ty = arbitrary::ty(&mut rng, 2);
            let (a, b) = (arbitrary::value(&mut rng, &ty), arbitrary::value(&mut rng, &ty));
            for (order, expected) in [(Order::Ascending, ty.compare(&a, &b)), (Order::Descending, ty.compare(&b, &a))] {
                let (left, right) = (encoded(&ty, order, &a), encoded(&ty, order, &b));
                assert_eq!(left.cmp(&right), expected, "{ty} {a:02x?} {b:02x?}");
                assert_eq!(left.starts_with(&right), expected.is_eq(), "{ty} {a:02x?} {b:02x?}");
                assert!(NULL < left[0] && left[0] < position::AFTER);
            }
        }
    }

    #[test]
    fn a_value_comes_back_from_its_encoding_and_spelling() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..10_000 {
            let ty = arbitrary::ty(&mut rng, 1);
            let value = arbitrary::value(&mut rng, &ty);
            for order in [Order::Ascending, Order::Descending] {
                let path = encoded(&ty, order, &value);
                assert_eq!(skip(&[&path[..], &[0, 0xFF]].concat()), Some(path.len()));
                assert_eq!(skip(&path[..path.len() - 1]), None);
                assert_eq!(element(&ty, &path, spelling(&ty, &value), &mut Vec::new()), value, "{ty}");
            }
        }
    }

    #[test]
    fn an_added_field_changes_no_encoding() {
        let (narrow, wide) =
            (CqlType::Tuple([CqlType::Int].into()), CqlType::Tuple([CqlType::Int, CqlType::Text].into()));
        let (short, padded) = (composite::build_tuple([Some([0; 4])]), composite::build_tuple([Some([0; 4]), None]));
        assert_eq!(encoded(&narrow, Order::Ascending, &short), encoded(&wide, Order::Ascending, &padded));
    }
}
