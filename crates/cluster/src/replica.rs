//! Answers a call, from this node's coordinator or another's.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use model::mutation::mutations;
use model::read::Pace;
use model::schema::TableId;
use storage::{Excerpt, ReadError};
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use crate::Coordinator;
use crate::net::{Ask, Call, Failure, Outcome, Reply};

impl Coordinator {
    pub(crate) fn answer_boxed(self: Arc<Self>, call: Call) -> BoxFuture<'static, Outcome> {
        Box::pin(async move { self.answer(call).await })
    }

    /// The rarer calls are boxed, to keep this future small.
    pub(crate) async fn answer(self: &Arc<Self>, call: Call) -> Outcome {
        match call {
            Call::Ping | Call::CatchUp => {}
            Call::Gossip(packet) => self.hear(&packet),
            Call::Control(json) => return Box::pin(self.control(&json)).await.map(Reply::Control),
            Call::Write(bytes) => self.write_here(&bytes).await?,
            Call::Read(ask) => return self.read_here(ask).await.map(Reply::Rows),
            Call::Digest(ask) => return self.read_here(ask).await.map(|rows| Reply::Digest(digest(&rows))),
            Call::Count { deltas, level } => {
                return Ok(Reply::Counted(self.count(&deltas, level).await));
            }
            Call::Shards(shards) => return Box::pin(self.take_shards(shards.into_vec())).await,
            Call::KeepBatch(name, batch) => Box::pin(self.keep_batch(name, &batch)).await?,
            Call::Nearest(nearest) => return Box::pin(self.nearest_here(nearest)).await,
            Call::Settle => Box::pin(self.settle()).await?,
            Call::Compare(comparison) => return Box::pin(self.compare_here(*comparison)).await,
            Call::NextFile(stream) => return Box::pin(self.next_file(*stream)).await,
            Call::FileBytes { to, salt, offset } => return Box::pin(self.file_bytes(to, salt, offset)).await,
            Call::ForgetBatch(name) => self.forget_batch(name),
            Call::Prepare(ballot, ask) => return Box::pin(self.promise(ballot, ask)).await,
            Call::Accept { table, key, ballot, value } => {
                return Box::pin(self.accept(table, key.into_vec(), ballot, value)).await;
            }
        }
        Ok(Reply::Done)
    }

    /// The caller may not know yet that a table has been dropped or truncated. It must not count this replica then.
    pub(crate) fn require_table(&self, table: TableId) -> Result<(), Failure> {
        if self.store.has_table(table) { Ok(()) } else { Err(Failure::Silent) }
    }

    pub(crate) async fn write_here(self: &Arc<Self>, bytes: &[u8]) -> Result<(), Failure> {
        let logged = match self.log(bytes, Pace::Awaiting) {
            Err(ReadError::Interrupted(_)) => Box::pin(self.log_on_worker(bytes.to_vec())).await?,
            logged => logged?,
        };
        let mut checked = None;
        for table in mutations(bytes).map(|mutation| mutation.table) {
            if checked.replace(table) != Some(table) {
                self.require_table(table)?;
            }
        }
        Ok(logged.done().await?)
    }

    async fn settle(self: &Arc<Self>) -> Result<(), Failure> {
        self.outlast_old_rings().await;
        let synced = self.blocking(|node| {
            // A write that has looked at the metadata under its lock is in the log's queue once that is free.
            drop(node.key_locks.lock_all());
            node.store.sync()
        });
        Ok(synced.await?)
    }

    pub(crate) async fn read_here(self: &Arc<Self>, ask: Ask) -> Result<Excerpt, Failure> {
        self.require_table(ask.table)?;
        self.with_store(move |node, pace| node.store.excerpt(&ask.command(), &[], Some(ask.rows), pace)).await
    }
}

pub fn digest(excerpt: &Excerpt) -> u128 {
    let cut = excerpt.cut.as_ref().map_or(0, |cut| xxh3_128_with_seed(&cut.position, xxh3_128(&cut.key) as u64));
    xxh3_128_with_seed(&excerpt.mutations, cut as u64)
}
