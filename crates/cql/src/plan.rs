//! Turns a statement that reads or writes rows into a plan: plain data, which says all that running it needs.
//!
//! Planning resolves names, checks types and applies the key rules. It touches no storage and sees no bound value,
//! so one plan serves every execution of a prepared statement.

use std::fmt;
use std::sync::Arc;

use model::key::Partitioner;
use model::request::ColumnSpec;
use model::schema::Table;
use model::{CqlError, CqlResult, CqlType, invalid};

use crate::Catalog;
use crate::masking::Sight;
use crate::restriction::Refusal;
use crate::select::{self, SelectPlan};
use crate::syntax::ast::{self, Statement};
use crate::term::{self, Markers, Receiver, Scope, Term};
use crate::write::{self, BatchPlan, WritePlan};

/// The protocol counts markers in two bytes.
const MAX_MARKERS: usize = u16::MAX as usize;

#[derive(Debug)]
pub struct Plan {
    pub work: Work,
    pub markers: Vec<ColumnSpec>,
}

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "plans are few, and a box would cost every execution a cache miss")]
pub enum Work {
    Select(SelectPlan),
    Write(WritePlan),
    Batch(BatchPlan),
}

/// Why there is no plan.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PlanError {
    #[error(transparent)]
    KeyRule(#[from] Refusal),
    #[error(transparent)]
    Other(#[from] CqlError),
}

pub type PlanResult<T> = Result<T, PlanError>;

impl From<PlanError> for CqlError {
    fn from(error: PlanError) -> Self {
        match error {
            PlanError::KeyRule(refusal) => Self::invalid(refusal.to_string()),
            PlanError::Other(error) => error,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Select,
    Insert,
    Update,
    Delete,
}

impl fmt::Display for Verb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Select => "SELECT",
            Self::Insert => "INSERT",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
        })
    }
}

impl Plan {
    /// Plans `parsed` for a session whose current keyspace is `keyspace`. `None` unless it reads or writes rows.
    pub fn new(
        parsed: &ast::Parsed,
        catalog: Catalog,
        keyspace: Option<&str>,
        partitioner: Partitioner,
    ) -> PlanResult<Option<Self>> {
        Self::with_sight(parsed, catalog, keyspace, partitioner, Sight::Clear)
    }

    /// The same, for a role that may have to see masks. They change no marker, and no column's name or type.
    pub fn with_sight(
        parsed: &ast::Parsed,
        catalog: Catalog,
        keyspace: Option<&str>,
        partitioner: Partitioner,
        sight: Sight,
    ) -> PlanResult<Option<Self>> {
        check_marker_count(parsed.marker_count)?;
        let mut markers = Markers::new(parsed.marker_count);
        let work = work(&parsed.statement, catalog, keyspace, partitioner, sight, &mut markers)?;
        Ok(work.map(|work| Self { work, markers: markers.into_specs() }))
    }

    /// The definitions that this plan was made from.
    pub fn tables(&self) -> impl Iterator<Item = &Arc<Table>> {
        let read = if let Work::Select(select) = &self.work { Some(&select.table) } else { None };
        read.into_iter().chain(self.writes().iter().map(|write| &write.table))
    }

    pub fn writes(&self) -> &[WritePlan] {
        match &self.work {
            Work::Select(_) => &[],
            Work::Write(write) => std::slice::from_ref(write),
            Work::Batch(batch) => &batch.writes,
        }
    }

