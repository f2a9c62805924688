//! The verbs and their arguments, defined once for the command line and for the `ADMIN` statement.
//!
//! The command line sends its words to a node, which parses them again. A new verb is a variant here and an arm in
//! [`crate::admin`]. An option that nodetool spells with one dash and several letters, as `-kt`, is an `alias`.

use clap::{Args, CommandFactory, Parser, Subcommand};
use jiff::{SignedDuration, Timestamp};
use uuid::Uuid;

use crate::monitor::hot::Sampler;

#[derive(Parser)]
#[command(name = "ADMIN", no_binary_name = true)]
pub(crate) struct Invocation {
    #[command(subcommand)]
    pub verb: Verb,
    #[command(flatten)]
    pub style: Style,
}

// The options of every verb.
#[derive(Args, Clone, Copy, Default)]
pub struct Style {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Name nodes by address and port (-pp)
    #[arg(long, alias = "pp", global = true)]
    pub print_port: bool,
}

#[derive(Subcommand)]
pub enum Verb {
    /// List the nodes of a cluster, with their state, load and share of the ring
    Status {
        /// Give ownership under this keyspace's replication
        keyspace: Option<String>,
    },
    /// Describe one node
    Info {
        /// List all its tokens
        #[arg(short = 'T', long)]
        tokens: bool,
    },
    /// List the tokens of a cluster
    Ring {
        /// Give ownership under this keyspace's replication
        keyspace: Option<String>,
    },
    /// Give a cluster's name, schema versions and keyspaces
    #[command(name = "describecluster")]
    DescribeCluster,
    /// List the replicas of a partition
    #[command(name = "getendpoints")]
    GetEndpoints {
        keyspace: String,
        table: String,
        /// The partition key, with colons between the values of its columns
        #[arg(allow_hyphen_values = true)]
        key: String,
    },
    /// Give what a node knows of each node
    #[command(name = "gossipinfo")]
    GossipInfo,
    /// Give the release of Cassandra that a node stands in for
    Version {
        /// Give Helenus's own too
        #[arg(short, long)]
        verbose: bool,
    },

    /// Give the sizes of tables on a node, and its requests to them
    #[command(name = "tablestats", alias = "cfstats")]
    TableStats(TableStats),
    /// Give percentiles of a table's latencies and partitions
    #[command(name = "tablehistograms", alias = "cfhistograms")]
    TableHistograms {
        /// KEYSPACE TABLE, or KEYSPACE.TABLE [default: all]
        #[arg(value_name = "NAME")]
        names: Vec<String>,
    },
    /// Show the compactions that run, wait and are done
    #[command(name = "compactionstats")]
    CompactionStats {
        /// Give sizes in KiB, MiB and so on
        #[arg(short = 'H', long)]
        human_readable: bool,
        /// Give the columns of system_views.sstable_tasks
        #[arg(short = 'V', long)]
        vtable: bool,
    },
    /// Show the work of a node's threads
    #[command(name = "tpstats")]
    TpStats(Format),
    /// Watch the requests that a node coordinates, and list the busiest partitions
    #[command(name = "toppartitions", alias = "profileload")]
    TopPartitions(TopPartitions),
    /// Have system.size_estimates and system.table_estimates measured anew
    #[command(name = "refreshsizeestimates")]
    RefreshSizeEstimates,
    /// Stop a node, as SIGTERM does
    #[command(name = "stopdaemon")]
    StopDaemon,
    /// Show the data that is on its way between nodes, and how far repair has come
    #[command(name = "netstats")]
    NetStats {
        /// Give sizes in KiB, MiB and so on
        #[arg(short = 'H', long)]
        human_readable: bool,
    },
    /// Have a node hand its data to the others, leave the cluster and stop
    Decommission {
        /// Even if a keyspace is left with fewer replicas than it asks for
        #[arg(short, long)]
        force: bool,
    },
    /// Take a dead node out of the cluster, and make its data up from the other replicas
    #[command(name = "removenode")]
    RemoveNode {
        /// Its host id, which `status` gives
        id: Uuid,
        /// Even if a keyspace is left with fewer replicas than it asks for
        #[arg(short, long)]
        force: bool,
    },
    /// Declare dead nodes lost for good, so that nothing waits for them
    Abandon {
        /// Their host ids
        #[arg(required = true)]
        ids: Vec<Uuid>,
        /// They were most of the voters, so this node is to take charge of the metadata
        #[arg(long)]
        recover_metadata: bool,
    },
    /// Undo the join, decommission, removal, replacement or change of replication that is under way
    Abort,
    /// Wait until the data that a change of replication needs has been copied, which happens by itself
    Rebuild,
    /// Wait until a node has dropped the data that it no longer owns, which it does by itself
    Cleanup(Tables),
    /// Make all replicas equal now, and views equal to their bases
    Repair {
        /// Compare all data, which a repair always does
        #[arg(long)]
        full: bool,
        /// Only the ranges that this node has charge of (-pr)
        #[arg(long, alias = "pr")]
        partitioner_range: bool,
        #[command(flatten)]
        tables: Tables,
    },
    /// Have a node flush and stop serving. Its process stays until it is stopped
    Drain,

