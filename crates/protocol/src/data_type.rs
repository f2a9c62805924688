//! How metadata describes a type: by a code, or by its Java class where the client's version has no code.

use model::CqlType;

use crate::Version;
use crate::notation::Put;

const CUSTOM: u16 = 0x00;

#[inline]
pub(crate) fn put_type(out: &mut Vec<u8>, ty: &CqlType, version: Version) {
    let code = code(ty, version);
    out.put_short(code);
    if !(0x01..0x20).contains(&code) {
        put_parameters(out, ty, version);
    }
}

fn put_parameters(out: &mut Vec<u8>, ty: &CqlType, version: Version) {
    match ty {
        CqlType::List { element, .. } | CqlType::Set { element, .. } => put_type(out, element, version),
        CqlType::Map { key, value, .. } => {
            put_type(out, key, version);
            put_type(out, value, version);
        }
        CqlType::User { definition, .. } => {
            out.put_string(&definition.keyspace);
            out.put_string(&definition.name);
            out.put_list(&definition.fields, |out, (name, ty)| {
                out.put_string(name);
                put_type(out, ty, version);
            });
        }
        CqlType::Tuple(fields) => out.put_list(fields, |out, ty| put_type(out, ty, version)),
        _ => out.put_string(&ty.marshal_class()),
    }
}

#[inline]
fn code(ty: &CqlType, version: Version) -> u16 {
    let since = |first, code| if version >= first { code } else { CUSTOM };
    match ty {
        CqlType::Ascii => 0x01,
        CqlType::BigInt => 0x02,
        CqlType::Blob => 0x03,
        CqlType::Boolean => 0x04,
        CqlType::Counter => 0x05,
        CqlType::Decimal => 0x06,
        CqlType::Double => 0x07,
        CqlType::Float => 0x08,
        CqlType::Int => 0x09,
        CqlType::Timestamp => 0x0B,
        CqlType::Uuid => 0x0C,
        CqlType::Text => 0x0D,
        CqlType::VarInt => 0x0E,
        CqlType::TimeUuid => 0x0F,
        CqlType::Inet => 0x10,
        CqlType::Date => since(Version::V4, 0x11),
        CqlType::Time => since(Version::V4, 0x12),
        CqlType::SmallInt => since(Version::V4, 0x13),
        CqlType::TinyInt => since(Version::V4, 0x14),
        CqlType::Duration => since(Version::V5, 0x15),
        CqlType::List { .. } => 0x20,
        CqlType::Map { .. } => 0x21,
        CqlType::Set { .. } => 0x22,
        CqlType::User { .. } => 0x30,
        CqlType::Tuple(_) => 0x31,
        CqlType::Vector { .. } | CqlType::LexicalUuid => CUSTOM,
    }
}
