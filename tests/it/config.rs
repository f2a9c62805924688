//! cassandra.yaml and the environment: how they are read, and that what they say takes effect.

use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use tempfile::TempDir;

use crate::client::{Client, OPTIONS, SUPERUSER, SUPPORTED};
use crate::command_line::{refusal, sstables, succeeds};
use crate::node::{HELENUS, Node, PATIENCE, eventually};
use crate::tls::{Certificates, is_heard, is_served};

const ALL: u8 = 5;
const LOCAL_ONE: u8 = 10;

/// A working directory with a cassandra.yaml.
struct Setup(TempDir);

impl Setup {
    fn new(yaml: &str) -> Self {
        Self(TempDir::new().unwrap()).with("cassandra.yaml", yaml)
    }

    fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        fs::write(self.0.path().join(name), contents).unwrap();
        self
    }

    fn serve(&self) -> Command {
        let mut command = Command::new(HELENUS);
        command.args(["serve", "--config=cassandra.yaml"]).current_dir(&self.0).env_remove("HELENUS_SEEDS");
        command.env("HELENUS_SUPERUSER_PASSWORD", SUPERUSER);
        command
    }

    fn start(&self) -> Node {
        Node::start(&mut self.serve())
    }

    fn files(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.0.path().join(folder)).into_iter().flatten();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }
}

#[track_caller]
fn comes_to(command: &mut Command, lines: &[&str]) {
    let report = succeeds(command.arg("--check").output().unwrap());
    lines.iter().for_each(|line| assert!(report.lines().any(|it| it == *line), "{line}\n{report}"));
}

#[track_caller]
fn error(client: &mut Client, statement: &str) -> String {
    client.query(statement).error().expect("it was not refused").1.into()
}

fn seeds(list: &str) -> String {
    format!(
        "seed_provider:\n  - class_name: org.apache.cassandra.locator.SimpleSeedProvider\n    parameters:\n      - seeds: \"{list}\"\n"
    )
}

#[test]
fn old_and_new_spellings_come_to_the_same() {
    let old = "read_request_timeout_in_ms: 60000\nrange_request_timeout_in_ms: 1_500 # slow\nauto_snapshot: No\n\
        commitlog_sync: periodic\ncommitlog_sync_period_in_ms: 250\nauthenticator: PasswordAuthenticator\n\
        max_hint_window_in_ms: 60000\nstream_throughput_outbound_megabits_per_sec: 8";
    let new = "\u{feff}read_request_timeout: 1m\r\nrange_request_timeout: 1s\r\nrange_request_timeout: 1500ms\r\n\
        auto_snapshot: false\r\ncommitlog_sync: periodic\r\ncommitlog_sync_period: 250000us\r\n\
        authenticator:\r\n  class_name : org.apache.cassandra.auth.PasswordAuthenticator\r\n\
        max_hint_window: 1m\r\nstream_throughput_outbound: 1000000B/s";
    for yaml in [old, new] {
        let timeouts = "timeouts: read 60s, range 1.5s, write 2s, counter write 5s";
        comes_to(
            &mut Setup::new(yaml).serve(),
            &[
                timeouts,
                "sync: every 250ms",
                "auto snapshot: false",
                "login: password",
                "hint window: 60s",
                "streaming: 976.6 KiB/s",
            ],
        );
    }
}

