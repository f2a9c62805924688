//! Reads partitions out of an SSTable.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use model::key::position;
use model::read::Pace;

use super::block::{Block, CONTINUED, CONTINUES, HAS_HEAD, Piece};
use super::files::Cached;
use super::index::{Extent, Index, Start};
use super::large::{Hold, LARGE_BYTES};
use super::{Page, SsTable, frame};
use crate::error::ReadError;

type Result<T> = std::result::Result<T, ReadError>;

/// A scan reads ahead by an amount that doubles up to this.
const MAX_READ_AHEAD: usize = 128 << 10;

pub struct FileSource {
    /// It goes before the room that `blocks` holds for it.
    block: Arc<Block>,
    blocks: Blocks,
    piece: Piece,
}

/// A place in the file's list of blocks.
struct Blocks {
    sstable: Arc<SsTable>,
    pace: Pace,
    page: Page,
    block_number: usize,
    /// Set for a scan, which reads past the cache so that it does not push out what point reads need.
    ahead: Option<Box<ReadAhead>>,
    /// The room for the last block read, if that is large.
    large: Option<Box<Hold>>,
}

#[derive(Default)]
struct ReadAhead {
    offset: u64,
    bytes: Vec<u8>,
}

impl FileSource {
    /// One partition, at the run in which `position` belongs, if `sstable` has it.
    #[inline]
    pub fn one(sstable: &Arc<SsTable>, key: &[u8], position: &[u8], pace: Pace) -> Result<Option<Self>> {
        let Some(page) = sstable.find_partition((key, position), pace)? else { return Ok(None) };
        let block_number = sstable.index(&page).find((key, position));
        let mut blocks = Blocks { sstable: sstable.clone(), pace, page, block_number, ahead: None, large: None };
        let block = blocks.load()?;
        Ok(block.seek(key).filter(|piece| block.key(piece) == key).map(|piece| Self { blocks, block, piece }))
    }

    /// The partitions from `start` on, if there are any.
    pub fn scan(sstable: Arc<SsTable>, start: &[u8], pace: Pace) -> Result<Option<Self>> {
        let page = sstable.find_page((start, position::HEAD), pace)?;
        let block_number = sstable.index(&page).find((start, position::HEAD));
        let mut blocks = Blocks { sstable, pace, page, block_number, ahead: Some(Box::default()), large: None };
        loop {
            let block = blocks.load()?;
            if let Some(piece) = block.seek(start) {
                return Ok(Some(Self { blocks, block, piece }));
            }
            if !blocks.step(false)? {
                return Ok(None);
            }
        }
    }

    #[inline]
    pub fn key(&self) -> &[u8] {
        self.block.key(&self.piece)
    }

    #[inline]
    pub fn run(&self) -> &[u8] {
        self.block.run(&self.piece)
    }

    #[inline]
    pub fn has_head(&self) -> bool {
        self.piece.flags & HAS_HEAD != 0
    }

    #[inline]
    pub fn max_timestamp(&self) -> i64 {
        self.blocks.sstable.descriptor.census.max_timestamp
    }

    #[cold]
    pub fn damaged(&self) -> ReadError {
        self.blocks.sstable.damaged(self.blocks.extent().offset, "malformed block")
    }

    /// Moves a scan on, and says whether there was another partition.
    #[inline]
    pub fn next_partition(&mut self) -> Result<bool> {
        if self.piece.flags & CONTINUES != 0 {
            self.seek_run(position::LAST)?;
        }
        if let Some(piece) = self.block.piece(self.piece.end()) {
            self.piece = piece;
            return Ok(true);
        }
        if !self.blocks.step(false)? {
            return Ok(false);
        }
        let block = self.blocks.load()?;
        self.piece = block.piece(0).filter(|piece| block.key(piece) > self.key()).ok_or_else(|| self.damaged())?;
        self.block = block;
        Ok(true)
    }

    /// Moves to the run in which `position` belongs, and says whether that is another.
    #[inline]
    pub fn seek_run(&mut self, position: &[u8]) -> Result<bool> {
        let moves = self.piece.flags & (CONTINUED | CONTINUES) != 0
            && self.blocks.seek((self.block.key(&self.piece), position))?;
        self.follow(moves)
    }

    /// Moves to the partition's next or previous run, and says whether there was one.
    #[inline]
    pub fn step_run(&mut self, reversed: bool) -> Result<bool> {
        let moves = self.piece.flags & if reversed { CONTINUED } else { CONTINUES } != 0;
        if moves && !self.blocks.step(reversed)? {
            return Err(self.damaged());
        }
        self.follow(moves)
    }

