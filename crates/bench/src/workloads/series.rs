//! A thousand time series, each one partition with a 34-byte value for every minute.

use std::array;

use anyhow::Result;
use scylla::response::query_result::QueryRowsResult;
use scylla::statement::batch::{Batch, BatchType};

use super::{Role, Table, Workload};
use crate::data::{Value, check, pick, scramble, value};
use crate::pass::{Measurement, Pass};

const SERIES: u64 = 1000;
const BATCH_ROWS: usize = 10;
const SLICE_ROWS: i64 = 50;
const HOUR_ROWS: i64 = 60;
const GROUPS: usize = 10;

static TABLE: Table = Table {
    name: "series",
    schema: || vec!["CREATE TABLE series (id int, minute bigint, value blob, PRIMARY KEY (id, minute))".into()],
    operations_to_fill: batches,
    fill: |pass| Box::pin(batch(pass)),
};

/// The length of each series. Its rows are a quarter as big as those of `points`, so the table has four times as many.
fn minutes(rows: u64) -> u64 {
    (rows * 4 / SERIES).max(HOUR_ROWS as u64).next_multiple_of(BATCH_ROWS as u64)
}

fn batches(rows: u64) -> u64 {
    minutes(rows) / BATCH_ROWS as u64 * SERIES
}

fn reading(id: i32, minute: i64) -> Value {
    value(minute as u64 * SERIES + id as u64, 0)
}

/// The first minute of a random window of `length` minutes.
fn pick_window(pass: &Pass, operation: u64, length: i64) -> i64 {
    pick(scramble(operation), minutes(pass.rows) - length as u64 + 1) as i64
}

pub static BATCH: Workload = Workload {
    name: "batch",
    about: "Append a batch of 10 rows to one partition",
    table: Some(&TABLE),
    role: Role::Loads,
    in_flight: 64,
    operations: 60_000,
    unit: "request",
    run: |pass| Box::pin(batch(pass)),
};

async fn batch(pass: &Pass<'_>) -> Result<Measurement> {
    let insert = pass.client.prepare("INSERT INTO series (id, minute, value) VALUES (?, ?, ?)").await?;
    let batch = Batch::new_with_statements(BatchType::Unlogged, vec![insert.into(); BATCH_ROWS]);
    pass.drive(async |operation| {
        let number = operation % batches(pass.rows);
        let (id, first) = ((number % SERIES) as i32, (number / SERIES) as usize * BATCH_ROWS);
        let rows: [_; BATCH_ROWS] = array::from_fn(|row| {
            let minute = (first + row) as i64;
            (id, minute, reading(id, minute))
        });
        pass.client.write_batch(&batch, &rows).await?;
        Ok(1)
    })
    .await
}

pub static SLICE: Workload = Workload {
    name: "slice",
    about: "Read 50 rows onward from a random place in a partition",
    table: Some(&TABLE),
    role: Role::Uses,
    in_flight: 64,
    operations: 30_000,
    unit: "request",
    run: |pass| Box::pin(slice(pass, "minute >= ?", |first, row| first + row)),
};

pub static REVERSED_SLICE: Workload = Workload {
    name: "reversed-slice",
    about: "Read 50 rows backward from a random place in a partition",
    table: Some(&TABLE),
    role: Role::Uses,
    in_flight: 64,
    operations: 30_000,
    unit: "request",
    run: |pass| Box::pin(slice(pass, "minute <= ? ORDER BY minute DESC", |first, row| first + SLICE_ROWS - 1 - row)),
};

/// `minute_of` gives the minute of the answer's nth row, from the earliest minute in the answer.
async fn slice(pass: &Pass<'_>, clause: &str, minute_of: impl Fn(i64, i64) -> i64) -> Result<Measurement> {
    let cql = format!("SELECT minute, value FROM series WHERE id = ? AND {clause} LIMIT {SLICE_ROWS}");
    let select = pass.client.prepare(&cql).await?;
    pass.drive(async |operation| {
        let (id, first) = (pick(operation, SERIES) as i32, pick_window(pass, operation, SLICE_ROWS));
        let answer = pass.client.read(&select, (id, minute_of(first, 0))).await?;
        check((id, first), answer.rows_num() as i64, SLICE_ROWS)?;
        for (row, answer) in (0..).zip(answer.rows::<(i64, &[u8])>()?) {
            let minute = minute_of(first, row);
            check(id, answer?, (minute, reading(id, minute).as_slice()))?;
        }
        Ok(1)
    })
    .await
}

pub static HOUR: Workload = Workload {
    name: "hour",
    about: "Count one hour of each of 1,000 series, naming no partition",
    table: Some(&TABLE),
    role: Role::Uses,
    in_flight: 1,
    operations: 20,
    unit: "row",
    run: |pass| Box::pin(hour(pass)),
};

async fn hour(pass: &Pass<'_>) -> Result<Measurement> {
    let cql = "SELECT count(*) FROM series WHERE minute >= ? AND minute < ? ALLOW FILTERING";
    let select = pass.client.prepare(cql).await?;
    pass.drive(async |operation| {
        let first = pick_window(pass, operation, HOUR_ROWS);
        let mut count = 0;
        let on_page = |page: &QueryRowsResult| {
            count += page.single_row::<(i64,)>()?.0;
            Ok(())
        };
        pass.client.read_pages(&select, (first, first + HOUR_ROWS), on_page).await?;
        check(first, count, HOUR_ROWS * SERIES as i64)?;
        Ok(count as u64)
    })
    .await
}

pub static GROUP_BY: Workload = Workload {
    name: "group-by",
    about: "Count, sum, min and max over one hour of 10 series, grouped by series",
    table: Some(&TABLE),
    role: Role::Uses,
    in_flight: 16,
    operations: 2000,
    unit: "row",
    run: |pass| Box::pin(group_by(pass)),
};

async fn group_by(pass: &Pass<'_>) -> Result<Measurement> {
    let cql = "SELECT id, count(value), sum(minute), min(minute), max(minute) FROM series \
               WHERE id IN ? AND minute >= ? AND minute <= ? GROUP BY id";
    let select = pass.client.prepare(cql).await?;
    pass.drive(async |operation| {
        let first_id = pick(operation, SERIES - GROUPS as u64 + 1) as i32;
        let ids: [i32; GROUPS] = array::from_fn(|group| first_id + group as i32);
        let first = pick_window(pass, operation, HOUR_ROWS);
        let last = first + HOUR_ROWS - 1;
        let answer = pass.client.read(&select, (ids.as_slice(), first, last)).await?;
        let groups = answer.rows::<(i32, i64, i64, i64, i64)>()?.collect::<Result<Vec<_>, _>>()?;
        check(ids, groups, ids.map(|id| (id, HOUR_ROWS, (first + last) * HOUR_ROWS / 2, first, last)))?;
        Ok(GROUPS as u64 * HOUR_ROWS as u64)
    })
    .await
}
