//! The `metadata` journal: who this node is, the metadata that it has, and Raft's vote and log.

use std::collections::{BTreeSet, VecDeque};
use std::net::SocketAddr;
use std::sync::Arc;

use env::Env;
use model::key::Partitioner;
use openraft::EntryPayload;
use openraft::type_config::alias::{EntryOf, LogIdOf, MembershipOf, SnapshotMetaOf, StoredMembershipOf, VoteOf};
use serde::{Deserialize, Serialize};
use storage::{Cause, DataFolder, Journal, StorageError};
use uuid::Uuid;

use super::Metadata;
use super::join::found;
use super::leader::Types;
use crate::{LocalNode, NodeConfig, OpenError};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    /// All that came before.
    Start(Box<Stored>),
    WriterId(Uuid),
    /// The node has no data but its own as of this job.
    Tidied(u64),
    /// More of a job's parts are done.
    Marks(Marks),
    Vote(VoteOf<Types>),
    Entries(Vec<EntryOf<Types>>),
    TruncateAfter(Option<LogIdOf<Types>>),
    Purge(LogIdOf<Types>),
    Applied(EntryOf<Types>),
    /// Metadata from another node, and its place in Raft's log if it came as Raft's snapshot.
    Image(Arc<Metadata>, Option<SnapshotMetaOf<Types>>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Stored {
    pub identity: Identity,
    /// `None` until the node is a member. It may be ahead of `applied`.
    pub metadata: Option<Arc<Metadata>>,
    pub applied: SnapshotMetaOf<Types>,
    pub vote: Option<VoteOf<Types>>,
    pub purged: Option<LogIdOf<Types>>,
    pub entries: VecDeque<EntryOf<Types>>,
    pub tidied: u64,
    pub marks: Marks,
}

/// Hashes of the parts of a job that need not be done again.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Marks {
    pub job: u64,
    pub parts: BTreeSet<u64>,
}

/// But for the writer's id, fixed when the data folder is made, since where data belongs follows from it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    host_id: Uuid,
    pub writer_id: Uuid,
    cluster_name: String,
    data_center: String,
    rack: String,
    partitioner: Partitioner,
}

pub struct MetadataLog {
    journal: Journal<Record>,
    pub stored: Stored,
}

pub fn random_id(env: &Env) -> Uuid {
    uuid::Builder::from_random_bytes(env.random.bytes()).into_uuid()
}

impl MetadataLog {
    pub fn open(
        env: &Env,
        folder: &DataFolder,
        config: &NodeConfig,
        storage_address: SocketAddr,
    ) -> Result<(Self, LocalNode), OpenError> {
        let (path, mut stored) = (folder.path("metadata"), Stored::new(Identity::new(env, config)));
        let journal = match Journal::open(env, &path, |record| stored.take(record)) {
            // With data but no schema, starting afresh would take every table for dropped.
            Err(error) if matches!(error.cause(), Cause::Missing) && !folder.has_store(env)? => {
                if config.seeds.is_empty() {
                    stored = found(env, config, &stored.identity.node(env, config, storage_address), stored);
                }
                Journal::create(env, &path, &Record::Start(stored.clone().into()))?
            }
            opened => opened?,
        };
        if stored.metadata.is_none() && folder.has_store(env)? {
            return Err(StorageError::damaged(&path, 0, "the schema is missing").into());
        } else if stored.metadata.is_none() {
            // A node that was refused can try again with other settings.
            let Identity { host_id, .. } = stored.identity;
            stored.identity = Identity { host_id, ..Identity::new(env, config) };
        }
        stored.identity.check(config)?;
        let local = stored.identity.node(env, config, storage_address);
        Ok((Self { journal, stored }, local))
    }

    /// Makes a record durable, and only then takes it.
    pub fn append(&mut self, record: Record) -> Result<(), StorageError> {
        self.journal.append(&record, || Record::Start(self.stored.clone().into()))?;
        self.stored.take(record);
        Ok(())
    }
}

