//! Rows that are deleted during a storm, in a table whose tombstones go as soon as repair lets them.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use fastrand::Rng;
use futures_util::future::join3;
use model::Consistency::{All, Quorum, Serial};
use tokio::time::sleep;

use super::client::Client;
use super::faults::CALM;
use super::network::now;
use super::operator::{Operator, Scope};
use super::world::{BRIEF, TICK, World};
use crate::Coordinator;

struct Shared {
    operator: Rc<Operator>,
    /// Each key is written once, and then deleted. Those that are odd are written on a condition.
    keys: Cell<u64>,
    deleted: RefCell<Vec<u64>>,
    /// The deleted keys that have been read with a value.
    risen: RefCell<BTreeSet<u64>>,
    /// Whether each node has ended with no tombstone.
    verdicts: RefCell<BTreeMap<IpAddr, bool>>,
}

impl Shared {
    async fn serve(&self, node: &Arc<Coordinator>) {
        self.operator.prepare(node, &[BRIEF], async {}).await;
        let client = &Client::new(node, BRIEF);
        join3(self.write_and_delete(client), self.purge(client), self.look_back(client)).await;
        // The second round makes up for what was still under way during the first.
        let (deadline, last) = (now() + 2 * CALM, node.metadata().rounds.begun + 2);
        let deleted = self.deleted.borrow().clone();
        let mut is_clean = false;
        while !is_clean && now() < deadline {
            sleep(Duration::from_secs(1)).await;
            compact(client);
            is_clean = node.metadata().rounds.finished >= last && !deleted.iter().any(|&key| client.has_trace_of(key));
        }
        for key in deleted {
            while !self.look_at(client, key, true).await {
                sleep(10 * TICK).await;
            }
        }
        self.verdicts.borrow_mut().insert(node.local().address.ip(), is_clean);
    }

    async fn write_and_delete(&self, client: &Client<'_>) {
        let mut random = Rng::with_seed(client.node.env().random.u64());
        while self.operator.is_stormy() {
            sleep(Duration::from_millis(random.u64(..300))).await;
            let key = self.keys.replace(self.keys.get() + 1);
            let written = match key % 2 {
                0 => client.write(&[key], 1, Quorum).await,
                _ => client.swap(key, 0, 1).await.map(drop),
            };
            sleep(Duration::from_millis(random.u64(..300))).await;
            if written.is_ok() && client.delete(key, Quorum).await.is_ok() {
                self.deleted.borrow_mut().push(key);
            }
        }
    }

    async fn purge(&self, client: &Client<'_>) {
        while self.operator.is_stormy() {
            sleep(Duration::from_millis(client.node.env().random.u64() % 500)).await;
            compact(client);
            if client.node.is_leader() && !client.node.metadata().rounds.is_under_way() {
                let _ = tokio::time::timeout(Duration::from_millis(500), client.node.repair(None)).await;
            }
        }
    }

    async fn look_back(&self, client: &Client<'_>) {
        let mut random = Rng::with_seed(client.node.env().random.u64());
        while self.operator.is_stormy() {
            sleep(Duration::from_millis(random.u64(..300))).await;
            let key = random.choice(self.deleted.borrow().iter().copied());
            if let Some(key) = key {
                self.look_at(client, key, false).await;
            }
        }
    }

    /// Says whether the read was answered.
    async fn look_at(&self, client: &Client<'_>, key: u64, is_last: bool) -> bool {
        let level = if key % 2 == 1 {
            Serial
        } else if is_last {
            All
        } else {
            Quorum
        };
        let found = client.read(key, level).await;
        self.risen.borrow_mut().extend(matches!(found, Ok(1)).then_some(key));
        found.is_ok()
    }
}

fn compact(client: &Client) {
    client.node.flush(&[client.table.id]).and_then(|()| client.node.compact(&[client.table.id])).unwrap();
}

fn run(seed: u64) -> Result<(), String> {
    let random = &mut Rng::with_seed(seed);
    let (nodes, factor) = [(2, 1), (3, 3), (3, 3), (4, 3)][random.usize(..4)];
    let (operator, (keys, deleted, risen, verdicts)) =
        (Operator::new(nodes, &["datacenter1"], factor, Scope::Losses), Default::default());
    let shared = Rc::new(Shared { operator, keys, deleted, risen, verdicts });
    let mut world = World::new(seed, Duration::from_millis([2, 20][random.usize(..2)]));
    world.hint_window = Duration::from_millis([0, 2000][random.usize(..2)]);
    let own = shared.clone();
    shared.operator.run((&mut world, random), 4 * CALM, async move |node, _| own.serve(node).await)?;

    // A ballot from a clock that is ahead is beyond a round's floor. Only `gc_grace_seconds` covers that.
    let has_skew = world.machines.iter().any(|machine| machine.skew_micros.load(Relaxed) != 0);
    match shared.risen.take().into_iter().find(|key| key % 2 == 0 || !has_skew) {
        Some(key) => Err(format!("key {key} has come back")),
        None if shared.verdicts.take().into_values().all(|is_clean| is_clean) || has_skew => Ok(()),
        None => Err("tombstones have stayed".into()),
    }
}

#[test]
fn tombstones_go_and_what_they_deleted_stays_deleted() {
    assert_eq!(super::search(super::seeds(8), run), None);
}
