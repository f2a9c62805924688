//! Places on the ring.

use serde::{Deserialize, Serialize};

use super::Partitioner;

/// A token as a fraction of the ring: the bytes that a key starts with, followed by zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Token(pub u128);

impl Partitioner {
    /// The token of a key, or of a bound between keys.
    #[inline]
    pub fn token_of(self, key: &[u8]) -> Token {
        let (mut bytes, length) = ([0; 16], key.len().min(self.token_len()));
        bytes[..length].copy_from_slice(&key[..length]);
        Token(u128::from_be_bytes(bytes))
    }

    /// The nearest token up to a `fraction` of the ring.
    pub fn token_at(self, fraction: u128) -> Token {
        Token(match self {
            Self::Murmur3 => fraction >> 64 << 64,
            Self::Random => fraction & !1,
        })
    }

    /// Bytes that sort after every key up to `token` and before the others, unless there are no others.
    pub fn end_of(self, token: Token) -> Option<Vec<u8>> {
        let next = token.0.checked_add(1 << (128 - 8 * self.token_len()))?;
        Some(next.to_be_bytes()[..self.token_len()].to_vec())
    }

    /// In decimal, as clients and operators know it.
    pub fn token_text(self, token: Token) -> String {
        match self {
            Self::Murmur3 => ((token.0 >> 64) as i64 ^ i64::MIN).to_string(),
            Self::Random => (token.0 >> 1).to_string(),
        }
    }

    pub fn parse_token(self, text: &str) -> Option<Token> {
        Some(Token(match self {
            Self::Murmur3 => u128::from((text.parse::<i64>().ok()? ^ i64::MIN).cast_unsigned()) << 64,
            Self::Random => text.parse::<u128>().ok()?.checked_mul(2)?,
        }))
    }
}
