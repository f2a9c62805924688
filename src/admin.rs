//! The commands that act on a running node. Each is one `ADMIN` statement, sent to its CQL port.

use std::io::{Write, stdout};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use bench::Credentials;
use clap::ArgAction;
use scylla::client::execution_profile::ExecutionProfile;
use scylla::client::session_builder::SessionBuilder;
use scylla::errors::{ExecutionError, RequestAttemptError};
use scylla::policies::host_filter::AllowListHostFilter;
use scylla::policies::retry::FallthroughRetryPolicy;
use scylla::value::Row;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the nodes of a cluster, with their state, load and share of the ring
    Status(Keyspace),
    /// Describe one node
    Info(Node),
    /// List the tokens of a cluster
    Ring(Keyspace),
    /// Give a cluster's name, schema versions and keyspaces
    Describecluster(Node),
    /// List the replicas of a partition
    Getendpoints {
        #[command(flatten)]
        node: Node,
        keyspace: String,
        table: String,
        /// The partition key, with colons between the values of its columns
        #[arg(allow_hyphen_values = true)]
        key: String,
    },
    /// Give what a node knows of each node
    Gossipinfo(Node),
    /// Write a running node's memtables to SSTables
    Flush(Tables),
    /// Merge a running node's SSTables
    Compact(Tables),
    /// Check every checksum of a running node's SSTables
    Verify(Tables),
    /// Save what can be read of damaged SSTables, and say what cannot
    Scrub(Tables),
    /// Make a table's indexes anew on a running node
    #[command(name = "rebuild_index")]
    RebuildIndex {
        #[command(flatten)]
        node: Node,
        /// A keyspace, a table, and one or more of its indexes
        #[arg(value_name = "NAME")]
        names: Vec<String>,
    },
    /// Say whether every node has built a materialized view, and fail if not
    Viewbuildstatus {
        #[command(flatten)]
        node: Node,
        /// KEYSPACE VIEW, or KEYSPACE.VIEW
        #[arg(value_name = "NAME")]
        names: Vec<String>,
    },
    /// Show how far a running node has come in building the indexes and views of tables
    Buildstatus(Tables),
    /// Keep tables as they are now, by hard links
    Snapshot {
        /// The snapshot's name [default: the time]
        #[arg(short, long)]
        tag: Option<String>,
        #[command(flatten)]
        tables: Tables,
    },
    /// List the tables in each snapshot
    Listsnapshots(Tables),
    /// Remove snapshots
    Clearsnapshot {
        /// The snapshot's name
        #[arg(short, long, required_unless_present = "all", conflicts_with = "all")]
        tag: Option<String>,
        /// Remove every snapshot
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        node: Node,
    },
    /// Give tables the rows that they have in a snapshot, creating any that have been dropped
    Restore {
        /// The snapshot's name
        #[arg(short, long)]
        tag: String,
        #[command(flatten)]
        tables: Tables,
    },
}

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Node {
    /// The node's address
    #[arg(short, long, value_name = "IP", default_value = "127.0.0.1")]
    host: IpAddr,
    /// The node's CQL port
    #[arg(short, long, default_value_t = 9042)]
    port: u16,
    #[command(flatten)]
    credentials: Credentials,
    /// Print help
    // As in nodetool, -h is the host.
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,
}

#[derive(clap::Args)]
pub struct Keyspace {
    #[command(flatten)]
    node: Node,
    /// Give ownership under this keyspace's replication
    keyspace: Option<String>,
}

#[derive(clap::Args)]
pub struct Tables {
    #[command(flatten)]
    node: Node,
    /// Only this keyspace
    keyspace: Option<String>,
    /// Only these tables of it
    tables: Vec<String>,
}

