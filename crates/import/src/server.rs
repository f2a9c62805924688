//! The node that takes the import. Files are read on the calling thread, so these calls block.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use scylla::client::session::Session;
use scylla::errors::{DbError, ExecutionError, RequestAttemptError};
use scylla::response::query_result::QueryResult;
use scylla::statement::Consistency;
use scylla::statement::prepared::PreparedStatement;
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;

/// How long a request is tried again while nodes are down or busy.
const PATIENCE: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);

/// Those at which a read sees every earlier write, as the joining of counters needs.
#[derive(Clone, Copy, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Level {
    All,
    Quorum,
    LocalQuorum,
}

pub struct Server {
    session: Arc<Session>,
    level: Level,
    runtime: Runtime,
}

pub struct Pending(JoinHandle<Result<()>>);

impl Server {
    pub fn connect(connect: impl Future<Output = Result<Session>>, level: Level) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        Ok(Self { session: runtime.block_on(connect)?.into(), level, runtime })
    }

    pub fn run(&self, statement: &str) -> Result<QueryResult> {
        self.runtime.block_on(self.session.query_unpaged(statement, ())).map_err(plainly)
    }

    /// The time by its clock.
    pub fn second(&self) -> Result<u32> {
        let rows = self.run("SELECT toUnixTimestamp(now()) / 1000 FROM system.local")?.into_rows_result()?;
        Ok(rows.single_row::<(i64,)>()?.0.try_into()?)
    }

    /// How many nodes each data centre has.
    pub fn data_centers(&self) -> BTreeMap<String, usize> {
        let (state, mut counts) = (self.session.get_cluster_state(), BTreeMap::new());
        let names = state.get_nodes_info().iter().filter_map(|node| node.datacenter.clone());
        names.for_each(|name| *counts.entry(name).or_default() += 1);
        counts
    }

    pub fn prepare(&self, import: &str) -> Result<PreparedStatement> {
        let prepared = self.runtime.block_on(self.session.prepare(import));
        let mut statement = prepared.context("the server does not take IMPORT, as Helenus does")?;
        statement.set_consistency(match self.level {
            Level::All => Consistency::All,
            Level::Quorum => Consistency::Quorum,
            Level::LocalQuorum => Consistency::LocalQuorum,
        });
        Ok(statement)
    }

    pub fn start(&self, statement: &PreparedStatement, items: Vec<u8>) -> Pending {
        let (session, statement) = (self.session.clone(), statement.clone());
        Pending(self.runtime.spawn(async move {
            let (started, mut pause) = (Instant::now(), Duration::from_millis(50));
            loop {
                match session.execute_unpaged(&statement, (&items,)).await {
                    Err(error) if may_pass(&error) && started.elapsed() < PATIENCE => tokio::time::sleep(pause).await,
                    outcome => return outcome.map(drop).map_err(plainly),
                }
                pause = LONGEST_PAUSE.min(2 * pause);
            }
        }))
    }

    pub fn finish(&self, Pending(task): Pending) -> Result<()> {
        self.runtime.block_on(task)?
    }
}

fn may_pass(error: &ExecutionError) -> bool {
    use DbError::*;
    match error {
        ExecutionError::LastAttemptError(RequestAttemptError::DbError(error, _)) => {
            !matches!(error, Invalid | SyntaxError | Unauthorized | AuthenticationError | ConfigError | ProtocolError)
        }
        _ => true,
    }
}

/// The server's own words, if it has answered.
fn plainly(error: ExecutionError) -> anyhow::Error {
    match error {
        ExecutionError::LastAttemptError(RequestAttemptError::DbError(_, message)) => anyhow!(message),
        other => anyhow!(other).context("no answer from the server"),
    }
}
