//! The ERRFILE. It is CSV in the dialect of the import: a row's place, the reason, and then the row as it was.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::batch::Failed;
use crate::csv::{END_OF_RECORD, Record};
use crate::options::Options;
use crate::progress::counted;

pub struct Rejects<'a> {
    options: &'a Options,
    /// Made for the first rejected row. It has no buffer, so a shell that is killed has lost none.
    file: Option<File>,
    first: Option<String>,
    unreadable: u64,
    unwritten: u64,
}

impl<'a> Rejects<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { options, file: None, first: None, unreadable: 0, unwritten: 0 }
    }

    pub fn unreadable(&mut self, source: &str, record: &Record, reason: &str) -> Result<()> {
        self.add(source, record.line, &record.raw, reason).map(|()| self.unreadable += 1)
    }

    pub fn unwritten(&mut self, source: &str, row: &Failed) -> Result<()> {
        self.add(source, row.line, &row.raw, &row.reason).map(|()| self.unwritten += 1)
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
        bail!("Failed to import {rows}, which {path} lists. The first is {first}")
    }

    fn add(&mut self, source: &str, line: u64, raw: &[u8], reason: &str) -> Result<()> {
        // A reason may quote a value of any length.
        let (place, reason) = (format!("{source}:{line}"), format!("{reason:.500}"));
        let (dialect, path) = (self.options.dialect, &self.options.import.error_file);
        let mut prefix = String::new();
        for field in [&place, &reason] {
            dialect.write_value(field, "", &mut prefix);
            prefix.push(dialect.delimiter.into());
        }
        let failure = || format!("Rejected {place}: {reason}, but can't write the ERRFILE {}", path.display());
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(create(path).with_context(failure)?),
        };
        file.write_all(&[prefix.as_bytes(), raw, END_OF_RECORD.as_bytes()].concat()).with_context(failure)?;
        self.first.get_or_insert_with(|| format!("{place}: {reason}"));
        Ok(())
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
