//! Asking how well a term fits a type, without preparing it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use model::types::UserType;
use model::{CqlError, CqlResult, CqlType, invalid};
use smallvec::SmallVec;

use super::{Scope, constant};
use crate::function::{Argument, Fit, Function, Name, Request, Shape, common_type};
use crate::syntax::ast::{self, Term, TypeName};

/// Whether `term` could be prepared for a receiver of type `ty`, as far as types go.
pub fn is_assignable(term: &Term, ty: &CqlType, scope: &Scope) -> bool {
    Checker::new(scope).fit(term, ty).is_ok_and(Fit::is_assignable)
}

/// Answers questions about terms that outlive it.
pub struct Checker<'a> {
    pub(super) scope: &'a Scope<'a>,
    /// The answers so far for each call, by its address. Every overload of a call asks about its arguments, so
    /// without them `1 + 1 + 1 + …` would take exponential time.
    calls: RefCell<BTreeMap<usize, Vec<(CqlType, Fit)>>>,
}

/// A call, however it is written.
pub(super) struct Invocation<'a> {
    pub name: Name<'a>,
    pub arguments: SmallVec<&'a Term<'a>, 2>,
}

impl<'a> Invocation<'a> {
    pub fn of(term: &'a Term<'a>) -> Option<Self> {
        let (name, arguments) = match term {
            Term::Call { function, arguments } => (Name::written(function), arguments.iter().collect()),
            Term::Arithmetic { operator, left, right } => {
                (Name::operator(*operator), SmallVec::from([&**left, &**right]))
            }
            Term::Negate(operand) => (Name::NEGATE, SmallVec::from([&**operand])),
            Term::Cast { term, ty } => (Name::cast(ty), SmallVec::from([&**term])),
            _ => return None,
        };
        Some(Self { name, arguments })
    }
}

impl<'a> Checker<'a> {
    pub fn new(scope: &'a Scope<'a>) -> Self {
        Self { scope, calls: RefCell::default() }
    }

    pub fn fit(&self, term: &Term, ty: &CqlType) -> CqlResult<Fit> {
        use CqlType as T;
        let all = |terms: &[Term], ty| Fit::all(terms.iter().map(|term| self.fit(term, ty)));
        Ok(match (term, ty) {
            (Term::Constant(constant), _) => constant::fit(constant, ty),
            (Term::Null, _) => Fit::weak_if(*ty != T::Counter),
            (Term::Marker(_), _) => Fit::Weak,
            (Term::List(items), T::List { .. }) | (Term::Set(items), T::Set { .. } | T::Map { .. })
                if items.is_empty() =>
            {
                Fit::Weak
            }
            (Term::List(items), T::Vector { dimension, .. }) if items.len() != *dimension as usize => Fit::No,
            (Term::List(items), T::List { element, .. } | T::Vector { element, .. })
            | (Term::Set(items), T::Set { element, .. }) => all(items, element)?,
            (Term::List(_), _) => return Err(not_a_list(ty)),
            (Term::Map(entries), T::Map { key, value, .. }) => {
                Fit::all(entries.iter().map(|(k, v)| Ok(self.fit(k, key)?.min(self.fit(v, value)?))))?
            }
            (Term::Tuple(items), T::Tuple(fields)) => {
                Fit::weak_if(items.len() <= fields.len() && self.all_assignable(items.iter().zip(fields.iter())))
            }
            (Term::Tuple(items), _) if items.len() == 1 => self.fit(&items[0], ty)?,
            (Term::UserType(given), T::User { definition, .. }) => {
                let fields = field_terms(given, definition).filter_map(|(term, (_, ty))| Some((term?, ty)));
                Fit::weak_if(self.all_assignable(fields))
            }
            (Term::Set(_) | Term::Map(_) | Term::Tuple(_) | Term::UserType(_), _) => Fit::No,
            (Term::TypeHint { ty: hint, .. }, _) => Fit::declared(&self.hinted_type(hint)?, ty),
            (Term::Call { .. } | Term::Arithmetic { .. } | Term::Negate(_) | Term::Cast { .. }, _) => {
                self.fit_call(term, ty)
            }
        })
    }

    /// The type that `term` has where nothing asks for one.
    pub fn natural_type(&self, term: &Term) -> Option<CqlType> {
        match term {
            Term::Constant(constant) => Some(constant::preferred_type(constant)),
            Term::Set(items) => self.common_type(items.iter()).map(|ty| CqlType::set(ty).freeze()),
            Term::Map(entries) => Some(
                CqlType::map(
                    self.common_type(entries.iter().map(|(key, _)| key))?,
                    self.common_type(entries.iter().map(|(_, value)| value))?,
                )
                .freeze(),
            ),
            _ => self.certain_type(term),
        }
    }

