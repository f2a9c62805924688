//! Turns one bound statement into mutations: for each partition that it names, its rows, ranges and static cells.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use cql::restriction::{Refusal, Restriction};
use cql::term::{Bindings, Value};
use cql::value::json;
use cql::write::{Change, Target, WritePlan};
use model::error::ErrorKind;
use model::key::{clustering, partition, position};
use model::mutation::Mutations;
use model::read::Interrupt;
use model::row::{Deletion, RowHeader, Stamp};
use model::schema::{Table, TableId};
use model::types::Bound;
use model::{CqlError, CqlResult, invalid};

use super::Statement;
use super::cells::{self, Cells, Present};
use super::snapshot::Snapshot;
use crate::bind::{Integer, KeyRange, Product, Role, Spans};
use crate::context::Context;

/// Cassandra's longest TTL: twenty years.
pub(super) const MAX_TTL: i64 = 20 * 365 * 24 * 60 * 60;
/// The most that the mutations of one request may take. Only a product of `IN` lists comes near it.
const MAX_WRITE_BYTES: usize = 32 << 20;
/// A statement whose `IN` lists multiply it past this is turned away while memory is short.
const MODEST_BYTES: usize = 1 << 20;
/// A statement that names more rows than this is run on a worker thread.
const INLINE_ROWS: usize = 1_024;

#[derive(Default)]
pub(super) struct Buffers {
    pub key: Vec<u8>,
    pub position: Vec<u8>,
    pub spelling: Vec<u8>,
    path: Vec<u8>,
    spans: Spans,
}

impl Buffers {
    /// Sets `position` to that of the row with these clustering values. Any that are left out are null.
    #[inline]
    pub(super) fn locate(&mut self, table: &Table, values: &[Cow<[u8]>]) -> CqlResult<()> {
        if table.compact && table.clustering_len == 1 && values.iter().all(|value| value.is_empty()) {
            return Err(invalid!("Invalid empty or null value for column {}", table.clustering()[0].name));
        }
        partition::check_length(values.iter().map(|value| value.len()).sum())?;
        self.position.clear();
        self.spelling.clear();
        for (column, value) in table.clustering().iter().zip(values) {
            clustering::push(column, value, &mut self.position);
            clustering::spell(column, value, &mut self.spelling);
        }
        (values.len()..table.clustering_len).for_each(|_| clustering::push_null(&mut self.position));
        self.position.push(position::ROW);
        Ok(())
    }
}

/// Calls `run` with the values of the statement's key and changes: the client's, or those in its JSON document.
#[inline]
pub(crate) fn with_values<T, E: From<CqlError>>(
    Statement { plan, bindings }: Statement,
    run: impl FnOnce(&Bindings) -> Result<T, E>,
) -> Result<T, E> {
    let (decoded, values): (Vec<Value>, Vec<Bound>);
    let mut bindings = bindings;
    if let Some(row) = &plan.json {
        let document = row.document.bind(&bindings)?;
        let document = document.bytes().ok_or_else(|| invalid!("Got null for INSERT JSON values"))?;
        decoded = json::parse_row(&String::from_utf8_lossy(document), &plan.table.columns, bindings.surroundings)?;
        let bound = decoded.iter().map(|value| match value {
            Value::Bytes(bytes) => Bound::Bytes(bytes),
            Value::Unset if row.default_unset => Bound::Unset,
            Value::Unset | Value::Null => Bound::Null,
        });
        values = bound.collect();
        bindings.values = &values;
    }
    run(&bindings)
}

pub(super) struct Encoder<'a> {
    pub context: &'a Context<'a>,
    pub buffers: &'a mut Buffers,
    pub mutations: &'a mut Mutations,
    pub known: Known<'a>,
}

/// Rows by table, key and position.
pub(super) type Fetched = BTreeMap<(TableId, Vec<u8>, Vec<u8>), Present>;

