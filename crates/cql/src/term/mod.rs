//! Terms: the values that a statement writes, compares with, or selects.
//!
//! [`prepare`] checks the syntax of a term against the type that receives it, and leaves a [`Term`] in which all
//! that can be known early is already bytes. Each request then [binds](Term::bind) it. A constant or a marker,
//! which nearly all terms are, binds without allocating.

mod assemble;
mod constant;
mod evaluate;
mod markers;
mod prepare;
#[cfg(test)]
mod tests;
mod typing;

use model::key::Partitioner;
use model::schema::{Column, Quoted, Table};
use model::types::Bound;
use model::{CqlResult, CqlType, invalid};

pub(crate) use assemble::{assemble, unknown_field};
pub use markers::Markers;
pub use prepare::prepare;
pub(crate) use typing::Checker;
pub use typing::is_assignable;

use crate::Catalog;
use crate::function::{Function, Surroundings};
use crate::selector::{Extraction, Row};
use crate::syntax::ast::TypeName;
pub use crate::value::Value;

/// What the terms of a statement can refer to.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub catalog: Catalog<'a>,
    /// The statement's table. User types come from its keyspace, and `token()` takes its partition key.
    pub table: &'a Table,
    pub partitioner: Partitioner,
}

impl Scope<'_> {
    /// The index among the table's columns of one that a statement names.
    pub fn column_index(&self, name: &str) -> CqlResult<usize> {
        let (keyspace, table) = (Quoted(&self.table.keyspace), Quoted(&self.table.name));
        let undefined = || invalid!("Undefined column name {} in table {keyspace}.{table}", Quoted(name));
        self.table.column_index(name).ok_or_else(undefined)
    }

    /// A type hint as column names and errors show it, with the keyspace of each user type.
    pub(crate) fn qualify<'t>(&self, hint: &TypeName<'t>) -> TypeName<'t> {
        hint.qualified(&self.table.keyspace)
    }
}

/// Where a term's value goes. The name is for errors, and for a marker that has none of its own.
#[derive(Clone, Copy)]
pub struct Receiver<'a> {
    pub name: &'a str,
    pub ty: &'a CqlType,
}

impl<'a> From<&'a Column> for Receiver<'a> {
    fn from(column: &'a Column) -> Self {
        Self { name: &column.name, ty: &column.ty }
    }
}

/// What one request supplies to its terms.
#[derive(Clone, Copy)]
pub struct Bindings<'a> {
    /// One for each marker.
    pub values: &'a [Bound<'a>],
    pub surroundings: &'a dyn Surroundings,
}

/// An expression whose types are checked.
#[derive(Clone, Debug)]
pub struct Term(pub(crate) Node);

#[derive(Clone, Debug)]
pub(crate) enum Node {
    Constant(Option<Vec<u8>>),
    Marker {
        index: usize,
        ty: CqlType,
    },
    /// A collection, tuple, user type or vector with a part that is not constant. A map's keys and values alternate.
    Composite {
        ty: CqlType,
        parts: Vec<Term>,
    },
    /// A marker in a selection, where unset stands for the empty value.
    SelectedMarker(Box<Term>),
    /// A list in a selection, which may hold nulls.
    SelectedList(Vec<Term>),
    Call {
        function: Box<Function>,
        arguments: Vec<Term>,
    },
    /// A result of another type, whose bytes are nearly always valid for this one too.
    Checked {
        ty: CqlType,
        term: Box<Term>,
    },
    /// What [`Row::input`] gives.
    Input(usize),
    /// What [`Row::aggregate`] gives.
    Aggregate(usize),
    Extract(Box<Extraction>),
}

impl Term {
    /// A value that is known to be valid, or null.
    pub fn constant(value: Option<Vec<u8>>) -> Self {
        Self(Node::Constant(value))
    }

    /// The index of the marker, if this is nothing but one.
    pub fn marker(&self) -> Option<usize> {
        if let Node::Marker { index, .. } = self.0 { Some(index) } else { None }
    }

    /// The index of the selection's input, if this is nothing but one.
    #[inline]
    pub fn input(&self) -> Option<usize> {
        if let Node::Input(index) = self.0 { Some(index) } else { None }
    }

    /// The value, or null, if this is a constant.
    pub fn as_constant(&self) -> Option<Option<&[u8]>> {
        if let Node::Constant(value) = &self.0 { Some(value.as_deref()) } else { None }
    }

    /// The value of a term that is not a selector. Bound bytes are validated here.
    #[inline]
    pub fn bind<'a>(&'a self, bindings: &Bindings<'a>) -> CqlResult<Value<'a>> {
        match &self.0 {
            Node::Marker { index, ty } => evaluate::marker(*index, ty, bindings),
            Node::Constant(value) => Ok(value.as_deref().into()),
            _ => self.evaluate(bindings, &evaluate::NoRow),
        }
    }

    /// Checks that a selector of one column never falls as that column rises, as GROUP BY needs.
    pub fn check_monotonic(&self) -> CqlResult<()> {
        match &self.0 {
            Node::Input(_) => Ok(()),
            Node::Call { function, arguments } => match arguments.split_first() {
                Some((first, rest)) if function.is_monotonic() && !rest.iter().any(Self::reads_row) => {
                    if first.reads_row() { first.check_monotonic() } else { Ok(()) }
                }
                _ => Err(invalid!("Only monotonic functions are supported in the GROUP BY clause. Got: {function} ")),
            },
            _ => {
                Err(invalid!("Only column names and monotonic scalar functions are supported in the GROUP BY clause."))
            }
        }
    }

    fn reads_row(&self) -> bool {
        match &self.0 {
            Node::Constant(_) | Node::Marker { .. } | Node::SelectedMarker(_) => false,
            Node::Composite { parts, .. } | Node::SelectedList(parts) | Node::Call { arguments: parts, .. } => {
                parts.iter().any(Self::reads_row)
            }
            Node::Checked { term, .. } => term.reads_row(),
            Node::Input(_) | Node::Aggregate(_) | Node::Extract(_) => true,
        }
    }

    /// A value of type `ty` with these parts, which is built now if they are all constants.
    pub(crate) fn composite(ty: &CqlType, parts: Vec<Self>) -> CqlResult<Self> {
        match parts.iter().map(|part| part.as_constant().map(Value::from)).collect() {
            Some(values) => Ok(Self::constant(Some(assemble(ty, values)?))),
            None => Ok(Self(Node::Composite { ty: ty.clone(), parts })),
        }
    }

    /// A call, which is made now if its answer cannot change. One that fails is left to fail when it is run.
    pub(crate) fn call(function: Function, arguments: Vec<Self>) -> Self {
        let constants: Option<Vec<_>> = arguments.iter().map(Self::as_constant).collect();
        match constants.and_then(|constants| function.fold(&constants)) {
            Some(Ok(value)) => Self::constant(value),
            _ => Self(Node::Call { function: Box::new(function), arguments }),
        }
    }
}
