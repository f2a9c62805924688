//! The `mask_*` functions, which hide all or part of a value.

use model::types::{Duration, composite, number};
use model::{CqlType, invalid};
use sha2::Digest;

use super::number::Computed;
use super::{Call, Output, time};
use crate::value::calendar;

/// A vector's type alone can ask for any number of elements, and a null argument does not have to supply them.
const MAX_DEFAULT_BYTES: usize = 16 << 20;

pub fn default(call: &Call) -> Output {
    call.finish(default_value(call.returns()))
}

fn default_value(ty: &CqlType) -> Computed<Vec<u8>> {
    use CqlType as T;
    const TOO_LARGE: &str = "the result is too large";
    Ok(match ty {
        T::Ascii | T::Text => b"****".into(),
        T::Blob => Vec::new(),
        T::Boolean | T::TinyInt | T::VarInt => vec![0],
        T::SmallInt => vec![0; 2],
        T::Int | T::Float | T::Inet | T::List { .. } | T::Set { .. } | T::Map { .. } => vec![0; 4],
        T::Decimal => vec![0; 5],
        T::BigInt | T::Counter | T::Double | T::Time | T::Timestamp => vec![0; 8],
        T::Uuid | T::LexicalUuid => vec![0; 16],
        T::Date => calendar::encode_date(0).unwrap_or_default().into(),
        T::Duration => Duration::default().encode(),
        T::TimeUuid => time::first_time_uuid(0)?,
        T::Tuple(_) | T::User { .. } => ty.children().try_fold(Vec::new(), |mut out, field| {
            composite::push_item(Some(&default_value(field)?), &mut out);
            if out.len() > MAX_DEFAULT_BYTES { Err(TOO_LARGE) } else { Ok(out) }
        })?,
        T::Vector { element, dimension } => {
            let (one, count) = (composite::build_vector(element, [default_value(element)?]), *dimension as usize);
            (one.len() * count <= MAX_DEFAULT_BYTES).then(|| one.repeat(count)).ok_or(TOO_LARGE)?
        }
    })
}

/// Pads all but so many characters at the start and at the end.
pub fn inner(call: &Call) -> Output {
    pad(call, true)
}

/// Pads so many characters at the start and at the end.
pub fn outer(call: &Call) -> Output {
    pad(call, false)
}

fn pad(call: &Call, pad_middle: bool) -> Output {
    let padding = call.bytes(3).map_or("*".into(), String::from_utf8_lossy);
    let padding = match padding.parse::<char>() {
        Ok(padding) if !padding.is_ascii() && *call.returns() == CqlType::Ascii => '?',
        Ok(padding) => padding,
        Err(_) => {
            return Err(invalid!(
                "The padding argument for function system.{} should be single-character, but '{padding}' has {} characters.",
                call.function.name,
                padding.chars().count()
            ));
        }
    };
    let Some(text) = call.bytes(0).map(String::from_utf8_lossy) else { return Ok(None) };
    let count = |index| call.bytes(index).and_then(number::integer).unwrap_or(0);
    let middle = count(1)..text.chars().count() as i64 - count(2);
    let padded = text.chars().zip(0..).map(|(c, at)| if middle.contains(&at) == pad_middle { padding } else { c });
    Ok(Some(padded.collect::<String>().into_bytes()))
}

pub fn hash(call: &Call) -> Output {
    fn digest<D: Digest>(value: &[u8]) -> Vec<u8> {
        D::digest(value).to_vec()
    }
    let algorithm = call.bytes(1).map_or("SHA-256".into(), String::from_utf8_lossy);
    let digest = match &*algorithm.to_ascii_uppercase() {
        "MD2" => digest::<md2::Md2>,
        "MD5" => digest::<md5::Md5>,
        "SHA" | "SHA1" | "SHA-1" => digest::<sha1::Sha1>,
        "SHA-224" | "SHA224" => digest::<sha2::Sha224>,
        "SHA-256" | "SHA256" => digest::<sha2::Sha256>,
        "SHA-384" | "SHA384" => digest::<sha2::Sha384>,
        "SHA-512" | "SHA512" => digest::<sha2::Sha512>,
        "SHA-512/224" | "SHA512/224" => digest::<sha2::Sha512_224>,
        "SHA-512/256" | "SHA512/256" => digest::<sha2::Sha512_256>,
        "SHA3-224" => digest::<sha3::Sha3_224>,
        "SHA3-256" => digest::<sha3::Sha3_256>,
        "SHA3-384" => digest::<sha3::Sha3_384>,
        "SHA3-512" => digest::<sha3::Sha3_512>,
        _ => return Err(invalid!("Hash algorithm not found: {algorithm}")),
    };
    Ok(call.bytes(0).map(digest))
}
