//! A listener and a network whose streams are encrypted.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use anyhow::Result;
use env::net::{Connecting, Listener, Network, Stream};
use parking_lot::Mutex;
use rustls::ServerConfig;
use tokio_rustls::TlsConnector;

use crate::accepted::{Accepted, shake};
use crate::config::NodeConfigs;
use crate::keeper::Keeper;
use crate::{NodeOptions, ServerOptions};

/// A client that is refused keeps trying, so the log is told at most this often.
const COMPLAIN_EVERY: Duration = Duration::from_secs(10);

/// TLS on the CQL port.
pub struct ForClients {
    keeper: Keeper<ServerConfig>,
    is_optional: bool,
}

impl ForClients {
    pub fn new(options: ServerOptions) -> Result<Self> {
        let is_optional = options.is_optional;
        Ok(Self { keeper: Keeper::start("for clients", options.files(), move || options.load())?, is_optional })
    }

    pub fn wrap(self, plain: Box<dyn Listener>) -> Box<dyn Listener> {
        let last_complaint = Arc::new(Mutex::new(None::<Instant>));
        let secure = move |stream| {
            let (shaking, last) = (shake(stream, self.keeper.current(), self.is_optional), last_complaint.clone());
            Accepted::Shaking(self.keeper.handshakes.spawn(async move {
                shaking.await.inspect_err(|error| {
                    let mut last = last.lock();
                    if error.kind() == io::ErrorKind::InvalidData && last.is_none_or(|at| at.elapsed() > COMPLAIN_EVERY)
                    {
                        *last = Some(Instant::now());
                        tracing::warn!("a client's TLS handshake failed: {error}");
                    }
                })
            }))
        };
        Box::new(Securing { plain, secure })
    }
}

/// A network on which both ends of every connection show a certificate of the cluster.
pub struct ForNodes {
    plain: Arc<dyn Network>,
    keeper: Arc<Keeper<NodeConfigs>>,
}

impl ForNodes {
    pub fn new(options: NodeOptions, plain: Arc<dyn Network>) -> Result<Self> {
        let keeper = Keeper::start("for nodes", options.files(), move || options.load().map(Arc::new))?;
        Ok(Self { plain, keeper: keeper.into() })
    }
}

impl Network for ForNodes {
    fn listen(&self, address: SocketAddr) -> io::Result<Box<dyn Listener>> {
        let keeper = self.keeper.clone();
        let secure = move |stream| {
            Accepted::Shaking(keeper.handshakes.spawn(shake(stream, keeper.current().inbound.clone(), false)))
        };
        Ok(Box::new(Securing { plain: self.plain.listen(address)?, secure }))
    }

    fn connect(&self, from: IpAddr, to: SocketAddr) -> Connecting {
        let (plain, connector) =
            (self.plain.connect(from, to), TlsConnector::from(self.keeper.current().outbound.clone()));
        Box::pin(async move { Ok(Box::new(connector.connect(to.ip().into(), plain.await?).await?) as _) })
    }
}

struct Securing<F> {
    plain: Box<dyn Listener>,
    secure: F,
}

impl<F: Fn(Box<dyn Stream>) -> Accepted + Send> Listener for Securing<F> {
    fn address(&self) -> io::Result<SocketAddr> {
        self.plain.address()
    }

    fn poll_accept(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<(Box<dyn Stream>, SocketAddr)>> {
        self.plain.poll_accept(cx).map_ok(|(stream, peer)| (Box::new((self.secure)(stream)) as _, peer))
    }
}
