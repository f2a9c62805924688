//! Selecting a part of a value (`u.field`, `m[key]`, `s[from..to]`), or the write time or TTL of such a part.

use std::borrow::Cow;
use std::ops::Range;

use model::types::{composite, number};
use model::{CqlError, CqlResult, CqlType, invalid};

use super::Row;
use crate::term::{Bindings, Node, Term, Value};

#[derive(Clone, Debug)]
pub enum Extraction {
    /// A part of `of`, which has this type and name.
    Part { of: Term, step: Step, ty: CqlType, name: String },
    /// The metadata of `of`, a column or a part of one, picked from the `stamps` of that column.
    Metadata {
        of: Term,
        stamps: Term,
        /// Whether `stamps` is a list with an item for each cell.
        per_cell: bool,
        /// Whether to give only the greatest.
        latest: bool,
    },
}

#[derive(Clone, Debug)]
pub enum Step {
    Field(usize),
    Element(Term),
    /// Both ends are included, and an unset one is open.
    Slice(Option<Term>, Option<Term>),
}

/// Which cells of a multi-cell column a selector reads.
enum Cells {
    One(usize),
    Many(Range<usize>),
}

impl From<Extraction> for Term {
    fn from(extraction: Extraction) -> Self {
        Self(Node::Extract(Box::new(extraction)))
    }
}

impl Extraction {
    pub fn evaluate<'a>(&'a self, bindings: &Bindings<'a>, row: &'a dyn Row) -> CqlResult<Value<'a>> {
        match self {
            Self::Part { of, step, ty, name } => Ok(match of.evaluate(bindings, row)?.into_bytes() {
                Some(Cow::Borrowed(whole)) => step.take(ty, name, whole, bindings)?.into(),
                Some(Cow::Owned(whole)) => step.take(ty, name, &whole, bindings)?.map(Cow::into_owned).into(),
                None => step.take(ty, name, &[], bindings).map(|_| Value::Null)?,
            }),
            Self::Metadata { of, stamps, per_cell, latest } => {
                let (part, stamps) = (of.evaluate(bindings, row)?, stamps.evaluate(bindings, row)?);
                let (Some(part), Some(list)) = (part.bytes(), stamps.bytes()) else { return Ok(Value::Null) };
                if is_slice(of) && composite::count(part) == 0 {
                    return Ok(Value::Null);
                }
                if !per_cell {
                    return Ok(stamps);
                }
                let mut items = composite::items(list);
                let picked = match cells(of, bindings, row)? {
                    Cells::One(index) => items.nth(index).flatten().map(Vec::from),
                    Cells::Many(range) => match items.take(range.end).skip(range.start) {
                        items if *latest => items.flatten().max_by_key(|stamp| number::integer(stamp)).map(Vec::from),
                        items => Some(composite::build_items(items)),
                    },
                };
                Ok(picked.into())
            }
        }
    }
}

fn is_slice(term: &Term) -> bool {
    matches!(&term.0, Node::Extract(part) if matches!(**part, Extraction::Part { step: Step::Slice(..), .. }))
}

fn cells<'a>(term: &'a Term, bindings: &Bindings<'a>, row: &'a dyn Row) -> CqlResult<Cells> {
    let Node::Extract(extraction) = &term.0 else { return Ok(Cells::Many(0..usize::MAX)) };
    let Extraction::Part { of, step, ty, name } = &**extraction else { return Ok(Cells::Many(0..0)) };
    let offset = match cells(of, bindings, row)? {
        Cells::Many(range) => range.start,
        one => return Ok(one),
    };
    let found = step.locate(ty, name, of.evaluate(bindings, row)?.bytes().unwrap_or_default(), bindings)?;
    Ok(match step {
        Step::Slice(..) => Cells::Many(offset + found.start..offset + found.end),
        _ => Cells::One(offset + found.start),
    })
}

impl Step {
    /// Refuses a null key even if there turn out to be no rows.
    pub fn check_constants(&self, name: &str) -> CqlResult<()> {
        let is_null = |key: &Term| key.as_constant() == Some(None);
        match self {
            Self::Element(key) if is_null(key) => Err(self.bad_key("null", name)),
            Self::Slice(from, to) if from.iter().chain(to).any(is_null) => Err(self.bad_key("null", name)),
            _ => Ok(()),
        }
    }

    fn bad_key(&self, what: &str, name: &str) -> CqlError {
        let step = if matches!(self, Self::Slice(..)) { "slice" } else { "element" };
        invalid!("Invalid {what} value for {step} selection on {name}")
    }

    /// The positions of the fields, elements or entries of `whole` that this selects.
    fn locate<'a>(
        &'a self,
        ty: &CqlType,
        name: &str,
        whole: &[u8],
        bindings: &Bindings<'a>,
    ) -> CqlResult<Range<usize>> {
        let bind = |key: Option<&'a Term>| match key.map_or(Ok(Value::Unset), |key| key.bind(bindings))? {
            Value::Null => Err(self.bad_key("null", name)),
            key => Ok(key.into_bytes()),
        };
        let (from, to) = match self {
            Self::Field(index) => return Ok(*index..index + 1),
            Self::Slice(from, to) => (bind(from.as_ref())?, bind(to.as_ref())?),
            Self::Element(key) => {
                let key = bind(Some(key))?.ok_or_else(|| self.bad_key("unset", name))?;
                (Some(key.clone()), Some(key))
            }
        };
        let key_ty = ty.child(0).unwrap_or(ty);
        let keys = composite::elements(whole).step_by(items_per_entry(ty));
        let start =
            keys.clone().take_while(|key| from.as_ref().is_some_and(|from| key_ty.compare(key, from).is_lt())).count();
        let length =
            keys.skip(start).take_while(|key| to.as_ref().is_none_or(|to| key_ty.compare(key, to).is_le())).count();
        Ok(start..start + length)
    }

    fn take<'v, 'a>(
        &'a self,
        ty: &CqlType,
        name: &str,
        whole: &'v [u8],
        bindings: &Bindings<'a>,
    ) -> CqlResult<Option<Cow<'v, [u8]>>> {
        let (found, width) = (self.locate(ty, name, whole, bindings)?, items_per_entry(ty));
        let items = composite::elements(whole).take(found.end * width).skip(found.start * width);
        Ok(match self {
            Self::Field(index) => composite::field(whole, *index).map(Cow::Borrowed),
            Self::Element(_) => items.last().map(Cow::Borrowed),
            // Only a frozen collection can be empty and not null.
            Self::Slice(..) if found.is_empty() && ty.is_multi_cell() => None,
            Self::Slice(..) => {
                let mut slice = (found.len() as i32).to_be_bytes().to_vec();
                items.for_each(|item| composite::push_item(Some(item), &mut slice));
                Some(Cow::Owned(slice))
            }
        })
    }
}

fn items_per_entry(ty: &CqlType) -> usize {
    if matches!(ty, CqlType::Map { .. }) { 2 } else { 1 }
}
