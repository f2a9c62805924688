//! Logging in, and what a client can do before it has.

use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use tempfile::TempDir;

use crate::client::*;
use crate::command_line::refusal;
use crate::node::{HELENUS, Node, ring};

pub fn guarded() -> Node {
    ring(1, |_| vec!["--auth".into()]).remove(0)
}

pub fn create_user(node: &Node, role: &str) -> Client {
    node.connect().run(&format!("CREATE ROLE {role} WITH PASSWORD = '{role}' AND LOGIN = true"));
    Client::connect_as(node.address, role)
}

fn stranger(node: &Node) -> Client {
    Client::start(node.address, 4, None).0
}

fn traced(client: &mut Client, statement: &str) -> Reply {
    client.send_envelopes(&envelope(4, 0x02, 0, QUERY, &client.query_body(statement))).unwrap();
    client.receive().unwrap()
}

fn serve(folder: &Path, password: Option<&str>) -> Command {
    let mut command = Command::new(HELENUS);
    command.args(["serve", "--auth", "--data"]).arg(folder).env_remove("HELENUS_SUPERUSER_PASSWORD");
    command.envs(password.map(|password| ("HELENUS_SUPERUSER_PASSWORD", password)));
    command
}

#[test]
fn every_version_logs_in() {
    let node = guarded();
    for (version, compression) in [(3, None), (4, Some("snappy")), (4, Some("lz4")), (5, None), (5, Some("lz4"))] {
        let (mut client, answer) = Client::start(node.address, version, compression);
        assert_eq!(answer.opcode, AUTHENTICATE);
        assert_eq!(Body(&answer.body).string(), "org.apache.cassandra.auth.PasswordAuthenticator");
        assert_eq!(client.log_in(SUPERUSER, "wrong").error_code(), Some(BAD_CREDENTIALS));
        assert_eq!(client.log_in(SUPERUSER, SUPERUSER).opcode, AUTH_SUCCESS);
        assert_eq!(client.rows("LIST USERS"), ["'cassandra' | true | 'ALL'"]);
        assert_eq!(client.log_in(SUPERUSER, SUPERUSER).error_code(), Some(PROTOCOL_ERROR));
    }
}

#[test]
fn bad_credentials_get_cassandras_refusals() {
    let node = guarded();
    node.connect().run("CREATE ROLE staff WITH PASSWORD = 'staff'");
    node.connect().run("CREATE USER blank");
    let mut client = stranger(&node);
    for (token, text) in [
        ("\0cassandra\0wrong", "Provided username cassandra and/or password are incorrect"),
        ("\0nobody\0wrong", "Provided username nobody and/or password are incorrect"),
        ("\0blank\0wrong", "Provided username blank and/or password are incorrect"),
        ("\0staff\0staff", "staff is not permitted to log in"),
        ("", "Password must not be null"),
        ("\0cassandra\0", "Password must not be null"),
        ("cassandra\0cassandra", "Authentication ID must not be null"),
        ("\0\0cassandra", "Authentication ID must not be null"),
        ("\0a\0b\0c", "Credential format error: username or password is empty or contains NUL(\\0) character"),
    ] {
        assert_eq!(client.request(AUTH_RESPONSE, &bytes(token)).error(), Some((BAD_CREDENTIALS, text)));
    }
}

#[test]
fn nothing_runs_before_a_login_has_succeeded() {
    let node = guarded();
    for opcode in [QUERY, PREPARE, EXECUTE, BATCH, REGISTER] {
        let mut client = stranger(&node);
        client.send(1, AUTH_RESPONSE, &bytes("\0cassandra\0wrong")).unwrap();
        client.send(2, opcode, &client.query_body("CREATE ROLE intruder")).unwrap();
        assert_eq!(client.receive().unwrap().error_code(), Some(BAD_CREDENTIALS));
        let refusal = client.receive().unwrap();
        assert!(refusal.error().unwrap().1.ends_with("expecting SASL_RESPONSE"));
        assert!(client.is_closed());
    }
    assert_eq!(node.connect().rows("LIST ROLES").len(), 1);
}

