//! One node: its parts, its start and its stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering};
use std::time::Duration;

use arc_swap::ArcSwap;
use env::Env;
use model::CqlResult;
use model::read::Pace;
use model::request::Event;
use model::schema::Schema;
use parking_lot::RwLock;
use storage::{DataFolder, ReadError, Store};
use tokio::sync::{SetOnce, oneshot};
use tokio::time::timeout;
use uuid::Uuid;

use crate::gossip::Gossip;
use crate::key_locks::KeyLocks;
use crate::metadata::{self, Consensus, Metadata, MetadataLog, Standing};
use crate::net::{self, Failure};
use crate::paxos::{self, Turns};
use crate::read::Latencies;
use crate::ring::{OldRings, Peer, Ring};
use crate::topology::{self, Chores};
use crate::view::Views;
use crate::write::{self, Batches, UnderWay};
use crate::{EndOfService, LocalNode, NodeConfig, OpenError, Timeouts, failure};

type Listener = Box<dyn Fn(&Event) + Send + Sync>;

pub struct Coordinator {
    env: Env,
    local: LocalNode,
    pub timeouts: Timeouts,
    pub(crate) hint_window: Duration,
    pub(crate) auto_snapshot: bool,
    pub(crate) store: Store,
    /// The latest that this node has. `epoch` follows it, and `ring` goes before it.
    pub(crate) metadata: ArcSwap<Metadata>,
    pub(crate) epoch: AtomicU64,
    pub(crate) ring: ArcSwap<Ring>,
    pub(crate) old_rings: OldRings,
    pub(crate) consensus: Consensus,
    pub(crate) chores: Chores,
    /// The end that an operator has asked for.
    pub(crate) end: SetOnce<EndOfService>,
    pub(crate) gossip: Gossip,
    pub(crate) key_locks: KeyLocks,
    /// The path of this node's shards of counters.
    pub(crate) writer_id: RwLock<Uuid>,
    pub(crate) views: Views,
    pub(crate) batches: Batches,
    pub(crate) spreads: UnderWay,
    pub(crate) turns: Turns,
    pub(crate) traces: crate::trace::Traces,
    pub(crate) latencies: Latencies,
    last_timestamp: AtomicI64,
    listeners: RwLock<Vec<Listener>>,
}

impl Coordinator {
    /// Takes the data folder and recovers what is in it. A new node founds a cluster, or waits until it has joined one.
    /// This blocks, and leaves tasks running in the tokio runtime.
    pub async fn start(env: Env, config: NodeConfig) -> Result<Arc<Self>, OpenError> {
        let folder = DataFolder::lock(&env, &config.data)?.with(&env, config.store_options())?;
        let wanted = (config.storage_ip.unwrap_or(config.address.ip()), config.storage_port).into();
        let listen = || env.network.listen(wanted).and_then(|listener| Ok((listener.address()?, listener)));
        let (storage_address, listener) = listen().map_err(|error| OpenError::Listen(wanted, error))?;
        let (mut log, local) = MetadataLog::open(&env, &folder, &config, storage_address)?;
        let metadata = metadata::enter(&env, &config, &local, &mut log).await?;
        if config.must_be_alone && metadata.members.len() > 1 {
            return Err(OpenError::HasPeers);
        }
        let store = Store::open(&env, folder, metadata.stored_tables(local.partitioner).collect())?;
        let node = Arc::new(Self {
            timeouts: config.timeouts,
            hint_window: config.hint_window,
            auto_snapshot: config.auto_snapshot,
            epoch: metadata.epoch().into(),
            ring: ArcSwap::from_pointee(Ring::in_force(&metadata, &local, &env, None)),
            old_rings: OldRings::default(),
            end: SetOnce::new(),
            views: Views::new(&metadata.schema, local.partitioner),
            metadata: ArcSwap::new(metadata),
            writer_id: log.stored.identity.writer_id.into(),
            chores: Chores::new(&config, log.stored.marks.clone(), log.stored.tidied),
            consensus: Consensus::new(log),
            gossip: Gossip::new(&env, local.host_id),
            key_locks: KeyLocks::default(),
            batches: Batches::default(),
            spreads: UnderWay::default(),
            turns: Turns::default(),
            traces: Default::default(),
            latencies: Latencies::default(),
            last_timestamp: paxos::last_timestamp(&store).into(),
            store,
            listeners: RwLock::default(),
            env,
            local,
        });
        tokio::spawn(net::accept(node.clone(), listener));
        metadata::start(&node);
        write::start(&node);
        tokio::spawn(node.clone().build_views());
        node.start_gossip(config.seeds).await;
        node.catch_up_with_peers().await;
        topology::start(&node);
        node.await_join().await?;
        node.await_voters().await;
        Ok(node)
    }

