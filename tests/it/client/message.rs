//! The protocol's codes, and the parts of its messages.

use crate::render::Page;

pub const ERROR: u8 = 0x00;
pub const STARTUP: u8 = 0x01;
pub const READY: u8 = 0x02;
pub const AUTHENTICATE: u8 = 0x03;
pub const OPTIONS: u8 = 0x05;
pub const SUPPORTED: u8 = 0x06;
pub const QUERY: u8 = 0x07;
pub const RESULT: u8 = 0x08;
pub const PREPARE: u8 = 0x09;
pub const EXECUTE: u8 = 0x0A;
pub const REGISTER: u8 = 0x0B;
pub const EVENT: u8 = 0x0C;
pub const BATCH: u8 = 0x0D;
pub const AUTH_RESPONSE: u8 = 0x0F;
pub const AUTH_SUCCESS: u8 = 0x10;

/// In these tests a role's password is its name.
pub const SUPERUSER: &str = "cassandra";

pub const PROTOCOL_ERROR: i32 = 0x000A;
pub const BAD_CREDENTIALS: i32 = 0x0100;
pub const OVERLOADED: i32 = 0x1001;
pub const SYNTAX_ERROR: i32 = 0x2000;
pub const UNAUTHORIZED: i32 = 0x2100;
pub const INVALID: i32 = 0x2200;

pub const QUORUM: u8 = 4;

pub fn string(text: &str) -> Vec<u8> {
    short_bytes(text.as_bytes())
}

pub fn short_bytes(bytes: &[u8]) -> Vec<u8> {
    [&u16::try_from(bytes.len()).unwrap().to_be_bytes(), bytes].concat()
}

/// Both `[bytes]` and `[long string]`.
pub fn bytes(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    [&i32::try_from(bytes.as_ref().len()).unwrap().to_be_bytes(), bytes.as_ref()].concat()
}

pub fn values(values: &[&[u8]]) -> Vec<u8> {
    (values.len() as u16).to_be_bytes().into_iter().chain(values.iter().flat_map(bytes)).collect()
}

pub fn envelope(version: u8, flags: u8, stream: i16, opcode: u8, body: &[u8]) -> Vec<u8> {
    [&[version, flags][..], &stream.to_be_bytes(), &[opcode], &bytes(body)].concat()
}

/// A cursor over the body of a response.
#[derive(Clone, Copy)]
pub struct Body<'a>(pub &'a [u8]);

impl<'a> Body<'a> {
    pub fn take(&mut self, length: usize) -> &'a [u8] {
        self.0.split_off(..length).expect("the message ends early")
    }

    pub fn short(&mut self) -> u16 {
        u16::from_be_bytes(self.take(2).try_into().unwrap())
    }

    pub fn int(&mut self) -> i32 {
        i32::from_be_bytes(self.take(4).try_into().unwrap())
    }

    pub fn short_bytes(&mut self) -> &'a [u8] {
        let length = self.short();
        self.take(length.into())
    }

    pub fn string(&mut self) -> &'a str {
        str::from_utf8(self.short_bytes()).unwrap()
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        usize::try_from(self.int()).ok().map(|length| self.take(length))
    }
}

#[derive(Debug)]
pub struct Reply {
    pub stream: i16,
    pub opcode: u8,
    pub trace: Option<uuid::Uuid>,
    pub warnings: Vec<String>,
    pub body: Vec<u8>,
}

impl Reply {
    /// The code and text, if this is an error.
    pub fn error(&self) -> Option<(i32, &str)> {
        let mut body = Body(&self.body);
        (self.opcode == ERROR).then(|| (body.int(), body.string()))
    }

    pub fn error_code(&self) -> Option<i32> {
        self.error().map(|(code, _)| code)
    }

    /// The kind of a result, and what follows it.
    #[track_caller]
    pub fn result(&self) -> (i32, Body<'_>) {
        assert_eq!(self.opcode, RESULT, "{:?}", self.error());
        let mut body = Body(&self.body);
        (body.int(), body)
    }

    #[track_caller]
    pub fn page(&self) -> Page {
        let (kind, body) = self.result();
        assert_eq!(kind, 2, "the result has no rows");
        Page::read(body)
    }
}
