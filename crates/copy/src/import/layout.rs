//! Which field of a file is which column, and whether the file's first lines fit what the command says of them.
//!
//! A file that would be misread from its first row to its last is refused before any is written.

use std::io::BufRead;

use anyhow::{Result, bail, ensure};
use model::text::counted;

use super::source::Source;
use crate::csv::{Dialect, Reader, Record};
use crate::options::Options;
use crate::table::{Column, Table};

/// How many rows are searched for a header below a title.
const LOOK_AHEAD: usize = 20;
const COMMON_DELIMITERS: [(u8, &str); 4] = [(b',', ","), (b';', ";"), (b'\t', r"\t"), (b'|', "|")];

#[derive(Clone, Copy, Debug)]
pub enum Slot<'a> {
    Column(&'a Column),
    /// One of SKIPCOLS.
    Skipped,
    /// It has no name in the header, and so must be empty.
    Unnamed,
}

pub struct Layout<'a> {
    pub slots: Vec<Slot<'a>>,
    /// As the file has it, if its names gave the slots.
    pub header: Option<Vec<u8>>,
    /// How many rows SKIPROWS passed over.
    pub skipped: u64,
}

/// What the command says of the fields.
pub struct Columns<'a> {
    pub table: &'a Table,
    /// What a header may name. The first `width` are the fields of a file that has none.
    known: Vec<(&'a str, Slot<'a>)>,
    width: usize,
    is_listed: bool,
}

impl<'a> Columns<'a> {
    pub fn new(table: &'a Table, listed: Option<&'a [String]>, skipped: &'a [String]) -> Result<Self> {
        let all = || table.columns.iter().map(|column| &*column.name).collect();
        let mut names: Vec<&str> = listed.map_or_else(all, |names| names.iter().map(|name| &**name).collect());
        let (width, mut is_skipped) = (names.len(), vec![false; names.len()]);
        for name in skipped {
            match find(names.iter().copied(), name) {
                Some(at) => is_skipped[at] = true,
                None if listed.is_some() => bail!("SKIPCOLS names {name}, which is not among the listed columns"),
                None => {
                    names.push(name);
                    is_skipped.push(true);
                }
            }
        }
        let slot =
            |(name, is_skipped)| Ok((name, if is_skipped { Slot::Skipped } else { Slot::Column(table.column(name)?) }));
        let known = names.into_iter().zip(is_skipped).map(slot).collect::<Result<_>>()?;
        Ok(Self { table, known, width, is_listed: listed.is_some() })
    }

    /// Takes the header and SKIPROWS rows off the source, which `is_alone` if the command has no other.
    pub fn layout(&self, source: &mut Source<impl BufRead>, options: &Options, is_alone: bool) -> Result<Layout<'a>> {
        let to_skip = options.import.skipped_rows;
        // As in cqlsh, the header and the skipped rows add up. Here the header may be any one of them.
        let has_header = options.header == Some(true);
        let mut header: Option<Record> = None;
        let (mut record, mut left) = (Record::default(), to_skip + u64::from(has_header));
        while (left > 0 || has_header && header.is_none()) && source.read(&mut record)? {
            left = left.saturating_sub(1);
            let is_better = |header: &Record| self.names_known(&record) > self.names_known(header);
            if has_header && !record.is_blank() && header.as_ref().is_none_or(is_better) {
                header = Some(std::mem::take(&mut record));
            }
        }
        let skipped = to_skip.saturating_sub(left);

