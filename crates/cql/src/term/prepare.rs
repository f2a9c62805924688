//! A term's syntax into a [`Term`], or Cassandra's refusal.
//!
//! A literal first checks that all its parts fit and only then prepares them, so an error names the outermost
//! literal that is wrong. Each part has a receiver named after the whole: `value(m)`, `t[0]`, `u.field`.

use model::types::UserType;
use model::{CqlError, CqlResult, CqlType, invalid};

use super::typing::{Checker, Invocation, field_terms, not_a_list};
use super::{Markers, Node, Receiver, Scope, Term, constant, unknown_field};
use crate::function::{Fit, Function};
use crate::syntax::ast;

/// Checks `term` against its receiver, and declares its markers.
pub fn prepare(term: &ast::Term, receiver: Receiver, scope: &Scope, markers: &mut Markers) -> CqlResult<Term> {
    Preparer { checker: Checker::new(scope), markers }.term(term, receiver)
}

struct Preparer<'a> {
    checker: Checker<'a>,
    markers: &'a mut Markers,
}

impl Preparer<'_> {
    fn term(&mut self, term: &ast::Term, receiver: Receiver) -> CqlResult<Term> {
        use {CqlType as T, ast::Term as Syntax};
        match (term, receiver.ty) {
            (Syntax::Constant(constant), _) => constant::prepare(constant, receiver),
            (Syntax::Null, T::Counter) => Err(invalid!("Invalid null value for counter increment/decrement")),
            (Syntax::Null, _) => Ok(Term::constant(None)),
            (Syntax::Marker(marker), ty) => {
                let index = self.markers.declare(marker, receiver, self.checker.scope.table);
                Ok(Term(Node::Marker { index, ty: ty.clone() }))
            }
            (Syntax::List(items), T::List { .. }) | (Syntax::Set(items), T::Set { .. }) => {
                self.collection(items.iter(), receiver)
            }
            (Syntax::Set(items), T::Map { .. }) if items.is_empty() => Term::composite(receiver.ty, Vec::new()),
            (Syntax::Map(entries), T::Map { .. }) => {
                self.collection(entries.iter().flat_map(|(key, value)| [key, value]), receiver)
            }
            (Syntax::List(items), T::Vector { element, dimension }) => {
                self.vector(items, element, *dimension, receiver)
            }
            (Syntax::Tuple(items), T::Tuple(_)) => self.tuple(items, receiver),
            // Cassandra checks a tuple against the fields of a user type, though it never takes one for it.
            (Syntax::Tuple(items), T::User { .. })
                if !matches!(items[..], [Syntax::UserType(_) | Syntax::Marker(_)]) =>
            {
                self.tuple(items, receiver).and_then(|_| Err(wrong_literal(term, receiver)))
            }
            (Syntax::Tuple(items), _) if items.len() == 1 => self.term(&items[0], receiver),
            (Syntax::UserType(given), T::User { definition, .. }) => self.user_type(given, definition, receiver),
            (Syntax::TypeHint { ty, term: inner }, _) => self.hinted(term, ty, inner, receiver),
            _ => match Invocation::of(term) {
                Some(call) => self.call(&call, receiver),
                None => Err(wrong_literal(term, receiver)),
            },
        }
    }

    fn fits(&self, term: &ast::Term, ty: &CqlType) -> CqlResult<bool> {
        self.checker.fit(term, ty).map(Fit::is_assignable)
    }

    /// A list, set or map, whose keys and values alternate in `parts`.
    fn collection<'t>(
        &mut self,
        parts: impl Iterator<Item = &'t ast::Term<'t>> + Clone,
        Receiver { name, ty }: Receiver,
    ) -> CqlResult<Term> {
        let kind = ty.keyword();
        let roles = if matches!(ty, CqlType::Map { .. }) { &["key", "value"][..] } else { &["value"] };
        let slots: Vec<_> =
            roles.iter().zip(ty.children()).map(|(role, ty)| (role, format!("{role}({name})"), ty)).collect();
        for (part, (role, _, ty)) in parts.clone().zip(slots.iter().cycle()) {
            if !self.fits(part, ty)? {
                return Err(invalid!("Invalid {kind} literal for {name}: {role} {part} is not of type {ty}"));
            }
        }
        let (markers_before, mut terms) = (self.markers.declared(), Vec::new());
        for (part, (_, part_name, ty)) in parts.zip(slots.iter().cycle()) {
            terms.push(self.term(part, Receiver { name: part_name, ty })?);
            if self.markers.declared() > markers_before {
                return Err(invalid!(
                    "Invalid {kind} literal for {name}: bind variables are not supported inside collection literals"
                ));
            }
        }
        Term::composite(ty, terms)
    }

    fn vector(
        &mut self,
        items: &[ast::Term],
        element: &CqlType,
        dimension: u32,
        receiver: Receiver,
    ) -> CqlResult<Term> {
        let (Receiver { name, ty }, given) = (receiver, items.len());
        if given != dimension as usize {
            return Err(invalid!(
                "Invalid vector literal for {name} of type {ty}; expected {dimension} elements, but given {given}"
            ));
        }
        let (part_name, mut terms) = (format!("value({name})"), Vec::new());
        for item in items {
            if !self.fits(item, element)? {
                return Err(invalid!("Invalid vector literal for {name}: value {item} is not of type {element}"));
            }
            terms.push(self.term(item, Receiver { name: &part_name, ty: element })?);
        }
        Term::composite(ty, terms)
    }

    fn tuple(&mut self, items: &[ast::Term], Receiver { name, ty }: Receiver) -> CqlResult<Term> {
        let pairs = || items.iter().zip(ty.children()).enumerate();
        for (index, (item, field)) in pairs() {
            if !self.fits(item, field)? {
                return Err(invalid!("Invalid tuple literal for {name}: component {index} is not of type {field}"));
            }
        }
        let (expected, given) = (ty.children().count(), items.len());
        if given > expected {
            return Err(invalid!(
                "Invalid tuple literal for {name}: too many elements. Type {ty} expects {expected} but got {given}"
            ));
        }
        let mut terms = Vec::new();
        for (index, (item, ty)) in pairs() {
            terms.push(self.term(item, Receiver { name: &format!("{name}[{index}]"), ty })?);
        }
        Term::composite(ty, terms)
    }

    fn user_type(
        &mut self,
        given: &[(ast::Name, ast::Term)],
        definition: &UserType,
        Receiver { name, ty }: Receiver,
    ) -> CqlResult<Term> {
        for (term, (field, ty)) in field_terms(given, definition) {
            if !term.map_or(Ok(true), |term| self.fits(term, ty))? {
                return Err(invalid!("Invalid user type literal for {name}: field {field} is not of type {ty}"));
            }
        }
        let mut terms = Vec::new();
        for (term, (field, ty)) in field_terms(given, definition) {
            terms.push(match term {
                Some(term) => self.term(term, Receiver { name: &format!("{name}.{field}"), ty })?,
                None => Term::constant(None),
            });
        }
        match given.iter().find(|(field, _)| definition.field(field).is_none()) {
            Some((field, _)) => Err(unknown_field(field, definition)),
            None => Term::composite(ty, terms),
        }
    }

    /// A hint only helps to choose an overload: the term inside is still read as the receiver's type.
    fn hinted(
        &mut self,
        whole: &ast::Term,
        hint: &ast::TypeName,
        inner: &ast::Term,
        receiver: Receiver,
    ) -> CqlResult<Term> {
        if !self.fits(inner, &self.checker.hinted_type(hint)?)? {
            return Err(invalid!("Cannot cast value {inner} to type {}", self.checker.scope.qualify(hint)));
        }
        if !self.fits(whole, receiver.ty)? {
            let (hint, Receiver { name, ty }) = (self.checker.scope.qualify(hint), receiver);
            return Err(invalid!("Cannot assign value ({hint}){inner} to {name} of type {ty}"));
        }
        self.term(inner, receiver)
    }

    fn call(&mut self, call: &Invocation, receiver: Receiver) -> CqlResult<Term> {
        let function = self.resolve(call, receiver)?;
        let mut arguments = Vec::new();
        for (index, (argument, ty)) in call.arguments.iter().zip(&function.signature.parameters).enumerate() {
            let name = format!("arg{index}(system.{})", function.name.to_ascii_lowercase());
            arguments.push(self.term(argument, Receiver { name: &name, ty })?);
        }
        let exact = Fit::result(&function.signature.returns, receiver.ty) == Fit::Exact;
        let term = Term::call(function, arguments);
        Ok(if exact { term } else { Term(Node::Checked { ty: receiver.ty.clone(), term: Box::new(term) }) })
    }

    fn resolve(&self, call: &Invocation, Receiver { name, ty }: Receiver) -> CqlResult<Function> {
        let function = self.checker.request(call, Some(ty), |request| request.resolve())?;
        let function = function.ok_or_else(|| invalid!("Unknown function {} called", call.name))?;
        if function.is_aggregate() {
            return Err(invalid!("Aggregation function are not supported in the where clause"));
        }
        let returns = &function.signature.returns;
        if !Fit::result(returns, ty).is_assignable() {
            let source = match function.operator() {
                Some(operator) => format!("operation {operator}"),
                None => format!("function system.{}", function.name),
            };
            return Err(invalid!(
                "Type error: cannot assign result of {source} (type {returns}) to {name} (type {ty})"
            ));
        }
        Ok(function)
    }
}

fn wrong_literal(literal: &ast::Term, Receiver { name, ty }: Receiver) -> CqlError {
    let kind = match literal {
        ast::Term::List(_) => return not_a_list(ty),
        ast::Term::Set(_) => "set",
        ast::Term::Map(_) => "map",
        ast::Term::Tuple(_) => "tuple type",
        _ => "user type",
    };
    invalid!("Invalid {kind} literal for {name} of type {ty}")
}
