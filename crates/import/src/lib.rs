//! `helenus import`: loads what `nodetool snapshot` has kept of Cassandra 4 or 5.0 into a running cluster.
//!
//! It has to `find` the tables' folders, each with the `definition` in its schema.cql. It reads every `sstable` through
//! before it changes anything. It then has the `server` make the `schema`, and reads them again to `load` them.
//!
//! Everything is sent with its timestamps and merges with what is there, so the order of the files does not matter, the
//! copies of several replicas come to one, and an import can be run again.

mod counters;
mod definition;
mod find;
mod load;
mod manifest;
mod progress;
mod schema;
mod server;
mod sstable;
mod survey;

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::{Result, bail};
use scylla::client::session::Session;

use crate::counters::DeletedCounters;
use crate::find::Source;
use crate::load::{Load, Part};
use crate::progress::Progress;
use crate::server::{Level, Server};
use crate::survey::Survey;

#[derive(clap::Args)]
pub struct Options {
    /// A table's snapshot, or any folder with snapshots somewhere in it. Give those of all nodes together
    #[arg(required = true, value_name = "SNAPSHOT_DIR")]
    folders: Vec<PathBuf>,
    /// The name of the snapshot, if the folders have several
    #[arg(short, long)]
    tag: Option<String>,
    /// The replicas that must have each write
    #[arg(long, value_enum, ignore_case = true, default_value = "all")]
    consistency: Level,
    /// The size of a request. Smaller ones give a busy cluster more time for each
    #[arg(long, value_name = "BYTES", default_value_t = 128 << 10, value_parser = clap::value_parser!(u32).range(1..=512 << 10))]
    request_bytes: u32,
    /// Only check that every file can be read. This needs no server
    #[arg(long)]
    dry_run: bool,
}

/// `connect` gives a session that neither retries nor times out.
pub fn run(options: &Options, connect: impl Future<Output = Result<Session>>) -> Result<()> {
    let sources = find::sources(&options.folders, options.tag.as_deref())?;
    let server = (!options.dry_run).then(|| Server::connect(connect, options.consistency)).transpose()?;
    let bytes = sources.iter().flat_map(|source| &source.sstables).filter_map(|sstable| sstable.size().ok()).sum();
    let surveys = check(&sources, &mut Progress::new("checking", bytes))?;
    let targets = server.as_ref().map(|server| schema::make(server, &sources)).transpose()?;

    let mut progress = Progress::new("loading", bytes);
    for (source, survey) in sources.iter().zip(&surveys) {
        let Some(table) = source.definition.table.as_deref() else { continue };
        if let Some((server, targets)) = server.as_ref().zip(targets.as_ref()) {
            let (target, request_bytes) = (&targets[&source.definition.name], options.request_bytes as usize);
            let counters = DeletedCounters::read(table, &source.sstables, survey, &mut progress)?;
            load(&Load::new(server, table, target, counters, request_bytes)?, source, &mut progress)?;
        }
        progress.clear();
        writeln!(stdout(), "{table}: {survey}")?;
    }
    Ok(writeln!(stdout(), "{}", if options.dry_run { "Every file can be read." } else { "The import is complete." })?)
}

/// Reads every file, and names all that it cannot.
fn check(sources: &[Source], progress: &mut Progress) -> Result<Vec<Survey>> {
    let (mut surveys, mut faults) = (Vec::new(), 0);
    for source in sources {
        let survey = surveys.push_mut(Survey::default());
        let Some(table) = &source.definition.table else { continue };
        for sstable in &source.sstables {
            if let Err(error) = survey.add(sstable, table, progress) {
                progress.clear();
                eprintln!("error: {error:#}");
                faults += 1;
            }
        }
    }
    progress.clear();
    if faults > 0 {
        bail!("{faults} of the SSTables cannot be read, so nothing has been imported");
    }
    Ok(surveys)
}

/// A tombstone that has outlived `gc_grace_seconds` may be purged as soon as it arrives, and the data that it deletes may
/// come later, in another file. So once all data is there, such tombstones are sent again.
fn load(load: &Load, source: &Source, progress: &mut Progress) -> Result<()> {
    let sent = source.sstables.iter().map(|sstable| Ok((sstable, load.send(sstable, Part::All, progress)?)));
    let sent: Vec<_> = sent.collect::<Result<_>>()?;
    let now = load.server.second()?;
    for (sstable, _) in sent.into_iter().filter(|&(_, first_purge)| first_purge <= now) {
        progress.extend(sstable.size()?);
        load.send(sstable, Part::PurgeableAt(now), progress)?;
    }
    Ok(())
}
