//! Turns a recorded request into a trace, which holds none of its values.

use cluster::trace::{Recording, Trace};
use cql::syntax::redact;
use model::request::{BatchEntry, Parameters, StatementRef};
use uuid::Uuid;

use crate::session::Session;

const MAX_BATCH_ENTRIES: usize = 10;
/// A time UUID counts tenths of microseconds from 1582.
const TICKS_AT_1970: u64 = 0x01B2_1DD2_1381_4000;

pub enum Traced<'a> {
    Prepare(&'a str),
    Statement(StatementRef<'a>, &'a Parameters<'a>),
    Batch(&'a [BatchEntry<'a>], &'a Parameters<'a>),
}

/// `ticks` puts those of one microsecond in order, and `salt` tells apart any others.
pub fn time_uuid(micros: i64, ticks: u64, salt: u64) -> Uuid {
    let [high, low, node @ ..] = salt.to_be_bytes();
    let ticks = TICKS_AT_1970.saturating_add_signed(micros.saturating_mul(10)) + ticks;
    uuid::Builder::from_gregorian_timestamp(ticks, u16::from_be_bytes([high, low]), &node).into_uuid()
}

impl Session {
    pub(super) fn redacted(&self, statement: StatementRef) -> String {
        match statement {
            StatementRef::Text(text) => redact(text),
            StatementRef::Prepared(id) => {
                self.database().prepared().get(id).map_or("(not prepared)".into(), |prepared| redact(&prepared.text))
            }
        }
    }

    /// Gives the id by which the client can fetch the trace. Of an error it keeps only that there was one.
    pub fn keep_trace(&self, recording: &Recording, traced: Traced, has_failed: bool) -> Uuid {
        let steps = recording.finish(if has_failed { "Answering with an error" } else { "Answering" });
        let query = |statement| vec![("query".to_owned(), self.redacted(statement))];
        let (request, mut parameters, options) = match traced {
            Traced::Prepare(text) => ("Preparing CQL3 query", query(StatementRef::Text(text)), None),
            Traced::Statement(it @ StatementRef::Text(_), options) => ("Execute CQL3 query", query(it), Some(options)),
            Traced::Statement(it, options) => ("Execute CQL3 prepared query", query(it), Some(options)),
            Traced::Batch(entries, options) => {
                let entries = entries.iter().take(MAX_BATCH_ENTRIES).enumerate();
                let queries = entries.map(|(at, entry)| (format!("query[{at}]"), self.redacted(entry.statement)));
                ("Execute batch of CQL3 queries", queries.collect(), Some(options))
            }
        };
        if let Some(options) = options {
            parameters.push(("consistency_level".into(), options.consistency.to_string()));
            parameters.push(("serial_consistency_level".into(), options.serial_consistency.to_string()));
            parameters.extend(options.page_size.map(|size| ("page_size".into(), size.to_string())));
        }
        let (node, started_at_micros) = (self.database().coordinator(), recording.started_at_micros);
        let (id, coordinator) =
            (time_uuid(started_at_micros, 0, node.env().random.u64()), node.local().storage_address);
        let client = self.client().map(|client| client.address.ip());
        node.keep_trace(Trace {
            id,
            client,
            coordinator,
            request: request.into(),
            parameters,
            started_at_micros,
            steps,
        });
        id
    }
}
