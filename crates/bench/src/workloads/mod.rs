//! The workloads, one file for each table that they work on.
//!
//! To add one, write a function that prepares its statements and hands one operation to [`Pass::drive`], describe it in a
//! [`Workload`], and list that in [`WORKLOADS`]. The command line and `scripts/compare` find it there.

mod claims;
mod collections;
mod counters;
mod documents;
mod lifecycle;
mod members;
mod orders;
pub mod points;
mod queues;
mod series;
mod shapes;
mod vectors;

use anyhow::Result;
use futures_util::future::LocalBoxFuture;

use crate::pass::{Measurement, Pass};

pub static WORKLOADS: &[&Workload] = &[
    &points::WRITE,
    &points::READ,
    &points::SKEWED_READ,
    &points::UNPREPARED_READ,
    &points::SCAN,
    &points::COUNT,
    &points::FILTER,
    &series::BATCH,
    &series::SLICE,
    &series::REVERSED_SLICE,
    &series::HOUR,
    &series::GROUP_BY,
    &collections::UPDATE,
    &collections::READ,
    &counters::INCREMENT,
    &claims::CONDITIONAL_INSERT,
    &documents::WRITE,
    &documents::READ,
    &members::WRITE,
    &members::READ,
    &orders::INDEX_WRITE,
    &orders::INDEX_READ,
    &orders::VIEW_WRITE,
    &orders::VIEW_READ,
    &vectors::SEARCH,
    &shapes::WIDE_WRITE,
    &shapes::WIDE_READ,
    &shapes::LARGE_WRITE,
    &shapes::LARGE_READ,
    &shapes::OVERWRITE,
    &shapes::OVERWRITTEN_READ,
    &queues::WRITE,
    &queues::READ,
    &lifecycle::CYCLE,
    // Last, since each table makes Cassandra's schema changes slower.
    &shapes::TABLES_WRITE,
    &shapes::TABLES_READ,
];

pub type Run = for<'a> fn(&'a Pass<'a>) -> LocalBoxFuture<'a, Result<Measurement>>;

pub struct Workload {
    pub name: &'static str,
    pub about: &'static str,
    pub table: Option<&'static Table>,
    pub role: Role,
    pub in_flight: usize,
    /// The length of a pass that gives a steady figure: a few seconds of Cassandra's time on one core.
    pub operations: u64,
    /// What throughput and cost are counted in.
    pub unit: &'static str,
    pub run: Run,
}

/// How a workload stands to its table, which decides the numbers that its operations get.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Fills the table, going on from the last write. Past the end it writes the same rows again.
    Loads,
    /// Needs the table full, and changes it with writes numbered on from the last one.
    Extends,
    /// Needs the table full, and leaves it reading the same. The numbers only seed its random choices.
    Uses,
}

pub struct Table {
    pub name: &'static str,
    /// The statements that make it anew, once any table of that name has been dropped.
    pub schema: fn() -> Vec<String>,
    /// How many operations of `fill` make the table full, given `--rows`.
    pub operations_to_fill: fn(u64) -> u64,
    pub fill: Run,
}

impl Workload {
    /// For a workload that loads its table, how many operations fill it.
    pub fn operations_to_fill(&self, rows: u64) -> Option<u64> {
        self.table.filter(|_| self.role == Role::Loads).map(|table| (table.operations_to_fill)(rows))
    }
}

/// The rows in a table that exercises one feature, which is kept quick to load.
fn feature_rows(rows: u64) -> u64 {
    rows.div_ceil(10)
}
