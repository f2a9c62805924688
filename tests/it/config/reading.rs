//! How settings are spelled, which source wins, and which are refused.

use super::{Setup, comes_to, seeds};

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
fn the_other_snitches_place_a_node() {
    let setup =
        Setup::new("listen_address: 127.3.4.5\nendpoint_snitch: org.apache.cassandra.locator.PropertyFileSnitch")
            .with("cassandra-topology.properties", "127.3.4.4=A:B\n127.3.4.5=C:D\ndefault=E:F\n");
    comes_to(&mut setup.serve(), &["data center: C", "rack: D"]);
    comes_to(setup.serve().arg("--listen=127.0.0.1"), &["data center: E", "rack: F"]);
    comes_to(setup.serve().env("CASSANDRA_ENDPOINT_SNITCH", "RackInferringSnitch"), &["data center: 3", "rack: 4"]);
}
