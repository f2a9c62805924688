//! Keys that compare with `memcmp`.
//!
//! A [`partition`] key is its token, in sortable bytes, followed by the client's raw key. A place inside a
//! partition is a [`position`], made of [`clustering`] values in their [`sortable`] encoding. The same encoding
//! is the path of a set element's or map entry's cell.

pub mod clustering;
mod murmur3;
mod order;
pub mod partition;
pub mod position;
mod range;
pub mod sortable;
mod token;

pub use order::compare;
pub use partition::Partitioner;
pub use range::KeyRange;
pub use token::Token;