    /// The type of `term`, if it can only have one.
    fn certain_type(&self, term: &Term) -> Option<CqlType> {
        match term {
            Term::Tuple(items) => {
                items.iter().map(|item| self.certain_type(item)).collect::<Option<_>>().map(CqlType::Tuple)
            }
            Term::Set(items) => {
                items.iter().find_map(|item| self.certain_type(item)).map(|ty| CqlType::set(ty).freeze())
            }
            Term::TypeHint { ty, .. } => self.hinted_type(ty).ok(),
            _ => {
                let function = self.request(&Invocation::of(term)?, None, |request| request.resolve());
                Some(function.ok()??.signature.returns)
            }
        }
    }

    fn common_type<'t>(&self, terms: impl Iterator<Item = &'t Term<'t>>) -> Option<CqlType> {
        common_type(terms.filter_map(|term| self.natural_type(term)))
    }

    pub(super) fn hinted_type(&self, hint: &TypeName) -> CqlResult<CqlType> {
        self.scope.catalog.resolve_type(hint, &self.scope.table.keyspace)
    }

    pub(super) fn request<R>(&self, call: &Invocation, receiver: Option<&CqlType>, ask: fn(&Request) -> R) -> R {
        let operands: SmallVec<_, 2> = call.arguments.iter().map(|&term| Operand { checker: self, term }).collect();
        let arguments: SmallVec<_, 2> = operands.iter().map(|operand| operand as &dyn Argument).collect();
        ask(&Request { name: &call.name, arguments: &arguments, receiver, scope: self.scope })
    }

    /// Resolves a call whose first argument is a value of type `ty`, as is the result.
    pub fn resolve_on(&self, ty: &CqlType, name: &Name, rest: &[Term]) -> CqlResult<Option<Function>> {
        let (first, rest) = (OfType(ty), Vec::from_iter(rest.iter().map(|term| Operand { checker: self, term })));
        let arguments = [&first as &dyn Argument].into_iter().chain(rest.iter().map(|it| it as &dyn Argument));
        Request { name, arguments: &Vec::from_iter(arguments), receiver: Some(ty), scope: self.scope }.resolve()
    }

    fn all_assignable<'t>(&self, mut pairs: impl Iterator<Item = (&'t Term<'t>, &'t CqlType)>) -> bool {
        pairs.all(|(term, ty)| self.fit(term, ty).is_ok_and(Fit::is_assignable))
    }

    fn fit_call(&self, term: &Term, ty: &CqlType) -> Fit {
        let address = std::ptr::from_ref(term).addr();
        if let Some((_, fit)) = self.calls.borrow().get(&address).into_iter().flatten().find(|known| known.0 == *ty) {
            return *fit;
        }
        let fit = Invocation::of(term).map_or(Fit::No, |call| self.request(&call, Some(ty), |request| request.fit()));
        self.calls.borrow_mut().entry(address).or_default().push((ty.clone(), fit));
        fit
    }
}

/// An argument of which only the type is known.
struct OfType<'a>(&'a CqlType);

impl Argument for OfType<'_> {
    fn fit(&self, ty: &CqlType) -> CqlResult<Fit> {
        Ok(Fit::value(self.0, ty))
    }

    fn natural_type(&self) -> Option<CqlType> {
        Some(self.0.clone())
    }

    fn shape(&self) -> Shape {
        Shape::Other
    }
}

impl Display for OfType<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.marshal_class().fmt(f)
    }
}

/// Each field of a user type, with the last term that a literal gives it.
pub(super) fn field_terms<'t>(
    given: &'t [(ast::Name<'t>, Term<'t>)],
    definition: &'t UserType,
) -> impl Iterator<Item = (Option<&'t Term<'t>>, &'t (String, CqlType))> {
    definition
        .fields
        .iter()
        .map(|field| (given.iter().rfind(|(name, _)| *name == field.0).map(|(_, term)| term), field))
}

pub(super) fn not_a_list(ty: &CqlType) -> CqlError {
    invalid!("Unexpected receiver type '{ty}'; only list and vector are expected")
}

struct Operand<'a> {
    checker: &'a Checker<'a>,
    term: &'a Term<'a>,
}

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.term.fmt(f)
    }
}

impl Argument for Operand<'_> {
    fn fit(&self, ty: &CqlType) -> CqlResult<Fit> {
        self.checker.fit(self.term, ty)
    }

    fn natural_type(&self) -> Option<CqlType> {
        self.checker.natural_type(self.term)
    }

    fn shape(&self) -> Shape {
        if matches!(self.term, Term::Marker(_)) { Shape::Marker } else { Shape::Other }
    }
}
