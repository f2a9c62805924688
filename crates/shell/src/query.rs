//! Sends a CQL statement and prints its answer, holding one page at a time.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use copy::format::cql_type;
use cql::syntax::script::words;
use nu_ansi_term::Color;
use scylla::deserialize::row::ColumnIterator;
use scylla::response::PagingState;
use scylla::response::query_result::{QueryResult, QueryRowsResult};
use scylla::statement::Statement;
use uuid::Uuid;

use crate::command::{first_word, name};
use crate::console::Stop;
use crate::shell::{Input, Shell};
use crate::table::{Cell, Table};
use crate::{editor, failure, lexical};

/// A long scan may bring another warning with every page.
const MAX_WARNINGS: usize = 20;

/// What is printed after the rows.
#[derive(Default)]
pub struct Remarks {
    warnings: Vec<String>,
    traces: Vec<Uuid>,
}

impl Remarks {
    pub fn gather(&mut self, page: &QueryResult) {
        for warning in page.warnings() {
            if self.warnings.len() < MAX_WARNINGS && !self.warnings.iter().any(|seen| seen == warning) {
                self.warnings.push(warning.into());
            }
        }
        self.traces.extend(page.tracing_id());
    }
}

impl Shell {
    pub async fn query(&mut self, text: &str) -> Result<()> {
        let verb = first_word(text);
        let mut statement = Statement::new(text);
        statement.set_consistency(self.modes.consistency);
        statement.set_serial_consistency(Some(self.modes.serial_consistency));
        statement.set_tracing(self.modes.is_tracing && verb != "use" && !self.reads_traces(text));
        let peers = match &*verb {
            // If this fails, the statement will too, and will say why.
            "create" | "alter" | "drop" => self.connection.peers_in_agreement().await.unwrap_or_default(),
            _ => HashSet::new(),
        };
        let remarks = match self.print_pages(&statement, matches!(&*verb, "select" | "list")).await {
            Err(error) if failure::is_unreadable(&error) => {
                statement.contents = lexical::reworded(text, &self.connection).await.ok_or(error)?;
                self.print_pages(&statement, true).await?
            }
            remarks => remarks?,
        };
        self.connection.await_agreement(&peers).await?;
        self.print_remarks(remarks).await
    }

    fn reads_traces(&self, text: &str) -> bool {
        let mut after_from = words(text).map(|range| name(&text[range])).skip_while(|word| word != "from").skip(1);
        let keyspace = match (after_from.next(), after_from.next().as_deref()) {
            (named, Some(".")) => named,
            _ => self.connection.target.keyspace.clone(),
        };
        keyspace.as_deref() == Some("system_traces")
    }

    async fn print_pages(&mut self, statement: &Statement, counts_rows: bool) -> Result<Remarks> {
        let page_size = self.modes.page_size.filter(|&size| size > 0);
        let is_interactive = self.is_interactive();
        let (mut remarks, mut names, mut count) = (Remarks::default(), None, 0);
        let mut next = Some(PagingState::start());
        while let Some(from) = next {
            let (page, rest) = self.connection.fetch(statement, page_size, from).await?;
            next = rest.into_paging_control_flow().continue_value();
            remarks.gather(&page);
            if !page.is_rows() {
                return Ok(remarks);
            }
            let page = page.into_rows_result()?;
            let is_first = names.is_none();
            if is_first {
                names = Some(self.column_names(&page).await);
                self.console.line("")?;
            }
            let table = Table { names: names.as_deref().unwrap_or_default(), rows: &self.cells(&page)? };
            if self.modes.is_expanded && !table.rows.is_empty() {
                table.print_expanded(&mut self.console, count)?;
            } else if is_first || !table.rows.is_empty() {
                table.print(&mut self.console, is_first || is_interactive)?;
                if is_interactive || table.rows.is_empty() {
                    self.console.line("")?;
                }
            }
            count += table.rows.len();
            if next.is_some() && is_interactive && !self.console.is_capturing() {
                self.pause()?;
            }
        }
        if counts_rows {
            self.console.line(&format!("{}({count} rows)", if is_interactive { "" } else { "\n" }))?;
        }
        Ok(remarks)
    }

    fn pause(&mut self) -> Result<()> {
        self.console.prompt("---MORE---")?;
        let goes_on = match &mut self.input {
            Input::Prompted(lines) => lines.next_line()?.is_some_and(|line| line.trim() != "q"),
            _ => editor::wants_more(&mut self.console)?,
        };
        if goes_on { Ok(()) } else { Err(Stop::Interrupted.into()) }
    }

    /// In colour, a name shows what part its column has in the table.
    async fn column_names(&self, page: &QueryRowsResult) -> Vec<Cell> {
        let mut kinds = HashMap::<String, String>::new();
        if self.console.shows_color()
            && let Some(table) = page.column_specs().get_by_index(0).map(|column| column.table_spec())
        {
            let select =
                "SELECT column_name, kind FROM system_schema.columns WHERE keyspace_name = ? AND table_name = ?";
            let found: Result<Vec<(String, String)>> =
                self.connection.select(select, (table.ks_name(), table.table_name())).await;
            kinds.extend(found.unwrap_or_default());
        }
        let color = |name: &str| match kinds.get(name).map(String::as_str) {
            Some("partition_key") => Color::Red,
            Some("clustering") => Color::Cyan,
            Some("static") => Color::White,
            _ => Color::Magenta,
        };
        page.column_specs().iter().map(|column| Cell::of_text(column.name(), color(column.name()))).collect()
    }

    fn cells(&self, page: &QueryRowsResult) -> Result<Vec<Vec<Cell>>> {
        let types = page.column_specs().iter().map(|column| cql_type(column.typ())).collect::<Result<Vec<_>>>()?;
        let row = |columns: ColumnIterator| -> Result<Vec<Cell>> {
            let cells = columns.zip(&types).map(|(column, ty)| {
                let mut cell = Cell::of_value(ty, column?.slice.map(|it| it.as_slice()), &self.settings.style);
                // A program gets cqlsh's very bytes, and a person gets straight columns.
                if !self.console.is_terminal {
                    cell.measure_as_cqlsh();
                }
                Ok(cell)
            });
            cells.collect()
        };
        page.rows()?.map(|columns| row(columns?)).collect()
    }

    pub async fn print_remarks(&mut self, Remarks { warnings, traces }: Remarks) -> Result<()> {
        if !warnings.is_empty() {
            self.console.line("\nWarnings :")?;
        }
        for warning in warnings {
            self.console.line(&format!("{warning}\n"))?;
        }
        for id in traces {
            self.print_trace_of_statement(id).await?;
        }
        Ok(())
    }
}
