//! Takes a cluster through a storm, in which it changes the members and the replication of keyspace `ks`, one order after
//! another, and now and then aborts one.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::net::IpAddr;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use futures_util::future::join;
use model::schema::{Keyspace, Replication, Schema};
use tokio::time::{sleep, timeout};

use super::faults::{CALM, storm};
use super::world::{TICK, World, address, create_schema};
use crate::Coordinator;
use crate::metadata::{Metadata, Standing};

/// Nodes are known by the number of their machine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    Join(usize),
    Leave(usize),
    Remove(usize),
    Replace(usize, usize),
    Replicate(u32),
}

/// The most that an operator does.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Nothing,
    Moves,
    /// It also destroys machines, but only while there are three replicas.
    Losses,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Forming,
    Storm,
    Calm,
}

pub struct Operator {
    nodes: usize,
    phase: Cell<Phase>,
    ready: Cell<usize>,
    /// The nodes whose program has ended.
    finished: RefCell<BTreeSet<IpAddr>>,
    /// Machines are given these in turn.
    centers: &'static [&'static str],
    scope: Scope,
    members: RefCell<BTreeSet<usize>>,
    factor: Cell<u32>,
    order: Cell<Option<Order>>,
    /// That at which the last order was seen to be done.
    epoch: Cell<u64>,
    may_abort: Cell<bool>,
    pub done: RefCell<Vec<Order>>,
}

