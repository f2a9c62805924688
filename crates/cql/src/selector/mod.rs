//! Selectors: the expressions that a SELECT returns.
//!
//! A selector becomes a [`Term`] whose leaves are the *inputs* and *aggregates* of its [`Selection`], so whoever
//! reads the rows supplies those and knows nothing of expressions. It takes two passes. Types are found from the
//! columns upwards, which also chooses the functions ([`typed`]). Then each function's parameters give types to
//! the literals and markers below it ([`compile`]).

mod compile;
mod extract;
mod typed;

use model::schema::Table;
use model::{CqlResult, CqlType};

pub(crate) use extract::Extraction;
pub(crate) use typed::Typed;

use crate::function::Aggregate;
use crate::masking::{Masker, Sight};
use crate::syntax::ast::{self, CellMetadata};
use crate::term::{Markers, Node, Scope, Term};

/// What the selectors of a statement need from its rows.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub sight: Sight,
    /// Each is here once.
    pub inputs: Vec<Input>,
    pub aggregates: Vec<AggregateCall>,
    /// Each element and slice, taken of null. Binding one refuses a bad key, even if there turn out to be no rows.
    pub subscripts: Vec<Term>,
}

/// Something that is read from each row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input {
    /// The index among the table's columns.
    pub column: usize,
    /// The column's write time or TTL instead of its value. For a multi-cell column that is a list with an item
    /// for each element, or for each field of its type, which is null where there is none.
    pub metadata: Option<CellMetadata>,
}

#[derive(Clone, Debug)]
pub struct AggregateCall {
    pub function: Aggregate,
    /// To be evaluated for each row. It holds no aggregate.
    pub argument: Term,
}

/// A column of the result.
#[derive(Clone, Debug)]
pub struct Selected {
    pub name: String,
    pub ty: CqlType,
    pub term: Term,
}

/// The values that selectors are evaluated on, by their index in the [`Selection`]. `None` is null.
pub trait Row {
    fn input(&self, index: usize) -> Option<&[u8]>;
    fn aggregate(&self, index: usize) -> Option<&[u8]>;
}

impl Selection {
    /// Checks `selector`, declares its markers, and adds what it needs.
    pub fn add(&mut self, selector: &ast::Selector, scope: &Scope, markers: &mut Markers) -> CqlResult<Selected> {
        self.add_typed(&Typed::new(selector, scope)?, scope, markers)
    }

    /// The second pass of [`Self::add`].
    pub(crate) fn add_typed(&mut self, typed: &Typed, scope: &Scope, markers: &mut Markers) -> CqlResult<Selected> {
        compile::Compiler { selection: self, scope, markers }.compile(typed, None)
    }

    /// Like [`Self::add`], for the table's column at `index`.
    pub fn add_column(&mut self, index: usize, table: &Table) -> Selected {
        let column = &table.columns[index];
        let term = self.input(Input { column: index, metadata: None });
        let term = match self.sight {
            Sight::Masked if let Some(masker) = Masker::of(table, column) => masker.around(term),
            _ => term,
        };
        Selected { name: column.name.clone(), ty: column.ty.clone(), term }
    }

    fn input(&mut self, input: Input) -> Term {
        let index = self.inputs.iter().position(|known| *known == input).unwrap_or_else(|| {
            self.inputs.push(input);
            self.inputs.len() - 1
        });
        Term(Node::Input(index))
    }
}
