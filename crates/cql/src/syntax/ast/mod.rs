//! The syntax tree. It borrows from the statement's text wherever no unescaping or case folding was needed.
//!
//! `Display` prints a node as Cassandra's error messages do.

mod auth;
mod ddl;
mod display;
mod dml;
mod term;

use std::borrow::Cow;

pub use auth::*;
pub use ddl::*;
pub use display::{Joined, Quoted};
pub(crate) use display::{in_hash_order, options_in_hash_order};
pub use dml::*;
pub use term::*;

/// An identifier as the schema spells it: lower-cased if it was bare, unescaped if it was quoted.
pub type Name<'a> = Cow<'a, str>;

/// The name of a table, type or function.
#[derive(Clone, Debug, PartialEq)]
pub struct QualifiedName<'a> {
    pub keyspace: Option<Name<'a>>,
    pub name: Name<'a>,
}

/// A whole request.
#[derive(Clone, Debug, PartialEq)]
pub struct Parsed<'a> {
    pub statement: Statement<'a>,
    /// How many bind markers it has. Their indexes count from zero in the order of the text.
    pub marker_count: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Statement<'a> {
    Select(Select<'a>),
    Write(Write<'a>),
    Batch(Batch<'a>),
    Explain(Explain<'a>),
    Use(Name<'a>),
    Truncate(QualifiedName<'a>),
    Import(Import<'a>),
    Ddl(Ddl<'a>),
    Roles(RoleChange<'a>),
    List(List<'a>),
    Describe(Describe<'a>),
    Admin(Admin<'a>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Explain<'a> {
    pub analyzes: bool,
    /// The rest of the text. It starts as a SELECT, a write or a batch does, but need not parse, so its markers are not
    /// in the [count](Parsed::marker_count).
    pub statement: &'a str,
}

/// `IMPORT INTO table (columns) VALUES ?`, whose one marker takes [items](crate::import).
#[derive(Clone, Debug, PartialEq)]
pub struct Import<'a> {
    pub table: QualifiedName<'a>,
    /// Those outside the primary key that the items may have cells of.
    pub columns: Vec<Name<'a>>,
}

/// `ADMIN` and the words of a nodetool command, which `query` makes sense of.
#[derive(Clone, Debug, PartialEq)]
pub struct Admin<'a> {
    pub words: Vec<Cow<'a, str>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Describe<'a> {
    pub target: DescribeTarget<'a>,
    /// `WITH INTERNALS`: also print table ids and dropped columns.
    pub internals: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum DescribeTarget<'a> {
    Cluster,
    /// `full` includes the system keyspaces.
    Schema {
        full: bool,
    },
    Keyspaces,
    /// `only` leaves out the keyspace's contents.
    Keyspace {
        name: Option<Name<'a>>,
        only: bool,
    },
    Tables,
    Table(QualifiedName<'a>),
    Index(QualifiedName<'a>),
    View(QualifiedName<'a>),
    Types,
    Type(QualifiedName<'a>),
    Functions,
    Function(QualifiedName<'a>),
    Aggregates,
    Aggregate(QualifiedName<'a>),
    /// A bare name: a keyspace, or else a table, an index or a view.
    Any(QualifiedName<'a>),
}
