//! The `helenus` command.

mod admin;
mod certs;
mod local_cluster;
mod serve;

use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(name = "helenus", version, about)]
enum Command {
    /// Run a node
    Serve(Box<serve::Invocation>),
    /// Run several nodes on this machine, for development
    Cluster(local_cluster::Args),
    /// Make or renew the certificates of a cluster
    Certs(certs::Args),
    #[command(flatten)]
    Admin(admin::Command),
    /// Put load on any CQL server, and check its answers
    Bench(bench::Args),
}

fn main() -> ExitCode {
    let arguments = admin::arguments();
    let command = match admin::is_nodetool(&arguments) {
        true => Command::Admin(admin::Nodetool::parse_from(arguments).command),
        false => Command::parse_from(arguments),
    };
    let outcome = match command {
        Command::Serve(args) => serve::run(*args),
        Command::Cluster(args) => local_cluster::run(&args),
        Command::Certs(args) => certs::run(&args),
        Command::Admin(command) => admin::run(&command),
        Command::Bench(args) => bench::run(args),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
