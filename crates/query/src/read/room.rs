//! Charges a growing answer to the memory for requests, and says when it has to end.

use env::Charge;
use model::error::ErrorKind;
use model::read::Interrupt;
use model::{CqlError, invalid};

use super::reader::Limits;
use crate::context::Context;

/// An answer is looked at each time that it has grown by this much.
const STEP_BYTES: usize = 64 << 10;
/// An answer up to this size is never turned away.
const MODEST_BYTES: usize = 256 << 10;
/// A larger answer is built on a worker thread.
const INLINE_BYTES: usize = 1 << 20;
/// A page ends with the row that takes it past this size, however many rows the client asked for.
const PAGE_BYTES: usize = 4 << 20;
/// The most that any answer may take, if the node's memory for requests allows as much.
const MAX_BYTES: usize = 256 << 20;

#[derive(Default)]
pub(super) struct Room {
    seen_bytes: usize,
    charge: Option<Charge>,
}

impl Room {
    /// Whether an answer that has come to `bytes` in `rows` must end here, with more pages to follow.
    #[inline]
    pub(super) fn ends_page(
        &mut self,
        bytes: usize,
        rows: u32,
        limits: &Limits,
        context: &Context,
    ) -> Result<bool, Interrupt> {
        if bytes < self.seen_bytes + STEP_BYTES { Ok(false) } else { self.look(bytes, rows, limits, context) }
    }

    /// Makes sure of room for a row that would take the answer past `bytes`, if it is large. Many such rows at once
    /// would overrun the memory before [`Self::ends_page`] had seen them.
    #[inline]
    pub(super) fn admit(&mut self, bytes: usize, row_bytes: usize, context: &Context) -> Result<(), Interrupt> {
        if row_bytes < STEP_BYTES { Ok(()) } else { self.reserve(bytes + row_bytes, context) }
    }

    /// Makes sure of room for rows that are kept until all are known, and so cannot be paged.
    pub(super) fn hold(&mut self, bytes: usize, rows: u32, context: &Context) -> Result<(), Interrupt> {
        let unpaged = Limits { left: u64::MAX, per_partition: u64::MAX, page: None };
        self.ends_page(bytes, rows, &unpaged, context).map(drop)
    }

    fn reserve(&mut self, bytes: usize, context: &Context) -> Result<(), Interrupt> {
        if bytes > INLINE_BYTES {
            context.may_block()?;
        }
        let pool = &context.database.env().memory.requests;
        let charge = self.charge.get_or_insert_with(|| pool.charge());
        let others = pool.used().saturating_sub(charge.bytes());
        if bytes > MODEST_BYTES && others >= pool.limit() {
            let message = "Too many large answers are in flight. Try again, or ask for smaller pages.";
            return Err(CqlError::new(ErrorKind::Overloaded, message).into());
        }
        // It is copied once on its way to the socket.
        charge.resize(2 * bytes);
        Ok(())
    }

    fn look(&mut self, bytes: usize, rows: u32, limits: &Limits, context: &Context) -> Result<bool, Interrupt> {
        self.reserve(bytes, context)?;
        self.seen_bytes = bytes;
        let pool = &context.database.env().memory.requests;
        let most = (pool.limit() / 2).min(MAX_BYTES);
        match limits.page {
            None if bytes > most && rows > 1 => {
                Err(invalid!("The result is larger than {} MiB. Ask for it in pages.", most >> 20).into())
            }
            None => Ok(false),
            // A client whose LIMIT fits one page may never ask for a second.
            Some(page) if limits.left <= u64::from(page - rows) => Ok(bytes > most),
            Some(_) => Ok(bytes > PAGE_BYTES || pool.used() > pool.limit() / 2),
        }
    }
}
