//! What a read asks for, and where its rows go.

use std::ops::Bound;

use serde::{Deserialize, Serialize};

use crate::index::{IndexId, Lookup};
use crate::key::position;
use crate::row::LiveRow;
use crate::schema::TableId;
use crate::{CqlError, varint};

#[derive(Clone, Copy, Debug)]
pub struct ReadCommand<'a> {
    pub table: TableId,
    pub partitions: Partitions<'a>,
    /// The rows wanted of each partition.
    pub slices: &'a Slices,
    /// Whether each partition's rows come last first.
    pub reversed: bool,
    /// Where an earlier page stopped: of that partition, which is the first, only rows past that position are read.
    pub resume: Option<Resume<'a>>,
    /// The second at which expiry is judged.
    pub now: u32,
    /// The read may leave out the rows that any of these does not ask for. The first should be the one that asks for
    /// fewest. There are none in a read that is reversed.
    pub lookups: &'a [Lookup],
}

impl<'a> ReadCommand<'a> {
    /// A read of one partition from its start.
    #[inline]
    pub fn of(table: TableId, key: &'a [u8], slices: &'a Slices, now: u32) -> Self {
        Self { table, partitions: Partitions::One(key), slices, reversed: false, resume: None, now, lookups: &[] }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Partitions<'a> {
    One(&'a [u8]),
    /// Every partition whose key lies between two byte strings, in key order.
    Range {
        start: Bound<&'a [u8]>,
        end: Bound<&'a [u8]>,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Resume<'a> {
    pub key: &'a [u8],
    pub position: &'a [u8],
}

/// Stretches of a partition, each between two [bounds](position), ascending and disjoint. A reusable buffer.
/// With none, a read gives only static cells.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Slices {
    #[serde(with = "serde_bytes")]
    bounds: Vec<u8>,
    starts: Vec<usize>,
}

impl Slices {
    /// One slice with every row.
    pub fn all() -> Self {
        let mut slices = Self::default();
        slices.push(position::FIRST, position::LAST);
        slices
    }

    #[inline]
    pub fn clear(&mut self) {
        self.bounds.clear();
        self.starts.clear();
    }

    /// Adds a slice after those present, unless it is empty.
    #[inline]
    pub fn push(&mut self, start: &[u8], end: &[u8]) {
        debug_assert!(self.iter().next_back().is_none_or(|(_, last_end)| last_end <= start || start >= end));
        if start < end {
            self.starts.push(self.bounds.len());
            varint::put_bytes(&mut self.bounds, start);
            varint::put_bytes(&mut self.bounds, end);
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    /// Each slice's start and end.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&[u8], &[u8])> + ExactSizeIterator {
        self.starts.iter().map(|&start| self.at(start))
    }

    /// Where the slice ends that a read is in once it has passed `bound`, in its direction of travel.
    pub fn end_after(&self, bound: &[u8], reversed: bool) -> Option<&[u8]> {
        if reversed {
            let before = self.starts.partition_point(|&start| self.at(start).0 < bound);
            Some(self.at(self.starts[before.checked_sub(1)?]).0)
        } else {
            let before = self.starts.partition_point(|&start| self.at(start).1 <= bound);
            Some(self.at(*self.starts.get(before)?).1)
        }
    }

    #[inline]
    fn at(&self, start: usize) -> (&[u8], &[u8]) {
        let input = &mut &self.bounds[start..];
        let mut bound = || varint::take_bytes(input).unwrap_or_default();
        (bound(), bound())
    }

    /// The slices that hold just these rows, which are in order. The head needs none.
    pub fn of_rows<'a>(rows: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let (mut slices, mut bounds) = (Self::default(), Vec::new());
        rows.into_iter().filter(|&row| row != position::HEAD).for_each(|row| slices.push_row(row, &mut bounds));
        slices
    }

    /// Adds a slice that holds just one row.
    pub fn push_row(&mut self, row: &[u8], scratch: &mut Vec<u8>) {
        scratch.clear();
        scratch.reserve(2 * row.len());
        self.bounds.reserve(2 * (row.len() + 2));
        position::beside(row, position::BEFORE, scratch);
        position::beside(row, position::AFTER, scratch);
        self.push(&scratch[..row.len()], &scratch[row.len()..]);
    }
}

/// Asks an index of vectors for the rows that are most like one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Nearest {
    pub table: TableId,
    pub index: IndexId,
    /// As the protocol has it.
    #[serde(with = "serde_bytes")]
    pub vector: Vec<u8>,
    pub count: u32,
}

/// A row that has had a vector. It may have another by now, or be gone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Neighbour {
    #[serde(with = "serde_bytes")]
    pub key: Vec<u8>,
    /// The head's, if the vector is static.
    #[serde(with = "serde_bytes")]
    pub position: Vec<u8>,
    /// That vector's [similarity](crate::schema::Similarity::score), but for some leeway.
    pub score: f32,
}

impl Neighbour {
    /// Leaves the best `count` in order, with each row once.
    pub fn keep_best(all: &mut Vec<Self>, count: usize) {
        all.sort_by(|a, b| (&a.key, &a.position).cmp(&(&b.key, &b.position)).then(b.score.total_cmp(&a.score)));
        all.dedup_by(|a, b| (&a.key, &a.position) == (&b.key, &b.position));
        all.sort_by(|a, b| b.score.total_cmp(&a.score));
        all.truncate(count);
    }
}

/// Where the work runs, and so whether it may wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// On a connection's task, where waiting would hold up other requests.
    Inline,
    /// On a task that may wait for other nodes, but not block its thread.
    Awaiting,
    /// On a worker thread.
    Blocking,
}

