//! What a session is asked and what it answers, and how a request's values meet a statement's markers.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use model::read::{Interrupt, Pace};
use model::request::{ColumnSpec, Parameters};
use model::schema::SchemaEvent;
use model::types::Bound;
use model::{CqlError, CqlResult, invalid};

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub parameters: &'a Parameters<'a>,
    pub pace: Pace,
    /// What the session's writer reports when this request's write is done.
    pub tag: u64,
    /// The node's uptime when it came, if it has had to wait since.
    pub arrived: Option<Duration>,
}

/// What to answer.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Void,
    /// The sink has them.
    Rows,
    /// Void, or the write's error, once the writer reports the tag.
    VoidWhenDone,
    /// The sink's rows, or the write's error, once the writer reports the tag.
    RowsWhenDone,
    SetKeyspace(Arc<str>),
    SchemaChange(SchemaEvent),
}

impl Request<'_> {
    pub(crate) fn may_block(&self) -> Result<(), Interrupt> {
        if self.pace == Pace::Blocking { Ok(()) } else { Err(Interrupt::WouldRunLong) }
    }
}

/// The error of a request that was run at [`Pace::Blocking`].
pub fn failure(interrupt: Interrupt) -> CqlError {
    match interrupt {
        Interrupt::Failed(error) => error,
        _ => unreachable!("work that may block does"),
    }
}

#[inline]
pub(crate) fn check_bound(markers: usize, values: &[Bound]) -> CqlResult<()> {
    if values.len() == markers { Ok(()) } else { Err(invalid!("Invalid amount of bind variables")) }
}

/// Values that came with names, in the order of `markers`. A marker whose name is missing is left out.
#[inline]
pub(crate) fn by_name<'a>(markers: &[ColumnSpec], parameters: &Parameters<'a>) -> Option<Vec<Bound<'a>>> {
    if parameters.names.is_empty() {
        return None;
    }
    // Reversed, so that the first of two values with one name counts.
    let named: HashMap<_, _> = parameters.names.iter().copied().zip(parameters.values.iter().copied()).rev().collect();
    Some(markers.iter().filter_map(|marker| named.get(marker.name.as_str()).copied()).collect())
}

/// Cassandra starts the message with a capital in a batch only.
#[inline]
pub(crate) fn check_value_count(there: &str, markers: usize, values: &[Bound]) -> CqlResult<()> {
    if markers != values.len() {
        return Err(invalid!("{there} were {markers} markers(?) in CQL but {} bound variables", values.len()));
    }
    Ok(())
}