#[test]
fn a_mistake_or_a_security_setting_that_cannot_be_honoured_stops_the_start_with_its_line() {
    let tls = "client_encryption_options:\n  enabled: true\n";
    for (yaml, line, complaint) in [
        ("authenticater: PasswordAuthenticator", 2, "did you mean authenticator?"),
        ("client_encryption_options:\n  enabeld: true", 3, "did you mean enabled?"),
        ("audit_logging_options:\n  enabled: true", 3, "no audit log"),
        ("transparent_data_encryption_options: {enabled: true}", 2, "does not encrypt its files"),
        ("authenticator: com.example.PasswordAuthenticator", 2, "cannot be honoured"),
        ("cidr_authorizer:\n  class_name: CassandraCIDRAuthorizer", 2, "cannot be honoured"),
        ("authorizer: CassandraAuthorizer", 2, "needs `authenticator"),
        (&format!("{tls}  keystore: cassandra.jks"), 4, "not a PEM file"),
        (tls, 2, "keystore is missing"),
        ("server_encryption_options:\n  internode_encryption: al", 3, "expected none, all"),
        ("start_native_transport: false", 2, "only way"),
        ("read_request_timeout: 5000", 2, "and one of d, h, m, s, ms"),
        ("read_request_timeout: 5s\nread_request_timeout_in_ms: 5000", 3, "is set too, at cassandra.yaml:2"),
        ("write_request_timeout: 9999999999999999999d", 2, "too large"),
        ("native_transport_port: 70000", 2, "in its range"),
        ("num_tokens: 2\ninitial_token: 5", 3, "asks for 2 tokens"),
        ("partitioner: ByteOrderedPartitioner", 2, "expected Murmur3Partitioner"),
        ("endpoint_snitch: Ec2Snitch", 2, "pass --dc and --rack"),
        ("endpoint_snitch: GossipingPropertyFileSnitch", 2, "cassandra-rackdc.properties"),
        ("broadcast_address: 0.0.0.0", 2, "nobody can connect"),
        (
            "read_consistency_levels_disallowed: [AL]\nauthenticator: PasswordAuthenticator",
            2,
            "not a consistency level",
        ),
        ("auto_snapshot:\u{a0}true\nnum_tokens: 4", 2, "no-break space"),
        ("auto_snapshot: true\n  num_tokens: 4", 3, "not YAML"),
    ] {
        let setup = Setup::new(&format!("# A comment.\n{yaml}\n")).with("cassandra.jks", [0xfe, 0xed, 0xfe, 0xed]);
        let output = setup.serve().arg("--check").output().unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success(), "{yaml}");
        assert!(
            log.starts_with(&format!("error: cassandra.yaml:{line}: ")) && log.contains(complaint),
            "{yaml}\n{log}"
        );
    }
}

#[test]
fn an_empty_file_and_a_quoted_property_are_refused() {
    let complaint = |setup: Setup| String::from_utf8(setup.serve().arg("--check").output().unwrap().stderr).unwrap();
    assert!(complaint(Setup::new("")).contains("cassandra.yaml has no settings"));
    let setup = Setup::new("endpoint_snitch: GossipingPropertyFileSnitch");
    assert!(
        complaint(setup.with("cassandra-rackdc.properties", "rack=r\ndc=\"east\"")).contains("properties:2: write")
    );
}

#[test]
fn flags_override_variables_and_those_the_file() {
    let yaml =
        format!("cluster_name: file\nstorage_port: 7100\nrpc_address: 127.0.0.9\n{}", seeds("127.0.0.2, 127.0.0.3:9"));
    let setup = Setup::new(&(yaml + "endpoint_snitch: GossipingPropertyFileSnitch"))
        .with("cassandra-rackdc.properties", "# Where.\ndc = east \nrack:r1\n");
    let command = &mut setup.serve();
    comes_to(command, &["cluster: file", "data center: east", "rack: r1", "seeds: 127.0.0.2:7100, 127.0.0.3:9"]);
    let image = [("CASSANDRA_CLUSTER_NAME", "image"), ("CASSANDRA_DC", "west"), ("CASSANDRA_SEEDS", "127.0.0.4")];
    comes_to(setup.serve().envs(image), &["cluster: image", "data center: west", "rack: r1", "seeds: 127.0.0.4:7100"]);
    let own = [("HELENUS_CLUSTER_NAME", "variable"), ("HELENUS_AUTH", "1")];
    comes_to(setup.serve().envs(image).envs(own), &["cluster: variable", "login: password and permissions"]);
    comes_to(
        setup.serve().envs(image).envs(own).args(["--cluster-name=flag", "--dc=north", "--listen=127.0.0.5"]),
        &["cluster: flag", "data center: north", "clients: 127.0.0.5:9042, known as 127.0.0.5, no TLS"],
    );
}

#[test]
fn a_flag_beats_the_variable_of_its_rival_and_a_switch_that_is_off_has_no_rivals() {
    let setup = Setup::new("data_file_directories: [rows]\ncommitlog_directory: log\nhints_directory: hints");
    let (on, off) = (("HELENUS_EPHEMERAL", "true"), ("HELENUS_EPHEMERAL", "false"));
    let (data, log) = (("HELENUS_DATA", "x"), ("HELENUS_COMMITLOG_DIRECTORY", "y"));
    for (variables, flags, lines) in [
        (&[off][..], &[][..], &["data: rows", "commit log: log", "hints: hints"][..]),
        (&[off, data], &[], &["data: x"]),
        (&[off], &["--data=d"], &["data: d", "commit log: log"]),
        (&[on], &["--data=d"], &["data: d", "commit log: log"]),
        (&[on], &[], &["data: temporary", "commit log: with the data"]),
        (&[data, log], &["--ephemeral"], &["data: temporary", "commit log: with the data"]),
        (&[("HELENUS_NUM_TOKENS", "4")], &["--initial-token=-5,7"], &["tokens: -5, 7"]),
        (&[("HELENUS_INITIAL_TOKEN", "7")], &["--num-tokens=4"], &["tokens: 4"]),
    ] {
        comes_to(setup.serve().envs(variables.iter().copied()).args(flags), lines);
    }
    for (variables, flags, complaint) in [
        (&[on, data][..], &[][..], "HELENUS_EPHEMERAL cannot be used with HELENUS_DATA"),
        (&[], &["--ephemeral", "--hints-directory=h"], "--ephemeral cannot be used with --hints-directory"),
        (&[], &["--num-tokens=1", "--initial-token=7"], "--num-tokens cannot be used with --initial-token"),
    ] {
        let output = setup.serve().envs(variables.iter().copied()).args(flags).arg("--check").output().unwrap();
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(complaint), "{output:?}");
    }
}

