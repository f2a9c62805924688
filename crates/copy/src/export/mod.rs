//! COPY TO: one scan in token order, whose next page is on its way while the last is written.

mod destination;
mod draft;

use anyhow::{Context as _, Result, anyhow, ensure};
use futures_util::future::join;
use model::CqlType;
use model::text::counted;
use model::types::composite;
use scylla::deserialize::row::ColumnIterator;
use scylla::response::PagingState;
use scylla::response::query_result::QueryRowsResult;

use crate::command::Command;
use crate::csv::{END_MARKS, END_OF_RECORD};
use crate::format::cql_type;
use crate::options::{ExportOptions, Options};
use crate::progress::Progress;
use crate::table::{Column, Role, Table, list};
use crate::{Context, retry};
use destination::Destination;

pub async fn run(context: &mut Context<'_>, command: &Command, table: &Table, options: &Options) -> Result<()> {
    let columns: Vec<_> = match &command.columns {
        Some(names) => names.iter().map(|name| table.column(name)).collect::<Result<_>>()?,
        None => table.columns.iter().collect(),
    };
    columns.iter().try_for_each(|column| column.check_copyable())?;
    let (session, cql) = (context.session, select(table, &columns, &options.export));
    let mut select = retry::prepare(session, cql, context.consistency, options.export.timeout).await?;
    select.set_page_size(options.export.page_rows);
    let fetch = async |from: PagingState| {
        let request = async || session.execute_single_page(&select, (), from.clone()).await;
        let answer = retry::attempt(options.max_attempts, true, request).await;
        let (page, next) = answer.map_err(|error| anyhow!(retry::reason(&error)))?;
        anyhow::Ok((page.into_rows_result()?, next.into_paging_control_flow().continue_value()))
    };

    let mut progress = Progress::start(options, None, command.path.is_some())?;
    // Not even a header is written until the table has proved readable.
    let mut next = Some(fetch(PagingState::start()).await?);
    let destination = Destination::open(command.path.as_deref(), context.output, header(&columns, options), options)?;
    let mut writer = Writer { destination, options, empty_values: 0 };
    let outcome = async {
        while let Some((page, from)) = next.take() {
            let following = async { if let Some(from) = from { fetch(from).await.map(Some) } else { Ok(None) } };
            let writing = async {
                // Lets the request go out first.
                tokio::task::yield_now().await;
                writer.write(&page)?;
                progress.add(page.rows_num())
            };
            let (following, written) = join(following, writing).await;
            next = written.and(following)?;
        }
        anyhow::Ok(())
    };
    outcome.await.with_context(|| format!("The export failed after {}", counted(progress.rows(), "row")))?;

    let empty_values = writer.empty_values;
    let (files, time) = (writer.finish()?, progress.finish()?);
    if empty_values > 0 {
        let values = counted(empty_values, "value");
        eprintln!("Warning: wrote no text for {values} of zero bytes, which CSV can only hold for text and blobs.");
    }
    if command.path.is_some() {
        writeln!(
            context.output,
            "{} exported to {} in {time}.",
            counted(progress.rows(), "row"),
            counted(files, "file")
        )?;
    }
    Ok(())
}

fn select(table: &Table, columns: &[&Column], options: &ExportOptions) -> String {
    let key = list(table.columns.iter().filter(|column| column.role == Role::PartitionKey));
    let bounds = [(">", options.begin_token), ("<=", options.end_token)];
    let bounds = bounds.iter().filter_map(|&(test, token)| Some(format!("token({key}) {test} {}", token?)));
    let clause: String = ["WHERE", "AND"].iter().zip(bounds).map(|(word, bound)| format!(" {word} {bound}")).collect();
    let selectors = Vec::from_iter(columns.iter().map(|&column| column.stand_in().unwrap_or_else(|| list([column]))));
    format!("SELECT {} FROM {table}{clause}", selectors.join(", "))
}

fn header(columns: &[&Column], options: &Options) -> String {
    let mut line = String::new();
    if options.header == Some(true) {
        for (index, column) in columns.iter().enumerate() {
            line.extend((index > 0).then_some(char::from(options.dialect.delimiter)));
            options.dialect.write_value(&column.name, "", &mut line);
        }
        line.push_str(END_OF_RECORD);
    }
    line
}

struct Writer<'a> {
    destination: Destination<'a>,
    options: &'a Options,
    /// Values such as `blobAsInt(0x)`, which have no text.
    empty_values: u64,
}

impl Writer<'_> {
    fn finish(self) -> Result<u64> {
        self.destination.finish()
    }

    fn write(&mut self, page: &QueryRowsResult) -> Result<()> {
        let Options { dialect, style, .. } = self.options;
        let types: Vec<CqlType> = page.column_specs().iter().map(|spec| cql_type(spec.typ())).collect::<Result<_>>()?;
        let (mut line, mut text) = (String::new(), String::new());
        for row in page.rows::<ColumnIterator>()? {
            line.clear();
            for (column, ty) in row?.zip(&types) {
                let column = column?;
                line.extend((column.index > 0).then_some(char::from(dialect.delimiter)));
                match column.slice.map(|slice| slice.as_slice()) {
                    Some(bytes) if !bytes.is_empty() || ty.has_meaningful_empty() => {
                        self.empty_values += empty_parts(ty, bytes);
                        text.clear();
                        style.write(ty, Some(bytes), &mut text)?;
                        dialect.write_value(&text, &style.null, &mut line);
                    }
                    nothing => {
                        self.empty_values += u64::from(nothing.is_some());
                        dialect.write_bare(&style.null, &mut line);
                    }
                }
            }
            if line.is_empty() {
                // A blank line would not count as a row.
                dialect.write_value("", "", &mut line);
            }
            // A value would be in quotes, but null cannot be.
            ensure!(
                !END_MARKS.contains(&line.as_bytes()),
                "A row would be the line {line}, which ends the rows of COPY FROM STDIN. Use another NULL or DELIMITER"
            );
            line.push_str(END_OF_RECORD);
            self.destination.write(&line)?;
        }
        Ok(())
    }
}

/// How many values of zero bytes, which have no text, are within this one.
fn empty_parts(ty: &CqlType, bytes: &[u8]) -> u64 {
    if ty.is_native() {
        return 0;
    }
    let count = |(ty, part): (&CqlType, Option<&[u8]>)| match part {
        Some([]) => u64::from(!ty.has_meaningful_empty()),
        _ => part.map_or(0, |part| empty_parts(ty, part)),
    };
    composite::parts(ty, bytes).map(count).sum()
}
