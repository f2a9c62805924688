//! CQL text and a schema in, a plan or Cassandra's refusal out.

mod catalog;
pub mod syntax;

pub use catalog::Catalog;
