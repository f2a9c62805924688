//! The entries that a partition is made of.
//!
//! An entry is a [`position`] and a body, each preceded by its length. The position's last byte tells what
//! the body is: a [`Marker`] at a bound, otherwise a [`Row`](crate::row::Row). Entries laid end to end in
//! order of position are a *run*.

use crate::key::position;
use crate::row::Deletion;
use crate::varint;

#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub position: &'a [u8],
    pub body: &'a [u8],
}

impl<'a> Entry<'a> {
    /// Removes an entry from the front of `input`.
    #[inline(always)]
    pub fn take(input: &mut &'a [u8]) -> Option<Self> {
        Some(Self { position: varint::take_bytes(input)?, body: varint::take_bytes(input)? })
    }

    #[inline]
    pub fn put(&self, out: &mut Vec<u8>) {
        varint::put_bytes(out, self.position);
        varint::put_bytes(out, self.body);
    }

    #[inline]
    pub fn is_marker(&self) -> bool {
        position::is_bound(self.position)
    }

    /// The marker, if this is one.
    #[inline]
    pub fn marker(&self) -> Option<Marker> {
        if !self.is_marker() {
            return None;
        }
        let input = &mut { self.body };
        Some(Marker { before: Deletion::take(input)?, after: Deletion::take(input)? })
    }
}

/// The entries of a run.
#[inline]
pub fn entries(mut run: &[u8]) -> impl Iterator<Item = Entry<'_>> {
    std::iter::from_fn(move || Entry::take(&mut run))
}

/// A place where the range tombstone in force changes. It names both sides, so that a reader going in either
/// direction learns from the nearest marker alone what is deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marker {
    pub before: Deletion,
    pub after: Deletion,
}

impl Marker {
    /// Appends this marker as an entry at `bound`.
    pub fn put(&self, bound: &[u8], out: &mut Vec<u8>) {
        varint::put_bytes(out, bound);
        let body = varint::open(out);
        self.before.put(out);
        self.after.put(out);
        varint::close(out, body);
    }
}
