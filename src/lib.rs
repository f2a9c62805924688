//! Helenus inside your own process: a Cassandra-compatible node or a small cluster, for tests.
//!
//! ```no_run
//! let node = helenus::Builder::new().init_file("schema.cql").start()?;
//! let contact_point = node.address(); // for any driver
//! # anyhow::Ok(())
//! ```
//!
//! Each node runs on threads of its own, so the caller needs no async runtime, and may be in any. Dropping a [`Node`]
//! stops it and removes its data.

mod embedded;
#[doc(hidden)]
pub mod serve;

pub use embedded::{Builder, Node};
