//! Clients on every node, while nodes crash, links are cut, delayed and lossy, disks stall, clocks jump and data moves.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use fastrand::Rng;
use futures_util::future::join_all;
use model::Consistency::{One, Quorum, Serial};
use model::CqlResult;
use model::error::ErrorKind;
use model::schema::{Keyspace, Replication, Schema};
use tokio::time::sleep;

use super::client::Client;
use super::network::now;
use super::operator::{Operator, Order, Scope};
use super::world::{TICK, World};
use crate::Coordinator;

pub const KEYS: u64 = 2;
const STORM: Duration = Duration::from_secs(6);
/// Long enough for hints and the batch log to have been replayed.
pub const CALM: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    Write(i64),
    Read,
    /// Sets a new value if the present one is as expected.
    Swap {
        expected: i64,
        new: i64,
    },
    ReadSerially,
    Add(i64),
    ReadCount,
    /// Writes a pair of partitions that no other request does.
    Batch,
    /// Gives how many of that pair are there.
    ReadBatch,
    CreateKeyspace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Value(i64),
    /// It has had no effect.
    Unavailable,
    /// It timed out, or its coordinator crashed.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub key: u64,
    pub request: Request,
    pub answer: Answer,
    pub sent: Duration,
    pub answered: Duration,
}

struct Shared {
    operator: Rc<Operator>,
    /// One machine in so many has clients.
    sparseness: usize,
    /// A batch at ONE may be lost in part with a machine.
    has_batches: bool,
    history: RefCell<Vec<Operation>>,
    /// The last value that any client has seen in each register.
    seen: [Cell<i64>; KEYS as usize],
    /// The nodes that have read everything.
    ready: RefCell<BTreeSet<IpAddr>>,
    /// What each node has at the end.
    keyspaces: RefCell<BTreeMap<IpAddr, Vec<String>>>,
}

#[derive(Debug)]
pub struct Story {
    /// All that clients saw.
    pub history: Vec<Operation>,
    pub orders: Vec<Order>,
}

/// A cluster of a few nodes.
pub fn run(seed: u64) -> Result<Story, String> {
    let (nodes, factor) =
        [(1, 1), (2, 1), (3, 2), (3, 3), (3, 3), (4, 3), (4, 3), (5, 3)][Rng::with_seed(!seed).usize(..8)];
    run_on(seed, nodes, &["datacenter1"], factor, true)
}

pub fn run_on(
    seed: u64,
    nodes: usize,
    centers: &'static [&'static str],
    factor: u32,
    moves: bool,
) -> Result<Story, String> {
    let random = &mut Rng::with_seed(seed);
    let (may_lose, (history, seen, ready, keyspaces)) = (random.bool(), Default::default());
    let scope = match (moves, may_lose) {
        (false, _) => Scope::Nothing,
        (true, false) => Scope::Moves,
        (true, true) => Scope::Losses,
    };
    let (operator, sparseness) = (Operator::new(nodes, centers, factor, scope), nodes.div_ceil(8));
    let shared = Rc::new(Shared { operator, sparseness, has_batches: !may_lose, history, seen, ready, keyspaces });
    let mut world = World::new(seed, Duration::from_millis([2, 20, 100][random.usize(..3)]));
    world.hint_window = [Duration::from_secs(1), world.hint_window][random.usize(..2)];
    let own = shared.clone();
    shared.operator.run((&mut world, random), 2 * CALM, async move |node, at| own.serve(node, at, nodes).await)?;
    let (history, keyspaces) = (shared.history.take(), Vec::from_iter(shared.keyspaces.take().into_values()));
    let mut created =
        history.iter().filter(|it| it.request == Request::CreateKeyspace && it.answer == Answer::Value(0));
    match keyspaces.iter().all(|it| *it == keyspaces[0])
        && created.all(|it| keyspaces[0].contains(&format!("ks{}", it.key)))
    {
        true => Ok(Story { history, orders: shared.operator.done.take() }),
        false => Err(format!("a schema lacks a keyspace: {keyspaces:?}")),
    }
}

