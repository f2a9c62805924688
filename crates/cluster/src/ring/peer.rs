//! What one node knows of a member beyond the metadata.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use env::Env;
use parking_lot::Mutex;
use uuid::Uuid;

use crate::LocalNode;
use crate::metadata::Member;
use crate::net::Link;

pub struct Peer {
    pub id: Uuid,
    pub data_center: String,
    pub is_me: bool,
    /// Zero for this node, then its rack, its data center and the rest.
    pub distance: u8,
    pub link: Link,
    /// Set if it may have hints or view updates waiting here.
    pub has_hints: AtomicBool,
    /// Set if it was late to answer the last view updates. Clients are then not kept waiting for it.
    pub is_slow_with_views: AtomicBool,
    /// Set until clients have been told that it has joined.
    pub is_new: AtomicBool,
    is_up: AtomicBool,
    is_gone: AtomicBool,
    /// This node's uptime when it last went up or down.
    since: Mutex<Duration>,
    epoch: AtomicU64,
    generation: AtomicU64,
}

impl Peer {
    pub(super) fn new(member: &Member, local: &LocalNode, env: &Env, is_new: bool) -> Arc<Self> {
        let is_me = member.id == local.host_id;
        let is_far = member.data_center != local.data_center;
        Arc::new(Self {
            id: member.id,
            data_center: member.data_center.clone(),
            is_me,
            distance: [!is_me, is_far || member.rack != local.rack, is_far].into_iter().map(u8::from).sum(),
            link: Link::new(member.storage_address, &env.memory.requests),
            has_hints: (!is_new).into(),
            is_slow_with_views: false.into(),
            is_new: is_new.into(),
            is_up: is_me.into(),
            is_gone: false.into(),
            since: env.clock.uptime().into(),
            epoch: 0.into(),
            generation: 0.into(),
        })
    }

    pub fn is_in_this_data_center(&self) -> bool {
        self.distance < 3
    }

    /// By gossip. It steers requests, and has no bearing on who owns what.
    #[inline]
    pub fn is_up(&self) -> bool {
        self.is_up.load(Relaxed)
    }

    /// Says whether that is a change.
    pub fn set_up(&self, is_up: bool, uptime: Duration) -> bool {
        let changes = self.is_up.swap(is_up, Relaxed) != is_up;
        if changes {
            *self.since.lock() = uptime;
        }
        changes
    }

    /// Whether it has been declared dead. It is then down, whatever gossip says.
    pub fn is_gone(&self) -> bool {
        self.is_gone.load(Relaxed)
    }

    pub(super) fn set_gone(&self, is_gone: bool) {
        self.is_gone.store(is_gone, Relaxed);
        self.is_up.fetch_and(self.is_me || !is_gone, Relaxed);
    }

    pub fn down_for(&self, uptime: Duration) -> Duration {
        if self.is_up() { Duration::ZERO } else { uptime.saturating_sub(*self.since.lock()) }
    }

    /// The epoch of its metadata, when it was last heard from.
    pub fn epoch(&self) -> u64 {
        self.epoch.load(Relaxed)
    }

    #[inline]
    pub fn has_epoch(&self, epoch: u64) {
        if epoch > self.epoch() {
            self.epoch.fetch_max(epoch, Relaxed);
        }
    }

    pub fn generation(&self) -> u64 {
        self.generation.load(Relaxed)
    }

    pub fn has_generation(&self, generation: u64) {
        self.generation.fetch_max(generation, Relaxed);
    }
}
