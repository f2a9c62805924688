//! A snapshot's schema.cql: the user types, the table with its dropped columns, and its indexes; or else a view.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use cql::syntax::ast::{CreateView, Ddl, Property, QualifiedName, Statement, TableChange};
use cql::syntax::{parse, script};
use model::schema::{Quoted, Table};
use query::Offline;
use uuid::Uuid;

/// A keyspace, and a table or view in it.
pub type Name = (String, String);

pub struct Definition {
    pub path: PathBuf,
    pub name: Name,
    /// Cassandra's, with which the name of the table's folder ends.
    pub id: Option<Uuid>,
    pub statements: Vec<String>,
    /// Its columns, without its options, masks or indexes. `None` for a view.
    pub table: Option<Arc<Table>>,
}

impl Definition {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || Self::of_script(path, &script::decode(&fs::read(path)?)?);
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    fn of_script(path: &Path, text: &str) -> Result<Self> {
        let (mut offline, mut defined, mut statements) = (Offline::default(), None, Vec::new());
        let mut keyspaces = Vec::new();
        for piece in script::statements(&uncommented(text)) {
            ensure!(piece.is_finished, "it ends in the middle of a statement");
            let mut parsed = parse(piece.text)?;
            let Statement::Ddl(ddl) = &mut parsed.statement else { bail!(foreign(piece.text)) };
            let is_its_table =
                |name: &QualifiedName| defined.as_ref().is_some_and(|(it, _)| name_of(name).ok().as_ref() == Some(it));
            let (keyspace, has_columns) = match ddl {
                Ddl::CreateType { name, .. } => (name_of(name)?.0, true),
                Ddl::AlterTable { name, change: TableChange::Drop { .. }, .. } if is_its_table(name) => {
                    (name_of(name)?.0, true)
                }
                Ddl::AlterTable { name, change: TableChange::Add { columns, .. }, .. } if is_its_table(name) => {
                    columns.iter_mut().for_each(|column| column.mask = None);
                    (name_of(name)?.0, true)
                }
                Ddl::CreateIndex(index) if is_its_table(&index.table) => (name_of(&index.table)?.0, false),
                Ddl::CreateTable(table) | Ddl::CreateView(CreateView { table, .. }) if defined.is_none() => {
                    // If the table is there already, it does not matter whether Helenus would take the rest.
                    table.properties.retain(|name, _| name == "id");
                    table.columns.iter_mut().for_each(|column| column.mask = None);
                    let id =
                        if let Some(Property::Text(id)) = table.properties.get("id") { id.parse().ok() } else { None };
                    defined = Some((name_of(&table.name)?, id));
                    (name_of(&table.name)?.0, !table.columns.is_empty())
                }
                _ => bail!(foreign(piece.text)),
            };
            if has_columns {
                let replication = "{'class': 'SimpleStrategy'}";
                offline.apply(&format!(
                    "CREATE KEYSPACE IF NOT EXISTS {} WITH replication = {replication}",
                    Quoted(&keyspace)
                ))?;
                offline.run(&parsed, &mut Vec::new())?;
            }
            statements.push(piece.text.to_owned());
            keyspaces.push(keyspace);
        }
        let (name, id) = defined.context("it defines no table")?;
        if let Some(at) = keyspaces.iter().position(|keyspace| *keyspace != name.0) {
            bail!(foreign(&statements[at]));
        }
        let table = offline.catalog().user.table(&name.0, &name.1).cloned();
        Ok(Self { path: path.into(), name, id, statements, table })
    }

    /// Whether another node's describes the same table.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let columns = |it: &Self| {
            let table = it.table.as_ref()?;
            let live = table.columns.iter().map(|it| (it.name.clone(), it.kind, it.ty.clone()));
            let dropped = table.dropped.iter().map(|it| (it.column.name.clone(), it.dropped_at_micros));
            Some((Vec::from_iter(live), Vec::from_iter(dropped)))
        };
        self.id == other.id && columns(self) == columns(other)
    }
}

fn name_of(name: &QualifiedName) -> Result<Name> {
    Ok((name.keyspace_or(None)?.into(), name.name.to_string()))
}

fn foreign(statement: &str) -> String {
    format!("this has no place in a snapshot's schema: {statement}")
}

/// The statements of `text`, with those of a table with COMPACT STORAGE, which is described inside a comment.
///
/// Cassandra does not escape a `*/` in that table's strings, so only one between two statements ends the comment.
pub fn uncommented(mut text: &str) -> String {
    let (mut out, mut is_inside) = (String::new(), false);
    loop {
        if let Some(rest) = if is_inside { text.trim_start().strip_prefix("*/") } else { after_warning(text) } {
            (text, is_inside) = (rest, !is_inside);
        } else if let Some(piece) = script::statements(text).next() {
            let hidden = if is_inside { hidden_order(piece.text) } else { None }.unwrap_or_default();
            out.extend([&piece.text[..hidden.start], &piece.text[hidden.end..], "\n"]);
            text = &text[piece.range.end..];
        } else {
            // A comment that was not closed leaves the script unfinished.
            return if is_inside { out + "/*" } else { out };
        }
    }
}

/// What follows the words that open such a comment, if one comes before the first token of `text`.
fn after_warning(text: &str) -> Option<&str> {
    // A word in its place is the first token only if that place is in no statement or other comment.
    let is_first = |at: usize| script::words(&format!("{}x", &text[..at])).next() == Some(at..at + 1);
    let (at, _) = text.match_indices("/*\nWarning: Table ").find(|&(at, _)| is_first(at))?;
    let (warning, rest) = text[at..].split_once("(this should not be used to reproduce this schema)")?;
    (!warning.contains("*/")).then_some(rest)
}

/// If such a table has no clustering column, the order of a hidden one is given, which no statement may name.
fn hidden_order(statement: &str) -> Option<Range<usize>> {
    let Statement::Ddl(Ddl::CreateTable(table)) = parse(statement).ok()?.statement else { return None };
    let words = Vec::from_iter(script::words(statement));
    let is_order = |words: &[Range<usize>]| {
        words[..5].iter().map(|word| &statement[word.clone()]).eq(["AND", "CLUSTERING", "ORDER", "BY", "("])
            && &statement[words[7].clone()] == ")"
    };
    let order = words.windows(8).find(|words| table.clustering.is_empty() && is_order(words))?;
    Some(order[0].start..order[7].end)
}
