//! `helenus serve`: builds the real surroundings of a node, and runs it until a signal stops it.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::thread;

use anyhow::{Context, Result, anyhow, ensure};
use bytesize::ByteSize;
use env::net::{Network, Tcp};
use env::{Durability, Env};
use model::key::Partitioner;
use query::{Database, NodeConfig};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};

/// Cassandra's default.
const CLUSTER_NAME: &str = "Test Cluster";

const MIN_MEMORY: ByteSize = ByteSize::mib(16);

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds the data, created if need be
    #[arg(long, value_name = "DIR", default_value = "data")]
    data: PathBuf,
    /// Keep the data in a temporary folder, never sync it, and remove it on exit
    #[arg(long, conflicts_with = "data")]
    ephemeral: bool,
    /// The address to listen on
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    listen: IpAddr,
    /// The CQL port; 0 picks a free one
    #[arg(long, default_value_t = 9042)]
    port: u16,
    /// The name of this node's data center
    #[arg(long, value_name = "NAME", default_value = "datacenter1")]
    dc: String,
    /// The name of this node's rack
    #[arg(long, value_name = "NAME", default_value = "rack1")]
    rack: String,
    /// The memory that the whole process may use [default: half of its cgroup's limit, or a quarter of the machine's]
    #[arg(long, value_name = "SIZE")]
    memory: Option<ByteSize>,
    /// Let DROP and TRUNCATE remove data without first keeping it in a snapshot, as --ephemeral does
    #[arg(long)]
    no_auto_snapshot: bool,
    /// Murmur3Partitioner or RandomPartitioner; fixed once the folder has been used
    #[arg(long, value_name = "NAME", default_value = "Murmur3Partitioner", value_parser = partitioner)]
    partitioner: Partitioner,
    /// Allow an address other than loopback, although anyone who can reach it has full access
    #[arg(long)]
    insecure: bool,
}

fn partitioner(name: &str) -> Result<Partitioner> {
    Partitioner::from_class_name(name).ok_or_else(|| anyhow!("expected Murmur3Partitioner or RandomPartitioner"))
}

pub fn run(args: Args) -> Result<()> {
    ensure!(
        args.listen.to_canonical().is_loopback() || args.insecure,
        "there is no login, so anyone who can reach {} could read and change all data; pass --insecure to allow that",
        args.listen
    );
    let memory =
        args.memory.map_or_else(default_memory, Ok).context("cannot tell how much memory there is; pass --memory")?;
    ensure!(memory >= MIN_MEMORY, "--memory must be at least {MIN_MEMORY}");
    // Its own failures go unreported: a node must outlive the pipe that its log goes to.
    tracing_subscriber::fmt().with_writer(io::stderr).with_target(false).log_internal_errors(false).init();
    raise_open_file_limit();

    let temporary = args.ephemeral.then(|| tempfile::Builder::new().prefix("helenus-").tempdir());
    let temporary = temporary.transpose().context("cannot create a temporary folder")?;
    let data = temporary.as_ref().map_or(args.data, |folder| folder.path().to_owned());
    let durability = if args.ephemeral { Durability::Ephemeral } else { Durability::Synced };
    let mut env = Env::system(durability, usize::try_from(memory.as_u64())?);
    env.memory.release = || mimalloc::collect(true);

    let runtime = runtime()?;
    let database = runtime.block_on(async {
        let stop = stop_signal()?;
        // The node's tables tell clients its port, which is known only after binding.
        let wanted = SocketAddr::new(args.listen, args.port);
        let listener = Tcp.listen(wanted).with_context(|| format!("cannot listen on {wanted}"))?;
        let address = listener.address()?;
        let config = NodeConfig {
            data,
            address,
            data_center: args.dc,
            rack: args.rack,
            cluster_name: CLUSTER_NAME.into(),
            partitioner: args.partitioner,
            auto_snapshot: !(args.no_auto_snapshot || args.ephemeral),
        };
        let database = Database::open(env, config)?;

        tracing::info!("using up to {memory} of memory");
        tracing::info!("listening for CQL clients on {address}");
        server::serve(listener, &database, stop).await;
        anyhow::Ok(database)
    })?;
    // A worker that is still busy serves a client that has gone, and is not waited for.
    runtime.shutdown_background();
    database.coordinator().shutdown()?;
    tracing::info!("stopped");
    Ok(())
}

/// The rest is left to the page cache, which a cgroup's limit includes, and on a machine also to other programs.
fn default_memory() -> Result<ByteSize> {
    let (mut system, pid) = (System::new()?, Pid::from_u32(std::process::id()));
    system.refresh_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, ProcessRefreshKind::nothing());
    let (machine, cgroup) = (system.total_memory(), system.process(pid).and_then(Process::cgroup_limits));
    let limit = cgroup.map(|cgroup| cgroup.total_memory).filter(|&bytes| bytes < machine);
    Ok(ByteSize(limit.map_or(machine / 4, |bytes| bytes / 2)).max(MIN_MEMORY))
}

/// Every connection and SSTable takes a descriptor, and the usual soft limit is only 1,024.
fn raise_open_file_limit() {
    /// macOS calls its hard limit unlimited, yet refuses a soft limit above this.
    const WHEN_UNLIMITED: u64 = 10_240;

    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(WHEN_UNLIMITED);
    if current.is_some_and(|current| current < wanted)
        && let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum })
    {
        tracing::warn!("cannot raise the limit on open files to {wanted}: {error}");
    }
}

/// A thread per core. With one core there is no work to share out, and the plain scheduler costs less.
fn runtime() -> io::Result<Runtime> {
    let mut builder = match thread::available_parallelism().map_or(1, usize::from) {
        1 => Builder::new_current_thread(),
        _ => Builder::new_multi_thread(),
    };
    builder.max_blocking_threads(server::MAX_THREADS).enable_all().build()
}

/// Completes on SIGTERM or Ctrl-C, even if it came before the first poll.
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("stopping");
    })
}