/// Each seed favours some faults, and each fault is mended after a while.
pub fn storm(
    world: &mut World,
    random: &mut Rng,
    mut each_tick: impl FnMut(&mut World, &mut Rng),
) -> Result<(), String> {
    type Mend = Box<dyn FnOnce(&mut World)>;
    let end = world.net.elapsed() + STORM;
    let (kinds, period, longest) =
        ([(); 4].map(|()| random.u8(..7)), [15, 60, 200][random.usize(..3)], [20, 300, 5000][random.usize(..3)]);
    let (mut mends, mut is_down) = (Vec::<(Duration, Option<usize>, Mend)>::new(), BTreeSet::new());
    world.run_until("the storm is over", 2 * STORM, |world| {
        each_tick(world, random);
        let (now, count) = (world.net.elapsed(), world.machines.len());
        for (_, restarted, mend) in mends.extract_if(.., |(due, ..)| *due <= now || now >= end) {
            mend(world);
            restarted.into_iter().for_each(|at| _ = is_down.remove(&at));
        }
        if now >= end || count == 1 || random.u32(..period) > 0 {
            return now >= end;
        }
        let (at, due) = (random.usize(..count), now + Duration::from_millis(random.u64(..longest)));
        let (machine, other) =
            (world.machines[at].clone(), world.machines[(at + random.usize(1..count)) % count].address);
        let address = machine.address;
        let mut restarted = None;
        let mend: Mend = match kinds[random.usize(..kinds.len())] {
            0 | 1 if is_down.insert(at) => {
                world.crash(at);
                restarted = Some(at);
                Box::new(move |world| world.restart(at))
            }
            2 => {
                world.net.partition_oneway(address, other);
                Box::new(move |world| world.net.repair(address, other))
            }
            3 => {
                world.net.hold(address, other);
                Box::new(move |world| world.net.release(address, other))
            }
            4 => {
                machine.is_stalled.set(true);
                Box::new(move |_| machine.is_stalled.set(false))
            }
            5 => {
                machine.skew_micros.store(random.i64(-3_000_000..3_000_000), Relaxed);
                Box::new(|_| {})
            }
            _ => {
                let others = Vec::from_iter(world.machines.iter().map(|it| it.address).filter(|&it| it != address));
                others.iter().for_each(|&other| world.net.partition(address, other));
                Box::new(move |world| others.iter().for_each(|&other| world.net.repair(address, other)))
            }
        };
        mends.push((due, restarted, mend));
        false
    })
}

impl Shared {
    async fn serve(&self, node: &Arc<Coordinator>, machine: usize, nodes: usize) {
        let address = node.local().address.ip();
        self.operator.prepare(node, &["plain", "registers", "counts", "pairs"], async {}).await;
        if machine.is_multiple_of(self.sparseness) || machine >= nodes {
            join_all((0..4).map(|client| self.make_requests(node, client))).await;
            self.read_everything(node).await;
        }
        while self.operator.is_stormy() {
            sleep(10 * TICK).await;
        }
        self.ready.borrow_mut().insert(address);
        let are_all_ready = || self.operator.is_covered_by(&self.ready.borrow());
        while !are_all_ready() || node.alter_schema(|_| Ok(None)).await.is_err() {
            sleep(10 * TICK).await;
        }
        self.keyspaces.borrow_mut().insert(address, node.schema().keyspaces().map(|it| it.name.clone()).collect());
    }

