//! The commands that act on a running node. Each is one `ADMIN` statement, sent to its CQL port.
//!
//! [`query::verb`] defines them. This adds the options that say which node to ask, and passes on all the others.

use std::ffi::OsString;
use std::io::{Write, stdout};
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use bench::Credentials;
use clap::parser::ValueSource;
use clap::{ArgAction, ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use query::verb::{Style, Verb, respell};
use scylla::client::execution_profile::ExecutionProfile;
use scylla::client::session::Session;
use scylla::client::session_builder::SessionBuilder;
use scylla::errors::{ExecutionError, RequestAttemptError};
use scylla::policies::retry::FallthroughRetryPolicy;

/// Manage a Helenus node
#[derive(Parser)]
#[command(name = "nodetool", version)]
pub struct Nodetool {
    #[command(subcommand)]
    pub command: Command,
}

pub struct Command {
    node: Node,
    /// The verb and its own arguments.
    words: Vec<String>,
}

#[derive(Args)]
#[command(disable_help_flag = true, next_help_heading = "Connection")]
pub struct Node {
    /// The node's address or host name
    #[arg(short, long, default_value = "127.0.0.1")]
    host: String,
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

fn verbs() -> clap::Command {
    Verb::augment_subcommands(clap::Command::default())
}

impl Subcommand for Command {
    fn augment_subcommands(command: clap::Command) -> clap::Command {
        let complete = |verb: &clap::Command| Node::augment_args(Style::augment_args(verb.clone()));
        command.subcommands(verbs().get_subcommands().map(complete))
    }

    fn augment_subcommands_for_update(command: clap::Command) -> clap::Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        Verb::has_subcommand(name)
    }
}

impl FromArgMatches for Command {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let found =
            matches.subcommand().and_then(|(name, given)| Some((verbs().find_subcommand(name)?.clone(), given)));
        let (verb, given) = found.ok_or_else(|| clap::Error::new(clap::error::ErrorKind::MissingSubcommand))?;
        Ok(Self { node: Node::from_arg_matches(given)?, words: words(&Style::augment_args(verb), given) })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|command| *self = command)
    }
}

/// What was `given` of the arguments that `verb` has.
fn words(verb: &clap::Command, given: &ArgMatches) -> Vec<String> {
    let (mut options, mut operands) = (vec![verb.get_name().to_owned()], vec!["--".to_owned()]);
    for argument in verb.get_arguments() {
        let id = argument.get_id().as_str();
        if given.value_source(id) != Some(ValueSource::CommandLine) {
            continue;
        }
        let values = given.get_raw(id).into_iter().flatten().map(|value| value.to_string_lossy().into_owned());
        let name = argument.get_long().map(|long| format!("--{long}"));
        match name.or(argument.get_short().map(|short| format!("-{short}"))) {
            Some(name) if argument.get_action().takes_values() => {
                options.extend(values.map(|it| format!("{name}={it}")))
            }
            Some(name) => options.push(name),
            None => operands.extend(values),
        }
    }
    [options, operands].concat()
}

/// Whether the program was started by a link of that name.
pub fn is_nodetool(arguments: &[OsString]) -> bool {
    arguments.first().is_some_and(|program| Path::new(program).file_name() == Some("nodetool".as_ref()))
}

/// The program's arguments in the form that clap takes. With nodetool, options may come before the verb.
pub fn arguments() -> Vec<OsString> {
    let mut all = Vec::from_iter(Credentials::respell(std::env::args_os()));
    let text = all.iter().skip(1).map(|word| word.to_str().map(String::from));
    let Some(mut words) = text.collect::<Option<Vec<_>>>() else { return all };
    let mut at = 0;
    while let Some(option) = words.get(at).filter(|word| word.starts_with('-')) {
        at += if option.contains('=') || is_switch(option) { 1 } else { 2 };
    }
    if words.get(at).is_some_and(|word| verbs().find_subcommand(word).is_some()) {
        words[..=at].rotate_right(1);
        respell(&Nodetool::command(), &mut words);
        all.splice(1.., words.into_iter().map(OsString::from));
    }
    all
}

/// Whether it is one of the options of every verb, and takes no value.
fn is_switch(option: &str) -> bool {
    let common = Node::augment_args(Style::augment_args(clap::Command::default()));
    let mut switches = common.get_arguments().filter(|it| !it.get_action().takes_values());
    let name = option.trim_start_matches('-');
    switches.any(|it| it.get_long() == Some(name) || it.get_all_aliases().is_some_and(|all| all.contains(&name)))
}

impl Node {
    /// A session with this node alone, which neither retries nor times out.
    pub async fn connect(&self) -> Result<Session> {
        let addresses =
            (&*self.host, self.port).to_socket_addrs().with_context(|| format!("cannot find {}", self.host))?;
        // A node listens on one address, and `localhost` may name two.
        let address =
            addresses.min_by_key(SocketAddr::is_ipv6).with_context(|| format!("{} has no address", self.host))?;
        let profile = ExecutionProfile::builder().request_timeout(None).retry_policy(Arc::new(FallthroughRetryPolicy));
        let session = bench::one_node::only(address, self.credentials.apply(SessionBuilder::new())?)
            .default_execution_profile_handle(profile.build().into_handle())
            .fetch_schema_metadata(false);
        session.build().await.with_context(|| format!("cannot connect to a node at {address}"))
    }
}

/// Returns once the node has done the work, however long that takes.
pub fn run(Command { node, words }: &Command) -> Result<()> {
    let quoted = String::from_iter(words.iter().map(|word| format!(" '{}'", word.replace('\'', "''"))));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(send(node, format!("ADMIN{quoted}")))
}

/// Prints the answer. A warning with it says why the command has failed.
async fn send(node: &Node, statement: String) -> Result<()> {
    let session = node.connect().await?;
    let answer = match session.query_unpaged(statement, ()).await {
        Ok(answer) => answer,
        Err(ExecutionError::LastAttemptError(RequestAttemptError::DbError(_, message))) => bail!(message),
        Err(error) => return Err(error).with_context(|| format!("no answer from {}:{}", node.host, node.port)),
    };
    let failure = answer.warnings().next().map(String::from);
    if answer.is_rows() {
        let mut out = stdout().lock();
        for row in answer.into_rows_result()?.rows::<(&str,)>()? {
            writeln!(out, "{}", row?.0)?;
        }
    }
    failure.map_or(Ok(()), |failure| bail!(failure))
}
