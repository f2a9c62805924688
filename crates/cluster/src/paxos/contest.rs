//! The two steps of Paxos, as a proposer takes them.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use model::Consistency;
use model::error::WriteKind;
use model::read::{Partitions, ReadCommand};
use tokio::sync::{Mutex, MutexGuard};
use tokio::time::{Instant, sleep, timeout_at};

use super::{Ballot, Rule, Value};
use crate::failure::Shortfall;
use crate::net::{Ask, Call, Reply, Round};
use crate::read::{Answers, Fetch};
use crate::ring::Replicas;

const STRIPES: usize = 2048;
/// The longest pause after being outbid starts at a millisecond and doubles this often.
const DOUBLINGS: u16 = 6;

/// A node's proposers for one partition take turns, instead of outbidding each other.
#[derive(Default)]
pub struct Turns(OnceLock<Box<[Mutex<()>]>>);

/// One request's attempts.
pub struct Contest<'a> {
    fetch: Fetch<'a>,
    /// Those of the latest attempt.
    pub replicas: Arc<Replicas>,
    key: &'a [u8],
    deadline: Instant,
    /// The highest ballot known of.
    highest: Ballot,
    contentions: u16,
    pub shortfall: Shortfall,
    _turn: Option<MutexGuard<'a, ()>>,
}

/// What a quorum has promised.
pub struct Promise {
    pub ballot: Ballot,
    /// The next value, if nothing is added to it.
    pub value: Value,
    pub rows: Answers,
}

impl<'a> Contest<'a> {
    pub async fn enter(fetch: Fetch<'a>, read: &ReadCommand<'a>) -> Self {
        let Partitions::One(key) = read.partitions else { unreachable!("Paxos decides one partition") };
        let stripes = fetch.node.turns.0.get_or_init(|| (0..STRIPES).map(|_| Mutex::default()).collect());
        let (stripe, deadline) =
            (&stripes[crc32fast::hash(key) as usize % STRIPES], Instant::now() + fetch.node.timeouts.write);
        let _turn = timeout_at(deadline, stripe.lock()).await.ok();
        let shortfall = Shortfall::default().of(&fetch.node.quorum(fetch.replicas, fetch.level));
        Self { fetch, replicas: fetch.replicas.clone(), key, deadline, highest: 0, contentions: 0, shortfall, _turn }
    }

    pub fn fetch(&self) -> Fetch<'_> {
        Fetch { replicas: &self.replicas, ..self.fetch }
    }

    /// Tries until the deadline.
    pub async fn prepare(&mut self, ask: Ask) -> Option<Promise> {
        while Instant::now() < self.deadline && !self.shortfall.has_failures() {
            let Fetch { node, table, .. } = self.fetch;
            if !node.is_current(&self.replicas) {
                self.replicas = node.ring.load().replicas(&table.keyspace, self.key).clone();
            }
            // Two apart, because an update may delete at the timestamp before its own.
            let ballot = node.next_timestamp().max(self.highest.max(node.metadata.load().rounds.floor) + 2);
            self.highest = ballot;
            let Some(replies) = self.poll_quorum(&Call::Prepare(ballot, ask.clone())).await else { continue };
            let forgotten = node.metadata.load().rounds.forgotten;
            let parts = |(peer, reply)| match reply {
                Reply::Promised { accepted, rows } => {
                    Some((accepted.filter(|&(ballot, _)| ballot > forgotten), (peer, Reply::Rows(rows))))
                }
                _ => None,
            };
            let (accepted, rows): (Vec<_>, Answers) = replies.into_iter().filter_map(parts).unzip();
            let ballot_of = |accepted: &Option<(Ballot, Value)>| accepted.as_ref().map(|&(ballot, _)| ballot);
            let is_decided = accepted.iter().all(|other| {
                ballot_of(other) == ballot_of(&accepted[0]) && other.as_ref().is_none_or(|(_, value)| value.is_vote)
            });
            let (_, mut latest) = accepted.into_iter().max_by_key(ballot_of).flatten().unwrap_or_default();
            latest.forget(forgotten);
            return Some(Promise { ballot, value: if is_decided { latest.after_decision() } else { latest }, rows });
        }
        None
    }

    pub async fn accept(&mut self, ballot: Ballot, value: Value) -> bool {
        let (table, key) = (self.fetch.table.id, self.key.to_vec().into());
        let is_local = self.fetch.level == Consistency::LocalSerial;
        self.poll_quorum(&Call::Accept { table, key, ballot, value: Value { is_local, is_vote: true, ..value } })
            .await
            .is_some()
    }

    /// The replies of a quorum that agrees. If there is none, this pauses so that a rival can finish.
    async fn poll_quorum(&mut self, call: &Call) -> Option<Answers> {
        let (Fetch { node, level, .. }, replicas) = (self.fetch, &self.replicas.clone());
        let (mut quorum, mut round, mut replies) = (node.quorum(replicas, level), Round::default(), Answers::new());
        replicas.up().filter(|peer| quorum.admits(peer)).for_each(|peer| round.send(node, peer, call));
        let mut shortfall = Shortfall::default();
        while quorum.with(round.waiting()).is_met()
            && let Some((peer, outcome)) = round.next(self.deadline).await
        {
            match outcome {
                Ok(Reply::Outbid(ballot)) => {
                    (self.highest, self.contentions) = (self.highest.max(ballot), self.contentions + 1);
                    shortfall = Shortfall::default();
                    break;
                }
                Ok(reply) => replies.extend(quorum.count(&peer).then_some((peer, reply))),
                Err(failure) => shortfall.note(&peer, failure),
            }
            if quorum.is_met() {
                return node.is_current(replicas).then_some(replies);
            }
        }
        self.shortfall = shortfall.of(&quorum);
        let longest = 1000 << if self.contentions == 0 { DOUBLINGS } else { (self.contentions - 1).min(DOUBLINGS) };
        sleep(Duration::from_micros(node.env().random.u64() % longest)).await;
        None
    }

    pub fn given_up(&self) -> model::CqlError {
        let Fetch { node, replicas, level, .. } = self.fetch;
        match node.quorum(replicas, level).require() {
            Err(unavailable) if !Rule::ErrorsAreTimeouts.holds() => unavailable,
            _ if self.shortfall.has_failures() => self.shortfall.of_write(level, WriteKind::Cas),
            _ => self.shortfall.of_contest(level, self.contentions),
        }
    }
}
