//! What a node demands before other machines may reach it.
//!
//! Only loopback is ever bound or called. [`PUBLIC`] is merely what a node is told that others know it by.

use std::net::TcpListener;
use std::process::Command;

use tempfile::TempDir;

use crate::client::SUPERUSER;
use crate::command_line::{refusal, succeeds};
use crate::node::{HELENUS, Node};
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

fn exposed(folder: &TempDir) -> Command {
    let mut command = Command::new(HELENUS);
    command.args(["serve", "--auth", "--broadcast-address", PUBLIC, "--data"]).arg(folder.path());
    command.env("HELENUS_SUPERUSER_PASSWORD", SUPERUSER);
    command
}

#[test]
fn a_lone_node_keeps_its_storage_port_closed() {
    // The node would not start if it tried to listen there.
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, folder) = (taken.local_addr().unwrap().port().to_string(), TempDir::new().unwrap());
    let node = Node::start(exposed(&folder).args(["--storage-port", &port]));
    node.await_log("the storage port stays closed");
    assert_eq!(node.connect().rows("SELECT rpc_address FROM system.local"), [PUBLIC]);
    drop(node);
    let log = refusal(exposed(&folder).args(["--storage-port", &port, "--insecure"]));
    assert!(log.contains("cannot listen for other nodes"), "{log}");
}

#[test]
fn a_node_that_has_peers_needs_tls_even_without_seeds() {
    let folder = TempDir::new().unwrap();
    let first = Node::durable(folder.path(), &[]);
    Node::start(&mut serve(&["--listen=127.0.0.2", "--seeds", &first.seed()])).stop();
    first.stop();
    assert!(refusal(&mut exposed(&folder)).contains("this node has peers, and on this address needs --tls"));
}

#[test]
fn the_commands_reach_a_node_that_broadcasts_another_address() {
    let node = Node::start(&mut serve(&["--broadcast-rpc-address=127.0.0.9"]));
    assert!(succeeds(node.command("describecluster", &[])).contains("Test Cluster"));
}
