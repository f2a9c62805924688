//! Asking for memory before it is needed.
//!
//! Decoding finds each entry from the one before, so its cache misses come one after another. Loads that depend on
//! nothing wait for theirs together.

const LINE_BYTES: usize = 64;
/// Further than this, the processor has noticed that it is reading in sequence.
const MAX_BYTES: usize = 4096;

/// Brings the start of `bytes` into the processor's cache.
#[inline]
pub fn prefetch(bytes: &[u8]) {
    let lines = bytes[..bytes.len().min(MAX_BYTES)].chunks(LINE_BYTES);
    std::hint::black_box(lines.fold(0, |all, line| all ^ line[0]));
}
