//! `helenus cluster`: several nodes on this machine, for development.

use std::io::{BufRead, BufReader};
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};

use crate::serve::{READY, consecutive_addresses, stop_signal};

#[derive(clap::Args)]
pub struct Args {
    /// How many nodes to start
    #[arg(default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=100))]
    nodes: u8,
    /// The first node's address. The others take those that follow it
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    listen: Ipv4Addr,
    /// Keep each node's data in a folder inside this one [default: nodes are --ephemeral]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Run this CQL script once all nodes have joined. May be repeated
    #[arg(long, value_name = "FILE", conflicts_with = "data")]
    init: Vec<PathBuf>,
    /// Further flags for each `helenus serve` [default: --memory 512MiB]
    #[arg(last = true, value_name = "FLAG")]
    flags: Vec<String>,
}

/// Dropping it stops the node cleanly.
struct Node(Child);

impl Drop for Node {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.0), Signal::TERM);
        let _ = self.0.wait();
    }
}

/// Runs until a signal stops it. A node that ends meanwhile stays down, so that failures can be tried.
pub fn run(args: &Args) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let stop = runtime.block_on(async { stop_signal() })?;
    let addresses = consecutive_addresses(args.listen, args.nodes).zip(1..);
    let nodes = addresses.map(|(ip, number)| start(args, ip, number == args.nodes)).collect::<Result<Vec<_>>>()?;
    eprintln!("{} nodes are ready, the first at {}; Ctrl-C stops them", nodes.len(), args.listen);
    runtime.block_on(stop);
    Ok(())
}

/// Returns once the node is ready. Its log goes on to this process's.
fn start(args: &Args, address: Ipv4Addr, is_last: bool) -> Result<Node> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["serve", "--listen", &address.to_string(), "--seeds", &args.listen.to_string()]).args(&args.flags);
    if !args.flags.iter().any(|flag| flag.starts_with("--memory")) {
        command.arg("--memory=512MiB");
    }
    match &args.data {
        Some(folder) => command.arg("--data").arg(folder.join(address.to_string())),
        None => command.arg("--ephemeral"),
    };
    for script in args.init.iter().filter(|_| is_last) {
        command.arg("--init").arg(script);
    }
    let mut node = Node(command.stderr(Stdio::piped()).spawn()?);
    let (log, (ready, is_ready)) =
        (BufReader::new(node.0.stderr.take().context("the node has no log")?), mpsc::channel());
    thread::spawn(move || {
        for line in log.lines().map_while(Result::ok) {
            eprintln!("{address:<11} {line}");
            if line.contains(READY) {
                let _ = ready.send(());
            }
        }
    });
    eprintln!("{address:<11} is process {}", node.0.id());
    is_ready.recv().ok().with_context(|| format!("the node at {address} did not start"))?;
    Ok(node)
}
