//! Keeps materialized views true to their base tables.
//!
//! Whichever way a mutation reaches a replica of a base, it goes through `write`. Under the key's lock, `changes` pairs each
//! affected row as it is stored with what it becomes. A `projection` tells where such a row belongs in one view, and
//! `mirror` what to write there. Those `updates` are logged in one record with the mutation: as rows if this node holds them,
//! and else as items of the view's queue, which never expire.
//!
//! A view's row is a copy of the whole merged row with all its stamps, so updates commute and may be repeated, as any
//! mutations may. That lets `build` copy the rows that were there before the view while writes go on. Once every node has
//! finished, as `progress` finds out, the view may be read. Repair has it compared with its base by `audit`.

mod audit;
mod build;
mod changes;
mod mirror;
mod progress;
mod projection;
mod updates;
mod write;

use std::collections::BTreeMap;
use std::sync::Arc;

use model::key::Partitioner;
use model::mutation::mutations;
use model::read::{Interrupt, Pace};
use model::schema::{ColumnId, Schema, TableId};
use parking_lot::{Mutex, RwLock};
pub use progress::ViewProgress;
use projection::Projection;
use storage::{Commit, Store};
pub use write::Logged;

/// The table that holds a view's undelivered updates, and how far its build has come. It is dropped with the view.
pub fn queue_table(view: TableId) -> TableId {
    TableId(view.0 | 1 << 30)
}

pub struct Views {
    /// A mutation of a user's table enters the log only while this is held and says what its view updates were made by.
    bases: RwLock<Arc<Bases>>,
    /// Of the views that this node is building, or has built its part of, each with the placement that it holds for.
    progress: Mutex<BTreeMap<TableId, (u64, ViewProgress)>>,
}

/// The tables that have views.
struct Bases {
    by_id: BTreeMap<TableId, Base>,
    /// It follows every write that was logged before the newest view was known.
    since: Option<Commit>,
}

struct Base {
    keyspace: String,
    dropped: Vec<(ColumnId, i64)>,
    views: Vec<Projection>,
}

impl Views {
    pub fn new(schema: &Schema, partitioner: Partitioner) -> Self {
        Self { bases: RwLock::new(Bases::new(schema, partitioner).into()), progress: Mutex::default() }
    }

    /// From now on writes make updates for the views of `schema`, whose tables the store has.
    pub fn follow(&self, schema: &Schema, partitioner: Partitioner, store: &Store) {
        let (mut new, old) = (Bases::new(schema, partitioner), self.bases());
        let has_new_view = new.views().any(|view| !old.views().any(|known| known == view));
        let mut bases = self.bases.write();
        new.since = if has_new_view { store.write(&[], []).ok() } else { old.since.clone() };
        *bases = new.into();
    }

    /// The tables of all views' queues.
    pub fn queues(&self) -> Vec<TableId> {
        self.bases().views().map(queue_table).collect()
    }

    fn bases(&self) -> Arc<Bases> {
        self.bases.read().clone()
    }
}

impl Bases {
    fn new(schema: &Schema, partitioner: Partitioner) -> Self {
        let mut by_id = BTreeMap::new();
        for keyspace in schema.keyspaces() {
            for view in keyspace.tables.values() {
                let Some(table) = view.view.as_ref().and_then(|view| keyspace.table(&view.base)) else { continue };
                let base = by_id.entry(table.id).or_insert_with(|| Base {
                    keyspace: keyspace.name.clone(),
                    dropped: table.drop_times(),
                    views: Vec::new(),
                });
                base.views.push(Projection::new(table.clone(), view.clone(), partitioner));
            }
        }
        Self { by_id, since: None }
    }

    fn views(&self) -> impl Iterator<Item = TableId> {
        self.by_id.values().flat_map(|base| &base.views).map(Projection::id)
    }

    /// A view's base, and what it makes of it.
    fn of_view(&self, view: TableId) -> Option<(TableId, &Base, &Projection)> {
        let mut all = self.by_id.iter().flat_map(|(&id, base)| base.views.iter().map(move |it| (id, base, it)));
        all.find(|(.., projection)| projection.id() == view)
    }

    /// Whether any of some encoded mutations is of a table that has views.
    #[inline]
    fn has_any_of(&self, encoded: &[u8]) -> bool {
        !self.by_id.is_empty() && mutations(encoded).any(|mutation| self.by_id.contains_key(&mutation.table))
    }

    /// Waits until the writes that knew of no view are visible. They have left no overlays to build on.
    fn settle(&self, store: &Store, pace: Pace) -> Result<(), Interrupt> {
        match self.since.as_ref().filter(|commit| commit.outcome().is_none()) {
            Some(commit) if pace == Pace::Blocking => _ = store.wait(commit),
            Some(_) => return Err(Interrupt::WouldBlock),
            None => {}
        }
        Ok(())
    }
}
