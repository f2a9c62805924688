//! Where rows come from: files, or standard input.

use std::collections::{HashSet, VecDeque};
use std::fs::File;
use std::io::BufRead;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;

use super::decoded::decode;
use crate::csv::{Reader, Record};
use crate::options::{Options, expand_home};

const MAX_BYTES_AHEAD: usize = 1 << 20;

pub struct Files(Vec<PathBuf>);

impl Files {
    /// From names and patterns between commas. The matches of a pattern come in the order of their names, and a
    /// file that is named twice comes once.
    pub fn find(patterns: &str) -> Result<Self> {
        if expand_home(patterns).exists() {
            return Ok(Self(vec![expand_home(patterns)]));
        }
        let mut paths = Vec::new();
        for path in patterns.split(',').map(|pattern| expand_home(pattern.trim())) {
            if path.exists() {
                paths.push(path);
                continue;
            }
            let (pattern, before) = (path.to_string_lossy(), paths.len());
            let as_a_shell = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
            for found in glob::glob_with(&pattern, as_a_shell).with_context(|| format!("Can't read {pattern}"))? {
                paths.push(found?);
            }
            ensure!(paths.len() > before, "Can't read {pattern}: there is no such file");
        }
        let mut seen = HashSet::new();
        paths.retain(|path| identity(path).is_none_or(|file| seen.insert(file)));
        Ok(Self(paths))
    }

    /// Fails if rejected rows could be read again, without end. By itself the ERRFILE is safe, since it is then open
    /// before it is renamed.
    pub fn check_error_file(&self, path: &Path) -> Result<()> {
        let is_read = identity(path).is_some_and(|file| self.0.iter().any(|it| identity(it) == Some(file)));
        ensure!(
            !is_read || self.0.len() == 1 && !path.is_symlink(),
            "The ERRFILE {} is among the files to load. Move it away, or name another ERRFILE",
            path.display()
        );
        Ok(())
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.0
    }

    /// Their size together, unless one is a pipe.
    pub fn bytes(&self) -> Option<u64> {
        self.0.iter().map(|path| path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len())).sum()
    }
}

/// The same for every name of a file.
fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

pub struct Source<R> {
    pub name: String,
    /// Whether reading may wait for as long as someone else likes.
    pub is_stream: bool,
    reader: Reader<R>,
    ahead: VecDeque<Record>,
}

impl Source<Box<dyn BufRead>> {
    pub fn open(path: &Path, options: &Options, bar: &ProgressBar) -> Result<Self> {
        let input = File::open(path).and_then(|file| decode(bar.wrap_read(file), options.encoding));
        let input = input.with_context(|| format!("Can't read {}", path.display()))?;
        Ok(Self::new(path.display().to_string(), Reader::new(input, options.dialect, false), !path.is_file()))
    }
}

impl<R: BufRead> Source<R> {
    pub fn new(name: String, reader: Reader<R>, is_stream: bool) -> Self {
        Self { name, is_stream, reader, ahead: VecDeque::new() }
    }

    pub fn skip_rest(mut self) -> Result<()> {
        self.reader.skip_rest()
    }

    /// Fills `record` with the next one, if there is one.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        match self.ahead.pop_front() {
            Some(next) => *record = next,
            None => return self.reader.read(record),
        }
        Ok(true)
    }

    /// The next `count` records, or fewer if they are long or the source ends, without taking them.
    pub fn peek(&mut self, count: usize) -> Result<&[Record]> {
        let mut record = Record::default();
        let mut bytes: usize = self.ahead.iter().map(|record| record.raw.len()).sum();
        while self.ahead.len() < count && bytes < MAX_BYTES_AHEAD && self.reader.read(&mut record)? {
            bytes += record.raw.len();
            self.ahead.push_back(std::mem::take(&mut record));
        }
        Ok(self.ahead.make_contiguous())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::csv::Dialect;

    #[test]
    fn few_long_rows_are_held_ahead() {
        let text = ("x".repeat(MAX_BYTES_AHEAD / 2) + "\n").repeat(5);
        let mut source = Source::new(String::new(), Reader::new(text.as_bytes(), Dialect::USUAL, false), false);
        assert_eq!(source.peek(20).unwrap().len(), 2);
    }
}
