//! The life of a table in a test suite.

use anyhow::Result;

use super::{Role, Workload};
use crate::data::check;
use crate::pass::{Measurement, Pass};

const ROWS: i64 = 100;

pub static CYCLE: Workload = Workload {
    name: "table-cycle",
    about: "Create a table, fill it with 100 rows, truncate it and drop it",
    table: None,
    role: Role::Uses,
    in_flight: 1,
    operations: 10,
    unit: "cycle",
    run: |pass| Box::pin(cycle(pass)),
};

async fn cycle(pass: &Pass<'_>) -> Result<Measurement> {
    let client = pass.client;
    pass.drive(async |operation| {
        let table = format!("cycle_{operation}");
        let count = async || {
            let answer = client.query(format!("SELECT count(*) FROM {table} WHERE k = 0")).await?;
            anyhow::Ok(answer.single_row::<(i64,)>()?.0)
        };
        let inserts: String =
            (0..ROWS).map(|row| format!("INSERT INTO {table} (k, c, v) VALUES (0, {row}, 'row {row}'); ")).collect();

        client.define(&format!("CREATE TABLE {table} (k int, c int, v text, PRIMARY KEY (k, c))")).await?;
        client.run(&format!("BEGIN UNLOGGED BATCH {inserts}APPLY BATCH")).await?;
        check("the rows written", count().await?, ROWS)?;
        client.run(&format!("TRUNCATE {table}")).await?;
        check("the rows left by TRUNCATE", count().await?, 0)?;
        client.define(&format!("DROP TABLE {table}")).await?;
        Ok(1)
    })
    .await
}
