//! Copies the ranges that this node gains, and serves the files of those that others do.
//!
//! The node that gains a range pulls: it asks the source for one file after another, and for each one's bytes. They count
//! once all of a table's range has come. If the source fails before that, the files that it sent whole need not come again.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU64;
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::future::join_all;
use futures_util::stream::FuturesOrdered;
use model::key::KeyRange;
use model::schema::{Table, TableId};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use storage::{Descriptor, Export, Import, Runs};
use uuid::Uuid;

use super::chores::Patience;
use super::effort::{Effort, Throttle};
use super::plan::{Transfer, transfers};
use crate::Coordinator;
use crate::metadata::Metadata;
use crate::net::{Call, Failure, Outcome, Reply};
use crate::ring::{Peer, Ring};

/// Clients' requests share the connection, and wait behind this much.
const CHUNK_BYTES: u32 = 256 << 10;
const CHUNKS_AT_ONCE: usize = 4;
/// How many nodes are copied from at once.
const SOURCES_AT_ONCE: usize = 4;

/// One range of one table, going to one node. A source keeps each node's latest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stream {
    to: Uuid,
    job: u64,
    /// Random, so that each try starts at the first file.
    attempt: u64,
    table: TableId,
    range: KeyRange,
}

type Session = Arc<Mutex<Option<Export>>>;

pub struct Exports {
    throttle: Throttle,
    sessions: Mutex<BTreeMap<Uuid, (Stream, Session)>>,
    /// A table need be flushed only once for a job, since later writes go to the new replicas too.
    flushed: Mutex<BTreeSet<(u64, TableId)>>,
}

impl Exports {
    pub fn new(bytes_per_second: Option<NonZeroU64>) -> Self {
        Self { throttle: Throttle::new(bytes_per_second), sessions: Mutex::default(), flushed: Mutex::default() }
    }

    /// Lets go of the files that were held for other jobs.
    pub fn keep_only(&self, job: u64) {
        self.sessions.lock().retain(|_, (stream, _)| stream.job == job);
        self.flushed.lock().retain(|flushed| flushed.0 == job);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct FileName {
    number: u64,
    salt: u32,
    tokens: (u64, u64),
    /// Such a file has been made for one try, and is never offered again.
    is_cut: bool,
}

type Arrived = BTreeMap<FileName, Import>;

/// What the copies of one job share.
#[derive(Clone, Copy)]
struct Copier<'a> {
    node: &'a Arc<Coordinator>,
    job: u64,
    effort: &'a Effort,
    runs: &'a Arc<Mutex<BTreeMap<TableId, Runs>>>,
}

impl Coordinator {
    pub(super) async fn copy_ranges(
        self: &Arc<Self>,
        metadata: &Metadata,
        ring: &Ring,
        effort: &Effort,
    ) -> Result<(), Failure> {
        let mut by_source = BTreeMap::<_, Vec<_>>::new();
        for transfer in transfers(metadata, ring).into_iter().filter(|transfer| transfer.to.is_me) {
            by_source.entry(transfer.copy.as_ref().map(|source| source.id)).or_default().push(transfer);
        }
        effort.expect(by_source.values().flatten().map(|transfer| transfer.keyspace.tables.size()).sum());
        let (queue, runs) = (Mutex::new(by_source.into_values()), &Arc::default());
        let next = || queue.lock().next();
        let copier = Copier { node: self, job: metadata.job(), effort, runs };
        let lanes = (0..SOURCES_AT_ONCE).map(async |_| {
            let mut outcome = Ok(());
            while let Some(transfers) = next() {
                outcome = outcome.and(copier.take_all(&transfers).await);
            }
            outcome
        });
        join_all(Vec::from_iter(lanes)).await.into_iter().collect()
    }

    pub(crate) async fn next_file(self: &Arc<Self>, (stream, passed): (Stream, u64)) -> Outcome {
        let session = {
            let mut sessions = self.chores.exports.sessions.lock();
            (self.metadata().job() == stream.job).then_some(()).ok_or(Failure::Silent)?;
            let known = sessions.remove(&stream.to).filter(|(known, _)| *known == stream);
            sessions.entry(stream.to).or_insert(known.unwrap_or_else(|| (stream.clone(), Session::default()))).1.clone()
        };
        self.blocking(move |node| {
            let (Stream { job, table, range, .. }, export) = (stream, &mut *session.lock());
            // One that began anew in the middle would mix the files of two moments.
            if export.is_none() && passed == 0 {
                if !node.chores.exports.flushed.lock().contains(&(job, table)) {
                    node.store.flush(&[table])?;
                    node.chores.exports.flushed.lock().insert((job, table));
                }
                *export = node.store.export(table, range)?;
            }
            let file = export.as_mut().ok_or(Failure::Silent)?.advance()?;
            export.take_if(|_| file.is_none());
            Ok(Reply::File(file.map(Box::new)))
        })
        .await
    }

