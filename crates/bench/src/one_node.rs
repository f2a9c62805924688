//! Has the driver talk to one address only, whatever the node calls itself behind a NAT or a tunnel.
//!
//! The driver knows nodes by the addresses that they broadcast, and would send a statement to any. So it is let use
//! only one of them, no matter which, and is told that this one is at our address.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use scylla::client::session_builder::SessionBuilder;
use scylla::cluster::metadata::Peer;
use scylla::errors::TranslationError;
use scylla::policies::address_translator::{AddressTranslator, UntranslatedPeer};
use scylla::policies::host_filter::HostFilter;

struct OneNode {
    address: SocketAddr,
    chosen: OnceLock<u128>,
}

pub fn only(address: SocketAddr, session: SessionBuilder) -> SessionBuilder {
    let one = Arc::new(OneNode { address, chosen: OnceLock::new() });
    session.known_node_addr(address).host_filter(one.clone()).address_translator(one)
}

impl HostFilter for OneNode {
    fn accept(&self, peer: &Peer) -> bool {
        let id = peer.host_id.as_u128();
        *self.chosen.get_or_init(|| id) == id
    }
}

#[async_trait::async_trait]
impl AddressTranslator for OneNode {
    async fn translate_address(&self, _: &UntranslatedPeer) -> Result<SocketAddr, TranslationError> {
        Ok(self.address)
    }
}
