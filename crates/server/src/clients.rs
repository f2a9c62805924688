//! The list of open connections, through which the server reaches them.

use std::sync::Arc;
use std::task::{Context, Poll};

use model::request::Event;
use parking_lot::Mutex;
use protocol::Events;
use slab::Slab;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

pub enum Notice {
    Event(Arc<Event>),
    Stop,
}

#[derive(Clone, Default)]
pub struct Clients(Arc<Mutex<Slab<Client>>>);

struct Client {
    /// Needs no bound: a connection takes its notices even while its client reads nothing.
    notices: UnboundedSender<Notice>,
    follows: Events,
}

impl Clients {
    pub fn join(&self) -> Membership {
        let (sender, notices) = mpsc::unbounded_channel();
        let key = self.0.lock().insert(Client { notices: sender, follows: Events::default() });
        Membership { clients: self.clone(), key, notices }
    }

    pub fn announce(&self, event: &Event) {
        let event = Arc::new(event.clone());
        self.notify(|client| client.follows.include(&event).then(|| Notice::Event(event.clone())));
    }

    pub fn stop(&self) {
        self.notify(|_| Some(Notice::Stop));
    }

    fn notify(&self, notice: impl Fn(&Client) -> Option<Notice>) {
        for (_, client) in self.0.lock().iter() {
            if let Some(notice) = notice(client) {
                // This cannot fail: a receiver outlives its entry.
                let _ = client.notices.send(notice);
            }
        }
    }
}

/// One connection's place in the list, which it leaves by dropping this.
pub struct Membership {
    clients: Clients,
    key: usize,
    notices: UnboundedReceiver<Notice>,
}

impl Membership {
    pub fn follow(&self, events: Events) {
        let client = &mut self.clients.0.lock()[self.key];
        client.follows = client.follows.and(events);
    }

    /// The next notice. After `None`, the task is woken when there is one.
    pub fn poll_notice(&mut self, cx: &mut Context<'_>) -> Option<Notice> {
        match self.notices.poll_recv(cx) {
            Poll::Ready(notice) => notice,
            Poll::Pending => None,
        }
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        self.clients.0.lock().remove(self.key);
    }
}
