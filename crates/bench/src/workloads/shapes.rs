//! Point writes and reads of rows unlike those of `points`. A [`Shape`] says how they differ.
//!
//! Writes go round the rows. Each takes its values and its timestamp from its own number, so a reader knows from the
//! number of writes which one must have won, whatever the order in which they arrived.

use anyhow::{Context, Result, ensure};
use scylla::deserialize::row::ColumnIterator;
use scylla::serialize::SerializationError;
use scylla::serialize::row::{RowSerializationContext, SerializeRow};
use scylla::serialize::writers::RowWriter;
use scylla::statement::prepared::PreparedStatement;

use super::{Role, Table, Workload};
use crate::data::{Key, Value, check, pick, timestamp, value};
use crate::pass::{Measurement, Pass};

/// The defaults are those of `points`.
trait Shape: Sized + 'static {
    const NAME: &str;
    /// The rows are dealt out among this many tables.
    const TABLES: u64 = 1;
    const COLUMNS: usize = 5;
    /// A cell is this many 34-byte values, end to end.
    const VALUES_PER_CELL: usize = 1;
    /// There is one row for this many of `--rows`, so that every shape writes about as many bytes.
    const WEIGHT: u64 = 1;
    /// How often the load writes each row.
    const VERSIONS: u64 = 1;
    const IN_FLIGHT: usize = 256;
    const OPERATIONS: u64 = 150_000;

    const TABLE: &Table = &Table {
        name: Self::NAME,
        schema: schema::<Self>,
        operations_to_fill: |size| rows::<Self>(size) * Self::VERSIONS,
        fill: |pass| Box::pin(write::<Self>(pass)),
    };
}

struct Wide;
impl Shape for Wide {
    const NAME: &str = "wide";
    const COLUMNS: usize = 100;
    const WEIGHT: u64 = 20;
    const IN_FLIGHT: usize = 64;
    const OPERATIONS: u64 = 25_000;
}

struct Large;
impl Shape for Large {
    const NAME: &str = "large";
    const COLUMNS: usize = 1;
    const VALUES_PER_CELL: usize = 1928;
    const WEIGHT: u64 = 385;
    const IN_FLIGHT: usize = 16;
    const OPERATIONS: u64 = 5000;
}

struct Overwritten;
impl Shape for Overwritten {
    const NAME: &str = "overwritten";
    const WEIGHT: u64 = 1000;
    const VERSIONS: u64 = 1000;
}

struct Spread;
impl Shape for Spread {
    const NAME: &str = "spread";
    const TABLES: u64 = 200;
}

pub static WIDE_WRITE: Workload = writes::<Wide>("wide-write", "Insert one row of 100 columns");
pub static WIDE_READ: Workload = reads::<Wide>("wide-read", "Read one row of 100 columns");
pub static LARGE_WRITE: Workload = writes::<Large>("large-write", "Insert one value of 64 KiB");
pub static LARGE_READ: Workload = reads::<Large>("large-read", "Read one value of 64 KiB");
pub static OVERWRITE: Workload = writes::<Overwritten>("overwrite", "Write one of a few rows again");
pub static OVERWRITTEN_READ: Workload =
    reads::<Overwritten>("overwritten-read", "Read a row that has been written 1,000 times");
pub static TABLES_WRITE: Workload = writes::<Spread>("tables-write", "Insert one row into each of 200 tables in turn");
pub static TABLES_READ: Workload = reads::<Spread>("tables-read", "Read one row from any of 200 tables");

const fn writes<S: Shape>(name: &'static str, about: &'static str) -> Workload {
    Workload {
        name,
        about,
        table: Some(S::TABLE),
        role: Role::Loads,
        in_flight: S::IN_FLIGHT,
        operations: S::OPERATIONS,
        unit: "request",
        run: S::TABLE.fill,
    }
}

const fn reads<S: Shape>(name: &'static str, about: &'static str) -> Workload {
    Workload { role: Role::Uses, run: |pass| Box::pin(read::<S>(pass)), ..writes::<S>(name, about) }
}

