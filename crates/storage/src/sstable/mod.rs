//! Immutable, sorted files.
//!
//! An SSTable is a sequence of data blocks. After every so many comes an index page, which lists them and has a
//! Bloom filter of their partitions. The summary at the end lists the pages. Once read, the summary stays in
//! memory, and so do pages while there is room. Blocks and the other pages pass through the cache.

mod block;
mod bloom;
mod census;
mod files;
mod frame;
mod index;
mod large;
mod source;
mod span;
mod unrepaired;
mod walk;
mod writer;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use block::Block;
pub use census::Census;
use env::Charge;
use files::Cached;
pub use files::Files;
pub use index::Extent;
use index::{Index, Start};
use model::index::IndexId;
use model::key::position;
use model::read::Pace;
use model::varint::{take_array, take_bytes};
use serde::{Deserialize, Serialize};
pub use source::FileSource;
use span::Span;
pub use unrepaired::Unrepaired;
pub use walk::{Damage, Found};
pub use writer::{Output, SsTableWriter};

use crate::error::{ReadError, StorageError};
use crate::index::{Attached, Segment, StoredGraph};
use crate::layout::{FORMAT, check_format};
use crate::run::token;

/// What the manifest knows of an SSTable: enough to plan reads and compactions without opening it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Descriptor {
    pub number: u64,
    /// Random, and part of every checksum, so that no other file's bytes can pass for this one's.
    pub salt: u32,
    pub bytes: u64,
    pub partitions: u64,
    /// The size of its largest block, which a reader must have room for.
    pub largest_block: u32,
    /// Shared by the files that one flush or compaction wrote, whose tokens do not overlap.
    pub run: u64,
    /// The first and last token that count. A compaction that has rewritten the first of them moves the start.
    pub tokens: (u64, u64),
    /// In seconds since the Unix epoch.
    pub written_at: u32,
    pub census: Census,
    pub unrepaired: Unrepaired,
    /// If there is one, a read outside it needs nothing of the file.
    pub span: Option<Span>,
    /// In order of id.
    pub indexes: Vec<Attached>,
}

pub struct SsTable {
    pub descriptor: Descriptor,
    path: PathBuf,
    pub files: Arc<Files>,
    /// The segments of each of the descriptor's indexes.
    indexes: Box<[Segments]>,
    summary: OnceLock<Summary>,
    obsolete: AtomicBool,
    is_damaged: AtomicBool,
}

/// An index has those of one kind.
type Segments = (Vec<Arc<SsTable>>, Vec<StoredGraph>);

struct Summary {
    index: Index,
    dictionary: Box<[u8]>,
    /// The pages that stay in memory. They lie right here, because every step to one is a cache miss.
    resident: Box<[OnceLock<(Index, Charge)>]>,
    _charge: Charge,
}

/// An index page that has been read. [`SsTable::index`] gives its contents.
struct Page {
    number: usize,
    /// `None` if it is resident.
    passing: Option<Arc<Index>>,
}

impl SsTable {
    pub fn new(descriptor: Descriptor, path: PathBuf, files: Arc<Files>) -> Arc<Self> {
        let (summary, obsolete, is_damaged) = Default::default();
        let open = |index: &Attached| {
            let (mut terms, mut graphs) = (Vec::new(), Vec::new());
            for &segment in &index.segments {
                match segment {
                    Segment::Terms { end, first, last } => {
                        let nested = Descriptor {
                            bytes: end,
                            tokens: (first, last),
                            unrepaired: Unrepaired::default(),
                            span: None,
                            indexes: Vec::new(),
                            ..descriptor
                        };
                        terms.push(Self::new(nested, path.clone(), files.clone()));
                    }
                    Segment::Graph { offset, length } => graphs.push(StoredGraph::new(Extent { offset, length })),
                }
            }
            (terms, graphs)
        };
        let indexes = descriptor.indexes.iter().map(open).collect();
        Arc::new(Self { descriptor, path, files, indexes, summary, obsolete, is_damaged })
    }

