//! One client's socket: when to read it, when to write it, and how much memory it may hold.
//!
//! The task works in turns. A turn reads at most once, handles the requests that are complete, collects the
//! answers that have become ready and writes them. Clocks, locks and system calls are per turn, so the more
//! requests a client has in flight, the less each one costs.

use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use env::net::Stream;
use env::{Charge, Pool};
use protocol::{Decoder, Encoder, Response};
use query::Session;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::time::{Sleep, sleep, timeout};

use crate::clients::{Membership, Notice};
use crate::dispatch::{Dispatcher, Effect};
use crate::workers::Threads;

/// After this many requests, other connections get a turn.
const REQUESTS_PER_TURN: usize = 512;

/// With this much output unsent, no further request is taken.
const MAX_BACKLOG_BYTES: usize = 256 << 10;

/// The same, while other connections have used up the memory for requests, or this one has not logged in.
const MAX_BACKLOG_BYTES_WHEN_SHORT: usize = 8 << 10;

/// Nor is one taken while the unanswered requests add up to this many times the limit on unsent output.
const UNANSWERED_PER_BACKLOG: usize = 16;

/// A client that lets this many events pile up is cut off. Drivers read the schema afresh when they reconnect.
const MAX_UNSENT_EVENTS: usize = 10_000;

/// A connection that holds more than this has its buffers trimmed, once in every [`TRIM_PERIOD`].
const RESTING_BYTES: usize = 16 << 10;
const TRIM_PERIOD: Duration = Duration::from_secs(1);

/// How long a client has to hang up after the last answer.
const LINGER: Duration = Duration::from_millis(250);

pub struct Connection {
    stream: Box<dyn Stream>,
    decoder: Decoder,
    encoder: Encoder,
    dispatcher: Dispatcher,
    membership: Membership,
    /// Cleared for good when the client hangs up, the server stops or the input makes no more sense.
    reading: bool,
    /// Whether the decoder may have a request without further input.
    has_requests: bool,
    unsent_events: usize,
    memory: Pool,
    charge: Charge,
    trim_timer: Option<Pin<Box<Sleep>>>,
}

enum Turn {
    /// More can be done at once.
    Again,
    /// Everything is answered, and nothing more will be asked.
    Last,
}

impl Connection {
    pub fn new(
        stream: Box<dyn Stream>,
        peer: SocketAddr,
        session: Session,
        membership: Membership,
        threads: Threads,
    ) -> Self {
        let memory = session.env().memory.requests.clone();
        Self {
            stream,
            decoder: Decoder::default(),
            encoder: Encoder::default(),
            dispatcher: Dispatcher::new(session, peer, threads),
            membership,
            reading: true,
            has_requests: false,
            unsent_events: 0,
            charge: memory.charge(),
            memory,
            trim_timer: None,
        }
    }

    pub async fn run(mut self) {
        loop {
            match poll_fn(|cx| self.poll_turn(cx)).await {
                Ok(Turn::Again) => tokio::task::yield_now().await,
                Ok(Turn::Last) => break,
                // The client is gone, and there is nobody to tell.
                Err(_) => return,
            }
        }
        // Closing a socket that has unread input resets it, and the client could lose the last answers.
        let _ = timeout(LINGER, async {
            self.stream.shutdown().await?;
            tokio::io::copy(&mut self.stream, &mut tokio::io::sink()).await
        })
        .await;
    }

