//! DESCRIBE. The server gives rows, and these are printed as text.

use anyhow::{Result, bail};
use scylla::errors::DbError;
use scylla::response::PagingState;
use scylla::response::query_result::QueryRowsResult;
use scylla::statement::{Consistency, Statement};
use scylla::value::{CqlValue, Row};

use crate::command::{improper, tokens};
use crate::console::Console;
use crate::query::Remarks;
use crate::shell::Shell;
use crate::{failure, table};

#[derive(scylla::DeserializeRow)]
struct Element {
    keyspace_name: String,
    #[scylla(rename = "type")]
    #[expect(dead_code, reason = "the driver wants a field for each column")]
    kind: String,
    name: String,
}

impl Shell {
    pub async fn describe(&mut self, text: &str) -> Result<()> {
        let mut statement = Statement::new(text);
        statement.set_consistency(Consistency::LocalOne);
        let answer = match self.connection.fetch(&statement, None, PagingState::start()).await {
            Ok((answer, _)) => answer,
            Err(error) => match failure::refusal(&error) {
                Some((DbError::SyntaxError, _)) => bail!(improper(text)),
                Some((_, message)) => bail!(message.to_owned()),
                None => return Err(error),
            },
        };
        let mut remarks = Remarks::default();
        remarks.gather(&answer);
        let (rows, console) = (answer.into_rows_result()?, &mut self.console);
        let has = |column| rows.column_specs().get_by_name(column).is_some();
        if has("create_statement") {
            for statement in statements(&rows)? {
                console.line(&format!("\n{statement}"))?;
            }
        } else if has("cluster") {
            cluster(&rows, console)?;
        } else {
            let elements: Vec<Element> = rows.rows()?.collect::<Result<_, _>>()?;
            match tokens(text).nth(1).is_some_and(|what| what.eq_ignore_ascii_case("keyspaces")) {
                true => names(&elements, None, console)?,
                false => by_keyspace(&elements, self.connection.target.keyspace.is_none(), console)?,
            }
            if !elements.is_empty() {
                console.say("")?;
            }
        }
        self.print_remarks(remarks).await
    }
}

/// The CQL in the answer to a DESCRIBE of some part of the schema.
pub fn statements(rows: &QueryRowsResult) -> Result<Vec<&str>> {
    rows.rows::<(Option<&str>, Option<&str>, Option<&str>, &str)>()?.map(|row| Ok(row?.3)).collect()
}

fn by_keyspace(elements: &[Element], has_titles: bool, console: &mut Console) -> Result<()> {
    let mut keyspaces = elements.chunk_by(|a, b| a.keyspace_name == b.keyspace_name);
    keyspaces.try_for_each(|elements| names(elements, has_titles.then_some(&elements[0].keyspace_name), console))
}

fn names(elements: &[Element], keyspace: Option<&String>, console: &mut Console) -> Result<()> {
    console.say("")?;
    if let Some(title) = keyspace.map(|name| format!("Keyspace {name}")) {
        console.say(&format!("{title}\n{}", "-".repeat(title.len())))?;
    }
    table::list(&Vec::from_iter(elements.iter().map(|element| element.name.clone())), console)
}

fn cluster(rows: &QueryRowsResult, console: &mut Console) -> Result<()> {
    let row: Row = rows.first_row()?;
    let column = |name| row.columns[rows.column_specs().get_by_name(name)?.0].as_ref();
    let text = |value: Option<&CqlValue>| value.and_then(CqlValue::as_text).cloned().unwrap_or_default();
    let [cluster, partitioner, snitch] = ["cluster", "partitioner", "snitch"].map(|name| text(column(name)));
    console.say(&format!("\nCluster: {cluster}\nPartitioner: {partitioner}\nSnitch: {snitch}\n"))?;
    let Some(ranges) = column("range_ownership").and_then(CqlValue::as_map) else { return Ok(()) };
    console.say("Range ownership:")?;
    for (token, nodes) in ranges {
        let nodes = Vec::from_iter(nodes.as_list().into_iter().flatten().map(Some).map(text));
        console.say(&format!(" {:>39}  [{}]", text(Some(token)), nodes.join(", ")))?;
    }
    console.say("")
}
