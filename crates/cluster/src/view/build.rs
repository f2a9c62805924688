//! Makes a view's rows for the data that this node had before the view was created.
//!
//! The scan goes in steps. Each is logged with its bookmark, which is a cell in the view's queue table, so a restart goes on
//! from there. Writes keep the view true meanwhile, whether or not the scan has reached their rows.

use std::collections::btree_map::Entry;
use std::ops::Bound::Unbounded;
use std::sync::Arc;
use std::time::Duration;

use model::key::position;
use model::mutation::{Mutations, mutations};
use model::read::{Pace, Partitions, ReadCommand, Slices};
use model::row::{Cell, Row, RowHeader, Stamp};
use model::schema::{ColumnId, TableId};
use serde::{Deserialize, Serialize};
use storage::{Cut, ReadError};
use tokio::time::sleep;
use uuid::Uuid;

use super::changes::Changes;
use super::mirror::Mirror;
use super::updates::Updates;
use super::{Logged, ViewProgress, queue_table};
use crate::Coordinator;
use crate::net::{Ask, Failure};
use crate::write::Shelf;

/// Writes to the base wait while a step holds its locks.
const STEP_ROWS: u32 = 512;
const RETRY_AFTER: Duration = Duration::from_millis(500);
const BOOKMARK_KEY: &[u8] = Uuid::nil().as_bytes();

#[derive(Default, Serialize, Deserialize)]
enum Bookmark {
    #[default]
    Start,
    After(Cut),
    End,
}

impl Coordinator {
    /// Starts a build for each view that needs one, now and after every change of the schema.
    pub(crate) async fn build_views(self: Arc<Self>) {
        let mut epochs = self.epochs();
        loop {
            for view in self.schema().tables().filter(|table| table.is_unbuilt_view()) {
                if let Entry::Vacant(slot) = self.views.progress.lock().entry(view.id) {
                    slot.insert(ViewProgress::Scanning(0.0));
                    tokio::spawn(self.clone().build(view.id));
                }
            }
            let _ = epochs.changed().await;
        }
    }

    async fn build(self: Arc<Self>, view: TableId) {
        let mut last_failure = String::new();
        while self.metadata().unbuilt_view(view).is_some() {
            let progress = self.views.progress.lock()[&view];
            let next = match progress {
                ViewProgress::Scanning(_) => self.scan_on(view).await,
                ViewProgress::Delivering => self.drain_queue(view).await.map(|()| ViewProgress::Done),
                ViewProgress::Done => self.finish_build(view).await.map(|()| progress),
            };
            match next {
                Ok(next) => _ = self.views.progress.lock().insert(view, next),
                Err(failure) => {
                    if let Failure::Failed(why) = failure
                        && why != last_failure
                    {
                        tracing::error!("a view cannot be built for now: {why}");
                        last_failure = why;
                    }
                    sleep(RETRY_AFTER).await;
                }
            }
        }
        self.views.progress.lock().remove(&view);
    }

    async fn scan_on(self: &Arc<Self>, view: TableId) -> Result<ViewProgress, Failure> {
        let (bookmark, logged) = self.blocking(move |node| node.scan_step(view)).await?;
        if let Some(logged) = logged {
            logged.done().await?;
        }
        let Bookmark::After(Cut { key, .. }) = bookmark else { return Ok(ViewProgress::Delivering) };
        Ok(ViewProgress::Scanning((self.local().partitioner.token_of(&key).0 as f64 / u128::MAX as f64) as f32))
    }

    /// Delivers all that the view's queue has.
    async fn drain_queue(self: &Arc<Self>, view: TableId) -> Result<(), Failure> {
        for peer in self.ring.load_full().others() {
            self.deliver(Shelf(queue_table(view), peer.id), peer).await?;
        }
        Ok(())
    }

