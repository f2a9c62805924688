//! A coordinator's part in Paxos.

use std::collections::BTreeMap;
use std::sync::Arc;

use model::Consistency;
use model::CqlResult;
use model::error::WriteKind;
use model::mutation::Mutations;
use model::read::{Interrupt, ReadCommand, ReadStats, RowSink};

use super::contest::{Contest, Promise};
use super::{Ballot, Rule, Value, joined};
use crate::Coordinator;
use crate::failure::Shortfall;
use crate::read::{Answers, Fetch, Promised};
use crate::ring::Replicas;
use crate::write::Spread;

/// Sees the current rows of a conditional write, and then decides. It may be asked more than once.
pub trait Proposer: RowSink + Send {
    /// Forgets the rows that it has seen.
    fn begin(&mut self);

    /// What to write at `timestamp`, all of it in the partition that was read; or `None` if a condition fails.
    fn propose(&mut self, timestamp: i64) -> CqlResult<Option<&Mutations>>;

    /// One of its earlier proposals has taken effect after all.
    fn has_applied(&mut self);
}

fn promised(rows: Answers, value: &Value) -> Promised {
    Promised { rows: Some(rows), overlay: joined(value.updates()), has_read_on: false }
}

impl Coordinator {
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
            let promise = promise.filter(|it| it.value.can_tell_of(&sent, self.metadata.load().rounds.forgotten));
            let Some(Promise { ballot, mut value, rows }) = promise else { return Err(contest.given_up().into()) };
            let earlier = value.lineage.iter().find_map(|ballot| sent.get(ballot).cloned());
            if earlier.is_some() {
                proposer.has_applied();
            } else {
                proposer.begin();
                match contest
                    .fetch()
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
            let update = [earlier.as_deref().unwrap_or_default(), &joined(&value.pending)].concat();
            if !(is_applied || Rule::ReadsAreProposed.holds()) || contest.accept(ballot, value).await {
                break (update, is_applied);
            }
        };
        let replicas = &contest.replicas.clone();
        drop(contest);
        let level = if is_applied { commit } else { fetch.level };
        let kind = if is_applied { WriteKind::Simple } else { WriteKind::Cas };
        Ok(self.commit(replicas, update, level).await.map_err(|shortfall| shortfall.of_write(level, kind))?)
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
                self.commit(&contest.replicas, joined(&value.pending), fetch.level).await.map_err(failed)?;
                let stats = contest.fetch().run(read, promised, sink).await?;
                // If the ballot still stands, no update has come between the parts of the read.
                let is_whole = !promised.has_read_on || contest.accept(ballot, value).await;
                return if is_whole { Ok(stats) } else { Err(failed(contest.shortfall).into()) };
            }
        }
    }

    /// An update that a request has only found goes to a quorum, so that no later read there takes it back.
    async fn commit(
        self: &Arc<Self>,
        replicas: &Arc<Replicas>,
        decided: Vec<u8>,
        level: Consistency,
    ) -> Result<(), Shortfall> {
        if decided.is_empty() { Ok(()) } else { Spread::start(self, replicas, decided).reach(level).await }
    }
}
