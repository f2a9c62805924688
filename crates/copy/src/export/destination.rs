//! Where exported rows go: standard output, a file, or a series of files.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use encoding_rs::Encoding;

use crate::options::{Options, expand_home};

const BUFFER_BYTES: usize = 64 << 10;

pub struct Destination<'a> {
    out: BufWriter<Box<dyn Write + 'a>>,
    /// Of the first file. The others add `.1`, `.2` and so on.
    path: Option<PathBuf>,
    /// Starts every file, since an import skips the first line of every file.
    header: String,
    encoding: &'static Encoding,
    rows_per_file: u64,
    rows: u64,
    files: u64,
}

impl<'a> Destination<'a> {
    pub fn open(path: Option<&str>, stdout: &'a mut dyn Write, header: String, options: &Options) -> Result<Self> {
        let (encoding, rows_per_file) = (options.encoding, options.export.rows_per_file);
        ensure!(encoding.output_encoding() == encoding, "COPY TO cannot write the ENCODING {}", encoding.name());
        ensure!(path.is_some() || rows_per_file.is_none(), "MAXOUTPUTSIZE needs a file, not STDOUT");
        let (out, path) = (BufWriter::with_capacity(BUFFER_BYTES, Box::new(stdout) as _), path.map(expand_home));
        let rows_per_file = rows_per_file.unwrap_or(u64::MAX);
        let mut destination = Self { out, path, header, encoding, rows_per_file, rows: 0, files: 0 };
        destination.start_file()?;
        Ok(destination)
    }

    pub fn files(&self) -> u64 {
        self.files
    }

    pub fn write(&mut self, row: &str) -> Result<()> {
        if self.rows == self.rows_per_file {
            self.start_file()?;
        }
        self.rows += 1;
        self.encode(row)
    }

    pub fn flush(&mut self) -> Result<()> {
        Ok(self.out.flush()?)
    }

    fn start_file(&mut self) -> Result<()> {
        self.flush()?;
        if let Some(mut path) = self.path.clone() {
            if self.files > 0 {
                path.add_extension(self.files.to_string());
            }
            *self.out.get_mut() =
                Box::new(File::create(&path).with_context(|| format!("Can't write {}", path.display()))?);
        }
        (self.rows, self.files) = (0, self.files + 1);
        self.encode(&self.header.clone())
    }

    fn encode(&mut self, line: &str) -> Result<()> {
        let (bytes, _, is_lossy) = self.encoding.encode(line);
        ensure!(!is_lossy, "{} lacks a character of the row {:.200}", self.encoding.name(), line.trim_end());
        Ok(self.out.write_all(&bytes)?)
    }
}
