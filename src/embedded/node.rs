//! One node on a thread of its own, from its start to the removal of its folder.

use std::ffi::OsString;
use std::fmt;
use std::net::SocketAddr;
use std::sync::{Arc, Weak, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use model::auth::Secret;
use query::Database;
use tempfile::TempDir;
use tokio::sync::oneshot;

use crate::serve::{Invocation, Launch, Script, runtime, temporary_folder};

const MEMORY: &str = "--memory=256MiB";
/// How long a stop waits for statements that still run on worker threads, for clients that have gone.
const WORKERS_GRACE: Duration = Duration::from_secs(15);

pub(super) struct Settings {
    pub flags: Vec<OsString>,
    pub password: Option<Secret>,
}

/// A node in this process. Dropping it stops it and removes its data.
pub struct Node {
    settings: Settings,
    ready: Ready,
    running: Option<Running>,
    folder: TempDir,
}

struct Ready {
    address: SocketAddr,
    storage_address: SocketAddr,
    database: Weak<Database>,
}

struct Running {
    /// Dropping it asks the node to stop.
    stop: oneshot::Sender<()>,
    thread: JoinHandle<Result<()>>,
}

impl Node {
    pub(super) fn start(mut settings: Settings, init: Vec<Script>) -> Result<Self> {
        let folder = temporary_folder()?;
        let (running, ready) = Running::start(&settings, &folder, init)?;
        let ports = [("port", ready.address), ("storage-port", ready.storage_address)];
        settings.flags.extend(ports.map(|(flag, address)| format!("--{flag}={}", address.port()).into()));
        Ok(Self { settings, ready, running: Some(running), folder })
    }

    /// Where clients connect. It stays the same after a [`restart`](Self::restart).
    pub fn address(&self) -> SocketAddr {
        self.ready.address
    }

    /// Stops it as SIGTERM would, and blocks until its ports are closed. Its data stays, and to other nodes it is down.
    pub fn stop(&mut self) -> Result<()> {
        self.running.take().map_or(Ok(()), Running::stop)
    }

    /// Stops it if it runs, and starts it again with its data and its address. The scripts are not run again.
    pub fn restart(&mut self) -> Result<()> {
        self.stop()?;
        let (running, ready) = Running::start(&self.settings, &self.folder, Vec::new())?;
        (self.running, self.ready) = (Some(running), ready);
        Ok(())
    }

    /// How many nodes this one sees as up, with itself. Zero if it has stopped.
    pub fn nodes_up(&self) -> usize {
        let up = |database: Arc<Database>| database.coordinator().nodes().iter().filter(|node| node.is_up).count();
        self.running.as_ref().and(self.ready.database.upgrade()).map_or(0, up)
    }

    pub(super) fn seed(&self) -> SocketAddr {
        self.ready.storage_address
    }
}

impl fmt::Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Node").field("address", &self.address()).field("folder", &self.folder.path()).finish()
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        if let Err(error) = self.stop() {
            tracing::warn!("the node at {} did not stop cleanly: {error:#}", self.address());
        }
    }
}

impl Running {
    fn start(settings: &Settings, folder: &TempDir, init: Vec<Script>) -> Result<(Self, Ready)> {
        let flags = ["--ephemeral", MEMORY].map(OsString::from).into_iter().chain(settings.flags.iter().cloned());
        let mut launch = Launch::new(Invocation::embedded(flags)?)?;
        launch.config.data = folder.path().to_owned();
        launch.config.superuser_password.clone_from(&settings.password);
        launch.init.extend(init);

        let ((stop, stopped), (tell, told)) = (oneshot::channel(), mpsc::channel());
        let run = move || {
            let ready = |database: &Arc<Database>, address| {
                let storage_address = database.coordinator().local().storage_address;
                let _ = tell.send(Ready { address, storage_address, database: Arc::downgrade(database) });
            };
            let runtime = runtime(1)?;
            let outcome = runtime.block_on(launch.run(async { _ = stopped.await }, ready));
            runtime.shutdown_timeout(WORKERS_GRACE);
            outcome
        };
        let thread = thread::Builder::new().name("helenus".into()).spawn(run).context("cannot start a thread")?;
        let running = Self { stop, thread };
        match told.recv() {
            Ok(ready) => Ok((running, ready)),
            Err(_) => Err(running.stop().err().unwrap_or_else(|| anyhow!("the node stopped while it was starting"))),
        }
    }

    fn stop(self) -> Result<()> {
        drop(self.stop);
        self.thread.join().unwrap_or_else(|_| Err(anyhow!("the node's thread has panicked")))
    }
}
