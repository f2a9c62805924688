//! Fills batches, and keeps a bounded number of them in flight.

use std::time::Duration;

use anyhow::Result;
use futures_util::StreamExt;
use futures_util::future::{LocalBoxFuture, poll_immediate};
use futures_util::stream::FuturesUnordered;
use scylla::client::session::Session;

use super::batch::{Batch, Failed};
use super::rejects::Rejects;
use super::writes::{Row, Write};
use crate::csv::Record;
use crate::options::Options;
use crate::progress::Progress;

const MAX_BYTES_IN_FLIGHT: usize = 8 << 20;
const MAX_BATCHES_IN_FLIGHT: usize = 512;
/// This many go out together, so that the server has work while the next are filled.
const BATCHES_PER_WRITE: usize = 32;

pub struct Sender<'a, 'r> {
    session: &'a Session,
    options: &'a Options,
    source: &'a str,
    /// Nothing may be in flight while a stream is read, as that would keep its answer waiting until it timed out.
    is_stream: bool,
    progress: &'a mut Progress,
    pub rejects: &'a mut Rejects<'r>,
    open: Option<Batch<'a>>,
    in_flight: FuturesUnordered<LocalBoxFuture<'a, (Batch<'a>, Vec<Failed>)>>,
    rows_in_flight: usize,
    bytes_in_flight: usize,
    batches: usize,
}

impl<'a, 'r> Sender<'a, 'r> {
    pub fn new(
        session: &'a Session,
        options: &'a Options,
        source: &'a str,
        is_stream: bool,
        progress: &'a mut Progress,
        rejects: &'a mut Rejects<'r>,
    ) -> Self {
        let (open, in_flight) = (None, FuturesUnordered::new());
        Self {
            session,
            options,
            source,
            is_stream,
            progress,
            rejects,
            open,
            in_flight,
            rows_in_flight: 0,
            bytes_in_flight: 0,
            batches: 0,
        }
    }

    /// Returns once there is room for another row.
    pub async fn push(&mut self, write: &'a Write, row: &Row, record: &Record) -> Result<()> {
        if self.open.as_ref().is_some_and(|open| !open.has_room_for(write, row)) {
            self.send().await?;
        }
        let open = self.open.get_or_insert_with(|| Batch::new(write));
        open.push(row, record);
        if open.rows() >= self.options.import.batch_rows.min(self.options.import.rows_in_flight) {
            self.send().await?;
        }
        Ok(())
    }

    pub async fn finish(mut self) -> Result<()> {
        self.send().await?;
        self.drain().await
    }

    async fn send(&mut self) -> Result<()> {
        let Some(batch) = self.open.take() else { return Ok(()) };
        self.keep_pace().await?;
        self.rows_in_flight += batch.rows();
        self.bytes_in_flight += batch.bytes();
        self.batches += 1;
        let (session, max_attempts) = (self.session, self.options.max_attempts);
        self.in_flight.push(Box::pin(async move {
            let failed = batch.send(session, max_attempts).await;
            (batch, failed)
        }));

        // A future does nothing until it is polled.
        if self.is_stream {
            return if self.is_full() { self.drain().await } else { Ok(()) };
        }
        if self.batches.is_multiple_of(BATCHES_PER_WRITE) {
            while let Some(Some(done)) = poll_immediate(self.in_flight.next()).await {
                self.account(done)?;
            }
            tokio::task::yield_now().await;
        }
        while self.is_full()
            && let Some(done) = self.in_flight.next().await
        {
            self.account(done)?;
        }
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.rows_in_flight >= self.options.import.rows_in_flight
            || self.bytes_in_flight >= MAX_BYTES_IN_FLIGHT
            || self.in_flight.len() >= MAX_BATCHES_IN_FLIGHT
    }

    /// Waits until the rows so far are within the INGESTRATE.
    async fn keep_pace(&mut self) -> Result<()> {
        let Some(rate) = self.options.import.rows_per_second else { return Ok(()) };
        let rows = self.progress.rows() + self.rows_in_flight as u64;
        let due = Duration::from_secs(rows) / rate;
        if due > self.progress.elapsed() {
            self.drain().await?;
            tokio::time::sleep(due.saturating_sub(self.progress.elapsed())).await;
        }
        Ok(())
    }

    async fn drain(&mut self) -> Result<()> {
        while let Some(done) = self.in_flight.next().await {
            self.account(done)?;
        }
        Ok(())
    }

    fn account(&mut self, (batch, failed): (Batch, Vec<Failed>)) -> Result<()> {
        self.rows_in_flight -= batch.rows();
        self.bytes_in_flight -= batch.bytes();
        self.progress.add(batch.rows() - failed.len())?;
        failed.iter().try_for_each(|row| self.rejects.unwritten(self.source, row))
    }
}
