//! Names that the first comer takes, with `IF NOT EXISTS`.

use anyhow::Result;

use super::{Role, Table, Workload, feature_rows};
use crate::data::{Key, check, value};
use crate::pass::{Measurement, Pass};

const INSERT: &str = "INSERT INTO claims (name, owner) VALUES (?, ?)";
/// One claim in this many is for a name that is taken, so that a server must really test the condition.
const LOSE_EVERY: u64 = 10;

static TABLE: Table = Table {
    name: "claims",
    schema: || vec!["CREATE TABLE claims (name text PRIMARY KEY, owner blob)".into()],
    operations_to_fill: feature_rows,
    fill: |pass| Box::pin(fill(pass)),
};

async fn fill(pass: &Pass<'_>) -> Result<Measurement> {
    let insert = pass.client.prepare(INSERT).await?;
    pass.drive(async |row| {
        pass.client.write(&insert, (Key::new(row).as_str(), value(row, 0))).await?;
        Ok(1)
    })
    .await
}

pub static CONDITIONAL_INSERT: Workload = Workload {
    name: "conditional-insert",
    about: "Insert a row if it does not exist; one in ten does",
    table: Some(&TABLE),
    role: Role::Extends,
    in_flight: 64,
    operations: 25_000,
    unit: "request",
    run: |pass| Box::pin(claim(pass)),
};

async fn claim(pass: &Pass<'_>) -> Result<Measurement> {
    let insert = pass.client.prepare(&format!("{INSERT} IF NOT EXISTS")).await?;
    pass.drive(async |operation| {
        let loses = operation % LOSE_EVERY == 0;
        let row = if loses { operation / LOSE_EVERY % feature_rows(pass.rows) } else { operation };
        let name = Key::new(row);
        let answer = pass.client.read(&insert, (name.as_str(), value(operation, 1))).await?;
        if loses {
            check(row, answer.single_row::<(bool, &str, &[u8])>()?, (false, name.as_str(), value(row, 0).as_slice()))?;
        } else {
            check(row, answer.single_row::<(bool,)>()?, (true,))?;
        }
        Ok(1)
    })
    .await
}