/// Returns once the node has done the work, however long that takes.
pub fn run(command: &Command) -> Result<()> {
    let quoted = |tag: &String| format!("'{}'", tag.replace('\'', "''"));
    let report = match command {
        Command::Status(it) => it.node.ask(&format!("STATUS {}", it.keyspace.as_ref().map(name).unwrap_or_default())),
        Command::Ring(it) => it.node.ask(&format!("RING {}", it.keyspace.as_ref().map(name).unwrap_or_default())),
        Command::Info(node) => node.ask("INFO"),
        Command::Describecluster(node) => node.ask("DESCRIBECLUSTER"),
        Command::Gossipinfo(node) => node.ask("GOSSIPINFO"),
        Command::Getendpoints { node, keyspace, table, key } => {
            node.ask(&format!("GETENDPOINTS {} {} {}", quoted(key), name(keyspace), name(table)))
        }
        Command::Flush(tables) => tables.ask("FLUSH"),
        Command::Compact(tables) => tables.ask("COMPACT"),
        Command::Verify(tables) => tables.ask("VERIFY"),
        Command::Scrub(tables) => tables.ask("SCRUB"),
        Command::RebuildIndex { node, names } => node.ask(&rebuild_index(names)?),
        Command::Viewbuildstatus { node, names } => node.ask(&view_build_status(names)?),
        Command::Buildstatus(tables) => tables.ask("BUILDSTATUS"),
        Command::Snapshot { tag, tables } => {
            tables.ask(&format!("SNAPSHOT {}", tag.as_ref().map(quoted).unwrap_or_default()))
        }
        Command::Listsnapshots(tables) => tables.ask("LISTSNAPSHOTS"),
        Command::Clearsnapshot { tag, node, .. } => {
            node.ask(&format!("CLEARSNAPSHOT {}", tag.as_ref().map_or("ALL".into(), quoted)))
        }
        Command::Restore { tag, tables } => tables.ask(&format!("RESTORE {}", quoted(tag))),
    }?;
    let (places, out) = (report.len().saturating_sub(1), &mut stdout());
    match command {
        Command::Verify(_) | Command::Scrub(_) if places == 0 => writeln!(out, "no damage found")?,
        _ if report.first().is_some_and(|names| *names == ["line"]) => {
            report[1..].iter().flatten().try_for_each(|line| writeln!(out, "{line}"))?;
        }
        _ => print(&report, out)?,
    }
    match command {
        Command::Verify(_) => ensure!(places == 0, "found damage; `helenus scrub` saves the rest of these files"),
        Command::Viewbuildstatus { .. } => ensure!(places == 1, "the view is not built"),
        Command::Scrub(_) if places > 0 => {
            writeln!(
                out,
                "What these parts held is lost, deletions too. A pre-scrub snapshot has the files as they were."
            )?;
        }
        _ => {}
    }
    Ok(())
}

/// As for nodetool, an index may be given as `table.index`.
fn rebuild_index(names: &[String]) -> Result<String> {
    let Some(([keyspace, table], indexes @ [_, ..])) = names.split_first_chunk() else {
        bail!("rebuild_index requires ks, cf and idx args");
    };
    let indexes = indexes.iter().map(|index| name(index.strip_prefix(&format!("{table}.")).unwrap_or(index)));
    Ok(format!("REBUILD_INDEX ({}) {} {}", Vec::from_iter(indexes).join(", "), name(keyspace), name(table)))
}

fn view_build_status(names: &[String]) -> Result<String> {
    match Vec::from_iter(names.iter().flat_map(|names| names.split('.')))[..] {
        [keyspace, view] => Ok(format!("VIEWBUILDSTATUS {} {}", name(keyspace), name(view))),
        _ => bail!("viewbuildstatus requires keyspace and view name arguments"),
    }
}

fn name(name: impl AsRef<str>) -> String {
    format!("\"{}\"", name.as_ref().replace('"', "\"\""))
}

/// The names of the columns and then the rows, or nothing.
type Report = Vec<Vec<String>>;

fn print(report: &Report, out: &mut impl Write) -> Result<()> {
    let width = |column: usize| report.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths = Vec::from_iter((0..report.first().map_or(0, Vec::len)).map(width));
    for row in report {
        let line = String::from_iter(row.iter().zip(&widths).map(|(text, &width)| format!("{text:width$}  ")));
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

impl Tables {
    fn ask(&self, verb: &str) -> Result<Report> {
        let keyspace = self.keyspace.as_ref().map(name).unwrap_or_default();
        let tables = self.tables.iter().map(name).collect::<Vec<_>>().join(", ");
        self.node.ask(&format!("{verb} {keyspace} {tables}"))
    }
}

impl Node {
    fn ask(&self, request: &str) -> Result<Report> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(send(SocketAddr::new(self.host, self.port), &self.credentials, format!("ADMIN {request}")))
    }
}

async fn send(address: SocketAddr, credentials: &Credentials, statement: String) -> Result<Report> {
    let profile = ExecutionProfile::builder().request_timeout(None).retry_policy(Arc::new(FallthroughRetryPolicy));
    let session = (credentials.apply(SessionBuilder::new())?)
        .known_node_addr(address)
        // The driver would otherwise send the statement to any node.
        .host_filter(Arc::new(AllowListHostFilter::new([address])?))
        .default_execution_profile_handle(profile.build().into_handle())
        .fetch_schema_metadata(false)
        .build()
        .await
        .with_context(|| format!("cannot connect to a node at {address}"))?;
    let answer = match session.query_unpaged(statement, ()).await {
        Ok(answer) if answer.is_rows() => answer.into_rows_result()?,
        Ok(_) => return Ok(Report::new()),
        Err(ExecutionError::LastAttemptError(RequestAttemptError::DbError(_, message))) => bail!(message),
        Err(error) => return Err(error).with_context(|| format!("no answer from {address}")),
    };
    let mut report = vec![answer.column_specs().iter().map(|column| column.name().to_owned()).collect()];
    for row in answer.rows::<Row>()? {
        report.push(
            row?.columns.into_iter().map(|cell| cell.and_then(|cell| cell.into_string()).unwrap_or_default()).collect(),
        );
    }
    Ok(report)
}
