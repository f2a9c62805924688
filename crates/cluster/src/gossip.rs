//! Which members are up, by foca's SWIM over the links between nodes.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use env::Env;
use foca::{AccumulatingRuntime, Config, Foca, NoCustomBroadcast, PeriodicParams, PostcardCodec};
use futures_util::future::{join, join_all};
use model::request::Event;
use parking_lot::Mutex;
use rand::SeedableRng;
use rand::rngs::SmallRng;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};
use uuid::Uuid;

use crate::Coordinator;
use crate::metadata::Standing;
use crate::net::{Call, Round, dial};

/// How often a node greets those that are down. It is also how long a start waits to hear from them.
const GREETING_PERIOD: Duration = Duration::from_secs(1);
/// How long a stopping node gives its farewell to arrive.
const FAREWELL: Duration = Duration::from_millis(200);

/// A node that was taken for dead comes back with a later generation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Life {
    id: Uuid,
    /// Its start in microseconds since the Unix epoch, or later.
    generation: u64,
}

impl foca::Identity for Life {
    type Addr = Uuid;

    fn renew(&self) -> Option<Self> {
        Some(Self { id: self.id, generation: self.generation + 1 })
    }

    fn addr(&self) -> Uuid {
        self.id
    }

    fn win_addr_conflict(&self, other: &Self) -> bool {
        self.generation > other.generation
    }
}

type Swim = Foca<Life, PostcardCodec, SmallRng, NoCustomBroadcast>;
type Effects = AccumulatingRuntime<Life>;

/// Empty once the node has left.
pub struct Gossip(Mutex<Option<Swim>>);

impl Gossip {
    pub fn new(env: &Env, id: Uuid) -> Self {
        let config = Config {
            probe_period: Duration::from_secs(1),
            notify_down_members: true,
            periodic_gossip: Some(PeriodicParams {
                frequency: Duration::from_millis(250),
                num_members: 3.try_into().unwrap(),
            }),
            ..Config::simple()
        };
        let me = Life { id, generation: env.clock.micros().cast_unsigned() };
        Self(Mutex::new(Some(Foca::new(me, config, SmallRng::seed_from_u64(env.random.u64()), PostcardCodec))))
    }
}

impl Coordinator {
    /// Returns once the other nodes have answered or failed to, so that the first requests find them up.
    pub(crate) async fn start_gossip(self: &Arc<Self>, seeds: Vec<SocketAddr>) {
        let node = self.clone();
        tokio::spawn(async move {
            loop {
                node.greet();
                join(node.call_on(&seeds), sleep(GREETING_PERIOD)).await;
            }
        });
        let deadline = Instant::now() + GREETING_PERIOD;
        while Instant::now() < deadline && self.ring.load().others().any(|peer| !peer.is_up() && !peer.link.is_broken())
        {
            sleep(Duration::from_millis(2)).await;
        }
    }

    /// A node that is down may have moved. If it is now at one of the seeds, it learns from this call where this one is.
    async fn call_on(&self, seeds: &[SocketAddr]) {
        let (others, hello) = (self.others(), &self.hello(None));
        let is_known = |seed| seed == hello.address || others.iter().any(|peer| peer.link.address() == seed);
        let unknown = seeds.iter().filter(|&&seed| !is_known(seed) && others.iter().any(|peer| !peer.is_up()));
        join_all(Vec::from_iter(unknown.map(|&seed| dial(&*self.env().network, seed, hello)))).await;
    }

    pub(crate) fn greet(self: &Arc<Self>) {
        let ring = self.ring.load();
        let mut down =
            ring.others().filter(|peer| !peer.is_up()).map(|it| Life { id: it.id, generation: it.generation() });
        self.step(|swim, effects| down.try_for_each(|life| swim.announce(life, &mut *effects)));
    }

    pub(crate) fn hear(self: &Arc<Self>, packet: &[u8]) {
        self.step(|swim, effects| swim.handle_data(packet, effects));
    }

    /// Takes a generation past one that a peer remembers, which a clock that was set back makes necessary.
    pub(crate) fn outlive(self: &Arc<Self>, generation: u64) {
        self.step(|swim, effects| match swim.identity().clone() {
            me if me.generation < generation => {
                swim.change_identity(Life { generation: generation + 1, ..me }, effects)
            }
            _ => Ok(()),
        });
    }

    pub(crate) async fn leave_gossip(self: &Arc<Self>) {
        self.step(|swim, effects| swim.leave_cluster(effects));
        *self.gossip.0.lock() = None;
        let (mut round, deadline) = (Round::default(), Instant::now() + FAREWELL);
        self.ring.load().others().filter(|peer| peer.is_up()).for_each(|peer| round.send(self, peer, &Call::Ping));
        while round.next(deadline).await.is_some() {}
    }

    /// Has foca take one input, and does what it asks.
    fn step(self: &Arc<Self>, input: impl FnOnce(&mut Swim, &mut Effects) -> Result<(), foca::Error>) {
        let (mut effects, mut swim) = (Effects::default(), self.gossip.0.lock());
        let Some(swim) = &mut *swim else { return };
        if let Err(error) = input(swim, &mut effects) {
            tracing::debug!("gossip: {error}");
        }
        self.act(swim, effects);
    }

    fn act(self: &Arc<Self>, swim: &Swim, mut effects: Effects) {
        while let Some((to, packet)) = effects.to_send() {
            self.peer(to.id).into_iter().for_each(|peer| drop(self.call(&peer, &Call::Gossip(packet.to_vec().into()))));
        }
        while let Some((after, timer)) = effects.to_schedule() {
            let node = self.clone();
            tokio::spawn(async move {
                sleep(after).await;
                node.step(|swim, effects| swim.handle_timer(timer, effects));
            });
        }
        self.note_who_is_up(swim);
    }

    fn note_who_is_up(&self, swim: &Swim) {
        let (ring, metadata) = (self.ring.load(), self.metadata());
        for life in swim.iter_membership_state().map(foca::Member::id).chain([swim.identity()]) {
            ring.peer(life.id).into_iter().for_each(|peer| peer.has_generation(life.generation));
        }
        let up = std::collections::BTreeSet::from_iter(swim.iter_members().map(|member| member.id().id));
        for (peer, member) in ring.others().filter_map(|peer| Some((peer, metadata.members.get(&peer.id)?))) {
            let (is_up, address) = (up.contains(&peer.id), member.address);
            let has_changed = peer.set_up(is_up, self.env().clock.uptime());
            if has_changed {
                tracing::info!("node {} is {}", peer.link.address(), if is_up { "up" } else { "down" });
                self.consensus.arrivals.notify_one();
            }
            // Clients hear of a node only once it has joined.
            let has_joined =
                is_up && metadata.standing(peer.id) == Standing::Normal && peer.is_new.swap(false, Relaxed);
            if has_joined {
                self.announce(&Event::NewNode(address));
            }
            if has_joined || (has_changed && !peer.is_new.load(Relaxed)) {
                self.announce(&if is_up { Event::Up(address) } else { Event::Down(address) });
            }
        }
    }
}