/// The present values that changes may depend on.
pub(super) enum Known<'a> {
    Nothing,
    /// None yet: this pass only collects the keys and positions of the rows to read.
    Wanted(&'a mut BTreeSet<(Vec<u8>, Vec<u8>)>),
    Fetched(&'a Fetched),
    /// What a conditional write has read.
    Snapshot(&'a Snapshot),
}

impl Encoder<'_> {
    /// `timestamp` is for a statement that has none of its own.
    #[inline]
    pub(super) fn add(&mut self, statement: Statement, timestamp: i64) -> Result<(), Interrupt> {
        with_values(statement, |bindings| {
            let (plan, table) = (statement.plan, &*statement.plan.table);
            let (mut keys, mut rows) = (Product::default(), Product::default());
            let (listed, range) = match plan.clustering().split_last() {
                Some((range, listed)) if range.is_range() => (listed, Some(range)),
                _ => (plan.clustering(), None),
            };
            let names_rows = keys.bind(plan.partition_key(), table, bindings)? & rows.bind(listed, table, bindings)?;
            let stamp = stamp(statement, timestamp, self.context.now)?;
            let partitioner = self.context.partitioner();
            let ring = KeyRange::bind(plan.tokens.as_ref(), partitioner, bindings)?;
            let Some(ring) = ring.filter(|_| names_rows) else { return Ok(()) };

            let mut count = 0;
            loop {
                self.buffers.key.clear();
                partitioner.encode(keys.current(), &mut self.buffers.key)?;
                if ring.contains(&self.buffers.key) {
                    self.mutations.partition(table.id, &self.buffers.key);
                    loop {
                        // As in Cassandra, a static counter or list is added to once for each row that is named.
                        self.head(plan, bindings, stamp)?;
                        self.rows(plan, bindings, stamp, rows.current(), range)?;
                        check_size(self.context, table, self.mutations, &mut count)?;
                        if !rows.advance() {
                            break;
                        }
                    }
                } else {
                    check_size(self.context, table, self.mutations, &mut count)?;
                }
                if !keys.advance() {
                    return Ok(());
                }
            }
        })
    }

    /// Writes the partition's tombstone or its static cells.
    #[inline]
    fn head(&mut self, plan: &WritePlan, bindings: &Bindings, stamp: Stamp) -> Result<(), Interrupt> {
        if plan.target == Target::DeletePartition || !plan.statics.is_empty() {
            self.buffers.position.clear();
            self.buffers.spelling.clear();
            let deletion =
                if plan.target == Target::DeletePartition { self.wide_deletion(stamp) } else { Deletion::NONE };
            self.row(plan, bindings, RowHeader { deletion, ..RowHeader::default() }, stamp, &plan.statics)?;
        }
        Ok(())
    }

    /// Writes to the rows that start with these clustering `values` and, if there is one, pass the `range`.
    #[inline]
    fn rows(
        &mut self,
        plan: &WritePlan,
        bindings: &Bindings,
        stamp: Stamp,
        values: &[Cow<[u8]>],
        range: Option<&Restriction>,
    ) -> Result<(), Interrupt> {
        let (table, mut header) = (&*plan.table, RowHeader::default());
        match plan.target {
            Target::Nothing | Target::DeletePartition => return Ok(()),
            Target::DeleteRanges | Target::ColumnsOfRange => {
                let (deletion, spans) = (self.wide_deletion(stamp), &mut self.buffers.spans);
                let prefix = spans.restart();
                table
                    .clustering()
                    .iter()
                    .zip(values)
                    .for_each(|(column, value)| clustering::push(column, value, prefix));
                spans.admit(range, table, bindings, Role::Key)?;
                if plan.target == Target::ColumnsOfRange && spans.iter().next().is_some() {
                    let column = table.columns[plan.regular[0].column].name.clone();
                    return Err(invalid!("{}", Refusal::DeleteColumnOfRange { column }).into());
                }
                spans.iter().for_each(|(start, end)| self.mutations.delete_range(start, end, deletion));
                return Ok(());
            }
            Target::InsertRows => header.liveness = Some(stamp),
            Target::DeleteRows => header.deletion = self.deletion(stamp),
            Target::ChangeRows => {}
            Target::RowsWithoutValue => {
                self.buffers.locate(table, values)?;
                let value = &table.regular_columns()[0].name;
                return Err(invalid!("Column {value} is mandatory for this COMPACT STORAGE table").into());
            }
        }
        self.buffers.locate(table, values)?;
        self.row(plan, bindings, header, stamp, &plan.regular)
    }

    /// Writes the row that the buffers locate.
    #[inline]
    fn row(
        &mut self,
        plan: &WritePlan,
        bindings: &Bindings,
        header: RowHeader,
        stamp: Stamp,
        changes: &[Change],
    ) -> Result<(), Interrupt> {
        let Buffers { key, position, .. } = &*self.buffers;
        let present = match &mut self.known {
            _ if !(plan.reads && changes.iter().any(Change::reads)) => None,
            Known::Wanted(wanted) => {
                wanted.insert((key.clone(), position.clone()));
                return Ok(());
            }
            Known::Nothing => None,
            Known::Fetched(rows) => {
                Some(rows.get(&(plan.table.id, key.clone(), position.clone())).cloned().unwrap_or_default())
            }
            Known::Snapshot(snapshot) => Some(cells::present(snapshot.get(position))),
        };
        let ballot = if self.is_conditional() { stamp.timestamp } else { i64::MIN };
        let Buffers { position, spelling, path, .. } = &mut *self.buffers;
        let row =
            self.mutations.row(position, RowHeader { spelling, ..header }, (!changes.is_empty()).then_some(stamp));
        let (database, now) = (self.context.database, self.context.now);
        Ok(Cells { row, database, bindings, stamp, now, ballot, present, path }.write(&plan.table, changes)?)
    }

    #[inline]
    fn is_conditional(&self) -> bool {
        matches!(self.known, Known::Snapshot(_))
    }

    #[inline]
    fn deletion(&self, stamp: Stamp) -> Deletion {
        Deletion { timestamp: stamp.timestamp, at: self.context.now }
    }

    /// That of a partition or a range. In a conditional batch it spares the rows that the same batch writes.
    fn wide_deletion(&self, stamp: Stamp) -> Deletion {
        Deletion { timestamp: stamp.timestamp - i64::from(self.is_conditional()), at: self.context.now }
    }
}

/// Counts one more row. Each is taken to cost a byte, so that even a product which writes nothing ends.
#[inline]
pub(super) fn check_size(
    context: &Context,
    table: &Table,
    mutations: &Mutations,
    rows: &mut usize,
) -> Result<(), Interrupt> {
    *rows += 1;
    if *rows > INLINE_ROWS {
        context.may_block()?;
    }
    match mutations.len().max(*rows) {
        size if size > MAX_WRITE_BYTES => {
            let keyspace = &table.keyspace;
            Err(invalid!("Rejected an oversized mutation ({size}/{MAX_WRITE_BYTES}) for keyspace: {keyspace}.").into())
        }
        size if size > MODEST_BYTES && *rows > 1 && context.database.env().memory.requests.is_full() => {
            Err(CqlError::new(ErrorKind::Overloaded, "Too many large writes are in flight. Try again.").into())
        }
        _ => Ok(()),
    }
}

#[inline]
fn stamp(Statement { plan, bindings }: Statement, timestamp: i64, now: u32) -> CqlResult<Stamp> {
    let timestamp = super::own_timestamp(plan.timestamp.as_ref(), &bindings)?.unwrap_or(timestamp);
    let ttl = match Integer::bind(plan.ttl.as_ref(), &bindings)? {
        Integer::Unset => plan.table.options.default_time_to_live,
        Integer::Null => 0,
        Integer::Is(ttl @ ..0) => return Err(invalid!("A TTL must be greater or equal to 0, but was {ttl}")),
        Integer::Is(ttl @ ..=MAX_TTL) => ttl as u32,
        Integer::Is(ttl) => return Err(invalid!("ttl is too large. requested ({ttl}) maximum ({MAX_TTL})")),
    };
    if timestamp == i64::MIN {
        return Err(invalid!("Out of bound timestamp, must be in [{}, {}]", i64::MIN + 1, i64::MAX));
    }
    Ok(Stamp::write(timestamp, ttl, now))
}
