//! Writes one response, in place, at the end of a connection's output.

use model::request::{ColumnSpec, Event, ResultSink, Signature};
use model::schema::{Change, SchemaEvent, SchemaObject};
use model::{CqlError, invalid};

use crate::data_type::put_type;
use crate::envelope::{self, HEADER_BYTES, RESPONSE, flag, reply};
use crate::error::put_error;
use crate::notation::Put;
use crate::startup::put_supported;
use crate::{MAX_RESPONSE_BYTES, Version};

const EVENT_STREAM: i16 = -1;

/// The kinds of RESULT.
mod kind {
    pub const VOID: i32 = 1;
    pub const ROWS: i32 = 2;
    pub const SET_KEYSPACE: i32 = 3;
    pub const PREPARED: i32 = 4;
    pub const SCHEMA_CHANGE: i32 = 5;
}

/// The flags of a result's metadata.
mod meta {
    pub const ONE_TABLE: i32 = 0x01;
    pub const MORE_PAGES: i32 = 0x02;
    pub const NO_COLUMNS: i32 = 0x04;
    pub const CHANGED: i32 = 0x08;
}

/// Where the fields of a Rows result are, from the start of its envelope.
const FLAGS_AT: usize = HEADER_BYTES + 4;
const PAGING_STATE_AT: usize = FLAGS_AT + 8;

/// Whether a client wants its rows described.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metadata<'a> {
    Send,
    Skip,
    /// The client has the columns from PREPARE. From v5 on it says which, so it can be told that they changed.
    Prepared {
        skip: bool,
        known_id: Option<&'a [u8]>,
    },
}

/// A response being written. It must end in one of the methods that take `self`, each of which but
/// [`Self::rows`] replaces any rows written so far.
#[must_use]
pub struct Response<'a> {
    out: &'a mut Vec<u8>,
    start: usize,
    version: Version,
    metadata: Metadata<'a>,
    row_count_at: usize,
    too_large: bool,
    warnings: Vec<String>,
}

impl<'a> Response<'a> {
    #[inline]
    pub fn new(out: &'a mut Vec<u8>, version: Version, stream: i16) -> Self {
        let start = out.len();
        let flags = if version == Version::V6 { flag::USE_BETA } else { 0 };
        let [high, low] = stream.to_be_bytes();
        out.extend_from_slice(&[RESPONSE | version as u8, flags, high, low, reply::RESULT, 0, 0, 0, 0]);
        Self { out, start, version, metadata: Metadata::Send, row_count_at: 0, too_large: false, warnings: Vec::new() }
    }

    /// Appends an event for a client that has registered for it.
    pub fn event(out: &'a mut Vec<u8>, version: Version, event: &Event) {
        Self::new(out, version, EVENT_STREAM).end_with(reply::EVENT, |out| {
            let (kind, change, node) = match event {
                Event::Schema(event) => {
                    out.put_string("SCHEMA_CHANGE");
                    return put_schema_change(out, event);
                }
                Event::NewNode(node) => ("TOPOLOGY_CHANGE", "NEW_NODE", node),
                Event::RemovedNode(node) => ("TOPOLOGY_CHANGE", "REMOVED_NODE", node),
                Event::Up(node) => ("STATUS_CHANGE", "UP", node),
                Event::Down(node) => ("STATUS_CHANGE", "DOWN", node),
            };
            out.put_string(kind);
            out.put_string(change);
            out.put_address(node.ip());
            out.put_int(node.port().into());
        });
    }

    /// Names its trace in the last response of `out`, which is finished and begins at `start`.
    pub fn set_trace_id(out: &mut Vec<u8>, start: usize, id: [u8; 16]) {
        out[start + 1] |= flag::TRACING;
        out.splice(start + HEADER_BYTES..start + HEADER_BYTES, id);
        envelope::set_body_length(&mut out[start..]);
    }

    /// Whether a finished response is an error.
    pub fn is_error(envelope: &[u8]) -> bool {
        envelope[4] == reply::ERROR
    }

    #[inline]
    pub fn set_metadata(&mut self, metadata: Metadata<'a>) {
        self.metadata = metadata;
    }

    #[inline]
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Leaves the output as it was, and returns the warnings.
    #[inline]
    pub fn discard(self) -> Vec<String> {
        self.out.truncate(self.start);
        self.warnings
    }

    pub fn ready(self) {
        self.end_with(reply::READY, |_| {});
    }

    pub fn supported(self) {
        self.end_with(reply::SUPPORTED, put_supported);
    }

    /// Drivers go by this name to send a role and its password.
    pub fn authenticate(self) {
        self.end_with(reply::AUTHENTICATE, |out| out.put_string("org.apache.cassandra.auth.PasswordAuthenticator"));
    }

    pub fn auth_success(self) {
        self.end_with(reply::AUTH_SUCCESS, |out| out.put_bytes(None));
    }

    pub fn error(self, error: &CqlError) {
        let version = self.version;
        self.end_with(reply::ERROR, |out| put_error(out, error, version));
    }

    #[inline]
    pub fn void(self) {
        self.result(kind::VOID, |_| {});
    }

    /// Ends with the rows that were received as a [`ResultSink`].
    #[inline]
    pub fn rows(self) {
        if self.too_large {
            return self.error(&invalid!("The result exceeds {MAX_RESPONSE_BYTES} bytes: ask for smaller pages"));
        }
        self.end();
    }

    pub fn set_keyspace(self, keyspace: &str) {
        self.result(kind::SET_KEYSPACE, |out| out.put_string(keyspace));
    }

    pub fn schema_change(self, event: &SchemaEvent) {
        self.result(kind::SCHEMA_CHANGE, |out| put_schema_change(out, event));
    }

