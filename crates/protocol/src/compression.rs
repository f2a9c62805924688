//! Compression of one envelope's body (up to v4), and the LZ4 blocks that segments use too.

use model::{CqlError, CqlResult};

/// Anything shorter is sent as it is, which every version allows: it would cost more than it saves.
pub(crate) const MIN_COMPRESSED_BYTES: usize = 512;

/// Neither format can expand further, so a claim beyond this is refused before memory is spent on it.
const MAX_EXPANSION: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    /// The length before compression as an `[int]`, then one LZ4 block.
    Lz4,
    /// Snappy's raw format.
    Snappy,
}

impl Compression {
    /// The length that a body claims to have once it is decompressed.
    pub(crate) fn claimed_length(self, body: &[u8]) -> CqlResult<usize> {
        let length = match self {
            Self::Lz4 => body.first_chunk().map(|length| u32::from_be_bytes(*length) as usize),
            Self::Snappy => snap::raw::decompress_len(body).ok(),
        };
        length.filter(|&length| length <= body.len() * MAX_EXPANSION).ok_or_else(|| self.malformed())
    }

    /// Fills `out`, which has the [claimed length](Self::claimed_length).
    pub(crate) fn decompress(self, body: &[u8], out: &mut [u8]) -> CqlResult<()> {
        match self {
            Self::Lz4 => decompress_block(&body[4..], out),
            Self::Snappy => snap::raw::Decoder::new().decompress(body, out).map(drop).map_err(|_| self.malformed()),
        }
    }

    pub(crate) fn compress(self, body: &[u8], out: &mut Vec<u8>) {
        match self {
            Self::Lz4 => {
                out.extend_from_slice(&(body.len() as u32).to_be_bytes());
                compress_block(body, out);
            }
            Self::Snappy => append(out, snap::raw::max_compress_len(body.len()), |space| {
                snap::raw::Encoder::new().compress(body, space).expect("a response is far below Snappy's 4 GiB")
            }),
        }
    }

    fn malformed(self) -> CqlError {
        let name = if self == Self::Lz4 { "LZ4" } else { "Snappy" };
        CqlError::protocol(format!("Provided frame does not appear to be {name} compressed"))
    }
}

/// Decompresses an LZ4 block that must fill `out` exactly.
pub(crate) fn decompress_block(block: &[u8], out: &mut [u8]) -> CqlResult<()> {
    match lz4_flex::block::decompress_into(block, out) {
        Ok(length) if length == out.len() => Ok(()),
        _ => Err(Compression::Lz4.malformed()),
    }
}

pub(crate) fn compress_block(bytes: &[u8], out: &mut Vec<u8>) {
    append(out, lz4_flex::block::get_maximum_output_size(bytes.len()), |space| {
        lz4_flex::block::compress_into(bytes, space).expect("there is room for the worst case")
    });
}

/// Appends the bytes that `fill` writes and counts, at most `limit` of them.
fn append(out: &mut Vec<u8>, limit: usize, fill: impl FnOnce(&mut [u8]) -> usize) {
    let start = out.len();
    out.resize(start + limit, 0);
    let length = fill(&mut out[start..]);
    out.truncate(start + length);
}
