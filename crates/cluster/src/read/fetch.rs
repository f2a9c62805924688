//! Reads from a quorum of one set of replicas.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use model::key::position;
use model::mutation::{Change, Mutations, mutations};
use model::read::{Interrupt, Partitions, ReadCommand, ReadStats, RowSink, Slices};
use model::schema::Table;
use model::{Consistency, CqlResult};
use smallvec::SmallVec;
use storage::{Cut, Excerpt};
use tokio::time::Instant;

use super::feed::Feed;
use super::reconcile::{Reconciled, clip, overlaid, reconcile};
use crate::Coordinator;
use crate::failure::Shortfall;
use crate::net::{Ask, Call, Reply, Round};
use crate::replica::digest;
use crate::ring::{Peer, Replicas};

/// A later chunk asks for twice the rows that the sink took of the last, within these.
const FEWEST_ROWS: u64 = 16;
const MOST_ROWS: u64 = 10_000;

#[derive(Clone, Copy)]
pub struct Fetch<'a> {
    pub node: &'a Arc<Coordinator>,
    pub table: &'a Table,
    pub replicas: &'a Arc<Replicas>,
    pub level: Consistency,
}

pub type Answers = SmallVec<(Arc<Peer>, Reply), 2>;

/// What a serial read brings from Paxos.
#[derive(Default)]
pub struct Promised {
    /// A quorum's first excerpts.
    pub rows: Option<Answers>,
    /// Mutations that count besides.
    pub overlay: Vec<u8>,
    /// Set if the read has gone on past those excerpts.
    pub has_read_on: bool,
}

