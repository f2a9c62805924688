//! The blob that is bound to `IMPORT INTO table (columns) VALUES ?`: data as Cassandra stores it, with what CQL cannot
//! say of it, such as the second of an expiry or of a deletion, the order of a list's cells, and a counter's shards.
//!
//! It is a sequence of [`Item`]s in postcard's encoding. Values have the native protocol's bytes, and nothing refers to the
//! ids or encodings of our own storage. Every item merges with what is stored, so any may be sent again.

use model::row::{Deletion, Stamp};
use model::{CqlResult, invalid};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Item<'a> {
    /// Begins a partition. A key of several columns has a two-byte length, the value and a zero for each.
    Partition(#[serde(with = "serde_bytes")] &'a [u8]),
    /// The partition's tombstone, if it has one. The cells that follow are static.
    Head(Deletion),
    /// The cells that follow are this row's.
    Row {
        /// Laid out as a tuple.
        #[serde(with = "serde_bytes")]
        clustering: &'a [u8],
        liveness: Option<Stamp>,
        deletion: Deletion,
    },
    Cell(#[serde(borrow)] Cell<'a>),
    /// Deletes the rows between two bounds, which are in clustering order.
    Range {
        start: Bound<'a>,
        end: Bound<'a>,
        deletion: Deletion,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell<'a> {
    /// Its place among the columns that the statement lists.
    pub column: usize,
    /// A set's element, a map's key, the timeuuid that orders a list's element, the two-byte number of a field, or the id
    /// of a counter's shard. `None` for the whole column.
    #[serde(borrow, with = "serde_bytes")]
    pub path: Option<&'a [u8]>,
    pub stamp: Stamp,
    /// That of a shard is its clock and then its count.
    #[serde(with = "serde_bytes")]
    pub value: &'a [u8],
}

/// A place just before or just after all rows that start with some clustering values.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bound<'a> {
    /// Laid out as a tuple.
    #[serde(with = "serde_bytes")]
    pub prefix: &'a [u8],
    pub is_after: bool,
}

impl<'a> Item<'a> {
    pub fn put(&self, out: &mut Vec<u8>) {
        postcard::to_extend(self, out).expect("an item is plain data");
    }

    /// Removes an item from the front of `input`, unless that is empty.
    pub fn take(input: &mut &'a [u8]) -> CqlResult<Option<Self>> {
        if input.is_empty() {
            return Ok(None);
        }
        let (item, rest) =
            postcard::take_from_bytes(input).map_err(|error| invalid!("Malformed IMPORT data: {error}"))?;
        *input = rest;
        Ok(Some(item))
    }
}
