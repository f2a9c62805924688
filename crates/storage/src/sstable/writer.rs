//! Writes an SSTable from entries in order, in constant memory.

use std::borrow::BorrowMut;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use env::File;
use model::entry::Entry;
use model::key::position;
use model::row::Deletion;
use model::schema::{Codec, TableId};
use model::varint;

use super::block::{self, BLOCK_BYTES, CONTINUED, CONTINUES, HAS_HEAD, SMALL_BLOCK_BYTES};
use super::frame::{DICTIONARY_BYTES, Packer};
use super::index::{Extent, IndexWriter};
use super::span::SpanWriter;
use super::{Census, Descriptor, Files, Footer, SsTable, bloom};
use crate::error::{At, Result};
use crate::index::Builder;
use crate::run::{RunWriter, first_position, token};
use crate::shared::Shared;
use crate::table::Version;

/// An index page ends once it has this many blocks, or this many bytes of keys.
const PAGE_BLOCKS: usize = 256;
const PAGE_BYTES: usize = 32 << 10;
/// Frames are gathered into aligned writes of this size. The kernel then caches the file in pieces as large, and finds
/// a block among them with fewer cache misses.
const WRITE_BYTES: usize = 2 << 20;
/// The file is synced this often, so that no sync of the commit log waits behind a long write-back.
const SYNC_BYTES: u64 = 16 << 20;

/// With a borrowed output, it writes a segment of an index inside another's file.
pub struct SsTableWriter<O = Output> {
    output: O,
    indexes: Vec<Builder>,
    /// Whether the current partition has had a row or a head.
    has_rows: bool,
    descriptor: Descriptor,
    span: SpanWriter,
    codec: Codec,
    false_positive_chance: f64,
    /// The current partition: its key, the flags of its current piece, and that piece's entries.
    key: Vec<u8>,
    flags: u8,
    piece: RunWriter,
    /// That of the last piece written.
    last_token: Option<u64>,
    block: Vec<u8>,
    block_start: (Vec<u8>, Vec<u8>),
    dictionary: Vec<u8>,
    page: IndexWriter,
    page_tokens: Vec<u64>,
    summary: IndexWriter,
}

/// The file being written. Unless it is finished, it is removed.
pub struct Output {
    file: Box<dyn File>,
    path: PathBuf,
    files: Arc<Files>,
    packer: Packer,
    blank: Descriptor,
    buffer: Vec<u8>,
    written: u64,
    finished: bool,
}

impl SsTableWriter {
    /// Starts a new file of a table for some of its `inputs`, in `run` or else as the first of a new one.
    pub fn create(shared: &Shared, table: TableId, run: Option<u64>, inputs: &Version) -> Result<Self> {
        let settings = &inputs.settings;
        let (number, salt) = (shared.next_sstable.fetch_add(1, Relaxed), shared.env.random.u64() as u32);
        let (files, path) = (shared.files.clone(), shared.layout.sstable(table, number));
        let (file, packer) = (files.disk.create(&path).at(&path)?, Packer::new(salt));
        let blank = Descriptor {
            number,
            salt,
            bytes: 0,
            partitions: 0,
            largest_block: 0,
            run: run.unwrap_or(number),
            tokens: (u64::MAX, 0),
            written_at: shared.env.clock.seconds(),
            census: Census::EMPTY,
            unrepaired: inputs.unrepaired(),
            span: None,
            indexes: Vec::new(),
        };
        let output = Output { file, path, files, packer, blank, buffer: Vec::new(), written: 0, finished: false };
        let bytes_each = shared.limits.index_bytes / settings.indexes.len().max(1);
        let indexes = settings.indexes.iter().map(|indexer| Builder::new(indexer, bytes_each)).collect();
        Ok(Self { indexes, ..Self::new(output, settings.codec, settings.bloom_filter_fp_chance) })
    }

    /// The size so far.
    pub fn bytes(&self) -> u64 {
        self.output.end() + self.block.len() as u64
    }

    /// Adds a row, or the head, with its census.
    #[inline]
    pub fn row(&mut self, entry: Entry, census: Census) -> Result<()> {
        let is_first = !std::mem::replace(&mut self.has_rows, true);
        self.indexes.iter_mut().try_for_each(|index| index.add(&self.key, entry, is_first, &mut self.output))?;
        self.entry(entry, census)
    }

