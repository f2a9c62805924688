//! What the process takes from the operating system: memory, descriptors, threads and signals.

use std::io;

use anyhow::Result;
use bytesize::ByteSize;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};

/// Threads for a replica's and Raft's work with the disk, beside those of clients' statements.
const NODE_THREADS: usize = 64;

pub const MIN_MEMORY: ByteSize = ByteSize::mib(16);

/// The rest is left to the page cache, which a cgroup's limit includes, and on a machine also to other programs.
pub fn default_memory() -> Result<ByteSize> {
    let (mut system, pid) = (System::new()?, Pid::from_u32(std::process::id()));
    system.refresh_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, ProcessRefreshKind::nothing());
    let (machine, cgroup) = (system.total_memory(), system.process(pid).and_then(Process::cgroup_limits));
    let limit = cgroup.map(|cgroup| cgroup.total_memory).filter(|&bytes| bytes < machine);
    Ok(ByteSize(limit.map_or(machine / 4, |bytes| bytes / 2)).max(MIN_MEMORY))
}

/// Every connection and SSTable takes a descriptor, and the usual soft limit is only 1,024.
pub fn raise_open_file_limit() {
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

/// With one core there is no work to share out, and the plain scheduler costs less.
pub fn runtime(cores: usize) -> io::Result<Runtime> {
    let mut builder = if cores == 1 { Builder::new_current_thread() } else { Builder::new_multi_thread() };
    builder.max_blocking_threads(server::MAX_THREADS + NODE_THREADS).enable_all().build()
}

/// Completes on SIGTERM or Ctrl-C, even if it came before the first poll.
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("stopping");
    })
}
