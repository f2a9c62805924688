//! Completes the word at the cursor: a keyword, a file, or a name that is looked up on the node.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cql::syntax::script::words;
use model::schema::Quoted;
use reedline::{CompletionResult, Span, Suggestion};
use tokio::runtime::{Handle, Runtime};

use super::grammar;
use crate::command::{self, level_names, name, tokens};
use crate::connection::Connection;
use crate::help;
use crate::input::split;
use crate::settings::expand_home;

/// Keys are not heeded while the node is asked.
const MAX_WAIT: Duration = Duration::from_secs(2);
const NATIVE_TYPES: &str = "ascii bigint blob boolean counter date decimal double duration float frozen< inet int \
                            list< map< set< smallint text time timestamp timeuuid tinyint tuple< uuid varint vector<";

/// The names that have been asked for at this prompt. None is fetched before Tab needs it.
pub struct Schema {
    connection: Connection,
    runtime: Handle,
    known: HashMap<(String, Vec<String>), Vec<String>>,
}

impl Schema {
    pub fn new(connection: &Connection, runtime: &Runtime) -> Self {
        Self { connection: connection.clone(), runtime: runtime.handle().clone(), known: HashMap::new() }
    }

    /// The names of a `kind`, as they are typed. `within` is empty, a keyspace, or a keyspace and a table.
    fn names(&mut self, kind: &str, within: &[&str]) -> Vec<String> {
        let key = (kind.to_owned(), within.iter().copied().map(String::from).collect());
        let fetch = || {
            let table = if kind == "index" { "indexes".into() } else { format!("{kind}s") };
            let filter = ["", "WHERE keyspace_name = ?", "WHERE keyspace_name = ? AND table_name = ?"][within.len()];
            let mut names = Vec::new();
            for keyspace in ["system_schema", "system_virtual_schema"] {
                let select = format!("SELECT {kind}_name FROM {keyspace}.{table} {filter}");
                let answer = async { tokio::time::timeout(MAX_WAIT, self.connection.select(&select, within)).await };
                // What cannot be looked up is not offered.
                let Ok(Ok(rows)) = self.runtime.block_on(answer) else { break };
                names.extend(rows.into_iter().map(|(name,): (String,)| Quoted(&name).to_string()));
            }
            names
        };
        self.known.entry(key).or_insert_with(fetch).clone()
    }

    /// What a choice of the grammar stands for. `qualifier` is a keyspace that has been typed before the word.
    fn expand(&mut self, choice: &str, qualifier: Option<&str>, statement: &[&str]) -> Vec<String> {
        let current = self.connection.target.keyspace.clone();
        let kind = choice.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
        match (kind, qualifier) {
            (Some(kind @ ("table" | "view" | "index" | "type")), Some(keyspace)) => self.names(kind, &[keyspace]),
            (_, Some(_)) => Vec::new(),
            (Some(kind @ ("table" | "view" | "index" | "type")), None) => {
                let own = current.map(|keyspace| self.names(kind, &[&keyspace])).unwrap_or_default();
                own.into_iter().chain(self.names("keyspace", &[]).into_iter().map(|name| name + ".")).collect()
            }
            (Some("keyspace"), None) => self.names("keyspace", &[]),
            (Some("column"), None) => match table_of(statement, current) {
                Some((keyspace, table)) => self.names("column", &[&keyspace, &table]),
                None => Vec::new(),
            },
            (Some("command"), None) => command::names().map(str::to_uppercase).collect(),
            (Some("option"), None) => copy::OPTIONS.iter().map(|name| format!("{name} =")).collect(),
            (Some("level"), None) => level_names().map(String::from).collect(),
            (Some("topic"), None) => help::names().map(String::from).collect(),
            (Some("native type"), None) => NATIVE_TYPES.split(' ').map(String::from).collect(),
            _ => vec![choice.into()],
        }
    }