impl Operator {
    pub fn new(nodes: usize, centers: &'static [&'static str], factor: u32, scope: Scope) -> Rc<Self> {
        let (phase, ready, finished, order, epoch, may_abort, done) = Default::default();
        Rc::new(Self {
            nodes,
            phase,
            ready,
            finished,
            centers,
            scope,
            members: RefCell::new((0..nodes).collect()),
            factor: factor.into(),
            order,
            epoch,
            may_abort,
            done,
        })
    }

    /// Forms a cluster whose nodes run `program` with the number of their machine, and takes it through a storm. The program
    /// then has `limit` to end on every member.
    pub fn run(
        self: &Rc<Self>,
        (world, random): (&mut World, &mut Rng),
        limit: Duration,
        program: impl AsyncFn(&Arc<Coordinator>, usize) + 'static,
    ) -> Result<(), String> {
        let program = Rc::new(program);
        let add = |world: &mut World, center: &str| {
            let (operator, program, at) = (self.clone(), program.clone(), world.machines.len());
            world.add(center, async move |node| {
                let whole = async {
                    program(&node, at).await;
                    operator.finished.borrow_mut().insert(address(at));
                };
                operator.beside(&node, whole).await;
            });
        };
        (0..self.nodes).for_each(|at| add(world, self.center_of(at)));
        world.run_until("the cluster is formed", CALM * self.nodes as u32, |_| self.ready.get() == self.nodes)?;
        self.phase.set(Phase::Storm);
        if self.scope == Scope::Nothing { storm(world, random, |_, _| {}) } else { self.work(world, random, add) }?;
        self.phase.set(Phase::Calm);
        world.run_until("every node has been checked", limit, |_| self.is_covered_by(&self.finished.borrow()))
    }

    /// A program's first step. If the cluster is still forming, it makes these tables and does `more`, and awaits the storm.
    pub async fn prepare(&self, node: &Arc<Coordinator>, tables: &[&str], more: impl Future) {
        if self.phase.get() == Phase::Forming {
            create_schema(node, self.nodes, &self.with_factor(self.factor.get()), tables).await;
            more.await;
            self.ready.update(|count| count + 1);
        }
        while self.phase.get() == Phase::Forming {
            sleep(TICK).await;
        }
    }

    pub fn is_stormy(&self) -> bool {
        self.phase.get() == Phase::Storm
    }

    fn center_of(&self, machine: usize) -> &'static str {
        self.centers[machine % self.centers.len()]
    }

    fn with_factor(&self, factor: u32) -> Replication {
        match self.centers {
            [_] => Replication::Simple { factor },
            all => Replication::NetworkTopology { factors: all.iter().map(|&name| (name.into(), factor)).collect() },
        }
    }

    /// Whether every member is among these.
    pub fn is_covered_by(&self, addresses: &BTreeSet<IpAddr>) -> bool {
        self.members.borrow().iter().all(|&at| addresses.contains(&address(at)))
    }

    /// Gives orders during a storm, and sees the last one through. `add` starts a new machine in a data center.
    fn work(&self, world: &mut World, random: &mut Rng, add: impl Fn(&mut World, &str)) -> Result<(), String> {
        self.may_abort.set(random.u8(..3) == 0);
        storm(world, random, |world, random| {
            self.follow(world, &add);
            if self.order.get().is_none() && random.u8(..100) == 0 {
                self.order.set(self.next(world, random, &add));
            }
        })?;
        self.may_abort.set(false);
        world.run_until(&format!("{:?} is done", self.order.get()), 4 * CALM, |world| {
            self.follow(world, &add);
            self.order.get().is_none()
        })
    }

    fn next(&self, world: &mut World, random: &mut Rng, add: impl Fn(&mut World, &str)) -> Option<Order> {
        let (members, new, factor) = (self.members.borrow(), world.machines.len(), self.factor.get() as usize);
        let old = *random.choice(&*members)?;
        let peers = members.iter().filter(|&&at| self.center_of(at) == self.center_of(old)).count();
        let fewest = members.len() / self.centers.len();
        let may_lose = self.scope == Scope::Losses && factor == 3;
        let order = match random.u8(..6) {
            0 | 1 => Order::Join(new),
            2 if peers > factor => Order::Leave(old),
            3 if may_lose && peers > factor => Order::Remove(old),
            4 if may_lose && self.center_of(old) == self.center_of(new) => Order::Replace(old, new),
            5 => Order::Replicate(Some(random.u32(1..=3.min(fewest as u32))).filter(|&it| it as usize != factor)?),
            _ => return None,
        };
        tracing::info!("{order:?}");
        if let Order::Remove(old) | Order::Replace(old, _) = order {
            world.machines[old].is_out.set(true);
        }
        if let Order::Join(new) | Order::Replace(_, new) = order {
            world.replace = (order != Order::Join(new)).then(|| address(old));
            add(world, self.center_of(new));
        }
        Some(order)
    }

    /// Switches off the machines that are out. If one is that was joining, its join has been aborted, and a
    /// replacement is tried again.
    fn follow(&self, world: &mut World, add: impl Fn(&mut World, &str)) {
        for at in 0..world.machines.len() {
            if world.machines[at].is_out.get() && world.net.is_host_running(address(at)) {
                world.crash(at);
            }
        }
        match self.order.get() {
            Some(Order::Join(new)) if world.machines[new].is_out.get() => self.order.set(None),
            Some(Order::Replace(old, new)) if world.machines[new].is_out.get() => {
                self.order.set(Some(Order::Replace(old, world.machines.len())));
                world.replace = Some(address(old));
                add(world, self.center_of(old));
            }
            _ => {}
        }
    }

    /// Runs on every node, beside its `program`.
    async fn beside(&self, node: &Arc<Coordinator>, program: impl Future) {
        let mut random = Rng::with_seed(node.env().random.u64());
        let work = async {
            loop {
                sleep(Duration::from_millis(random.u64(..100))).await;
                let (metadata, Some(order)) = (node.metadata(), self.order.get()) else { continue };
                if metadata.epoch() >= self.epoch.get() && node.is_leader() && self.is_done(node, &metadata, order) {
                    self.close(order, metadata.epoch());
                } else if self.may_abort.get()
                    && metadata.movement.is_some()
                    && random.usize(..5 * metadata.members.len()) == 0
                {
                    let _ = timeout(Duration::from_secs(1), node.abort_movement()).await;
                } else if metadata.movement.is_none() {
                    let _ = timeout(Duration::from_secs(1), self.give(node, &metadata, order)).await;
                }
            }
        };
        join(work, program).await;
    }

    async fn give(&self, node: &Arc<Coordinator>, metadata: &Metadata, order: Order) {
        let id_of = |at| metadata.members.values().find(|it| it.address.ip() == address(at)).map(|it| it.id);
        match order {
            Order::Leave(old) if id_of(old) == Some(node.local().host_id) => _ = node.decommission(false).await,
            Order::Remove(old) if let Some(id) = id_of(old).filter(|_| node.is_leader()) => {
                _ = node.remove_node(id, false).await
            }
            Order::Replace(old, _)
                if let Some(id) = id_of(old).filter(|id| old % 2 == 0 && !metadata.departed.contains(id)) =>
            {
                _ = node.abandon([id].into(), false).await;
            }
            Order::Replicate(factor) if node.is_leader() => {
                let command = Keyspace::new("ks".into(), self.with_factor(factor)).command();
                let decide = |_: &Schema| Ok((self.order.get() == Some(order)).then(|| command.clone()));
                let _ = node.alter_schema(decide).await;
            }
            _ => {}
        }
    }

    /// The votes must have been shared out too, or the next loss could take a majority of them.
    fn is_done(&self, node: &Coordinator, metadata: &Metadata, order: Order) -> bool {
        let has = |at| metadata.members.values().any(|member| member.address.ip() == address(at));
        let (voters, seats) = (node.voters(), (metadata.members.len().min(5) - 1) | 1);
        let is_reached = match order {
            Order::Join(new) | Order::Replace(_, new) => has(new),
            Order::Leave(old) | Order::Remove(old) => !has(old),
            Order::Replicate(factor) => metadata.schema.keyspace("ks").unwrap().replication == self.with_factor(factor),
        };
        let is_seated = voters.len() == seats && voters.iter().all(|&id| metadata.standing(id) == Standing::Normal);
        is_reached && metadata.movement.is_none() && is_seated && node.are_votes_settled()
    }

    fn close(&self, order: Order, epoch: u64) {
        if let Order::Leave(old) | Order::Remove(old) | Order::Replace(old, _) = order {
            self.members.borrow_mut().remove(&old);
        }
        match order {
            Order::Join(new) | Order::Replace(_, new) => _ = self.members.borrow_mut().insert(new),
            Order::Replicate(factor) => self.factor.set(factor),
            _ => {}
        }
        self.order.set(None);
        self.epoch.set(epoch);
        self.done.borrow_mut().push(order);
    }
}
