//! What each table holds, kept on the server so that one run can build on another.
//!
//! A table's entry says for which `--rows` it was made and how many of its numbered writes are done. The entry is absent
//! while a pass is writing, so a table left by an interrupted run, like one of another size, is made afresh.

use anyhow::Result;
use scylla::statement::prepared::PreparedStatement;

use crate::client::Client;
use crate::pass::{Measurement, Pass};
use crate::workloads::{Run, Table};

pub const SELECT: &str = "SELECT size, written FROM ledger WHERE name = ?";
pub const INSERT: &str = "INSERT INTO ledger (name, size, written) VALUES (?, ?, ?)";
pub const DELETE: &str = "DELETE FROM ledger WHERE name = ?";

pub struct Ledger<'a> {
    client: &'a Client,
    rows: u64,
    select: PreparedStatement,
    insert: PreparedStatement,
    delete: PreparedStatement,
}

impl<'a> Ledger<'a> {
    pub async fn open(client: &'a Client, rows: u64) -> Result<Self> {
        client.define("CREATE TABLE IF NOT EXISTS ledger (name text PRIMARY KEY, size bigint, written bigint)").await?;
        Ok(Self {
            client,
            rows,
            select: client.prepare(SELECT).await?,
            insert: client.prepare(INSERT).await?,
            delete: client.prepare(DELETE).await?,
        })
    }

    /// How many of the table's writes are done. Makes the table anew if its contents are not known.
    pub async fn written(&self, table: &Table) -> Result<u64> {
        let entry = self.client.read(&self.select, (table.name,)).await?.maybe_first_row::<(i64, i64)>()?;
        if let Some((size, written)) = entry
            && size as u64 == self.rows
        {
            return Ok(written as u64);
        }
        self.client.define(&format!("DROP TABLE IF EXISTS {}", table.name)).await?;
        for statement in (table.schema)() {
            self.client.define(&statement).await?;
        }
        Ok(0)
    }

    /// Runs a pass of the table's next writes, and records them.
    pub async fn advance(&self, table: &Table, pass: &Pass<'_>, run: Run) -> Result<Measurement> {
        self.client.write(&self.delete, (table.name,)).await?;
        let measurement = run(pass).await?;
        self.client.write(&self.insert, (table.name, self.rows as i64, pass.operations.end as i64)).await?;
        Ok(measurement)
    }
}