    /// Makes the file durable. If it would be empty there is none.
    pub fn finish(mut self) -> Result<Option<Arc<SsTable>>> {
        if self.descriptor.partitions == 0 {
            return Ok(None);
        }
        let indexes = self.indexes.drain(..).map(|index| index.finish(&mut self.output)).collect::<Result<_>>()?;
        let descriptor = Descriptor { indexes, ..self.seal()? };
        let output = &mut self.output;
        output.write(output.buffer.len())?;
        output.file.sync().at(&output.path)?;
        let folder = output.path.parent().expect("a file is in a folder");
        output.files.sync_folder(folder)?;
        output.finished = true;
        let unrepaired = descriptor.unrepaired.clone().within(&descriptor.census);
        let descriptor = Descriptor { span: self.span.finish(), unrepaired, ..descriptor };
        Ok(Some(SsTable::new(descriptor, output.path.clone(), output.files.clone())))
    }
}

impl<O: BorrowMut<Output>> SsTableWriter<O> {
    fn new(output: O, codec: Codec, false_positive_chance: f64) -> Self {
        Self {
            descriptor: output.borrow().blank.clone(),
            output,
            indexes: Vec::new(),
            has_rows: false,
            span: SpanWriter::new(),
            codec,
            false_positive_chance,
            key: Vec::new(),
            flags: 0,
            piece: RunWriter::default(),
            last_token: None,
            block: Vec::new(),
            block_start: Default::default(),
            dictionary: Vec::new(),
            page: IndexWriter::default(),
            page_tokens: Vec::new(),
            summary: IndexWriter::default(),
        }
    }

    /// Starts a partition. If it gets no entry, nothing is written for it.
    #[inline]
    pub fn partition(&mut self, key: &[u8]) {
        assert!(*self.key < *key && self.piece.run.is_empty(), "partitions are written in order");
        self.key.clear();
        self.key.extend_from_slice(key);
        (self.flags, self.has_rows) = (0, false);
    }

    /// The key of the current partition.
    pub fn key(&self) -> &[u8] {
        &self.key
    }

    pub fn run(&self) -> u64 {
        self.descriptor.run
    }

    /// Adds a row that no index is told of.
    #[inline]
    pub fn entry(&mut self, entry: Entry, census: Census) -> Result<()> {
        if entry.position == position::HEAD {
            self.flags |= HAS_HEAD;
        }
        if self.piece.may_end() {
            self.split_if_full()?;
        }
        self.piece.row(entry);
        self.descriptor.census = self.descriptor.census.and(census);
        Ok(())
    }

    /// Puts a range tombstone, or none, in force from `bound` on.
    pub fn delete_from(&mut self, bound: &[u8], deletion: Deletion) -> Result<()> {
        if deletion != self.piece.open() {
            self.split_if_full()?;
            self.piece.delete_from(bound, deletion);
            self.descriptor.census = self.descriptor.census.and(Census::of(deletion.stamp()));
        }
        Ok(())
    }

    #[inline]
    pub fn end_partition(&mut self) -> Result<()> {
        assert!(self.piece.open().is_none(), "every deleted range ends");
        if !self.piece.run.is_empty() {
            self.descriptor.partitions += 1;
            self.descriptor.tokens = (self.descriptor.tokens.0.min(token(&self.key)), token(&self.key));
            self.end_piece(0);
            if self.block.len() >= SMALL_BLOCK_BYTES {
                self.end_block()?;
            }
        }
        Ok(())
    }

    /// Ends the block inside a partition. Another entry of that partition must follow.
    #[inline]
    fn split_if_full(&mut self) -> Result<()> {
        if !self.piece.run.is_empty() && self.block.len() + self.piece.run.len() >= BLOCK_BYTES {
            self.end_piece(CONTINUES);
            self.flags |= CONTINUED;
            self.end_block()?;
        }
        Ok(())
    }

