//! The commands and their flags.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use rustix::process::Signal;
use tempfile::TempDir;

use crate::node::{HELENUS, Node};

/// The SSTables anywhere under a data folder.
pub fn sstables(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { sstables(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|ending| ending == "sst")).collect()
}

#[track_caller]
pub fn succeeds(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn refusal(command: &mut Command) -> String {
    Node::try_start(command).err().expect("the server started")
}

#[test]
fn a_folder_in_use_is_refused() {
    let folder = TempDir::new().unwrap();
    let first = Node::durable(folder.path(), &[]);
    let log = refusal(Command::new(HELENUS).args(["serve", "--data"]).arg(folder.path()));
    assert!(log.contains(folder.path().to_str().unwrap()), "{log}");
    assert_eq!(first.connect().rows("SELECT key FROM system.local"), ["'local'"]);
}

#[test]
fn too_little_memory_is_refused() {
    assert!(refusal(Command::new(HELENUS).args(["serve", "--ephemeral", "--memory", "512"])).contains("--memory"));
}

#[test]
fn the_flags_show_in_system_local() {
    let flags = ["serve", "--ephemeral", "--dc", "east", "--rack", "r7", "--partitioner", "RandomPartitioner"];
    let node = Node::start(Command::new(HELENUS).args(flags));
    assert_eq!(
        node.connect().rows("SELECT data_center, rack, partitioner, rpc_address, rpc_port FROM system.local"),
        [format!("'east' | 'r7' | 'org.apache.cassandra.dht.RandomPartitioner' | 127.0.0.1 | {}", node.address.port())]
    );
}

#[test]
fn a_folder_keeps_its_partitioner() {
    let folder = TempDir::new().unwrap();
    Node::durable(folder.path(), &["--partitioner", "RandomPartitioner"]).stop();
    let log = refusal(Command::new(HELENUS).args(["serve", "--data"]).arg(folder.path()));
    assert!(log.contains("RandomPartitioner"), "{log}");
}

#[test]
fn an_ephemeral_node_removes_its_folder_on_ctrl_c() {
    let mut node = Node::ephemeral();
    node.connect().in_new_keyspace();
    assert_eq!(fs::read_dir(&node.temporary).unwrap().count(), 1);
    node.signal(Signal::INT);
    assert!(node.wait().success());
    assert_eq!(fs::read_dir(&node.temporary).unwrap().count(), 0);
}

#[test]
fn flush_and_compact_act_on_the_tables_named() {
    let node = Node::ephemeral();
    let count = || sstables(node.temporary.path()).len();
    let mut client = node.connect().in_new_keyspace();
    for table in ["a", "\"B\""] {
        client.run(&format!("CREATE TABLE {table} (k int PRIMARY KEY)"));
        client.run(&format!("INSERT INTO {table} (k) VALUES (1)"));
    }
    succeeds(node.command("flush", &["test", "B"]));
    assert_eq!(count(), 1);
    client.run("INSERT INTO \"B\" (k) VALUES (2)");
    succeeds(node.command("flush", &[]));
    assert_eq!(count(), 3);
    succeeds(node.command("compact", &["test", "a", "B"]));
    assert_eq!(count(), 2);
    assert_eq!(client.rows("SELECT k FROM \"B\""), ["1", "2"]);

    let missing = node.command("flush", &["nowhere"]);
    assert!(!missing.status.success() && String::from_utf8_lossy(&missing.stderr).contains("nowhere"), "{missing:?}");
}

/// The load generator checks every answer that it gets.
#[test]
fn every_workload_of_bench_runs() {
    let node = Node::ephemeral();
    let list = succeeds(node.command("bench", &["--list"]));
    let names = list.lines().filter_map(|line| line.split_whitespace().next());
    succeeds(
        node.command("bench", &["--rows", "200", "--operations", "3"].into_iter().chain(names).collect::<Vec<_>>()),
    );
}

#[test]
fn the_raw_client_agrees_with_the_driver_and_notices_a_wrong_answer() {
    let node = Node::ephemeral();
    let bench = |arguments: &[&str]| node.command("bench", &[&["--rows=50", "--operations=500"], arguments].concat());
    succeeds(bench(&["--raw=3", "write", "read", "skewed-read"]));
    succeeds(bench(&["read"]));
    node.connect().run("UPDATE helenus_bench.points SET c2 = 0x00 WHERE key = '0000000007'");
    let complaint = String::from_utf8(bench(&["--raw=3", "--seed=1", "read"]).stderr).unwrap();
    assert!(complaint.contains("wrong answer") && complaint.contains("0000000007"), "{complaint}");
}

#[test]
fn the_echo_server_passes_the_checks_of_write_and_read_and_refuses_other_work() {
    let echo = Node::start(Command::new(HELENUS).args(["bench", "--echo"]));
    succeeds(echo.command("bench", &["--rows=50", "--operations=50", "write", "read"]));
    let complaint = String::from_utf8(echo.command("bench", &["counter"]).stderr).unwrap();
    assert!(complaint.contains("The echo server answers only"), "{complaint}");
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = succeeds(Command::new(HELENUS).args(["completions", shell]).output().unwrap());
        assert!(["serve", "status", "internode-tls"].iter().all(|word| script.contains(word)), "{shell}");
    }
}

#[test]
fn systemd_is_told_when_the_node_is_ready() {
    let folder = TempDir::new().unwrap();
    let (path, mut message) = (folder.path().join("notify"), [0; 64]);
    let socket = std::os::unix::net::UnixDatagram::bind(&path).unwrap();
    socket.set_read_timeout(Some(crate::node::PATIENCE)).unwrap();
    let _node = Node::start(Command::new(HELENUS).args(["serve", "--ephemeral"]).env("NOTIFY_SOCKET", &path));
    let length = socket.recv(&mut message).unwrap();
    assert_eq!(&message[..length], b"READY=1");
}
