//! Ends a read that takes longer than it may.

use std::time::Duration;

use cql::restriction::Partitions;
use env::Clock;
use model::error::{ErrorKind, Replies};
use model::{Consistency, CqlError, CqlResult};

use crate::context::Context;

pub(super) struct Deadline<'a> {
    clock: &'a dyn Clock,
    consistency: Consistency,
    timeout: Duration,
    /// Set by the first check if need be, so that a short read never looks at the clock.
    at: Option<Duration>,
}

impl<'a> Deadline<'a> {
    #[inline]
    pub(super) fn new(context: &Context<'a>, partitions: &Partitions) -> CqlResult<Self> {
        let timeouts = &context.database.coordinator().timeouts;
        let timeout = match partitions {
            Partitions::Keys(_) => timeouts.read,
            Partitions::Scan => timeouts.range,
        };
        let (clock, consistency) = (context.database.clock(), context.parameters.consistency);
        let mut deadline = Self { clock, consistency, timeout, at: context.arrived.map(|arrived| arrived + timeout) };
        if deadline.at.is_some() {
            deadline.check()?;
        }
        Ok(deadline)
    }

    pub(super) fn check(&mut self) -> CqlResult<()> {
        let now = self.clock.uptime();
        if now <= *self.at.get_or_insert(now + self.timeout) {
            return Ok(());
        }
        let replies = Replies { consistency: self.consistency, received: 0, required: 1 };
        let timeout = ErrorKind::ReadTimeout { replies, data_present: false };
        Err(CqlError::new(timeout, "Operation timed out - received only 0 responses."))
    }
}