    /// For each partition key column, the last marker that is compared with it, by which a driver routes. Empty unless
    /// each has one, and all markers are of one table.
    pub fn partition_key_markers(&self) -> Vec<u16> {
        let Some(table) = self.tables().next() else { return Vec::new() };
        let in_one_table = self.tables().all(|other| other.id == table.id)
            && self.markers.iter().all(|marker| *marker.table == table.name);
        let (read_key, filter) = match &self.work {
            Work::Select(SelectPlan { access, .. }) => (access.partitions.keys(), &access.partition_filter[..]),
            _ => (None, &[][..]),
        };
        let keys = read_key.into_iter().chain(self.writes().iter().map(WritePlan::routing_key)).flatten();
        let of_keys = keys.flat_map(|key| key.listed_terms().map(|term| (key.columns.start, term)));
        let of_filter = filter.iter().flat_map(|test| test.compared_terms().iter().map(|term| (test.column, term)));

        let mut markers = vec![None; table.partition_key_len];
        for (column, term) in of_keys.chain(of_filter) {
            if let Some(last) = markers.get_mut(column) {
                *last = term.marker().and_then(|index| u16::try_from(index).ok()).max(*last);
            }
        }
        markers.into_iter().collect::<Option<_>>().filter(|_| in_one_table).unwrap_or_default()
    }
}

#[inline]
pub fn check_marker_count(count: usize) -> CqlResult<()> {
    if count > MAX_MARKERS {
        return Err(invalid!("Too many markers(?). {count} markers exceed the allowed maximum of {MAX_MARKERS}"));
    }
    Ok(())
}

/// Declares the statement's `markers` as it comes to them.
#[inline]
pub(crate) fn work(
    statement: &Statement,
    catalog: Catalog,
    keyspace: Option<&str>,
    partitioner: Partitioner,
    sight: Sight,
    markers: &mut Markers,
) -> PlanResult<Option<Work>> {
    let table = |name| CqlResult::Ok(catalog.table(name, keyspace)?.1);
    Ok(Some(match statement {
        Statement::Select(select) => {
            let mut planner = Planner::new(table(&select.table)?, catalog, partitioner, markers);
            Work::Select(select::plan(&mut planner, select, sight)?)
        }
        Statement::Write(write) => {
            let mut planner = Planner::new(table(&write.table)?, catalog, partitioner, markers);
            Work::Write(write::plan(&mut planner, write, sight)?)
        }
        Statement::Batch(batch) => {
            let writes = batch.writes.iter().map(|write| {
                write::plan(&mut Planner::new(table(&write.table)?, catalog, partitioner, markers), write, sight)
            });
            let writes = writes.collect::<PlanResult<_>>()?;
            Work::Batch(BatchPlan::new(batch, writes, catalog, partitioner, markers)?)
        }
        _ => return Ok(None),
    }))
}

/// What the parts of one statement are planned against.
pub(crate) struct Planner<'a> {
    pub table: &'a Arc<Table>,
    pub scope: Scope<'a>,
    pub markers: &'a mut Markers,
}

impl<'a> Planner<'a> {
    pub fn new(
        table: &'a Arc<Table>,
        catalog: Catalog<'a>,
        partitioner: Partitioner,
        markers: &'a mut Markers,
    ) -> Self {
        Self { table, scope: Scope { catalog, table, partitioner }, markers }
    }

    pub fn column_index(&self, name: &str) -> CqlResult<usize> {
        self.scope.column_index(name)
    }

    /// Checks a value for something called `name`, which is also the name of a marker in its place.
    pub fn term(&mut self, term: &ast::Term, name: &str, ty: &CqlType) -> CqlResult<Term> {
        term::prepare(term, Receiver { name, ty }, &self.scope, self.markers)
    }

    pub fn optional_term(&mut self, term: &Option<ast::Term>, name: &str, ty: &CqlType) -> CqlResult<Option<Term>> {
        term.as_ref().map(|term| self.term(term, name, ty)).transpose()
    }

    /// Declares a marker whose value the executor takes apart itself, and returns its index.
    pub fn marker(&mut self, marker: &ast::Marker, name: &str, ty: &CqlType) -> usize {
        self.markers.declare(marker, Receiver { name, ty }, self.table)
    }

    /// Declares the marker of `name IN ?`.
    pub fn list_marker(&mut self, marker: &ast::Marker, name: &str, element: &CqlType) -> usize {
        self.marker(marker, &format!("in({name})"), &CqlType::list(element.clone()))
    }
}
