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

use crate::accepted::{Accepted, Demand, shake};
use crate::config::NodeConfigs;
use crate::keeper::Keeper;
use crate::{NodeOptions, ServerOptions};

/// A client that is refused keeps trying, so the log is told at most this often.
const COMPLAIN_EVERY: Duration = Duration::from_secs(10);

/// TLS on the CQL port.
pub struct ForClients {
    keeper: Keeper<ServerConfig>,
    demand: Demand,
}

impl ForClients {
    pub fn new(options: ServerOptions) -> Result<Self> {
        let demand = if options.is_optional { Demand::Nothing } else { Demand::Tls };
        Ok(Self { keeper: Keeper::start("for clients", options.files(), move || options.load())?, demand })
    }

    pub fn wrap(self, plain: Box<dyn Listener>) -> Box<dyn Listener> {
        let last_complaint = Arc::new(Mutex::new(None::<Instant>));
        let secure = move |stream, _| {
            let (shaking, last) = (shake(stream, self.keeper.current(), self.demand), last_complaint.clone());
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
    checks_address: bool,
}

impl ForNodes {
    pub fn new(options: NodeOptions, plain: Arc<dyn Network>) -> Result<Self> {
        let checks_address = options.checks_address;
        let keeper = Keeper::start("for nodes", options.files(), move || options.load().map(Arc::new))?;
        Ok(Self { plain, keeper: keeper.into(), checks_address })
    }
}

impl Network for ForNodes {
    fn listen(&self, address: SocketAddr) -> io::Result<Box<dyn Listener>> {
        let (keeper, checks_address) = (self.keeper.clone(), self.checks_address);
        let secure = move |stream, caller| {
            let demand = if checks_address { Demand::CertificateOf(caller) } else { Demand::Tls };
            Accepted::Shaking(keeper.handshakes.spawn(shake(stream, keeper.current().inbound.clone(), demand)))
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

impl<F: Fn(Box<dyn Stream>, IpAddr) -> Accepted + Send> Listener for Securing<F> {
    fn address(&self) -> io::Result<SocketAddr> {
        self.plain.address()
    }

    fn poll_accept(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<(Box<dyn Stream>, SocketAddr)>> {
        self.plain.poll_accept(cx).map_ok(|(stream, peer)| (Box::new((self.secure)(stream, peer.ip())) as _, peer))
    }
}