impl Stored {
    fn new(identity: Identity) -> Self {
        let (metadata, applied, vote, purged, entries, tidied, marks) = Default::default();
        Self { identity, metadata, applied, vote, purged, entries, tidied, marks }
    }

    /// The state of a sole voter that has committed one entry and keeps no log, so that it waits for no election.
    #[must_use]
    pub fn led_by(mut self, id: Uuid, term: u64, index: u64) -> Self {
        let vote = VoteOf::<Types>::new_committed(term, id);
        let last = Some(LogIdOf::<Types>::new(*vote.leader_id(), index));
        let voters = MembershipOf::<Types>::new_with_defaults(vec![[id].into()], []);
        (self.applied.last_log_id, self.applied.last_membership) =
            (last, StoredMembershipOf::<Types>::new(last, voters));
        Self { vote: Some(vote), purged: last, entries: VecDeque::new(), ..self }
    }

    /// The metadata that a record leads to, if it is later than the present one.
    pub fn metadata_after(&self, record: &Record) -> Option<Arc<Metadata>> {
        let current = self.metadata.as_ref()?;
        match record {
            Record::Applied(EntryOf::<Types> { payload: EntryPayload::Normal(proposal), .. }) => {
                current.after(proposal).map(Arc::new)
            }
            Record::Image(image, _) if image.epoch() > current.epoch() => Some(image.clone()),
            _ => None,
        }
    }

    fn take(&mut self, record: Record) {
        self.metadata = self.metadata_after(&record).or(self.metadata.take());
        match record {
            Record::Start(stored) => *self = *stored,
            Record::WriterId(id) => self.identity.writer_id = id,
            Record::Tidied(job) => self.tidied = job,
            Record::Marks(marks) if marks.job == self.marks.job => self.marks.parts.extend(marks.parts),
            Record::Marks(marks) => self.marks = marks,
            Record::Vote(vote) => self.vote = Some(vote),
            Record::Entries(entries) => self.entries.extend(entries),
            Record::TruncateAfter(last) => {
                self.entries.retain(|it| last.is_some_and(|last| it.log_id.index <= last.index))
            }
            Record::Purge(last) => {
                self.entries.retain(|entry| entry.log_id.index > last.index);
                self.purged = Some(last);
            }
            Record::Applied(entry) => {
                self.applied.last_log_id = Some(entry.log_id);
                if let EntryPayload::Membership(membership) = entry.payload {
                    self.applied.last_membership = StoredMembershipOf::<Types>::new(Some(entry.log_id), membership);
                }
            }
            Record::Image(_, Some(applied)) => self.applied = applied,
            Record::Image(_, None) => {}
        }
    }
}

impl Identity {
    fn new(env: &Env, config: &NodeConfig) -> Self {
        let NodeConfig { cluster_name, data_center, rack, partitioner, .. } = config.clone();
        Self { host_id: random_id(env), writer_id: random_id(env), cluster_name, data_center, rack, partitioner }
    }

    fn node(&self, env: &Env, config: &NodeConfig, storage_address: SocketAddr) -> LocalNode {
        let Self { host_id, cluster_name, data_center, rack, partitioner, .. } = self.clone();
        let (address, started_at) = (config.address, env.clock.seconds());
        LocalNode { host_id, address, storage_address, cluster_name, data_center, rack, partitioner, started_at }
    }

    fn check(&self, config: &NodeConfig) -> Result<(), OpenError> {
        let settings = [
            ("cluster name", &*self.cluster_name, &*config.cluster_name),
            ("data center", &self.data_center, &config.data_center),
            ("rack", &self.rack, &config.rack),
            ("partitioner", self.partitioner.class_name(), config.partitioner.class_name()),
        ];
        match settings.into_iter().find(|(_, stored, given)| stored != given) {
            Some((setting, stored, given)) => {
                Err(OpenError::Changed { setting, stored: stored.into(), given: given.into() })
            }
            None => Ok(()),
        }
    }
}
