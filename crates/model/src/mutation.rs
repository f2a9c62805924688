//! Writes, encoded once. The commit log and the memtables take these same bytes.
//!
//! A mutation is a table id, a partition key and a list of changes in no particular order. A change is a
//! row entry, or the two marker entries that enclose a deleted range.

use crate::entry::{Entry, Marker};
use crate::row::{Deletion, RowHeader, RowWriter, Stamp};
use crate::schema::TableId;
use crate::varint;

/// A reusable buffer of mutations that are to succeed or fail together.
#[derive(Clone, Debug, Default)]
pub struct Mutations {
    bytes: Vec<u8>,
    /// Where the last mutation and its changes start.
    last: Option<(usize, usize)>,
    count: usize,
}

/// Set as the length of a mutation's changes until the next mutation starts.
const TO_THE_END: u32 = u32::MAX;
/// Room for a small row, so that a new buffer need not grow by steps.
const USUAL_BYTES: usize = 128;

impl Mutations {
    #[inline]
    pub fn clear(&mut self) {
        self.bytes.clear();
        (self.last, self.count) = (None, 0);
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The size in bytes.
    #[inline]
    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// The bytes held, used or not.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.bytes.capacity()
    }

    /// Directs the changes that follow to a partition. Naming the current one again costs nothing.
    #[inline]
    pub fn partition(&mut self, table: TableId, key: &[u8]) {
        if let Some((start, changes)) = self.last {
            if Mutation::take(&mut &self.bytes[start..]).is_some_and(|last| last.table == table && last.key == key) {
                return;
            }
            seal(&mut self.bytes, changes);
        }
        let start = self.bytes.len();
        self.bytes.reserve(key.len() + USUAL_BYTES);
        varint::put(&mut self.bytes, u64::from(table.0));
        varint::put_bytes(&mut self.bytes, key);
        self.bytes.extend_from_slice(&TO_THE_END.to_le_bytes());
        self.last = Some((start, self.bytes.len()));
        self.count += 1;
    }

    /// Writes the row at `position`. At [`HEAD`](crate::key::position::HEAD) its cells are static and its
    /// deletion is the partition's. `usual` is the stamp that most of its cells will have.
    #[inline]
    pub fn row(&mut self, position: &[u8], header: RowHeader, usual: Option<Stamp>) -> RowWriter<'_> {
        debug_assert!(self.last.is_some() && !crate::key::position::is_bound(position));
        varint::put_bytes(&mut self.bytes, position);
        RowWriter::framed(&mut self.bytes, header, usual)
    }

    /// Deletes the rows between two bounds, if there is room for any.
    pub fn delete_range(&mut self, start: &[u8], end: &[u8], deletion: Deletion) {
        debug_assert!(self.last.is_some() && [start, end].into_iter().all(crate::key::position::is_bound));
        if start < end {
            Marker { before: Deletion::NONE, after: deletion }.put(start, &mut self.bytes);
            Marker { before: deletion, after: Deletion::NONE }.put(end, &mut self.bytes);
        }
    }

    /// Adds the changes of `mutation` as they are.
    pub fn push(&mut self, mutation: Mutation) {
        self.partition(mutation.table, mutation.key);
        self.bytes.extend_from_slice(mutation.changes);
    }

    /// The mutation, if all changes are to one partition.
    #[inline]
    pub fn only(&self) -> Option<Mutation<'_>> {
        self.iter().next().filter(|_| self.count == 1)
    }

    /// Adds one change of another mutation to the current partition.
    pub fn change(&mut self, change: Change) {
        match change {
            Change::Row(entry) => entry.put(&mut self.bytes),
            Change::DeleteRange { start, end, deletion } => self.delete_range(start, end, deletion),
        }
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Mutation<'_>> {
        mutations(&self.bytes)
    }

    /// Appends the encoding, which [`mutations`] reads. It has one mutation for each partition, so that its changes
    /// become visible together. Encodings laid end to end are an encoding.
    #[inline]
    pub fn put(&self, out: &mut Vec<u8>) {
        if self.may_come_back() { self.by_partition().put_as_is(out) } else { self.put_as_is(out) }
    }

    /// The encoding, if no partition has been come back to.
    pub fn into_bytes(mut self) -> Vec<u8> {
        if let Some((_, changes)) = self.last {
            seal(&mut self.bytes, changes);
        }
        self.bytes
    }

    /// The encoding that [`put`](Self::put) gives.
    pub fn into_joined_bytes(self) -> Vec<u8> {
        if self.may_come_back() { self.by_partition() } else { self }.into_bytes()
    }

    /// Neighbours are of different partitions, so it takes three to come back to one.
    #[inline]
    fn may_come_back(&self) -> bool {
        self.count >= 3
    }

    fn by_partition(&self) -> Self {
        let mut all: Vec<_> = self.iter().collect();
        all.sort_by_key(|mutation| (mutation.table, mutation.key));
        all.into_iter().collect()
    }

    #[inline]
    fn put_as_is(&self, out: &mut Vec<u8>) {
        if let Some((_, changes)) = self.last {
            let start = out.len();
            out.extend_from_slice(&self.bytes);
            seal(out, start + changes);
        }
    }
}

