//! Which writes may share a batch. The same rules hold for the statement and for the protocol's message.

use std::sync::Arc;

use model::key::Partitioner;
use model::request::BatchKind;
use model::schema::{Table, TableId};
use model::{CqlError, CqlResult, CqlType, invalid};

use super::WritePlan;
use crate::Catalog;
use crate::plan::Planner;
use crate::syntax::ast;
use crate::term::{Markers, Term};

#[derive(Debug)]
pub struct BatchPlan {
    pub kind: BatchKind,
    pub timestamp: Option<Term>,
    pub writes: Vec<WritePlan>,
}

impl BatchPlan {
    pub(crate) fn new(
        batch: &ast::Batch,
        writes: Vec<WritePlan>,
        catalog: Catalog,
        partitioner: Partitioner,
        markers: &mut Markers,
    ) -> CqlResult<Self> {
        let timestamp = batch.using.timestamp.as_ref().map(|timestamp| {
            // Clients are told that a marker here belongs to this table.
            let name = || "[batch]".to_owned();
            let table = Arc::new(Table::new(TableId(0), Default::default(), name(), name(), Vec::new()));
            Planner::new(&table, catalog, partitioner, markers).term(timestamp, "[timestamp]", &CqlType::BigInt)
        });
        let timestamp = timestamp.transpose()?;
        if batch.using.ttl.is_some() {
            return Err(invalid!("Global TTL on the BATCH statement is not supported."));
        }
        check_batch(batch.kind, timestamp.is_some(), writes.iter())?;
        Ok(Self { kind: batch.kind, timestamp, writes })
    }
}

pub fn check_batch<'a>(
    kind: BatchKind,
    has_timestamp: bool,
    writes: impl Iterator<Item = &'a WritePlan>,
) -> CqlResult<()> {
    let (mut counters, mut others, mut conditions, mut timestamps) = (false, false, false, false);
    let (mut table, mut many_tables) = (None, false);
    for write in writes {
        counters |= write.table.counter;
        others |= !write.table.counter;
        conditions |= write.precondition.is_some();
        timestamps |= write.timestamp.is_some();
        many_tables |= *table.get_or_insert(write.table.id) != write.table.id;
    }
    let fault = match kind {
        _ if has_timestamp && conditions => "Cannot provide custom timestamp for conditional BATCH",
        BatchKind::Counter if has_timestamp => "Cannot provide custom timestamp for counter BATCH",
        _ if has_timestamp && timestamps => "Timestamp must be set either on BATCH or individual statements",
        _ if has_timestamp && counters => "Cannot provide custom timestamp for a BATCH containing counters",
        BatchKind::Counter if others => "Cannot include non-counter statement in a counter batch",
        _ if counters && others => "Counter and non-counter mutations cannot exist in the same batch",
        BatchKind::Logged if counters => "Cannot include a counter statement in a logged batch",
        _ if conditions && many_tables => "Batch with conditions cannot span multiple tables",
        _ => return Ok(()),
    };
    Err(CqlError::invalid(fault))
}
