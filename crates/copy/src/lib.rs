//! Values as cqlsh prints them, and its COPY command.
//!
//! [`run`] parses a `command`, settles its `options` and looks up its `table`. An `export` then pages through the
//! table and writes each value by [`format`](mod@format). An `import` turns each field of the `csv` straight into the
//! bytes of a bound value, and keeps many small batches in flight. Both are plain clients of any CQL server.

mod command;
mod csv;
mod export;
pub mod format;
mod import;
mod ini;
mod lexical;
mod options;
mod progress;
mod retry;
pub mod table;

use std::io::{BufRead, Write};
use std::path::Path;

use anyhow::Result;
use scylla::client::session::Session;
use scylla::statement::Consistency;

use command::{Command, Direction};
use csv::Reader;
pub use ini::Ini;
use options::Options;
pub use options::{OPTIONS, expand_home};
use table::Table;

/// What a COPY takes from the shell that runs it.
pub struct Context<'a> {
    pub session: &'a Session,
    pub keyspace: Option<&'a str>,
    pub consistency: Consistency,
    /// The cqlshrc whose `[copy]` sections apply, unless the command has a CONFIGFILE. It need not exist.
    pub config_file: Option<&'a Path>,
    /// What FROM STDIN reads, up to a line `\.` and no further: the rest of a script, or standard input.
    pub input: &'a mut dyn BufRead,
    /// Whether a person types `input`, and so is told how to end it.
    pub interactive: bool,
    /// Takes the rows of TO STDOUT, and the closing summary. Progress and warnings go to standard error.
    pub output: &'a mut dyn Write,
}

/// Runs a whole COPY command, with or without its `;`. It fails if any row was rejected.
///
/// Dropping the future stops the copy.
pub async fn run(mut context: Context<'_>, text: &str) -> Result<()> {
    let mut input_ended = false;
    let outcome = async {
        let command = Command::parse(text)?;
        let keyspace = command.keyspace.as_deref().or(context.keyspace);
        let table = Table::find(context.session, keyspace, &command.table).await?;
        let options = Options::settle(&command, &table, context.config_file)?;
        match command.direction {
            Direction::To => export::run(&mut context, &command, &table, &options).await,
            Direction::From => import::run(&mut context, &command, &table, &options, &mut input_ended).await,
        }
    }
    .await;
    // The rows of a command that failed before it reached them must not be run as statements.
    if let Some(command) = Command::reading_input(text).filter(|_| !input_ended && !context.interactive) {
        let dialect = options::likely_dialect(&command, context.keyspace, context.config_file);
        Reader::new(context.input, dialect, true).skip_rest()?;
    }
    outcome
}
