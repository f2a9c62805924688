//! Snapshots: folders of hard links to the SSTables that some tables had at one moment.
//!
//! A snapshot exists from the moment that its list of contents does. A folder without one is a leftover.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

use model::schema::TableId;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{At, Cause, Result, StorageError};
use crate::layout::sstable_name;
use crate::log::Journal;
use crate::sstable::{Descriptor, SsTable};
use crate::store::Store;
use crate::table::Part;

const CONTENTS: &str = "contents";

#[derive(Serialize, Deserialize)]
pub struct Snapshot<About> {
    /// Also the name of its folder, which counts if the two differ.
    #[serde(skip)]
    pub tag: String,
    /// What its taker needs to make sense of the data.
    pub about: About,
    tables: BTreeMap<TableId, Vec<Descriptor>>,
}

impl<About> Snapshot<About> {
    pub fn bytes(&self, table: TableId) -> u64 {
        self.files(table).iter().map(|file| file.bytes).sum()
    }

    fn files(&self, table: TableId) -> &[Descriptor] {
        self.tables.get(&table).map_or(&[], Vec::as_slice)
    }
}

/// Files of a snapshot, checked and linked into place.
pub struct Restore {
    into: TableId,
    parts: Vec<Part>,
}

/// All of these block. A tag is a plain file name.
impl Store {
    /// The size of the files of a table that `snapshot` has and the table does not. A salt tells a file in any copy.
    pub fn bytes_only_in<About>(&self, snapshot: &Snapshot<About>, table: TableId) -> u64 {
        let version = self.version(table);
        let is_live = |file: &&Descriptor| version.sstables.iter().any(|part| part.descriptor().salt == file.salt);
        snapshot.files(table).iter().filter(|file| !is_live(file)).map(|file| file.bytes).sum()
    }

    /// Keeps every acknowledged write of `tables`.
    pub fn take_snapshot<About: Serialize + DeserializeOwned>(
        &self,
        tag: &str,
        tables: &[TableId],
        about: About,
    ) -> Result<()> {
        let _alone = self.snapshot_lock.lock();
        let (disk, folder) = (&self.shared.env.disk, &self.snapshot_folder(tag));
        if self.is_whole(folder)? {
            return Err(StorageError::new(folder, Cause::SnapshotExists));
        }
        self.flush(tables)?;
        if !self.names_in(folder)?.is_empty() {
            disk.remove_folder(folder).at(folder)?;
        }
        disk.create_folder(folder).at(folder)?;
        let snapshot = Snapshot { tag: tag.into(), about, tables: BTreeMap::new() };
        // Links that are left behind would keep their files' room taken.
        self.fill(folder, tables, snapshot).inspect_err(|_| _ = self.remove(folder))
    }

    fn fill<About: Serialize + DeserializeOwned>(
        &self,
        folder: &Path,
        tables: &[TableId],
        mut snapshot: Snapshot<About>,
    ) -> Result<()> {
        let disk = &self.shared.env.disk;
        for &id in tables {
            for part in &self.version(id).sstables {
                let (from, number) =
                    (&self.shared.layout.sstable(id, part.descriptor().number), part.descriptor().number);
                disk.link(from, &folder.join(sstable_name(id, number))).at(from)?;
                snapshot.tables.entry(id).or_default().push(part.narrowed());
            }
        }
        disk.sync_folder(folder).at(folder)?;
        Journal::create(&self.shared.env, &folder.join(CONTENTS), &snapshot).map(drop)
    }

    /// In order.
    pub fn snapshot_tags(&self) -> Result<Vec<String>> {
        let _alone = self.snapshot_lock.lock();
        let mut tags = Vec::new();
        for tag in self.names_in(&self.shared.layout.snapshots)? {
            if self.is_whole(&self.snapshot_folder(&tag))? {
                tags.push(tag);
            } else {
                tracing::warn!("snapshot {tag} is unfinished; `helenus clearsnapshot -t {tag}` removes it");
            }
        }
        Ok(tags)
    }

    pub fn snapshot<About: Serialize + DeserializeOwned>(&self, tag: &str) -> Result<Snapshot<About>> {
        let (path, mut found) = (&self.snapshot_folder(tag).join(CONTENTS), None);
        Journal::open(&self.shared.env, path, |snapshot: Snapshot<About>| found = Some(snapshot))?;
        let snapshot = found.ok_or_else(|| StorageError::damaged(path, 0, "it is empty"))?;
        Ok(Snapshot { tag: tag.into(), ..snapshot })
    }

    /// Removes one snapshot or leftover, or else all. Says how many there were.
    pub fn clear_snapshots(&self, tag: Option<&str>) -> Result<usize> {
        let _alone = self.snapshot_lock.lock();
        let mut names = self.names_in(&self.shared.layout.snapshots)?;
        names.retain(|name| tag.is_none_or(|tag| tag == name));
        names.iter().try_for_each(|name| self.remove(&self.snapshot_folder(name)))?;
        Ok(names.len())
    }

    fn remove(&self, folder: &Path) -> Result<()> {
        let disk = &self.shared.env.disk;
        if self.is_whole(folder)? {
            disk.remove(&folder.join(CONTENTS)).and_then(|()| disk.sync_folder(folder)).at(folder)?;
        }
        disk.remove_folder(folder).at(folder)
    }

    /// Readies what table `from` had, to become the data of `into`. Fails if any of it is damaged.
    pub fn prepare_restore<About>(&self, snapshot: &Snapshot<About>, from: TableId, into: TableId) -> Result<Restore> {
        let _alone = self.snapshot_lock.lock();
        let (shared, folder) = (&self.shared, self.snapshot_folder(&snapshot.tag));
        let (mut runs, mut links, mut parts) = (BTreeMap::new(), Vec::new(), Vec::new());
        for file in snapshot.files(from) {
            let number = shared.next_sstable.fetch_add(1, Relaxed);
            let descriptor = self.adopted(into, file.clone(), number, *runs.entry(file.run).or_insert(number));
            let (saved, path) = (folder.join(sstable_name(from, file.number)), shared.layout.sstable(into, number));
            let damage = SsTable::new(descriptor.clone(), saved.clone(), shared.files.clone()).verify()?;
            damage.into_iter().next().map_or(Ok(()), |damage| Err(damage.error))?;
            parts.push(Part::new(SsTable::new(descriptor, path.clone(), shared.files.clone())));
            shared.files.forget(number);
            links.push((saved, path));
        }
        // If any of this fails, the next start removes the links that the manifest does not name.
        links.iter().try_for_each(|(saved, path)| shared.env.disk.link(saved, path).at(saved))?;
        shared.files.sync_folder(&shared.layout.sstables)?;
        Ok(Restore { into, parts })
    }

    /// Replaces all of a table's data, at one stroke.
    pub fn restore(&self, Restore { into, parts }: Restore) -> Result<()> {
        self.reset(into, &parts)?;
        // The files may lack an index that the table has now.
        self.shared.backlog.consider(into);
        Ok(())
    }

    fn snapshot_folder(&self, tag: &str) -> PathBuf {
        self.shared.layout.snapshots.join(tag)
    }

    fn is_whole(&self, folder: &Path) -> Result<bool> {
        Ok(self.names_in(folder)?.iter().any(|name| name == CONTENTS))
    }

    fn names_in(&self, folder: &Path) -> Result<Vec<String>> {
        match self.shared.env.disk.list(folder) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(Vec::new()),
            names => names.at(folder),
        }
    }
}
