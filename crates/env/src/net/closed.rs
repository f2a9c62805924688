//! A network with nobody else on it. It opens no socket.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::task::{Context, Poll};

use super::{Connecting, Listener, Network, Stream};

pub struct Closed;

impl Network for Closed {
    fn listen(&self, address: SocketAddr) -> io::Result<Box<dyn Listener>> {
        Ok(Box::new(Unvisited(address)))
    }

    fn connect(&self, _from: IpAddr, _to: SocketAddr) -> Connecting {
        Box::pin(async { Err(io::ErrorKind::NetworkUnreachable.into()) })
    }
}

struct Unvisited(SocketAddr);

impl Listener for Unvisited {
    fn address(&self) -> io::Result<SocketAddr> {
        Ok(self.0)
    }

    fn poll_accept(&mut self, _cx: &mut Context<'_>) -> Poll<io::Result<(Box<dyn Stream>, SocketAddr)>> {
        Poll::Pending
    }
}
