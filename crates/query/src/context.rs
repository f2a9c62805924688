//! What stays the same throughout one request.

use std::time::Duration;

use model::key::Partitioner;
use model::read::{Interrupt, Pace, ReadCommand, ReadStats, RowSink};
use model::request::Parameters;
use model::schema::{Keyspace, Table};
use model::{Consistency, CqlResult, invalid};

use crate::database::Database;
use crate::guardrails::{Guard, Guardrails};
use crate::inputs::Shape;
use crate::request::Request;
use crate::system::traces;

pub(crate) struct Context<'a> {
    pub database: &'a Database,
    /// That of the request's first table.
    pub keyspace: &'a Keyspace,
    /// Those that hold for the client, if any do.
    pub guardrails: Option<&'a Guardrails>,
    pub parameters: &'a Parameters<'a>,
    pub pace: Pace,
    pub tag: u64,
    pub arrived: Option<Duration>,
    /// The second at which expiry is judged, and from which a TTL counts.
    pub now: u32,
}

impl<'a> Context<'a> {
    #[inline]
    pub(crate) fn new(database: &'a Database, keyspace: &'a Keyspace, guard: &Guard, request: Request<'a>) -> Self {
        let Request { parameters, pace, tag, arrived } = request;
        let now = parameters.now_in_seconds.unwrap_or_else(|| database.clock().seconds());
        let guardrails = guard.get(database);
        Self { database, keyspace, guardrails, parameters, pace, tag, arrived, now }
    }

    #[inline]
    pub(crate) fn partitioner(&self) -> Partitioner {
        self.database.coordinator().local().partitioner
    }

    #[inline]
    pub(crate) fn shape<'t>(&self, table: &'t Table) -> Shape<'t> {
        Shape { table, partitioner: self.partitioner(), now: self.now }
    }

    /// Called before work that may take long.
    #[inline]
    pub(crate) fn may_block(&self) -> Result<(), Interrupt> {
        Request { parameters: self.parameters, pace: self.pace, tag: self.tag, arrived: self.arrived }.may_block()
    }

    /// Holds even for a read that turns out to need no replica.
    #[inline]
    pub(crate) fn check_read_level(&self) -> CqlResult<()> {
        match self.parameters.consistency {
            Consistency::Any => Err(invalid!("ANY ConsistencyLevel is only supported for writes")),
            _ => Ok(()),
        }
    }

    /// `table` is in `keyspace`.
    #[inline]
    pub(crate) async fn read(
        &self,
        keyspace: &Keyspace,
        table: &Table,
        command: &ReadCommand<'_>,
        sink: &mut impl RowSink,
    ) -> Result<ReadStats, Interrupt> {
        let coordinator = self.database.coordinator();
        if table.is_system() {
            let rows = match &*table.keyspace {
                "system_traces" => Box::pin(traces::rows(coordinator, table, command, self.pace)).await?,
                _ => self.database.system().rows(self.database, table, command, self.pace)?,
            };
            return rows.read(command, sink);
        }
        let level = self.parameters.consistency;
        if table.is_unbuilt_view() {
            Box::pin(coordinator.await_view(table, level, self.pace)).await?;
        }
        match coordinator.read(keyspace, command, level, self.pace, sink) {
            Err(Interrupt::WouldWait) if self.pace != Pace::Inline => {}
            done => return done,
        }
        Box::pin(coordinator.read_from_ring((keyspace, table), command, level, self.pace, sink)).await
    }
}
