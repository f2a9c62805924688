//! What a verb answers.

use model::CqlType;
use model::request::{ColumnSpec, ResultSink};
use serde_json::{Map, Value, json};

use crate::request::Outcome;

/// The same facts for people and for programs.
pub struct Report {
    pub text: String,
    pub json: Value,
    /// Why the command exits with 1 after printing. It travels as a warning.
    pub failure: Option<String>,
}

impl Report {
    pub fn new(text: impl Into<String>, json: Value) -> Self {
        Self { text: text.into(), json, failure: None }
    }

    /// For work that has nothing to say.
    pub fn done() -> Self {
        Self::new("", json!({}))
    }

    /// Columns under their names, or an array of objects.
    pub fn table<const N: usize>(names: [&str; N], rows: &[[String; N]]) -> Self {
        let object = |row: &[String; N]| Map::from_iter(names.iter().zip(row).map(|(&k, v)| (k.into(), json!(v))));
        let lines = Vec::from_iter([&names.map(String::from)].into_iter().chain(rows).map(|row| row.to_vec()));
        let text = String::from_iter(columns(&lines, "  ").lines().map(|line| line.trim_end().to_owned() + "\n"));
        Self::new(text, rows.iter().map(object).collect())
    }

    pub fn failing_if(self, has_failed: bool, why: &str) -> Self {
        Self { failure: has_failed.then(|| why.into()), ..self }
    }

    /// A row for each line of the text, or one of JSON.
    pub fn send(self, as_json: bool, sink: &mut dyn ResultSink) -> Outcome {
        self.failure.into_iter().for_each(|failure| sink.warn(failure));
        let (name, text) = if as_json { ("json", self.json.to_string()) } else { ("line", self.text) };
        if text.is_empty() {
            return Outcome::Void;
        }
        let column =
            ColumnSpec { keyspace: "system".into(), table: "admin".into(), name: name.into(), ty: CqlType::Text };
        sink.begin(&[column], None);
        text.lines().for_each(|line| sink.cell(Some(line.as_bytes())));
        sink.finish(text.lines().count() as u32, None);
        Outcome::Rows
    }
}

/// Lines whose cells are padded to the widest in their column.
pub fn columns(rows: &[Vec<String>], gap: &str) -> String {
    let width = |at: usize| rows.iter().filter_map(|row| row.get(at)).map(|cell| cell.chars().count()).max();
    let widths = Vec::from_iter((0..).map_while(width));
    let line = |row: &Vec<String>| {
        Vec::from_iter(row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}"))).join(gap) + "\n"
    };
    rows.iter().map(line).collect()
}

/// As in "1.5 KiB".
pub fn size(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(4);
    let amount = format!("{:.2}", bytes as f64 / 1024_f64.powi(power as i32));
    let unit = ["bytes", "KiB", "MiB", "GiB", "TiB"][power as usize];
    format!("{} {unit}", amount.trim_end_matches('0').trim_end_matches('.'))
}

/// `text` with escapes for whatever would start a line or steer a terminal.
pub fn printable(text: &str) -> String {
    text.chars().fold(String::with_capacity(text.len()), |mut out, it| {
        match it.is_control() || matches!(it, '\u{2028}' | '\u{2029}') {
            true => out.extend(it.escape_default()),
            false => out.push(it),
        }
        out
    })
}
