//! Takes stored rows as they come, and decides for each: skip it, filter it out, fold it into a group, or answer
//! with it; and then whether the partition, the page or the whole query is over.

use cql::select::{Grouping, SelectPlan};
use cql::term::Bindings;
use model::CqlResult;
use model::key::position;
use model::read::{Flow, Interrupt, RowSink};
use model::request::ResultSink;
use model::row::LiveRow;

use super::deadline::Deadline;
use super::group::Group;
use super::page::{Operands, Page};
use super::paging::PagingState;
use super::room::Room;
use super::seek::Seeker;
use crate::bind::BoundPredicate;
use crate::context::Context;
use crate::inputs::{Loader, Shape, Values};

#[derive(Default)]
pub(super) struct Buffers {
    key: Vec<u8>,
    pub outputs: Loader,
    partition_filter: Loader,
    row_filter: Loader,
}

/// How many rows, or groups, an answer may have.
pub(super) struct Limits {
    pub left: u64,
    pub per_partition: u64,
    pub page: Option<u32>,
}

pub(super) struct Reader<'a, S> {
    pub plan: &'a SelectPlan,
    pub shape: Shape<'a>,
    pub bindings: Bindings<'a>,
    pub context: &'a Context<'a>,
    pub deadline: Deadline<'a>,
    pub buffers: &'a mut Buffers,
    pub seeker: Seeker,
    pub partition_filter: Vec<BoundPredicate<'a>>,
    pub row_filter: Vec<BoundPredicate<'a>>,
    /// Whether many of the rows that are read may fail the `row_filter`.
    pub drops_rows: bool,
    pub limits: Limits,
    pub resume: Option<PagingState<'a>>,
    pub page: Page<'a, S>,
    pub progress: Progress,
}

#[derive(Default)]
pub(super) struct Progress {
    left_in_partition: u64,
    /// Whether the partition has static cells and, so far, no row.
    is_bare: bool,
    group: Option<Box<Group>>,
    pub room: Room,
    /// Whether the page is complete.
    pub is_done: bool,
    /// Set if more pages follow.
    paging_state: Option<Vec<u8>>,
}

impl<S: ResultSink> RowSink for Reader<'_, S> {
    #[inline]
    fn partition(&mut self, key: &[u8], statics: Option<&LiveRow>) -> Result<Flow, Interrupt> {
        self.progress.is_bare = false;
        if !self.partition_passes(key, statics) {
            return Ok(Flow::NextPartition);
        }
        let (plan, shape, buffers) = (self.plan, self.shape, &mut *self.buffers);
        let resumed = self.resume.as_ref().filter(|state| state.key == key);
        self.progress.left_in_partition = resumed.map_or(self.limits.per_partition, |state| state.left_in_partition);
        if self.progress.left_in_partition == 0 {
            return Ok(Flow::NextPartition);
        }
        self.progress.is_bare = statics.is_some() && resumed.is_none();
        key.clone_into(&mut buffers.key);
        buffers.outputs.enter(&plan.layout, shape, key, statics);
        // The static cells are all that DISTINCT needs, to know that the partition exists and to show it.
        Ok(if plan.distinct && self.progress.is_bare { Flow::NextPartition } else { Flow::Next })
    }

    #[inline(always)]
    fn row(&mut self, position: &[u8], row: &LiveRow) -> Result<Flow, Interrupt> {
        self.progress.is_bare = false;
        if let Some(flow) = self.seeker.reject(position) {
            return Ok(flow);
        }
        if self.row_filter.is_empty() && self.plan.grouping.is_none() {
            return self.answer(position, Some(row));
        }
        self.filter_and_group(position, row)
    }

    #[inline]
    fn end_partition(&mut self) -> Result<Flow, Interrupt> {
        if std::mem::take(&mut self.progress.is_bare) && self.plan.shows_bare_partitions {
            self.take(position::HEAD, None)?;
        }
        if matches!(self.plan.grouping, Some(Grouping::ByKey { .. })) && self.progress.group().is_open {
            self.close_group()?;
            self.count(None)?;
        }
        Ok(if self.progress.is_done { Flow::Stop } else { Flow::Next })
    }

    fn rows_wanted(&self) -> u32 {
        let (plan, in_page) = (self.plan, self.limits.page.map_or(u32::MAX, |page| page - self.page.rows));
        match plan.access.partitions.keys() {
            _ if self.progress.is_done => 0,
            _ if plan.grouping.is_some() || self.drops_rows => u32::MAX,
            Some(_) if plan.distinct || plan.table.clustering_len == 0 => 1,
            Some(_) => self.limits.left.min(self.limits.per_partition).min(in_page.into()) as u32,
            None => self.limits.left.min(in_page.into()) as u32,
        }
    }

    fn progress(&mut self) -> Result<(), Interrupt> {
        Ok(self.deadline.check()?)
    }
}

