//! The statements that write a file's rows, and a record as their bound values.

use std::fmt::Write as _;
use std::ops::Range;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Result, ensure};
use cql::value::json;
use model::CqlType;
use model::schema::Quoted;
use model::text::counted;
use model::types::composite::push_item;
use scylla::client::session::Session;
use scylla::statement::Consistency;
use scylla::statement::prepared::PreparedStatement;

use super::layout::Slot;
use super::value;
use crate::csv::Record;
use crate::format::{Style, cql_type};
use crate::options::Options;
use crate::retry;
use crate::table::{Column, Role, Table, list};

/// Gives each row a later timestamp than the last, so that the file's order holds in whatever order rows arrive.
#[derive(Default)]
pub struct Clock {
    last_micros: u64,
}

impl Clock {
    fn next(&mut self) -> u64 {
        self.last_micros = now_micros().max(self.last_micros + 1);
        self.last_micros
    }

    /// Above a million rows a second the timestamps run ahead, and would hide a write that follows the copy.
    pub async fn catch_up(&self) {
        tokio::time::sleep(Duration::from_micros(self.last_micros.saturating_sub(now_micros()))).await;
    }
}

fn now_micros() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as u64
}

pub struct Write {
    pub statement: PreparedStatement,
    /// The field for each marker. Unless it `counts`, a last marker takes the timestamp.
    fields: Vec<usize>,
    pub counts: bool,
    /// Done twice, even with one timestamp, a write would add to a counter twice, or double a list.
    pub is_idempotent: bool,
}

/// A record's values. Its buffers are used again for the next.
pub struct Row {
    /// The values in the order of the file, and where each field's is. A skipped field has none.
    parsed: Vec<u8>,
    spans: Vec<Option<Range<usize>>>,
    /// The values in the order of the markers, as the items of a tuple.
    pub bound: Vec<u8>,
    /// How many cells it writes, elements of collections included, or a little more.
    pub cells: usize,
}

pub struct Writes<'a> {
    layout: &'a [Slot<'a>],
    style: &'a Style,
    /// By field.
    types: Vec<Option<CqlType>>,
    rows: Write,
    /// For a partition that has static values and no rows, which an export gives with a null clustering key.
    statics: Option<Write>,
}

