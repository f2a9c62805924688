//! One run of a partition, open to change.
//!
//! A change is merged into its row at once, unless the row is large and the change small, as when a collection grows
//! by an element. Such changes wait until they amount to a share of the row, or until it is read.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::OnceLock;

use model::entry::{Entry, entries};
use model::key::compare;
use model::row::{self, Deletion, Row};
use model::varint;

use crate::prefetch::prefetch;
use crate::run::{first_position, open_at_start};

/// Changes to a row larger than this may wait.
const LARGE_ROW_BYTES: usize = 2048;

#[derive(Clone, Default)]
pub struct Leaf {
    run: Vec<u8>,
    /// Where the last entry starts, so that an append needs no search.
    last: usize,
    waiting: Option<Box<Waiting>>,
}

#[derive(Clone, Default)]
struct Waiting {
    /// Entries in the order in which they came, each for a row of the run.
    changes: Vec<u8>,
    /// The run with those merged in, once someone has read it.
    merged: OnceLock<Vec<u8>>,
}

impl Leaf {
    pub fn new(run: Vec<u8>) -> Self {
        Self { last: last_entry(&run), run, waiting: None }
    }

    /// Replaces the contents, keeping the buffer.
    #[inline]
    pub fn load(&mut self, run: &[u8]) {
        self.run.clear();
        self.run.extend_from_slice(run);
        (self.last, self.waiting) = (last_entry(run), None);
    }

    #[inline]
    pub fn run(&self) -> &[u8] {
        match &self.waiting {
            None => &self.run,
            Some(waiting) => waiting.merged.get_or_init(|| merge_changes(&self.run, &waiting.changes)),
        }
    }

    #[inline]
    pub fn first_position(&self) -> &[u8] {
        first_position(&self.run)
    }

    pub fn open_at_start(&self) -> Deletion {
        open_at_start(&self.run)
    }

    /// The length of the run, without the changes that wait.
    #[inline]
    pub fn len(&self) -> usize {
        self.run.len()
    }

    /// The memory that it takes, headers included, or will take once it is read.
    #[inline]
    pub fn bytes(&self) -> usize {
        let waiting = self.waiting.as_ref().map_or(0, |waiting| self.run.len() + 2 * waiting.changes.capacity());
        self.run.capacity() + 88 + waiting
    }

    #[inline]
    pub fn prefetch_end(&self) {
        prefetch(&self.run[self.last..self.run.len().min(self.last + 128)]);
    }

    pub fn may_split(&self) -> bool {
        self.last > 0 && self.waiting.is_none()
    }

    /// Merges in the changes that wait.
    #[cold]
    fn settle(&mut self) {
        if let Some(Waiting { changes, merged }) = self.waiting.take().map(|waiting| *waiting) {
            *self = Self::new(merged.into_inner().unwrap_or_else(|| merge_changes(&self.run, &changes)));
        }
    }

    /// Lets a change wait if that pays, and says whether it did.
    fn defer(&mut self, new: Entry) -> bool {
        if self.waiting.as_ref().is_some_and(|waiting| waiting.merged.get().is_some()) {
            self.settle();
        }
        let waiting = self.waiting.as_ref().map_or(0, |waiting| waiting.changes.len()) + new.body.len();
        let is_large = |old: Entry| old.body.len() > LARGE_ROW_BYTES.max(4 * waiting) && old.position == new.position;
        let pays = entries(&self.run).any(is_large);
        if pays {
            new.put(&mut self.waiting.get_or_insert_default().changes);
        }
        pays
    }

    #[inline]
    pub fn ends_before(&self, position: &[u8]) -> bool {
        self.run.is_empty() || compare(first_position(&self.run[self.last..]), position).is_lt()
    }

    /// Adds a row that lies after all entries. No change is waiting.
    #[inline]
    fn append(&mut self, entry: Entry) {
        self.last = self.run.len();
        entry.put(&mut self.run);
    }

    /// Adds a row, merged with any that has its position.
    pub fn put_row(&mut self, new: Entry, scratch: &mut Vec<u8>) {
        if self.run.len() > LARGE_ROW_BYTES && !self.ends_before(new.position) && self.defer(new) {
            return;
        }
        if self.waiting.is_some() {
            self.settle();
        }
        if self.ends_before(new.position) {
            return self.append(new);
        }
        scratch.clear();
        let mut rest = &self.run[..];
        let replaced = loop {
            let start = self.run.len() - rest.len();
            let old = Entry::take(&mut rest).expect("the last entry is not before the new one");
            match compare(old.position, new.position) {
                Ordering::Less => {}
                Ordering::Equal => {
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

#[inline]
fn decode(body: &[u8]) -> Row<'_> {
    Row::decode(body).expect("memtables hold rows")
}

#[cold]
fn merge_changes(run: &[u8], changes: &[u8]) -> Vec<u8> {
    let mut merged = Vec::with_capacity(run.len() + changes.len());
    for old in entries(run) {
        let bodies = Vec::from_iter(entries(changes).filter(|new| new.position == old.position).map(|new| new.body));
        match bodies.is_empty() {
            true => old.put(&mut merged),
            false => Entry { body: &merge_all(&[old.body, &merge_all(&bodies)]), ..old }.put(&mut merged),
        }
    }
    merged
}

/// Merges versions of a row by halves, so that each cell is copied only logarithmically often.
fn merge_all<'a>(bodies: &[&'a [u8]]) -> Cow<'a, [u8]> {
    if let [only] = bodies {
        return Cow::Borrowed(only);
    }
    let (first, second) = bodies.split_at(bodies.len() / 2);
    let (first, second) = (merge_all(first), merge_all(second));
    let mut merged = Vec::with_capacity(first.len() + second.len());
    row::merge(&decode(&first), &decode(&second), &mut merged);
    Cow::Owned(merged)
}
