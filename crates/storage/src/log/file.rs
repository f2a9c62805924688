//! A file of checksummed records, each synced before the next is written.
//!
//! A crash can therefore tear the last record and no other. A bad record is damage, not a tear, if a good one
//! follows it or if the header confirms that it was once synced.
//!
//! The exception is a *lax* file, whose records may be synced later, many at a time. Any beyond the confirmed length
//! may be torn, and the first that is ends the log.

use std::path::{Path, PathBuf};

use env::{Env, File};
use model::varint::take_array;

use crate::error::{At, Result, StorageError};
use crate::layout::{FORMAT, check_format};

const MAGIC: &[u8; 8] = b"HLNS-LOG";
const LAX_MAGIC: &[u8; 8] = b"HLNS-LAX";
const HEADER: usize = 40;
/// The room that a record needs before its payload.
pub const RECORD_HEADER: usize = 16;

pub struct LogFile {
    file: Box<dyn File>,
    path: PathBuf,
    /// Never reused. Checksums include it, so that a recycled file cannot replay its old records.
    number: u64,
    /// Starts each record. It is random, so that no client's value can pass for a record.
    salt: [u8; 8],
    end: u64,
    confirmed: u64,
    is_lax: bool,
    /// After a failed sync nobody knows what the file holds, so nothing more is written.
    broken: Option<StorageError>,
}

impl LogFile {
    /// Starts an empty log in `file`, whatever it held. Nothing is synced yet.
    pub fn start(env: &Env, file: Box<dyn File>, path: &Path, number: u64, is_lax: bool) -> Result<Self> {
        let (salt, end) = (env.random.u64().to_le_bytes(), HEADER as u64);
        let mut log = Self { file, path: path.to_owned(), number, salt, end, confirmed: 0, is_lax, broken: None };
        log.confirm()?;
        Ok(log)
    }

    /// Makes all records durable, since a killed process may have left some unsynced, and then gives the end and payload
    /// of each to `visit`.
    pub fn open(env: &Env, path: &Path, number: u64, mut visit: impl FnMut(u64, &[u8]) -> Result<()>) -> Result<Self> {
        let file = env.disk.open(path).at(path)?;
        let mut bytes = vec![0; file.size().at(path)? as usize];
        file.read_at(&mut bytes, 0).at(path)?;
        let header = Header::decode(&bytes).ok_or_else(|| StorageError::damaged(path, 0, "bad header"))?;
        check_format(path, header.format)?;
        if header.number != number {
            return Err(StorageError::damaged(path, 0, "the header is another file's"));
        }
        let Header { salt, confirmed, is_lax, .. } = header;
        let mut log =
            Self { file, path: path.to_owned(), number, salt, end: HEADER as u64, confirmed, is_lax, broken: None };
        let mut records = Vec::new();
        while let Some(payload) = log.record_at(&bytes, log.end as usize) {
            log.end += (RECORD_HEADER + payload.len()) as u64;
            records.push((log.end, payload));
        }
        let end = log.end as usize;
        let mut later = memchr::memmem::find_iter(&bytes[end..], &salt);
        if log.end < confirmed || (!is_lax && later.any(|offset| log.record_at(&bytes, end + offset).is_some())) {
            return Err(StorageError::damaged(path, log.end, "a record that was synced is cut short or altered"));
        }
        if log.end > confirmed {
            // After a failed sync, Linux keeps such bytes in its cache but no longer means to write them.
            log.file.write_at(&bytes[confirmed as usize..end], confirmed).at(path)?;
            log.sync()?;
            log.confirm()?;
        }
        records.into_iter().try_for_each(|(end, payload)| visit(end, payload))?;
        Ok(log)
    }

