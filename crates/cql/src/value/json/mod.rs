//! Values as JSON, for `SELECT JSON`, `INSERT JSON`, `to_json` and `from_json`.

mod node;
mod read;
mod write;

pub(crate) use node::Node;
pub use read::parse_row;
pub(crate) use read::read;
pub use write::{write, write_name};
