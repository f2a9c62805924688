//! The store's interface.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use env::Env;
use model::index::IndexId;
use model::read::{Interrupt, Nearest, Neighbour, Pace, ReadCommand, ReadStats, RowSink};
use model::schema::{StorageSettings, TableId};
use parking_lot::Mutex;

use crate::error::{ReadError, Result};
use crate::index;
use crate::log::Commit;
use crate::maintain::{self, Request};
use crate::manifest::Edit;
use crate::read::{self, Excerpt, Overlay};
use crate::recover::{self, DataFolder};
use crate::shared::{Shared, Tables};
use crate::sstable::Damage;
use crate::table::{Part, TableStore, Version};

/// How large a memtable a search of vectors scans without having it flushed.
const SCANNED_BYTES: usize = 256 << 10;

/// The data of all of a node's tables. Ending without [`close`](Self::close) is a crash, and as safe as one.
pub struct Store {
    pub(crate) shared: Arc<Shared>,
    /// Held while snapshots are taken, looked at or removed.
    pub(crate) snapshot_lock: Mutex<()>,
    vector_scan: Mutex<()>,
}

impl Drop for Store {
    fn drop(&mut self) {
        self.shared.queue.close(self.shared.closed());
        self.shared.ask_to_stop();
    }
}

impl Store {
    /// Recovers the data of `tables`. That of any other table was dropped, and is removed.
    pub fn open(env: &Env, folder: DataFolder, tables: BTreeMap<TableId, StorageSettings>) -> Result<Self> {
        Ok(Self {
            shared: recover::open(env, folder, tables)?,
            snapshot_lock: Mutex::default(),
            vector_scan: Mutex::default(),
        })
    }

    /// Adds a table, or changes its settings.
    pub fn put_table(&self, id: TableId, settings: StorageSettings) {
        match self.shared.table(id) {
            Some(table) => {
                let mut memtables = self.shared.memtables.lock();
                let old = table.update(|version| version.settings = Arc::new(settings.clone()));
                if old.settings.indexes != settings.indexes {
                    memtables.freeze(&self.shared, id);
                }
                self.shared.backlog.consider(id);
            }
            None => {
                let table = TableStore::new(id, settings, Vec::new());
                self.change_tables(|tables| _ = tables.insert(id, table.clone()));
            }
        }
    }

    /// Removes tables that the next [`open`](Self::open) will not name. Writes still on their way are discarded.
    pub fn drop_tables(&self, ids: &[TableId]) {
        let shared = &self.shared;
        let tables: Vec<_> = ids.iter().filter_map(|&id| shared.table(id)).collect();
        let mut memtables = shared.memtables.lock();
        let mut manifest = shared.manifest.lock();
        self.change_tables(|tables| ids.iter().for_each(|id| _ = tables.remove(id)));
        ids.iter().for_each(|&id| memtables.discard(shared, id));
        drop(memtables);
        // Opening forgets these tables before it looks for their files, so those may go even if this edit fails.
        if ids.iter().any(|id| manifest.contents().tables.contains_key(id))
            && let Err(error) = manifest.record(Edit::Forget(ids.to_vec()))
        {
            tracing::warn!("{error}");
        }
        tables.iter().for_each(|table| table.reset(&[]));
    }

    fn change_tables(&self, change: impl Fn(&mut Tables)) {
        self.shared.tables.rcu(|old| {
            let mut tables = Tables::clone(old);
            change(&mut tables);
            tables
        });
    }

