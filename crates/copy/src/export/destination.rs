//! Where exported rows go: standard output, a file, or a series of files.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{Encoding, UTF_8};

use super::draft::{Draft, folder};
use crate::csv::BYTE_ORDER_MARK;
use crate::options::{Options, expand_home};

const BUFFER_BYTES: usize = 64 << 10;

pub struct Destination<'a> {
    out: BufWriter<Box<dyn Write + 'a>>,
    /// Of the first file. The others add `.1`, `.2` and so on.
    path: Option<PathBuf>,
    drafts: Vec<Draft>,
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
        let header = if options.has_signature { format!("{BYTE_ORDER_MARK}{header}") } else { header };
        let mut destination =
            Self { out, path, drafts: Vec::new(), header, encoding, rows_per_file, rows: 0, files: 0 };
        destination.start_file()?;
        Ok(destination)
    }

    pub fn write(&mut self, row: &str) -> Result<()> {
        if self.rows == self.rows_per_file {
            self.start_file()?;
        }
        self.rows += 1;
        self.encode(row)
    }

    /// Puts the files in their places, and gives how many there are. Until then no earlier file has changed.
    pub fn finish(mut self) -> Result<u64> {
        self.out.flush()?;
        if let Some(path) = self.path.as_deref().filter(|_| !self.drafts.is_empty()) {
            self.check_earlier_parts(path)?;
        }
        for draft in &self.drafts {
            draft.sync().with_context(|| unwritable(&draft.target))?;
        }
        for draft in self.drafts {
            let failure = unwritable(&draft.target);
            draft.publish().context(failure)?;
        }
        Ok(self.files)
    }

    /// Loaded with the new parts, those of an earlier export would bring back rows that have since been deleted.
    fn check_earlier_parts(&self, path: &Path) -> Result<()> {
        if self.rows_per_file == u64::MAX {
            // With no MAXOUTPUTSIZE it may as well be a backup.
            let part = path.with_added_extension("1");
            if part.exists() {
                eprintln!("Warning: {} is no part of this export, and stays as it was.", part.display());
            }
            return Ok(());
        }
        for entry in folder(path).read_dir().with_context(|| unwritable(path))? {
            let name = PathBuf::from(entry?.file_name());
            let number = name.extension().and_then(|number| number.to_str()?.parse::<u64>().ok());
            if name.file_stem() == path.file_name() && number.is_some_and(|number| number >= self.files) {
                let part = path.with_file_name(name);
                bail!(
                    "{} would remain from an earlier export, so no file was replaced. Remove its parts first",
                    part.display()
                );
            }
        }
        Ok(())
    }

    fn start_file(&mut self) -> Result<()> {
        self.out.flush()?;
        if let Some(mut path) = self.path.clone() {
            if self.files > 0 {
                path.add_extension(self.files.to_string());
            }
            let (file, draft) = Draft::create(&path).with_context(|| unwritable(&path))?;
            *self.out.get_mut() = Box::new(file);
            self.drafts.extend(draft);
        }
        (self.rows, self.files) = (0, self.files + 1);
        self.encode(&self.header.clone())
    }

    fn encode(&mut self, line: &str) -> Result<()> {
        let (bytes, _, is_lossy) = self.encoding.encode(line);
        // Some characters are swapped for others without a word, as `¥` is for a backslash in Shift_JIS.
        let is_kept =
            self.encoding == UTF_8 || !is_lossy && self.encoding.decode_without_bom_handling(&bytes).0 == line;
        ensure!(is_kept, "{} lacks a character of the row {:.200}", self.encoding.name(), line.trim_end());
        Ok(self.out.write_all(&bytes)?)
    }
}

fn unwritable(path: &Path) -> String {
    format!("Can't write {}", path.display())
}
