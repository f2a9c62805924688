//! A range of a table's data leaving one store and entering another, as SSTables.
//!
//! A file that lies wholly in the range goes as it is, with its indexes. What the others have of the range is first merged
//! into files of its own. All of them join the other store at one stroke, since a row must not be there without its tombstone.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use env::File;
use model::key::KeyRange;
use model::read::{Pace, Slices};
use model::schema::TableId;

use crate::error::{At, ReadError, Result};
use crate::log::LogPosition;
use crate::maintain::{Output, Request, replace, without_graphs};
use crate::memtable::{MemorySource, Memtable};
use crate::read::{self, Merge, Selection};
use crate::shared::Shared;
use crate::sstable::{Descriptor, Extent, SsTable, SsTableWriter, Unrepaired};
use crate::store::Store;
use crate::table::{Part, TableStore, Version};

/// How much data goes into a file that is made for an export. One such is on the disk at a time.
const CUT_BYTES: usize = 64 << 20;
/// A file that arrives is synced this often, so that no sync of the commit log waits behind a long write-back.
const SYNC_BYTES: u64 = 16 << 20;

/// The files that a table had at one moment, which stay on the disk while this lasts.
pub struct Export {
    shared: Arc<Shared>,
    table: Arc<TableStore>,
    range: KeyRange,
    whole: Vec<Part>,
    /// The other files, and their merge while it has more.
    rest: Version,
    merge: Option<Merge>,
    current: Option<Arc<SsTable>>,
}

/// A file on its way in. Unless it is added to its table, it is removed.
pub struct Import {
    shared: Arc<Shared>,
    descriptor: Descriptor,
    /// Until all of it has come.
    file: Option<Box<dyn File>>,
    path: Option<PathBuf>,
    written: u64,
}

/// The tokens of the files that have come for one table, by the run that they have been put in.
#[derive(Default)]
pub struct Runs(BTreeMap<u64, Vec<(u64, u64)>>);

/// All of these block.
impl Store {
    /// What a table's SSTables have of a range, or `None` if it has been dropped.
    pub fn export(&self, id: TableId, range: KeyRange) -> Result<Option<Export>> {
        let (shared, Some(table)) = (self.shared.clone(), self.shared.table(id)) else { return Ok(None) };
        let version = table.version.load_full();
        let (whole, sstables) = version.sstables.iter().cloned().partition(|part| range.encloses(part.tokens));
        let rest = Version { settings: without_graphs(&version.settings), memtables: Vec::new(), sstables };
        let merge = read::scan(&rest, &range.start, &Selection::of(&Slices::all()), Pace::Blocking);
        let merge = Some(merge.map_err(ReadError::into_storage)?).filter(|merge| merge.next_token().is_some());
        Ok(Some(Export { shared, table, range, whole, rest, merge, current: None }))
    }

    /// Starts on a file that another store has described.
    pub fn import(&self, table: TableId, theirs: Descriptor) -> Result<Import> {
        let (shared, number) = (self.shared.clone(), self.shared.next_sstable.fetch_add(1, Relaxed));
        let path = shared.layout.sstable(table, number);
        let file = Some(shared.env.disk.create(&path).at(&path)?);
        Ok(Import { shared, descriptor: Descriptor { number, ..theirs }, file, path: Some(path), written: 0 })
    }

    /// Adds whole files to their table, durably.
    pub fn add(&self, id: TableId, files: Vec<Import>, runs: &mut Runs) -> Result<()> {
        let (shared, Some(table)) = (&self.shared, self.shared.table(id).filter(|_| !files.is_empty())) else {
            return Ok(());
        };
        shared.files.sync_folder(&shared.layout.sstables)?;
        let sstables = files.into_iter().map(|mut import| {
            assert!(import.file.is_none(), "a file is copied whole");
            let (file, path) = (import.descriptor.clone(), import.path.take().expect("it is added once"));
            let (number, run) = (file.number, runs.place(&file));
            SsTable::new(self.adopted(id, file, number, run), path, shared.files.clone())
        });
        replace(shared, &table, &Version::default(), None, sstables, LogPosition::default())?;
        shared.backlog.consider(id);
        Ok(())
    }

