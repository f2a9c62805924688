//! Queues, each one partition whose consumed messages are deleted one by one.

use anyhow::Result;

use super::{Role, Table, Workload};
use crate::data::{Value, check, pick, timestamp, value};
use crate::pass::{Measurement, Pass};

const MESSAGES: u64 = 1000;
/// Past 1,000 tombstones Cassandra would pay for logging a warning with each read.
const CONSUMED: u64 = 900;
const HEAD_ROWS: u64 = 10;

static TABLE: Table = Table {
    name: "queues",
    schema: || vec!["CREATE TABLE queues (id int, position bigint, message blob, PRIMARY KEY (id, position))".into()],
    operations_to_fill: writes,
    fill: |pass| Box::pin(write(pass)),
};

fn queues(rows: u64) -> u64 {
    rows.div_ceil(MESSAGES)
}

fn writes(rows: u64) -> u64 {
    queues(rows) * (MESSAGES + CONSUMED)
}

fn message(queue: u64, position: u64) -> Value {
    value(queue * MESSAGES + position, 0)
}

pub static WRITE: Workload = Workload {
    name: "queue-write",
    about: "Append a row to a queue, or delete one from its head",
    table: Some(&TABLE),
    role: Role::Loads,
    in_flight: 256,
    operations: 200_000,
    unit: "request",
    run: TABLE.fill,
};

/// The timestamps make a delete win even if it overtakes its insert.
async fn write(pass: &Pass<'_>) -> Result<Measurement> {
    let insert = "INSERT INTO queues (id, position, message) VALUES (?, ?, ?) USING TIMESTAMP ?";
    let insert = pass.client.prepare(insert).await?;
    let delete = pass.client.prepare("DELETE FROM queues USING TIMESTAMP ? WHERE id = ? AND position = ?").await?;
    let queues = queues(pass.rows);
    pass.drive(async |operation| {
        let number = operation % writes(pass.rows);
        let (queue, step, at) = (number % queues, number / queues, timestamp(number));
        match step.checked_sub(MESSAGES) {
            None => pass.client.write(&insert, (queue as i32, step as i64, message(queue, step), at)).await?,
            Some(position) => pass.client.write(&delete, (at, queue as i32, position as i64)).await?,
        }
        Ok(1)
    })
    .await
}

pub static READ: Workload = Workload {
    name: "queue-read",
    about: "Read the first 10 rows of a queue, past 900 deleted ones",
    role: Role::Uses,
    in_flight: 32,
    operations: 8000,
    run: |pass| Box::pin(read(pass)),
    ..WRITE
};

async fn read(pass: &Pass<'_>) -> Result<Measurement> {
    let cql = format!("SELECT position, message FROM queues WHERE id = ? LIMIT {HEAD_ROWS}");
    let select = pass.client.prepare(&cql).await?;
    pass.drive(async |operation| {
        let queue = pick(operation, queues(pass.rows));
        let answer = pass.client.read(&select, (queue as i32,)).await?;
        check(queue, answer.rows_num() as u64, HEAD_ROWS)?;
        for (position, row) in (CONSUMED..).zip(answer.rows::<(i64, &[u8])>()?) {
            check(queue, row?, (position as i64, message(queue, position).as_slice()))?;
        }
        Ok(1)
    })
    .await
}
