//! The ERRFILE. It is CSV in the dialect of the import: a row's place, the reason, and then the row as it was.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use encoding_rs::UTF_8;
use model::text::counted;

use super::batch::Failed;
use crate::csv::{BYTE_ORDER_MARK, END_OF_RECORD, Record};
use crate::options::Options;

pub struct Rejects<'a> {
    options: &'a Options,
    /// Made for the first rejected row. It has no buffer, so a shell that is killed has lost none.
    file: Option<File>,
    /// That of the source, if it is loaded by name, and that with which `file` starts.
    header: Option<Vec<u8>>,
    file_header: Option<Vec<u8>>,
    files: u64,
    first: Option<String>,
    unreadable: u64,
    unwritten: u64,
}

impl<'a> Rejects<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            file: None,
            header: None,
            file_header: None,
            files: 0,
            first: None,
            unreadable: 0,
            unwritten: 0,
        }
    }

    pub fn set_header(&mut self, header: Option<Vec<u8>>) {
        self.header = header;
    }

    pub fn unreadable(&mut self, source: &str, record: &Record, reason: &str) -> Result<()> {
        let end = if record.last_line > record.line { format!("-{}", record.last_line) } else { String::new() };
        self.add(format!("{source}:{}{end}", record.line), &record.raw, reason).map(|()| self.unreadable += 1)
    }

    pub fn unwritten(&mut self, source: &str, row: &Failed) -> Result<()> {
        self.add(format!("{source}:{}", row.line), &row.raw, &row.reason).map(|()| self.unwritten += 1)
    }

    /// The option that says to stop, if one does.
    pub fn exceeded_limit(&self) -> Option<&'static str> {
        let options = &self.options.import;
        match (options.max_parse_errors, options.max_insert_errors) {
            (Some(most), _) if self.unreadable > most => Some("MAXPARSEERRORS"),
            (_, Some(most)) if self.unwritten > most => Some("MAXINSERTERRORS"),
            _ => None,
        }
    }

    /// Fails if any row was rejected.
    pub fn finish(self) -> Result<()> {
        let Some(first) = self.first else { return Ok(()) };
        let (rows, path) = (counted(self.unreadable + self.unwritten, "row"), self.options.import.error_file.display());
        let others = if self.files > 1 { ", with a numbered file for each earlier header" } else { "" };
        bail!("Failed to import {rows}, which {path} lists{others}. The first is {first}")
    }

    fn add(&mut self, place: String, raw: &[u8], reason: &str) -> Result<()> {
        // A reason may quote a value of any length.
        let (reason, path) = (format!("{reason:.500}"), self.options.import.error_file.display());
        let line = self.line(&place, &reason, raw);
        let written = self.file().and_then(|file| file.write_all(&line));
        written.with_context(|| format!("Rejected {place}: {reason}, but can't write the ERRFILE {path}"))?;
        self.first.get_or_insert_with(|| format!("{place}: {reason}"));
        Ok(())
    }

    fn line(&self, place: &str, reason: &str, raw: &[u8]) -> Vec<u8> {
        let (dialect, mut prefix) = (self.options.dialect, String::new());
        for field in [place, reason] {
            dialect.write_value(field, "", &mut prefix);
            prefix.push(dialect.delimiter.into());
        }
        [prefix.as_bytes(), raw, END_OF_RECORD.as_bytes()].concat()
    }

    /// Rows under different headers get different files, so that none can be loaded again into the wrong columns.
    fn file(&mut self) -> io::Result<&mut File> {
        if let Some(file) = self.file.take().filter(|_| self.header == self.file_header) {
            return Ok(self.file.insert(file));
        }
        let mut file = create(&self.options.import.error_file)?;
        // The rows have been decoded, and the mark overrules the ENCODING when they are loaded again.
        if self.options.encoding != UTF_8 {
            file.write_all(BYTE_ORDER_MARK.as_bytes())?;
        }
        if let Some(header) = &self.header {
            file.write_all(&self.line("place", "reason", header))?;
        }
        (self.file_header, self.files) = (self.header.clone(), self.files + 1);
        Ok(self.file.insert(file))
    }
}

/// An earlier file may hold the only copy of its rows, or be the one that is being loaded. It gets a free number.
fn create(path: &Path) -> io::Result<File> {
    if path.symlink_metadata().is_ok_and(|earlier| earlier.is_file() && earlier.len() > 0) {
        let mut names = (1_u64..).map(|number| path.with_added_extension(number.to_string()));
        fs::rename(path, names.find(|name| !name.exists()).expect("the numbers do not run out"))?;
    }
    File::options().create(true).append(true).open(path)
}
