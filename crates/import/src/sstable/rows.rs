//! Takes the plain bytes of a Data.db apart, holding one cell at a time.
//!
//! A partition is its key, its tombstone, its static row if the file has static columns, and then rows and the markers at
//! which range tombstones begin and end. A row is flags, clustering values, its size, and what the flags announce.

use anyhow::{Context, Result, bail, ensure};
use cql::import::{Bound, Cell, Item};
use model::row::{Deletion, Life, Stamp};
use model::types::composite;

use super::Sink;
use super::chunks::Chunks;
use super::input::Input;
use super::statistics::{Layout, Statistics, Stored};
use crate::progress::Progress;

// The flags of a row or marker.
const END_OF_PARTITION: u8 = 0x01;
const MARKER: u8 = 0x02;
const ROW_TIMESTAMP: u8 = 0x04;
const ROW_TTL: u8 = 0x08;
const ROW_DELETION: u8 = 0x10;
const ALL_COLUMNS: u8 = 0x20;
const COLUMN_DELETIONS: u8 = 0x40;
const MORE_FLAGS: u8 = 0x80;
/// The only one of those more flags that a table's rows can have.
const STATIC: u8 = 0x01;

// The flags of a cell.
const DELETED: u8 = 0x01;
const EXPIRING: u8 = 0x02;
const NO_VALUE: u8 = 0x04;
const SAME_TIMESTAMP: u8 = 0x08;
const SAME_TTL: u8 = 0x10;

/// The one byte that stands for a partition without a tombstone, since Cassandra 5.
const NO_DELETION: u8 = 0x80;

pub struct Rows<'a> {
    input: Chunks,
    statistics: &'a Statistics,
    layout: &'a Layout,
    has_short_deletions: bool,
    /// The range tombstone in force: its start, and whether that lies after the rows with those values.
    range: Option<(Vec<u8>, bool, Deletion)>,
    /// How much of the file has been reported as progress.
    reported: u64,
    clustering: Vec<u8>,
    path: Vec<u8>,
    value: Vec<u8>,
}

impl<'a> Rows<'a> {
    pub fn new(input: Chunks, statistics: &'a Statistics, layout: &'a Layout, has_short_deletions: bool) -> Self {
        let (range, reported, clustering, path, value) = Default::default();
        Self { input, statistics, layout, has_short_deletions, range, reported, clustering, path, value }
    }

    pub fn read(mut self, sink: &mut impl Sink, progress: &mut Progress) -> Result<()> {
        let (mut partitions, expected) = (0, self.statistics.partitions);
        while !self.input.is_at_end() {
            self.partition(sink, progress)?;
            partitions += 1;
        }
        self.input.finish()?;
        self.report(progress);
        ensure!(partitions == expected, "it has {partitions} partitions, but its Statistics.db counts {expected}");
        Ok(())
    }

    fn report(&mut self, progress: &mut Progress) {
        if self.input.offset > self.reported {
            progress.advance(self.input.offset - std::mem::replace(&mut self.reported, self.input.offset));
        }
    }

    fn partition(&mut self, sink: &mut impl Sink, progress: &mut Progress) -> Result<()> {
        let length = self.input.u16()?;
        self.input.sized(length.into(), &mut self.value)?;
        sink.item(Item::Partition(&self.value))?;
        sink.item(Item::Head(self.partition_deletion()?))?;
        if !self.layout.statics.is_empty() {
            let [flags, more] = self.input.array()?;
            ensure!(flags & MORE_FLAGS != 0 && more == STATIC, "a partition lacks its static row");
            self.clustering.clear();
            self.row(flags, true, sink)?;
        }
        loop {
            self.report(progress);
            match self.input.u8()? {
                END_OF_PARTITION => break,
                _ if self.layout.has_row_in_statics => bail!("it has rows of Thrift's, which CQL does not show"),
                MARKER => self.marker(sink)?,
                flags if flags & (END_OF_PARTITION | MARKER | MORE_FLAGS) == 0 => {
                    self.clustering_values(self.layout.clustering.len())?;
                    self.row(flags, false, sink)?;
                }
                flags => bail!("a row has the unknown flags {flags:#04x}"),
            }
        }
        ensure!(self.range.is_none(), "a range tombstone has no end");
        Ok(())
    }