    /// Write a running node's memtables to SSTables
    Flush(Tables),
    /// Merge a running node's SSTables
    Compact {
        /// Do not make one large file, which a compaction never does
        #[arg(short, long)]
        split_output: bool,
        #[command(flatten)]
        tables: Tables,
    },
    /// Check every checksum of a running node's SSTables
    Verify {
        /// Needed by nodetool, and not here
        #[arg(short, long)]
        force: bool,
        #[command(flatten)]
        tables: Tables,
    },
    /// Save what can be read of damaged SSTables, and say what cannot
    Scrub {
        /// Pass over damage in counter tables too, which a scrub always does
        #[arg(short, long)]
        skip_corrupted: bool,
        /// Do not check values against their types, which a scrub never does
        #[arg(short, long)]
        no_validate: bool,
        /// The most SSTables to scrub at once. They are scrubbed one at a time
        #[arg(short, long, value_name = "N")]
        jobs: Option<u32>,
        #[command(flatten)]
        tables: Tables,
    },
    /// Make a table's indexes anew on a running node
    #[command(name = "rebuild_index")]
    RebuildIndex {
        /// A keyspace, a table, and one or more of its indexes
        #[arg(value_name = "NAME")]
        names: Vec<String>,
    },
    /// Say whether every node has built a materialized view, and fail if not
    #[command(name = "viewbuildstatus")]
    ViewBuildStatus {
        /// KEYSPACE VIEW, or KEYSPACE.VIEW
        #[arg(value_name = "NAME")]
        names: Vec<String>,
    },
    /// Show how far a running node has come in building the indexes and views of tables
    #[command(name = "buildstatus")]
    BuildStatus(Tables),

    /// Keep tables as they are now, by hard links
    Snapshot(Snapshot),
    /// List the tables in each snapshot
    #[command(name = "listsnapshots")]
    ListSnapshots {
        /// Leave out snapshots that expire, which none does (-nt)
        #[arg(long, alias = "nt")]
        no_ttl: bool,
        #[command(flatten)]
        tables: Tables,
    },
    /// Remove snapshots
    #[command(name = "clearsnapshot")]
    ClearSnapshot(ClearSnapshot),
    /// Give tables the rows that they have in a snapshot, creating any that have been dropped
    Restore {
        /// The snapshot's name
        #[arg(short, long)]
        tag: String,
        #[command(flatten)]
        tables: Tables,
    },
}

#[derive(Args, Default)]
pub struct Tables {
    /// Only this keyspace
    pub keyspace: Option<String>,
    /// Only these tables of it
    pub tables: Vec<String>,
}

#[derive(Args)]
pub struct Format {
    /// The same as --json
    #[arg(short = 'F', long, value_parser = ["json"])]
    pub format: Option<String>,
}

