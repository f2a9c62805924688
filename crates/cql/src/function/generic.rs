//! The functions that take many types, and get their signature from the arguments of each call.

use model::schema::Similarity;
use model::{CqlResult, CqlType, invalid};

use super::aggregate::Kind;
use super::{Argument, Body, Call, Fit, Output, Request, Shape, Signature, Surroundings, collection, mask};
use crate::syntax::ast::Joined;
use crate::value::{is_duration_error, json};

pub struct Generic {
    parameters: &'static [Parameter],
    /// How many of the last parameters may be left out.
    optional: usize,
    returns: Returns,
    body: Body,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Parameter {
    Any,
    /// Any type, which is the receiver's if the argument has none.
    AnyOrReceiver,
    /// The type of the first argument.
    Same,
    Int,
    Text,
    /// Text or ascii, whichever the argument is.
    String,
    Collection,
    SetOrList,
    Numbers,
    Map,
    Floats,
}

enum Returns {
    Fixed(CqlType),
    /// Worked out from the type of the first argument.
    Derived(fn(&CqlType) -> CqlType),
    Receiver,
}

pub fn lookup(name: &str) -> Option<Generic> {
    use {Body::*, Parameter::*, Returns::*};
    fn child(ty: &CqlType, index: usize) -> CqlType {
        ty.child(index).unwrap_or(ty).clone()
    }
    let (same, element) = (Derived(CqlType::clone), Derived(|ty| child(ty, 0)));
    let (parameters, optional, returns, body): (&[_], _, _, _) = match name {
        "min" => (&[AnyOrReceiver], 0, same, Aggregate(Kind::Min)),
        "max" => (&[AnyOrReceiver], 0, same, Aggregate(Kind::Max)),
        "to_json" | "tojson" => (&[Any], 0, Fixed(CqlType::Text), Pure(to_json)),
        "from_json" | "fromjson" => (&[Text], 0, Receiver, Volatile(from_json)),
        "map_keys" => (&[Map], 0, Derived(|ty| CqlType::set(child(ty, 0)).freeze()), Pure(collection::keys)),
        "map_values" => (&[Map], 0, Derived(|ty| CqlType::list(child(ty, 1)).freeze()), Pure(collection::values)),
        "collection_count" => (&[Collection], 0, Fixed(CqlType::Int), Pure(collection::count)),
        "collection_min" => (&[SetOrList], 0, element, Pure(|call| collection::aggregate(Kind::Min, call))),
        "collection_max" => (&[SetOrList], 0, element, Pure(|call| collection::aggregate(Kind::Max, call))),
        "collection_sum" => (&[Numbers], 0, element, Pure(|call| collection::aggregate(Kind::Sum, call))),
        "collection_avg" => (&[Numbers], 0, element, Pure(|call| collection::aggregate(Kind::Average, call))),
        "similarity_cosine" => {
            (&[Floats, Floats], 0, Fixed(CqlType::Float), Pure(|call| collection::similarity(Similarity::Cosine, call)))
        }
        "similarity_euclidean" => (
            &[Floats, Floats],
            0,
            Fixed(CqlType::Float),
            Pure(|call| collection::similarity(Similarity::Euclidean, call)),
        ),
        "similarity_dot_product" => (
            &[Floats, Floats],
            0,
            Fixed(CqlType::Float),
            Pure(|call| collection::similarity(Similarity::DotProduct, call)),
        ),
        "mask_null" => (&[Any], 0, same, Pure(|_| Ok(None))),
        "mask_default" => (&[Any], 0, same, Pure(mask::default)),
        "mask_replace" => (&[AnyOrReceiver, Same], 0, same, Pure(|call| Ok(call.bytes(1).map(Vec::from)))),
        "mask_inner" => (&[String, Int, Int, Text], 1, same, Pure(mask::inner)),
        "mask_outer" => (&[String, Int, Int, Text], 1, same, Pure(mask::outer)),
        "mask_hash" => (&[Any, Text], 1, Fixed(CqlType::Blob), Pure(mask::hash)),
        _ => return None,
    };
    Some(Generic { parameters, optional, returns, body })
}

impl Generic {
    pub fn instantiate(&self, name: &str, request: &Request) -> CqlResult<Signature> {
        let Request { arguments, receiver, .. } = *request;
        if !(self.parameters.len() - self.optional..=self.parameters.len()).contains(&arguments.len()) {
            return Err(invalid!("Invalid number of arguments for function {}", self.describe(name)));
        }
        let pairs = || self.parameters.iter().zip(arguments);
        let own: Vec<_> = pairs().map(|(parameter, argument)| parameter.infer(*argument, receiver)).collect();
        let mut types = Vec::new();
        for (index, (parameter, argument)) in pairs().enumerate() {
            let ty = match parameter {
                Parameter::Same => own[0].clone(),
                Parameter::Floats => own[index].clone().or_else(|| own[1 - index].clone()),
                _ => own[index].clone(),
            };
            let Some(ty) = ty else {
                let function = self.describe(name);
                return Err(invalid!(
                    "Cannot infer type of argument {argument} in call to function {function}: use type casts to disambiguate"
                ));
            };
            types.push(parameter.admit(&ty).map_err(|wanted| {
                invalid!("Function system.{name} requires {wanted}, but found argument {argument} of type {ty}")
            })?);
        }
        if self.parameters[0] == Parameter::Floats && types[0] != types[1] {
            return Err(invalid!("All arguments must have the same vector dimensions"));
        }
        let returns = match &self.returns {
            Returns::Fixed(ty) => ty.clone(),
            Returns::Derived(derive) => derive(&types[0]),
            Returns::Receiver => receiver
                .cloned()
                .ok_or_else(|| invalid!("{name}() cannot be used in the selection clause of a SELECT statement"))?,
        };
        Ok(Signature::new(types, returns, self.body))
    }

