//! Seeds as they are written, and the addresses that they stand for.

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};

use anyhow::{Context, Result, ensure};

#[derive(Clone)]
pub struct Seed {
    host: String,
    pub port: Option<u16>,
}

pub fn parse(text: &str) -> Result<Seed> {
    let text = text.trim();
    let (host, port) = match text.rsplit_once(':') {
        Some((host, port)) if text.parse::<IpAddr>().is_err() && !text.ends_with(']') => {
            (host, Some(port.parse().ok().with_context(|| format!("'{port}' is not a port"))?))
        }
        _ => (text, None),
    };
    let host = host.strip_circumfix('[', ']').unwrap_or(host);
    ensure!(host.parse::<IpAddr>().is_ok() || is_host_name(host), "'{host}' is neither an IP address nor a host name");
    Ok(Seed { host: host.into(), port })
}

pub fn is_host_name(text: &str) -> bool {
    let is_label = |it: &str| !it.is_empty() && it.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    text.strip_suffix('.').unwrap_or(text).split('.').all(is_label) && text.contains(|c: char| c.is_ascii_alphabetic())
}

impl Seed {
    pub fn is_loopback(&self) -> bool {
        self.host == "localhost" || self.host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }

    /// In an order that is the same on every node, since the first seed is special.
    fn addresses(&self, own: SocketAddr) -> Result<BTreeSet<SocketAddr>> {
        let found = (&*self.host, self.port.unwrap_or(super::STORAGE_PORT)).to_socket_addrs();
        let found = found.with_context(|| format!("cannot find the seed {}", self.host))?;
        let usable = BTreeSet::from_iter(found.filter(|seed| seed.is_ipv4() == own.is_ipv4()));
        ensure!(!usable.is_empty(), "the seed {} has no address that {} can reach", self.host, own.ip());
        Ok(usable)
    }
}

/// Leaves out seeds that cannot be found, unless that would have a new node found a cluster in the first one's place.
/// Gives none if the node at `own` is its only seed.
pub fn resolve(seeds: &[Seed], own: SocketAddr, is_new: bool) -> Result<Vec<SocketAddr>> {
    let (mut addresses, mut lost_first) = (Vec::new(), None);
    for (at, seed) in seeds.iter().enumerate() {
        match seed.addresses(own) {
            Ok(found) => addresses.extend(found),
            Err(error) => {
                tracing::warn!("{error:#}");
                lost_first = lost_first.or((at == 0).then_some(error));
            }
        }
    }
    match lost_first {
        Some(error) if is_new && addresses.first().is_none_or(|&first| first == own) => Err(error),
        _ if addresses.iter().all(|&seed| seed == own) => Ok(Vec::new()),
        _ => Ok(addresses),
    }
}
