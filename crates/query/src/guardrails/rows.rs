//! The guardrails on reads and writes of users' tables.

use cql::restriction::Restriction;
use cql::select::{Grouping, SelectPlan};
use cql::term::Bindings;
use cql::write::Action;
use model::key::sortable;
use model::mutation::{Change, Mutations};
use model::row::{Cell, Row};
use model::schema::{Column, Table};
use model::{CqlResult, CqlType};

use super::{Feature, Guardrails, Limit, Warn};
use crate::bind::Product;
use crate::context::Context;
use crate::write::{Statement, own_timestamp};

impl Guardrails {
    pub(crate) fn check_select(
        &self,
        plan: &SelectPlan,
        context: &Context,
        bindings: &Bindings,
        warn: Warn,
    ) -> CqlResult<()> {
        let (table, access, parameters) = (&*plan.table, &plan.access, context.parameters);
        // Drivers read these, and have no say in how.
        if table.is_system() {
            return Ok(());
        }
        if plan.allows_filtering {
            self.permit(Feature::Filtering, "Querying with ALLOW FILTERING", warn)?;
        }
        if matches!(plan.grouping, Some(Grouping::ByKey { .. })) {
            self.permit(Feature::GroupBy, "GROUP BY functionality", warn)?;
        }
        let names = ("read_consistency_levels", "read consistency levels");
        self.read_levels.check(names, &[parameters.consistency.name()], warn)?;
        match access.partitions.keys() {
            Some(key) => {
                let keys = self.check_product(key, "partition key", table, bindings, warn)?;
                self.count(Limit::KeysInSelect, keys, &table.name, warn)?;
            }
            None if access.looks_up || plan.ranking.is_some() => {
                self.permit(Feature::IndexScans, "Non-partition key restricted query", warn)?;
            }
            None => {}
        }
        self.check_product(&access.rows[..access.prefix_len], "clustering key", table, bindings, warn)?;
        self.count(Limit::PageSize, parameters.page_size.unwrap_or(0) as usize, &table.name, warn)
    }

    /// Gives the number of keys that the restrictions list, if that matters.
    fn check_product(
        &self,
        key: &[Restriction],
        what: &str,
        table: &Table,
        bindings: &Bindings,
        warn: Warn,
    ) -> CqlResult<usize> {
        if !(key.iter().any(Restriction::is_in) && (self.has(Limit::Product) || self.has(Limit::KeysInSelect))) {
            return Ok(1);
        }
        let (listed, mut product) = (key.iter().take_while(|it| it.lists_values()).count(), Product::default());
        let keys = if product.bind(&key[..listed], table, bindings)? { product.count() } else { 0 };
        self.count(Limit::Product, keys, what, warn).map(|()| keys)
    }

    pub(crate) fn check_writes(&self, statements: &[Statement], context: &Context, warn: Warn) -> CqlResult<()> {
        let levels = [context.parameters.consistency.name(), context.parameters.serial_consistency.name()];
        self.write_levels.check(("write_consistency_levels", "write consistency levels"), &levels, warn)?;
        for Statement { plan, bindings } in statements {
            let table = &*plan.table;
            if plan.timestamp.is_some() {
                self.permit(Feature::Timestamps, "User provided timestamps (USING TIMESTAMP)", warn)?;
            }
            if let Some(timestamp) = own_timestamp(plan.timestamp.as_ref(), bindings)? {
                for limit in [Limit::LatestTimestamp, Limit::EarliestTimestamp] {
                    self.measure(limit, timestamp, context.database.clock().micros(), &table.name, warn)?;
                }
            }
            self.check_product(plan.partition_key(), "partition key", table, bindings, warn)?;
            self.check_product(plan.clustering(), "clustering key", table, bindings, warn)?;
            for change in plan.regular.iter().chain(&plan.statics) {
                let what = match change.action {
                    Action::AtIndex { value: Some(_), .. } => {
                        "Setting of list items by index requiring read before write"
                    }
                    Action::AtIndex { .. } => "Removal of list items by index requiring read before write",
                    Action::RemoveValues(_) => "Removal of list items requiring read before write",
                    _ => continue,
                };
                self.permit(Feature::ListReads, what, warn)?;
            }
        }
        Ok(())
    }

    /// Checks the `mutations` that `statements` have made.
    pub(crate) fn check_values(&self, statements: &[Statement], mutations: &Mutations, warn: Warn) -> CqlResult<()> {
        if ![Limit::ValueBytes, Limit::Items, Limit::CollectionBytes].into_iter().any(|limit| self.has(limit)) {
            return Ok(());
        }
        for mutation in mutations.iter() {
            let Some(table) = statements.iter().map(|it| &it.plan.table).find(|it| it.id == mutation.table) else {
                continue;
            };
            for change in mutation.changes() {
                let Change::Row(entry) = change else { continue };
                let cells = Row::decode(entry.body).into_iter().flat_map(|row| row.cells());
                let written = Vec::from_iter(cells.filter(|cell| !cell.stamp.is_tombstone()));
                for cells in written.chunk_by(|one, next| one.column == next.column) {
                    let column = table.columns.iter().find(|column| column.id == cells[0].column);
                    column.map_or(Ok(()), |column| self.check_column(column, cells, warn))?;
                }
            }
        }
        Ok(())
    }

    fn check_column(&self, Column { name, ty, .. }: &Column, cells: &[Cell], warn: Warn) -> CqlResult<()> {
        let mut buffer = Vec::new();
        let mut key_bytes = |cell: &Cell| match ty {
            CqlType::Set { element: key, frozen: false } | CqlType::Map { key, frozen: false, .. } => {
                buffer.clear();
                sortable::element(key, cell.path, cell.spelling, &mut buffer).len()
            }
            _ => 0,
        };
        let sizes = Vec::from_iter(cells.iter().flat_map(|cell| [cell.value.len(), key_bytes(cell)]));
        if ty.is_collection() {
            // A frozen one is one cell, which starts with its number of items.
            let frozen = cells[0].value.first_chunk().filter(|_| cells[0].path.is_empty());
            self.count(Limit::Items, frozen.map_or(cells.len(), |&it| u32::from_be_bytes(it) as usize), name, warn)?;
            self.count(Limit::CollectionBytes, sizes.iter().sum(), name, warn)?;
        }
        self.count(Limit::ValueBytes, sizes.into_iter().max().unwrap_or(0), name, warn)
    }
}
