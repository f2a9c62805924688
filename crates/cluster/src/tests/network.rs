//! turmoil's network and time, as a node's surroundings.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::pin::Pin;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use env::Clock;
use env::net::{Connecting, Listener, Network, Stream};
use futures_util::stream::{BoxStream, unfold};
use futures_util::{FutureExt, StreamExt};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use turmoil::net::{TcpListener, TcpStream};

/// One machine's.
#[derive(Clone, Default)]
pub struct Simulated(Arc<Mutex<Sockets>>);

/// A crash drops tasks in an order that depends on other threads, and each socket that closes takes from turmoil's
/// randomness. So they then wait for one another, and close in the order in which they were opened.
#[derive(Default)]
struct Sockets {
    opened: u64,
    is_crashing: bool,
    closing: Weak<Closing>,
}

type Closing = Mutex<BTreeMap<u64, TcpStream>>;

struct Socket {
    stream: Option<TcpStream>,
    number: u64,
    network: Simulated,
    closing: Arc<Closing>,
}

impl Simulated {
    pub fn set_crashing(&self, is_crashing: bool) {
        self.0.lock().is_crashing = is_crashing;
    }

    fn socket(&self, stream: TcpStream) -> Box<dyn Stream> {
        let sockets = &mut *self.0.lock();
        let closing = sockets.closing.upgrade().unwrap_or_default();
        (sockets.opened, sockets.closing) = (sockets.opened + 1, Arc::downgrade(&closing));
        Box::new(Socket { stream: Some(stream), number: sockets.opened, network: self.clone(), closing })
    }
}

impl Socket {
    fn stream(self: Pin<&mut Self>) -> Pin<&mut TcpStream> {
        Pin::new(self.get_mut().stream.as_mut().unwrap())
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        if self.network.0.lock().is_crashing {
            self.closing.lock().insert(self.number, self.stream.take().unwrap());
        }
    }
}

impl AsyncRead for Socket {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        self.stream().poll_read(cx, buffer)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.stream().poll_write(cx, bytes)
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.stream().poll_flush(cx)
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.stream().poll_shutdown(cx)
    }
}

impl Network for Simulated {
    fn listen(&self, address: SocketAddr) -> io::Result<Box<dyn Listener>> {
        let listener = TcpListener::bind((Ipv4Addr::UNSPECIFIED, address.port())).now_or_never().unwrap()?;
        let streams = unfold(listener, async |listener| Some((listener.accept().await, listener)));
        Ok(Box::new(Incoming(address, streams.boxed(), self.clone())))
    }

    fn connect(&self, _from: IpAddr, to: SocketAddr) -> Connecting {
        let network = self.clone();
        Box::pin(async move { Ok(network.socket(TcpStream::connect(to).await?)) })
    }
}

struct Incoming(SocketAddr, BoxStream<'static, io::Result<(TcpStream, SocketAddr)>>, Simulated);

impl Listener for Incoming {
    fn address(&self) -> io::Result<SocketAddr> {
        Ok(self.0)
    }

    fn poll_accept(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<(Box<dyn Stream>, SocketAddr)>> {
        let (stream, peer) = ready!(self.1.poll_next_unpin(cx)).unwrap()?;
        Poll::Ready(Ok((self.2.socket(stream), peer)))
    }
}

/// The time since the simulation began.
pub fn now() -> Duration {
    turmoil::sim_elapsed().unwrap_or_default()
}

/// A clock that is off by so many microseconds.
pub struct Skewed(pub Arc<AtomicI64>);

impl Clock for Skewed {
    fn micros(&self) -> i64 {
        1_700_000_000_000_000 + now().as_micros() as i64 + self.0.load(Relaxed)
    }

    fn uptime(&self) -> Duration {
        now()
    }
}
