//! The bytes of a Data.db, one chunk at a time, each checked before any of it is used.
//!
//! A compressed file has a CRC-32 after each chunk, and CompressionInfo.db says where they start. The checksums of a plain
//! one are in CRC.db. Digest.crc32 has that of the whole file.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::Sstable;
use super::input::Input;

const MAX_CHUNK_BYTES: u32 = 8 << 20;
const CHECKSUM_BYTES: u64 = 4;

pub struct Chunks {
    data: BufReader<File>,
    /// CompressionInfo.db or CRC.db, from the entry for the next chunk on.
    list: BufReader<File>,
    list_path: PathBuf,
    shape: Shape,
    digest_path: PathBuf,
    digest: crc32fast::Hasher,
    size: u64,
    /// How much of the file has been read.
    pub offset: u64,
    stored: Vec<u8>,
    plain: Vec<u8>,
    /// How much of `plain` has been given out, and how much there was before it.
    taken: usize,
    before: u64,
}

struct Shape {
    /// `None` if the file is plain.
    decompress: Option<Decompress>,
    chunk_bytes: u32,
    /// A chunk of this size or more did not shrink enough, and is stored as it is.
    raw_from: u32,
    plain_size: u64,
    chunks_left: u64,
}

/// Gives the number of bytes that it has written.
type Decompress = fn(&[u8], &mut [u8]) -> Option<usize>;

fn decompressor(class: &str) -> Result<Decompress> {
    Ok(match class.strip_prefix("org.apache.cassandra.io.compress.").unwrap_or(class) {
        "LZ4Compressor" => |stored, plain| lz4_flex::block::decompress_into(stored.get(4..)?, plain).ok(),
        "SnappyCompressor" => |stored, plain| snap::raw::Decoder::new().decompress(stored, plain).ok(),
        "ZstdCompressor" => |stored, plain| zstd::bulk::decompress_to_buffer(stored, plain).ok(),
        "DeflateCompressor" => |stored, plain| {
            miniz_oxide::inflate::decompress_slice_iter_to_slice(plain, [stored].into_iter(), true, false).ok()
        },
        "NoopCompressor" => |mut stored, plain| stored.read(plain).ok().filter(|_| stored.is_empty()),
        _ => bail!("its compressor, {class}, is not one of Cassandra's own"),
    })
}

impl Shape {
    fn of_compressed(list: &mut BufReader<File>) -> Result<Self> {
        let text = |list: &mut BufReader<File>| list.text(|list| list.u16().map(u64::from));
        let decompress = Some(decompressor(&text(list)?)?);
        for _option in 0..list.u32()? {
            let (_name, _value) = (text(list)?, text(list)?);
        }
        let (chunk_bytes, raw_from, plain_size, count) = (list.u32()?, list.u32()?, list.u64()?, list.u32()?);
        ensure!(list.u64()? == 0, "it is damaged");
        Self { decompress, chunk_bytes, raw_from, plain_size, chunks_left: count.into() }.checked()
    }

    fn of_plain(list: &mut BufReader<File>, plain_size: u64) -> Result<Self> {
        let (chunk_bytes, chunks_left) = (list.u32()?, list.get_ref().metadata()?.len() / CHECKSUM_BYTES - 1);
        Self { decompress: None, chunk_bytes, raw_from: 0, plain_size, chunks_left }.checked()
    }

    fn checked(self) -> Result<Self> {
        ensure!((1..=MAX_CHUNK_BYTES).contains(&self.chunk_bytes), "its chunks have {} bytes", self.chunk_bytes);
        Ok(self)
    }
}

impl Chunks {
    pub fn open(sstable: &Sstable) -> Result<Self> {
        let data = File::open(sstable.component("Data.db")).with_context(|| format!("cannot read {sstable}"))?;
        let (size, [info, sums]) = (sstable.size()?, ["CompressionInfo.db", "CRC.db"].map(|it| sstable.component(it)));
        let is_compressed = info.exists();
        ensure!(is_compressed || sums.exists(), "{sstable} has neither its CompressionInfo.db nor its CRC.db");
        let list_path = if is_compressed { info } else { sums };
        let open = || {
            let mut list = BufReader::new(File::open(&list_path)?);
            let shape = if is_compressed { Shape::of_compressed(&mut list) } else { Shape::of_plain(&mut list, size) };
            shape.map(|shape| (list, shape))
        };
        let (list, shape) = open().with_context(|| format!("cannot read {}", list_path.display()))?;
        let (data, digest_path) = (BufReader::with_capacity(256 << 10, data), sstable.component("Digest.crc32"));
        let (digest, offset, stored, plain, taken, before) = Default::default();
        Ok(Self { data, list, list_path, shape, digest_path, digest, size, offset, stored, plain, taken, before })
    }

    /// How many plain bytes have been read.
    pub fn position(&self) -> u64 {
        self.before + self.taken as u64
    }

    pub fn is_at_end(&self) -> bool {
        self.position() == self.shape.plain_size
    }

    /// Checks that nothing is left over at the end but empty chunks, and then the digest.
    pub fn finish(&mut self) -> Result<()> {
        while self.shape.chunks_left > 0 {
            self.next_chunk()?;
        }
        match fs::read_to_string(&self.digest_path) {
            Ok(digest) if digest.trim().parse() == Ok(self.digest.clone().finalize()) => Ok(()),
            // The chunks' own checksums cover every byte.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            _ => bail!("it does not have the checksum in {}", self.digest_path.display()),
        }
    }

    fn next_chunk(&mut self) -> Result<()> {
        let (start, list) = (self.offset, self.list_path.clone());
        let damaged = || format!("the chunk at byte {start} is damaged or cut short, or {} is", list.display());
        self.read_chunk().with_context(damaged)
    }

    fn read_chunk(&mut self) -> Result<()> {
        let shape = &mut self.shape;
        shape.chunks_left = shape.chunks_left.checked_sub(1).context("it is not listed")?;
        (self.before, self.taken) = (self.before + self.plain.len() as u64, 0);
        let wanted = (shape.plain_size - self.before).min(shape.chunk_bytes.into());
        let checksum = if shape.decompress.is_some() {
            let end = if shape.chunks_left > 0 { self.list.u64()? } else { self.size };
            let length = end.checked_sub(self.offset + CHECKSUM_BYTES).context("it has no length")?;
            self.data.sized(length, &mut self.stored)?;
            let checksum = self.data.array()?;
            [&self.stored[..], &checksum].iter().for_each(|bytes| self.digest.update(bytes));
            self.offset = end;
            u32::from_be_bytes(checksum)
        } else {
            self.data.sized(wanted, &mut self.stored)?;
            self.digest.update(&self.stored);
            self.offset += wanted;
            self.list.u32()?
        };
        ensure!(crc32fast::hash(&self.stored) == checksum, "its checksum differs");

        self.plain.resize(wanted as usize, 0);
        let length = match shape.decompress {
            Some(decompress) if wanted > 0 && self.stored.len() < shape.raw_from as usize => {
                decompress(&self.stored, &mut self.plain)
            }
            // The last one may be padded to the size that marks it as raw, and a compaction may leave an empty one after it.
            _ => (&self.stored[..]).read(&mut self.plain).ok(),
        };
        ensure!(length == Some(self.plain.len()), "it does not hold {wanted} bytes");
        Ok(())
    }
}

impl Read for Chunks {
    #[inline]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.taken == self.plain.len() && !self.is_at_end() {
            self.next_chunk().map_err(|error| io::Error::other(format!("{error:#}")))?;
        }
        let count = (&self.plain[self.taken..]).read(buffer)?;
        self.taken += count;
        Ok(count)
    }
}
