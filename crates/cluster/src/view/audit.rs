//! Compares a view with its base, row by row and in both directions.
//!
//! Neither direction needs writes to pause. A row that the view lacks is copied with the base's stamps, and so loses to any
//! later update. A row or cell is taken for a ghost only if no replica of the base accounts for it, when asked after the row was
//! seen: whatever made the row had reached one of them by then.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::future::try_join_all;
use model::key::KeyRange;
use model::mutation::{Change, Mutation, Mutations, mutations};
use model::read::{ReadCommand, Slices};
use model::row::{Cell, Deletion, LiveRow, Row, RowHeader, Shadow};
use model::schema::TableId;
use storage::StaticRows;

use super::Base;
use super::changes::Changes;
use super::mirror::{Mirror, ended};
use super::projection::Projection;
use super::updates::Updates;
use crate::Coordinator;
use crate::net::{Ask, Call, Excerpts, Failure};
use crate::ring::{Peer, Ring};
use crate::topology::Effort;

/// How many rows are looked up at once, and how many bytes each counts as.
const STEP_ROWS: u32 = 128;
const LOOKUP_BYTES: usize = 1024;

#[derive(Clone, Copy)]
struct Audit<'a> {
    node: &'a Arc<Coordinator>,
    ring: &'a Ring,
    base_id: TableId,
    base: &'a Base,
    view: &'a Projection,
    now: u32,
}

/// The rows of an excerpt that are alive at `now`, each with its key and position.
fn live_rows(excerpt: &[u8], now: u32) -> impl Iterator<Item = (&[u8], &[u8], LiveRow<'_>)> {
    let changes = mutations(excerpt).flat_map(|mutation| mutation.changes().map(move |change| (mutation.key, change)));
    changes.filter_map(move |(key, change)| {
        let Change::Row(entry) = change else { return None };
        let row = LiveRow::new(Row::decode(entry.body)?, Shadow { deletion: Deletion::NONE, dropped: &[] }, now)?;
        Some((key, entry.position, row))
    })
}

impl Coordinator {
    /// Mends the rows that should come from this node's part of the base in `range`, and the ghosts that it has there.
    pub(crate) async fn audit_view(
        self: &Arc<Self>,
        ring: &Ring,
        (view, range): (TableId, &KeyRange),
        effort: &Effort,
    ) -> Result<(), Failure> {
        let bases = self.views.bases();
        let Some((base_id, base, projection)) = bases.of_view(view) else { return Ok(()) };
        for table in [base_id, view] {
            let mut own = Excerpts::of(Ask::of_range(table, range, self.env().clock.seconds(), STEP_ROWS));
            while let now = self.env().clock.seconds()
                && let Some(found) = own.next(self, &self.me()).await?
            {
                let audit = Audit { node: self, ring, base_id, base, view: projection, now };
                let mended = match table == view {
                    true => audit.end_ghosts(&found).await?,
                    false => audit.add_missing(&found).await?,
                };
                effort.note_mended(mended.iter().sum());
                effort.spend(found.len() + mended.len() * LOOKUP_BYTES).await;
            }
        }
        Ok(())
    }
}