    /// A node serves no client before it has its data.
    async fn await_join(self: &Arc<Self>) -> Result<(), OpenError> {
        let standing = |metadata: &Metadata| metadata.standing(self.local.host_id);
        if standing(&self.metadata()) == Standing::Joining {
            tracing::info!("copying this node's data; `helenus netstats` on another node shows how far that has come");
            self.await_metadata(|metadata| standing(metadata) != Standing::Joining).await;
            self.tell_others().await;
        }
        matches!(standing(&self.metadata()), Standing::Normal | Standing::Leaving)
            .then_some(())
            .ok_or(OpenError::Departed)
    }

    #[inline]
    pub fn env(&self) -> &Env {
        &self.env
    }

    #[inline]
    pub fn local(&self) -> &LocalNode {
        &self.local
    }

    pub(crate) fn metadata(&self) -> Arc<Metadata> {
        self.metadata.load_full()
    }

    pub fn schema(&self) -> Arc<Schema> {
        self.metadata.load().schema.clone()
    }

    /// [`schema`](Self::schema) has at least this epoch.
    #[inline]
    pub fn epoch(&self) -> u64 {
        self.epoch.load(Ordering::Acquire)
    }

    pub(crate) fn peer(&self, id: Uuid) -> Option<Arc<Peer>> {
        self.ring.load().peer(id).cloned()
    }

    pub(crate) fn me(&self) -> Arc<Peer> {
        self.peer(self.local.host_id).expect("a node that runs is a member")
    }

    /// A write timestamp for now, in microseconds, greater than all that were given before.
    pub fn next_timestamp(&self) -> i64 {
        self.timestamp_after(i64::MIN)
    }

    /// The same, but as if the clock had reached `earliest`.
    pub fn timestamp_after(&self, earliest: i64) -> i64 {
        let now = self.env.clock.micros().max(earliest);
        let next = |last: i64| now.max(last + 1);
        next(self.last_timestamp.update(Ordering::Relaxed, Ordering::Relaxed, next))
    }

    /// `listener` is called once a change can be read from the system tables, on any thread.
    pub fn on_event(&self, listener: impl Fn(&Event) + Send + Sync + 'static) {
        self.listeners.write().push(Box::new(listener));
    }

    pub(crate) fn announce(&self, event: &Event) {
        self.listeners.read().iter().for_each(|listener| listener(event));
    }

    /// Does work that blocks on another thread.
    pub(crate) async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Arc<Self>) -> T + Send + 'static,
    ) -> T {
        let (node, (sender, receiver)) = (self.clone(), oneshot::channel());
        self.env.workers.offload(Box::new(move || _ = sender.send(work(&node))));
        match receiver.await {
            Ok(done) => done,
            // The runtime is shutting down.
            Err(_) => std::future::pending().await,
        }
    }

    /// Does work with the store at once if it can, and else on another thread.
    pub(crate) async fn with_store<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl Fn(&Arc<Self>, Pace) -> Result<T, ReadError> + Send + 'static,
    ) -> Result<T, Failure> {
        let done = match work(self, Pace::Awaiting) {
            Err(ReadError::Interrupted(_)) => self.blocking(move |node| work(node, Pace::Blocking)).await,
            done => done,
        };
        if let Err(ReadError::Storage(error)) = &done {
            tracing::error!("a request failed: {error}");
        }
        Ok(done?)
    }

    /// Tells the other nodes, refuses further writes, flushes and stops the store's background work. Blocks.
    pub async fn shutdown(self: &Arc<Self>) -> CqlResult<()> {
        if self.metadata().standing(self.local.host_id) == Standing::Left {
            self.spreads.end(self.timeouts).await;
            let _ = timeout(self.timeouts.range, self.hand_over()).await;
        }
        self.leave_gossip().await;
        self.spreads.end(self.timeouts).await;
        self.store.close().map_err(failure::of_node)
    }
}
