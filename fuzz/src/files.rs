//! A data folder with any bytes changed gives rows or an error.
//!
//! Checksums would stop nearly every change at once, so those of an SSTable are made good again. That takes the
//! readers behind them through bytes that no writer made.

#![no_main]

use std::ops::{Bound, Range};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use env::Disk;
use env::sim::{Sim, SimDisk};
use model::mutation::Mutations;
use model::read::{Flow, Interrupt, Pace, Partitions, ReadCommand, RowSink, Slices};
use model::row::{Cell, Deletion, LiveRow, RowHeader, Stamp};
use model::schema::{Codec, ColumnId, StorageSettings, TableId};
use storage::{DataFolder, StorageError, Store};

const TABLE: TableId = TableId(1);
const FOLDERS: [&str; 3] = ["/data/sstables", "/data/commitlog", "/data"];

/// Runs `work` on the store in `disk`, and then kills it.
fn with_store(disk: &SimDisk, work: impl FnOnce(&Store)) -> Result<(), StorageError> {
    let sim = Sim::new(0);
    let (env, settings) = (sim.env(disk, 256 << 10), StorageSettings { codec: Codec::None, ..Default::default() });
    let opened = Store::open(&env, DataFolder::lock(&env, Path::new("/data"))?, [(TABLE, settings)].into());
    let result = opened.map(|store| work(&store));
    sim.kill_jobs();
    result
}

fn key(number: u8) -> [u8; 9] {
    [number; 9]
}

/// The files of a killed node: an SSTable with small partitions and one that spans blocks, and a commit log.
static FILES: LazyLock<Vec<(PathBuf, Vec<u8>)>> = LazyLock::new(|| {
    let (disk, mut mutations, mut bytes) = (SimDisk::default(), Mutations::default(), Vec::new());
    for (number, rows) in [(1, 1), (2, 60), (3, 2)] {
        mutations.partition(TABLE, &key(number));
        mutations.delete_range(&[0x10, 9, 0], &[0x10, 50, 0], Deletion { timestamp: 1, at: 1 });
        for position in (0..rows).map(|row| vec![0x10, row, 1]).chain([Vec::new()]) {
            let mut row = mutations.row(&position, RowHeader::default(), None);
            row.cell(Cell { path: b"path", ..Cell::whole(ColumnId(1), Stamp::write(2, 9, 1 << 31), &[7; 100]) });
        }
    }
    mutations.put(&mut bytes);
    let write = |store: &Store| store.wait(&store.write(&bytes, []).unwrap()).unwrap();
    with_store(&disk, |store| {
        write(store);
        store.flush(&[TABLE]).unwrap();
        write(store);
    })
    .unwrap();
    let paths = FOLDERS.iter().flat_map(|folder| {
        disk.list(folder.as_ref()).unwrap().into_iter().map(move |name| Path::new(folder).join(name))
    });
    let contents = |path: PathBuf| {
        let file = disk.open(&path).ok()?;
        let mut bytes = vec![0; file.size().unwrap() as usize];
        file.read_at(&mut bytes, 0).unwrap();
        Some((path, bytes))
    };
    paths.filter_map(contents).collect()
});

/// What each checksum of the SSTable covers. A frame that is stored raw ends with a zero and its length.
static FRAMES: LazyLock<Vec<Range<usize>>> = LazyLock::new(|| {
    let (bytes, mut start) = (&FILES[0].1, 0);
    let next = || {
        let is_trailer = |&at: &usize| bytes[at] == 0 && bytes[at + 1..at + 5] == ((at - start) as u32).to_le_bytes();
        let end = (start..bytes.len() - 32).find(is_trailer)? + 5;
        Some(std::mem::replace(&mut start, end + 4)..end)
    };
    std::iter::from_fn(next).collect()
});

fn mend_checksums(sstable: &mut [u8]) {
    let salt = u32::from_le_bytes(*FILES[0].1[sstable.len() - 20..].first_chunk().unwrap());
    for frame in FRAMES.iter().cloned() {
        let mut hasher = crc32fast::Hasher::new_with_initial(salt ^ frame.start as u32);
        hasher.update(&sstable[frame.clone()]);
        sstable[frame.end..][..4].copy_from_slice(&hasher.finalize().to_le_bytes());
    }
}

struct CellCount(usize);

impl RowSink for CellCount {
    fn partition(&mut self, _key: &[u8], statics: Option<&LiveRow>) -> Result<Flow, Interrupt> {
        statics.map_or(Ok(Flow::Next), |statics| self.row(&[], statics))
    }

    fn row(&mut self, _position: &[u8], row: &LiveRow) -> Result<Flow, Interrupt> {
        self.0 += row.cells().count();
        assert!(self.0 < 100_000, "the read goes round in a circle");
        Ok(Flow::Next)
    }
}

// Each change is a file, an offset in it, and the bits to flip there.
libfuzzer_sys::fuzz_target!(|changes: Vec<(u8, u16, u8)>| {
    let (mut files, disk) = (FILES.clone(), SimDisk::default());
    for &(file, offset, bits) in &changes {
        let bytes = &mut files[usize::from(file).saturating_sub(200) % FILES.len()].1;
        let at = usize::from(offset) % bytes.len();
        bytes[at] ^= bits;
    }
    mend_checksums(&mut files[0].1);
    FOLDERS.iter().for_each(|folder| disk.create_folder(folder.as_ref()).unwrap());
    files.iter().for_each(|(path, bytes)| disk.create(path).unwrap().write_at(bytes, 0).unwrap());

    let _ = with_store(&disk, |store| {
        let (mut some, wide) = (Slices::default(), key(2));
        some.push(&[0x10, 5, 0], &[0x10, 12, 0]);
        some.push(&[0x10, 40, 0], &[0x10, 55, 0]);
        for partitions in [Partitions::One(&wide), Partitions::Range { start: Bound::Unbounded, end: Bound::Unbounded }]
        {
            for (slices, reversed) in [(&Slices::all(), false), (&Slices::all(), true), (&some, false), (&some, true)] {
                let command =
                    ReadCommand { table: TABLE, partitions, slices, reversed, resume: None, now: 0, lookups: &[] };
                let read = store.read(&command, &[], Pace::Blocking, &mut CellCount(0));
                assert!(read.is_ok() || !changes.is_empty());
            }
        }
        drop(store.verify(TABLE));
    });
});
