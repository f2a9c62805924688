//! A copy of some live rows of one partition, for a write that depends on them.

use std::collections::{BTreeMap, BTreeSet};

use model::key::position;
use model::read::{Flow, Interrupt, RowSink, Slices};
use model::row::{Deletion, LiveRow, Row, RowHeader, RowWriter, Shadow};

/// Which row is copied besides those that are named.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Sample {
    #[default]
    None,
    First,
    /// The first that an INSERT keeps in being.
    FirstInserted,
}

#[derive(Default)]
pub(super) struct Snapshot {
    wanted: BTreeSet<Vec<u8>>,
    sample: Sample,
    /// The position of the row that was taken as the sample.
    pub sampled: Option<Vec<u8>>,
    /// By position. The static cells are always copied, as the row at [`position::HEAD`].
    rows: BTreeMap<Vec<u8>, Vec<u8>>,
    now: u32,
}

impl Snapshot {
    /// One that is yet to be filled, by a read of its [`slices`](Self::slices) at second `now`.
    pub(super) fn new(mut wanted: BTreeSet<Vec<u8>>, sample: Sample, now: u32) -> Self {
        wanted.remove(position::HEAD);
        Self { wanted, sample, now, ..Self::default() }
    }

    pub(super) fn slices(&self) -> Slices {
        if self.sample == Sample::None { Slices::of_rows(self.wanted.iter().map(Vec::as_slice)) } else { Slices::all() }
    }

    pub(super) fn clear(&mut self) {
        self.rows.clear();
        self.sampled = None;
    }

    pub(super) fn get(&self, position: &[u8]) -> Option<LiveRow<'_>> {
        let row = Row::decode(self.rows.get(position)?)?;
        LiveRow::new(row, Shadow { deletion: Deletion::NONE, dropped: &[] }, self.now)
    }

    fn copy(&mut self, position: &[u8], row: &LiveRow) {
        let header = RowHeader { liveness: row.liveness(), spelling: row.spelling(), ..RowHeader::default() };
        let mut writer = RowWriter::new(self.rows.entry(position.to_vec()).or_default(), header, None);
        row.cells().for_each(|cell| writer.cell(cell));
    }
}

impl RowSink for Snapshot {
    fn partition(&mut self, _key: &[u8], statics: Option<&LiveRow>) -> Result<Flow, Interrupt> {
        if let Some(statics) = statics {
            self.copy(position::HEAD, statics);
        }
        Ok(Flow::Next)
    }

    fn row(&mut self, position: &[u8], row: &LiveRow) -> Result<Flow, Interrupt> {
        let is_sample = self.sampled.is_none()
            && (self.sample == Sample::First || (self.sample == Sample::FirstInserted && row.liveness().is_some()));
        if is_sample {
            self.sampled = Some(position.to_vec());
        }
        if is_sample || self.wanted.contains(position) {
            self.copy(position, row);
        }
        let seeks_sample = self.sample != Sample::None && self.sampled.is_none();
        let wants_more = seeks_sample || self.wanted.last().is_some_and(|last| position < last.as_slice());
        Ok(if wants_more { Flow::Next } else { Flow::Stop })
    }

    fn rows_wanted(&self) -> u32 {
        self.wanted.len() as u32 + 1
    }
}
