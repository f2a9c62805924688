//! Partition keys: a token in sortable bytes, then the *raw* key that the token is the hash of.
//!
//! The raw key of one column is its value. That of several is, for each, a two-byte length, the value and a zero.

use std::str::FromStr;

use md5::{Digest, Md5};
use num_bigint::{BigInt, Sign};
use serde::{Deserialize, Serialize};

use super::murmur3;
use crate::types::number;
use crate::{CqlError, CqlResult, CqlType, invalid};

/// The longest raw partition key, and the longest clustering value.
pub const MAX_KEY_BYTES: usize = u16::MAX as usize;

/// How keys are hashed onto the ring. Under either, the first eight bytes of keys are spread evenly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Partitioner {
    /// A `bigint` token, stored with its sign bit flipped.
    #[default]
    Murmur3,
    /// A `varint` token of 127 bits, stored doubled.
    Random,
}

/// By its class name, with or without the package.
impl FromStr for Partitioner {
    type Err = CqlError;

    fn from_str(name: &str) -> CqlResult<Self> {
        match name.strip_prefix("org.apache.cassandra.dht.").unwrap_or(name) {
            "Murmur3Partitioner" => Ok(Self::Murmur3),
            "RandomPartitioner" => Ok(Self::Random),
            _ => Err(invalid!("expected Murmur3Partitioner or RandomPartitioner")),
        }
    }
}

impl Partitioner {
    /// The name that drivers look for in `system.local`.
    pub fn class_name(self) -> &'static str {
        match self {
            Self::Murmur3 => "org.apache.cassandra.dht.Murmur3Partitioner",
            Self::Random => "org.apache.cassandra.dht.RandomPartitioner",
        }
    }

    pub fn token_type(self) -> CqlType {
        match self {
            Self::Murmur3 => CqlType::BigInt,
            Self::Random => CqlType::VarInt,
        }
    }

    /// How many bytes of a key are its token.
    #[inline]
    pub fn token_len(self) -> usize {
        match self {
            Self::Murmur3 => 8,
            Self::Random => 16,
        }
    }

    /// Appends the key whose columns have these values. After an error `out` holds a part of it.
    #[inline]
    pub fn encode(
        self,
        values: impl IntoIterator<Item: AsRef<[u8]>, IntoIter: ExactSizeIterator>,
        out: &mut Vec<u8>,
    ) -> CqlResult<()> {
        let values = values.into_iter();
        let (start, columns) = (self.begin(out), values.len());
        values.for_each(|value| push_component(value.as_ref(), columns, out));
        self.finish(start, out)
    }

    /// Starts a key in steps, for values that are not at hand together: [`push_component`] for each, and then
    /// [`Self::finish`] with what this returns.
    #[inline]
    pub fn begin(self, out: &mut Vec<u8>) -> usize {
        let start = out.len();
        out.extend_from_slice(&[0; 16]);
        out.truncate(start + self.token_len());
        start
    }

    /// Checks the size of the key that runs from `start` to the end of `out`, and fills in its token.
    #[inline]
    pub fn finish(self, start: usize, out: &mut [u8]) -> CqlResult<()> {
        let raw = self.raw(&out[start..]);
        if raw.is_empty() {
            return Err(invalid!("Key may not be empty"));
        }
        check_length(raw.len())?;
        self.fill_token(&mut out[start..]);
        Ok(())
    }

    /// Like [`Self::encode`], for a view's key, which may be empty or too long. An empty one has the least token.
    #[inline]
    pub fn encode_any(self, values: &[&[u8]], out: &mut Vec<u8>) {
        let start = self.begin(out);
        values.iter().for_each(|value| push_component(value, values.len(), out));
        if out.len() > start + self.token_len() {
            self.fill_token(&mut out[start..]);
        }
    }

    #[inline]
    fn fill_token(self, key: &mut [u8]) {
        let (token, raw) = key.split_at_mut(self.token_len());
        match self {
            Self::Murmur3 => token.copy_from_slice(&murmur3_prefix(raw)),
            Self::Random => token.copy_from_slice(&random_token(raw).saturating_mul(2).to_be_bytes()),
        }
    }

    /// The raw key inside `key`.
    #[inline]
    pub fn raw(self, key: &[u8]) -> &[u8] {
        key.get(self.token_len()..).unwrap_or_default()
    }

    /// The values in `key`, for a table with this many partition key `columns`.
    #[inline]
    pub fn components(self, key: &[u8], columns: usize) -> impl Iterator<Item = &[u8]> {
        let mut raw = self.raw(key);
        (0..columns).map_while(move |_| {
            if columns == 1 {
                return Some(raw);
            }
            let (length, rest) = raw.split_first_chunk()?;
            let (value, rest) = rest.split_at_checked(u16::from_be_bytes(*length).into())?;
            raw = rest.get(1..)?;
            Some(value)
        })
    }

    /// Appends what `token()` gives for a raw key, as a value of [`Self::token_type`].
    pub fn token_of_raw(self, raw: &[u8], out: &mut Vec<u8>) {
        match self {
            Self::Murmur3 if raw.is_empty() => out.extend_from_slice(&i64::MIN.to_be_bytes()),
            Self::Murmur3 => out.extend_from_slice(&murmur3_token(raw).to_be_bytes()),
            Self::Random if raw.is_empty() => out.push(0xFF),
            Self::Random => out.extend(BigInt::from(random_token(raw)).to_signed_bytes_be()),
        }
    }

    /// Appends the token at the start of `key`, as a value of [`Self::token_type`].
    pub fn token_value(self, key: &[u8], out: &mut Vec<u8>) {
        match self {
            Self::Murmur3 => out.extend(
                key.first_chunk().map_or(i64::MIN, |token| i64::from_be_bytes(*token) ^ i64::MIN).to_be_bytes(),
            ),
            Self::Random => {
                let doubled = key.first_chunk().map_or(0, |token| u128::from_be_bytes(*token));
                out.extend(BigInt::from(doubled.div_ceil(2)).to_signed_bytes_be());
            }
        }
    }

    /// The least and the greatest token of the keys whose first eight bytes lie between two numbers.
    pub fn tokens_between(self, (first, last): (u64, u64)) -> (BigInt, BigInt) {
        let token = |start: u64, rest: u64| {
            let mut value = Vec::new();
            self.token_value([start, rest].map(u64::to_be_bytes).as_flattened(), &mut value);
            BigInt::from_signed_bytes_be(&value)
        };
        (token(first, 0), token(last, u64::MAX))
    }

    /// Whether `token` is the one that no key has. As an upper bound it means the end of the ring.
    pub fn is_minimum(self, token: &[u8]) -> bool {
        match self {
            Self::Murmur3 => number::integer(token) == Some(i64::MIN),
            Self::Random => number::trim_varint(token) == [0xFF],
        }
    }

    /// Bytes that sort just before every key whose token is at least `token` (a value of [`Self::token_type`]),
    /// and equal no key. `None` if no key can have such a token.
    pub fn bound_before(self, token: &[u8]) -> Option<Vec<u8>> {
        self.bound(number::varint(token).unwrap_or_default())
    }

    /// Like [`Self::bound_before`], for the keys whose token is greater than `token`.
    pub fn bound_after(self, token: &[u8]) -> Option<Vec<u8>> {
        self.bound(number::varint(token).unwrap_or_default() + 1)
    }

    fn bound(self, token: BigInt) -> Option<Vec<u8>> {
        match self {
            Self::Murmur3 => Some((i64::try_from(token).ok()? ^ i64::MIN).to_be_bytes().to_vec()),
            Self::Random if token.sign() == Sign::Minus => Some(vec![0; 16]),
            Self::Random => {
                let token = u128::try_from(token).ok().filter(|&token| token <= 1 << 127)?;
                Some(token.saturating_mul(2).to_be_bytes().to_vec())
            }
        }
    }
}

