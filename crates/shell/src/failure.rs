//! Errors in the words of cqlsh, which are those of the Python driver's exceptions. Scripts search for them.

use std::io::ErrorKind;
use std::net::SocketAddr;

use anyhow::{Error, anyhow};
use scylla::errors::{
    ConnectionError, ConnectionPoolError, ConnectionSetupRequestErrorKind, DbError, ExecutionError, MetadataError,
    NewSessionError, RequestAttemptError, WriteType,
};

use crate::command::level_name;
use crate::connection::Connection;

/// The server's own error and its message, if that is what this is.
pub fn refusal(error: &Error) -> Option<(&DbError, &str)> {
    match error.downcast_ref()? {
        ExecutionError::LastAttemptError(RequestAttemptError::DbError(kind, message)) => Some((kind, message)),
        _ => None,
    }
}

/// Whether the server sent a result, and the driver could not read it.
pub fn is_unreadable(error: &Error) -> bool {
    matches!(error.downcast_ref(), Some(ExecutionError::LastAttemptError(RequestAttemptError::CqlResultParseError(_))))
}

pub fn line(error: &Error) -> String {
    let Some(cause) = error.downcast_ref::<ExecutionError>() else { return format!("{error:#}") };
    let context = error.chain().take_while(|link| !link.is::<ExecutionError>()).map(|link| format!("{link}: "));
    let cause = match (refusal(error), cause) {
        (Some((kind, message)), _) => of_server(kind, message),
        (_, ExecutionError::RequestTimeout(limit)) => {
            format!(
                "OperationTimedOut: no answer in {limit:?}, but the statement may still run. See --request-timeout."
            )
        }
        (_, cause) if is_unreadable(error) => format!("The statement ran, but its answer cannot be read. {cause}"),
        (_, cause) => format!("NoHostAvailable: {cause}"),
    };
    String::from_iter(context) + &cause
}

/// After some errors cqlsh's driver would try another node, so it reports that there is none.
pub fn line_of_statement(error: &Error, connection: &Connection) -> String {
    let exception = match refusal(error) {
        Some((kind @ DbError::Unavailable { .. }, message)) => {
            format!("Unavailable({})", python_string(&summary(kind, message).1))
        }
        Some((
            kind @ (DbError::Overloaded | DbError::IsBootstrapping | DbError::TruncateError | DbError::ServerError),
            message,
        )) => format!("<{}>", summary(kind, message).1),
        _ => return line(error),
    };
    let host = format!("<Host: {} {}>", connection.address, connection.node.data_center);
    format!("NoHostAvailable: ('Unable to complete the operation against any hosts', {{{host}: {exception}}})")
}

pub fn of_connecting(address: SocketAddr, error: &NewSessionError) -> Error {
    use ConnectionSetupRequestErrorKind as Setup;

    let reason = match error {
        NewSessionError::MetadataError(MetadataError::ConnectionPoolError(ConnectionPoolError::Broken {
            last_connection_error: cause,
            ..
        })) => match cause {
            ConnectionError::ConnectionSetupRequestError(setup) => match &setup.error {
                Setup::DbError(kind, message) => of_server(kind, message),
                Setup::MissingAuthentication => "AuthenticationFailed: the node wants a login. Pass -u.".into(),
                Setup::BrokenConnection(broken) => {
                    format!("{broken}. Does the node want TLS (--ssl), or a certificate?")
                }
                other => other.to_string(),
            },
            ConnectionError::IoError(error) if error.kind() == ErrorKind::InvalidData => format!("TLS failed: {error}"),
            other => other.to_string(),
        },
        other => other.to_string(),
    };
    anyhow!("Unable to connect to {address}: {reason}")
}

fn of_server(kind: &DbError, message: &str) -> String {
    let (class, text) = summary(kind, message);
    format!("{class}: {text}")
}

