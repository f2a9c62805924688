//! `helenus shell`: cqlsh without Python, for Helenus and for Cassandra.
//!
//! ```text
//! args, settings   cqlsh's flags, and with them its files and variables
//! input, editor    where statements come from: a script, or a terminal
//! command          tells the shell's own commands from CQL
//! shell            runs each, and keeps what they change
//! connection       the driver, held to one node
//! query, describe, show, trace, help   what a statement or a command prints
//! lexical                              a SELECT in words whose answer the driver can read
//! failure, explanation                 what a refused one prints
//! table, console   lays out rows, and keeps control characters from the terminal
//! ```
//!
//! Standard output is cqlsh's, so that scripts can read either. What Helenus adds goes to standard error.

mod args;
mod command;
mod connection;
mod console;
mod describe;
mod editor;
mod explanation;
mod failure;
mod help;
mod input;
mod lexical;
mod query;
mod settings;
mod shell;
mod show;
mod table;
mod trace;

use std::process::ExitCode;

use anyhow::{Context, Result};

pub use args::Args;
use connection::Connection;
use console::{Console, Stop};
use input::Script;
use settings::Settings;
use shell::Shell;

/// The status of a script in which a statement has failed.
const STATEMENT_FAILED: u8 = 2;

pub fn run(args: &Args) -> ExitCode {
    start(args).unwrap_or_else(|error| {
        // Whoever closed the pipe has read enough.
        if !error.downcast_ref().is_some_and(Stop::is_closed_pipe) {
            console::note(&failure::line(&error));
        }
        ExitCode::FAILURE
    })
}

fn start(args: &Args) -> Result<ExitCode> {
    let (settings, target) = Settings::gather(args)?;
    let script = match (&args.execute, &args.file) {
        (Some(text), _) => Some(Script::of_argument(text)),
        (_, Some(path)) => Some(Script::of_file(path).with_context(|| format!("Can't open '{}'", path.display()))?),
        _ => (!settings.has_prompt).then(Script::of_stdin),
    };
    // The shell waits for keys on this thread, while the driver keeps its connections alive on another.
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let connection = runtime.block_on(Connection::open(target)).context("Connection error")?;
    let mut shell = Shell::new(connection, Console::new(settings.has_color), settings);
    match script {
        Some(script) => runtime.block_on(shell.run_script(script))?,
        None => return editor::converse(&mut shell, &runtime).map(|()| ExitCode::SUCCESS),
    }
    Ok(if shell.has_failed { STATEMENT_FAILED.into() } else { ExitCode::SUCCESS })
}
