//! Writes the rows of a system table.

use std::sync::Arc;

use cluster::StaticRows;
use model::key::{Partitioner, clustering, position, sortable};
use model::mutation::Mutations;
use model::row::{Cell, RowHeader, Stamp};
use model::schema::{Order, Table};
use model::types::composite::{elements, entries};
use model::{CqlResult, CqlType};

pub struct Rows<'a> {
    pub table: &'a Table,
    partitioner: Partitioner,
    mutations: Mutations,
}

impl<'a> Rows<'a> {
    pub fn new(table: &'a Table, partitioner: Partitioner) -> Self {
        Self { table, partitioner, mutations: Mutations::default() }
    }

    /// Adds a row. `key` is all of its primary key. Cells that are not given are null.
    pub fn put<'v>(
        &mut self,
        key: &[impl AsRef<[u8]>],
        cells: impl IntoIterator<Item = (&'v str, &'v [u8])>,
    ) -> CqlResult<()> {
        let (mut partition, mut at) = (Vec::new(), Vec::new());
        self.partitioner.encode(&key[..self.table.partition_key_len], &mut partition)?;
        for (column, value) in self.table.clustering().iter().zip(&key[self.table.partition_key_len..]) {
            clustering::push(column, value.as_ref(), &mut at);
        }
        at.push(position::ROW);

        let stamp = Stamp::write(0, 0, 0);
        self.mutations.partition(self.table.id, &partition);
        let header = RowHeader { liveness: Some(stamp), ..RowHeader::default() };
        let mut row = self.mutations.row(&at, header, None);
        for (name, value) in cells {
            let column = self.table.column(name).expect("system rows are written with their tables' columns");
            let mut put_element = |ty, key, value| {
                let mut path = Vec::new();
                sortable::encode(ty, Order::Ascending, key, &mut path);
                row.cell(Cell { path: &path, ..Cell::whole(column.id, stamp, value) });
            };
            match &column.ty {
                CqlType::Set { element, frozen: false } => elements(value).for_each(|it| put_element(element, it, &[])),
                CqlType::Map { key, frozen: false, .. } => entries(value).for_each(|it| put_element(key, it.0, it.1)),
                _ => row.cell(Cell::whole(column.id, stamp, value)),
            }
        }
        Ok(())
    }

    pub fn finish(&self) -> Arc<StaticRows> {
        Arc::new(StaticRows::new(&self.mutations))
    }
}
