//! How a node lets itself be watched: its log, and its port for metrics.

use std::io::{self, Write};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use env::net::{Listener, Network, Tcp};
use query::Database;
use query::monitor::SLOW_QUERY;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(clap::Args)]
#[command(next_help_heading = "Monitoring")]
pub struct MonitoringArgs {
    /// Serve /metrics, /health and a status page over HTTP, with no login. A port alone is on loopback
    #[arg(long, value_name = "[IP:]PORT", value_parser = place)]
    metrics: Option<(Option<IpAddr>, u16)>,
    /// Log each read that takes this many milliseconds, without its values; 0 logs none
    #[arg(long, value_name = "MS", default_value_t = SLOW_QUERY.as_millis() as u64)]
    pub slow_query_ms: u64,
    /// The form of the log, which has one line for each event
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

fn place(text: &str) -> Result<(Option<IpAddr>, u16)> {
    let with_address = |_| text.parse().map(|address: SocketAddr| (Some(address.ip()), address.port()));
    text.parse().map(|port| (None, port)).or_else(with_address).context("expected a port, or an IP address and a port")
}

impl MonitoringArgs {
    pub fn start_log(&self) {
        // Its own failures go unreported: a node must outlive the pipe that its log goes to.
        let log = tracing_subscriber::fmt::layer().with_target(false).log_internal_errors(false);
        let log = match self.log_format {
            LogFormat::Text => log.with_writer(|| OneLine).boxed(),
            LogFormat::Json => log.json().flatten_event(true).with_writer(io::stderr).boxed(),
        };
        tracing_subscriber::registry().with(log).with(Targets::new().with_target("helenus", Level::INFO)).init();
    }

    /// A node that listens on loopback keeps to its own address, so that several can share a port number.
    pub fn listen(&self, node: IpAddr) -> Result<Option<Box<dyn Listener>>> {
        let Some((ip, port)) = self.metrics else { return Ok(None) };
        let wanted =
            SocketAddr::new(ip.unwrap_or(if node.is_loopback() { node } else { Ipv4Addr::LOCALHOST.into() }), port);
        let listener = Tcp.listen(wanted).with_context(|| format!("cannot listen for metrics on {wanted}"))?;
        tracing::info!("the status page and metrics are at http://{}/", listener.address()?);
        Ok(Some(listener))
    }

    pub fn watch(&self, database: &Arc<Database>, listener: Option<Box<dyn Listener>>) {
        database.monitor().set_slow_query(Duration::from_millis(self.slow_query_ms));
        if let Some(listener) = listener {
            tokio::spawn(server::serve_status(listener, database.clone()));
        }
    }
}

/// Takes one event with each write, and keeps it on one line whatever names it holds.
struct OneLine;

impl Write for OneLine {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let line = query::printable(String::from_utf8_lossy(event).trim_end_matches('\n')) + "\n";
        io::stderr().write_all(line.as_bytes()).map(|()| event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
