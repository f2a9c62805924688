//! Finds the vectors most like one: by the graphs of SSTables that have them, and by a scan of all other data.

use std::ops::Bound;

use model::index::Indexer;
use model::key::position;
use model::read::{Flow, Interrupt, Nearest, Neighbour, Pace, Partitions, ReadCommand, RowSink, Slices};
use model::row::LiveRow;

use super::posting;
use crate::error::ReadError;
use crate::read;
use crate::table::Version;

/// A search of more graphs or for more vectors than this would hold up a thread.
const INLINE_GRAPHS: usize = 8;
const INLINE_COUNT: u32 = 100;

struct Best<'a> {
    indexer: &'a Indexer,
    nearest: &'a Nearest,
    found: Vec<Neighbour>,
    /// The least score that is still wanted.
    least: f32,
    key: Vec<u8>,
    progress: &'a dyn Fn() -> Result<(), Interrupt>,
}

pub fn nearest(
    version: &std::sync::Arc<Version>,
    nearest: &Nearest,
    now: u32,
    pace: Pace,
    progress: &dyn Fn() -> Result<(), Interrupt>,
) -> Result<Vec<Neighbour>, ReadError> {
    let Some(indexer) = version.settings.indexes.iter().find(|it| it.id == nearest.index) else {
        return Ok(Default::default());
    };
    let mut best = Best { indexer, nearest, found: Vec::new(), least: f32::NEG_INFINITY, key: Vec::new(), progress };
    let graphs = || {
        version
            .sstables
            .iter()
            .flat_map(|part| part.sstable.graphs(indexer.id).into_iter().flatten().map(move |it| (part, it)))
    };
    if pace != Pace::Blocking && (nearest.count > INLINE_COUNT || graphs().count() > INLINE_GRAPHS) {
        return Err(Interrupt::WouldRunLong.into());
    }
    let mut rest = Version::clone(version);
    rest.sstables.retain(|part| part.sstable.graphs(indexer.id).is_none());
    if !rest.is_empty() {
        let (slices, partitions) =
            (Slices::all(), Partitions::Range { start: Bound::Unbounded, end: Bound::Unbounded });
        let (rest, command) = (
            std::sync::Arc::new(rest),
            ReadCommand { partitions, ..ReadCommand::of(nearest.table, &[], &slices, now) },
        );
        read::live(|| Some(&rest), &command, &[], pace, &mut best)?;
    }
    for (part, graph) in graphs() {
        progress()?;
        graph.search(&part.sstable, &nearest.vector, nearest.count as usize, pace, |place, vector| {
            posting::key(place, &mut best.key);
            best.offer(if indexer.is_of_partitions() { position::HEAD } else { posting::split(place).1 }, vector);
        })?;
    }
    Neighbour::keep_best(&mut best.found, nearest.count as usize);
    Ok(best.found)
}

impl Best<'_> {
    fn offer(&mut self, position: &[u8], vector: &[u8]) {
        let (similarity, count) = (self.indexer.similarity.filter(|_| !vector.is_empty()), self.nearest.count as usize);
        if let Some(score) = similarity.map(|it| it.score(&self.nearest.vector, vector)).filter(|&it| it >= self.least)
        {
            self.found.push(Neighbour { key: self.key.clone(), position: position.into(), score });
        }
        if self.found.len() > 2 * count {
            Neighbour::keep_best(&mut self.found, count);
            self.least = self.found.get(count.saturating_sub(1)).map_or(self.least, |last| last.score);
        }
    }

    fn take(&mut self, position: &[u8], row: Option<&LiveRow>) -> Result<Flow, Interrupt> {
        if self.indexer.covers(position) {
            let key = smallvec::SmallVec::<u8, 64>::from(&self.key[..]);
            let place = (&key[..], position, row.map_or(&[][..], LiveRow::spelling));
            self.indexer.cells(place, row.into_iter().flat_map(LiveRow::cells), |cell| {
                self.offer(position, cell.value);
            });
        }
        Ok(if self.indexer.is_of_partitions() { Flow::NextPartition } else { Flow::Next })
    }
}

impl RowSink for Best<'_> {
    fn partition(&mut self, key: &[u8], statics: Option<&LiveRow>) -> Result<Flow, Interrupt> {
        key.clone_into(&mut self.key);
        self.take(position::HEAD, statics)
    }

    fn row(&mut self, position: &[u8], row: &LiveRow) -> Result<Flow, Interrupt> {
        self.take(position, Some(row))
    }

    fn progress(&mut self) -> Result<(), Interrupt> {
        (self.progress)()
    }
}