impl<S: ResultSink> Reader<'_, S> {
    #[inline]
    pub(super) fn partition_passes(&mut self, key: &[u8], statics: Option<&LiveRow>) -> bool {
        self.partition_filter.is_empty() || {
            let (layout, mut values) = (&self.plan.partition_filter_layout, Values::new());
            self.buffers.partition_filter.enter(layout, self.shape, key, statics);
            self.buffers.partition_filter.load(layout, self.shape, position::HEAD, None, &mut values);
            passes(&self.partition_filter, &values)
        }
    }

    #[inline]
    pub(super) fn row_passes(&mut self, position: &[u8], row: &LiveRow) -> bool {
        self.row_filter.is_empty() || {
            let mut values = Values::new();
            self.buffers.row_filter.load(&self.plan.row_filter_layout, self.shape, position, Some(row), &mut values);
            passes(&self.row_filter, &values)
        }
    }

    /// Out of line, so that plain rows have the registers to themselves.
    #[inline(never)]
    fn filter_and_group(&mut self, position: &[u8], row: &LiveRow) -> Result<Flow, Interrupt> {
        if !self.row_passes(position, row) {
            return Ok(Flow::Next);
        }
        if let Some(grouping) = &self.plan.grouping
            && self.progress.group().ends_before(grouping, self.shape, &self.bindings, position, row)?
        {
            let mut before_row = Vec::new();
            position::beside(
                position,
                if self.plan.reversed { position::AFTER } else { position::BEFORE },
                &mut before_row,
            );
            self.close_group()?;
            match self.count(Some(&before_row))? {
                Flow::Next => {}
                flow => return Ok(flow),
            }
        }
        self.take(position, Some(row))
    }

    /// Takes a row that has passed every test, or a partition that stands for one.
    #[inline(always)]
    fn take(&mut self, position: &[u8], row: Option<&LiveRow>) -> Result<Flow, Interrupt> {
        let plan = self.plan;
        if plan.grouping.is_none() {
            return self.answer(position, row);
        }
        let mut values = Values::new();
        self.buffers.outputs.load(&plan.layout, self.shape, position, row, &mut values);
        self.progress.group().add(plan, &self.bindings, position, &values)?;
        Ok(if plan.distinct || row.is_none() { Flow::NextPartition } else { Flow::Next })
    }

    #[inline(always)]
    fn answer(&mut self, position: &[u8], row: Option<&LiveRow>) -> Result<Flow, Interrupt> {
        let mut values = Values::new();
        self.buffers.outputs.load(&self.plan.layout, self.shape, position, row, &mut values);
        let row_bytes = values.iter().flatten().map(|value| value.len()).sum();
        self.progress.room.admit(self.page.bytes, row_bytes, self.context)?;
        self.page.add(position, &Operands::of_row(&values))?;
        drop(values);
        self.count((!self.plan.distinct && row.is_some()).then_some(position))
    }

    fn close_group(&mut self) -> CqlResult<()> {
        let group = self.progress.group();
        let aggregates = group.close()?;
        let inputs: Values = group.inputs.iter().collect();
        self.page.add(&group.position, &Operands { inputs: &inputs, aggregates: &aggregates })
    }

    /// Counts a row of the answer against the limits. Reading would go on past `position`, or in the next partition.
    #[inline(always)]
    fn count(&mut self, position: Option<&[u8]>) -> Result<Flow, Interrupt> {
        let progress = &mut self.progress;
        progress.left_in_partition = position.map_or(0, |_| progress.left_in_partition - 1);
        self.limits.left -= u64::from(self.plan.sort_len.is_none());
        let is_full = self.limits.page == Some(self.page.rows)
            || progress.room.ends_page(self.page.bytes, self.page.rows, &self.limits, self.context)?;
        if self.limits.left > 0 && !is_full {
            return Ok(if progress.left_in_partition == 0 { Flow::NextPartition } else { Flow::Next });
        }
        self.end_page(position);
        Ok(Flow::Stop)
    }

    #[inline(never)]
    fn end_page(&mut self, position: Option<&[u8]>) {
        let progress = &mut self.progress;
        let (left, left_in_partition) = (self.limits.left, progress.left_in_partition);
        let state = PagingState {
            key: &self.buffers.key,
            position: position.unwrap_or(position::LAST),
            left,
            left_in_partition,
        };
        progress.paging_state = (left > 0).then(|| state.encode());
        progress.is_done = true;
    }

    /// Ends the answer, and returns its size.
    #[inline]
    pub(super) fn finish(mut self) -> CqlResult<usize> {
        if let Some(Grouping::Everything) = self.plan.grouping {
            let group = self.progress.group();
            if !group.is_open {
                group.open(self.plan, position::HEAD, &vec![None; self.plan.layout.sources.len()]);
            }
            self.close_group()?;
        }
        let bytes = self.page.bytes;
        self.page.finish(self.limits.left, self.progress.paging_state.as_deref());
        Ok(bytes)
    }
}

impl Progress {
    #[inline]
    fn group(&mut self) -> &mut Group {
        self.group.get_or_insert_default()
    }
}

#[inline]
fn passes(filter: &[BoundPredicate], values: &Values) -> bool {
    filter.iter().zip(values).all(|(predicate, value)| predicate.holds(*value))
}
