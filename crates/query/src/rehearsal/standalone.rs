//! Rehearses plans where there is no server.
//!
//! The code that binds belongs to a node, so one is opened, in memory and with no socket. It never holds a table.

use std::io;
use std::sync::Arc;

use cluster::NodeConfig;
use cql::Catalog;
use cql::explain::{Explainer, Explanation};
use cql::function::Surroundings;
use cql::plan::Plan;
use env::sim::{Sim, SimDisk};
use model::CqlResult;
use model::key::Partitioner;
use model::request::Parameters;
use tokio::runtime::{Builder, Runtime};

use crate::database::Database;
use crate::guardrails::Guard;

const MEMORY_BYTES: usize = 256 << 20;

/// It has a runtime of its own, so it cannot be made or dropped within another.
pub struct Rehearsal {
    database: Arc<Database>,
    runtime: Runtime,
    /// What the client would ask for.
    pub page_size: Option<u32>,
}

impl Rehearsal {
    pub fn new(partitioner: Partitioner, page_size: Option<u32>) -> io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_time().build()?;
        let env = Sim::new(0).env(&SimDisk::default(), MEMORY_BYTES);
        let config = NodeConfig { partitioner, ..NodeConfig::new("data".into(), ([127, 0, 0, 1], 0).into()) };
        let database = runtime.block_on(Database::open(env, config, Default::default())).map_err(io::Error::other)?;
        Ok(Self { database, runtime, page_size })
    }

    pub fn partitioner(&self) -> Partitioner {
        self.database.coordinator().local().partitioner
    }

    pub fn surroundings(&self) -> &dyn Surroundings {
        &*self.database
    }

    /// Refuses what a server would, whatever the rows and the markers' values. Gives its warnings.
    pub fn run(&self, plan: &Plan, catalog: Catalog) -> CqlResult<Vec<String>> {
        let Some(keyspace) = plan.tables().next().and_then(|table| catalog.keyspace(&table.keyspace)) else {
            return Ok(Vec::new());
        };
        let _entered = self.runtime.enter();
        let parameters = Parameters { page_size: self.page_size, ..Parameters::default() };
        self.database.rehearse_unbound(&Guard::default(), plan, keyspace, &parameters)
    }

    /// As [`Explainer::explain`], for a session whose current keyspace is `keyspace`.
    pub fn explain(&self, text: &str, catalog: Catalog, keyspace: Option<&str>) -> Option<Explanation> {
        let partitioner = self.partitioner();
        Explainer { catalog, keyspace, partitioner, rehearse: &|plan, _| self.run(plan, catalog).map(drop) }
            .explain(text)
    }
}
