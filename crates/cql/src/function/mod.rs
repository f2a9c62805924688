//! The built-in functions, casts, operators and aggregates. All of them work on protocol bytes.
//!
//! A call is first [resolved](resolve): its name gives either a list of overloads ([`library`]) or a rule that
//! makes one from the types of the arguments ([`generic`]), and the arguments pick one by how well they [`Fit`].
//! The resulting [`Function`] has fixed types, so running it decides nothing more.
//!
//! Where Cassandra would wrap around or lose digits without a word, these give the exact answer or fail.

mod aggregate;
mod arithmetic;
mod collection;
mod decimal;
mod fit;
mod generic;
mod library;
mod mask;
mod number;
mod resolve;
mod time;
mod transcendental;

use std::fmt::{self, Display, Formatter};

use model::error::ErrorKind;
use model::key::{Partitioner, partition};
use model::{CqlError, CqlResult, CqlType};
use smallvec::SmallVec;

pub use aggregate::{Accumulator, Aggregate};
pub(crate) use fit::{Argument, Fit, Shape, common_type};
pub(crate) use resolve::{Name, Request};
pub use time::TimeUuids;

use crate::syntax::ast::{Arithmetic, Joined, Quoted};

/// All that a function may know of the world.
pub trait Surroundings: Sync {
    /// Microseconds since 1970.
    fn now_micros(&self) -> i64;
    fn random(&self) -> u64;
    /// The same one for every request to a node.
    fn time_uuids(&self) -> &TimeUuids;
}

/// A function of the `system` keyspace, with the types that one call gives it.
#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub name: String,
    pub signature: Signature,
}

#[derive(Clone, Debug)]
pub(crate) struct Signature {
    pub parameters: SmallVec<CqlType, 2>,
    pub returns: CqlType,
    body: Body,
}

/// A value, or null.
type Output = CqlResult<Option<Vec<u8>>>;

#[derive(Clone, Copy, Debug)]
enum Body {
    Pure(fn(&Call) -> Output),
    /// Pure, and never falls as its first argument rises.
    Monotonic(fn(&Call) -> Output),
    /// May answer differently each time.
    Volatile(fn(&Call, &dyn Surroundings) -> Output),
    Operator(Arithmetic),
    Negate,
    Cast,
    Token(Partitioner),
    Aggregate(aggregate::Kind),
}

impl Signature {
    fn new(parameters: impl IntoIterator<Item = CqlType>, returns: CqlType, body: Body) -> Self {
        Self { parameters: parameters.into_iter().collect(), returns, body }
    }

    /// Displays as Cassandra's errors list a function.
    fn named(&self, name: &str) -> impl Display {
        let parameters = self.parameters.iter().map(|ty| match ty {
            CqlType::Tuple(fields) => format!("tuple<{}>", Joined(fields.iter())),
            _ => ty.to_string(),
        });
        fmt::from_fn(move |f| {
            let name = if name == "token" { name.to_owned() } else { format!("system.{}", Quoted(name)) };
            write!(f, "{name} : ({}) -> {}", Joined(parameters.clone()), self.returns)
        })
    }
}

impl Function {
    /// What `'now'` stands for as a timestamp.
    pub fn current_timestamp() -> Self {
        let signature = Signature::new([], CqlType::Timestamp, Body::Volatile(time::now));
        Self { name: "current_timestamp".into(), signature }
    }