    /// `None` if the file was written without that index.
    #[inline]
    pub fn segments(&self, id: IndexId) -> Option<&[Arc<Self>]> {
        self.descriptor.indexes.iter().position(|it| it.id == id).map(|at| &self.indexes[at].0[..])
    }

    pub fn graphs(&self, id: IndexId) -> Option<&[StoredGraph]> {
        self.descriptor.indexes.iter().position(|it| it.id == id).map(|at| &self.indexes[at].1[..])
    }

    /// A frame that was written without a dictionary. Blocks.
    pub fn read_plain(&self, extent: Extent) -> Result<Vec<u8>, ReadError> {
        self.unpack(extent, &self.read_frame(extent, Pace::Blocking)?, &[])
    }

    /// The file's bytes as they are, for a copy. Blocks.
    pub fn read_raw(&self, extent: Extent) -> Result<Vec<u8>, StorageError> {
        self.read_frame(extent, Pace::Blocking).map_err(ReadError::into_storage)
    }

    /// Has the file removed once its last reader is done.
    pub fn retire(&self) {
        self.obsolete.store(true, Relaxed);
    }

    /// Whether a read has found damage.
    pub fn is_damaged(&self) -> bool {
        self.is_damaged.load(Relaxed)
    }

    #[cold]
    pub fn damaged(&self, offset: u64, what: &str) -> ReadError {
        self.is_damaged.store(true, Relaxed);
        StorageError::damaged(&self.path, offset, what).into()
    }

    #[inline]
    fn summary(&self, pace: Pace) -> Result<&Summary, ReadError> {
        self.summary.get().map_or_else(|| self.load_summary(pace), Ok)
    }

    #[cold]
    fn load_summary(&self, pace: Pace) -> Result<&Summary, ReadError> {
        let summary = self.read_summary(pace)?;
        Ok(self.summary.get_or_init(|| summary))
    }

    fn read_summary(&self, pace: Pace) -> Result<Summary, ReadError> {
        let offset = self.descriptor.bytes.saturating_sub(Footer::BYTES as u64);
        let mut bytes = [0; Footer::BYTES];
        self.files.read(self, &mut bytes, offset, pace)?;
        let footer = Footer::decode(&bytes).ok_or_else(|| self.damaged(offset, "bad footer"))?;
        check_format(&self.path, footer.format)?;
        let bytes = self.unpack(footer.summary, &self.read_frame(footer.summary, pace)?, &[])?;
        let input = &mut &bytes[..];
        let (dictionary, index) = (take_bytes(input).zip(Index::decode(input)))
            .ok_or_else(|| self.damaged(footer.summary.offset, "malformed summary"))?;
        let resident: Box<[_]> = (0..index.len()).map(|_| OnceLock::new()).collect();
        let _charge = self.files.charge(index.bytes() + dictionary.len() + size_of_val(&*resident));
        Ok(Summary { index, dictionary: dictionary.into(), resident, _charge })
    }

    /// The index page at which `place` belongs.
    #[inline]
    fn find_page(&self, place: Start, pace: Pace) -> Result<Page, ReadError> {
        self.page(self.summary(pace)?.index.find(place), pace)
    }

    #[inline]
    fn page(&self, number: usize, pace: Pace) -> Result<Page, ReadError> {
        let passing = if self.resident(number).is_some() { None } else { self.load_page(number, pace)? };
        Ok(Page { number, passing })
    }

    #[inline]
    fn resident(&self, number: usize) -> Option<&Index> {
        self.summary.get()?.resident[number].get().map(|(index, _)| index)
    }

