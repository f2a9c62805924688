//! Which memtables take writes, which wait to be flushed, and how much of the commit log they need.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use model::mutation::mutations;
use model::schema::TableId;

use crate::error::{Result, StorageError};
use crate::log::LogPosition;
use crate::memtable::{Memtable, Scratch};
use crate::shared::Shared;
use crate::table::TableStore;

/// How many mutations are prefetched and then applied together.
const AT_A_TIME: usize = 256;

#[derive(Default)]
pub struct Memtables {
    /// The end of the last record applied. Records are applied whole and in order.
    pub applied: LogPosition,
    /// A table that has had no write since its last flush has none.
    active: BTreeMap<TableId, Unflushed>,
    active_bytes: usize,
    /// Oldest first, each with the position up to which it holds its table's writes.
    frozen: VecDeque<(Unflushed, LogPosition)>,
    frozen_bytes: usize,
    /// The share of the oldest that has been written out.
    flushed_share: f64,
    /// Why the last flush failed, unless one has succeeded since, and how many have failed.
    pub flush_failure: Option<StorageError>,
    pub failed_flushes: u64,
    scratch: Scratch,
}

#[derive(Clone)]
pub struct Unflushed {
    pub table: Arc<TableStore>,
    pub memtable: Arc<Memtable>,
    bytes: usize,
    first_segment: u64,
}

impl Memtables {
    /// Applies the mutations of a durable record that ends at `end`, to those tables that `need` it and exist.
    pub fn apply(&mut self, shared: &Shared, end: LogPosition, record: &[u8], need: impl Fn(TableId) -> bool) {
        let (mut mutations, mut full) = (mutations(record).peekable(), Vec::new());
        while let Some(id) = mutations.peek().map(|mutation| mutation.table) {
            let keys = mutations.clone().take(AT_A_TIME).take_while(|it| it.table == id).map(|it| it.key);
            let of_table = std::iter::from_fn(|| mutations.next_if(|mutation| mutation.table == id)).take(AT_A_TIME);
            if !need(id) || !(self.active.contains_key(&id) || self.activate(shared, id, end.segment)) {
                of_table.for_each(drop);
                continue;
            }
            let active = self.active.get_mut(&id).expect("it was just activated");
            active.memtable.prefetch(keys, &mut self.scratch);
            let grown: isize = of_table.map(|mutation| active.memtable.apply(&mutation, &mut self.scratch)).sum();
            active.bytes = active.bytes.strict_add_signed(grown);
            active.memtable.charge(active.bytes);
            self.active_bytes = self.active_bytes.strict_add_signed(grown);
            // A search scans the vectors of a memtable, so it must stay small.
            if active.memtable.has_vectors && active.bytes > shared.limits.index_bytes {
                full.push(id);
            }
        }
        self.applied = end;

        full.into_iter().for_each(|id| self.freeze(shared, id));
        while self.active_bytes > shared.limits.flush_bytes
            && let Some((&largest, _)) = self.active.iter().max_by_key(|(_, active)| active.bytes)
        {
            self.freeze(shared, largest);
        }
    }

    /// Gives a table a memtable, unless it has been dropped.
    fn activate(&mut self, shared: &Shared, id: TableId, first_segment: u64) -> bool {
        let Some(table) = shared.table(id) else { return false };
        let memtable = Memtable::new(Some(&shared.env.memory.memtables), &table.version.load().settings.indexes);
        let bytes = size_of::<Memtable>();
        table.update(|version| version.memtables.push(memtable.clone()));
        self.active.insert(id, Unflushed { table, memtable, bytes, first_segment });
        self.active_bytes += bytes;
        true
    }

    /// Queues a table's memtable to be flushed. Later writes go to a new one.
    pub fn freeze(&mut self, shared: &Shared, id: TableId) {
        if let Some(active) = self.active.remove(&id) {
            self.active_bytes -= active.bytes;
            self.frozen_bytes += active.bytes;
            self.frozen.push_back((active, self.applied));
            shared.flush.raise();
        }
    }

