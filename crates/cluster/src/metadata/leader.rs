//! Runs Raft, and does what falls to its leader.

use std::sync::Arc;
use std::time::Duration;

use openraft::async_runtime::WatchReceiver;
use openraft::{Config, EmptyNode, ReadPolicy, SnapshotPolicy, TokioRuntime};
use openraft_rt::deterministic_rng::DeterministicRng;
use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot, watch};
use tokio::time::{sleep, timeout};
use uuid::Uuid;

use super::raft_link::RaftLinks;
use super::raft_store::RaftStore;
use super::{MetadataLog, Proposal};
use crate::Coordinator;
use crate::net::Failure;

/// How often the leader looks for members to add, and how long Raft rests after the disk has failed it.
const PAUSE: Duration = Duration::from_millis(500);

/// It takes its randomness from the node's, so that a simulation can repeat it.
type Runtime = DeterministicRng<TokioRuntime>;

openraft::declare_raft_types!(pub Types: D = Proposal, R = (), NodeId = Uuid, Node = EmptyNode, AsyncRuntime = Runtime);

pub type Raft = openraft::Raft<Types, RaftStore>;

pub struct Consensus {
    pub(super) log: Mutex<MetadataLog>,
    /// `None` while it starts.
    pub(super) raft: watch::Sender<Option<Raft>>,
    /// Why the journal failed, until Raft has been started again.
    pub(super) failure: watch::Sender<Option<String>>,
    pub(super) epochs: watch::Sender<u64>,
    /// A node makes one proposal at a time, and fetches one image.
    pub(super) proposing: tokio::sync::Mutex<()>,
    pub(super) fetching: tokio::sync::Mutex<()>,
    /// Whoever puts a sender here has Raft stopped, until what they are sent is dropped.
    pub(super) pause: Mutex<Option<oneshot::Sender<oneshot::Sender<()>>>>,
    /// Told when a node comes up or its standing changes, which may move a vote.
    pub(crate) arrivals: Notify,
}

impl Consensus {
    pub fn new(log: MetadataLog) -> Self {
        let epochs = watch::Sender::new(log.stored.metadata.as_ref().map_or(0, |metadata| metadata.epoch()));
        let (failure, proposing, fetching, pause, arrivals) = Default::default();
        Self { log: log.into(), raft: watch::Sender::new(None), failure, epochs, proposing, fetching, pause, arrivals }
    }
}

pub fn start(node: &Arc<Coordinator>) {
    tokio::spawn(Runtime::scope(node.env().random.u64(), run_raft(node.clone())));
    tokio::spawn(node.clone().keep_in_step());
}

/// Raft stops for good when its storage fails, but a full disk can be freed.
async fn run_raft(node: Arc<Coordinator>) {
    let config = Arc::new(Config {
        heartbeat_interval: 250,
        election_timeout_min: 1000,
        election_timeout_max: 2000,
        enable_pre_vote: Some(true),
        snapshot_policy: SnapshotPolicy::LogsSinceLast(32),
        max_in_snapshot_log_to_keep: 16,
        ..Config::default()
    });
    loop {
        let store = RaftStore(node.clone());
        let started =
            Raft::new(node.local().host_id, config.clone(), RaftLinks(node.clone()), store.clone(), store).await;
        if let Ok(raft) = started {
            node.consensus.failure.send_replace(None);
            node.consensus.raft.send_replace(Some(raft.clone()));
            let is_wanted = || node.consensus.failure.borrow().is_none() && node.consensus.pause.lock().is_none();
            while is_wanted() && raft.metrics().borrow_watched().running_state.is_ok() {
                let _ = timeout(10 * PAUSE, node.seat_members(&raft)).await;
                let _ = timeout(PAUSE, node.consensus.arrivals.notified()).await;
            }
            node.consensus.raft.send_replace(None);
            let _ = raft.shutdown().await;
        }
        let pauser = node.consensus.pause.lock().take();
        if let Some(pauser) = pauser {
            let (paused, resumed) = oneshot::channel();
            let _ = pauser.send(paused);
            let _ = resumed.await;
            continue;
        }
        let why = node.consensus.failure.borrow().clone().unwrap_or_else(|| "Raft has stopped".into());
        tracing::error!("the schema cannot be changed for now: {why}");
        sleep(PAUSE).await;
    }
}

impl Coordinator {
    pub(super) async fn with_raft<T>(&self, work: impl AsyncFnOnce(Raft) -> T) -> Result<T, Failure> {
        let raft = self.consensus.raft.borrow().clone().ok_or(Failure::Silent)?;
        Ok(Runtime::scope(self.env().random.u64(), work(raft)).await)
    }

    /// The leader as far as this node knows, once Raft is running here.
    pub(super) async fn leader(&self) -> Option<Uuid> {
        let is_running = |raft: &Option<Raft>| raft.is_some() && self.consensus.failure.borrow().is_none();
        let raft = self.consensus.raft.subscribe().wait_for(is_running).await.ok()?.clone()?;
        raft.current_leader().await
    }

    /// Waits until the journal fails once more, and says why.
    pub(super) async fn next_failure(&self) -> String {
        let mut failures = self.consensus.failure.subscribe();
        loop {
            let _ = failures.changed().await;
            if let Some(why) = &*failures.borrow_and_update() {
                return why.clone();
            }
        }
    }

    pub(crate) fn is_leader(&self) -> bool {
        self.consensus.raft.borrow().as_ref().is_some_and(Raft::is_leader)
    }

    /// Commits a proposal if there is one, and gives the latest epoch. Fails unless this node is the leader.
    pub(super) async fn lead(&self, proposal: Option<Proposal>) -> Result<u64, Failure> {
        let is_done = self.with_raft(async |raft| match proposal {
            Some(proposal) => raft.client_write(proposal).await.is_ok(),
            None => raft.ensure_linearizable(ReadPolicy::ReadIndex).await.is_ok(),
        });
        match is_done.await? {
            true => Ok(self.epoch()),
            false => Err(self.consensus.failure.borrow().clone().map_or(Failure::Silent, Failure::Failed)),
        }
    }
}
