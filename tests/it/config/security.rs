//! The settings of login and encryption.

use std::fs;
use std::process::Command;

use rustix::process::Signal;

use super::{Setup, comes_to, seeds};
use crate::client::{Client, SUPERUSER};
use crate::node::Node;
use crate::tls::{Certificates, is_heard, is_served};

/// The two commands in docs/security.md. The addresses beyond loopback only go through `--check`.
#[test]
fn a_lost_password_is_replaced_on_a_node_whose_file_asks_for_login() {
    let (yaml, certificates) = ("authenticator: PasswordAuthenticator\n", Certificates::new());
    let replace = |command: &mut Command, password: &str| {
        let open = Node::start(command.env("HELENUS_AUTH", "false"));
        open.connect().run(&format!("ALTER ROLE cassandra WITH PASSWORD = '{password}'"));
        open.stop();
    };
    let admits =
        |node: &Node, password| Client::start(node.address, 4, None).0.log_in(SUPERUSER, password).error().is_none();
    let (first, second) = (Setup::new(&format!("{yaml}listen_address: 127.0.0.3")), Setup::new(yaml));
    let tls = |number| format!("--internode-tls={}", certificates.node(number));
    first.start().stop();
    replace(first.serve().arg("--listen=127.0.0.1"), "alone");
    let node = Node::start(first.serve().arg(tls(3)));
    assert!(admits(&node, "alone") && !admits(&node, SUPERUSER));
    let mut client = Client::start(node.address, 4, None).0;
    client.log_in(SUPERUSER, "alone");
    client.run("ALTER ROLE cassandra WITH PASSWORD = 'cassandra'");

    let usual = ["--listen=127.0.0.2".into(), format!("--seeds={}", node.seed()), tls(2)];
    let added = ["--insecure", "--rpc-address=127.0.0.1"];
    Node::start(second.serve().args(&usual)).stop();
    replace(second.serve().args(&usual).args(added), "together");
    assert!(admits(&node, "together"));

    let exposed = Setup::new(&format!("{yaml}listen_address: 192.0.2.7\nrpc_address: 0.0.0.0\n{}", seeds("192.0.2.7")));
    let closed = ["login: none", "clients: 127.0.0.1:9042, known as 127.0.0.1, no TLS"];
    comes_to(exposed.serve().env("HELENUS_AUTH", "false").args(["--listen=127.0.0.1", "--seeds=127.0.0.1"]), &closed);
    comes_to(exposed.serve().env("HELENUS_AUTH", "false").arg(tls(2)).args(added), &closed);
}

#[test]
fn encryption_options_take_pem_stores() {
    let certificates = Certificates::new();
    let store = |number| {
        ["tls.key", "tls.crt"].map(|name| fs::read(format!("{}/{name}", certificates.node(number))).unwrap()).concat()
    };
    let [nodes, clients] = ["ca.crt", "client-ca.crt"].map(|name| certificates.path(name));
    let setup = Setup::new(&format!(
        "server_encryption_options: {{internode_encryption: dc, keystore: node.pem, truststore: '{nodes}', \
           require_endpoint_verification: true}}\n\
         client_encryption_options: {{enabled: true, keystore: node.pem, truststore: '{clients}', optional: true, \
           require_client_auth: true, cipher_suites: [TLS_RSA_WITH_AES_128_CBC_SHA, TLS_CHACHA20_POLY1305_SHA256]}}"
    ));
    let setup = setup.with("node.pem", store(1));
    let node = setup.start();
    let mut client = certificates.connect(node.address, Some(&certificates.path("clients/app")));
    assert!(is_served(&mut client) && !is_served(&mut certificates.connect(node.address, None)));
    assert_eq!(client.conn.negotiated_cipher_suite().unwrap().suite().as_str(), Some("TLS13_CHACHA20_POLY1305_SHA256"));

    // These calls come from 127.0.0.1.
    let call =
        |number| is_heard(&mut certificates.connect(node.seed().parse().unwrap(), Some(&certificates.node(number))));
    assert!(call(1) && !call(2));
    node.await_log("not valid for name \"127.0.0.1\"");

    // This one calls with its own certificate, and answers with that of another address.
    let other = Setup::new(&format!(
        "server_encryption_options: {{internode_encryption: all, keystore: in.pem, outbound_keystore: out.pem, \
           truststore: '{nodes}'}}"
    ));
    let other = other.with("in.pem", store(3)).with("out.pem", store(2));
    let flags = ["--listen=127.0.0.2", "--seeds", &node.seed(), "--port=0"];
    let mut stranger = other.serve().args(flags).stderr(std::process::Stdio::null()).spawn().unwrap();
    let heard =
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| node.await_log("not valid for name \"127.0.0.2\"")));
    rustix::process::kill_process(rustix::process::Pid::from_child(&stranger), Signal::TERM).unwrap();
    stranger.wait().unwrap();
    heard.unwrap();
}
