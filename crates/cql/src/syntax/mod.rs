//! CQL text in, a syntax tree out.

pub mod ast;

/// The greatest height of a term, selector or type. Every operator of a chain counts as a level, so code that
/// walks a tree may recurse freely.
pub const MAX_DEPTH: usize = 200;
