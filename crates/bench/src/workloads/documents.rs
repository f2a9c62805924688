//! Rows of several types, written and read as JSON.

use anyhow::Result;

use super::{Role, Table, Workload, feature_rows};
use crate::data::{check, pick, scramble};
use crate::pass::{Measurement, Pass};

static TABLE: Table = Table {
    name: "documents",
    schema: || {
        vec![
            "CREATE TABLE documents (id bigint PRIMARY KEY, active boolean, name text, score double, tags set<text>)"
                .into(),
        ]
    },
    operations_to_fill: feature_rows,
    fill: |pass| Box::pin(write(pass)),
};

/// Spelled as `SELECT JSON` spells it.
fn document(id: u64) -> String {
    let random = scramble(id);
    let (active, score, group) = (random.is_multiple_of(2), random % 1000, random % 97);
    format!(
        r#"{{"id": {id}, "active": {active}, "name": "user {random:016x}", "score": {score}.5, "tags": ["all", "group {group}"]}}"#
    )
}

pub static WRITE: Workload = Workload {
    name: "json-write",
    about: "Insert one row from JSON",
    table: Some(&TABLE),
    role: Role::Loads,
    in_flight: 256,
    operations: 100_000,
    unit: "request",
    run: |pass| Box::pin(write(pass)),
};

async fn write(pass: &Pass<'_>) -> Result<Measurement> {
    let insert = pass.client.prepare("INSERT INTO documents JSON ?").await?;
    pass.drive(async |operation| {
        pass.client.write(&insert, (document(operation % feature_rows(pass.rows)),)).await?;
        Ok(1)
    })
    .await
}

pub static READ: Workload = Workload {
    name: "json-read",
    about: "Read a random row as JSON",
    table: Some(&TABLE),
    role: Role::Uses,
    in_flight: 256,
    operations: 100_000,
    unit: "request",
    run: |pass| Box::pin(read(pass)),
};

async fn read(pass: &Pass<'_>) -> Result<Measurement> {
    let select = pass.client.prepare("SELECT JSON * FROM documents WHERE id = ?").await?;
    pass.drive(async |operation| {
        let id = pick(operation, feature_rows(pass.rows));
        check(id, pass.client.read(&select, (id as i64,)).await?.single_row::<(&str,)>()?.0, document(id))?;
        Ok(1)
    })
    .await
}
