//! What all sessions of a node share.

use std::sync::Arc;

use cluster::{Coordinator, NodeConfig, OpenError};
use cql::Catalog;
use cql::function::{Surroundings, TimeUuids};
use cql::plan::Plan;
use cql::syntax::ast;
use env::{Clock, Env};
use model::CqlResult;
use model::schema::Schema;

use crate::prepared::Cache;
use crate::session::Session;
use crate::system::{self, SystemTables};

pub struct Database {
    coordinator: Arc<Coordinator>,
    system: SystemTables,
    prepared: Cache,
    time_uuids: TimeUuids,
}

impl Database {
    /// See [`Coordinator::start`].
    pub async fn open(env: Env, config: NodeConfig) -> Result<Arc<Self>, OpenError> {
        if config.auth != model::auth::Auth::Open {
            return Err(OpenError::Superuser("this build has no roles".into()));
        }
        Ok(Arc::new(Self {
            prepared: Cache::new(&env.memory),
            coordinator: Coordinator::start(env, config).await?,
            system: SystemTables::new(),
            time_uuids: TimeUuids::default(),
        }))
    }

    pub fn session(self: &Arc<Self>) -> Session {
        Session::new(self.clone())
    }

    #[inline]
    pub fn coordinator(&self) -> &Arc<Coordinator> {
        &self.coordinator
    }

    #[inline]
    pub fn env(&self) -> &Env {
        self.coordinator.env()
    }

    #[inline]
    pub(crate) fn clock(&self) -> &dyn Clock {
        &*self.env().clock
    }

    pub(crate) fn system(&self) -> &SystemTables {
        &self.system
    }

    pub(crate) fn prepared(&self) -> &Cache {
        &self.prepared
    }

    pub(crate) fn catalog<'a>(&'a self, schema: &'a Schema) -> Catalog<'a> {
        Catalog::new(schema, self.system.schema())
    }

    /// `None` unless the statement reads or writes rows.
    pub(crate) fn plan(
        &self,
        parsed: &ast::Parsed,
        schema: &Schema,
        keyspace: Option<&str>,
    ) -> CqlResult<Option<Plan>> {
        let plan = Plan::new(parsed, self.catalog(schema), keyspace, self.coordinator.local().partitioner)?;
        let written = plan.iter().flat_map(Plan::writes).find(|write| write.table.is_system());
        written.map_or(Ok(()), |write| Err(system::refuse("Modification", &write.table)))?;
        Ok(plan)
    }

    /// A path for a list's cell that sorts after all earlier ones, or else before them, and that no other node makes.
    /// Its last four bytes are zero, and are for numbering the elements that are added together. It counts as made no
    /// earlier than the timestamp `after`.
    pub(crate) fn list_path(&self, at_front: bool, after: i64) -> [u8; 16] {
        let time = self.coordinator.timestamp_after(after);
        let place = (if at_front { -time } else { time } ^ i64::MIN).cast_unsigned();
        let (node, ..) = self.coordinator.local().host_id.as_fields();
        (u128::from(place) << 64 | u128::from(node) << 32).to_be_bytes()
    }
}

impl Surroundings for Database {
    fn now_micros(&self) -> i64 {
        self.clock().micros()
    }

    fn random(&self) -> u64 {
        self.env().random.u64()
    }

    fn time_uuids(&self) -> &TimeUuids {
        &self.time_uuids
    }
}
