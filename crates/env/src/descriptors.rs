//! The process's file descriptors, divided among their uses.

/// The shares leave some over for logs, new files and other nodes, so that no crowd of clients can stop a write.
#[derive(Clone, Copy, Debug)]
pub struct Descriptors {
    /// SSTables that are kept open.
    pub sstables: usize,
    /// Clients' connections.
    pub clients: usize,
}

impl Descriptors {
    pub fn new(total: usize) -> Self {
        let (sstables, other) = ((total / 4).min(1000), (total / 2).min(512));
        Self { sstables, clients: total - sstables - other }
    }

    /// What this process may open.
    pub fn system() -> Self {
        let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
        Self::new(limit.map_or(usize::MAX, |limit| limit as usize))
    }
}