    pub(crate) async fn file_bytes(self: &Arc<Self>, to: Uuid, salt: u32, offset: u64) -> Outcome {
        let session = self.chores.exports.sessions.lock().get(&to).ok_or(Failure::Silent)?.1.clone();
        let bytes = self.blocking(move |_| session.lock().as_ref()?.read(salt, offset, CHUNK_BYTES)).await;
        let bytes = bytes.ok_or(Failure::Silent)??;
        self.chores.exports.throttle.spend(bytes.len()).await;
        Ok(Reply::Bytes(bytes.into()))
    }
}

impl Copier<'_> {
    async fn take_all(self, transfers: &[Transfer<'_>]) -> Result<(), Failure> {
        let sources = BTreeMap::from_iter(transfers.iter().flat_map(Transfer::sources).map(|it| (it.id, it.clone())));
        self.node.request_all(&Vec::from_iter(sources.into_values()), &Call::Settle).await?;
        for transfer in transfers {
            for table in transfer.keyspace.tables.values() {
                let part = (table.id, &transfer.range);
                self.node.once(&(part, "files"), self.copy(transfer, table.id)).await?;
                self.node.once(&(part, "rows"), self.merge(transfer, table)).await?;
                self.effort.tally.lock().parts_done += 1;
            }
        }
        Ok(())
    }

    async fn copy(self, transfer: &Transfer<'_>, table: TableId) -> Result<(), Failure> {
        let (Self { node, effort, .. }, range, runs) = (self, &transfer.range, self.runs.clone());
        for source in transfer.sources() {
            node.copy_paxos((table, range), source, effort).await?;
        }
        let (Some(source), mut arrived, mut patience) = (&transfer.copy, Arrived::new(), Patience::default()) else {
            return Ok(());
        };
        let files = loop {
            match self.take_files(source, (table, range), &mut arrived).await {
                Ok(names) => break Vec::from_iter(names.iter().filter_map(|name| arrived.remove(name))),
                Err(_) if !node.store.has_table(table) => return Ok(()),
                Err(failure) => patience.wait(node, failure).await,
            }
        };
        Ok(node.blocking(move |node| node.store.add(table, files, runs.lock().entry(table).or_default())).await?)
    }

    async fn merge(self, transfer: &Transfer<'_>, table: &Table) -> Result<(), Failure> {
        if !transfer.merge.is_empty() {
            self.node.level((table, &transfer.range), &transfer.merge, self.effort).await?;
            self.node.request(&transfer.to, &Call::Settle).await?;
        }
        Ok(())
    }

    /// Gives the names of the source's files, which have then all `arrived`. Some may have in an earlier try.
    async fn take_files(
        self,
        source: &Arc<Peer>,
        (table, range): (TableId, &KeyRange),
        arrived: &mut Arrived,
    ) -> Result<Vec<FileName>, Failure> {
        let (Self { node, job, .. }, mut names) = (self, Vec::new());
        let (to, attempt) = (node.local().host_id, node.env().random.u64());
        let stream = Stream { to, job, attempt, table, range: range.clone() };
        let next = |passed: usize| Call::NextFile(Box::new((stream.clone(), passed as u64)));
        arrived.retain(|name, _| !name.is_cut);
        while let Reply::File(Some(offer)) = node.request(source, &next(names.len())).await? {
            let (file, is_cut) = *offer;
            let name = FileName { number: file.number, salt: file.salt, tokens: file.tokens, is_cut };
            if let Entry::Vacant(slot) = arrived.entry(name) {
                slot.insert(self.take_file(source, table, file).await?);
            }
            names.push(name);
        }
        Ok(names)
    }

    async fn take_file(self, source: &Arc<Peer>, table: TableId, file: Descriptor) -> Result<Import, Failure> {
        let Self { node, effort, .. } = self;
        let (to, salt, mut offsets) = (node.local().host_id, file.salt, (0..file.bytes).step_by(CHUNK_BYTES as usize));
        let import = node.blocking(move |node| node.store.import(table, file));
        let (mut import, mut asked) = (import.await?, FuturesOrdered::new());
        loop {
            for offset in offsets.by_ref().take(CHUNKS_AT_ONCE - asked.len()) {
                asked.push_back(async move { node.request(source, &Call::FileBytes { to, salt, offset }).await });
            }
            let Some(reply) = asked.next().await else { break };
            let Reply::Bytes(bytes) = reply? else { return Err(Failure::Silent) };
            effort.tally.lock().received.entry(source.id).or_default().1 += bytes.len() as u64;
            effort.spend(bytes.len()).await;
            import = node.blocking(move |_| import.append(&bytes).map(|()| import)).await?;
        }
        effort.tally.lock().received.entry(source.id).or_default().0 += 1;
        Ok(import)
    }
}