    /// Two clients of each node contend for the registers.
    async fn make_requests(&self, node: &Arc<Coordinator>, client: u32) {
        let mut random = Rng::with_seed(node.env().random.u64());
        while self.operator.is_stormy() {
            sleep(Duration::from_millis(random.u64(..200))).await;
            let (key, unique) = (random.u64(..KEYS), self.history.borrow().len() as i64 + 1);
            let (key, request) = match (client, random.u32(..100)) {
                (0 | 1, 0..60) => (key, Request::Swap { expected: self.seen[key as usize].get(), new: unique }),
                (0 | 1, _) => (key, Request::ReadSerially),
                (_, 0..20) => (key, Request::Write(unique)),
                (_, 20..45) => (key, Request::Read),
                (_, 45..65) => (key, Request::Add(1)),
                (_, 65..85) => (key, Request::ReadCount),
                (_, 85..99) if self.has_batches => (2 * unique as u64, Request::Batch),
                (_, 85..99) => (key, Request::Read),
                _ => (unique as u64, Request::CreateKeyspace),
            };
            self.ask(node, key, request).await;
        }
    }

    /// Returns once the batches are all or nothing.
    async fn read_everything(&self, node: &Arc<Coordinator>) {
        while self
            .history
            .borrow()
            .iter()
            .any(|it| it.answered == Duration::MAX && now() < it.sent + Duration::from_secs(2))
        {
            sleep(10 * TICK).await;
        }
        let last =
            (0..KEYS).flat_map(|key| [Request::Read, Request::ReadSerially, Request::ReadCount].map(|it| (key, it)));
        let batches =
            Vec::from_iter(self.history.borrow().iter().filter(|it| it.request == Request::Batch).map(|it| it.key));
        join_all(last.chain(batches.into_iter().map(|key| (key, Request::ReadBatch))).map(async |(key, request)| {
            while !matches!(
                (request, self.ask(node, key, request).await),
                (Request::ReadBatch, Answer::Value(0 | 2))
                    | (Request::Read | Request::ReadSerially | Request::ReadCount, Answer::Value(_))
            ) {
                sleep(Duration::from_millis(500)).await;
            }
        }))
        .await;
    }

    async fn ask(&self, node: &Arc<Coordinator>, key: u64, request: Request) -> Answer {
        let at = self.history.borrow().len();
        self.history.borrow_mut().push(Operation {
            key,
            request,
            answer: Answer::Unknown,
            sent: now(),
            answered: Duration::MAX,
        });
        let answer = match perform(node, key, request).await {
            Ok(value) => Answer::Value(value),
            Err(error) if matches!(error.kind(), ErrorKind::Unavailable { .. }) => Answer::Unavailable,
            Err(_) => Answer::Unknown,
        };
        match (request, answer) {
            (Request::Swap { expected, new }, Answer::Value(found)) if found == expected => {
                self.seen[key as usize].set(new)
            }
            (Request::Swap { .. } | Request::ReadSerially, Answer::Value(found)) => self.seen[key as usize].set(found),
            _ => {}
        }
        let operation = &mut self.history.borrow_mut()[at];
        (operation.answer, operation.answered) = (answer, now());
        answer
    }
}

async fn perform(node: &Arc<Coordinator>, key: u64, request: Request) -> CqlResult<i64> {
    let on = |table| Client::new(node, table);
    match request {
        Request::Write(value) => on("plain").write(&[key], value, Quorum).await.map(|()| value),
        Request::Read => on("plain").read(key, Quorum).await,
        Request::Swap { expected, new } => on("registers").swap(key, expected, new).await,
        Request::ReadSerially => on("registers").read(key, Serial).await,
        Request::Add(delta) => on("counts").add(key, delta, Quorum).await.map(|()| delta),
        Request::ReadCount => on("counts").read(key, Quorum).await,
        Request::Batch => on("pairs").write(&[key, key + 1], 1, One).await.map(|()| 2),
        Request::ReadBatch => Ok(on("pairs").read(key, model::Consistency::All).await?
            + on("pairs").read(key + 1, model::Consistency::All).await?),
        Request::CreateKeyspace => {
            let keyspace = Keyspace::new(format!("ks{key}"), Replication::Simple { factor: 1 });
            node.alter_schema(|_: &Schema| Ok(Some(keyspace.command()))).await.map(|()| 0)
        }
    }
}
