//! The network of a node that others know by an address which is not its own, as behind a NAT.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::task::{Context, Poll};

use super::{Connecting, Listener, Network, Stream};

/// Its user goes by the address that others know, and the sockets get the `local` one in its place.
pub struct Translated<N> {
    pub inner: N,
    pub local: IpAddr,
    /// For a machine that has the other address too.
    pub listens_on_both: bool,
}

impl<N: Network> Network for Translated<N> {
    fn listen(&self, known_as: SocketAddr) -> io::Result<Box<dyn Listener>> {
        let local = self.inner.listen((self.local, known_as.port()).into())?;
        let address = SocketAddr::new(known_as.ip(), local.address()?.port());
        let other = self.listens_on_both.then(|| self.inner.listen(address)).transpose()?;
        Ok(Box::new(Listeners { address, all: [local].into_iter().chain(other).collect() }))
    }

    fn connect(&self, _known_as: IpAddr, to: SocketAddr) -> Connecting {
        self.inner.connect(self.local, to)
    }
}

struct Listeners {
    address: SocketAddr,
    all: Vec<Box<dyn Listener>>,
}

impl Listener for Listeners {
    fn address(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }

    fn poll_accept(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<(Box<dyn Stream>, SocketAddr)>> {
        // They take turns at being asked first.
        self.all.rotate_left(1);
        self.all.iter_mut().map(|listener| listener.poll_accept(cx)).find(Poll::is_ready).unwrap_or(Poll::Pending)
    }
}
