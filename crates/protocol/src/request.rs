//! The bodies of requests. As in Cassandra, bytes after the last known field are ignored.

use model::request::{BatchEntry, BatchKind, Event, Parameters, StatementRef};
use model::types::Bound;
use model::{Consistency, CqlError, CqlResult};

use crate::envelope::flag;
use crate::notation::Reader;
use crate::{Envelope, Format, Metadata, Opcode, Version};

/// The flags that say which parameters follow.
mod has {
    pub const VALUES: i32 = 0x001;
    pub const SKIP_METADATA: i32 = 0x002;
    pub const PAGE_SIZE: i32 = 0x004;
    pub const PAGING_STATE: i32 = 0x008;
    pub const SERIAL_CONSISTENCY: i32 = 0x010;
    pub const TIMESTAMP: i32 = 0x020;
    pub const NAMES: i32 = 0x040;
    pub const KEYSPACE: i32 = 0x080;
    pub const NOW_IN_SECONDS: i32 = 0x100;

    /// The only flag of PREPARE.
    pub const PREPARE_KEYSPACE: i32 = 0x01;
}

#[derive(Debug)]
pub enum Request<'a> {
    Options,
    Startup(Format),
    /// What the client has to say to the authenticator.
    AuthResponse(&'a [u8]),
    Register(Events),
    Prepare {
        text: &'a str,
        keyspace: Option<&'a str>,
    },
    /// QUERY, EXECUTE or BATCH.
    Run(Statement<'a>),
}

#[derive(Debug)]
pub struct Statement<'a> {
    pub action: Action<'a>,
    pub parameters: Parameters<'a>,
    pub metadata: Metadata<'a>,
}

#[derive(Debug)]
pub enum Action<'a> {
    Query(&'a str),
    /// Runs the prepared statement with this id.
    Execute(&'a [u8]),
    Batch(BatchKind, &'a [BatchEntry<'a>]),
}

/// The kinds of event that a client asks to be told of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Events {
    pub topology: bool,
    pub status: bool,
    pub schema: bool,
}

impl Events {
    pub fn include(self, event: &Event) -> bool {
        match event {
            Event::Schema(_) => self.schema,
            Event::NewNode(_) | Event::RemovedNode(_) => self.topology,
            Event::Up(_) | Event::Down(_) => self.status,
        }
    }

    #[must_use]
    pub fn and(self, other: Self) -> Self {
        Self {
            topology: self.topology || other.topology,
            status: self.status || other.status,
            schema: self.schema || other.schema,
        }
    }
}

/// Room for the lists in a request, so that decoding need not allocate.
#[derive(Default)]
pub struct Scratch<'a> {
    values: Vec<Bound<'a>>,
    names: Vec<&'a str>,
    entries: Vec<BatchEntry<'a>>,
}

impl Scratch<'_> {
    /// Empties the lists and so ends their borrow, but keeps their memory.
    #[inline]
    pub fn recycle<'b>(self) -> Scratch<'b> {
        Scratch { values: recycle(self.values), names: recycle(self.names), entries: recycle(self.entries) }
    }

    /// The memory that the lists hold.
    pub fn capacity(&self) -> usize {
        self.values.capacity() * size_of::<Bound>()
            + self.names.capacity() * size_of::<&str>()
            + self.entries.capacity() * size_of::<BatchEntry>()
    }
}

/// The standard library collects in place when the items are of the same size.
#[inline]
fn recycle<T, U>(mut list: Vec<T>) -> Vec<U> {
    list.clear();
    list.into_iter().map(|_| unreachable!("the list is empty")).collect()
}

impl<'a> Request<'a> {
    /// `scratch` must be empty.
    #[inline]
    pub fn decode<'b: 'a>(envelope: Envelope<'b>, scratch: &'a mut Scratch<'b>) -> CqlResult<Self> {
        let Envelope { header, body } = envelope;
        let (body, version) = (&mut Reader(body), header.version);
        if header.flags & flag::CUSTOM_PAYLOAD != 0 {
            skip_custom_payload(body, version)?;
        }
        let Scratch { values, names, entries } = scratch;
        let mut known_id = None;
        let action = match header.opcode {
            Opcode::Execute => {
                let id = body.short_bytes()?;
                if version >= Version::V5 {
                    known_id = Some(body.short_bytes()?);
                }
                Action::Execute(id)
            }
            Opcode::Query => Action::Query(body.long_string()?),
            Opcode::Batch => Action::Batch(batch(body, version, entries, values)?, entries),
            Opcode::Prepare => return prepare(body, version),
            Opcode::Options => return Ok(Self::Options),
            Opcode::Startup => return Format::decode(body, version).map(Self::Startup),
            Opcode::Register => return events(body).map(Self::Register),
            Opcode::AuthResponse => return body.bytes().map(|token| Self::AuthResponse(token.unwrap_or_default())),
            Opcode::Credentials => return Err(CqlError::protocol("Unsupported message CREDENTIALS")),
        };

        let consistency = body.consistency()?;
        let flags = if version >= Version::V5 { body.int()? } else { body.byte()?.into() };
        if flags & has::VALUES != 0 {
            if header.opcode == Opcode::Batch {
                // Each statement has brought its own values, so there is nothing that these could mean.
                value_list(body, version, &mut Vec::new(), (flags & has::NAMES != 0).then_some(&mut Vec::new()))?;
            } else {
                value_list(body, version, values, (flags & has::NAMES != 0).then_some(&mut *names))?;
            }
        }
        let mut parameters = Parameters { consistency, values, names, ..Parameters::default() };
        options(body, flags, &mut parameters)?;

        let skip = flags & has::SKIP_METADATA != 0;
        let metadata = match action {
            Action::Execute(_) => Metadata::Prepared { skip, known_id },
            Action::Query(_) if skip => Metadata::Skip,
            _ => Metadata::Send,
        };
        Ok(Self::Run(Statement { action, parameters, metadata }))
    }
}

