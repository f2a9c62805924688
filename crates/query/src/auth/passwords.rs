//! bcrypt, as Cassandra has it, on a bounded number of threads of its own.

use std::sync::Arc;
use std::thread;

use bcrypt::{HashParts, Version};
use env::Env;
use model::auth::Secret;
use model::{CqlResult, invalid};
use quick_cache::sync::Cache;
use sha2::{Digest, Sha256};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

/// Cassandra's. A hash takes about 60 ms, and twice that for each step up.
const COST: u32 = 10;
/// Any role may set its own hash, and could otherwise have one login take the threads for hours.
const MAX_COST: u32 = 14;
/// How many right passwords are remembered.
const PROOFS: usize = 10_000;

pub struct Passwords {
    env: Env,
    threads: Arc<Semaphore>,
    /// A digest of each pair of a hash and a password that bcrypt has found to match, so that clients can reconnect by
    /// the thousand. A new password has a new hash, so nothing here goes stale.
    proofs: Arc<Cache<[u8; 32], ()>>,
    /// Goes into those digests, which therefore mean nothing outside this process.
    key: [u8; 16],
}

impl Passwords {
    pub fn new(env: &Env) -> Self {
        let threads = thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(4));
        let (threads, proofs) = (Arc::new(Semaphore::new(threads)), Arc::new(Cache::new(PROOFS)));
        Self { env: env.clone(), threads, proofs, key: env.random.bytes() }
    }

    pub async fn hash(&self, Secret(password): &Secret) -> Secret {
        let (password, salt) = (password.clone(), self.env.random.bytes());
        let hash = self.slowly(self.thread().await, move || bcrypt::hash_with_salt(password, COST, salt)).await;
        // The only version that Cassandra reads.
        Secret(hash.expect("the cost is valid").format_for_version(Version::TwoA))
    }

    /// Whether [`Self::verify`] has passed these two before.
    pub fn is_proven(&self, password: &[u8], hash: &Secret) -> bool {
        self.proofs.get(&self.proof(password, hash)).is_some()
    }

    /// Takes as long without a hash, so that the time does not tell which roles exist.
    pub async fn verify(&self, password: &[u8], hash: Option<&Secret>) -> bool {
        let thread = self.thread().await;
        // Of a crowd that waits with one password, the first proves it for the rest, before its thread is free again.
        if hash.is_some_and(|hash| self.is_proven(password, hash)) {
            return true;
        }
        let expected = hash.map(|hash| (hash.clone(), self.proof(password, hash)));
        let (given, proofs) = (password.to_vec(), self.proofs.clone());
        let check = move || match expected {
            Some((Secret(hash), proof)) => {
                let is_right = bcrypt::verify(given, &hash).unwrap_or(false);
                if is_right {
                    proofs.insert(proof, ());
                }
                is_right
            }
            None => {
                let _ = std::hint::black_box(bcrypt::hash_with_salt(given, COST, [0; 16]));
                false
            }
        };
        self.slowly(thread, check).await
    }

    fn proof(&self, password: &[u8], Secret(hash): &Secret) -> [u8; 32] {
        Sha256::new().chain_update(self.key).chain_update(hash).chain_update(password).finalize().into()
    }

    async fn thread(&self) -> OwnedSemaphorePermit {
        self.threads.clone().acquire_owned().await.expect("it is never closed")
    }

    /// The thread stays taken to the end of `work`, even if its client has gone.
    async fn slowly<T: Send + 'static>(
        &self,
        thread: OwnedSemaphorePermit,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        let (sender, receiver) = oneshot::channel();
        self.env.workers.offload(Box::new(move || {
            let _ = sender.send(work());
            drop(thread);
        }));
        match receiver.await {
            Ok(done) => done,
            // The runtime is shutting down.
            Err(_) => std::future::pending().await,
        }
    }
}

/// Checks a hash that a client has made itself.
pub fn check_hash(hash: &Secret) -> CqlResult<()> {
    match hash.0.parse::<HashParts>().map(|parts| parts.get_cost()) {
        Ok(4..=MAX_COST) => Ok(()),
        Ok(cost @ 4..) => Err(invalid!("The hash has a cost of {cost}, and the most that is allowed is {MAX_COST}")),
        _ => Err(invalid!("Invalid hashed password value. Please use jBcrypt.")),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use env::{Durability, Job, Priority, Signal, Workers};
    use futures_util::future::join_all;

    use super::*;

    #[derive(Default)]
    struct Counting(AtomicUsize);

    impl Workers for Counting {
        fn offload(&self, work: Box<dyn FnOnce() + Send>) {
            self.0.fetch_add(1, Relaxed);
            tokio::task::spawn_blocking(work);
        }

        fn start(&self, _: &str, _: Priority, _: Arc<Signal>, _: Box<dyn Job>) -> std::io::Result<()> {
            unreachable!()
        }

        fn wait_until(&self, _: &Signal, _: &mut dyn FnMut() -> bool) {
            unreachable!()
        }
    }

    #[tokio::test]
    async fn a_crowd_with_one_password_costs_one_hash() {
        let hashes = Arc::new(Counting::default());
        let env = Env { workers: hashes.clone(), ..Env::system(Durability::Ephemeral, 1 << 28) };
        let passwords = Passwords { threads: Arc::new(Semaphore::new(1)), ..Passwords::new(&env) };
        let hash = Secret(bcrypt::hash_with_salt("right", 4, [0; 16]).unwrap().to_string());
        let verdicts = join_all((0..20).map(|_| passwords.verify(b"right", Some(&hash)))).await;
        assert_eq!((verdicts, hashes.0.load(Relaxed)), (vec![true; 20], 1));
        assert!(!passwords.verify(b"wrong", Some(&hash)).await);
    }
}
