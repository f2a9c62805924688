//! Values printed as text.

use std::fmt::{self, Display, Formatter, LowerExp};
use std::net::{Ipv4Addr, Ipv6Addr};

use model::CqlType;
use model::types::{Duration, number};
use uuid::Uuid;

use super::calendar::{self, Date};
use super::decimal::Decimal;
use super::{DurationText, temporal};

/// Displays a valid value as `CAST(… AS text)` gives it. An empty value is no text, and one of a type that is
/// not native is its bytes in hexadecimal.
#[derive(Clone, Copy)]
pub struct Text<'a>(pub &'a CqlType, pub &'a [u8]);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        use CqlType as T;
        fn show(f: &mut Formatter<'_>, value: Option<impl Display>) -> fmt::Result {
            value.map_or(Ok(()), |value| value.fmt(f))
        }
        let Self(ty, bytes) = *self;
        match ty {
            T::Ascii | T::Text => String::from_utf8_lossy(bytes).fmt(f),
            T::Boolean => show(f, bytes.first().map(|&byte| byte != 0)),
            T::TinyInt | T::SmallInt | T::Int | T::BigInt | T::Counter => show(f, number::integer(bytes)),
            T::VarInt => show(f, number::varint(bytes)),
            T::Float => show(f, number::float(bytes).map(|value| float_text(value, f32::MANTISSA_DIGITS))),
            T::Double => show(f, number::double(bytes).map(double_text)),
            T::Decimal => show(f, Decimal::decode(bytes)),
            T::Timestamp => show(f, number::integer(bytes).map(|millis| temporal::timestamp_text(millis, 'T'))),
            T::Date => show(f, calendar::decode_date(bytes).map(Date::from_days)),
            T::Time => show(f, number::integer(bytes).map(temporal::time_text)),
            T::Duration => show(f, Duration::decode(bytes).ok().map(DurationText)),
            T::Uuid | T::TimeUuid | T::LexicalUuid => show(f, Uuid::from_slice(bytes).ok()),
            T::Inet => show(f, inet_text(bytes)),
            _ => f.write_str(&hex::encode(bytes)),
        }
    }
}

/// IPv6 has all its eight groups, and is shown as IPv4 if it only wraps one.
fn inet_text(bytes: &[u8]) -> Option<String> {
    if let Ok(octets) = <[u8; 4]>::try_from(bytes) {
        return Some(Ipv4Addr::from(octets).to_string());
    }
    let address = Ipv6Addr::from(<[u8; 16]>::try_from(bytes).ok()?);
    Some(match address.to_ipv4_mapped() {
        Some(wrapped) => wrapped.to_string(),
        None => address.segments().map(|group| format!("{group:x}")).join(":"),
    })
}

pub(super) fn double_text(value: f64) -> String {
    float_text(value, f64::MANTISSA_DIGITS)
}

/// As Java prints it: always with a fraction, and with an exponent outside 0.001 to 10,000,000.
fn float_text<F: Copy + Into<f64> + LowerExp + Display>(value: F, mantissa_bits: u32) -> String {
    let size = value.into().abs();
    if !size.is_finite() {
        return value.to_string().replace("inf", "Infinity");
    }
    if size == 0.0 || (1e-3..1e7).contains(&size) {
        return format!("{value}{}", if size.fract() == 0.0 { ".0" } else { "" });
    }
    let mut text = format!("{value:e}");
    if (2_f64.powi(mantissa_bits as i32)..2_f64.powi(63)).contains(&size) {
        // Here Java does not look for the fewest digits. It drops those that are below a quarter of the last bit.
        let whole = size as u64;
        let unit = 10_u64.pow((1_u64 << whole.ilog2().saturating_sub(mantissa_bits + 1)).ilog10());
        text = format!("{}{:e}", if value.into() < 0.0 { "-" } else { "" }, (whole + unit / 2) / unit * unit);
    }
    if !text.contains('.') {
        text = format!("{value:.1e}");
    }
    text.replace('e', "E")
}
