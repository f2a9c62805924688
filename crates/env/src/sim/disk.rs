//! A disk in memory that loses whatever was not synced.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::{Disk, File, Lock};

const SECTOR: usize = 512;

#[derive(Clone, Default)]
pub struct SimDisk(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    files: Vec<Contents>,
    names: BTreeMap<PathBuf, usize>,
    synced_names: BTreeMap<PathBuf, usize>,
    folders: BTreeSet<PathBuf>,
    locks: BTreeMap<PathBuf, Arc<()>>,
    /// How many writes, syncs and changes of names there have been.
    operations: u64,
    dies_at: Option<u64>,
    ignored_syncs: Option<&'static str>,
    failing_folder: Option<&'static str>,
    /// How many more bytes files may grow by, if there is a limit.
    free_bytes: Option<usize>,
}

#[derive(Default)]
struct Contents {
    current: Vec<u8>,
    synced: Vec<u8>,
    /// The sectors that a sync has failed to save. As on Linux, no later one saves them unless they are written again.
    given_up: BTreeSet<usize>,
}

impl Contents {
    fn give_up(&mut self) {
        let mut synced = self.synced.chunks(SECTOR);
        let unsaved = self.current.chunks(SECTOR).enumerate().filter(|&(_, sector)| synced.next() != Some(sector));
        self.given_up.extend(unsaved.map(|(number, _)| number));
    }

    fn save(&mut self) {
        if self.given_up.is_empty() {
            return self.synced.clone_from(&self.current);
        }
        self.synced.resize(self.current.len(), 0);
        let sectors = self.synced.chunks_mut(SECTOR).zip(self.current.chunks(SECTOR)).enumerate();
        sectors
            .filter(|(number, _)| !self.given_up.contains(number))
            .for_each(|(_, (old, new))| old.copy_from_slice(new));
    }
}

impl SimDisk {
    /// How many writes, syncs and changes of names there have been.
    pub fn operations(&self) -> u64 {
        self.0.lock().operations
    }

    /// Makes this operation, counted from zero, and all later ones fail without effect. `None` mends the disk.
    pub fn fail_from(&self, operation: Option<u64>) {
        self.0.lock().dies_at = operation;
    }

    /// Lets files grow by only so much in all. A write that needs more is cut short, and fails.
    pub fn limit_growth(&self, bytes: Option<usize>) {
        self.0.lock().free_bytes = bytes;
    }

    /// Plants a fault that a crash test must find: syncs of paths that end like this do nothing.
    pub fn ignore_syncs_of(&self, ending: &'static str) {
        self.0.lock().ignored_syncs = Some(ending);
    }

    /// Makes the syncs of a folder whose path ends like this fail. `None` mends it.
    pub fn fail_sync_of(&self, ending: Option<&'static str>) {
        self.0.lock().failing_folder = ending;
    }

    /// Cuts the power. Each unsynced name, length and sector is kept or lost by itself.
    pub fn lose_power(&self, seed: u64) {
        let (state, random) = (&mut *self.0.lock(), &mut fastrand::Rng::with_seed(seed));
        let kept_of_four = random.u8(0..=4);
        let mut keeps = || random.u8(0..4) < kept_of_four;
        let paths: BTreeSet<_> = state.names.keys().chain(state.synced_names.keys()).cloned().collect();
        let survivor =
            |path| Some(*if keeps() { &state.names } else { &state.synced_names }.get(&path)?).zip(Some(path));
        state.names = paths.into_iter().filter_map(survivor).map(|(file, path)| (path, file)).collect();
        state.folders.extend(state.names.keys().filter_map(|path| path.parent().map(Path::to_owned)));
        state.synced_names = state.names.clone();
        for Contents { current, synced, given_up } in &mut state.files {
            given_up.clear();
            if keeps() {
                synced.resize(current.len(), 0);
            }
            for (old, new) in synced.chunks_mut(SECTOR).zip(current.chunks(SECTOR)) {
                let shared = old.len().min(new.len());
                if keeps() {
                    old[..shared].copy_from_slice(&new[..shared]);
                }
            }
            current.clone_from(synced);
        }
    }

    /// The state, for an operation that changes it.
    fn change(&self) -> io::Result<MutexGuard<'_, State>> {
        let mut state = self.0.lock();
        if state.dies_at.is_some_and(|operation| state.operations >= operation) {
            return Err(io::Error::other("simulated failure"));
        }
        state.operations += 1;
        Ok(state)
    }

    fn handle(&self, file: usize, path: &Path) -> Box<dyn File> {
        Box::new(SimFile { disk: self.clone(), file, path: path.to_owned() })
    }
}

