//! Opening a data folder, whatever moment its last process ended at.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arc_swap::ArcSwap;
use env::{Env, Lock, Priority};
use model::schema::{StorageSettings, TableId};
use parking_lot::Mutex;

use crate::Options;
use crate::error::{At, Cause, Result, StorageError};
use crate::layout::{Layout, segment_number};
use crate::log::{self, Committer, LogPosition, Segments};
use crate::maintain::{Compactor, Flusher};
use crate::manifest::{Contents, Manifest};
use crate::shared::{Limits, Shared};
use crate::sstable::{Files, SsTable};
use crate::table::{Part, TableStore};

/// A data folder that this process alone may use.
pub struct DataFolder {
    layout: Layout,
    options: Options,
    names: Vec<String>,
    lock: Lock,
}

impl DataFolder {
    /// Takes the folder, making it if need be.
    pub fn lock(env: &Env, path: &Path) -> Result<Self> {
        env.disk.create_folder(path).at(path)?;
        let lock = env.disk.lock(&path.join("lock")).at(path)?.ok_or_else(|| StorageError::new(path, Cause::InUse))?;
        // A process that was killed may have left a rename unsynced, and we are about to build on it.
        let names = env.disk.list(path).at(path)?;
        if names.iter().any(|name| name != "lock") {
            env.disk.sync_folder(path).at(path)?;
        }
        let options = Options::default();
        Ok(Self { layout: Layout::new(path, &options), options, names, lock })
    }

    /// Also takes the other folders that `options` name.
    pub fn with(self, env: &Env, options: Options) -> Result<Self> {
        for folder in options.commit_log.iter().chain(options.apart.iter().map(|(_, folder)| folder)) {
            self.claim(env, folder)?;
        }
        Ok(Self { layout: Layout::new(&self.layout.root, &options), options, ..self })
    }

    /// Two nodes that shared a folder would take each other's files for leftovers, even if they never ran together.
    fn claim(&self, env: &Env, folder: &Path) -> Result<()> {
        let (disk, path, draft) = (&env.disk, &folder.join("owner"), &folder.join("owner.new"));
        let root = PathBuf::from_iter(std::path::absolute(&self.layout.root).at(folder)?.components());
        let own = root.as_os_str().as_encoded_bytes();
        disk.create_folder(folder).at(folder)?;
        if !disk.list(folder).at(folder)?.iter().any(|name| name == "owner") {
            disk.create(draft).and_then(|file| file.write_at(own, 0).and_then(|()| file.sync())).at(draft)?;
            return disk.rename(draft, path).and_then(|()| disk.sync_folder(folder)).at(path);
        }
        let file = disk.open(path).at(path)?;
        let mut owner = vec![0; file.size().at(path)? as usize];
        file.read_at(&mut owner, 0).at(path)?;
        match owner == own {
            true => Ok(()),
            false => Err(StorageError::new(path, Cause::Claimed(String::from_utf8_lossy(&owner).into()))),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.layout.root.join(name)
    }

    /// Whether a store has been opened here before. The log's folder alone does not tell, since claiming it makes it.
    pub fn has_store(&self, env: &Env) -> Result<bool> {
        let Layout { commit_log, sstables, .. } = &self.layout;
        let was_here = |path: &Path| self.names.iter().any(|name| self.path(name) == path);
        let log = if was_here(commit_log) { env.disk.list(commit_log).at(commit_log)? } else { Vec::new() };
        Ok(was_here(sstables)
            || was_here(&self.layout.manifest())
            || log.iter().any(|name| segment_number(name).is_some()))
    }
}

/// Recovers the data of `tables`, removes that of any others, and starts the background jobs.
pub fn open(env: &Env, folder: DataFolder, tables: BTreeMap<TableId, StorageSettings>) -> Result<Arc<Shared>> {
    let layout = &folder.layout;
    for folder in layout.folders() {
        env.disk.create_folder(folder).at(folder)?;
    }
    let mut manifest = Manifest::open(env, layout)?;
    manifest.keep_only(|id| tables.contains_key(&id));
    let (contents, files) = (manifest.contents().clone(), Files::new(env));
    check_files(env, layout, &contents, &files)?;

    let descriptors = |id| contents.tables.get(&id).into_iter().flat_map(|table| &table.sstables);
    let last_number = tables.keys().flat_map(|&id| descriptors(id)).map(|sstable| sstable.number).max();
    let tables = tables.into_iter().map(|(id, settings)| {
        let sstables = descriptors(id).map(|it| SsTable::new(it.clone(), layout.sstable(id, it.number), files.clone()));
        (id, TableStore::new(id, settings, sstables.map(Part::new).collect()))
    });
    let shared = Arc::new(Shared {
        env: env.clone(),
        layout: layout.clone(),
        limits: Limits::new(env),
        options: folder.options,
        tables: ArcSwap::from_pointee(tables.collect()),
        files,
        queue: Default::default(),
        log_syncs: Default::default(),
        memtables: Default::default(),
        manifest: Mutex::new(manifest),
        backlog: Default::default(),
        activity: Mutex::default(),
        next_sstable: (last_number.unwrap_or(0) + 1).into(),
        flush: Default::default(),
        progress: Default::default(),
        stopping: Default::default(),
        running_jobs: Default::default(),
        _lock: folder.lock,
    });
    start(&shared, &contents).inspect_err(|_| shared.stop())?;
    Ok(shared)
}

/// Fails if a file that the manifest names is missing, and then removes ours that it does not name.
fn check_files(env: &Env, layout: &Layout, contents: &Contents, files: &Files) -> Result<()> {
    let mut present = layout.files(&*env.disk)?;
    let sstables = contents.tables.iter().flat_map(|(&id, table)| table.sstables.iter().map(move |it| (id, it.number)));
    let sstables = sstables.map(|(id, number)| layout.sstable(id, number));
    let mut named: HashSet<_> = contents.log.clone().map(|number| layout.segment(number)).chain(sstables).collect();
    present.retain(|path| !named.remove(path));
    if let Some(missing) = named.iter().min() {
        return Err(StorageError::new(missing, Cause::Missing));
    }
    present.iter().for_each(|leftover| files.remove(leftover));
    Ok(())
}

fn start(shared: &Arc<Shared>, contents: &Contents) -> Result<()> {
    // The log may hold more than fits in memory, so flushing begins first.
    shared.start("flush", Priority::Background, &shared.flush, Flusher::new(shared.clone()))?;
    log::replay(shared, contents.log.clone(), |end, record| {
        // If flushes fail, as on a full disk, the rest is kept in memory, where it was before the node stopped.
        let _ = shared.wait_for(|| shared.memtables.lock().room(shared));
        let unflushed = |id| contents.tables.get(&id).is_none_or(|table| table.flushed < end);
        shared.memtables.lock().apply(shared, end, record, unflushed);
        Ok(())
    })?;
    shared.memtables.lock().applied = LogPosition { segment: contents.log.end, offset: 0 };

    contents.tables.keys().for_each(|&id| shared.backlog.consider(id));
    let committer = Committer::new(shared.clone(), Segments::new(contents.log.clone()));
    shared.start("commit", Priority::Foreground, &shared.queue.signal, committer)?;
    shared.start("compact", Priority::Background, &shared.backlog.signal, Compactor::new(shared.clone()))
}