    pub fn freeze_if_over(&mut self, shared: &Shared, id: TableId, bytes: usize) {
        if self.active.get(&id).is_some_and(|active| active.bytes > bytes) {
            self.freeze(shared, id);
        }
    }

    pub fn active_tables(&self) -> Vec<TableId> {
        self.active.keys().copied().collect()
    }

    /// The table of each memtable that waits to be flushed.
    pub fn to_flush(&self) -> impl Iterator<Item = TableId> {
        self.frozen.iter().map(|(frozen, _)| frozen.table.id)
    }

    pub fn next_to_flush(&self) -> Option<(Unflushed, LogPosition)> {
        self.frozen.front().cloned()
    }

    /// The position up to which the last queued flush of any of `tables` goes.
    pub fn queued_through(&self, tables: impl Fn(TableId) -> bool) -> Option<LogPosition> {
        self.frozen.iter().rfind(|(frozen, _)| tables(frozen.table.id)).map(|&(_, through)| through)
    }

    /// Whether every flush that was queued up to `position` is done.
    pub fn flushed_through(&self, position: LogPosition) -> bool {
        self.frozen.front().is_none_or(|&(_, through)| through > position)
    }

    /// Lets go of a memtable whose flush is over.
    pub fn flushed(&mut self, shared: &Shared, memtable: &Arc<Memtable>) {
        (self.flush_failure, self.flushed_share) = (None, 0.0);
        if let Some((done, _)) = self.frozen.pop_front_if(|(frozen, _)| Arc::ptr_eq(&frozen.memtable, memtable)) {
            self.frozen_bytes -= done.bytes;
        }
        announce(shared);
    }

    /// Notes that the flush under way has reached a token.
    pub fn flushing(&mut self, shared: &Shared, token: u64) {
        self.flushed_share = token as f64 / u64::MAX as f64;
        announce(shared);
    }

    pub fn flush_failed(&mut self, shared: &Shared, error: StorageError) {
        (self.flush_failure, self.failed_flushes) = (Some(error), self.failed_flushes + 1);
        announce(shared);
    }

    /// Lets go of a table's memtables unflushed.
    pub fn discard(&mut self, shared: &Shared, id: TableId) {
        self.active_bytes -= self.active.remove(&id).map_or(0, |active| active.bytes);
        self.frozen.retain(|(frozen, _)| frozen.table.id != id);
        self.frozen_bytes = self.frozen.iter().map(|(frozen, _)| frozen.bytes).sum();
        announce(shared);
    }

    /// Whether more may be written: yes, `None` until a flush gets further, or the error that keeps it from that.
    /// The last quarter of the memory opens as the flush goes on, so writers slow to its pace instead of stopping.
    pub fn room(&self, shared: &Shared) -> Option<Result<()>> {
        let open_bytes = shared.limits.stall_bytes as f64 * (0.75 + 0.25 * self.flushed_share);
        let own_bytes = self.active_bytes + self.frozen_bytes;
        // Reads may still hold some that have been flushed.
        let held_bytes = shared.env.memory.memtables.used().saturating_sub(own_bytes + shared.limits.stall_bytes / 4);
        let full = (own_bytes + held_bytes) as f64 > open_bytes;
        if full { self.flush_failure.clone().map(Err) } else { Some(Ok(())) }
    }

    /// The oldest segment still needed as `newest` begins. Tables that hold the log back too far are flushed, so
    /// that one which is seldom written does not make it grow.
    pub fn release_log(&mut self, shared: &Shared, newest: u64) -> u64 {
        for id in self.active_tables() {
            if newest - self.active[&id].first_segment >= shared.limits.log_segments {
                self.freeze(shared, id);
            }
        }
        let unflushed = self.active.values().chain(self.frozen.iter().map(|(frozen, _)| frozen));
        unflushed.map(|unflushed| unflushed.first_segment).min().unwrap_or(newest)
    }
}

/// Wakes those who may be waiting for memory or for a flush.
fn announce(shared: &Shared) {
    shared.queue.signal.raise();
    shared.progress.raise();
}