impl State {
    fn syncs(&self, path: &Path) -> bool {
        self.ignored_syncs.is_none_or(|ending| !path.to_string_lossy().ends_with(ending))
    }
}

impl Disk for SimDisk {
    fn create(&self, path: &Path) -> io::Result<Box<dyn File>> {
        let mut state = self.change()?;
        path.parent().filter(|&folder| state.folders.contains(folder)).ok_or(ErrorKind::NotFound)?;
        let file = state.files.len();
        state.files.push(Contents::default());
        state.names.insert(path.to_owned(), file);
        Ok(self.handle(file, path))
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn File>> {
        Ok(self.handle(*self.0.lock().names.get(path).ok_or(ErrorKind::NotFound)?, path))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut state = self.change()?;
        let file = state.names.remove(from).ok_or(ErrorKind::NotFound)?;
        state.names.insert(to.to_owned(), file);
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.change()?.names.remove(path).map(drop).ok_or(ErrorKind::NotFound.into())
    }

    fn link(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut state = self.change()?;
        let file = *state.names.get(from).ok_or(ErrorKind::NotFound)?;
        if state.names.contains_key(to) {
            return Err(ErrorKind::AlreadyExists.into());
        }
        state.names.insert(to.to_owned(), file);
        Ok(())
    }

    fn remove_folder(&self, path: &Path) -> io::Result<()> {
        let mut state = self.change()?;
        state.names.retain(|name, _| !name.starts_with(path));
        state.folders.retain(|name| !name.starts_with(path));
        Ok(())
    }

    fn create_folder(&self, path: &Path) -> io::Result<()> {
        self.change()?.folders.extend(path.ancestors().map(Path::to_owned));
        Ok(())
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let state = self.0.lock();
        state.folders.get(folder).ok_or(ErrorKind::NotFound)?;
        let paths = state.names.keys().chain(&state.folders).filter(|path| path.parent() == Some(folder));
        let names: BTreeSet<_> = paths.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).collect();
        Ok(names.into_iter().collect())
    }

    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        let state = &mut *self.change()?;
        if state.failing_folder.is_some_and(|ending| folder.to_string_lossy().ends_with(ending)) {
            return Err(io::Error::other("simulated failure"));
        } else if state.syncs(folder) {
            state.synced_names.retain(|path, _| path.parent() != Some(folder));
            let inside = state.names.iter().filter(|(path, _)| path.parent() == Some(folder));
            state.synced_names.extend(inside.map(|(path, &file)| (path.clone(), file)));
        }
        Ok(())
    }

    fn lock(&self, path: &Path) -> io::Result<Option<Lock>> {
        let mut state = self.0.lock();
        let holders = state.locks.entry(path.to_owned()).or_default();
        Ok((Arc::strong_count(holders) == 1).then(|| Box::new(holders.clone()) as Lock))
    }
}

struct SimFile {
    disk: SimDisk,
    file: usize,
    /// Its name when it was opened.
    path: PathBuf,
}

impl File for SimFile {
    fn size(&self) -> io::Result<u64> {
        Ok(self.disk.0.lock().files[self.file].current.len() as u64)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let state = self.disk.0.lock();
        let bytes = state.files[self.file].current.get(offset as usize..offset as usize + buffer.len());
        buffer.copy_from_slice(bytes.ok_or(ErrorKind::UnexpectedEof)?);
        Ok(())
    }

    fn read_cached_at(&self, buffer: &mut [u8], offset: u64) -> bool {
        // Every other sector counts as cached, so that both outcomes are exercised.
        (offset as usize / SECTOR).is_multiple_of(2) && self.read_at(buffer, offset).is_ok()
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        let (state, offset) = (&mut *self.disk.change()?, offset as usize);
        let Contents { current, given_up, .. } = &mut state.files[self.file];
        given_up.retain(|sector| !(offset / SECTOR..(offset + bytes.len()).div_ceil(SECTOR)).contains(sector));
        let growth = (offset + bytes.len()).saturating_sub(current.len()).min(state.free_bytes.unwrap_or(usize::MAX));
        state.free_bytes = state.free_bytes.map(|free| free - growth);
        current.resize(current.len() + growth, 0);
        let room = current.get_mut(offset..).unwrap_or_default();
        let written = room.len().min(bytes.len());
        room[..written].copy_from_slice(&bytes[..written]);
        if written == bytes.len() { Ok(()) } else { Err(ErrorKind::StorageFull.into()) }
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.disk.change()?.files[self.file].current.resize(size as usize, 0);
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        let mut state = self.disk.change().inspect_err(|_| self.disk.0.lock().files[self.file].give_up())?;
        if state.syncs(&self.path) {
            state.files[self.file].save();
        }
        Ok(())
    }
}