/// `--check` binds and calls none of these addresses.
#[test]
fn a_wildcard_keeps_the_broadcast_addresses_and_the_images_address_replaces_the_stock_seed() {
    let setup = Setup::new("broadcast_address: 127.0.0.8\nbroadcast_rpc_address: 127.0.0.9");
    let wildcard = "clients: 0.0.0.0:9042, known as 127.0.0.9, no TLS";
    comes_to(setup.serve().args(["--insecure", "--rpc-address=0.0.0.0"]), &[wildcard]);
    let nodes = "other nodes: 0.0.0.0, known as 127.0.0.8:7000, no TLS";
    comes_to(setup.serve().args(["--insecure", "--listen=0.0.0.0"]), &[wildcard, nodes]);
    comes_to(setup.serve().arg("--rpc-address=127.0.0.5"), &["clients: 127.0.0.5:9042, known as 127.0.0.5, no TLS"]);

    for (address, in_file, seed) in [
        ("192.0.2.7", "127.0.0.1:7000", "seeds: none but itself"),
        ("192.0.2.7", "192.0.2.1", "seeds: 192.0.2.1:7000"),
        ("127.0.0.2", "127.0.0.1", "seeds: 127.0.0.1:7000"),
    ] {
        let setup = Setup::new(&seeds(in_file));
        comes_to(setup.serve().arg("--insecure").env("CASSANDRA_LISTEN_ADDRESS", address), &[seed]);
    }
}

#[test]
fn a_first_start_that_fails_can_be_tried_again_but_a_log_without_its_metadata_is_refused() {
    let setup = Setup::new("data_file_directories: [rows]\ncommitlog_directory: rows/commitlog");
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    refusal(setup.serve().arg(format!("--storage-port={}", taken.local_addr().unwrap().port())));
    assert_eq!(setup.files("rows/commitlog"), ["owner"]);
    let node = setup.start();
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TABLE t (k int PRIMARY KEY)");
    client.run("INSERT INTO t (k) VALUES (1)");
    drop(node);

    let rows = setup.0.path().join("rows");
    ["metadata", "manifest"].iter().for_each(|name| fs::remove_file(rows.join(name)).unwrap());
    fs::remove_dir_all(rows.join("sstables")).unwrap();
    assert!(refusal(&mut setup.serve()).contains("metadata"));
}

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
fn the_other_snitches_place_a_node() {
    let setup =
        Setup::new("listen_address: 127.3.4.5\nendpoint_snitch: org.apache.cassandra.locator.PropertyFileSnitch")
            .with("cassandra-topology.properties", "127.3.4.4=A:B\n127.3.4.5=C:D\ndefault=E:F\n");
    comes_to(&mut setup.serve(), &["data center: C", "rack: D"]);
    comes_to(setup.serve().arg("--listen=127.0.0.1"), &["data center: E", "rack: F"]);
    comes_to(setup.serve().env("CASSANDRA_ENDPOINT_SNITCH", "RackInferringSnitch"), &["data center: 3", "rack: 4"]);
}

