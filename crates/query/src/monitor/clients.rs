//! Who is connected.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use parking_lot::Mutex;

use super::Monitor;

/// No more is kept of what a client says about itself, which it may do before it has logged in.
const MAX_OPTIONS: usize = 12;
const MAX_OPTION_BYTES: usize = 100;

pub struct Client {
    pub address: SocketAddr,
    /// Those that its sessions have handed over.
    pub requests: AtomicU64,
    pub about: Mutex<About>,
}

#[derive(Clone, Default)]
pub struct About {
    /// Known from the handshake on, like the options.
    pub(crate) protocol_version: Option<u8>,
    pub(crate) options: Vec<(String, String)>,
    pub(crate) role: Option<String>,
    pub(crate) keyspace: Option<String>,
}

impl About {
    pub fn start<'a>(&mut self, protocol_version: u8, options: impl Iterator<Item = (&'a str, &'a str)>) {
        let cut = |text: &str| text[..text.floor_char_boundary(MAX_OPTION_BYTES)].to_owned();
        self.options = options.take(MAX_OPTIONS).map(|(name, value)| (cut(name), cut(value))).collect();
        self.protocol_version = Some(protocol_version);
    }
}

/// A client's place in its node's list.
pub struct Listed {
    monitor: Arc<Monitor>,
    key: usize,
    pub(crate) client: Arc<Client>,
}

impl Listed {
    pub(crate) fn new(monitor: Arc<Monitor>, address: SocketAddr) -> Self {
        let address = SocketAddr::new(address.ip().to_canonical(), address.port());
        let client = Arc::new(Client { address, requests: AtomicU64::new(0), about: Mutex::default() });
        let key = monitor.clients.lock().insert(client.clone());
        Self { monitor, key, client }
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        self.monitor.clients.lock().remove(self.key);
    }
}

impl Monitor {
    pub(crate) fn connections(&self) -> usize {
        self.clients.lock().len()
    }

    pub(crate) fn clients(&self) -> Vec<Arc<Client>> {
        self.clients.lock().iter().map(|(_, client)| client.clone()).collect()
    }
}
