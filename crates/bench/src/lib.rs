//! `helenus bench`: a load generator for any CQL server that checks every answer.
//!
//! A workload (`workloads`) is a numbered sequence of operations on one table. Every value is a pure function of its
//! key (`data`), so a reader knows the right answer without remembering what was written, even by another process. The
//! `ledger` records on the server how far each table has been filled; a workload that needs a full table fills it first,
//! untimed. A `pass` then keeps a fixed number of requests in flight, and ends in a `report`.
//!
//! The client is the stock `scylla` driver on one thread (`client`). It is kept as cheap as that driver allows, because a
//! slow client sends small bursts, and a server's cost per request depends on the size of its bursts.
//!
//! Two instruments stand beside it: `raw`, a cheaper client for the point workloads, and `echo`, a server that does no work.

mod args;
mod client;
mod credentials;
mod data;
mod echo;
mod encryption;
mod ledger;
pub mod one_node;
mod pass;
mod raw;
mod report;
mod workloads;

use std::io;

use anyhow::{Context, Result, ensure};
use tokio::runtime::Runtime;

pub use args::Args;
use client::Client;
pub use credentials::Credentials;
pub use encryption::Encryption;
use ledger::Ledger;
use pass::Pass;
use raw::Raw;
use report::Report;
use workloads::{Role, Table, WORKLOADS, Workload, points};

/// Runs the workloads in order and prints a report for each. Fails on the first error or wrong answer.
///
/// Builds its own runtime, so it must not be called from inside one. `--echo` runs on the one that a node would have.
pub fn run(args: Args, node_runtime: fn() -> io::Result<Runtime>) -> Result<()> {
    if args.list {
        return report::list(WORKLOADS, args.rows, args.json);
    }
    if args.echo {
        return node_runtime()?.block_on(echo::serve(args.address()));
    }
    for Workload { name, .. } in &args.workloads {
        ensure!(args.raw.is_none() || points::RAW.iter().any(|raw| raw.name == *name), "--raw cannot send {name}");
    }
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let client = Client::connect(&args).await?;
        let ledger = Ledger::open(&client, args.rows).await?;
        for workload in &args.workloads {
            let report = run_workload(workload, &client, &ledger, &args).await;
            report.with_context(|| format!("workload {} failed", workload.name))?.print(args.json)?;
        }
        Ok(())
    })
}

async fn run_workload(workload: &Workload, client: &Client, ledger: &Ledger<'_>, args: &Args) -> Result<Report> {
    let written = match workload.table {
        Some(table) if workload.role == Role::Loads => ledger.written(table).await?,
        Some(table) => fill(table, client, ledger, args.rows).await?,
        None => 0,
    };
    let operations = args.operations.or(workload.operations_to_fill(args.rows)).unwrap_or(workload.operations);
    let counted_table = workload.table.filter(|_| workload.role != Role::Uses);
    let first = match counted_table {
        Some(_) => written,
        None => args.seed.unwrap_or_else(|| fastrand::u32(..)).into(),
    };
    let pass = Pass {
        label: workload.name,
        client,
        raw: args.raw.map(|connections| Raw {
            address: args.address(),
            keyspace: &args.keyspace,
            consistency: args.consistency.into(),
            connections: connections.into(),
        }),
        rows: args.rows,
        written,
        operations: first..first + operations,
        in_flight: args.concurrency.map_or(workload.in_flight, usize::from),
        rate: args.rate,
        wait: args.wait,
    };
    let measurement = match counted_table {
        Some(table) => ledger.advance(table, &pass, workload.run).await?,
        None => (workload.run)(&pass).await?,
    };
    Ok(Report::new(workload, &pass, &measurement))
}

/// Writes whatever `table` still lacks, and returns how many operations have been written to it.
async fn fill(table: &Table, client: &Client, ledger: &Ledger<'_>, rows: u64) -> Result<u64> {
    const IN_FLIGHT: usize = 128;
    let (written, full) = (ledger.written(table).await?, (table.operations_to_fill)(rows));
    if written < full {
        let pass = Pass {
            label: "loading",
            client,
            raw: None,
            rows,
            written,
            operations: written..full,
            in_flight: IN_FLIGHT,
            rate: None,
            wait: false,
        };
        ledger.advance(table, &pass, table.fill).await?;
    }
    Ok(written.max(full))
}
