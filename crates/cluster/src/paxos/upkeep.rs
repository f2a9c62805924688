//! What becomes of the acceptors' state outside any request: it follows its range, and repair lets it go.
//!
//! A round of repair begins by raising a floor under the ballots, which freezes the state up to there. It then puts every
//! update up to the floor that has been decided in all replicas' rows. Once the round is over, proposers ignore such
//! updates and acceptances, and storage drops them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures_util::future::try_join_all;
use model::Consistency;
use model::key::{KeyRange, position};
use model::mutation::{Change, Mutation, Mutations, mutations};
use model::read::{ReadCommand, Slices};
use model::row::{Cell, Row, RowHeader};
use model::schema::{Table, TableId};

use super::contest::{Contest, Promise};
use super::{ACCEPTED, Ballot, Value, joined, state_table};
use crate::Coordinator;
use crate::metadata::Rounds;
use crate::net::{Ask, Call, Excerpts, Failure};
use crate::read::{Fetch, clip, first_cut};
use crate::ring::{Peer, Replicas};
use crate::topology::Effort;

/// How many partitions are decided anew at once.
const AT_ONCE: usize = 64;

pub fn cells<'a>(state: &Mutation<'a>) -> impl Iterator<Item = Cell<'a>> + use<'a> {
    let head = |change| if let Change::Row(entry) = change { Row::decode(entry.body) } else { None };
    state.changes().filter_map(head).flat_map(|row| row.cells())
}

/// The data center of a replica, and what that has accepted.
type Acceptance<'a> = (&'a str, Ballot, Value);

/// Whether `all` the acceptances for a partition show that one's value has been decided. `centers` has each replica's.
fn is_decided((home, ballot, value): &Acceptance, all: &[Acceptance], centers: &[&str]) -> bool {
    let has_a_say = |center: &str| !value.is_local || center == *home;
    let votes = all.iter().filter(|(center, other, value)| other == ballot && value.is_vote && has_a_say(center));
    2 * votes.count() > centers.iter().filter(|center| has_a_say(center)).count()
}

impl Coordinator {
    /// Adds the state that `source` has in a range to this node's.
    pub(crate) async fn copy_paxos(
        self: &Arc<Self>,
        (table, range): (TableId, &KeyRange),
        source: &Arc<Peer>,
        effort: &Effort,
    ) -> Result<(), Failure> {
        let mut theirs = Excerpts::of(Ask::of_range(state_table(table), range, 0, u32::MAX));
        while let Some(found) = theirs.next(self, source).await? {
            let mut copy = Mutations::default();
            for (state, cell) in mutations(&found).flat_map(|it| cells(&it).map(move |cell| (it, cell))) {
                let accepted = (cell.column == ACCEPTED).then(|| Value::decode(cell.value)).transpose()?;
                let value = &accepted.map(|value| Value { is_vote: false, ..value }.encode()).unwrap_or_default();
                copy.partition(state.table, state.key);
                copy.row(position::HEAD, RowHeader::default(), Some(cell.stamp)).cell(Cell { value, ..cell });
            }
            if !copy.is_empty() {
                self.write_here(&copy.into_bytes()).await?;
            }
            effort.spend(found.len()).await;
        }
        Ok(())
    }

    /// Does a round's work on a range. Its `replicas` have settled since the floor was raised.
    pub(crate) async fn settle_paxos(
        self: &Arc<Self>,
        (table, range): (&Table, &KeyRange),
        replicas: &Arc<Replicas>,
        effort: &Effort,
    ) -> Result<(), Failure> {
        let Rounds { floor, forgotten, .. } = self.metadata().rounds;
        let is_due = |ballot: Ballot| forgotten < ballot && ballot <= floor;
        let centers = Vec::from_iter(replicas.peers.iter().map(|peer| &*peer.data_center));
        let fetch = Fetch { node: self, table, replicas, level: Consistency::All };
        let mut next = Some(Ask::of_range(state_table(table.id), range, 0, u32::MAX));
        while let Some(ask) = next {
            let asked = Vec::from_iter(replicas.peers.iter().map(|peer| self.request_rows(peer, &ask)));
            let found = try_join_all(asked).await?;
            let cut = first_cut(found.iter().map(|excerpt| &excerpt.cut), false);
            let states = Vec::from_iter(found.iter().map(|excerpt| clip(&excerpt.mutations, cut, false)));
            let mut accepted = BTreeMap::<_, Vec<_>>::new();
            for (peer, state) in
                replicas.peers.iter().zip(&states).flat_map(|(peer, all)| all.iter().map(move |it| (peer, it)))
            {
                for cell in cells(&state).filter(|cell| cell.column == ACCEPTED && cell.stamp.timestamp > forgotten) {
                    accepted.entry(state.key).or_default().push((
                        &*peer.data_center,
                        cell.stamp.timestamp,
                        Value::decode(cell.value)?,
                    ));
                }
            }
            let (mut decided, mut open) = (Vec::new(), Vec::new());
            for (key, all) in accepted {
                let chosen = Vec::from_iter(all.iter().filter(|it| is_decided(it, &all, &centers)));
                let updates = BTreeSet::from_iter(chosen.iter().flat_map(|(.., value)| value.updates()));
                decided.push(joined(updates.into_iter().filter(|update| is_due(update.0))));
                let latest = chosen.iter().map(|&&(_, ballot, _)| ballot).max();
                if all.iter().any(|(_, ballot, it)| Some(*ballot) > latest && it.updates().any(|it| is_due(it.0))) {
                    open.push(key);
                }
            }
            for keys in open.chunks(AT_ONCE) {
                decided.extend(try_join_all(Vec::from_iter(keys.iter().map(|key| decide_anew(fetch, key)))).await?);
            }
            if let updates @ [_, ..] = &decided.concat()[..] {
                self.request_all(&replicas.peers, &Call::Write(updates.to_vec().into())).await?;
            }
            effort.spend(found[0].mutations.len()).await;
            next = ask.after(cut.cloned());
        }
        Ok(())
    }
}

/// Has the latest value decided above the floor, and gives its updates. All replicas take part, since they are a quorum
/// under either serial level.
async fn decide_anew(fetch: Fetch<'_>, key: &[u8]) -> Result<Vec<u8>, Failure> {
    let slices = Slices::default();
    let read = ReadCommand::of(fetch.table.id, key, &slices, 0);
    let mut contest = Contest::enter(fetch, &read).await;
    while let Some(Promise { ballot, value, .. }) = contest.prepare(Ask::new(&read, 1)).await {
        let updates = joined(value.updates());
        if contest.accept(ballot, value).await {
            return Ok(updates);
        }
    }
    Err(Failure::Failed(contest.given_up().message().into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A round would otherwise contend with the clients of a busy key at LOCAL_SERIAL, and never end.
    #[test]
    fn a_value_is_decided_by_a_majority_of_those_who_have_a_say() {
        let decide = |is_local, voters: &[&'static str]| {
            let value = Value { is_local, is_vote: true, ..Value::default() };
            let all = Vec::from_iter(voters.iter().map(|&center| (center, 1, value.clone())));
            is_decided(&all[0], &all, &["east", "east", "east", "west", "west", "west"])
        };
        assert!(decide(true, &["east", "east"]));
        assert!(!decide(true, &["east", "west", "west"]));
        assert!(!decide(false, &["east", "east", "east"]));
        assert!(decide(false, &["east", "east", "east", "west"]));
    }
}
