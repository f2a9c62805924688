//! One row in each partition: a text key and five 34-byte values.

use std::array;

use anyhow::{Context, Result};
use scylla::response::query_result::QueryRowsResult;

use super::{Role, Table, Workload};
use crate::data::{Key, Value, check, pick, pick_skewed, value};
use crate::pass::{Measurement, Pass};
use crate::raw::{Operations, VOID, put_cell};

type Row<'a> = (&'a str, &'a [u8], &'a [u8], &'a [u8], &'a [u8], &'a [u8]);

const SELECT: &str = "SELECT key, c0, c1, c2, c3, c4 FROM points";
pub const SELECT_BY_KEY: &str = "SELECT key, c0, c1, c2, c3, c4 FROM points WHERE key = ?";
pub const INSERT: &str = "INSERT INTO points (key, c0, c1, c2, c3, c4) VALUES (?, ?, ?, ?, ?, ?)";
/// A scan splits the ring into ranges of between one and two times this many rows.
const ROWS_PER_RANGE: u64 = 10_000;

static TABLE: Table = Table {
    name: "points",
    schema: || vec!["CREATE TABLE points (key text PRIMARY KEY, c0 blob, c1 blob, c2 blob, c3 blob, c4 blob)".into()],
    operations_to_fill: |rows| rows,
    fill: |pass| Box::pin(write(pass)),
};

/// The workloads that `--raw` can send.
pub static RAW: [&Workload; 3] = [&WRITE, &READ, &SKEWED_READ];

pub static WRITE: Workload = Workload {
    name: "write",
    about: "Insert one row",
    table: Some(&TABLE),
    role: Role::Loads,
    in_flight: 256,
    operations: 200_000,
    unit: "request",
    run: |pass| Box::pin(write(pass)),
};

async fn write(pass: &Pass<'_>) -> Result<Measurement> {
    if let Some(raw) = &pass.raw {
        return raw.drive(pass, RawWrites { rows: pass.rows }).await;
    }
    let insert = pass.client.prepare(INSERT).await?;
    pass.drive(async |operation| {
        let row = operation % pass.rows;
        let [c0, c1, c2, c3, c4] = &values(row);
        pass.client.write(&insert, (Key::new(row).as_str(), c0, c1, c2, c3, c4)).await?;
        Ok(1)
    })
    .await
}

pub static READ: Workload = Workload {
    name: "read",
    about: "Read one row by a uniformly random key",
    table: Some(&TABLE),
    role: Role::Uses,
    in_flight: 256,
    operations: 150_000,
    unit: "request",
    run: |pass| Box::pin(read(pass, pick)),
};

pub static SKEWED_READ: Workload = Workload {
    name: "skewed-read",
    about: "Read one row by a key drawn by Zipf's law",
    run: |pass| Box::pin(read(pass, pick_skewed)),
    ..READ
};

async fn read(pass: &Pass<'_>, pick: impl Fn(u64, u64) -> u64) -> Result<Measurement> {
    if let Some(raw) = &pass.raw {
        return raw.drive(pass, RawReads { row_of: |operation| pick(operation, pass.rows) }).await;
    }
    let select = pass.client.prepare(SELECT_BY_KEY).await?;
    pass.drive(async |operation| {
        let row = pick(operation, pass.rows);
        check_only_row(&pass.client.read(&select, (Key::new(row).as_str(),)).await?, row)?;
        Ok(1)
    })
    .await
}

pub static UNPREPARED_READ: Workload = Workload {
    name: "unprepared-read",
    about: "Read one row with the key in the statement's text",
    table: Some(&TABLE),
    role: Role::Uses,
    in_flight: 256,
    operations: 100_000,
    unit: "request",
    run: |pass| Box::pin(unprepared_read(pass)),
};

async fn unprepared_read(pass: &Pass<'_>) -> Result<Measurement> {
    pass.drive(async |operation| {
        let row = pick(operation, pass.rows);
        let select = [SELECT, " WHERE key = '", Key::new(row).as_str(), "'"].concat();
        check_only_row(&pass.client.query(select).await?, row)?;
        Ok(1)
    })
    .await
}

pub static SCAN: Workload = Workload {
    name: "scan",
    about: "Page through a token range of 10,000 to 20,000 rows",
    table: Some(&TABLE),
    role: Role::Uses,
    in_flight: 4,
    operations: 50,
    unit: "row",
    run: |pass| Box::pin(scan(pass)),
};

