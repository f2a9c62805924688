//! The primitives of which message bodies are made, named as in section 3 of the specification.

use std::fmt::Write;

use std::net::IpAddr;

use model::types::Bound;
use model::types::number;
use model::{Consistency, CqlError, CqlResult};

use crate::Version;

const NULL: i32 = -1;
const UNSET: i32 = -2;

/// A cursor over a request's body. Its errors have Cassandra's texts, where Cassandra has one.
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    fn array<const N: usize>(&mut self) -> CqlResult<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or_else(|| not_enough("the rest of the message"))?;
        self.0 = rest;
        Ok(*bytes)
    }

    #[inline]
    pub fn byte(&mut self) -> CqlResult<u8> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn short(&mut self) -> CqlResult<u16> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn int(&mut self) -> CqlResult<i32> {
        self.array().map(i32::from_be_bytes)
    }

    #[inline]
    pub fn long(&mut self) -> CqlResult<i64> {
        self.array().map(i64::from_be_bytes)
    }

    #[inline]
    fn after_short(&mut self) -> Option<&'a [u8]> {
        let length = self.short().ok()?;
        self.0.split_off(..usize::from(length))
    }

    #[inline]
    pub fn short_bytes(&mut self) -> CqlResult<&'a [u8]> {
        self.after_short().ok_or_else(|| not_enough("a byte array preceded by its 2 bytes length"))
    }

    pub fn string(&mut self) -> CqlResult<&'a str> {
        utf8(self.after_short().ok_or_else(|| not_enough("an UTF8 serialized string preceded by its 2 bytes length"))?)
    }

    #[inline]
    pub fn long_string(&mut self) -> CqlResult<&'a str> {
        let length = self.int().ok().and_then(|length| usize::try_from(length).ok());
        let bytes = length.and_then(|length| self.0.split_off(..length));
        utf8(bytes.ok_or_else(|| not_enough("an UTF8 serialized string preceded by its 4 bytes length"))?)
    }

    #[inline]
    fn take(&mut self, length: usize) -> CqlResult<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(|| value_too_long(length, self.0.len()))
    }

    /// Any negative length stands for null.
    pub fn bytes(&mut self) -> CqlResult<Option<&'a [u8]>> {
        usize::try_from(self.int()?).ok().map(|length| self.take(length)).transpose()
    }

    #[inline]
    pub fn value(&mut self, version: Version) -> CqlResult<Bound<'a>> {
        match self.int()? {
            length @ 0.. => self.take(length as usize).map(Bound::Bytes),
            NULL => Ok(Bound::Null),
            _ if version == Version::V3 => Ok(Bound::Null),
            UNSET => Ok(Bound::Unset),
            length => Err(CqlError::protocol(format!("Invalid ByteBuf length {length}"))),
        }
    }

    #[inline]
    pub fn consistency(&mut self) -> CqlResult<Consistency> {
        let code = self.short()?;
        Consistency::from_code(code)
            .ok_or_else(|| CqlError::protocol(format!("Unknown code {code} for a consistency level")))
    }
}

#[cold]
fn not_enough(what: &str) -> CqlError {
    CqlError::protocol(format!("Not enough bytes to read {what}"))
}

#[cold]
fn value_too_long(length: usize, left: usize) -> CqlError {
    CqlError::protocol(format!("Cannot read value of length {length}, only {left} bytes remaining in the message"))
}

fn utf8(bytes: &[u8]) -> CqlResult<&str> {
    /// How much of a bad string its error quotes.
    const QUOTED_BYTES: usize = 1024;

    str::from_utf8(bytes).map_err(|error| {
        let hex = bytes.iter().take(QUOTED_BYTES).fold(String::new(), |mut hex, byte| {
            let _ = write!(hex, "{byte:02x}");
            hex
        });
        CqlError::protocol(format!("Cannot decode string as UTF8: '{hex}'; {error}"))
    })
}

/// Appends primitives to a response.
///
/// Whatever has a two-byte length is cut to fit it. Error texts and column names quote the client's own
/// input, so they can be of any size, and a length that wrapped would garble the rest of the message.
pub(crate) trait Put {
    fn put_short(&mut self, value: u16);
    fn put_int(&mut self, value: i32);
    fn put_short_bytes(&mut self, bytes: &[u8]);
    fn put_bytes(&mut self, bytes: Option<&[u8]>);
    fn put_address(&mut self, address: IpAddr);

    #[inline]
    fn put_string(&mut self, text: &str) {
        self.put_short_bytes(&text.as_bytes()[..text.floor_char_boundary(u16::MAX.into())]);
    }

    /// Writes a two-byte count and then each item.
    fn put_list<T>(&mut self, items: &[T], mut put: impl FnMut(&mut Self, &T)) {
        let items = fitting(items);
        self.put_short(items.len() as u16);
        items.iter().for_each(|item| put(self, item));
    }

    fn put_strings(&mut self, texts: &[impl AsRef<str>]) {
        self.put_list(texts, |out, text| out.put_string(text.as_ref()));
    }
}

impl Put for Vec<u8> {
    #[inline]
    fn put_short(&mut self, value: u16) {
        self.extend_from_slice(&value.to_be_bytes());
    }

    #[inline]
    fn put_int(&mut self, value: i32) {
        self.extend_from_slice(&value.to_be_bytes());
    }

    #[inline]
    fn put_short_bytes(&mut self, bytes: &[u8]) {
        let bytes = fitting(bytes);
        self.put_short(bytes.len() as u16);
        self.extend_from_slice(bytes);
    }

    #[inline]
    fn put_bytes(&mut self, bytes: Option<&[u8]>) {
        match bytes {
            Some(bytes) => {
                self.put_int(bytes.len() as i32);
                self.extend_from_slice(bytes);
            }
            None => self.put_int(NULL),
        }
    }

    fn put_address(&mut self, address: IpAddr) {
        let octets = number::address(address);
        self.push(octets.len() as u8);
        self.extend(octets);
    }
}

#[inline]
fn fitting<T>(items: &[T]) -> &[T] {
    &items[..items.len().min(u16::MAX.into())]
}