#[derive(Args)]
pub struct TableStats {
    /// Give all tables but those named
    #[arg(short)]
    pub ignore: bool,
    /// Give sizes in KiB, MiB and so on
    #[arg(short = 'H', long)]
    pub human_readable: bool,
    #[command(flatten)]
    pub format: Format,
    /// Order the tables by a figure, named as in the JSON, the highest first
    #[arg(short, long, value_name = "KEY")]
    pub sort: Option<String>,
    /// Give only so many
    #[arg(short, long, value_name = "N", requires = "sort")]
    pub top: Option<usize>,
    #[arg(value_name = "KEYSPACE[.TABLE]")]
    pub names: Vec<String>,
}

#[derive(Args)]
pub struct TopPartitions {
    /// How many partitions to keep count of; more are more exact
    #[arg(short = 's', value_name = "N", default_value_t = 256, value_parser = clap::value_parser!(u16).range(2..=1024))]
    pub capacity: u16,
    /// How many to list
    #[arg(short = 'k', value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    pub top: u16,
    /// What to rank them by [default: all]
    #[arg(short = 'a', value_delimiter = ',', ignore_case = true)]
    pub samplers: Vec<Sampler>,
    /// [KEYSPACE TABLE] [MILLISECONDS], where * stands for all [default: 10000]
    #[arg(value_name = "ARGUMENT", num_args = ..=3)]
    pub arguments: Vec<String>,
}

#[derive(Args)]
pub struct Snapshot {
    /// The snapshot's name [default: the time]
    #[arg(short, long)]
    pub tag: Option<String>,
    /// Only this table of the one keyspace (-cf)
    #[arg(long, aliases = ["cf", "column-family"], requires = "keyspaces")]
    pub table: Option<String>,
    /// Only these tables (-kt)
    #[arg(long, aliases = ["kt", "kc", "kc.list"], value_name = "KEYSPACE.TABLE,…", value_delimiter = ',')]
    #[arg(conflicts_with = "keyspaces")]
    pub kt_list: Vec<String>,
    /// Only these keyspaces
    pub keyspaces: Vec<String>,
}

#[derive(Args)]
pub struct ClearSnapshot {
    /// The snapshot's name
    #[arg(short, long, required_unless_present = "all", conflicts_with = "all")]
    pub tag: Option<String>,
    /// Remove every snapshot
    #[arg(long)]
    pub all: bool,
    /// Only those older than this, as in 12h or 7d
    #[arg(long, value_name = "AGE", conflicts_with_all = ["tag", "older_than_timestamp"], value_parser = age)]
    pub older_than: Option<SignedDuration>,
    /// Only those taken before this time, as in 2026-12-03T10:15:30Z
    #[arg(long, value_name = "TIME", conflicts_with = "tag")]
    pub older_than_timestamp: Option<Timestamp>,
    /// Only snapshots of these keyspaces
    pub keyspaces: Vec<String>,
}

fn age(text: &str) -> Result<SignedDuration, jiff::Error> {
    text.parse::<jiff::Span>()?.to_duration(jiff::SpanRelativeTo::days_are_24_hours())
}

impl Invocation {
    pub fn from_words(words: &[impl AsRef<str>]) -> Result<Self, clap::Error> {
        let mut words = Vec::from_iter(words.iter().map(|word| word.as_ref().to_owned()));
        let mut command = Self::command();
        command.build();
        respell(&command, &mut words);
        let mut invocation = Self::try_parse_from(words)?;
        if let Verb::TpStats(it) | Verb::TableStats(TableStats { format: it, .. }) = &invocation.verb {
            invocation.style.json |= it.format.is_some();
        }
        Ok(invocation)
    }
}

/// Gives a second dash to each of nodetool's options of several letters. `words` start with a verb of `command`.
pub fn respell(command: &clap::Command, words: &mut [String]) {
    let Some(verb) = words.first().and_then(|verb| command.find_subcommand(verb)) else { return };
    let names = verb.get_arguments().flat_map(|it| it.get_all_aliases().into_iter().flatten().chain(it.get_long()));
    let names = Vec::from_iter(names);
    for word in words.iter_mut().take_while(|word| *word != "--") {
        let name = word.strip_prefix('-').and_then(|option| option.split('=').next());
        if name.is_some_and(|name| names.contains(&name)) {
            word.insert(0, '-');
        }
    }
}
