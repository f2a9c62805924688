//! The driver's types as ours.

use std::sync::Arc;

use anyhow::{Result, bail};
use model::CqlType;
use model::types::UserType;
use scylla::frame::response::result::{CollectionType, ColumnType, NativeType};

/// The type of a result's column or of a bind marker. The protocol does not say what is frozen.
pub fn cql_type(ty: &ColumnType) -> Result<CqlType> {
    Ok(match ty {
        ColumnType::Native(native) => native_type(native)?,
        ColumnType::Collection { typ: CollectionType::List(element), .. } => CqlType::list(cql_type(element)?),
        ColumnType::Collection { typ: CollectionType::Set(element), .. } => CqlType::set(cql_type(element)?),
        ColumnType::Collection { typ: CollectionType::Map(key, value), .. } => {
            CqlType::map(cql_type(key)?, cql_type(value)?)
        }
        ColumnType::Vector { typ, dimensions } => {
            CqlType::Vector { element: Arc::new(cql_type(typ)?), dimension: (*dimensions).into() }
        }
        ColumnType::Tuple(fields) => CqlType::Tuple(fields.iter().map(cql_type).collect::<Result<_>>()?),
        ColumnType::UserDefinedType { definition, frozen } => {
            let fields = definition.field_types.iter().map(|(name, ty)| Ok((name.to_string(), cql_type(ty)?)));
            let (keyspace, name) = (definition.keyspace.to_string(), definition.name.to_string());
            let definition = Arc::new(UserType { keyspace, name, fields: fields.collect::<Result<_>>()? });
            CqlType::User { definition, frozen: *frozen }
        }
        other => bail!("the type {other:?} is not one of Cassandra's"),
    })
}

fn native_type(ty: &NativeType) -> Result<CqlType> {
    Ok(match ty {
        NativeType::Ascii => CqlType::Ascii,
        NativeType::BigInt => CqlType::BigInt,
        NativeType::Blob => CqlType::Blob,
        NativeType::Boolean => CqlType::Boolean,
        NativeType::Counter => CqlType::Counter,
        NativeType::Date => CqlType::Date,
        NativeType::Decimal => CqlType::Decimal,
        NativeType::Double => CqlType::Double,
        NativeType::Duration => CqlType::Duration,
        NativeType::Float => CqlType::Float,
        NativeType::Inet => CqlType::Inet,
        NativeType::Int => CqlType::Int,
        NativeType::SmallInt => CqlType::SmallInt,
        NativeType::Text => CqlType::Text,
        NativeType::Time => CqlType::Time,
        NativeType::Timestamp => CqlType::Timestamp,
        NativeType::Timeuuid => CqlType::TimeUuid,
        NativeType::TinyInt => CqlType::TinyInt,
        NativeType::Uuid => CqlType::Uuid,
        NativeType::Varint => CqlType::VarInt,
        other => bail!("the type {other:?} is not one of Cassandra's"),
    })
}
