//! What a client sends with a statement, and what it gets back.
//!
//! The protocol decodes requests into these types and the query layer consumes them, so neither needs the
//! other. Everything in a request borrows from the connection's buffer.

use std::net::SocketAddr;
use std::ops::Range;
use std::sync::Arc;

use crate::schema::SchemaEvent;
use crate::types::Bound;
use crate::{Consistency, CqlType};

/// The options of a QUERY, EXECUTE or BATCH message.
#[derive(Clone, Copy, Debug)]
pub struct Parameters<'a> {
    pub consistency: Consistency,
    pub serial_consistency: Consistency,
    /// For a batch, the values of all its statements, one after the other.
    pub values: &'a [Bound<'a>],
    /// One name for each value, or none if the values are positional.
    pub names: &'a [&'a str],
    /// `None` also stands for a page size that is not positive.
    pub page_size: Option<u32>,
    pub paging_state: Option<&'a [u8]>,
    pub timestamp_micros: Option<i64>,
    /// Overrides the connection's keyspace.
    pub keyspace: Option<&'a str>,
    /// Overrides the clock by which cells expire.
    pub now_in_seconds: Option<u32>,
}

impl Default for Parameters<'_> {
    fn default() -> Self {
        Self {
            consistency: Consistency::One,
            serial_consistency: Consistency::Serial,
            values: &[],
            names: &[],
            page_size: None,
            paging_state: None,
            timestamp_micros: None,
            keyspace: None,
            now_in_seconds: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BatchKind {
    Logged,
    Unlogged,
    Counter,
}

/// One statement of a BATCH message.
#[derive(Clone, Debug)]
pub struct BatchEntry<'a> {
    pub statement: StatementRef<'a>,
    /// Its share of [`Parameters::values`].
    pub values: Range<usize>,
}

#[derive(Clone, Copy, Debug)]
pub enum StatementRef<'a> {
    Text(&'a str),
    /// The id of a prepared statement.
    Prepared(&'a [u8]),
}

/// Describes a column of a result, or a bind marker.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnSpec {
    pub keyspace: Arc<str>,
    pub table: Arc<str>,
    pub name: String,
    pub ty: CqlType,
}

/// The answer to PREPARE.
#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub id: [u8; 16],
    pub markers: Vec<ColumnSpec>,
    /// The marker of each partition key column, in key order. Empty unless every one has its own.
    pub partition_key_markers: Vec<u16>,
    /// Empty unless the statement is a SELECT.
    pub columns: Vec<ColumnSpec>,
    /// A digest of `columns`, by which a v5 client learns that they have changed.
    pub result_metadata_id: [u8; 16],
}

/// Receives a result while it is being computed.
///
/// Rows arrive as `begin`, then every cell in row order, then `finish`. If the request ends in an error or
/// has to be run again, whatever was received is void, except that an error keeps its warnings.
pub trait ResultSink: Send {
    /// `prepared_id` is the [`Signature::result_metadata_id`] of a prepared SELECT. Without it the client
    /// cannot know the columns, which must then be sent even if it asked to skip them.
    fn begin(&mut self, columns: &[ColumnSpec], prepared_id: Option<&[u8; 16]>);

    fn cell(&mut self, value: Option<&[u8]>);

    fn finish(&mut self, rows: u32, paging_state: Option<&[u8]>);

    /// May come at any time, with any kind of result.
    fn warn(&mut self, warning: String);
}

/// What a client can register to be told of. A node is named by the address at which it serves clients.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    Schema(SchemaEvent),
    NewNode(SocketAddr),
    RemovedNode(SocketAddr),
    Up(SocketAddr),
    Down(SocketAddr),
}
