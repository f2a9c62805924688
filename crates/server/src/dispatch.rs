//! Takes each request of a connection to whatever answers it.

use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use model::CqlError;
use model::auth::Auth;
use protocol::{Envelope, Events, Format, Header, Opcode, Request, Response, Scratch, startup_options};
use query::{Pace, Session};

use crate::executor::{Executor, Progress};
use crate::gate::Gate;
use crate::workers::{Threads, Workers};

/// With this many writes on their way to the disk, no further request is taken.
const MAX_HELD_ANSWERS: usize = 8192;

/// A request longer than this leaves the session's own buffers too large to keep.
const LARGE_REQUEST_BYTES: usize = 64 << 10;

const LOGGED_IN: &str = "Unexpected message AUTH_RESPONSE, the connection has already logged in";

/// What a request asks of its connection, beyond sending the answer.
pub enum Effect {
    None,
    /// The handshake is over.
    Start(Format),
    Follow(Events),
    Close,
}

pub struct Dispatcher {
    /// Until the client has logged in, if it must.
    pub gate: Option<Box<Gate>>,
    executor: Executor,
    workers: Workers,
    scratch: Scratch<'static>,
    saw_large_request: bool,
}

impl Dispatcher {
    pub fn new(session: Session, peer: SocketAddr, threads: Threads) -> Self {
        let database = session.database();
        Self {
            gate: (database.auth() != Auth::Open).then(|| Gate::new(database.clone(), peer.ip()).into()),
            workers: Workers::new(threads, session.env().memory.requests.clone()),
            executor: Executor::new(session),
            scratch: Scratch::default(),
            saw_large_request: false,
        }
    }

    /// Appends the answer to `out`, or else arranges for [`Self::poll`] to do so.
    #[inline]
    pub fn handle(&mut self, envelope: Envelope<'_>, started: bool, out: &mut Vec<u8>) -> Effect {
        let header = envelope.header;
        match (header.opcode, started) {
            (opcode, true) if self.gate.is_some() && opcode != Opcode::AuthResponse => {
                let error = CqlError::protocol(format!("Unexpected message {opcode}, expecting SASL_RESPONSE"));
                respond(header, out).error(&error);
                return Effect::Close;
            }
            (Opcode::Startup, true) => {
                let error = CqlError::protocol("Unexpected message STARTUP, the connection is already initialized");
                respond(header, out).error(&error);
                return Effect::None;
            }
            (Opcode::Startup | Opcode::Options, false) | (_, true) => {}
            (opcode, false) => {
                let error = CqlError::protocol(format!("Unexpected message {opcode}, expecting STARTUP or OPTIONS"));
                respond(header, out).error(&error);
                return Effect::Close;
            }
        }

        self.saw_large_request |= envelope.body.len() > LARGE_REQUEST_BYTES;
        let mut scratch = std::mem::take(&mut self.scratch);
        let mut effect = Effect::None;
        match Request::decode(envelope, &mut scratch) {
            Ok(Request::Run(statement)) => {
                let progress = at_once(pin!(self.executor.run(envelope, &statement, (Pace::Inline, None), out)));
                if let Progress::Deferred(lane) = progress {
                    self.workers.push(lane, envelope, &self.executor);
                }
            }
            Ok(Request::Prepare { text, keyspace }) => self.executor.prepare(header, text, keyspace, out),
            Ok(Request::Options) => respond(header, out).supported(),
            Ok(Request::Startup(format)) => {
                match self.gate {
                    Some(_) => respond(header, out).authenticate(),
                    None => respond(header, out).ready(),
                }
                let options = startup_options(envelope.body);
                self.executor.session().describe_client(|client| client.start(format.version as u8, options));
                effect = Effect::Start(format);
            }
            Ok(Request::Register(events)) => {
                respond(header, out).ready();
                effect = Effect::Follow(events);
            }
            Ok(Request::AuthResponse(token)) => match &mut self.gate {
                Some(gate) => gate.try_token(header, token),
                // No login was asked for, so anyone is let in, as by Cassandra's AllowAllAuthenticator.
                None if self.executor.session().database().auth() == Auth::Open => respond(header, out).auth_success(),
                None => respond(header, out).error(&CqlError::protocol(LOGGED_IN)),
            },
            Err(error) => respond(header, out).error(&error),
        }
        self.scratch = scratch.recycle();
        effect
    }

    /// Appends the answers that have become ready. The task is woken when more do.
    pub fn poll(&mut self, cx: &mut Context<'_>, out: &mut Vec<u8>) {
        match self.gate.as_mut().and_then(|gate| gate.poll(cx)) {
            Some((header, Ok(user))) => {
                self.gate = None;
                self.executor.session().set_user(user);
                respond(header, out).auth_success();
            }
            Some((header, Err(error))) => respond(header, out).error(&error),
            None => {}
        }
        let _ = self.executor.poll_held(cx, out);
        self.workers.poll(cx, &mut self.executor, out);
    }

    /// See [`Workers::start`].
    pub fn start_workers(&mut self) -> bool {
        self.workers.start()
    }

    #[inline]
    pub fn is_full(&self, max_unanswered_bytes: usize) -> bool {
        self.executor.held() >= MAX_HELD_ANSWERS
            || self.unanswered_bytes() >= max_unanswered_bytes
            || self.workers.is_full()
            || self.is_logging_in()
    }

    /// Whether every request has been answered.
    pub fn is_idle(&self) -> bool {
        self.executor.held() == 0 && self.workers.is_idle() && !self.is_logging_in()
    }

    #[inline]
    fn is_logging_in(&self) -> bool {
        self.gate.as_ref().is_some_and(|gate| gate.is_busy())
    }

    #[inline]
    fn unanswered_bytes(&self) -> usize {
        self.executor.held_bytes() + self.workers.request_bytes()
    }

    pub fn memory_bytes(&self) -> usize {
        self.unanswered_bytes() + self.executor.capacity() + self.scratch.capacity()
    }

    /// Whether [`Self::trim`] would free memory that [`Self::memory_bytes`] cannot see, or hand over counts.
    pub fn wants_trim(&self) -> bool {
        self.saw_large_request || self.executor.has_counts() || self.workers.has_spares()
    }

    pub fn trim(&mut self) {
        self.scratch = Scratch::default();
        self.executor.trim();
        self.workers.trim();
        if self.saw_large_request && self.executor.held() == 0 {
            self.executor = self.executor.fork();
            self.saw_large_request = false;
        }
    }
}

fn respond(header: Header, out: &mut Vec<u8>) -> Response<'_> {
    Response::new(out, header.version, header.stream)
}

#[inline(always)]
fn at_once<T>(inline: Pin<&mut impl Future<Output = T>>) -> T {
    match inline.poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(done) => done,
        Poll::Pending => unreachable!("inline work never waits"),
    }
}
