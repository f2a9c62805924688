//! Files that people write.

use std::io::{self, Read};
use std::path::Path;

const MAX_BYTES: u64 = 16 << 20;

/// Reads a small file of the real machine as UTF-8, or as its byte order mark says. Bad bytes become U+FFFD.
pub fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    if std::fs::File::open(path)?.take(MAX_BYTES).read_to_end(&mut bytes)? as u64 == MAX_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
