//! Types, and the two ways of naming one inside an expression: hints and casts.

use model::{CqlError, CqlResult, CqlType};

use super::{Class, Keyword as K, Kind, Parser};
use crate::syntax::ast::{ConstantKind, QualifiedName, TypeName};

const STRING: Kind = Kind::Constant(ConstantKind::String);

impl<'a> Parser<'a> {
    pub(super) fn type_name(&mut self) -> CqlResult<TypeName<'a>> {
        self.inner_type(false)
    }

    /// `frozen` says whether a type around this one has frozen it.
    fn inner_type(&mut self, frozen: bool) -> CqlResult<TypeName<'a>> {
        let mut freezes = 0_usize;
        while self.at(K::Frozen) && self.next_is(b'<') {
            self.advance();
            self.advance();
            freezes += 1;
        }
        let ty = self.nested(|parser| parser.bare_type(frozen || freezes > 0))?;
        if freezes > 0 && matches!(ty, TypeName::Native(_)) {
            return Err(CqlError::syntax(format!(
                "frozen<> is only allowed on collections, tuples, and user-defined types (got {ty})"
            )));
        }
        (0..freezes).try_for_each(|_| self.expect(b'>'))?;
        Ok(ty)
    }

    fn bare_type(&mut self, frozen: bool) -> CqlResult<TypeName<'a>> {
        let (Kind::Keyword(keyword @ (K::List | K::Set | K::Map | K::Tuple | K::Vector)), [Kind::Symbol(b'<')]) =
            (self.token.kind, self.ahead())
        else {
            return self.named_type(frozen);
        };
        self.advance();
        self.advance();
        let ty = match keyword {
            K::Tuple => TypeName::Tuple(self.separated(b',', |parser| parser.inner_type(true))?),
            // Freezing does not reach into a vector.
            K::Vector => {
                let element = Box::new(self.inner_type(false)?);
                self.expect(b',')?;
                TypeName::Vector { element, dimension: self.integer("a dimension")? }
            }
            _ => {
                let element = Box::new(self.inner_type(frozen)?);
                match keyword {
                    K::List => TypeName::List { element, frozen },
                    K::Set => TypeName::Set { element, frozen },
                    _ => {
                        self.expect(b',')?;
                        TypeName::Map { key: element, value: Box::new(self.inner_type(frozen)?), frozen }
                    }
                }
            }
        };
        self.expect(b'>')?;
        Ok(ty)
    }

    fn named_type(&mut self, frozen: bool) -> CqlResult<TypeName<'a>> {
        match self.token.kind {
            Kind::Keyword(keyword) if keyword.class() == Class::NativeType && !self.next_is(b'.') => {
                self.native_type().map(TypeName::Native)
            }
            STRING => class_type(self.advance().trim_matches(['\'', '$'])).map(TypeName::Native),
            kind if kind.is_name() => Ok(TypeName::User { name: self.user_type_name()?, frozen }),
            _ => Err(self.expected("a type")),
        }
    }

    fn native_type(&mut self) -> CqlResult<CqlType> {
        let ty = if let Kind::Keyword(keyword) = self.token.kind { keyword.native_type() } else { None };
        let ty = ty.ok_or_else(|| self.expected("a native type"))?;
        self.advance();
        Ok(ty)
    }

    pub(super) fn user_type_name(&mut self) -> CqlResult<QualifiedName<'a>> {
        let keyspace = self.keyspace_prefix();
        if let name @ ("byte" | "complex" | "enum" | "interval" | "macaddr" | "bitstring") = self.spelling(self.token) {
            return Err(CqlError::syntax(format!("Invalid (reserved) user type name {name}")));
        }
        match self.token.kind {
            Kind::Keyword(word) if word != K::Key && word.class() != Class::Plain => Err(self.expected("a type name")),
            _ => Ok(QualifiedName { keyspace, name: self.name("a type name")? }),
        }
    }

    /// An integer constant that must fit `T`.
    pub(super) fn integer<T: std::str::FromStr>(&mut self, what: &str) -> CqlResult<T> {
        let value = self.spelling(self.token).parse().map_err(|_| self.expected(what))?;
        self.advance();
        Ok(value)
    }

    /// Whether the `(` at the cursor opens a type hint, rather than a tuple or mere parentheses.
    pub(super) fn at_type_hint(&self) -> bool {
        let [first] = self.ahead();
        if !(first.is_name() || first == STRING || first == K::Set.into()) {
            return false;
        }
        match self.ahead::<5>() {
            [_, Kind::Symbol(b'<'), ..] => true,
            [_, Kind::Symbol(b')'), next, ..] | [_, Kind::Symbol(b'.'), _, Kind::Symbol(b')'), next] => {
                next.starts_operand() && next != K::As.into() && (first != STRING || !next.may_follow_term())
            }
            _ => false,
        }
    }

    pub(super) fn type_hint(&mut self) -> CqlResult<Box<TypeName<'a>>> {
        self.expect(b'(')?;
        let ty = self.type_name()?;
        self.expect(b')')?;
        Ok(Box::new(ty))
    }

    /// `CAST(operand AS type)`
    pub(super) fn cast<T>(&mut self, operand: fn(&mut Self) -> CqlResult<T>) -> CqlResult<(Box<T>, CqlType)> {
        self.advance();
        self.expect(b'(')?;
        let operand = Box::new(operand(self)?);
        self.expect(K::As)?;
        let ty = self.native_type()?;
        self.expect(b')')?;
        Ok((operand, ty))
    }
}

impl Kind {
    /// Whether a term or selector without a sign can start with this.
    pub(super) fn starts_operand(self) -> bool {
        self.is_name()
            || matches!(
                self,
                Self::Constant(_)
                    | Self::SpecialFloat
                    | Self::Keyword(K::Null | K::Token)
                    | Self::Symbol(b'(' | b'[' | b'{' | b'?' | b':')
            )
    }

    /// Which of the tokens that can start an operand can also come after one, as in `c = ('a') PER PARTITION …`.
    fn may_follow_term(self) -> bool {
        matches!(self, Self::Symbol(b':') | Self::Keyword(K::Group | K::Per))
    }
}

/// The type that Cassandra implements by this Java class.
fn class_type(class: &str) -> CqlResult<CqlType> {
    Ok(match class.strip_prefix("org.apache.cassandra.db.marshal.").unwrap_or(class) {
        "AsciiType" => CqlType::Ascii,
        "BooleanType" => CqlType::Boolean,
        "ByteType" => CqlType::TinyInt,
        "BytesType" => CqlType::Blob,
        "CounterColumnType" => CqlType::Counter,
        "DecimalType" => CqlType::Decimal,
        "DoubleType" => CqlType::Double,
        "DurationType" => CqlType::Duration,
        "FloatType" => CqlType::Float,
        "InetAddressType" => CqlType::Inet,
        "Int32Type" => CqlType::Int,
        "IntegerType" => CqlType::VarInt,
        "LexicalUUIDType" => CqlType::LexicalUuid,
        "LongType" => CqlType::BigInt,
        "ShortType" => CqlType::SmallInt,
        "SimpleDateType" => CqlType::Date,
        "TimeType" => CqlType::Time,
        "TimeUUIDType" => CqlType::TimeUuid,
        "TimestampType" => CqlType::Timestamp,
        "UTF8Type" => CqlType::Text,
        "UUIDType" => CqlType::Uuid,
        _ => return Err(CqlError::unsupported(format_args!("custom types ('{class}')"))),
    })
}