    /// Copies the next rows, and gives the new bookmark once that is durable. Blocks.
    fn scan_step(self: &Arc<Self>, view: TableId) -> Result<(Bookmark, Option<Logged>), ReadError> {
        let (bases, (steps, bookmark)) = (self.views.bases(), self.bookmark(view)?);
        let mut views = bases.by_id.iter().flat_map(|(&id, base)| base.views.iter().map(move |it| (id, base, it)));
        let Some((table, base, projection)) = views.find(|(.., it)| it.id() == view) else {
            return Ok((Bookmark::End, None));
        };
        bases.settle(&self.store, Pace::Blocking).map_err(ReadError::from)?;
        let (mut slices, partitions) = (Slices::all(), Partitions::Range { start: Unbounded, end: Unbounded });
        let mut ask = Ask::new(&ReadCommand { partitions, ..ReadCommand::of(table, &[], &slices, 0) }, STEP_ROWS);
        match bookmark {
            Bookmark::Start => {}
            Bookmark::After(cut) => _ = ask.advance(cut.clone(), cut.position == position::LAST),
            Bookmark::End => return Ok((bookmark, None)),
        }
        let found = self.store.excerpt(&ask.command(), &[], Some(STEP_ROWS), Pace::Blocking)?;
        let bookmark = found.cut.map_or(Bookmark::End, Bookmark::After);
        if found.mutations.is_empty() && matches!(bookmark, Bookmark::End) {
            return Ok((bookmark, None));
        }

        // The rows are read again under their locks. A stale copy could otherwise outlast the tombstone that ends it.
        let mut locked = self.key_locks.lock(mutations(&found.mutations).map(|it| it.key), Pace::Blocking)?;
        let (ring, mut mirror, mut scratch) = (self.ring.load_full(), Mirror::default(), Vec::new());
        let mut updates = Updates::new(self, &ring);
        for partition in mutations(&found.mutations) {
            let key = partition.key;
            slices = Slices::of_rows(Changes::of_sorted(Some(partition)).positions());
            let command = ReadCommand::of(table, key, &slices, 0);
            let stored = self.store.excerpt(&command, &locked.overlays(table, key), None, Pace::Blocking)?;
            updates.set_base(&base.replication, key);
            Changes::of_sorted(mutations(&stored.mutations).next()).apply(
                &Changes::default(),
                (position::LAST, &base.dropped),
                &mut scratch,
                |position, _, row| mirror.update(projection, (key, position), (None, row), &mut updates),
            );
        }
        let mut record = bookmark.encode(view, steps + 1);
        let parcels = updates.finish(&mut record);
        let logged = parcels.send(self, locked.write(&self.store, &record, std::iter::empty())?);
        drop(locked);
        self.store.wait(&logged.commit)?;
        Ok((bookmark, Some(logged)))
    }

    /// How many steps have been taken, and where they have led. Blocks.
    fn bookmark(&self, view: TableId) -> Result<(i64, Bookmark), ReadError> {
        let slices = Slices::default();
        let command = ReadCommand::of(queue_table(view), BOOKMARK_KEY, &slices, 0);
        let found = self.store.excerpt(&command, &[], None, Pace::Blocking)?;
        let decode = |change| {
            let model::mutation::Change::Row(head) = change else { return None };
            let cell = Row::decode(head.body)?.cells().next()?;
            Some((cell.stamp.timestamp, postcard::from_bytes(cell.value).unwrap_or_default()))
        };
        Ok(mutations(&found.mutations).flat_map(|it| it.changes()).find_map(decode).unwrap_or_default())
    }
}

impl Bookmark {
    /// As a mutation, whose timestamp is the number of the step.
    fn encode(&self, view: TableId, step: i64) -> Vec<u8> {
        let (mut out, stamp) = (Mutations::default(), Stamp::write(step, 0, 0));
        let value = postcard::to_vec(self).expect("it is plain data");
        out.partition(queue_table(view), BOOKMARK_KEY);
        out.row(position::HEAD, RowHeader::default(), Some(stamp)).cell(Cell::whole(ColumnId(0), stamp, &value));
        out.into_bytes()
    }
}
