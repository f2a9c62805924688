//! Changing the metadata, and keeping up with others' changes.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use model::error::ErrorKind;
use model::schema::{Schema, SchemaCommand, Table, TableId};
use model::{Consistency, CqlError, CqlResult};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use super::log::Record;
use super::{Change, Control, Member, Metadata, Proposal, Turn};
use crate::Coordinator;
use crate::net::{Call, Failure, Round, ask_once, json};

/// How long a change waits for a leader to be found, and then for its outcome.
const LEADER_TIMEOUT: Duration = Duration::from_secs(8);
const OUTCOME_TIMEOUT: Duration = Duration::from_secs(60);
/// How long Raft gets to bring an epoch, before the whole metadata is fetched instead.
const RAFT_GRACE: Duration = Duration::from_millis(250);
/// How long a change of replication keeps its client waiting for the data to move.
const MOVE_PATIENCE: Duration = Duration::from_secs(3);
const RETRY_AFTER: Duration = Duration::from_millis(50);

impl Coordinator {
    /// Makes the change, if any, that `decide` works out from the latest schema. It is asked again if another change
    /// comes first. Afterwards every node that answers has it.
    pub async fn alter_schema(
        self: &Arc<Self>,
        mut decide: impl FnMut(&Schema) -> CqlResult<Option<SchemaCommand>>,
    ) -> CqlResult<()> {
        let mut goal = None;
        self.change(|metadata| {
            let command = decide(&metadata.schema)?;
            goal = None;
            if let Some(command) = &command
                && let Some(Turn::Begin(needed)) = metadata.turn_for(command)
            {
                self.permit(metadata, &Change::Schema(command.clone()), false)?;
                goal = Some(needed);
            }
            Ok(command.map(Change::Schema))
        })
        .await?;
        if let Some(goal) = goal {
            // It takes effect as it is, but a little data is best moved before the client goes on.
            let _ = timeout(MOVE_PATIENCE, self.await_end(&goal)).await;
        }
        self.tell_others().await;
        Ok(())
    }

    /// Removes all rows of a table. Every node must hear of it, or one could go on taking writes that are then lost.
    pub async fn truncate(self: &Arc<Self>, table: &Table) -> CqlResult<()> {
        let count = |up_only: bool| 1 + self.others().iter().filter(|peer| peer.is_up() || !up_only).count() as u32;
        if let (required, alive) = (count(false), count(true))
            && alive < required
        {
            let kind = ErrorKind::Unavailable { consistency: Consistency::All, required, alive };
            return Err(CqlError::new(kind, "Cannot achieve consistency level ALL"));
        }
        let failed = |why: &str| CqlError::new(ErrorKind::Truncate, format!("Error during truncate: {why}"));
        let change = self.change(|metadata| {
            let schema = &metadata.schema;
            let Some(keyspace) = schema.keyspace(&table.keyspace) else { return Ok(None) };
            let current = keyspace.table(&table.name).into_iter().chain(keyspace.views_of(&table.name));
            let renew =
                |(old, id): (&Arc<Table>, u32)| (old.id, Arc::new(Table { id: TableId(id), ..Table::clone(old) }));
            let (old, tables): (Vec<_>, _) = current.zip(schema.next_table_id().0..).map(renew).unzip();
            Ok((!old.is_empty()).then_some(Change::Schema(SchemaCommand::Truncate { old, tables })))
        });
        change.await.map_err(|error| failed(error.message()))?;
        if self.tell_others().await { Ok(()) } else { Err(failed("a node did not answer")) }
    }

    pub(crate) async fn change(
        self: &Arc<Self>,
        mut decide: impl FnMut(&Metadata) -> CqlResult<Option<Change>>,
    ) -> CqlResult<()> {
        let failed = |why: String| CqlError::new(ErrorKind::Server, why);
        let _turn = timeout(OUTCOME_TIMEOUT, self.consensus.proposing.lock()).await.map_err(|_| self.no_majority())?;
        tokio::select! {
            biased;
            why = self.next_failure() => return Err(failed(why)),
            led = timeout(LEADER_TIMEOUT, self.through_leader(None)) => led.map_err(|_| self.no_majority())?.map_err(failed)?,
        }
        loop {
            let current = self.metadata();
            let Some(change) = decide(&current)? else { return Ok(()) };
            if let Change::Schema(command) = &change {
                self.prepare_to_drop(command.dropped_tables()).await;
            }
            let proposal = Proposal { id: self.env().random.u64(), epoch: current.epoch() + 1, change };
            let outcome = timeout(OUTCOME_TIMEOUT, self.through_leader(Some(&proposal))).await;
            let outcome = outcome.unwrap_or_else(|_| Err("no majority of nodes has confirmed the change".into()));
            if self.metadata().recent.contains(&proposal.id) {
                return Ok(());
            }
            outcome.map_err(|why| failed(format!("{why}; the change may yet take effect")))?;
        }
    }

    /// A node takes its snapshot of dropped tables before it has their epoch, and meanwhile answers no node that has.
    /// So the long part, which is the flush, is done first.
    async fn prepare_to_drop(self: &Arc<Self>, tables: &[TableId]) {
        if !tables.is_empty() && !self.ring.load().is_alone() {
            let (call, mut round) = (Call::Control(json(&Control::WillDrop(tables.into()))), Round::default());
            self.peers().iter().filter(|peer| peer.is_up()).for_each(|peer| round.send(self, peer, &call));
            let deadline = Instant::now() + LEADER_TIMEOUT;
            while round.next(deadline).await.is_some() {}
        }
    }

