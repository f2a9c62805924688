//! A coordinator's part in Paxos.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use model::Consistency;
use model::CqlResult;
use model::error::WriteKind;
use model::mutation::Mutations;
use model::read::{Interrupt, Pace, Partitions, ReadCommand, ReadStats, RowSink};
use storage::{Commit, ReadError, StorageError};
use tokio::sync::{Mutex, MutexGuard};
use tokio::time::{Instant, sleep, timeout_at};

use super::{Ballot, Rule, Value};
use crate::failure::Shortfall;
use crate::net::{Ask, Call, Reply, Round};
use crate::read::{Answers, Fetch, Promised};
use crate::write::Spread;
use crate::{Coordinator, failure};

const STRIPES: usize = 2048;
/// The longest pause after being outbid starts at a millisecond and doubles this often.
const DOUBLINGS: u16 = 6;

/// Sees the current rows of a conditional write, and then decides. It may be asked more than once.
pub trait Proposer: RowSink + Send {
    /// Forgets the rows that it has seen.
    fn begin(&mut self);

    /// What to write at `timestamp`, all of it in the partition that was read; or `None` if a condition fails.
    fn propose(&mut self, timestamp: i64) -> CqlResult<Option<&Mutations>>;

    /// One of its earlier proposals has taken effect after all.
    fn has_applied(&mut self);
}

/// A node's proposers for one partition take turns, instead of outbidding each other.
#[derive(Default)]
pub struct Turns(OnceLock<Box<[Mutex<()>]>>);

/// One request's attempts.
struct Contest<'a> {
    fetch: Fetch<'a>,
    key: &'a [u8],
    deadline: Instant,
    /// The highest ballot known of.
    highest: Ballot,
    contentions: u16,
    shortfall: Shortfall,
    _turn: Option<MutexGuard<'a, ()>>,
}

/// What a quorum has promised.
struct Promise {
    ballot: Ballot,
    /// The next value, if nothing is added to it.
    value: Value,
    rows: Answers,
}

fn promised(rows: Answers, value: &Value) -> Promised {
    Promised { rows: Some(rows), overlay: [&value.settled[..], &value.pending].concat(), has_read_on: false }
}

impl Coordinator {
    /// A node with no peers needs only a lock. Gives what the answer must wait for, and the size of what was written.
    pub(crate) fn decide_alone(
        self: &Arc<Self>,
        read: &ReadCommand,
        key: &[u8],
        serial: Consistency,
        pace: Pace,
        proposer: &mut impl Proposer,
    ) -> Result<(Result<Option<Commit>, StorageError>, usize), Interrupt> {
        let mut locked = self.key_locks.lock([key].into_iter(), pace)?;
        let rows = self.store.read(read, &locked.overlays(read.table, key), pace, proposer);
        rows.map_err(|error| failure::of_read(error, self.local().address.ip(), serial))?;
        let Some(update) = proposer.propose(self.next_timestamp())? else { return Ok((Ok(locked.last_seen()), 0)) };
        match self.log_locked(locked, &update.clone().into_joined_bytes(), pace) {
            Ok(logged) => Ok((Ok(Some(logged.commit)), update.len())),
            Err(ReadError::Storage(error)) => Ok((Err(error), 0)),
            Err(ReadError::Interrupted(interrupt)) => Err(interrupt),
        }
    }

    /// Decides a conditional write, and commits it at the `commit` level.
    pub(crate) async fn decide(
        self: &Arc<Self>,
        fetch: Fetch<'_>,
        read: &ReadCommand<'_>,
        commit: Consistency,
        proposer: &mut impl Proposer,
    ) -> Result<(), Interrupt> {
        // The updates that have been sent, by ballot. At most one of them can take effect.
        let (mut contest, mut sent) = (Contest::enter(fetch, read).await, BTreeMap::<Ballot, Vec<u8>>::new());
        let (update, is_applied) = loop {
            let promise = contest.prepare(Fetch::ask(read, proposer)).await;
            let Some(Promise { ballot, mut value, rows }) = promise.filter(|it| it.value.can_tell_of(&sent)) else {
                return Err(contest.given_up().into());
            };
            let earlier = value.lineage.iter().find_map(|ballot| sent.get(ballot).cloned());
            if earlier.is_some() {
                proposer.has_applied();
            } else {
                proposer.begin();
                match fetch
                    .run(read, &mut promised(rows, &value), proposer)
                    .await
                    .and_then(|_| Ok(proposer.propose(ballot)?))
                {
                    Ok(Some(update)) => _ = sent.insert(ballot, value.add(ballot, update).to_vec()),
                    Ok(None) => {}
                    Err(error) if sent.is_empty() => return Err(error),
                    Err(_) => return Err(contest.given_up().into()),
                }
            }
            let is_applied = earlier.is_some() || sent.contains_key(&ballot);
            let update = [earlier.as_deref().unwrap_or_default(), &value.pending].concat();
            if !(is_applied || Rule::ReadsAreProposed.holds()) || contest.accept(ballot, value).await {
                break (update, is_applied);
            }
        };
        drop(contest);
        let level = if is_applied { commit } else { fetch.level };
        let kind = if is_applied { WriteKind::Simple } else { WriteKind::Cas };
        Ok(self.commit(fetch, update, level).await.map_err(|shortfall| shortfall.of_write(level, kind))?)
    }

