//! Working out a term's value for one request, and for a selector one row.

use model::types::{Bound, composite};
use model::{CqlResult, CqlType, invalid};
use smallvec::SmallVec;

use super::{Bindings, Node, Row, Term, Value, assemble};
use crate::function::Function;

/// The row of a term that reads none.
pub struct NoRow;

impl Row for NoRow {
    fn input(&self, _: usize) -> Option<&[u8]> {
        None
    }

    fn aggregate(&self, _: usize) -> Option<&[u8]> {
        None
    }
}

#[inline]
pub fn marker<'a>(index: usize, ty: &CqlType, bindings: &Bindings<'a>) -> CqlResult<Value<'a>> {
    match bindings.values.get(index) {
        Some(Bound::Bytes(bytes)) => ty.accept(bytes).map(Value::Bytes),
        Some(Bound::Null) => Ok(Value::Null),
        Some(Bound::Unset) => Ok(Value::Unset),
        None => Err(invalid!("Invalid amount of bind variables")),
    }
}

impl Term {
    /// The value of a selector for `row`.
    pub fn evaluate<'a>(&'a self, bindings: &Bindings<'a>, row: &'a dyn Row) -> CqlResult<Value<'a>> {
        match &self.0 {
            Node::Constant(value) => Ok(value.as_deref().into()),
            Node::Marker { index, ty } => marker(*index, ty, bindings),
            Node::SelectedMarker(marker) => match marker.bind(bindings)? {
                Value::Unset => Ok(Some(Vec::new()).into()),
                value => Ok(value),
            },
            Node::Input(index) => Ok(row.input(*index).into()),
            Node::Aggregate(index) => Ok(row.aggregate(*index).into()),
            Node::Extract(extraction) => extraction.evaluate(bindings, row),
            Node::Call { function, arguments } => call(function, arguments, bindings, row),
            Node::Composite { ty, parts } => Ok(Some(assemble(ty, evaluate_all(parts, bindings, row)?)?).into()),
            Node::SelectedList(parts) => {
                let items = evaluate_all(parts, bindings, row)?;
                Ok(Some(composite::build_items(items.iter().map(Value::bytes))).into())
            }
            Node::Checked { ty, term } => {
                let value = term.evaluate(bindings, row)?;
                value.bytes().map_or(Ok(()), |bytes| ty.validate(bytes))?;
                Ok(value)
            }
        }
    }
}

fn evaluate_all<'a>(terms: &'a [Term], bindings: &Bindings<'a>, row: &'a dyn Row) -> CqlResult<Vec<Value<'a>>> {
    terms.iter().map(|term| term.evaluate(bindings, row)).collect()
}

fn call<'a>(
    function: &Function,
    arguments: &'a [Term],
    bindings: &Bindings<'a>,
    row: &'a dyn Row,
) -> CqlResult<Value<'a>> {
    let mut values = SmallVec::<Value, 3>::new();
    for argument in arguments {
        match argument.evaluate(bindings, row)? {
            Value::Unset => {
                return Err(invalid!("Invalid unset value for argument in call to function {}", function.name));
            }
            value => values.push(value),
        }
    }
    let values: SmallVec<_, 3> = values.iter().map(Value::bytes).collect();
    function.call(&values, bindings.surroundings).map(Value::from)
}
