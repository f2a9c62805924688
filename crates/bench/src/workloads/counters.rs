//! One counter in each partition. Increments go round the table, so their number says what each counter must hold.

use anyhow::Result;
use scylla::value::Counter;

use super::{Role, Table, Workload, feature_rows};
use crate::data::{Key, check, pick};
use crate::pass::{Measurement, Pass};

/// An increment has no answer to check, so this many counters are read back after each pass.
const SAMPLES: u64 = 50;

static TABLE: Table = Table {
    name: "counters",
    schema: || vec!["CREATE TABLE counters (key text PRIMARY KEY, hits counter)".into()],
    operations_to_fill: feature_rows,
    fill: |pass| Box::pin(increment(pass)),
};

pub static INCREMENT: Workload = Workload {
    name: "counter",
    about: "Add to a counter",
    table: Some(&TABLE),
    role: Role::Extends,
    in_flight: 256,
    operations: 60_000,
    unit: "request",
    run: |pass| Box::pin(increment(pass)),
};

async fn increment(pass: &Pass<'_>) -> Result<Measurement> {
    let update = pass.client.prepare("UPDATE counters SET hits = hits + ? WHERE key = ?").await?;
    let select = pass.client.prepare("SELECT hits FROM counters WHERE key = ?").await?;
    let rows = feature_rows(pass.rows);
    let add_one = async |operation| {
        pass.client.write(&update, (Counter(1), Key::new(operation % rows).as_str())).await?;
        Ok(1)
    };
    let measurement = pass.drive(add_one).await?;

    for sample in 0..SAMPLES {
        let row = (pass.operations.start + pick(sample, pass.operation_count())) % rows;
        let (Counter(hits),) = pass.client.read(&select, (Key::new(row).as_str(),)).await?.single_row()?;
        check(row, hits as u64, (pass.operations.end - row).div_ceil(rows))?;
    }
    Ok(measurement)
}