/// Each lookup gives how many rows it has mended.
impl Audit<'_> {
    async fn add_missing(self, base_rows: &[u8]) -> Result<Vec<usize>, Failure> {
        let expected = self.mirrored(base_rows);
        try_join_all(Vec::from_iter(mutations(&expected).map(|partition| self.add_if_missing(partition)))).await
    }

    async fn end_ghosts(self, view_rows: &[u8]) -> Result<Vec<usize>, Failure> {
        let rows = live_rows(view_rows, self.now);
        try_join_all(Vec::from_iter(rows.map(|(key, position, row)| self.end_if_ghost(key, position, row)))).await
    }

    /// What the view should have for an excerpt of its base.
    fn mirrored(self, base_rows: &[u8]) -> Vec<u8> {
        let (mut updates, mut rows) = (Updates::new(self.node, self.ring), Vec::new());
        Mirror::default().copy(self.view, &self.base.dropped, base_rows, &mut updates);
        updates.finish(&mut rows);
        rows
    }

    /// The nearest first.
    fn replicas(self, key: &[u8]) -> Vec<Arc<Peer>> {
        self.ring.replicas(&self.base.keyspace, key).survivors().peers
    }

    /// What some replicas have together.
    async fn read(self, replicas: &[Arc<Peer>], command: &ReadCommand<'_>) -> Result<Vec<u8>, Failure> {
        let mut all = Vec::new();
        for replica in replicas {
            let mut theirs = Excerpts::of(Ask::new(command, u32::MAX));
            while let Some(found) = theirs.next(self.node, replica).await? {
                all.extend(found);
            }
        }
        Ok(StaticRows::new(mutations(&all)).excerpt(command, &[]).mutations)
    }

    /// One replica of the view speaks for all, since repair levels them too.
    async fn add_if_missing(self, expected: Mutation<'_>) -> Result<usize, Failure> {
        let slices = Slices::of_rows(BTreeSet::from_iter(Changes::of_sorted(Some(expected)).positions()));
        let (command, replicas) =
            (ReadCommand::of(expected.table, expected.key, &slices, 0), self.replicas(expected.key));
        let actual = self.read(&replicas[..replicas.len().min(1)], &command).await?;
        let mended = StaticRows::new(mutations(&actual).chain([expected])).excerpt(&command, &[]).mutations;
        let [before, after] = [&actual, &mended].map(|rows| {
            let shown =
                live_rows(rows, self.now).map(|(_, at, row)| (at, (row.liveness(), Vec::from_iter(row.cells()))));
            std::collections::BTreeMap::from_iter(shown)
        });
        let wrong =
            BTreeSet::from_iter(before.keys().chain(after.keys()).filter(|&at| before.get(at) != after.get(at)));
        if !wrong.is_empty() {
            self.node
                .request_all(&replicas, &Call::Write(Mutations::from_iter([expected]).into_bytes().into()))
                .await?;
        }
        Ok(wrong.len())
    }

    async fn end_if_ghost(self, key: &[u8], position: &[u8], row: LiveRow<'_>) -> Result<usize, Failure> {
        let Some((base_key, base_position)) = self.view.trace(key, position, row.spelling()) else { return Ok(0) };
        let (slices, replicas) = (Slices::of_rows([&base_position[..]]), self.replicas(&base_key));
        let command = ReadCommand::of(self.base_id, &base_key, &slices, 0);
        let (mut is_ghost, mut stray_cells) = (false, Vec::new());
        for asked in [&replicas[..replicas.len().min(1)], &replicas] {
            let expected = self.mirrored(&self.read(asked, &command).await?);
            let twin = live_rows(&expected, self.now).find(|it| (it.0, it.1) == (key, position)).map(|it| it.2);
            let in_twin = BTreeSet::from_iter(twin.iter().flat_map(LiveRow::cells).map(|it| (it.column, it.path)));
            stray_cells = row.cells().filter(|cell| !in_twin.contains(&(cell.column, cell.path))).collect();
            is_ghost = twin.is_none();
            if !is_ghost && stray_cells.is_empty() {
                return Ok(0);
            }
        }
        // The base's replicas may have dropped the row because it has moved.
        (self.ring.epoch == self.node.ring.load().epoch).then_some(()).ok_or(Failure::Silent)?;
        // A tombstone of the row would also hide older writes that have yet to come.
        let (mut out, is_anchored) = (Mutations::default(), self.view.anchor.is_some());
        out.partition(self.view.id(), key);
        let header = RowHeader {
            liveness: row.liveness().map(|it| if is_ghost { ended(it) } else { it }),
            is_anchored,
            ..RowHeader::default()
        };
        let mut dead = out.row(position, header, None);
        // An anchored row loses its cells with its liveness.
        let cells = stray_cells.into_iter().filter(|_| !(is_ghost && is_anchored));
        cells.for_each(|cell| dead.cell(Cell { stamp: ended(cell.stamp), value: &[], ..cell }));
        drop(dead);
        self.node.request_all(&self.replicas(key), &Call::Write(out.into_bytes().into())).await.map(|_| 1)
    }
}
