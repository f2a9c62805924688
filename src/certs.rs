//! `helenus certs`: makes or renews the certificates of a cluster.

use std::io::{Write, stdout};
use std::net::IpAddr;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use tls::{Authority, Holder};

use crate::serve::is_host_name;

#[derive(clap::Args)]
pub struct Args {
    /// For each node, the addresses and host names that it is reached by. The first names its folder
    #[arg(value_name = "NAME[,NAME…]", required_unless_present = "clients", value_parser = names)]
    nodes: Vec<Names>,
    /// Also make a certificate for this client, for nodes that demand one
    #[arg(long = "client", value_name = "NAME", value_parser = names)]
    clients: Vec<Names>,
    /// The folder for them all. An authority that is there already is used again
    #[arg(long, value_name = "DIR", default_value = "certs")]
    out: PathBuf,
    /// How long the certificates last
    #[arg(long, default_value_t = 825, value_parser = clap::value_parser!(u16).range(1..=3653))]
    days: u16,
}

#[derive(Clone)]
struct Names(Vec<String>);

fn names(text: &str) -> Result<Names> {
    let names = Vec::from_iter(text.split(',').map(|name| name.trim().to_owned()));
    for name in &names {
        let is_host = is_host_name(name.strip_prefix("*.").unwrap_or(name));
        ensure!(is_host || name.parse::<IpAddr>().is_ok(), "'{name}' is neither an IP address nor a host name");
    }
    Ok(Names(names))
}

pub fn run(args: &Args) -> Result<()> {
    let (cluster, out) = (Authority::open(&args.out, Holder::Node)?, &mut stdout());
    let mut issue = |authority: &Authority, holders: &[Names], place: &str, flag: &str| {
        holders.iter().try_for_each(|Names(names)| {
            let folder = args.out.join(place).join(&names[0]);
            authority.issue(names, args.days, &folder)?;
            cluster.introduce(&folder)?;
            anyhow::Ok(writeln!(out, "For {}: {flag} {}", names[0], folder.display())?)
        })
    };
    issue(&cluster, &args.nodes, "nodes", "helenus serve --tls")?;
    if !args.clients.is_empty() {
        let clients = Authority::open(&args.out, Holder::Client)?;
        issue(&clients, &args.clients, "clients", "--tls-identity")?;
        writeln!(out, "For nodes that demand these: --client-ca {}", clients.certificate.display())?;
    }
    writeln!(out, "Clients trust {}. Keep the keys beside it to yourself.", cluster.certificate.display())?;
    Ok(())
}
