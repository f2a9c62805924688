//! Calls between nodes.
//!
//! A node has one `link` to each other, which carries all its calls and their replies, in any order. What gathers while
//! the socket is busy leaves in one write. The other end is served by `inbound`. A `round` is the calls of one request.

mod ask;
mod excerpts;
mod handshake;
mod inbound;
mod link;
mod message;
mod outbox;
mod round;
mod wire;

pub use ask::{Ask, Keys, reaches};
pub use excerpts::Excerpts;
pub use handshake::{Hello, ask_once, dial};
pub use inbound::accept;
pub use link::Link;
pub use message::{Call, Failure, Outcome, Reply, from_json, json};
pub use round::Round;
