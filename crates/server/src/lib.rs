//! Client connections.
//!
//! Each connection is one task, and a request is a plain function call within it. On every turn the task
//! reads once, handles every complete request in its buffer, and sends all the answers with one write:
//!
//! ```text
//! connection   socket ⇄ protocol's decoder and encoder; flow control; memory
//! dispatch     the handshake, and what each kind of request needs
//! gate         checks a password, and until then bounds the connection's time and memory
//! executor     runs a statement, and holds back a write's answer until the write is durable
//! workers      reruns the statements that wait for other nodes, and on a thread those that would block
//! clients      tells connections of events, and of the server's stop
//! status       the HTTP port: metrics, the health check and the status page
//! ```
//!
//! Answers therefore leave in any order. A connection with too much unanswered work or unsent output is no
//! longer read from, so TCP slows its client down.

mod clients;
mod connection;
mod dispatch;
mod executor;
mod gate;
mod status;
mod workers;

use std::future::poll_fn;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use env::net::{Listener, Stream};
use futures_util::FutureExt;
use query::Database;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::clients::Clients;
use crate::connection::Connection;
pub use crate::status::serve_status;
pub use crate::workers::MAX_THREADS;
use crate::workers::Threads;

/// How long a stopping server waits for its answers to be computed and read.
const STOP_GRACE: Duration = Duration::from_secs(5);

/// The longest pause after a failure to accept.
const MAX_ACCEPT_PAUSE: Duration = Duration::from_secs(1);

/// Serves clients until `stop` completes, then answers the requests already received and returns.
///
/// This must run in a tokio runtime that has timers, and may start [`MAX_THREADS`] blocking threads.
pub async fn serve(mut listener: Box<dyn Listener>, database: &Arc<Database>, stop: impl Future) {
    let (clients, threads) = (Clients::default(), Threads::default());
    let registered = clients.clone();
    database.coordinator().on_event(move |event| registered.announce(event));

    let mut connections = JoinSet::new();
    let mut stop = pin!(stop);
    loop {
        tokio::select! {
            _ = &mut stop => break,
            Some(_) = connections.join_next() => {}
            (stream, peer) = accept(&mut *listener), if connections.len() < database.env().descriptors.clients => {
                let (session, listed) = database.connect(peer);
                let connection = Connection::new(stream, peer, session, clients.join(), threads.clone());
                connections.spawn(connection.run().map(|()| drop(listed)));
            }
        }
    }

    drop(listener);
    clients.stop();
    if timeout(STOP_GRACE, async { while connections.join_next().await.is_some() {} }).await.is_err() {
        tracing::warn!("closing {} connections that are still busy", connections.len());
        connections.shutdown().await;
    }
}

/// The next connection. Failures pass: out of file descriptors, the listener stays ready until one is
/// closed, so retrying at once would spin.
async fn accept(listener: &mut dyn Listener) -> (Box<dyn Stream>, SocketAddr) {
    let mut pause = Duration::from_millis(5);
    loop {
        match poll_fn(|cx| listener.poll_accept(cx)).await {
            Ok(accepted) => return accepted,
            Err(error) if pause == MAX_ACCEPT_PAUSE => tracing::warn!("cannot accept connections: {error}"),
            Err(_) => {}
        }
        sleep(pause).await;
        pause = MAX_ACCEPT_PAUSE.min(2 * pause);
    }
}
