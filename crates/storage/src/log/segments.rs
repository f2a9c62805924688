//! The commit log's files.
//!
//! All tables share one log, cut into numbered segments. The manifest says which of them count, so any other
//! file in the folder is a spare. Spares are recycled: syncing over blocks that a file already has costs far
//! less than growing it.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::file::LogFile;
use crate::error::{At, Result, StorageError};
use crate::manifest::Edit;
use crate::shared::Shared;

/// A place between two records of the commit log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LogPosition {
    pub segment: u64,
    pub offset: u64,
}

/// A new segment is filled with zeros ahead of its records, in steps that double from the first size to the second.
const GROWTH: Range<u64> = 64 << 10..1 << 20;

pub struct Segments {
    /// The numbers of the segments that a restart would replay.
    live: Range<u64>,
    current: Option<Current>,
    spares: Vec<PathBuf>,
}

struct Current {
    log: LogFile,
    size: u64,
}

/// Gives `visit` the end and payload of every record in the `live` segments.
pub fn replay(
    shared: &Shared,
    live: Range<u64>,
    mut visit: impl FnMut(LogPosition, &[u8]) -> Result<()>,
) -> Result<()> {
    for segment in live {
        let visit = |offset, payload: &[u8]| visit(LogPosition { segment, offset }, payload);
        LogFile::open(&shared.env, &shared.layout.segment(segment), segment, visit)?;
    }
    Ok(())
}

/// Makes the log durable as far as `through`. A table that was flushed beyond that could outlive the other tables'
/// parts of the same batches.
pub fn sync_through(shared: &Shared, through: LogPosition) -> Result<()> {
    if shared.options.sync_period.is_zero() {
        return Ok(());
    }
    let path = &shared.layout.segment(through.segment);
    match shared.env.disk.open(path) {
        // It has not been started yet, or has been retired.
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => shared.log_syncs.check(),
        file => {
            let file = file.at(path)?;
            shared.log_syncs.run(|| file.sync().at(path))
        }
    }
}

/// The syncs of the commit log, which two jobs make. Once one has failed all do, since a handle that is opened after
/// the failure would report success. They take turns, so that none passes a failure that is not yet noted.
#[derive(Default)]
pub struct Syncs {
    turn: Mutex<()>,
    failure: OnceLock<StorageError>,
}

impl Syncs {
    fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    fn run(&self, sync: impl FnOnce() -> Result<()>) -> Result<()> {
        let _turn = self.turn.lock();
        self.check().and_then(|()| sync()).inspect_err(|error| _ = self.failure.set(error.clone()))
    }

    /// For work on `log` that may sync it, and may also fail in ways that pass.
    fn run_on(&self, log: &mut LogFile, work: impl FnOnce(&mut LogFile) -> Result<()>) -> Result<()> {
        let mut outcome = Ok(());
        self.run(|| {
            outcome = work(log);
            log.check()
        })?;
        outcome
    }
}

impl Segments {
    /// The first write will start a segment after those that are `live`.
    pub fn new(live: Range<u64>) -> Self {
        Self { live, current: None, spares: Vec::new() }
    }

    /// Writes a record, and gives the position after it.
    pub fn append(&mut self, shared: &Shared, record: &mut [u8], syncs: bool) -> Result<LogPosition> {
        let limit = shared.limits.segment_bytes;
        shared.log_syncs.check()?;
        if self.current.as_ref().is_none_or(|current| current.log.end() >= limit) {
            self.roll(shared)?;
        }
        let Current { log, size } = self.current.as_mut().expect("a segment was just started");
        let end = log.end() + record.len() as u64;
        let zeros_to = if end > *size { (end + end.clamp(GROWTH.start, GROWTH.end)).min(limit) } else { 0 };
        if syncs {
            shared.log_syncs.run_on(log, |log| log.append(record, zeros_to))?;
            *size = zeros_to.max(*size);
        } else {
            log.append_unsynced(record)?;
        }
        Ok(LogPosition { segment: log.number(), offset: log.end() })
    }

    /// Starts the next segment, and retires those whose writes are all in SSTables.
    fn roll(&mut self, shared: &Shared) -> Result<()> {
        // After a failed edit a restart may look for the next segment as it is now, so it is not started again.
        shared.manifest.lock().check()?;
        self.confirm(shared);
        shared.log_syncs.check()?;
        let (disk, number) = (&shared.env.disk, self.live.end);
        let path = &shared.layout.segment(number);
        match self.spares.pop() {
            Some(spare) => disk.rename(&spare, path).at(path)?,
            None => drop(disk.create(path).at(path)?),
        }
        let is_lax = !shared.options.sync_period.is_zero();
        let file = if is_lax { disk.open(path) } else { disk.open_for_appends(path) };
        let mut log = LogFile::start(&shared.env, file.at(path)?, path, number, is_lax)?;
        log.sync()?;
        shared.files.sync_folder(&shared.layout.commit_log)?;
        let size = log.size()?;

        let oldest = shared.memtables.lock().release_log(shared, number);
        self.retire(shared, oldest..number + 1)?;
        self.current = Some(Current { log, size });
        self.remove_spares(shared, (shared.limits.log_segments).saturating_sub(self.live.end - self.live.start));
        Ok(())
    }

    fn retire(&mut self, shared: &Shared, live: Range<u64>) -> Result<()> {
        shared.manifest.lock().record(Edit::Log(live.clone()))?;
        self.spares.extend((self.live.start..live.start).map(|number| shared.layout.segment(number)));
        self.live = live;
        Ok(())
    }

    fn remove_spares(&mut self, shared: &Shared, keep: u64) {
        self.spares.drain(self.spares.len().min(keep as usize)..).for_each(|spare| shared.files.remove(&spare));
    }

    /// Syncs any records that are not, and lets recovery tell damage to the last from a torn write.
    pub fn confirm(&mut self, shared: &Shared) {
        if let Some(Current { log, .. }) = &mut self.current
            && let Err(error) = shared.log_syncs.run_on(log, LogFile::confirm)
        {
            tracing::warn!("{error}");
        }
    }

    /// Removes every segment that no memtable needs. Nothing is appended after this.
    pub fn close(&mut self, shared: &Shared) -> Result<()> {
        self.confirm(shared);
        let oldest = shared.memtables.lock().release_log(shared, self.live.end);
        if oldest > self.live.start {
            self.retire(shared, oldest..self.live.end)?;
        }
        self.remove_spares(shared, 0);
        Ok(())
    }
}
