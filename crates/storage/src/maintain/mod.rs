//! Moving data down: from the commit log into memtables, from those into SSTables, and from many SSTables into few.

mod compact;
mod flush;
mod memtables;
mod output;
pub mod policy;
mod purgeable;
mod replace;
mod rewrite;
mod scrub;

pub use compact::{Backlog, Compactor, Request};
pub use flush::{Flusher, without_graphs};
pub use memtables::Memtables;
pub use output::Output;
pub use replace::replace;
pub use scrub::scrub;