    fn partition_deletion(&mut self) -> Result<Deletion> {
        let input = &mut self.input;
        let (timestamp, at) = if self.has_short_deletions {
            let mut timestamp = [input.u8()?; 8];
            if timestamp[0] == NO_DELETION {
                return Ok(Deletion::NONE);
            }
            input.fill(&mut timestamp[1..])?;
            (i64::from_be_bytes(timestamp), input.u32()?)
        } else {
            let at = input.u32()?;
            (input.u64()? as i64, at)
        };
        Ok(if timestamp == i64::MIN { Deletion::NONE } else { Deletion { timestamp, at } })
    }

    fn timestamp(&mut self) -> Result<i64> {
        let timestamp = self.statistics.base_timestamp.wrapping_add(self.input.vint()? as i64);
        let is_expected = timestamp == i64::MIN || self.statistics.timestamps.contains(&timestamp);
        ensure!(is_expected, "it has a timestamp beyond those in its Statistics.db, which may be another file's");
        Ok(timestamp)
    }

    fn second(&mut self) -> Result<u32> {
        Ok(self.statistics.base_second.wrapping_add(self.input.vint()? as u32))
    }

    fn ttl(&mut self) -> Result<u32> {
        Ok(self.statistics.base_ttl.wrapping_add(self.input.vint()? as u32))
    }

    fn deletion(&mut self) -> Result<Deletion> {
        let (timestamp, at) = (self.timestamp()?, self.second()?);
        Ok(if timestamp == i64::MIN { Deletion::NONE } else { Deletion { timestamp, at } })
    }

    /// Each 32 values follow a number in which two bits tell of each whether it is empty or null.
    fn clustering_values(&mut self, count: usize) -> Result<()> {
        self.clustering.clear();
        for widths in self.layout.clustering.get(..count).context("a bound has too many values")?.chunks(32) {
            let mut bits = self.input.vint()?;
            for &width in widths {
                self.input.value(if bits & 0b11 == 0 { width } else { Some(0) }, &mut self.value)?;
                composite::push_item((bits & 0b10 == 0).then_some(&self.value), &mut self.clustering);
                bits >>= 2;
            }
        }
        Ok(())
    }

    /// Reads the size of a row or marker and that of the one before, and has `body` read as much as the first says.
    fn sized(&mut self, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (size, start, _previous) = (self.input.vint()?, self.input.position(), self.input.vint()?);
        body(self)?;
        ensure!(self.input.position() - start == size, "a row does not fit the columns in its Statistics.db");
        Ok(())
    }

    fn marker(&mut self, sink: &mut impl Sink) -> Result<()> {
        let (closes, opens, is_after) = match self.input.u8()? {
            0 => (true, false, false),
            1 => (false, true, false),
            2 => (true, true, false),
            5 => (true, true, true),
            6 => (true, false, true),
            7 => (false, true, true),
            kind => bail!("a range tombstone has a bound of the unknown kind {kind}"),
        };
        let count = self.input.u16()?;
        self.clustering_values(count.into())?;
        ensure!(closes == self.range.is_some(), "its range tombstones do not begin and end in turn");
        self.sized(|this| {
            if let Some((prefix, starts_after, deletion)) = this.range.take() {
                ensure!(this.deletion()? == deletion, "the two ends of a range tombstone differ");
                let start = Bound { prefix: &prefix, is_after: starts_after };
                sink.item(Item::Range { start, end: Bound { prefix: &this.clustering, is_after }, deletion })?;
            }
            if opens {
                this.range = Some((this.clustering.clone(), is_after, this.deletion()?));
            }
            Ok(())
        })
    }

    fn row(&mut self, flags: u8, is_static: bool, sink: &mut impl Sink) -> Result<()> {
        let (layout, has) = (self.layout, |flag| flags & flag != 0);
        let columns = if is_static { &layout.statics } else { &layout.regulars };
        self.sized(|this| {
            let mut liveness = None;
            if has(ROW_TIMESTAMP) {
                let timestamp = this.timestamp()?;
                let life =
                    if has(ROW_TTL) { Life::Expires { ttl: this.ttl()?, at: this.second()? } } else { Life::Forever };
                liveness = Some(Stamp { timestamp, life });
            }
            let deletion = if has(ROW_DELETION) { this.deletion()? } else { Deletion::NONE };
            if is_static && !layout.has_row_in_statics {
                ensure!(
                    liveness.is_none() && deletion.is_none(),
                    "a static row has a timestamp or tombstone of its own"
                );
            } else if !deletion.is_none() || !columns.first().is_some_and(|column| column.is_row_mark) {
                sink.item(Item::Row { clustering: &this.clustering, liveness, deletion })?;
            }
            let present = if has(ALL_COLUMNS) { None } else { Some(this.present(columns.len())?) };
            for (_, column) in columns.iter().enumerate().filter(|&(at, _)| present.as_ref().is_none_or(|it| it[at])) {
                if column.is_multi_cell
                    && has(COLUMN_DELETIONS)
                    && let Some(stamp) = this.deletion()?.stamp()
                {
                    this.emit(column, None, stamp, &[], sink)?;
                }
                for _ in 0..if column.is_multi_cell { this.input.vint()? } else { 1 } {
                    this.cell(column, liveness, sink)?;
                }
            }
            Ok(())
        })
    }