    /// Logs [encoded mutations](model::mutation::Mutations::put), which a crash keeps or loses together. They
    /// fail if any of the commits that they were `built_on` does.
    pub fn write<'a>(&self, mutations: &[u8], built_on: impl IntoIterator<Item = &'a Commit>) -> Result<Commit> {
        self.shared.queue.push(mutations, built_on)
    }

    /// Blocks until `commit` is over.
    pub fn wait(&self, commit: &Commit) -> Result<()> {
        self.shared.wait_for(|| commit.outcome().cloned())
    }

    /// Blocks until all that has been logged is visible, and durable even if syncs are periodic.
    pub fn sync(&self) -> Result<()> {
        self.wait(&self.write(&[], [])?)?;
        let applied = self.shared.memtables.lock().applied;
        crate::log::sync_through(&self.shared, applied)
    }

    /// Runs `command` on the table's data and on `overlays` of its one partition. A dropped table has no rows.
    #[inline]
    pub fn read(
        &self,
        command: &ReadCommand,
        overlays: &[Overlay],
        pace: Pace,
        sink: &mut impl RowSink,
    ) -> Result<ReadStats, ReadError> {
        let version = || self.shared.tables.load().get(&command.table).map(|table| table.version.load());
        read::live(version, command, overlays, pace, sink)
    }

    /// What `command` finds, dead or alive. With a number of `rows` it may stop short, and does after so many live ones.
    pub fn excerpt(
        &self,
        command: &ReadCommand,
        overlays: &[Overlay],
        rows: Option<u32>,
        pace: Pace,
    ) -> Result<Excerpt, ReadError> {
        let version = self.shared.tables.load().get(&command.table).map(|table| table.version.load());
        version.map_or_else(|| Ok(Excerpt::default()), |version| read::excerpt(&version, command, overlays, rows, pace))
    }

    /// The best first. The rows may have other vectors by now. `progress` is called now and then during a long search.
    pub fn nearest(
        &self,
        nearest: &Nearest,
        pace: Pace,
        progress: &dyn Fn() -> Result<(), Interrupt>,
    ) -> Result<Vec<Neighbour>, ReadError> {
        let (shared, (done, all)) = (&self.shared, self.index_progress(nearest.table, nearest.index));
        // Vectors get a graph once they have been flushed, which is put off for as long as nobody searches them.
        if let Some(mut memtables) = shared.memtables.try_lock() {
            memtables.freeze_if_over(shared, nearest.table, SCANNED_BYTES + (all - done) as usize / 4);
        }
        // Long scans take turns, or they would starve the job that ends them.
        let _turn = (pace == Pace::Blocking && all - done > 16 * SCANNED_BYTES as u64).then(|| self.vector_scan.lock());
        index::nearest(&self.version(nearest.table), nearest, shared.env.clock.seconds(), pace, progress)
    }

    /// How much of a table's data has an index, and how much there is, in bytes. A memtable counts as one.
    pub fn index_progress(&self, table: TableId, index: IndexId) -> (u64, u64) {
        let version = self.version(table);
        let has_terms = version.settings.indexes.iter().any(|it| it.id == index && it.similarity.is_none());
        let memtables = version.memtables.iter().map(|it| (!has_terms || it.index(index).is_some(), 1));
        let files = version.sstables.iter().map(|it| (it.sstable.segments(index).is_some(), it.descriptor().bytes));
        memtables
            .chain(files)
            .fold((0, 0), |(done, all), (has_it, bytes)| (done + u64::from(has_it) * bytes, all + bytes))
    }

    pub fn has_table(&self, id: TableId) -> bool {
        self.shared.tables.load().contains_key(&id)
    }

    /// The size of a table's SSTables.
    pub fn bytes(&self, id: TableId) -> u64 {
        self.version(id).sstables.iter().map(|part| part.descriptor().bytes).sum()
    }

    /// Removes every write to a table that has been acknowledged, durably and at one stroke.
    pub fn truncate(&self, id: TableId) -> Result<()> {
        self.reset(id, &[])
    }

    /// The same, but leaves the table with `sstables`, which are durable.
    pub(crate) fn reset(&self, id: TableId, sstables: &[Part]) -> Result<()> {
        let shared = &self.shared;
        let mut memtables = shared.memtables.lock();
        let mut manifest = shared.manifest.lock();
        let Some(table) = shared.table(id) else { return Ok(()) };
        let old = table.version.load_full();
        if !(old.is_empty() && sstables.is_empty()) {
            let remove = old.sstables.iter().map(|part| part.descriptor().number).collect();
            let add = sstables.iter().map(|part| part.descriptor().clone()).collect();
            manifest.record(Edit::Table { id, flushed: memtables.applied, add, remove, before: None })?;
            memtables.discard(shared, id);
            table.reset(sstables);
        }
        // The files are removed with `old`, after writes have been let go on.
        drop((manifest, memtables));
        Ok(())
    }

    /// Whether the table has anything stored, dead or alive.
    pub fn has_data(&self, id: TableId) -> bool {
        !self.version(id).is_empty()
    }

    /// A dropped table has no data.
    pub(crate) fn version(&self, id: TableId) -> Arc<Version> {
        self.shared.table(id).map(|table| table.version.load_full()).unwrap_or_default()
    }

    /// Reads all of a table's SSTables from the disk, and gives what is wrong with them. Blocks.
    pub fn verify(&self, id: TableId) -> Result<Vec<Damage>> {
        let parts = self.version(id).sstables.clone();
        let found = parts.iter().map(|part| part.sstable.verify()).collect::<Result<Vec<_>>>()?;
        Ok(found.concat())
    }

    /// Replaces each damaged SSTable of a table with what can be read of it, and gives what could not. Blocks.
    pub fn scrub(&self, id: TableId) -> Result<Vec<Damage>> {
        self.shared.table(id).map_or(Ok(Vec::new()), |table| maintain::scrub(&self.shared, &table))
    }

    /// Blocks until the acknowledged writes of `tables` are in SSTables.
    pub fn flush(&self, tables: &[TableId]) -> Result<()> {
        let (shared, tables) = (&self.shared, BTreeSet::from_iter(tables));
        let mut memtables = shared.memtables.lock();
        tables.iter().for_each(|&&id| memtables.freeze(shared, id));
        let Some(through) = memtables.queued_through(|id| tables.contains(&id)) else { return Ok(()) };
        let failed_before = memtables.failed_flushes;
        drop(memtables);
        shared.flush.raise();
        self.wait_for(|| {
            let memtables = shared.memtables.lock();
            let failure = memtables.flush_failure.as_ref().filter(|_| memtables.failed_flushes > failed_before);
            memtables.flushed_through(through).then_some(Ok(())).or(failure.cloned().map(Err))
        })
    }

    /// Blocks until the SSTables of `table` have been merged into one run.
    pub fn compact(&self, table: TableId) -> Result<()> {
        self.rewrite(table, Request::Merge)
    }

    pub(crate) fn rewrite(&self, table: TableId, request: Request) -> Result<()> {
        let outcome = self.shared.backlog.ask(table, request);
        self.wait_for(|| outcome.get().cloned())
    }

    fn wait_for(&self, mut outcome: impl FnMut() -> Option<Result<()>>) -> Result<()> {
        self.shared.wait_for(|| outcome().or_else(|| self.shared.is_stopping().then(|| Err(self.shared.closed()))))
    }

    /// Refuses further writes, flushes everything so that the next start has nothing to replay, and stops.
    pub fn close(&self) -> Result<()> {
        if self.shared.is_stopping() {
            return Ok(());
        }
        // If the last writes fail, their writers hear of it.
        let _ = self.wait(&self.shared.queue.close(self.shared.closed()));
        let unflushed = Vec::from_iter(self.shared.tables.load().keys().copied());
        let flushed = self.flush(&unflushed);
        self.shared.stop();
        flushed
    }
}
