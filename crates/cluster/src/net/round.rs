//! Calls to several replicas, whose outcomes are taken as they come.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, try_join_all};
use smallvec::SmallVec;
use storage::Excerpt;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};

use super::Ask;
use super::message::{Call, Failure, Outcome, Reply};
use crate::ring::Peer;
use crate::{Coordinator, trace};

#[derive(Default)]
pub struct Round(SmallVec<(Arc<Peer>, Pending), 3>);

enum Pending {
    /// The local replica is a direct call.
    Local(BoxFuture<'static, Outcome>),
    Remote(oneshot::Receiver<Outcome>),
}

impl Round {
    pub fn send(&mut self, node: &Arc<Coordinator>, peer: &Arc<Peer>, call: &Call) {
        trace::note(|| format!("Sending {} to {}", purpose(call), peer.link.address()));
        let pending = if peer.is_me {
            Pending::Local(node.clone().answer_boxed(call.clone()))
        } else {
            Pending::Remote(node.call(peer, call))
        };
        self.0.push((peer.clone(), pending));
    }

    /// Those that have not been heard from.
    pub fn waiting(&self) -> impl Iterator<Item = &Arc<Peer>> {
        self.0.iter().map(|(peer, _)| peer)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The next outcome, unless there is none to come or none comes in time.
    pub async fn next(&mut self, deadline: Instant) -> Option<(Arc<Peer>, Outcome)> {
        timeout_at(deadline, poll_fn(|cx| self.poll_next(cx))).await.ok()?
    }

    fn poll_next(&mut self, cx: &mut Context) -> Poll<Option<(Arc<Peer>, Outcome)>> {
        for at in 0..self.0.len() {
            let polled = match &mut self.0[at].1 {
                Pending::Local(future) => future.poll_unpin(cx),
                Pending::Remote(receiver) => receiver.poll_unpin(cx).map(|sent| sent.unwrap_or(Err(Failure::Silent))),
            };
            if let Poll::Ready(outcome) = polled {
                let what = if outcome.is_ok() { "Response" } else { "Failure" };
                trace::note(|| format!("{what} from {}", self.0[at].0.link.address()));
                return Poll::Ready(Some((self.0.remove(at).0, outcome)));
            }
        }
        if self.0.is_empty() { Poll::Ready(None) } else { Poll::Pending }
    }
}

fn purpose(call: &Call) -> &'static str {
    match call {
        Call::Write(_) | Call::Shards(_) => "a mutation",
        Call::Read(_) => "a read",
        Call::Digest(_) => "a digest request",
        Call::KeepBatch(..) => "a batch log entry",
        Call::Prepare(..) => "a Paxos prepare",
        Call::Accept { .. } => "a Paxos proposal",
        _ => "a request",
    }
}

impl Coordinator {
    /// One call of background work, which may take as long as the node shows that it is there. A failure names the node.
    pub(crate) async fn request(self: &Arc<Self>, peer: &Arc<Peer>, call: &Call) -> Result<Reply, Failure> {
        let mut round = Round::default();
        if peer.is_up() {
            round.send(self, peer, call);
        }
        let outcome = poll_fn(|cx| round.poll_next(cx)).await.map_or(Err(Failure::Silent), |(_, outcome)| outcome);
        outcome.map_err(|failure| failure.at(peer.link.address().ip()))
    }

    pub(crate) async fn request_rows(self: &Arc<Self>, peer: &Arc<Peer>, ask: &Ask) -> Result<Excerpt, Failure> {
        let Reply::Rows(rows) = self.request(peer, &Call::Read(ask.clone())).await? else {
            return Err(Failure::Silent);
        };
        Ok(rows)
    }

    /// The same call of each of `peers`.
    pub(crate) async fn request_all(self: &Arc<Self>, peers: &[Arc<Peer>], call: &Call) -> Result<Vec<Reply>, Failure> {
        try_join_all(Vec::from_iter(peers.iter().map(|peer| self.request(peer, call)))).await
    }
}
