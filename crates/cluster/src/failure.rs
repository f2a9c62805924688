//! The one place where a failure of storage becomes an error for a client or an operator.

use std::net::IpAddr;

use model::error::{ErrorKind, ReplicaFailure, Replies, WriteKind};
use model::read::Interrupt;
use model::{Consistency, CqlError};
use storage::{Cause, ReadError, StorageError};

/// Why a node cannot start.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    Storage(#[from] StorageError),
    #[error("the data folder was made with {setting} {stored}, and cannot be used with {given}")]
    Changed { setting: &'static str, stored: String, given: String },
}

fn local_failure(address: IpAddr, consistency: Consistency) -> (Replies, Vec<ReplicaFailure>) {
    (Replies { consistency, received: 0, required: 1 }, vec![ReplicaFailure { address, reason: 0 }])
}

#[cold]
pub fn of_read(error: ReadError, address: IpAddr, consistency: Consistency) -> Interrupt {
    match error {
        ReadError::Interrupted(interrupt) => interrupt,
        ReadError::Storage(error) => {
            tracing::error!("a read failed: {error}");
            let (replies, failures) = local_failure(address, consistency);
            CqlError::new(ErrorKind::ReadFailure { replies, failures, data_present: false }, error.to_string()).into()
        }
    }
}

#[cold]
pub fn of_write(error: &StorageError, address: IpAddr, consistency: Consistency, write: WriteKind) -> CqlError {
    if matches!(error.cause(), Cause::Overloaded) {
        return CqlError::new(ErrorKind::Overloaded, error.cause().to_string());
    }
    let (replies, failures) = local_failure(address, consistency);
    CqlError::new(ErrorKind::WriteFailure { replies, failures, write }, error.to_string())
}

/// For work that has no consistency level.
pub fn of_node(error: StorageError) -> CqlError {
    let kind = if matches!(error.cause(), Cause::SnapshotExists) { ErrorKind::Invalid } else { ErrorKind::Server };
    CqlError::new(kind, error.to_string())
}
