//! What a read asks for, and where its rows go.

use std::ops::Bound;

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
    /// Where an earlier page stopped: of that partition, only rows past that position are read.
    pub resume: Option<Resume<'a>>,
    /// The second at which expiry is judged.
    pub now: u32,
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
#[derive(Clone, Debug, Default)]
pub struct Slices {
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
        self.starts.iter().map(|&start| {
            let input = &mut &self.bounds[start..];
            let mut bound = || varint::take_bytes(input).unwrap_or_default();
            (bound(), bound())
        })
    }
}

/// Where the work runs, and so whether it may wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// On a connection's task, where waiting would hold up other requests.
    Inline,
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
}
