//! Secondary indexes, which are attached to each memtable and SSTable and describe only what that holds.
//!
//! A *posting* says that a row, or a whole partition, has had a term. A memtable keeps its `recent` postings in a tree. An
//! SSTable's are in *segments* inside its file, each laid out like an SSTable whose keys are terms. The `builder` makes
//! them as the file is written, so a compaction drops those that are stale, and rewriting a file builds a new index.
//! A `lookup` unites the postings of all and reads the rows that they name. Data that lacks the index is scanned instead,
//! so an index that is being built is only slower.
//!
//! An index of vectors has a `graph` for a segment, and is searched for the `nearest`.

mod builder;
mod graph;
mod lookup;
mod nearest;
mod posting;
mod postings;
mod recent;

pub use builder::Builder;
pub use graph::StoredGraph;
pub use lookup::read;
use model::index::{IndexId, Term};
pub use nearest::nearest;
pub use recent::Recent;
use serde::{Deserialize, Serialize};

/// One index of one SSTable.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attached {
    pub id: IndexId,
    pub segments: Vec<Segment>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Segment {
    /// Its footer ends at this offset. It has no term before the first or after the last.
    Terms { end: u64, first: Term, last: Term },
    /// One frame.
    Graph { offset: u64, length: u32 },
}
