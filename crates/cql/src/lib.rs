//! CQL text and a schema in, a plan or Cassandra's refusal out.

mod catalog;
pub mod function;
pub mod selector;
pub mod syntax;
pub mod term;
pub mod value;

pub use catalog::Catalog;
