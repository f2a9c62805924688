//! Trying a request again, up to MAXATTEMPTS times in all. The driver's own retries are turned off.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use scylla::client::session::Session;
use scylla::errors::{DbError, ExecutionError, PrepareError, RequestAttemptError};
use scylla::policies::retry::FallthroughRetryPolicy;
use scylla::statement::Consistency;
use scylla::statement::prepared::PreparedStatement;

const FIRST_PAUSE: Duration = Duration::from_millis(200);
const MAX_DOUBLINGS: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The request is at fault, and did nothing.
    Refused,
    /// It never left.
    Unsent,
    /// It may have taken effect, whole or in part.
    Uncertain,
}

impl Failure {
    pub fn of(error: &ExecutionError) -> Self {
        use DbError::{ConfigError, Invalid, SyntaxError, Unauthorized};
        match error {
            ExecutionError::LastAttemptError(RequestAttemptError::DbError(
                Invalid | SyntaxError | ConfigError | Unauthorized,
                _,
            ))
            | ExecutionError::BadQuery(_) => Self::Refused,
            ExecutionError::EmptyPlan | ExecutionError::ConnectionPoolError(_) => Self::Unsent,
            _ => Self::Uncertain,
        }
    }
}

/// A request that may have taken effect is sent again only if it `is_idempotent`.
#[expect(clippy::result_large_err, reason = "the driver gives its error this way")]
pub async fn attempt<T>(
    max_attempts: u32,
    is_idempotent: bool,
    request: impl AsyncFn() -> Result<T, ExecutionError>,
) -> Result<T, ExecutionError> {
    for failures in 0..max_attempts - 1 {
        let outcome = request().await;
        match outcome.as_ref().map_err(Failure::of) {
            Err(Failure::Unsent) => {}
            Err(Failure::Uncertain) if is_idempotent => {}
            _ => return outcome,
        }
        tokio::time::sleep(FIRST_PAUSE * (1 << failures.min(MAX_DOUBLINGS))).await;
    }
    request().await
}

/// The server's own words, if it had any.
pub fn reason(error: &ExecutionError) -> String {
    match error {
        ExecutionError::LastAttemptError(RequestAttemptError::DbError(_, message)) => message.clone(),
        other => other.to_string(),
    }
}

/// A statement to be run through [`attempt`].
pub async fn prepare(
    session: &Session,
    cql: String,
    level: Consistency,
    timeout: Duration,
) -> Result<PreparedStatement> {
    let mut statement = session.prepare(cql).await.map_err(|error| match error {
        PrepareError::AllAttemptsFailed { first_attempt } => anyhow!(reason(&first_attempt.into())),
        other => other.into(),
    })?;
    statement.set_consistency(level);
    statement.set_request_timeout(Some(timeout));
    statement.set_retry_policy(Some(Arc::new(FallthroughRetryPolicy)));
    Ok(statement)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[tokio::test]
    async fn only_what_is_safe_to_repeat_is_repeated() {
        let timeout = ExecutionError::RequestTimeout(Duration::ZERO);
        let invalid = RequestAttemptError::DbError(DbError::Invalid, String::new()).into();
        for (error, is_idempotent, expected) in
            [(&timeout, true, 2), (&timeout, false, 1), (&ExecutionError::EmptyPlan, false, 2), (&invalid, true, 1)]
        {
            let sent = Cell::new(0);
            let failing = async || {
                sent.update(|sent| sent + 1);
                Err::<(), _>(error.clone())
            };
            assert!(attempt(2, is_idempotent, failing).await.is_err());
            assert_eq!(sent.get(), expected, "{error}");
        }
    }
}
