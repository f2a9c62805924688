//! A session on a simulated node, driven as the server drives it.

use std::sync::Arc;
use std::task::{Context, Waker};
use std::time::Duration;

use env::sim::{Sim, SimDisk};
use env::{Clock, Env, Signal, Workers};
use helenus_query::{Database, Interrupt, NodeConfig, Outcome, Pace, Request, Session};
use model::request::{BatchEntry, BatchKind, ColumnSpec, Parameters, ResultSink, Signature};
use model::types::{Bound, composite, number};
use model::{CqlError, CqlResult};
use tokio::runtime::{Builder, Runtime};

const MEMORY: usize = 256 << 20;

pub struct Client {
    pub session: Session,
    pub disk: SimDisk,
    pub sim: Arc<Sim>,
    runtime: Runtime,
}

#[derive(Debug, Default)]
pub struct Answer {
    pub cells: Vec<Option<Vec<u8>>>,
    pub rows: u32,
    pub paging_state: Option<Vec<u8>>,
    pub warnings: Vec<String>,
}

impl Answer {
    /// Every cell as an integer, with -1 for null.
    pub fn integers(&self) -> Vec<i64> {
        self.cells.iter().map(|cell| cell.as_deref().and_then(number::integer).unwrap_or(-1)).collect()
    }
}

impl ResultSink for Answer {
    fn begin(&mut self, _columns: &[ColumnSpec], _prepared_id: Option<&[u8; 16]>) {}

    fn cell(&mut self, value: Option<&[u8]>) {
        self.cells.push(value.map(<[u8]>::to_vec));
    }

    fn finish(&mut self, rows: u32, paging_state: Option<&[u8]>) {
        (self.rows, self.paging_state) = (rows, paging_state.map(<[u8]>::to_vec));
    }

    fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }
}

impl Client {
    /// In a keyspace `dml` that has these tables and types.
    pub fn new(schema: &[&str]) -> Self {
        Self::in_env(schema, |_| {})
    }

