//! bcrypt, as Cassandra has it, on a bounded number of threads of its own.

use std::sync::Arc;
use std::thread;

use bcrypt::{HashParts, Version};
use env::Env;
use model::auth::Secret;
use model::{CqlResult, invalid};
use quick_cache::sync::Cache;
use sha2::{Digest, Sha256};
use tokio::sync::{Semaphore, oneshot};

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
    proofs: Cache<[u8; 32], ()>,
    /// Goes into those digests, which therefore mean nothing outside this process.
    key: [u8; 16],
}

impl Passwords {
    pub fn new(env: &Env) -> Self {
        let threads = thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(4));
        let (threads, proofs) = (Arc::new(Semaphore::new(threads)), Cache::new(PROOFS));
        Self { env: env.clone(), threads, proofs, key: env.random.bytes() }
    }

    pub async fn hash(&self, Secret(password): &Secret) -> Secret {
        let (password, salt) = (password.clone(), self.env.random.bytes());
        let hash = self.slowly(move || bcrypt::hash_with_salt(password, COST, salt)).await;
        // The only version that Cassandra reads.
        Secret(hash.expect("the cost is valid").format_for_version(Version::TwoA))
    }

    /// Whether [`Self::verify`] has passed these two before.
    pub fn is_proven(&self, password: &[u8], hash: &Secret) -> bool {
        self.proofs.get(&self.proof(password, hash)).is_some()
    }

    /// Takes as long without a hash, so that the time does not tell which roles exist.
    pub async fn verify(&self, password: &[u8], hash: Option<&Secret>) -> bool {
        let (given, expected) = (password.to_vec(), hash.cloned());
        let check = move || match expected {
            Some(Secret(hash)) => bcrypt::verify(given, &hash).unwrap_or(false),
            None => std::hint::black_box(bcrypt::hash_with_salt(given, COST, [0; 16])).is_err(),
        };
        let is_right = self.slowly(check).await;
        hash.filter(|_| is_right).map(|hash| self.proofs.insert(self.proof(password, hash), ())).is_some()
    }

    fn proof(&self, password: &[u8], Secret(hash): &Secret) -> [u8; 32] {
        Sha256::new().chain_update(self.key).chain_update(hash).chain_update(password).finalize().into()
    }

    /// The thread stays taken to the end of `work`, even if its client has gone.
    async fn slowly<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        let (thread, (sender, receiver)) = (self.threads.clone().acquire_owned().await, oneshot::channel());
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
pub fn check_hash(hash: &Secret) -> CqlResult<Secret> {
    match hash.0.parse::<HashParts>().map(|parts| parts.get_cost()) {
        Ok(4..=MAX_COST) => Ok(hash.clone()),
        Ok(cost @ 4..) => Err(invalid!("The hash has a cost of {cost}, and the most that is allowed is {MAX_COST}")),
        _ => Err(invalid!("Invalid hashed password value. Please use jBcrypt.")),
    }
}
