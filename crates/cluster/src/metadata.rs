//! The metadata log: who this node is and a schema, and then every later schema command in order.

use std::net::SocketAddr;
use std::path::PathBuf;

use env::Env;
use model::key::Partitioner;
use model::schema::{Schema, SchemaCommand, SchemaImage};
use serde::{Deserialize, Serialize};
use storage::{Cause, DataFolder, Journal, StorageError};
use uuid::Uuid;

use crate::OpenError;

/// How many tokens a node owns.
const TOKENS: u128 = 16;

#[derive(Clone, Debug)]
pub struct NodeConfig {
    pub data: PathBuf,
    /// Where clients connect.
    pub address: SocketAddr,
    pub cluster_name: String,
    pub data_center: String,
    pub rack: String,
    pub partitioner: Partitioner,
    /// Whether a table is kept in a snapshot before it is dropped, truncated or replaced.
    pub auto_snapshot: bool,
}

/// What a node tells clients of itself.
#[derive(Clone, Debug)]
pub struct LocalNode {
    pub host_id: Uuid,
    /// In decimal.
    pub tokens: Vec<String>,
    pub address: SocketAddr,
    pub cluster_name: String,
    pub data_center: String,
    pub rack: String,
    pub partitioner: Partitioner,
    /// In seconds since the Unix epoch.
    pub started_at: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Record {
    Start {
        identity: Identity,
        schema: SchemaImage,
    },
    /// The command that leads to this epoch.
    Schema {
        epoch: u64,
        command: SchemaCommand,
    },
}

/// Fixed when the data folder is made, since where data belongs follows from it.
#[derive(Clone, Serialize, Deserialize)]
struct Identity {
    host_id: Uuid,
    tokens: Vec<String>,
    cluster_name: String,
    data_center: String,
    rack: String,
    partitioner: Partitioner,
}

pub struct MetadataLog {
    journal: Journal<Record>,
    identity: Identity,
}

impl MetadataLog {
    pub fn open(env: &Env, folder: &DataFolder, config: NodeConfig) -> Result<(Self, LocalNode, Schema), OpenError> {
        let (path, mut identity, mut schema) = (folder.path("metadata"), None, Schema::default());
        let opened = Journal::open(env, &path, |record| match record {
            Record::Start { identity: stored, schema: image } => (identity, schema) = (Some(stored), image.schema()),
            Record::Schema { command, .. } => schema = schema.apply(&command),
        });
        let journal = match opened {
            // With data but no schema, starting afresh would take every table for dropped.
            Err(error) if matches!(error.cause(), Cause::Missing) && !folder.has_store() => {
                Journal::create(env, &path, &identity.insert(Identity::new(env, &config)).start(&schema))?
            }
            opened => opened?,
        };
        let identity = identity.ok_or_else(|| StorageError::damaged(&path, 0, "the node's identity is missing"))?;
        identity.check(&config)?;
        let Identity { host_id, tokens, cluster_name, data_center, rack, partitioner } = identity.clone();
        let (address, started_at) = (config.address, env.clock.seconds());
        let local = LocalNode { host_id, tokens, address, cluster_name, data_center, rack, partitioner, started_at };
        Ok((Self { journal, identity }, local, schema))
    }

    /// Logs a command that was made from `schema`.
    pub fn append(&mut self, schema: &Schema, command: &SchemaCommand) -> Result<(), StorageError> {
        let record = Record::Schema { epoch: schema.epoch + 1, command: command.clone() };
        self.journal.append(&record, || self.identity.start(schema))
    }
}

impl Identity {
    fn new(env: &Env, config: &NodeConfig) -> Self {
        let mut random = [0; 16];
        env.random.fill(&mut random);
        // Evenly spaced from a random start, as fractions of the ring in 128 bits.
        let spacing = u128::MAX / TOKENS;
        let first = u128::from(env.random.u64() | 1) << 64;
        let tokens =
            (0..TOKENS).map(|index| first.wrapping_add(index * spacing)).map(|place| match config.partitioner {
                Partitioner::Murmur3 => ((place >> 64) as i64).to_string(),
                Partitioner::Random => (place >> 1).to_string(),
            });
        Self {
            host_id: uuid::Builder::from_random_bytes(random).into_uuid(),
            tokens: tokens.collect(),
            cluster_name: config.cluster_name.clone(),
            data_center: config.data_center.clone(),
            rack: config.rack.clone(),
            partitioner: config.partitioner,
        }
    }

    fn start(&self, schema: &Schema) -> Record {
        Record::Start { identity: self.clone(), schema: SchemaImage::of(schema) }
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