    /// Which of the file's columns a row has. Of fewer than 64 a bitmap tells the absent ones. Of more, their number
    /// is followed by the shorter of the two lists.
    fn present(&mut self, count: usize) -> Result<Vec<bool>> {
        const UNKNOWN: &str = "a row has columns that the file does not list";

        let absent = self.input.vint()?;
        if count < 64 {
            ensure!(absent >> count == 0, UNKNOWN);
            return Ok((0..count).map(|at| absent >> at & 1 == 0).collect());
        }
        let kept = (count as u64).checked_sub(absent).context(UNKNOWN)?;
        let lists_kept = kept < count as u64 / 2;
        let mut present = vec![!lists_kept; count];
        for _ in 0..if lists_kept { kept } else { absent } {
            *present.get_mut(self.input.vint()? as usize).context(UNKNOWN)? = lists_kept;
        }
        Ok(present)
    }

    fn cell(&mut self, column: &Stored, liveness: Option<Stamp>, sink: &mut impl Sink) -> Result<()> {
        let flags = self.input.u8()?;
        let (has, row) =
            (|flag| flags & flag != 0, || liveness.context("a cell refers to a timestamp that its row lacks"));
        let timestamp = if has(SAME_TIMESTAMP) { row()?.timestamp } else { self.timestamp()? };
        let life = match flags & !(NO_VALUE | SAME_TIMESTAMP) {
            0 => Life::Forever,
            DELETED => Life::Deleted { at: self.second()? },
            EXPIRING => Life::Expires { at: self.second()?, ttl: self.ttl()? },
            other if other == EXPIRING | SAME_TTL => row()?.life,
            _ => bail!("a cell has the unknown flags {flags:#04x}"),
        };
        if column.is_multi_cell {
            self.input.value(None, &mut self.path)?;
        }
        self.input.value(if has(NO_VALUE) { Some(0) } else { column.width }, &mut self.value)?;

        let stamp = Stamp { timestamp, life };
        if column.is_row_mark {
            let deletion = if let Life::Deleted { at } = life { Deletion { timestamp, at } } else { Deletion::NONE };
            sink.item(Item::Row {
                clustering: &self.clustering,
                liveness: deletion.is_none().then_some(stamp),
                deletion,
            })
        } else if column.is_counter && !stamp.is_tombstone() {
            shards(&self.value)?.iter().try_for_each(|shard| {
                let (id, version) = shard.split_at(16);
                self.emit(column, Some(id), stamp, version, sink)
            })
        } else {
            let value = if stamp.is_tombstone() { &[] } else { &self.value[..] };
            self.emit(column, column.is_multi_cell.then_some(&self.path), stamp, value, sink)
        }
    }

    fn emit(&self, of: &Stored, path: Option<&[u8]>, stamp: Stamp, value: &[u8], sink: &mut impl Sink) -> Result<()> {
        match of.column.filter(|_| stamp.timestamp > of.dropped_at) {
            Some(column) => sink.item(Item::Cell(Cell { column, path, stamp, value }))?,
            None => sink.dropped(),
        }
        Ok(())
    }
}

/// The id, clock and count of each shard of a counter. A list comes before them, in which a number that is not negative
/// stands for a "local" shard, whose versions have to be added up.
fn shards(mut counter: &[u8]) -> Result<&[[u8; 32]]> {
    let listed = usize::from(counter.u16()?.cast_signed().unsigned_abs());
    let (list, shards) = counter.split_at_checked(2 * listed).context("a counter is malformed")?;
    let (shards, []) = shards.as_chunks() else { bail!("a counter is malformed") };
    let is_old = list.iter().step_by(2).any(|&high| high < 0x80) || shards.iter().any(|it: &[u8; 32]| it[16] >= 0x80);
    ensure!(!is_old, "it has a counter shard of Cassandra 2.0 or earlier, which cannot be imported");
    Ok(shards)
}
