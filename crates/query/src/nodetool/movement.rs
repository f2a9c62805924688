//! The reports on data that moves between nodes, and on repair.

use std::sync::Arc;

use cluster::{Coordinator, MovementStatus, NodeStatus, Progress, RepairStatus, Standing, Tally};
use jiff::Timestamp;
use serde_json::{Value, json};
use uuid::Uuid;

use super::verb::Style;
use super::{Report, report};

/// In nodetool's words.
pub fn state(standing: Standing) -> &'static str {
    match standing {
        Standing::Normal => "Normal",
        Standing::Joining => "Joining",
        Standing::Leaving | Standing::Gone | Standing::Left => "Leaving",
    }
}

pub async fn netstats(coordinator: &Arc<Coordinator>, is_for_people: bool, style: Style) -> Report {
    let (nodes, movement, repair) =
        (coordinator.nodes(), coordinator.movement().await, coordinator.repair_status().await);
    let size = |bytes| if is_for_people { report::size(bytes) } else { format!("{bytes} bytes") };
    let name =
        |id: Uuid| nodes.iter().find(|node| node.member.id == id).map_or(id.to_string(), |node| style.address(node));
    let mode = state(nodes.iter().find(|node| node.is_me).map_or(Standing::Left, |me| me.standing)).to_uppercase();
    let mut text = format!("Mode: {mode}\n");
    match &movement {
        None => text += "Not sending any streams.\n",
        Some(MovementStatus { description, is_copying, workers }) => {
            let step = if *is_copying { "copying" } else { "making ready" };
            text += &format!("Under way: {description} ({step})\n");
            for (member, progress) in workers {
                text +=
                    &format!("    /{}: {}\n", name(member.id), progress.as_ref().map_or("no answer".into(), summary));
                for (&source, &(files, bytes)) in progress.iter().flat_map(|progress| &progress.tally.received) {
                    text += &format!("        Received {files} files, {} from /{}\n", size(bytes), name(source));
                }
            }
        }
    }
    if let Some(status @ RepairStatus { rounds, under_way, .. }) = &repair {
        text += &format!("Rounds of repair finished: {rounds}\n");
        if let Some(Tally { parts, parts_done, bytes, mended, .. }) = *under_way {
            let compared = size(bytes);
            text += &format!("This round: {parts_done} of {parts} ranges, {compared} compared, {mended} rows mended\n");
        }
        text += &purging(status);
    }
    let json = json!({"mode": mode, "movement": movement.map(movement_json), "repair": repair.map(repair_json)});
    Report::new(text, json)
}

fn summary(Progress { is_done, tally, problem, .. }: &Progress) -> String {
    let problem = problem.as_ref().map(|problem| format!("; held up: {problem}")).unwrap_or_default();
    if *is_done { "done".into() } else { format!("{} of {} ranges{problem}", tally.parts_done, tally.parts) }
}

fn movement_json(MovementStatus { description, is_copying, workers }: MovementStatus) -> Value {
    let workers = workers.iter().map(|(member, progress)| {
        let progress =
            progress.as_ref().map(|it| json!({"done": it.is_done, "tally": it.tally, "problem": it.problem}));
        json!({"host_id": member.id, "address": member.address.ip(), "progress": progress})
    });
    json!({"description": description, "copying": is_copying, "nodes": Value::from_iter(workers)})
}

fn repair_json(RepairStatus { rounds, repaired_before, under_way, held_back }: RepairStatus) -> Value {
    json!({"rounds": rounds, "repaired_before": repaired_before.map(time), "under_way": under_way, "held_back": held_back})
}

fn time(second: u32) -> String {
    Timestamp::from_second(second.into()).unwrap_or_default().to_string()
}

/// A line that says why tombstones stay, if anything keeps repair from ending.
pub fn purging(status: &RepairStatus) -> String {
    let since = status.repaired_before.map(|second| format!(" made since {}", time(second))).unwrap_or_default();
    match &status.held_back[..] {
        [] => String::new(),
        reasons => format!("Purging of tombstones{since} is held back: {}\n", reasons.join("; ")),
    }
}

pub fn count(nodes: &[NodeStatus], wanted: &str) -> usize {
    nodes.iter().filter(|node| state(node.standing) == wanted).count()
}

pub fn aborted(description: &str) -> Report {
    Report::new(format!("Aborted {description}"), json!({"aborted": description}))
}

pub fn repaired(&Tally { bytes, mended, .. }: &Tally) -> Report {
    let text = format!("Repair completed successfully: {} compared, {mended} rows mended", report::size(bytes));
    Report::new(text, json!({"compared_bytes": bytes, "mended_rows": mended}))
}
