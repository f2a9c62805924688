//! An SSTable whose entries all lie further on. A read that meets its limit first never opens it.

use std::sync::Arc;

use model::key::compare;
use model::read::Pace;

use super::cursor::Source;
use crate::error::ReadError;
use crate::sstable::{FileSource, SsTable};

pub struct Deferred<'a> {
    /// The bound from which the file is needed, in the direction of travel.
    pub from: &'a [u8],
    sstable: &'a Arc<SsTable>,
    key: &'a [u8],
    pace: Pace,
}

impl<'a> Deferred<'a> {
    /// `None` if a read that starts at `position` needs the file at once.
    #[inline]
    pub fn new(sstable: &'a Arc<SsTable>, key: &'a [u8], position: &[u8], reversed: bool, pace: Pace) -> Option<Self> {
        let span = sstable.descriptor.span.as_ref()?;
        let from = if reversed { span.end() } else { span.start() };
        let is_later = if reversed { compare(from, position) } else { compare(position, from) }.is_lt();
        is_later.then_some(Self { from, sstable, key, pace })
    }

    /// The partition at `position`, if the file has it.
    pub fn open(&self, position: &[u8]) -> Result<Option<Source>, ReadError> {
        Ok(FileSource::one(self.sstable, self.key, position, self.pace)?.map(Source::File))
    }
}
