//! What must hold of the answers that clients got.

use std::time::Duration;

use porcupine_rs::{Model, check_operations};

use super::faults::{Answer, KEYS, Operation, Request};
use super::world::TICK;

pub fn all(history: &[Operation]) -> Result<(), String> {
    history.iter().try_for_each(|operation| one(operation, history))?;
    conditions(history)
}

/// Machines take their steps one after another, so times within a tick are in no order.
fn is_before(a: &Operation, b: &Operation) -> bool {
    a.answered.saturating_add(TICK) < b.sent
}

fn one(read: &Operation, history: &[Operation]) -> Result<(), String> {
    let Answer::Value(found) = read.answer else { return Ok(()) };
    let same_key = || history.iter().filter(|other| other.key == read.key);
    let earlier = |wanted: fn(&Request) -> bool| {
        same_key().filter(move |other| wanted(&other.request) && is_before(other, read)).filter_map(|other| match other
            .answer
        {
            Answer::Value(value) => Some(value),
            _ => None,
        })
    };
    let possible = || same_key().filter(|other| other.answer != Answer::Unavailable && !is_before(read, other));
    let holds = match read.request {
        // Neither an acknowledged write nor what an earlier read gave is ever taken back.
        Request::Read => {
            earlier(|it| matches!(it, Request::Write(_) | Request::Read)).all(|value| value <= found)
                && (found == 0 || possible().any(|other| other.request == Request::Write(found)))
        }
        Request::ReadCount => {
            let most = possible().filter(|other| matches!(other.request, Request::Add(_))).count() as i64;
            (earlier(|it| matches!(it, Request::Add(_))).sum::<i64>()..=most).contains(&found)
                && earlier(|it| *it == Request::ReadCount).all(|value| value <= found)
        }
        // The run ends only once no batch is there in part.
        Request::ReadBatch => {
            earlier(|it| *it == Request::Batch).all(|_| found == 2)
                && (found == 0 || possible().any(|it| it.request == Request::Batch))
        }
        _ => true,
    };
    if holds { Ok(()) } else { Err(format!("no order of requests explains {read:?}")) }
}

#[derive(Clone)]
struct Register;

impl Model for Register {
    type State = i64;
    /// The value found, and the one left.
    type Op = (i64, i64);
    type Metadata = ();

    fn init() -> i64 {
        0
    }

    fn step(state: &i64, &(found, left): &(i64, i64)) -> (bool, i64) {
        (*state == found, left)
    }
}

/// Conditional writes and serial reads are linearizable.
pub fn conditions(history: &[Operation]) -> Result<(), String> {
    for key in 0..KEYS {
        let own = || {
            history
                .iter()
                .filter(|it| it.key == key && matches!(it.request, Request::Swap { .. } | Request::ReadSerially))
        };
        // Values are unique and are expected only once seen, so a swap with no answer matters only if its value was seen.
        let was_seen = |value| own().any(|other| other.answer == Answer::Value(value));
        let operations = own().filter_map(|it| {
            let (op, end) = match (it.request, it.answer) {
                (Request::Swap { expected, new }, Answer::Value(found)) if found == expected => {
                    ((found, new), it.answered)
                }
                (_, Answer::Value(found)) => ((found, found), it.answered),
                (Request::Swap { expected, new }, Answer::Unknown) if was_seen(new) => {
                    ((expected, new), Duration::from_hours(1))
                }
                _ => return None,
            };
            let (call_time, return_time) = (it.sent.as_micros() as i64, (end + TICK).as_micros() as i64);
            Some(porcupine_rs::Operation::<Register> { client_id: None, call_time, return_time, op, metadata: None })
        });
        if !check_operations(&Vec::from_iter(operations)) {
            return Err(format!("the conditional writes of key {key} are not linearizable"));
        }
    }
    Ok(())
}
