//! Values printed as CQL.

use std::fmt::{self, Display, Formatter};

use model::CqlType;
use model::schema::Quoted;
use model::types::composite;

use super::Text;

/// Displays a valid value, or null, as a literal that gives it back.
#[derive(Clone, Copy)]
pub struct Literal<'a>(pub &'a CqlType, pub Option<&'a [u8]>);

impl Display for Literal<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        use CqlType as T;
        let Self(ty, Some(value)) = *self else { return f.write_str("null") };
        let text = Text(ty, value);
        let [open, close] = match ty {
            T::Ascii | T::Text | T::Timestamp | T::Date | T::Time | T::Inet => {
                return write!(f, "'{}'", text.to_string().replace('\'', "''"));
            }
            T::Blob => return write!(f, "0x{text}"),
            _ if value.is_empty() => return f.write_str("null"),
            T::List { .. } | T::Vector { .. } => ['[', ']'],
            T::Set { .. } | T::Map { .. } | T::User { .. } => ['{', '}'],
            T::Tuple(_) => ['(', ')'],
            _ => return text.fmt(f),
        };
        write!(f, "{open}")?;
        for (index, (part_ty, part)) in composite::parts(ty, value).enumerate() {
            if index > 0 {
                f.write_str(if matches!(ty, T::Map { .. }) && index % 2 == 1 { ": " } else { ", " })?;
            }
            if let T::User { definition, .. } = ty {
                write!(f, "{}: ", Quoted(&definition.fields[index].0))?;
            }
            Literal(part_ty, part).fmt(f)?;
        }
        write!(f, "{close}")
    }
}
