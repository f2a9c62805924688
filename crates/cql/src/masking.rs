//! Masks on columns: checking one that a statement defines, and applying or printing one that a table has.

use std::fmt::{self, Display, Formatter};

use model::schema::{Column, Mask, Table};
use model::{CqlResult, CqlType, invalid};

use crate::function::{Function, Name};
use crate::syntax::ast::{self, Joined};
use crate::term::{self, Checker, Markers, Receiver, Scope, Term};
use crate::value::Literal;

/// Whether a plan gives masked columns as they are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sight {
    #[default]
    Clear,
    Masked,
}

/// A column's mask, ready to run. It displays as the call that defines it.
#[derive(Clone, Debug)]
pub struct Masker {
    function: Function,
    arguments: Vec<Option<Vec<u8>>>,
}

impl Masker {
    /// `None` if the column has no mask.
    pub fn of(table: &Table, column: &Column) -> Option<Self> {
        let Mask { function, arguments, .. } = table.mask(column.id)?;
        let function = Function::mask(function, &column.ty, arguments.len()).expect("a mask is checked when it is set");
        Some(Self { function, arguments: arguments.clone() })
    }

    /// Null if the function fails.
    pub fn apply(&self, value: Option<&[u8]>) -> Option<Vec<u8>> {
        let arguments = Vec::from_iter([value].into_iter().chain(self.arguments.iter().map(Option::as_deref)));
        self.function.fold(&arguments)?.ok()?
    }

    pub(crate) fn around(self, value: Term) -> Term {
        Term::call(self.function, [value].into_iter().chain(self.arguments.into_iter().map(Term::constant)).collect())
    }

    pub fn function_name(&self) -> &str {
        &self.function.name
    }

    /// Those that follow the column's value.
    pub fn arguments(&self) -> impl Iterator<Item = (&CqlType, Option<&[u8]>)> + Clone {
        self.function.signature.parameters[1..].iter().zip(self.arguments.iter().map(Option::as_deref))
    }
}

impl Display for Masker {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "system.{}({})", self.function.name, Joined(self.arguments().map(|(ty, value)| Literal(ty, value))))
    }
}

/// Checks a mask for a column of the scope's table.
pub(crate) fn define(mask: &ast::Mask, column: &Column, scope: &Scope) -> CqlResult<Mask> {
    let (Column { name, ty, .. }, called) = (column, Name::written(&mask.function));
    let call = format!("{called}({})", Joined(&mask.arguments));
    let function = Checker::new(scope).resolve_on(ty, &called, &mask.arguments)?.ok_or_else(|| {
        invalid!("Unable to find masking function for {name}, no declared function matches the signature {call}")
    })?;
    if function.is_aggregate() {
        return Err(invalid!("Aggregate function {call} cannot be used for masking table columns"));
    }
    let Some(function) = Function::mask(&function.name, ty, mask.arguments.len()) else {
        return Err(invalid!("Not-masking function {call} cannot be used for masking table columns"));
    };
    let returns = &function.signature.returns;
    if returns != ty {
        return Err(invalid!(
            "Masking function {call} return type is {returns}. This is different to the type of the masked column \
             {name} of type {ty}. Masking functions can only be attached to table columns if they return the same \
             data type as the masked column."
        ));
    }
    let mut values = vec![None];
    for (argument, ty) in mask.arguments.iter().zip(&function.signature.parameters[1..]) {
        let term = term::prepare(argument, Receiver { name, ty }, scope, &mut Markers::new(0))?;
        let value = term.as_constant().ok_or_else(|| invalid!("The argument {argument} of a mask must be constant"))?;
        values.push(value.map(Vec::from));
    }
    // Otherwise a bad argument would show only when some role reads the column.
    function.fold(&Vec::from_iter(values.iter().map(Option::as_deref))).transpose()?;
    Ok(Mask { column: column.id, function: function.name, arguments: values.split_off(1) })
}
