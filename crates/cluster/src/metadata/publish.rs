//! Puts new metadata to use: in the journal, the store and the ring, and then for requests and clients.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use model::key::Partitioner;
use model::request::Event;
use model::schema::{SchemaCommand, StorageSettings, Table, TableId};
use openraft::EntryPayload;
use storage::StorageError;

use super::log::{Record, random_id};
use super::{Change, Marks, Member, Metadata, Proposal, Turn};
use crate::{Coordinator, paxos, view, write};

impl Metadata {
    /// All that the store has: the users' tables and the node's own.
    pub fn stored_tables(&self, partitioner: Partitioner) -> impl Iterator<Item = (TableId, StorageSettings)> {
        self.schema.tables().flat_map(move |table| self.stored_for(table, partitioner)).chain(write::shelves())
    }

    /// Whether all that `command` does is to have a view count as built, which is no news for the store or for clients.
    fn is_end_of_build(&self, command: &SchemaCommand) -> bool {
        let [new] = command.changed_tables() else { return false };
        self.unbuilt_view(new.id).is_some_and(|old| old.with_view_built(true) == **new)
    }

    fn stored_for(
        &self,
        table: &Table,
        partitioner: Partitioner,
    ) -> impl Iterator<Item = (TableId, StorageSettings)> + use<> {
        let settings = StorageSettings { repairs: self.repairs(), ..table.storage_settings(partitioner) };
        let paxos = (!self.is_solitary()).then(|| (paxos::state_table(table.id), paxos::settings(self.rounds.erased)));
        let queue = table.view.as_ref().map(|_| (view::queue_table(table.id), write::shelf_settings()));
        [(table.id, settings)].into_iter().chain(paxos).chain(queue)
    }
}

impl Coordinator {
    /// Adds a record to the journal, and acts on it. Blocks.
    pub(super) fn record(self: &Arc<Self>, record: Record) -> Result<(), StorageError> {
        let mut log = self.consensus.log.lock();
        let Some(new) = log.stored.metadata_after(&record) else { return log.append(record) };
        let old = self.metadata();
        let commands = match &record {
            Record::Applied(entry) => match &entry.payload {
                EntryPayload::Normal(Proposal { change: Change::Schema(command), .. }) => vec![command.clone()],
                EntryPayload::Normal(Proposal { change: Change::Turn(Turn::Abort | Turn::Abandon(_)), .. }) => {
                    new.schema.commands_since(&old.schema)
                }
                _ => Vec::new(),
            },
            _ => new.schema.commands_since(&old.schema).into_iter().filter(|it| !old.is_end_of_build(it)).collect(),
        };
        for command in commands.iter().filter(|command| !command.dropped_tables().is_empty()) {
            let reason = if matches!(command, SchemaCommand::Truncate { .. }) { "truncated" } else { "dropped" };
            self.snapshot_before(reason, old.schema.tables().filter(|it| command.dropped_tables().contains(&it.id)))?;
        }
        log.append(record)?;
        self.publish(&old, new, &commands);
        Ok(())
    }

    fn publish(self: &Arc<Self>, old: &Metadata, new: Arc<Metadata>, commands: &[SchemaCommand]) {
        // Storage has a table from before any request can name it until after none can.
        let changed = commands
            .iter()
            .flat_map(SchemaCommand::changed_tables)
            .flat_map(|table| new.stored_for(table, self.local().partitioner));
        changed.for_each(|(id, settings)| self.store.put_table(id, settings));
        if new.repairs() != old.repairs() || new.rounds.erased != old.rounds.erased {
            new.stored_tables(self.local().partitioner).for_each(|(id, settings)| self.store.put_table(id, settings));
        }
        let is_placed_anew = new.placed != old.placed || new.members != old.members;
        if is_placed_anew || commands.iter().any(|command| matches!(command, SchemaCommand::PutKeyspace { .. })) {
            self.renew_ring(&new);
            let has_moved =
                |it: &&Member| old.members.get(&it.id).is_some_and(|old| old.storage_address != it.storage_address);
            for member in new.members.values().filter(has_moved) {
                self.peer(member.id).into_iter().for_each(|peer| peer.link.move_to(member.storage_address));
            }
        }
        self.views.follow(&new.schema, self.local().partitioner, &self.store);
        self.metadata.store(new.clone());
        self.epoch.store(new.epoch(), Ordering::Release);
        self.consensus.epochs.send_replace(new.epoch());
        let dropped = commands
            .iter()
            .flat_map(SchemaCommand::dropped_tables)
            .flat_map(|&id| [id, paxos::state_table(id), view::queue_table(id)]);
        if let dropped @ [_, ..] = &Vec::from_iter(dropped)[..] {
            self.store.drop_tables(dropped);
        }
        for event in commands.iter().flat_map(|command| command.events(&old.schema)) {
            self.announce(&Event::Schema(event));
        }
        if is_placed_anew {
            match (old.goal(), new.goal()) {
                (None, Some(goal)) => tracing::info!("{} has begun", new.describe(goal)),
                (Some(goal), None) => tracing::info!("{} is over", old.describe(goal)),
                _ => {}
            }
            for left in old.owners_before().filter(|member| !new.members.contains_key(&member.id)) {
                self.announce(&Event::RemovedNode(left.address));
            }
            self.consensus.arrivals.notify_one();
            self.greet();
        }
    }

    /// Keeps what a job has done, or that the node has been tidied for one. Both block.
    pub(crate) fn record_marks(self: &Arc<Self>, marks: Marks) -> Result<(), StorageError> {
        self.record(Record::Marks(marks))
    }

    pub(crate) fn record_tidied(self: &Arc<Self>, job: u64) -> Result<(), StorageError> {
        self.record(Record::Tidied(job))
    }

    /// A node that loses data, or gains a range that it may once have had, starts new shards of its counters. It could otherwise write a version of one that
    /// another replica already has a later one of. Blocks.
    pub(crate) fn renew_writer_id(self: &Arc<Self>) -> Result<(), StorageError> {
        let id = random_id(self.env());
        self.record(Record::WriterId(id))?;
        *self.writer_id.write() = id;
        Ok(())
    }
}
