//! Keys that compare with `memcmp`.
//!
//! A partition key is its token, in sortable bytes, followed by the client's raw key. A place inside a
//! partition is a [`position`].

pub mod position;
