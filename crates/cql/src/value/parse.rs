//! The text of a constant, or of a JSON string, into a value.

use std::net::Ipv6Addr;
use std::str::FromStr;

use model::types::composite;
use model::{CqlResult, CqlType, invalid};
use uuid::Uuid;

use super::decimal::{self, parse_integer};
use super::{duration, temporal};

/// The value of type `ty` that `text` spells. A blob's digits come without their `0x`.
pub fn parse(ty: &CqlType, text: &str) -> CqlResult<Vec<u8>> {
    use CqlType::*;
    let made = |value: Option<Vec<u8>>, what: &str| value.ok_or_else(|| invalid!("{what} from '{text}'"));
    match ty {
        Ascii if !text.is_ascii() => Err(invalid!("Invalid ASCII character in string literal: '{text}'")),
        Ascii | Text => Ok(text.into()),
        Boolean if text.eq_ignore_ascii_case("true") => Ok(vec![1]),
        Boolean => {
            made((text.is_empty() || text.eq_ignore_ascii_case("false")).then(|| vec![0]), "Unable to make boolean")
        }
        Date => temporal::parse_date(text).map(Vec::from),
        Time => temporal::parse_time(text).map(|nanos| nanos.to_be_bytes().into()),
        _ if text.is_empty() => ty.validate(&[]).map(|()| Vec::new()),
        TinyInt => made(text.parse().ok().map(|n: i8| n.to_be_bytes().into()), "Unable to make byte"),
        SmallInt => made(text.parse().ok().map(|n: i16| n.to_be_bytes().into()), "Unable to make short"),
        Int => made(text.parse().ok().map(|n: i32| n.to_be_bytes().into()), "Unable to make int"),
        BigInt | Counter => made(text.parse().ok().map(|n: i64| n.to_be_bytes().into()), "Unable to make long"),
        VarInt => made(parse_integer(text).map(|n| n.to_signed_bytes_be()), "unable to make int"),
        Float => made(parse_float(text).map(|n: f32| n.to_be_bytes().into()), "Unable to make float"),
        Double => made(parse_float(text).map(|n: f64| n.to_be_bytes().into()), "Unable to make double"),
        Decimal => made(decimal::Decimal::parse(text).and_then(|n| n.encode()), "unable to make BigDecimal"),
        Timestamp => temporal::parse_timestamp(text).map(|millis| millis.to_be_bytes().into()),
        Duration => duration::parse(text).map(|duration| duration.encode()),
        Inet => made(parse_inet(text), "Unable to make inet address"),
        Uuid => made(parse_uuid(text), "Unable to make UUID"),
        LexicalUuid => made(parse_uuid(text), "unable to make UUID"),
        TimeUuid => match parse_uuid(text) {
            None => Err(invalid!("Unknown timeuuid representation: {text}")),
            Some(uuid) if uuid[6] >> 4 != 1 => Err(invalid!("TimeUUID supports only version 1 UUIDs")),
            Some(uuid) => Ok(uuid),
        },
        Tuple(_) | User { .. } => parse_fields(ty, text),
        Blob | List { .. } | Set { .. } | Map { .. } | Vector { .. } => parse_hex(ty, text),
    }
}

/// The value of type `ty` that has these bytes.
pub fn parse_hex(ty: &CqlType, digits: &str) -> CqlResult<Vec<u8>> {
    let bytes = decode_hex(digits)?;
    ty.validate(&bytes)?;
    Ok(bytes)
}

fn decode_hex(digits: &str) -> CqlResult<Vec<u8>> {
    hex::decode(digits).map_err(|_| invalid!("cannot parse '{digits}' as hex bytes"))
}

/// Java's spellings: `NaN` and `Infinity` in just that case, and a number may end in `f` or `d`.
fn parse_float<F: FromStr>(text: &str) -> Option<F> {
    let text = text.trim_ascii();
    match text.strip_prefix(['+', '-']).unwrap_or(text) {
        "NaN" => "NaN".parse().ok(),
        "Infinity" => text.parse().ok(),
        word if word.starts_with(char::is_alphabetic) => None,
        _ => text.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(text).parse().ok(),
    }
}

fn parse_uuid(text: &str) -> Option<Vec<u8>> {
    Uuid::try_parse(text).ok().filter(|_| text.len() == uuid::fmt::Hyphenated::LENGTH).map(Vec::from)
}

/// An address, never a name to look up. In IPv4 the last of up to four numbers fills the bytes that are left.
fn parse_inet(text: &str) -> Option<Vec<u8>> {
    if text.contains(':') {
        let bare = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
        let address: Ipv6Addr = bare.parse().ok()?;
        return Some(address.to_ipv4_mapped().map_or_else(|| address.octets().into(), |v4| v4.octets().into()));
    }
    if text.eq_ignore_ascii_case("localhost") {
        return Some(vec![127, 0, 0, 1]);
    }
    if text.contains('+') {
        return None;
    }
    let (leading, last) = text.rsplit_once('.').map_or((None, text), |(leading, last)| (Some(leading), last));
    let leading = leading.into_iter().flat_map(|leading| leading.split('.'));
    let mut bytes = leading.map(|part| part.parse().ok()).collect::<Option<Vec<u8>>>()?;
    let last = last.parse::<u32>().ok()?.to_be_bytes();
    let (overlap, rest) = last.split_at_checked(bytes.len())?;
    bytes.extend(rest);
    (!rest.is_empty() && overlap.iter().all(|&byte| byte == 0)).then_some(bytes)
}

/// Cassandra takes any constant for a tuple, as its fields between colons: `@` is null, and `\` escapes both.
fn parse_fields(ty: &CqlType, text: &str) -> CqlResult<Vec<u8>> {
    let mut escaped = false;
    let fields: Vec<_> = text.split(|c| !std::mem::replace(&mut escaped, c == '\\') && c == ':').collect();
    let (expected, given) = (ty.children().count(), fields.len());
    if given > expected {
        return Err(invalid!("Invalid tuple literal: too many elements. Type {ty} expects {expected} but got {given}"));
    }
    let fields = ty.children().zip(fields).map(|(ty, field)| match field {
        "@" => Ok(None),
        _ if ty.is_collection() => decode_hex(field).map(Some),
        _ => parse(ty, &field.replace("\\:", ":").replace("\\@", "@")).map(Some),
    });
    let tuple = composite::build_tuple(fields.collect::<CqlResult<Vec<_>>>()?);
    ty.validate(&tuple)?;
    Ok(tuple)
}
