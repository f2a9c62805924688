//! A connection that has yet to log in. Anyone can open one, so it gets little time and memory.

use std::io;
use std::net::IpAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use model::CqlResult;
use protocol::Header;
use query::{Database, User};
use tokio::time::{Sleep, sleep};

/// For the handshakes of TLS and CQL, and the login.
const TIME_LIMIT: Duration = Duration::from_secs(20);
/// For what it has sent, packed and unpacked. Drivers send a few hundred bytes.
const MAX_INPUT_BYTES: usize = 32 << 10;

pub struct Gate {
    database: Arc<Database>,
    client: IpAddr,
    deadline: Pin<Box<Sleep>>,
    /// The AUTH_RESPONSE that is being checked.
    attempt: Option<(Header, BoxFuture<'static, CqlResult<User>>)>,
}

impl Gate {
    pub fn new(database: Arc<Database>, client: IpAddr) -> Self {
        Self { database, client, deadline: Box::pin(sleep(TIME_LIMIT)), attempt: None }
    }

    /// The gate must not be [busy](Self::is_busy).
    pub fn try_token(&mut self, header: Header, token: &[u8]) {
        let (database, client, token) = (self.database.clone(), self.client, token.to_vec());
        self.attempt = Some((header, Box::pin(async move { database.log_in(client, &token).await })));
    }

    pub fn is_busy(&self) -> bool {
        self.attempt.is_some()
    }

    /// The outcome of the attempt, once it has one. The task is woken then.
    pub fn poll(&mut self, cx: &mut Context<'_>) -> Option<(Header, CqlResult<User>)> {
        let Poll::Ready(outcome) = self.attempt.as_mut()?.1.poll_unpin(cx) else { return None };
        self.attempt.take().map(|(header, _)| (header, outcome))
    }

    /// Fails if the connection is to be cut off. The task is woken when its time is up.
    pub fn check(&mut self, cx: &mut Context<'_>, input_bytes: usize) -> io::Result<()> {
        match input_bytes > MAX_INPUT_BYTES || self.deadline.poll_unpin(cx).is_ready() {
            true => Err(io::Error::other("the client has not logged in")),
            false => Ok(()),
        }
    }
}