    pub fn in_env(schema: &[&str], adjust: impl FnOnce(&mut Env)) -> Self {
        let (sim, disk) = (Sim::new(1), SimDisk::default());
        let mut env = sim.env(&disk, MEMORY);
        adjust(&mut env);
        let mut client = Self::open(env, sim, disk);
        client.run("CREATE KEYSPACE dml WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
        client.run("USE dml");
        schema.iter().for_each(|statement| drop(client.run(statement)));
        client
    }

    fn open(env: Env, sim: Arc<Sim>, disk: SimDisk) -> Self {
        let runtime = Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        let config = NodeConfig::new("data".into(), ([127, 0, 0, 1], 9042).into());
        Self {
            session: runtime.block_on(Database::open(env, config, Default::default())).unwrap().session(),
            sim,
            disk,
            runtime,
        }
    }

    /// Runs the node's jobs until the session's writes are done.
    pub fn written(&mut self) -> CqlResult<()> {
        let (mut result, cx) = (Ok(()), &mut Context::from_waker(Waker::noop()));
        let writer = self.session.writer();
        self.sim.wait_until(&Signal::default(), &mut || writer.poll_done(cx, |_, written| result = written).is_ready());
        result
    }

    /// Sends the session's writes on their way, and takes so many steps of the node's jobs.
    pub fn step(&mut self, steps: usize) {
        let _ = self.session.writer().poll_done(&mut Context::from_waker(Waker::noop()), |_, _| {});
        (0..steps).for_each(|_| self.sim.step());
    }

    /// Lets the node's tasks and jobs run for a while.
    pub fn idle(&mut self, time: Duration) {
        const TICK: Duration = Duration::from_millis(10);
        for _ in 0..time.div_duration_f64(TICK) as u32 {
            self.runtime.block_on(async { tokio::time::sleep(TICK).await });
            self.step(10);
        }
    }

    /// The node's time.
    pub fn second(&self) -> i64 {
        self.sim.seconds().into()
    }

    /// Cuts the node's power, and starts it again. `seed` decides what is left of unsynced writes.
    pub fn restart(self, seed: u64) -> Self {
        let Self { session, disk, sim, runtime } = self;
        sim.kill_jobs();
        disk.fail_from(Some(0));
        drop((session, runtime));
        disk.lose_power(seed);
        disk.fail_from(None);
        let mut client = Self::open(sim.env(&disk, MEMORY), sim, disk);
        client.run("USE dml");
        client
    }

    pub fn run(&mut self, text: &str) -> Answer {
        self.query(text, &Parameters::default()).unwrap_or_else(|error| panic!("{text}: {error}"))
    }

    /// Makes a request, and does not wait for what it writes.
    pub fn send(&mut self, text: &str, values: &[Bound]) {
        let parameters = &Parameters { values, ..Parameters::default() };
        let (request, answer) =
            (Request { parameters, pace: Pace::Blocking, tag: 0, arrived: None }, &mut Answer::default());
        self.runtime
            .block_on(self.session.query(text, request, answer))
            .unwrap_or_else(|error| panic!("{text}: {error:?}"));
    }

    pub fn bind(&mut self, text: &str, values: &[Bound]) -> CqlResult<Answer> {
        self.query(text, &Parameters { values, ..Parameters::default() })
    }

    pub fn query(&mut self, text: &str, parameters: &Parameters) -> CqlResult<Answer> {
        self.request(parameters, async |session, request, answer| session.query(text, request, answer).await)
    }

    pub fn prepare(&mut self, text: &str) -> Arc<Signature> {
        self.session.prepare(text, None).unwrap()
    }

    pub fn execute(&mut self, id: &[u8], values: &[Bound]) -> CqlResult<Answer> {
        let parameters = Parameters { values, ..Parameters::default() };
        self.request(&parameters, async |session, request, answer| session.execute(id, request, answer).await)
    }

    pub fn batch(&mut self, kind: BatchKind, entries: &[BatchEntry], values: &[Bound]) -> CqlResult<Answer> {
        let parameters = Parameters { values, ..Parameters::default() };
        self.request(&parameters, async |session, request, answer| session.batch(kind, entries, request, answer).await)
    }

    /// Every page of a query.
    pub fn pages(&mut self, text: &str, values: &[Bound], size: u32) -> Vec<Answer> {
        let mut pages: Vec<Answer> = Vec::new();
        while pages.last().is_none_or(|last| last.paging_state.is_some()) {
            let paging_state = pages.last().and_then(|last| last.paging_state.as_deref());
            let parameters = Parameters { values, page_size: Some(size), paging_state, ..Parameters::default() };
            pages.push(self.query(text, &parameters).unwrap_or_else(|error| panic!("{text}: {error}")));
        }
        pages
    }

    fn request(
        &mut self,
        parameters: &Parameters,
        run: impl AsyncFn(&mut Session, Request, &mut Answer) -> Result<Outcome, Interrupt>,
    ) -> CqlResult<Answer> {
        for pace in [Pace::Inline, Pace::Blocking] {
            let (mut answer, was_idle) = (Answer::default(), self.session.writer().is_idle());
            match self.runtime.block_on(run(
                &mut self.session,
                Request { parameters, pace, tag: 0, arrived: None },
                &mut answer,
            )) {
                Err(Interrupt::Failed(error)) => return Err(error),
                Err(_) => assert!(self.session.writer().is_idle() || !was_idle, "it has changed something"),
                Ok(_) => return self.written().map(|()| answer),
            }
        }
        unreachable!("work that may block does")
    }
}

pub const ONE: Bound = Bound::Bytes(&1_i32.to_be_bytes());
pub const TWO: Bound = Bound::Bytes(&2_i32.to_be_bytes());

pub fn int_list(values: impl IntoIterator<Item = i32>) -> Vec<u8> {
    composite::build_list(values.into_iter().map(i32::to_be_bytes))
}

pub fn refusal(result: CqlResult<Answer>) -> CqlError {
    result.expect_err("it is refused")
}
