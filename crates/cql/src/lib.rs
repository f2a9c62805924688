//! CQL text and a schema in, a plan or Cassandra's refusal out.
//!
//! [`syntax`] parses a statement, and a [`Catalog`] resolves its names. One that reads or writes rows then becomes a
//! [`plan`], by way of [`select`] or [`write`](mod@write). Both leave the WHERE clause to [`restriction`], which
//! holds the key rules, and values to [`term`] and [`selector`], which check types and choose each [`function`].
//! [`explain`] says what a plan would do, or why there is none and what would help.
//!
//! One that changes the schema becomes a command through [`ddl`], and [`describe`] prints the schema back as CQL.
//! [`auth`] says whether a role may run a statement, and does for roles what `ddl` does for the schema.
//!
//! Nothing here does I/O or keeps state, and what comes out is plain data.

pub mod auth;
mod catalog;
pub mod ddl;
pub mod describe;
pub mod explain;
pub mod function;
pub mod import;
pub mod masking;
pub mod plan;
pub mod restriction;
pub mod select;
pub mod selector;
pub mod syntax;
pub mod term;
pub mod value;
pub mod write;

pub use catalog::Catalog;
