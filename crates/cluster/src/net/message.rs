//! What nodes ask of one another. The order of variants and fields is the format.

use std::ops::Bound;

use model::Consistency;
use model::index::Lookup;
use model::read::{Nearest, Neighbour, Partitions, ReadCommand, Resume, Slices};
use model::schema::TableId;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use storage::{Cause, Cut, Excerpt, ReadError, StorageError};

use crate::failure::Shortfall;
use crate::metadata::Control;
use crate::paxos::{Ballot, Value};
use crate::write::Name;

pub type Outcome = Result<Reply, Failure>;

/// Unless said otherwise, bytes are encoded mutations and the reply is [`Reply::Done`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Call {
    Ping,
    /// A packet of foca's.
    Gossip(ByteBuf),
    /// A [`Control`] as JSON, which is answered in JSON.
    Control(ByteBuf),
    /// This call and those after it are answered only once the node has the caller's metadata.
    CatchUp,
    Write(ByteBuf),
    Read(Ask),
    Digest(Ask),
    /// Adds to counters, as the one replica that reads and writes its shards of them.
    Count {
        deltas: ByteBuf,
        level: Consistency,
    },
    /// A write of counters' shards.
    Shards(ByteBuf),
    KeepBatch(Name, ByteBuf),
    ForgetBatch(Name),
    Prepare(Ballot, Ask),
    Accept {
        table: TableId,
        key: ByteBuf,
        ballot: Ballot,
        value: Value,
    },
    Nearest(Nearest),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Done,
    Control(ByteBuf),
    Rows(Excerpt),
    Digest(u128),
    Counted(Result<(), Shortfall>),
    /// The shards are written, but these mutations delete some of them.
    Covered(ByteBuf),
    Promised {
        accepted: Option<(Ballot, Value)>,
        rows: Excerpt,
    },
    Outbid(Ballot),
    Neighbours(Vec<Neighbour>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Failure {
    /// The node cannot be reached, is too busy, or no longer has the table. It may or may not have done the work.
    Silent,
    Failed(String),
}

impl From<StorageError> for Failure {
    fn from(error: StorageError) -> Self {
        match error.cause() {
            Cause::Overloaded | Cause::Closed => Self::Silent,
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl From<ReadError> for Failure {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::Storage(error) => error.into(),
            ReadError::Interrupted(_) => Self::Silent,
        }
    }
}

impl Call {
    /// Whether it is about rows, and so needs the caller's metadata and may be shed under load.
    pub fn is_for_data(&self) -> bool {
        !matches!(self, Self::Ping | Self::Gossip(_) | Self::Control(_))
    }

    /// About how much memory it takes to make.
    pub fn weight(&self) -> usize {
        const USUAL: usize = 512;
        USUAL
            + match self {
                Self::Write(bytes) | Self::Shards(bytes) | Self::KeepBatch(_, bytes) => bytes.len(),
                Self::Count { deltas, .. } => deltas.len(),
                Self::Accept { value, .. } => value.bytes(),
                _ => 0,
            }
    }

    /// The same to answer.
    pub fn weight_of_answer(&self) -> usize {
        match self {
            Self::Read(ask) | Self::Prepare(_, ask) => self.weight() + (ask.rows as usize * 256).min(64 << 10),
            _ => self.weight(),
        }
    }

    /// Whether a node that is in no cluster may make it.
    pub fn is_for_joining(&self) -> bool {
        matches!(self, Self::Control(json) if matches!(serde_json::from_slice(json), Ok(Control::Load | Control::Join(..))))
    }
}

pub fn json(value: &impl Serialize) -> ByteBuf {
    serde_json::to_vec(value).expect("metadata has only string keys").into()
}

pub fn from_json<T: DeserializeOwned>(outcome: Outcome) -> Result<T, Failure> {
    let Reply::Control(bytes) = outcome? else { return Err(Failure::Silent) };
    serde_json::from_slice(&bytes).map_err(|error| Failure::Failed(error.to_string()))
}

/// A [`ReadCommand`] that owns its parts, and how many live rows are enough.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ask {
    pub table: TableId,
    pub keys: Keys,
    slices: Slices,
    pub reversed: bool,
    pub resume: Option<Cut>,
    now: u32,
    pub rows: u32,
    /// At most one. Each of two might hold on another replica, and both on none.
    pub lookups: Vec<Lookup>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Keys {
    One(ByteBuf),
    Range(Bound<ByteBuf>, Bound<ByteBuf>),
}

impl Ask {
    pub fn new(command: &ReadCommand, rows: u32) -> Self {
        let keys = match command.partitions {
            Partitions::One(key) => Keys::One(ByteBuf::from(key)),
            Partitions::Range { start, end } => Keys::Range(start.map(ByteBuf::from), end.map(ByteBuf::from)),
        };
        let resume = command.resume.map(|Resume { key, position }| Cut { key: key.into(), position: position.into() });
        let ReadCommand { table, reversed, now, .. } = *command;
        let lookups = command.lookups.iter().take(1).cloned().collect();
        Self { table, keys, slices: command.slices.clone(), reversed, resume, now, rows, lookups }
    }

    pub fn command(&self) -> ReadCommand<'_> {
        let partitions = match &self.keys {
            Keys::One(key) => Partitions::One(key),
            Keys::Range(start, end) => {
                Partitions::Range { start: start.as_ref().map(AsRef::as_ref), end: end.as_ref().map(AsRef::as_ref) }
            }
        };
        let resume = self.resume.as_ref().map(|cut| Resume { key: &cut.key, position: &cut.position });
        let Self { table, reversed, now, .. } = *self;
        ReadCommand { table, partitions, slices: &self.slices, reversed, resume, now, lookups: &self.lookups }
    }

    /// Goes on from `cut`, or else from the partition after it. False if there is nothing more to ask.
    pub fn advance(&mut self, cut: Cut, next_partition: bool) -> bool {
        let bound = if next_partition { Bound::Excluded } else { Bound::Included };
        match &mut self.keys {
            Keys::One(_) if next_partition => return false,
            Keys::One(_) => {}
            Keys::Range(start, _) => *start = bound(cut.key.clone().into()),
        }
        self.resume = Some(cut);
        true
    }
}
