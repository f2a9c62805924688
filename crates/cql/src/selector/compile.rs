//! The second pass over a selector: hands types down to literals and markers, and builds the term and its name.

use model::types::UserType;
use model::{CqlError, CqlResult, CqlType, invalid};

use super::extract::{Extraction, Step};
use super::typed::{self, Form, Typed};
use super::{AggregateCall, Input, Selected, Selection};
use crate::function::{Aggregate, Argument, Fit, Function, Name};
use crate::syntax::ast::{self, CellMetadata, Joined};
use crate::term::{self, Markers, Node, Receiver, Scope, Term};

pub struct Compiler<'a> {
    pub selection: &'a mut Selection,
    pub scope: &'a Scope<'a>,
    pub markers: &'a mut Markers,
}

impl Compiler<'_> {
    /// `expected` is the type that the context would give to a selector that has none.
    pub fn compile(&mut self, typed: &Typed, expected: Option<&CqlType>) -> CqlResult<Selected> {
        match &typed.form {
            Form::Column(index) => Ok(self.selection.add_column(*index, self.scope.table)),
            Form::Key(name) => self.compile(&Typed::column(name, self.scope)?, expected),
            Form::Term(term) => self.term(term, expected.ok_or_else(|| cannot_infer(typed))?),
            Form::Call(function) => self.call(function, &typed.children),
            Form::Cast(ty) => self.cast(typed, ty),
            Form::Hint(_) => self.hinted(typed),
            Form::Metadata(kind) => self.metadata(typed, *kind),
            Form::Field(field) => self.field(typed, field),
            Form::Element(_) | Form::Slice(..) => self.elements(typed, expected),
            Form::Tuple | Form::List | Form::Set | Form::Map => self.literal(typed, expected),
        }
    }

    fn term(&mut self, syntax: &ast::Term, ty: &CqlType) -> CqlResult<Selected> {
        let term = term::prepare(syntax, Receiver { name: "[selection]", ty }, self.scope, self.markers)?;
        let term = if term.marker().is_some() { Term(Node::SelectedMarker(Box::new(term))) } else { term };
        Ok(Selected { name: syntax.to_string(), ty: ty.clone(), term })
    }

    fn call(&mut self, function: &Function, children: &[Typed]) -> CqlResult<Selected> {
        let aggregates_before = self.selection.aggregates.len();
        let (mut names, mut arguments) = (Vec::new(), Vec::new());
        for (child, ty) in children.iter().zip(&function.signature.parameters) {
            let argument = self.compile(child, Some(ty))?;
            names.push(argument.name);
            arguments.push(argument.term);
        }
        let term = match Aggregate::new(function) {
            None => Term::call(function.clone(), arguments),
            Some(_) if self.selection.aggregates.len() > aggregates_before => {
                return Err(invalid!("aggregate functions cannot be used as arguments of aggregate functions"));
            }
            Some(function) => {
                // Counting rows is counting a value that every row has.
                let argument = arguments.pop().unwrap_or(Term::constant(Some(Vec::new())));
                self.selection.aggregates.push(AggregateCall { function, argument });
                Term(Node::Aggregate(aggregates_before))
            }
        };
        Ok(Selected { name: function.column_name(&names), ty: function.signature.returns.clone(), term })
    }

    fn cast(&mut self, typed: &Typed, ty: &CqlType) -> CqlResult<Selected> {
        let operand = self.compile(&typed.children[0], None)?;
        if operand.ty == *ty {
            return Ok(operand);
        }
        let Some(function) = typed::resolve(&Name::cast(ty), &typed.children, self.scope)? else {
            // Cassandra names the first column that the statement selects.
            let first = self.selection.inputs.first().map(|input| &self.scope.table.columns[input.column].name);
            return Err(invalid!("{} cannot be cast to {ty}", first.unwrap_or(&operand.name)));
        };
        let name = function.column_name(&[operand.name]);
        Ok(Selected { name, ty: ty.clone(), term: Term::call(function, vec![operand.term]) })
    }

    fn hinted(&mut self, typed: &Typed) -> CqlResult<Selected> {
        let (child, ty) = (&typed.children[0], typed.ty.as_ref().ok_or_else(|| cannot_infer(typed))?);
        if !child.fit(ty)?.is_assignable() {
            return Err(invalid!("Cannot assign value {typed} to {typed} of type {ty}"));
        }
        let Selected { name, term, .. } = self.compile(child, Some(ty))?;
        Ok(Selected { name: typed.render(&[name]), ty: ty.clone(), term })
    }

    fn metadata(&mut self, typed: &Typed, kind: CellMetadata) -> CqlResult<Selected> {
        let of = &typed.children[0];
        let index = of.base_column().ok_or_else(|| invalid!("Cannot use selection function {kind} on {of}"))?;
        let column = &self.scope.table.columns[index];
        if column.is_primary_key() {
            return Err(invalid!("Cannot use selection function {kind} on PRIMARY KEY part {}", column.name));
        }
        let latest = kind == CellMetadata::MaxWriteTime;
        let stamps = Input { column: index, metadata: Some(if latest { CellMetadata::WriteTime } else { kind }) };
        let (name, term) = match of.form {
            Form::Column(_) if !(latest && of.has_cells()) => (column.name.clone(), self.selection.input(stamps)),
            _ => {
                let part = self.compile(of, None)?;
                let stamps = self.selection.input(stamps);
                let per_cell = column.ty.is_multi_cell();
                (part.name, Extraction::Metadata { of: part.term, stamps, per_cell, latest }.into())
            }
        };
        Ok(Selected { name: typed.render(&[name]), ty: of.metadata_type(kind), term })
    }

    fn field(&mut self, typed: &Typed, field: &str) -> CqlResult<Selected> {
        let child = &typed.children[0];
        let parenthesized = child.children.first().filter(|_| matches!(child.form, Form::Tuple));
        let Selected { name, ty, term } = self.compile(child, parenthesized.and_then(|inner| inner.ty.as_ref()))?;
        let definition = typed::user_type(&ty)
            .ok_or_else(|| invalid!("Invalid field selection: {child} of type {ty} is not a user type"))?;
        let (index, field_ty) =
            definition.field(field).ok_or_else(|| invalid!("{child} of type {ty} has no field {field}"))?;
        let term = Extraction::Part { of: term, step: Step::Field(index), ty: ty.clone(), name: name.clone() }.into();
        Ok(Selected { name: typed.render(&[name]), ty: field_ty.clone(), term })
    }

    /// An element or a slice of a set or map.
    fn elements(&mut self, typed: &Typed, expected: Option<&CqlType>) -> CqlResult<Selected> {
        let (child, is_slice) = (&typed.children[0], matches!(typed.form, Form::Slice(..)));
        let Selected { name, ty, term } = self.compile(child, expected.filter(|_| is_slice))?;
        let (role, key, value) = match &ty {
            CqlType::Set { element, .. } => ("value", element, element),
            CqlType::Map { key, value, .. } => ("key", key, value),
            _ => return Err(has_no_keys(child, &ty, is_slice)),
        };
        let receiver = Receiver { name: &format!("{role}({name})"), ty: key };
        let mut prepare = |term| term::prepare(term, receiver, self.scope, self.markers);
        let (step, result) = match typed.form {
            Form::Slice(from, to) => {
                (Step::Slice(from.map(&mut prepare).transpose()?, to.map(prepare).transpose()?), ty.clone())
            }
            Form::Element(key) => (Step::Element(prepare(key)?), (**value).clone()),
            _ => return Err(cannot_infer(typed)),
        };
        step.check_constants(&name)?;
        let of_null =
            Extraction::Part { of: Term::constant(None), step: step.clone(), ty: ty.clone(), name: name.clone() };
        self.selection.subscripts.push(of_null.into());
        Ok(Selected { name: typed.to_string(), ty: result, term: Extraction::Part { of: term, step, ty, name }.into() })
    }

    fn literal(&mut self, typed: &Typed, expected: Option<&CqlType>) -> CqlResult<Selected> {
        let wants_vector = matches!((&typed.form, expected), (Form::List, Some(CqlType::Vector { .. })));
        let ty = typed.ty.as_ref().filter(|_| !wants_vector).or(expected).ok_or_else(|| cannot_infer(typed))?;
        match (&typed.form, &typed.children[..], ty) {
            (Form::Map, _, CqlType::User { definition, .. }) => return self.user_type(typed, definition, ty),
            (Form::Tuple, [inner], _) if !matches!(ty, CqlType::Tuple(_)) => {
                let inner = self.compile(inner, expected)?;
                return Ok(Selected { name: typed.render(&[inner.name]), ..inner });
            }
            _ => check_literal(typed, ty)?,
        }
        let (mut names, mut parts) = (Vec::new(), Vec::new());
        for (child, part_ty) in typed.children.iter().zip(ty.children().cycle()) {
            let part = self.part(child, part_ty)?;
            names.push(part.name);
            parts.push(part.term);
        }
        let term = match ty {
            CqlType::List { .. } => Term(Node::SelectedList(parts)),
            _ => Term::composite(ty, parts)?,
        };
        Ok(Selected { name: typed.render(&names), ty: ty.clone(), term })
    }

    fn user_type(&mut self, typed: &Typed, definition: &UserType, ty: &CqlType) -> CqlResult<Selected> {
        let (mut names, mut parts) = (Vec::new(), vec![Term::constant(None); definition.fields.len()]);
        for (index, value) in typed.fields(definition)? {
            let (field, field_ty) = &definition.fields[index];
            let part = self.part(value, field_ty)?;
            names.push(format!("{field}: {}", part.name));
            parts[index] = part.term;
        }
        Ok(Selected { name: format!("{{{}}}", Joined(&names)), ty: ty.clone(), term: Term::composite(ty, parts)? })
    }

    /// A part of a literal. Cassandra would take one of any type, and return its bytes as the wrong one.
    fn part(&mut self, typed: &Typed, ty: &CqlType) -> CqlResult<Selected> {
        let part = self.compile(typed, Some(ty))?;
        match Fit::declared(&part.ty.freeze(), &ty.freeze()) {
            Fit::No => Err(not_of_type(typed, ty)),
            _ => Ok(part),
        }
    }
}

