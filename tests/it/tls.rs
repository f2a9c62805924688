//! TLS for clients and between nodes, with certificates from `helenus certs`.

use std::fs;
use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use rustls::{ClientConfig, ClientConnection, HandshakeKind, StreamOwned};
use tempfile::TempDir;
use tls::{ClientOptions, Identity};

use crate::client::{Client, OPTIONS, SUPPORTED, envelope};
use crate::command_line::{refusal, succeeds};
use crate::node::{HELENUS, Node, PATIENCE, eventually, ring};

type Tls = StreamOwned<ClientConnection, TcpStream>;

/// The certificates of nodes on 127.0.0.1 to 127.0.0.3, and of a client called `app`.
pub struct Certificates(TempDir);

impl Certificates {
    pub fn new() -> Self {
        let made = Self(TempDir::new().unwrap());
        made.make(&["127.0.0.1,localhost", "127.0.0.2", "127.0.0.3", "--client=app"]);
        made
    }

    fn make(&self, names: &[&str]) {
        succeeds(Command::new(HELENUS).args(["certs", "--out", &self.path("")]).args(names).output().unwrap());
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    pub fn node(&self, number: usize) -> String {
        self.path(&format!("nodes/127.0.0.{number}"))
    }

    /// A connection that trusts this authority, and shows the certificate in the folder `identity`.
    pub fn connect(&self, to: SocketAddr, identity: Option<&str>) -> Tls {
        connect(to, self.client(identity))
    }

    fn client(&self, identity: Option<&str>) -> Arc<ClientConfig> {
        let (authorities, identity) = (self.path("ca.crt"), identity.map(Path::new).map(Identity::in_folder));
        ClientOptions { authorities: authorities.into(), identity, checks_address: true }.load().unwrap()
    }
}

fn connect(to: SocketAddr, config: Arc<ClientConfig>) -> Tls {
    let socket = TcpStream::connect(to).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    StreamOwned::new(ClientConnection::new(config, to.ip().into()).unwrap(), socket)
}

pub fn serve(flags: &[&str]) -> Command {
    let mut command = Command::new(HELENUS);
    command.args(["serve", "--ephemeral"]).args(flags);
    command
}

/// Whether a request of the native protocol gets its answer.
pub fn is_served(stream: &mut (impl Read + Write)) -> bool {
    let mut ask = || {
        stream.write_all(&envelope(4, 0, 0, OPTIONS, &[]))?;
        let mut header = [0; 9];
        stream.read_exact(&mut header)?;
        stream.read_exact(&mut vec![0; u32::from_be_bytes(*header.last_chunk().unwrap()) as usize])?;
        io::Result::Ok(header[4] == SUPPORTED)
    };
    ask().unwrap_or(false)
}

/// Whether the storage port answers a caller's first message. It claims version 99, which a node explains its refusal of.
pub fn is_heard(stream: &mut (impl Read + Write)) -> bool {
    let payload = b"HLNS-NET\x63";
    let length = (payload.len() as u32).to_le_bytes();
    let [of_length, of_payload] = [&length[..], payload].map(|bytes| crc32fast::hash(bytes).to_le_bytes());
    let sent = stream.write_all(&[&length[..], &of_length, &of_payload, payload].concat());
    sent.and_then(|()| stream.read_exact(&mut [0; 12])).is_ok()
}

fn copy(from: &str, to: &str, names: &[&str]) {
    names.iter().for_each(|name| _ = fs::copy(Path::new(from).join(name), Path::new(to).join(name)).unwrap());
}

#[test]
fn the_commands_reach_a_node_over_tls_and_not_without() {
    let (ours, theirs) = (Certificates::new(), Certificates::new());
    let node = Node::start(&mut serve(&["--client-tls", &ours.node(1)]));
    assert!(!node.command("status", &[]).status.success());
    node.await_log("a client's TLS handshake failed: it does not use TLS");
    assert!(!node.command("status", &["--tls-ca", &theirs.path("ca.crt"), "--tls-any-name"]).status.success());
    let ca = ours.path("ca.crt");
    assert!(succeeds(node.command("status", &["--tls-ca", &ca])).contains("UN  127.0.0.1"));
    let list = succeeds(node.command("bench", &["--list"]));
    succeeds(node.command("bench", &["--tls-ca", &ca, "--rows=2000", list.split_whitespace().next().unwrap()]));

    let misnamed = Node::start(&mut serve(&["--client-tls", &ours.node(2)]));
    assert!(!misnamed.command("status", &["--tls-ca", &ca]).status.success());
    succeeds(misnamed.command("status", &["--tls-ca", &ca, "--tls-any-name"]));
}

#[test]
fn optional_tls_serves_both_kinds_of_client() {
    let certificates = Certificates::new();
    let node = Node::start(&mut serve(&["--client-tls", &certificates.node(1), "--client-tls-optional"]));
    assert!(is_served(&mut certificates.connect(node.address, None)));
    assert_eq!(Client::connect(node.address).rows("SELECT key FROM system.local"), ["'local'"]);
}

#[test]
fn a_node_may_demand_certificates_of_clients() {
    let (ours, theirs) = (Certificates::new(), Certificates::new());
    let node = Node::start(&mut serve(&["--tls", &ours.node(1), "--client-ca", &ours.path("client-ca.crt")]));
    assert!(!is_served(&mut ours.connect(node.address, None)));
    assert!(!is_served(&mut ours.connect(node.address, Some(&theirs.path("clients/app")))));
    succeeds(node.command("status", &["--tls-ca", &ours.path("ca.crt"), "--tls-identity", &ours.path("clients/app")]));
}

#[test]
fn a_client_that_comes_back_has_its_certificate_checked_again() {
    let certificates = Certificates::new();
    let node =
        Node::start(&mut serve(&["--tls", &certificates.node(1), "--client-ca", &certificates.path("client-ca.crt")]));
    let client = certificates.client(Some(&certificates.path("clients/app")));
    for _ in 0..2 {
        let mut stream = connect(node.address, client.clone());
        assert!(is_served(&mut stream));
        assert_eq!(stream.conn.handshake_kind(), Some(HandshakeKind::Full));
    }
}

#[test]
fn handshakes_that_stall_hold_up_neither_others_nor_the_stop() {
    let certificates = Certificates::new();
    let node = Node::start(&mut serve(&["--client-tls", &certificates.node(1)]));
    let mut stalled = Vec::from_iter((0..100).map(|_| TcpStream::connect(node.address).unwrap()));
    stalled.iter_mut().step_by(2).for_each(|socket| socket.write_all(&[0x16, 3, 1, 2]).unwrap());
    assert!(is_served(&mut certificates.connect(node.address, None)));
    // The first is still open, so nobody has waited for its time to run out.
    stalled[0].set_nonblocking(true).unwrap();
    assert_eq!(stalled[0].read(&mut [0]).unwrap_err().kind(), io::ErrorKind::WouldBlock);
    node.stop();
}

#[test]
fn changed_certificates_are_reloaded_and_bad_ones_are_not() {
    let (old, new) = (Certificates::new(), Certificates::new());
    let node = Node::start(&mut serve(&["--tls", &old.node(1), "--client-tls-optional"]));
    let (storage, mut session) = (node.seed().parse().unwrap(), old.connect(node.address, None));
    assert!(is_served(&mut session));

    copy(&new.node(1), &old.node(1), &["tls.crt"]);
    node.await_log("keeping the old certificates for clients: the key in");
    assert!(is_served(&mut old.connect(node.address, None)));
    assert!(is_heard(&mut old.connect(storage, Some(&old.node(2)))));

    copy(&new.node(1), &old.node(1), &["tls.key", "ca.crt"]);
    node.await_log("reloaded the certificates for clients");
    node.await_log("reloaded the certificates for nodes");
    assert!(is_served(&mut new.connect(node.address, None)) && !is_served(&mut old.connect(node.address, None)));
    assert!(is_heard(&mut new.connect(storage, Some(&new.node(2)))));
    assert!(!is_heard(&mut new.connect(storage, Some(&old.node(2)))));
    assert!(is_served(&mut session));
}

#[test]
fn a_cluster_works_over_mutual_tls_and_takes_a_node_that_is_certified_later() {
    let certificates = Certificates::new();
    let flags = |at: usize| {
        if at == 3 {
            certificates.make(&["127.0.0.4"]);
        }
        vec![format!("--internode-tls={}", certificates.node(at + 1))]
    };
    let nodes = ring(4, flags);
    let mut client = nodes[0].connect();
    client.run("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 4}");
    client.run("CREATE TABLE ks.t (k int PRIMARY KEY, v text)");
    let long = format!("'{}'", "v".repeat(1 << 20));
    client.level = 5; // ALL
    client.run(&format!("INSERT INTO ks.t (k, v) VALUES (1, {long})"));
    assert!(nodes[3].connect().rows("SELECT v FROM ks.t WHERE k = 1") == [long]);
    let mode = |name| fs::metadata(certificates.path(name)).unwrap().permissions().mode() & 0o077;
    assert_eq!(["ca.key", "client-ca.key", "nodes/127.0.0.4/tls.key"].map(mode), [0; 3]);
}

#[test]
fn a_node_without_the_clusters_certificate_can_neither_join_nor_send() {
    let (ours, theirs) = (Certificates::new(), Certificates::new());
    let node = Node::start(&mut serve(&["--internode-tls", &ours.node(1)]));
    let (seed, storage) = (node.seed(), node.seed().parse().unwrap());
    assert!(is_heard(&mut ours.connect(storage, Some(&ours.node(2)))));
    assert!(!is_heard(&mut TcpStream::connect(storage).unwrap()));
    node.await_log("it does not use TLS");
    for identity in [None, Some(theirs.node(2)), Some(ours.path("clients/app"))] {
        assert!(!is_heard(&mut ours.connect(storage, identity.as_deref())), "{identity:?}");
    }

    let join = || refusal(&mut serve(&["--listen=127.0.0.2", "--seeds", &seed, "--internode-tls", &theirs.node(2)]));
    assert!(join().contains("invalid peer certificate: UnknownIssuer"));
    // Nor does it help to trust the cluster.
    let both = [&ours, &theirs].map(|it| fs::read(it.path("ca.crt")).unwrap()).concat();
    fs::write(theirs.node(2) + "/ca.crt", both).unwrap();
    eventually("the refusal is heard", || join().contains("received fatal alert").then_some(()));
    assert!(node.connect().rows("SELECT peer FROM system.peers").is_empty());
}

#[test]
fn unusable_files_stop_the_start_and_are_named() {
    let (ours, theirs) = (Certificates::new(), Certificates::new());
    let read = |path: String| fs::read_to_string(path).unwrap();
    let (certificate, key) = (read(ours.node(1) + "/tls.crt"), read(ours.node(1) + "/tls.key"));
    for (name, contents, complaint) in [
        ("tls.key", &*read(theirs.node(1) + "/tls.key"), "is not that of the first certificate"),
        ("tls.key", &key.replace("PRIVATE", "ENCRYPTED PRIVATE"), "has a password"),
        ("tls.key", &certificate, "holds no private key"),
        ("tls.crt", &certificate[..200], "is cut short"),
        ("tls.crt", "\u{30}\u{82}", "is not a PEM file"),
        ("ca.crt", &read(theirs.path("ca.crt")), "would refuse"),
    ] {
        let path = format!("{}/{name}", ours.node(1));
        let good = read(path.clone());
        fs::write(&path, contents).unwrap();
        let log = refusal(&mut serve(&["--tls", &ours.node(1)]));
        assert!(log.contains(complaint) && log.contains(&path), "{log}");
        // As Notepad would save it.
        fs::write(&path, format!("\u{feff}{}", good.trim_start_matches('\u{feff}').replace('\n', "\r\n"))).unwrap();
    }
    Node::start(&mut serve(&["--tls", &ours.node(1)])).stop();
}
