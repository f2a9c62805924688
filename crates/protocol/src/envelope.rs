//! The header that every message carries.
//!
//! ```text
//! direction and version: u8 | flags: u8 | stream: i16 | opcode: u8 | length of the body: u32
//! ```

use std::fmt;

use model::{CqlError, CqlResult};

pub(crate) const HEADER_BYTES: usize = 9;

/// Set in the first byte of a message from the server.
pub(crate) const RESPONSE: u8 = 0x80;

pub(crate) mod flag {
    pub const COMPRESSED: u8 = 0x01;
    pub const TRACING: u8 = 0x02;
    pub const CUSTOM_PAYLOAD: u8 = 0x04;
    pub const WARNING: u8 = 0x08;
    pub const USE_BETA: u8 = 0x10;
}

/// The opcodes of responses.
pub(crate) mod reply {
    pub const ERROR: u8 = 0x00;
    pub const READY: u8 = 0x02;
    pub const AUTHENTICATE: u8 = 0x03;
    pub const SUPPORTED: u8 = 0x06;
    pub const RESULT: u8 = 0x08;
    pub const EVENT: u8 = 0x0C;
    pub const AUTH_SUCCESS: u8 = 0x10;
}

/// The name of every message, by its opcode.
const MESSAGE_NAMES: [&str; 17] = [
    "ERROR",
    "STARTUP",
    "READY",
    "AUTHENTICATE",
    "CREDENTIALS",
    "OPTIONS",
    "SUPPORTED",
    "QUERY",
    "RESULT",
    "PREPARE",
    "EXECUTE",
    "REGISTER",
    "EVENT",
    "BATCH",
    "AUTH_CHALLENGE",
    "AUTH_RESPONSE",
    "AUTH_SUCCESS",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Version {
    V3 = 3,
    V4 = 4,
    V5 = 5,
    /// Cassandra 5.0 offers this as a beta, in which nothing differs from v5.
    V6 = 6,
}

impl Version {
    pub(crate) const ALL: [Self; 4] = [Self::V3, Self::V4, Self::V5, Self::V6];

    #[inline]
    pub(crate) fn from_number(number: u8) -> Option<Self> {
        Self::ALL.get(usize::from(number.wrapping_sub(Self::V3 as u8))).copied()
    }

    /// Drivers match this text to learn that they should try a lower version.
    pub(crate) fn unsupported(number: u8) -> CqlError {
        let supported = Self::ALL.map(|version| version.to_string()).join(", ");
        CqlError::protocol(format!(
            "Invalid or unsupported protocol version ({number}); supported versions are ({supported})"
        ))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{0}/v{0}{1}", *self as u8, if *self == Self::V6 { "-beta" } else { "" })
    }
}

/// The kinds of request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Opcode {
    Startup = 0x01,
    Credentials = 0x04,
    Options = 0x05,
    Query = 0x07,
    Prepare = 0x09,
    Execute = 0x0A,
    Register = 0x0B,
    Batch = 0x0D,
    AuthResponse = 0x0F,
}

impl Opcode {
    #[inline]
    fn from_code(code: u8) -> Option<Self> {
        Some(match code {
            0x01 => Self::Startup,
            0x04 => Self::Credentials,
            0x05 => Self::Options,
            0x07 => Self::Query,
            0x09 => Self::Prepare,
            0x0A => Self::Execute,
            0x0B => Self::Register,
            0x0D => Self::Batch,
            0x0F => Self::AuthResponse,
            _ => return None,
        })
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MESSAGE_NAMES[*self as usize])
    }
}

/// The header of a well-formed request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub version: Version,
    pub stream: i16,
    pub opcode: Opcode,
    pub(crate) flags: u8,
}

impl Header {
    /// Checks a header. `agreed` is the version of the connection, once it has one.
    #[inline]
    pub(crate) fn decode(bytes: &[u8; HEADER_BYTES], agreed: Option<Version>) -> CqlResult<Self> {
        let [first, flags, _, _, code, ..] = *bytes;
        let number = first & !RESPONSE;
        let version = Version::from_number(number).ok_or_else(|| Version::unsupported(number))?;
        if version == Version::V6 && flags & flag::USE_BETA == 0 {
            return Err(CqlError::protocol(
                "Beta version of the protocol used (6/v6-beta), but USE_BETA flag is unset",
            ));
        }
        let (Some(opcode), 0) = (Opcode::from_code(code), first & RESPONSE) else {
            return Err(not_a_request(code, first & RESPONSE != 0));
        };
        match agreed {
            Some(agreed) if agreed != version => Err(CqlError::protocol(format!(
                "Invalid message version. Got {version} but previous messages on this connection had version {agreed}"
            ))),
            _ => Ok(Self { version, stream: stream(bytes), opcode, flags }),
        }
    }

    #[inline]
    pub fn asks_for_tracing(&self) -> bool {
        self.flags & flag::TRACING != 0
    }
}

#[cold]
fn not_a_request(code: u8, marked_as_response: bool) -> CqlError {
    let Some(name) = MESSAGE_NAMES.get(usize::from(code)) else {
        return CqlError::protocol(format!("Unknown opcode {code}"));
    };
    let (expected, got) = match (Opcode::from_code(code), marked_as_response) {
        (Some(_), _) => ("REQUEST", "RESPONSE"),
        (None, false) => ("RESPONSE", "REQUEST"),
        (None, true) => return CqlError::protocol(format!("Unexpected RESPONSE message {name}, expecting REQUEST")),
    };
    CqlError::protocol(format!("Wrong protocol direction (expected {expected}, got {got}) for opcode {code} ({name})"))
}

/// A request whose body is decompressed but not yet decoded.
#[derive(Clone, Copy, Debug)]
pub struct Envelope<'a> {
    pub header: Header,
    pub body: &'a [u8],
}

#[inline]
pub(crate) fn stream(header: &[u8; HEADER_BYTES]) -> i16 {
    i16::from_be_bytes([header[2], header[3]])
}

#[inline]
pub(crate) fn body_length(header: &[u8; HEADER_BYTES]) -> usize {
    u32::from_be_bytes([header[5], header[6], header[7], header[8]]) as usize
}

/// Fills in the length of the envelope that `bytes` holds.
#[inline]
pub(crate) fn set_body_length(bytes: &mut [u8]) {
    let length = (bytes.len() - HEADER_BYTES) as u32;
    bytes[HEADER_BYTES - 4..HEADER_BYTES].copy_from_slice(&length.to_be_bytes());
}

/// Splits up envelopes that this crate wrote.
pub(crate) fn split(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || bytes.split_off(..HEADER_BYTES + body_length(bytes.first_chunk()?)))
}