#[test]
fn the_folders_and_tokens_are_used_and_a_kill_loses_nothing_under_periodic_sync() {
    let setup = Setup::new(
        "cluster_name: 007\nnum_tokens: 2\ninitial_token: -5, 7\ndata_file_directories:\n  - rows\ncommitlog_directory: log\n\
         commitlog_sync: periodic\ncommitlog_sync_period: 1h\nauto_snapshot: false\nconcurrent_reads: 32\nrow_cache_size: 0MiB\n\
         drop_truncate_table_enabled: false",
    );
    fs::create_dir(setup.0.path().join("log")).unwrap();
    let setup = setup.with("log/CommitLog-7-1.log", "Cassandra's");
    let node = setup.start();
    node.await_log(
        "these settings have no effect in Helenus: concurrent_reads, row_cache_size, drop_truncate_table_enabled\n",
    );
    let mut client = node.connect().in_new_keyspace();
    assert_eq!(client.rows("SELECT cluster_name, tokens FROM system.local"), ["'007' | ['-5', '7']"]);
    client.run("CREATE TABLE t (k int PRIMARY KEY)");
    client.run("INSERT INTO t (k) VALUES (1)");
    assert!(fs::read(setup.0.path().join("log/0000000000.log")).unwrap().starts_with(b"HLNS-LAX"));
    drop(node);

    let log = Node::try_start(setup.serve().arg("--data=other")).err().unwrap();
    assert!(log.contains("belongs to the node with its data in"), "{log}");
    let node = setup.start();
    assert_eq!(node.connect().rows("SELECT k FROM test.t"), ["1"]);
    node.connect().run("DROP TABLE test.t");
    assert!(setup.files("rows").contains(&"manifest".into()) && setup.files("rows/snapshots").is_empty());
    assert!(setup.files("log").contains(&"CommitLog-7-1.log".into()));
}

/// Two nodes that both hold the tables `ks.t` and `ks.c`. The second finds the first by name, and is behind a NAT of sorts.
fn pair(first: &Setup) -> (Node, Node, Client, Setup) {
    let node = first.start();
    let yaml = "listen_address: 127.0.0.2\nbroadcast_address: 127.0.0.3\nlisten_on_broadcast_address: true\nrpc_address: 127.0.0.4\n";
    let second = Setup::new(&(seeds(&node.seed().replace("127.0.0.1", "localhost")) + yaml));
    let other = second.start();
    node.await_up(2);
    let mut client = node.connect();
    assert_eq!(client.rows("SELECT peer, rpc_address FROM system.peers"), ["127.0.0.3 | 127.0.0.4"]);
    client.run("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 2}");
    client.run("CREATE TABLE ks.t (k int PRIMARY KEY)");
    client.run("CREATE TABLE ks.c (k int PRIMARY KEY, n counter)");
    (node, other, client, second)
}

#[test]
fn the_timeouts_take_effect() {
    let names = ["read", "range", "write", "counter_write"];
    let setup = Setup::new(&names.map(|name| format!("{name}_request_timeout: 150ms\n")).concat());
    let (_node, other, mut client, _folder) = pair(&setup);
    other.signal(Signal::STOP);
    client.level = ALL;
    eventually("the other node has stopped", || client.query("SELECT k FROM ks.t WHERE k = 1").error_code());
    for statement in [
        "SELECT k FROM ks.t WHERE k = 1",
        "SELECT k FROM ks.t",
        "INSERT INTO ks.t (k) VALUES (1)",
        "UPDATE ks.c SET n = n + 1 WHERE k = 1",
    ] {
        let start = Instant::now();
        assert!(error(&mut client, statement).starts_with("Operation timed out"), "{statement}");
        // The shortest default is two seconds.
        assert!((Duration::from_millis(150)..Duration::from_millis(1900)).contains(&start.elapsed()), "{statement}");
    }
}

#[test]
fn the_threshold_of_slow_queries_takes_effect() {
    let node = Setup::new("slow_query_log_timeout_in_ms: 75").start();
    let setting = "SELECT value FROM system_views.settings WHERE name = 'slow_query_log_timeout'";
    assert_eq!(node.connect().rows(setting), ["'75ms'"]);
}

#[test]
fn clients_beyond_the_limit_wait() {
    let setup = Setup::new("native_transport_max_concurrent_connections: 1");
    let node = setup.start();
    let (first, mut second) = (node.connect(), Client::open(node.address, 4));
    second.send(0, OPTIONS, &[]).unwrap();
    second.socket.get_ref().set_read_timeout(Some(Duration::from_millis(200))).unwrap();
    assert!(second.receive().is_err());
    drop(first);
    second.socket.get_ref().set_read_timeout(Some(PATIENCE)).unwrap();
    assert_eq!(second.receive().unwrap().opcode, SUPPORTED);
}

