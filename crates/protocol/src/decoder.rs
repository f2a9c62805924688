//! Finds the requests in the bytes that a client sends.
//!
//! A bad header costs only its own request: the body is passed over by its declared length, without being
//! stored. A bad segment leaves no way to find the next request, so it ends the connection.

use std::ops::Range;

use model::error::ErrorKind;
use model::{CqlError, invalid};

use crate::compression::decompress_block;
use crate::envelope::{self, HEADER_BYTES, RESPONSE, flag};
use crate::{Compression, Envelope, Format, Header, MAX_REQUEST_BYTES, RESTING_BYTES, Response, Version, segment};

/// The buffer grows up to this for a client that sends faster than it is read. Only a single request that
/// is longer makes it grow further.
const READ_AHEAD_BYTES: usize = 256 << 10;

/// v1 and v2 have a stream id of one byte.
const OLD_HEADER_BYTES: usize = 8;

/// Bytes that are no acceptable request, and the error that answers them.
#[derive(Debug)]
pub struct Rejection {
    /// Nothing further can be read from the connection.
    pub is_fatal: bool,
    /// The number of the version to answer in, which may be one that is not otherwise spoken.
    version: u8,
    stream: i16,
    error: CqlError,
}

impl Rejection {
    /// Appends the answer to `out`.
    pub fn write(&self, out: &mut Vec<u8>) {
        let start = out.len();
        let known = Version::from_number(self.version);
        Response::new(out, known.unwrap_or(Version::V3), self.stream).error(&self.error);
        if known.is_none() {
            // The client reads this only in its own kind of header.
            out[start] = RESPONSE | self.version;
            out.remove(start + 2);
        }
    }
}

/// A queue of bytes. All of `bytes` is initialised, so that it can be read into.
#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    unread: Range<usize>,
}

impl Buffer {
    #[inline]
    fn unread(&self) -> &[u8] {
        &self.bytes[self.unread.clone()]
    }

    /// Moves what is unread to the front, and makes the buffer at least `size` long.
    fn compact(&mut self, size: usize) {
        if self.unread.start > 0 {
            self.bytes.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
        }
        if size > self.bytes.len() {
            self.bytes.resize(size, 0);
        }
    }

    /// Adds `length` bytes to the queue, for the caller to fill.
    fn extend(&mut self, length: usize) -> &mut [u8] {
        self.compact(self.unread.len() + length);
        self.unread.end += length;
        &mut self.bytes[self.unread.end - length..self.unread.end]
    }

    fn trim(&mut self) {
        let size = RESTING_BYTES.max(2 * self.unread.len());
        self.compact(0);
        self.bytes.truncate(size);
        self.bytes.shrink_to(size);
    }
}

/// The receiving half of a connection. Its buffers grow with the bytes that arrive, never with a length
/// that is only declared.
#[derive(Default)]
pub struct Decoder {
    format: Option<Format>,
    received: Buffer,
    /// With segments, their payloads. Otherwise the decompressed body of the latest request.
    unpacked: Buffer,
    /// Whether the latest segment promised to hold only whole envelopes.
    self_contained: bool,
    /// How much of a rejected request has yet to be passed over.
    skip: usize,
    /// A client that is still sending a request may not be ready for its answer, so this waits for `skip`.
    after_skip: Option<Rejection>,
}

/// What the unread envelopes begin with.
enum Front {
    Incomplete,
    Request(Header, Range<usize>),
    Rejected(Rejection),
}

impl Decoder {
    /// What the handshake agreed on, once it is over.
    #[inline]
    pub fn format(&self) -> Option<Format> {
        self.format
    }

    /// Applies to every byte after the latest request.
    pub fn set_format(&mut self, format: Format) {
        self.format = Some(format);
    }

    /// Room to receive into, which is never empty. Follow with [`Self::received`].
    pub fn space(&mut self) -> &mut [u8] {
        let Buffer { bytes, unread } = &self.received;
        let was_filled = unread.end == bytes.len() && bytes.len() < READ_AHEAD_BYTES;
        let grow = was_filled || unread.len() == bytes.len();
        self.received.compact(if grow { RESTING_BYTES.max(2 * bytes.len()) } else { 0 });
        &mut self.received.bytes[self.received.unread.end..]
    }

    pub fn received(&mut self, length: usize) {
        self.received.unread.end += length;
    }

    /// The memory that the buffers hold.
    pub fn capacity(&self) -> usize {
        self.received.bytes.capacity() + self.unpacked.bytes.capacity()
    }

    /// Gives back the memory that unread bytes do not need.
    pub fn trim(&mut self) {
        self.received.trim();
        self.unpacked.trim();
    }

