//! What a node demands before other machines may reach it.
//!
//! Only loopback is ever bound or called. [`PUBLIC`] is merely what a node is told that others know it by.

use crate::command_line::refusal;
use crate::node::Node;
use crate::tls::serve;

/// Reserved for documentation.
const PUBLIC: &str = "192.0.2.1";

#[test]
fn an_address_other_than_loopback_needs_login() {
    // A folder of certificates that is missing ends the start before anything is bound, should the check be broken.
    for flag in ["--listen", "--rpc-address", "--broadcast-address", "--broadcast-rpc-address"] {
        for address in [PUBLIC, "2001:db8::1"] {
            let log = refusal(&mut serve(&[flag, address, "--tls=missing"]));
            assert!(log.contains(&format!("anyone who can reach {address} could read")), "{log}");
        }
    }
    assert!(refusal(&mut serve(&["--listen=0.0.0.0", "--tls=missing"])).contains("pass --auth, or --insecure"));
}

#[test]
fn peers_beyond_loopback_need_tls() {
    for (listen, broadcast, seed) in
        [(PUBLIC, PUBLIC, "127.0.0.2"), ("127.0.0.1", PUBLIC, "127.0.0.2"), ("127.0.0.1", "127.0.0.1", PUBLIC)]
    {
        let flags = ["--auth", "--listen", listen, "--broadcast-address", broadcast, "--seeds", seed];
        let log = refusal(serve(&flags).arg("--client-tls=missing"));
        assert!(log.contains(&format!("without TLS between nodes, anyone who can reach {PUBLIC}")), "{log}");
    }
}

#[test]
fn insecure_allows_it_and_the_addresses_show_in_system_local() {
    let flags = ["--insecure", "--broadcast-address", PUBLIC, "--rpc-address=127.0.0.2"];
    let node = Node::start(serve(&flags).arg("--broadcast-rpc-address=192.0.2.2"));
    assert_eq!(node.address.ip().to_string(), "127.0.0.2");
    assert_eq!(
        node.connect().rows("SELECT broadcast_address, rpc_address FROM system.local"),
        ["192.0.2.1 | 192.0.2.2"]
    );
}
