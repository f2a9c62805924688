//! A data block: pieces of partitions, in order. A piece is a key, flags and a run of entries.

use model::key::partition::murmur3_prefix;
use model::varint::{self, take_array, take_bytes};

use crate::run::token;

/// A block ends at the first entry past this size.
pub const BLOCK_BYTES: usize = 4096;
/// Or at the first partition past this, so that a read of a small one has little to decompress.
pub const SMALL_BLOCK_BYTES: usize = 2048;

/// The partition began in an earlier block.
pub const CONTINUED: u8 = 1;
/// The partition goes on in the next block.
pub const CONTINUES: u8 = 1 << 1;
/// The partition's first piece starts with a head.
pub const HAS_HEAD: u8 = 1 << 2;
/// Zeros stand for the key's token, which follows from the rest of it and would not compress.
const BLANK_TOKEN: u8 = 1 << 3;

/// How many pieces a loaded block remembers the token and offset of.
const SIGNPOSTS: usize = 16;

pub fn put_piece(key: &[u8], mut flags: u8, run: &[u8], block: &mut Vec<u8>) {
    varint::put_bytes(block, key);
    let start = block.len() - key.len();
    if let Some((token, raw)) = block[start..].split_first_chunk_mut()
        && *token == murmur3_prefix(raw)
    {
        token.fill(0);
        flags |= BLANK_TOKEN;
    }
    block.push(flags);
    varint::put_bytes(block, run);
}

/// Where a piece's parts lie in its block.
#[derive(Clone, Copy, Default)]
pub struct Piece {
    key: (u32, u32),
    run: (u32, u32),
    pub flags: u8,
}

impl Piece {
    /// The offset of the next piece.
    #[inline]
    pub fn end(&self) -> usize {
        self.run.1 as usize
    }
}

/// A block that is ready to read. It has at least one piece, and all are well framed.
pub struct Block {
    bytes: Vec<u8>,
    /// The tokens and offsets of pieces spread evenly over the block, so that a lookup touches little of it.
    tokens: [u64; SIGNPOSTS],
    offsets: [u16; SIGNPOSTS],
}

impl Block {
    pub fn decode(bytes: Vec<u8>) -> Option<Self> {
        let mut block = Self { bytes, tokens: [u64::MAX; SIGNPOSTS], offsets: [0; SIGNPOSTS] };
        let (mut offset, mut posted, spacing) = (0, 0, block.bytes.len().min(BLOCK_BYTES).div_ceil(SIGNPOSTS));
        loop {
            let piece = block.piece(offset)?;
            if piece.flags & BLANK_TOKEN != 0 {
                let (token, raw) = block.bytes[piece.key.0 as usize..piece.key.1 as usize].split_first_chunk_mut()?;
                *token = murmur3_prefix(raw);
            }
            if offset < BLOCK_BYTES && offset >= posted * spacing {
                (block.tokens[posted], block.offsets[posted]) = (token(block.key(&piece)), offset as u16);
                posted += 1;
            }
            offset = piece.end();
            if offset == block.bytes.len() {
                return Some(block);
            }
        }
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        self.bytes.capacity() + size_of::<Self>()
    }

    /// The piece at `offset`, or `None` at the end.
    #[inline(always)]
    pub fn piece(&self, offset: usize) -> Option<Piece> {
        let input = &mut self.bytes.get(offset..)?;
        let span = |input: &mut &[u8]| {
            let length = take_bytes(input)?.len();
            let end = self.bytes.len() - input.len();
            Some(((end - length) as u32, end as u32))
        };
        let key = span(input)?;
        let [flags] = take_array(input)?;
        Some(Piece { key, flags, run: span(input)? })
    }

    #[inline(always)]
    pub fn key(&self, piece: &Piece) -> &[u8] {
        &self.bytes[piece.key.0 as usize..piece.key.1 as usize]
    }

    #[inline(always)]
    pub fn run(&self, piece: &Piece) -> &[u8] {
        &self.bytes[piece.run.0 as usize..piece.run.1 as usize]
    }

    /// The first piece whose key is `key` or later.
    #[inline]
    pub fn seek(&self, key: &[u8]) -> Option<Piece> {
        let wanted = token(key);
        let before = self.tokens.iter().filter(|&&token| token < wanted).count();
        let mut piece = self.piece(usize::from(self.offsets[before.saturating_sub(1)]))?;
        while token(self.key(&piece)) < wanted || self.key(&piece) < key {
            piece = self.piece(piece.end())?;
        }
        Some(piece)
    }
}
