//! A replica's part in Paxos.

use std::sync::Arc;

use model::key::position;
use model::mutation::{Mutations, mutations};
use model::read::{Flow, Interrupt, Pace, Partitions, ReadCommand, RowSink, Slices};
use model::row::{Cell, LiveRow, RowHeader, Stamp};
use model::schema::TableId;
use storage::{Commit, ReadError};

use super::{ACCEPTED, Ballot, PROMISED, Rule, Value, joined, state_table};
use crate::Coordinator;
use crate::net::{Ask, Failure, Outcome, Reply};

#[derive(Default)]
struct State {
    /// The highest ballot promised or accepted.
    promised: Ballot,
    accepted: Option<(Ballot, Vec<u8>)>,
}

impl RowSink for State {
    fn partition(&mut self, _key: &[u8], cells: Option<&LiveRow>) -> Result<Flow, Interrupt> {
        for cell in cells.iter().flat_map(|cells| cells.cells()) {
            self.promised = self.promised.max(cell.stamp.timestamp);
            if cell.column == ACCEPTED {
                self.accepted = Some((cell.stamp.timestamp, cell.value.to_vec()));
            }
        }
        Ok(Flow::Stop)
    }

    fn row(&mut self, _position: &[u8], _row: &LiveRow) -> Result<Flow, Interrupt> {
        Ok(Flow::Stop)
    }
}

impl Coordinator {
    pub(crate) async fn promise(self: &Arc<Self>, ballot: Ballot, ask: Ask) -> Outcome {
        let Partitions::One(key) = ask.command().partitions else { return Err(Failure::Silent) };
        let (table, key) = (ask.table, key.to_vec());
        let (state, commit) = self.with_store(move |node, pace| node.vote(table, &key, ballot, None, pace)).await?;
        let Some(commit) = commit else { return Ok(Reply::Outbid(state.promised)) };
        if Rule::PromisesAreSynced.holds() {
            commit.done().await?;
        }
        let accepted =
            state.accepted.map(|(ballot, value)| Value::decode(&value).map(|it| (ballot, it))).transpose()?;
        // Read only now, when all that earlier acceptances settled is visible.
        Ok(Reply::Promised { accepted, rows: self.read_here(ask).await? })
    }

    pub(crate) async fn accept(
        self: &Arc<Self>,
        table: TableId,
        key: Vec<u8>,
        ballot: Ballot,
        value: Value,
    ) -> Outcome {
        let (state, commit) =
            self.with_store(move |node, pace| node.vote(table, &key, ballot, Some(&value), pace)).await?;
        let Some(commit) = commit else { return Ok(Reply::Outbid(state.promised)) };
        if Rule::AcceptancesAreSynced.holds() {
            commit.done().await?;
        }
        self.require_table(table).map(|()| Reply::Done)
    }

    /// Logs a promise, or else the acceptance of a value, unless the ballot is too low. Gives the state before.
    fn vote(
        self: &Arc<Self>,
        table: TableId,
        key: &[u8],
        ballot: Ballot,
        value: Option<&Value>,
        pace: Pace,
    ) -> Result<(State, Option<Commit>), ReadError> {
        let (table, now, mut state) = (state_table(table), self.env().clock.seconds(), State::default());
        let mut locked = self.key_locks.lock([key].into_iter(), pace)?;
        self.store.read(
            &ReadCommand::of(table, key, &Slices::default(), now),
            &locked.overlays(table, key),
            pace,
            &mut state,
        )?;
        // The floor counts as a promise that no proposer has.
        state.promised = state.promised.max(self.metadata.load().rounds.floor + 1);
        if ballot < state.promised || (ballot == state.promised && value.is_none()) {
            return Ok((state, None));
        }
        let mut out = Mutations::from_iter(mutations(&joined(value.iter().flat_map(|value| &value.settled))));
        let stamp = Stamp::write(ballot, u32::from(!Rule::StateNeverExpires.holds()), now);
        let encoded = value.map(Value::encode);
        let cell =
            encoded.as_ref().map_or(Cell::whole(PROMISED, stamp, &[]), |value| Cell::whole(ACCEPTED, stamp, value));
        out.partition(table, key);
        out.row(position::HEAD, RowHeader::default(), Some(stamp)).cell(cell);
        Ok((state, Some(self.log_locked(locked, &out.into_joined_bytes(), pace)?.commit)))
    }
}