impl Fetch<'_> {
    pub fn ask(command: &ReadCommand, sink: &impl RowSink) -> Ask {
        Ask::new(command, sink.rows_wanted().clamp(1, MOST_ROWS as u32))
    }

    pub async fn run(
        self,
        command: &ReadCommand<'_>,
        promised: &mut Promised,
        sink: &mut impl RowSink,
    ) -> Result<ReadStats, Interrupt> {
        let (mut ask, mut feed) = (Self::ask(command, sink), Feed::new(command.now));
        let timeout = if let Partitions::One(_) = command.partitions {
            self.node.timeouts.read
        } else {
            self.node.timeouts.range
        };
        let deadline = Instant::now() + timeout;
        loop {
            promised.has_read_on = promised.rows.is_none();
            let excerpt = match promised.rows.take() {
                Some(answers) => self.merge(&ask, answers, deadline).await?,
                None => match self.chunk(&ask, deadline).await {
                    found if self.node.is_current(self.replicas) => found?,
                    _ => Box::pin(self.moved_chunk(&ask, deadline)).await?,
                },
            };
            feed.stats.files += u64::from(excerpt.files);
            let Excerpt { mutations, cut, .. } = overlaid(&ask.command(), self.table, excerpt, &promised.overlay);
            let before = feed.stats.live_rows;
            feed.give(&mutations, sink)?;
            let Some(cut) = cut.filter(|_| !feed.has_stopped()) else { break };
            let next_partition = feed.is_done_with(&cut.key) || cut.position == position::end(command.reversed);
            if !ask.advance(cut, next_partition) {
                break;
            }
            ask.rows = (2 * (feed.stats.live_rows - before)).clamp(FEWEST_ROWS, MOST_ROWS) as u32;
            sink.progress()?;
        }
        feed.end(sink)?;
        Ok(feed.stats)
    }

    /// A chunk from the replicas that its keys have now. It ends where those change.
    async fn moved_chunk(self, ask: &Ask, deadline: Instant) -> CqlResult<Excerpt> {
        loop {
            let (mut ask, ring) = (ask.clone(), self.node.ring.load_full());
            let (replicas, limit) = ring.stretch(&self.table.keyspace, ask.first_key());
            let (replicas, limit) = (&replicas.clone(), limit.filter(|limit| ask.stop_before(limit)));
            drop(ring);
            let found = Fetch { replicas, ..self }.chunk(&ask, deadline).await;
            if self.node.is_current(replicas) {
                let end = limit.map(|key| Cut { key, position: position::FIRST.into() });
                return found.map(|excerpt| Excerpt { cut: excerpt.cut.or(end), ..excerpt });
            }
        }
    }

    async fn chunk(self, ask: &Ask, deadline: Instant) -> CqlResult<Excerpt> {
        if let Some(agreed) = take_agreed(&mut self.gather(ask, &Call::Digest(ask.clone()), deadline).await?) {
            return Ok(agreed);
        }
        let all_rows =
            async { self.merge(ask, self.gather(ask, &Call::Read(ask.clone()), deadline).await?, deadline).await };
        Box::pin(all_rows).await
    }

    /// The replicas that lack something get it before the client does, so that no later quorum reads less.
    async fn merge(self, ask: &Ask, mut answers: Answers, deadline: Instant) -> CqlResult<Excerpt> {
        match take_agreed(&mut answers) {
            Some(agreed) => Ok(agreed),
            None => Box::pin(self.repair(ask, answers, deadline)).await,
        }
    }

    async fn repair(self, ask: &Ask, answers: Answers, deadline: Instant) -> CqlResult<Excerpt> {
        let rows = |(peer, reply)| if let Reply::Rows(rows) = reply { Some((peer, rows)) } else { None };
        let (peers, excerpts): (Vec<_>, Vec<_>) = answers.into_iter().filter_map(rows).unzip();
        let reconciled = reconcile(&ask.command(), &excerpts);
        if !ask.lookups.is_empty() {
            return self.read_again(ask, &reconciled, deadline).await;
        } else if self.table.options.read_repair == "BLOCKING" {
            let (mut round, mut shortfall) = (Round::default(), Shortfall::default());
            let mut quorum = self.node.quorum(self.replicas, self.level);
            for (peer, repair) in peers.iter().zip(reconciled.repairs()) {
                if repair.is_empty() {
                    _ = quorum.count(peer)
                } else {
                    round.send(self.node, peer, &Call::Write(repair.into()))
                }
            }
            while let Some((peer, outcome)) = round.next(deadline).await {
                outcome.map_or_else(|failure| shortfall.note(&peer, failure), |_| _ = quorum.count(&peer));
            }
            if !quorum.is_met() {
                return Err(shortfall.of(&quorum).of_read(self.level, true));
            }
        }
        Ok(reconciled.merged)
    }

    /// With a lookup, a replica gives only the rows that pass it there. The one that has a row's latest value gives it if
    /// that passes, but the others may have later cells or tombstones. So where they differ, each row is read as any is.
    fn read_again<'a>(
        self,
        ask: &'a Ask,
        reconciled: &'a Reconciled,
        deadline: Instant,
    ) -> BoxFuture<'a, CqlResult<Excerpt>>
    where
        Self: 'a,
    {
        Box::pin(async move {
            let (command, mut out) = (ask.command(), Vec::new());
            let Excerpt { mutations: ref merged, ref cut, mut files } = reconciled.merged;
            for (mutation, is_agreed) in mutations(merged).zip(reconciled.agreements()) {
                if is_agreed {
                    Mutations::from_iter([mutation]).put(&mut out);
                    continue;
                }
                let rows = mutation
                    .changes()
                    .filter_map(|it| if let Change::Row(row) = it { Some(row.position) } else { None });
                let slices = if ask.lookups[0].is_of_partitions { command.slices } else { &Slices::of_rows(rows) };
                let one = ReadCommand { partitions: Partitions::One(mutation.key), slices, lookups: &[], ..command };
                let whole = self.chunk(&Ask::new(&one, ask.rows.max(slices.iter().len() as u32)), deadline).await?;
                files = files.saturating_add(whole.files);
                clip(&whole.mutations, cut.as_ref(), false).put(&mut out);
                if let Some(own) = whole
                    .cut
                    .filter(|own| cut.as_ref().is_none_or(|cut| (&own.key, &own.position) < (&cut.key, &cut.position)))
                {
                    return Ok(Excerpt { mutations: out, cut: Some(own), files });
                }
            }
            Ok(Excerpt { mutations: out, cut: cut.clone(), files })
        })
    }

    /// Asks the nearest replica for rows, and as many `others` as the quorum needs. One more is asked for rows whenever
    /// one fails, and once if they are slow.
    async fn gather(self, ask: &Ask, others: &Call, deadline: Instant) -> CqlResult<Answers> {
        let (node, mut round, mut spare) = (self.node, Round::default(), SmallVec::<_, 4>::new());
        let mut quorum = node.quorum(self.replicas, self.level);
        let mut planned = quorum.clone();
        for peer in self.replicas.by_preference() {
            match planned.count(peer) {
                true if round.is_empty() => round.send(node, peer, &Call::Read(ask.clone())),
                true => round.send(node, peer, others),
                false => spare.push(peer),
            }
        }
        planned.require()?;

        let (started, mut answers, mut shortfall) = (Instant::now(), Answers::new(), Shortfall::default());
        let mut patience = node.latencies.patience(&self.table.options.speculative_retry).map(|wait| started + wait);
        while !quorum.is_met() {
            match round.next(patience.unwrap_or(deadline).min(deadline)).await {
                Some((peer, Ok(reply))) => {
                    answers.extend(quorum.count(&peer).then_some((peer, reply)));
                    continue;
                }
                Some((peer, Err(failure))) => shortfall.note(&peer, failure),
                None if patience.take().is_some() && !round.is_empty() => {}
                None => {
                    let has_rows = answers.iter().any(|(_, reply)| matches!(reply, Reply::Rows(_)));
                    return Err(shortfall.of(&quorum).of_read(self.level, has_rows));
                }
            }
            if let Some(at) = spare.iter().position(|peer| quorum.wants(peer)) {
                round.send(node, spare.remove(at), &Call::Read(ask.clone()));
            }
        }
        node.latencies.record(started.elapsed());
        Ok(answers)
    }
}

/// The rows, if some answer has them and all answers agree.
fn take_agreed(answers: &mut Answers) -> Option<Excerpt> {
    let digest_of = |(_, reply): &(_, Reply)| match reply {
        Reply::Rows(rows) => Some(digest(rows)),
        Reply::Digest(digest) => Some(*digest),
        _ => None,
    };
    let (first, rest) = answers.split_first()?;
    if !rest.is_empty()
        && !std::iter::repeat(digest_of(first)).zip(rest).all(|(first, other)| first == digest_of(other))
    {
        return None;
    }
    answers
        .iter_mut()
        .find_map(|(_, reply)| if let Reply::Rows(rows) = reply { Some(std::mem::take(rows)) } else { None })
}
