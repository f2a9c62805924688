//! Checksummed messages on a stream.
//!
//! A message is its u32 length, a CRC-32 of that, a CRC-32 of the payload, and the payload in postcard's encoding.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use env::net::Stream;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

const HEADER_BYTES: usize = 12;
/// Several times the largest mutation, and room for the schema of 100,000 tables.
const MAX_BYTES: usize = 256 << 20;
/// A buffer that has grown is brought back to this size once it is empty.
const RESTING_BYTES: usize = 128 << 10;

pub struct Wire {
    stream: Box<dyn Stream>,
    /// The bytes from `start` to `end` have been received but not decoded.
    input: Vec<u8>,
    start: usize,
    end: usize,
    /// Messages are [`put`] here. Its first `sent` bytes are gone.
    pub output: Vec<u8>,
    sent: usize,
    /// Set whenever the other end shows that it is there.
    pub is_heard: bool,
}

pub fn put(message: &impl Serialize, out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + HEADER_BYTES, 0);
    postcard::to_extend(message, out).expect("a message has nothing that postcard lacks");
    let (header, payload) = out[start..].split_at_mut(HEADER_BYTES);
    let length = payload.len() as u32;
    let words = [length, crc32fast::hash(&length.to_le_bytes()), crc32fast::hash(payload)];
    header.copy_from_slice(words.map(u32::to_le_bytes).as_flattened());
}

fn corrupt(what: impl std::fmt::Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("corrupt message: {what}"))
}

impl Wire {
    pub fn new(stream: Box<dyn Stream>) -> Self {
        Self { stream, input: Vec::new(), start: 0, end: 0, output: Vec::new(), sent: 0, is_heard: false }
    }

    pub async fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        poll_fn(|cx| self.poll_receive(cx)).await
    }

    pub async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        put(message, &mut self.output);
        poll_fn(|cx| self.poll_send(cx)).await
    }

    pub fn poll_receive<T: DeserializeOwned>(&mut self, cx: &mut Context) -> Poll<io::Result<T>> {
        loop {
            if let Some(message) = self.decode()? {
                return Poll::Ready(Ok(message));
            }
            self.make_room();
            let mut space = ReadBuf::new(&mut self.input[self.end..]);
            ready!(Pin::new(&mut self.stream).poll_read(cx, &mut space))?;
            if space.filled().is_empty() {
                return Poll::Ready(Err(io::ErrorKind::UnexpectedEof.into()));
            }
            (self.end, self.is_heard) = (self.end + space.filled().len(), true);
        }
    }

    fn decode<T: DeserializeOwned>(&mut self) -> io::Result<Option<T>> {
        let Some((header, rest)) = self.input[self.start..self.end].split_first_chunk::<HEADER_BYTES>() else {
            return Ok(None);
        };
        let [length, of_length, of_payload] = [0, 1, 2].map(|word| u32::from_le_bytes(header.as_chunks().0[word]));
        if crc32fast::hash(&length.to_le_bytes()) != of_length || length as usize > MAX_BYTES {
            return Err(corrupt("bad header"));
        }
        let Some(payload) = rest.get(..length as usize) else { return Ok(None) };
        if crc32fast::hash(payload) != of_payload {
            return Err(corrupt("checksum mismatch"));
        }
        self.start += HEADER_BYTES + payload.len();
        postcard::from_bytes(payload).map(Some).map_err(corrupt)
    }

    /// The buffer grows only with the bytes that have come.
    fn make_room(&mut self) {
        if self.start > 0 {
            self.input.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        if self.end == self.input.len() {
            self.input.resize((2 * self.end).max(RESTING_BYTES / 4), 0);
        } else if self.end == 0 && self.input.len() > RESTING_BYTES {
            self.input = vec![0; RESTING_BYTES];
        }
    }

    /// Ready once `output` is empty.
    pub fn poll_send(&mut self, cx: &mut Context) -> Poll<io::Result<()>> {
        let was_held_up = self.sent > 0;
        while self.sent < self.output.len() {
            match ready!(Pin::new(&mut self.stream).poll_write(cx, &self.output[self.sent..]))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                length => self.sent += length,
            }
            self.is_heard |= was_held_up;
        }
        self.sent = 0;
        self.output.clear();
        self.output.shrink_to(RESTING_BYTES);
        Pin::new(&mut self.stream).poll_flush(cx)
    }
}
