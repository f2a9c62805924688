//! What all sessions of a node share.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use cluster::{Coordinator, NodeConfig, OpenError};
use cql::Catalog;
use cql::auth::User;
use cql::function::{Surroundings, TimeUuids};
use cql::masking::Sight;
use cql::plan::Plan;
use cql::syntax::ast;
use env::{Clock, Env};
use model::CqlResult;
use model::auth::Auth;
use model::key::Partitioner;
use model::schema::Schema;

use crate::auth::{Caller, Door, FIRST_SUPERUSER};
use crate::guardrails::Policy;
use crate::monitor::{Listed, Monitor};
use crate::prepared::Cache;
use crate::session::Session;
use crate::system::{self, SystemTables};

pub struct Database {
    auth: Auth,
    policy: Policy,
    door: OnceLock<Door>,
    coordinator: Arc<Coordinator>,
    system: SystemTables,
    prepared: Cache,
    time_uuids: TimeUuids,
    monitor: Arc<Monitor>,
}

impl Database {
    /// See [`Coordinator::start`].
    pub async fn open(env: Env, mut config: NodeConfig, policy: Policy) -> Result<Arc<Self>, OpenError> {
        let (auth, password) = (config.auth, config.superuser_password.take());
        let coordinator = Coordinator::start(env, config).await?;
        let database = Arc::new(Self {
            auth,
            policy,
            door: OnceLock::new(),
            prepared: Cache::new(&coordinator.env().memory),
            monitor: Monitor::new(coordinator.clone()),
            coordinator,
            system: SystemTables::new(),
            time_uuids: TimeUuids::default(),
        });
        if auth != Auth::Open {
            database.make_first_superuser(password).await?;
        }
        Ok(database)
    }

    pub fn session(self: &Arc<Self>) -> Session {
        Session::new(self.clone(), None)
    }

    /// A session of the role `cassandra`, where there is login, that has needed no password.
    pub fn superuser_session(self: &Arc<Self>) -> Session {
        let mut session = self.session();
        if let Some(role) = self.coordinator.roles().get(FIRST_SUPERUSER).filter(|_| self.auth != Auth::Open) {
            session.set_user(User { name: FIRST_SUPERUSER.into(), id: role.id });
        }
        session
    }

    /// A session for a client, which is listed until the second value is dropped.
    pub fn connect(self: &Arc<Self>, peer: SocketAddr) -> (Session, Listed) {
        let listed = Listed::new(self.monitor.clone(), peer);
        (Session::new(self.clone(), Some(listed.client.clone())), listed)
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

    #[inline]
    pub fn auth(&self) -> Auth {
        self.auth
    }

    #[inline]
    pub(crate) fn policy(&self) -> &Policy {
        &self.policy
    }

    pub(crate) fn door(&self) -> &Door {
        self.door.get_or_init(|| Door::new(self.env()))
    }

    pub(crate) fn system(&self) -> &SystemTables {
        &self.system
    }

    #[inline]
    pub fn monitor(&self) -> &Arc<Monitor> {
        &self.monitor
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
        plan(parsed, self.catalog(schema), keyspace, self.coordinator.local().partitioner)
    }

    /// The same, but only if the caller may run the statement, and with the masks that it must see.
    pub(crate) fn plan_for(&self, caller: Caller, parsed: &ast::Parsed, schema: &Schema) -> CqlResult<Option<Plan>> {
        let (catalog, partitioner) = (self.catalog(schema), self.coordinator.local().partitioner);
        let plan = self.plan(parsed, schema, caller.keyspace)?;
        let sight = self.authorize(caller.user, |rights| match &plan {
            Some(plan) => rights.check_plan(plan, catalog),
            None => rights.check(&parsed.statement, catalog, caller.keyspace).map(|()| Sight::Clear),
        })?;
        match sight {
            Sight::Clear => Ok(plan),
            Sight::Masked => Ok(Plan::with_sight(parsed, catalog, caller.keyspace, partitioner, sight)?),
        }
    }

    /// A path for a list's cell that sorts after all earlier ones, or else before them, and that no other node makes.
    /// Its last four bytes are zero, and are for numbering the elements that are added together. It counts as made no
    /// earlier than the timestamp `after`.
    pub(crate) fn list_path(&self, at_front: bool, after: i64) -> [u8; 16] {
        let time = self.coordinator.timestamp_after(after);
        let place = list_place(if at_front { -time } else { time });
        let (node, ..) = self.coordinator.local().host_id.as_fields();
        (u128::from(place) << 64 | u128::from(node) << 32).to_be_bytes()
    }
}

/// As [`Plan::new`], but it refuses a write to a system table.
pub(crate) fn plan(
    parsed: &ast::Parsed,
    catalog: Catalog,
    keyspace: Option<&str>,
    partitioner: Partitioner,
) -> CqlResult<Option<Plan>> {
    let plan = Plan::new(parsed, catalog, keyspace, partitioner)?;
    plan.iter().try_for_each(check_writable)?;
    Ok(plan)
}

pub(crate) fn check_writable(plan: &Plan) -> CqlResult<()> {
    let written = plan.writes().iter().find(|write| write.table.is_system());
    written.map_or(Ok(()), |write| Err(system::refuse("Modification", &write.table)))
}

/// What the path of a list's cell starts with: a time in microseconds, as a number whose bytes sort.
pub(crate) fn list_place(time: i64) -> u64 {
    (time ^ i64::MIN).cast_unsigned()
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