    /// Gives `None` if the page has become resident.
    fn load_page(&self, number: usize, pace: Pace) -> Result<Option<Arc<Index>>, ReadError> {
        let summary = self.summary(pace)?;
        let extent = summary.index.extent(number);
        if let Some(Cached::Page(index)) = self.files.cached(self, extent.offset) {
            return Ok(Some(index));
        }
        let index = self.read_index(extent, pace)?;
        if let Some(charge) = self.files.reserve(index.bytes()) {
            _ = summary.resident[number].set((index, charge));
            return Ok(None);
        }
        let index = Arc::new(index);
        self.files.cache(self, extent.offset, Cached::Page(index.clone()));
        Ok(Some(index))
    }

    #[inline]
    fn index<'a>(&'a self, page: &'a Page) -> &'a Index {
        page.passing.as_deref().or_else(|| self.resident(page.number)).expect("a resident page stays")
    }

    /// The index page at which `place` belongs, unless the file certainly has nothing of the partition.
    #[inline]
    fn find_partition(&self, place: Start, pace: Pace) -> Result<Option<Page>, ReadError> {
        let page = self.find_page(place, pace)?;
        Ok(self.index(&page).filter.may_contain(token(place.0)).then_some(page))
    }

    /// False only if the file certainly has nothing of the partition. Blocks.
    pub fn may_contain(&self, key: &[u8]) -> Result<bool, ReadError> {
        Ok(self.find_partition((key, position::HEAD), Pace::Blocking)?.is_some())
    }

    /// Prefetches what a lookup of a partition needs first. Doing so for all files lets their cache misses overlap.
    #[inline]
    pub fn prefetch(&self, place: Start) {
        if let Some(page) = self.summary.get().and_then(|it| self.resident(it.index.guess(place).saturating_sub(1))) {
            page.prefetch(token(place.0));
        }
    }

    fn read_index(&self, extent: Extent, pace: Pace) -> Result<Index, ReadError> {
        let bytes = self.unpack(extent, &self.read_frame(extent, pace)?, &[])?;
        Index::decode(&bytes).ok_or_else(|| self.damaged(extent.offset, "malformed index"))
    }

    fn decode_block(&self, summary: &Summary, extent: Extent, frame: &[u8]) -> Result<Block, ReadError> {
        Block::decode(self.unpack(extent, frame, &summary.dictionary)?)
            .ok_or_else(|| self.damaged(extent.offset, "malformed block"))
    }

    fn read_frame(&self, extent: Extent, pace: Pace) -> Result<Vec<u8>, ReadError> {
        let mut frame = vec![0; extent.length as usize];
        self.files.read(self, &mut frame, extent.offset, pace)?;
        Ok(frame)
    }

    fn unpack(&self, extent: Extent, frame: &[u8], dictionary: &[u8]) -> Result<Vec<u8>, ReadError> {
        frame::unpack(frame, dictionary, self.descriptor.salt, extent.offset)
            .map_err(|what| self.damaged(extent.offset, what))
    }
}

impl Drop for SsTable {
    fn drop(&mut self) {
        if *self.obsolete.get_mut() {
            self.files.forget(self.descriptor.number);
            self.files.remove(&self.path);
        }
    }
}

/// The last bytes of the file.
struct Footer {
    summary: Extent,
    salt: u32,
    format: u32,
}

impl Footer {
    const BYTES: usize = 32;
    const MAGIC: &[u8; 8] = b"HLNS-SST";

    fn new(summary: Extent, salt: u32) -> Self {
        Self { summary, salt, format: FORMAT }
    }

    fn encode(&self) -> Vec<u8> {
        let numbers = [self.summary.length, self.salt, self.format].map(u32::to_le_bytes);
        let mut bytes = [&self.summary.offset.to_le_bytes(), numbers.as_flattened(), Self::MAGIC].concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let input = &mut { bytes };
        let offset = u64::from_le_bytes(take_array(input)?);
        let mut number = || take_array(input).map(u32::from_le_bytes);
        let footer = Self { summary: Extent { offset, length: number()? }, salt: number()?, format: number()? };
        (footer.encode() == bytes).then_some(footer)
    }
}
