//! The storage engine: a log-structured merge tree per table, over one commit log.
//!
//! A mutation's bytes join the next record of the commit `log`. Once that is synced they are merged into the
//! table's `memtable`, and only then is the writer told: what a reader can see is durable. When memtables or the
//! log grow too large, `maintain` flushes a memtable to an `sstable`, and later merges SSTables of like size. The
//! `manifest` records which files count. A `read` merges cursors over all of a table's memtables and SSTables,
//! each of which carries its part of every `index`.
//!
//! Storage knows tables and columns only by id, and compares keys only as bytes. An index comes with a way to find terms.

mod error;
mod index;
mod layout;
mod log;
mod maintain;
mod manifest;
mod memtable;
mod options;
mod prefetch;
mod read;
mod recover;
mod run;
mod shared;
mod snapshot;
mod sstable;
mod stats;
mod store;
mod table;
mod transfer;

pub use error::{Cause, ReadError, StorageError};
pub use log::{Commit, Journal};
pub use options::Options;
pub use read::{Cut, Excerpt, Overlay, StaticRows};
pub use recover::DataFolder;
pub use snapshot::{Restore, Snapshot};
pub use sstable::{Damage, Descriptor};
pub use stats::{Activity, Budget, Compaction, PartitionStats, Survey, TableStats};
pub use store::Store;
pub use transfer::{Export, Import, Runs};
