//! Starts nodes in this process. They take `helenus serve`'s flags, and are launched by its code.

mod node;

use std::ffi::OsString;
use std::io;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use model::auth::Secret;

pub use self::node::Node;
use self::node::Settings;
use crate::serve::{Script, consecutive_addresses};

/// How often a cluster starts over because its port, free at its first address, was taken at another.
const PORT_ATTEMPTS: usize = 5;
/// How long the nodes of a new cluster may take to see each other.
const MEETING_TIME: Duration = Duration::from_secs(60);

/// What nodes are started with. They listen on loopback, on free ports, and keep their data in temporary folders.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    flags: Vec<OsString>,
    password: Option<Secret>,
    init: Vec<Init>,
}

#[derive(Clone, Debug)]
enum Init {
    Text(String),
    File(PathBuf),
}

impl Builder {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds statements that are run once, before the start returns. One that is refused fails the start.
    pub fn init(mut self, cql: impl Into<String>) -> Self {
        self.init.push(Init::Text(cql.into()));
        self
    }

    /// The same, from a file.
    pub fn init_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.init.push(Init::File(path.into()));
        self
    }

    /// Has clients log in, and gives the role `cassandra` this password.
    pub fn superuser_password(mut self, password: impl Into<String>) -> Self {
        self.password = Some(Secret(password.into()));
        self.flags(["--auth"])
    }

    /// Adds flags of `helenus serve` for every node, such as `--memory=1GiB` or `--dc=east`. Their environment
    /// variables are not read.
    pub fn flags(mut self, flags: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// Starts one node, and blocks until it serves clients.
    pub fn start(&self) -> Result<Node> {
        Ok(self.start_cluster(1)?.remove(0))
    }

    /// Starts so many nodes as one cluster, and blocks until each serves clients and sees all the others.
    ///
    /// Drivers expect all nodes on one port, so they are at 127.0.0.1, 127.0.0.2 and so on. Linux has those addresses;
    /// elsewhere they must first be added to the loopback interface.
    pub fn start_cluster(&self, nodes: u8) -> Result<Vec<Node>> {
        ensure!(nodes > 0, "a cluster needs a node");
        let is_port_taken = |error: &anyhow::Error| {
            error.downcast_ref().is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::AddrInUse)
        };
        for _ in 1..PORT_ATTEMPTS {
            match self.try_start(nodes) {
                Err(error) if is_port_taken(&error) => {}
                started => return started,
            }
        }
        self.try_start(nodes)
    }

    fn try_start(&self, count: u8) -> Result<Vec<Node>> {
        let scripts = self.init.iter().enumerate().map(|(at, init)| match init {
            Init::Text(text) => Ok(Script { name: format!("<init {}>", at + 1), text: text.clone() }),
            Init::File(path) => Script::read(path),
        });
        let mut scripts = scripts.collect::<Result<Vec<_>>>()?;
        let mut nodes: Vec<Node> = Vec::new();
        for ip in consecutive_addresses(Ipv4Addr::LOCALHOST, count) {
            let mut flags = vec![format!("--listen={ip}"), "--port=0".into(), "--storage-port=0".into()];
            if let Some(first) = nodes.first() {
                flags.extend([format!("--port={}", first.address().port()), format!("--seeds={}", first.seed())]);
            }
            let flags = flags.into_iter().map(Into::into).chain(self.flags.iter().cloned()).collect();
            // The last node runs them, as only then do all replicas and data centers exist.
            let init = if nodes.len() + 1 == usize::from(count) { std::mem::take(&mut scripts) } else { Vec::new() };
            nodes.push(Node::start(Settings { flags, password: self.password.clone() }, init)?);
        }
        let deadline = Instant::now() + MEETING_TIME;
        while nodes.iter().any(|node| node.nodes_up() < nodes.len()) {
            ensure!(Instant::now() < deadline, "the nodes do not all see each other after {MEETING_TIME:?}");
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(nodes)
    }
}