impl<'a> Writes<'a> {
    pub async fn prepare(
        session: &Session,
        consistency: Consistency,
        table: &Table,
        layout: &'a [Slot<'a>],
        options: &'a Options,
    ) -> Result<Self> {
        let counts = table.columns.iter().any(|column| column.type_name == "counter");
        ensure!(!counts || options.import.ttl.is_none(), "Counters cannot have a TTL");
        let prepare = async |mut columns: Vec<(usize, &Column)>| {
            columns.sort_by_key(|(_, column)| column.is_key());
            let (fields, columns): (_, Vec<_>) = columns.into_iter().unzip();
            let cql = if counts { update(table, &columns)? } else { insert(table, &columns, options.import.ttl) };
            let statement = retry::prepare(session, cql, consistency, options.import.timeout).await?;
            let is_idempotent = !counts && !columns.iter().any(|column| column.type_name.starts_with("list<"));
            anyhow::Ok(Write { statement, fields, counts, is_idempotent })
        };

        let mut columns: Vec<_> = columns(layout).collect();
        columns.iter().try_for_each(|(_, column)| column.check_copyable())?;
        let rows = prepare(columns.clone()).await?;
        let mut types = vec![None; layout.len()];
        for (&field, marker) in rows.fields.iter().zip(rows.statement.get_variable_col_specs().iter()) {
            let is_lexical = matches!(layout[field], Slot::Column(column) if column.is_lexical());
            types[field] = Some(if is_lexical { CqlType::Uuid } else { cql_type(marker.typ())? });
        }
        columns.retain(|(_, column)| matches!(column.role, Role::PartitionKey | Role::Static));
        let has_statics = columns.iter().any(|(_, column)| column.role == Role::Static);
        let statics = if has_statics { Some(prepare(columns).await?) } else { None };
        Ok(Self { layout, style: &options.style, types, rows, statics })
    }

    pub fn row(&self) -> Row {
        Row { parsed: Vec::new(), spans: vec![None; self.layout.len()], bound: Vec::new(), cells: 0 }
    }

    /// Fills `row`, and gives the statement for it, or the reason why the record is rejected.
    pub fn bind(&self, record: &Record, row: &mut Row, clock: &mut Clock) -> Result<&Write, String> {
        self.parse(record, row)?;
        let write = self.choose(row)?;
        row.bound.clear();
        for &field in &write.fields {
            push_item(row.spans[field].clone().map(|span| &row.parsed[span]), &mut row.bound);
        }
        if !write.counts {
            push_item(Some(&clock.next().to_be_bytes()), &mut row.bound);
        }
        Ok(write)
    }

    fn parse(&self, record: &Record, row: &mut Row) -> Result<(), String> {
        let fields = record.fields()?;
        let (found, width) = (record.width(), self.layout.len());
        if found > width || self.layout[found..].iter().any(|slot| !matches!(slot, Slot::Unnamed)) {
            return Err(format!("it has {}, not {width}", counted(found as u64, "field")));
        }
        row.parsed.clear();
        row.cells = 0;
        for (at, field) in fields.enumerate() {
            match (self.layout[at], &self.types[at]) {
                (Slot::Column(column), Some(ty)) => {
                    let value = value::field(ty, field, self.style);
                    let value = value.map_err(|reason| format!("{}: {reason}", Quoted(&column.name)))?;
                    let start = row.parsed.len();
                    match value.as_deref() {
                        Some(uuid) if column.is_lexical() => {
                            json::write(ty, uuid, &mut row.parsed).map_err(|error| error.to_string())?;
                        }
                        value => row.parsed.extend_from_slice(value.unwrap_or_default()),
                    }
                    // An element takes at least five bytes.
                    row.cells += 1 + if ty.is_multi_cell() { (row.parsed.len() - start) / 5 } else { 0 };
                    row.spans[at] = value.map(|_| start..row.parsed.len());
                }
                (Slot::Unnamed, _) if !field.text.trim().is_empty() => {
                    return Err(format!("field {} has a value, but no name in the header", at + 1));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn choose(&self, row: &Row) -> Result<&Write, String> {
        let is_null = |field: usize| row.spans[field].is_none();
        let Some((_, missing)) = columns(self.layout).find(|&(field, column)| column.is_key() && is_null(field)) else {
            return Ok(&self.rows);
        };
        let has_any = |role| columns(self.layout).any(|(field, column)| column.role == role && !is_null(field));
        let lacks_partition = columns(self.layout).any(|(field, it)| it.role == Role::PartitionKey && is_null(field));
        let is_static =
            !lacks_partition && has_any(Role::Static) && !has_any(Role::Clustering) && !has_any(Role::Regular);
        self.statics.as_ref().filter(|_| is_static).ok_or_else(|| {
            let is_text = matches!(&*missing.type_name, "text" | "ascii") && self.style.null.is_empty();
            let hint = if is_text { ". An empty string needs quotes" } else { "" };
            format!("{}: a part of the primary key cannot be null{hint}", Quoted(&missing.name))
        })
    }
}

/// The fields that are written, each with its column.
fn columns<'a>(layout: &[Slot<'a>]) -> impl Iterator<Item = (usize, &'a Column)> {
    layout.iter().enumerate().filter_map(|(field, slot)| match slot {
        Slot::Column(column) => Some((field, *column)),
        Slot::Skipped | Slot::Unnamed => None,
    })
}

fn insert(table: &Table, columns: &[&Column], ttl: Option<u64>) -> String {
    let names = list(columns.iter().copied());
    let markers = Vec::from_iter(columns.iter().map(|column| column.marker())).join(", ");
    let mut cql = format!("INSERT INTO {table} ({names}) VALUES ({markers}) USING TIMESTAMP ?");
    if let Some(ttl) = ttl {
        write!(cql, " AND TTL {ttl}").expect("a string takes any text");
    }
    cql
}

/// Its markers are in the order of `columns`, in which the key comes last.
fn update(table: &Table, columns: &[&Column]) -> Result<String> {
    let (key, counters): (Vec<&Column>, _) = columns.iter().partition(|column| column.is_key());
    ensure!(!key.is_empty() && !counters.is_empty(), "A copy into {table} needs its key and at least one counter");
    let additions: Vec<_> = counters.iter().map(|column| format!("{0} = {0} + ?", Quoted(&column.name))).collect();
    let tests: Vec<_> = key.iter().map(|column| format!("{} = {}", Quoted(&column.name), column.marker())).collect();
    Ok(format!("UPDATE {table} SET {} WHERE {}", additions.join(", "), tests.join(" AND ")))
}