fn rows<S: Shape>(size: u64) -> u64 {
    size.div_ceil(S::WEIGHT)
}

fn tables<S: Shape>() -> impl Iterator<Item = String> {
    (0..S::TABLES).map(|table| format!("{}_{table}", S::NAME))
}

/// The names of the value columns, each followed by `suffix`.
fn columns<S: Shape>(suffix: &str) -> String {
    Vec::from_iter((0..S::COLUMNS).map(|column| format!("c{column}{suffix}"))).join(", ")
}

fn schema<S: Shape>() -> Vec<String> {
    let columns = columns::<S>(" blob");
    let renew = |table| {
        [format!("DROP TABLE IF EXISTS {table}"), format!("CREATE TABLE {table} (key text PRIMARY KEY, {columns})")]
    };
    tables::<S>().flat_map(renew).collect()
}

/// One statement for each table.
async fn prepare<S: Shape>(pass: &Pass<'_>, cql: impl Fn(&str) -> String) -> Result<Vec<PreparedStatement>> {
    let mut statements = Vec::new();
    for table in tables::<S>() {
        statements.push(pass.client.prepare(&cql(&table)).await?);
    }
    Ok(statements)
}

async fn write<S: Shape>(pass: &Pass<'_>) -> Result<Measurement> {
    let rest = format!("(key, {}) VALUES (?{}) USING TIMESTAMP ?", columns::<S>(""), ", ?".repeat(S::COLUMNS));
    let inserts = prepare::<S>(pass, |table| format!("INSERT INTO {table} {rest}")).await?;
    pass.drive(async |operation| {
        let row = operation % rows::<S>(pass.rows);
        let (key, values, timestamp) = (Key::new(row), values::<S>(operation), timestamp(operation).to_be_bytes());
        let bound = [key.as_str().as_bytes()].into_iter().chain(cells::<S>(&values)).chain([timestamp.as_slice()]);
        pass.client.write(&inserts[(row % S::TABLES) as usize], Encoded(bound.collect())).await?;
        Ok(1)
    })
    .await
}

async fn read<S: Shape>(pass: &Pass<'_>) -> Result<Measurement> {
    let selects = prepare::<S>(pass, |table| format!("SELECT {} FROM {table} WHERE key = ?", columns::<S>(""))).await?;
    let rows = rows::<S>(pass.rows);
    pass.drive(async |operation| {
        let row = pick(operation, rows);
        let answer = pass.client.read(&selects[(row % S::TABLES) as usize], (Key::new(row).as_str(),)).await?;
        let columns = answer.single_row::<ColumnIterator>().with_context(|| format!("wrong answer for {row}"))?;
        check(row, columns.columns_remaining(), S::COLUMNS)?;
        let last_write = row + (pass.written - 1 - row) / rows * rows;
        for (column, cell) in columns.zip(cells::<S>(&values::<S>(last_write))) {
            let column = column?;
            // Too long to print.
            let is_right = column.slice.is_some_and(|found| found.as_slice() == cell);
            ensure!(is_right, "wrong answer for {row}: c{} is not that of write {last_write}", column.index);
        }
        Ok(1)
    })
    .await
}

fn values<S: Shape>(write: u64) -> Vec<Value> {
    let count = (S::COLUMNS * S::VALUES_PER_CELL) as u64;
    (write * count..(write + 1) * count).map(|number| value(number, 0)).collect()
}

fn cells<S: Shape>(values: &[Value]) -> impl Iterator<Item = &[u8]> {
    values.chunks(S::VALUES_PER_CELL).map(<[Value]>::as_flattened)
}

/// Bound values that are already in their form on the wire. The driver's tuples end at 16.
struct Encoded<'a>(Vec<&'a [u8]>);

impl SerializeRow for Encoded<'_> {
    fn serialize(&self, _: &RowSerializationContext, writer: &mut RowWriter) -> Result<(), SerializationError> {
        for bytes in &self.0 {
            writer.make_cell_writer().set_value(bytes).map_err(SerializationError::new)?;
        }
        Ok(())
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
