//! What nodes ask of one another. The order of variants and fields is the format.

use std::net::IpAddr;

use model::Consistency;
use model::read::{Nearest, Neighbour};
use model::schema::TableId;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use storage::{Cause, Descriptor, Excerpt, ReadError, StorageError};
use uuid::Uuid;

use super::Ask;
use crate::failure::Shortfall;
use crate::metadata::Control;
use crate::paxos::{Ballot, Value};
use crate::repair::{Comparison, Verdict};
use crate::topology::Stream;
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
    /// Is answered once all that the node did under earlier metadata is visible there, and all that it has is durable.
    Settle,
    Compare(Box<Comparison>),
    /// Goes on to the next file of a stream, after so many.
    NextFile(Box<(Stream, u64)>),
    /// Gives bytes of that file, which has this salt, from an offset.
    FileBytes {
        to: Uuid,
        salt: u32,
        offset: u64,
    },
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
    Compared(Box<Verdict>),
    /// And whether it has been cut for the stream.
    File(Option<Box<(Descriptor, bool)>>),
    Bytes(ByteBuf),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Failure {
    /// The node cannot be reached, is too busy, or no longer has the table. It may or may not have done the work.
    Silent,
    Failed(String),
}

impl Failure {
    /// As it is told to an operator.
    #[must_use]
    pub fn at(self, address: IpAddr) -> Self {
        Self::Failed(match self {
            Self::Silent => format!("{address} does not answer"),
            Self::Failed(why) => format!("{why} (on {address})"),
        })
    }

    pub fn into_text(self) -> String {
        match self {
            Self::Silent => "a node is too busy, or its metadata has changed".into(),
            Self::Failed(why) => why,
        }
    }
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

    /// Whether a node that has been removed may make it, by which it finds that out.
    pub fn is_for_metadata(&self) -> bool {
        matches!(self, Self::Control(json) if matches!(serde_json::from_slice(json), Ok(Control::Image)))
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