    pub fn prepared(self, signature: &Signature) {
        let Signature { id, markers, partition_key_markers, columns, result_metadata_id } = signature;
        let version = self.version;
        self.result(kind::PREPARED, |out| {
            out.put_short_bytes(id);
            if version >= Version::V5 {
                out.put_short_bytes(result_metadata_id);
            }

            let flags = table_flag(markers);
            out.put_int(flags);
            out.put_int(markers.len() as i32);
            if version >= Version::V4 {
                // A batch over several tables has no one key to be routed by.
                let key = if flags & meta::ONE_TABLE != 0 { partition_key_markers.as_slice() } else { &[] };
                out.put_int(key.len() as i32);
                key.iter().for_each(|&marker| out.put_short(marker));
            }
            put_columns(out, markers, flags, version);

            let flags = if columns.is_empty() { meta::NO_COLUMNS } else { table_flag(columns) };
            out.put_int(flags);
            out.put_int(columns.len() as i32);
            put_columns(out, columns, flags, version);
        });
    }

    #[inline]
    fn result(self, kind: i32, put: impl FnOnce(&mut Vec<u8>)) {
        self.end_with(reply::RESULT, |out| {
            out.put_int(kind);
            put(out);
        });
    }

    #[inline]
    fn end_with(self, opcode: u8, put_body: impl FnOnce(&mut Vec<u8>)) {
        self.out.truncate(self.start + HEADER_BYTES);
        self.out[self.start + 4] = opcode;
        put_body(self.out);
        self.end();
    }

    #[inline]
    fn end(mut self) {
        if !self.warnings.is_empty() && self.version >= Version::V4 {
            self.out[self.start + 1] |= flag::WARNING;
            let warnings = std::mem::take(&mut self.warnings);
            self.insert(HEADER_BYTES, |out| out.put_strings(&warnings));
        }
        envelope::set_body_length(&mut self.out[self.start..]);
    }

    /// Writes a field that precedes the rows but is known only after them.
    fn insert(&mut self, at: usize, put: impl FnOnce(&mut Vec<u8>)) {
        let end = self.out.len();
        put(self.out);
        let length = self.out.len() - end;
        self.out[self.start + at..].rotate_right(length);
    }
}

impl ResultSink for Response<'_> {
    #[inline]
    fn begin(&mut self, columns: &[ColumnSpec], prepared_id: Option<&[u8; 16]>) {
        let (skip, new_id) = match (self.metadata, prepared_id) {
            (Metadata::Skip, _) => (true, None),
            (Metadata::Prepared { known_id: Some(known), .. }, Some(id)) if known != id => (false, Some(id)),
            (Metadata::Prepared { skip, .. }, Some(_)) => (skip, None),
            (Metadata::Prepared { .. }, None) | (Metadata::Send, _) => (false, None),
        };
        let flags = table_flag(columns)
            | if skip { meta::NO_COLUMNS } else { 0 }
            | if new_id.is_some() { meta::CHANGED } else { 0 };

        let out = &mut *self.out;
        out.truncate(self.start + HEADER_BYTES);
        out.put_int(kind::ROWS);
        out.put_int(flags);
        out.put_int(columns.len() as i32);
        if let Some(id) = new_id {
            out.put_short_bytes(id);
        }
        if !skip {
            put_columns(out, columns, flags, self.version);
        }
        self.row_count_at = out.len();
        out.put_int(0);
    }

    #[inline(always)]
    fn cell(&mut self, value: Option<&[u8]>) {
        if self.out.len() - self.start + value.map_or(0, <[u8]>::len) > MAX_RESPONSE_BYTES {
            self.too_large = true;
        } else {
            self.out.put_bytes(value);
        }
    }

    #[inline]
    fn finish(&mut self, rows: u32, paging_state: Option<&[u8]>) {
        self.out[self.row_count_at..][..4].copy_from_slice(&rows.to_be_bytes());
        if paging_state.is_some() {
            self.out[self.start + FLAGS_AT + 3] |= meta::MORE_PAGES as u8;
            self.insert(PAGING_STATE_AT, |out| out.put_bytes(paging_state));
        }
    }

    fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }
}

/// [`meta::ONE_TABLE`] if the columns' table can be named once for all of them.
#[inline]
fn table_flag(columns: &[ColumnSpec]) -> i32 {
    // The names are nearly always shared, which spares comparing them.
    let same = |a: &str, b: &str| std::ptr::eq(a, b) || a == b;
    match columns {
        [first, rest @ ..]
            if rest.iter().all(|c| same(&c.keyspace, &first.keyspace) && same(&c.table, &first.table)) =>
        {
            meta::ONE_TABLE
        }
        _ => 0,
    }
}

fn put_columns(out: &mut Vec<u8>, columns: &[ColumnSpec], flags: i32, version: Version) {
    for (index, column) in columns.iter().enumerate() {
        if index == 0 || flags & meta::ONE_TABLE == 0 {
            out.put_string(&column.keyspace);
            out.put_string(&column.table);
        }
        out.put_string(&column.name);
        put_type(out, &column.ty, version);
    }
}

fn put_schema_change(out: &mut Vec<u8>, event: &SchemaEvent) {
    out.put_string(match event.change {
        Change::Created => "CREATED",
        Change::Updated => "UPDATED",
        Change::Dropped => "DROPPED",
    });
    let (target, name) = match &event.object {
        SchemaObject::Keyspace => ("KEYSPACE", None),
        SchemaObject::Table(name) => ("TABLE", Some(name)),
        SchemaObject::Type(name) => ("TYPE", Some(name)),
    };
    out.put_string(target);
    out.put_string(&event.keyspace);
    if let Some(name) = name {
        out.put_string(name);
    }
}
