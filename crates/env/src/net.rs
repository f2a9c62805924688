//! The network: listening for connections, making them, and the byte streams that they are.

mod closed;
mod translated;

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

pub use closed::Closed;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket};
pub use translated::Translated;

pub trait Network: Send + Sync {
    /// Port 0 picks a free one.
    fn listen(&self, address: SocketAddr) -> io::Result<Box<dyn Listener>>;

    fn connect(&self, from: IpAddr, to: SocketAddr) -> Connecting;
}

pub type Connecting = Pin<Box<dyn Future<Output = io::Result<Box<dyn Stream>>> + Send>>;

pub trait Listener: Send {
    fn address(&self) -> io::Result<SocketAddr>;

    /// A connection, and where it comes from. An error concerns one connection or a passing shortage, and the listener stays usable.
    fn poll_accept(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<(Box<dyn Stream>, SocketAddr)>>;
}

/// A reliable, ordered stream of bytes that sends what it is given without delay.
pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// The operating system's TCP. Its methods must be called within a tokio runtime.
pub struct Tcp;

/// Enough for every driver of a large application to reconnect at once.
const BACKLOG: u32 = 4096;

impl Network for Tcp {
    fn listen(&self, address: SocketAddr) -> io::Result<Box<dyn Listener>> {
        let socket = socket_for(address)?;
        // A restart must not wait for the last run's connections to time out.
        socket.set_reuseaddr(true)?;
        // Accepted sockets inherit this, so a client that vanished is dropped in the end.
        socket.set_keepalive(true)?;
        socket.bind(address)?;
        Ok(Box::new(socket.listen(BACKLOG)?))
    }

    fn connect(&self, from: IpAddr, to: SocketAddr) -> Connecting {
        Box::pin(async move {
            let socket = socket_for(to)?;
            socket.set_nodelay(true)?;
            socket.bind((from, 0).into())?;
            Ok(Box::new(socket.connect(to).await?) as _)
        })
    }
}

fn socket_for(address: SocketAddr) -> io::Result<TcpSocket> {
    if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }
}

impl Listener for TcpListener {
    fn address(&self) -> io::Result<SocketAddr> {
        self.local_addr()
    }

    fn poll_accept(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<(Box<dyn Stream>, SocketAddr)>> {
        let (stream, peer) = ready!(TcpListener::poll_accept(self, cx))?;
        stream.set_nodelay(true)?;
        Poll::Ready(Ok((Box::new(stream), peer)))
    }
}
