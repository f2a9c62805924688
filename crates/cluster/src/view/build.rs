//! Makes a view's rows for the data that this node had before the view was created.
//!
//! The scan goes in steps. Each is logged with its bookmark, which is a cell in the view's queue table, so a restart goes on
//! from there. It waits while data moves between nodes, and then starts afresh. Writes keep the view true meanwhile, whether or not the scan has reached their rows.

use std::collections::btree_map::Entry;
use std::sync::Arc;
use std::time::Duration;

use model::key::{KeyRange, position};
use model::mutation::{Mutations, mutations};
use model::read::{Pace, ReadCommand, Slices};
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
                    slot.insert((0, ViewProgress::Scanning(0.0)));
                    tokio::spawn(self.clone().build(view.id));
                }
            }
            let _ = epochs.changed().await;
        }
    }

    async fn build(self: Arc<Self>, view: TableId) {
        let mut last_failure = String::new();
        while let metadata = self.metadata()
            && metadata.unbuilt_view(view).is_some()
        {
            let (placed, progress) = (metadata.placed, self.own_view_progress(view));
            let next = match progress {
                _ if metadata.movement.is_some() => Err(Failure::Silent),
                ViewProgress::Scanning(_) => self.scan_on(view, placed).await,
                ViewProgress::Delivering => {
                    self.deliver_all(queue_table(view)).await.map(|_| ViewProgress::Done).map_err(|_| Failure::Silent)
                }
                ViewProgress::Done => self.finish_build(view, placed).await.map(|()| progress),
            };
            match next {
                Ok(next) => _ = self.views.progress.lock().insert(view, (placed, next)),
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

    async fn scan_on(self: &Arc<Self>, view: TableId, placed: u64) -> Result<ViewProgress, Failure> {
        let (bookmark, logged) = self.blocking(move |node| node.scan_step(view, placed)).await?;
        if let Some(logged) = logged {
            logged.done().await?;
        }
        let Bookmark::After(Cut { key, .. }) = bookmark else { return Ok(ViewProgress::Delivering) };
        Ok(ViewProgress::Scanning((self.local().partitioner.token_of(&key).0 as f64 / u128::MAX as f64) as f32))
    }

    /// Copies the next rows, and gives the new bookmark once that is durable. Blocks.
    fn scan_step(self: &Arc<Self>, view: TableId, placed: u64) -> Result<(Bookmark, Option<Logged>), ReadError> {
        let (bases, (steps, bookmark)) = (self.views.bases(), self.bookmark(view, placed)?);
        let Some((table, base, projection)) = bases.of_view(view) else { return Ok((Bookmark::End, None)) };
        bases.settle(&self.store, Pace::Blocking).map_err(ReadError::from)?;
        let all = Ask::of_range(table, &KeyRange::default(), 0, STEP_ROWS);
        let rest = match bookmark {
            Bookmark::Start => Some(all),
            Bookmark::After(cut) => all.after(Some(cut)),
            Bookmark::End => None,
        };
        let Some(ask) = rest else { return Ok((Bookmark::End, None)) };
        let found = self.store.excerpt(&ask.command(), &[], Some(STEP_ROWS), Pace::Blocking)?;
        let bookmark = found.cut.map_or(Bookmark::End, Bookmark::After);
        if found.mutations.is_empty() && matches!(bookmark, Bookmark::End) {
            return Ok((bookmark, None));
        }

        // The rows are read again under their locks. A stale copy could otherwise outlast the tombstone that ends it.
        let mut locked = self.key_locks.lock(mutations(&found.mutations).map(|it| it.key), Pace::Blocking)?;
        let (ring, mut mirror) = (self.ring.load_full(), Mirror::default());
        let mut updates = Updates::new(self, &ring);
        for partition in mutations(&found.mutations) {
            let key = partition.key;
            let slices = Slices::of_rows(Changes::of_sorted(Some(partition)).positions());
            let command = ReadCommand::of(table, key, &slices, 0);
            let stored = self.store.excerpt(&command, &locked.overlays(table, key), None, Pace::Blocking)?;
            updates.set_base(&base.keyspace, key);
            mirror.copy(projection, &base.dropped, &stored.mutations, &mut updates);
        }
        let mut record = bookmark.encode(view, placed, steps + 1);
        let parcels = updates.finish(&mut record);
        let logged = parcels.send(self, locked.write(&self.store, &record, std::iter::empty())?);
        drop(locked);
        self.store.wait(&logged.commit)?;
        Ok((bookmark, Some(logged)))
    }

    /// How many steps have been taken, and where they have led under this placement. Blocks.
    fn bookmark(&self, view: TableId, placed: u64) -> Result<(i64, Bookmark), ReadError> {
        let slices = Slices::default();
        let command = ReadCommand::of(queue_table(view), BOOKMARK_KEY, &slices, 0);
        let found = self.store.excerpt(&command, &[], None, Pace::Blocking)?;
        let decode = |change| {
            let model::mutation::Change::Row(head) = change else { return None };
            let cell = Row::decode(head.body)?.cells().next()?;
            let (then, bookmark): (u64, _) = postcard::from_bytes(cell.value).unwrap_or_default();
            Some((cell.stamp.timestamp, if then == placed { bookmark } else { Bookmark::Start }))
        };
        Ok(mutations(&found.mutations).flat_map(|it| it.changes()).find_map(decode).unwrap_or_default())
    }
}

impl Bookmark {
    /// As a mutation, whose timestamp is the number of the step.
    fn encode(&self, view: TableId, placed: u64, step: i64) -> Vec<u8> {
        let (mut out, stamp) = (Mutations::default(), Stamp::write(step, 0, 0));
        let value = postcard::to_vec(&(placed, self)).expect("it is plain data");
        out.partition(queue_table(view), BOOKMARK_KEY);
        out.row(position::HEAD, RowHeader::default(), Some(stamp)).cell(Cell::whole(ColumnId(0), stamp, &value));
        out.into_bytes()
    }
}
