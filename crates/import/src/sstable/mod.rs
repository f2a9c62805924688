//! Reads an SSTable of Cassandra 4 or 5 from its start to its end, which needs none of its indexes.
//!
//! `statistics` has the columns that the file names and the bases of its times, with types in the notation of `types`.
//! `chunks` checks and decompresses Data.db, and `rows` takes that apart into the items of an IMPORT. Whatever is not
//! understood is an error, which names the file.

mod chunks;
mod input;
mod rows;
mod statistics;
mod types;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cql::import::Item;
use model::schema::Table;

use self::chunks::Chunks;
use self::rows::Rows;
use self::statistics::Statistics;
use crate::progress::Progress;

/// Takes the items of a file. A cell's column is its place among the table's columns outside the key.
pub trait Sink {
    fn item(&mut self, item: Item) -> Result<()>;

    /// A cell was left out, since its column has been dropped.
    fn dropped(&mut self) {}
}

/// The files whose names start alike, as with `nb-1-big-`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sstable {
    folder: PathBuf,
    stem: String,
}

impl Sstable {
    /// The one that the file called `name` is a part of, if any.
    pub fn of_file(folder: &Path, name: &str) -> Option<Self> {
        let end = ["-big-", "-bti-"].iter().find_map(|format| Some(name.find(format)? + format.len()));
        // Cassandra 2 named its files in another way. They are to be refused, and not overlooked.
        let end = end.or_else(|| name.strip_suffix("Data.db").map(str::len))?;
        Some(Self { folder: folder.into(), stem: name[..end].into() })
    }

    fn component(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{}{name}", self.stem))
    }

    pub fn size(&self) -> Result<u64> {
        Ok(self.component("Data.db").metadata().with_context(|| format!("cannot read {self}"))?.len())
    }

    /// Gives `sink` all that the file holds of `table`. Only the end shows that all of it was sound.
    pub fn read(&self, table: &Table, sink: &mut impl Sink, progress: &mut Progress) -> Result<()> {
        let has_short_deletions = match self.stem.split('-').next() {
            Some("na" | "nb") => false,
            Some("oa" | "da") => true,
            _ => bail!(
                "{self} is not in a format of Cassandra 4 or 5.0 (na, nb, oa or da). If it is older, run \
                 `nodetool upgradesstables` on one of those, and take the snapshot again"
            ),
        };
        let path = self.component("Statistics.db");
        let statistics = Statistics::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let layout = statistics.layout(table).with_context(|| format!("{} does not fit schema.cql", path.display()))?;
        let rows = Rows::new(Chunks::open(self)?, &statistics, &layout, has_short_deletions);
        rows.read(sink, progress).with_context(|| format!("cannot import {self}"))
    }
}

/// The path of its Data.db.
impl fmt::Display for Sstable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.component("Data.db").display().fmt(f)
    }
}
