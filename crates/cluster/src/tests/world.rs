//! Nodes on simulated machines, each with a disk and a clock of its own.

use std::cell::Cell;
use std::net::IpAddr;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::time::Duration;

use env::sim::{Sim, SimDisk};
use env::{Env, Random};
use futures_util::FutureExt;
use model::CqlType;
use model::schema::{Column, ColumnId, ColumnKind, Keyspace, Replication, Schema, SchemaCommand, Table};
use tokio::time::sleep;

use super::network::{Simulated, Skewed};
use crate::{Coordinator, NodeConfig, OpenError, Tokens};

pub const TICK: Duration = Duration::from_millis(2);

/// A table of this name keeps its tombstones no longer than repair needs.
pub const BRIEF: &str = "brief";

pub struct World {
    seed: u64,
    pub net: turmoil::Sim<'static>,
    pub machines: Vec<Machine>,
    /// For the nodes that are added next.
    pub hint_window: Duration,
    pub replace: Option<IpAddr>,
}

#[derive(Clone)]
pub struct Machine {
    pub address: IpAddr,
    pub disk: SimDisk,
    pub skew_micros: Arc<AtomicI64>,
    /// While this is set, the disk finishes nothing.
    pub is_stalled: Rc<Cell<bool>>,
    /// Set once its node is out of the cluster, or it is lost. It never runs again.
    pub is_out: Rc<Cell<bool>>,
    jobs: Arc<Sim>,
    network: Simulated,
}

pub fn address(machine: usize) -> IpAddr {
    [192, 168, 0, machine as u8 + 1].into()
}

impl World {
    pub fn new(seed: u64, max_latency: Duration) -> Self {
        let mut builder = turmoil::Builder::new();
        builder.rng_seed(seed).tick_duration(TICK).max_message_latency(max_latency).tcp_capacity(1 << 16);
        let net = builder.simulation_duration(Duration::MAX).build();
        Self { seed, net, machines: Vec::new(), hint_window: Duration::from_hours(3), replace: None }
    }

    /// Adds a node that runs `program` each time that it has started.
    pub fn add(&mut self, data_center: &str, program: impl AsyncFn(Arc<Coordinator>) + 'static) {
        let (disk, skew_micros, is_stalled, is_out, network) = Default::default();
        let jobs = Sim::new(self.seed << 8 | self.machines.len() as u64);
        let machine =
            Machine { address: address(self.machines.len()), disk, skew_micros, is_stalled, is_out, jobs, network };
        let config = NodeConfig {
            seeds: [0].into_iter().chain(1..self.machines.len().min(8)).map(|at| (address(at), 7000).into()).collect(),
            hint_window: self.hint_window,
            replace: self.replace.take(),
            data_center: data_center.into(),
            tokens: Some(Tokens::Count(2)),
            auto_snapshot: false,
            ..NodeConfig::new("/data".into(), (machine.address, 9042).into())
        };
        self.machines.push(machine.clone());
        let program = Rc::new(program);
        self.net.host(machine.address, move || {
            let (machine, config, program) = (machine.clone(), config.clone(), program.clone());
            async move {
                let (clock, network) =
                    (Arc::new(Skewed(machine.skew_micros.clone())), Arc::new(machine.network.clone()));
                let env = Env { clock, network, ..machine.jobs.env(&machine.disk, 4 << 20) };
                tokio::task::spawn_local(machine.clone().run_jobs());
                match Coordinator::start(env, config).await {
                    Err(OpenError::Departed) => {}
                    Err(OpenError::Refused(_, why)) if why.contains("aborted") => {}
                    started => {
                        let node = started?;
                        tokio::select! {
                            biased;
                            _ = node.end_of_service() => node.shutdown().await?,
                            _ = program(node.clone()).then(|()| std::future::pending::<()>()) => {}
                        }
                    }
                }
                machine.is_out.set(true);
                std::future::pending().await
            }
        });
    }

    /// Kills a node, and cuts its power.
    pub fn crash(&mut self, at: usize) {
        let Machine { address, disk, jobs, network, .. } = &self.machines[at];
        disk.fail_from(Some(0));
        jobs.kill_jobs();
        network.set_crashing(true);
        self.net.crash(*address);
        network.set_crashing(false);
        disk.lose_power(jobs.u64());
        disk.fail_from(None);
    }

    pub fn restart(&mut self, at: usize) {
        if !self.machines[at].is_out.get() {
            self.net.bounce(self.machines[at].address);
        }
    }

    /// Runs until `is_done`, and fails if that takes longer than `limit`.
    pub fn run_until(
        &mut self,
        what: &str,
        limit: Duration,
        mut is_done: impl FnMut(&mut Self) -> bool,
    ) -> Result<(), String> {
        let deadline = self.net.elapsed() + limit;
        while !is_done(self) {
            self.net.step().map_err(|error| error.to_string())?;
            if self.net.elapsed() > deadline {
                return Err(format!("gave up waiting until {what}"));
            }
        }
        Ok(())
    }
}

/// A store and its jobs keep each other alive.
impl Drop for World {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            (0..self.machines.len()).for_each(|at| self.crash(at));
        }
    }
}

impl Machine {
    async fn run_jobs(self) {
        loop {
            sleep(TICK).await;
            (0..if self.is_stalled.get() { 0 } else { 3 }).for_each(|_| self.jobs.step());
        }
    }
}

/// Creates keyspace `ks` with these tables, once there are so many nodes. Below the planner their columns do not matter.
pub async fn create_schema(node: &Arc<Coordinator>, nodes: usize, replication: &Replication, tables: &[&str]) {
    let next = |schema: &Schema| {
        let Some(keyspace) = schema.keyspace("ks") else {
            return Some(Keyspace::new("ks".into(), replication.clone()).command());
        };
        let name = tables.iter().find(|name| keyspace.table(name).is_none())?;
        let key = Column {
            id: ColumnId(0),
            name: "k".into(),
            ty: CqlType::Blob,
            kind: ColumnKind::PartitionKey { position: 0 },
        };
        let mut table = Table::new(schema.next_table_id(), Default::default(), "ks".into(), (*name).into(), vec![key]);
        if *name == BRIEF {
            table.options.gc_grace_seconds = 0;
        }
        Some(SchemaCommand::put_table(table))
    };
    while next(&node.schema()).is_some() || node.nodes().iter().filter(|node| node.is_up).count() < nodes {
        if node.nodes().len() == nodes {
            let _ = node.alter_schema(|schema| Ok(next(schema))).await;
        }
        sleep(10 * TICK).await;
    }
}