    fn record_at<'a>(&self, bytes: &'a [u8], offset: usize) -> Option<&'a [u8]> {
        let input = &mut bytes.get(offset..)?;
        take_array(input).filter(|salt| *salt == self.salt)?;
        let length = u32::from_le_bytes(take_array(input)?);
        let checksum = u32::from_le_bytes(take_array(input)?);
        input.get(..length as usize).filter(|payload| self.checksum(offset as u64, payload) == checksum)
    }

    fn checksum(&self, offset: u64, payload: &[u8]) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update([self.number, offset, payload.len() as u64].map(u64::to_le_bytes).as_flattened());
        hasher.update(payload);
        hasher.finalize()
    }

    pub fn number(&self) -> u64 {
        self.number
    }

    /// The offset after the last record.
    pub fn end(&self) -> u64 {
        self.end
    }

    /// Fails if a sync has.
    pub fn check(&self) -> Result<()> {
        self.broken.clone().map_or(Ok(()), Err)
    }

    /// Writes and syncs a record. `record` is [`RECORD_HEADER`] spare bytes and then the payload. Zeros follow
    /// it as far as `zeros_to`.
    pub fn append(&mut self, record: &mut [u8], zeros_to: u64) -> Result<()> {
        let end = self.write(record, zeros_to)?;
        self.sync()?;
        self.end = end;
        Ok(())
    }

    /// The same with no sync, in a lax file.
    pub fn append_unsynced(&mut self, record: &mut [u8]) -> Result<()> {
        assert!(self.is_lax);
        self.write(record, 0).map(|end| self.end = end)
    }

    fn write(&mut self, record: &mut [u8], zeros_to: u64) -> Result<u64> {
        self.check()?;
        let (header, payload) = record.split_at_mut(RECORD_HEADER);
        let length = u32::try_from(payload.len()).map_err(std::io::Error::other).at(&self.path)?;
        header[..8].copy_from_slice(&self.salt);
        header[8..12].copy_from_slice(&length.to_le_bytes());
        header[12..].copy_from_slice(&self.checksum(self.end, payload).to_le_bytes());
        self.file.append(record, self.end, zeros_to).at(&self.path)?;
        Ok(self.end + record.len() as u64)
    }

    pub fn sync(&mut self) -> Result<()> {
        self.check()?;
        self.file.sync().at(&self.path).inspect_err(|error| self.broken = Some(error.clone()))
    }

    /// Notes in the header that every record so far is durable, which a lax file sees to first. The note itself need not be.
    pub fn confirm(&mut self) -> Result<()> {
        if self.is_lax && self.end > self.confirmed.max(HEADER as u64) {
            self.sync()?;
        }
        let Self { number, salt, is_lax, .. } = *self;
        let header = Header { is_lax, format: FORMAT, number, salt, confirmed: self.end };
        self.file.write_at(&header.encode(), 0).at(&self.path)?;
        self.confirmed = self.end;
        Ok(())
    }

    pub fn size(&self) -> Result<u64> {
        self.file.size().at(&self.path)
    }

    /// Removes a torn record, whose remains could otherwise combine with the next one.
    pub fn cut_tail(&mut self) -> Result<()> {
        if self.size()? > self.end {
            self.file.truncate(self.end).at(&self.path)?;
            self.sync()?;
        }
        Ok(())
    }

    /// Gives the file a new name, durably.
    pub fn rename(&mut self, env: &Env, to: &Path) -> Result<()> {
        env.disk.rename(&self.path, to).at(to)?;
        self.path = to.to_owned();
        let folder = to.parent().expect("a file is in a folder");
        env.disk.sync_folder(folder).at(folder).inspect_err(|error| self.broken = Some(error.clone()))
    }
}

struct Header {
    is_lax: bool,
    format: u32,
    number: u64,
    salt: [u8; 8],
    confirmed: u64,
}

impl Header {
    fn encode(&self) -> Vec<u8> {
        let (format, number, confirmed) = (self.format, self.number, self.confirmed);
        let magic = if self.is_lax { LAX_MAGIC } else { MAGIC };
        let mut bytes =
            [&magic[..], &format.to_le_bytes(), &number.to_le_bytes(), &self.salt, &confirmed.to_le_bytes()].concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let input = &mut bytes.get(MAGIC.len()..)?;
        let header = Self {
            is_lax: bytes.starts_with(LAX_MAGIC),
            format: u32::from_le_bytes(take_array(input)?),
            number: u64::from_le_bytes(take_array(input)?),
            salt: take_array(input)?,
            confirmed: u64::from_le_bytes(take_array(input)?),
        };
        bytes.starts_with(&header.encode()).then_some(header)
    }
}
