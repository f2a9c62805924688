//! Repair as an operator starts it and sees it.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use model::error::ErrorKind;
use model::schema::TableId;
use model::{CqlError, CqlResult, invalid};
use tokio::time::timeout;

use crate::metadata::{Control, Metadata};
use crate::net::{Call, Failure, from_json, json};
use crate::{Coordinator, Tally};

/// How often a command that waits for a round looks whether that can still end, and after how many failures it gives up.
const LOOK_PERIOD: Duration = Duration::from_secs(1);
const FAILED_LOOKS: u32 = 5;

pub struct RepairStatus {
    /// How many rounds have been finished.
    pub rounds: u64,
    /// All that was deleted before this second has been repaired, and goes after its `gc_grace_seconds`.
    pub repaired_before: Option<u32>,
    /// The work of all nodes in the round that is under way.
    pub under_way: Option<Tally>,
    /// Why no round can end for now, such as "10.0.0.4 is down".
    pub held_back: Vec<String>,
}

impl Coordinator {
    /// `None` for a node that has never had a peer, which needs no repair.
    pub async fn repair_status(self: &Arc<Self>) -> Option<RepairStatus> {
        let metadata = Some(self.metadata()).filter(|metadata| !metadata.is_solitary())?;
        let (rounds, mut held_back, mut under_way) = (metadata.rounds, self.hindrances(&metadata), None);
        if rounds.is_under_way() && metadata.movement.is_none() {
            let mut reports = self.progress_of(&metadata.living()).await;
            reports.retain(|_, progress| progress.job == metadata.job());
            if held_back.is_empty() {
                let problems =
                    reports.iter().filter_map(|(&id, it)| Some((metadata.name_of(id), it.problem.as_ref()?)));
                held_back.extend(problems.map(|(name, problem)| format!("{name} reports: {problem}")));
            }
            under_way = Some(reports.into_values().map(|progress| progress.tally).sum());
        }
        let repaired_before = (rounds.finished > 0).then(|| rounds.horizon());
        Some(RepairStatus { rounds: rounds.finished, repaired_before, under_way, held_back })
    }

    fn hindrances(&self, metadata: &Metadata) -> Vec<String> {
        let mut down = Vec::from_iter(self.others().iter().filter(|it| !it.is_up()).map(|it| it.link.address()));
        down.sort_unstable();
        let movement = metadata.goal().map(|goal| format!("{} is under way", metadata.describe(goal)));
        down.iter().map(|address| format!("{} is down", address.ip())).chain(movement).collect()
    }

    /// Repairs only the ranges that this node has charge of. Doing so on every node repairs each range once.
    pub async fn repair_own_share(self: &Arc<Self>, tables: &[TableId]) -> CqlResult<Tally> {
        self.repair_now(tables).await.map_err(failed)
    }

    /// Repairs some tables on all nodes, at full speed. With none named it is a round, after which tombstones may go.
    pub async fn repair(self: &Arc<Self>, tables: Option<Vec<TableId>>) -> CqlResult<Tally> {
        let metadata = self.metadata();
        if let reasons @ [_, ..] = &self.hindrances(&metadata)[..] {
            return Err(invalid!("Cannot repair now: {}", reasons.join("; ")));
        }
        let (all, mut nodes) = (|| metadata.schema.tables().map(|table| table.id).collect(), self.others());
        nodes.push(self.me());
        self.tell_others().await;
        if tables.is_some() || metadata.is_solitary() {
            let call = &Call::Control(json(&Control::Repair(tables.unwrap_or_else(all))));
            let shares = nodes.iter().map(async |peer| from_json::<Tally>(self.request(peer, call).await));
            return Ok(try_join_all(Vec::from_iter(shares)).await.map_err(failed)?.into_iter().sum());
        }
        // A round speaks only for the tombstones that were in files when it began.
        self.request_all(&nodes, &Call::Control(json(&Control::Flush(all())))).await.map_err(failed)?;
        let (round, mut number) = (self.new_round(true).await, 0);
        self.turn(|now| {
            number = now.rounds.begun + 1;
            now.clash().map_or(Ok(Some(round.clone())), |why| Err(invalid!("Cannot repair now: {why}")))
        })
        .await?;
        let mut failed_looks = 0;
        while timeout(LOOK_PERIOD, self.await_metadata(|now| now.rounds.finished >= number)).await.is_err() {
            let reasons = self.repair_status().await.map(|status| status.held_back).unwrap_or_default();
            failed_looks = if reasons.is_empty() { 0 } else { failed_looks + 1 };
            if failed_looks == FAILED_LOOKS {
                return Err(failed(Failure::Failed(format!("{}. It goes on once it can", reasons.join("; ")))));
            }
        }
        self.tell_others().await;
        Ok(self.progress_of(&metadata.living()).await.into_values().map(|progress| progress.tally).sum())
    }
}

fn failed(failure: Failure) -> CqlError {
    CqlError::new(ErrorKind::Server, format!("Repair failed: {}", failure.into_text()))
}