    /// A file from elsewhere, as one of `table`. No repair has compared it here.
    pub(crate) fn adopted(&self, table: TableId, file: Descriptor, number: u64, run: u64) -> Descriptor {
        let unrepaired = Unrepaired::arriving(self.version(table).settings.repairs).within(&file.census);
        Descriptor { number, run, unrepaired, ..file }
    }

    /// Removes what a table has of some ranges, which are in order. Only the runs that have any are rewritten.
    pub fn discard(&self, table: TableId, ranges: &[KeyRange]) -> Result<()> {
        let has_any = |memtable: &Arc<Memtable>| {
            let first = |range: &KeyRange| MemorySource::scan(memtable.clone(), &range.start);
            ranges.iter().any(|range| first(range).is_some_and(|found| range.ends_after(found.key())))
        };
        if self.version(table).memtables.iter().any(has_any) {
            self.flush(&[table])?;
        }
        while let Some(run) = run_in(&self.version(table), ranges).map_err(ReadError::into_storage)? {
            self.rewrite(table, Request::Discard(run, ranges.to_vec()))?;
        }
        Ok(())
    }
}

fn run_in(version: &Version, ranges: &[KeyRange]) -> Result<Option<u64>, ReadError> {
    for (part, range) in version.sstables.iter().flat_map(|part| ranges.iter().map(move |range| (part, range))) {
        if part.has_any_in(range)? {
            return Ok(Some(part.descriptor().run));
        }
    }
    Ok(None)
}

impl Export {
    /// Goes on to the next file, if there is one, and says whether that has been cut for the range. Blocks.
    pub fn advance(&mut self) -> Result<Option<(Descriptor, bool)>> {
        self.current = None;
        if let Some(part) = self.whole.pop() {
            self.current = Some(part.sstable.clone());
            return Ok(Some((part.narrowed(), false)));
        }
        while self.current.is_none()
            && let Some(mut merge) = self.merge.take()
        {
            let writer = SsTableWriter::create(&self.shared, self.table.id, None, &self.rest)?;
            let mut output = Output::new(self.shared.clone(), self.table.clone(), self.rest.clone(), writer);
            output.allow_bytes(CUT_BYTES);
            let is_done = merge.scan(self.range.end_bound(), &Selection::of(&Slices::all()), &mut output);
            self.merge = (!is_done.map_err(ReadError::into_storage)?).then_some(merge);
            self.current = output.writer.finish()?.inspect(|cut| cut.retire());
        }
        Ok(self.current.as_ref().map(|file| (file.descriptor.clone(), true)))
    }

    /// Up to `length` bytes of the current file, if that has this `salt`. Blocks.
    pub fn read(&self, salt: u32, offset: u64, length: u32) -> Option<Result<Vec<u8>>> {
        let file = self.current.as_ref().filter(|file| file.descriptor.salt == salt)?;
        let length = file.descriptor.bytes.checked_sub(offset)?.min(length.into()) as u32;
        Some(file.read_raw(Extent { offset, length }))
    }
}

impl Runs {
    /// The first run that has nothing of the file's tokens.
    fn place(&mut self, file: &Descriptor) -> u64 {
        let (first, last) = file.tokens;
        let has_room = |(_, files): &(_, &Vec<(u64, u64)>)| files.iter().all(|it| it.1 < first || last < it.0);
        let run = self.0.iter().find(has_room).map_or(file.number, |(&run, _)| run);
        self.0.entry(run).or_default().push(file.tokens);
        run
    }
}

impl Import {
    /// The last bytes make the file durable. Blocks.
    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        let (start, (file, path)) = (self.written, self.file.as_ref().zip(self.path.as_ref()).expect("more is due"));
        file.write_at(bytes, start).at(path)?;
        self.written += bytes.len() as u64;
        let is_whole = self.written == self.descriptor.bytes;
        if is_whole || start / SYNC_BYTES != self.written / SYNC_BYTES {
            file.sync().at(path)?;
        }
        self.file.take_if(|_| is_whole);
        Ok(())
    }
}

impl Drop for Import {
    fn drop(&mut self) {
        self.path.iter().for_each(|path| self.shared.files.remove(path));
    }
}
