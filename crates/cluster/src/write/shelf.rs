//! Tables in which a node keeps items until it has dealt with them. Being in the store, they share its syncs.

use std::sync::Arc;

use model::key::position;
use model::mutation::{Change, Mutations, mutations};
use model::read::{ReadCommand, Slices};
use model::row::{Cell, Deletion, Row, RowHeader, Stamp};
use model::schema::{ColumnId, CompactionPolicy, StorageSettings, TableId};
use serde::{Deserialize, Serialize};
use storage::{Commit, StorageError};
use uuid::Uuid;

use crate::Coordinator;
use crate::net::{Ask, Excerpts, Failure};

pub const HINTS: TableId = TableId(u32::MAX);
pub const BATCHES: TableId = TableId(u32::MAX - 1);
/// No shelf, but the time of the last conditional write on a node by itself.
pub const CLOCK: TableId = TableId(u32::MAX - 2);

pub fn shelves() -> [(TableId, StorageSettings); 3] {
    [HINTS, BATCHES, CLOCK].map(|id| (id, shelf_settings()))
}

pub fn shelf_settings() -> StorageSettings {
    let compaction = CompactionPolicy { tombstone_interval: 60, ..CompactionPolicy::default() };
    StorageSettings { gc_grace_seconds: 0, compaction, ..Default::default() }
}

/// An item's time, which is also its write timestamp, and something random. Items are in that order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Name(i64, u64);

impl Name {
    pub fn new(node: &Coordinator) -> Self {
        Self(node.next_timestamp(), node.env().random.u64())
    }

    fn position(self) -> Vec<u8> {
        [&self.0.to_be_bytes()[..], &self.1.to_be_bytes(), &[position::ROW]].concat()
    }

    fn at(position: &[u8]) -> Option<Self> {
        let (time, rest) = position.split_first_chunk()?;
        Some(Self(i64::from_be_bytes(*time), u64::from_be_bytes(*rest.first_chunk()?)))
    }
}

/// One partition of such a table.
#[derive(Clone, Copy)]
pub struct Shelf(pub TableId, pub Uuid);

impl Shelf {
    pub async fn put(self, node: &Coordinator, name: Name, item: &[u8]) -> Result<(), StorageError> {
        node.store.write(&self.item(name, item).into_bytes(), [])?.done().await
    }

    /// The mutation that puts an item here.
    pub fn item(self, name: Name, item: &[u8]) -> Mutations {
        let (mut out, stamp) = (self.mutations(), Stamp::write(name.0, 0, 0));
        out.row(&name.position(), RowHeader::default(), Some(stamp)).cell(Cell::whole(ColumnId(0), stamp, item));
        out
    }

    pub fn remove(self, node: &Coordinator, names: impl Iterator<Item = Name>) -> Result<Commit, StorageError> {
        node.store.write(&self.removal(node, names).into_bytes(), [])
    }

    /// The mutation that takes items away.
    pub fn removal(self, node: &Coordinator, names: impl Iterator<Item = Name>) -> Mutations {
        let (mut out, at) = (self.mutations(), node.env().clock.seconds());
        for name in names {
            out.row(
                &name.position(),
                RowHeader { deletion: Deletion { timestamp: name.0, at }, ..Default::default() },
                None,
            );
        }
        out
    }

    fn mutations(self) -> Mutations {
        let mut out = Mutations::default();
        out.partition(self.0, self.1.as_bytes());
        out
    }

    /// The items, or else the one that is named.
    pub fn pages(self, only: Option<Name>) -> Pages {
        let slices = only.map_or_else(Slices::all, |name| Slices::of_rows([&*name.position()]));
        Pages(Excerpts::of(Ask::new(&ReadCommand::of(self.0, self.1.as_bytes(), &slices, 0), u32::MAX)))
    }
}

pub struct Pages(Excerpts);

impl Pages {
    /// About a mebibyte of items, which may be none, or `None` after the last.
    pub async fn next(&mut self, node: &Arc<Coordinator>) -> Result<Option<Vec<(Name, Vec<u8>)>>, Failure> {
        let Some(found) = self.0.next(node, &node.me()).await? else { return Ok(None) };
        let item = |change| {
            let Change::Row(entry) = change else { return None };
            Some((Name::at(entry.position)?, Row::decode(entry.body)?.cells().next()?.value.to_vec()))
        };
        Ok(Some(mutations(&found).flat_map(|mutation| mutation.changes()).filter_map(item).collect()))
    }
}
