//! turmoil's network and time, as a node's surroundings.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use env::Clock;
use env::net::{Connecting, Listener, Network, Stream};
use futures_util::stream::{BoxStream, unfold};
use futures_util::{FutureExt, StreamExt};
use turmoil::net::{TcpListener, TcpStream};

pub struct Simulated;

impl Network for Simulated {
    fn listen(&self, address: SocketAddr) -> io::Result<Box<dyn Listener>> {
        let listener = TcpListener::bind((Ipv4Addr::UNSPECIFIED, address.port())).now_or_never().unwrap()?;
        let streams = unfold(listener, async |listener| Some((listener.accept().await, listener)));
        Ok(Box::new(Incoming(address, streams.boxed())))
    }

    fn connect(&self, _from: IpAddr, to: SocketAddr) -> Connecting {
        Box::pin(async move { Ok(Box::new(TcpStream::connect(to).await?) as _) })
    }
}

struct Incoming(SocketAddr, BoxStream<'static, io::Result<(TcpStream, SocketAddr)>>);

impl Listener for Incoming {
    fn address(&self) -> io::Result<SocketAddr> {
        Ok(self.0)
    }

    fn poll_accept(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<(Box<dyn Stream>, SocketAddr)>> {
        let (stream, peer) = ready!(self.1.poll_next_unpin(cx)).unwrap()?;
        Poll::Ready(Ok((Box::new(stream), peer)))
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
