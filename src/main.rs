//! The `helenus` command.

mod admin;
mod certs;
mod local_cluster;

use std::io::{Write, stdout};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use helenus::serve;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(name = "helenus", version, about)]
enum Command {
    /// Run a node
    Serve(Box<serve::Invocation>),
    /// Run CQL at a prompt or from a script, as cqlsh does
    Shell(Box<shell::Args>),
    /// Run several nodes on this machine, for development
    Cluster(local_cluster::Args),
    /// Find what a server would refuse in CQL files, and the known traps, with no server
    Check(check::Args),
    /// Make or renew the certificates of a cluster
    Certs(certs::Args),
    #[command(flatten)]
    Admin(admin::Command),
    /// Load a snapshot of Cassandra 4 or 5.0, with its schema
    #[command(disable_help_flag = true)]
    Import {
        #[command(flatten)]
        options: import::Options,
        #[command(flatten)]
        node: admin::Node,
    },
    /// Put load on any CQL server, and check its answers
    Bench(bench::Args),
    /// Print a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    // The generator panics if its output fails, as a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "helenus", &mut script);
    Ok(stdout().write_all(&script)?)
}

fn main() -> ExitCode {
    let arguments = admin::arguments();
    let command = match admin::is_nodetool(&arguments) {
        true => Command::Admin(admin::Nodetool::parse_from(arguments).command),
        false => Command::parse_from(arguments),
    };
    let outcome = match command {
        Command::Serve(args) => serve::run(*args),
        Command::Shell(args) => return shell::run(&args),
        Command::Cluster(args) => local_cluster::run(&args),
        Command::Check(args) => return check::run(&args),
        Command::Certs(args) => certs::run(&args),
        Command::Admin(command) => admin::run(&command),
        Command::Import { options, node } => import::run(&options, node.connect()),
        Command::Bench(args) => bench::run(args, serve::node_runtime),
        Command::Completions { shell } => completions(shell),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