    pub(super) async fn flush_for_snapshot(self: &Arc<Self>, tables: Vec<TableId>) -> CqlResult<()> {
        if self.auto_snapshot { self.blocking(move |node| node.flush(&tables)).await } else { Ok(()) }
    }

    fn no_majority(&self) -> CqlError {
        let voters = self.voters();
        let alive = voters.iter().filter(|&&id| self.peer(id).is_some_and(|peer| peer.is_up())).count() as u32;
        let required = voters.len() as u32 / 2 + 1;
        let text = format!(
            "The schema and the members can be changed only while {required} of the {} voting nodes are in touch",
            voters.len()
        );
        CqlError::new(ErrorKind::Unavailable { consistency: Consistency::Quorum, required, alive }, text)
    }

    /// Has the leader commit the proposal if there is one, and catches up with it. Tries until it has, or a disk fails.
    async fn through_leader(self: &Arc<Self>, proposal: Option<&Proposal>) -> Result<(), String> {
        loop {
            if let Some(leader) = self.leader().await.and_then(|id| self.peer(id)) {
                let led = match leader.is_me {
                    true => self.lead(proposal.cloned()).await,
                    false => self.ask(leader.id, &Control::Lead(proposal.cloned())).await,
                };
                match led {
                    Ok(epoch) if self.catch_up(epoch, leader.link.address()).await => return Ok(()),
                    Err(Failure::Failed(why)) => return Err(why),
                    _ => {}
                }
            }
            sleep(RETRY_AFTER).await;
        }
    }

    /// Waits for the nodes that are up to have this one's metadata, and says whether all nodes then do.
    pub(crate) async fn tell_others(self: &Arc<Self>) -> bool {
        let (others, epoch) = (self.others(), self.epoch());
        let (mut round, deadline) = (Round::default(), Instant::now() + 2 * self.timeouts.write);
        others.iter().filter(|peer| peer.is_up()).for_each(|peer| round.send(self, peer, &Call::CatchUp));
        while round.next(deadline).await.is_some() {}
        others.iter().all(|peer| peer.epoch() >= epoch)
    }

    /// Tells of each epoch that this node reaches from now on.
    pub(crate) fn epochs(&self) -> watch::Receiver<u64> {
        self.consensus.epochs.subscribe()
    }

    /// Waits for the first metadata that will do.
    pub(crate) async fn await_metadata(&self, will_do: impl Fn(&Metadata) -> bool) -> Arc<Metadata> {
        let mut epochs = self.epochs();
        loop {
            match self.metadata() {
                metadata if will_do(&metadata) => return metadata,
                _ => _ = epochs.changed().await,
            }
        }
    }

    /// Gets an epoch that the node at `source` has, and says whether that worked.
    pub(crate) async fn catch_up(self: &Arc<Self>, epoch: u64, source: SocketAddr) -> bool {
        let mut epochs = self.epochs();
        if timeout(RAFT_GRACE, epochs.wait_for(|&now| now >= epoch)).await.is_err() {
            let fetch = async {
                let _turn = self.consensus.fetching.lock().await;
                if self.epoch() < epoch
                    && let Ok(image) = ask_once(&*self.env().network, source, &self.hello(None), &Control::Image).await
                    && let Err(error) = self.blocking(|node| node.record(Record::Image(image, None))).await
                {
                    tracing::error!("cannot take the latest schema: {error}");
                }
            };
            let _ = timeout(LEADER_TIMEOUT, fetch).await;
        }
        self.epoch() >= epoch
    }

    pub(crate) async fn catch_up_with_peers(self: &Arc<Self>) {
        // A node that has been removed finds no other up, but is told their epochs.
        let others = self.others();
        if let Some(latest) = others.iter().filter(|peer| !peer.link.is_broken()).max_by_key(|peer| peer.epoch()) {
            self.catch_up(latest.epoch(), latest.link.address()).await;
        }
    }

    /// Lets nodes learn of each other's epochs, from which drivers tell that the schema is agreed. Also has the
    /// metadata follow if this node has come back at another address.
    pub(super) async fn keep_in_step(self: Arc<Self>) {
        let mut epochs = self.epochs();
        loop {
            self.catch_up_with_peers().await;
            for behind in self.ring.load().others().filter(|peer| peer.is_up() && peer.epoch() < self.epoch()) {
                drop(self.call(behind, &Call::CatchUp));
            }
            if !self.ring.load().is_alone() && self.moved(&self.metadata()).is_some() {
                let _ = self.change(|metadata| Ok(self.moved(metadata).map(Change::Member))).await;
            }
            let _ = timeout(Duration::from_secs(1), epochs.changed()).await;
        }
    }

    /// This node as a member, if the metadata has other addresses for it.
    pub(super) fn moved(&self, metadata: &Metadata) -> Option<Member> {
        let (local, known) = (self.local(), metadata.members.get(&self.local().host_id)?);
        let now = Member { address: local.address, storage_address: local.storage_address, ..known.clone() };
        (now != *known).then_some(now)
    }
}
