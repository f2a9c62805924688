//! Traces of requests.
//!
//! A traced request runs [`during`](Recording::during) a recording, to which any code on its way may add a [`note`].
//! Its coordinator keeps the trace in memory, and hands it to any node that is asked for it.

use std::collections::VecDeque;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use env::Clock;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::Coordinator;
use crate::metadata::Control;

/// Later steps of a request are left out, but for its last.
const MAX_STEPS: usize = 200;
/// The oldest traces go when a node's add up to this.
const MAX_BYTES: usize = 2 << 20;
/// Cassandra's `trace_type_query_ttl`.
const LIFETIME_MICROS: i64 = 24 * 3_600_000_000;

#[derive(Serialize, Deserialize)]
pub struct Trace {
    pub id: Uuid,
    pub client: Option<IpAddr>,
    pub coordinator: SocketAddr,
    pub request: String,
    pub parameters: Vec<(String, String)>,
    pub started_at_micros: i64,
    /// The last one ends the request.
    pub steps: Vec<Step>,
}

#[derive(Serialize, Deserialize)]
pub struct Step {
    pub activity: String,
    pub elapsed: Duration,
    pub thread: String,
}

pub struct Recording {
    clock: Arc<dyn Clock>,
    started: Duration,
    pub started_at_micros: i64,
    steps: Mutex<Vec<Step>>,
}

tokio::task_local! {
    static RECORDING: Arc<Recording>;
}

/// Adds a step to the request that is running, if that is traced. It must not hold a value of the client's.
#[inline]
pub fn note(activity: impl FnOnce() -> String) {
    let _ = RECORDING.try_with(|recording| recording.add(activity(), MAX_STEPS));
}

impl Recording {
    pub fn start(clock: &Arc<dyn Clock>) -> Arc<Self> {
        let (started, started_at_micros) = (clock.uptime(), clock.micros());
        Arc::new(Self { clock: clock.clone(), started, started_at_micros, steps: Mutex::default() })
    }

    pub async fn during<T>(self: &Arc<Self>, work: impl Future<Output = T>) -> T {
        RECORDING.scope(self.clone(), work).await
    }

    #[cold]
    fn add(&self, activity: String, most: usize) {
        let (elapsed, thread) = (self.clock.uptime() - self.started, std::thread::current());
        let mut steps = self.steps.lock();
        if steps.len() < most {
            steps.push(Step { activity, elapsed, thread: thread.name().unwrap_or_default().into() });
        }
    }

    pub fn finish(&self, activity: &str) -> Vec<Step> {
        let was_cut = self.steps.lock().len() == MAX_STEPS;
        self.add(format!("{activity}{}", if was_cut { ", after steps that are left out" } else { "" }), usize::MAX);
        std::mem::take(&mut self.steps.lock())
    }
}

impl Trace {
    fn bytes(&self) -> usize {
        let steps = self.steps.iter().map(|step| size_of::<Step>() + step.activity.len() + step.thread.len());
        let parameters = self.parameters.iter().map(|pair| size_of_val(pair) + pair.0.len() + pair.1.len());
        size_of::<Self>() + steps.chain(parameters).sum::<usize>()
    }
}

/// Those that this node has coordinated, oldest first, and their size.
#[derive(Default)]
pub(crate) struct Traces(Mutex<(VecDeque<Arc<Trace>>, usize)>);

impl Coordinator {
    pub fn keep_trace(&self, trace: Trace) {
        let (kept, bytes) = &mut *self.traces.0.lock();
        *bytes += trace.bytes();
        kept.push_back(Arc::new(trace));
        while let Some(oldest) = kept.pop_front_if(|_| *bytes > MAX_BYTES) {
            *bytes -= oldest.bytes();
        }
    }

    /// The one with an `id`, or else all.
    pub(crate) fn own_traces(&self, id: Option<Uuid>) -> Vec<Arc<Trace>> {
        let since = self.env().clock.micros() - LIFETIME_MICROS;
        let is_wanted = |trace: &&Arc<Trace>| id.is_none_or(|id| id == trace.id) && trace.started_at_micros > since;
        self.traces.0.lock().0.iter().filter(is_wanted).cloned().collect()
    }

    /// The same, from all nodes that answer.
    pub async fn find_traces(self: &Arc<Self>, id: Option<Uuid>) -> Vec<Arc<Trace>> {
        let mut found = self.own_traces(id);
        if id.is_none() || found.is_empty() {
            found.extend(self.ask_others::<Vec<_>>(&Control::Traces(id)).await.into_values().flatten());
        }
        found
    }
}
