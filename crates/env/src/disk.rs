//! Files and folders.
//!
//! Storage assumes this much of a disk, and the simulated one grants no more: written bytes and a file's
//! length last only after [`File::sync`]; a new, renamed or removed name only after [`Disk::sync_folder`];
//! and a crash leaves each 512-byte sector either as it was or as it was written.

use std::fs::{self, OpenOptions};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use parking_lot::Mutex;

use crate::direct::Direct;

pub trait Disk: Send + Sync {
    /// Makes an empty file, replacing any of that name.
    fn create(&self, path: &Path) -> io::Result<Box<dyn File>>;
    fn open(&self, path: &Path) -> io::Result<Box<dyn File>>;
    /// Opens a file that will take many small [appends](File::append), each with its sync.
    fn open_for_appends(&self, path: &Path) -> io::Result<Box<dyn File>> {
        self.open(path)
    }
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    /// Gives a file a second name.
    fn link(&self, from: &Path, to: &Path) -> io::Result<()>;
    fn remove(&self, path: &Path) -> io::Result<()>;
    /// Removes a folder and all in it.
    fn remove_folder(&self, path: &Path) -> io::Result<()>;
    /// Makes a folder and those above it, durably, unless it exists.
    fn create_folder(&self, path: &Path) -> io::Result<()>;
    /// The names in a folder, sorted.
    fn list(&self, folder: &Path) -> io::Result<Vec<String>>;
    fn sync_folder(&self, folder: &Path) -> io::Result<()>;
    /// Takes a lock that lasts until it is dropped or the process ends. `None` if someone else has it.
    fn lock(&self, path: &Path) -> io::Result<Option<Lock>>;
}

pub type Lock = Box<dyn Send + Sync>;

pub trait File: Send + Sync {
    fn size(&self) -> io::Result<u64>;
    /// Fills `buffer`, or fails.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;
    /// Fills `buffer` if that needs no wait for the device, and says whether it did.
    fn read_cached_at(&self, buffer: &mut [u8], offset: u64) -> bool;
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;
    /// Writes `bytes` and then zeros up to `zeros_to`, if that is further. Anything after `bytes` may become zeros.
    fn append(&self, bytes: &[u8], offset: u64, zeros_to: u64) -> io::Result<()> {
        write_padded(self, bytes, offset, zeros_to)
    }
    fn truncate(&self, size: u64) -> io::Result<()>;
    fn sync(&self) -> io::Result<()>;
}

fn write_padded(file: &(impl File + ?Sized), bytes: &[u8], offset: u64, zeros_to: u64) -> io::Result<()> {
    let end = offset + bytes.len() as u64;
    if zeros_to > end {
        file.write_at(&vec![0; (zeros_to - end) as usize], end)?;
    }
    file.write_at(bytes, offset)
}

/// The operating system's files.
#[derive(Clone, Copy)]
pub struct SystemDisk {
    /// False for data that need not outlive the process.
    pub syncs: bool,
}

struct SystemFile {
    file: fs::File,
    syncs: bool,
    direct: Option<Mutex<Direct>>,
}

impl SystemDisk {
    fn file(&self, path: &Path, fresh: bool, direct: Option<Direct>) -> io::Result<Box<dyn File>> {
        let file = OpenOptions::new().read(true).write(true).create(fresh).truncate(fresh).open(path)?;
        Ok(Box::new(SystemFile { file, syncs: self.syncs, direct: direct.map(Mutex::new) }))
    }
}

impl Disk for SystemDisk {
    fn create(&self, path: &Path) -> io::Result<Box<dyn File>> {
        self.file(path, true, None)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn File>> {
        self.file(path, false, None)
    }

    fn open_for_appends(&self, path: &Path) -> io::Result<Box<dyn File>> {
        self.file(path, false, self.syncs.then(|| Direct::open(path)).flatten())
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn link(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::hard_link(from, to)
    }

    fn remove_folder(&self, path: &Path) -> io::Result<()> {
        fs::remove_dir_all(path)
    }

    fn create_folder(&self, path: &Path) -> io::Result<()> {
        let path = std::path::absolute(path)?;
        let missing = path.ancestors().take_while(|folder| !folder.exists()).count();
        fs::create_dir_all(&path)?;
        path.ancestors().skip(1).take(missing).try_for_each(|parent| self.sync_folder(parent))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        let mut names = names.collect::<io::Result<Vec<_>>>()?;
        names.sort_unstable();
        Ok(names)
    }

    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        if self.syncs { fs::File::open(folder)?.sync_all() } else { Ok(()) }
    }

    fn lock(&self, path: &Path) -> io::Result<Option<Lock>> {
        let file = OpenOptions::new().append(true).create(true).open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Box::new(file))),
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            Err(fs::TryLockError::Error(error)) => Err(error),
        }
    }
}

impl File for SystemFile {
    fn size(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len())
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.file.read_exact_at(buffer, offset)
    }

    #[cfg(target_os = "linux")]
    fn read_cached_at(&self, buffer: &mut [u8], offset: u64) -> bool {
        let wanted = buffer.len();
        let flags = rustix::io::ReadWriteFlags::NOWAIT;
        rustix::io::preadv2(&self.file, &mut [io::IoSliceMut::new(buffer)], offset, flags) == Ok(wanted)
    }

    #[cfg(not(target_os = "linux"))]
    fn read_cached_at(&self, _buffer: &mut [u8], _offset: u64) -> bool {
        false
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.direct.iter().for_each(|direct| direct.lock().changed_up_to(offset + bytes.len() as u64));
        self.file.write_all_at(bytes, offset)
    }

    fn append(&self, bytes: &[u8], offset: u64, zeros_to: u64) -> io::Result<()> {
        match self.direct.as_ref().map(|direct| direct.lock().append(&self.file, bytes, offset, zeros_to)) {
            // Some file systems say only now that they have no direct writes.
            Some(Err(error)) if error.kind() == io::ErrorKind::InvalidInput => {
                write_padded(self, bytes, offset, zeros_to)
            }
            Some(result) => result,
            None => write_padded(self, bytes, offset, zeros_to),
        }
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.direct.iter().for_each(|direct| direct.lock().changed_up_to(u64::MAX));
        self.file.set_len(size)
    }

    fn sync(&self) -> io::Result<()> {
        if self.syncs { self.file.sync_data() } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn appends_of_any_length_read_back_around_a_header_that_changes() {
        let (folder, disk) = (tempfile::tempdir().unwrap(), SystemDisk { syncs: true });
        let (path, mut random) = (folder.path().join("log"), fastrand::Rng::with_seed(1));
        let mut expected = vec![1; 40];
        disk.create(&path).unwrap().write_at(&expected, 0).unwrap();
        let file = disk.open_for_appends(&path).unwrap();
        for round in 0..200 {
            let bytes = vec![round; random.usize(..[300, 300, 9000][usize::from(round) / 70])];
            let (offset, zeros) = (expected.len() as u64, [0, 20_000][random.usize(..2)]);
            file.append(&bytes, offset, offset + zeros).unwrap();
            assert!(file.size().unwrap() >= offset + zeros);
            expected.extend(bytes);
            if round % 7 == 0 {
                expected[..40].fill(round);
                file.write_at(&expected[..40], 0).unwrap();
            }
        }
        let found = fs::read(&path).unwrap();
        assert!(found.starts_with(&expected) && found[expected.len()..].iter().all(|&byte| byte == 0));
    }
}
