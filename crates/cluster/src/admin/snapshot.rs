//! Snapshots of tables: their data, and enough of the schema to bring them back on any node.

use std::sync::Arc;

use model::key::Partitioner;
use model::schema::{SchemaImage, Table};
use model::{CqlError, CqlResult, invalid};
use serde::{Deserialize, Serialize};
use storage::{Snapshot, StorageError};

use super::restore;
use crate::Coordinator;
use crate::failure::of_node;
use crate::net::{Ask, Call, Excerpts, Failure};
use crate::ring::Ring;

const MAX_TAG_BYTES: usize = 255;

#[derive(Serialize, Deserialize)]
struct About {
    taken_at_micros: i64,
    partitioner: Partitioner,
    schema: SchemaImage,
}

/// One table of one snapshot.
pub struct SavedTable {
    pub tag: String,
    pub table: Arc<Table>,
    pub bytes: u64,
    /// Those of them that the table itself no longer has.
    pub own_bytes: u64,
    pub taken_at_micros: i64,
}

fn no_snapshot(tag: &str) -> CqlError {
    invalid!("There is no snapshot '{tag}'")
}

/// All of these block.
impl Coordinator {
    pub fn take_snapshot(&self, tag: &str, tables: &[Arc<Table>]) -> CqlResult<()> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
        if !(1..=MAX_TAG_BYTES).contains(&tag.len()) || tag.starts_with('.') || !tag.bytes().all(is_plain) {
            return Err(invalid!(
                "A snapshot's name has 1 to {MAX_TAG_BYTES} letters, digits, '_', '-' and '.', and does not start with '.'"
            ));
        }
        self.keep(tag, tables).map_err(of_node)
    }

    fn keep(&self, tag: &str, tables: &[Arc<Table>]) -> Result<(), StorageError> {
        let schema = SchemaImage::of_tables(&self.schema(), tables);
        let about = About { taken_at_micros: self.env().clock.micros(), partitioner: self.local().partitioner, schema };
        self.store.take_snapshot(tag, &Vec::from_iter(tables.iter().map(|table| table.id)), about)
    }

    /// A new name for a snapshot of one table.
    pub(crate) fn tag(&self, reason: &str, table: &Table) -> String {
        format!("{reason}-{}-{}", self.next_timestamp(), table.name)
    }

    /// Keeps each of the tables that are about to lose their data, unless that is switched off. A view has none of its own.
    pub(crate) fn snapshot_before<'a>(
        &self,
        reason: &str,
        tables: impl IntoIterator<Item = &'a Arc<Table>>,
    ) -> Result<(), StorageError> {
        let is_kept = |table: &&Arc<Table>| {
            self.auto_snapshot
                && table.view.is_none()
                && table.options.allow_auto_snapshot
                && self.store.has_data(table.id)
        };
        let mut kept = tables.into_iter().filter(is_kept);
        kept.try_for_each(|table| self.keep(&self.tag(reason, table), std::slice::from_ref(table)))
    }

    /// In order of tag, keyspace and name.
    pub fn saved_tables(&self) -> CqlResult<Vec<SavedTable>> {
        let mut all = Vec::new();
        for tag in self.store.snapshot_tags().map_err(of_node)? {
            let snapshot: Snapshot<About> = self.store.snapshot(&tag).map_err(of_node)?;
            let schema = snapshot.about.schema.schema();
            // Of most views it has only the definition.
            let tables = schema.tables().filter(|table| table.view.is_none() || snapshot.bytes(table.id) > 0);
            all.extend(tables.map(|table| SavedTable {
                tag: tag.clone(),
                table: table.clone(),
                bytes: snapshot.bytes(table.id),
                own_bytes: self.store.bytes_only_in(&snapshot, table.id),
                taken_at_micros: snapshot.about.taken_at_micros,
            }));
        }
        Ok(all)
    }

    /// Removes one snapshot, or else all.
    pub fn clear_snapshots(&self, tag: Option<&str>) -> CqlResult<()> {
        match (self.store.clear_snapshots(tag).map_err(of_node)?, tag) {
            (0, Some(tag)) => Err(no_snapshot(tag)),
            _ => Ok(()),
        }
    }

    fn require_snapshot(&self, tag: &str) -> CqlResult<()> {
        let exists = self.store.snapshot_tags().map_err(of_node)?.iter().any(|known| known == tag);
        if exists { Ok(()) } else { Err(no_snapshot(tag)) }
    }

    /// Gives some tables of a snapshot the rows that they had then: those of a `keyspace`, or only those `named` in it.
    /// What has been dropped since is created again, with its indexes and views. Other nodes keep their rows, and
    /// get those that this one no longer owns.
    /// A table's views are built anew, since other nodes hold rows of them that came from this one.
    pub async fn restore(self: &Arc<Self>, tag: &str, keyspace: Option<&str>, named: &[&str]) -> CqlResult<()> {
        let require_rest = || self.metadata().clash().map_or(Ok(()), |why| Err(invalid!("Not now: {why}")));
        let _turn = self.chores.tidying.lock().await;
        require_rest().and_then(|()| self.require_snapshot(tag))?;
        let snapshot: Snapshot<About> = self.store.snapshot(tag).map_err(of_node)?;
        if snapshot.about.partitioner != self.local().partitioner {
            return Err(invalid!("Snapshot '{tag}' was taken under {}", snapshot.about.partitioner.class_name()));
        }
        let saved = snapshot.about.schema.schema();
        let tables = restore::choose(&saved, keyspace, named)?;
        restore::check(&self.schema(), &saved, &tables)?;
        for from in tables {
            let into = loop {
                let schema = self.schema();
                match restore::next_command(&schema, &saved, from)? {
                    Some(_) => self.alter_schema(|schema| restore::next_command(schema, &saved, from)).await?,
                    None => break schema.table(&from.keyspace, &from.name).expect("it needs no command").clone(),
                }
            };
            let files = self.store.prepare_restore(&snapshot, from.id, into.id).map_err(of_node)?;
            self.snapshot_before("replaced", [&into]).map_err(of_node)?;
            let replace = || {
                self.renew_writer_id()?;
                // Paxos would otherwise write the last update of each partition again.
                self.store.truncate(crate::paxos::state_table(into.id))?;
                self.store.restore(files)
            };
            // A movement that begins from now on waits for this ring, before it copies anything to or from this node.
            let ring = self.ring.load_full();
            require_rest()?;
            self.with_no_write_under_way(replace).map_err(of_node)?;
            self.send_to_owners(&ring, &into).await.map_err(|failure| {
                invalid!("{into} is restored only where this node owns it. Restore it again. {}", failure.into_text())
            })?;
            let rebuilt = self.rebuild_views(&into).await;
            rebuilt
                .map_err(|error| invalid!("{into} is restored, but its views are not. Restore it again. {error}"))?;
        }
        Ok(())
    }

    /// The ring may have changed since the snapshot was taken.
    async fn send_to_owners(self: &Arc<Self>, ring: &Ring, table: &Table) -> Result<(), Failure> {
        for (range, replicas) in ring.stretches(&table.keyspace).into_iter().filter(|(_, it)| !it.has_me()) {
            let mut own = Excerpts::of(Ask::of_range(table.id, &range, 0, u32::MAX));
            while let Some(found) = own.next(self, &self.me()).await? {
                if !found.is_empty() {
                    self.request_all(&replicas.survivors().peers, &Call::Write(found.into())).await?;
                }
            }
        }
        Ok(())
    }
}
