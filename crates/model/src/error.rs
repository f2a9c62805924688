//! The errors that a client can receive. Drivers choose whether to retry from the kind and its fields.

use std::net::IpAddr;

use crate::Consistency;

pub type CqlResult<T> = Result<T, CqlError>;

/// A refusal or failure, as the native protocol reports it. One pointer wide, so that results stay small.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}", .0.1)]
pub struct CqlError(Box<(ErrorKind, String)>);

/// The protocol's error codes, each with the fields of its body.
#[derive(Clone, Debug, PartialEq)]
pub enum ErrorKind {
    Server,
    Protocol,
    BadCredentials,
    Unavailable { consistency: Consistency, required: u32, alive: u32 },
    Overloaded,
    IsBootstrapping,
    Truncate,
    WriteTimeout { replies: Replies, write: WriteKind, contentions: u16 },
    ReadTimeout { replies: Replies, data_present: bool },
    ReadFailure { replies: Replies, failures: Vec<ReplicaFailure>, data_present: bool },
    FunctionFailure { keyspace: String, function: String, argument_types: Vec<String> },
    WriteFailure { replies: Replies, failures: Vec<ReplicaFailure>, write: WriteKind },
    CasWriteUnknown { replies: Replies },
    Syntax,
    Unauthorized,
    Invalid,
    Config,
    AlreadyExists { keyspace: String, table: String },
    Unprepared { id: Vec<u8> },
}

/// How far a request got towards its consistency level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Replies {
    pub consistency: Consistency,
    pub received: u32,
    pub required: u32,
}

/// A replica that failed, with Cassandra's code for the reason (0 is "unknown").
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReplicaFailure {
    pub address: IpAddr,
    pub reason: u16,
}

/// The kind of write that timed out or failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteKind {
    Simple,
    Batch,
    UnloggedBatch,
    Counter,
    BatchLog,
    Cas,
    View,
}

impl WriteKind {
    /// A batch with one partition key needs no batch log, and must not tell a client that it is in one.
    #[inline]
    pub fn on_one_key(self) -> Self {
        if matches!(self, Self::Batch | Self::UnloggedBatch) { Self::Simple } else { self }
    }
}

impl CqlError {
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new((kind, message.into())))
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub fn syntax(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Syntax, message)
    }

    pub fn config(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Config, message)
    }

    pub fn unauthorized(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unauthorized, message)
    }

    pub fn protocol(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Protocol, message)
    }

    /// Refuses, by name, something that Cassandra has and Helenus lacks.
    pub fn unsupported(feature: impl std::fmt::Display) -> Self {
        Self::invalid(format!("Helenus does not support {feature}"))
    }

    pub fn kind(&self) -> &ErrorKind {
        &self.0.0
    }

    pub fn message(&self) -> &str {
        &self.0.1
    }
}

/// An Invalid (0x2200) error with a formatted message.
#[macro_export]
macro_rules! invalid {
    ($($format:tt)*) => { $crate::CqlError::invalid(format!($($format)*)) };
}
