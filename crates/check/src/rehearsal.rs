//! The refusals that come only when a plan is bound, as that of `LIMIT 0` or of a null key does.
//!
//! The code that binds belongs to a node, so one is opened, in memory and with no socket. It never holds a table.

use std::sync::Arc;

use anyhow::Result;
use cql::Catalog;
use cql::function::Surroundings;
use cql::plan::{Plan, Work};
use env::sim::{Sim, SimDisk};
use model::CqlResult;
use model::error::ErrorKind;
use model::request::Parameters;
use model::schema::Keyspace;
use model::types::Bound;
use query::{Database, NodeConfig, Warnings};
use tokio::runtime::{Builder, Runtime};

use crate::Args;
use crate::sample::{Sample, sample};

const MEMORY_BYTES: usize = 256 << 20;

pub struct Rehearsal {
    database: Arc<Database>,
    runtime: Runtime,
    page_size: Option<u32>,
}

impl Rehearsal {
    pub fn new(args: &Args) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_time().build()?;
        let env = Sim::new(0).env(&SimDisk::default(), MEMORY_BYTES);
        let config =
            NodeConfig { partitioner: args.partitioner, ..NodeConfig::new("data".into(), ([127, 0, 0, 1], 0).into()) };
        let database = runtime.block_on(Database::open(env, config, Default::default()))?;
        Ok(Self { database, runtime, page_size: Some(args.page_size).filter(|&rows| rows > 0) })
    }

    pub fn surroundings(&self) -> &dyn Surroundings {
        &*self.database
    }

    /// Gives the server's warnings. With markers, only what two unlike sets of values both meet with counts.
    pub fn run(&self, plan: &Plan, catalog: Catalog) -> CqlResult<Vec<String>> {
        let Some(keyspace) = plan.tables().next().and_then(|table| catalog.keyspace(&table.keyspace)) else {
            return Ok(Vec::new());
        };
        if plan.markers.is_empty() {
            return self.bind(plan, keyspace, &[]);
        }
        let with = |which| {
            let values = plan.markers.iter().map(|marker| sample(&marker.ty, which)).collect::<Option<Vec<_>>>()?;
            takes_samples(plan).then(|| self.bind(plan, keyspace, &values))
        };
        match (with(Sample::First), with(Sample::Second)) {
            (Some(Ok(first)), Some(Ok(second))) => Ok(first.into_iter().filter(|it| second.contains(it)).collect()),
            (Some(Err(first)), Some(Err(second)))
                if first == second && !matches!(first.kind(), ErrorKind::FunctionFailure { .. }) =>
            {
                Err(first)
            }
            _ => Ok(Vec::new()),
        }
    }

    fn bind(&self, plan: &Plan, keyspace: &Keyspace, values: &[Vec<u8>]) -> CqlResult<Vec<String>> {
        let values = &Vec::from_iter(values.iter().map(|value| Bound::Bytes(value)));
        let (parameters, mut warnings) =
            (Parameters { values, page_size: self.page_size, ..Parameters::default() }, Warnings::default());
        self.runtime.block_on(self.database.rehearse(plan, keyspace, &parameters, &mut warnings))?;
        Ok(warnings.0)
    }
}

/// The rules of a batch with conditions turn on which of its keys are equal, and a JSON document must fit its table.
fn takes_samples(plan: &Plan) -> bool {
    let is_batch = matches!(plan.work, Work::Batch(_));
    plan.writes().iter().all(|write| write.json.is_none() && !(is_batch && write.precondition.is_some()))
}
