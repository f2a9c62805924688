//! Types as text: in CQL, and as the Java class names that the protocol and some errors use.

use std::fmt::{self, Display, Formatter, Write};

use super::CqlType;
use crate::schema::Quoted;

/// The type as Cassandra prints it in `system_schema`, DESCRIBE and errors. A tuple is always frozen.
impl Display for CqlType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let frozen = self.is_frozen() || matches!(self, Self::Tuple(_));
        if frozen {
            f.write_str("frozen<")?;
        }
        match self {
            Self::User { definition, .. } => Quoted(&definition.name).fmt(f)?,
            Self::Vector { element, dimension } => write!(f, "vector<{element}, {dimension}>")?,
            native if native.is_native() => f.write_str(self.keyword())?,
            _ => {
                write!(f, "{}<", self.keyword())?;
                for (index, child) in self.children().enumerate() {
                    write!(f, "{}{child}", if index == 0 { "" } else { ", " })?;
                }
                f.write_char('>')?;
            }
        }
        if frozen { f.write_char('>') } else { Ok(()) }
    }
}

impl CqlType {
    /// The name of a native type, or of the kind of any other: `int`, `map`, `UDT`.
    pub fn keyword(&self) -> &'static str {
        self.names().0
    }

    /// Cassandra's class for this type, without package or parameters: `Int32Type`.
    pub fn class_name(&self) -> &'static str {
        self.names().1
    }

    /// Cassandra's class for this type with its package and parameters, as the protocol names a custom type.
    pub fn marshal_class(&self) -> String {
        Class { ty: self, inside_frozen: false }.to_string()
    }

    /// Whether this is a collection or user type that is stored as one cell.
    pub fn is_frozen(&self) -> bool {
        (self.is_collection() || matches!(self, Self::User { .. })) && !self.is_multi_cell()
    }

    fn names(&self) -> (&'static str, &'static str) {
        match self {
            Self::Ascii => ("ascii", "AsciiType"),
            Self::BigInt => ("bigint", "LongType"),
            Self::Blob => ("blob", "BytesType"),
            Self::Boolean => ("boolean", "BooleanType"),
            Self::Counter => ("counter", "CounterColumnType"),
            Self::Date => ("date", "SimpleDateType"),
            Self::Decimal => ("decimal", "DecimalType"),
            Self::Double => ("double", "DoubleType"),
            Self::Duration => ("duration", "DurationType"),
            Self::Float => ("float", "FloatType"),
            Self::Inet => ("inet", "InetAddressType"),
            Self::Int => ("int", "Int32Type"),
            Self::LexicalUuid => ("'org.apache.cassandra.db.marshal.LexicalUUIDType'", "LexicalUUIDType"),
            Self::SmallInt => ("smallint", "ShortType"),
            Self::Text => ("text", "UTF8Type"),
            Self::Time => ("time", "TimeType"),
            Self::Timestamp => ("timestamp", "TimestampType"),
            Self::TimeUuid => ("timeuuid", "TimeUUIDType"),
            Self::TinyInt => ("tinyint", "ByteType"),
            Self::Uuid => ("uuid", "UUIDType"),
            Self::VarInt => ("varint", "IntegerType"),
            Self::List { .. } => ("list", "ListType"),
            Self::Set { .. } => ("set", "SetType"),
            Self::Map { .. } => ("map", "MapType"),
            Self::Tuple(_) => ("tuple", "TupleType"),
            Self::User { .. } => ("UDT", "UserType"),
            Self::Vector { .. } => ("vector", "VectorType"),
        }
    }
}

/// A type's class. Only the outermost frozen type is wrapped in `FrozenType`.
struct Class<'a> {
    ty: &'a CqlType,
    inside_frozen: bool,
}

impl Display for Class<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        const PACKAGE: &str = "org.apache.cassandra.db.marshal";
        let inside_frozen = self.inside_frozen || self.ty.is_frozen() || matches!(self.ty, CqlType::Tuple(_));
        let class = |ty| Class { ty, inside_frozen };

        let wrap = self.ty.is_frozen() && !self.inside_frozen;
        if wrap {
            write!(f, "{PACKAGE}.FrozenType(")?;
        }
        write!(f, "{PACKAGE}.{}", self.ty.class_name())?;
        match self.ty {
            native if native.is_native() => return Ok(()),
            CqlType::Vector { element, dimension } => write!(f, "({} , {dimension}", class(element))?,
            CqlType::User { definition, .. } => {
                write!(f, "({},{}", definition.keyspace, hex::encode(&definition.name))?;
                for (name, ty) in &definition.fields {
                    write!(f, ",{}:{}", hex::encode(name), class(ty))?;
                }
            }
            other => {
                for (index, child) in other.children().enumerate() {
                    write!(f, "{}{}", if index == 0 { '(' } else { ',' }, class(child))?;
                }
            }
        }
        f.write_str(if wrap { "))" } else { ")" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_print_as_cassandra_prints_them() {
        let pair = CqlType::Tuple([CqlType::Int, CqlType::Text].into());
        let map = CqlType::map(pair, CqlType::list(CqlType::Uuid)).freeze();
        assert_eq!(map.to_string(), "frozen<map<frozen<tuple<int, text>>, frozen<list<uuid>>>>");
        let vector = CqlType::Vector { element: CqlType::Float.into(), dimension: 2 };
        assert_eq!(vector.to_string(), "vector<float, 2>");
        assert_eq!(
            vector.marshal_class(),
            "org.apache.cassandra.db.marshal.VectorType(org.apache.cassandra.db.marshal.FloatType , 2)"
        );
    }
}
