//! The data model that every other crate speaks.
//!
//! A [`schema::Table`] holds partitions, found by a [`key`] that starts with its token. A partition is a
//! sorted sequence of entries: its head, its rows, and the markers where range tombstones begin and end.
//! The same bytes describe an entry in a mutation, the commit log, a memtable and an SSTable.

pub mod auth;
pub mod consistency;
pub mod counter;
pub mod entry;
pub mod error;
pub mod index;
pub mod key;
pub mod mutation;
pub mod read;
pub mod request;
pub mod row;
pub mod schema;
pub mod text;
pub mod types;
pub mod varint;

pub use consistency::Consistency;
pub use error::{CqlError, CqlResult};
pub use types::CqlType;
