//! One port's keys, and its thread for handshakes.
//!
//! A handshake costs as much as hundreds of requests. On a thread of their own, a crowd of new connections waits for
//! each other, and not the sessions that are open, nor the other port.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, thread};

use anyhow::Result;
use arc_swap::ArcSwap;
use tokio::runtime::{Builder, Handle};
use tokio::time::sleep;

/// Files count as changed once two looks this far apart agree, so that a certificate and its key are taken together.
const LOOK_EVERY: Duration = Duration::from_secs(1);

pub struct Keeper<T> {
    current: Arc<ArcSwap<T>>,
    pub handshakes: Handle,
}

impl<T: Send + Sync + 'static> Keeper<T> {
    /// Calls `load` now, and whenever one of the `files` has changed. The thread ends soon after the keeper is dropped.
    pub fn start(
        purpose: &'static str,
        files: Vec<PathBuf>,
        load: impl Fn() -> Result<Arc<T>> + Send + 'static,
    ) -> Result<Self> {
        // Contents, because a link that is swapped or a file that is copied may keep its time.
        let look = move || Vec::from_iter(files.iter().map(|path| fs::read(path).ok()));
        let mut used = look();
        let current = Arc::new(ArcSwap::new(load()?));
        let (shared, runtime) = (Arc::downgrade(&current), Builder::new_current_thread().enable_time().build()?);
        let handshakes = runtime.handle().clone();
        let watch = async move {
            let (mut seen, mut complaint) = (used.clone(), String::new());
            while let Some(current) = shared.upgrade() {
                if std::mem::replace(&mut seen, look()) == seen && seen != used {
                    match load().map_err(|error| format!("{error:#}")) {
                        Ok(new) => {
                            current.store(new);
                            (used, complaint) = (seen.clone(), String::new());
                            tracing::info!("reloaded the certificates {purpose}");
                        }
                        Err(error) if error == complaint => {}
                        Err(error) => {
                            tracing::warn!("keeping the old certificates {purpose}: {error}");
                            complaint = error;
                        }
                    }
                }
                sleep(LOOK_EVERY).await;
            }
        };
        thread::Builder::new().name("tls".into()).spawn(move || runtime.block_on(watch))?;
        Ok(Self { current, handshakes })
    }

    pub fn current(&self) -> Arc<T> {
        self.current.load_full()
    }
}
