//! Choosing the function that a call means.

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};

use model::{CqlError, CqlResult, CqlType, invalid};

use super::{Argument, Body, Fit, Function, Shape, Signature, generic, library};
use crate::syntax::ast::{Arithmetic, Joined, QualifiedName};
use crate::term::Scope;

/// The name of a function as a call gives it. Operators and casts have names too.
#[derive(Clone)]
pub struct Name<'a> {
    keyspace: Option<&'a str>,
    name: Cow<'a, str>,
}

impl<'a> Name<'a> {
    pub const COUNT_ROWS: Self = Self::system(Cow::Borrowed("count_rows"));
    pub const NEGATE: Self = Self::system(Cow::Borrowed("_negate"));

    const fn system(name: Cow<'a, str>) -> Self {
        Self { keyspace: Some("system"), name }
    }

    pub fn written(name: &'a QualifiedName) -> Self {
        Self { keyspace: name.keyspace.as_deref(), name: Cow::Borrowed(&name.name) }
    }

    pub fn operator(operator: Arithmetic) -> Self {
        Self::system(operator.function_name().into())
    }

    pub fn cast(ty: &CqlType) -> Self {
        Self::system(format!("cast_as_{ty}").into())
    }

    /// The bare name, unless it is in a keyspace where nothing is built in.
    pub fn built_in(&self) -> Option<&str> {
        matches!(self.keyspace, None | Some("system")).then_some(&self.name)
    }
}

impl Display for Name<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.keyspace.map_or(Ok(()), |keyspace| write!(f, "{keyspace}."))?;
        f.write_str(&self.name)
    }
}

/// A call to resolve.
pub struct Request<'a> {
    pub name: &'a Name<'a>,
    pub arguments: &'a [&'a dyn Argument],
    /// The type that the result is assigned to. A selection has none.
    pub receiver: Option<&'a CqlType>,
    pub scope: &'a Scope<'a>,
}

impl Request<'_> {
    /// The function that is meant, or `None` if there is none of this name.
    pub fn resolve(&self) -> CqlResult<Option<Function>> {
        let Some(name) = self.name.built_in() else { return Ok(None) };
        let mut overloads = match name {
            "token" => vec![self.token()],
            _ => match generic::lookup(name) {
                Some(generic) => vec![generic.instantiate(name, self)?],
                None => library::overloads(name),
            },
        };
        let chosen = match &overloads[..] {
            [] => return Ok(None),
            [only] => self.check_arguments(name, only).map(|()| 0)?,
            _ => match self.best(&overloads)?[..] {
                [best] => best,
                ref tied => return Err(self.undecided(name, &overloads, tied)),
            },
        };
        Ok(Some(Function { name: name.to_owned(), signature: overloads.swap_remove(chosen) }))
    }

    /// How the result suits the receiver. A call that does not resolve fits weakly, so that its own error is the
    /// one that is reported, and so does one whose types depend on its context.
    pub fn fit(&self) -> Fit {
        let overloads = self.name.built_in().map(library::overloads).unwrap_or_default();
        let chosen = match &overloads[..] {
            [only] => self.fit_arguments(only).is_ok_and(Fit::is_assignable).then_some(only),
            _ => self.best(&overloads).ok().filter(|best| best.len() == 1).map(|best| &overloads[best[0]]),
        };
        chosen.zip(self.receiver).map_or(Fit::Weak, |(chosen, receiver)| Fit::declared(&chosen.returns, receiver))
    }

    fn token(&self) -> Signature {
        let Scope { table, partitioner, .. } = self.scope;
        let key = table.partition_key().iter().map(|column| column.ty.clone());
        Signature::new(key, partitioner.token_type(), Body::Token(*partitioner))
    }

    fn fit_arguments(&self, overload: &Signature) -> CqlResult<Fit> {
        if overload.parameters.len() != self.arguments.len() {
            return Ok(Fit::No);
        }
        Fit::all(self.arguments.iter().zip(&overload.parameters).map(|(argument, ty)| argument.fit(ty)))
    }

    /// The positions of the overloads that fit best.
    fn best(&self, overloads: &[Signature]) -> CqlResult<Vec<usize>> {
        let (mut best_fit, mut best) = (Fit::Weak, Vec::new());
        for (index, overload) in overloads.iter().enumerate() {
            if self.receiver.is_none_or(|receiver| Fit::value(&overload.returns, receiver).is_assignable()) {
                match self.fit_arguments(overload)? {
                    fit if fit > best_fit => (best_fit, best) = (fit, vec![index]),
                    fit if fit == best_fit => best.push(index),
                    _ => {}
                }
            }
        }
        // An operation on literals is done in the receiver's type, so `1 / 2` is a half for a double.
        let in_receivers_type = |overload: &Signature| {
            matches!(overload.body, Body::Operator(_)) && overload.parameters.iter().all(|ty| Some(ty) == self.receiver)
        };
        let has_marker = self.arguments.iter().any(|argument| argument.shape() == Shape::Marker);
        let preferred = best.iter().find(|&&index| !has_marker && in_receivers_type(&overloads[index]));
        // Such an operation therefore fits many types exactly. Cassandra takes any of them, and we the first.
        let chosen = preferred.or(best.first().filter(|_| best_fit == Fit::Exact));
        Ok(chosen.copied().map_or(best, |index| vec![index]))
    }

    fn check_arguments(&self, name: &str, only: &Signature) -> CqlResult<()> {
        let (required, provided) = (only.parameters.len(), self.arguments.len());
        if required != provided {
            return Err(invalid!(
                "Invalid number of arguments in call to function system.{name}: {required} required but {provided} provided"
            ));
        }
        for (index, (argument, ty)) in self.arguments.iter().zip(&only.parameters).enumerate() {
            if !argument.fit(ty)?.is_assignable() {
                return Err(invalid!(
                    "Type error: {argument} cannot be passed as argument {index} of function system.{name} of type {ty}"
                ));
            }
        }
        Ok(())
    }

    /// The error for a call that fits no overload, or those at `tied` equally.
    fn undecided(&self, name: &str, overloads: &[Signature], tied: &[usize]) -> CqlError {
        let written = self.name;
        match (overloads[0].body, self.arguments, tied) {
            (Body::Operator(operator), [left, right], []) => {
                invalid!("the '{operator}' operation is not supported between {left} and {right}")
            }
            (Body::Operator(operator), [left, right], _) => invalid!(
                "Ambiguous '{operator}' operation with args {left} and {right}: \
                 use type hint to disambiguate, example '(int) ?'"
            ),
            (_, _, []) => invalid!(
                "Invalid call to function {written}, none of its type signatures match (known type signatures: {})",
                Joined(overloads.iter().map(|overload| overload.named(name)))
            ),
            (Body::Negate, ..) => invalid!("Ambiguous negation: use type casts to disambiguate"),
            _ => invalid!(
                "Ambiguous call to function {written} (can be matched by following signatures: {}): \
                 use type casts to disambiguate",
                Joined(tied.iter().map(|&index| overloads[index].named(name)))
            ),
        }
    }
}
