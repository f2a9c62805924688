//! Prints rows exactly as `scripts/replay` records them, Python's spelling of strings and floats included.

use std::fmt;
use std::net::{Ipv4Addr, Ipv6Addr};

use num_bigint::BigInt;
use uuid::Uuid;

use crate::client::Body;

/// The names of the types, by their codes.
const SCALARS: &str = "custom ascii bigint blob boolean counter decimal double float int - timestamp uuid text \
                       varint timeuuid inet date time smallint tinyint duration";

pub struct Page {
    pub header: String,
    pub rows: Vec<String>,
    pub paging_state: Option<Vec<u8>>,
}

impl Page {
    /// Reads what follows the kind in a Rows result.
    pub fn read(mut body: Body<'_>) -> Self {
        let (flags, count) = (body.int(), body.int());
        let paging_state = if flags & 0x02 != 0 { body.bytes().map(<[u8]>::to_vec) } else { None };
        if flags & 0x08 != 0 {
            body.short_bytes();
        }
        let columns = read_columns(&mut body, flags, count);
        let rows = (0..body.int()).map(|_| join(columns.iter().map(|(_, ty)| ty.render(body.bytes())), " | "));
        let rows = rows.collect();
        assert!(body.0.is_empty(), "bytes follow the last row");
        Self { header: header(&columns), rows, paging_state }
    }
}

/// Describes the bind markers, from what follows the id in a Prepared result of v4.
pub fn markers(mut body: Body<'_>) -> String {
    let (flags, count) = (body.int(), body.int());
    let key: Vec<_> = (0..body.int()).map(|_| body.short()).collect();
    format!("markers: {}; partition key at {key:?}", header(&read_columns(&mut body, flags, count)))
}

fn read_columns<'a>(body: &mut Body<'a>, flags: i32, count: i32) -> Vec<(&'a str, Type)> {
    let column = |index| {
        if index == 0 || flags & 0x01 == 0 {
            let _keyspace_and_table = (body.string(), body.string());
        }
        (body.string(), Type::read(body))
    };
    (0..count).map(column).collect()
}

fn header(columns: &[(&str, Type)]) -> String {
    join(columns.iter().map(|(name, ty)| format!("{name} {ty}")), " | ")
}

pub fn join(items: impl IntoIterator<Item: ToString>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

struct Type {
    name: String,
    parts: Vec<Type>,
}

impl Type {
    fn read(body: &mut Body<'_>) -> Self {
        let (name, parts) = match body.short() {
            0x00 => (body.string().into(), vec![]),
            0x20 => ("list".into(), vec![Self::read(body)]),
            0x21 => ("map".into(), vec![Self::read(body), Self::read(body)]),
            0x22 => ("set".into(), vec![Self::read(body)]),
            0x30 => {
                let (keyspace, name) = (body.string(), body.string());
                let (fields, parts): (Vec<_>, _) = (0..body.short()).map(|_| (body.string(), Self::read(body))).unzip();
                (format!("{keyspace}.{name}({})", fields.join(", ")), parts)
            }
            0x31 => ("tuple".into(), (0..body.short()).map(|_| Self::read(body)).collect()),
            code => (SCALARS.split(' ').nth(code.into()).unwrap().into(), vec![]),
        };
        Self { name, parts }
    }

    fn render(&self, value: Option<&[u8]>) -> String {
        let Some(bytes) = value else { return "null".into() };
        let mut body = Body(bytes);
        match self.name.as_str() {
            "text" | "ascii" => python_string(str::from_utf8(bytes).unwrap()),
            _ if bytes.is_empty() => "empty".into(),
            "list" | "set" | "map" => {
                let items = (0..body.int()).map(|_| join(self.parts.iter().map(|ty| ty.render(body.bytes())), ": "));
                format!("[{}]", join(items, ", "))
            }
            _ if !self.parts.is_empty() => {
                let fields = self.parts.iter().map(|ty| ty.render(if body.0.is_empty() { None } else { body.bytes() }));
                format!("({})", join(fields, ", "))
            }
            "bigint" | "counter" | "int" | "smallint" | "tinyint" | "varint" | "timestamp" | "time" => {
                BigInt::from_signed_bytes_be(bytes).to_string()
            }
            "boolean" => (bytes != [0]).to_string(),
            "float" => python_float(f32::from_be_bytes(bytes.try_into().unwrap()).into()),
            "double" => python_float(f64::from_be_bytes(bytes.try_into().unwrap())),
            "decimal" => format!("{}e{}", BigInt::from_signed_bytes_be(&bytes[4..]), -i64::from(body.int())),
            "date" => format!("day {}", body.int() ^ i32::MIN),
            "uuid" | "timeuuid" => Uuid::from_slice(bytes).unwrap().to_string(),
            "inet" => python_address(bytes),
            _ => format!("0x{}", hex::encode(bytes)),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        if self.parts.is_empty() { Ok(()) } else { write!(f, "<{}>", join(&self.parts, ", ")) }
    }
}

fn python_string(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    // Rust and Python agree on what is printable, except at the start of a string.
    let is_printable = |c: char| format!(" {c}").escape_debug().count() == 2;
    let escape = |c: char| match c {
        '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
        _ if c == quote => format!("\\{c}"),
        ' '..='~' => c.into(),
        _ if is_printable(c) => c.into(),
        '\0'..='\u{ff}' => format!("\\x{:02x}", c as u32),
        '\u{100}'..='\u{ffff}' => format!("\\u{:04x}", c as u32),
        _ => format!("\\U{:08x}", c as u32),
    };
    format!("{quote}{}{quote}", text.chars().map(escape).collect::<String>())
}

fn python_float(number: f64) -> String {
    let text = format!("{number:?}").to_lowercase();
    match text.split_once('e') {
        Some((digits, exponent)) => format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap()),
        None => text,
    }
}

fn python_address(bytes: &[u8]) -> String {
    if let Ok(octets) = <[u8; 4]>::try_from(bytes) {
        return Ipv4Addr::from(octets).to_string();
    }
    let address = Ipv6Addr::from(<[u8; 16]>::try_from(bytes).unwrap());
    match address.segments() {
        [0, 0, 0, 0, 0, 0xFFFF, high, low] => format!("::ffff:{high:x}:{low:x}"),
        _ => address.to_string(),
    }
}