    pub(crate) async fn read_serially(
        self: &Arc<Self>,
        fetch: Fetch<'_>,
        read: &ReadCommand<'_>,
        sink: &mut impl RowSink,
    ) -> Result<ReadStats, Interrupt> {
        self.check_write(fetch.replicas, fetch.level)?;
        // An update that Paxos holds may touch a row that no lookup finds.
        let read = &ReadCommand { lookups: &[], ..*read };
        let mut contest = Contest::enter(fetch, read).await;
        loop {
            let Some(Promise { ballot, value, rows }) = contest.prepare(Fetch::ask(read, sink)).await else {
                return Err(contest.shortfall.of_read(fetch.level, false).into());
            };
            if !Rule::ReadsAreProposed.holds() || contest.accept(ballot, value.clone()).await {
                let (promised, failed) = (&mut promised(rows, &value), |it: Shortfall| it.of_read(fetch.level, true));
                self.commit(fetch, value.pending.clone(), fetch.level).await.map_err(failed)?;
                let stats = fetch.run(read, promised, sink).await?;
                // If the ballot still stands, no update has come between the parts of the read.
                let is_whole = !promised.has_read_on || contest.accept(ballot, value).await;
                return if is_whole { Ok(stats) } else { Err(failed(contest.shortfall).into()) };
            }
        }
    }

    /// An update that a request has only found goes to a quorum, so that no later read there takes it back.
    async fn commit(self: &Arc<Self>, fetch: Fetch<'_>, decided: Vec<u8>, level: Consistency) -> Result<(), Shortfall> {
        if decided.is_empty() { Ok(()) } else { Spread::start(self, fetch.replicas, decided).reach(level).await }
    }
}

impl<'a> Contest<'a> {
    async fn enter(fetch: Fetch<'a>, read: &ReadCommand<'a>) -> Self {
        let Partitions::One(key) = read.partitions else { unreachable!("Paxos decides one partition") };
        let stripes = fetch.node.turns.0.get_or_init(|| (0..STRIPES).map(|_| Mutex::default()).collect());
        let (stripe, deadline) =
            (&stripes[crc32fast::hash(key) as usize % STRIPES], Instant::now() + fetch.node.timeouts.write);
        let _turn = timeout_at(deadline, stripe.lock()).await.ok();
        let shortfall = Shortfall::default().of(&fetch.node.quorum(fetch.replicas, fetch.level));
        Self { fetch, key, deadline, highest: 0, contentions: 0, shortfall, _turn }
    }

    /// Tries until the deadline.
    async fn prepare(&mut self, ask: Ask) -> Option<Promise> {
        while Instant::now() < self.deadline && !self.shortfall.has_failures() {
            // Two apart, because an update may delete at the timestamp before its own.
            let ballot = self.fetch.node.next_timestamp().max(self.highest + 2);
            self.highest = ballot;
            let Some(replies) = self.poll_quorum(&Call::Prepare(ballot, ask.clone())).await else { continue };
            let parts = |(peer, reply)| match reply {
                Reply::Promised { accepted, rows } => Some((accepted, (peer, Reply::Rows(rows)))),
                _ => None,
            };
            let (accepted, rows): (Vec<_>, Answers) = replies.into_iter().filter_map(parts).unzip();
            let ballot_of = |accepted: &Option<(Ballot, Value)>| accepted.as_ref().map(|&(ballot, _)| ballot);
            let is_decided = accepted.iter().all(|other| ballot_of(other) == ballot_of(&accepted[0]));
            let (_, latest) = accepted.into_iter().max_by_key(ballot_of).flatten().unwrap_or_default();
            return Some(Promise { ballot, value: if is_decided { latest.after_decision() } else { latest }, rows });
        }
        None
    }

    async fn accept(&mut self, ballot: Ballot, value: Value) -> bool {
        let (table, key) = (self.fetch.table.id, self.key.to_vec().into());
        self.poll_quorum(&Call::Accept { table, key, ballot, value }).await.is_some()
    }

    /// The replies of a quorum that agrees. If there is none, this pauses so that a rival can finish.
    async fn poll_quorum(&mut self, call: &Call) -> Option<Answers> {
        let Fetch { node, replicas, level, .. } = self.fetch;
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
                return Some(replies);
            }
        }
        self.shortfall = shortfall.of(&quorum);
        let longest = 1000 << if self.contentions == 0 { DOUBLINGS } else { (self.contentions - 1).min(DOUBLINGS) };
        sleep(Duration::from_micros(node.env().random.u64() % longest)).await;
        None
    }

    fn given_up(&self) -> model::CqlError {
        let Fetch { node, replicas, level, .. } = self.fetch;
        match node.quorum(replicas, level).require() {
            Err(unavailable) if !Rule::ErrorsAreTimeouts.holds() => unavailable,
            _ if self.shortfall.has_failures() => self.shortfall.of_write(level, WriteKind::Cas),
            _ => self.shortfall.of_contest(level, self.contentions),
        }
    }
}
