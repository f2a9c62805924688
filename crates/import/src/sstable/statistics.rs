//! Statistics.db: what must be known to read a Data.db, and what to check it against.

use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use model::CqlType;
use model::schema::{ColumnKind, Table};

use super::input::Input;
use super::types::Class;

// The kinds of its parts that matter here.
const STATS: u32 = 2;
const HEADER: u32 = 3;
/// The header's times count from 22 September 2015.
const EPOCH_SECONDS: u32 = 1_442_880_000;

pub struct Statistics {
    pub partitions: u64,
    pub timestamps: RangeInclusive<i64>,
    /// Each time in Data.db is the difference from one of these.
    pub base_timestamp: i64,
    pub base_second: u32,
    pub base_ttl: u32,
    key: Class,
    clustering: Vec<Class>,
    statics: Vec<(String, Class)>,
    regulars: Vec<(String, Class)>,
}

/// How the columns of a file are stored, and what becomes of them.
pub struct Layout {
    /// The width of each clustering column's type.
    pub clustering: Vec<Option<u64>>,
    pub statics: Vec<Stored>,
    pub regulars: Vec<Stored>,
    /// A compact table without clustering columns has its one row in the static cells.
    pub has_row_in_statics: bool,
}

pub struct Stored {
    pub width: Option<u64>,
    pub is_multi_cell: bool,
    pub is_counter: bool,
    /// Its place among the table's columns outside the key, if it has one.
    pub column: Option<usize>,
    /// Cells with a timestamp up to this one are gone.
    pub dropped_at: i64,
    /// A compact table that has only a key marks its rows with a cell of this hidden column.
    pub is_row_mark: bool,
}

impl Statistics {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path)?;
        let [mut stats, mut header] = parts(&bytes)?;

        let mut histogram = || {
            let buckets = (0..stats.u32()?).map(|_| stats.u64().and(stats.u64()));
            buckets.sum::<Result<u64>>()
        };
        // One has the partitions by size, and the other by their number of cells.
        let (partitions, _) = (histogram()?, histogram()?);
        let _commit_log_position = stats.array::<12>()?;
        let timestamps = stats.u64()? as i64..=stats.u64()? as i64;

        let class = |header: &mut &[u8]| Class::parse(&header.text(Input::vint)?);
        let columns = |header: &mut &[u8]| {
            (0..header.vint()?).map(|_| Ok((header.text(Input::vint)?, class(header)?))).collect::<Result<_>>()
        };
        Ok(Self {
            partitions,
            timestamps,
            base_timestamp: (i64::from(EPOCH_SECONDS) * 1_000_000).wrapping_add(header.vint()? as i64),
            base_second: EPOCH_SECONDS.wrapping_add(header.vint()? as u32),
            base_ttl: header.vint()? as u32,
            key: class(&mut header)?,
            clustering: (0..header.vint()?).map(|_| class(&mut header)).collect::<Result<_>>()?,
            statics: columns(&mut header)?,
            regulars: columns(&mut header)?,
        })
    }

    pub fn layout(&self, table: &Table) -> Result<Layout> {
        let has_row_in_statics = table.compact && table.clustering_len == 0;
        let clustering = if has_row_in_statics { &[] } else { &self.clustering[..] };
        for (classes, columns) in [(self.key.components(), table.partition_key()), (clustering, table.clustering())] {
            ensure!(classes.len() == columns.len(), "its primary key has another number of columns");
            classes.iter().zip(columns).try_for_each(|(class, column)| class.check(column))?;
        }
        let all = |columns: &[(String, Class)], kind| {
            columns.iter().map(|(name, class)| stored(table, name, class, kind)).collect::<Result<_>>()
        };
        Ok(Layout {
            clustering: clustering.iter().map(Class::width).collect(),
            statics: all(&self.statics, if has_row_in_statics { ColumnKind::Regular } else { ColumnKind::Static })?,
            regulars: if has_row_in_statics { Vec::new() } else { all(&self.regulars, ColumnKind::Regular)? },
            has_row_in_statics,
        })
    }
}

fn stored(table: &Table, name: &str, class: &Class, kind: ColumnKind) -> Result<Stored> {
    let index = table.column_index(name).filter(|&index| table.columns[index].kind == kind);
    let dropped = table.dropped.iter().find(|dropped| dropped.column.name == name);
    let is_row_mark = table.compact && class.is_empty_type();
    match (index, dropped) {
        (Some(index), None) => class.check(&table.columns[index])?,
        (None, None) if !is_row_mark => bail!("it has a column {name}, which table {table} lacks"),
        // It may have come back with another type.
        _ => {}
    }
    Ok(Stored {
        width: class.width(),
        is_multi_cell: class.is_multi_cell(),
        is_counter: index.is_some_and(|index| table.columns[index].ty == CqlType::Counter),
        column: index.map(|index| index - table.primary_key().len()),
        dropped_at: dropped.map_or(i64::MIN, |dropped| dropped.dropped_at_micros),
        is_row_mark,
    })
}

/// Checks every checksum, and gives the [`STATS`] and the [`HEADER`].
fn parts(file: &[u8]) -> Result<[&[u8]; 2]> {
    const DAMAGED: &str = "it is damaged or cut short";

    // The count and the list of parts are each followed by the checksum of the two so far.
    let (mut input, mut checksum, mut starts) = (file, crc32fast::Hasher::new(), Vec::new());
    let count = input.u32()?;
    checksum.update(&count.to_be_bytes());
    ensure!(input.u32()? == checksum.clone().finalize(), DAMAGED);
    for _ in 0..count {
        let (kind, start) = (input.u32()?, input.u32()?);
        checksum.update([kind, start].map(u32::to_be_bytes).as_flattened());
        starts.push((kind, start as usize));
    }
    ensure!(input.u32()? == checksum.finalize(), DAMAGED);

    let ends = starts.iter().skip(1).map(|&(_, start)| start).chain([file.len()]);
    let parts = starts.iter().zip(ends).map(|(&(kind, start), end)| {
        let (part, checksum) = file.get(start..end)?.split_last_chunk()?;
        (crc32fast::hash(part).to_be_bytes() == *checksum).then_some((kind, part))
    });
    let parts: Vec<_> = parts.collect::<Option<_>>().context(DAMAGED)?;
    let find = |wanted| parts.iter().find(|&&(kind, _)| kind == wanted).map(|&(_, part)| part).context(DAMAGED);
    Ok([find(STATS)?, find(HEADER)?])
}
