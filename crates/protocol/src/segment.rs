//! The segments in which v5 packs envelopes. The specification calls them frames.
//!
//! ```text
//! plain:  length: 17 bits |                        self-contained: 1 | 6 unused | CRC24 | payload | CRC32
//! LZ4:    length: 17 bits | length before LZ4: 17 | self-contained: 1 | 5 unused | CRC24 | payload | CRC32
//! ```
//!
//! Unlike the rest of the protocol, all of this is little-endian. A self-contained segment holds whole
//! envelopes, and any other holds a piece of a single large one. An LZ4 segment whose length before
//! compression is given as zero is not compressed.

use model::{CqlError, CqlResult};

use crate::compression::{MIN_COMPRESSED_BYTES, compress_block};
use crate::envelope;

const LENGTH_BITS: u32 = 17;
const MAX_PAYLOAD_BYTES: usize = (1 << LENGTH_BITS) - 1;
const CRC24_BYTES: usize = 3;
const CRC32_BYTES: usize = 4;

/// A segment whose checksums are right.
pub(crate) struct Segment<'a> {
    pub payload: &'a [u8],
    /// The payload's length before compression, if it is compressed.
    pub inflated_length: Option<usize>,
    pub self_contained: bool,
    /// The length of the whole segment, header and trailer included.
    pub length: usize,
}

/// The bytes that a header's fields take, and the position of the self-contained bit among them.
fn layout(lz4: bool) -> (usize, u32) {
    if lz4 { (5, 2 * LENGTH_BITS) } else { (3, LENGTH_BITS) }
}

/// Reads the segment at the start of `bytes`, if all of it is there.
pub(crate) fn decode(bytes: &[u8], lz4: bool) -> CqlResult<Option<Segment<'_>>> {
    let (field_bytes, flag_bit) = layout(lz4);
    let Some((header, rest)) = bytes.split_at_checked(field_bytes + CRC24_BYTES) else { return Ok(None) };
    let (fields, checksum) = header.split_at(field_bytes);
    verify("header", checksum, crc24(fields))?;

    let fields = little_endian(fields);
    let payload_length = fields as usize & MAX_PAYLOAD_BYTES;
    let Some(rest) = rest.get(..payload_length + CRC32_BYTES) else { return Ok(None) };
    let (payload, checksum) = rest.split_at(payload_length);
    verify("body", checksum, crc32(payload))?;

    let inflated_length = (fields >> LENGTH_BITS) as usize & MAX_PAYLOAD_BYTES;
    Ok(Some(Segment {
        payload,
        inflated_length: (lz4 && inflated_length > 0).then_some(inflated_length),
        self_contained: fields >> flag_bit & 1 == 1,
        length: header.len() + rest.len(),
    }))
}

/// Packs whole envelopes into as few segments as will hold them.
pub(crate) fn encode(mut envelopes: &[u8], lz4: bool, out: &mut Vec<u8>) {
    while !envelopes.is_empty() {
        let (group, rest) = envelopes.split_at(next_group(envelopes));
        for payload in group.chunks(MAX_PAYLOAD_BYTES) {
            encode_one(payload, payload.len() == group.len(), lz4, out);
        }
        envelopes = rest;
    }
}

/// The length of as many envelopes as fit one segment, or of the first if it needs several.
fn next_group(envelopes: &[u8]) -> usize {
    if envelopes.len() <= MAX_PAYLOAD_BYTES {
        return envelopes.len();
    }
    let mut length = 0;
    for envelope in envelope::split(envelopes) {
        if length > 0 && length + envelope.len() > MAX_PAYLOAD_BYTES {
            break;
        }
        length += envelope.len();
    }
    length
}

pub(crate) fn encode_one(payload: &[u8], self_contained: bool, lz4: bool, out: &mut Vec<u8>) {
    let (field_bytes, flag_bit) = layout(lz4);
    let header_at = out.len();
    let payload_at = header_at + field_bytes + CRC24_BYTES;
    out.resize(payload_at, 0);

    let mut fields = u64::from(self_contained) << flag_bit;
    if lz4 && payload.len() >= MIN_COMPRESSED_BYTES {
        compress_block(payload, out);
    }
    if (1..payload.len()).contains(&(out.len() - payload_at)) {
        fields |= (payload.len() as u64) << LENGTH_BITS;
    } else {
        out.truncate(payload_at);
        out.extend_from_slice(payload);
    }
    fields |= (out.len() - payload_at) as u64;

    let (field_space, checksum_space) = out[header_at..payload_at].split_at_mut(field_bytes);
    field_space.copy_from_slice(&fields.to_le_bytes()[..field_bytes]);
    checksum_space.copy_from_slice(&crc24(field_space).to_le_bytes()[..CRC24_BYTES]);
    let checksum = crc32(&out[payload_at..]);
    out.extend_from_slice(&checksum.to_le_bytes());
}

fn verify(part: &str, stored: &[u8], computed: u32) -> CqlResult<()> {
    match little_endian(stored) {
        read if read == u64::from(computed) => Ok(()),
        read => Err(CqlError::protocol(format!(
            "invalid, unrecoverable CRC mismatch detected in frame {part}. Read {read}, Computed {computed}"
        ))),
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn crc24(bytes: &[u8]) -> u32 {
    const INITIAL: u32 = 0x87_5060;
    const POLYNOMIAL: u32 = 0x197_4F0B;
    let shift = |crc: u32, _| (crc << 1) ^ ((crc >> 23) * POLYNOMIAL);
    bytes.iter().fold(INITIAL, |crc, &byte| (0..8).fold(crc ^ u32::from(byte) << 16, shift))
}

/// The usual CRC32, after four fixed bytes that keep a payload of zeros from passing trivially.
fn crc32(payload: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&[0xFA, 0x2D, 0x55, 0xCA]);
    hasher.update(payload);
    hasher.finalize()
}
