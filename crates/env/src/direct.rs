//! Appending to a file past the page cache, which halves what a small write and its sync cost the processor.
//!
//! Such writes must cover whole blocks, from a buffer that is aligned likewise. So each one starts with what the last
//! left in its final block, and ends with zeros.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

/// A multiple of any device's sector size.
const BLOCK: usize = 4096;
/// A larger buffer is not kept for reuse.
const KEPT_BYTES: usize = 4 << 20;

pub struct Direct {
    file: File,
    buffer: Vec<u8>,
    /// Where the last write ended, and the bytes before there in its final block.
    tail: (u64, Vec<u8>),
}

impl Direct {
    /// `None` where the system or the file system has no such writes.
    pub fn open(path: &Path) -> Option<Self> {
        let file = OpenOptions::new().write(true).custom_flags(flags()?).open(path).ok()?;
        Some(Self { file, buffer: Vec::new(), tail: (0, Vec::new()) })
    }

    /// See [`File::append`](crate::File::append). `cached` is the same file, opened plainly.
    pub fn append(&mut self, cached: &File, bytes: &[u8], offset: u64, zeros_to: u64) -> io::Result<()> {
        let (tail_end, mut tail) = std::mem::take(&mut self.tail);
        let start = offset - offset % BLOCK as u64;
        if tail_end != offset {
            tail.resize((offset - start) as usize, 0);
            cached.read_exact_at(&mut tail, start)?;
        }
        let filled = tail.len() + bytes.len();
        let length = filled.max(zeros_to.saturating_sub(start) as usize).next_multiple_of(BLOCK);
        self.buffer.resize(self.buffer.len().max(length + BLOCK), 0);
        let misalignment = self.buffer.as_ptr().addr().wrapping_neg() % BLOCK;
        let blocks = &mut self.buffer[misalignment..][..length];
        blocks[..tail.len()].copy_from_slice(&tail);
        blocks[tail.len()..filled].copy_from_slice(bytes);
        blocks[filled..].fill(0);
        self.file.write_all_at(blocks, start)?;

        blocks[filled - filled % BLOCK..filled].clone_into(&mut tail);
        self.tail = (offset + bytes.len() as u64, tail);
        if self.buffer.len() > KEPT_BYTES {
            self.buffer = Vec::new();
        }
        Ok(())
    }

    /// Notes that the file has been changed by other means, up to `end`.
    pub fn changed_up_to(&mut self, end: u64) {
        if end > self.tail.0 - self.tail.1.len() as u64 {
            self.tail = (0, Vec::new());
        }
    }
}

#[cfg(target_os = "linux")]
fn flags() -> Option<i32> {
    Some(rustix::fs::OFlags::DIRECT.bits() as i32)
}

#[cfg(not(target_os = "linux"))]
fn flags() -> Option<i32> {
    None
}
