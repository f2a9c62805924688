//! The command line of `helenus bench`.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::value_parser;
use scylla::statement::Consistency;

use crate::Credentials;
use crate::data::MAX_ROWS;
use crate::workloads::{WORKLOADS, Workload};

/// Put load on any CQL server, check its answers, and report throughput and latency
#[derive(clap::Args)]
pub struct Args {
    /// The workloads to run, in order
    #[arg(value_name = "WORKLOAD", required_unless_present_any = ["list", "echo"], value_parser = workload_parser())]
    pub(crate) workloads: Vec<&'static Workload>,

    /// The server's address
    #[arg(long, value_name = "IP", default_value_t = Ipv4Addr::LOCALHOST.into())]
    pub(crate) host: IpAddr,

    /// The server's CQL port
    #[arg(long, default_value_t = 9042)]
    pub(crate) port: u16,

    #[command(flatten)]
    pub(crate) credentials: Credentials,

    /// The keyspace to work in. The benchmark creates it, and drops and recreates its own tables in it
    #[arg(long, default_value = "helenus_bench", value_parser = parse_identifier)]
    pub(crate) keyspace: String,

    /// The keyspace's replication factor. One that exists with another is refused [default: 1 for a new keyspace]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    pub(crate) replicas: Option<u16>,

    /// The consistency level of reads and writes; conditions are tested at SERIAL. A stale answer counts as wrong, so
    /// with several replicas choose a level at which reads and writes overlap
    #[arg(long, value_name = "LEVEL", value_enum, ignore_case = true, default_value_t = Level::One)]
    pub(crate) consistency: Level,

    /// The size of the data: rows in `points`. `series` gets four times as many, and most other tables a tenth
    #[arg(long, default_value_t = 1_000_000, value_parser = value_parser!(u64).range(1..=MAX_ROWS))]
    pub(crate) rows: u64,

    /// Operations to time [default: the workload's own; for one that loads a table, enough to fill it]
    #[arg(long, value_parser = value_parser!(u64).range(1..=MAX_ROWS))]
    pub(crate) operations: Option<u64>,

    /// Requests in flight [default: the workload's own]
    #[arg(long, value_parser = value_parser!(u16).range(1..=32_767))]
    pub(crate) concurrency: Option<u16>,

    /// Start this many operations a second. One that has to wait for a place in flight counts the wait as latency
    /// [default: as many as the server takes]
    #[arg(long, value_name = "PER_SECOND")]
    pub(crate) rate: Option<NonZeroU32>,

    /// Compress frames on the wire
    #[arg(long, value_enum)]
    pub(crate) compression: Option<Compression>,

    /// Send `write`, `read` or `skewed-read` as ready-made frames on this many connections, which costs the client a
    /// fraction of what the driver does
    #[arg(long, value_name = "CONNECTIONS", value_parser = value_parser!(u16).range(1..=1024))]
    #[arg(conflicts_with_all = ["rate", "compression", "username", "tls_ca"])]
    pub(crate) raw: Option<u16>,

    /// Repeat the same random keys as another run with this seed [default: new keys in each run]
    #[arg(long)]
    pub(crate) seed: Option<u32>,

    /// Print each report as one line of JSON
    #[arg(long)]
    pub(crate) json: bool,

    /// After setting up, print `ready` and wait for a line on standard input, so that a meter or profiler can start
    #[arg(long)]
    pub(crate) wait: bool,

    /// Describe the workloads instead of running any
    #[arg(long, conflicts_with = "workloads")]
    pub(crate) list: bool,

    /// Be a server on --host and --port that answers `write` and `read` and stores nothing: the least a request can take
    #[arg(long, conflicts_with_all = ["workloads", "list", "username", "tls_ca"])]
    pub(crate) echo: bool,
}

impl Args {
    pub(crate) fn address(&self) -> SocketAddr {
        SocketAddr::new(self.host, self.port)
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Compression {
    Lz4,
    Snappy,
}

/// The consistency levels that serve both reads and writes.
#[derive(Clone, Copy, clap::ValueEnum)]
#[value(rename_all = "SCREAMING_SNAKE_CASE")]
pub(crate) enum Level {
    One,
    Two,
    Three,
    Quorum,
    All,
    LocalOne,
    LocalQuorum,
}

impl From<Level> for Consistency {
    fn from(level: Level) -> Self {
        match level {
            Level::One => Self::One,
            Level::Two => Self::Two,
            Level::Three => Self::Three,
            Level::Quorum => Self::Quorum,
            Level::All => Self::All,
            Level::LocalOne => Self::LocalOne,
            Level::LocalQuorum => Self::LocalQuorum,
        }
    }
}

fn workload_parser() -> impl TypedValueParser<Value = &'static Workload> {
    PossibleValuesParser::new(WORKLOADS.iter().map(|workload| PossibleValue::new(workload.name).help(workload.about)))
        .try_map(|name| WORKLOADS.iter().copied().find(|workload| workload.name == name).ok_or("no such workload"))
}

/// The name goes into statements unquoted.
fn parse_identifier(name: &str) -> Result<String, &'static str> {
    let plain = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
    if plain { Ok(name.to_owned()) } else { Err("use lower-case letters, digits and underscores, a letter first") }
}
