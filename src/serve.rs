//! `helenus serve`: builds the real surroundings of a node, and runs it until a signal stops it.
//!
//! The library starts its nodes by the same [`Launch`].

mod config;
mod init;
mod invocation;
mod launch;
mod monitoring;
mod ports;
mod process;
mod report;
mod seeds;

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use bytesize::ByteSize;
use model::auth::{Auth, Secret};
use model::key::Partitioner;
use query::{NodeConfig, Timeouts, Tokens};
use tempfile::TempDir;

pub use self::init::Script;
pub use self::invocation::Invocation;
pub use self::launch::Launch;
use self::monitoring::MonitoringArgs;
use self::ports::{Nodes, Ports, TlsArgs};
use self::process::raise_open_file_limit;
pub use self::process::{runtime, stop_signal};
pub use self::seeds::is_host_name;

pub const READY: &str = "listening for CQL clients on";

const CQL_PORT: u16 = 9042;
const STORAGE_PORT: u16 = 7000;

const MAX_TOKENS: u16 = 1536;

#[derive(clap::Args)]
struct Args {
    /// A cassandra.yaml of version 3.11 to 5.0. Flags and environment variables override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Check the settings and certificates, print what they come to, and exit
    #[arg(long)]
    check: bool,
    /// The folder that holds the data, created if need be
    #[arg(long, value_name = "DIR", default_value = "data")]
    data: PathBuf,
    /// Keep the data in a temporary folder, never sync it, and remove it on exit
    #[arg(long)]
    ephemeral: bool,
    /// With --ephemeral: run this CQL script before letting clients in. May be repeated
    #[arg(long, value_name = "FILE")]
    init: Vec<PathBuf>,
    /// A folder for the commit log [default: within the data folder]
    #[arg(long, value_name = "DIR")]
    commitlog_directory: Option<PathBuf>,
    /// A folder for hints [default: among the other SSTables]
    #[arg(long, value_name = "DIR")]
    hints_directory: Option<PathBuf>,
    /// Acknowledge writes up to this long before they are synced, such as 10s. A power cut can then lose them
    #[arg(long, value_name = "TIME", default_value = "0", value_parser = config::duration)]
    commitlog_sync_period: Duration,
    /// The address to listen on
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    listen: IpAddr,
    /// The address that other nodes reach this one by [default: --listen]
    #[arg(long, value_name = "IP", value_parser = |text: &str| reachable(text.parse()?))]
    broadcast_address: Option<IpAddr>,
    /// Listen on that address too
    #[arg(long)]
    listen_on_broadcast_address: bool,
    /// The address to listen on for clients [default: --listen]
    #[arg(long, value_name = "IP")]
    rpc_address: Option<IpAddr>,
    /// The address that drivers are told to reach this node by [default: --rpc-address, or --broadcast-address]
    #[arg(long, value_name = "IP", value_parser = |text: &str| reachable(text.parse()?))]
    broadcast_rpc_address: Option<IpAddr>,
    /// The CQL port; 0 picks a free one
    #[arg(long, default_value_t = CQL_PORT)]
    port: u16,
    /// The port for other nodes; 0 picks a free one [default: 7000, or a free one if --port is not 9042]
    #[arg(long, value_name = "PORT")]
    storage_port: Option<u16>,
    /// Nodes to join a cluster through. The first founds it if no other has
    #[arg(long, value_name = "HOST[:PORT],…", value_delimiter = ',', value_parser = seeds::parse)]
    seeds: Vec<seeds::Seed>,
    /// Take the tokens and the data of the dead node at this address. Only a first start heeds it
    #[arg(long, value_name = "IP")]
    replace_address: Option<IpAddr>,
    /// Keep no hints for a node that has been down for longer than this
    #[arg(long, value_name = "TIME", default_value = "3h", value_parser = config::duration)]
    hint_window: Duration,
    /// How much data a node sends or takes each second when ranges move; 0 is no limit
    #[arg(long, value_name = "SIZE", default_value = "200MiB")]
    stream_throughput: ByteSize,
    /// How much of its share a node repairs each second, unless someone waits for that; 0 is no limit
    #[arg(long, value_name = "SIZE", default_value = "4MiB")]
    repair_throughput: ByteSize,
    /// The same on all nodes of a cluster
    #[arg(long, value_name = "NAME", default_value = "Test Cluster")]
    cluster_name: String,
    /// How many tokens a new node takes [default: 16]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=i64::from(MAX_TOKENS)))]
    num_tokens: Option<u16>,
    /// The tokens that it takes instead
    #[arg(long, value_name = "TOKEN,…", value_delimiter = ',', allow_hyphen_values = true)]
    initial_token: Vec<String>,
    /// The name of this node's data center
    #[arg(long, value_name = "NAME", default_value = "datacenter1")]
    dc: String,
    /// The name of this node's rack
    #[arg(long, value_name = "NAME", default_value = "rack1")]
    rack: String,
    /// The memory for data, caches and requests; the program takes 20 to 50 MiB more [default: half of its cgroup's limit, or a quarter of the machine's]
    #[arg(long, value_name = "SIZE")]
    memory: Option<ByteSize>,
    /// Let DROP and TRUNCATE remove data without first keeping it in a snapshot, as --ephemeral does
    #[arg(long)]
    no_auto_snapshot: bool,
    /// Murmur3Partitioner or RandomPartitioner; fixed once the folder has been used
    #[arg(long, value_name = "NAME", default_value = "Murmur3Partitioner")]
    partitioner: Partitioner,
    /// Have clients log in, and check their permissions. The first start takes the password of the role `cassandra`
    /// from HELENUS_SUPERUSER_PASSWORD
    #[arg(long)]
    auth: bool,
    /// Allow an address other than loopback without --auth, or without TLS between nodes, although anyone who can
    /// reach it then has full access
    #[arg(long)]
    insecure: bool,
    #[command(flatten)]
    tls: TlsArgs,
    #[command(flatten)]
    monitoring: MonitoringArgs,