    /// The next request, or `None` until more bytes arrive.
    ///
    /// While the server is `short_of_memory`, a request that needs more than the usual buffers is turned away.
    #[inline]
    pub fn next(&mut self, short_of_memory: bool) -> Option<Result<Envelope<'_>, Rejection>> {
        let segmented = self.format.filter(|format| format.has_segments());
        let (header, body) = loop {
            match self.take_front(segmented.is_some(), short_of_memory) {
                Front::Request(header, body) => break (header, body),
                Front::Rejected(rejection) => return Some(Err(rejection)),
                Front::Incomplete => match self.unpack_segment(segmented?) {
                    Ok(true) => {}
                    Ok(false) => return None,
                    Err(error) => return Some(Err(Rejection { is_fatal: true, ..self.reject(0, error) })),
                },
            }
        };
        Some(match self.format.and_then(|format| format.compression) {
            _ if segmented.is_some() => Ok(Envelope { header, body: &self.unpacked.bytes[body] }),
            Some(compression) if header.flags & flag::COMPRESSED != 0 => {
                match self.decompress(compression, body, short_of_memory) {
                    Ok(length) => Ok(Envelope { header, body: &self.unpacked.bytes[..length] }),
                    Err(error) => Err(self.reject(header.stream, error)),
                }
            }
            _ => Ok(Envelope { header, body: &self.received.bytes[body] }),
        })
    }

    #[inline]
    fn take_front(&mut self, segmented: bool, short_of_memory: bool) -> Front {
        let envelopes = if segmented { &mut self.unpacked } else { &mut self.received };
        if self.skip > 0 {
            let skipped = self.skip.min(envelopes.unread.len());
            envelopes.unread.start += skipped;
            self.skip -= skipped;
            if self.skip > 0 {
                return Front::Incomplete;
            }
            if let Some(rejection) = self.after_skip.take() {
                return Front::Rejected(rejection);
            }
        }

        let unread = envelopes.unread();
        if let (None, Some(&[version @ (1 | 2), _, stream, _, a, b, c, d])) = (self.format, unread.first_chunk()) {
            self.skip = OLD_HEADER_BYTES + u32::from_be_bytes([a, b, c, d]) as usize;
            let error = Version::unsupported(version);
            return Front::Rejected(Rejection { is_fatal: false, version, stream: stream.into(), error });
        }
        let Some(&bytes) = unread.first_chunk() else { return Front::Incomplete };
        let body_length = envelope::body_length(&bytes);
        if segmented && body_length > i32::MAX as usize {
            let message = format!("Invalid value for envelope header body length field: {}", body_length as i32);
            let rejection = self.reject(envelope::stream(&bytes), CqlError::protocol(message));
            return Front::Rejected(Rejection { is_fatal: true, ..rejection });
        }
        let length = HEADER_BYTES + body_length;
        let error = match Header::decode(&bytes, self.format.map(|format| format.version)) {
            Err(error) => error,
            Ok(_) if length > MAX_REQUEST_BYTES => too_big(length, segmented),
            Ok(header) if length <= unread.len() => {
                let start = envelopes.unread.start;
                envelopes.unread.start += length;
                return Front::Request(header, start + HEADER_BYTES..start + length);
            }
            Ok(_) if short_of_memory && length > READ_AHEAD_BYTES => overloaded(length),
            Ok(_) => return Front::Incomplete,
        };
        self.pass_over(&bytes, length, error, segmented)
    }

    #[cold]
    fn pass_over(&mut self, header: &[u8; HEADER_BYTES], length: usize, error: CqlError, segmented: bool) -> Front {
        let mut rejection = self.reject(envelope::stream(header), error);
        if let (None, Some(version)) = (self.format, Version::from_number(header[0] & !RESPONSE)) {
            rejection.version = version as u8;
        }
        self.skip = length;
        if *rejection.error.kind() == ErrorKind::Protocol {
            // The length may be as wrong as the rest of the header, so the answer cannot wait for the body.
            return Front::Rejected(rejection);
        }
        self.after_skip = Some(rejection);
        self.take_front(segmented, false)
    }

    fn reject(&self, stream: i16, error: CqlError) -> Rejection {
        let version = self.format.map_or(Version::V5, |format| format.version) as u8;
        Rejection { is_fatal: false, version, stream, error }
    }

    /// Moves the payload of the next segment to `unpacked`, if all of it has arrived.
    fn unpack_segment(&mut self, format: Format) -> Result<bool, CqlError> {
        let within_envelope = !self.unpacked.unread.is_empty() || self.skip > 0;
        let cut_short = || CqlError::protocol("A self-contained frame begins or ends within a message");
        if within_envelope && self.self_contained {
            return Err(cut_short());
        }
        let Some(segment) = segment::decode(self.received.unread(), format.compression.is_some())? else {
            return Ok(false);
        };
        if within_envelope && segment.self_contained {
            return Err(cut_short());
        }
        match segment.inflated_length {
            Some(length) => decompress_block(segment.payload, self.unpacked.extend(length))?,
            None => self.unpacked.extend(segment.payload.len()).copy_from_slice(segment.payload),
        }
        self.self_contained = segment.self_contained;
        self.received.unread.start += segment.length;
        Ok(true)
    }

    /// Decompresses a body to the start of `unpacked`, and returns its length.
    fn decompress(
        &mut self,
        method: Compression,
        body: Range<usize>,
        short_of_memory: bool,
    ) -> Result<usize, CqlError> {
        let body = &self.received.bytes[body];
        let length = method.claimed_length(body)?;
        if HEADER_BYTES + length > MAX_REQUEST_BYTES {
            return Err(too_big(HEADER_BYTES + length, false));
        }
        if short_of_memory && length > READ_AHEAD_BYTES.max(self.unpacked.bytes.len()) {
            return Err(overloaded(length));
        }
        self.unpacked.compact(length);
        method.decompress(body, &mut self.unpacked.bytes[..length])?;
        Ok(length)
    }
}

fn too_big(length: usize, segmented: bool) -> CqlError {
    if segmented {
        let body = length - HEADER_BYTES;
        invalid!("CQL Message of size {body} bytes exceeds allowed maximum of {MAX_REQUEST_BYTES} bytes")
    } else {
        invalid!("Request is too big: length {length} exceeds maximum allowed length {MAX_REQUEST_BYTES}.")
    }
}

fn overloaded(length: usize) -> CqlError {
    CqlError::new(ErrorKind::Overloaded, format!("There is no memory for a request of {length} bytes at the moment"))
}