async fn scan(pass: &Pass<'_>) -> Result<Measurement> {
    // Ranges are named by their tokens' top bits. The driver's own Murmur3 says how many rows each must have.
    let bits = (pass.rows / ROWS_PER_RANGE).max(2).ilog2();
    let shift = 64 - bits;
    let by_key = pass.client.prepare(SELECT_BY_KEY).await?;
    let mut rows_in_range = vec![0; 1 << bits];
    for row in 0..pass.rows {
        let token = by_key.calculate_token(&(Key::new(row).as_str(),))?.context("the server named no partition key")?;
        rows_in_range[(token.value() as u64 >> shift) as usize] += 1;
    }

    let select = pass.client.prepare(&format!("{SELECT} WHERE token(key) >= ? AND token(key) <= ?")).await?;
    pass.drive(async |operation| {
        let range = operation % (1 << bits);
        let first = (range << shift) as i64;
        let tokens = (first, first | (u64::MAX >> bits) as i64);
        let mut count = 0;
        let on_page = |page: &QueryRowsResult| {
            count += page.rows_num() as u64;
            page.rows::<Row>()?.try_for_each(|answer| {
                let answer = answer?;
                check_row(answer, answer.0.parse()?)
            })
        };
        pass.client.read_pages(&select, tokens, on_page).await?;
        check(tokens, count, rows_in_range[range as usize])?;
        Ok(count)
    })
    .await
}

pub static COUNT: Workload = Workload {
    name: "count",
    about: "Count all rows",
    table: Some(&TABLE),
    role: Role::Uses,
    in_flight: 1,
    operations: 1,
    unit: "row",
    run: |pass| Box::pin(count(pass)),
};

async fn count(pass: &Pass<'_>) -> Result<Measurement> {
    let select = pass.client.prepare("SELECT count(*) FROM points").await?;
    pass.drive(async |_| {
        let mut count = 0;
        let on_page = |page: &QueryRowsResult| {
            count += page.single_row::<(i64,)>()?.0 as u64;
            Ok(())
        };
        pass.client.read_pages(&select, (), on_page).await?;
        check("count(*)", count, pass.rows)?;
        Ok(count)
    })
    .await
}

pub static FILTER: Workload = Workload {
    name: "filter",
    about: "Find one row among all by a column that is not in the key",
    table: Some(&TABLE),
    role: Role::Uses,
    in_flight: 1,
    operations: 1,
    unit: "row",
    run: |pass| Box::pin(filter(pass)),
};

async fn filter(pass: &Pass<'_>) -> Result<Measurement> {
    let select = pass.client.prepare(&format!("{SELECT} WHERE c2 = ? ALLOW FILTERING")).await?;
    pass.drive(async |operation| {
        let row = pick(operation, pass.rows);
        let mut found = 0;
        let on_page = |page: &QueryRowsResult| {
            found += page.rows_num();
            page.rows::<Row>()?.try_for_each(|answer| check_row(answer?, row))
        };
        pass.client.read_pages(&select, (value(row, 2),), on_page).await?;
        check("the number of matches", found, 1)?;
        Ok(pass.rows)
    })
    .await
}

struct RawWrites {
    rows: u64,
}

impl Operations for RawWrites {
    const STATEMENT: &str = INSERT;
    const MARKERS: u16 = 6;

    fn bind(&self, operation: u64, out: &mut Vec<u8>) {
        put_row(out, operation % self.rows);
    }

    fn expect(&self, _: u64, out: &mut Vec<u8>) {
        out.extend_from_slice(VOID);
    }
}

struct RawReads<F> {
    row_of: F,
}

impl<F: Fn(u64) -> u64> Operations for RawReads<F> {
    const STATEMENT: &str = SELECT_BY_KEY;
    const MARKERS: u16 = 1;

    fn bind(&self, operation: u64, out: &mut Vec<u8>) {
        put_cell(out, Key::new((self.row_of)(operation)).as_str().as_bytes());
    }

    /// The number of rows, and the one row.
    fn expect(&self, operation: u64, out: &mut Vec<u8>) {
        out.extend_from_slice(&1i32.to_be_bytes());
        put_row(out, (self.row_of)(operation));
    }
}

fn put_row(out: &mut Vec<u8>, row: u64) {
    put_cell(out, Key::new(row).as_str().as_bytes());
    values(row).iter().for_each(|value| put_cell(out, value));
}

pub fn values(row: u64) -> [Value; 5] {
    array::from_fn(|column| value(row, column))
}

fn check_only_row(answer: &QueryRowsResult, row: u64) -> Result<()> {
    check_row(answer.single_row().with_context(|| format!("wrong answer for {row}"))?, row)
}

fn check_row((key, c0, c1, c2, c3, c4): Row, row: u64) -> Result<()> {
    check(row, key, Key::new(row).as_str())?;
    check(row, [c0, c1, c2, c3, c4], values(row))
}