#[test]
fn hints_wait_in_their_folder() {
    let setup = Setup::new("hints_directory: hints");
    let (node, other, mut client, second) = pair(&setup);
    other.stop();
    node.await_up(1);
    client.run("INSERT INTO ks.t (k) VALUES (1)");
    node.stop();
    assert_eq!(sstables(&setup.0.path().join("hints")).len(), 1);

    let node = setup.start();
    let other = Node::start(second.serve().args(["--seeds", &node.seed()]));
    eventually("the hint arrives", || (other.connect().rows("SELECT k FROM ks.t") == ["1"]).then_some(()));
}

#[test]
fn no_hint_is_kept_beyond_the_window() {
    for yaml in ["max_hint_window: 1ms", "hinted_handoff_enabled: false"] {
        let setup = Setup::new(&format!("hints_directory: hints\n{yaml}"));
        let (node, other, mut client, _folder) = pair(&setup);
        other.stop();
        node.await_up(1);
        std::thread::sleep(Duration::from_millis(5));
        client.run("INSERT INTO ks.t (k) VALUES (1)");
        node.stop();
        assert_eq!(setup.files("hints"), ["owner"], "{yaml}");
    }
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

/// tests/cases/guardrails.cql compares most refusals with Cassandra's. These are the rest, and the warnings.
#[test]
fn guardrails_warn_and_refuse() {
    let setup = Setup::new(
        "alter_table_enabled: false\ndrop_keyspace_enabled: false\nsimplestrategy_enabled: false\nvector_type_enabled: false\n\
         secondary_indexes_enabled: false\nenable_materialized_views: false\nmaximum_timestamp_fail_threshold: 1h\n\
         minimum_timestamp_warn_threshold: 1d\ncollection_size_fail_threshold: 10B\ntables_warn_threshold: 1\n\
         write_consistency_levels_disallowed: [ALL]\nread_consistency_levels_warned: [local_one]\n\
         batch_size_fail_threshold_in_kb: 1\ntombstone_warn_threshold: 0\nauthenticator: PasswordAuthenticator",
    );
    let node = setup.start();
    node.connect().run("CREATE ROLE app WITH LOGIN = true AND PASSWORD = 'app'");
    let client = &mut Client::connect_as(node.address, "app");
    client.run("CREATE KEYSPACE ks WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 1}");
    client.run("USE ks");
    client.run("CREATE TABLE t (k int PRIMARY KEY, v text, s set<int>)");
    let insert = |k| format!("INSERT INTO t (k, v) VALUES ({k}, '{}');", "v".repeat(600));
    for (statement, complaint) in [
        ("ALTER TABLE t ADD w int", "Guardrail alter_table violated: ALTER TABLE changing columns is not allowed"),
        ("DROP KEYSPACE ks", "DROP KEYSPACE functionality is not allowed"),
        (
            "ALTER KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
            "SimpleStrategy is",
        ),
        ("CREATE TYPE u (v vector<float, 2>)", "Guardrail vector_type_enabled violated"),
        ("CREATE INDEX ON t (v)", "Creating secondary indexes is not allowed"),
        ("CREATE MATERIALIZED VIEW m AS SELECT * FROM t WHERE k IS NOT NULL PRIMARY KEY (k)", "views are disabled"),
        ("INSERT INTO t (k) VALUES (1) USING TIMESTAMP 9000000000000000", "after the maximum allowable failure"),
        ("INSERT INTO t (k, s) VALUES (1, {1, 2, 3})", "Detected collection s of size 12"),
        (&format!("BEGIN BATCH {} {} APPLY BATCH", insert(1), insert(2)), "Batch too large"),
    ] {
        let text = error(client, statement);
        assert!(text.contains(complaint), "{statement}: {text}");
    }
    client.level = LOCAL_ONE;
    for (statement, warning) in [
        (
            "CREATE TABLE u (k int, c int, PRIMARY KEY (k, c))",
            "current number of tables 2 exceeds warning threshold of 1.",
        ),
        ("DELETE FROM u USING TIMESTAMP 5 WHERE k = 1 AND c = 1", "has a timestamp 5 before the minimum allowable"),
        ("SELECT k FROM u", "Provided values [LOCAL_ONE] are not recommended for read consistency levels"),
        ("SELECT c FROM u WHERE k = 1", "see tombstone_warn_threshold"),
    ] {
        let reply = client.query(statement);
        let count = reply.warnings.iter().filter(|text| text.contains(warning)).count();
        assert!(reply.error().is_none() && count == 1, "{statement}: {reply:?}");
    }
    client.level = ALL;
    assert!(error(client, "DELETE FROM t WHERE k = 1").contains("[ALL] are not allowed for write consistency levels"));
    node.connect().run("ALTER ROLE app WITH SUPERUSER = true");
    client.run("DELETE FROM t WHERE k = 1");
}