    // Only cassandra.yaml sets these.
    #[arg(skip)]
    timeouts: Timeouts,
    #[arg(skip)]
    policy: query::guardrails::Policy,
    /// Whether a role that has logged in needs no permissions.
    #[arg(skip)]
    permits_all: bool,
    #[arg(skip)]
    max_clients: Option<usize>,
}

impl Args {
    fn storage_port(&self) -> u16 {
        self.storage_port.unwrap_or(if self.port == CQL_PORT { STORAGE_PORT } else { 0 })
    }
}

fn reachable(ip: IpAddr) -> Result<IpAddr> {
    ensure!(!ip.is_unspecified(), "nobody can connect to {ip}");
    Ok(ip)
}

fn tokens(args: &Args) -> Result<Option<Tokens>> {
    let parse =
        |text: &String| args.partitioner.parse_token(text.trim()).ok_or_else(|| anyhow!("{text} is not a token"));
    let given = args.initial_token.iter().map(parse).collect::<Result<BTreeSet<_>>>()?;
    ensure!(given.len() == args.initial_token.len(), "a token is given twice");
    Ok(if given.is_empty() {
        args.num_tokens.map(Tokens::Count)
    } else {
        Some(Tokens::Given(given.into_iter().collect()))
    })
}

fn node_config(args: &Args, ports: &Ports) -> Result<NodeConfig> {
    ensure!(args.replace_address.is_none() || !ports.seeds.is_empty(), "--replace-address needs --seeds");
    Ok(NodeConfig {
        data: args.data.clone(),
        commit_log: args.commitlog_directory.clone(),
        hints: args.hints_directory.clone(),
        sync_period: args.commitlog_sync_period,
        address: SocketAddr::new(ports.client_ip, args.port),
        data_center: args.dc.clone(),
        rack: args.rack.clone(),
        cluster_name: args.cluster_name.clone(),
        storage_port: ports.storage.port(),
        storage_ip: Some(ports.storage.ip()),
        must_be_alone: ports.nodes == Nodes::Nobody,
        seeds: ports.seeds.clone(),
        timeouts: args.timeouts,
        replace: args.replace_address,
        hint_window: args.hint_window,
        stream_bytes_per_second: NonZeroU64::new(args.stream_throughput.as_u64()),
        repair_bytes_per_second: NonZeroU64::new(args.repair_throughput.as_u64()),
        tokens: tokens(args)?,
        partitioner: args.partitioner,
        auto_snapshot: !(args.no_auto_snapshot || args.ephemeral),
        auth: match (args.auth, args.permits_all) {
            (false, _) => Auth::Open,
            (true, true) => Auth::Login,
            (true, false) => Auth::Permissions,
        },
        superuser_password: None,
    })
}

pub fn temporary_folder() -> Result<TempDir> {
    tempfile::Builder::new().prefix("helenus-").tempdir().context("cannot create a temporary folder")
}

/// The addresses of a cluster on one machine.
pub fn consecutive_addresses(first: Ipv4Addr, count: u8) -> impl Iterator<Item = Ipv4Addr> {
    (0..count).map(move |at| Ipv4Addr::from(u32::from(first).wrapping_add(at.into())))
}

/// The runtime of a node that has the process to itself.
pub fn node_runtime() -> std::io::Result<tokio::runtime::Runtime> {
    runtime(thread::available_parallelism().map_or(1, usize::from))
}

pub fn run(invocation: Invocation) -> Result<()> {
    invocation.args.monitoring.start_log();
    raise_open_file_limit();
    let mut launch = Launch::new(invocation)?;
    if launch.args.check {
        return Ok(report::print(&launch.args, &launch.config, &launch.ports)?);
    }
    let temporary = launch.args.ephemeral.then(temporary_folder).transpose()?;
    launch.config.data = temporary.as_ref().map_or(launch.config.data, |folder| folder.path().to_owned());
    launch.config.superuser_password = std::env::var("HELENUS_SUPERUSER_PASSWORD").ok().map(Secret);
    launch.env.memory.release = || mimalloc::collect(true);

    let ready = |_: &_, address| {
        tracing::info!("{READY} {address}");
        report::tell_systemd();
    };
    let runtime = node_runtime()?;
    let outcome = runtime.block_on(async { launch.run(stop_signal()?, ready).await });
    // A worker that is still busy serves a client that has gone. It is not waited for, and keeps the timers it may use.
    std::mem::forget(runtime);
    outcome?;
    tracing::info!("stopped");
    Ok(())
}