    fn poll_turn(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<Turn>> {
        let short_of_memory = self.dispatcher.gate.is_some()
            || self.memory.used().saturating_sub(self.charge.bytes()) >= self.memory.limit();
        let max_backlog = if short_of_memory { MAX_BACKLOG_BYTES_WHEN_SHORT } else { MAX_BACKLOG_BYTES };

        self.take_notices(cx)?;
        let awaits_input = self.receive(cx)?;
        self.handle_requests(max_backlog, short_of_memory);
        self.dispatcher.poll(cx, self.encoder.envelopes());
        let all_sent = self.poll_send(cx)?.is_ready();
        let started_workers = self.encoder.backlog() < max_backlog && self.dispatcher.start_workers();
        if !awaits_input {
            // After a read that emptied the socket this makes no system call: it only asks to be woken.
            self.receive(cx)?;
        }
        if let Some(gate) = &mut self.dispatcher.gate {
            gate.check(cx, self.decoder.capacity())?;
        }
        self.manage_memory(cx);

        if started_workers || (self.has_requests && self.has_room(max_backlog)) {
            Poll::Ready(Ok(Turn::Again))
        } else if !self.reading && !self.has_requests && self.dispatcher.is_idle() && all_sent {
            Poll::Ready(Ok(Turn::Last))
        } else {
            Poll::Pending
        }
    }

    fn take_notices(&mut self, cx: &mut Context<'_>) -> io::Result<()> {
        while let Some(notice) = self.membership.poll_notice(cx) {
            match (notice, self.decoder.format()) {
                (Notice::Stop, _) => self.reading = false,
                (Notice::Event(event), Some(format)) if self.unsent_events < MAX_UNSENT_EVENTS => {
                    self.unsent_events += 1;
                    Response::event(self.encoder.envelopes(), format.version, &event);
                }
                (Notice::Event(_), _) => return Err(io::Error::other("the client does not read its events")),
            }
        }
        Ok(())
    }

    /// Reads once, if input is needed. Returns whether there was none, so that the task will be woken for it.
    fn receive(&mut self, cx: &mut Context<'_>) -> io::Result<bool> {
        if !self.reading || self.has_requests {
            return Ok(false);
        }
        let mut space = ReadBuf::new(self.decoder.space());
        if Pin::new(&mut self.stream).poll_read(cx, &mut space)?.is_pending() {
            return Ok(true);
        }
        let length = space.filled().len();
        self.decoder.received(length);
        self.reading = length > 0;
        self.has_requests = length > 0;
        Ok(false)
    }

    #[inline]
    fn has_room(&self, max_backlog: usize) -> bool {
        self.encoder.backlog() < max_backlog && !self.dispatcher.is_full(UNANSWERED_PER_BACKLOG * max_backlog)
    }

    fn handle_requests(&mut self, max_backlog: usize, short_of_memory: bool) {
        for _ in 0..REQUESTS_PER_TURN {
            if !self.has_requests || !self.has_room(max_backlog) {
                return;
            }
            let started = self.decoder.format().is_some();
            let effect = match self.decoder.next(short_of_memory) {
                Some(Ok(envelope)) => self.dispatcher.handle(envelope, started, self.encoder.envelopes()),
                Some(Err(rejection)) => {
                    rejection.write(self.encoder.envelopes());
                    if rejection.is_fatal { Effect::Close } else { Effect::None }
                }
                None => {
                    self.has_requests = false;
                    return;
                }
            };
            match effect {
                Effect::None => {}
                Effect::Start(format) => {
                    self.decoder.set_format(format);
                    self.encoder.set_format(format);
                }
                Effect::Follow(events) => self.membership.follow(events),
                Effect::Close => (self.reading, self.has_requests) = (false, false),
            }
        }
    }

    /// Writes until all output is gone or the socket is full.
    fn poll_send(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        while self.encoder.backlog() > 0 {
            match ready!(Pin::new(&mut self.stream).poll_write(cx, self.encoder.unsent()))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                length => self.encoder.sent(length),
            }
        }
        self.unsent_events = 0;
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    /// Charges the buffers to the budget, and trims them from time to time if they have grown. A busy
    /// connection soon grows them again, which costs little; an idle one ends up small and without a timer.
    fn manage_memory(&mut self, cx: &mut Context<'_>) {
        if self.trim_timer.take_if(|timer| timer.as_mut().poll(cx).is_ready()).is_some() {
            self.decoder.trim();
            self.encoder.trim();
            self.dispatcher.trim();
        }
        self.charge.resize(self.decoder.capacity() + self.encoder.capacity() + self.dispatcher.memory_bytes());
        if self.trim_timer.is_none() && (self.charge.bytes() > RESTING_BYTES || self.dispatcher.wants_trim()) {
            // Polling is what starts a timer, and a new one is never ready.
            let _ = self.trim_timer.insert(Box::pin(sleep(TRIM_PERIOD))).as_mut().poll(cx);
        }
    }
}
