//! A durable list of JSON records, for metadata.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use env::Env;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::file::{LogFile, RECORD_HEADER};
use crate::error::{At, Result, StorageError};

/// A journal is rewritten once it is this much longer than twice its size after the last rewrite.
const SLACK_BYTES: u64 = 16 << 10;

pub struct Journal<R> {
    env: Env,
    path: PathBuf,
    log: LogFile,
    rewrite_at: u64,
    records: PhantomData<fn(R)>,
}

impl<R: Serialize + DeserializeOwned> Journal<R> {
    /// Makes a journal that holds `first`. A crash leaves either that or no file.
    pub fn create(env: &Env, path: &Path, first: &R) -> Result<Self> {
        let mut log = draft(env, path, first)?;
        log.rename(env, path)?;
        Ok(Self { env: env.clone(), path: path.to_owned(), log, rewrite_at: SLACK_BYTES, records: PhantomData })
    }

    /// Gives `visit` every record, in order.
    pub fn open(env: &Env, path: &Path, mut visit: impl FnMut(R)) -> Result<Self> {
        let mut log = LogFile::open(env, path, 0, |end, payload| {
            serde_json::from_slice(payload).map(&mut visit).map_err(|error| StorageError::damaged(path, end, error))
        })?;
        log.cut_tail()?;
        Ok(Self { env: env.clone(), path: path.to_owned(), log, rewrite_at: SLACK_BYTES, records: PhantomData })
    }

    /// Adds a record, durably. After a failure it may or may not be there, but only if the journal then fails its
    /// [check](Self::check). Now and then the earlier records are first replaced by one that says it all `so_far`.
    pub fn append(&mut self, record: &R, so_far: impl FnOnce() -> R) -> Result<()> {
        if self.log.end() > self.rewrite_at {
            self.rewrite(&so_far())?;
            self.rewrite_at = 2 * self.log.end() + SLACK_BYTES;
        }
        append(&mut self.log, record)
    }

    fn rewrite(&mut self, only: &R) -> Result<()> {
        self.log.check()?;
        let mut log = draft(&self.env, &self.path, only)?;
        let renamed = log.rename(&self.env, &self.path);
        if renamed.is_ok() || log.check().is_err() {
            self.log = log;
        }
        renamed
    }

    /// Fails if a sync has, after which the journal takes no more records.
    pub fn check(&self) -> Result<()> {
        self.log.check()
    }
}

fn draft(env: &Env, path: &Path, first: &impl Serialize) -> Result<LogFile> {
    let path = &path.with_extension("new");
    let mut log = LogFile::start(env, env.disk.create(path).at(path)?, path, 0, false)?;
    append(&mut log, first)?;
    Ok(log)
}

fn append(log: &mut LogFile, record: &impl Serialize) -> Result<()> {
    let mut bytes = vec![0; RECORD_HEADER];
    serde_json::to_writer(&mut bytes, record).expect("records have only string keys");
    log.append(&mut bytes, 0)?;
    // The record is durable. Failing to note so only weakens the detection of later damage.
    if let Err(error) = log.confirm() {
        tracing::warn!("{error}");
    }
    Ok(())
}
