//! `helenus check`: what a server would refuse in CQL files, and the known traps, with no server.
//!
//! No rule of CQL is here. `checker` hands each of a file's `pieces` to the server's own code: [`query::Offline`] keeps
//! the schema and makes plans, and a [`query::Rehearsal`] binds them, with a sample for each marker. What passes is
//! shown to the `traps`. Each refusal or warning becomes a `finding`, which `render` prints.

mod checker;
mod finding;
mod pieces;
mod refusal;
mod render;
mod traps;

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use cql::syntax::script;
use model::key::Partitioner;

use crate::checker::Checker;
use crate::finding::{Kind, Source, Warning};

#[derive(clap::Args)]
pub struct Args {
    /// CQL scripts, taken in turn as one session on a new cluster; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Start in this keyspace, which is taken to exist unless a script creates it
    #[arg(short, long, value_name = "NAME")]
    keyspace: Option<String>,
    /// The cluster's data centers [default: any that a statement names]
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    dc: Vec<String>,
    /// Murmur3Partitioner or RandomPartitioner
    #[arg(long, value_name = "NAME", default_value = "Murmur3Partitioner")]
    partitioner: Partitioner,
    /// The page size that the driver asks for; 0 is no paging
    #[arg(long, value_name = "ROWS", default_value_t = 5000)]
    page_size: u32,
    /// Give no warning of these kinds. A comment such as `-- allow(full-scan)` does that for one statement
    #[arg(long, value_name = "WARNING,…", value_delimiter = ',')]
    allow: Vec<Warning>,
    /// Exit with status 1 after a warning too
    #[arg(long)]
    deny_warnings: bool,
    /// How to print what is found
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// With the source lines and the remedies
    Text,
    /// One line for each, as FILE:LINE:COLUMN: …
    Short,
    Json,
}

/// The status is 1 if the files fail the check, and 2 if it could not be made.
pub fn run(args: &Args) -> ExitCode {
    match passes(args) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn passes(args: &Args) -> Result<bool> {
    let sources = args.files.iter().map(|path| read(path).with_context(|| format!("cannot read {}", path.display())));
    let sources = sources.collect::<Result<Vec<_>>>()?;
    let report = Checker::new(args, &sources)?.check(&sources);
    let text = match args.format {
        Format::Text => render::text(&report),
        Format::Short => render::short(&report),
        Format::Json => render::json(&report),
    };
    match anstream::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("cannot print the report"),
        _ => Ok(report.findings.iter().all(|it| matches!(it.kind, Kind::Warning(_)) && !args.deny_warnings)),
    }
}

fn read(path: &Path) -> Result<Source> {
    let (name, bytes) = if path == "-" {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes)?;
        ("<stdin>".into(), bytes)
    } else {
        (path.display().to_string(), std::fs::read(path)?)
    };
    Ok(Source { name, text: script::decode(&bytes)? })
}
