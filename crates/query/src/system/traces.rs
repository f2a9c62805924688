//! The rows of `system_traces`, which are gathered from the nodes that coordinated the requests.

use std::sync::Arc;
use std::time::Duration;

use cluster::trace::Trace;
use cluster::{Coordinator, StaticRows};
use model::read::{Interrupt, Pace, Partitions, ReadCommand};
use model::schema::Table;
use model::types::composite::build_map;
use model::types::number::address;
use model::{CqlResult, CqlType};
use uuid::Uuid;

use super::definitions::Definition;
use super::row::Rows;
use crate::monitor::time_uuid;

pub const DEFINITIONS: &[Definition] = &[
    (
        "events",
        "tracing events",
        &["session_id uuid, event_id timeuuid, activity text, source inet, source_elapsed int, source_port int, \
           thread text, PRIMARY KEY (session_id, event_id)"],
    ),
    (
        "sessions",
        "tracing sessions",
        &["session_id uuid PRIMARY KEY, client inet, command text, coordinator inet, coordinator_port int, \
           duration int, parameters map<text, text>, request text, started_at timestamp"],
    ),
];

pub async fn rows(
    coordinator: &Arc<Coordinator>,
    table: &Table,
    command: &ReadCommand<'_>,
    pace: Pace,
) -> Result<Arc<StaticRows>, Interrupt> {
    let partitioner = coordinator.local().partitioner;
    let id = match (command.partitions, pace) {
        (Partitions::One(key), Pace::Awaiting | Pace::Blocking) => {
            Some(Uuid::from_slice(partitioner.raw(key)).unwrap_or_default())
        }
        (Partitions::One(_), _) => return Err(Interrupt::WouldWait),
        (_, Pace::Blocking) => None,
        _ => return Err(Interrupt::WouldRunLong),
    };
    let (traces, mut rows) = (coordinator.find_traces(id).await, Rows::new(table, partitioner));
    traces.iter().try_for_each(|trace| put_trace(&mut rows, trace))?;
    Ok(rows.finish())
}

fn put_trace(rows: &mut Rows, trace: &Trace) -> CqlResult<()> {
    let micros = |elapsed: Duration| i32::try_from(elapsed.as_micros()).unwrap_or(i32::MAX);
    let (id, ip, port) =
        (trace.id.as_bytes(), address(trace.coordinator.ip()), i32::from(trace.coordinator.port()).to_be_bytes());
    if rows.table.name == "sessions" {
        let client = trace.client.map(address);
        let cells: [(_, &[u8]); _] = [
            ("command", b"QUERY"),
            ("coordinator", &ip),
            ("coordinator_port", &port),
            ("duration", &trace.steps.last().map_or(0, |step| micros(step.elapsed)).to_be_bytes()),
            ("parameters", &build_map(&CqlType::Text, trace.parameters.iter().map(|(name, value)| (name, value)))),
            ("request", trace.request.as_bytes()),
            ("started_at", &(trace.started_at_micros / 1_000).to_be_bytes()),
        ];
        return rows.put(&[id], client.as_deref().map(|ip| ("client", ip)).into_iter().chain(cells));
    }
    trace.steps.iter().zip(0..).try_for_each(|(step, number)| {
        let elapsed = micros(step.elapsed);
        let event = time_uuid(trace.started_at_micros + i64::from(elapsed), number, trace.id.as_u64_pair().1);
        let cells: [(_, &[u8]); _] = [
            ("activity", step.activity.as_bytes()),
            ("source", &ip),
            ("source_elapsed", &elapsed.to_be_bytes()),
            ("source_port", &port),
            ("thread", step.thread.as_bytes()),
        ];
        rows.put(&[id, event.as_bytes()], cells)
    })
}
