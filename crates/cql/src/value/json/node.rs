//! A JSON value that is taken apart one level at a time, as far as the CQL type that it is read for asks.
//!
//! So numbers keep all their digits, and no depth of nesting in the text costs any stack.

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};

use serde::Deserialize;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::syntax::ast::Joined;
use crate::value::text::double_text;

/// How many levels of a value an error message shows in Java's notation, before it shows them as written.
const SHOWN_DEPTH: usize = 8;

pub enum Node<'a> {
    Null,
    Boolean(bool),
    /// A number with no fraction or exponent, as written.
    Integer(&'a str),
    /// Any other number, as written.
    Real(&'a str),
    String(Cow<'a, str>),
    Array(Vec<&'a RawValue>),
    Object(Vec<(Cow<'a, str>, &'a RawValue)>),
}

impl<'a> Node<'a> {
    /// The first value in `text`. Like Cassandra, this ignores what follows it.
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        let mut parser = serde_json::Deserializer::from_str(text);
        Ok(match text.trim_ascii_start().as_bytes().first() {
            Some(b'"') => Self::String(Str::deserialize(&mut parser)?.0),
            Some(b'[') => Self::Array(Vec::deserialize(&mut parser)?),
            Some(b'{') => Self::Object(serde::Deserializer::deserialize_map(&mut parser, Members)?),
            _ => match <&RawValue>::deserialize(&mut parser)?.get() {
                "null" => Self::Null,
                word @ ("true" | "false") => Self::Boolean(word == "true"),
                number if number.contains(['.', 'e', 'E']) => Self::Real(number),
                number => Self::Integer(number),
            },
        })
    }

    /// The Java class that Cassandra's errors call this value.
    pub fn class(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean(_) => "Boolean",
            Self::Integer(text) if text.parse::<i32>().is_ok() => "Integer",
            Self::Integer(text) if text.parse::<i64>().is_ok() => "Long",
            Self::Integer(_) => "BigInteger",
            Self::Real(_) => "Double",
            Self::String(_) => "String",
            Self::Array(_) => "ArrayList",
            Self::Object(_) => "LinkedHashMap",
        }
    }

    fn show(&self, depth: usize, f: &mut Formatter<'_>) -> fmt::Result {
        let nested = |raw: &'a RawValue| {
            fmt::from_fn(move |f| match Node::parse(raw.get()) {
                Ok(node) if depth < SHOWN_DEPTH => node.show(depth + 1, f),
                _ => raw.fmt(f),
            })
        };
        match self {
            Self::Null => f.write_str("null"),
            Self::Boolean(value) => value.fmt(f),
            Self::Integer(text) => f.write_str(text),
            Self::Real(text) => f.write_str(&double_text(text.parse().unwrap_or(f64::NAN))),
            Self::String(text) => f.write_str(text),
            Self::Array(items) => write!(f, "[{}]", Joined(items.iter().map(|item| nested(item)))),
            Self::Object(members) => {
                write!(f, "{{{}}}", Joined(members.iter().map(|(key, value)| format!("{key}={}", nested(value)))))
            }
        }
    }
}

/// As Cassandra's errors show it.
impl Display for Node<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.show(0, f)
    }
}

/// A string that is borrowed unless it has escapes.
#[derive(Deserialize)]
struct Str<'a>(#[serde(borrow)] Cow<'a, str>);

/// Reads an object's members in the order in which they are written.
struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(Cow<'a, str>, &'a RawValue)>;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some((Str(key), value)) = map.next_entry()? {
            members.push((key, value));
        }
        Ok(members)
    }
}
