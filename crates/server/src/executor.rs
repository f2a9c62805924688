//! Runs statements in a session and writes their answers, at once or when their writes are durable.

use std::task::{Context, Poll};
use std::time::Duration;

use env::Env;
use model::CqlResult;
use model::request::ResultSink;
use protocol::{Action, Envelope, Header, Response, Statement};
use query::{Interrupt, Outcome, Pace, Request, Session};
use slab::Slab;

use crate::workers::Lane;

const NO_TRACING: &str = "Helenus does not support tracing, so this request was not traced";

/// What became of a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// It is answered, or will be by [`Executor::poll_held`].
    Taken,
    /// It is answered, and changed the session's keyspace.
    SetKeyspace,
    /// Nothing has happened. It has to be run again elsewhere.
    Deferred(Lane),
}

pub struct Executor {
    session: Session,
    held: HeldAnswers,
}

#[derive(Default)]
struct HeldAnswers {
    /// A write's tag is its key here.
    by_tag: Slab<Held>,
    bytes: usize,
}

/// An answer that waits for its write. For a plain write both vectors are empty, so nothing is allocated.
struct Held {
    header: Header,
    /// The size of the request, which stands for the memory that its write takes until then.
    bytes: usize,
    warnings: Vec<String>,
    /// The finished response of a conditional write.
    rows: Vec<u8>,
}

impl Executor {
    pub fn new(session: Session) -> Self {
        Self { session, held: HeldAnswers::default() }
    }

    /// An idle executor in the same keyspace.
    pub fn fork(&self) -> Self {
        Self::new(self.session.fork())
    }

    pub fn adopt_keyspace(&mut self, other: &Self) {
        self.session.adopt_keyspace(&other.session);
    }

    #[inline]
    pub fn held(&self) -> usize {
        self.held.by_tag.len()
    }

    #[inline]
    pub fn held_bytes(&self) -> usize {
        // `IN` makes a mutation larger than its request.
        self.held.bytes.max(self.session.pending_bytes())
    }

    pub fn session(&mut self) -> &mut Session {
        &mut self.session
    }

    pub fn env(&self) -> &Env {
        self.session.env()
    }

    /// The memory that the list of held answers takes.
    pub fn capacity(&self) -> usize {
        self.held.by_tag.capacity() * size_of::<Held>()
    }

    pub fn trim(&mut self) {
        self.held.by_tag.shrink_to_fit();
    }

    pub fn prepare(&mut self, header: Header, text: &str, keyspace: Option<&str>, out: &mut Vec<u8>) {
        let response = traceable_response(header, out);
        match self.session.prepare(text, keyspace) {
            Ok(signature) => response.prepared(&signature),
            Err(error) => response.error(&error),
        }
    }

    /// Runs the `statement` that was decoded from `envelope`.
    #[inline]
    pub async fn run(
        &mut self,
        envelope: Envelope<'_>,
        statement: &Statement<'_>,
        (pace, arrived): (Pace, Option<Duration>),
        out: &mut Vec<u8>,
    ) -> Progress {
        let Envelope { header, body } = envelope;
        let start = out.len();
        let mut response = traceable_response(header, out);
        response.set_metadata(statement.metadata);

        let request =
            Request { parameters: &statement.parameters, pace, arrived, tag: self.held.by_tag.vacant_key() as u64 };
        let outcome = match statement.action {
            Action::Execute(id) => self.session.execute(id, request, &mut response).await,
            Action::Query(text) => self.session.query(text, request, &mut response).await,
            Action::Batch(kind, entries) => self.session.batch(kind, entries, request, &mut response).await,
        };
        match outcome {
            Ok(Outcome::Rows) => response.rows(),
            Ok(Outcome::Void) => response.void(),
            Ok(Outcome::VoidWhenDone) => {
                self.held.insert(Held { header, bytes: body.len(), warnings: response.discard(), rows: Vec::new() });
            }
            Ok(Outcome::RowsWhenDone) => {
                let warnings = response.warnings().to_vec();
                response.rows();
                let rows = out.split_off(start);
                self.held.insert(Held { header, bytes: body.len() + rows.len(), warnings, rows });
            }
            Ok(Outcome::SchemaChange(event)) => response.schema_change(&event),
            Ok(Outcome::SetKeyspace(keyspace)) => {
                response.set_keyspace(&keyspace);
                return Progress::SetKeyspace;
            }
            Err(Interrupt::Failed(error)) => response.error(&error),
            Err(interrupt) => {
                response.discard();
                return Progress::Deferred(match interrupt {
                    Interrupt::WouldWait => Lane::Ring,
                    Interrupt::WouldBlock => Lane::Short,
                    _ => Lane::Long,
                });
            }
        }
        Progress::Taken
    }

    /// Sends new writes on their way and answers those that are done. The task is woken when more are. Ready once
    /// there is none left.
    pub fn poll_held(&mut self, cx: &mut Context<'_>, out: &mut Vec<u8>) -> Poll<()> {
        self.session.writer().poll_done(cx, |tag, result| self.held.release(tag, result, out))
    }
}

impl HeldAnswers {
    #[inline]
    fn insert(&mut self, held: Held) {
        self.bytes += held.bytes;
        self.by_tag.insert(held);
    }

    #[inline]
    fn release(&mut self, tag: u64, result: CqlResult<()>, out: &mut Vec<u8>) {
        let Held { header, bytes, warnings, rows } = self.by_tag.remove(tag as usize);
        self.bytes -= bytes;
        if result.is_ok() && !rows.is_empty() {
            return out.extend_from_slice(&rows);
        }
        let mut response = Response::new(out, header.version, header.stream);
        warnings.into_iter().for_each(|warning| response.warn(warning));
        match result {
            Ok(()) => response.void(),
            Err(error) => response.error(&error),
        }
    }
}

#[inline]
fn traceable_response(header: Header, out: &mut Vec<u8>) -> Response<'_> {
    let mut response = Response::new(out, header.version, header.stream);
    if header.asks_for_tracing() {
        response.warn(NO_TRACING.to_owned());
    }
    response
}
