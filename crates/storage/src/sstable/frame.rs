//! How a block or an index lies in a file: compressed if that pays, and checksummed.
//!
//! The trailer after the stored bytes has the codec, the plain length and a CRC-32. The checksum starts from the
//! file's salt and the frame's offset, so a frame is good only in its own place.
//!
//! Blocks are small, so that a read has little to decompress. To make up for that, LZ4 may refer to a *dictionary*,
//! which is the start of the file's first block.

use model::schema::Codec;

const TRAILER: usize = 9;
/// Larger frames are refused before anything is allocated for them.
const MAX_PLAIN_BYTES: usize = 1 << 31;

pub const DICTIONARY_BYTES: usize = 512;

const RAW: u8 = 0;
const LZ4: u8 = 1;
const SNAPPY: u8 = 2;
const DEFLATE: u8 = 3;
const ZSTD: u8 = 4;

/// Compresses frames, reusing its buffer.
pub struct Packer {
    salt: u32,
    compressed: Vec<u8>,
}

impl Packer {
    pub fn new(salt: u32) -> Self {
        Self { salt, compressed: Vec::new() }
    }

    /// Appends the frame for `plain`, which will lie at `offset`.
    pub fn pack(
        &mut self,
        plain: &[u8],
        codec: Codec,
        dictionary: &[u8],
        offset: u64,
        out: &mut Vec<u8>,
    ) -> std::io::Result<()> {
        if plain.len() > MAX_PLAIN_BYTES {
            return Err(std::io::Error::other("a row is larger than 2 GiB"));
        }
        let start = out.len();
        // A block that barely shrinks is not worth decompressing at every read.
        let (codec, stored) = match self.compress(plain, codec, dictionary) {
            Some((codec, length)) if length < plain.len() - plain.len() / 8 => (codec, &self.compressed[..length]),
            _ => (RAW, plain),
        };
        out.extend_from_slice(stored);
        out.push(codec);
        out.extend_from_slice(&(plain.len() as u32).to_le_bytes());
        let checksum = checksum(&out[start..], self.salt, offset);
        out.extend_from_slice(&checksum.to_le_bytes());
        Ok(())
    }

    fn compress(&mut self, plain: &[u8], codec: Codec, dictionary: &[u8]) -> Option<(u8, usize)> {
        // Room enough for the worst case of every codec.
        self.compressed.resize(self.compressed.len().max(plain.len() + plain.len() / 4 + 128), 0);
        let out = &mut self.compressed[..];
        Some(match codec {
            Codec::None => return None,
            Codec::Lz4 => (LZ4, lz4_flex::block::compress_into_with_dict(plain, out, dictionary).ok()?),
            Codec::Snappy => (SNAPPY, snap::raw::Encoder::new().compress(plain, out).ok()?),
            Codec::Zstd { level } => (ZSTD, zstd::bulk::compress_to_buffer(plain, out, level).ok()?),
            Codec::Deflate => {
                let deflated = miniz_oxide::deflate::compress_to_vec(plain, 6);
                out.get_mut(..deflated.len())?.copy_from_slice(&deflated);
                (DEFLATE, deflated.len())
            }
        })
    }
}

/// What a frame's trailer gives as its plain length, unchecked.
#[inline]
pub fn plain_length(frame: &[u8]) -> usize {
    frame.last_chunk::<TRAILER>().map_or(0, |&[_, l0, l1, l2, l3, ..]| u32::from_le_bytes([l0, l1, l2, l3]) as usize)
}

/// The plain bytes of the frame read at `offset`, or what is wrong with it.
pub fn unpack(frame: &[u8], dictionary: &[u8], salt: u32, offset: u64) -> Result<Vec<u8>, &'static str> {
    let (stored, &[codec, _, _, _, _, ref sum @ ..]) = frame.split_last_chunk::<TRAILER>().ok_or("frame too short")?;
    if checksum(&frame[..frame.len() - sum.len()], salt, offset).to_le_bytes() != *sum {
        return Err("checksum mismatch");
    }
    let length = plain_length(frame);
    if codec == RAW {
        return Ok(stored.to_vec());
    }
    if length > MAX_PLAIN_BYTES {
        return Err("frame too long");
    }
    let mut plain = vec![0; length];
    let unpacked = match codec {
        LZ4 => lz4_flex::block::decompress_into_with_dict(stored, &mut plain, dictionary).ok(),
        SNAPPY => snap::raw::Decoder::new().decompress(stored, &mut plain).ok(),
        ZSTD => zstd::bulk::decompress_to_buffer(stored, &mut plain[..]).ok(),
        DEFLATE => {
            miniz_oxide::inflate::decompress_slice_iter_to_slice(&mut plain, [stored].into_iter(), false, true).ok()
        }
        _ => return Err("unknown codec"),
    };
    if unpacked == Some(length) { Ok(plain) } else { Err("does not decompress") }
}

fn checksum(bytes: &[u8], salt: u32, offset: u64) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(salt ^ offset as u32 ^ (offset >> 32) as u32);
    hasher.update(bytes);
    hasher.finalize()
}