        let next = source.peek(LOOK_AHEAD)?;
        let rows: Vec<_> = header.iter().chain(next).filter(|record| !record.is_blank()).collect();
        let Some(&first) = rows.first() else { return Ok(self.by_position(skipped)) };
        let is_binary = first.raw.starts_with(b"PK\x03\x04") || first.raw.starts_with(b"\x1f\x8b");
        ensure!(!is_binary, "it is compressed, or is a workbook. Unpack it, or save it as CSV");
        self.check_delimiter(&rows, options.dialect)?;
        if options.header != Some(false) && !self.is_header(first) {
            let below = next.iter().position(|record| self.is_header(record) && self.names_known(record) > 1);
            if let Some(at) = below.filter(|&at| self.names_known(&next[at]) > self.names_known(first)) {
                let skip = to_skip + at as u64 + u64::from(has_header);
                let line = next[at].line;
                // The same option would take rows from a file that has no title.
                let how = if is_alone { "Use" } else { "Load this file by itself, with" };
                bail!("a title stands above the header in line {line}. {how} HEADER = true AND SKIPROWS = {skip}");
            }
        }
        if first.width() > 1 && first.fields().is_ok_and(|fields| fields.skip(1).all(|it| it.text.starts_with(' '))) {
            eprintln!("Warning: a space follows each delimiter in line {}. Text keeps such spaces.", first.line);
        }
        if let Some(header) = &header {
            return self.by_header(header, skipped);
        }
        if options.header.is_none() && self.is_header(first) {
            bail!("line {} looks like a header. Use HEADER = true, or HEADER = false if it is a row", first.line);
        }
        if let Some((name, _)) = self.known.get(self.width) {
            bail!("SKIPCOLS names {name}, which is no column. List the file's fields after the table's name");
        }
        Ok(self.by_position(skipped))
    }

    fn by_position(&self, skipped: u64) -> Layout<'a> {
        Layout { slots: self.known[..self.width].iter().map(|known| known.1).collect(), header: None, skipped }
    }

    /// With no list of columns, a header that has only known names gives their order. Otherwise it is only checked.
    fn by_header(&self, header: &Record, skipped: u64) -> Result<Layout<'a>> {
        let line = header.line;
        let names: Vec<_> = match header.fields() {
            Ok(fields) => fields.map(|field| field.text.trim()).collect(),
            Err(fault) => bail!("the header in line {line} can't be read: {fault}"),
        };
        let places: Vec<_> = names.iter().map(|name| self.find(name)).collect();
        let unknown = names.iter().zip(&places).find(|(name, place)| !name.is_empty() && place.is_none());
        if !self.is_listed && unknown.is_none() {
            if let Some(at) = (0..places.len()).find(|&at| places[at].is_some() && places[..at].contains(&places[at])) {
                bail!("the header in line {line} has {} twice", names[at]);
            }
            let slots = places.iter().map(|place| place.map_or(Slot::Unnamed, |at| self.known[at].1)).collect();
            return Ok(Layout { slots, header: Some(header.raw.clone()), skipped });
        }

        let expected = self.known[..self.width].iter().map(|known| known.0).collect::<Vec<_>>().join(", ");
        let remedy = match unknown {
            Some((name, _)) if !self.is_listed => {
                format!("{} has no column {name:.60}. List the file's fields after the table's name", self.table)
            }
            _ => "List the fields as the file has them, or pass over the header with SKIPROWS = 1 instead".into(),
        };
        let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        if named > self.width || names.len() < self.width {
            let found = counted(named as u64, "field");
            bail!("the header in line {line} has {found}, but the columns are ({expected}). {remedy}");
        }
        if let Some(at) = (0..self.width).find(|&at| places[at].is_some_and(|place| place != at)) {
            let (name, number) = (names[at], at + 1);
            bail!("the header in line {line} has {name} as field {number}, but the columns are ({expected}). {remedy}");
        }
        if let Some((name, _)) = unknown.filter(|_| !self.is_listed) {
            eprintln!("Warning: {} has no column {name:?}, so the fields are taken as ({expected}).", self.table);
        }
        let mut layout = self.by_position(skipped);
        layout.slots.resize(names.len(), Slot::Unnamed);
        Ok(layout)
    }

    /// Fails if another delimiter makes more sense of the first rows.
    fn check_delimiter(&self, rows: &[&Record], dialect: Dialect) -> Result<()> {
        let fits = |record: &Record| record.width() == self.width || self.is_header(record);
        if fits(rows[0]) {
            return Ok(());
        }
        let fitting = rows.iter().filter(|record| fits(record)).count();
        for (delimiter, spelling) in COMMON_DELIMITERS {
            let mut other = Record::default();
            let mut fits_other = |record: &Record| {
                let read = Reader::new(&*record.raw, Dialect { delimiter, ..dialect }, false).read(&mut other);
                read.is_ok() && other.width() > 1 && fits(&other)
            };
            if rows.iter().filter(|record| fits_other(record)).count() > fitting {
                bail!("its fields are separated by '{spelling}'. Use DELIMITER = '{spelling}'");
            }
        }
        Ok(())
    }

    /// Whether most of its fields are names of columns.
    fn is_header(&self, record: &Record) -> bool {
        let filled = record.fields().map_or(0, |fields| fields.filter(|field| !field.text.is_empty()).count());
        self.names_known(record) * 2 > filled
    }

    fn names_known(&self, record: &Record) -> usize {
        record.fields().map_or(0, |fields| fields.filter(|field| self.find(field.text).is_some()).count())
    }

    fn find(&self, name: &str) -> Option<usize> {
        find(self.known.iter().map(|known| known.0), name)
    }
}

/// The place of `wanted`, or else of a name that differs from it as `First Name` does from `first_name`.
fn find<'a>(mut names: impl Iterator<Item = &'a str> + Clone, wanted: &str) -> Option<usize> {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.trim().chars().filter(|it| !matches!(it, ' ' | '_' | '-')).flat_map(char::to_lowercase)
    }
    names.clone().position(|name| name == wanted).or_else(|| names.position(|name| letters(name).eq(letters(wanted))))
}
