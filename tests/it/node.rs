//! Runs `helenus` as a child process, which ends with its test whether that passes or fails.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::client::{Client, SUPERUSER};

pub const HELENUS: &str = env!("CARGO_BIN_EXE_helenus");

/// Far longer than anything should take, even on a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub struct Node {
    pub address: SocketAddr,
    child: Child,
    log: Arc<Mutex<String>>,
    reader: Option<JoinHandle<()>>,
    /// The process's `TMPDIR`, so that even a killed one leaves nothing behind.
    pub temporary: TempDir,
}

impl Node {
    pub fn ephemeral() -> Self {
        Self::start(Command::new(HELENUS).args(["serve", "--ephemeral"]))
    }

    pub fn durable(folder: &Path, flags: &[&str]) -> Self {
        Self::start(Command::new(HELENUS).args(["serve", "--data"]).arg(folder).args(flags))
    }

    /// Runs a `serve` command on a free port, and waits until it is ready.
    pub fn start(command: &mut Command) -> Self {
        Self::try_start(command).unwrap_or_else(|log| panic!("the server did not start:\n{log}"))
    }

    /// Returns the log of a server that exits with an error instead.
    pub fn try_start(command: &mut Command) -> Result<Self, String> {
        let temporary = TempDir::new().unwrap();
        let command = command.args(["--port", "0"]).env("TMPDIR", temporary.path());
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        let mut log = String::new();
        let address = loop {
            if stderr.read_line(&mut log).unwrap() == 0 {
                assert_eq!(child.wait().unwrap().code(), Some(1), "{log}");
                return Err(log);
            }
            if let Some((_, address)) = log.split_once("listening for CQL clients on ") {
                break address.split(['"', '\n']).next().unwrap().parse().unwrap();
            }
        };
        let log = Arc::new(Mutex::new(log));
        let shared = log.clone();
        let reader =
            thread::spawn(move || stderr.lines().for_each(|line| *shared.lock().unwrap() += &(line.unwrap() + "\n")));
        Ok(Self { address, child, log, reader: Some(reader), temporary })
    }

    pub fn connect(&self) -> Client {
        Client::connect(self.address)
    }

    /// Runs a command such as `flush` against this node.
    pub fn command(&self, name: &str, arguments: &[&str]) -> Output {
        let (host, port) = (self.address.ip().to_string(), self.address.port().to_string());
        Command::new(HELENUS).args([name, "--host", &host, "--port", &port]).args(arguments).output().unwrap()
    }

    /// The address that another node's `--seeds` takes.
    pub fn seed(&self) -> String {
        let port = self.connect().rows("SELECT listen_port FROM system.local").remove(0);
        format!("{}:{port}", self.address.ip())
    }

    /// Waits until it has this many nodes up, itself included.
    pub fn await_up(&self, count: usize) {
        let mut client = self.connect();
        let mut up = || client.rows("ADMIN STATUS").iter().filter(|line| line.starts_with("'UN")).count();
        eventually("the nodes are up", || (up() == count).then_some(()));
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    pub fn await_log(&self, text: &str) {
        eventually(&format!("the log has {text:?}"), || self.log.lock().unwrap().contains(text).then_some(()));
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn wait(&mut self) -> ExitStatus {
        eventually("the server exits", || self.child.try_wait().unwrap())
    }

    /// Sends SIGTERM and expects a clean exit.
    pub fn stop(mut self) {
        self.signal(Signal::TERM);
        assert!(self.wait().success());
    }

    #[cfg(target_os = "linux")]
    pub fn resident_bytes(&self) -> usize {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let mut words = status.split_whitespace().skip_while(|&word| word != "VmRSS:");
        words.nth(1).unwrap().parse::<usize>().unwrap() << 10
    }
}

impl Drop for Node {
    /// A panic ends only one task of a debug build, but all of a release build, so it fails the test.
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        let _ = self.reader.take().map(JoinHandle::join);
        let log = self.log.lock().unwrap();
        if thread::panicking() {
            eprintln!("the server's log:\n{log}");
        } else {
            assert!(!log.contains("panicked") && !log.contains("overflowed its stack"), "{log}");
        }
    }
}

/// Ephemeral nodes on 127.0.0.1, .2 and so on, which all see each other. Each has the `flags` for its place, if any.
pub fn ring(count: usize, flags: impl Fn(usize) -> Vec<String>) -> Vec<Node> {
    let mut nodes: Vec<Node> = Vec::new();
    for at in 0..count {
        let seeds = nodes.first().map(|first| format!("--seeds={}", first.seed()));
        let listen = format!("--listen=127.0.0.{}", at + 1);
        let mut command = Command::new(HELENUS);
        command.args(["serve", "--ephemeral", &listen]).args(seeds).args(flags(at));
        nodes.push(Node::start(command.env("HELENUS_SUPERUSER_PASSWORD", SUPERUSER)));
    }
    nodes.iter().for_each(|node| node.await_up(count));
    nodes
}

/// Waits until `attempt` has something to return.
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(5));
    }
}
