//! The primitives of Cassandra's files: big-endian numbers, and the protocol's variable-length integers.

use std::io::{self, Read};

use anyhow::{Result, anyhow, ensure};
use model::types::vint;

/// The largest value that fits into a request beside its keys.
const MAX_VALUE_BYTES: u64 = 15 << 20;

pub trait Input: Read {
    fn fill(&mut self, buffer: &mut [u8]) -> Result<()> {
        self.read_exact(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => anyhow!("it ends too early"),
            _ => error.into(),
        })
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(&mut bytes).map(|()| bytes)
    }

    fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_be_bytes)
    }

    fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_be_bytes)
    }

    fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_be_bytes)
    }

    fn vint(&mut self) -> Result<u64> {
        let mut bytes = [0; 9];
        bytes[0] = self.u8()?;
        let more = bytes[0].leading_ones() as usize;
        self.fill(&mut bytes[1..=more])?;
        Ok(vint::read(&mut &bytes[..]).expect("it takes nine bytes at most"))
    }

    /// Replaces `buffer` with the next bytes.
    fn sized(&mut self, length: u64, buffer: &mut Vec<u8>) -> Result<()> {
        ensure!(length <= MAX_VALUE_BYTES, "it has a value of {length} bytes, and the limit is {MAX_VALUE_BYTES}");
        buffer.resize(length as usize, 0);
        self.fill(buffer)
    }

    /// The same for a value, which comes after its length unless its type has a fixed `width`.
    fn value(&mut self, width: Option<u64>, buffer: &mut Vec<u8>) -> Result<()> {
        let length = width.map_or_else(|| self.vint(), Ok)?;
        self.sized(length, buffer)
    }

    fn text(&mut self, length: impl FnOnce(&mut Self) -> Result<u64>) -> Result<String> {
        let (length, mut bytes) = (length(self)?, Vec::new());
        self.sized(length, &mut bytes)?;
        Ok(String::from_utf8(bytes)?)
    }
}

impl<R: Read> Input for R {}
