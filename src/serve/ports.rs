//! A node's two ports: where they listen, what others call them, and what keeps strangers out of them.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use env::net::{Closed, Listener, Network, Tcp, Translated};
use tls::{ForClients, ForNodes, NodeOptions, ServerOptions};

use super::{Args, seeds};

#[derive(clap::Args)]
#[command(next_help_heading = "TLS")]
pub struct TlsArgs {
    /// Use TLS on both ports, with the tls.crt, tls.key and ca.crt in this folder. `helenus certs` makes them
    #[arg(long, value_name = "DIR")]
    tls: Option<PathBuf>,
    /// The same for clients only, or a folder of their own for them
    #[arg(long, value_name = "DIR")]
    client_tls: Option<PathBuf>,
    /// The same for other nodes
    #[arg(long, value_name = "DIR")]
    internode_tls: Option<PathBuf>,
    /// Also serve clients that use no TLS
    #[arg(long)]
    pub client_tls_optional: bool,
    /// Demand of each client a certificate from an authority in this PEM file
    #[arg(long, value_name = "FILE")]
    pub client_ca: Option<PathBuf>,
    /// What cassandra.yaml asks for.
    #[arg(skip)]
    pub for_clients: Option<ServerOptions>,
    #[arg(skip)]
    pub for_nodes: Option<NodeOptions>,
}

impl TlsArgs {
    pub fn client_folder(&self) -> Option<&PathBuf> {
        self.client_tls.as_ref().or(self.tls.as_ref())
    }

    pub fn node_folder(&self) -> Option<&PathBuf> {
        self.internode_tls.as_ref().or(self.tls.as_ref())
    }

    fn clients(&self) -> Result<Option<ForClients>> {
        let in_folder = || self.client_folder().map(|folder| ServerOptions::in_folder(folder));
        let Some(mut options) = self.for_clients.clone().or_else(in_folder) else {
            ensure!(self.client_ca.is_none(), "--client-ca needs --tls or --client-tls");
            ensure!(!self.client_tls_optional, "--client-tls-optional needs --tls or --client-tls");
            return Ok(None);
        };
        options.is_optional = self.client_tls_optional;
        options.client_authorities = self.client_ca.clone().or(options.client_authorities);
        ForClients::new(options).map(Some)
    }

    fn nodes(&self) -> Option<NodeOptions> {
        self.for_nodes.clone().or_else(|| self.node_folder().map(|folder| NodeOptions::in_folder(folder)))
    }
}

pub struct Ports {
    /// Where the CQL port listens.
    pub clients: SocketAddr,
    /// The address that drivers are told.
    pub client_ip: IpAddr,
    pub client_tls: Option<ForClients>,
    /// The address that other nodes are told.
    pub storage: SocketAddr,
    pub seeds: Vec<SocketAddr>,
    pub network: Arc<dyn Network>,
    pub nodes: Nodes,
}

/// Who is let in at the storage port.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nodes {
    Any,
    Certified,
    Nobody,
}

/// The first of these that other machines may reach.
fn exposed(addresses: impl IntoIterator<Item = IpAddr>) -> Option<IpAddr> {
    addresses.into_iter().find(|ip| !ip.to_canonical().is_loopback())
}

impl Ports {
    /// Refuses settings that would let strangers in. Nothing is bound yet.
    pub fn new(args: &Args) -> Result<Self> {
        let (listen, broadcast) = (args.listen, args.broadcast_address.unwrap_or(args.listen));
        let (storage, rpc) = (SocketAddr::new(broadcast, args.storage_port()), args.rpc_address.unwrap_or(listen));
        let is_as_for_nodes = args.rpc_address.is_none() || (rpc.is_unspecified() && exposed([broadcast]).is_some());
        let client_ip = args.broadcast_rpc_address.unwrap_or(if is_as_for_nodes { broadcast } else { rpc });
        if let Some(ip) = exposed([listen, broadcast, rpc, client_ip]) {
            ensure!(
                args.auth || args.insecure,
                "without login, anyone who can reach {ip} could read and change all data; pass --auth, or --insecure \
                 to allow that"
            );
        }

        let is_new = args.ephemeral || !args.data.join("manifest").exists();
        let seeds = seeds::resolve(&args.seeds, storage, is_new)?;
        let also = args.listen_on_broadcast_address && listen != broadcast && !listen.is_unspecified();
        let plain = Arc::new(Translated { inner: Tcp, local: listen, listens_on_both: also });
        let exposed_to_nodes = exposed([listen, broadcast].into_iter().chain(seeds.iter().map(SocketAddr::ip)));
        let (nodes, network): (_, Arc<dyn Network>) = match (args.tls.nodes(), exposed_to_nodes) {
            (Some(options), _) => (Nodes::Certified, Arc::new(ForNodes::new(options, plain)?)),
            (None, Some(ip)) if !args.insecure => {
                ensure!(
                    seeds.is_empty(),
                    "without TLS between nodes, anyone who can reach {ip} could pass for one; pass --tls with a \
                     folder from `helenus certs`, or --insecure to allow that"
                );
                (Nodes::Nobody, Arc::new(Closed))
            }
            (None, _) => (Nodes::Any, plain),
        };
        let client_tls = args.tls.clients()?;
        if let Some(ip) = exposed([rpc, client_ip]).filter(|_| client_tls.is_none() && !args.insecure) {
            tracing::warn!("passwords and data travel to {ip} unencrypted; --tls encrypts them");
        }
        if nodes == Nodes::Nobody {
            tracing::info!("the storage port stays closed, since other nodes can join only with --tls or --insecure");
        }
        Ok(Self { clients: (rpc, args.port).into(), client_ip, client_tls, storage, seeds, network, nodes })
    }

    pub fn listen_for_clients(&mut self) -> Result<Box<dyn Listener>> {
        let plain = Tcp.listen(self.clients).with_context(|| format!("cannot listen on {}", self.clients))?;
        Ok(match self.client_tls.take() {
            Some(tls) => tls.wrap(plain),
            None => plain,
        })
    }
}
