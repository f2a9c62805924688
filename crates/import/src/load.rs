//! Cuts the items of a file into requests of a modest size, of which a few are under way at a time.

use std::collections::VecDeque;

use anyhow::{Context, Result};
use cql::import::Item;
use cql::syntax::ast::Joined;
use model::row::{Deletion, Life, Stamp};
use model::schema::{Quoted, Table};
use scylla::statement::prepared::PreparedStatement;

use crate::counters::DeletedCounters;
use crate::progress::Progress;
use crate::server::{Pending, Server};
use crate::sstable::{Sink, Sstable};

const UNDER_WAY: usize = 8;

/// The loading of one table.
pub struct Load<'a> {
    pub server: &'a Server,
    table: &'a Table,
    statement: PreparedStatement,
    /// A request ends with the item that takes it to this size, even in the middle of a row.
    request_bytes: usize,
    /// The server's `gc_grace_seconds` for it.
    grace: u32,
    counters: Option<DeletedCounters<'a>>,
}

/// What to send of a file.
#[derive(Clone, Copy)]
pub enum Part {
    All,
    /// What is dead at this second, and has been for so long that the server may have purged it.
    PurgeableAt(u32),
}

impl<'a> Load<'a> {
    /// `table` is as the snapshot has it, and `target` as the server does.
    pub fn new(
        server: &'a Server,
        table: &'a Table,
        target: &Table,
        counters: Option<DeletedCounters<'a>>,
        request_bytes: usize,
    ) -> Result<Self> {
        let columns = Joined(table.columns[table.primary_key().len()..].iter().map(|column| Quoted(&column.name)));
        let statement = server.prepare(&format!("IMPORT INTO {table} ({columns}) VALUES ?"))?;
        Ok(Self { server, table, statement, request_bytes, grace: target.options.gc_grace_seconds, counters })
    }

    /// Returns once the server has it all, which the joining of counters relies on. Gives the first second at which any
    /// of it may be purged.
    pub fn send(&self, sstable: &Sstable, part: Part, progress: &mut Progress) -> Result<u32> {
        let (key, clustering, request, under_way) = Default::default();
        let (open, is_in_head, first_purge) = (Open::Nothing, true, u32::MAX);
        let mut sender =
            Sender { load: self, part, key, clustering, is_in_head, open, request, under_way, first_purge };
        sstable.read(self.table, &mut sender, progress)?;
        sender.flush(0).with_context(|| format!("cannot import {sstable}"))?;
        Ok(sender.first_purge)
    }
}

/// How much of the present place the request has named. It is named only once there is something to put there.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Open {
    Nothing,
    Partition,
    Row,
}

struct Sender<'a> {
    load: &'a Load<'a>,
    part: Part,
    key: Vec<u8>,
    clustering: Vec<u8>,
    is_in_head: bool,
    open: Open,
    request: Vec<u8>,
    under_way: VecDeque<Pending>,
    first_purge: u32,
}

impl Sender<'_> {
    fn wants(&mut self, stamp: Stamp) -> bool {
        let purge = stamp.deleted_at().map_or(u32::MAX, |at| at.saturating_add(self.load.grace));
        let purge = if let Life::Expires { at, .. } = stamp.life { purge.max(at) } else { purge };
        self.first_purge = self.first_purge.min(purge);
        match self.part {
            Part::All => true,
            Part::PurgeableAt(now) => purge <= now,
        }
    }

    fn wanted(&mut self, deletion: Deletion) -> Deletion {
        if deletion.stamp().is_some_and(|stamp| self.wants(stamp)) { deletion } else { Deletion::NONE }
    }

    fn put(&mut self, item: Item) -> Result<()> {
        if self.open == Open::Nothing {
            Item::Partition(&self.key).put(&mut self.request);
        }
        if self.open < Open::Row && matches!(item, Item::Cell(_)) {
            let (clustering, deletion) = (&self.clustering, Deletion::NONE);
            let row =
                if self.is_in_head { Item::Head(deletion) } else { Item::Row { clustering, liveness: None, deletion } };
            row.put(&mut self.request);
        }
        item.put(&mut self.request);
        self.open = if matches!(item, Item::Range { .. }) { Open::Partition } else { Open::Row };
        if self.request.len() >= self.load.request_bytes { self.flush(UNDER_WAY - 1) } else { Ok(()) }
    }

    /// Sends the request, and waits until no more than `left` are under way.
    fn flush(&mut self, left: usize) -> Result<()> {
        let Load { server, statement, .. } = self.load;
        if !self.request.is_empty() {
            self.under_way.push_back(server.start(statement, std::mem::take(&mut self.request)));
            self.open = Open::Nothing;
        }
        self.under_way.drain(..self.under_way.len().saturating_sub(left)).try_for_each(|pending| server.finish(pending))
    }
}

impl Sink for Sender<'_> {
    fn item(&mut self, mut item: Item) -> Result<()> {
        let is_wanted = match &mut item {
            Item::Partition(key) => {
                (*key).clone_into(&mut self.key);
                (self.open, self.is_in_head) = (Open::Nothing, true);
                false
            }
            Item::Row { clustering, liveness, deletion } => {
                (*clustering).clone_into(&mut self.clustering);
                (self.open, self.is_in_head) = (self.open.min(Open::Partition), false);
                (*liveness, *deletion) = (liveness.filter(|&stamp| self.wants(stamp)), self.wanted(*deletion));
                liveness.is_some() || !deletion.is_none()
            }
            Item::Head(deletion) | Item::Range { deletion, .. } => !self.wanted(*deletion).is_none(),
            Item::Cell(cell) => {
                if let Some(counters) = self.load.counters.as_ref().filter(|_| cell.stamp.is_tombstone()) {
                    let row = (!self.is_in_head).then_some(&self.clustering[..]);
                    cell.stamp.timestamp = counters.timestamp(&self.key, row, cell.stamp.timestamp)?;
                }
                self.wants(cell.stamp)
            }
        };
        if is_wanted { self.put(item) } else { Ok(()) }
    }
}