/// Appends one value of a raw key that has this many `columns`.
#[inline]
pub fn push_component(value: &[u8], columns: usize, out: &mut Vec<u8>) {
    if columns == 1 {
        return out.extend_from_slice(value);
    }
    // A value too long for its length also makes the key too long for `finish`.
    out.extend_from_slice(&(value.len() as u16).to_be_bytes());
    out.extend_from_slice(value);
    out.push(0);
}

/// Refuses a raw partition key or a clustering value of more than [`MAX_KEY_BYTES`].
#[inline]
pub fn check_length(length: usize) -> CqlResult<()> {
    if length > MAX_KEY_BYTES {
        return Err(invalid!("Key length of {length} is longer than maximum of {MAX_KEY_BYTES}"));
    }
    Ok(())
}

#[inline]
fn murmur3_token(raw: &[u8]) -> i64 {
    match murmur3::hash(raw) {
        i64::MIN => i64::MAX,
        token => token,
    }
}

/// What comes before `raw` in a key under [`Partitioner::Murmur3`].
#[inline]
pub fn murmur3_prefix(raw: &[u8]) -> [u8; 8] {
    (murmur3_token(raw) ^ i64::MIN).to_be_bytes()
}

fn random_token(raw: &[u8]) -> u128 {
    i128::from_be_bytes(Md5::digest(raw).into()).unsigned_abs()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key_and_token(partitioner: Partitioner, values: &[&[u8]]) -> (Vec<u8>, Vec<u8>) {
        let (mut key, mut token) = (Vec::new(), Vec::new());
        partitioner.encode(values, &mut key).unwrap();
        partitioner.token_value(&key, &mut token);
        (key, token)
    }

    #[test]
    fn murmur3_tokens_are_cassandras() {
        let token = |values: &[&[u8]]| number::integer(&key_and_token(Partitioner::Murmur3, values).1).unwrap();
        assert_eq!(token(&[&1_i32.to_be_bytes()]), -4069959284402364209);
        assert_eq!(token(&[&[0xFE; 31]]), -3389072035023731038);
        assert_eq!(token(&[b"a", &[0x80; 9]]), 8530544378961394543);
    }

    #[test]
    fn keys_split_again_and_lie_between_their_tokens_bounds() {
        for partitioner in [Partitioner::Murmur3, Partitioner::Random] {
            for number in 0..200_u8 {
                let values: [&[u8]; 3] = [&[number], b"", b"xyz"];
                let (key, token) = key_and_token(partitioner, &values);
                assert!(partitioner.components(&key, 3).eq(values));
                assert!(partitioner.bound_before(&token).unwrap() < key);
                assert!(partitioner.bound_after(&token).unwrap() > key);
                let mut hashed = Vec::new();
                partitioner.token_of_raw(partitioner.raw(&key), &mut hashed);
                assert_eq!(hashed, token);
            }
        }
        assert_eq!(Partitioner::Murmur3.bound_after(&i64::MAX.to_be_bytes()), None);
    }
}
