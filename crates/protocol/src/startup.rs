//! The handshake: what the server offers in SUPPORTED, and what a client chooses in STARTUP.

use model::{CqlError, CqlResult};

use crate::notation::{Put, Reader};
use crate::{Compression, Version};

const CQL_VERSION: &str = "3.4.7";

/// How the messages of a connection are encoded after its handshake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub version: Version,
    pub compression: Option<Compression>,
}

impl Format {
    #[inline]
    pub(crate) fn has_segments(self) -> bool {
        self.version >= Version::V5
    }

    /// Reads the body of STARTUP. Options that only describe the client are passed over.
    pub(crate) fn decode(body: &mut Reader<'_>, version: Version) -> CqlResult<Self> {
        let (mut cql_version, mut compression) = (None, None);
        for _ in 0..body.short()? {
            let (key, value) = (body.string()?, body.string()?);
            if key.eq_ignore_ascii_case("CQL_VERSION") {
                cql_version = Some(value);
            } else if key.eq_ignore_ascii_case("COMPRESSION") {
                compression = Some(value.to_lowercase());
            }
        }
        check_cql_version(cql_version)?;
        let compression = match compression.as_deref() {
            None => None,
            Some("lz4") => Some(Compression::Lz4),
            Some("snappy") if version < Version::V5 => Some(Compression::Snappy),
            Some("snappy") => return Err(CqlError::protocol("Snappy compression is not supported in protocol V5")),
            Some(other) => return Err(CqlError::protocol(format!("Unknown compression algorithm: {other}"))),
        };
        Ok(Self { version, compression })
    }
}

/// The options in the body of a STARTUP that has been decoded.
pub fn startup_options(body: &[u8]) -> impl Iterator<Item = (&str, &str)> {
    let mut body = Reader(body);
    (0..body.short().unwrap_or(0)).map_while(move |_| body.string().ok().zip(body.string().ok()))
}

/// Any version from 3 on is taken, even a future one: the Rust driver asks for 4.0.0.
fn check_cql_version(text: Option<&str>) -> CqlResult<()> {
    let text = text.ok_or_else(|| CqlError::protocol("Missing value CQL_VERSION in STARTUP message"))?;
    let mut numbers = text.split(['.', '-', '+']).map(str::parse::<u32>);
    match (numbers.next(), numbers.next()) {
        (Some(Ok(3..)), Some(Ok(_))) => Ok(()),
        (Some(Ok(_)), Some(Ok(_))) => Err(CqlError::protocol(format!(
            "CQL version {text} is not supported by the binary protocol (supported version are >= 3.0.0)"
        ))),
        _ => Err(CqlError::protocol(format!("Invalid version value: {text}"))),
    }
}

pub(crate) fn put_supported(out: &mut Vec<u8>) {
    let versions = Version::ALL.map(|version| version.to_string());
    let options: [(&str, &[&str]); 3] = [
        ("PROTOCOL_VERSIONS", &versions.each_ref().map(String::as_str)),
        ("COMPRESSION", &["snappy", "lz4"]),
        ("CQL_VERSION", &[CQL_VERSION]),
    ];
    out.put_list(&options, |out, (key, values)| {
        out.put_string(key);
        out.put_strings(values);
    });
}