    /// If `blocks` has `moved`, takes the current partition's piece in the block where it now stands.
    #[inline]
    fn follow(&mut self, moved: bool) -> Result<bool> {
        if moved {
            let (block, key) = (self.blocks.load()?, self.key());
            self.piece = block.seek(key).filter(|piece| block.key(piece) == key).ok_or_else(|| self.damaged())?;
            self.block = block;
        }
        Ok(moved)
    }
}

impl Blocks {
    #[inline]
    fn index(&self) -> &Index {
        self.sstable.index(&self.page)
    }

    #[inline]
    fn extent(&self) -> Extent {
        self.index().extent(self.block_number)
    }

    fn turn_to(&mut self, page_number: usize) -> Result<()> {
        if page_number != self.page.number {
            self.page = self.sstable.page(page_number, self.pace)?;
        }
        Ok(())
    }

    /// Moves to the block in which `place` belongs, and says whether that is another.
    fn seek(&mut self, place: Start) -> Result<bool> {
        if self.index().holds(self.block_number, place) {
            return Ok(false);
        }
        let before = self.extent();
        self.turn_to(self.sstable.summary(self.pace)?.index.find(place))?;
        self.block_number = self.index().find(place);
        Ok(self.extent() != before)
    }

    /// Moves to the next or previous block, and says whether there was one.
    fn step(&mut self, reversed: bool) -> Result<bool> {
        let beside = |number: usize| if reversed { number.wrapping_sub(1) } else { number + 1 };
        if beside(self.block_number) < self.index().len() {
            self.block_number = beside(self.block_number);
        } else if beside(self.page.number) < self.sstable.summary(self.pace)?.index.len() {
            self.turn_to(beside(self.page.number))?;
            self.block_number = if reversed { self.index().len() - 1 } else { 0 };
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    #[inline]
    fn load(&mut self) -> Result<Arc<Block>> {
        let may_be_cached = self.index().may_be_cached(self.block_number);
        if may_be_cached.load(Relaxed) {
            match self.sstable.files.cached(&self.sstable, self.extent().offset) {
                Some(Cached::Block(block)) => return Ok(block),
                _ => may_be_cached.store(false, Relaxed),
            }
        }
        self.read()
    }

    fn read(&mut self) -> Result<Arc<Block>> {
        let (sstable, extent, pace) = (&*self.sstable, self.extent(), self.pace);
        let room = |bytes: usize| match pace {
            _ if bytes <= LARGE_BYTES => Ok(None),
            Pace::Blocking => Ok(Some(sstable.files.large.hold(bytes))),
            _ => Err(ReadError::WOULD_BLOCK),
        };
        let (for_frame, alone) = (room(extent.length as usize)?, extent.length as usize > MAX_READ_AHEAD);
        let frame = match &mut self.ahead {
            Some(ahead) if !alone => Cow::Borrowed(ahead.frame(sstable, extent, pace)?),
            _ => Cow::Owned(sstable.read_frame(extent, pace)?),
        };
        let for_block = room(frame::plain_length(&frame))?;
        let block = Arc::new(sstable.decode_block(sstable.summary(pace)?, extent, &frame)?);
        drop((frame, for_frame));
        self.large = for_block.map(Box::new);
        if self.ahead.is_none() && self.large.is_none() && sstable.files.admits(&block) {
            sstable.files.cache(sstable, extent.offset, Cached::Block(block.clone()));
            self.index().may_be_cached(self.block_number).store(true, Relaxed);
        }
        Ok(block)
    }
}

impl ReadAhead {
    fn frame(&mut self, sstable: &SsTable, extent: Extent, pace: Pace) -> Result<&[u8]> {
        let (length, end) = (extent.length as usize, self.offset + self.bytes.len() as u64);
        if extent.offset < self.offset || extent.offset + u64::from(extent.length) > end {
            let in_sequence = (self.offset..=end + MAX_READ_AHEAD as u64 / 8).contains(&extent.offset);
            let wanted = if in_sequence { (self.bytes.len() * 2).min(MAX_READ_AHEAD) } else { 0 };
            let left = sstable.descriptor.bytes.saturating_sub(extent.offset);
            self.bytes.resize((wanted as u64).min(left).max(length as u64) as usize, 0);
            self.offset = extent.offset;
            sstable.files.read(sstable, &mut self.bytes, extent.offset, pace)?;
        }
        Ok(&self.bytes[(extent.offset - self.offset) as usize..][..length])
    }
}
