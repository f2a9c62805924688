//! What a read wants of each partition.

use model::key::compare;
use model::read::{Resume, Slices};

use crate::sstable::SsTable;

/// Which rows of each partition are wanted, and in what order.
pub struct Selection<'a> {
    pub slices: &'a Slices,
    pub reversed: bool,
    pub resume: Option<Resume<'a>>,
}

impl<'a> Selection<'a> {
    pub fn of(slices: &'a Slices) -> Self {
        Self { slices, reversed: false, resume: None }
    }

    #[inline]
    pub(super) fn resume_in(&self, key: &[u8]) -> Option<&'a [u8]> {
        self.resume.filter(|resume| resume.key == key).map(|resume| resume.position)
    }

    /// Roughly where reading a partition will start.
    #[inline]
    pub fn first_position(&self, key: &[u8]) -> Option<&'a [u8]> {
        let mut slices = self.slices.iter();
        self.resume_in(key).or_else(|| Some(if self.reversed { slices.next_back()?.1 } else { slices.next()?.0 }))
    }

    /// False only if the file certainly has nothing that is wanted.
    #[inline]
    pub fn may_need(&self, sstable: &SsTable) -> bool {
        let Some(span) = &sstable.descriptor.span else { return true };
        let Some(((start, _), (_, end))) = self.slices.iter().next().zip(self.slices.iter().next_back()) else {
            return false;
        };
        compare(start, span.end()).is_lt() && compare(span.start(), end).is_lt()
    }
}
