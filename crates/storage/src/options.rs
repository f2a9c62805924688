//! What an operator may choose for a store.

use std::path::PathBuf;
use std::time::Duration;

use model::schema::TableId;

#[derive(Clone, Debug)]
pub struct Options {
    /// A folder for the commit log outside the data folder.
    pub commit_log: Option<PathBuf>,
    /// A table whose SSTables have a folder of their own.
    pub apart: Option<(TableId, PathBuf)>,
    /// How long a write that has been acknowledged may wait for its sync. With zero, writes are synced first.
    pub sync_period: Duration,
    /// How long writes wait for memory before they are turned away.
    pub max_stall: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self { commit_log: None, apart: None, sync_period: Duration::ZERO, max_stall: Duration::from_secs(2) }
    }
}
