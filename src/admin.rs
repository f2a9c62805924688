//! The commands that act on a running node. Each is one `ADMIN` statement, sent to its CQL port.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use clap::ArgAction;
use scylla::client::execution_profile::ExecutionProfile;
use scylla::client::session_builder::SessionBuilder;
use scylla::errors::{ExecutionError, RequestAttemptError};
use scylla::policies::retry::FallthroughRetryPolicy;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    /// The node's address
    #[arg(short, long, value_name = "IP", default_value = "127.0.0.1")]
    host: IpAddr,
    /// The node's CQL port
    #[arg(short, long, default_value_t = 9042)]
    port: u16,
    /// Only this keyspace
    keyspace: Option<String>,
    /// Only these tables of it
    tables: Vec<String>,
    /// Print help
    // As in nodetool, -h is the host.
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,
}

/// Returns once the node has done the work, however long that takes.
pub fn run(verb: &str, args: &Args) -> Result<()> {
    let quote = |name: &String| format!("\"{}\"", name.replace('"', "\"\""));
    let keyspace = args.keyspace.as_ref().map(quote).unwrap_or_default();
    let tables = args.tables.iter().map(quote).collect::<Vec<_>>().join(", ");
    let statement = format!("ADMIN {verb} {keyspace} {tables}");
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(send(SocketAddr::new(args.host, args.port), statement))
}

async fn send(address: SocketAddr, statement: String) -> Result<()> {
    let profile = ExecutionProfile::builder().request_timeout(None).retry_policy(Arc::new(FallthroughRetryPolicy));
    let session = SessionBuilder::new()
        .known_node_addr(address)
        .default_execution_profile_handle(profile.build().into_handle())
        .fetch_schema_metadata(false)
        .build()
        .await
        .with_context(|| format!("cannot connect to a node at {address}"))?;
    match session.query_unpaged(statement, ()).await {
        Ok(_) => Ok(()),
        Err(ExecutionError::LastAttemptError(RequestAttemptError::DbError(_, message))) => bail!(message),
        Err(error) => Err(error).with_context(|| format!("no answer from {address}")),
    }
}
