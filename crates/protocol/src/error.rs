//! The body of ERROR. A client on an older version gets the nearest error that its version has.

use model::CqlError;
use model::error::{ErrorKind, ReplicaFailure, Replies, WriteKind};

use crate::Version;
use crate::notation::Put;

pub(crate) fn put_error(out: &mut Vec<u8>, error: &CqlError, version: Version) {
    let older = in_older_version(error.kind(), version);
    let kind = older.as_ref().unwrap_or(error.kind());
    out.put_int(code(kind));
    out.put_string(error.message());
    match kind {
        ErrorKind::Unavailable { consistency, required, alive } => {
            out.put_short(*consistency as u16);
            out.put_int(required.cast_signed());
            out.put_int(alive.cast_signed());
        }
        ErrorKind::WriteTimeout { replies, write, contentions } => {
            put_replies(out, replies);
            out.put_string(write_name(*write));
            if version >= Version::V5 && *write == WriteKind::Cas {
                out.put_short(*contentions);
            }
        }
        ErrorKind::ReadTimeout { replies, data_present } => {
            put_replies(out, replies);
            out.push(u8::from(*data_present));
        }
        ErrorKind::ReadFailure { replies, failures, data_present } => {
            put_replies(out, replies);
            put_failures(out, failures, version);
            out.push(u8::from(*data_present));
        }
        ErrorKind::WriteFailure { replies, failures, write } => {
            put_replies(out, replies);
            put_failures(out, failures, version);
            out.put_string(write_name(*write));
        }
        ErrorKind::FunctionFailure { keyspace, function, argument_types } => {
            out.put_string(keyspace);
            out.put_string(function);
            out.put_strings(argument_types);
        }
        ErrorKind::CasWriteUnknown { replies } => put_replies(out, replies),
        ErrorKind::AlreadyExists { keyspace, table } => {
            out.put_string(keyspace);
            out.put_string(table);
        }
        ErrorKind::Unprepared { id } => out.put_short_bytes(id),
        ErrorKind::Server
        | ErrorKind::Protocol
        | ErrorKind::BadCredentials
        | ErrorKind::Overloaded
        | ErrorKind::IsBootstrapping
        | ErrorKind::Truncate
        | ErrorKind::Syntax
        | ErrorKind::Unauthorized
        | ErrorKind::Invalid
        | ErrorKind::Config => {}
    }
}

fn in_older_version(kind: &ErrorKind, version: Version) -> Option<ErrorKind> {
    match (kind, version) {
        (&ErrorKind::ReadFailure { replies, data_present, .. }, Version::V3) => {
            Some(ErrorKind::ReadTimeout { replies, data_present })
        }
        (&ErrorKind::WriteFailure { replies, write, .. }, Version::V3) => {
            Some(ErrorKind::WriteTimeout { replies, write, contentions: 0 })
        }
        (ErrorKind::FunctionFailure { .. }, Version::V3) => Some(ErrorKind::Invalid),
        (&ErrorKind::CasWriteUnknown { replies }, Version::V3 | Version::V4) => {
            Some(ErrorKind::WriteTimeout { replies, write: WriteKind::Cas, contentions: 0 })
        }
        _ => None,
    }
}

fn code(kind: &ErrorKind) -> i32 {
    match kind {
        ErrorKind::Server => 0x0000,
        ErrorKind::Protocol => 0x000A,
        ErrorKind::BadCredentials => 0x0100,
        ErrorKind::Unavailable { .. } => 0x1000,
        ErrorKind::Overloaded => 0x1001,
        ErrorKind::IsBootstrapping => 0x1002,
        ErrorKind::Truncate => 0x1003,
        ErrorKind::WriteTimeout { .. } => 0x1100,
        ErrorKind::ReadTimeout { .. } => 0x1200,
        ErrorKind::ReadFailure { .. } => 0x1300,
        ErrorKind::FunctionFailure { .. } => 0x1400,
        ErrorKind::WriteFailure { .. } => 0x1500,
        ErrorKind::CasWriteUnknown { .. } => 0x1700,
        ErrorKind::Syntax => 0x2000,
        ErrorKind::Unauthorized => 0x2100,
        ErrorKind::Invalid => 0x2200,
        ErrorKind::Config => 0x2300,
        ErrorKind::AlreadyExists { .. } => 0x2400,
        ErrorKind::Unprepared { .. } => 0x2500,
    }
}

fn write_name(write: WriteKind) -> &'static str {
    match write {
        WriteKind::Simple => "SIMPLE",
        WriteKind::Batch => "BATCH",
        WriteKind::UnloggedBatch => "UNLOGGED_BATCH",
        WriteKind::Counter => "COUNTER",
        WriteKind::BatchLog => "BATCH_LOG",
        WriteKind::Cas => "CAS",
        WriteKind::View => "VIEW",
    }
}

fn put_replies(out: &mut Vec<u8>, replies: &Replies) {
    out.put_short(replies.consistency as u16);
    out.put_int(replies.received.cast_signed());
    out.put_int(replies.required.cast_signed());
}

/// v4 has only the number of failures, and v5 also who failed and why.
fn put_failures(out: &mut Vec<u8>, failures: &[ReplicaFailure], version: Version) {
    out.put_int(failures.len() as i32);
    if version < Version::V5 {
        return;
    }
    for failure in failures {
        out.put_address(failure.address);
        out.put_short(failure.reason);
    }
}
