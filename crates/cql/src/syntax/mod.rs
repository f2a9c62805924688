//! CQL text in, a syntax tree out.
//!
//! The [`lexer`] cuts one token at a time, on demand, and the [`parser`] descends recursively over Cassandra 5.0's
//! grammar. Where that grammar is ambiguous the parser looks a few tokens ahead and never backtracks, so parsing takes
//! time linear in the text. Statements of features that Helenus lacks are refused here, by name.

pub mod ast;
pub(crate) mod keyword;
pub mod lexer;
mod parser;
mod redact;
pub mod script;
#[cfg(test)]
mod tests;

pub use parser::parse;
pub(crate) use parser::{parse_name, parse_relations};
pub use redact::redact;

/// The greatest height of a term, selector or type. Every operator of a chain counts as a level, so code that
/// walks a tree may recurse freely.
pub const MAX_DEPTH: usize = 200;