    #[inline]
    fn end_piece(&mut self, continues: u8) {
        if self.block.is_empty() {
            let position = if self.flags & CONTINUED != 0 { first_position(&self.piece.run) } else { position::HEAD };
            // The first bytes of a token are usually enough to tell a block from the one before.
            let length = match self.last_token.map_or(0, |last| last ^ token(&self.key)) {
                0 => self.key.len(),
                difference => difference.leading_zeros() as usize / 8 + 1,
            };
            self.key[..length].clone_into(&mut self.block_start.0);
            position.clone_into(&mut self.block_start.1);
        }
        self.span.include(first_position(&self.piece.run), self.piece.last_position());
        block::put_piece(&self.key, self.flags | continues, &self.piece.run, &mut self.block);
        self.piece.run.clear();
        self.last_token = Some(token(&self.key));
        if self.page_tokens.last() != Some(&token(&self.key)) {
            self.page_tokens.push(token(&self.key));
        }
    }

    fn end_block(&mut self) -> Result<()> {
        if self.dictionary.is_empty() && self.codec == Codec::Lz4 {
            self.dictionary.extend(self.block.iter().take(DICTIONARY_BYTES));
        }
        let extent = self.output.borrow_mut().frame(&self.block, self.codec, &self.dictionary)?;
        self.descriptor.largest_block = self.descriptor.largest_block.max(self.block.len() as u32);
        self.block.clear();
        self.page.push((&self.block_start.0, &self.block_start.1), extent);
        if self.page.count() >= PAGE_BLOCKS || self.page.bytes() >= PAGE_BYTES {
            self.end_page()?;
        }
        Ok(())
    }

    fn end_page(&mut self) -> Result<()> {
        let page = std::mem::take(&mut self.page);
        if let Some(start) = page.first() {
            let mut bytes = page.encode();
            bloom::build(&self.page_tokens, self.false_positive_chance, &mut bytes);
            self.page_tokens.clear();
            self.summary.push(start, self.output.borrow_mut().frame(&bytes, self.codec, &[])?);
        }
        Ok(())
    }

    /// Writes all that is left, and the footer.
    pub fn seal(&mut self) -> Result<Descriptor> {
        if !self.block.is_empty() {
            self.end_block()?;
        }
        self.end_page()?;
        let (output, mut summary) = (self.output.borrow_mut(), Vec::new());
        varint::put_bytes(&mut summary, &self.dictionary);
        summary.extend(self.summary.encode());
        let summary = output.frame(&summary, self.codec, &[])?;
        output.buffer.extend(Footer::new(summary, self.descriptor.salt).encode());
        Ok(Descriptor { bytes: output.end(), ..self.descriptor.clone() })
    }
}

impl Output {
    /// Starts a segment of an index here. Its places hardly compress.
    pub fn nested(&mut self) -> SsTableWriter<&mut Self> {
        SsTableWriter::new(self, Codec::None, 0.01)
    }

    pub fn plain_frame(&mut self, plain: &[u8]) -> Result<Extent> {
        let extent = self.frame(plain, Codec::None, &[]);
        self.buffer.shrink_to(2 * WRITE_BYTES);
        extent
    }

    fn end(&self) -> u64 {
        self.written + self.buffer.len() as u64
    }

    fn frame(&mut self, plain: &[u8], codec: Codec, dictionary: &[u8]) -> Result<Extent> {
        let start = self.buffer.len();
        let offset = self.written + start as u64;
        self.packer.pack(plain, codec, dictionary, offset, &mut self.buffer).at(&self.path)?;
        let extent = Extent { offset, length: (self.buffer.len() - start) as u32 };
        if self.buffer.len() >= WRITE_BYTES {
            let before = self.written;
            self.write(self.buffer.len() / WRITE_BYTES * WRITE_BYTES)?;
            if before / SYNC_BYTES != self.written / SYNC_BYTES {
                self.file.sync().at(&self.path)?;
            }
        }
        Ok(extent)
    }

    fn write(&mut self, bytes: usize) -> Result<()> {
        self.file.write_at(&self.buffer[..bytes], self.written).at(&self.path)?;
        self.written += bytes as u64;
        self.buffer.drain(..bytes);
        Ok(())
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        if !self.finished {
            self.files.remove(&self.path);
        }
    }
}
