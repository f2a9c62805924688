//! Where rows come from: files, or standard input.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use indicatif::ProgressBar;

use crate::csv::{Reader, Record};
use crate::options::{Options, expand_home};

const BUFFER_BYTES: usize = 64 << 10;

pub struct Files(Vec<PathBuf>);

impl Files {
    /// From names and patterns between commas. The matches of a pattern come in the order of their names.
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
        Ok(Self(paths))
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.0
    }

    /// Their size together, unless one is a pipe.
    pub fn bytes(&self) -> Option<u64> {
        self.0.iter().map(|path| path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len())).sum()
    }
}

pub struct Source<R> {
    pub name: String,
    /// Whether reading may wait for as long as someone else likes.
    pub is_stream: bool,
    reader: Reader<R>,
    ahead: VecDeque<Record>,
}

impl Source<Box<dyn BufRead>> {
    /// A byte-order mark overrules the ENCODING. Bytes that should be UTF-8 are left for each row to check.
    pub fn open(path: &Path, options: &Options, bar: &ProgressBar) -> Result<Self> {
        let file = File::open(path).with_context(|| format!("Can't read {}", path.display()))?;
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(Some(options.encoding).filter(|&encoding| encoding != UTF_8))
            .bom_override(true)
            .utf8_passthru(true)
            .build(bar.wrap_read(file));
        let input = Box::new(BufReader::with_capacity(BUFFER_BYTES, decoded));
        Ok(Self::new(path.display().to_string(), Reader::new(input, options.dialect, false), !path.is_file()))
    }
}

impl<R: BufRead> Source<R> {
    pub fn new(name: String, reader: Reader<R>, is_stream: bool) -> Self {
        Self { name, is_stream, reader, ahead: VecDeque::new() }
    }

    pub fn has_ended(&self) -> bool {
        self.reader.has_ended()
    }

    /// Fills `record` with the next one, if there is one.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        match self.ahead.pop_front() {
            Some(next) => *record = next,
            None => return self.reader.read(record),
        }
        Ok(true)
    }

    /// The next `count` records, or as many as there are, without taking them.
    pub fn peek(&mut self, count: usize) -> Result<&[Record]> {
        let mut record = Record::default();
        while self.ahead.len() < count && self.reader.read(&mut record)? {
            self.ahead.push_back(std::mem::take(&mut record));
        }
        Ok(self.ahead.make_contiguous())
    }
}
