//! Types as Cassandra's files name them: Java classes, with their parameters in parentheses.

use anyhow::{Context, Result, ensure};
use cql::syntax::MAX_DEPTH;
use model::CqlType;
use model::schema::{Column, Order};

#[derive(Clone, Debug)]
pub struct Class {
    /// Without its package. A parameter that is no type, such as a vector's dimension, is also a name.
    name: String,
    parameters: Vec<Class>,
}

impl Class {
    pub fn parse(text: &str) -> Result<Self> {
        let mut rest = text;
        Self::take(&mut rest, 0).filter(|_| rest.is_empty()).with_context(|| format!("it has a malformed type {text}"))
    }

    fn take(text: &mut &str, depth: usize) -> Option<Self> {
        let (word, rest) = text.split_at(text.find(['(', ',', ')']).unwrap_or(text.len()));
        // A field's name comes before a colon.
        let name = word.rsplit(':').next()?.trim().trim_start_matches("org.apache.cassandra.db.marshal.").into();
        let mut parameters = Vec::new();
        *text = rest;
        while let Some(rest) = text.strip_prefix(if parameters.is_empty() { '(' } else { ',' })
            && depth < 2 * MAX_DEPTH
        {
            *text = rest;
            parameters.push(Self::take(text, depth + 1)?);
        }
        if !parameters.is_empty() {
            *text = text.strip_prefix(')')?;
        }
        Some(Self { name, parameters })
    }

    /// The size of every value that is not empty, if values are stored without their lengths.
    pub fn width(&self) -> Option<u64> {
        match (&*self.name, &self.parameters[..]) {
            ("BooleanType", _) => Some(1),
            ("Int32Type" | "FloatType", _) => Some(4),
            ("LongType" | "DoubleType" | "TimestampType" | "DateType", _) => Some(8),
            ("UUIDType" | "TimeUUIDType" | "LexicalUUIDType", _) => Some(16),
            ("ReversedType", [inner]) => inner.width(),
            ("VectorType", [element, dimension]) => element.width()?.checked_mul(dimension.name.parse().ok()?),
            _ => None,
        }
    }

    /// The type of the hidden column of a compact table that has only a key.
    pub fn is_empty_type(&self) -> bool {
        self.name == "EmptyType"
    }

    /// Whether a column of this type has a cell for each element or field.
    pub fn is_multi_cell(&self) -> bool {
        matches!(&*self.name, "ListType" | "SetType" | "MapType" | "UserType")
    }

    /// The types of the columns of a partition key.
    pub fn components(&self) -> &[Self] {
        if self.name == "CompositeType" { &self.parameters } else { std::slice::from_ref(self) }
    }

    /// Checks that a file which has this type for `column` holds its values, in its order.
    pub fn check(&self, column: &Column) -> Result<()> {
        let fits = (self.name == "ReversedType") == (column.order() == Order::Descending)
            && self.is_multi_cell() == column.ty.is_multi_cell()
            && self.fits(&column.ty);
        ensure!(fits, "column {} is of type {}, but it is stored as {}", column.name, column.ty, self.name);
        Ok(())
    }

    fn fits(&self, ty: &CqlType) -> bool {
        use CqlType::*;
        // A user type may have gained fields since.
        let all_fit = |parts: &[Self]| (0..).zip(parts).all(|(at, part)| ty.child(at).is_some_and(|ty| part.fits(ty)));
        match (&*self.name, &self.parameters[..], ty) {
            ("FrozenType" | "ReversedType", [inner], _) => inner.fits(ty),
            ("ListType", parts, List { .. })
            | ("SetType", parts, Set { .. })
            | ("MapType", parts, Map { .. })
            | ("TupleType", parts, Tuple(_) | User { frozen: true, .. })
            | ("UserType", [_, _, parts @ ..], User { .. } | Tuple(_)) => all_fit(parts),
            ("VectorType", [part, size], Vector { element, dimension }) => {
                part.fits(element) && size.name == dimension.to_string()
            }
            ("AsciiType", _, Ascii)
            | ("BooleanType", _, Boolean)
            | ("BytesType", _, Blob)
            | ("ByteType", _, TinyInt)
            | ("CounterColumnType", _, Counter)
            | ("DecimalType", _, Decimal)
            | ("DoubleType", _, Double)
            | ("DurationType", _, Duration)
            | ("FloatType", _, Float)
            | ("InetAddressType", _, Inet)
            | ("Int32Type", _, Int)
            | ("IntegerType", _, VarInt)
            | ("LexicalUUIDType", _, LexicalUuid)
            | ("LongType", _, BigInt)
            | ("ShortType", _, SmallInt)
            | ("SimpleDateType", _, Date)
            | ("TimestampType" | "DateType", _, Timestamp)
            | ("TimeType", _, Time)
            | ("TimeUUIDType", _, TimeUuid)
            | ("UTF8Type", _, Text)
            | ("UUIDType", _, Uuid) => true,
            _ => false,
        }
    }
}