    /// Where the word at the cursor starts, and all that it could become.
    fn complete(&mut self, text: &str, cursor: usize) -> (usize, Vec<String>) {
        let typed = &text[..cursor];
        let last = words(typed).last().filter(|word| word.end == cursor);
        let is_word = |token: &str| token.starts_with(|c: char| c.is_alphanumeric() || c == '"' || c == '\'');
        let start = last.filter(|word| is_word(&typed[word.clone()])).map_or(cursor, |word| word.start);
        let (partial, before) = (&typed[start..], open_statement(&typed[..start]));
        let lower = Vec::from_iter(words(before).map(|word| before[word].to_lowercase()));
        let mut earlier = Vec::from_iter(lower.iter().map(String::as_str));
        if let (Some(path), Some(&("source" | "capture" | "copy"))) = (partial.strip_prefix('\''), earlier.first()) {
            return (start, files(path));
        }

        // A table that is named before the cursor counts for more than one after it.
        let skipped = earlier.len() - grammar::innermost(&earlier).len();
        let own = Vec::from_iter(words(before).map(|word| &before[word]));
        let statement = Vec::from_iter(own[skipped..].iter().copied().chain(tokens(&text[cursor..])));
        let qualifier = if let [.., keyspace, "."] = own[..] { Some(name(keyspace)) } else { None };
        earlier.truncate(earlier.len() - if qualifier.is_some() { 2 } else { 0 });

        let choices = grammar::choices(&earlier);
        let candidates = choices.flat_map(|choice| self.expand(choice, qualifier.as_deref(), &statement));
        (start, candidates.filter_map(|candidate| fit(candidate, partial)).collect())
    }
}

/// What there is so far of the statement that `text` ends in.
fn open_statement(text: &str) -> &str {
    match split(text) {
        (_, Some(open)) => open,
        // A command counts as finished at any word.
        (finished, None) => {
            let is_open = |last: &&str| !last.ends_with(';') && !text[text.trim_end().len()..].contains('\n');
            finished.last().copied().filter(is_open).unwrap_or_default()
        }
    }
}

fn table_of(statement: &[&str], current: Option<String>) -> Option<(String, String)> {
    let leads = |word: &&str| ["from", "into", "update", "table", "on", "copy"].contains(&&*word.to_lowercase());
    match statement[statement.iter().position(leads)? + 1..] {
        [keyspace, ".", table, ..] => Some((name(keyspace), name(table))),
        [table, ..] => Some((current?, name(table))),
        [] => None,
    }
}

/// The candidate, if `partial` starts it. A keyword takes the case that it was begun in.
fn fit(candidate: String, partial: &str) -> Option<String> {
    let starts = |text: &str| text.to_lowercase().starts_with(&partial.to_lowercase());
    let is_quoted = candidate.starts_with(['"', '\'']);
    if !starts(&candidate) && !starts(candidate.trim_start_matches('"')) {
        return None;
    }
    Some(if partial.starts_with(char::is_lowercase) && !is_quoted { candidate.to_lowercase() } else { candidate })
}

/// String literals that name what starts with `path`. That of a folder is left open.
fn files(path: &str) -> Vec<String> {
    let path = path.replace("''", "'");
    let (folder, start) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let entries = Path::new(".").join(expand_home(folder)).read_dir().into_iter().flatten().flatten();
    let literals = entries.filter_map(|entry| {
        let name = entry.file_name().into_string().ok().filter(|name| name.starts_with(start))?;
        let end = if entry.path().is_dir() { '/' } else { '\'' };
        Some(format!("'{}{end}", format!("{folder}{name}").replace('\'', "''")))
    });
    literals.collect()
}

pub struct Completer(pub Arc<Mutex<Schema>>);

impl reedline::Completer for Completer {
    fn complete(&mut self, text: &str, cursor: usize) -> CompletionResult {
        let (start, mut values) = self.0.lock().expect("a panic ends the shell").complete(text, cursor);
        values.retain(|value| !value.contains(char::is_control));
        values.sort_by_key(|value| (value.ends_with('.'), value.clone()));
        values.dedup();
        let suggest = |value: String| Suggestion {
            append_whitespace: !value.ends_with(['.', '(', '<', '/']) && !text[cursor..].starts_with(' '),
            span: Span::new(start, cursor),
            value,
            ..Suggestion::default()
        };
        CompletionResult::fresh(Vec::from_iter(values.into_iter().map(suggest)))
    }
}