    /// A `mask_*` function of a value of type `ty` and so many more arguments. `None` for any other name.
    pub fn mask(name: &str, ty: &CqlType, arguments: usize) -> Option<Self> {
        let generic = generic::lookup(name).filter(|_| name.starts_with("mask_"))?;
        Some(Self { name: name.into(), signature: generic.as_mask(ty, arguments) })
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.signature.body, Body::Aggregate(_))
    }

    pub fn is_monotonic(&self) -> bool {
        matches!(self.signature.body, Body::Monotonic(_))
    }

    pub fn operator(&self) -> Option<Arithmetic> {
        if let Body::Operator(operator) = self.signature.body { Some(operator) } else { None }
    }

    /// The name of a result column that holds a call with these arguments.
    pub fn column_name(&self, arguments: &[impl Display]) -> String {
        match (self.signature.body, arguments) {
            (Body::Aggregate(_), []) => "count".into(),
            (Body::Operator(operator), [left, right]) => format!("{left} {operator} {right}"),
            (Body::Negate, [operand]) => format!("-{operand}"),
            (Body::Cast, [operand]) => format!("cast({operand} as {})", self.signature.returns),
            _ => format!("system.{}({})", self.name, Joined(arguments)),
        }
    }

    /// Calls a scalar function with values of its parameters' types.
    pub fn call(&self, arguments: &[Option<&[u8]>], surroundings: &dyn Surroundings) -> Output {
        match self.signature.body {
            Body::Volatile(body) => body(&Call { function: self, arguments }, surroundings),
            _ => self.fold(arguments).unwrap_or(Ok(None)),
        }
    }

    /// Like [`Self::call`], or `None` if the arguments alone do not decide the answer.
    pub fn fold(&self, arguments: &[Option<&[u8]>]) -> Option<Output> {
        let call = Call { function: self, arguments };
        Some(match self.signature.body {
            Body::Pure(body) | Body::Monotonic(body) => body(&call),
            Body::Operator(operator) => arithmetic::operate(operator, &call),
            Body::Negate => arithmetic::negate(&call),
            Body::Cast => library::cast(&call),
            Body::Token(partitioner) => Ok(token(partitioner, arguments)),
            Body::Volatile(_) | Body::Aggregate(_) => return None,
        })
    }

    /// The function failure (0x1400) of a call that has no right answer.
    fn fail(&self, reason: impl Display) -> CqlError {
        self.failure(match (self.signature.body, &self.signature.parameters[..]) {
            (Body::Operator(operator), [left, right]) => {
                format!("the operation '{left} {operator} {right}' failed: {reason}")
            }
            (_, parameters) => format!("execution of 'system.{}[{}]' failed: {reason}", self.name, Joined(parameters)),
        })
    }

    fn failure(&self, message: String) -> CqlError {
        let argument_types = self.signature.parameters.iter().map(CqlType::to_string).collect();
        let kind =
            ErrorKind::FunctionFailure { keyspace: "system".into(), function: self.name.clone(), argument_types };
        CqlError::new(kind, message)
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.signature.named(&self.name).fmt(f)
    }
}

/// What the body of a scalar function is given.
struct Call<'a> {
    function: &'a Function,
    arguments: &'a [Option<&'a [u8]>],
}

impl Call<'_> {
    /// An argument's bytes, unless it is null or left out.
    fn bytes(&self, index: usize) -> Option<&[u8]> {
        self.arguments.get(index).copied().flatten()
    }

    /// Like [`Self::bytes`], but an empty value counts as null unless it is a string or blob.
    fn value(&self, index: usize) -> Option<&[u8]> {
        self.bytes(index).filter(|bytes| !bytes.is_empty() || self.parameter(index).has_meaningful_empty())
    }

    fn parameter(&self, index: usize) -> &CqlType {
        &self.function.signature.parameters[index]
    }

    fn returns(&self) -> &CqlType {
        &self.function.signature.returns
    }

    /// Turns a reason for having no answer into this function's failure.
    fn finish(&self, result: Result<Vec<u8>, impl Display>) -> Output {
        result.map(Some).map_err(|reason| self.function.fail(reason))
    }
}

fn token(partitioner: Partitioner, columns: &[Option<&[u8]>]) -> Option<Vec<u8>> {
    let (mut raw, mut token) = (Vec::new(), Vec::new());
    for value in columns {
        partition::push_component((*value)?, columns.len(), &mut raw);
    }
    partitioner.token_of_raw(&raw, &mut token);
    Some(token)
}
