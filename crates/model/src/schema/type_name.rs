//! A type as CQL text.

use std::fmt::{self, Display, Formatter};

use super::Quoted;
use crate::CqlType;

impl Display for CqlType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut freezable = |frozen: bool, ty: fmt::Arguments<'_>| {
            if frozen { write!(f, "frozen<{ty}>") } else { f.write_fmt(ty) }
        };
        match self {
            Self::List { element, frozen } => freezable(*frozen, format_args!("list<{element}>")),
            Self::Set { element, frozen } => freezable(*frozen, format_args!("set<{element}>")),
            Self::Map { key, value, frozen } => freezable(*frozen, format_args!("map<{key}, {value}>")),
            Self::User { definition, frozen } => freezable(*frozen, format_args!("{}", Quoted(&definition.name))),
            Self::Tuple(fields) => {
                let fields: Vec<_> = fields.iter().map(Self::to_string).collect();
                write!(f, "frozen<tuple<{}>>", fields.join(", "))
            }
            Self::Vector { element, dimension } => write!(f, "vector<{element}, {dimension}>"),
            native => f.write_str(&format!("{native:?}").to_lowercase()),
        }
    }
}
