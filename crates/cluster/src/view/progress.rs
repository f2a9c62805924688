//! Finds out when every node has built its part of a view, and keeps readers from it until then.

use std::collections::BTreeMap;
use std::sync::Arc;

use model::error::{ErrorKind, Replies};
use model::read::{Interrupt, Pace};
use model::schema::{Table, TableId};
use model::{Consistency, CqlError};
use serde::{Deserialize, Serialize};
use tokio::time::timeout;
use uuid::Uuid;

use crate::Coordinator;
use crate::metadata::{Change, Control};
use crate::net::Failure;

/// How far one node has come in making a view's rows for the data that it had before the view was created.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ViewProgress {
    /// It has passed this share of the ring, from 0 to 1.
    Scanning(f32),
    /// It has made all rows, but some have yet to reach other nodes.
    Delivering,
    Done,
}

impl Coordinator {
    /// That of each node that answers, by its host id.
    pub async fn view_progress(self: &Arc<Self>, view: TableId) -> BTreeMap<Uuid, ViewProgress> {
        let mut all = self.ask_others(&Control::ViewProgress(view)).await;
        all.insert(self.local().host_id, self.own_view_progress(view));
        all
    }

    /// A node that has not heard of the view has not begun.
    pub(crate) fn own_view_progress(&self, view: TableId) -> ViewProgress {
        let (known, metadata) = (self.views.progress.lock().get(&view).copied(), self.metadata());
        match metadata.keyspace_of(view).is_some() && metadata.unbuilt_view(view).is_none() {
            true => ViewProgress::Done,
            false => known.filter(|it| it.0 == metadata.placed).map_or(ViewProgress::Scanning(0.0), |it| it.1),
        }
    }

    /// Has the view count as built, or fails if any node is not done.
    pub(super) async fn finish_build(self: &Arc<Self>, view: TableId, placed: u64) -> Result<(), Failure> {
        let is_known = self.others().iter().all(|peer| peer.epoch() >= placed) || self.tell_others().await;
        let progress = self.view_progress(view).await;
        if !is_known || !self.others().iter().all(|peer| progress.get(&peer.id) == Some(&ViewProgress::Done)) {
            return Err(Failure::Silent);
        }
        let changed = self
            .change(|it| Ok(it.unbuilt_view(view).filter(|_| it.placed == placed).map(|_| Change::ViewBuilt(view))))
            .await;
        changed.map_err(|error| Failure::Failed(error.message().into()))?;
        self.tell_others().await;
        Ok(())
    }

    /// Waits until a view may be read, for as long as a read may take.
    pub async fn await_view(&self, view: &Table, consistency: Consistency, pace: Pace) -> Result<(), Interrupt> {
        let (mut epochs, is_ready) = (self.epochs(), || self.metadata().unbuilt_view(view.id).is_none());
        if pace == Pace::Inline && !is_ready() {
            return Err(Interrupt::WouldWait);
        }
        let built = async { while !is_ready() && epochs.changed().await.is_ok() {} };
        timeout(self.timeouts.read, built).await.map_err(|_| {
            let replies = Replies { consistency, received: 0, required: 1 };
            let text = format!("Materialized view {view} is still being built, and cannot be read until it is");
            CqlError::new(ErrorKind::ReadTimeout { replies, data_present: false }, text).into()
        })
    }
}
