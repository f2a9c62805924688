//! Reads, schema changes and administration.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering};

use arc_swap::ArcSwap;
use env::Env;
use model::error::ErrorKind;
use model::read::{Interrupt, Pace, ReadCommand, ReadStats, RowSink};
use model::schema::{Keyspace, Schema, SchemaCommand, Table, TableId};
use model::{Consistency, CqlError, CqlResult, invalid};
use parking_lot::Mutex;
use storage::{Damage, DataFolder, Overlay, Store};

use crate::key_locks::KeyLocks;
use crate::metadata::MetadataLog;
use crate::{LocalNode, NodeConfig, OpenError, availability, failure};

pub struct Coordinator {
    env: Env,
    local: LocalNode,
    schema: ArcSwap<Schema>,
    schema_epoch: AtomicU64,
    /// Its lock orders schema changes.
    pub(crate) log: Mutex<MetadataLog>,
    pub(crate) auto_snapshot: bool,
    last_timestamp: AtomicI64,
    pub(crate) store: Store,
    pub(crate) key_locks: KeyLocks,
}

impl Coordinator {
    /// Takes the data folder and recovers what is in it.
    pub fn open(env: Env, config: NodeConfig) -> Result<Arc<Self>, OpenError> {
        let folder = DataFolder::lock(&env, &config.data)?;
        let auto_snapshot = config.auto_snapshot;
        let (log, local, schema) = MetadataLog::open(&env, &folder, config)?;
        let store = Store::open(&env, folder, schema.tables().map(|it| (it.id, it.storage_settings())).collect())?;
        Ok(Arc::new(Self {
            env,
            local,
            schema_epoch: schema.epoch.into(),
            schema: ArcSwap::from_pointee(schema),
            log: Mutex::new(log),
            auto_snapshot,
            last_timestamp: AtomicI64::new(0),
            store,
            key_locks: KeyLocks::default(),
        }))
    }

    #[inline]
    pub fn env(&self) -> &Env {
        &self.env
    }

    #[inline]
    pub fn local(&self) -> &LocalNode {
        &self.local
    }

    pub fn schema(&self) -> Arc<Schema> {
        self.schema.load_full()
    }

    /// [`schema`](Self::schema) has at least this epoch.
    #[inline]
    pub fn schema_epoch(&self) -> u64 {
        self.schema_epoch.load(Ordering::Acquire)
    }

    /// A write timestamp for now, in microseconds, greater than all that were given before.
    pub fn next_timestamp(&self) -> i64 {
        let now = self.env.clock.micros();
        let next = |last: i64| now.max(last + 1);
        next(self.last_timestamp.update(Ordering::Relaxed, Ordering::Relaxed, next))
    }

    #[inline]
    pub fn read(
        &self,
        keyspace: &Keyspace,
        command: &ReadCommand,
        consistency: Consistency,
        pace: Pace,
        sink: &mut impl RowSink,
    ) -> Result<ReadStats, Interrupt> {
        if consistency == Consistency::Any {
            return Err(invalid!("ANY ConsistencyLevel is only supported for writes").into());
        }
        self.check_available(keyspace, consistency)?;
        self.read_local(command, &[], consistency, pace, sink)
    }

    #[inline]
    pub(crate) fn read_local(
        &self,
        command: &ReadCommand,
        overlays: &[Overlay],
        consistency: Consistency,
        pace: Pace,
        sink: &mut impl RowSink,
    ) -> Result<ReadStats, Interrupt> {
        let read = self.store.read(command, overlays, pace, sink);
        read.map_err(|error| failure::of_read(error, self.local.address.ip(), consistency))
    }

    /// Whether `keyspace` can take an unconditional write at this level.
    #[inline]
    pub fn check_write(&self, keyspace: &Keyspace, consistency: Consistency) -> CqlResult<()> {
        if consistency.is_serial() {
            return Err(invalid!("You must use conditional updates for serializable writes"));
        }
        self.check_available(keyspace, consistency)
    }

    #[inline]
    pub(crate) fn check_available(&self, keyspace: &Keyspace, consistency: Consistency) -> CqlResult<()> {
        availability::check(&keyspace.replication, &self.local.data_center, consistency)
    }

    /// Logs and applies the command, if any, that `decide` makes from the current schema. Blocks.
    pub fn alter_schema(
        &self,
        decide: impl FnOnce(&Schema) -> CqlResult<Option<SchemaCommand>>,
    ) -> CqlResult<Option<SchemaCommand>> {
        let mut log = self.log.lock();
        let current = self.schema();
        let Some(command) = decide(&current)? else { return Ok(None) };
        if !command.dropped_tables().is_empty() {
            let dropped = current.tables().filter(|table| command.dropped_tables().contains(&table.id));
            self.snapshot_before("dropped", dropped)?;
        }
        self.apply(&mut log, &command).map(|()| Some(command))
    }

    pub(crate) fn apply(&self, log: &mut MetadataLog, command: &SchemaCommand) -> CqlResult<()> {
        let current = self.schema();
        let next = Arc::new(current.apply(command));
        log.append(&current, command).map_err(failure::of_node)?;

        // Storage has a table from before any request can name it until after none can.
        command.changed_tables().iter().for_each(|table| self.store.put_table(table.id, table.storage_settings()));
        self.schema.store(next.clone());
        self.schema_epoch.store(next.epoch, Ordering::Release);
        if !command.dropped_tables().is_empty() {
            self.store.drop_tables(command.dropped_tables());
        }
        Ok(())
    }

    /// Removes all rows of a table. Blocks.
    pub fn truncate(&self, table: &Arc<Table>) -> CqlResult<()> {
        self.snapshot_before("truncated", [table])?;
        let truncated = self.with_no_write_under_way(|| self.store.truncate(table.id));
        truncated.map_err(|error| CqlError::new(ErrorKind::Truncate, error.to_string()))
    }

    /// For work that replaces rows: a counter or conditional write that has read the old ones must not land after it.
    pub(crate) fn with_no_write_under_way<T>(&self, work: impl FnOnce() -> T) -> T {
        let locked = self.key_locks.lock_all();
        locked.commits().for_each(|commit| _ = self.store.wait(commit));
        work()
    }

    /// Writes the tables' memtables to SSTables. Blocks.
    pub fn flush(&self, tables: &[TableId]) -> CqlResult<()> {
        self.store.flush(tables).map_err(failure::of_node)
    }

    /// Merges each table's SSTables into one. Blocks.
    pub fn compact(&self, tables: &[TableId]) -> CqlResult<()> {
        tables.iter().try_for_each(|&table| self.store.compact(table)).map_err(failure::of_node)
    }

    /// Checks every checksum of a table's SSTables. Blocks.
    pub fn verify(&self, table: TableId) -> CqlResult<Vec<Damage>> {
        self.store.verify(table).map_err(failure::of_node)
    }

    /// Drops what is damaged in a table's SSTables, and gives that. They are first kept in a snapshot. Blocks.
    pub fn scrub(&self, table: &Arc<Table>) -> CqlResult<Vec<Damage>> {
        if self.verify(table.id)?.is_empty() {
            return Ok(Vec::new());
        }
        self.take_snapshot(&self.tag("pre-scrub", table), std::slice::from_ref(table))?;
        self.store.scrub(table.id).map_err(failure::of_node)
    }

    /// Refuses further writes, flushes and stops all background work. Blocks.
    pub fn shutdown(&self) -> CqlResult<()> {
        self.store.close().map_err(failure::of_node)
    }
}