/// A custom payload is meant for a plug-in, and Cassandra without one ignores it too.
fn skip_custom_payload(body: &mut Reader<'_>, version: Version) -> CqlResult<()> {
    if version < Version::V4 {
        return Err(CqlError::protocol("Received frame with CUSTOM_PAYLOAD flag for native protocol version < 4"));
    }
    for _ in 0..body.short()? {
        body.string()?;
        body.bytes()?;
    }
    Ok(())
}

#[inline]
fn value_list<'a>(
    body: &mut Reader<'a>,
    version: Version,
    values: &mut Vec<Bound<'a>>,
    mut names: Option<&mut Vec<&'a str>>,
) -> CqlResult<()> {
    for _ in 0..body.short()? {
        if let Some(names) = &mut names {
            names.push(body.string()?);
        }
        values.push(body.value(version)?);
    }
    Ok(())
}

/// Reads the parameters that follow the values.
#[inline]
fn options<'a, 'b: 'a>(body: &mut Reader<'b>, flags: i32, parameters: &mut Parameters<'a>) -> CqlResult<()> {
    if flags & has::PAGE_SIZE != 0 {
        parameters.page_size = match body.int()? {
            0 => return Err(CqlError::protocol("The page size cannot be 0")),
            size => u32::try_from(size).ok(),
        };
    }
    if flags & has::PAGING_STATE != 0 {
        parameters.paging_state = body.bytes()?;
    }
    parameters.serial_consistency =
        if flags & has::SERIAL_CONSISTENCY != 0 { body.consistency()? } else { Consistency::Serial };
    if flags & has::TIMESTAMP != 0 {
        parameters.timestamp_micros = match body.long()? {
            i64::MIN => return Err(timestamp_out_of_bounds()),
            micros => Some(micros),
        };
    }
    if flags & has::KEYSPACE != 0 {
        parameters.keyspace = Some(body.string()?);
    }
    if flags & has::NOW_IN_SECONDS != 0 {
        parameters.now_in_seconds = Some(body.int()?.cast_unsigned());
    }
    Ok(())
}

#[cold]
fn timestamp_out_of_bounds() -> CqlError {
    CqlError::protocol(format!("Out of bound timestamp, must be in [{}, {}] (got {})", -i64::MAX, i64::MAX, i64::MIN))
}

fn batch<'a>(
    body: &mut Reader<'a>,
    version: Version,
    entries: &mut Vec<BatchEntry<'a>>,
    values: &mut Vec<Bound<'a>>,
) -> CqlResult<BatchKind> {
    let kind = match body.byte()?.cast_signed() {
        0 => BatchKind::Logged,
        1 => BatchKind::Unlogged,
        2 => BatchKind::Counter,
        other => return Err(CqlError::protocol(format!("Invalid BATCH message type {other}"))),
    };
    for _ in 0..body.short()? {
        let statement = match body.byte()?.cast_signed() {
            0 => StatementRef::Text(body.long_string()?),
            1 => StatementRef::Prepared(body.short_bytes()?),
            other => {
                let message = format!("Invalid query kind in BATCH messages. Must be 0 or 1 but got {other}");
                return Err(CqlError::protocol(message));
            }
        };
        let first = values.len();
        value_list(body, version, values, None)?;
        entries.push(BatchEntry { statement, values: first..values.len() });
    }
    Ok(kind)
}

fn prepare<'a>(body: &mut Reader<'a>, version: Version) -> CqlResult<Request<'a>> {
    let text = body.long_string()?;
    let has_keyspace = version >= Version::V5 && body.int()? & has::PREPARE_KEYSPACE != 0;
    Ok(Request::Prepare { text, keyspace: has_keyspace.then(|| body.string()).transpose()? })
}

fn events(body: &mut Reader<'_>) -> CqlResult<Events> {
    let mut events = Events::default();
    for _ in 0..body.short()? {
        let name = body.string()?;
        match name.to_ascii_uppercase().as_str() {
            "TOPOLOGY_CHANGE" => events.topology = true,
            "STATUS_CHANGE" => events.status = true,
            "SCHEMA_CHANGE" => events.schema = true,
            // Cassandra takes this name, which the specification lacks, and never sends such an event.
            "TRACE_COMPLETE" => {}
            _ => return Err(CqlError::protocol(format!("Invalid value '{name}' for Type"))),
        }
    }
    Ok(events)
}
