//! A read, as one node asks it of another.

use std::ops::Bound;

use model::index::Lookup;
use model::key::{KeyRange, position};
use model::read::{Partitions, ReadCommand, Resume, Slices};
use model::schema::TableId;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use storage::Cut;

/// A [`ReadCommand`] that owns its parts, and how many live rows are enough.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ask {
    pub table: TableId,
    pub keys: Keys,
    slices: Slices,
    pub reversed: bool,
    pub resume: Option<Cut>,
    pub now: u32,
    pub rows: u32,
    /// At most one. Each of two might hold on another replica, and both on none.
    pub lookups: Vec<Lookup>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Keys {
    One(ByteBuf),
    Range(Bound<ByteBuf>, Bound<ByteBuf>),
}

impl Ask {
    pub fn new(command: &ReadCommand, rows: u32) -> Self {
        let keys = match command.partitions {
            Partitions::One(key) => Keys::One(ByteBuf::from(key)),
            Partitions::Range { start, end } => Keys::Range(start.map(ByteBuf::from), end.map(ByteBuf::from)),
        };
        let resume = command.resume.map(|Resume { key, position }| Cut { key: key.into(), position: position.into() });
        let ReadCommand { table, reversed, now, .. } = *command;
        let lookups = command.lookups.iter().take(1).cloned().collect();
        Self { table, keys, slices: command.slices.clone(), reversed, resume, now, rows, lookups }
    }

    /// For all that a table has in a range.
    pub fn of_range(table: TableId, range: &KeyRange, now: u32, rows: u32) -> Self {
        let (slices, start) = (Slices::all(), Bound::Included(&range.start[..]));
        let partitions = Partitions::Range { start, end: range.end_bound() };
        Self::new(&ReadCommand { partitions, ..ReadCommand::of(table, &[], &slices, now) }, rows)
    }

    /// What asks for the rest after an excerpt of a forward read, if there is any.
    pub fn after(mut self, cut: Option<Cut>) -> Option<Self> {
        let is_at_end = cut.as_ref()?.position == position::LAST;
        self.advance(cut?, is_at_end).then_some(self)
    }

    /// No key that it asks for is lower.
    pub fn first_key(&self) -> &[u8] {
        match &self.keys {
            Keys::One(key) | Keys::Range(Bound::Included(key) | Bound::Excluded(key), _) => key,
            Keys::Range(Bound::Unbounded, _) => &[],
        }
    }

    /// Ends a range before the bound `limit`, and says whether it went on past that.
    pub fn stop_before(&mut self, limit: &[u8]) -> bool {
        let Keys::Range(_, end) = &mut self.keys else { return false };
        let goes_on = reaches(end.as_ref().map(AsRef::as_ref), limit);
        if goes_on {
            *end = Bound::Excluded(limit.to_vec().into());
        }
        goes_on
    }

    pub fn command(&self) -> ReadCommand<'_> {
        let partitions = match &self.keys {
            Keys::One(key) => Partitions::One(key),
            Keys::Range(start, end) => {
                Partitions::Range { start: start.as_ref().map(AsRef::as_ref), end: end.as_ref().map(AsRef::as_ref) }
            }
        };
        let resume = self.resume.as_ref().map(|cut| Resume { key: &cut.key, position: &cut.position });
        let Self { table, reversed, now, .. } = *self;
        ReadCommand { table, partitions, slices: &self.slices, reversed, resume, now, lookups: &self.lookups }
    }

    /// Goes on from `cut`, or else from the partition after it. False if there is nothing more to ask.
    pub fn advance(&mut self, cut: Cut, next_partition: bool) -> bool {
        let bound = if next_partition { Bound::Excluded } else { Bound::Included };
        match &mut self.keys {
            Keys::One(_) if next_partition => return false,
            Keys::One(_) => {}
            Keys::Range(start, _) => *start = bound(cut.key.clone().into()),
        }
        self.resume = Some(cut);
        true
    }
}

/// Whether a range with this `end` may have keys from `limit` on.
pub fn reaches(end: Bound<&[u8]>, limit: &[u8]) -> bool {
    match end {
        Bound::Included(end) => limit <= end,
        Bound::Excluded(end) => limit < end,
        Bound::Unbounded => true,
    }
}
