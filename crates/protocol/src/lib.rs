//! The server's side of the CQL native protocol, versions 3 to 5, as bytes. There are no sockets here.
//!
//! ```text
//! bytes → Decoder → Envelope → Request          Response → Encoder → bytes
//! ```
//!
//! Every message travels in an *envelope*: a nine-byte header with its stream id, then its body. Up to v4
//! envelopes follow each other directly, and each body may be compressed. From v5 on they are packed into
//! checksummed *segments*, which are compressed as a whole. The [`Decoder`] and the [`Encoder`] hide that
//! difference, once they are told which [`Format`] STARTUP agreed on.
//!
//! A [`Request`] borrows its strings and values from the decoder's buffer, and a [`Response`] is written
//! straight into the encoder's, so a request in the steady state allocates nothing.

mod compression;
mod data_type;
mod decoder;
mod encoder;
mod envelope;
mod error;
mod notation;
mod request;
mod response;
mod segment;
mod startup;

pub use compression::Compression;
pub use decoder::{Decoder, Rejection};
pub use encoder::Encoder;
pub use envelope::{Envelope, Header, Opcode, Version};
pub use request::{Action, Events, Request, Scratch, Statement};
pub use response::{Metadata, Response};
pub use startup::{Format, startup_options};

/// The size of the largest request, header included, before and after decompression. It is Cassandra's.
pub const MAX_REQUEST_BYTES: usize = 16 << 20;

/// The size of the largest response body that the specification allows.
pub const MAX_RESPONSE_BYTES: usize = 256 << 20;

/// What each of a connection's buffers starts with, and is trimmed back to.
const RESTING_BYTES: usize = 2 << 10;

#[cfg(test)]
mod tests;
