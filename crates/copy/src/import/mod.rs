//! COPY FROM.
//!
//! The first lines of each `source` settle its `layout`: which field is which column. Each field then becomes a
//! `value`, and each row the bound values of one of the `writes`. The `sender` keeps batches of those in flight, and
//! a row that fails anywhere on the way goes to the `rejects`.

mod batch;
mod decoded;
mod layout;
mod rejects;
mod sender;
mod source;
mod value;
mod writes;

use std::io::BufRead;

use anyhow::{Context as _, Result, bail, ensure};
use encoding_rs::UTF_8;
use model::text::counted;
use scylla::client::session::Session;
use scylla::statement::Consistency;

use crate::Context;
use crate::command::Command;
use crate::csv::{Reader, Record};
use crate::options::Options;
use crate::progress::Progress;
use crate::table::Table;
use layout::{Columns, Layout};
use rejects::Rejects;
use sender::Sender;
use source::{Files, Source};
use writes::{Clock, Writes};

/// Sets `input_ended` if it has dealt with the rows on standard input.
pub async fn run(
    context: &mut Context<'_>,
    command: &Command,
    table: &Table,
    options: &Options,
    input_ended: &mut bool,
) -> Result<()> {
    let files = command.path.as_deref().map(Files::find).transpose()?;
    files.iter().try_for_each(|files| files.check_error_file(&options.import.error_file))?;
    let mut import = Import {
        session: context.session,
        consistency: context.consistency,
        options,
        columns: Columns::new(table, command.columns.as_deref(), &options.import.skipped_columns)?,
        progress: Progress::start(
            options,
            files.as_ref().and_then(Files::bytes),
            files.is_some() || !context.interactive,
        )?,
        rejects: Rejects::new(options),
        clock: Clock::default(),
        rows_left: options.import.max_rows.unwrap_or(u64::MAX),
        skipped: 0,
        files: 0,
    };
    let outcome = match files {
        Some(files) => import.load_files(&files).await,
        None => {
            ensure!(options.encoding == UTF_8, "STDIN is read as UTF-8, so ENCODING needs a file");
            if context.interactive {
                eprintln!(r"[Use \. on a line by itself to end input]");
            }
            let mut source = Source::new("STDIN".into(), Reader::new(&mut *context.input, options.dialect, true), true);
            let outcome = import.load(&mut source, true).await;
            *input_ended = true;
            // Rows that were not reached must not be run as statements.
            outcome.and(if context.interactive { Ok(()) } else { source.skip_rest() })
        }
    };
    import.clock.catch_up().await;

    let (time, rows) = (import.progress.finish()?, import.progress.rows());
    if outcome.is_ok() || import.files > 0 {
        let (rows, files) = (counted(rows, "row"), counted(import.files, "file"));
        writeln!(context.output, "{rows} imported from {files} in {time} ({} skipped).", import.skipped)?;
    }
    match (outcome, import.rejects.finish()) {
        (Err(stop), Err(rejected)) => bail!("{stop:#}\n{rejected:#}"),
        (outcome, rejected) => outcome.and(rejected),
    }
}

struct Import<'a> {
    session: &'a Session,
    consistency: Consistency,
    options: &'a Options,
    columns: Columns<'a>,
    progress: Progress,
    rejects: Rejects<'a>,
    clock: Clock,
    /// Of MAXROWS.
    rows_left: u64,
    skipped: u64,
    files: u64,
}

impl Import<'_> {
    async fn load_files(&mut self, files: &Files) -> Result<()> {
        for path in files.paths() {
            if self.rows_left > 0 {
                self.load(&mut Source::open(path, self.options, self.progress.bar())?, files.paths().len() == 1)
                    .await?;
            }
        }
        Ok(())
    }

    async fn load(&mut self, source: &mut Source<impl BufRead>, is_alone: bool) -> Result<()> {
        let (name, options) = (source.name.clone(), self.options);
        let layout = self.columns.layout(source, options, is_alone).with_context(|| format!("Can't load {name}"))?;
        let Layout { slots: layout, header, skipped } = layout;
        self.skipped += skipped;
        self.rejects.set_header(header);
        let writes = Writes::prepare(self.session, self.consistency, self.columns.table, &layout, options).await?;
        self.files += 1;

        let (progress, rejects) = (&mut self.progress, &mut self.rejects);
        let mut sender = Sender::new(self.session, options, &name, source.is_stream, progress, rejects);
        let (mut record, mut row) = (Record::default(), writes.row());
        let reading = async {
            while self.rows_left > 0 && source.read(&mut record)? {
                // In a file of one column, spaces may be a value.
                if record.is_blank() && (layout.len() > 1 || record.raw.is_empty()) {
                    continue;
                }
                if let Some(limit) = sender.rejects.exceeded_limit() {
                    bail!("It has more rejected rows than {limit} allows");
                }
                self.rows_left -= 1;
                match writes.bind(&record, &mut row, &mut self.clock) {
                    Ok(write) => sender.push(write, &row, &record).await?,
                    Err(reason) => sender.rejects.unreadable(&name, &record, &reason)?,
                }
            }
            Ok(())
        };
        let read = reading.await.with_context(|| format!("Stopped before line {} of {name}", record.line));
        // However the reading ended, each row before that point is written or rejected.
        read.and(sender.finish().await)
    }
}
