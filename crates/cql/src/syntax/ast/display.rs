//! Prints syntax as Cassandra's error messages do, which is not always as CQL that would parse.

use std::fmt::{self, Display, Formatter};

pub use model::schema::Quoted;

use super::{Arithmetic, CellMetadata, ConstantKind, Operator, QualifiedName, Relation, Term, Test, TypeName};

/// Displays the items of an iterator with ", " between them.
pub struct Joined<I>(pub I);

impl<I: Clone + IntoIterator<Item: Display>> Display for Joined<I> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, item) in self.0.clone().into_iter().enumerate() {
            if index > 0 {
                f.write_str(", ")?;
            }
            item.fmt(f)?;
        }
        Ok(())
    }
}

fn entries<K: Display, V: Display>(f: &mut Formatter<'_>, entries: &[(K, V)]) -> fmt::Result {
    write!(f, "{{{}}}", Joined(entries.iter().map(|(key, value)| fmt::from_fn(move |f| write!(f, "{key}: {value}")))))
}

/// Cassandra keeps columns and fields in Java hash tables, whose order then shows in column names and errors.
pub(crate) fn in_hash_order<T>(mut items: Vec<T>, name: impl Fn(&T) -> &str) -> Vec<T> {
    let step = |hash: i32, byte: u8| hash.wrapping_mul(31).wrapping_add(byte.cast_signed().into());
    let count = items.len();
    items.sort_by_key(|item| bucket(name(item).bytes().rev().fold(1, step), count, 16));
    items
}

/// The same for the names of options, in a table that starts with two buckets.
pub(crate) fn options_in_hash_order(mut names: Vec<&str>) -> Vec<&str> {
    let step = |hash: i32, unit: u16| hash.wrapping_mul(31).wrapping_add(unit.into());
    let count = names.len();
    names.sort_by_key(|name| [2, 16].map(|least| bucket(name.encode_utf16().fold(0, step), count, least)));
    names
}

/// Where `hash` goes in a table that has grown from `least` buckets to hold `count` items.
fn bucket(hash: i32, count: usize, least: usize) -> usize {
    let hash = hash.cast_unsigned();
    (hash ^ (hash >> 16)) as usize % (count * 4).div_ceil(3).next_power_of_two().max(least)
}

/// Without quotes.
impl Display for QualifiedName<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(keyspace) = &self.keyspace {
            write!(f, "{keyspace}.")?;
        }
        f.write_str(&self.name)
    }
}

impl Display for Term<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(constant) if constant.kind == ConstantKind::String => write!(f, "'{}'", constant.text),
            Self::Constant(constant) => f.write_str(&constant.text),
            Self::Null => f.write_str("NULL"),
            Self::Marker(_) => f.write_str("?"),
            Self::List(items) => write!(f, "[{}]", Joined(items)),
            Self::Set(items) => write!(f, "{{{}}}", Joined(items)),
            Self::Map(pairs) => entries(f, pairs),
            Self::Tuple(items) => write!(f, "({})", Joined(items)),
            Self::UserType(fields) => {
                entries(f, &in_hash_order(fields.iter().map(|(name, term)| (name, term)).collect(), |(name, _)| name))
            }
            Self::TypeHint { ty, term } => write!(f, "({ty}){term}"),
            Self::Cast { term, ty } => write!(f, "system.cast_as_{ty}({term})"),
            Self::Call { function, arguments } => {
                if let Some(keyspace) = &function.keyspace {
                    write!(f, "{}.", Quoted(keyspace))?;
                }
                match &*function.name {
                    "token" => write!(f, "token({})", Joined(arguments)),
                    name => write!(f, "{}({})", Quoted(name), Joined(arguments)),
                }
            }
            Self::Arithmetic { operator, left, right } => {
                write!(f, "system.\"{}\"({left}, {right})", operator.function_name())
            }
            Self::Negate(term) => write!(f, "system.\"_negate\"({term})"),
        }
    }
}

impl Display for TypeName<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut freezable = |frozen: bool, ty: fmt::Arguments<'_>| {
            if frozen { write!(f, "frozen<{ty}>") } else { f.write_fmt(ty) }
        };
        match self {
            Self::Native(ty) => ty.fmt(f),
            Self::List { element, frozen } => freezable(*frozen, format_args!("list<{element}>")),
            Self::Set { element, frozen } => freezable(*frozen, format_args!("set<{element}>")),
            Self::Map { key, value, frozen } => freezable(*frozen, format_args!("map<{key}, {value}>")),
            Self::Tuple(fields) => write!(f, "tuple<{}>", Joined(fields)),
            Self::Vector { element, dimension } => write!(f, "vector<{element}, {dimension}>"),
            Self::User { name, frozen } => freezable(*frozen, format_args!("{name}")),
        }
    }
}

impl Display for Relation<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Column { column, test } => write!(f, "{} {test}", Quoted(column)),
            Self::Element { column, key, operator, value } => write!(f, "{}[{key}] {operator} {value}", Quoted(column)),
            Self::Tuple { columns, test } => write!(f, "({}) {test}", Joined(columns.iter().map(|c| Quoted(c)))),
            Self::Expression { index, value } => write!(f, "expr({}, {value})", Quoted(index)),
            Self::Token { columns, operator, value } => {
                write!(f, "token({}) {operator} {value}", Joined(columns.iter().map(|c| Quoted(c))))
            }
        }
    }
}

impl Display for Test<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Compare(operator, value) => write!(f, "{operator} {value}"),
            Self::In(values) => write!(f, "IN ({})", Joined(values)),
            Self::InMarker(_) => f.write_str("IN ?"),
        }
    }
}

impl Display for Operator {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Eq => "=",
            Self::NotEq => "!=",
            Self::Lt => "<",
            Self::LtEq => "<=",
            Self::Gt => ">",
            Self::GtEq => ">=",
            Self::Contains => "CONTAINS",
            Self::ContainsKey => "CONTAINS KEY",
            Self::Like => "LIKE",
            Self::IsNot => "IS NOT",
        })
    }
}

impl Display for Arithmetic {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Modulo => "%",
        })
    }
}

impl Display for ConstantKind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::String => "STRING",
            Self::Integer => "INTEGER",
            Self::Float => "FLOAT",
            Self::Boolean => "BOOLEAN",
            Self::Duration => "DURATION",
            Self::Uuid => "UUID",
            Self::Hex => "HEX",
        })
    }
}

impl Display for CellMetadata {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::WriteTime => "writetime",
            Self::MaxWriteTime => "maxwritetime",
            Self::Ttl => "ttl",
        })
    }
}
