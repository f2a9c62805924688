//! How fast passwords may be guessed, and changed.
//!
//! Failures are counted by the client's address and the role together. So a stranger cannot lock a role out, and one
//! application with an old password does not hold up the others on its host. Attempts beyond the limit wait rather
//! than fail, and so does one with the right password: a quick yes would tell as much as a quick no.

use std::collections::HashMap;
use std::convert::Infallible;
use std::hash::{BuildHasher, RandomState};
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;
use std::time::Duration;

use model::error::ErrorKind;
use model::{CqlError, CqlResult};
use quick_cache::sync::Cache;
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::{Instant, sleep_until};

/// So many failures may come at once, and then one in each [`PAUSE`].
const BURST: u32 = 5;
const PAUSE: Duration = Duration::from_secs(1);
/// How many addresses, and pairs of an address and a role, are remembered.
const REMEMBERED: usize = 20_000;
/// Cassandra's least time between two changes of a password.
const BETWEEN_CHANGES: Duration = Duration::from_secs(5);

/// A role is kept as a digest, since a client chooses its length. `None` stands for the whole address.
type Key = (IpAddr, Option<u64>);

/// Each lock holds the time by which all failures so far are forgiven.
pub struct Throttle {
    queues: Cache<Key, Arc<Mutex<Instant>>>,
    digests: RandomState,
    /// The roles that have lately set their own passwords, and when.
    changes: parking_lot::Mutex<HashMap<String, Instant>>,
}

/// One attempt, which counts as a failure unless it is [passed](Self::pass). Hanging up therefore gains nothing.
pub struct Attempt(OwnedMutexGuard<Instant>);

impl Throttle {
    pub fn new() -> Self {
        Self { queues: Cache::new(REMEMBERED), digests: RandomState::new(), changes: Default::default() }
    }

    /// Waits until `client` may try a password for `role`. Its other attempts for that role wait for this one's end.
    pub async fn attempt(&self, client: IpAddr, role: &str) -> Attempt {
        let mut forgiven_at = self.queue(client, Some(self.digests.hash_one(role))).await;
        let tolerance = PAUSE * (BURST - 1);
        if *forgiven_at > Instant::now() + tolerance {
            sleep_until(*forgiven_at - tolerance).await;
        }
        *forgiven_at = Instant::now().max(*forgiven_at) + PAUSE;
        Attempt(forgiven_at)
    }

    /// An address has one hash made at a time, so however many connections it opens, others wait for one hash of its.
    pub async fn turn_to_hash(&self, client: IpAddr) -> impl Send {
        self.queue(client, None).await
    }

    /// To set its own password a role needs no permission, yet that costs a hash and a change of the metadata.
    pub fn change_own_password(&self, role: &str) -> CqlResult<()> {
        let (mut changes, now) = (self.changes.lock(), Instant::now());
        if changes.get(role).is_some_and(|&at| now < at + BETWEEN_CHANGES) {
            let text = format!("Password for role {role} can only be changed every {}ms.", BETWEEN_CHANGES.as_millis());
            return Err(CqlError::new(ErrorKind::Overloaded, text));
        }
        changes.retain(|_, &mut at| now < at + BETWEEN_CHANGES);
        changes.insert(role.into(), now);
        Ok(())
    }

    async fn queue(&self, client: IpAddr, role: Option<u64>) -> OwnedMutexGuard<Instant> {
        let client = match client.to_canonical() {
            // One host usually has all the addresses that start alike.
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        let new = || Ok::<_, Infallible>(Arc::new(Mutex::new(Instant::now())));
        let Ok(queue) = self.queues.get_or_insert_with(&(client, role), new);
        queue.lock_owned().await
    }
}

impl Attempt {
    pub fn pass(mut self) {
        *self.0 -= PAUSE;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn only_failures_of_the_same_address_and_role_slow_a_client_down() {
        let (throttle, start) = (Throttle::new(), Instant::now());
        let [guesser, neighbour, other] = ["2001:db8::1", "2001:db8::2", "10.0.0.1"].map(|ip| ip.parse().unwrap());
        for _ in 0..100 {
            throttle.attempt(guesser, "admin").await.pass();
        }
        for _ in 0..BURST {
            drop(throttle.attempt(guesser, "admin").await);
        }
        throttle.attempt(other, "admin").await.pass();
        throttle.attempt(guesser, "app").await.pass();
        assert_eq!(start.elapsed(), Duration::ZERO);

        for _ in 0..10 {
            drop(throttle.attempt(neighbour, "admin").await);
        }
        assert_eq!(start.elapsed().as_secs(), 10);
    }

    #[tokio::test(start_paused = true)]
    async fn a_refused_change_of_password_does_not_put_off_the_next() {
        let throttle = Throttle::new();
        for second in 0..=10 {
            assert_eq!(throttle.change_own_password("app").is_ok(), second % 5 == 0, "{second}");
            throttle.change_own_password(&format!("other{second}")).unwrap();
            tokio::time::advance(Duration::from_secs(1)).await;
        }
    }
}
