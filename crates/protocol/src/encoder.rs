//! Turns responses into the bytes that a client receives.
//!
//! Responses collect as plain envelopes while earlier ones are being sent. They are then packed together,
//! so that many share one segment, one checksum and one write.

use crate::compression::MIN_COMPRESSED_BYTES;
use crate::envelope::{self, HEADER_BYTES, flag};
use crate::{Compression, Format, RESTING_BYTES, segment};

/// The sending half of a connection.
#[derive(Default)]
pub struct Encoder {
    format: Option<Format>,
    envelopes: Vec<u8>,
    packed: Vec<u8>,
    /// How much of `packed` is gone already.
    sent: usize,
}

impl Encoder {
    /// Where responses are to be appended, whole.
    #[inline]
    pub fn envelopes(&mut self) -> &mut Vec<u8> {
        &mut self.envelopes
    }

    /// Applies to the responses that are appended from now on.
    pub fn set_format(&mut self, format: Format) {
        self.pack();
        self.format = Some(format);
    }

    /// About how many bytes have yet to be sent.
    #[inline]
    pub fn backlog(&self) -> usize {
        self.envelopes.len() + self.packed.len() - self.sent
    }

    /// The next bytes to send, which are empty only if there are no more. Follow with [`Self::sent`].
    pub fn unsent(&mut self) -> &[u8] {
        if self.packed.is_empty() {
            self.pack();
        }
        &self.packed[self.sent..]
    }

    pub fn sent(&mut self, length: usize) {
        self.sent += length;
        if self.sent == self.packed.len() {
            self.packed.clear();
            self.sent = 0;
        }
    }

    /// The memory that the buffers hold.
    pub fn capacity(&self) -> usize {
        self.envelopes.capacity() + self.packed.capacity()
    }

    /// Gives back the memory that unsent bytes do not need.
    pub fn trim(&mut self) {
        self.envelopes.shrink_to(RESTING_BYTES);
        self.packed.shrink_to(RESTING_BYTES);
    }

    fn pack(&mut self) {
        match self.format {
            Some(format) if format.has_segments() => {
                segment::encode(&self.envelopes, format.compression.is_some(), &mut self.packed);
            }
            Some(Format { compression: Some(compression), .. }) => {
                for envelope in envelope::split(&self.envelopes) {
                    compress(envelope, compression, &mut self.packed);
                }
            }
            _ if self.packed.is_empty() => std::mem::swap(&mut self.envelopes, &mut self.packed),
            _ => self.packed.extend_from_slice(&self.envelopes),
        }
        self.envelopes.clear();
    }
}

fn compress(envelope: &[u8], compression: Compression, out: &mut Vec<u8>) {
    let (header, body) = envelope.split_at(HEADER_BYTES);
    if body.len() < MIN_COMPRESSED_BYTES {
        return out.extend_from_slice(envelope);
    }
    let start = out.len();
    out.extend_from_slice(header);
    out[start + 1] |= flag::COMPRESSED;
    compression.compress(body, out);
    envelope::set_body_length(&mut out[start..]);
}