/// Why work ended early.
#[derive(Clone, Debug, PartialEq)]
pub enum Interrupt {
    /// Inline work met a wait. It has changed nothing; run it again at [`Pace::Blocking`].
    WouldBlock,
    /// The same for work that is long, and so must not keep all threads from that which is not.
    WouldRunLong,
    /// Inline work needs another node. Run it again at [`Pace::Awaiting`].
    WouldWait,
    Failed(CqlError),
}

impl From<CqlError> for Interrupt {
    fn from(error: CqlError) -> Self {
        Self::Failed(error)
    }
}

/// What a sink wants next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    /// The next row past this bound, which lies ahead in the direction of reading.
    SkipTo(Vec<u8>),
    NextPartition,
    Stop,
}

/// Takes the rows of a read, borrowed from wherever they lie.
pub trait RowSink {
    /// A stored partition begins. It may turn out to hold nothing that is alive.
    fn partition(&mut self, key: &[u8], statics: Option<&LiveRow>) -> Result<Flow, Interrupt>;

    fn row(&mut self, position: &[u8], row: &LiveRow) -> Result<Flow, Interrupt>;

    /// The partition is over. Not called once the sink has said [`Flow::Stop`].
    fn end_partition(&mut self) -> Result<Flow, Interrupt> {
        Ok(Flow::Next)
    }

    /// How many more rows it is likely to take, and so worth fetching from other nodes at once. A sink of a scan
    /// gives zero once it has stopped.
    fn rows_wanted(&self) -> u32 {
        1
    }

    /// Called now and then during a long read, whether or not it finds rows: the place to check a deadline.
    fn progress(&mut self) -> Result<(), Interrupt> {
        Ok(())
    }
}

/// What a read passed over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReadStats {
    pub live_rows: u64,
    /// Dead rows, range tombstone bounds and partition tombstones.
    pub tombstones: u64,
    /// How often the rows of an SSTable were opened, on the replicas whose rows were used.
    pub files: u64,
}

impl std::ops::AddAssign for ReadStats {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.live_rows += other.live_rows;
        self.tombstones += other.tombstones;
        self.files += other.files;
    }
}
