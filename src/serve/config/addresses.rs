//! The addresses, ports and seeds in cassandra.yaml.

use std::net::{IpAddr, ToSocketAddrs};

use anyhow::{Context, Result, ensure};
use sysinfo::System;

use super::units::{boolean, number};
use super::{Args, Reader, variable};
use crate::serve::{reachable, seeds};

/// The first of the family that is preferred, if there is one of it.
fn choose(found: impl Iterator<Item = IpAddr>, prefers_ipv6: bool) -> Option<IpAddr> {
    found.min_by_key(|ip| ip.is_ipv6() != prefers_ipv6)
}

/// `auto` is the container image's word for the machine's first address beyond loopback.
fn address(text: &str) -> Result<IpAddr> {
    if text == "auto" {
        let interfaces = if_addrs::get_if_addrs()?.into_iter().filter(|it| !it.is_loopback());
        return choose(interfaces.map(|it| it.ip()), false).context("the machine has no address but loopback");
    }
    ensure!(text.parse::<IpAddr>().is_ok() || seeds::is_host_name(text), "'{text}' is no address or host name");
    let found = (text, 0).to_socket_addrs().with_context(|| format!("cannot find {text}"))?;
    choose(found.map(|it| it.ip()), false).with_context(|| format!("{text} has no address"))
}

fn of_interface(name: &str, prefers_ipv6: bool) -> Result<IpAddr> {
    let interfaces = if_addrs::get_if_addrs()?.into_iter().filter(|it| it.name == name);
    choose(interfaces.map(|it| it.ip()), prefers_ipv6).with_context(|| format!("no interface {name} has an address"))
}

impl Reader<'_> {
    pub fn addresses(&mut self, args: &mut Args) -> Result<()> {
        // `--listen` moves every port, so the file's other addresses go with the one that it replaces.
        let blank = self.file.blank("listen_address").filter(|_| !self.is_given(&["listen"]));
        match (self.bound("listen", &["listen"])?, blank) {
            (Some(ip), _) => args.listen = ip,
            (None, Some(blank)) => {
                let own = System::host_name().ok().context("the machine has no name").and_then(|it| address(&it));
                args.listen = own.map_err(|why| blank.error(why))?;
            }
            (None, None) => {}
        }
        args.rpc_address = args.rpc_address.or(self.bound("rpc", &["listen", "rpc_address"])?);
        let broadcast = |text: &str| reachable(address(text)?);
        // A wildcard is no address to be known by, so it leaves the file's in place.
        let flags = ["broadcast_address", "listen"];
        let flags = if args.listen.is_unspecified() { &flags[..1] } else { &flags };
        args.broadcast_address = args.broadcast_address.or(self.unless(flags, "broadcast_address", broadcast)?);
        let flags = ["broadcast_rpc_address", "listen", "rpc_address"];
        let flags = if args.rpc_address.unwrap_or(args.listen).is_unspecified() { &flags[..1] } else { &flags };
        args.broadcast_rpc_address =
            args.broadcast_rpc_address.or(self.unless(flags, "broadcast_rpc_address", broadcast)?);
        let both = "listen_on_broadcast_address";
        self.set(&mut args.listen_on_broadcast_address, both, both, boolean)?;
        self.set(&mut args.port, "port", "native_transport_port", number)?;
        self.set(&mut args.storage_port, "storage_port", "storage_port", |text| number(text).map(Some))?;
        // A negative number is no limit.
        let most = self.file.get("native_transport_max_concurrent_connections", number::<i64>)?;
        args.max_clients = most.and_then(|most| most.try_into().ok());
        self.seeds(args)
    }

    /// From `listen_address` or `listen_interface`, or their twins for `rpc`.
    fn bound(&mut self, port: &str, flags: &[&str]) -> Result<Option<IpAddr>> {
        let (by_address, by_interface) = (format!("{port}_address"), format!("{port}_interface"));
        let prefers_ipv6 = self.file.get(&format!("{by_interface}_prefer_ipv6"), boolean)?.unwrap_or(false);
        let setting = self.file.take_either(&by_address, &by_interface)?.filter(|_| !self.is_given(flags));
        let Some(setting) = setting else { return Ok(None) };
        let parse =
            |text: &str| if setting.key == by_address { address(text) } else { of_interface(text, prefers_ipv6) };
        setting.parse(parse).map(Some)
    }

    fn seeds(&mut self, args: &mut Args) -> Result<()> {
        let (provider, from_image) = (self.file.take("seed_provider"), self.image.take("seeds"));
        // The image makes a node its own seed by default. That is done here only in place of the stock file's loopback,
        // since to pass over real seeds would found a second cluster.
        let may_seed_itself = from_image.is_none()
            && ["listen_address", "broadcast_address"].into_iter().any(|key| variable(key).is_some())
            && !args.broadcast_address.unwrap_or(args.listen).is_loopback();
        let seeds = match (from_image, provider) {
            _ if self.is_given(&["seeds"]) => None,
            (None, Some(provider)) => match provider.class()? {
                (class, _) if class != "SimpleSeedProvider" => {
                    return Err(provider.error(format!("there is no {class}; pass --seeds")));
                }
                (_, Some(list)) => list.section("seeds resolve_multiple_ip_addresses_per_dns_record")?.take("seeds"),
                (_, None) => None,
            },
            (from_image, _) => from_image,
        };
        if let Some(seeds) = seeds {
            args.seeds = seeds.parse_each(seeds::parse)?;
            if may_seed_itself && args.seeds.iter().all(seeds::Seed::is_loopback) {
                args.seeds.clear();
            }
            let port = Some(args.storage_port()).filter(|&port| port != 0);
            args.seeds.iter_mut().for_each(|seed| seed.port = seed.port.or(port));
        }
        Ok(())
    }
}
