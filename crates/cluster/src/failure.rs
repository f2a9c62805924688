//! The one place where a failure of storage or of replicas becomes an error for a client or an operator.

use std::net::{IpAddr, SocketAddr};

use model::error::{ErrorKind, ReplicaFailure, Replies, WriteKind};
use model::read::Interrupt;
use model::{Consistency, CqlError};
use serde::{Deserialize, Serialize};
use storage::{Cause, ReadError, StorageError};

use crate::net::Failure;
use crate::ring::{Peer, Quorum};

/// Why a node cannot start.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    Storage(#[from] StorageError),
    #[error("the data folder was made with {setting} {stored}, and cannot be used with {given}")]
    Changed { setting: &'static str, stored: String, given: String },
    #[error("cannot make the first superuser: {0}")]
    Superuser(String),
    #[error("this node has peers, and on this address needs --tls to talk to them, or --insecure")]
    HasPeers,
    #[error("cannot listen for other nodes on {0}: {1}")]
    Listen(SocketAddr, std::io::Error),
    #[error("the node at {0} does not let this one join: {1}")]
    Refused(SocketAddr, String),
    #[error(
        "this node has left its cluster or been removed from it; it can join as a new one with an empty data folder"
    )]
    Departed,
}

/// How far a request got that too few replicas answered.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Shortfall {
    received: u32,
    required: u32,
    /// The replicas that said why they could not.
    failures: Vec<(IpAddr, String)>,
}

impl Shortfall {
    pub fn note(&mut self, peer: &Peer, failure: Failure) {
        if let Failure::Failed(why) = failure {
            self.failures.push((peer.link.address().ip(), why));
        }
    }

    pub fn has_failures(&self) -> bool {
        !self.failures.is_empty()
    }

    #[must_use]
    pub fn of(&self, quorum: &Quorum) -> Self {
        let (received, required) = quorum.tally();
        Self { received, required, failures: self.failures.clone() }
    }

    /// That of one node that has run out of time.
    pub fn silent() -> Self {
        Self { received: 0, required: 1, failures: Vec::new() }
    }

    fn alone(address: IpAddr, error: &StorageError) -> Self {
        Self { received: 0, required: 1, failures: vec![(address, error.to_string())] }
    }

    fn parts(&self, consistency: Consistency) -> (Replies, Vec<ReplicaFailure>, String) {
        let Self { received, required, .. } = *self;
        let reasons = Vec::from_iter(self.failures.iter().map(|(address, why)| format!("{why} (on {address})")));
        let text = match &reasons[..] {
            [] => format!("Operation timed out - received only {received} responses."),
            reasons => reasons.join("; "),
        };
        let failures = self.failures.iter().map(|&(address, _)| ReplicaFailure { address, reason: 0 });
        (Replies { consistency, received, required }, failures.collect(), text)
    }

    #[cold]
    pub fn of_read(&self, consistency: Consistency, data_present: bool) -> CqlError {
        match self.parts(consistency) {
            (replies, failures, text) if failures.is_empty() => {
                CqlError::new(ErrorKind::ReadTimeout { replies, data_present }, text)
            }
            (replies, failures, text) => {
                CqlError::new(ErrorKind::ReadFailure { replies, failures, data_present }, text)
            }
        }
    }

    #[cold]
    pub fn of_write(&self, consistency: Consistency, write: WriteKind) -> CqlError {
        match self.parts(consistency) {
            (replies, failures, text) if failures.is_empty() => {
                CqlError::new(ErrorKind::WriteTimeout { replies, write, contentions: 0 }, text)
            }
            (replies, failures, text) => CqlError::new(ErrorKind::WriteFailure { replies, failures, write }, text),
        }
    }

    /// For a conditional write that may yet take effect.
    #[cold]
    pub fn of_contest(&self, consistency: Consistency, contentions: u16) -> CqlError {
        let (replies @ Replies { received, required, .. }, ..) = self.parts(consistency);
        let text = format!(
            "CAS operation timed out: received {received} of {required} required responses after {contentions} \
             contention retries"
        );
        CqlError::new(ErrorKind::WriteTimeout { replies, write: WriteKind::Cas, contentions }, text)
    }
}

/// For a read that only this node took part in.
#[cold]
pub fn of_read(error: ReadError, address: IpAddr, consistency: Consistency) -> Interrupt {
    match error {
        ReadError::Interrupted(interrupt) => interrupt,
        ReadError::Storage(error) => {
            tracing::error!("a read failed: {error}");
            Shortfall::alone(address, &error).of_read(consistency, false).into()
        }
    }
}

/// The same for a write.
#[cold]
pub fn of_write(error: &StorageError, address: IpAddr, consistency: Consistency, write: WriteKind) -> CqlError {
    match error.cause() {
        cause @ Cause::Overloaded => CqlError::new(ErrorKind::Overloaded, cause.to_string()),
        _ => Shortfall::alone(address, error).of_write(consistency, write),
    }
}

/// For work that has no consistency level.
pub fn of_node(error: StorageError) -> CqlError {
    let kind = if matches!(error.cause(), Cause::SnapshotExists) { ErrorKind::Invalid } else { ErrorKind::Server };
    CqlError::new(kind, error.to_string())
}
