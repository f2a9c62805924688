//! Failures of the disk, each naming its file.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

pub type Result<T, E = StorageError> = std::result::Result<T, E>;

/// Cheap to clone, since one failed sync fails every write that waited for it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {}", .0.0.display(), .0.1)]
pub struct StorageError(Arc<(PathBuf, Cause)>);

#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error("{0}")]
    Io(io::Error),
    #[error("damaged at byte {offset}: {what}")]
    Damaged { offset: u64, what: String },
    #[error("the file is missing")]
    Missing,
    #[error("written in format {found} by a newer Helenus; this one reads format {supported}")]
    NewerFormat { found: u32, supported: u32 },
    #[error("the data folder is in use by another process")]
    InUse,
    #[error("this folder belongs to the node with its data in {0}; if that has moved, remove this file")]
    Claimed(String),
    #[error("the node is shutting down")]
    Closed,
    #[error("writes are coming faster than they can be flushed")]
    Overloaded,
    #[error("a snapshot of that name already exists")]
    SnapshotExists,
}

impl StorageError {
    #[cold]
    pub fn new(path: &Path, cause: Cause) -> Self {
        Self(Arc::new((path.to_owned(), cause)))
    }

    #[cold]
    pub fn damaged(path: &Path, offset: u64, what: impl fmt::Display) -> Self {
        Self::new(path, Cause::Damaged { offset, what: what.to_string() })
    }

    pub fn path(&self) -> &Path {
        &self.0.0
    }

    pub fn cause(&self) -> &Cause {
        &self.0.1
    }

    /// Whether some bytes of the file are wrong or cannot be had, and trying again would not help.
    pub fn is_damage(&self) -> bool {
        const EIO: i32 = 5;
        match self.cause() {
            Cause::Io(error) => error.raw_os_error() == Some(EIO),
            cause => matches!(cause, Cause::Damaged { .. }),
        }
    }
}

pub(crate) trait At<T> {
    /// Names the file that an I/O error is about.
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => StorageError::new(path, Cause::Missing),
            _ => StorageError::new(path, Cause::Io(error)),
        })
    }
}

/// Why a read ended early.
#[derive(Debug)]
pub enum ReadError {
    /// The sink's own, or a wait that an inline read may not take.
    Interrupted(model::read::Interrupt),
    Storage(StorageError),
}

impl ReadError {
    pub(crate) const WOULD_BLOCK: Self = Self::Interrupted(model::read::Interrupt::WouldBlock);

    /// For a read that may wait and whose sink is storage's own, and so is never interrupted.
    pub(crate) fn into_storage(self) -> StorageError {
        match self {
            Self::Storage(error) => error,
            Self::Interrupted(interrupt) => unreachable!("maintenance was interrupted: {interrupt:?}"),
        }
    }
}

impl From<StorageError> for ReadError {
    fn from(error: StorageError) -> Self {
        Self::Storage(error)
    }
}

impl From<model::read::Interrupt> for ReadError {
    fn from(interrupt: model::read::Interrupt) -> Self {
        Self::Interrupted(interrupt)
    }
}
