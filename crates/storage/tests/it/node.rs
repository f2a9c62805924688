//! A store in a simulation, spoken to in the model's terms.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::Path;
use std::sync::Arc;

use env::sim::{Sim, SimDisk};
use env::{Clock, Disk, Env};
use helenus_storage::{Commit, DataFolder, Options, ReadError, StaticRows, StorageError, Store};
use model::key::position::{AFTER, BEFORE};
use model::mutation::{Mutations, mutations};
use model::read::{Flow, Interrupt, Pace, Partitions, ReadCommand, ReadStats, Resume, RowSink, Slices};
use model::row::{Cell, Deletion, Life, LiveRow, RowHeader, Stamp};
use model::schema::{ColumnId, CompactionPolicy, Level, StorageSettings, Strategy, TableId, Tiers};

use crate::generate::{LATENESS, TABLES};
use crate::reference::{Bytes, Fact, FoundRow, Query, Write};

pub struct World {
    pub sim: Arc<Sim>,
    pub disk: SimDisk,
    pub memory: usize,
    pub options: Options,
    pub tables: BTreeMap<TableId, StorageSettings>,
}

pub struct Node {
    pub store: Store,
    pub env: Env,
    sim: Arc<Sim>,
}

impl World {
    pub fn new(seed: u64, memory: usize) -> Self {
        // Each seed has its own strategy. Files are small, so that most compactions write several.
        let tiers = Tiers { min_runs: 3, ..Tiers::default() };
        let strategy = match seed % 3 {
            0 => Strategy::SizeTiered(tiers),
            1 => Strategy::Levels { levels: vec![Level { fanout: 3, min_runs: 2 }], base_bytes: Some(4096) },
            _ => Strategy::TimeWindow { window: 50, newest: tiers },
        };
        let compaction = CompactionPolicy { strategy, file_bytes: 4096, tombstone_interval: 0, ..Default::default() };
        let settings = StorageSettings { gc_grace_seconds: LATENESS as u32 + 1, compaction, ..Default::default() };
        let tables = (1..=TABLES).map(|id| (TableId(id), settings.clone())).collect();
        Self { sim: Sim::new(seed), disk: SimDisk::default(), memory, options: Options::default(), tables }
    }

    pub fn now(&self) -> u32 {
        self.sim.seconds()
    }

    pub fn start(&self) -> Result<Node, StorageError> {
        let env = self.sim.env(&self.disk, self.memory);
        let folder = DataFolder::lock(&env, Path::new("/data"))?.with(&env, self.options.clone())?;
        let store = Store::open(&env, folder, self.tables.clone())?;
        Ok(Node { store, env, sim: self.sim.clone() })
    }

    /// The paths of the files in a folder of the data.
    pub fn files(&self, folder: &str) -> Vec<std::path::PathBuf> {
        let folder = Path::new("/data").join(folder);
        self.disk.list(&folder).unwrap().into_iter().map(|name| folder.join(name)).collect()
    }
}

/// Dropping a node kills its process.
impl Drop for Node {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.sim.kill_jobs();
        }
    }
}

impl Node {
    pub fn send(&self, writes: &[Write]) -> Result<Commit, StorageError> {
        let (mut mutations, mut bytes) = (Mutations::default(), Vec::new());
        for write in writes {
            mutations.partition(TableId(write.table), &write.key);
            encode(&write.facts, &mut mutations);
        }
        mutations.put(&mut bytes);
        self.store.write(&bytes, [])
    }

    pub fn write(&self, writes: &[Write]) -> Result<(), StorageError> {
        self.store.wait(&self.send(writes)?)
    }

    pub fn restore(&self, tag: &str, table: u32) -> Result<(), StorageError> {
        let snapshot = self.store.snapshot::<()>(tag)?;
        self.store.restore(self.store.prepare_restore(&snapshot, TableId(table), TableId(table))?)
    }

    /// Reads in pages, each inline if it can be.
    pub fn read(&self, query: &Query, page: usize) -> Result<Vec<FoundRow>, StorageError> {
        self.pages(query, page, |command, pace, sink| self.store.read(command, &[], pace, sink))
    }

    /// Reads each page from an excerpt, as another node would have it.
    pub fn read_excerpts(&self, query: &Query, page: usize) -> Result<Vec<FoundRow>, StorageError> {
        self.pages(query, page, |command, pace, sink| {
            let excerpt = self.store.excerpt(command, &[], None, pace)?;
            StaticRows::new(mutations(&excerpt.mutations)).read(command, sink)
        })
    }

