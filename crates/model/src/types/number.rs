//! Numbers out of, and into, their protocol bytes. Each reader gives `None` for the empty value.

use bigdecimal::BigDecimal;
use num_bigint::BigInt;

/// Any two's complement integer of one to eight bytes: `tinyint` to `bigint`, `counter`, `time`, `timestamp`.
#[inline]
pub fn integer(bytes: &[u8]) -> Option<i64> {
    match *bytes {
        [a, b, c, d] => Some(i32::from_be_bytes([a, b, c, d]).into()),
        [a, b, c, d, e, f, g, h] => Some(i64::from_be_bytes([a, b, c, d, e, f, g, h])),
        [first, ref rest @ ..] if rest.len() < 8 => {
            Some(rest.iter().fold(i64::from(first as i8), |value, &byte| value << 8 | i64::from(byte)))
        }
        _ => None,
    }
}

#[inline]
pub fn float(bytes: &[u8]) -> Option<f32> {
    bytes.try_into().ok().map(f32::from_be_bytes)
}

#[inline]
pub fn double(bytes: &[u8]) -> Option<f64> {
    bytes.try_into().ok().map(f64::from_be_bytes)
}

pub fn varint(bytes: &[u8]) -> Option<BigInt> {
    (!bytes.is_empty()).then(|| BigInt::from_signed_bytes_be(bytes))
}

/// A `varint` without the leading bytes that only repeat its sign.
pub fn trim_varint(mut bytes: &[u8]) -> &[u8] {
    while let [0x00, 0x00..=0x7F, ..] | [0xFF, 0x80..=0xFF, ..] = bytes {
        bytes = &bytes[1..];
    }
    bytes
}

/// A `decimal` as its unscaled value and its scale: it is worth `unscaled × 10^-scale`.
pub fn decimal_parts(bytes: &[u8]) -> Option<(BigInt, i32)> {
    let (scale, unscaled) = bytes.split_first_chunk()?;
    Some((BigInt::from_signed_bytes_be(unscaled), i32::from_be_bytes(*scale)))
}

pub fn decimal(bytes: &[u8]) -> Option<BigDecimal> {
    decimal_parts(bytes).map(|(unscaled, scale)| BigDecimal::new(unscaled, scale.into()))
}

pub fn encode_decimal(unscaled: &BigInt, scale: i32) -> Vec<u8> {
    [&scale.to_be_bytes()[..], &unscaled.to_signed_bytes_be()].concat()
}

/// The value of an `inet`.
pub fn address(address: std::net::IpAddr) -> Vec<u8> {
    match address {
        std::net::IpAddr::V4(address) => address.octets().into(),
        std::net::IpAddr::V6(address) => address.octets().into(),
    }
}
