//! The read path: sources, merged into one stream of entries, of which a client sees the living.
//!
//! Each memtable and SSTable gives a cursor. [`Merge`] joins them partition by partition. Flush and
//! compaction take its output whole; a client's read goes through [`Live`].

mod cursor;
mod deferred;
mod excerpt;
mod live;
mod merge;
mod selection;

use std::ops::{Bound, Deref};
use std::sync::Arc;

use cursor::Source;
use deferred::Deferred;
use excerpt::Copier;
pub use excerpt::{Cut, Excerpt};
use live::Live;
pub use merge::{EntrySink, Merge, Merged};
use model::key::position;
use model::mutation::Mutation;
use model::read::{Pace, Partitions, ReadCommand, ReadStats, RowSink};
use model::schema::ColumnId;
pub use selection::Selection;
use smallvec::SmallVec;

use crate::error::ReadError;
use crate::index;
use crate::memtable::{MemorySource, Memtable, Scratch, Wide};
use crate::run::token;
use crate::sstable::FileSource;
use crate::table::Version;

/// Writes to one partition that are logged but not yet visible, for a read that must build on them.
#[derive(Clone, Default)]
pub struct Overlay(Arc<Wide>);

impl Overlay {
    pub fn add(&mut self, mutation: &Mutation) {
        let (wide, scratch) = (Arc::make_mut(&mut self.0), &mut Vec::new());
        mutation.changes().for_each(|change| wide.apply(change, scratch));
    }
}

/// Rows that are computed, not stored, and are read like those of any table.
pub struct StaticRows(Arc<Version>);

impl StaticRows {
    pub fn new<'a>(rows: impl Iterator<Item = Mutation<'a>>) -> Self {
        let (memtable, scratch) = (Memtable::new(None, &[]), &mut Scratch::default());
        rows.for_each(|mutation| _ = memtable.apply(&mutation, scratch));
        Self(Arc::new(Version { memtables: vec![memtable], ..Version::default() }))
    }

    pub fn read(&self, command: &ReadCommand, sink: &mut impl RowSink) -> Result<ReadStats, ReadError> {
        live(|| Some(&self.0), command, &[], Pace::Blocking, sink)
    }

    /// All that `command` finds, but for the cells that `dropped` columns had until they were.
    pub fn excerpt(&self, command: &ReadCommand, dropped: &[(ColumnId, i64)]) -> Excerpt {
        let mut copier = Copier::new(command, dropped, None, Pace::Blocking);
        read(&self.0, command, &[], Pace::Blocking, &mut copier).expect("memory can always be read");
        copier.finish()
    }
}

/// What `command` finds, as far as so many live `rows` if that is given.
pub fn excerpt(
    version: &Version,
    command: &ReadCommand,
    overlays: &[Overlay],
    rows: Option<u32>,
    pace: Pace,
) -> Result<Excerpt, ReadError> {
    let mut copier = Copier::new(command, &version.settings.dropped, rows, pace);
    if let [lookup, ..] = command.lookups {
        copier.only = version.settings.indexes.iter().find(|it| it.id == lookup.index).zip(Some(lookup));
        index::read(version, command, rows.unwrap_or(u32::MAX), pace, &mut copier)?;
    } else {
        read(version, command, overlays, pace, &mut copier)?;
    }
    Ok(copier.finish())
}

/// Gives `sink` the live rows that `command` finds in a table's current `version`. A long scan takes that afresh now
/// and then, so that it does not keep flushed memtables in memory.
#[inline]
pub fn live<V: Deref<Target = Arc<Version>>>(
    version: impl Fn() -> Option<V>,
    command: &ReadCommand,
    overlays: &[Overlay],
    pace: Pace,
    sink: &mut impl RowSink,
) -> Result<ReadStats, ReadError> {
    let (mut stats, mut paused_at) = (ReadStats::default(), None::<Vec<u8>>);
    while let Some(version) = version() {
        let mut command = *command;
        if let (Partitions::Range { start, .. }, Some(key)) = (&mut command.partitions, &paused_at) {
            *start = Bound::Included(key);
        }
        let rows = (!command.lookups.is_empty()).then(|| sink.rows_wanted());
        let mut live = Live::new(sink, &version.settings.dropped, command.now, pace, &mut stats);
        match rows {
            Some(rows) => index::read(&version, &command, rows, pace, &mut live)?,
            None => _ = read(&version, &command, overlays, pace, &mut live)?,
        }
        paused_at = live.paused_at;
        if paused_at.is_none() {
            break;
        }
    }
    Ok(stats)
}

/// Runs `command` but for its lookups, and says whether the sink would take more. The `overlays` belong to its one
/// partition.
#[inline]
pub fn read(
    version: &Version,
    command: &ReadCommand,
    overlays: &[Overlay],
    pace: Pace,
    sink: &mut impl EntrySink,
) -> Result<bool, ReadError> {
    let selection = Selection { slices: command.slices, reversed: command.reversed, resume: command.resume };
    match command.partitions {
        Partitions::One(key) => {
            let mut merge = Merge::default();
            for overlay in overlays {
                merge.add(Source::Memory(MemorySource::of(overlay.0.clone())));
            }
            let (first_wanted, mut deferred) = (selection.first_position(key).unwrap_or(position::HEAD), Vec::new());
            let parts = version.sstables.iter().filter(|part| part.covers(token(key)));
            let mut needed = SmallVec::<_, 16>::new();
            for sstable in parts.map(|part| &part.sstable).filter(|sstable| selection.may_need(sstable)) {
                match Deferred::new(sstable, key, first_wanted, command.reversed, pace) {
                    Some(later) => deferred.push(later),
                    None => needed.push(sstable),
                }
            }
            needed.iter().for_each(|sstable| sstable.prefetch((key, first_wanted)));
            let end = command.slices.iter().next_back().map_or(position::HEAD, |(_, end)| end);
            for source in version.memtables.iter().filter_map(|memtable| MemorySource::one(memtable, key, end)) {
                merge.add(Source::Memory(source));
            }
            for sstable in needed {
                FileSource::one(sstable, key, first_wanted, pace)?
                    .into_iter()
                    .for_each(|it| merge.add(Source::File(it)));
            }
            sink.count_files(merge.files);
            merge.one(key, &mut deferred, &selection, sink)
        }
        Partitions::Range { start, end } => {
            let start = match start {
                Bound::Included(key) => key.to_vec(),
                Bound::Excluded(key) => [key, &[0]].concat(),
                Bound::Unbounded => Vec::new(),
            };
            let mut merge = scan(version, &start, &selection, pace)?;
            merge.scan(end, &selection, sink).inspect(|_| sink.count_files(merge.files))
        }
    }
}

/// The partitions of `version` from `start` on.
pub fn scan(version: &Version, start: &[u8], selection: &Selection, pace: Pace) -> Result<Merge, ReadError> {
    let mut merge = Merge::default();
    for source in version.memtables.iter().filter_map(|memtable| MemorySource::scan(memtable.clone(), start)) {
        merge.add(Source::Memory(source));
    }
    let parts = version.sstables.iter().filter(|part| part.overlaps((token(start), u64::MAX)));
    for part in parts.filter(|part| selection.may_need(&part.sstable)) {
        if part.tokens.0 > token(start) {
            merge.add_later(part.clone(), pace);
        } else if let Some(source) = FileSource::scan(part.sstable.clone(), start, pace)? {
            merge.add(Source::File(source));
        }
    }
    Ok(merge)
}
