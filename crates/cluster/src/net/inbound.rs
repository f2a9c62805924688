//! The answering end of connections from other nodes.

use std::collections::{BTreeMap, VecDeque};
use std::future::poll_fn;
use std::io;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use env::net::Listener;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::time::sleep;
use uuid::Uuid;

use super::handshake::{self, Hello, refused};
use super::message::{Call, Failure};
use super::wire::{self, Wire};
use crate::Coordinator;

/// A connection is not read while its unanswered calls and unsent replies add up to this.
const WINDOW_BYTES: usize = 4 << 20;
/// So many connections may be waiting to show who they are. More stay in the kernel's queue.
const MAX_STRANGERS: usize = 128;

#[derive(Default)]
struct Callers {
    /// Dropping one of these ends a node's link, which it has given up if it makes another.
    links: BTreeMap<Uuid, oneshot::Sender<()>>,
    /// A node that is refused keeps trying, and is logged once.
    refusals: VecDeque<String>,
}

impl Callers {
    fn is_news(&mut self, refusal: String) -> bool {
        let is_news = !self.refusals.contains(&refusal);
        if is_news {
            self.refusals.truncate(100);
            self.refusals.push_front(refusal);
        }
        is_news
    }
}

pub async fn accept(node: Arc<Coordinator>, mut listener: Box<dyn Listener>) {
    let (callers, strangers) = (Arc::new(Mutex::new(Callers::default())), Arc::new(Semaphore::new(MAX_STRANGERS)));
    loop {
        let stranger = strangers.clone().acquire_owned().await.expect("it is never closed");
        let Ok((stream, _)) = poll_fn(|cx| listener.poll_accept(cx)).await else {
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let (node, callers) = (node.clone(), callers.clone());
        tokio::spawn(async move {
            if let Err(error) = serve(&node, Wire::new(stream), stranger, &callers).await
                && error.kind() == io::ErrorKind::InvalidData
                && callers.lock().is_news(error.to_string())
            {
                tracing::warn!("closed a connection from another node: {error}");
            }
        });
    }
}

impl Coordinator {
    pub(crate) fn hello(&self, to: Option<Uuid>) -> Hello {
        Hello {
            cluster: Some(self.metadata().cluster),
            from: self.local().host_id,
            address: self.local().storage_address,
            to,
        }
    }

    fn welcome(&self, hello: &Hello) -> Result<u64, String> {
        let (cluster, local) = (self.metadata().cluster, self.local());
        if let Some(other) = hello.cluster.filter(|&other| other != cluster) {
            let (there, here) = (hello.address, local.storage_address);
            return Err(format!("{there} is of cluster {other}, and {here} of another, {cluster}"));
        } else if let Some(expected) = hello.to.filter(|&expected| expected != local.host_id) {
            return Err(format!("{} is node {}, not {expected}", local.storage_address, local.host_id));
        }
        let Some(peer) = self.peer(hello.from) else { return Ok(0) };
        peer.link.move_to(hello.address);
        Ok(peer.generation())
    }
}

async fn serve(
    node: &Arc<Coordinator>,
    mut wire: Wire,
    stranger: OwnedSemaphorePermit,
    callers: &Mutex<Callers>,
) -> io::Result<()> {
    let hello = &handshake::answer(&mut wire, |hello| node.welcome(hello)).await?;
    drop(stranger);
    let (sender, mut replaced) = oneshot::channel();
    let _kept =
        if hello.to.is_some() { callers.lock().links.insert(hello.from, sender).and(None) } else { Some(sender) };
    // A node that leaves in good order may finish what it has begun on the connections that it has.
    let had_left = hello.cluster.is_some() && node.metadata().departed.contains(&hello.from);
    let answer = async |number: u32, epoch: u64, call: Call, is_barred: bool| {
        let weight = call.weight_of_answer();
        let is_ready = match is_barred {
            true => call.is_for_metadata(),
            false => {
                !call.is_for_data() || epoch <= node.epoch() || Box::pin(node.catch_up(epoch, hello.address)).await
            }
        };
        (number, weight, if is_ready { node.answer(call).await } else { Err(Failure::Silent) })
    };
    let (mut running, mut unanswered, mut peer) = (FuturesUnordered::new(), 0, None);
    poll_fn(|cx| {
        if std::pin::Pin::new(&mut replaced).poll(cx).is_ready() {
            return Poll::Ready(Ok(()));
        }
        peer = peer.take().or_else(|| node.peer(hello.from));
        loop {
            while let Poll::Ready(Some((number, weight, outcome))) = running.poll_next_unpin(cx) {
                unanswered -= weight;
                wire::put(&(number, node.epoch(), outcome), &mut wire.output);
            }
            if unanswered + wire.output.len() >= WINDOW_BYTES
                && (wire.poll_send(cx)?.is_pending() || unanswered >= WINDOW_BYTES)
            {
                return Poll::Pending;
            }
            let Poll::Ready((number, epoch, call)) = wire.poll_receive::<(u32, u64, Call)>(cx)? else {
                let _ = wire.poll_send(cx)?;
                return Poll::Pending;
            };
            if hello.cluster.is_none() && !call.is_for_joining() {
                return Poll::Ready(Err(refused(format!("{} is in no cluster, and may only join", hello.address))));
            }
            peer.iter().for_each(|peer| peer.has_epoch(epoch));
            unanswered += call.weight_of_answer();
            running.push(answer(number, epoch, call, had_left || peer.as_ref().is_some_and(|it| it.is_gone())));
        }
    })
    .await
}