impl<'a> FromIterator<Mutation<'a>> for Mutations {
    fn from_iter<I: IntoIterator<Item = Mutation<'a>>>(all: I) -> Self {
        let mut joined = Self::default();
        all.into_iter().for_each(|mutation| joined.push(mutation));
        joined
    }
}

/// Records that the changes which start at `changes` end where `bytes` does.
#[inline]
fn seal(bytes: &mut [u8], changes: usize) {
    let length = u32::try_from(bytes.len() - changes).expect("requests are limited far below 4 GiB");
    bytes[changes - 4..changes].copy_from_slice(&length.to_le_bytes());
}

/// The mutations in an encoding.
#[inline]
pub fn mutations(mut bytes: &[u8]) -> impl Iterator<Item = Mutation<'_>> + Clone {
    std::iter::from_fn(move || Mutation::take(&mut bytes))
}

/// Changes to one partition. They become visible together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mutation<'a> {
    pub table: TableId,
    pub key: &'a [u8],
    changes: &'a [u8],
}

#[derive(Clone, Copy, Debug)]
pub enum Change<'a> {
    Row(Entry<'a>),
    DeleteRange { start: &'a [u8], end: &'a [u8], deletion: Deletion },
}

impl<'a> Mutation<'a> {
    #[inline]
    fn take(input: &mut &'a [u8]) -> Option<Self> {
        let table = TableId(u32::try_from(varint::take(input)?).ok()?);
        let key = varint::take_bytes(input)?;
        let changes = match u32::from_le_bytes(varint::take_array(input)?) {
            TO_THE_END => std::mem::take(input),
            length => input.split_off(..length as usize)?,
        };
        Some(Self { table, key, changes })
    }

    /// The size of its key and changes in bytes.
    #[inline]
    pub fn size(&self) -> usize {
        self.key.len() + self.changes.len()
    }

    #[inline]
    pub fn changes(&self) -> impl Iterator<Item = Change<'a>> + use<'a> {
        let mut rest = self.changes;
        std::iter::from_fn(move || {
            let entry = Entry::take(&mut rest)?;
            let Some(marker) = entry.marker() else { return Some(Change::Row(entry)) };
            let end = Entry::take(&mut rest)?.position;
            Some(Change::DeleteRange { start: entry.position, end, deletion: marker.after })
        })
    }

    /// If the changes are one row, its entry, which is a run as it stands.
    #[inline]
    pub fn as_single_row(&self) -> Option<&'a [u8]> {
        let mut rest = self.changes;
        Entry::take(&mut rest)?;
        rest.is_empty().then_some(self.changes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::key::position;

    #[test]
    fn a_partitions_scattered_changes_are_encoded_as_one_mutation() {
        let (mut batch, mut encoded) = (Mutations::default(), Vec::new());
        for (table, key) in [(1, b"a"), (1, b"b"), (2, b"a"), (1, b"a")] {
            batch.partition(TableId(table), key);
            batch.row(position::HEAD, RowHeader::default(), None);
        }
        batch.put(&mut encoded);
        let found = mutations(&encoded).map(|it| (it.table.0, it.key, it.changes().count()));
        assert_eq!(Vec::from_iter(found), [(1, &b"a"[..], 2), (1, b"b", 1), (2, b"a", 1)]);
    }
}
