//! Tells the operator what the settings have come to.

use std::fmt::Display;
use std::io::{self, Write};
use std::os::unix::net::UnixDatagram;

use bytesize::ByteSize;
use model::auth::Auth;
use query::{NodeConfig, Timeouts, Tokens};

use super::Args;
use super::ports::{Nodes, Ports};

pub fn log(config: &NodeConfig, unused: &[String]) {
    if !unused.is_empty() {
        tracing::info!("these settings have no effect in Helenus: {}", unused.join(", "));
    }
    if !config.sync_period.is_zero() {
        let period = config.sync_period;
        tracing::info!(
            "the commit log is synced every {period:?}, so a power cut can lose that much of what was written"
        );
    }
}

/// Ends the start of a unit of `Type=notify`.
pub fn tell_systemd() {
    let Some(path) = std::env::var_os("NOTIFY_SOCKET") else { return };
    if let Err(error) = UnixDatagram::unbound().and_then(|socket| socket.send_to(b"READY=1", path)) {
        tracing::warn!("cannot tell systemd that the node is ready: {error}");
    }
}

/// For `--check`.
pub fn print(args: &Args, config: &NodeConfig, ports: &Ports) -> io::Result<()> {
    let Timeouts { read, range, write, counter_write } = config.timeouts;
    let tokens = match config.tokens.clone().unwrap_or_default() {
        Tokens::Count(count) => count.to_string(),
        Tokens::Given(tokens) => list(tokens.into_iter().map(|token| config.partitioner.token_text(token))),
    };
    let login = match config.auth {
        Auth::Open => "none",
        Auth::Login => "password",
        Auth::Permissions => "password and permissions",
    };
    let client_tls = match (&ports.client_tls, args.tls.client_tls_optional) {
        (None, _) => "no TLS",
        (Some(_), true) => "optional TLS",
        (Some(_), false) => "TLS",
    };
    let node_tls = match ports.nodes {
        Nodes::Any => "no TLS",
        Nodes::Certified => "mutual TLS",
        Nodes::Nobody => "closed",
    };
    let folder = |path: Option<&std::path::Path>| path.map_or("with the data".into(), |it| it.display().to_string());
    let sync = Some(config.sync_period).filter(|period| !period.is_zero());
    let lines = [
        ("cluster", config.cluster_name.clone()),
        ("data center", config.data_center.clone()),
        ("rack", config.rack.clone()),
        ("partitioner", config.partitioner.class_name().into()),
        ("tokens", tokens),
        ("clients", format!("{}, known as {}, {client_tls}", ports.clients, ports.client_ip)),
        ("login", login.into()),
        ("other nodes", format!("{}, known as {}, {node_tls}", args.listen, ports.storage)),
        ("seeds", if config.seeds.is_empty() { "none but itself".into() } else { list(config.seeds.iter()) }),
        ("data", if args.ephemeral { "temporary".into() } else { folder(Some(&config.data)) }),
        ("commit log", folder(config.commit_log.as_deref())),
        ("hints", folder(config.hints.as_deref())),
        ("sync", sync.map_or("before each answer".into(), |period| format!("every {period:?}"))),
        ("hint window", format!("{:?}", config.hint_window)),
        (
            "streaming",
            config.stream_bytes_per_second.map_or("no limit".into(), |it| format!("{}/s", ByteSize(it.get()))),
        ),
        ("auto snapshot", config.auto_snapshot.to_string()),
        ("timeouts", format!("read {read:?}, range {range:?}, write {write:?}, counter write {counter_write:?}")),
    ];
    lines.iter().try_for_each(|(name, value)| writeln!(io::stdout(), "{name}: {value}"))
}

fn list(items: impl Iterator<Item: Display>) -> String {
    Vec::from_iter(items.map(|item| item.to_string())).join(", ")
}
