//! Files that are only appended to: the commit log that makes writes durable, and journals of metadata.

mod commit;
mod file;
mod journal;
mod segments;

pub use commit::Commit;
pub(crate) use commit::{Committer, Queue};
pub use journal::Journal;
pub(crate) use segments::{LogPosition, Segments, Syncs, replay, sync_through};