    fn pages(
        &self,
        query: &Query,
        page: usize,
        read: impl Fn(&ReadCommand, Pace, &mut Page) -> Result<ReadStats, ReadError>,
    ) -> Result<Vec<FoundRow>, StorageError> {
        let mut slices = Slices::default();
        query.slices.iter().for_each(|(start, end)| slices.push(start, end));
        let mut found: Vec<FoundRow> = Vec::new();
        loop {
            let resume = found.last().map(|last| Resume { key: &last.key, position: &last.position });
            let start = resume.map_or(query.range.0.as_ref().map(Vec::as_slice), |resume| Bound::Included(resume.key));
            let range = Partitions::Range { start, end: query.range.1.as_ref().map(Vec::as_slice) };
            let partitions = query.one.as_deref().map_or(range, Partitions::One);
            let (table, reversed, now) = (TableId(query.table), query.reversed, self.sim.seconds());
            let command = ReadCommand { table, partitions, slices: &slices, reversed, resume, now, lookups: &[] };
            let run = |pace| {
                let mut sink = Page { query, resumed: resume.map(|it| it.key), key: vec![], rows: vec![], left: page };
                read(&command, pace, &mut sink).map(|_| (sink.rows, sink.left))
            };
            let (rows, left) = match run(Pace::Inline).or_else(|_| run(Pace::Blocking)) {
                Ok(page) => page,
                Err(ReadError::Storage(error)) => return Err(error),
                Err(ReadError::Interrupted(interrupt)) => panic!("{interrupt:?}"),
            };
            found.extend(rows);
            if left > 0 {
                return Ok(found);
            }
        }
    }

    pub fn dump(&self) -> Result<Vec<Vec<FoundRow>>, StorageError> {
        (1..=TABLES).map(|table| self.read(&Query::everything(table), usize::MAX)).collect()
    }
}

/// Neighbouring cells of one row go into one entry.
fn encode(facts: &[Fact], out: &mut Mutations) {
    let deletion = |stamp: &Stamp| match stamp.life {
        Life::Deleted { at } => Deletion { timestamp: stamp.timestamp, at },
        _ => unreachable!(),
    };
    let mut facts = facts.iter().peekable();
    while let Some(first) = facts.peek() {
        let (position, header) = match first {
            Fact::DeleteRange { start, end, stamp } => {
                out.delete_range(start, end, deletion(stamp));
                facts.next();
                continue;
            }
            Fact::Exists { row, stamp } => (row, RowHeader { liveness: Some(*stamp), ..Default::default() }),
            Fact::DeleteRow { row, stamp } => (row, RowHeader { deletion: deletion(stamp), ..Default::default() }),
            Fact::Cell { row, .. } => (row, RowHeader::default()),
        };
        facts.next_if(|fact| !matches!(fact, Fact::Cell { .. }));
        let mut writer = out.row(position, header, None);
        while let Some(Fact::Cell { column, path, stamp, value, .. }) =
            facts.next_if(|fact| matches!(fact, Fact::Cell { row, .. } if row == position))
        {
            writer.cell(Cell { path, ..Cell::whole(ColumnId(*column), *stamp, value) });
        }
    }
}

struct Page<'a> {
    query: &'a Query,
    resumed: Option<&'a [u8]>,
    key: Bytes,
    rows: Vec<FoundRow>,
    left: usize,
}

impl Page<'_> {
    fn push(&mut self, position: &[u8], row: &LiveRow) {
        let cells =
            row.cells().map(|cell| (cell.column.0, cell.path.to_vec(), cell.stamp.timestamp, cell.value.to_vec()));
        self.rows.push(FoundRow { key: self.key.clone(), position: position.to_vec(), cells: cells.collect() });
    }
}

impl RowSink for Page<'_> {
    fn partition(&mut self, key: &[u8], statics: Option<&LiveRow>) -> Result<Flow, Interrupt> {
        self.key = key.to_vec();
        statics.filter(|_| self.resumed != Some(key)).inspect(|statics| self.push(&[], statics));
        Ok(Flow::Next)
    }

    fn row(&mut self, position: &[u8], row: &LiveRow) -> Result<Flow, Interrupt> {
        if position[3] < self.query.skip_below {
            let rest: &[u8] = if self.query.reversed { &[BEFORE] } else { &[0x10, self.query.skip_below - 1, AFTER] };
            return Ok(Flow::SkipTo([&position[..2], rest].concat()));
        }
        self.push(position, row);
        self.left -= 1;
        Ok(if self.left == 0 { Flow::Stop } else { Flow::Next })
    }
}