/// The exception's class and its text.
fn summary(kind: &DbError, message: &str) -> (&'static str, String) {
    const TIMED_OUT: &str = "Coordinator node timed out waiting for replica nodes' responses";

    let (class, code, title) = match kind {
        DbError::SyntaxError => return ("SyntaxException", message.into()),
        DbError::ConfigError => return ("ConfigurationException", message.into()),
        DbError::ProtocolError => return ("ProtocolException", message.into()),
        DbError::AlreadyExists { keyspace, table } if table.is_empty() => {
            return ("AlreadyExists", format!("Keyspace '{keyspace}' already exists"));
        }
        DbError::AlreadyExists { keyspace, table } => {
            return ("AlreadyExists", format!("Table '{keyspace}.{table}' already exists"));
        }
        DbError::ServerError => ("ServerError", 0x0000, "Server error"),
        DbError::AuthenticationError => ("AuthenticationFailed", 0x0100, "Bad credentials"),
        DbError::Unavailable { .. } => ("Unavailable", 0x1000, "Unavailable exception"),
        DbError::Overloaded => ("OverloadedErrorMessage", 0x1001, "Coordinator node overloaded"),
        DbError::IsBootstrapping => ("IsBootstrappingErrorMessage", 0x1002, "Coordinator node is bootstrapping"),
        DbError::TruncateError => ("TruncateError", 0x1003, "Error during truncate"),
        DbError::WriteTimeout { .. } => ("WriteTimeout", 0x1100, TIMED_OUT),
        DbError::ReadTimeout { .. } => ("ReadTimeout", 0x1200, TIMED_OUT),
        DbError::ReadFailure { .. } => ("ReadFailure", 0x1300, "Replica(s) failed to execute read"),
        DbError::FunctionFailure { .. } => ("FunctionFailure", 0x1400, "User Defined Function failure"),
        DbError::WriteFailure { .. } => ("WriteFailure", 0x1500, "Replica(s) failed to execute write"),
        DbError::Unauthorized => ("Unauthorized", 0x2100, "Unauthorized"),
        DbError::Invalid => ("InvalidRequest", 0x2200, "Invalid query"),
        _ => return ("ErrorMessage", message.into()),
    };
    let info = info(kind).map(|info| format!(" info={{{info}}}")).unwrap_or_default();
    (class, format!("Error from server: code={code:04x} [{title}] message=\"{message}\"{info}"))
}

fn info(kind: &DbError) -> Option<String> {
    let responses = |required, received| format!("'required_responses': {required}, 'received_responses': {received}");
    let (level, rest) = match kind {
        DbError::Unavailable { consistency, required, alive } => {
            (consistency, format!("'required_replicas': {required}, 'alive_replicas': {alive}"))
        }
        DbError::ReadTimeout { consistency, required, received, .. } => (consistency, responses(required, received)),
        DbError::WriteTimeout { consistency, required, received, write_type } => {
            let write_type = match write_type {
                WriteType::UnloggedBatch => "UNLOGGED_BATCH".into(),
                WriteType::BatchLog => "BATCH_LOG".into(),
                other => other.to_string().to_uppercase(),
            };
            (consistency, format!("{}, 'write_type': '{write_type}'", responses(required, received)))
        }
        DbError::ReadFailure { consistency, required, received, numfailures, .. }
        | DbError::WriteFailure { consistency, required, received, numfailures, .. } => {
            (consistency, format!("{}, 'failures': {numfailures}", responses(required, received)))
        }
        _ => return None,
    };
    Some(format!("'consistency': '{}', {rest}", level_name(*level)))
}

/// As Python shows a string that holds a double quote.
fn python_string(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"))
}

#[cfg(test)]
mod tests {
    use scylla::statement::Consistency;

    use super::*;

    /// The expected texts are those of the Python driver 3.30.
    #[test]
    fn words_the_failures_of_replicas_as_cqlsh_does() {
        let (consistency, received, required) = (Consistency::Quorum, 1, 2);
        let write = DbError::WriteTimeout { consistency, received, required, write_type: WriteType::UnloggedBatch };
        assert_eq!(
            of_server(&write, "m"),
            "WriteTimeout: Error from server: code=1100 [Coordinator node timed out waiting for replica nodes' \
             responses] message=\"m\" info={'consistency': 'QUORUM', 'required_responses': 2, \
             'received_responses': 1, 'write_type': 'UNLOGGED_BATCH'}"
        );
        let read = DbError::ReadFailure { consistency, received, required, numfailures: 3, data_present: true };
        assert_eq!(
            of_server(&read, "m"),
            "ReadFailure: Error from server: code=1300 [Replica(s) failed to execute read] message=\"m\" \
             info={'consistency': 'QUORUM', 'required_responses': 2, 'received_responses': 1, 'failures': 3}"
        );
    }
}