    pub fn as_mask(&self, ty: &CqlType, arguments: usize) -> Signature {
        let parameters = self.parameters.iter().take(1 + arguments).map(|parameter| match parameter {
            Parameter::Int => CqlType::Int,
            Parameter::Text => CqlType::Text,
            _ => ty.clone(),
        });
        Signature::new(
            parameters,
            if let Returns::Fixed(fixed) = &self.returns { fixed } else { ty }.clone(),
            self.body,
        )
    }

    fn describe(&self, name: &str) -> String {
        let required = self.parameters.len() - self.optional;
        let parameters = self.parameters.iter().enumerate().map(|(index, parameter)| match index < required {
            true => parameter.label().to_owned(),
            false => format!("[{}]", parameter.label()),
        });
        format!("system.{name}({})", Joined(parameters))
    }
}

impl Parameter {
    fn label(self) -> &'static str {
        match self {
            Self::Any | Self::AnyOrReceiver | Self::Same => "any",
            Self::Int => "int",
            Self::Text => "text",
            Self::String => "[text|varchar|ascii]",
            Self::Collection => "collection",
            Self::SetOrList | Self::Numbers => "numeric_set_or_list",
            Self::Map => "map",
            Self::Floats => "vector<float, n>",
        }
    }

    /// The type of an argument for this parameter, as far as it can be told without the other arguments.
    fn infer(self, argument: &dyn Argument, receiver: Option<&CqlType>) -> Option<CqlType> {
        if let (Self::Floats, Shape::Brackets(length @ 1..)) = (self, argument.shape()) {
            return Some(CqlType::Vector { element: CqlType::Float.into(), dimension: length as u32 });
        }
        argument.natural_type().or_else(|| match self {
            Self::AnyOrReceiver | Self::Floats => receiver.cloned(),
            Self::Int => Some(CqlType::Int),
            Self::Text | Self::String => Some(CqlType::Text),
            _ => None,
        })
    }

    /// This parameter's type for an argument of type `ty`, or else what it requires.
    fn admit(self, ty: &CqlType) -> Result<CqlType, &'static str> {
        let is_text = Fit::value(ty, &CqlType::Text).is_assignable();
        let element = ty.child(0).filter(|_| matches!(ty, CqlType::List { .. } | CqlType::Set { .. }));
        let (admitted, wanted) = match self {
            Self::Any | Self::AnyOrReceiver | Self::Same => (true, ""),
            Self::Text if is_text => return Ok(CqlType::Text),
            Self::Text => (false, "an argument of type text"),
            Self::Int => (*ty == CqlType::Int, "an argument of type int"),
            Self::String => (is_text, "an argument of type [text|varchar|ascii]"),
            Self::Collection => (ty.is_collection(), "a collection argument"),
            Self::SetOrList => (element.is_some(), "a set or list argument"),
            Self::Numbers => (element.is_some_and(CqlType::is_number), "a numeric set/list argument"),
            Self::Map => (matches!(ty, CqlType::Map { .. }), "a map argument"),
            Self::Floats => (
                matches!(ty, CqlType::Vector { element, .. } if **element == CqlType::Float),
                "a float vector argument",
            ),
        };
        if admitted { Ok(ty.clone()) } else { Err(wanted) }
    }
}

fn to_json(call: &Call) -> Output {
    let mut out = Vec::new();
    match call.value(0) {
        Some(value) => json::write(call.parameter(0), value, &mut out)?,
        None => out.extend_from_slice(b"null"),
    }
    Ok(Some(out))
}

fn from_json(call: &Call, surroundings: &dyn Surroundings) -> Output {
    let Some(text) = call.bytes(0).map(String::from_utf8_lossy) else { return Ok(None) };
    let node = json::Node::parse(&text)
        .map_err(|error| call.function.fail(format_args!("Could not decode JSON string '{text}': {error}")))?;
    json::read(call.returns(), &node, surroundings)
        .map_err(|error| if is_duration_error(&error) { error } else { call.function.failure(error.to_string()) })
}