fn check_literal(typed: &Typed, ty: &CqlType) -> CqlResult<()> {
    use CqlType as T;
    let count = typed.children.len();
    match (&typed.form, ty) {
        (Form::List, T::Vector { dimension, .. }) if count != *dimension as usize => {
            Err(invalid!("Unable to create a vector selector of type {ty} from {count} elements"))
        }
        (Form::Set, T::Set { element, .. }) if **element == T::Duration => {
            Err(invalid!("Durations are not allowed inside sets: {ty}"))
        }
        (Form::List, T::List { .. } | T::Vector { .. }) | (Form::Set, T::Set { .. }) | (Form::Map, T::Map { .. }) => {
            Ok(())
        }
        (Form::Set, T::Map { .. }) if count == 0 => Ok(()),
        (Form::Tuple, T::Tuple(fields)) if count <= fields.len() => Ok(()),
        _ => Err(not_of_type(typed, ty)),
    }
}

fn has_no_keys(of: &Typed, ty: &CqlType, is_slice: bool) -> CqlError {
    match (ty.is_collection(), is_slice) {
        (true, true) => invalid!("Slice selection is only allowed on sets and maps, but {of} is a list"),
        (true, false) => invalid!("Element selection is only allowed on sets and maps, but {of} is a list"),
        (false, true) => invalid!("Invalid slice selection: {of} of type {ty} is not a collection"),
        (false, false) => invalid!("Invalid element selection: {of} is of type {ty} is not a collection"),
    }
}

fn not_of_type(typed: &Typed, ty: &CqlType) -> CqlError {
    invalid!("Invalid selection: {typed} is not of type {ty}")
}

fn cannot_infer(typed: &Typed) -> CqlError {
    invalid!("Cannot infer type for term {typed} in selection clause (try using a cast to force a type)")
}
