//! A few rows that go to the server as one request.

use std::ops::Range;

use model::types::composite;
use scylla::client::session::Session;
use scylla::errors::{ExecutionError, SerializationError};
use scylla::serialize::row::{RowSerializationContext, SerializeRow};
use scylla::serialize::writers::RowWriter;
use scylla::statement::batch::{self, BatchType};

use super::writes::{Row, Write};
use crate::csv::Record;
use crate::retry::{self, Failure};

/// Cassandra logs a warning for each batch that is larger.
const MAX_WEIGHT: usize = 5 << 10;
/// About what it adds to the size of a batch for each cell, beyond the bytes that are bound.
const CELL_WEIGHT: usize = 16;

pub struct Batch<'a> {
    write: &'a Write,
    /// Each row's bound values, and its text in case it is rejected.
    bytes: Vec<u8>,
    rows: Vec<Entry>,
    weight: usize,
}

struct Entry {
    line: u64,
    bound: Range<usize>,
    raw: Range<usize>,
}

/// A row that was not written, or may not have been.
pub struct Failed {
    pub line: u64,
    pub raw: Vec<u8>,
    pub reason: String,
}

impl<'a> Batch<'a> {
    pub fn new(write: &'a Write) -> Self {
        Self { write, bytes: Vec::with_capacity(MAX_WEIGHT), rows: Vec::with_capacity(10), weight: 0 }
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    pub fn bytes(&self) -> usize {
        self.bytes.capacity()
    }

    pub fn has_room_for(&self, write: &Write, row: &Row) -> bool {
        std::ptr::eq(self.write, write) && self.weight + weight(row) <= MAX_WEIGHT
    }

    pub fn push(&mut self, row: &Row, record: &Record) {
        let mut append = |bytes: &[u8]| {
            self.bytes.extend_from_slice(bytes);
            self.bytes.len() - bytes.len()..self.bytes.len()
        };
        self.rows.push(Entry { line: record.line, bound: append(&row.bound), raw: append(&record.raw) });
        self.weight += weight(row);
    }

    /// If the server refuses the batch, each row is sent alone, so that only those at fault fail.
    pub async fn send(&self, session: &Session, max_attempts: u32) -> Vec<Failed> {
        let send = |rows| {
            retry::attempt(max_attempts, self.write.is_idempotent, async move || self.request(session, rows).await)
        };
        let Err(error) = send(&self.rows[..]).await else { return Vec::new() };
        if Failure::of(&error) != Failure::Refused || self.rows.len() == 1 {
            return self.rows.iter().map(|row| self.failed(row, &error)).collect();
        }
        let mut failed = Vec::new();
        for row in self.rows.chunks(1) {
            failed.extend(send(row).await.err().map(|error| self.failed(&row[0], &error)));
        }
        failed
    }

    #[expect(clippy::result_large_err, reason = "the driver gives its error this way")]
    async fn request(&self, session: &Session, rows: &[Entry]) -> Result<(), ExecutionError> {
        let Write { statement, counts, .. } = self.write;
        let values: Vec<_> =
            rows.iter().map(|row| Values { items: &self.bytes[row.bound.clone()], counts: *counts }).collect();
        if let [values] = &values[..] {
            return session.execute_unpaged(statement, values).await.map(drop);
        }
        let kind = if *counts { BatchType::Counter } else { BatchType::Unlogged };
        let mut batch = batch::Batch::new_with_statements(kind, vec![statement.clone().into(); rows.len()]);
        batch.set_consistency(statement.get_consistency().unwrap_or_default());
        batch.set_request_timeout(statement.get_request_timeout());
        batch.set_retry_policy(statement.get_retry_policy().cloned());
        session.batch(&batch, values).await.map(drop)
    }

    fn failed(&self, row: &Entry, error: &ExecutionError) -> Failed {
        let doubt = if Failure::of(error) == Failure::Uncertain { "it may or may not have been written: " } else { "" };
        Failed {
            line: row.line,
            raw: self.bytes[row.raw.clone()].into(),
            reason: format!("{doubt}{}", retry::reason(error)),
        }
    }
}

fn weight(row: &Row) -> usize {
    row.bound.len() + row.cells * CELL_WEIGHT
}

/// Bound values that are bytes already.
struct Values<'a> {
    items: &'a [u8],
    /// A counter cannot be set to null, and is left as it is instead.
    counts: bool,
}

impl SerializeRow for Values<'_> {
    fn serialize(&self, _: &RowSerializationContext<'_>, writer: &mut RowWriter) -> Result<(), SerializationError> {
        for item in composite::fields(self.items) {
            let cell = writer.make_cell_writer();
            match item {
                Some(bytes) => cell.set_value(bytes).map_err(SerializationError::new)?,
                None if self.counts => cell.set_unset(),
                None => cell.set_null(),
            };
        }
        Ok(())
    }

    fn is_empty(&self) -> bool {
        self.items.is_empty()
    }
}
