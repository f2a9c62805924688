//! One run of a partition, open to change.

use std::cmp::Ordering;

use model::entry::Entry;
use model::row::{self, Row};
use model::varint;

use crate::run::first_position;

#[derive(Clone, Default)]
pub struct Leaf {
    run: Vec<u8>,
    /// Where the last entry starts, so that an append needs no search.
    last: usize,
}

impl Leaf {
    pub fn new(run: Vec<u8>) -> Self {
        Self { last: last_entry(&run), run }
    }

    /// Replaces the contents, keeping the buffer.
    #[inline]
    pub fn load(&mut self, run: &[u8]) {
        self.run.clear();
        self.run.extend_from_slice(run);
        self.last = last_entry(run);
    }

    #[inline]
    pub fn run(&self) -> &[u8] {
        &self.run
    }

    /// The memory that it takes, headers included.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.run.capacity() + 64
    }

    pub fn has_one_entry(&self) -> bool {
        self.last == 0
    }

    #[inline]
    pub fn ends_before(&self, position: &[u8]) -> bool {
        self.run.is_empty() || first_position(&self.run[self.last..]) < position
    }

    /// Adds a row that lies after all entries.
    #[inline]
    pub fn append(&mut self, entry: Entry) {
        self.last = self.run.len();
        entry.put(&mut self.run);
    }

    /// Adds a row, merged with any that has its position.
    pub fn put_row(&mut self, new: Entry, scratch: &mut Vec<u8>) {
        if self.ends_before(new.position) {
            return self.append(new);
        }
        scratch.clear();
        let mut rest = &self.run[..];
        let replaced = loop {
            let start = self.run.len() - rest.len();
            let old = Entry::take(&mut rest).expect("the last entry is not before the new one");
            match old.position.cmp(new.position) {
                Ordering::Less => {}
                Ordering::Equal => {
                    let decode = |body| Row::decode(body).expect("memtables hold rows");
                    varint::put_bytes(scratch, new.position);
                    let body = varint::open(scratch);
                    row::merge(&decode(old.body), &decode(new.body), scratch);
                    varint::close(scratch, body);
                    break start..self.run.len() - rest.len();
                }
                Ordering::Greater => {
                    new.put(scratch);
                    break start..start;
                }
            }
        };
        if self.last >= replaced.end {
            self.last = self.last + scratch.len() - replaced.len();
        }
        let (old_length, end) = (self.run.len(), replaced.start + scratch.len());
        let new_length = old_length + end - replaced.end;
        self.run.resize(old_length.max(new_length), 0);
        self.run.copy_within(replaced.end..old_length, end);
        self.run[replaced.start..end].copy_from_slice(scratch);
        self.run.truncate(new_length);
    }
}

#[inline]
fn last_entry(run: &[u8]) -> usize {
    let (mut rest, mut last) = (run, 0);
    while Entry::take(&mut rest).is_some() && !rest.is_empty() {
        last = run.len() - rest.len();
    }
    last
}