#[test]
fn guesses_are_slowed_down_across_connections_and_other_roles_are_not() {
    let node = guarded();
    create_user(&node, "app");
    let started = Instant::now();
    thread::scope(|scope| {
        let guess = || stranger(&node).log_in("app", "guess").error_code();
        let guesses = Vec::from_iter((0..12).map(|_| scope.spawn(guess)));
        node.await_log("127.0.0.1 has failed to log in as role \"app\"");
        node.connect().run("LIST ROLES");
        assert!(guesses.iter().any(|guess| !guess.is_finished()));
        guesses.into_iter().for_each(|guess| assert_eq!(guess.join().unwrap(), Some(BAD_CREDENTIALS)));
    });
    // Five come at once, and then one a second.
    assert!(started.elapsed() >= Duration::from_secs(7));
    Client::connect_as(node.address, "app");
}

#[test]
fn a_stranger_gets_little_memory_and_time() {
    let node = guarded();
    let (mut silent, mut undecided, mut known) = (Client::open(node.address, 4), stranger(&node), node.connect());
    let large = envelope(4, 0, 0, AUTH_RESPONSE, &bytes(vec![b'a'; 100_000]));
    for mut greedy in [Client::open(node.address, 4), stranger(&node)] {
        let started = Instant::now();
        let _ = greedy.socket.get_mut().write_all(&large[..large.len() - 1]);
        assert!(greedy.is_closed() && started.elapsed() < Duration::from_secs(10));
    }
    let mut packed = Client::start(node.address, 4, Some("lz4")).0;
    packed.send(0, AUTH_RESPONSE, &bytes(vec![b'a'; 1_000_000])).unwrap();
    assert_eq!(packed.receive().unwrap().error_code(), Some(OVERLOADED));

    assert!(silent.is_closed() && undecided.is_closed());
    known.run(&format!("SELECT key FROM system.local /* {} */", "a".repeat(1_000_000)));
}

#[test]
fn no_password_is_shown_or_kept() {
    let folder = TempDir::new().unwrap();
    let node = Node::start(&mut serve(folder.path(), Some("hunter2")));
    let mut client = stranger(&node);
    let mut shown = vec![client.log_in(SUPERUSER, "hunter2 ").body];
    client.log_in("hunter2", SUPERUSER);
    assert_eq!(client.log_in(SUPERUSER, "hunter2").opcode, AUTH_SUCCESS);
    assert_eq!(traced(&mut client, "CREATE ROLE a WITH PASSWORD = 'hunter2'").error(), None);
    client.run("ALTER USER a WITH PASSWORD $$hunter2$$");
    for wrong in [
        "CREATE ROLE a WITH PASSWORD = 'hunter2'",
        "CREATE ROLE b WITH PASSWORD 'hunter2'",
        "CREATE ROLE b WITH PASSWORD = hunter2",
        "CREATE ROLE b WITH PASSWORD = \"hunter2\"",
        "CREATE ROLE b WITH PASSWORD = 'it's'hunter2'",
        "CREATE ROLE b WITH HASHED PASSWORD = 'hunter2'",
        "CREATE USER b 'hunter2'",
    ] {
        let reply = traced(&mut client, wrong);
        assert!(reply.error().is_some(), "{wrong}");
        shown.push(reply.body);
    }
    let prepared = client.request(PREPARE, &bytes("ALTER ROLE a WITH PASSWORD = 'hunter2'"));
    assert_eq!(prepared.error_code(), Some(INVALID));
    node.await_log("an unknown role");
    shown.extend([prepared.body, node.log().into(), fs::read(folder.path().join("metadata")).unwrap()]);
    assert_eq!(client.rows("SELECT * FROM system_traces.sessions").len(), 8);
    for table in ["system_auth.roles", "system_traces.sessions", "system_traces.events"] {
        shown.push(client.rows(&format!("SELECT * FROM {table}")).concat().into());
    }
    for text in shown.iter().map(|bytes| String::from_utf8_lossy(bytes)) {
        assert!(!text.contains("hunter2"), "{text}");
    }
}

