//! Runs statements in a session and writes their answers, at once or when their writes are durable.

use std::task::{Context, Poll};
use std::time::Duration;

use env::Env;
use model::CqlResult;
use model::request::{ResultSink, StatementRef};
use protocol::{Action, Envelope, Header, Response, Statement};
use query::monitor::{Meter, Monitor, Recording, Timer, Traced};
use query::{Interrupt, Outcome, Pace, Request, Session};
use slab::Slab;

use crate::workers::Lane;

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
    timer: Option<Box<Timer>>,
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
        self.session.meter().hand_over();
    }

    pub fn prepare(&mut self, header: Header, text: &str, keyspace: Option<&str>, out: &mut Vec<u8>) {
        let (start, recording) = (out.len(), header.asks_for_tracing().then(|| Recording::start(&self.env().clock)));
        let response = Response::new(out, header.version, header.stream);
        match self.session.prepare(text, keyspace) {
            Ok(signature) => response.prepared(&signature),
            Err(error) => response.error(&error),
        }
        if let Some(recording) = recording {
            self.keep_trace(&recording, Traced::Prepare(text), out, start);
        }
    }

    /// The answer to the request is the last in `out`, and begins at `start`.
    pub fn keep_trace(&self, recording: &Recording, traced: Traced, out: &mut Vec<u8>, start: usize) {
        let id = self.session.keep_trace(recording, traced, Response::is_error(&out[start..]));
        Response::set_trace_id(out, start, id.into_bytes());
    }

    pub fn monitor(&self) -> &Monitor {
        self.session.database().monitor()
    }

    #[inline]
    pub fn has_counts(&self) -> bool {
        self.session.has_counts()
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
        if pace == Pace::Inline && header.asks_for_tracing() {
            // A job records it, so that tracing costs this path nothing.
            return Progress::Deferred(Lane::Ring);
        }
        let (start, timer) = (out.len(), self.session.meter().begin(arrived));
        let mut response = Response::new(out, header.version, header.stream);
        response.set_metadata(statement.metadata);

        let request =
            Request { parameters: &statement.parameters, pace, arrived, tag: self.held.by_tag.vacant_key() as u64 };
        let outcome = match statement.action {
            Action::Execute(id) => self.session.execute(id, request, &mut response).await,
            Action::Query(text) => self.session.query(text, request, &mut response).await,
            Action::Batch(kind, entries) => self.session.batch(kind, entries, request, &mut response).await,
        };
        let timer = self.session.count(timer, &outcome, single(&statement.action));
        match outcome {
            Ok(Outcome::Rows) => response.rows(),
            Ok(Outcome::Void) => response.void(),
            Ok(Outcome::VoidWhenDone) => {
                self.held.insert(Held {
                    header,
                    bytes: body.len(),
                    warnings: response.discard(),
                    rows: Vec::new(),
                    timer,
                });
            }
            Ok(Outcome::RowsWhenDone) => {
                let warnings = response.warnings().to_vec();
                response.rows();
                let rows = out.split_off(start);
                self.held.insert(Held { header, bytes: body.len() + rows.len(), warnings, rows, timer });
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
        let (writer, meter) = self.session.writer_and_meter();
        writer.poll_done(cx, |tag, result| self.held.release(tag, result, meter, out))
    }
}

impl HeldAnswers {
    #[inline]
    fn insert(&mut self, held: Held) {
        self.bytes += held.bytes;
        self.by_tag.insert(held);
    }

    #[inline]
    fn release(&mut self, tag: u64, result: CqlResult<()>, meter: &mut Meter, out: &mut Vec<u8>) {
        let Held { header, bytes, warnings, rows, timer } = self.by_tag.remove(tag as usize);
        self.bytes -= bytes;
        if let Err(error) = &result {
            meter.count_error(error);
        }
        if let Some(timer) = timer {
            meter.stop(&timer);
        }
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
fn single<'a>(action: &Action<'a>) -> Option<StatementRef<'a>> {
    match *action {
        Action::Query(text) => Some(StatementRef::Text(text)),
        Action::Execute(id) => Some(StatementRef::Prepared(id)),
        Action::Batch(..) => None,
    }
}

pub fn traced<'a>(Statement { action, parameters, .. }: &'a Statement<'a>) -> Traced<'a> {
    match *action {
        Action::Query(text) => Traced::Statement(StatementRef::Text(text), parameters),
        Action::Execute(id) => Traced::Statement(StatementRef::Prepared(id), parameters),
        Action::Batch(_, entries) => Traced::Batch(entries, parameters),
    }
}
