//! The calling end of a connection to one node. It is made when needed, and again after it breaks.

use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use env::{Charge, Pool};
use parking_lot::Mutex;
use slab::Slab;
use tokio::sync::oneshot;
use tokio::time::{MissedTickBehavior, interval, sleep};

use super::handshake::dial;
use super::message::{Call, Outcome};
use super::outbox::Outbox;
use super::wire::{self, Wire};
use crate::Coordinator;
use crate::ring::Peer;

const REDIAL_AFTER: Duration = Duration::from_millis(50);
/// A connection that owes a reply and is silent for a tick gets a ping, and after this many it is given up.
const TICK: Duration = Duration::from_millis(500);
const SILENT_TICKS: u32 = 8;
/// However small the memory budget, this much may be unanswered. More may be while the node keeps up.
const MIN_WINDOW_BYTES: usize = 8 << 20;

pub struct Link {
    state: Mutex<State>,
    /// Whether the last connection has failed, and there has been none since.
    is_broken: AtomicBool,
    window_bytes: usize,
}

struct State {
    address: SocketAddr,
    outbox: Outbox,
    /// An unanswered call's key is its number on the wire.
    waiting: Slab<Waiting>,
    /// Whether a call for data has been unanswered for a whole tick.
    is_lagging: bool,
    /// The weight of them all.
    charge: Charge,
    has_task: bool,
    waker: Option<Waker>,
}

struct Waiting {
    sender: oneshot::Sender<Outcome>,
    weight: usize,
    /// Whether a tick has found it here. `None` for the calls that are not for data.
    is_old: Option<bool>,
}

impl State {
    fn tick(&mut self) {
        self.is_lagging = false;
        for is_old in self.waiting.iter_mut().filter_map(|(_, call)| call.is_old.as_mut()) {
            self.is_lagging |= std::mem::replace(is_old, true);
        }
    }
}

impl Link {
    pub fn new(address: SocketAddr, memory: &Pool) -> Self {
        let (outbox, waiting, is_lagging, has_task, waker) = Default::default();
        let state =
            Mutex::new(State { address, outbox, waiting, is_lagging, charge: memory.charge(), has_task, waker });
        Self { state, is_broken: false.into(), window_bytes: (memory.limit() / 4).max(MIN_WINDOW_BYTES) }
    }

    pub fn address(&self) -> SocketAddr {
        self.state.lock().address
    }

    pub fn move_to(&self, address: SocketAddr) {
        self.state.lock().address = address;
    }

    #[inline]
    pub fn is_broken(&self) -> bool {
        self.is_broken.load(Relaxed)
    }
}

impl Coordinator {
    /// Calls another node. The sender is dropped if it cannot be reached, or is too far behind.
    pub(crate) fn call(self: &Arc<Self>, peer: &Arc<Peer>, call: &Call) -> oneshot::Receiver<Outcome> {
        let (sender, receiver) = oneshot::channel();
        let mut state = peer.link.state.lock();
        let (unanswered, weight) = (state.charge.bytes(), call.weight());
        if unanswered < peer.link.window_bytes || !(state.is_lagging || peer.link.is_broken()) || !call.is_for_data() {
            state.charge.resize(unanswered + weight);
            let number =
                state.waiting.insert(Waiting { sender, weight, is_old: call.is_for_data().then_some(false) }) as u32;
            wire::put(&(number, self.epoch(), call), state.outbox.end(call.is_for_data()));
            if let Some(waker) = state.waker.take() {
                waker.wake();
            }
            if !std::mem::replace(&mut state.has_task, true) {
                tokio::spawn(keep_up(self.clone(), peer.clone()));
            }
        }
        receiver
    }
}

async fn keep_up(node: Arc<Coordinator>, peer: Arc<Peer>) {
    let mut last_refusal = String::new();
    loop {
        poll_fn(|cx| {
            let mut state = peer.link.state.lock();
            state.waker = Some(cx.waker().clone());
            if state.outbox.is_empty() { Poll::Pending } else { Poll::Ready(()) }
        })
        .await;
        let Err(error) = converse(&node, &peer).await;
        if error.kind() == io::ErrorKind::InvalidData && last_refusal != error.to_string() {
            last_refusal = error.to_string();
            tracing::warn!("cannot talk to the node at {}: {error}", peer.link.address());
        }
        peer.link.is_broken.store(true, Relaxed);
        {
            let mut state = peer.link.state.lock();
            (state.outbox, state.waiting) = Default::default();
            state.charge.resize(0);
        }
        sleep(REDIAL_AFTER).await;
    }
}

async fn converse(node: &Arc<Coordinator>, peer: &Arc<Peer>) -> io::Result<std::convert::Infallible> {
    let (mut wire, generation) = dial(&*node.env().network, peer.link.address(), &node.hello(Some(peer.id))).await?;
    peer.link.is_broken.store(false, Relaxed);
    node.outlive(generation);
    let (mut ticks, mut silent_ticks) = (interval(TICK), 0);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    poll_fn(|cx| {
        take_replies(node, peer, &mut wire, cx)?;
        while ticks.poll_tick(cx).is_ready() {
            peer.link.state.lock().tick();
            let is_silent = !std::mem::take(&mut wire.is_heard) && !peer.link.state.lock().waiting.is_empty();
            silent_ticks = if is_silent { silent_ticks + 1 } else { 0 };
            match silent_ticks {
                2 => drop(node.call(peer, &Call::Ping)),
                SILENT_TICKS => return Poll::Ready(Err(io::ErrorKind::TimedOut.into())),
                _ => {}
            }
        }
        while wire.poll_send(cx)?.is_ready() {
            let mut state = peer.link.state.lock();
            if state.outbox.is_empty() {
                state.waker = Some(cx.waker().clone());
                break;
            }
            state.outbox.take(&mut wire.output);
        }
        Poll::Pending
    })
    .await
}

fn take_replies(node: &Arc<Coordinator>, peer: &Peer, wire: &mut Wire, cx: &mut Context) -> io::Result<()> {
    while let Poll::Ready((number, epoch, outcome)) = wire.poll_receive::<(u32, u64, Outcome)>(cx)? {
        peer.has_epoch(epoch);
        let mut state = peer.link.state.lock();
        let Waiting { sender, weight, is_old } =
            state.waiting.try_remove(number as usize).ok_or(io::ErrorKind::InvalidData)?;
        let unanswered = state.charge.bytes() - weight;
        state.charge.resize(unanswered);
        drop(state);
        if epoch > node.epoch() && is_old.is_some() {
            // The call may have gone to the wrong nodes, which the caller can tell only from the later metadata.
            let (node, address) = (node.clone(), peer.link.address());
            tokio::spawn(async move {
                if node.catch_up(epoch, address).await {
                    let _ = sender.send(outcome);
                }
            });
        } else {
            // The caller may have had enough replies without this one.
            let _ = sender.send(outcome);
        }
    }
    Ok(())
}