#[test]
fn a_new_password_ends_the_old_one_and_a_costly_hash_is_refused() {
    let node = guarded();
    let mut app = create_user(&node, "app");
    app.run("ALTER ROLE app WITH PASSWORD = 'näw'");
    assert_eq!(stranger(&node).log_in("app", "app").error_code(), Some(BAD_CREDENTIALS));
    assert_eq!(stranger(&node).log_in("app", "näw").opcode, AUTH_SUCCESS);
    let costly = format!("ALTER ROLE app WITH HASHED PASSWORD = '$2a$30${}'", ".".repeat(53));
    assert!(app.query(&costly).error().unwrap().1.contains("a cost of 30"));
}

#[test]
fn a_role_sets_its_own_password_once_in_five_seconds() {
    let node = guarded();
    let mut app = create_user(&node, "app");
    let change = app.query_body("ALTER ROLE app WITH PASSWORD = 'new'");
    app.send_envelopes(&Vec::from_iter((0..8).flat_map(|stream| envelope(4, 0, stream, QUERY, &change)))).unwrap();
    let replies = Vec::from_iter((0..8).map(|_| app.receive().unwrap()));
    let refusal = (OVERLOADED, "Password for role app can only be changed every 5000ms.");
    assert_eq!(Vec::from_iter(replies.iter().filter_map(Reply::error)), [refusal; 7]);
    let hashed = format!("ALTER ROLE app WITH HASHED PASSWORD = '$2a$04${}'", ".".repeat(53));
    assert_eq!(app.query(&hashed).error(), Some(refusal));
    node.connect().run("ALTER ROLE app WITH PASSWORD = 'app'");
}

#[test]
fn the_first_password_comes_from_the_environment_once_and_a_lost_one_can_be_replaced() {
    let folder = TempDir::new().unwrap();
    for missing in [None, Some("")] {
        assert!(refusal(&mut serve(folder.path(), missing)).contains("set HELENUS_SUPERUSER_PASSWORD"));
    }
    for given in [Some("first"), Some("second"), None] {
        let node = Node::start(&mut serve(folder.path(), given));
        for wrong in ["second", SUPERUSER] {
            assert_eq!(stranger(&node).log_in(SUPERUSER, wrong).error_code(), Some(BAD_CREDENTIALS));
        }
        assert_eq!(stranger(&node).log_in(SUPERUSER, "first").opcode, AUTH_SUCCESS);
    }

    let open = Node::durable(folder.path(), &[]);
    for refused in ["LIST ROLES", "CREATE ROLE r", "ALTER ROLE cassandra WITH PASSWORD = 'a' AND LOGIN = false"] {
        let anonymous = "You have to be logged in and not anonymous to perform this request";
        assert_eq!(open.connect().query(refused).error(), Some((UNAUTHORIZED, anonymous)));
    }
    open.connect().run("ALTER ROLE cassandra WITH PASSWORD = 'cassandra'");
    open.stop();
    Node::start(&mut serve(folder.path(), None)).connect().run("LIST ROLES");
}

#[test]
fn commands_log_in_as_nodetool_does() {
    let node = guarded();
    let file = node.temporary.path().join("passwords");
    fs::write(&file, "other a\ncassandra  cassandra\n").unwrap();
    let (file, port) = (file.to_str().unwrap(), node.address.port().to_string());
    for flags in [["-u", SUPERUSER, "-pw", SUPERUSER], ["-u", SUPERUSER, "-pwf", file]] {
        assert!(node.command("status", &flags).status.success());
        let bench = node.command("bench", &[&flags[..], &["--rows=10", "--operations=10", "read"]].concat());
        assert!(bench.status.success(), "{bench:?}");
    }
    let variables = [("HELENUS_USERNAME", SUPERUSER), ("HELENUS_PASSWORD", SUPERUSER)];
    assert!(Command::new(HELENUS).args(["flush", "-p", &port]).envs(variables).status().unwrap().success());
    for (flags, complaint) in [
        (&["-u", SUPERUSER, "-pw", "wrong"][..], "password are incorrect"),
        (&["-u", "absent", "-pwf", file], "has no password for absent"),
        (&["-u", SUPERUSER], "needs a password"),
        (&[], "uthentication"),
    ] {
        let failed = node.command("status", flags);
        assert!(!failed.status.success() && String::from_utf8_lossy(&failed.stderr).contains(complaint), "{failed:?}");
    }
}
