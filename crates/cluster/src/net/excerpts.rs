//! All that one replica has for a read, in as many calls as it takes.

use std::sync::Arc;

use super::{Ask, Failure};
use crate::Coordinator;
use crate::ring::Peer;

pub struct Excerpts(Option<Ask>);

impl Excerpts {
    /// The read must go forward.
    pub fn of(ask: Ask) -> Self {
        Self(Some(ask))
    }

    /// The mutations of the next, which may be none, or `None` after the last.
    pub async fn next(&mut self, node: &Arc<Coordinator>, replica: &Arc<Peer>) -> Result<Option<Vec<u8>>, Failure> {
        let Some(ask) = self.0.take() else { return Ok(None) };
        let found = node.request_rows(replica, &ask).await?;
        self.0 = ask.after(found.cut);
        Ok(Some(found.mutations))
    }
}
