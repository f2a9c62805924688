//! Reads from a quorum of one set of replicas.

use std::sync::Arc;

use model::key::position;
use model::read::{Interrupt, Partitions, ReadCommand, ReadStats, RowSink};
use model::schema::Table;
use model::{Consistency, CqlResult};
use smallvec::SmallVec;
use storage::Excerpt;
use tokio::time::Instant;

use super::feed::Feed;
use super::reconcile::reconcile;
use crate::Coordinator;
use crate::coordinator::{READ_TIMEOUT, SCAN_TIMEOUT};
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

type Answers = SmallVec<(Arc<Peer>, Reply), 2>;

impl Fetch<'_> {
    pub fn ask(command: &ReadCommand, sink: &impl RowSink) -> Ask {
        Ask::new(command, sink.rows_wanted().clamp(1, MOST_ROWS as u32))
    }

    /// A serial read brings `promised`: a quorum's first excerpts, and mutations that count besides.
    pub async fn run(
        self,
        command: &ReadCommand<'_>,
        promised: Option<(Vec<Excerpt>, &[u8])>,
        sink: &mut impl RowSink,
    ) -> Result<ReadStats, Interrupt> {
        let (mut first, overlay) = promised.unzip();
        let (mut ask, mut feed) = (Self::ask(command, sink), Feed::new(command.now));
        let timeout = if let Partitions::One(_) = command.partitions { READ_TIMEOUT } else { SCAN_TIMEOUT };
        let deadline = Instant::now() + timeout;
        loop {
            let Excerpt { mutations, cut } = match first.take() {
                Some(excerpts) => reconcile(&ask.command(), &excerpts, overlay.unwrap_or_default()).merged,
                None => self.chunk(&ask, overlay.unwrap_or_default(), deadline).await?,
            };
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

    async fn chunk(self, ask: &Ask, overlay: &[u8], deadline: Instant) -> CqlResult<Excerpt> {
        if overlay.is_empty()
            && let Some(agreed) = agreed(self.gather(ask, &Call::Digest(ask.clone()), deadline).await?)
        {
            return Ok(agreed);
        }
        Box::pin(self.merge(ask, overlay, deadline)).await
    }

    /// The replicas that lack something get it before the client does, so that no later quorum reads less.
    async fn merge(self, ask: &Ask, overlay: &[u8], deadline: Instant) -> CqlResult<Excerpt> {
        let answers = self.gather(ask, &Call::Read(ask.clone()), deadline).await?;
        let rows = |(peer, reply)| if let Reply::Rows(rows) = reply { Some((peer, rows)) } else { None };
        let (peers, excerpts): (Vec<_>, Vec<_>) = answers.into_iter().filter_map(rows).unzip();
        let reconciled = reconcile(&ask.command(), &excerpts, overlay);
        if self.table.options.read_repair == "BLOCKING" && overlay.is_empty() {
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
fn agreed(answers: Answers) -> Option<Excerpt> {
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
    answers.into_iter().find_map(|(_, reply)| if let Reply::Rows(rows) = reply { Some(rows) } else { None })
}
