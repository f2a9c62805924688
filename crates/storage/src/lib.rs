//! The commit log, memtables, SSTables and compaction.
